"""What each feature costs from end to end, on a small input and on a large one.

The rows of FEATURES are one story: each finds the store as those above it left it.
"""

import re
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import Any

from benchmarks.feature_inputs import LARGE, LAST_DAY, SMALL
from benchmarks.race import Limit
from benchmarks.user import User
from benchmarks.workspace import Workspace
from tests.support.forms import shown

Use = Callable[[User], object]


@dataclass(frozen=True)
class Feature:
    work: str
    # The field of `Size` that it grows with.
    grows_with: str
    interface: str
    use: Use
    # Not timed.
    prepare: Use = lambda user: None


def _command(work: str, grows_with: str, line: str, exits: int = 0) -> Feature:
    return Feature(work, grows_with, "command", lambda u: u.weir(_filled(u, line), exits))


def _page(work: str, grows_with: str, path: str) -> Feature:
    return Feature(work, grows_with, "console", lambda u: u.page(_filled(u, path)))


def _get(work: str, grows_with: str, path: str) -> Feature:
    return Feature(work, grows_with, "API", lambda u: u.api("get", _filled(u, path)))


def _filled(user: User, text: str) -> str:
    """{sensors} is that object's id, and {run} the newest run's."""

    class Names(dict[str, object]):
        def __missing__(self, name: str) -> int:
            is_table = name in ("sensors", "trips")
            return user.object_id(name) if is_table else user.newest(f"monitor_{name}")

    return text.format_map(Names(first=user.size.first_day, last=LAST_DAY, days=user.size.days))


def _tables(user: User, batch: int) -> list[str]:
    count = user.size.monitored
    return [f"fleet.route_{n}" for n in range(batch * count, (batch + 1) * count)]


def _import(file: str, user: User, **form: str) -> None:
    plan = user.post("rules/import/", file, 200, source="default", **form)
    approved = re.findall(r'name="approved" value="(\w+)"', plan.text)
    user.post("rules/import/", **shown(plan) | {"file": "", "approved": approved})


def _bulk(action: str, user: User, **asked: Any) -> None:
    rules = user.column("SELECT id FROM monitor_rule WHERE name LIKE 'far %'")
    user.api("post", "bulk/", action=action, rules=rules, **asked)


def _bulk_page(action: str, user: User, **form: Any) -> None:
    user.post("rules/bulk/?q=far", action=action, all="yes", asked="yes", **form)


def _bare_objects(user: User) -> list[int]:
    return user.column(
        "SELECT id FROM monitor_monitoredobject WHERE name LIKE 'fleet.%' "
        "AND id NOT IN (SELECT object_id FROM monitor_rule)"
    )


def _copy(user: User) -> None:
    rules = user.column("SELECT id FROM monitor_rule WHERE object_id = 1")
    user.api("post", "bulk/", action="copy", rules=rules, objects=_bare_objects(user))


def _apply_template(user: User) -> None:
    rule = {"name": "has rows", "template": "row_count"}
    saved = user.api("post", "templates/", name="has rows", rule=rule).json()
    objects = [{"object": pk} for pk in range(1, user.size.monitored + 1)]
    user.api("post", f"templates/{saved['id']}/apply/", objects=objects)


def _add_channel(user: User) -> None:
    user.api("post", "channels/", name="desk", kind="webhook", url=user.receiver.url)


def _incidents(action: str, user: User, **form: Any) -> None:
    ticked = user.column("SELECT id FROM alerts_incident WHERE resolved_at IS NULL")
    user.post(f"incidents/{action}/", incident=ticked, **form)


def _look_up(kind: str, user: User) -> None:
    user.job("lookups/", result=user.newest("monitor_result WHERE status = 'alarm'"), kind=kind)


def _profile(table: str, user: User) -> None:
    user.job("profiles/", object=user.object_id(table))


def _backtest(user: User) -> None:
    rule = user.newest("monitor_rule WHERE name = 'rows'")
    user.job("backtests/", object=user.object_id("trips"), rule=rule, periods=user.size.days)


def _compare(user: User) -> None:
    sides = {"source": "default", "against_source": "default"}
    user.job("comparisons/", schema="old", against_schema="new", **sides)


def _export(file: str, user: User) -> None:
    user.job("data-exports/", object=user.object_id("trips"), destination={"file": file})
    user.api("get", _filled(user, "files/{keptfile}/content/"))


def _add_old_history(user: User) -> None:
    """Copies of the backfill's runs and results, as if from years ago."""
    runs = "monitor_run WHERE range_id IS NOT NULL"
    results = f"monitor_result WHERE run_id IN (SELECT id FROM {runs})"
    changes = {
        runs: {"id": "id + {by}", "range_id": "NULL", "finished_at": "'2020-01-01 00:00:00'"},
        results: {"id": "NULL", "run_id": "run_id + {by}", "in_history": "0"},
    }
    with user.store:
        for _ in range(user.size.results // user.column(f"SELECT count(*) FROM {results}")[0]):
            by = user.newest("monitor_run") + 1 - user.column(f"SELECT min(id) FROM {runs}")[0]
            for rows, changed in changes.items():
                table = rows.split()[0]
                names = user.column(f"SELECT name FROM pragma_table_info('{table}')")
                values = ", ".join(changed.get(name, f'"{name}"') for name in names).format(by=by)
                user.store.execute(f"INSERT INTO {table} SELECT {values} FROM {rows}")


_PRUNE = "import weir.wsgi; from projects.tasks import prune; prune.run()"
_HERE, _SERVER = "--source SOURCE", "--project shop"

FEATURES = [
    _command("Help", "", "--help"),
    _command("Make a token", "", "token root"),
    _get("The OpenAPI schema", "", "/schema/"),
    _get("Search a source", "tables", "sources/default/tables/?search=rout+7"),
    Feature(
        "Browse a source",
        "tables",
        "console",
        lambda u: u.post("objects/new/tables/", status=200, source="default", search="route"),
    ),
    Feature(
        "Add tables",
        "monitored",
        "API",
        lambda u: u.api("post", "objects/add-tables/", tables=_tables(u, 0)),
    ),
    Feature(
        "Add tables",
        "monitored",
        "console",
        lambda u: u.post("objects/new/", source="default", ticked=_tables(u, 1)),
    ),
    _command("Check", "rules", f"check fleet.yaml {_HERE}"),
    _command("Apply new rules", "rules", f"apply fleet.yaml {_SERVER}"),
    _command("Apply them again", "rules", f"apply fleet.yaml {_SERVER}"),
    Feature("Import changed rules", "rules", "console", partial(_import, "fleet-changed.yaml")),
    _command("Pull", "rules", f"pull {_SERVER}"),
    _page("Export rules", "rules", "rules/export/"),
    Feature("Suspend", "rules", "API", partial(_bulk, "suspend")),
    Feature("Resume", "rules", "console", partial(_bulk_page, "resume")),
    Feature(
        "Set channels", "rules", "API", partial(_bulk, "notify", notify=["desk"]), _add_channel
    ),
    Feature("Run", "rules", "console", partial(_bulk_page, "run")),
    Feature("Copy", "rules", "API", _copy),
    Feature("Apply a template", "monitored", "API", _apply_template),
    _command("Apply to one table", "incidents", f"apply sensors.yaml {_SERVER}"),
    _command("Run rules that alarm", "incidents", f"run sensors {_SERVER}", 1),
    _page("Their run's page", "incidents", "runs/{run}/"),
    Feature(
        "ACK", "incidents", "console", partial(_incidents, "ack", hours=1, minutes=0, reason="x")
    ),
    Feature("Assign", "incidents", "console", partial(_incidents, "assign", owner="root")),
    _page("An object's page", "columns", "objects/{sensors}/"),
    _page("The rule form", "columns", "objects/{sensors}/rules/new/?template=nulls"),
    Feature(
        "Save a rule", "columns", "console", lambda u: u.submit(_filled(u, "rules/{rule}/edit/"))
    ),
    _page("The mapping form", "columns", "objects/{sensors}/mapping/"),
    Feature(
        "Import from Dataplex",
        "columns",
        "console",
        partial(_import, "dataplex.yaml", table="sensors"),
    ),
    _command("Profile", "columns", f"profile sensors {_HERE}"),
    Feature("Profile and suggest", "columns", "API", partial(_profile, "sensors")),
    _page("A profile", "columns", "objects/{sensors}/profile/"),
    Feature(
        "Add suggested rules",
        "columns",
        "console",
        lambda u: u.submit(_filled(u, "objects/suggestions/?object={sensors}")),
    ),
    _command("Apply daily rules", "", f"apply trips.yaml {_SERVER}"),
    _command("Suggest", "rows", f"profile trips --suggest {_HERE}"),
    Feature("Profile and suggest", "rows", "API", partial(_profile, "trips")),
    _command("Backtest", "days", f"backtest trips.yaml --date {{last}} --periods {{days}} {_HERE}"),
    Feature("Backtest", "days", "API", _backtest),
    _command("Backfill", "days", f"run trips --date {{first}} --until {{last}} {_SERVER}", 1),
    _command("Gate", "days", f"gate load --date {{last}} {_SERVER}", 1),
    _command("Explain", "rows", f"explain whole.yaml {_HERE}"),
    Feature("Explain a day", "rows", "API", partial(_look_up, "explanation")),
    Feature("A day's failing rows", "rows", "API", partial(_look_up, "rows")),
    _page("The same as CSV", "rows", "lookups/{lookup}/rows.csv"),
    _command("Diff", "rows", f"diff trips trips_copy --key id {_HERE}", 1),
    _command("Diff schemas", "pairs", f"diff old new --schema {_HERE}"),
    Feature("Compare schemas", "pairs", "API", _compare),
    _command("Export to Parquet", "rows", f"export trips --to out.parquet {_HERE}"),
    Feature("Export to CSV, and download", "rows", "API", partial(_export, "out.csv")),
    *(
        Feature(
            f"Upload {file}",
            "file_rows",
            "API",
            partial(User.api, method="post", path="uploads/", file=file),
        )
        for file in ("trips.parquet", "trips.jsonl", "trips.xlsx")
    ),
    Feature(
        "Upload trips.csv",
        "file_rows",
        "console",
        lambda u: u.post("objects/uploads/", "trips.csv"),
    ),
    Feature("Back up", "results", "command", lambda u: u.weir("backup copy"), _add_old_history),
    Feature("Restore", "results", "command", lambda u: u.weir("restore copy", WEIR_HOME="other")),
    _command("Migrate, with nothing to do", "results", "migrate"),
    Feature("Prune", "results", "worker", lambda u: u.python(_PRUNE)),
    Feature(
        "Delete an object",
        "results",
        "API",
        lambda u: u.api("delete", _filled(u, "objects/{trips}/")),
        _add_old_history,
    ),
    _command("Rotate the key", "results", "rotate-key"),
]


def measure(workspace: Workspace) -> list[str]:
    costs = []
    for size in (SMALL, LARGE):
        user, own = User(workspace, size), []
        for feature in FEATURES:
            feature.prepare(user)
            own.append(user.cost(feature.use))
        costs.append(own)
    heading = f"{'seconds':>72}{'small':>8}{'large':>8}{'its CPU':>8}{'locked':>8}"
    return [heading] + [
        f"{each.work:<32}{each.interface:<10}{_sizes(each.grows_with):<30}{small.seconds:8.2f}"
        + "".join(f"{seconds:8.2f}" for seconds in astuple(large))
        for each, small, large in zip(FEATURES, *costs, strict=True)
    ]


def many_tables(workspace: Workspace) -> list[Limit]:
    tables = workspace.sized(LARGE.monitored)
    user = User(workspace, replace(SMALL, tables=3 * tables, monitored=tables))
    user.api("get", "sources/default/tables/")  # It starts a child process.
    return _limits(user, f"add {tables:,} tables", "Add tables", 0.004 * tables)


def long_history(workspace: Workspace) -> list[Limit]:
    sizes = {name: workspace.sized(getattr(LARGE, name)) for name in ("rows", "days", "results")}
    user = User(workspace, size := replace(SMALL, **sizes))
    user.weir(f"apply trips.yaml {_SERVER}")
    user.weir(f"run trips --date {LAST_DAY} --trial {_SERVER}", 1)  # It loads statsmodels.
    limits = _limits(
        user, f"backfill 4 rules over {size.days} days", "Backfill", 5 * size.days / 365
    )
    _add_old_history(user)
    seconds = 3 * size.results / LARGE.results
    limits += _limits(user, f"prune {size.results:,} results", "Prune", seconds)
    return limits + _limits(user, "delete an object with as many", "Delete an object", seconds)


def _limits(user: User, label: str, work: str, seconds: float) -> list[Limit]:
    feature = next(each for each in FEATURES if each.work == work)
    feature.prepare(user)
    took, cpu_seconds, _locked = astuple(user.cost(feature.use))
    return [Limit(label, took, seconds), Limit("its CPU time", cpu_seconds, 2 * seconds)]


def _sizes(name: str) -> str:
    return name and f"{getattr(SMALL, name):,} / {getattr(LARGE, name):,} {name.replace('_', ' ')}"
