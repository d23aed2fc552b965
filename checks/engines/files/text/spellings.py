"""The ways in which numbers, dates and truth values are written, most usual first.

Each pattern means the same to Python, which tries a sample, and to DuckDB, which tries every row.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from checks.engines.file_format import DateOrder, TypeName
from checks.engines.files import sql
from checks.sql import build
from checks.sql.build import Sql

# They mean NULL among numbers and dates. In text, NA may be Namibia.
NULL_WORDS = ("", *r"NA N/A na n/a #N/A NULL Null null None none \N - -- – —".split())  # noqa: RUF001
SPACES = " \t\u00a0\u202f"


@dataclass(frozen=True)
class Spelling:
    type: TypeName
    pattern: str
    # From the written value to text that DuckDB casts correctly, or to the value itself.
    tidy: Callable[[Sql], Sql] = lambda value: value
    # Empty for exact numbers, whose type depends on their digits.
    type_name: str = ""
    # The format option that this spelling assumes, where another would read the text otherwise.
    assumes: tuple[str, str] | None = None
    # Whether it is too loose to be taken unless the user names the type.
    on_request: bool = False
    is_padded: bool = True
    # A pattern whose every match fits, and is no such value as 31 February.
    surely: str = ""

    @property
    def full_pattern(self) -> str:
        return f"[{SPACES}]*(?:{self.pattern})[{SPACES}]*" if self.is_padded else self.pattern

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.full_pattern, re.ASCII)

    def value(self, written: Sql) -> Sql:
        return self.tidy(trimmed(written) if self.is_padded else written)


def trimmed(value: Sql) -> Sql:
    return build.call("trim", value, build.text(SPACES))


def _unless_null_word(value: Sql) -> Sql:
    is_word = build.is_in(trimmed(value), list(map(build.text, NULL_WORDS)))
    return build.when(is_word, exp.Null(), value)


# For numbers that are kept as they are written.
AS_TEXT = Spelling("text", ".*", _unless_null_word, "VARCHAR", is_padded=False)

_WHOLE = r"(?:0|[1-9]\d*)"
_CURRENCY = f"(?:[{SPACES}]?[$€£¥₹][{SPACES}]?)?"
_GAP = "[ '\u2019\u00a0\u202f]"


def _signed(digits: str) -> str:
    return f"[-\u2212]?(?:{digits})|\\((?:{digits})\\)|(?:{digits})-"


def _grouped(mark: str) -> str:
    """In threes, or as in India. A gap in a phone number or a code does not fit."""
    in_threes = rf"[1-9]\d{{0,2}}(?:(?:{mark}|{_GAP})\d{{3}})+"
    return rf"{_WHOLE}|{in_threes}|[1-9]\d?(?:{mark}\d\d)+{mark}\d{{3}}"


def _digits(decimal: str) -> Callable[[Sql], Sql]:
    def tidy(value: Sql) -> Sql:
        signed = sql.replace(value, "^[^0-9]*[(\u2212](.*)|^([^-]+)-[^0-9]*$", r"-\1\2")
        bare = sql.replace(signed, f"[^-0-9{decimal}]", "")
        return build.call("replace", bare, build.text(decimal), build.text("."))

    return tidy


def _numbers(decimal: str, thousands: str) -> list[Spelling]:
    point, assumes = re.escape(decimal), ("decimal", decimal)
    fraction = rf"(?:{point}\d+)?"
    plain = rf"-?(?:{_WHOLE}{fraction}|{point}\d+)"
    # A plus before many digits starts a phone number.
    plus = rf"\+(?:0|[1-9]\d{{0,5}}){fraction}"
    grouped = _signed(f"(?:{_grouped(re.escape(thousands))}){fraction}")
    # A double would round longer whole numbers.
    short = rf"[-+]?(?:(?:0|[1-9]\d{{0,14}}){fraction}|{point}\d+)"
    bare = rf"-?(?:0|[1-9]\d{{0,14}})|{plus}|[-+]?(?:0|[1-9]\d{{0,14}})?{point}\d+"
    floating = rf"{bare}|{short}[eE][-+]?\d{{1,3}}|(?i:[-+]?(?:nan|inf|infinity))"

    unsigned = rf"(?:{_grouped(re.escape(thousands))}|\d+){fraction}|{point}\d+"
    amount = rf"{_CURRENCY}(?:{_signed(unsigned)}|\+(?:{unsigned})){_CURRENCY}"

    def with_point(value: Sql) -> Sql:
        return value if decimal == "." else build.call("replace", value, *map(build.text, ",."))

    return [
        Spelling("number", plain, with_point, assumes=assumes, is_padded=False),
        Spelling("number", f"{grouped}|{plain}|{plus}", _digits(decimal), assumes=assumes),
        Spelling("number", floating, with_point, "DOUBLE", assumes, surely=floating),
        Spelling(
            "number",
            rf"{amount}|-{_CURRENCY}(?:{unsigned})|\({_CURRENCY}(?:{unsigned}){_CURRENCY}\)",
            _digits(decimal),
            assumes=assumes,
            on_request=True,
        ),
    ]


_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"[12]\d{3}"
_NAME = "(?i:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})"
_CLOCK = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6}0*)?)?"
_ISO_DAY = r"\d{4}-\d\d-\d\d"
_ISO_MOMENT = rf"{_ISO_DAY}[T ]\d\d:\d\d(?::\d\d(?:\.\d{{1,9}})?)?"
_ZONE = r"(?:Z| UTC|[-+]\d\d(?::?\d\d)?)"
_CLOCKS = ["", " %H %M", " %H %M %S", " %H %M %S %f", " %I %M %p", " %I %M %S %p"]


def _dates(pattern: str, formats: list[str], order: DateOrder | None = None) -> list[Spelling]:
    """A date, and the same with a time of day. Formats have a space for each run of separators."""

    def parse(clocks: list[str]) -> Callable[[Sql], Sql]:
        known = sql.texts(day + clock for day in formats for clock in clocks)
        return lambda value: build.call(
            "try_strptime", trimmed(sql.replace(value, "[^0-9A-Za-z]+", " ")), known
        )

    assumes = order and ("date_order", order)
    timed = f"(?:{pattern})(?:,? {_CLOCK}(?: [AaPp][Mm])?)?"
    return [
        Spelling("date", pattern, parse([""]), "DATE", assumes),
        Spelling("timestamp", timed, parse(_CLOCKS), "TIMESTAMP", assumes),
    ]


def _with_seconds(value: Sql) -> Sql:
    return sql.replace(value, r"([T ]\d\d:\d\d)([-+Z ])", r"\1:00\2")


def _from_serial(value: Sql) -> Sql:
    """Spreadsheets count days from here."""
    start = build.cast(build.text("1899-12-30"), "DATE")
    return build.call("add", start, sql.try_cast(value, "INTEGER"))


_INSTANT = "TIMESTAMP WITH TIME ZONE"
_ISO_TIMESTAMP = f"{_ISO_DAY}(?:[T ]{_CLOCK})?"
_BIGINT, _TRUTH = r"0|-?[1-9]\d{0,17}", "(?i:true|false)"
_LEAP_YEAR = r"(?:[1-9]\d(?:0[48]|[2468][048]|[13579][26])|2000)"
_REAL_DAY = (
    r"(?:[1-9]\d{3}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])"
    rf"|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)|{_LEAP_YEAR}-02-29)"
)
_REAL_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6}0{0,3})?"

SPELLINGS = [
    Spelling("number", _BIGINT, type_name="BIGINT", is_padded=False, surely=_BIGINT),
    Spelling("number", _signed(rf"{_WHOLE}|[1-9]\d{{0,2}}(?:{_GAP}\d{{3}})+"), _digits(".")),
    Spelling("number", rf"{_CURRENCY}[-+]?\d+{_CURRENCY}", _digits("."), on_request=True),
    *_numbers(".", ","),
    *_numbers(",", "."),
    Spelling("boolean", _TRUTH, type_name="BOOLEAN", surely=_TRUTH),
    Spelling("boolean", "(?i:true|false|yes|no|[tfyn01])", type_name="BOOLEAN", on_request=True),
    Spelling("date", _ISO_DAY, type_name="DATE", is_padded=False, surely=_REAL_DAY),
    Spelling(
        "timestamp",
        _ISO_TIMESTAMP,
        type_name="TIMESTAMP",
        is_padded=False,
        surely=f"{_REAL_DAY}(?:[T ]{_REAL_CLOCK})?",
    ),
    Spelling("date", _ISO_DAY, type_name="DATE"),
    Spelling("timestamp", _ISO_TIMESTAMP, type_name="TIMESTAMP"),
    Spelling("timestamp", _ISO_MOMENT, type_name="TIMESTAMP_NS"),
    Spelling(
        "instant",
        rf"{_ISO_DAY}[T ]\d\d:\d\d:\d\d(?:\.\d{{1,6}}0*)?{_ZONE}",
        type_name=_INSTANT,
        is_padded=False,
        surely=rf"{_REAL_DAY}[T ]{_REAL_CLOCK}(?:Z| UTC|[-+](?:0\d|1[0-4])(?::?[0-5]\d)?)",
    ),
    Spelling("instant", f"{_ISO_DAY}[T ]{_CLOCK}{_ZONE}", _with_seconds, _INSTANT),
    Spelling("instant", _ISO_MOMENT + _ZONE, _with_seconds, _INSTANT, on_request=True),
    Spelling("time", _CLOCK, type_name="TIME", surely=_REAL_CLOCK),
    *_dates(f"{_YEAR}[-/.年]{_MONTH}[-/.月]{_DAY}日?", ["%Y %m %d"]),
    *_dates(f"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}", ["%d %m %Y"], "dmy"),
    *_dates(f"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}", ["%m %d %Y"], "mdy"),
    # With points and single digits it would be a version number.
    *_dates(rf"{_DAY}[-/]{_MONTH}[-/]\d\d|\d\d\.\d\d\.\d\d", ["%d %m %y"], "dmy"),
    *_dates(rf"{_MONTH}[-/]{_DAY}[-/]\d\d", ["%m %d %y"], "mdy"),
    *_dates(rf"\d\d[-/]{_MONTH}[-/]{_DAY}", ["%y %m %d"], "ymd"),
    *_dates(rf"{_DAY}\.?[- ]{_NAME}\.?[- ]{_YEAR}", ["%d %b %Y", "%d %B %Y"]),
    *_dates(rf"{_DAY}[- ]{_NAME}[- ]\d\d", ["%d %b %y", "%d %B %y"]),
    *_dates(rf"{_NAME}\.? {_DAY},? {_YEAR}", ["%b %d %Y", "%B %d %Y"]),
    *_dates(rf"{_YEAR}[01]\d[0-3]\d", ["%Y%m%d"]),
    Spelling("date", r"[1-7]\d{4}", _from_serial, "DATE", on_request=True),
]
