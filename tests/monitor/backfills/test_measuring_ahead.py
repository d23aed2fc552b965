"""A backfill measures many periods in one pass, and finds what a run of each would."""

from datetime import date, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from checks.base.errors import TimedOutError
from checks.engines.sqlite.connection import SQLiteConnection
from monitor.followers.reads import Limits
from monitor.models import Result, Run
from tests.support.console import work, work_on, work_once

FIELDS = """rule_spec period partition status is_warning message exact_value percent rows
    passed_rows null_rows measures segments details failing_rows_sql in_history""".split()
RULES = [
    {"template": "nulls", "columns": ["email"]},
    {"template": "nulls", "columns": ["email"], "group_by": ["amount"]},
    {"template": "duplicates", "columns": ["amount"], "filter": "id > 0"},
    {"template": "row_count", "alarm": "dynamic"},
    {"template": "row_count", "alarm": "change_1d > 30%"},
    {"template": "field_metric", "column": "amount", "function": "avg", "alarm": "value > 2"},
    {"template": "table_condition", "sql": "count(*) > 5"},
    {"template": "nulls", "columns": ["email"], "filter": "json_extract(email, email) IS NULL"},
]


@pytest.fixture
def add_to(api, shop):
    """Adds daily rules to a new table. It has a gap on 2026-01-22, and a spike on the 25th."""

    def add(table, rules):
        sizes = {date(2025, 12, 1) + timedelta(n): 10 + n % 3 for n in range(60)}
        sizes |= {date(2026, 1, 22): 0, date(2026, 1, 25): 90}
        rows = [
            (n, None if n > 10 else "a@example.com", n % 5, str(day))
            for day, size in sizes.items()
            for n in range(size)
        ]
        columns = {"id": "integer", "email": "text", "amount": "integer", "dt": "text"}
        shop.create(columns, rows, table)
        (added,) = api.post("objects/add-tables/", tables=[table])
        work()
        daily = {"object": added["id"], "partition": "dt=${yyyy-MM-dd}"}
        return [api.post("rules/", name=f"r{n}", **daily, **rule) for n, rule in enumerate(rules)]

    return add


def begin(api, rule, first="2026-01-20"):
    """Start a backfill, and carry out its first run."""
    started = api.post("ranges/", object=rule["object"], date=first, until="2026-01-27")
    work_on(Run.objects.filter(range=started["id"]).earliest("pk").pk)


def test_it_finds_what_a_run_of_each_period_finds(api, add_to, monkeypatch):
    monkeypatch.setattr("monitor.backfills.ahead._RUNS_AT_ONCE", 5)
    rule, *_others = add_to("visits", RULES)
    begin(api, rule)
    work()
    together = list(Result.objects.values(*FIELDS))
    Run.objects.all().delete()

    for day in range(20, 28):
        api.post("runs/", object=rule["object"], date=f"2026-01-{day}")
        work()

    assert together == list(Result.objects.values(*FIELDS))
    assert {each["status"] for each in together} >= {"pass", "alarm", "no_data", "error"}


def test_periods_that_are_stored_together_see_each_others_verdicts(api, add_to, monkeypatch):
    monkeypatch.setattr("monitor.followers.following._LIMITS", Limits(600, 600))
    rule, *_others = add_to("visits", RULES[:-1])
    found = []
    for goes_on in (True, False):
        begin(api, rule)
        while work_once("checks", goes_on):
            pass
        # A mark as normal passes to the next result of the same value, and bears on later ones.
        Result.objects.filter(period__day=25, rule_spec__name="r3").update(marked_normal_by="root")
        begin(api, rule)
        with CaptureQueriesContext(connection) as made:
            while work_once("checks", goes_on):
                pass
        assert sum('INTO "monitor_result"' in each["sql"] for each in made) == (1 if goes_on else 7)
        found.append(list(Result.objects.values(*FIELDS, "marked_normal_by")))
        Run.objects.all().delete()

    assert found[0] == found[1]


def test_later_runs_read_no_rows(api, add_to, unisolated, monkeypatch):
    rule, _ = add_to("visits", [RULES[0], RULES[3]])
    begin(api, rule, "2026-01-23")
    made, execute = [], SQLiteConnection.execute
    monkeypatch.setattr(SQLiteConnection, "execute", lambda c, s: made.append(s) or execute(c, s))
    work()

    assert [sql for sql in made if "COUNT(" in sql.upper()] == []
    assert [each.rows for each in Result.objects.filter(rule=rule["id"])] == [12, 10, 90, 12, 10]
    first, *later = Result.objects.filter(rule=rule["id"])
    assert "2026-01-27" in first.statements[0]
    note = f"-- Measured together with other periods. The SQL is in run {first.run_id}."
    assert [each.statements for each in later] == [[note]] * 4


@pytest.mark.parametrize("meanwhile", ["run", "edit", "wait"])
def test_readings_that_may_be_out_of_date_are_not_used(api, add_to, shop, clock, meanwhile):
    (rule,) = add_to("visits", RULES[:1])
    begin(api, rule, "2026-01-24")
    shop.execute("UPDATE visits SET email = 'b@example.com'")
    if meanwhile == "run":
        work_on(api.post("runs/", object=rule["object"], date="2026-01-25")["id"])
    elif meanwhile == "edit":
        api.patch(f"rules/{rule['id']}/", columns=["id"])
    else:
        clock.advance(minutes=10)
    work()

    assert set(Result.objects.values_list("status", flat=True)) == {"pass"}


def test_a_pass_that_times_out_is_tried_once(api, add_to, unisolated, monkeypatch):
    (rule,), tries = add_to("visits", RULES[:1]), []

    def time_out(*arguments):
        tries.append(arguments)
        raise TimedOutError(1)

    monkeypatch.setattr("checks.run.ahead.measure_ahead", time_out)
    begin(api, rule, "2026-01-24")
    work()

    assert len(tries) == 1
    assert [each.status for each in Result.objects.all()] == ["pass", "alarm", "alarm", "pass"]
