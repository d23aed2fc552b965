"""How watch tells a table's days apart, and when it expects rows."""

from datetime import date, datetime, time, timedelta

import pytest

from checks.time.calendars import Calendar
from tests.support.watched import LAST, Server, ago, found, load, orders, orders_of, watch

pytestmark = pytest.mark.engines("duckdb")
LATE = [("late", None, None)]


def dated(rows, **columns):
    """With these columns, made from the time of each order, in place of its times."""
    return [
        {name: row[name] for name in ("order_id", "region", "amount")}
        | {name: make(row["ordered_at"]) for name, make in columns.items()}
        for row in rows
    ]


@pytest.mark.parametrize(
    ("columns", "chosen"),
    [
        ({"dt": lambda at: f"{at:%Y-%m-%d}"}, "dt=${yyyy-MM-dd}"),
        ({"ds": lambda at: int(f"{at:%Y%m%d}")}, "ds=${yyyyMMdd}"),
        ({"seen": datetime.isoformat}, "seen"),
        (
            {"year": lambda at: at.year, "month": lambda at: at.month, "day": lambda at: at.day},
            "year=${yyyy}/month=${MM}/day=${dd}",
        ),
        ({"created_ms": lambda at: int(at.timestamp() * 1000)}, "created_ms"),
        (
            {
                "birth_date": lambda at: date(1950 + at.second, 1, 1),
                "signed_up": lambda at: at - timedelta(days=at.second),
                "check_in": lambda at: at + timedelta(days=at.second),
                "updated_at": lambda at: at + timedelta(minutes=1),
                "loaded_at": lambda at: datetime.combine(ago(-1), time(3)),
                "happened": lambda at: at,
            },
            "happened",
        ),
    ],
)
def test_the_time_column_is_found_however_it_is_written(warehouse, columns, chosen):
    load(warehouse, dated(orders(count=60, broken=lambda rows: rows * 2), **columns))

    result = watch(warehouse)

    assert result.details["chosen"]["time_column"] == chosen
    assert found(result) == [("repeats", "order_id", None)]
    assert watch(warehouse, ago(1), time_column=chosen).status == "pass"


def test_too_little_history_is_learning_and_no_pass(warehouse):
    load(warehouse, orders(days=6))
    assert watch(warehouse).message == "Watching needs 10 earlier days with rows, and there are 5."

    warehouse.execute("DELETE FROM t")
    assert watch(warehouse).status == "learning"


def test_a_column_that_is_not_there_is_an_error(warehouse):
    load(warehouse, orders(days=2))

    results = [watch(warehouse, **{key: "nope"}) for key in ("time_column", "key", "segments")]

    assert {(each.status, "nope" in each.message) for each in results} == {("error", True)}


def test_a_table_of_weekdays_rests_at_weekends_and_on_its_holidays(warehouse):
    rows = [
        row for row in orders(days=50, last=ago(1), count=40) if row["ordered_at"].weekday() < 5
    ]
    load(warehouse, rows)

    sunday, thursday = ago(4), LAST
    assert (watch(warehouse, sunday).status, found(watch(warehouse, thursday))) == ("pass", LATE)
    assert watch(warehouse, thursday, calendar=Calendar.parse(str(thursday))).status == "pass"
    assert found(watch(warehouse, ago(-2))) == LATE


def test_a_weekly_table_is_judged_by_its_earlier_weeks(warehouse):
    weeks = [row for week in range(1, 30) for row in orders_of(ago(7 * week), 60)]
    load(warehouse, weeks)
    assert [found(watch(warehouse, day)) for day in (ago(7), ago(2), LAST)] == [[], [], LATE]

    load(warehouse, weeks + orders_of(LAST, 20))
    assert found(watch(warehouse)) == [("rows", None, None)]


def test_one_row_a_day_is_enough(warehouse):
    rows = [{"day": ago(age), "revenue": 1000.5 + 13 * (age * age % 7)} for age in range(1, 40)]
    load(warehouse, [*rows, {"day": LAST, "revenue": 101_350.0}])

    assert [found(watch(warehouse, day)) for day in (ago(1), LAST)] == [
        [],
        [("scale", "revenue", None)],
    ]


def test_the_time_of_loading_shows_the_usual_delay(warehouse):
    columns = {"day": datetime.date, "loaded_at": lambda at: at + timedelta(days=3)}
    load(warehouse, dated(orders(last=ago(2), count=60), **columns))

    result = watch(warehouse)

    assert (result.status, result.details["day"]) == ("pass", str(ago(2)))
    assert found(watch(warehouse, ago(-1))) == LATE


def test_a_server_learns_the_usual_delay_from_two_runs(warehouse):
    server = Server(warehouse)

    first = server.run(ago(2), orders(last=ago(4), count=60))
    second = server.run(ago(1), orders(last=ago(3), count=60))
    stalled = server.run(LAST)

    assert (first.status, second.status, found(stalled)) == ("learning", "pass", LATE)
    assert second.details["chosen"]["delay_days"] == 2


def test_a_stopped_loader_is_not_taken_for_a_delay(warehouse):
    server = Server(warehouse)
    server.run(ago(3), orders(last=ago(4), count=60))

    assert [found(server.run(ago(age))) for age in (2, 1, 0)] == [LATE] * 3


def test_a_delay_that_is_called_normal_becomes_the_usual_one(warehouse):
    server = Server(warehouse)
    for age in (4, 3):
        server.run(ago(age), orders(last=ago(age), count=60))
    assert found(server.run(ago(2))) == LATE

    server.mark_normal()

    assert server.run(ago(1), orders(last=ago(2), count=60)).status == "pass"
    assert found(server.run(LAST)) == LATE


@pytest.mark.parametrize("day_of", [datetime.date, lambda at: f"{at:%Y%m%d}"])
def test_a_table_with_a_date_and_a_time_is_read_by_the_date_and_judged_by_hour(warehouse, day_of):
    rows = orders(days=20, broken=lambda rows: [r for r in rows if r["ordered_at"].hour < 14])
    load(warehouse, dated(rows, dt=day_of, ordered_at=lambda at: at))

    result = watch(warehouse)

    assert result.details["chosen"]["time_column"].startswith("dt")
    assert found(result) == [("hours", "ordered_at", None)]


def totals_by_shop(change=lambda rows: rows):
    def of(age):
        return [
            {"day": ago(age), "shop": f"s{n}", "revenue": 3.0**n * (100 + (age * age + n) % 7)}
            for n in range(8)
        ]

    return [row for age in range(30, 0, -1) for row in of(age)] + change(of(0))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda rows: rows, []),
        (lambda rows: [rows[0] | {"revenue": None}, *rows[1:]], [("nulls", "revenue", None)]),
        (lambda rows: [rows[0] | {"revenue": 0.0}, *rows[1:]], [("defaults", "revenue", None)]),
        (
            lambda rows: [r | {"revenue": r["revenue"] / 2} for r in rows],
            [("scale", "revenue", None)],
        ),
    ],
)
def test_a_table_of_daily_totals_is_broken_by_one_row(warehouse, change, expected):
    load(warehouse, totals_by_shop(change))

    assert found(watch(warehouse)) == expected


@pytest.mark.parametrize(
    ("starts", "judged", "missed_on"),
    [
        ([ago(10 + 7 * n) for n in range(30)], ago(10), ago(-3)),
        ([date(2024 + n // 12, n % 12 + 1, 1) for n in range(2, 26)], date(2026, 2, 1), ago(-12)),
    ],
)
def test_rows_dated_by_the_start_of_a_period_are_due_when_it_ends(
    warehouse, starts, judged, missed_on
):
    load(warehouse, [{"period": each, "revenue": 1000.5 + each.month} for each in starts])

    result = watch(warehouse, missed_on - timedelta(days=1))

    assert (result.status, result.details["day"]) == ("pass", str(judged))
    assert found(watch(warehouse, missed_on)) == LATE


def test_rows_that_always_come_late_become_the_usual_delay(warehouse):
    def arrived(age):
        return orders(days=20, last=ago(age), count=200, broken=lambda rows: rows[:135])

    server = Server(warehouse)
    *_learning, settled, later = (server.run(ago(age), arrived(age)) for age in range(4, -1, -1))

    assert (found(settled), found(later), later.details["chosen"]["delay_days"]) == ([], [], 1)


def test_new_rows_with_no_time_are_found_by_a_server(warehouse):
    server = Server(warehouse)
    server.run(ago(1), orders(days=15, last=ago(1), count=60))
    timeless = [row | {"ordered_at": None} for row in orders_of(ago(-1), 20)]

    result = server.run(LAST, orders(days=16, count=60) + timeless)

    assert found(result) == [("nulls", "ordered_at", None)]
    assert result.details["left_out"][0].endswith(f"is NULL: {len(timeless)}.")


@pytest.mark.parametrize("name", ["load_date", "exchange_date"])
def test_a_snapshot_is_divided_by_its_own_day(warehouse, name):
    rows = [
        {name: ago(age), "user_id": n, "created_at": ago(20 + 3 * n)}
        for age in range(15)
        for n in range(40)
    ]
    load(warehouse, rows)

    assert watch(warehouse).details["chosen"]["time_column"] == name
