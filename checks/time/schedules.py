"""Schedules: when each is due, and the period that it implies.

A schedule is five cron fields, or `every N minutes` for the gaps that cron cannot keep even.
Cron fields may come after `TZ=Europe/Paris` or `CRON_TZ=Europe/Paris`, which names their zone.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import count, islice, pairwise
from zoneinfo import ZoneInfo

from checks.base.fields import find_zone
from checks.base.language import _
from checks.time.periods import Period, Unit

MAX_INTERVAL_MINUTES = 720

_TIMES_SAMPLED = 62
_INTERVAL = re.compile(r"every ([0-9]{1,9}) minutes?")
_ZONED = re.compile(r"\s*(?:CRON_)?TZ=(\S*)\s*(.*)", re.DOTALL)


def split_zone(schedule: str) -> tuple[str | None, str]:
    """The zone that it names, if any, and the rest."""
    found = _ZONED.fullmatch(schedule)
    return (found[1], found[2]) if found else (None, schedule)


def zone_of(schedule: str, default: ZoneInfo) -> ZoneInfo:
    name = split_zone(schedule)[0]
    return ZoneInfo(name) if name else default


def interval_minutes(schedule: str) -> int | None:
    """The N of `every N minutes`."""
    found = _INTERVAL.fullmatch(schedule)
    return int(found[1]) if found else None


@lru_cache(maxsize=256)
def step_of(schedule: str) -> Period:
    """The shortest gap between two due times. Raises ValueError with a message for the user."""
    minutes = interval_minutes(schedule)
    if minutes is not None and not 1 <= minutes <= MAX_INTERVAL_MINUTES:
        raise ValueError(
            _("'every N minutes' takes an N from 1 to {most}.").format(most=MAX_INTERVAL_MINUTES)
        )
    gap = timedelta(minutes=minutes) if minutes else _shortest_gap(schedule)
    if gap.days >= 365:
        return Period(Unit.YEAR)
    if gap.days >= 28:
        return Period(Unit.MONTH, round(gap.days / 30))
    if gap.days:
        return Period(Unit.DAY, gap.days)
    hours, rest = divmod(gap, timedelta(hours=1))
    return Period(Unit.MINUTE, gap // timedelta(minutes=1)) if rest else Period(Unit.HOUR, hours)


def due_times(schedule: str, after: datetime, zone: ZoneInfo) -> Iterator[datetime]:
    """The due times after a moment, in UTC. `zone` is for a schedule that names none.

    A fixed time of day comes once on the days when clocks change: as they jump if they skip it,
    and the first time if they repeat it. A schedule for every hour follows the real hours.
    """
    from cronsim import CronSim  # Most rule files have no schedule.

    is_cron = interval_minutes(schedule) is None
    last, zone, cron = after.astimezone(UTC), zone_of(schedule, zone), split_zone(schedule)[1]
    times = CronSim(cron, last.astimezone(zone)) if is_cron else _starts(schedule, last, zone)
    for local in times:
        # Asked during a repeated hour, CronSim offers a time from that hour's first pass.
        if (due := local.astimezone(UTC)) > last:
            yield due
            last = due


def _starts(schedule: str, after: datetime, zone: ZoneInfo) -> Iterator[datetime]:
    step, first = step_of(schedule), after.replace(second=0, microsecond=0)
    for minutes in count(1):
        local = (first + timedelta(minutes=minutes)).astimezone(zone)
        if step.floor(wall_clock := local.replace(tzinfo=None)) == wall_clock:
            yield local


def _shortest_gap(schedule: str) -> timedelta:
    from cronsim import CronSim, CronSimError

    problem = _("'{schedule}' is not a cron schedule like '30 6 * * *'").format(schedule=schedule)
    zone, cron = split_zone(schedule)
    if zone is not None:
        find_zone(zone)
    if len(cron.split()) != 5:
        raise ValueError(_("{problem}: it needs five fields.").format(problem=problem))
    try:
        times = list(islice(CronSim(cron, datetime(2001, 1, 1)), _TIMES_SAMPLED))
    except CronSimError as error:
        raise ValueError(
            _("{problem}: {reason}.").format(problem=problem, reason=str(error).lower())
        ) from None
    if len(times) < 2:
        raise ValueError(_("{problem}: it is never due.").format(problem=problem))
    return min(later - earlier for earlier, later in pairwise(times))
