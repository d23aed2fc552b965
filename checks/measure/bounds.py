"""What a lowest and a highest value mean for a column. On text, the bounds say what it holds."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import TypeVar

from checks.base.columns import NUMERIC, ORDERED, TEMPORAL, Kind, read_moment, read_number
from checks.base.language import _
from checks.measure.metrics import Unreadable
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.amounts import amounts_of
from checks.tables.column import Column
from checks.tables.time_survey import times_of

T = TypeVar("T")

# The written bound for each of the operators < <= > >=.
Bounds = Mapping[str, str]

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W+\d"
# Text that is meant as text: it starts with a letter, and not as `Jan 5, 2026` or `USD 5` do.
_WORD = re.compile(rf"(?!{_MONTH}|\w+ +[\d.,]+$)([^\W\d]|$)", re.IGNORECASE)
# Such as 2026-01 or 08:30, which sort rightly among texts with digits in the same places.
_LARGEST_FIRST = re.compile(r"\d{4}[-/][QW]?\d\d?([-/]\d\d)?|\d\d:\d\d(:\d\d)?")


@dataclass(frozen=True)
class Beyond:
    # True for a value beyond a bound, and for one such as NaN that has no place among the others.
    test: Sql
    unreadable: Unreadable | None = None


def beyond(column: Column, bounds: Bounds) -> Beyond:
    column.refuse_doubt()
    kind = column.info.kind
    if kind is Kind.TEXT:
        return _on_text(column, bounds)
    if kind not in ORDERED:
        raise column.info.refusal(
            _("{column} is {type_name}, which has no order that a bound could follow.")
        )
    is_numeric = kind in NUMERIC
    is_loose_time = kind in TEMPORAL and column.dialect.holds_any_value
    may_be_times = is_loose_time or (is_numeric and not _read(read_number, bounds))
    if may_be_times and (moments := _read(read_moment, bounds)):
        return _on_times(column, moments)
    tests = [column.compare(operator, column.bound(text)) for operator, text in bounds.items()]
    catches_nan = column.dialect.nan_is_largest and any(">" in operator for operator in bounds)
    no_number = column.not_a_number() if is_numeric and not catches_nan else None
    return Beyond(
        build.any_of(*tests, no_number, column.dialect.not_a_time(column.sql, column.info))
    )


def _on_text(column: Column, bounds: Bounds) -> Beyond:
    if numbers := _read(_orderable_number, bounds):
        return _on_numbers(column, numbers)
    if moments := _read(read_moment, bounds):
        return _on_times(column, moments)
    as_text = build.any_of(*(column.compare(*bound) for bound in bounds.items()))
    if any(map(_WORD.match, bounds.values())):
        return Beyond(as_text)
    shapes = {re.sub("[0-9]", r"\\d", text) for text in bounds.values()}
    if len(shapes) == 1 and all(map(_LARGEST_FIRST.fullmatch, bounds.values())):
        return _with_strays(column, [as_text], build.negate(column.matches(f"^{shapes.pop()}$")))
    raise column.info.refusal(
        _(
            "{column} is {type_name}, so its bounds must be plain numbers, dates such as "
            "2026-01-31, or words. For another order, write a row condition."
        )
    )


def _on_numbers(column: Column, numbers: Mapping[str, Decimal]) -> Beyond:
    amounts = amounts_of(column)
    finite = {operator: number for operator, number in numbers.items() if number.is_finite()}
    tests = [part.compare(*bound) for part in amounts.parts for bound in finite.items()]
    assert amounts.no_number is not None
    return _with_strays(column, tests, amounts.no_number)


def _on_times(column: Column, moments: Mapping[str, datetime]) -> Beyond:
    times = times_of(column, admit_words=True)
    try:
        tests = [times.compare(*bound) for bound in moments.items()]
    except OverflowError:
        raise column.info.cannot_hold(str(max(moments.values(), key=str))) from None
    return Beyond(build.any_of(*tests, times.no_time))


def _with_strays(column: Column, tests: Iterable[Sql], is_stray: Sql) -> Beyond:
    """A word is out of any range. `1,200` or `$5` may be in it, so they cannot be judged."""
    refusal = column.info.refusal(
        _(
            "{column} ({type_name}) holds values that are not written as its bounds are, such as "
            "a number with a comma or a unit. Convert them in a query."
        )
    )
    has_digits = build.both(is_stray, column.matches("[0-9]"))
    return Beyond(build.any_of(*tests, is_stray), Unreadable(has_digits, refusal))


def _orderable_number(written: str) -> Decimal:
    if (number := read_number(written)).is_nan():
        raise ValueError(written)
    return number


def _read(reader: Callable[[str], T], bounds: Bounds) -> dict[str, T]:
    """Empty unless it can read them all."""
    try:
        return {operator: reader(written) for operator, written in bounds.items()}
    except (ValueError, ArithmeticError):
        return {}
