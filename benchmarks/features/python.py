"""Frames, segments, and the gate's own package."""

import json
from dataclasses import replace

import duckdb

from benchmarks.features.feature import HERE, SERVER, Feature, call, command, page, python
from benchmarks.features.inputs import BY_DAY, LAST_DAY, trips
from benchmarks.features.user import User

_DAYS = 30
_CHECK = (
    "import weir, {}; "
    "assert weir.check('whole.yaml', {{'trips': {}('trips.parquet')}})['fare'].rows"
)
_READERS = {
    "pandas": "pandas.read_parquet",
    "polars": "polars.read_parquet",
    "pyarrow.parquet": "pyarrow.parquet.read_table",
}


def _make_shops(user: User) -> None:
    """On the last day, every other shop has no rows."""
    user.in_warehouse(
        f"""CREATE TABLE shops AS SELECT DATE '{LAST_DAY}' - age AS day, shop, n,
            json_build_object('id', n) AS buyer
        FROM generate_series(0, {_DAYS}) age, generate_series(1, {user.size.segments}) shop,
            generate_series(1, 10) n WHERE age > 0 OR shop % 2 = 0"""
    )
    rules = [
        {"name": "usual", "template": "row_count", "alarm": "dynamic"},
        {"name": "steady", "template": "row_count", "alarm": "change_7d < -20%"},
        {"name": "buyer", "template": "nulls", "columns": ["buyer.id"]},
        {"name": "median", "template": "field_metric", "column": "n", "function": "median"}
        | {"alarm": "value < 1"},
    ]
    grouped = [each | {"group_by": ["shop"]} for each in rules]
    shops = {"table": "shops", "partition": BY_DAY, "task": "load", "rules": grouped}
    (user.folder / "shops.yaml").write_text(json.dumps({"objects": [shops]}))
    user.weir(f"apply shops.yaml {SERVER}")


def _write_frame(user: User) -> None:
    rows = duckdb.sql(trips(user.size.frame_rows, _DAYS).query())
    rows.to_parquet(str(user.folder / "trips.parquet"))


def _gate(user: User) -> None:
    user.python(f"from weir_gate import *; call_gate(Client('shop'), 'load', '{LAST_DAY}')")


FEATURES = [
    replace(python("Import weir.check", "", "from weir import check"), prepare=_write_frame),
    *(
        python(f"Check a frame of {module}", "frame_rows", _CHECK.format(module, reader))
        for module, reader in _READERS.items()
    ),
    replace(
        command("Check by segment", "segments", f"check shops.yaml --date {{last}} {HERE}", 1),
        prepare=_make_shops,
    ),
    command(
        "Backtest segments",
        "segments",
        f"backtest shops.yaml --date {{last}} --periods 10 {HERE}",
    ),
    command(
        "Backfill segments",
        "segments",
        f"run shops --date {{first}} --until {{last}} {SERVER}",
        1,
    ),
    Feature("Gate, by weir_gate", "segments", "Python", _gate),
    page("Its run's page", "segments", "runs/{run}/"),
    page("A rule's page", "segments", "rules/1/"),
    call("List results", "segments", "get results/"),
]
