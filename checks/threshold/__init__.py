"""The range in which a series' next value is expected. It loads numpy, so import it late."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from checks.judge.alarms import Sensitivity
from checks.threshold import sizes
from checks.threshold.forecast import Forecast
from checks.threshold.incidents import Model, without_incidents
from checks.threshold.series import Series
from checks.time.calendars import NO_CALENDAR, Calendar
from checks.time.lookback import MIN_POINTS

_WIDTHS = {"low": 1.4, "medium": 1.0, "high": 0.8}


@dataclass(frozen=True)
class Prediction:
    low: float
    high: float
    expected: float
    shape: str
    # Whether a value could halve and still, as a rule, be in range.
    too_noisy: bool
    # The period in which the present level was adopted, unless a user marked it as normal.
    adopted_at: datetime | None


def predict(
    history: Sequence[tuple[datetime, float]],
    at: datetime,
    sensitivity: Sensitivity = "medium",
    normal: Collection[datetime] = (),
    *,
    calendar: Calendar = NO_CALENDAR,
    adopts: bool = True,
    is_count: bool = True,
    is_whole_table: bool = False,
) -> Prediction | None:
    """None with fewer than `MIN_POINTS` values before `at`, outages aside.

    Nothing from `at` on is looked at.

    `normal` holds the times whose values a user has marked as normal. Unless it `adopts`, only
    those can make a new level normal. `is_count` says that whole values count things, and so vary
    by chance when they are small, as sums do not. A holiday does not empty a whole table.
    """
    series = Series.of(history, at, normal, calendar)
    if series is None or len(series.filled) < MIN_POINTS:
        return None
    recent, width = series.since_long_gap(), _WIDTHS[sensitivity]
    forecast = partial(Forecast, series, width, adopts=adopts, is_count=is_count)
    is_steady = sizes.fits(recent)
    model: Model = sizes.Sizes(recent, width, adopts=adopts) if is_steady else forecast()
    ranges, trust = without_incidents(model)
    # A period's rows can be as steady as a table's size on all but the calendar's days.
    can_be_special = is_steady and not (is_whole_table or sizes.ignores_calendar(recent))
    if can_be_special and (other := forecast()).may_be_special():
        on_its_day = without_incidents(other)
        if on_its_day[0].is_special:
            model, (ranges, trust) = other, on_its_day
    ends = (ranges.low, ranges.expected, ranges.high)
    low, expected, high = (model.unscaled(float(end[-1])) for end in ends)
    low, high = _tidied(low, high, recent)
    expected = min(max(expected, low), high)
    adopted_at = model.series.time_of(trust.adoptions[-1]) if trust.adoptions else None
    return Prediction(
        low, high, expected, model.shape(trust), model.is_too_noisy(ranges), adopted_at
    )


def band(
    history: Sequence[tuple[datetime, float]],
    at: datetime,
    sensitivity: Sensitivity = "medium",
    normal: Collection[datetime] = (),
) -> tuple[float, float] | None:
    """The lowest and highest value that would not alarm at `at`."""
    found = predict(history, at, sensitivity, normal)
    return (found.low, found.high) if found else None


def _tidied(low: float, high: float, series: Series) -> tuple[float, float]:
    """Without the values that such a series cannot have, or never should."""
    if series.is_never_empty and not (series.holidays[-1] and low <= 0):
        low = max(low, 1 if series.is_whole else float(series.known[series.known > 0].min()) / 100)
    elif series.known.min() >= 0:
        low = max(low, 0)
    if series.is_whole and math.ceil(low) <= math.floor(high):
        return math.ceil(low), math.floor(high)
    # A sum of floats may differ in its last digits from one run to the next.
    low, high = low - abs(low) * 1e-12, max(low, high) + abs(high) * 1e-12
    return float(f"{low:.14g}"), float(f"{high:.14g}")
