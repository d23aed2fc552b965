"""Tables with a past, and a stand-in for the detector, for tests of what surrounds it."""

from dataclasses import replace
from datetime import date, timedelta
from fractions import Fraction

import pytest

from checks.judge.results import Result, Status
from checks.run.runner import run_checks
from tests.support.console import connect, work
from tests.support.warehouses import SQLiteWarehouse

YESTERDAY = date(2026, 1, 31)
COLUMNS = {"id": "integer", "day": "date", "country": "text", "email": "text"}


def create_daily(warehouse, table, *, days=35, last=YESTERDAY, without_email=()):
    """60 rows a day. On the days given, Narnia's have no email."""
    rows = []
    for age in range(days):
        day = last - timedelta(age)
        for n in range(60 + age % 3):
            country = ["Narnia", "Oz", "Mordor"][n % 3]
            is_lost = day in without_email and country == "Narnia"
            email = None if is_lost else f"user{100 + age}{100 + n}@example.com"
            rows.append((day.toordinal() * 100 + n, day.isoformat(), country, email))
    warehouse.create(COLUMNS, rows, table)


def found(signal="nulls", *, invariant=True, column="email"):
    return {
        "id": f"{signal} {column} Narnia",
        "signal": signal,
        "column": column,
        "segment": {"country": "Narnia"},
        "message": f"{signal} in {column} where country is Narnia.",
        "summary": f"{signal} in {column} in one segment.",
        "invariant": invariant,
        "chart": {"periods": ["2026-01-31"], "values": [1], "low": [0], "high": [0]},
        "where": "country = 'Narnia'",
        "rule": {
            "name": "Narnia has email",
            "template": "nulls",
            "columns": [column],
            "filter": "country = 'Narnia'",
        },
    }


class Detector:
    """Finds what `findings` holds for a table, or fails with it if that is text."""

    def __init__(self):
        self.findings, self.earlier, self.memories = {}, {}, {}

    def __call__(self, session, checks, *, at, **options):
        real = iter(run_checks(session, [c for c in checks if not c.memory], at=at, **options))
        return [self._result(check, at) if check.memory else next(real) for check in checks]

    def _result(self, check, at):
        name = check.selection.table.removeprefix("main.")
        self.memories[name], findings = check.memory, self.findings.get(name, [])
        result = Result(
            table=name, rule=check.rule.name, strong=False, status=Status.ERROR, message="", at=at
        )
        if isinstance(findings, str):
            return replace(result, message=findings)
        chosen = {"time_column": "day", "delay_days": 0, "key": ["id"], "segments": ["country"]}
        details = {"chosen": chosen, "left_out": [], "findings": findings, "day": str(at.date())}
        return replace(
            result,
            status=Status.ALARM if findings else Status.PASS,
            message=" ".join(each["summary"] for each in findings) or "Nothing was found.",
            value=Fraction(len(findings)),
            details=details | {"earlier": self.earlier.get(name, []) * check.memory.replay},
            totals=f"{name} {at:%Y-%m-%d}".encode(),
        )


@pytest.fixture
def detector(unisolated, monkeypatch):
    monkeypatch.setattr("monitor.jobs.reads.run_checks", stand_in := Detector())
    return stand_in


@pytest.fixture
def schema(request, project):
    """The source `default`, with the tables t1 to t7."""
    warehouse = SQLiteWarehouse.start(request)
    for number in range(1, 8):
        warehouse.create(COLUMNS, [(1, "2026-01-31", "Narnia", None)], f"t{number}")
    connect(project, warehouse.url)
    return warehouse


@pytest.fixture
def start_watch(api, schema, hook, receiver):
    """It has had its first run, at 06:30. It is next due at 07:00."""

    def start(**keys):
        watch = api.post("watches/", **{"tables": ["main"], "notify": [hook]} | keys)
        work()
        return watch

    return start


@pytest.fixture
def next_morning(clock):
    def run():
        clock.move_to((clock.now() + timedelta(days=1)).replace(hour=7, minute=0))
        work()

    return run
