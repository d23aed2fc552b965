"""Time patterns such as `${yyyyMMdd-1}`, in partitions, filters and SQL."""

import re
from dataclasses import dataclass
from datetime import datetime

from checks.base.language import _
from checks.time.periods import Period, Unit

PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")

_UNITS = {"yyyy": Unit.YEAR, "MM": Unit.MONTH, "dd": Unit.DAY, "HH": Unit.HOUR, "mm": Unit.MINUTE}
_FIELD = re.compile("|".join(_UNITS))
_PATTERN = re.compile(
    rf"(?P<layout>(?:{_FIELD.pattern})(?:[-/.:_ T]?(?:{_FIELD.pattern}))*)"
    r"\s*(?P<offset>[-+]\d{1,4})?"
)
_MEANT_AS_TIME = re.compile(r"yy|mm|dd|hh|date|time|day|hour|^dt?s?$", re.IGNORECASE)
_MAX_YEARS_MOVED = 100


@dataclass(frozen=True)
class Pattern:
    layout: str
    units: frozenset[Unit]
    offset: int

    @classmethod
    def parse(cls, body: str) -> "Pattern":
        """Read what stands between the braces. Raises ValueError with a message for the user."""
        found = _PATTERN.fullmatch(body.strip())
        if not found:
            raise ValueError(
                _(
                    "${{{body}}} is not a time pattern. Build it from yyyy, MM, dd, HH and mm, as "
                    "in ${{yyyy-MM-dd}} or ${{yyyyMMdd-1}}."
                ).format(body=body)
            )
        units = frozenset(_UNITS[field] for field in _FIELD.findall(found["layout"]))
        if {Unit.YEAR, Unit.MINUTE} <= units and Unit.MONTH not in units:
            raise ValueError(
                _("In ${{{body}}}, mm means minutes. Write MM for the month.").format(body=body)
            )
        pattern = cls(found["layout"], units, int(found["offset"] or 0))
        if units == {Unit.YEAR} and abs(pattern.offset) > _MAX_YEARS_MOVED:
            raise ValueError(
                _("${{{body}}} moves more than {most} years.").format(
                    body=body, most=_MAX_YEARS_MOVED
                )
            )
        return pattern

    @property
    def step(self) -> Period:
        return Period(min(self.units))

    @property
    def written_units(self) -> list[Unit]:
        """In the order of the layout."""
        return [_UNITS[field] for field in _FIELD.findall(self.layout)]

    def format(self, moment: datetime) -> str:
        """The moment in this layout. The offset is the caller's to apply."""
        digits = dict(zip(_UNITS, moment.timetuple(), strict=False))
        return _FIELD.sub(lambda field: f"{digits[field[0]]:0{len(field[0])}}", self.layout)


def names_one_period(units: frozenset[Unit]) -> bool:
    """Whether these fields tell every period from every other, as yyyyMM does and MMdd does not."""
    return bool(units) and all(unit in units for unit in Unit if unit > min(units))


def has_time(sql: str | None) -> bool:
    """Whether the SQL changes with the business time."""
    return any(_PATTERN.fullmatch(body.strip()) for body in PLACEHOLDER.findall(sql or ""))


def fill(sql: str, at: datetime) -> str:
    """Fill in SQL's patterns, each moved by its own offset. Other `${...}` text is left alone."""

    def filled(placeholder: re.Match[str]) -> str:
        if not _MEANT_AS_TIME.search(placeholder[1]):
            return placeholder[0]
        pattern = Pattern.parse(placeholder[1])
        return pattern.format(pattern.step.shift(at, pattern.offset))

    return PLACEHOLDER.sub(filled, sql)
