"""What watch finds in the newest day, with nothing remembered."""

import json
import re
from datetime import timedelta

import pytest

from checks.time.calendars import Calendar
from tests.support.watched import (
    COLUMNS,
    LAST,
    ago,
    changing,
    found,
    in_the_south,
    load,
    one_in,
    orders,
    orders_of,
    watch,
)

SOUTH = {"region": "south"}
on_duckdb = pytest.mark.engines("duckdb")


def payload(change):
    return changing("payload", lambda text: json.dumps(change(json.loads(text))))


def copied_from_yesterday(_rows):
    day = timedelta(days=1)
    times = ("ordered_at", "shipped_at")
    return [row | {name: row[name] + day for name in times} for row in orders_of(ago(1))]


BREAKS = {
    "no rows": (lambda rows: [], ("late", None, None)),
    "half the rows": (lambda rows: rows[:100], ("rows", None, None)),
    "loaded twice": (lambda rows: rows * 2, ("repeats", "order_id", None)),
    "a few rows twice": (lambda rows: rows + rows[:5], ("repeats", "order_id", None)),
    "yesterday again": (copied_from_yesterday, ("unchanged", None, None)),
    "the evening lost": (
        lambda rows: [row for row in rows if row["ordered_at"].hour < 17],
        ("hours", "ordered_at", None),
    ),
    "a region lost": (
        lambda rows: [row for row in rows if not in_the_south(row)],
        ("vanished", "region", SOUTH),
    ),
    "relabelled": (
        changing("region", lambda _: "west", one_in(2)),
        ("mix", "region", {"region": "west"}),
    ),
    "some nulls": (changing("sku", lambda _: None, one_in(20)), ("nulls", "sku", None)),
    "all nulls": (changing("amount", lambda _: None), ("nulls", "amount", None)),
    "nulls in a region": (changing("sku", lambda _: None, in_the_south), ("nulls", "sku", SOUTH)),
    "empty texts": (changing("sku", lambda _: "", one_in(10)), ("defaults", "sku", None)),
    "9999": (changing("amount", lambda _: 9999.0, one_in(10)), ("defaults", "amount", None)),
    "NaN": (changing("amount", lambda _: float("nan"), one_in(10)), ("defaults", "amount", None)),
    "1970": (
        changing("shipped_at", lambda at: at.replace(1970, 1, 1), one_in(10)),
        ("defaults", "shipped_at", None),
    ),
    "cents": (changing("amount", lambda x: x * 100), ("scale", "amount", None)),
    "cents in a region": (
        changing("amount", lambda x: x * 100, in_the_south),
        ("scale", "amount", SOUTH),
    ),
    "negated": (changing("amount", lambda x: -x, in_the_south), ("sign", "amount", SOUTH)),
    "rounded": (changing("amount", lambda x: float(round(x))), ("precision", "amount", None)),
    "stuck": (changing("amount", lambda _: 33.33), ("stuck", "amount", None)),
    "lower case": (changing("sku", str.lower, in_the_south), ("case", "sku", SOUTH)),
    "padded": (changing("status", lambda text: text + " ", one_in(10)), ("format", "status", None)),
    "garbled": (changing("sku", lambda text: text[:7] + "Ã©", one_in(10)), ("format", "sku", None)),
    "cut": (changing("sku", lambda text: text[:8]), ("format", "sku", None)),
    "misspelt": (changing("status", lambda _: "piad", one_in(10)), ("new_values", "status", None)),
    "another zone": (
        changing("shipped_at", lambda at: at - timedelta(hours=8)),
        ("sign", "shipped_at", None),
    ),
    "key dropped": (payload(lambda each: each | {"app": {}}), ("dropped", "payload", None)),
    "key added": (payload(lambda each: each | {"os": "x"}), ("added", "payload", None)),
    "key retyped": (
        payload(lambda each: each | {"app": {"version": "7"}}),
        ("retyped", "payload", None),
    ),
}


@on_duckdb
@pytest.mark.parametrize("name", BREAKS)
def test_a_break_is_one_finding_whose_rule_would_have_caught_it(warehouse, name):
    broken, expected = BREAKS[name]
    load(warehouse, orders(broken=broken))

    result = watch(warehouse)

    assert (result.status, result.value, found(result)) == ("alarm", 1, [expected])
    (finding,) = result.details["findings"]
    assert "Expected" in finding["message"]
    if rule := finding["rule"]:
        before, today = (warehouse.one(rule, date=str(day)) for day in (ago(1), LAST))
        assert (before.status, today.status) == ("pass", "alarm"), today.message


@pytest.mark.core
def test_every_engine_finds_the_same(warehouse):
    def broken(rows):
        for name in ("a few rows twice", "lower case", "cents", "1970", "key retyped"):
            rows = BREAKS[name][0](rows)
        return rows

    rows = orders(days=16, count=80, broken=broken)
    warehouse.create(COLUMNS, [list(row.values()) for row in rows])

    healthy, result = watch(warehouse, ago(1)), watch(warehouse)

    assert (healthy.status, found(healthy)) == ("pass", [])
    assert sorted(found(result), key=str) == [
        ("case", "sku", SOUTH),
        ("defaults", "shipped_at", None),
        ("repeats", "order_id", None),
        ("retyped", "payload", None),
        ("scale", "amount", None),
    ]
    where = next(each["where"] for each in result.details["findings"] if each["signal"] == "case")
    lowered = sum(row["sku"].islower() for row in rows)
    assert warehouse.values({"template": "row_count", "filter": where, "alarm": "value < 0"}) == [
        lowered
    ]


@on_duckdb
def test_a_healthy_table_passes_and_shows_what_was_chosen(warehouse):
    load(warehouse, orders())

    result = watch(warehouse)

    assert result.status == "pass"
    assert result.message == f"Nothing unusual in the {len(orders_of(LAST))} rows of {LAST}."
    assert result.details["chosen"] == {
        "time_column": "ordered_at",
        "delay_days": 0,
        "key": ["order_id"],
        "segments": ["region", "status"],
    }
    assert result.totals is None


@on_duckdb
def test_a_summary_leaves_out_what_rows_hold(warehouse):
    load(warehouse, orders(broken=changing("status", lambda _: "refunded", in_the_south)))

    result = watch(warehouse)

    (finding,) = result.details["findings"]
    south = sum(map(in_the_south, orders_of(LAST)))
    assert finding["message"].startswith(f"status has new values in {south} of ")
    assert finding["message"].endswith(
        "«refunded». Expected none. The change is where region is «south»."
    )
    assert result.message == finding["message"]
    assert finding["summary"] == re.sub("refunded|south", "…", finding["message"])
    assert finding["chart"]["unit"] == "%"
    assert len(finding["chart"]["periods"]) == len(finding["chart"]["values"]) == 30
    assert warehouse.execute(f"SELECT count(*) FROM t WHERE {finding['where']}") == [(south,)]


@on_duckdb
def test_a_failed_join_is_one_finding_and_two_causes_are_two(warehouse):
    def broken(rows):
        for name in ("sku", "status"):
            rows = changing(name, lambda _: None, one_in(4))(rows)
        return changing("amount", lambda x: -x)(rows)

    load(warehouse, orders(broken=broken))

    result = watch(warehouse)

    assert sorted(signal for signal, *_ in found(result)) == ["nulls", "sign"]


@on_duckdb
def test_an_earlier_broken_day_neither_alarms_nor_blinds(warehouse):
    nulls = changing("sku", lambda _: None, one_in(10))
    earlier = orders(days=25, last=ago(5), broken=nulls)
    load(warehouse, earlier + orders(days=5, broken=nulls))

    assert [found(watch(warehouse, day)) for day in (ago(1), LAST)] == [
        [],
        [("nulls", "sku", None)],
    ]


@on_duckdb
def test_a_break_that_lasts_a_few_days_goes_on_alarming(warehouse):
    load(
        warehouse, orders(last=ago(3)) + changing("sku", lambda _: None, one_in(10))(orders(days=3))
    )

    assert found(watch(warehouse)) == [("nulls", "sku", None)]


@on_duckdb
def test_a_holiday_may_be_quiet_but_not_broken(warehouse):
    calendar = Calendar.parse(str(LAST))
    load(warehouse, orders(broken=lambda rows: rows[:130]))
    assert [found(watch(warehouse, calendar=each)) for each in (None, calendar)] == [
        [("rows", None, None)],
        [],
    ]

    load(warehouse, orders(broken=BREAKS["some nulls"][0]))
    assert found(watch(warehouse, calendar=calendar)) == [("nulls", "sku", None)]


@on_duckdb
@pytest.mark.parametrize(
    "settings",
    [
        {"skip_columns": ["SKU"]},
        {"ignore": [{"column": "sku"}]},
        {"ignore": [{"signal": "nulls", "column": "sku", "segment": SOUTH}]},
    ],
)
def test_what_the_user_has_stopped_watching_is_not_reported(warehouse, settings):
    load(warehouse, orders(broken=BREAKS["nulls in a region"][0]))

    assert watch(warehouse, **settings).status == "pass"
    assert watch(warehouse, ignore=[{"signal": "case", "column": "sku"}]).status == "alarm"


@on_duckdb
def test_a_large_day_is_sampled_but_its_nulls_and_keys_are_exact(warehouse):
    warehouse.execute(
        f"""CREATE OR REPLACE TABLE t AS
        SELECT CASE WHEN n < 40 THEN n // 2 ELSE n END AS id,
               DATE '{LAST}' - (n // 30000)::INT AS day,
               CASE WHEN n >= 70 THEN 'c' || hash(n) % 5 END AS code
        FROM range(30000 * 15) numbers(n)"""
    )

    result = watch(warehouse)

    messages = [each["message"] for each in result.details["findings"]]
    assert [text.split(" rows")[0] for text in messages] == [
        "The key id is a repeat in 20 of 30,000",
        "code is NULL in 70 of 30,000",
    ]
    assert "random 10% of the rows" in result.details["left_out"][0]


@on_duckdb
def test_a_very_wide_table_says_what_was_left_out(warehouse):
    columns = ", ".join(f"(hash(n, {each}) % 1000)::INT AS c{each}" for each in range(1000))
    warehouse.execute(
        f"CREATE OR REPLACE TABLE t AS SELECT {columns}, "
        f"DATE '{LAST}' - (n % 12)::INT AS day FROM range(120) numbers(n)"
    )

    result = watch(warehouse)

    assert result.details["left_out"][0].startswith("Only the names and types of 801 columns")
    assert result.details["chosen"]["time_column"] == "day"


@on_duckdb
def test_a_lost_segment_is_one_finding_with_what_its_rows_took_along(warehouse):
    rows = changing("sku", str.lower, in_the_south)(orders(broken=BREAKS["a region lost"][0]))
    rows = changing("amount", lambda x: -x, lambda row: in_the_south(row) or one_in(9)(row))(rows)
    load(warehouse, rows)

    assert found(watch(warehouse)) == [("vanished", "region", SOUTH)]
