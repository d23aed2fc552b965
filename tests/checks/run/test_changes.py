"""Volatility: bases come from stored history, or else from the table's past."""

import math
from datetime import datetime
from fractions import Fraction

import pytest

from checks.run.history import Stored
from tests.support.rules import duplicates, metric, nulls, row_count

DAILY = {"partition": "dt=${yyyy-MM-dd}", "date": "2026-03-31"}
CHANGES = ["change_prev", "change_1d", "change_7d", "change_avg_7d", "change_avg_30d"]
ANY_CHANGE = " or ".join(f"{change} > 1000%" for change in CHANGES)


def load_march(warehouse, rows_by_day):
    days = [f"2026-03-{day:02}" for day, rows in rows_by_day.items() for _ in range(rows)]
    warehouse.create({"dt": "date"}, days)


@pytest.mark.parametrize("scope", [DAILY, {"window": {"column": "dt"}, "date": "2026-03-31"}])
def test_every_change_works_on_the_first_day_from_one_grouped_query(warehouse, scope):
    load_march(warehouse, {1: 18, 24: 8, 30: 4, 31: 6})
    result = warehouse.one(row_count(alarm=ANY_CHANGE), **scope)
    assert result.measures == dict(zip(CHANGES, [50, 50, -25, 0, -40], strict=True))
    assert len(result.statements) == 2


def test_a_base_steps_back_over_empty_periods_for_thirty_days(warehouse):
    load_march(warehouse, {3: 10, 31: 5})
    result = warehouse.one(row_count(alarm="change_7d < -20%"), **DAILY)
    assert (result.status, result.measures) == ("alarm", {"change_7d": -50})
    assert "2026-03-03" in result.message
    warehouse.create({"dt": "date"}, ["2026-02-28", "2026-03-31"])
    assert warehouse.one(row_count(alarm="change_1d < -20%"), **DAILY).status == "learning"


def test_an_unknown_base_decides_only_when_the_verdict_depends_on_it(warehouse):
    load_march(warehouse, {31: 2})
    alarms = ["value = 2 or", "value = 3 or", "value = 2 and", "value = 3 and"]
    results = warehouse.run(*(row_count(alarm=f"{a} change_1d > 0") for a in alarms), **DAILY)
    assert [each.status for each in results] == ["alarm", "learning", "learning", "pass"]


def test_an_empty_partition_is_never_learning(warehouse):
    load_march(warehouse, {})
    assert warehouse.one(row_count(alarm="change_1d < -50%"), **DAILY).status == "no_data"


def test_from_a_base_of_zero_any_change_is_infinite(warehouse):
    rows = [["2026-03-30", 1, 0], ["2026-03-31", 1, -3]]
    warehouse.create({"dt": "date", "a": "bigint", "b": "bigint"}, rows)
    same, fell = warehouse.run(
        nulls("a", alarm="change_1d != 0"), metric("sum", "b", "change_1d < -1e9"), **DAILY
    )
    assert (same.status, same.measures) == ("pass", {"change_1d": 0})
    assert (fell.status, fell.measures) == ("alarm", {"change_1d": -math.inf})


def test_keys_and_filters_are_measured_per_past_period(warehouse):
    rows = [["2026-03-29", 1]] * 2 + [["2026-03-30", 1]] * 4 + [["2026-03-31", 1]] * 4
    warehouse.create({"dt": "date", "k": "bigint"}, [*rows, ["2026-03-30", 0], ["2026-03-28", 0]])
    mean = {"alarm": "change_avg_7d > 0", "filter": "k > 0"}
    results = warehouse.run(duplicates("k", **mean), row_count(**mean), **DAILY)
    assert [each.measures["change_avg_7d"] for each in results] == [50, Fraction(100, 3)]


def test_hourly_means_use_the_same_hour(warehouse):
    rows = [["20260330", 9]] * 2 + [["20260331", 8]] * 6 + [["20260331", 9]] * 3
    warehouse.create({"dt": "text", "hr": "bigint"}, rows)
    result = warehouse.one(
        row_count(alarm="change_prev > 0 and change_avg_7d > 0"),
        partition="dt=${yyyyMMdd}/hr=${HH}",
        date="2026-03-31T09:00",
    )
    assert result.measures == {"change_prev": -50, "change_avg_7d": 50}


def test_a_monthly_rule_compares_with_the_month_before(warehouse):
    warehouse.create({"m": "text"}, ["2026-01", "2026-02", "2026-02"])
    rules = [row_count(alarm="change_prev > 0"), row_count(alarm="change_7d > 0")]
    monthly, weekly = warehouse.run(*rules, partition="m=${yyyy-MM}", date="2026-02-10")
    assert (monthly.measures, weekly.status) == ({"change_prev": 100}, "error")


def test_a_stored_base_is_used_unless_it_alarmed_or_was_empty(warehouse):
    load_march(warehouse, {30: 4, 31: 6})

    def change(stored, **scope):
        history = {datetime(2026, 3, 30): stored}
        result = warehouse.one(row_count(alarm="change_1d > 0"), history=history, **scope)
        return result.measures["change_1d"]

    assert change(Stored(Fraction(2), 2, alarmed=False), **DAILY) == 200
    assert change(Stored(Fraction(2), 2, alarmed=True), **DAILY) == 50
    assert change(Stored(Fraction(0), 0, alarmed=False), **DAILY) == 50
    # A whole table's past cannot be measured again, so what was stored stands.
    assert change(Stored(Fraction(2), 2, alarmed=True), date="2026-03-31") == 400


def test_a_difference_is_the_value_minus_the_base_of_the_same_change(warehouse):
    load_march(warehouse, {1: 18, 24: 8, 30: 4, 31: 6})
    names = [change.replace("change", "diff") for change in CHANGES]
    every, edge, both = warehouse.run(
        row_count(alarm=" or ".join(f"{name} < -3" for name in names)),
        row_count(alarm="abs(diff_7d) > 2"),
        row_count(alarm="diff_1d > 1 and change_1d > 40%"),
        **DAILY,
    )
    assert every.measures == dict(zip(names, [2, 2, -2, 0, -4], strict=True))
    assert [each.status for each in (every, edge, both)] == ["alarm", "pass", "alarm"]
    assert both.message == (
        "6 rows; +2 against 4 on 2026-03-30; +50% against 4 on 2026-03-30. "
        "Alarms when diff_1d > 1 and change_1d > 40%."
    )
