"""What an engine can tell by itself about whether two values mean the same.

Values that pass a test surely do. If the test is exact, those that fail it surely do not.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from checks.base.columns import TEMPORAL, Kind
from checks.compare.meaning import SEPARATORS, within
from checks.compare.nested import EXACT_IN_A_DOUBLE
from checks.compare.pairs import Pair
from checks.engines.dialect import Dialect
from checks.engines.transfer import BulkTransfer
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.column import Column

Excuse = Callable[[Sql, Sql], Sql | None]


@dataclass(frozen=True)
class Test:
    name: str
    sides: Sequence[Sql]
    is_exact: bool = True
    is_text: bool = False
    is_float: bool = False
    # For values that are not equal and pass all the same.
    excuse: Excuse = lambda own, other: None

    def holds(self, own: Sql, other: Sql) -> Sql:
        both_null = build.both(build.is_null(own), build.is_null(other))
        return build.any_of(own.eq(other), both_null, self.excuse(own, other))


def tests_for(pair: Pair, transfer: BulkTransfer) -> list[Test]:
    kinds = pair.kinds
    if any(column.info.is_blank for column in pair.sides):
        return [_test(pair, lambda column: build.only(_ONE, build.negate(column.is_null())), False)]
    if kinds <= {Kind.TEXT, Kind.UUID} and not pair.cast:
        return [replace(_test(pair, lambda column: _text(column, pair)), is_text=True)]
    if transfer.dialect.holds_any_value:
        is_plain = kinds in ({Kind.DECIMAL}, {Kind.FLOAT}) and not (pair.cast or pair.tolerance)
        return [_test(pair, transfer.outgoing, is_plain)]
    if kinds <= TEMPORAL:
        return [_moments(pair, transfer.dialect)]
    if kinds <= {Kind.DECIMAL, Kind.FLOAT} and (tests := _numbers(pair, transfer)):
        return [replace(test, is_exact=test.is_exact and not pair.cast) for test in tests]
    if kinds == {Kind.BOOLEAN}:  # Not every engine has a maximum of truth values.
        return [_test(pair, _as_bit, not pair.cast)]
    if not pair.is_printed_alike:
        return [Test(pair.name, [_ZERO, _ONE], is_exact=False)]
    is_exact = kinds == {Kind.BINARY} and not pair.cast
    return [replace(_test(pair, transfer.spelt, is_exact), is_text=True)]


_ZERO, _ONE = build.number(0), build.number(1)


def _test(pair: Pair, form: Callable[[Column], Sql], is_exact: bool = True) -> Test:
    return Test(pair.name, list(map(form, pair.sides)), is_exact)


def _as_bit(column: Column) -> Sql:
    return build.when(column.sql, _ONE, build.when(build.negate(column.sql), _ZERO))


def _text(column: Column, pair: Pair) -> Sql:
    value = exp.Trim(this=column.text, position="TRAILING") if pair.is_padded else column.text
    if pair.kinds != {Kind.UUID, Kind.TEXT}:
        return value
    return build.replaced(exp.Lower(this=value), dict.fromkeys(SEPARATORS[Kind.UUID], ""))


def _moments(pair: Pair, dialect: Dialect) -> Test:
    def wall_clock(column: Column) -> Sql:
        if column.info.kind is Kind.TIMESTAMP:
            return column.wall_clock(column.zone)
        as_it_is = dialect.as_timestamp(column.sql)
        if column.info.kind is Kind.DATE:
            return as_it_is
        in_zone, zero = column.wall_clock(column.zone), dialect.not_a_time(column.sql, column.info)
        return in_zone if zero is None else build.when(zero, as_it_is, in_zone)

    if pair.cast == "date":  # A cast makes a zero date NULL, which only staging knows.
        is_exact = not pair.tolerance and dialect.not_a_time(pair.own.sql, pair.own.info) is None
        return _test(pair, lambda c: dialect.day(c.wall_clock(c.zone), c.info), is_exact)
    is_exact = not pair.tolerance and not pair.cast
    return _test(pair, wall_clock if len(pair.kinds) > 1 else lambda c: c.key, is_exact)


def _numbers(pair: Pair, transfer: BulkTransfer) -> list[Test]:
    dialect, tolerance = transfer.dialect, None if pair.cast else pair.tolerance
    floats = [each.info for each in pair.sides if each.info.kind is Kind.FLOAT]
    if not floats:
        most = tolerance and dialect.literal(tolerance, pair.own.info)
        test = _test(pair, transfer.outgoing)
        if most:
            test = replace(test, excuse=lambda a, b: within(a, b, most, as_floats=False))
        return [test] if transfer.holds_both(pair.own.info, pair.other.info) else []
    singles = sum(map(transfer.is_single, floats))

    def excuse(own: Sql, other: Sql) -> Sql:
        not_numbers = build.all_of(*(dialect.not_a_number(v, floats[0]) for v in (own, other)))
        if singles or not tolerance:
            return build.any_of(not_numbers)
        most = exp.Literal.number(f"{tolerance:e}")
        return build.any_of(not_numbers, within(own, other, most, as_floats=True))

    is_exact = not singles or (singles == 2 and not tolerance)
    by_double = _test(pair, transfer.outgoing, is_exact)
    if singles < 2:
        by_double = replace(by_double, sides=list(map(dialect.as_double, by_double.sides)))
    tests = [replace(by_double, excuse=excuse, is_float=True)]
    if len(floats) == 1:  # A huge exact number is equal, as a double, to its neighbours.
        huge = exp.Literal.number(f"{EXACT_IN_A_DOUBLE:.15e}")  # Written as a double.
        marks = [
            build.only(build.number(side), exp.Abs(this=double) >= huge)
            for side, double in enumerate(by_double.sides)
        ]
        tests.append(Test(pair.name, marks, is_exact=False))
    return tests
