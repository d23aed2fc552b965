"""Where the SQL of ClickHouse differs from the standard."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from ipaddress import IPv4Interface, IPv6Interface
from uuid import UUID
from zoneinfo import ZoneInfo

from sqlglot import exp

from checks.base.columns import NESTED, ColumnInfo, Kind, Value
from checks.engines.clickhouse import googlesql
from checks.engines.clickhouse.syntax import WeirClickHouse
from checks.engines.dialect import Dialect
from checks.sql import build, regex
from checks.sql.build import Sql

_EPOCH, _UTC = datetime(1970, 1, 1, tzinfo=UTC), build.text("UTC")
_MAX_DIGITS = 76


class ClickHouseDialect(Dialect):
    label = "ClickHouse"
    sqlglot = WeirClickHouse()
    stored_types = {
        Kind.TEXT: "Nullable(String)",
        Kind.INTEGER: "Nullable(Int64)",
        Kind.FLOAT: "Nullable(Float64)",
        Kind.TIMESTAMP: "Nullable(DateTime64(6, 'UTC'))",
    }
    key_type = None
    table_options = "ENGINE = MergeTree ORDER BY tuple()"
    is_columnar = True
    groups_best_by_one = True
    nan_is_largest = False

    def convert(self, written: str, column: ColumnInfo, zone: ZoneInfo) -> Value:
        value = super().convert(written, column, zone)
        if isinstance(value, IPv6Interface) and column.type_name == "IPv4":
            raise column.cannot_hold(written)
        return value

    def literal(self, value: Value, column: ColumnInfo) -> Sql:
        """A time as text would be read in the server's zone, and 1.5 as a float."""
        if isinstance(value, datetime):
            return _moment(value if value.tzinfo else value.replace(tzinfo=UTC), column)
        if isinstance(value, date):
            return build.call("toDate32", build.text(value.isoformat()))
        if isinstance(value, IPv4Interface | IPv6Interface):
            return build.call(f"to{column.type_name}", build.text(str(value.ip)))
        if isinstance(value, UUID):
            return build.text(str(value))
        if not isinstance(value, Decimal):
            return super().literal(value, column)
        whole, _point, fraction = f"{abs(value):f}".partition(".")
        scale = max(len(fraction), column.scale or 0)
        if column.kind is Kind.FLOAT or len(whole) + scale > _MAX_DIGITS:
            function = "toFloat32" if _is_single(column) else "toFloat64"
            return build.call(function, build.text(str(value)))
        if column.kind is Kind.INTEGER and not fraction:
            is_plain = -(2**63) <= value < 2**64
            digits = build.text(f"{value:f}")
            return super().literal(value, column) if is_plain else build.call("toInt256", digits)
        return build.cast(build.text(f"{value:f}"), f"Decimal({len(whole) + scale}, {scale})")

    def constant(self, value: Value | None, column: ColumnInfo) -> Sql:
        if isinstance(value, Decimal) and column.kind is Kind.INTEGER:
            return build.call("toInt64", build.number(int(value)))
        return super().constant(value, column)

    def is_in(self, value: Sql, column: ColumnInfo, listed: Sequence[Value], zone: ZoneInfo) -> Sql:
        if column.kind not in (Kind.FLOAT, Kind.DATE, Kind.INSTANT):
            return super().is_in(value, column, listed, zone)
        # IN would round each to the column's type, and tell -0.0 from 0.0.
        tests = [build.compare(value, "=", self.literal(each, column)) for each in listed]
        return build.call("or", *tests) if tests[1:] else build.any_of(*tests)

    def is_written_as(self, value: Sql, column: ColumnInfo, written: str) -> Sql:
        """Only the empty array and the empty map can be listed."""
        empty = {"Array": "[]", "Map": "{}"}.get(column.type_name.partition("(")[0])
        if empty and "".join(column.as_json(written).split()) == empty:
            return build.call("empty", value)
        return super().is_written_as(value, column, written)

    def struct_field(self, value: Sql, column: ColumnInfo, name: str) -> Sql:
        key = build.text(name)
        if column.type_name.startswith("Tuple"):
            return build.call("tupleElement", value, key)
        # A key that is absent would give 0 or ''.
        return build.when(
            build.call("mapContains", value, key), build.call("arrayElement", value, key)
        )

    def json_field(self, value: Sql, column: ColumnInfo, path: Sequence[str]) -> Sql:
        text = self.exact_text(value, column)
        asked = [text, *map(build.text, path)]
        kind = build.call("JSONType", *asked)
        found = exp.Case(
            ifs=[
                exp.If(this=kind.eq("String"), true=build.call("JSONExtractString", *asked)),
                exp.If(this=kind.neq("Null"), true=build.call("JSONExtractRaw", *asked)),
            ]
        )
        # They find nothing in text that is no JSON, and say nothing.
        is_broken = build.both(text.neq(""), build.negate(build.call("isValidJSON", text)))
        return build.when(build.call("throwIf", build.is_true(is_broken)).eq(0), found)

    def unnest(self, query: exp.Select, lists: Sequence[Sequence[Sql]]) -> list[Sql]:
        names = [f"weir_item{n}" for n in range(len(lists))]
        arrays = (exp.Array(expressions=list(each)) for each in lists)
        first, *others = map(build.alias, arrays, names)
        query.append("joins", exp.Join(this=first, expressions=others, kind="ARRAY"))
        return [exp.Column(this=build.name(name)) for name in names]

    def as_text(self, value: Sql) -> Sql:
        return build.call("toString", value)

    def utf8_length(self, text: Sql) -> Sql:
        return build.call("length", text)

    def from_googlesql(self, node: Sql) -> Sql:
        return googlesql.rewritten(node)

    def exact_text(self, value: Sql, column: ColumnInfo) -> Sql:
        if column.kind in NESTED:
            return build.call("toJSONString", value)
        if column.kind is Kind.DECIMAL and column.scale:  # It would drop the zeros at the end.
            return build.call("toDecimalString", value, build.number(column.scale))
        return super().exact_text(value, column)

    def comparable(self, value: Sql, column: ColumnInfo) -> Sql:
        if column.kind is not Kind.FLOAT:
            return super().comparable(value, column)
        # It groups floats by their bits, which differ between 0 and -0, and among NaNs.
        zero, nan = (self.literal(Decimal(each), column) for each in ("0", "NaN"))
        return build.when(exp.IsNan(this=value), nan, build.when(value.eq(zero), zero, value))

    def bounded(self, value: Sql, column: ColumnInfo) -> Sql:
        if column.kind is Kind.UUID:  # Its own order goes by the second half first.
            return self.as_text(value)
        return value if column.kind is Kind.FLOAT else super().bounded(value, column)

    def wall_clock(self, value: Sql, column: ColumnInfo, zone: ZoneInfo) -> Sql:
        """It has no type for a time without a zone, so a time in UTC stands for one."""
        if column.kind is not Kind.INSTANT:
            return value
        if zone.key == "UTC":
            return build.call("toTimeZone", value, _UTC)
        digits = build.number(_precision(column))
        offset = build.call("timezoneOffset", build.call("toTimeZone", value, build.text(zone.key)))
        return build.call("addSeconds", build.call("toDateTime64", value, digits, _UTC), offset)

    def matches(self, text: Sql, pattern: str) -> Sql:
        regex.compile_re2(pattern)
        # Otherwise a dot matches a newline too. A pattern with no flags can be three times as fast.
        flags = "(?-s)" if regex.may_have_dot(pattern) else ""
        return exp.RegexpLike(this=text, expression=build.text(flags + pattern))

    def aggregate(self, function: str, value: Sql, column: ColumnInfo) -> Sql:
        """A sum wraps around without a word, so it is made in a wider type."""
        if function == "sum" and (wider := _wider(column)):
            value = (
                build.cast(value, f"Nullable({wider})")
                if column.scale
                else build.call(f"to{wider}", value)
            )
        if function == "avg":
            value = build.call("toFloat64", value)
        result = super().aggregate(function, value, column)
        if function in ("min", "max") and _is_single(column):  # Or 0.1 arrives as 0.10000000149.
            return build.call("toFloat64", self.as_text(result))
        return result

    def days_between(self, earlier: Sql, later: Sql) -> Sql:
        return exp.Paren(this=build.call("toInt32", later) - build.call("toInt32", earlier))

    def distinct_bits(self, position: Sql) -> Sql:
        bit = build.call("bitShiftLeft", build.call("toUInt64", build.number(1)), position)
        return build.call("bitCount", build.call("groupBitOr", bit))


def _is_single(column: ColumnInfo) -> bool:
    return column.type_name in ("Float32", "BFloat16")


def _wider(column: ColumnInfo) -> str | None:
    if found := re.fullmatch(r"(?i)(?:nullable\()?u?int(64|128)\)?", column.type_name):
        return f"Int{2 * int(found[1])}"
    decimal = re.fullmatch(r"(?i)decimal\((\d+), (\d+)\)", column.type_name)
    if decimal and 28 < int(decimal[1]) <= 38:
        return f"Decimal({_MAX_DIGITS}, {decimal[2]})" if column.scale else "Int256"
    return None


def _precision(column: ColumnInfo) -> int:
    found = re.match(r"DateTime64\((\d)", column.type_name)
    return int(found[1]) if found else 0


def _moment(moment: datetime, column: ColumnInfo) -> Sql:
    """The count is scaled to the column's precision, and must then fit in 64 bits."""
    most = (2**63 - 1) // 10 ** max(_precision(column) - 6, 0)
    microseconds = min(max((moment - _EPOCH) // timedelta(microseconds=1), -most), most)
    count = build.call("toInt64", build.number(microseconds))
    return build.call("fromUnixTimestamp64Micro", count, _UTC)
