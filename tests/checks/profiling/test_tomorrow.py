"""Suggested rules are for periods that have not come yet."""

from datetime import date, timedelta

import pytest

from tests.support.insights import DAILY, examine, read

TYPES = {"invoice_id": "integer", "word": "text", "amount": "integer", "dt": "date"}
YESTERDAY = date(2026, 1, 31)


def create(warehouse, word=lambda day, n: "ab"[n % 2], amount=lambda day, n: n, last=YESTERDAY):
    days = [last - timedelta(back) for back in range(45)]
    rows = [
        (100 * day.toordinal() + n, word(day, n), amount(day, n), str(day))
        for day in days
        for n in range(12)
    ]
    warehouse.create(TYPES, rows)


@pytest.mark.engines("duckdb")
@pytest.mark.parametrize("last", [YESTERDAY, date(2025, 1, 31)])
@pytest.mark.parametrize(
    "word",
    [
        lambda day, n: f"{day:%Y-%m}",
        lambda day, n: f"{day - timedelta(31 * (n == 0)):%B}",
        lambda day, n: f"batch {day:%W} of {n % 2}",
    ],
)
def test_values_that_go_with_the_time_are_not_listed(warehouse, word, last):
    create(warehouse, word, last=last)

    found = examine(warehouse, suggests=True)

    assert "word filled" in found
    assert not [name for name, each in found.items() if "allowed" in each.rule]


def test_a_period_is_tested_only_against_those_before_it(warehouse):
    odd = date(2026, 1, 29)
    create(
        warehouse,
        word=lambda day, n: "c" if (day, n) == (odd, 0) else "ab"[n % 2],
        amount=lambda day, n: 500 if (day, n) == (odd, 0) else n,
    )

    found = examine(warehouse, suggests=True)

    assert found["word valid"].rule["allowed"] == ["a", "b", "c"]
    for name in ("word valid", "amount in range"):
        assert found[name].backtest == "Would have alarmed once in 30 days."
        assert found[name].statuses[-3:] == ["alarm", "pass", "pass"]


@pytest.mark.engines("duckdb")
def test_a_band_of_row_counts_is_not_tested_on_the_growth_that_set_it(warehouse):
    days = [YESTERDAY - timedelta(back) for back in range(37)]
    rows = [(str(day),) for day in days for _ in range(100 if day.day > 25 > day.month * 3 else 10)]
    warehouse.create({"dt": "date"}, rows)

    count = examine(warehouse, suggests=True)["row count"]

    assert count.rule["alarm"].endswith("value > 160")
    assert count.statuses[-7:-4] == ["pass", "alarm", "alarm"]


@pytest.mark.engines("duckdb")
def test_a_suggested_key_fails_on_a_day_that_repeats_yesterdays(warehouse):
    create(warehouse)
    rule = examine(warehouse, suggests=True)["invoice_id unique"].rule
    warehouse.execute(
        "INSERT INTO t SELECT invoice_id, word, amount, dt + 1 FROM t WHERE dt = '2026-01-31'"
    )

    assert [warehouse.one(rule, date=day).value for day in ("2026-01-31", "2026-02-01")] == [0, 12]


@pytest.mark.engines("duckdb")
@pytest.mark.parametrize(("days_old", "is_daily"), [(0, True), (5, True), (9, False), (365, False)])
def test_only_a_table_that_is_still_loaded_gets_daily_rules(warehouse, days_old, is_daily):
    create(warehouse, last=YESTERDAY - timedelta(days_old))

    rules = [each.rule for each in examine(warehouse, suggests=True).values()]

    assert {"partition" in r for r in rules if r["template"] != "freshness"} == {is_daily}


@pytest.mark.engines("duckdb")
def test_a_column_of_future_times_gets_no_freshness_rule_and_spoils_no_other(warehouse):
    warehouse.create({"id": "integer", "due": "date"}, [(1, "2030-01-01"), (2, "2031-01-01")])

    assert list(examine(warehouse, suggests=True)) == [
        "row count",
        "id unique",
        "id filled",
        "due filled",
    ]


KEY = {"template": "duplicates", "columns": ["id"], "against_earlier": True}


@pytest.fixture
def keys(warehouse):
    """Of January the 31st's six rows, a 1, a 3 and a NULL came before."""
    by_day = {"2025-12-31": [1, None], "2026-01-30": [2], "2026-01-31": [1, 3, 3, 4, 5, None]}
    rows = [
        (
            key,
            "ab"[len(day_keys) > 2],
            day,
            day,
            f"{day} 12:00:00",
            int(day[:4]),
            int(day[5:7]),
            int(day[8:]),
        )
        for day, day_keys in (by_day | {"2026-02-01": [4]}).items()
        for key in day_keys
    ]
    types = {"id": "integer", "kind": "text", "dt": "text", "typed": "date", "ts": "timestamp"}
    warehouse.create(types | dict.fromkeys(["y", "m", "d"], "integer"), rows)
    return warehouse


@pytest.mark.parametrize(
    "scope",
    [
        DAILY,
        {"partition": "typed=${yyyy-MM-dd}"},
        {"partition": "d=${dd}/m=${MM}/y=${yyyy}"},
        {"window": {"column": "ts"}},
        {"incremental": {"column": "ts"}},
    ],
)
def test_new_keys_are_checked_against_earlier_ones_only(keys, scope):
    found, filled = keys.run(KEY, KEY | {"ignore_nulls": True}, date="2026-01-31", **scope)

    assert (found.value, found.rows, filled.value, filled.rows) == (3, 6, 2, 5)
    assert sorted(row[0] for row in keys.failing_rows(filled)) == [1, 3, 3]


@pytest.mark.core
def test_earlier_keys_go_by_the_rules_filter_and_segments(keys):
    rules = [KEY | {"filter": "kind = 'b'"}, KEY | {"group_by": ["kind"], "alarm": "value > 1"}]

    filtered, by_kind = keys.run(*rules, date="2026-01-31", **DAILY)

    assert (filtered.value, by_kind.value, by_kind.status) == (1, 3, "pass")
    assert keys.values(KEY) == [4]
    assert "4 failing rows" in read(keys, KEY).summary


@pytest.mark.engines("duckdb")
def test_a_scope_that_does_not_say_what_is_earlier_is_an_error(keys):
    assert "do not sort" in keys.values(KEY, partition="dt=${dd-MM-yyyy}")[0]
    assert "no time pattern" in keys.values(KEY, filter="dt = '${yyyy-MM-dd}'")[0]
