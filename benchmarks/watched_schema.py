"""A real `weir serve` that watches a PostgreSQL schema of many small tables."""

import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import psycopg

from benchmarks import processes
from benchmarks.features.inputs import LAST_DAY, trips
from benchmarks.race import Limit
from benchmarks.workspace import Workspace
from tests.support.servers import eventually
from tests.support.sites import Site

_PATIENCE_SECONDS = 3600
_PAGES = ["", "watch/", "watch/earlier/", "watch/tables/", "watch/tables/1/"]
_DAYS, _ROWS_A_DAY = 60, 50


def measure(workspace: Workspace) -> list[Limit]:
    """The later run reads the newest day again, which is the work of any morning but the first."""
    tables, enter = workspace.sized(1000), workspace.cleanup.enter_context
    url = _warehouse(workspace, tables)
    site = Site(folder := Path(enter(tempfile.TemporaryDirectory())))
    pid = enter(site.serving()).pid
    browser = site.first_admin()
    site.set_up(url)
    store = enter(closing(sqlite3.connect(folder / "home/weir.sqlite3", timeout=60)))

    def count(rows: str) -> int:
        return int(store.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])

    def cost(start: Callable[[], object]) -> tuple[float, float]:
        """The seconds, and the server's CPU seconds, until each table has one more result."""
        results = count("monitor_result") + tables
        started_at, cpu_before = time.monotonic(), processes.cpu_seconds(pid)
        start()
        eventually(lambda: count("monitor_result") >= results, _PATIENCE_SECONDS, 0.2)
        eventually(lambda: not count("monitor_inspection"), _PATIENCE_SECONDS, 0.2)
        if count("monitor_result WHERE status NOT IN ('pass', 'alarm')"):
            raise SystemExit("A table was not judged.")
        return time.monotonic() - started_at, processes.cpu_seconds(pid) - cpu_before

    def make_due() -> None:
        with store:
            for table in ("monitor_watch", "monitor_schedule"):
                store.execute(f"UPDATE {table} SET due_at = datetime('now')")

    first, _cpu = cost(lambda: site.api("post", "watches/", tables="many", schedule="0 0 1 1 *"))
    later, cpu = cost(make_due)
    (kept,) = store.execute("SELECT avg(length(content)) FROM monitor_watchtotals").fetchone()
    pages = [browser.get(f"{site.url}/p/shop/{path}") for path in _PAGES]
    if not all(page.ok for page in pages):
        raise SystemExit("A page was not shown.")
    return [
        Limit(f"{tables:,} tables of {_DAYS} days, the first run", first, 0.3 * tables),
        Limit("a later run", later, 0.06 * tables),
        Limit("the server's CPU in that run", cpu, 0.1 * tables),
        Limit("the slowest page", max(page.elapsed.total_seconds() for page in pages), 0.5),
        Limit("totals kept for a table", kept / 1000, 100, "kB"),
    ]


def _warehouse(workspace: Workspace, tables: int) -> str:
    """Each table's last day is yesterday."""
    url = workspace.postgresql(trips(_DAYS * _ROWS_A_DAY, _DAYS))
    day = f"day + ((now() AT TIME ZONE 'UTC')::date - 1 - DATE '{LAST_DAY}')"
    rows = f"SELECT id, {day} AS day, depot, vehicle, plate, fare, metres FROM trips"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE SCHEMA many")
        for number in range(tables):
            connection.execute(f"CREATE TABLE many.t{number} AS {rows}; ANALYZE many.t{number}")
    return url
