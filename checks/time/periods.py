"""Business time. A moment is a wall-clock time in the object's zone, and carries no zone itself."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import IntEnum
from itertools import pairwise
from zoneinfo import ZoneInfo

from checks.base.errors import CheckError
from checks.base.language import _

# A date, as opposed to its midnight, says that the user named no hour.
BusinessTime = date | datetime

_A_MONDAY = datetime(2001, 1, 1)
_YEARS = range(1900, 3000)


class Unit(IntEnum):
    """Units of time, smallest first."""

    MINUTE = 1
    HOUR = 2
    DAY = 3
    MONTH = 4
    YEAR = 5

    @property
    def noun(self) -> str:
        return (_("minute"), _("hour"), _("day"), _("month"), _("year"))[self - 1]


_LENGTHS = {
    Unit.MINUTE: timedelta(minutes=1),
    Unit.HOUR: timedelta(hours=1),
    Unit.DAY: timedelta(days=1),
}
_NO_OFFSET = timedelta(0)
_MONTHS = {Unit.MONTH: 1, Unit.YEAR: 12}
_LABELS = {
    Unit.MINUTE: "%Y-%m-%d %H:%M",
    Unit.HOUR: "%Y-%m-%d %H:%M",
    Unit.DAY: "%Y-%m-%d",
    Unit.MONTH: "%Y-%m",
    Unit.YEAR: "%Y",
}


@dataclass(frozen=True, order=True)
class Period:
    """The stretch of business time that one value of a rule stands for."""

    unit: Unit
    count: int = 1

    def floor(self, moment: datetime) -> datetime:
        """The start of the period that holds the moment."""
        if self.unit in _MONTHS:
            months = moment.year * 12 + moment.month - 1
            months -= months % (_MONTHS[self.unit] * self.count)
            return datetime(months // 12, months % 12 + 1, 1)
        return moment - (moment - _A_MONDAY) % (_LENGTHS[self.unit] * self.count)

    def shift(self, moment: datetime, periods: int) -> datetime:
        if self.unit not in _MONTHS:
            return moment + _LENGTHS[self.unit] * self.count * periods
        months = moment.year * 12 + moment.month - 1 + _MONTHS[self.unit] * self.count * periods
        first = moment.replace(year=months // 12, month=months % 12 + 1, day=1)
        return first.replace(day=min(moment.day, monthrange(first.year, first.month)[1]))

    def before(self, at: datetime, periods: int, zone: ZoneInfo) -> list[datetime]:
        """The starts of the periods before one, oldest first, less any that the clocks jumped."""
        starts = [self.shift(at, n) for n in range(-periods, 1)]
        clocks = pairwise((start, zone.utcoffset(start) or _NO_OFFSET) for start in starts)
        return [start for (start, before), (end, after) in clocks if end - start > after - before]

    def last_complete(self, now: datetime, zone: ZoneInfo) -> datetime:
        """The start of the last period that has ended, skipping any that the clocks jumped."""
        current = self.floor(now.astimezone(zone).replace(tzinfo=None))
        instant_before = current.replace(tzinfo=zone).timestamp() - 1
        before = datetime.fromtimestamp(instant_before, zone).replace(tzinfo=None, fold=0)
        return min(self.floor(before), self.shift(current, -1))

    def holding(self, at: BusinessTime, zone: ZoneInfo) -> datetime:
        """The start of the period that a user's date or time falls in."""
        if isinstance(at, datetime):
            return self.floor((at.astimezone(zone) if at.tzinfo else at).replace(tzinfo=None))
        if self.unit < Unit.DAY:
            raise CheckError(
                _(
                    "This rule reads one {unit} at a time, so the date needs an hour, such as "
                    "{at}T13:00."
                ).format(unit=self.unit.noun, at=at)
            )
        return self.floor(datetime.combine(at, time()))

    def label(self, start: datetime) -> str:
        return start.strftime(_LABELS[self.unit])


DAY = Period(Unit.DAY)


def parse_business_time(text: str) -> BusinessTime:
    """Read 2026-01-31 or 2026-01-31T13:00. Raises ValueError with a message for the user."""
    text = text.strip()
    try:
        at = date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(
            _("'{text}' is not a date like 2026-01-31 or 2026-01-31T13:00.").format(text=text)
        ) from None
    if at.year not in _YEARS:
        raise ValueError(
            _("The year of '{text}' must be from {first} to {last}.").format(
                text=text, first=_YEARS[0], last=_YEARS[-1]
            )
        )
    return at
