"""A watch of many tables, each of which breaks on its last day."""

from dataclasses import replace

from benchmarks.features.feature import HERE, SERVER, Feature, call, command, form, page
from benchmarks.features.user import User

_ROWS = """SELECT i + 1000 AS id, (now() AT TIME ZONE 'UTC')::date - 1 - i / 20 AS day,
    CASE WHEN i >= 20 THEN hashint4(i) % 50 END AS fare FROM generate_series(0, 399) i"""


def _make_tables(user: User) -> None:
    tables = (f"CREATE TABLE many.t{n} AS {_ROWS}" for n in range(user.size.watched))
    user.in_warehouse("CREATE SCHEMA many", *tables)
    user.add_webhook()


def _watch(user: User) -> None:
    user.api("post", "watches/", tables="many", schedule="0 0 1 1 *", notify=["desk"])
    user.wait_for("monitor_watchfinding WHERE has_alerted", user.size.watched)


FEATURES = [
    replace(command("Watch", "watched", f"watch many {HERE}"), prepare=_make_tables),
    form("Preview", "watched", "watch/new/preview/", status=200, source="default", tables="many"),
    Feature("Watch, and alert", "watched", "API", _watch),
    *(
        page(f"The page {path}", "watched", path)
        for path in ("watch/", "watch/earlier/", "watch/tables/", "watch/settings/", "incidents/")
    ),
    page("The overview", "watched", ""),
    page("A table's page", "watched", "watch/tables/1/"),
    call("List findings", "watched", "get findings/"),
    call("List tables", "watched", "get watched-tables/"),
    call("Run again", "watched", "post watches/1/run/"),
    call("Ignore a finding", "watched", "post findings/1/ignore/"),
    call("Make a finding a rule", "watched", "post findings/2/rule/"),
    form("Mark all as normal", "watched", "watch/findings/normal/", signal="nulls", newest=10**9),
    call("Correct a table", "watched", "patch watched-tables/3/", corrections={"key": ["id"]}),
    call("Change its schedule", "watched", "patch watches/1/", schedule="0 0 2 1 *"),
    command("Pull", "watched", f"pull {SERVER}"),
    call("Leave out a tenth", "watched", "patch watches/1/", exclude=["many.t*1"]),
    form("Delete it", "watched", "watch/1/delete/"),
]
