"""Holidays, the turn of the month and last year's days, on made-up series."""

import math
import random
from datetime import date, datetime, timedelta

import pytest
from pydantic import ValidationError

from checks.threshold import predict
from checks.threshold.series import Series
from checks.time.calendars import NO_CALENDAR, Calendar

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
US = Calendar.parse("US")
THANKSGIVING = datetime(2026, 11, 26)


def usual(at):
    return [5000, 5200, 5100, 5000, 4700, 2000, 1800][at.weekday()]


def ending_on(day, calendar=US):
    at = datetime(day.year, day.month, day.day)
    return Series.of([(at - n * DAY, 1) for n in range(1, 30)], at, (), calendar)


def is_month_end(day):
    return any(flags[-1] for flags in ending_on(day, NO_CALENDAR).turns_of_month[0])


def passing(at, factors, shape=lambda at: 1, *, periods=112, step=DAY, **options):
    """Which of these multiples of a usual day pass, after a history multiplied by `shape`."""
    history = [
        (time, round(usual(time) * shape(time) * random.Random(n).lognormvariate(0, 0.02)))
        for n in range(1, periods + 1)
        for time in [at - n * step]
    ]
    found = predict(history, at, **options)
    return [factor for factor in factors if found.low <= usual(at) * factor <= found.high]


def test_a_holiday_may_be_quiet_but_neither_empty_nor_doubled():
    factors = [0, 0.05, 0.25, 1, 2]
    assert passing(THANKSGIVING, factors) == [1]
    assert passing(THANKSGIVING, factors, calendar=US) == [0.25, 1]
    assert passing(THANKSGIVING + DAY, [0.25, 0.5, 1], calendar=US) == [0.5, 1]
    assert passing(THANKSGIVING - DAY, [0.5, 0.7, 1], calendar=US) == [0.7, 1]
    assert passing(datetime(2026, 12, 29), [0.5, 1], calendar=US) == [0.5, 1]
    assert passing(THANKSGIVING + 7 * DAY, [0.5, 0.8, 1], calendar=US) == [1]


def test_a_holidays_value_is_not_learnt_from():
    def quiet(at):
        return 0.3 if US.is_holiday(at) else 1

    for days in (4, 7):
        assert passing(THANKSGIVING + days * DAY, [0.3, 0.8, 1, 1.3], quiet, calendar=US) == [1]


@pytest.mark.parametrize("factor", [0, 3])
def test_a_holiday_may_be_as_the_earlier_ones_were(factor):
    def shape(at):
        return factor if US.is_holiday(at) else 1

    assert passing(THANKSGIVING, [factor], shape, calendar=US) == [factor]
    assert passing(THANKSGIVING + 5 * DAY, [factor], shape, calendar=US) == []


def test_ones_own_date_may_be_busy_or_quiet():
    sale = Calendar.parse("11-11")
    assert passing(datetime(2026, 11, 11), [0, 0.3, 4, 10], calendar=sale) == [0.3, 4]


def test_a_sunday_that_is_worked_may_be_like_a_weekday():
    sunday = datetime(2025, 9, 28)
    assert passing(sunday, [1, 2.8], calendar=Calendar.parse("CN")) == [1, 2.8]


def test_each_hour_of_a_holiday_may_be_quiet():
    def shape(at):
        return (2 + math.sin(at.hour / 4)) * (0.3 if at >= THANKSGIVING else 1)

    at = THANKSGIVING + 15 * HOUR
    assert passing(at, [0, shape(at)], shape, periods=528, step=HOUR, calendar=US) == [shape(at)]


def test_a_holiday_does_not_end_the_incident_of_a_rule_that_adopts_nothing():
    def halved(at):
        return 0.5 if at > THANKSGIVING - 6 * DAY else 1

    assert passing(THANKSGIVING, [0.5, 1], halved, calendar=US, adopts=False) == [1]


@pytest.mark.parametrize(
    ("day", "is_special", "factor"),
    [
        (THANKSGIVING, lambda at: at == THANKSGIVING, 0.3),
        (datetime(2026, 8, 31), lambda at: (at + DAY).day == 1, 3),
    ],
)
def test_a_count_that_is_all_but_constant_has_its_special_days_too(day, is_special, factor):
    def size(at):
        return (1000 + at.toordinal() * 3 % 5) * (factor if is_special(at) else 1)

    def passes(at, value, **options):
        history = [(at - n * DAY, round(size(at - n * DAY))) for n in range(1, 113)]
        found = predict(history, at, calendar=US, **options)
        return found.low <= value <= found.high

    assert passes(day, size(day))
    assert not passes(day, size(day), is_whole_table=True)
    assert not passes(day + 14 * DAY, 950)


def test_a_snapshot_that_no_holiday_has_changed_may_not_shrink_on_one():
    found = predict(
        [(THANKSGIVING - n * DAY, 250) for n in range(1, 99)], THANKSGIVING, calendar=US
    )
    assert (found.low, found.high) == (250, 250)


def test_a_table_that_always_grows_need_not_on_a_holiday():
    def low(at, calendar):
        days = [THANKSGIVING + n * DAY for n in range(-120, 9)]
        sizes = [10**6 + 300 * sum(not US.is_holiday(d) for d in days if d <= day) for day in days]
        history = [(day, size) for day, size in zip(days, sizes, strict=True) if day < at]
        return predict(history, at, calendar=calendar).low - history[-1][1]

    assert low(THANKSGIVING, US) <= 0 < low(THANKSGIVING + 5 * DAY, US)


@pytest.mark.parametrize("day", [datetime(2026, 8, 31), datetime(2026, 9, 1)])
def test_a_batch_at_the_turn_of_each_month_is_expected_then_and_only_then(day):
    def shape(at):
        return 3 if (at + DAY * (day.day > 1)).day == 1 else 1

    assert passing(day, [1, 1.5, 3, 6], shape) == [3]
    assert passing(day + 3 * DAY, [1, 3], shape) == [1]


def test_a_batch_on_the_last_weekday_is_not_missed_on_the_weekend_after():
    def shape(at):
        return 3 if at.weekday() < 5 and is_month_end(at) else 1

    assert 3 in passing(datetime(2026, 10, 30), [3], shape)
    assert 1 in passing(datetime(2026, 10, 31), [1], shape)


def test_one_bad_month_end_does_not_excuse_the_next():
    assert passing(datetime(2026, 8, 31), [1, 2], lambda at: 1 + (f"{at:%m%d}" == "0731")) == [1]


@pytest.mark.parametrize(
    ("day", "then", "calendar"),
    [
        (datetime(2026, 11, 27), datetime(2025, 11, 28), NO_CALENDAR),
        (datetime(2026, 11, 11), datetime(2025, 11, 11), NO_CALENDAR),
        (datetime(2026, 4, 3), datetime(2025, 4, 18), Calendar.parse("DE")),
    ],
)
def test_a_day_may_stand_out_as_it_did_last_year(day, then, calendar):
    def passed(at, factor):
        def shape(time):
            return factor if time == then else 1

        return passing(at, [0, 1, 6], shape, periods=400, calendar=calendar)

    assert passed(day, 6) == [1, 6]
    assert passed(day + 5 * DAY, 6) == passed(day, 1) == [1]


def test_last_years_outage_excuses_nothing():
    day = datetime(2026, 6, 10)
    assert passing(day, [0, 0.5, 1], lambda at: at != day - 364 * DAY, periods=400) == [1]


def test_a_calendar_tells_its_days():
    calendar = Calendar.parse(" us-il, 02-29,2026-06-10 ")
    assert calendar == Calendar(holidays="US-IL", dates=["2026-06-10", "02-29"])
    assert calendar.holiday(date(2026, 2, 12)) == "Lincoln's Birthday"
    days = [date(2028, 2, 29), date(2026, 6, 10), date(2027, 6, 10), date(2026, 3, 1)]
    assert [calendar.is_holiday(day) for day in days] == [True, True, False, False]
    apart = [ending_on(date(2026, 12, day)).days_from_holiday[-1] for day in (23, 24, 26)]
    assert [days == 1 for days in apart] == [0, 1, 1]
    assert [is_month_end(date(2026, 5, day)) for day in (28, 29, 30, 31)] == [0, 1, 0, 1]
    assert Calendar.parse("United Kingdom").holidays == "GB"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Germny", "Did you mean 'Germany'"),
        ("utils", "not a holiday calendar"),
        ("US,DE", "not a holiday calendar"),
        ("DE-XX", "Its regions are BB, BE"),
        ("2026-02-30", "not a date like"),
        ("24.12.", "not a date like"),
    ],
)
def test_a_wrong_calendar_is_refused(text, problem):
    with pytest.raises(ValidationError, match=problem):
        Calendar.parse(text)
