"""Rules with `group_by`."""

from datetime import datetime
from fractions import Fraction

import pytest

from checks.base.errors import InputError, without_rows
from checks.measure import segments as limit
from checks.measure import statement
from checks.run.backtest import backtest
from checks.run.history import Stored
from checks.run.segments import from_written
from checks.tables.session import Session
from tests.support.regions import DAILY, load
from tests.support.rules import custom, duplicates, metric, nulls, outliers, reference, row_count
from tests.support.warehouses import NOW, checks_of

BY_REGION = {"group_by": ["region"]}


def failing(result):
    return [tuple(each["segment"].values()) for each in result.details["segments"]]


def values(result):
    return {key: each.value for key, each in from_written(result.segments).items()}


@pytest.mark.core
def test_each_segment_has_the_value_that_a_filter_gives_and_the_whole_keeps_its_own(warehouse):
    groups = {"a": [1, 1, 4, None], "A": [1, 2, 9], "a ": [2, 3, 3], None: [5, 9, 30]}
    rows = [
        [region, number, x, x and f"2026-01-{x:02}"]
        for number, (region, xs) in enumerate(groups.items())
        for x in xs
    ]
    warehouse.create({"region": "text", "n": "bigint", "x": "bigint", "day": "date"}, rows)
    warehouse.create({"x": "bigint"}, [1, 9], "dim")
    functions = "sum avg min max count count_distinct median stddev".split()
    rules = [
        row_count(),
        nulls("x"),
        outliers("x", max=3, ignore_nulls=True),
        duplicates("x"),
        duplicates("x", "day"),
        *(metric(name, "x") for name in functions),
        custom("row_condition", "x > 1"),
        custom("table_condition", "sum(x) > 10"),
        {"template": "freshness", "column": "day", "alarm": "value > 1"},
        reference(["x"]),
    ]
    now = datetime(2026, 1, 20, tzinfo=NOW.tzinfo)

    results = warehouse.run(*(rule | BY_REGION for rule in rules), now=now)

    assert [each.value for each in results] == warehouse.values(*rules, now=now)
    for number, region in enumerate(groups):
        alone = warehouse.values(*rules, filter=f"n = {number}", now=now)
        assert [values(each)[region,] for each in results] == alone


def test_counts_and_sums_share_one_statement_and_the_worst_come_first(warehouse):
    rows = [["north", 1, "a"]] * 50 + [["north", 0, None], ["north", 0, "a"]]
    rows += [[None, 1, None], ["south", 1, None], ["south", 1, None]]
    warehouse.create({"region": "text", "web": "bigint", "email": "text"}, rows)
    by_both = {"group_by": ["region", "web"]}

    filled, few = warehouse.run(
        nulls("email", alarm="percent > 10%", **by_both), row_count(alarm="value > 50", **by_both)
    )

    assert filled.statements == few.statements == filled.statements[:1]
    assert failing(filled) == [("south", 1), (None, 1), ("north", 0)]
    assert (filled.status, filled.value, filled.rows) == ("alarm", 4, 55)
    assert filled.message == (
        "email is missing in 4 of 55 rows (7.27%). 3 of 4 segments fail, worst "
        "region=«south»/web=«1»: email is missing in 2 of 2 rows (100%). Alarms when "
        "percent > 10%. Also region=«NULL»/web=«1», region=«north»/web=«0»."
    )
    assert (few.status, few.message) == ("pass", "55 rows. All 4 segments pass.")


@pytest.mark.core
def test_a_segment_that_vanished_has_no_rows(warehouse):
    load(warehouse, north=[9, 9, 9], south=[3, 2, 0], closed=[1, 0, 0])
    fell, empty, many, share = warehouse.run(
        row_count(alarm="change_1d < -20%", **BY_REGION),
        row_count(**BY_REGION),
        row_count(alarm="value > 100", **BY_REGION),
        nulls("region", alarm="diff_1d > 0", **BY_REGION),
        **DAILY,
    )
    assert [
        each.status for each in (fell, empty, many, share)
    ] == "alarm alarm pass no_data".split()
    assert failing(fell) == failing(empty) == failing(share) == [("south",)]
    assert (fell.value, fell.measures, len(fell.statements)) == (
        9,
        {"change_1d": Fraction(-200, 11)},
        2,
    )
    assert len(many.statements) == 1


@pytest.mark.engines("sqlite")
def test_each_segment_finds_its_own_base(warehouse):
    load(warehouse, steady=[5, 5, 5], paused=[10, 0, 4], new=[0, 0, 7])
    rule = row_count(alarm="abs(change_1d) > 20%", **BY_REGION)

    result = warehouse.one(rule, **DAILY)

    assert result.details["segment_statuses"] == {"alarm": 1, "learning": 1, "pass": 1}
    assert "«paused»: 4 rows; -60% against 10 on 2026-01-29" in result.message
    others = warehouse.one(rule | {"filter": "region <> 'paused'"}, **DAILY)
    assert (others.status, others.message[9:]) == (
        "pass",
        "Segments that pass: 1. With too little history: 1.",
    )


@pytest.mark.engines("sqlite")
def test_a_table_that_keeps_no_past_is_judged_by_its_stored_segments(warehouse):
    load(warehouse, north=[4], south=[4])
    rule = row_count(alarm="diff_1d < -1", **BY_REGION)
    first = warehouse.one(rule, date="2026-01-30")
    stored = Stored(first.value, first.rows, False, segments=from_written(first.segments))
    load(warehouse, north=[8])

    second = warehouse.one(rule, date="2026-01-31", history={first.at: stored})

    assert (first.status, second.status, failing(second)) == ("learning", "alarm", [("south",)])


@pytest.mark.engines("duckdb")
def test_each_segment_has_its_own_dynamic_range_in_runs_and_backtests(warehouse):
    north = [200 + day * 7 % 40 for day in range(40)]
    load(warehouse, north=north, south=[20] * 38 + [0, 0], west=[20, 22, 19, 21] * 10)
    rule = row_count(alarm="dynamic", **BY_REGION)

    result, whole = warehouse.run(rule, row_count(alarm="dynamic"), **DAILY)
    (check,) = checks_of(rule | {"strength": "strong"}, partition=DAILY["partition"])
    with Session({"default": warehouse.source()}) as session:
        tried = backtest(session, check, now=NOW, periods=4)

    assert (result.status, failing(result), whole.status) == ("alarm", [("south",)], "pass")
    assert result.details["segments"][0]["details"]["band"]["low"] > 0
    assert [each.status for each in tried.points] == ["pass", "pass", "alarm", "alarm"]
    assert "«south»" in tried.points[-1].message


@pytest.mark.engines("sqlite")
def test_with_no_segments_the_whole_is_judged(warehouse):
    load(warehouse)
    results = warehouse.run(row_count(**BY_REGION), nulls("region", **BY_REGION))
    assert [each.status for each in results] == ["alarm", "no_data"]


def test_too_many_segments_are_an_error_of_that_rule_alone(warehouse, monkeypatch):
    for module in limit, statement:
        monkeypatch.setattr(module, "MAX_SEGMENTS", 2)
    load(warehouse, a=[1], b=[1], c=[1], d=[1])
    over, within, plain = warehouse.run(
        row_count(**BY_REGION), row_count(filter="region < 'c'", **BY_REGION), row_count()
    )
    assert "more than 2 segments by region" in over.message
    assert [each.status for each in (over, within, plain)] == ["error", "pass", "pass"]


@pytest.mark.engines("sqlite")
def test_no_name_escapes_its_marks(warehouse):
    load(warehouse, **{"se»cret\nsecret«": [1], "secret" * 99: [1]})
    result = warehouse.one(row_count(alarm="value > 0", **BY_REGION))
    assert "cret" in result.message
    assert "cret" not in without_rows(result.message)
    load(warehouse, **{"x" * 600 + end: [1] for end in "ab"})
    assert "too long" in warehouse.one(row_count(**BY_REGION)).message


def test_a_query_of_its_own_cannot_be_grouped():
    with pytest.raises(InputError, match="group_by: A sql_metric rule cannot"):
        checks_of(custom("sql_metric", "SELECT 1", **BY_REGION))
