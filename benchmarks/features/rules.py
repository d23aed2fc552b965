"""Objects, rules, runs and all that is done with them."""

from dataclasses import astuple, replace
from functools import partial
from typing import Any

from benchmarks.features.feature import HERE, SERVER, Feature, call, command, filled, page
from benchmarks.features.inputs import LARGE, LAST_DAY, SMALL
from benchmarks.features.user import User
from benchmarks.race import Limit
from benchmarks.workspace import Workspace


def _tables(user: User, batch: int) -> list[str]:
    count = user.size.monitored
    return [f"fleet.route_{n}" for n in range(batch * count, (batch + 1) * count)]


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
    user.api("get", filled(user, "files/{keptfile}/content/"))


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


_SCAN = f"check incremental.yaml --state state.json --date {{}} {HERE}"
_PRUNE = "import weir.wsgi; from projects.tasks import prune; prune.run()"

FEATURES = [
    command("Help", "", "--help"),
    command("Make a token", "", "token root"),
    call("The OpenAPI schema", "", "get /schema/"),
    call("Search a source", "tables", "get sources/default/tables/?search=rout+7"),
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
    command("Check", "rules", f"check fleet.yaml {HERE}"),
    command("Apply new rules", "rules", f"apply fleet.yaml {SERVER}"),
    command("Apply them again", "rules", f"apply fleet.yaml {SERVER}"),
    Feature("Import changed rules", "rules", "console", lambda u: u.import_("fleet-changed.yaml")),
    command("Pull", "rules", f"pull {SERVER}"),
    page("Export rules", "rules", "rules/export/"),
    Feature("Suspend", "rules", "API", partial(_bulk, "suspend")),
    Feature("Resume", "rules", "console", partial(_bulk_page, "resume")),
    Feature(
        "Set channels", "rules", "API", partial(_bulk, "notify", notify=["desk"]), User.add_webhook
    ),
    Feature("Run", "rules", "console", partial(_bulk_page, "run")),
    Feature("Copy", "rules", "API", _copy),
    Feature("Apply a template", "monitored", "API", _apply_template),
    command("Apply to one table", "incidents", f"apply sensors.yaml {SERVER}"),
    command("Run rules that alarm", "incidents", f"run sensors {SERVER}", 1),
    page("Their run's page", "incidents", "runs/{run}/"),
    Feature(
        "ACK", "incidents", "console", partial(_incidents, "ack", hours=1, minutes=0, reason="x")
    ),
    Feature("Assign", "incidents", "console", partial(_incidents, "assign", owner="root")),
    page("An object's page", "columns", "objects/{sensors}/"),
    page("The rule form", "columns", "objects/{sensors}/rules/new/?template=nulls"),
    Feature(
        "Save a rule", "columns", "console", lambda u: u.submit(filled(u, "rules/{rule}/edit/"))
    ),
    page("The mapping form", "columns", "objects/{sensors}/mapping/"),
    Feature(
        "Import from Dataplex",
        "columns",
        "console",
        lambda u: u.import_("dataplex.yaml", "sensors"),
    ),
    command("Profile", "columns", f"profile sensors {HERE}"),
    Feature("Profile and suggest", "columns", "API", partial(_profile, "sensors")),
    page("A profile", "columns", "objects/{sensors}/profile/"),
    Feature(
        "Add suggested rules",
        "columns",
        "console",
        lambda u: u.submit(filled(u, "objects/suggestions/?object={sensors}")),
    ),
    command("Apply daily rules", "", f"apply trips.yaml {SERVER}"),
    command("Suggest", "rows", f"profile trips --suggest {HERE}"),
    Feature("Profile and suggest", "rows", "API", partial(_profile, "trips")),
    command("Backtest", "days", f"backtest trips.yaml --date {{last}} --periods {{days}} {HERE}"),
    Feature("Backtest", "days", "API", _backtest),
    command("Backfill", "days", f"run trips --date {{first}} --until {{last}} {SERVER}", 1),
    command("Scan incrementally", "rows", _SCAN.format("{first}")),
    command("Go on from its state", "rows", _SCAN.format("{last}"), 1),
    command("Gate", "days", f"gate load --date {{last}} {SERVER}", 1),
    command("Explain", "rows", f"explain whole.yaml {HERE}"),
    Feature("Explain a day", "rows", "API", partial(_look_up, "explanation")),
    Feature("A day's failing rows", "rows", "API", partial(_look_up, "rows")),
    page("The same as CSV", "rows", "lookups/{lookup}/rows.csv"),
    command("Diff", "rows", f"diff trips trips_copy --key id {HERE}", 1),
    command("Diff schemas", "pairs", f"diff old new --schema {HERE}"),
    Feature("Compare schemas", "pairs", "API", _compare),
    command("Export to Parquet", "rows", f"export trips --to out.parquet {HERE}"),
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
    command("Migrate, with nothing to do", "results", "migrate"),
    Feature("Prune", "results", "worker", lambda u: u.python(_PRUNE)),
    Feature(
        "Delete an object",
        "results",
        "API",
        lambda u: u.api("delete", filled(u, "objects/{trips}/")),
        _add_old_history,
    ),
    command("Rotate the key", "results", "rotate-key"),
]


def many_tables(workspace: Workspace) -> list[Limit]:
    tables = workspace.sized(LARGE.monitored)
    user = User(workspace, replace(SMALL, tables=3 * tables, monitored=tables))
    user.api("get", "sources/default/tables/")  # It starts a child process.
    return _limits(user, f"add {tables:,} tables", "Add tables", 0.004 * tables)


def long_history(workspace: Workspace) -> list[Limit]:
    sizes = {name: workspace.sized(getattr(LARGE, name)) for name in ("rows", "days", "results")}
    user = User(workspace, size := replace(SMALL, **sizes))
    user.weir(f"apply trips.yaml {SERVER}")
    user.weir(f"run trips --date {LAST_DAY} --trial {SERVER}", 1)  # It loads statsmodels.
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
