"""What watch finds, and reads, when a server remembers for it."""

from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

import pytest

from checks.watch.settings import Memory
from tests.support.warehouses import checks_of
from tests.support.watched import (
    LAST,
    Server,
    ago,
    changing,
    found,
    load,
    one_in,
    orders,
    orders_of,
    watch,
)

pytestmark = pytest.mark.engines("duckdb")
NULLS = changing("sku", lambda _: None, one_in(10))
CENTS = changing("amount", lambda x: x * 100)
REWRITTEN = [("rewritten", None, None)]


def until(age, change=lambda rows: rows, since=0):
    """The orders up to so many days ago, changed from `since` days ago on."""
    days = {each: orders_of(ago(each), 80) for each in range(45, age - 1, -1)}
    return [row for each, rows in days.items() for row in (change(rows) if each <= since else rows)]


@pytest.fixture
def server(warehouse):
    server = Server(warehouse)
    assert server.run(ago(20), until(20)).status == "pass"
    return server


def test_a_later_run_reads_the_new_day_in_four_statements_and_counts_the_others(server):
    result = server.run(ago(19), until(19, NULLS, since=19))

    count, *others = result.statements
    assert found(result) == [("nulls", "sku", None)]
    assert len(others) == 4
    assert all(f">= CAST('{ago(19)}" in sql and sql.count(">= CAST('2026") <= 2 for sql in others)
    assert "sku" not in count
    assert len(result.totals) < 30_000


def test_stored_totals_give_the_findings_of_a_fresh_run(server, warehouse):
    result = server.run(ago(15), until(15, CENTS, since=15))

    assert result.details["findings"] == watch(warehouse, ago(15)).details["findings"] != []


@pytest.mark.parametrize(("change", "signal"), [(NULLS, "nulls"), (CENTS, "scale")])
def test_a_lasting_break_is_learned_only_when_it_is_called_normal(server, change, signal):
    for age in range(19, 7, -1):
        assert [each[0] for each in found(server.run(ago(age), until(age, change, 19)))] == [signal]

    server.mark_normal()

    assert [server.run(ago(age), until(age, change, 19)).status for age in (8, 7, 6, 5)] == [
        "pass"
    ] * 4


def test_days_that_were_broken_do_not_hide_the_next_break(server):
    for age in (19, 18, 17):
        server.run(ago(age), until(age, NULLS, 19))
    healed = until(17, NULLS, 19) + orders_of(ago(16), 80)
    assert server.run(ago(16), healed).status == "pass"

    assert found(server.run(ago(15), healed + NULLS(orders_of(ago(15), 80)))) == [
        ("nulls", "sku", None)
    ]


def test_a_day_that_is_loaded_again_after_its_alarm_is_no_rewriting(server):
    assert found(server.run(ago(19), until(19, lambda rows: rows[:20], 19))) == [
        ("rows", None, None)
    ]

    assert [server.run(ago(age), until(age)).status for age in (18, 17)] == ["pass"] * 2


def test_earlier_days_that_double_alarm_until_they_are_repaired(server):
    doubled = [row for age in (25, 26) for row in orders_of(ago(age), 80)]

    first, second = (server.run(ago(age), until(age) + doubled) for age in (19, 18))

    assert found(first) == found(second) == found(server.run(ago(18))) == REWRITTEN
    assert first.details["findings"][0]["message"] == (
        f"2 earlier days, from {ago(26)} to {ago(25)}, now have {2 * len(doubled)} rows. "
        f"They had {len(doubled)}."
    )
    assert server.run(ago(17), until(17)).status == "pass"


def test_a_lost_past_alarms_and_can_be_accepted(server):
    assert ("rewritten", None, None) in found(server.run(ago(19), until(19)[800:]))

    server.mark_normal()

    assert [server.run(ago(age), until(age)[800:]).status for age in (18, 17)] == ["pass"] * 2


def test_expired_days_and_late_rows_are_no_rewriting(server):
    kept = [row for row in until(19) if row["ordered_at"].date() > ago(45)]
    late = [row | {"order_id": -row["order_id"]} for row in orders_of(ago(20), 10)]

    assert server.run(ago(19), kept + late).status == "pass"


def test_a_changed_type_alarms_until_it_is_accepted(server):
    as_text = changing("amount", str)

    results = [server.run(ago(age), as_text(until(age))) for age in (19, 19, 18)]
    server.close_incident()

    assert [found(each) for each in results] == [[("retyped", "amount", None)]] * 3
    assert results[0].details["findings"][0]["message"] == "amount is now VARCHAR. It was DOUBLE."
    assert server.run(ago(17), as_text(until(17))).status == "pass"


def test_a_new_column_is_reported_once_and_a_renamed_one_is_one_finding(server, warehouse):
    def wider(age):
        return [row | {"channel": "web"} for row in until(age)]

    assert found(server.run(ago(19), wider(19))) == [("added", "channel", None)]
    assert server.run(ago(18), wider(18)).status == "pass"

    load(warehouse, wider(17))
    warehouse.execute("ALTER TABLE t RENAME ordered_at TO placed_at")
    result = server.run(ago(17))

    assert found(result) == [("dropped", "ordered_at", None)]
    assert result.details["chosen"]["time_column"] == "placed_at"


def test_a_correction_keeps_the_rules_history_and_takes_effect(server):
    server.settings = {"key": ["region"], "segments": ["status"], "skip_columns": ["sku"]}

    result = server.run(ago(19), until(19))

    assert (result.status, result.details["chosen"]["key"]) == ("pass", ["region"])
    plain, corrected = checks_of({"template": "watch"}, {"template": "watch", **server.settings})
    assert plain.fingerprint == corrected.fingerprint
    server.settings = {}
    assert server.run(ago(18), until(18)).status == "pass"


def test_the_first_run_tells_what_earlier_days_would_have_shown(warehouse):
    load(warehouse, orders(days=40, last=ago(5), broken=CENTS) + orders(days=4))

    result = watch(warehouse, memory=replace(Memory(), replay=True))

    earlier = {each["period"]: each["findings"] for each in result.details["earlier"]}
    assert len(earlier) == 30
    assert {day: [each["signal"] for each in found] for day, found in earlier.items() if found} == {
        str(ago(5)): ["scale"],
        str(ago(4)): ["late"],
    }


def products(age, count=300):
    return [
        {
            "product_id": n,
            "kind": "abc"[n % 3],
            "price": 5.25 + n % 40,
            "stock": (n * 7 + age) % 90 + age % 2,
        }
        for n in range(count)
    ]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (products(0, 303), []),
        (products(1), [("unchanged", None, None)]),
        (products(0, 150), [("rows", None, None)]),
        (products(0) + products(0, 9), [("repeats", "product_id", None)]),
        (changing("price", lambda x: 100 * x)(products(0)), [("scale", "price", None)]),
        (
            changing("kind", lambda _: None, lambda row: row["product_id"] < 30)(products(0)),
            [("nulls", "kind", None)],
        ),
    ],
)
def test_a_table_with_no_time_column_is_judged_by_its_earlier_runs(warehouse, rows, expected):
    server = Server(warehouse)
    statuses = [server.run(ago(age), products(age)).status for age in (3, 2, 1)]

    assert statuses == ["learning", "pass", "pass"]
    assert found(server.run(LAST, rows)) == expected


def test_a_table_that_never_changes_has_no_refresh_to_miss(warehouse):
    server = Server(warehouse)
    load(warehouse, products(0))

    assert [server.run(ago(age)).status for age in range(4, 0, -1)] == ["learning"] + ["pass"] * 3
    assert watch(warehouse).status == "learning"

    warehouse.execute("DELETE FROM t")
    assert found(server.run(LAST)) == [("rows", None, None)]


def delivered_by(day):
    """Orders as they stand at the end of a day. Each is delivered 12 to 36 hours later."""
    rows = []
    for row in orders(days=30, last=day, count=80):
        due = row["ordered_at"] + timedelta(hours=12 + row["order_id"] % 25)
        is_done = due.date() <= day
        status = "delivered" if is_done else "on its way"
        rows.append(row | {"shipped_at": due if is_done else None, "status": status})
    return rows


def test_columns_that_are_filled_in_later_are_judged_by_days_that_were_as_new(warehouse):
    server = Server(warehouse)

    first, *others = (server.run(ago(age), delivered_by(ago(age))) for age in range(6, 0, -1))

    assert [found(each) for each in (first, *others)] == [[]] * 6
    assert first.details["left_out"][0].endswith("not judged: shipped_at, status.")
    assert found(server.run(LAST, CENTS(delivered_by(LAST)))) == [("scale", "amount", None)]


def test_a_time_that_should_be_there_by_now_is_missed(warehouse):
    load(warehouse, delivered_by(LAST))

    a_week_later = datetime.combine(ago(-7), time(), UTC)

    assert ("nulls", "shipped_at", None) in found(watch(warehouse, now=a_week_later))


def test_a_status_that_moves_on_over_days_is_no_break(warehouse):
    def status(row, day):
        age = (day - row["ordered_at"].date()).days
        return row | {"status": "closed" if age > row["order_id"] % 6 else "open"}

    server = Server(warehouse)
    days = [ago(age) for age in (2, 1, 0)]

    results = [server.run(d, [status(row, d) for row in orders(last=d, count=80)]) for d in days]

    assert list(map(found, results)) == [[]] * 3


def test_a_break_is_not_taken_for_a_column_that_is_filled_in_later(warehouse):
    def is_new(row):
        return row["ordered_at"].date() == LAST

    load(warehouse, changing("amount", lambda _: None, is_new)(delivered_by(LAST)))

    assert found(watch(warehouse)) == [("nulls", "amount", None)]


@pytest.mark.parametrize("has_a_run", [True, False])
def test_a_day_that_had_no_run_or_no_rows_is_judged_later(server, has_a_run):
    if has_a_run:
        assert found(server.run(ago(19))) == [("late", None, None)]
    rows = until(19, NULLS, since=19) + orders_of(ago(18), 80)

    first, again = server.run(ago(18), rows), server.run(ago(18))

    assert found(first) == found(again) == [("nulls", "sku", None)]
    assert first.message.startswith(f"On {ago(19)}: sku is NULL")
    assert server.run(ago(17), rows + orders_of(ago(17), 80)).status == "pass"
