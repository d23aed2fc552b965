"""`warn`: a second alarm, whose result is weak."""

from datetime import datetime
from fractions import Fraction

import pytest

from checks.base.errors import InputError
from checks.judge.results import exit_code
from checks.run.backtest import backtest
from checks.run.history import Stored
from checks.tables.session import Session
from tests.support.regions import DAILY, load
from tests.support.rules import nulls, row_count
from tests.support.warehouses import NOW, checks_of

pytestmark = pytest.mark.engines("sqlite")


@pytest.mark.parametrize(
    ("rule", "status", "is_warning", "code"),
    [
        (nulls("x", warn="percent > 2%", alarm="percent > 5%"), "pass", False, 0),
        (nulls("x", warn="percent > 1%", alarm="percent > 5%"), "alarm", True, 0),
        (nulls("x", warn="percent > 0%", alarm="percent > 1%"), "alarm", False, 1),
        (nulls("x", warn="percent > 5%", alarm="percent > 1%"), "alarm", False, 1),
        (nulls("x", warn="percent > 2%"), "pass", False, 0),
        (nulls("x", warn="percent > 1%"), "alarm", True, 0),
        (nulls("x", warn="percent > 1%", filter="x > 1"), "no_data", False, 1),
        (nulls("gone", warn="percent > 1%"), "error", False, 2),
        (row_count(warn="value < 200"), "alarm", True, 0),
        (row_count(warn="value < 200", filter="x > 1"), "alarm", False, 1),
        (row_count(warn="value < 200", alarm="change_1d < 0"), "alarm", True, 0),
        (row_count(warn="change_1d < 0"), "learning", False, 0),
    ],
)
def test_only_the_alarm_blocks(warehouse, rule, status, is_warning, code):
    warehouse.create({"x": "bigint"}, [1] * 98 + [None] * 2)
    result = warehouse.one(rule)
    assert (result.status, result.is_warning, exit_code([result])) == (status, is_warning, code)
    assert ("Warns when" in result.message) == is_warning != result.strong


def test_a_dynamic_warning_stands_beside_a_fixed_alarm_in_runs_and_backtests(warehouse):
    load(warehouse, a=[50] * 38 + [1, 15])
    rule = row_count(warn="dynamic", alarm="diff_7d < -40")

    result = warehouse.one(rule, **DAILY)
    with Session({"default": warehouse.source()}) as session:
        tried = backtest(
            session, *checks_of(rule, partition=DAILY["partition"]), now=NOW, periods=3
        )

    assert (result.is_warning, result.measures) == (True, {"diff_7d": -35})
    assert result.details["band"]["low"] > 15
    assert tried.summary == "Would have alarmed twice in 3 days (only as a warning: 1)."


def test_a_base_that_only_warned_excuses_no_alarm(warehouse):
    load(warehouse, a=[5])
    history = {
        datetime(2026, 1, 29): Stored(Fraction(5), 5, alarmed=False),
        datetime(2026, 1, 30): Stored(Fraction(10), 10, alarmed=False, warned=True),
    }
    rules = row_count(warn="value > 9", alarm="diff_1d < -4"), row_count(warn="diff_1d < -4")
    results = warehouse.run(*rules, date="2026-01-31", history=history)
    assert [(each.status, each.strong) for each in results] == [("alarm", True), ("pass", True)]


def test_one_segments_alarm_outweighs_anothers_warning(warehouse):
    load(warehouse, a=[3], b=[1], c=[9])
    keys = {"warn": "value < 5", "group_by": ["region"]}
    blocks, warns = warehouse.run(row_count(alarm="value < 2", **keys), row_count(**keys))
    assert [each["is_warning"] for each in blocks.details["segments"]] == [False, True]
    assert (blocks.strong, warns.strong, warns.status) == (True, False, "alarm")


def test_a_warning_keeps_the_history_and_must_fit_the_template(warehouse):
    plain, warned = checks_of(nulls("x"), nulls("x", warn="percent > 1%"))
    assert plain.fingerprint == warned.fingerprint
    with pytest.raises(InputError, match="warn: A row_count rule has no percent"):
        checks_of(row_count(warn="percent > 1%"))
