"""Judging a value by the range that its rule's history predicts."""

import sys
from dataclasses import asdict, replace
from datetime import datetime
from fractions import Fraction
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from checks.base.language import _
from checks.base.numbers import show
from checks.rules.model import Check
from checks.run.history import Past, as_series
from checks.time.lookback import MIN_POINTS, periods_needed
from checks.time.periods import Unit

if TYPE_CHECKING:
    from checks.threshold import Prediction

_LARGEST = Fraction(sys.float_info.max**0.5)
# For how long a result says that the level is new.
_NEWS_FOR_PERIODS = 7


def judge(
    check: Check, at: datetime, value: Fraction, past: Past
) -> tuple[bool | None, str, dict[str, Any]]:
    """Whether it alarms, None while that cannot be told; the reason; and the result's details."""
    series = [(period, _as_float(each)) for period, each in as_series(check, at, past)]
    predicted = _predict(check, at, series, past)
    if predicted is None:
        filled = sum(past[period].rows > 0 for period, _value in series)
        reason = _("A dynamic threshold needs {needed} earlier periods that are recent.")
        if filled < MIN_POINTS:
            reason = _(
                "A dynamic threshold needs {needed} earlier periods, and there are {filled}."
            )
        return None, reason.format(needed=MIN_POINTS, filled=filled), {}
    is_in_range = predicted.low <= _as_float(value) <= predicted.high
    if is_in_range and _is_level_new(check, at, predicted):
        # The old level is in range too, and only the next range tells which one the value is on.
        after = _predict(check, check.period.shift(at, 1), [*series, (at, _as_float(value))], past)
        predicted = replace(predicted, adopted_at=after.adopted_at if after else None)
    adopted_at = predicted.adopted_at and predicted.adopted_at.isoformat()
    details = {"band": asdict(predicted) | {"adopted_at": adopted_at}}
    low, high = (show(end, decimals=4) for end in (predicted.low, predicted.high))
    expected = (
        _("Expected {low}.").format(low=low)
        if low == high
        else _("Expected {low} to {high}.").format(low=low, high=high)
    )
    expected += _notes(check, at, predicted)
    if is_in_range and not (check.rule.is_strong and _has_mostly_alarmed(check, at, past)):
        return False, expected, details
    if at in past and past[at].normal and past[at].value == value:
        reason = _("{expected} The value is marked as normal.").format(expected=expected)
        return False, reason, details
    if is_in_range:
        expected += _(
            " Most of the values behind this range alarmed, so a strong rule does not trust it"
            " until you mark one as normal."
        )
    return True, expected, details


def _predict(
    check: Check, at: datetime, series: list[tuple[datetime, float]], past: Past
) -> "Prediction | None":
    if len(series) < MIN_POINTS:
        return None
    from checks.threshold import predict

    return predict(
        series,
        at,
        check.rule.sensitivity,
        {period for period, stored in past.items() if stored.normal},
        calendar=check.calendar,
        adopts=not check.rule.is_strong,
        is_count=check.rule.template.is_count,
        is_whole_table=not check.keeps_its_past and not check.has_time_in_text,
    )


def _is_level_new(check: Check, at: datetime, predicted: "Prediction") -> bool:
    since = predicted.adopted_at
    return since is not None and since >= check.period.shift(at, -_NEWS_FOR_PERIODS)


def _notes(check: Check, at: datetime, predicted: "Prediction") -> str:
    notes = ""
    if check.period.unit <= Unit.DAY and (holiday := check.calendar.holiday(at)):
        notes += _(" The day is in the calendar ({holiday}).").format(holiday=holiday)
    if predicted.adopted_at and _is_level_new(check, at, predicted):
        notes += _(" The range has followed a new level since {period}.").format(
            period=check.period.label(predicted.adopted_at)
        )
    if predicted.too_noisy:
        notes += _(" The series is too noisy for a dynamic threshold to catch much.")
    return notes


def _has_mostly_alarmed(check: Check, at: datetime, past: Past) -> bool:
    """Whether the old level is passing out of the history, which would leave only the new."""
    needed = periods_needed(check.period.shift(at, 1) - at)
    periods = sorted((period for period in past if period < at), reverse=True)[:needed]
    since_a_mark = takewhile(lambda period: not past[period].normal, periods)
    alarms = sum(past[period].alarmed for period in since_a_mark)
    return alarms > 0.75 * needed


def _as_float(value: Fraction) -> float:
    return float(min(max(value, -_LARGEST), _LARGEST))
