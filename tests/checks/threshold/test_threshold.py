"""What a dynamic threshold promises, on made-up series."""

import math
import random
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checks.threshold import band, predict
from checks.time.calendars import Calendar

START, DAY, HOUR = datetime(2025, 1, 6), timedelta(days=1), timedelta(hours=1)


def noisy(level, spread=0.02):
    return lambda n: round(level(n) * random.Random(n).lognormvariate(0, spread))


def weekly(n):
    return [5000, 5200, 5100, 5000, 4700, 2000, 1800][n % 7]


SHAPES = {
    "never changes": (lambda n: 250, DAY),
    "rarely changes": (lambda n: 2500 + n // 12, DAY),
    "never falls": (lambda n: 100_000 + 300 * n + n * n % 97, DAY),
    "rises with dips": (lambda n: 100_000 + 100 * n - 400 * (n % 9 == 0), DAY),
    "has no cycle": (noisy(lambda n: 8000, 0.04), DAY),
    "follows a weekly cycle": (noisy(weekly), DAY),
    "follows a daily cycle": (noisy(lambda n: 3000 + 2000 * math.sin(n * math.pi / 12)), HOUR),
}
every_shape = pytest.mark.parametrize("shape", SHAPES)
LEARNT = 100


def points(values, step=DAY):
    return [(START + n * step, value) for n, value in enumerate(values) if value is not None]


def alarms(values, step=DAY, first=LEARNT, **options):
    """The periods that alarm, counted from the first that is judged."""
    history = points(values, step)
    return [
        (at - START) // step - first
        for at, value in history
        if at >= START + first * step
        and not (found := predict(history, at, **options)).low <= value <= found.high
    ]


def spoilt(shape, factors):
    """The shape's series, with the values after those it learns from multiplied, and its step."""
    value, step = SHAPES[shape]
    factors = [1] * LEARNT + factors
    return [None if by is None else round(value(n) * by) for n, by in enumerate(factors)], step


@every_shape
def test_a_healthy_series_is_recognised_and_passes(shape):
    values, step = spoilt(shape, [1] * 30)
    found = predict(points(values, step), START + len(values) * step)
    assert (found.shape, found.too_noisy) == (shape, False)
    assert alarms(values, step) == []


@every_shape
@pytest.mark.parametrize("factor", [0, 0.5, 2])
@pytest.mark.parametrize("length", [1, 2])
def test_a_fault_alarms_while_it_lasts_and_not_after(shape, factor, length):
    assert alarms(*spoilt(shape, [factor] * length + [1] * 9)) == list(range(length))


@every_shape
@pytest.mark.parametrize("length", [7, 30])
def test_zero_is_never_adopted(shape, length):
    assert alarms(*spoilt(shape, [0] * length + [1] * 3)) == list(range(length))


@every_shape
def test_a_second_outage_alarms_like_the_first(shape):
    expected = [*range(7), *range(14, 21)]
    assert alarms(*spoilt(shape, [0] * 7 + [1] * 7 + [0] * 7 + [1])) == expected


def test_zero_alarms_even_where_counts_are_tiny():
    values = [random.Random(n).randint(1, 4) for n in range(LEARNT)]
    assert alarms(values + [0] * 7) == list(range(7))


@every_shape
@pytest.mark.parametrize("factor", [0.6, 1.5, 10])
def test_a_lasting_level_is_adopted_after_two_alarms(shape, factor):
    values, step = spoilt(shape, [factor] * 20)
    assert alarms(values, step) == [0, 1]
    found = predict(points(values, step), START + len(values) * step)
    assert found.adopted_at == START + (LEARNT + 1) * step


@every_shape
@pytest.mark.parametrize("factor", [0.5, 2])
def test_one_that_adopts_nothing_alarms_until_the_old_level_is_back(shape, factor):
    values, step = spoilt(shape, [factor] * 70 + [1] * 7)
    history = points(values, step)
    for n in (0, 1, 2, 3, 7, 20, 45, 69, 70, 71, 76):
        at, value = history[LEARNT + n]
        found = predict(history, at, adopts=False)
        assert (found.low <= value <= found.high) == (n >= 70)


def test_one_that_adopts_nothing_learns_no_weekly_fault_but_takes_a_mark():
    values, step = spoilt("follows a weekly cycle", [0.5, 1, 1, 1, 1, 1, 1] * 8)
    assert alarms(values, step, adopts=False) == list(range(0, 56, 7))
    values, step = spoilt("follows a weekly cycle", [0.5] * 20)
    assert alarms(values, step, adopts=False, normal={START + (LEARNT + 4) * step}) == [*range(5)]


@every_shape
def test_a_level_that_was_left_again_is_not_an_adopted_one(shape):
    values, step = spoilt(shape, [0.5] * 4 + [1])
    assert predict(points(values, step), START + len(values) * step).adopted_at is None


def test_a_load_that_doubles_now_and_then_alarms_every_time():
    values, step = spoilt("follows a weekly cycle", ([2] + [1] * 10) * 8)
    assert alarms(values, step) == list(range(0, 88, 11))


@pytest.mark.parametrize(("is_count", "reach"), [(False, 1), (False, 2), (True, 1)])
def test_a_steady_value_near_a_hundred_may_not_rise_by_a_quarter(is_count, reach):
    values = [100 + reach * (1, -1, 0, 1, -1)[n % 5] for n in range(60)]
    found = predict(points(values), START + 60 * DAY, is_count=is_count)
    assert 80 < found.low < 100 - reach < 100 + reach < found.high < 125


def test_only_a_count_gets_room_for_chance():
    values = [random.Random(n).randint(17, 23) for n in range(60)]
    count, total, cents = (
        predict(points([value * unit for value in values]), START + 60 * DAY, is_count=is_count)
        for unit, is_count in ((1, True), (1, False), (100, False))
    )
    assert total.high == cents.high // 100 < count.high


@every_shape
def test_recovery_within_seven_periods_is_no_new_incident(shape):
    assert alarms(*spoilt(shape, [0.5] * 6 + [1] * 9 + [0.5])) == [0, 1, 15]


@every_shape
def test_after_seven_periods_the_old_level_alarms(shape):
    assert alarms(*spoilt(shape, [2] * 7 + [1])) == [0, 1, 7]


@every_shape
@pytest.mark.parametrize("factor", [0, 3])
def test_a_level_marked_as_normal_is_adopted_at_once(shape, factor):
    values, step = spoilt(shape, [factor] * 3)
    assert alarms(values, step, normal={START + LEARNT * step}) == [0]


@every_shape
def test_a_single_day_marked_as_normal_does_not_make_the_next_alarm(shape):
    values, step = spoilt(shape, [0.5] + [1] * 9)
    assert alarms(values, step, normal={START + LEARNT * step}) == [0]


@every_shape
def test_the_value_of_an_incident_has_no_bearing_on_later_ranges(shape):
    def after(factor):
        values, step = spoilt(shape, [factor] + [1] * 6)
        return band(points(values, step), START + len(values) * step)

    assert after(0.4) == after(3) == after(1000) == pytest.approx(after(1), rel=0.06)


def test_the_value_being_judged_has_no_bearing_on_its_range():
    history = points(spoilt("has no cycle", [9, 9])[0])
    at = history[LEARNT][0]
    assert band(history, at) == band(history[:LEARNT], at) == band(history[::-1], at)


@every_shape
def test_gaps_keep_the_series_in_step(shape):
    factors = [1, None, 1, 1, None, None, 1, *[None] * 10, 1, 1, 0.5]
    assert alarms(*spoilt(shape, factors)) == [len(factors) - 1]


def test_a_table_that_never_fell_may_neither_fall_nor_stall():
    values, _ = spoilt("never falls", [1] * 9)
    assert band(points(values), START + len(values) * DAY)[0] == values[-1] + 1


@pytest.mark.parametrize(("factor", "expected"), [(1.05, [0]), (1.2, [0, 1]), (0.95, [0, 1])])
def test_only_a_small_rise_is_learnt_after_one_alarm(factor, expected):
    assert alarms(*spoilt("rarely changes", [factor] * 5)) == expected


def test_a_fortnightly_load_is_learnt():
    assert alarms([1000 + 120 * (n // 14) for n in range(LEARNT + 30)]) == []


def test_a_mark_excuses_only_values_like_it_on_the_same_weekday():
    values, step = spoilt("follows a weekly cycle", [1.5] + [1] * 6 + [0.5] * 9)
    found = alarms(values, step, adopts=False, normal={START + LEARNT * step})
    assert found == [0, *range(7, 16)]


def test_a_constant_may_not_move_by_one():
    assert band(points([10**9] * 14), START + 14 * DAY) == (10**9, 10**9)
    assert band(points([10**9] * 13), START + 13 * DAY) is None


def test_days_that_are_always_empty_pass_and_an_empty_weekday_alarms():
    values = [noisy(weekly)(n) if n % 7 < 5 else 0 for n in range(LEARNT + 14)]
    values[LEARNT + 7] = 0
    assert alarms(values) == [7]


def test_a_new_weekly_habit_is_learnt():
    values = [noisy(lambda n: 900 if n >= LEARNT and n % 7 == 2 else 3000)(n) for n in range(200)]
    found = alarms(values)
    assert found[:3] == [0, 7, 14]
    assert found[-1] < 50


def test_a_series_that_becomes_noisy_is_learnt_again_and_said_to_be_too_noisy():
    values = [noisy(lambda n: 9000, 0.02 if n < LEARNT else 0.7)(n) for n in range(220)]
    assert len(alarms(values, first=190)) <= 3
    assert predict(points(values), START + 220 * DAY).too_noisy


def test_a_higher_sensitivity_gives_a_narrower_range():
    history, at = points(spoilt("follows a weekly cycle", [])[0]), START + LEARNT * DAY
    low, medium, high = (band(history, at, each) for each in ("low", "medium", "high"))
    assert low[0] < medium[0] < high[0] < weekly(LEARNT) < high[1] < medium[1] < low[1]


@pytest.mark.parametrize("unit", [1e-7, -0.37, 1e12])
def test_fractions_and_negative_values_are_judged_alike(unit):
    values, _ = spoilt("follows a weekly cycle", [1] * 7 + [0.5, 1, 2])
    assert alarms([value * unit for value in values]) == [7, 9]


def test_months_of_unequal_length_follow_their_year():
    history = [
        (datetime(2022 + n // 12, n % 12 + 1, 1), noisy(lambda n: 900 if n % 12 < 9 else 3000)(n))
        for n in range(45)
    ]
    low, high = band(history, datetime(2025, 10, 1))
    assert 900 < low < 3000 < high


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from([0, 0, 1, 5, None]) | st.floats(-1e100, 1e100), min_size=14, max_size=60
    ),
    st.sampled_from([DAY, HOUR, 6 * HOUR, 7 * DAY, timedelta(minutes=1)]),
    st.sampled_from(["", "01-07,01-20,02-09,02-10", "CN"]).map(Calendar.parse),
    st.booleans(),
)
@pytest.mark.filterwarnings("error")
def test_any_history_gives_a_finite_range_or_none(values, step, calendar, adopts):
    at = START + len(values) * step
    found = predict(points(values, step), at, calendar=calendar, adopts=adopts, is_count=adopts)
    assert found is None or -math.inf < found.low <= found.high < math.inf
