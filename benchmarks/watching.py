"""What it costs to watch one table: on the first run, and for each day after it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from statistics import median
from time import perf_counter

import duckdb
import psycopg

from benchmarks import datasets, workloads
from benchmarks.datasets import Dataset, draw, pick
from benchmarks.workspace import Workspace
from checks.engines.sources import Address, Source
from checks.importers.reader import read_rules
from checks.judge.results import Result
from checks.run.runner import run_checks
from checks.tables.session import Session
from checks.watch.settings import Memory

_DAYS = 61
_LAST_DAY = date(2026, 3, 1) + timedelta(days=_DAYS - 1)
_MORE_COLUMNS = {
    "device": ("text", pick("device", datasets.DEVICES)),
    "store_id": ("int", draw("store", 400)),
    "weight": ("float8", f"{draw('weight', 90000)} / 1000"),
    "is_gift": ("boolean", f"{draw('gift', 9)} = 0"),
    "sku": ("text", f"'SKU-' || {draw('sku', 50000)}"),
    "tax": ("numeric(12,2)", f"{draw('tax', 9000)} / 100"),
}


def daily(workspace: Workspace) -> list[str]:
    """20 columns, with an index on the date."""
    orders = datasets.orders(workspace.sized(100_000) * _DAYS, _DAYS)
    url = workspace.postgresql(Dataset("watched", orders.rows, orders.columns | _MORE_COLUMNS))
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE INDEX ON watched (dt)")
    return list(_timings(url, "watched", workspace.rounds))


def past_budget(workspace: Workspace) -> list[str]:
    """Views that compute their rows, on DuckDB."""
    path = workspace.folder("data") / "watched.duckdb"
    wide = ", ".join(f"{draw(str(n), 1000)} AS c{n}" for n in range(999))
    a_day = workspace.sized(1_000_000_000) // _DAYS
    days = f"(SELECT DATE '{_LAST_DAY}' - range::int AS dt, range AS age FROM range({_DAYS}))"
    with duckdb.connect(path) as connection:
        connection.execute(
            f"""CREATE OR REPLACE TABLE wide AS SELECT dt, {wide}
            FROM (SELECT dt, age * 1000 + range AS i FROM {days}, range(1000));
            CREATE OR REPLACE VIEW long AS
            SELECT dt, i AS event_id, {pick("action", datasets.ACTIONS)} AS action, i % 977 AS size
            FROM (SELECT dt, age * {a_day} + range AS i FROM {days}, range({a_day}))"""
        )
    tables = {"wide": "1,000 columns", "long": f"{a_day * _DAYS:,} rows"}
    return [
        f"{label}: {line}"
        for table, label in tables.items()
        for line in _timings(f"duckdb:///{path}", table, rounds=1)
    ]


def _timings(url: str, table: str, rounds: int) -> Iterator[str]:
    seconds, first = _run(url, table, _LAST_DAY - timedelta(days=1), Memory(replay=True))
    yield f"first run, with what 30 earlier days would have shown: {seconds:.1f} s"
    later = [_run(url, table, _LAST_DAY, Memory(first.totals)) for _round in range(rounds)]
    result = later[0][1]
    yield (
        f"the next day: {median(seconds for seconds, _result in later):.2f} s, "
        f"{len(result.statements)} statements, {len(result.totals or b'') // 1000} kB stored"
    )
    yield from (f"left out: {sentence}" for sentence in first.details["left_out"])


def _run(url: str, table: str, day: date, memory: Memory) -> tuple[float, Result]:
    file = workloads.rule_file(table, [{"name": "watch", "template": "watch"}])
    (check,) = read_rules(file.encode(), "rules.json").checks()
    start = perf_counter()
    with Session({"default": Source(Address.parse(url))}) as session:
        checks = [replace(check, memory=memory)]
        (result,) = run_checks(session, checks, at=day, now=datetime.now(UTC))
    if result.status != "pass":
        raise SystemExit(f"{table} has no break, yet: {result.message}")
    return perf_counter() - start, result
