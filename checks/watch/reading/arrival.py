"""When a table's rows arrive: which days make up its history, and whether one is late."""

from calendar import MONDAY, SUNDAY
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import pairwise

from checks.time.calendars import NO_CALENDAR, Calendar
from checks.watch.reading import budget
from checks.watch.reading.days import DAY, days_until

# A table with fewer earlier days of rows is still learning.
FEWEST_DAYS = 10
LONGEST_DELAY = 7
# Where fewer rows were to be expected, there may be none by chance.
_FEWEST_MISSED_ROWS = 7
_RUNS_TO_SHORTEN = 7
_FEWEST_REFRESHES = 2


def or_default(calendar: Calendar) -> Calendar:
    """US holidays stand in for no calendar, and only ever excuse a quiet day."""
    return calendar or Calendar(holidays="US")


def filled(counts: Mapping[date, int], until: date) -> list[date]:
    """The days that have rows, in order."""
    return sorted(day for day, count in counts.items() if count and day <= until)


def is_sparse(counts: Mapping[date, int], day: date) -> bool:
    """Whether the window holds too few days of rows, so that earlier ones are worth a look."""
    return sum(each > day - budget.DAYS * DAY for each in filled(counts, day)) <= 2 * FEWEST_DAYS


def window(day: date, since: date | None) -> int:
    """How many days to look back. They reach back from `since`, when a break began."""
    return budget.DAYS + min(max((day - (since or day)).days, 0), budget.DAYS_OF_A_BREAK)


def history(counts: Mapping[date, int], day: date, since: date | None) -> list[date]:
    """The days to judge one by, with itself."""
    days, length = filled(counts, day), window(day, since)
    if is_sparse(counts, day):
        return sorted({*days[-length:], day})
    return [each for each in days_until(day, length) if each >= days[0]]


def last_whole_period(counts: Mapping[date, int], day: date) -> date | None:
    """For a table whose rows are dated by the start of their week or month. None for any other."""
    days = filled(counts, day)[-FEWEST_DAYS:]
    if len(days) < 3:
        return None
    if all(each.day == 1 for each in days):
        return ((day + DAY).replace(day=1) - DAY).replace(day=1)
    if {each.weekday() for each in days} in ({MONDAY}, {SUNDAY}):
        latest = day - 6 * DAY
        return latest - (latest - days[-1]).days % 7 * DAY
    return None


def lateness(
    before: Mapping[date, int], now: Mapping[date, int], day: date, last_run: date
) -> int | None:
    """The age of the oldest day that has gained many rows since the last run. None if none has."""
    recent = [each for each in days_until(day, LONGEST_DELAY + 1) if each in now]
    grown = [each for each in recent if now[each] > 1.05 * before.get(each, 0)]
    return max(((day - each).days if each <= last_run else 0 for each in grown), default=None)


def gap(counts: Mapping[date, int], day: date) -> int | None:
    """For how many days up to this one there are no rows. None if there never were any."""
    days = filled(counts, day)
    return (day - days[-1]).days if days else None


def is_late(counts: Mapping[date, int], day: date, calendar: Calendar) -> bool:
    """Whether a table with no rows on this day should have had some by now."""
    days = filled(counts, day)[-budget.DAYS :]
    if day.day == 1 and all(each.day == 1 for each in days):
        return (day - days[-1]).days >= max((b - a).days for a, b in pairwise(days)) - 3
    steps = sorted((later - earlier).days for earlier, later in pairwise(days))
    # The longest may have been an outage.
    longest = steps[-2] if len(steps) > FEWEST_DAYS else steps[-1]
    span = days_until(days[-1], (days[-1] - days[0]).days + 1)
    missed = [day - age * DAY for age in range((day - days[-1]).days)]
    sizes = [counts[each] for each in days]
    if len(set(sizes)) > 2 and len(missed) * sum(sizes) / len(span) < _FEWEST_MISSED_ROWS:
        return False
    if longest > 1:  # It rests on some days, and so perhaps on holidays.
        calendar = or_default(calendar)
        missed = [each for each in missed if not calendar.is_holiday(each)]
        span = [each for each in span if not calendar.is_holiday(each)]
    empty = Counter(each.weekday() for each in span if not counts.get(each))
    weekdays = Counter(each.weekday() for each in span)
    rests = {weekday for weekday, count in empty.items() if count >= weekdays[weekday] - 1}
    is_weekly = len(span) >= 21 and sum(empty[each] for each in empty.keys() - rests) <= 3
    if is_weekly and any(
        each.weekday() not in rests and empty[each.weekday()] < 3 for each in missed
    ):
        return True
    return len(missed) >= longest * (1 if longest == 1 else 1.15)


def learned_delay(delay: int, gaps: Mapping[date, int]) -> int:
    """From the gap that each run has found."""
    runs = sorted(gaps)
    if len(runs) == 2 and gaps[runs[1]] <= gaps[runs[0]] <= LONGEST_DELAY:
        return max(gaps[runs[1]], 0)
    last = [gaps[day] for day in runs[-_RUNS_TO_SHORTEN:]]
    return min(delay, max(last)) if len(last) == _RUNS_TO_SHORTEN else delay


def is_stale(days: Sequence[date], digests: Sequence[float]) -> bool:
    """Whether the last day's figures are those of the one before, when they should have changed."""
    changed = [
        day for day, (old, new) in zip(days[1:], pairwise(digests), strict=True) if old != new
    ]
    if len(changed) < _FEWEST_REFRESHES or changed[-1] == days[-1]:
        return False
    # One that changes now and then, as a list of products does, has no refresh to miss.
    steps = sorted((later - earlier).days for earlier, later in pairwise(changed))
    is_regular = steps[len(steps) * 3 // 4] == steps[0]
    return is_regular and is_late(dict.fromkeys(changed, 1), days[-1], NO_CALENDAR)
