"""A column of a table, and the conditions on it that templates are built from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from sqlglot import exp

from checks.base.columns import NESTED, PRINTED, TEMPORAL, CannotHoldError, ColumnInfo, Kind, Value
from checks.base.errors import CheckError, QuotingError
from checks.base.language import _
from checks.engines.dialect import Dialect
from checks.engines.engine import Engine
from checks.sql import build, regex
from checks.sql.build import Sql
from checks.tables.table import JSON_FIELD, Table

# As \s in a regular expression.
WHITE_SPACE = " \t\n\f\r"

_FILLED_JSON = re.compile(r'\[ *["\d[{tfn-].*\]|\{ *".*\}', re.DOTALL)
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,20})?")


@dataclass(frozen=True)
class Column:
    """Its conditions are NULL where the column is, unless they say otherwise."""

    info: ColumnInfo
    sql: Sql
    table: Table
    zone: ZoneInfo
    # Which of the table's rows to look at, to learn how its values are written.
    where: Sql | None = field(default=None, compare=False)

    @classmethod
    def of(cls, table: Table, typed: str, zone: ZoneInfo, where: Sql | None = None) -> "Column":
        sql, info = table.find(typed)
        return cls(info, table.engine.dialect.usable(sql, info), table, zone, where)

    @property
    def engine(self) -> Engine:
        return self.table.engine

    @property
    def dialect(self) -> Dialect:
        return self.table.engine.dialect

    @property
    def text(self) -> Sql:
        return self.dialect.exact_text(self.sql, self.info)

    @property
    def key(self) -> Sql:
        """What to group by, so that only the very same values fall together."""
        return self.dialect.comparable(self.sql, self.info)

    @property
    def fetchable_key(self) -> Sql:
        """The key in a form that every driver can return. Python's times end in the year 9999."""
        kind, is_instant = self.info.kind, self.info.kind is Kind.INSTANT
        if kind in NESTED:
            return self.dialect.fetchable(self.sql, self.info)
        key = self.wall_clock(ZoneInfo("UTC")) if is_instant else self.key
        return self.dialect.as_text(key) if kind in TEMPORAL | {Kind.TIME, Kind.INTERVAL} else key

    def derived(self, sql: Sql, kind: Kind, type_name: str, scale: int | None = None) -> "Column":
        """The same values in another type."""
        return replace(self, sql=sql, info=ColumnInfo(self.info.name, kind, type_name, scale=scale))

    @property
    def length(self) -> "Column":
        """Of its text, in characters."""
        return self.derived(exp.Length(this=self.text), Kind.INTEGER, "INTEGER")

    @property
    def trimmed(self) -> "Column":
        """Without white space at either end. Only text has any."""
        if self.info.kind is not Kind.TEXT:
            return self
        trim = exp.Trim(this=self.text, expression=build.text(WHITE_SPACE), position="BOTH")
        return replace(self, sql=self.dialect.trim_any(trim))

    def wall_clock(self, zone: ZoneInfo) -> Sql:
        """A date or timestamp as the zone's clocks show it."""
        return self.dialect.wall_clock(self.sql, self.info, zone)

    def start_as_text(self, length: int) -> Sql:
        """The value's first characters. SQLite's blobs stay bytes, since they may be no text."""
        if not self.dialect.has_text(self.info):
            return self.sql
        text = self.key if self.info.kind in PRINTED - NESTED else self.text
        return build.substring(text, 1, length)

    def convert(self, written: str) -> Value:
        return self.dialect.convert(written, self.info, self.zone)

    def bound(self, written: str) -> Value:
        if _is_nan(value := self.convert(written)):
            raise self.info.refusal(_("NaN cannot be a bound of {column} ({type_name})."))
        return value

    def is_null(self) -> Sql:
        return build.is_null(self.sql)

    def is_one_of(self, listed: Iterable[str | None], *, skip_impossible: bool = False) -> Sql:
        """True for NULL too when the list holds None."""
        values: list[Value] = []
        tests: list[Sql | None] = []
        for written in dict.fromkeys(listed):
            try:
                if written is None:
                    tests.append(self.is_null())
                elif self.info.kind in NESTED | {Kind.OTHER}:
                    tests.append(self._is_written_as(written))
                else:
                    values.append(self.convert(written))
            except CannotHoldError:
                if not skip_impossible:
                    raise
                if self.dialect.holds_any_value:
                    tests.append(build.compare(self.sql, "=", build.text(str(written))))
        nan = self.not_a_number() if any(map(_is_nan, values)) else None
        same = self._is_in(values) if values else None
        return build.any_of(*tests, nan, same, *self._same_json_numbers(values))

    def equals(self, written: str) -> Sql:
        """An exact test that still lets the engine use an index or skip partitions."""
        exactly = self.is_one_of([written])
        if not (self.info.loose and isinstance(self.sql, exp.Column)):
            return exactly
        return build.both(build.compare(self.sql, "=", build.text(written)), exactly)

    def compare(self, operator: str, value: Value) -> Sql:
        """The operator is one of < <= > >=."""
        if isinstance(value, datetime) and self.info.kind is not Kind.DATE:
            return self.dialect.compare_time(self.sql, self.info, operator, value, self.zone)
        below, above = self.info.neighbours(value)
        bound = self.dialect.literal(above if operator in ("<", ">=") else below, self.info)
        return build.compare(self.dialect.bounded(self.sql, self.info), operator, bound)

    def matches(self, pattern: str) -> Sql:
        regex.check_syntax(pattern)
        return self.dialect.matches(self.text, pattern)

    def count(self, values: Sql | None = None) -> Sql:
        """An aggregate: how many of its values, or of these among them, are not NULL."""
        return self.dialect.count_values(values or self.sql, self.info)

    def not_a_number(self) -> Sql | None:
        return self.dialect.not_a_number(self.sql, self.info)

    def refuse_doubt(self) -> None:
        """A file's column that can be read in two ways is no number and no time."""
        if self.info.doubt:
            raise CheckError(self.info.doubt)

    def select(self, items: Iterable[Sql], condition: Sql) -> exp.Select:
        return build.select(items, self.table.relation, build.all_of(self.where, condition))

    def _is_written_as(self, written: str) -> Sql:
        """Only the engine knows which texts are values of such a type, so it is asked."""
        test = self.dialect.is_written_as(self.sql, self.info, written)
        try:
            self.table.survey(self.select([build.number(1)], test).limit(0, copy=False))
        except QuotingError:
            raise self.info.cannot_hold(written) from None
        return test

    def _same_json_numbers(self, listed: list[Value]) -> list[Sql]:
        """In JSON, 1.5 and 1.50 are one number, which engines print in different ways."""
        if (self.info.kind, self.info.type_name) != (Kind.TEXT, JSON_FIELD):
            return []
        if any(_FILLED_JSON.fullmatch(str(each)) for each in listed):
            raise self.info.refusal(
                _("{column} is a JSON field, whose arrays and objects can be listed only if empty.")
            )
        numbers: list[Value] = [Decimal(str(v)) for v in listed if _JSON_NUMBER.fullmatch(str(v))]
        parts = self.dialect.numbers_in(self.text) if numbers else []
        tests = (self.derived(*part)._is_in(numbers) for part in parts)
        return [build.is_true(test) for test in tests]

    def _is_in(self, values: list[Value]) -> Sql:
        held = [below for below, above in map(self.info.neighbours, values) if below == above]
        return self.dialect.is_in(self.sql, self.info, held, self.zone)


def _is_nan(value: Value) -> bool:
    return isinstance(value, Decimal) and value.is_nan()
