"""What is known of a rule's earlier periods."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Self

from checks.judge import volatility
from checks.measure.metrics import Reading, Segment
from checks.rules.model import Check
from checks.time.lookback import WEEKS_AROUND, periods_kept, periods_needed
from checks.time.periods import DAY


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
    # Whether its rows may have been repaired since, so that its value has to be measured again.
    is_stale: bool = False

    @classmethod
    def of(cls, reading: Reading) -> Self:
        value = reading.value if isinstance(reading.value, Fraction) else None
        segments = {segment: cls.of(each) for segment, each in reading.segments.items()}
        return cls(value, reading.rows, alarmed=False, segments=segments)

    @property
    def is_suspect(self) -> bool:
        """Whether it alarmed, and nobody has marked it as normal."""
        return self.alarmed and not self.normal

    @property
    def may_be_repaired(self) -> bool:
        return (self.alarmed or self.warned or not self.rows) and not self.normal

    def as_reading(self) -> Reading:
        segments = {key: each.as_reading() for key, each in self.segments.items() if each.rows}
        return Reading(self.value, self.rows, segments=segments)

    def made_stale(self) -> "Stored":
        segments = {segment: each.made_stale() for segment, each in self.segments.items()}
        return replace(self, is_stale=True, segments=segments)

    def measured_as(self, now: "Stored") -> "Stored":
        """The value that it has now, with the verdict that it had."""
        segments = {
            segment: self.segments.get(segment, each).measured_as(each)
            for segment, each in now.segments.items()
        }
        return replace(self, value=now.value, rows=now.rows, segments=segments, is_stale=False)


Past = Mapping[datetime, Stored]
# A rule's stored periods from a start, included, to an end, excluded.
History = Callable[[Check, datetime, datetime], Past]


def no_history(check: Check, start: datetime, end: datetime) -> Past:
    return {}


def recall(history: History, check: Check, first: datetime, last: datetime) -> Past:
    """What is stored and bears on the verdicts of these periods.

    A period that alarmed or was empty may have been repaired since, so where the table can tell,
    it is stale until it has been measured again.
    """
    start = min([earliest_needed(check, first), *_last_years(check, first)])
    can_tell = check.can_measure_the_past
    return {
        period: stored.made_stale() if can_tell and stored.may_be_repaired else stored
        for period, stored in history(check, start, check.period.shift(last, 1)).items()
    }


def with_measured(past: Past, readings: Mapping[datetime, Reading]) -> dict[datetime, Stored]:
    """What was stored comes first, unless it is stale."""
    found = dict(past)
    for period in unmeasured(readings, past):
        now = Stored.of(readings[period])
        found[period] = past.get(period, now).measured_as(now)
    return found


def unmeasured(periods: Iterable[datetime], past: Past) -> list[datetime]:
    return [period for period in periods if period not in past or past[period].is_stale]


def still_wanted(check: Check, at: datetime, past: Past) -> list[datetime]:
    """The periods to measure next, before the one at `at` can be judged."""
    if not check.can_measure_the_past:
        return []
    if check.rule.parsed_alarm.is_dynamic:
        earlier = check.period.before(at, periods_needed(_step(check)), check.zone)
        return unmeasured([*_last_years(check, at), *earlier], past)
    return [
        period
        for known in (as_bases(past), as_sound_bases(past))
        for change in check.rule.parsed_alarm.changes
        for period in volatility.still_wanted(change, at, check.period, known)
    ]


def as_bases(past: Past) -> volatility.Known:
    return {
        period: stored.value if stored.rows else None
        for period, stored in past.items()
        if not stored.is_stale
    }


def as_sound_bases(past: Past) -> volatility.Known:
    """Without the periods that alarmed."""
    return {**as_bases(past), **{period: None for period in past if past[period].is_suspect}}


def as_series(check: Check, at: datetime, past: Past) -> list[tuple[datetime, Fraction]]:
    """The values before `at`, oldest first. Empty periods before the first rows are no values."""
    counts_empty = check.rule.template.is_judged_on_no_rows
    start, last_years = earliest_needed(check, at), _last_years(check, at)
    series: list[tuple[datetime, Fraction]] = []
    for period, stored in sorted(past.items()):
        is_a_value = stored.rows or (counts_empty and (series or stored.normal))
        is_wanted = start <= period < at or period in last_years
        if is_wanted and is_a_value and stored.value is not None and not stored.is_stale:
            series.append((period, stored.value))
    return series


def earliest_needed(check: Check, at: datetime) -> datetime:
    """The first period that can bear on the verdict at `at`."""
    if not check.rule.parsed_alarm.is_dynamic:
        return min(at - volatility.REACH, check.period.shift(at, -1))
    periods = periods_needed if check.can_measure_the_past else periods_kept
    return check.period.shift(at, -periods(_step(check)))


def _last_years(check: Check, at: datetime) -> list[datetime]:
    """The days of a year ago that a daily forecast looks at, oldest first."""
    if not (check.rule.parsed_alarm.is_dynamic and check.period == DAY):
        return []
    days = check.calendar.same_days_last_year(at.date())
    ages = {(at.date() - day).days + 7 * weeks for day in days for weeks in (0, *WEEKS_AROUND)}
    oldest = periods_kept(_step(check))
    return sorted(DAY.shift(at, -age) for age in ages if age <= oldest)


def _step(check: Check) -> timedelta:
    start = datetime(2001, 1, 1)
    return check.period.shift(start, 1) - start
