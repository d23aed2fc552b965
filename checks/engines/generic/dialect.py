"""Plain SQL, as sqlglot writes it. Where servers differ, it has several ways, and one is chosen."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Literal
from uuid import UUID
from zoneinfo import ZoneInfo

from sqlglot import Dialect as SqlglotDialect
from sqlglot import exp
from sqlglot.dialects import TSQL, MySQL, Postgres

from checks.base.columns import ColumnInfo, Kind, Value
from checks.base.language import gettext_noop
from checks.engines.dialect import Dialect
from checks.engines.generic.families import family_of
from checks.sql import build, regex, times
from checks.sql.build import Sql

_STORED = {
    Kind.TEXT: "TEXT",
    Kind.INTEGER: "BIGINT",
    Kind.FLOAT: "DOUBLE",
    Kind.TIMESTAMP: "TIMESTAMP(6)",
}
_LARGEST_DOUBLE = "1.7976931348623157e308"
_ZERO, _ONE = build.number(0), build.number(1)


@dataclass(frozen=True)
class Style:
    collation: str = ""
    # The library whose syntax a pattern is put into, or the operator REGEXP with PCRE's.
    patterns: Literal["pcre", "posix", "operator"] = "pcre"
    # DATE '2026-01-31', a cast, or bare text.
    times: Literal["typed", "cast", "text"] = "typed"
    sums_as_decimal: bool = True
    nan: Literal["largest", "unordered", "absent"] = "absent"


class GenericDialect(Dialect):
    label = gettext_noop("another database")
    pure_functions = frozenset({"getdate", "now", "sysdate"})
    key_type = None

    def __init__(self, sqlglot: SqlglotDialect, style: Style) -> None:
        self.sqlglot, self.style, self._family = sqlglot, style, family_of(sqlglot)
        self.has_nan, self.nan_is_largest = style.nan != "absent", style.nan != "unordered"
        self.stored_types = {
            kind: exp.DataType.build(name).sql(sqlglot) for kind, name in _STORED.items()
        }

    def __str__(self) -> str:
        choices = ", ".join(f"{name}={value}" for name, value in vars(self.style).items())
        return f"{type(self.sqlglot).__name__} ({choices})"

    def render(self, tree: Sql, *, pretty: bool = False) -> str:
        plain = tree.copy()
        for node in reversed(list(plain.walk())):
            if (changed := self._portable(node)) is not node:
                plain = changed if node is plain else plain
                node.replace(changed)
        return super().render(plain, pretty=pretty)

    def _portable(self, node: Sql) -> Sql:
        """In SQL Server, Oracle and Teradata, a condition is no value, and a value no condition."""
        if isinstance(node, exp.Coalesce) and node.expressions == [exp.false()]:
            return exp.Paren(this=build.when(node.this, _ONE, _ZERO).eq(1))
        if isinstance(node, exp.Is) and node.expression == exp.Null() and _is_condition(node.this):
            is_known = build.any_of(node.this, build.negate(node.this.copy()))
            test = build.when(is_known, _ZERO, _ONE)
            return exp.Paren(this=test.eq(0 if node.args.get("negate") else 1))
        if isinstance(node, exp.Boolean) and _stands_as_condition(node):
            return exp.Paren(this=_ONE.eq(int(node.this)))
        if isinstance(node, exp.RegexpLike) and self.style.patterns == "operator":
            text, pattern = (self.sqlglot.generate(each) for each in (node.this, node.expression))
            return node if node.args.get("flag") else exp.Var(this=f"(({text}) REGEXP ({pattern}))")
        if node.is_string and isinstance(self.sqlglot, TSQL) and not node.name.isascii():
            return exp.National(this=node.name)  # Or it is cut down to the database's code page.
        return node

    def literal(self, value: Value, column: ColumnInfo) -> Sql:
        if isinstance(value, date | time):
            return self._time(value)
        if isinstance(value, UUID) and isinstance(self.sqlglot, MySQL):
            return build.text(str(value))
        if (
            isinstance(value, Decimal)
            and value.is_finite()
            and abs(int(value)) == abs(value) >= 2**63
        ):
            # With a point it is a decimal, where a server would refuse so large an integer.
            value = Decimal(f"{value:.1f}")
        if not isinstance(value, Decimal) or column.kind is not Kind.FLOAT:
            return super().literal(value, column)
        if not (value.is_finite() or self.has_nan):  # No column holds one.
            return exp.Literal(this="-" * value.is_signed() + _LARGEST_DOUBLE, is_string=False)
        to = exp.DType.FLOAT if self.is_single(column) else exp.DType.DOUBLE
        return build.cast(build.text(str(value)), to)

    def is_single(self, column: ColumnInfo) -> bool:
        """Whether its type is what sqlglot would write for a float of four bytes."""
        return column.type_name == exp.DataType.build("FLOAT").sql(self.sqlglot).lower()

    def _time(self, value: date | time) -> Sql:
        if isinstance(value, datetime) and value.tzinfo:
            is_edge = value.year in (datetime.min.year, datetime.max.year)
            value = value.replace(tzinfo=UTC) if is_edge else value.astimezone(UTC)
            if not self._family.shows_instants_in_utc:
                return exp.Cast(
                    this=build.text(str(value)), to=exp.DataType.build("TIMESTAMPTZ(6)")
                )
            value = value.replace(tzinfo=None)
        text = build.text(str(value))
        name = {datetime: "TIMESTAMP", date: "DATE", time: "TIME"}[type(value)]
        if self.style.times == "cast":
            return exp.Cast(this=text, to=exp.DataType.build(name + "(6)" * (name != "DATE")))
        return exp.Var(this=f"{name} '{value}'") if self.style.times == "typed" else text

    def constant(self, value: Value | None, column: ColumnInfo) -> Sql:
        """In a union, some servers give every row the type of the first."""
        if isinstance(value, str):
            return self.as_text(build.text(value))
        if isinstance(value, Decimal) and column.kind is Kind.INTEGER:
            return build.cast(build.number(int(value)), exp.DType.BIGINT)
        return super().constant(value, column)

    def one_row(self, items: Iterable[Sql]) -> exp.Select:
        if not self._family.dummy_table:
            return super().one_row(items)
        return build.select(items, exp.Var(this=self._family.dummy_table))

    def random(self) -> Sql:
        if isinstance(self.sqlglot, TSQL):  # Its own is drawn once for a whole query.
            return build.call("RAND", build.call("CHECKSUM", build.call("NEWID")))
        return super().random()

    def as_timestamp(self, value: Sql) -> Sql:
        if self.style.times == "text":
            return value
        return exp.Cast(this=value, to=exp.DataType.build("TIMESTAMP(6)"))

    def timestamp_diff(self, diff: exp.TimestampDiff, unit_seconds: int) -> Sql:
        if isinstance(self.sqlglot, MySQL):
            return diff
        if not isinstance(self.sqlglot, Postgres):  # Others may count boundaries, not whole units.
            raise ValueError(diff.key)
        length = self.as_timestamp(diff.this) - self.as_timestamp(diff.expression)
        seconds = exp.Extract(this=exp.Var(this="EPOCH"), expression=length)
        return build.call("trunc", seconds / unit_seconds)

    def trim_any(self, trim: exp.Trim) -> Sql:
        """MySQL's kind take the characters for one word."""
        if not isinstance(self.sqlglot, MySQL):
            return trim
        pattern = build.text(
            "(?-i)" + regex.trimmed(trim.text("expression"), trim.text("position"))
        )
        return build.call("REGEXP_REPLACE", trim.this, pattern, build.text(""))

    def from_googlesql(self, node: Sql) -> Sql:
        times.cast_written_times(node)
        if isinstance(node, exp.TsOrDsToTime):  # A plain TIME may drop the fraction of a second.
            return exp.Cast(this=node.this, to=exp.DataType.build("TIME(6)"))
        return node

    def exact_text(self, value: Sql, column: ColumnInfo) -> Sql:
        text = exp.Hex(this=value) if column.kind is Kind.BINARY else self.as_text(value)
        if column.type_name.startswith(("char", "nchar")):  # Some servers pad it.
            text = exp.Trim(this=text, position="TRAILING")
        if not self.style.collation:
            return text
        return exp.Collate(this=text, expression=exp.Var(this=self.style.collation))

    def comparable(self, value: Sql, column: ColumnInfo) -> Sql:
        return value if column.kind is Kind.BINARY else super().comparable(value, column)

    def wall_clock(self, value: Sql, column: ColumnInfo, zone: ZoneInfo) -> Sql:
        if column.kind is not Kind.INSTANT:
            return value
        if self._family.shows_instants_in_utc:
            return build.call("CONVERT_TZ", value, build.text("UTC"), build.text(zone.key))
        return self.as_timestamp(super().wall_clock(value, column, zone))

    def matches(self, text: Sql, pattern: str) -> Sql:
        rewrite = regex.for_posix if self.style.patterns == "posix" else regex.spelled_out
        return exp.RegexpLike(this=text, expression=build.text(rewrite(pattern)))

    def not_a_number(self, value: Sql, column: ColumnInfo) -> Sql | None:
        if self.style.nan == "unordered" and column.kind is Kind.FLOAT:
            return exp.NEQ(this=value, expression=value)
        if self.style.nan == "largest" and column.kind is Kind.DECIMAL:
            return build.compare(self.as_text(value), "=", build.text("NaN"))
        return super().not_a_number(value, column)

    def aggregate(self, function: str, value: Sql, column: ColumnInfo) -> Sql:
        if function == "sum" and column.kind is Kind.INTEGER and self.style.sums_as_decimal:
            value = exp.Cast(this=value, to=exp.DataType.build("DECIMAL(38, 0)"))
        if function == "avg" or (function == "sum" and self.is_single(column)):
            value = self.as_double(value)
        return super().aggregate(function, value, column)


def _is_condition(node: Sql) -> bool:
    return isinstance(node.unnest(), exp.Predicate | exp.Connector | exp.Not)


def _stands_as_condition(node: Sql) -> bool:
    while isinstance(node.parent, exp.Paren):
        node = node.parent
    is_tested = isinstance(node.parent, exp.If) and node.arg_key == "this"
    is_searched = is_tested and not (node.parent and node.parent.parent and node.parent.parent.this)
    return is_searched or isinstance(node.parent, exp.Where | exp.Connector | exp.Not)
