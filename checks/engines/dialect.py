"""How SQL is written for an engine. A subclass holds only what differs from the standard."""

import json
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import ClassVar
from zoneinfo import ZoneInfo

from sqlglot import Dialect as SqlglotDialect
from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from checks.base.columns import PRINTED, ColumnInfo, Kind, Value
from checks.base.errors import QuotingError
from checks.base.language import _
from checks.sql import build, regex
from checks.sql.build import Sql

_NUMBER = r"^ *[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})? *$"
_SHORT_NUMBER = r"^ *[+-]?[0-9]{1,22}(\.[0-9]{1,12})? *$"
_AGGREGATES: dict[str, type[Sql]] = {"sum": exp.Sum, "avg": exp.Avg, "min": exp.Min, "max": exp.Max}


class Dialect:
    label: ClassVar[str]
    # It reads users' SQL, and writes every statement.
    sqlglot: SqlglotDialect
    # Built-in functions without side effects that sqlglot does not know.
    pure_functions: ClassVar[frozenset[str]] = frozenset()
    max_select_items: ClassVar[int] = 1000
    # How a table that Weir creates declares its columns. A key of None cannot be enforced.
    stored_types: dict[Kind, str] = {
        Kind.TEXT: "TEXT",
        Kind.INTEGER: "BIGINT",
        Kind.FLOAT: "DOUBLE PRECISION",
        Kind.TIMESTAMP: "TIMESTAMP",
    }
    key_type: ClassVar[str | None] = "VARCHAR(64) PRIMARY KEY"
    table_options: ClassVar[str] = ""
    # Whether a column can hold values of another type than its own.
    holds_any_value: ClassVar[bool] = False
    # Whether a pass costs only the columns that it reads.
    is_columnar: ClassVar[bool] = False
    # Whether it counts distinct keys faster by sorting them than by hashing them.
    sorts_keys: ClassVar[bool] = False
    # Whether NOT EXISTS is its fastest way to find rows with no partner.
    has_anti_join: ClassVar[bool] = False
    # Whether grouping by several columns takes it longer than grouping by each in turn.
    groups_best_by_one: ClassVar[bool] = False
    # Whether it refuses IN, EXISTS and a subquery on the outer row anywhere but in a WHERE.
    needs_subqueries_in_where: ClassVar[bool] = False
    # Whether GoogleSQL is its own dialect, and needs no translation.
    reads_googlesql: ClassVar[bool] = False
    # Whether it has NaN, and whether that is above every number. If not, no comparison is true.
    has_nan: bool = True
    nan_is_largest: bool = True
    # Whether it has a type for times that carry a zone.
    has_instants: bool = True

    def render(self, tree: Sql, *, pretty: bool = False) -> str:
        if not self.sqlglot.generator_class.IS_BOOL_ALLOWED:
            tree = _without_is_true(tree)
        try:
            return self.sqlglot.generate(
                tree, unsupported_level=ErrorLevel.RAISE, comments=False, pretty=pretty
            )
        except SqlglotError as error:
            raise QuotingError(
                _("{engine} cannot run this SQL: {error}").format(engine=_(self.label), error=error)
            ) from None

    def quoted(self, text: str) -> str:
        return self.render(build.text(text))

    def fold(self, identifier: Sql) -> str:
        """The name as the engine reads it, which for an unquoted one may be in another case."""
        return str(self.sqlglot.normalize_identifier(identifier.copy()).name)

    def new_name(self, name: str) -> str:
        """For a table or column that Weir makes, so that users can write it without quotes."""
        return name

    def usable(self, value: Sql, column: ColumnInfo) -> Sql:
        """The value in a type that behaves as the column's kind does."""
        return value

    def convert(self, written: str, column: ColumnInfo, zone: ZoneInfo) -> Value:
        """An engine adds the values that only it has. One that Python lacks stays text."""
        return column.convert(written, zone)

    def literal(self, value: Value, column: ColumnInfo) -> Sql:
        """The value, written so that it compares with the column without being changed."""
        if isinstance(value, bool):
            return exp.Boolean(this=value)
        if isinstance(value, Decimal) and column.kind is not Kind.FLOAT:
            return exp.Literal(this=f"{value:f}", is_string=False)
        if isinstance(value, datetime) and value.tzinfo:
            return build.cast(build.text(str(value)), exp.DType.TIMESTAMPTZ)
        if isinstance(value, date):
            to = exp.DType.TIMESTAMP if isinstance(value, datetime) else exp.DType.DATE
            return build.cast(build.text(str(value)), to)
        if isinstance(value, timedelta):
            length = f"{value.days} days {value.seconds} seconds {value.microseconds} microseconds"
            return build.cast(build.text(length), exp.DType.INTERVAL)
        if isinstance(value, bytes):
            return exp.Unhex(this=build.text(value.hex()))
        if isinstance(value, str):
            return build.text(value)
        # Without its precision, so that the type does not round the value.
        return build.cast(build.text(str(value)), column.type_name.partition("(")[0])

    def constant(self, value: Value | None, column: ColumnInfo) -> Sql:
        """For the self-test: the value as a column of that type would hold it."""
        return exp.Null() if value is None else self.literal(value, column)

    def one_row(self, items: Iterable[Sql]) -> exp.Select:
        """A query that reads no table."""
        return exp.Select(expressions=list(items))

    def is_in(self, value: Sql, column: ColumnInfo, listed: Sequence[Value], zone: ZoneInfo) -> Sql:
        key = value if column.kind is Kind.BINARY else self.comparable(value, column)
        return build.is_in(key, [self.literal(each, column) for each in listed])

    def is_written_as(self, value: Sql, column: ColumnInfo, written: str) -> Sql:
        """Whether a nested value, or one of a type that Weir does not know, is the written one."""
        if column.kind is Kind.OTHER and not written:
            raise column.cannot_hold(written)
        raise column.refusal(
            _("{column} is {type_name}, whose values cannot be listed. Write a row condition.")
        )

    def struct_field(self, value: Sql, column: ColumnInfo, name: str) -> Sql:
        if column.type_name.lower().startswith("map"):
            return exp.Bracket(this=value, expressions=[build.text(name)])
        return exp.Dot(this=exp.Paren(this=value), expression=build.name(name))

    def json_field(self, value: Sql, column: ColumnInfo, path: Sequence[str]) -> Sql:
        """The field as text. NULL where it is absent, or is JSON's null."""
        raise column.refusal(_("{column} is {type_name}, which has no fields."))

    def json_path(self, path: Sequence[str]) -> Sql:
        return build.text(".".join(["$", *(json.dumps(key, ensure_ascii=False) for key in path)]))

    def is_number(self, text: Sql) -> Sql:
        """Whether the text is a number such as -12.5 or 1e3."""
        return self.matches(text, _NUMBER)

    def numbers_in(self, text: Sql) -> list[tuple[Sql, Kind, str, int | None]]:
        """The number in the text, with its kind, type and scale: exact if it fits, else a float."""
        is_short, bare = self.matches(text, _SHORT_NUMBER), exp.Trim(this=text)
        is_long = build.both(build.negate(is_short), self.is_number(text))
        exactly, double = "DECIMAL(38, 12)", self.stored_types[Kind.FLOAT]
        decimal = exp.Cast(this=bare, to=exp.DataType.build(exactly))
        return [
            (build.when(is_short, decimal), Kind.DECIMAL, exactly, 12),
            (build.when(is_long, self.as_double(bare)), Kind.FLOAT, double, None),
        ]

    def rows_to_insert(self, rows: Sequence[Sequence[Sql]], types: Sequence[str]) -> Sql:
        """Rows of literals, for a table whose columns have these types."""
        return exp.Values(expressions=[exp.Tuple(expressions=list(row)) for row in rows])

    def random(self) -> Sql:
        """From 0 up to 1, drawn anew for each row."""
        return exp.Rand()

    def repeat_rows(self, query: exp.Select, times: int) -> Sql:
        """Make the query read each row so many times. The result numbers the copies from 0."""
        numbers = [self.one_row([build.alias(build.number(n), "n")]) for n in range(times)]
        listed = exp.union(*numbers, distinct=False) if times > 1 else numbers[0]
        query.append("joins", exp.Join(this=build.subquery(listed, "weir_copies"), kind="CROSS"))
        return build.column("weir_copies", "n")

    def unnest(self, query: exp.Select, lists: Sequence[Sequence[Sql]]) -> list[Sql] | None:
        """Make the query give a row for each place in lists of one length. Returns their items.

        None where `repeat_rows` and a CASE will do. ClickHouse copies every column to each repeat.
        """
        return None

    def as_timestamp(self, value: Sql) -> Sql:
        return build.cast(value, exp.DType.TIMESTAMP)

    def as_double(self, value: Sql) -> Sql:
        return build.cast(value, exp.DType.DOUBLE)

    def date_part(self, extract: exp.Extract) -> Sql:
        return extract

    def timestamp_diff(self, diff: exp.TimestampDiff, unit_seconds: int) -> Sql:
        """The whole units between two times."""
        return diff

    def moved(self, addition: Sql, step_seconds: int) -> Sql:
        """A date or time with an interval added, whose steps have this length and direction."""
        return addition

    def moved_by_months(self, addition: Sql, step_months: int) -> Sql:
        """The same for months. A day that the new month lacks becomes its last."""
        return addition

    def trim_any(self, trim: exp.Trim) -> Sql:
        """A trim of any of several characters."""
        return trim

    def utf8_length(self, text: Sql) -> Sql:
        """In bytes."""
        return exp.ByteLength(this=text)

    def from_googlesql(self, node: Sql) -> Sql:
        """A part of a GoogleSQL tree, rewritten if sqlglot would lose its meaning here."""
        return node

    def as_text(self, value: Sql) -> Sql:
        return build.cast(value, exp.DType.TEXT)

    def has_text(self, column: ColumnInfo) -> bool:
        """Whether SQL can make text of the column's values. If not, they are fetched as JSON."""
        return True

    def exact_text(self, value: Sql, column: ColumnInfo) -> Sql:
        """The value as text that compares byte for byte. An engine with collations adds one."""
        return value if column.kind is Kind.TEXT and not column.loose else self.as_text(value)

    def comparable(self, value: Sql, column: ColumnInfo) -> Sql:
        """The value in a form that is equal only to the very same value."""
        needs_text = column.loose or column.kind in PRINTED
        return self.exact_text(value, column) if needs_text else value

    def fetchable(self, value: Sql, column: ColumnInfo) -> Sql:
        """A nested value in a form to group by that the driver returns as text."""
        key = self.comparable(value, column)
        return self.as_text(key) if self.has_text(column) else key

    def window_key(self, value: Sql, column: ColumnInfo) -> Sql:
        """The value in a form that only the very same value shares a PARTITION BY with."""
        key = self.comparable(value, column)
        return self.float_key(key) if column.kind is Kind.FLOAT else key

    def float_key(self, value: Sql) -> Sql:
        """A float in a form that can stand in a PARTITION BY."""
        return value

    def ordered(self, value: Sql, column: ColumnInfo) -> Sql:
        """The value in a form that sorts the same on every engine."""
        is_text = column.kind is Kind.TEXT
        return self.exact_text(value, column) if is_text else self.comparable(value, column)

    def bounded(self, value: Sql, column: ColumnInfo) -> Sql:
        """The value in the form that is held against a bound."""
        return self.ordered(value, column)

    def compare_time(
        self, value: Sql, column: ColumnInfo, operator: str, moment: datetime, zone: ZoneInfo
    ) -> Sql:
        """Compare a timestamp column with a moment."""
        return build.compare(value, operator, self.literal(moment, column))

    def wall_clock(self, value: Sql, column: ColumnInfo, zone: ZoneInfo) -> Sql:
        """A time that carries a zone, as the clocks of another show it; any other as it is."""
        if column.kind is not Kind.INSTANT:
            return value
        return exp.Paren(this=exp.AtTimeZone(this=value, zone=build.text(zone.key)))

    def day(self, wall_clock: Sql, column: ColumnInfo) -> Sql:
        """The time without its hours."""
        has_hours = column.kind in (Kind.TIMESTAMP, Kind.INSTANT)
        return build.cast(wall_clock, exp.DType.DATE) if has_hours else wall_clock

    def matches(self, text: Sql, pattern: str) -> Sql:
        """Whether the regular expression, as RE2 reads it, is found anywhere in the text."""
        regex.compile_re2(pattern)  # The engine's own complaint would be withheld.
        return exp.RegexpLike(this=text, expression=build.text(pattern))

    def matches_natively(self, text: Sql, pattern: str) -> Sql | None:
        """As `matches`, but as the engine's own syntax reads it. None leaves it to `matches`."""
        return None

    def replace_all(self, text: Sql, pattern: str, replacement: str) -> Sql:
        """For Weir's own patterns, which every engine reads alike. The replacement is plain."""
        written = {"expression": build.text(pattern), "replacement": build.text(replacement)}
        return exp.RegexpReplace(this=text, **written)

    def not_a_number(self, value: Sql, column: ColumnInfo) -> Sql | None:
        """Whether a value in a numeric column is no number; None if it always is one."""
        if column.kind is not Kind.FLOAT or not self.has_nan:
            return None
        if not self.nan_is_largest:
            return exp.IsNan(this=value)
        return build.compare(value, "=", self.literal(Decimal("NaN"), column))

    def not_a_time(self, value: Sql, column: ColumnInfo) -> Sql | None:
        """Whether a value in a date or timestamp column is no time; None if it always is one."""
        return None

    def count(self, condition: Sql) -> Sql:
        """An aggregate: the rows that meet the condition."""
        return build.count(condition)

    def count_values(self, value: Sql, column: ColumnInfo) -> Sql:
        """An aggregate: the values that are not NULL."""
        return exp.Count(this=value)

    def sums(self, value: Sql, column: ColumnInfo) -> list[tuple[Sql, int]]:
        """Aggregates that make up the sum, each with what to multiply it by."""
        return [(self.aggregate("sum", value, column), 1)]

    def aggregate(self, function: str, value: Sql, column: ColumnInfo) -> Sql:
        """The sum, avg, min or max of a numeric column, without overflow or lost digits."""
        result = _AGGREGATES[function](this=value)
        is_nan = None if self.nan_is_largest else self.not_a_number(value, column)
        if function != "max" or is_nan is None:
            return result
        has_nan = build.compare(build.count(is_nan), ">", build.number(0))
        return build.when(has_nan, self.literal(Decimal("NaN"), column), result)

    def picks_values(self, value: Sql, one_in: int) -> Sql | None:
        """True for one distinct value in so many, a power of two. None where all sort quickly."""
        return None

    def text_hash(self, text: Sql) -> Sql | None:
        """A number that is the same for the same text, where that is faster to sort than text."""
        return None

    def days_between(self, earlier: Sql, later: Sql) -> Sql:
        """For an engine that has `distinct_bits`."""
        return exp.Paren(this=exp.Sub(this=later, expression=earlier))

    def distinct_bits(self, position: Sql) -> Sql:
        """An aggregate that counts the distinct values of a number from 0 to 63."""
        raise NotImplementedError


def _without_is_true(tree: Sql) -> Sql:
    """For an engine that lacks IS TRUE, sqlglot only drops the words, and so lets NULL through."""
    if not any(isinstance(test.expression, exp.Boolean) for test in tree.find_all(exp.Is)):
        return tree
    whole = exp.Paren(this=tree.copy())
    for test in reversed(list(whole.find_all(exp.Is))):
        if isinstance(test.expression, exp.Boolean):
            holds = build.is_true(test.this if test.expression.this else build.negate(test.this))
            test.replace(exp.Paren(this=build.negate(holds)) if test.args.get("negate") else holds)
    plain: Sql = whole.this
    return plain
