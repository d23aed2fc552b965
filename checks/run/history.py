"""What is known of a rule's earlier periods."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Self

from checks.judge import volatility
from checks.measure.metrics import Reading, Segment
from checks.rules.model import Check
from checks.time.lookback import periods_kept, periods_needed


@dataclass(frozen=True)
class Stored:
    """What an earlier run found for one period."""

    value: Fraction | None
    rows: int
    alarmed: bool
    # Whether a user has marked the value as normal.
    normal: bool = False
    # Whether its rule's `warn` held. That alone does not count as having alarmed.
    warned: bool = False
    segments: Mapping[Segment, "Stored"] = field(default_factory=dict)

    @classmethod
    def of(cls, reading: Reading) -> Self:
        value = reading.value if isinstance(reading.value, Fraction) else None
        segments = {segment: cls.of(each) for segment, each in reading.segments.items()}
        return cls(value, reading.rows, alarmed=False, segments=segments)


Past = Mapping[datetime, Stored]
# A rule's stored periods from a start, included, to an end, excluded.
History = Callable[[Check, datetime, datetime], Past]


def no_history(check: Check, start: datetime, end: datetime) -> Past:
    return {}


def recall(history: History, check: Check, first: datetime, last: datetime) -> Past:
    """What is stored and bears on the verdicts of these periods.

    A period that alarmed or was empty may have been repaired since, so where the table can tell,
    it is left out to be measured again.
    """
    start = earliest_needed(check, first)
    return {
        period: stored
        for period, stored in history(check, start, check.period.shift(last, 1)).items()
        if stored.normal or not check.can_measure_the_past or (stored.rows and not stored.alarmed)
    }


def still_wanted(check: Check, at: datetime, past: Past) -> list[datetime]:
    """The periods to measure next, before the one at `at` can be judged."""
    if not check.can_measure_the_past:
        return []
    if check.rule.parsed_alarm.is_dynamic:
        earlier = check.period.before(at, periods_needed(_step(check)), check.zone)
        return [period for period in earlier if period not in past]
    known = as_bases(past)
    return [
        period
        for change in check.rule.parsed_alarm.changes
        for period in volatility.still_wanted(change, at, check.period, known)
    ]


def as_bases(past: Past) -> volatility.Known:
    return {period: stored.value if stored.rows else None for period, stored in past.items()}


def as_series(check: Check, at: datetime, past: Past) -> list[tuple[datetime, Fraction]]:
    """The values before `at`, oldest first. Empty periods before the first rows are no values."""
    counts_empty = check.rule.template.is_judged_on_no_rows
    start = earliest_needed(check, at)
    series: list[tuple[datetime, Fraction]] = []
    for period, stored in sorted(past.items()):
        is_a_value = stored.rows or (counts_empty and (series or stored.normal))
        if start <= period < at and is_a_value and stored.value is not None:
            series.append((period, stored.value))
    return series


def earliest_needed(check: Check, at: datetime) -> datetime:
    """The first period that can bear on the verdict at `at`."""
    if not check.rule.parsed_alarm.is_dynamic:
        return min(at - volatility.REACH, check.period.shift(at, -1))
    periods = periods_needed if check.can_measure_the_past else periods_kept
    return check.period.shift(at, -periods(_step(check)))


def _step(check: Check) -> timedelta:
    start = datetime(2001, 1, 1)
    return check.period.shift(start, 1) - start
