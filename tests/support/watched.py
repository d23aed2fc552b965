"""A small shop's orders, day by day, for tests of watch to break."""

import json
import random
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

import pyarrow as pa

from checks.run.runner import run_checks
from checks.tables.session import Session
from checks.watch.settings import Memory
from tests.support.warehouses import checks_of

LAST = date(2026, 3, 19)
COLUMNS = {
    "order_id": "bigint",
    "ordered_at": "timestamp",
    "shipped_at": "timestamp",
    "region": "text",
    "status": "text",
    "sku": "text",
    "amount": "double",
    "payload": "text",
}
_REGIONS = ["north"] * 4 + ["south"] * 3 + ["east"] * 2 + ["west"]


def ago(days):
    return LAST - timedelta(days=days)


def orders_of(day, count=200):
    draw = random.Random(day.toordinal())
    rows = []
    for number in range(round(count * draw.uniform(0.95, 1.05))):
        at = datetime.combine(day, time()) + timedelta(seconds=draw.randrange(86400))
        payload = {"app": {"version": draw.randrange(9)}, "tags": ["a]", "b"], "note": 'a "b": c'}
        values = (
            day.toordinal() * 100_000 + number,
            at,
            at + timedelta(minutes=draw.randrange(30, 90)),
            draw.choice(_REGIONS),
            draw.choice(["paid", "paid", "open"]),
            f"SKU-{draw.randrange(100_000):05}",
            round(draw.lognormvariate(3.5, 0.5), 2),
            json.dumps(payload),
        )
        rows.append(dict(zip(COLUMNS, values, strict=True)))
    return rows


def orders(days=30, last=LAST, count=200, broken=None):
    """`broken` takes the last day's rows, and gives those that the table has."""
    earlier = [orders_of(last - timedelta(days=age), count) for age in range(days - 1, 0, -1)]
    newest = orders_of(last, count)
    return [row for day in earlier for row in day] + (broken(newest) if broken else newest)


def changing(column, change, where=lambda row: True):
    return lambda rows: [r | {column: change(r[column])} if where(r) else r for r in rows]


def in_the_south(row):
    return row["region"] == "south"


def one_in(count):
    return lambda row: row["order_id"] % count == 0


def load(duckdb_warehouse, rows, table="t"):
    """Faster than `create`, and the types follow from the values."""
    with duckdb_warehouse.connect() as connection:
        connection.register("given", pa.Table.from_pylist(rows))
        connection.execute(f"CREATE OR REPLACE TABLE {table} AS FROM given")


def watch(warehouse, day=LAST, memory=None, now=None, calendar=None, **settings):
    (check,) = checks_of({"template": "watch", **settings})
    check = replace(check, memory=memory, calendar=calendar or check.calendar)
    now = now or datetime.combine(day + timedelta(days=1), time(6), UTC)
    with Session({"default": warehouse.source()}) as session:
        (result,) = run_checks(session, [check], at=day, now=now)
    assert not result.message.startswith("Weir failed")
    return result


def found(result):
    assert result.status != "error", result.message
    return [
        (each["signal"], each["column"], each["segment"]) for each in result.details["findings"]
    ]


class Server:
    """Remembers between runs as the server does. An incident is open while the rule alarms."""

    def __init__(self, warehouse, **settings):
        self.warehouse, self.settings, self.memory = warehouse, settings, Memory()

    def run(self, day, rows=None):
        if rows is not None:
            load(self.warehouse, rows)
        self.last = result = watch(self.warehouse, day, self.memory, **self.settings)
        found(result)
        since = (self.memory.open_since or day) if result.status == "alarm" else None
        self.memory = replace(self.memory, totals=result.totals, open_since=since)
        self.day = day
        return result

    def mark_normal(self):
        marks = {(self.day, each["id"]) for each in self.last.details["findings"]}
        self.memory = replace(self.memory, normal=self.memory.normal | marks, open_since=None)

    def close_incident(self):
        self.memory = replace(self.memory, open_since=None)
