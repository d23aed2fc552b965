"""The ways in which a column can hold times: as dates, as text, or as numbers such as 20260131."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from sqlglot import exp

from checks.base.columns import Kind, read_moment
from checks.base.errors import CheckError
from checks.base.language import _
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.column import Column
from checks.time.zones import clock_changes

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY_SECONDS = 86400
# Clock changes are followed from 1900 to 2106.
_FIRST_SECOND, _LAST_SECOND = -2_208_988_800, 2**32
_DIGITS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


@dataclass(frozen=True)
class Times(ABC):
    """A moment without a zone is a wall-clock time in the column's."""

    column: Column
    # Sorts as the times do.
    value: Sql
    # True for a value that is no time, though it is not NULL.
    no_time: Sql | None = None

    @abstractmethod
    def compare(self, operator: str, moment: datetime) -> Sql:
        """The operator is one of < <= > >=."""

    @abstractmethod
    def read(self, cell: Any) -> datetime:
        """The moment, with a zone, of a cell of `value`."""

    @abstractmethod
    def day(self) -> Sql:
        """The same for all times of one day in the column's zone."""

    def read_day(self, cell: Any) -> date:
        return self.read(cell).date()

    def within(self, start: datetime | None, end: datetime) -> Sql:
        """From the start, included, to the end, excluded."""
        before_end = self.compare("<", end)
        return before_end if start is None else build.both(self.compare(">=", start), before_end)

    def is_real(self) -> Sql:
        """True for a time that a calendar has, and so not for infinity or a zero date."""
        first, last = datetime(1, 1, 3), datetime(9999, 12, 30)
        return build.both(self.within(first, last), self.no_time and build.negate(self.no_time))

    def _parsed(self, cell: Any, zone: ZoneInfo | None = None) -> datetime:
        try:
            moment = read_moment(cell.decode() if isinstance(cell, bytes) else str(cell))
        except ValueError:
            raise not_times(self.column) from None
        return moment if moment.tzinfo else moment.replace(tzinfo=zone or self.column.zone)


class TypedTimes(Times):
    """A date or timestamp type."""

    def compare(self, operator: str, moment: datetime) -> Sql:
        return self.column.compare(operator, self.column.info.at(moment, self.column.zone))

    def read(self, cell: Any) -> datetime:
        return self._parsed(cell, clock_zone(self.column))

    def day(self) -> Sql:
        column = self.column
        return column.dialect.day(column.wall_clock(column.zone), column.info)


class LocalText(Times):
    """ISO text without offsets. `value` is padded to one length."""

    def compare(self, operator: str, moment: datetime) -> Sql:
        bound = self.column.info.at(moment, self.column.zone).isoformat(" ", "microseconds")
        return build.compare(self.value, operator, build.text(bound))

    def read(self, cell: Any) -> datetime:
        return self._parsed(cell)

    def day(self) -> Sql:
        return build.substring(self.value, 1, 10)


@dataclass(frozen=True, kw_only=True)
class DigitTimes(Times):
    """Numbers such as 20260131 or 2026013113."""

    number: Column
    length: int

    def compare(self, operator: str, moment: datetime) -> Sql:
        clock = self.column.info.at(moment, self.column.zone)
        digits = re.sub(r"\D", "", clock.isoformat(timespec="microseconds"))
        bound = Decimal(f"{digits[: self.length]}.{digits[self.length :]}")
        return self.number.compare(operator, bound)

    def read(self, cell: Any) -> datetime:
        if not (moment := from_digits(int(cell))):
            raise not_times(self.column)
        return moment.replace(tzinfo=self.column.zone)

    def day(self) -> Sql:
        return rounded_down(self.number, build.number(0), 10 ** (self.length - 8))


@dataclass(frozen=True, kw_only=True)
class EpochTimes(Times):
    """Seconds since 1970 in UTC, or thousandths of them, and so on."""

    number: Column
    units: int
    # The seconds between which the times lie.
    first: int
    last: int

    def compare(self, operator: str, moment: datetime) -> Sql:
        aware = moment if moment.tzinfo else moment.replace(tzinfo=self.column.zone)
        microseconds = (aware - _EPOCH) // timedelta(microseconds=1)
        return self.number.compare(operator, Decimal(microseconds * self.units).scaleb(-6))

    def read(self, cell: Any) -> datetime:
        return _EPOCH + timedelta(microseconds=int(Decimal(str(cell)).scaleb(6) // self.units))

    def day(self) -> Sql:
        changes, offsets = offset_changes(self.column.zone, self.first, self.last)
        scaled = ([each * self.units for each in listed] for listed in (changes, offsets))
        return rounded_down(self.number, stepped(self.value, *scaled), DAY_SECONDS * self.units)


class ZonedText(EpochTimes):
    """ISO text with offsets. `number` is its seconds since 1970."""

    def compare(self, operator: str, moment: datetime) -> Sql:
        """The written date settles most rows, and is much cheaper to test."""
        ordinal = moment.toordinal() + (2 if "<" in operator else -2)
        day = date.fromordinal(min(max(ordinal, 1), date.max.toordinal()))
        written = build.replaced(build.substring(self.column.text, 1, 10), {"/": "-"})
        roughly = build.compare(written, f"{operator[0]}=", build.text(day.isoformat()))
        return build.both(roughly, super().compare(operator, moment))


def clock_zone(column: Column) -> ZoneInfo:
    """When the clocks go back, an hour of wall-clock times stands for two instants each."""
    return ZoneInfo("UTC") if column.info.kind is Kind.INSTANT else column.zone


def from_digits(number: int) -> datetime | None:
    text = str(number)
    try:
        moment = datetime.strptime(text, _DIGITS[len(text)])
    except (ValueError, KeyError):
        return None
    return moment if f"{moment:%Y%m%d%H%M%S}".startswith(text) else None


def rounded_down(number: Column, added: Sql, step: int) -> Sql:
    """In whole numbers, since engines divide in different ways."""
    is_whole = number.info.kind is Kind.INTEGER
    whole = as_bigint(number.sql if is_whole else exp.Floor(this=number.sql))
    return whole if step == 1 else whole + added - ((whole + added) % step + step) % step


def offset_changes(zone: ZoneInfo, first: int, last: int) -> tuple[list[int], list[int]]:
    ends = (first - 2 * DAY_SECONDS, last + 2 * DAY_SECONDS)
    return clock_changes(zone, *(min(max(end, _FIRST_SECOND), _LAST_SECOND) for end in ends))


def stepped(value: Sql, ends: list[int], results: list[int]) -> Sql:
    """The result for the first end that the value is below, or else the last result."""
    *before, last = map(build.number, results)
    branches = [
        exp.If(this=build.compare(value, "<", build.number(end)), true=result)
        for end, result in zip(ends, before, strict=True)
    ]
    return exp.Case(ifs=branches, default=last) if branches else exp.Paren(this=last)


def as_bigint(value: Sql) -> Sql:
    return exp.Cast(this=value, to=exp.DataType.build("BIGINT"))


def not_times(column: Column) -> CheckError:
    return column.info.refusal(
        _(
            "{column} ({type_name}) holds values that are not dates or times such as 2026-01-31. "
            "Leave them out with the object's filter, or convert them in a query."
        )
    )
