"""Columns' types, what each can be used for, and reading what users write as their values."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from enum import StrEnum
from ipaddress import IPv4Address, IPv6Address, ip_interface
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from checks.base.errors import CheckError, QuotingError
from checks.base.language import _, gettext_noop

Value = (
    str | bytes | bool | Decimal | date | datetime | time | timedelta | UUID
    | IPv4Address | IPv6Address
)  # fmt: skip

_MAX_DIGITS = 400
_WIDE = Context(prec=3 * _MAX_DIGITS)
_BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
# A month is 30 days and a year twelve of them, as databases compare intervals.
_SECONDS_IN = {
    "us|microseconds?": Decimal("0.000001"),
    "ms|milliseconds?": Decimal("0.001"),
    "s|secs?|seconds?": Decimal(1),
    "m|mins?|minutes?": Decimal(60),
    "h|hrs?|hours?": Decimal(3600),
    "d|days?": Decimal(86400),
    "w|weeks?": Decimal(7 * 86400),
    "mons?|months?": Decimal(30 * 86400),
    "y|yrs?|years?": Decimal(360 * 86400),
}
_AMOUNT = r"([+-]?\d+(?:\.\d+)?) ?([a-z]+)[ ,]*"
_DURATION = re.compile(rf"((?:{_AMOUNT})*)(?:([+-]?)(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?")


def declared_scale(type_name: str) -> int | None:
    """The digits after the point, in such a name as decimal(12, 2)."""
    found = re.match(r"(?i)(?:decimal|number)\(\d+, ?(\d+)\)", type_name)
    return int(found[1]) if found else None


class Kind(StrEnum):
    TEXT = gettext_noop("text")
    INTEGER = "integer"
    DECIMAL = "decimal"
    FLOAT = gettext_noop("float")
    BOOLEAN = gettext_noop("boolean")
    DATE = gettext_noop("date")
    TIME = gettext_noop("time")
    TIMESTAMP = gettext_noop("timestamp")
    INSTANT = gettext_noop("instant")  # A timestamp that carries a zone.
    INTERVAL = gettext_noop("interval")
    UUID = gettext_noop("uuid")
    INET = gettext_noop("inet")
    ENUM = "enum"
    BINARY = gettext_noop("binary")
    JSON = gettext_noop("json")
    ARRAY = "array"
    STRUCT = "struct"  # Maps too.
    OTHER = "other"  # Weir knows nothing of its values.


NUMERIC = frozenset({Kind.INTEGER, Kind.DECIMAL, Kind.FLOAT})
TEMPORAL = frozenset({Kind.DATE, Kind.TIMESTAMP, Kind.INSTANT})
NESTED = frozenset({Kind.JSON, Kind.ARRAY, Kind.STRUCT})
# Kinds that are grouped by their text, unless an engine knows better.
PRINTED = NESTED | {Kind.ENUM, Kind.BINARY, Kind.OTHER}
# Kinds with an order of their own. Text has the order of what it holds.
ORDERED = NUMERIC | TEMPORAL | {Kind.TIME, Kind.INTERVAL, Kind.INET, Kind.UUID, Kind.BOOLEAN}


class CannotHoldError(QuotingError):
    """A written value is not one of the column's."""


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    kind: Kind
    type_name: str
    comment: str = ""
    # Digits after the point, where the type fixes them.
    scale: int | None = None
    # Whether the engine's own `=` may overlook letter case or trailing spaces.
    loose: bool = False
    # Why a file's column that looks like numbers or dates is text, and how to settle it.
    doubt: str = ""
    # Whether it is a file's column that holds only NULL, and so could be of any type.
    is_blank: bool = False
    # Whether true and false stand for 1 and 0, as in a whole-number type that serves as boolean.
    takes_booleans: bool = False
    # The n of a CHAR(n), whose values are filled up with spaces that mean nothing.
    padded_to: int | None = None

    def convert(self, written: str, zone: ZoneInfo) -> Value:
        """The value that the text stands for in this column. Nothing is rounded."""
        if self.takes_booleans and written.strip().lower() in _BOOLEANS:
            return Decimal(_BOOLEANS[written.strip().lower()])
        if self.padded_to:
            return written.rstrip(" ")
        try:
            value: Value = _READERS[self.kind](written)
            return self.at(value, zone) if isinstance(value, datetime) else value
        except (ValueError, ArithmeticError, KeyError):
            raise self.cannot_hold(written) from None

    def as_json(self, written: str) -> str:
        """A nested value as JSON. For a JSON column, any other text is a JSON string."""
        try:
            parsed = json.loads(written)
        except (ValueError, RecursionError):
            parsed, written = written, json.dumps(written, ensure_ascii=False)
        if not isinstance(parsed, {Kind.ARRAY: list, Kind.STRUCT: dict}.get(self.kind, object)):
            raise self.cannot_hold(written)
        return written

    def cannot_hold(self, written: str) -> CannotHoldError:
        return CannotHoldError(
            _("'{written}' is not a value that {name} ({type_name}) can hold.").format(
                written=written, name=self.name, type_name=self.type_name
            )
        )

    def refusal(self, sentence: str) -> CheckError:
        """An error whose sentence names {column} and its {type_name}."""
        return CheckError(sentence.format(column=self.name, type_name=self.type_name))

    def at(self, moment: datetime, zone: ZoneInfo) -> datetime:
        """The moment with a zone if this column carries one, else as the zone's wall clock."""
        if self.kind is Kind.INSTANT:
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
        return moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment

    def neighbours(self, value: Value) -> tuple[Value, Value]:
        """The nearest values the column can hold, below and above; equal if it holds this one.

        Comparing with these keeps an engine from rounding the bound or widening the column.
        """
        if self.kind is Kind.DATE and isinstance(value, datetime):
            is_midnight = value.time() == time()
            # The day after Python's last has no date, so the time itself stands for it.
            is_last = value.date() == date.max
            above = value if is_last else value.date() + timedelta(days=1)
            return value.date(), value.date() if is_midnight else above
        scale = 0 if self.kind is Kind.INTEGER else self.scale
        if scale is None or not isinstance(value, Decimal) or not value.is_finite():
            return value, value
        step = Decimal(1).scaleb(-min(scale, _MAX_DIGITS))
        if value == (below := value.quantize(step, ROUND_FLOOR, _WIDE)):
            return (below, below) if scale == 0 else (value, value)
        return below, value.quantize(step, ROUND_CEILING, _WIDE)


def _finite(written: str) -> Decimal:
    number = Decimal(written)
    if not number.is_finite() or abs(number.adjusted()) > _MAX_DIGITS:
        raise ValueError(written)
    return number


def read_number(written: str) -> Decimal:
    """NaN and the infinities too. Like the other readers, it raises ValueError."""
    text = written.strip().lower().replace(".inf", "inf").replace(".nan", "nan")
    return _finite(text) if math.isfinite(float(text)) else Decimal(float(text))


def infinite_time(written: str, column: ColumnInfo) -> str | None:
    """How engines that have such dates spell it."""
    found = re.fullmatch(r"\+?(-?)\.?inf(inity)?", written.strip().lower())
    return f"{found[1]}infinity" if found and column.kind in TEMPORAL else None


def read_moment(written: str) -> datetime:
    return datetime.fromisoformat(re.sub(" ?(UTC|GMT)$", "Z", written.strip()))


def read_duration(written: str) -> timedelta:
    """As in `3 days`, `1h 30m` or `2 days 12:00:00`."""
    found = _DURATION.fullmatch(written.strip().lower())
    if not found or not found[0]:
        raise ValueError(written)
    sign, hours, minutes, seconds = found.groups("0")[-4:]
    total = int(hours) * 3600 + int(minutes) * 60 + Decimal(seconds)
    total = -total if sign == "-" else total
    for amount, unit in re.findall(_AMOUNT, found[1]):
        (length,) = (each for names, each in _SECONDS_IN.items() if re.fullmatch(names, unit))
        total += Decimal(amount) * length
    if total.scaleb(6) % 1:
        raise ValueError(written)
    return timedelta(microseconds=int(total.scaleb(6)))


def _time_of_day(written: str) -> time:
    clock = time.fromisoformat(re.sub(r"^\d:", r"0\g<0>", written.strip()))
    if clock.tzinfo:
        raise ValueError(written)
    return clock


def _bytes(written: str) -> bytes:
    """Hexadecimal, or else the text's own bytes."""
    with suppress(ValueError):
        return bytes.fromhex(re.sub(r"^0x|\\x", "", written))
    return written.encode()


_READERS: dict[Kind, Callable[[str], Any]] = {
    Kind.TEXT: str,
    Kind.ENUM: str,
    Kind.INTEGER: _finite,
    Kind.DECIMAL: _finite,
    Kind.FLOAT: read_number,
    Kind.BOOLEAN: lambda written: _BOOLEANS[written.strip().lower()],
    Kind.DATE: read_moment,
    Kind.TIMESTAMP: read_moment,
    Kind.INSTANT: read_moment,
    Kind.TIME: _time_of_day,
    Kind.INTERVAL: read_duration,
    Kind.UUID: UUID,
    Kind.INET: lambda written: ip_interface(written.strip()),
    Kind.BINARY: _bytes,
}
