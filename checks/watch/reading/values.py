"""Each column as a text or a number, and the classes into which its values are sorted."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag, StrEnum
from typing import Any

from sqlglot import exp

from checks.base.columns import NUMERIC, TEMPORAL, ColumnInfo, Kind
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.column import Column
from checks.tables.rows import Rows
from checks.tables.times import TypedTimes
from checks.watch.reading.days import Days

# It stands for NaN, the infinities, times that no calendar has, and any number beyond it.
NO_NUMBER = 1e30
# A number's class holds its size in steps of this many to a doubling.
STEPS_TO_DOUBLE = 2
DEFAULT_TEXTS = r"- -- ? n/a na nan none null unknown undefined \n #n/a (null) <na> nil".split()
DEFAULT_TEXTS += ["", "missing", "未知", "无"]
DEFAULT_NUMBERS = (-1, *(sign * (10**n - 1) for n in range(3, 10) for sign in (1, -1)), 2**31 - 1)
# A class is its size times this, plus its traits.
TRAIT_ROOM = 128


def beginning_a_word(stems: str) -> re.Pattern[str]:
    """In `snake_case` or `camelCase`."""
    return re.compile(f"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{stems})")


# What a column's name suggests.
OF_THE_LOAD = beginning_a_word(
    "(up)?load|ingest|etl|sync|insert|import|process|extract|emitted|batch"
)
CHANGES_LATER = beginning_a_word("updat|modif|chang|last|refresh|valid_|expir|delet")
A_LATER_STEP = beginning_a_word("ship|deliver|complet|clos|resolv|finish|end|settl|drop_?off|due")
AN_IDENTIFIER = re.compile(r"(?i:(^|_)(id|key|uuid|guid|pk|no|number))$|[a-z](Id|ID)$")

LONGEST_LABEL = 100
_LONGEST_TEXT = 1000
_LABELS = {Kind.BOOLEAN, Kind.ENUM, Kind.UUID, Kind.INET, Kind.TIME, Kind.JSON}


class Family(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    # Another time, as minutes after the row's own.
    LAG = "lag"
    # The hour of the row's own time.
    HOUR = "hour"
    # A JSON document, as text with its values blanked out.
    JSON = "json"
    # Only its nulls are counted.
    OTHER = "other"


class Trait(IntFlag):
    """Of a text."""

    DEFAULT = 1
    PADDED = 2
    LOWER = 4
    UPPER = 8
    DIGITS = 16
    PUNCTUATION = 32
    GARBLED = 64


class Precision(IntEnum):
    """Of a number: the first of these that fits. A default value has a class of its own."""

    DEFAULT = 0
    HUNDREDS = 1
    TENS = 2
    WHOLE = 3
    CENTS = 4
    FOUR_DECIMALS = 5
    FINER = 6


_MULTIPLIERS = {
    Precision.HUNDREDS: "1e-2",
    Precision.TENS: "1e-1",
    Precision.WHOLE: "1e0",
    Precision.CENTS: "1e2",
    Precision.FOUR_DECIMALS: "1e4",
}
# Sizes reach from 2 to the power of minus this, and their sign is that of the number.
SMALLEST_POWER = 40


@dataclass(frozen=True)
class Watched:
    column: Column
    family: Family
    value: Sql
    # Of a lag: the column that it is measured from.
    since: str = ""

    @property
    def name(self) -> str:
        return self.column.info.name

    @property
    def is_text(self) -> bool:
        return self.family in (Family.TEXT, Family.JSON)

    def as_segment(self, value: Sql) -> Sql:
        if self.is_text:
            return value
        return self.column.dialect.exact_text(value, ColumnInfo(self.name, Kind.FLOAT, ""))

    def label(self, cell: Any) -> str:
        """A value as the totals name it."""
        if not self.is_text:
            return f"{float(cell) + 0.0:.15g}"
        text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
        return text if self.family is Family.JSON else text[:LONGEST_LABEL]


def watched(rows: Rows, names: Sequence[str], days: Days) -> dict[str, Watched]:
    own = _own_time(rows, names, days)
    return {name: _watched(rows[name], own, is_the_day=name in days.columns) for name in names}


def _own_time(rows: Rows, names: Sequence[str], days: Days) -> Column | None:
    """The time column or, if that has only dates, a column with each row's time of day."""
    typed = days.times.column if isinstance(days.times, TypedTimes) else None
    if days.is_whole or (typed and typed.info.kind is not Kind.DATE):
        return typed
    clocks = (
        rows[name]
        for name in names
        if rows[name].info.kind in (Kind.TIMESTAMP, Kind.INSTANT)
        if not any(each.search(name) for each in (OF_THE_LOAD, CHANGES_LATER, A_LATER_STEP))
    )
    return next(clocks, typed)


def _watched(column: Column, own: Column | None, *, is_the_day: bool) -> Watched:
    name, kind = column.info.name, column.info.kind
    is_own = own is not None and name == own.info.name
    if is_own and kind is not Kind.DATE:
        return Watched(column, Family.HOUR, _double(column, _part(column, "HOUR")))
    if kind in NUMERIC and not is_the_day:
        return Watched(column, Family.NUMBER, _bounded(_double(column, column.sql)))
    if (kind is Kind.TEXT or kind in _LABELS) and not is_the_day:
        return Watched(column, Family.TEXT, build.substring(column.text, 1, _LONGEST_TEXT))
    # How far such a time is from the row's own depends on when it is read.
    is_moving = OF_THE_LOAD.search(name) or CHANGES_LATER.search(name)
    if kind in TEMPORAL and own and not (is_the_day or is_moving):
        return Watched(column, Family.LAG, _lag(column, own), own.info.name)
    return Watched(column, Family.OTHER, column.sql)


def size_of(number: float) -> float:
    """The size in the class of a positive number."""
    return STEPS_TO_DOUBLE * (math.log2(number) + SMALLEST_POWER)


def lowest_of(size: float) -> float:
    """The lowest number that has this size."""
    if size == 0:
        return 0
    steps = size if size > 0 else 1 - size
    return math.copysign(2 ** (steps / STEPS_TO_DOUBLE - SMALLEST_POWER), size)


def highest_of(size: float) -> float:
    """Where the next size begins."""
    return 0 if size == 0 else -lowest_of(-size)


def real(number: float | str) -> Sql:
    """With an exponent, which every engine reads as a float."""
    return exp.Literal(this=f"{float(number):.12e}", is_string=False)


def logarithm(number: Sql) -> Sql:
    """Of its size. NULL for zero."""
    return exp.Ln(this=exp.Nullif(this=exp.Abs(this=number), expression=build.number(0)))


def is_as_coarse_as(number: Sql, precision: Precision) -> Sql:
    scaled = build.times(number, real(_MULTIPLIERS[precision]))
    off = exp.Abs(this=build.minus(scaled, exp.Floor(this=build.plus(scaled, real(0.5)))))
    return build.compare(off, "<", real(1e-6))


def is_default_number(number: Sql) -> Sql:
    return build.any_of(
        build.is_in(number, [build.number(each) for each in DEFAULT_NUMBERS]),
        build.compare(number, ">=", real(NO_NUMBER)),
    )


def number_class(number: Sql) -> Sql:
    tests = {Precision.DEFAULT: is_default_number(number)} | {
        p: is_as_coarse_as(number, p) for p in _MULTIPLIERS
    }
    branches = [exp.If(this=test, true=build.number(int(each))) for each, test in tests.items()]
    precision = exp.Case(ifs=branches, default=build.number(int(Precision.FINER)))
    # The small addend keeps a power of two in one class, whatever the engine's last digit.
    steps = build.times(logarithm(number), real(STEPS_TO_DOUBLE * 1.4426950408889634))
    steps = exp.Floor(this=build.plus(steps, real(1e-6)))
    size = build.plus(steps, build.number(SMALLEST_POWER * STEPS_TO_DOUBLE))
    is_tiny = build.compare(exp.Abs(this=number), "<", real(2.0 ** (1 - SMALLEST_POWER)))
    signed = build.when(is_tiny, build.number(0), build.times(exp.Sign(this=number), size))
    return build.plus(build.times(signed, build.number(TRAIT_ROOM)), precision)


def length_class(text: Sql) -> Sql:
    """Long texts go by tens."""
    length = exp.Length(this=text)
    is_short = build.compare(length, "<", build.number(40))
    return build.when(is_short, length, exp.Floor(this=length * real(0.1) + real(0.01)) * 10)


def text_class(text: Column) -> Sql:
    traits = [
        build.when(has_trait(text, trait), build.number(int(trait)), build.number(0))
        for trait in Trait
    ]
    return build.plus(build.times(length_class(text.sql), build.number(TRAIT_ROOM)), *traits)


def has_trait(column: Column, trait: Trait) -> Sql:
    text, matches = column.text, column.dialect.matches
    if trait is Trait.DEFAULT:
        bare = exp.Lower(this=exp.Trim(this=text))
        return build.is_in(bare, [build.text(each) for each in DEFAULT_TEXTS])
    if trait is Trait.LOWER:
        return build.negate(build.compare(text, "=", exp.Upper(this=text)))
    if trait is Trait.UPPER:
        return build.negate(build.compare(text, "=", exp.Lower(this=text)))
    return matches(text, PATTERNS[trait])


PATTERNS = {
    Trait.PADDED: "^[ \t\r\n\xa0\ufeff]|[ \t\r\n\xa0]$",
    Trait.DIGITS: "[0-9]",
    Trait.PUNCTUATION: r"[!-/:-@_|~]",
    # What is left of text that was read in the wrong encoding.
    Trait.GARBLED: "\ufffd|[\xc2\xc3][\xa0-\xbf]|\xe2\u20ac",
}


def _double(column: Column, value: Sql) -> Sql:
    return column.dialect.as_double(value)


def _bounded(number: Sql) -> Sql:
    is_usual = build.compare(exp.Abs(this=number), "<", real(NO_NUMBER))
    odd = build.when(build.negate(build.is_null(number)), real(NO_NUMBER))
    return build.when(is_usual, number, odd)


def _part(column: Column, unit: str) -> Sql:
    extract = exp.Extract(this=exp.Var(this=unit), expression=column.wall_clock(column.zone))
    return column.dialect.date_part(extract)


def _lag(column: Column, own: Column) -> Sql:
    """By arithmetic that every engine has. If either is a date, it goes by whole days."""
    later, earlier = (
        each.dialect.day(each.wall_clock(each.zone), each.info) for each in (column, own)
    )
    days = exp.DateDiff(this=later, expression=earlier, unit=exp.Var(this="DAY"))
    minutes: Sql = _double(column, days) * 1440
    if Kind.DATE not in (column.info.kind, own.info.kind):
        for unit, length in (("HOUR", 60), ("MINUTE", 1)):
            minutes = minutes + _double(column, _part(column, unit) - _part(own, unit)) * length
    no_time = column.dialect.not_a_time(column.sql, column.info)
    is_real = TypedTimes(column, column.sql, no_time).is_real()
    odd = build.when(build.negate(column.is_null()), real(NO_NUMBER))
    return build.when(is_real, minutes, odd)
