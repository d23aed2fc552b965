"""What a bad day, or a holiday, does to the verdicts around it."""

import json
from datetime import timedelta
from fractions import Fraction

import pytest

from checks.base.errors import InputError
from checks.importers.reader import read_rules
from checks.run.history import Stored
from tests.checks.run.test_dynamic import DAILY, DYNAMIC, LAST, WEEK, load, replay
from tests.support.rules import metric, row_count
from weir.cli import main

pytestmark = pytest.mark.engines("duckdb")

WEEKLY = row_count(alarm="abs(change_7d) > 20%")


def alarmed(value, *days_ago, normal=False):
    stored = Stored(Fraction(value), value, alarmed=True, normal=normal)
    return {LAST - timedelta(days=days): stored for days in days_ago}


def test_a_healthy_day_passes_a_week_after_a_bad_one_and_both_bases_are_named(warehouse):
    load(warehouse, [10] * 14 + [4] + [10] * 6 + [11])
    result = warehouse.one(WEEKLY, history=alarmed(4, 7), **DAILY)
    assert (result.status, result.measures) == ("pass", {"change_7d": 10})
    assert result.message == (
        "11 rows; +175% against 4 on 2026-01-24, which alarmed, but +10% against 10 on 2026-01-17."
    )
    assert warehouse.one(WEEKLY, history=alarmed(4, 7, normal=True), **DAILY).status == "alarm"
    assert warehouse.one(WEEKLY, **DAILY).status == "alarm"


@pytest.mark.parametrize(("today", "status"), [(4, "pass"), (7, "alarm"), (20, "alarm")])
def test_a_value_has_to_be_near_one_of_the_two_bases(warehouse, today, status):
    load(warehouse, [10] * 14 + [4] + [10] * 6 + [today])
    assert warehouse.one(WEEKLY, history=alarmed(4, 7), **DAILY).status == status


@pytest.mark.parametrize("measure", ["change_prev", "change_avg_7d", "diff_1d"])
def test_every_kind_of_base_steps_over_the_days_that_alarmed(warehouse, measure):
    load(warehouse, [10] * 14 + [50, 90, 10])
    rule, history = row_count(alarm=f"{measure} < -20"), alarmed(50, 2) | alarmed(90, 1)
    result = warehouse.one(rule, history=history, **DAILY)
    assert (result.status, result.measures) == ("pass", {measure: 0})


def test_a_backtest_counts_a_bad_day_once(warehouse):
    load(warehouse, [10] * 30 + [4] + [10] * 14)
    assert replay(warehouse, WEEKLY, **DAILY).summary == "Would have alarmed once in 30 days."


def test_a_halved_load_alarms_twice_if_weak_and_every_day_if_strong(warehouse):
    load(warehouse, WEEK * 6 + [count // 2 for count in WEEK * 2])
    assert replay(warehouse, DYNAMIC, **DAILY).alarms == 2
    assert replay(warehouse, DYNAMIC, strength="strong", **DAILY).alarms == 14
    assert "a new level since 2026-01-19" in (
        warehouse.one(DYNAMIC, date="2026-01-20", **DAILY).message
    )


def test_a_strong_rule_alarms_on_after_the_old_level_has_left_its_history(warehouse):
    load(warehouse, [5] * 130)
    rule, history = DYNAMIC | {"strength": "strong"}, alarmed(5, *range(1, 120))
    result = warehouse.one(rule, history=history, **DAILY)
    assert (result.status, "mark one as normal" in result.message) == ("alarm", True)
    history |= alarmed(5, 1, normal=True)
    assert warehouse.one(rule, history=history, **DAILY).status == "pass"


def test_a_sum_gets_no_room_for_chance(warehouse):
    days = [LAST.date() - timedelta(days=n) for n in range(50)]
    sums = [125] + [(97, 103, 100, 102, 98)[n % 5] for n in range(49)]
    warehouse.create({"dt": "date", "n": "bigint"}, list(map(list, zip(days, sums, strict=True))))
    assert warehouse.one(metric("sum", "n", "dynamic"), **DAILY).status == "alarm"


def test_last_years_day_is_read_in_the_same_query(warehouse):
    load(warehouse, [10] * 20 + [40] + [10, 11] * 181 + [10, 40])
    result = warehouse.one(DYNAMIC, **DAILY)
    assert (result.status, len(result.statements)) == ("pass", 2)


def test_the_file_and_the_command_name_a_calendar(warehouse, tmp_path, capsys):
    load(warehouse, [60, 62, 61] * 15 + [20] + [60] * 12)
    rules, on_table = tmp_path / "rules.json", {"table": "t", **DAILY}
    on_table["rules"] = [DYNAMIC | {"name": "volume", "strength": "strong"}]

    def check(calendar, *options):
        rules.write_text(json.dumps({"calendar": calendar, "objects": [on_table]}))
        date = "2026-01-19"
        return main(["check", str(rules), "--source", warehouse.url, "--date", date, *options])

    assert check("US") == 0
    assert "Martin Luther King" in " ".join(capsys.readouterr().out.split())
    assert check({"dates": ["01-19"]}) == check(None, "--calendar", "US") == 0
    assert check(None) == check("US", "--calendar", "DE") == 1


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("calendar:\n  dates: [12-24, 13-01]\n%s", "f:2: dates: '13-01' is not a date"),
        ("calendar: US\n%s---\ncalendar: DE\n%s", "f:4: An earlier document"),
    ],
)
def test_a_files_wrong_calendar_is_named_with_its_line(text, problem):
    with pytest.raises(InputError, match=problem):
        read_rules(text.replace("%s", "objects: [{table: t}]\n").encode(), "f")
