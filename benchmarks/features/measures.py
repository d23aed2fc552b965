"""Measures and options of rules that no other list uses, and files of less usual shapes."""

import json
from dataclasses import replace
from datetime import timedelta

from benchmarks.features.feature import HERE, SERVER, call, command, page, python
from benchmarks.features.inputs import BY_DAY, LAST_DAY
from benchmarks.features.user import User

_METRIC = {"template": "field_metric", "column": "metres", "alarm": "value < 0"}
_PLATE = {"template": "outliers", "column": "plate", "warn": "value > 0"}
_OF_ALL_ROWS = [
    {"name": "p95", **_METRIC, "function": "quantile", "quantile": 0.95},
    {"name": "spread", **_METRIC, "function": "stddev"},
    {"name": "length", **_METRIC, "column": "plate", "function": "avg_length"},
    {"name": "format", **_PLATE, "format": "uuid"},
    {"name": "short", **_PLATE, "max_length": 7},
    {"name": "blank", "template": "nulls", "columns": ["depot"], "null_values": [""], "trim": True},
    {"name": "columns", "template": "schema", "required": ["id"], "forbidden": ["card*"]},
]
_DAILY = [
    {"name": "usual", "template": "row_count", "alarm": "dynamic", "strength": "weak"},
    {"name": "steady", "template": "row_count", "warn": "diff_7d > 100"},
    {"name": "new", "template": "duplicates", "columns": ["id"], "against_earlier": True},
]
_WATCH = {"table": "trips", "rules": [{"name": "watch", "template": "watch", "strength": "weak"}]}


def _write_files(user: User) -> None:
    user.in_warehouse(
        "CREATE TABLE coded AS SELECT id, to_char(day, 'YYYYMMDD')::int AS day FROM trips",
        "ANALYZE coded",
    )
    mondays = [str(LAST_DAY - timedelta(n + 2)) for n in range(0, user.size.days, 7)]
    rows = [[n, f"KL-{n}"] for n in range(user.size.file_rows)]
    key = [{"name": "id", "template": "duplicates", "columns": ["id"]}]
    window = {"column": "day", "period": "day"}
    documents = {
        "measures.yaml": {"objects": [{"table": "trips", "rules": _OF_ALL_ROWS}]},
        "daily.yaml": {
            "calendar": {"holidays": "US", "dates": mondays},
            "objects": [{"table": "coded", "window": window, "rules": _DAILY}],
        },
        "watch.yaml": {"objects": [_WATCH | {"partition": BY_DAY}]},
        "lists.json": {"data": [["id", "plate"], *rows]},
        "lists.yaml": {
            "objects": [{"table": "lists.json", "format": {"rows_key": "data"}, "rules": key}]
        },
    }
    for name, document in documents.items():
        (user.folder / name).write_text(json.dumps(document))


def _check(file: str) -> str:
    return f"import weir; assert weir.check('{file}', 'SOURCE', date='{LAST_DAY}')"


FEATURES = [
    replace(
        command("Check seven measures", "rows", f"check measures.yaml {HERE}"), prepare=_write_files
    ),
    python("Check seven measures", "rows", _check("measures.yaml")),
    command("Apply them", "", f"apply measures.yaml {SERVER}"),
    call("Run them", "rows", "post runs/", object=1),
    page("Their run's page", "rows", "runs/{run}/"),
    python("Watch a table", "rows", _check("watch.yaml")),
    command("Check a day, with holidays", "days", f"check daily.yaml --date {{last}} {HERE}"),
    command(
        "Backtest it", "days", f"backtest daily.yaml --date {{last}} --periods {{days}} {HERE}"
    ),
    command("Check JSON lists", "file_rows", "check lists.yaml --source ."),
]
