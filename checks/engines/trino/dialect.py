"""Where the SQL of Trino differs from the standard."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time
from decimal import Decimal
from zoneinfo import ZoneInfo

from sqlglot import exp
from sqlglot.dialects.trino import Trino
from sqlglot.generators.trino import TrinoGenerator

from checks.base.columns import NESTED, ColumnInfo, Kind, Value
from checks.engines.dialect import Dialect
from checks.engines.trino import googlesql
from checks.sql import build, regex
from checks.sql.build import Sql

_MAX_DIGITS = 38


class _WeirTrino(Trino):
    class Generator(TrinoGenerator):
        TRANSFORMS = {
            **TrinoGenerator.TRANSFORMS,
            exp.IsNan: lambda self, call: self.func("is_nan", call.this),
            exp.BitwiseRightShift: lambda self, shift: self.func(
                "bitwise_right_shift_arithmetic", shift.this, shift.expression
            ),
        }


class TrinoDialect(Dialect):
    label = "Trino"
    sqlglot = _WeirTrino()
    pure_functions = frozenset(
        """all_match any_match array_max array_min at_timezone bit_count codepoint crc32 date_parse
        day_of_month dow doy every format_datetime from_base from_iso8601_date from_unixtime_nanos
        geometric_mean hamming_distance human_readable_seconds infinity is_finite is_infinite
        is_json_scalar is_nan json_array_contains json_array_length json_size last_day_of_month
        luhn_check map_entries map_filter map_values millisecond nan none_match parse_datetime
        parse_duration regexp_position row timezone_hour timezone_minute to_iso8601 to_milliseconds
        url_decode url_encode url_extract_host url_extract_parameter url_extract_path
        url_extract_protocol url_extract_query with_timezone xxhash64""".split()
    )
    stored_types = Dialect.stored_types | {
        Kind.TEXT: "VARCHAR",
        Kind.FLOAT: "DOUBLE",
        Kind.TIMESTAMP: "TIMESTAMP(6)",
    }
    key_type = None
    is_columnar = True
    nan_is_largest = False

    def literal(self, value: Value, column: ColumnInfo) -> Sql:
        if isinstance(value, datetime) and value.tzinfo:
            # An offset in seconds, as zones had before 1900, cannot be written.
            is_edge = value.year in (datetime.min.year, datetime.max.year)
            written = re.sub(r"([-+]\d\d:\d\d):\d\d$", r"\1", str(value))
            written = written if is_edge else str(value.astimezone(UTC))
            return build.cast(build.text(written), "TIMESTAMP(6) WITH TIME ZONE")
        if isinstance(value, datetime | time):
            to = "TIME(6)" if isinstance(value, time) else "TIMESTAMP(6)"
            return build.cast(build.text(str(value)), to)
        if not isinstance(value, Decimal) or column.kind is Kind.FLOAT:
            return super().literal(value, column)
        whole, _point, fraction = f"{abs(value):f}".partition(".")
        if len(whole.lstrip("0") + fraction) > _MAX_DIGITS:
            return self.as_double(build.text(str(value)))
        if not fraction and abs(value) >= 2**63:
            return build.cast(build.text(f"{value:f}"), f"DECIMAL({_MAX_DIGITS}, 0)")
        return super().literal(value, column)

    def is_in(self, value: Sql, column: ColumnInfo, listed: Sequence[Value], zone: ZoneInfo) -> Sql:
        if column.kind is Kind.FLOAT and 0 in listed:  # A long list is hashed, by the bits.
            listed = [*listed, Decimal("-0.0"), Decimal(0)]
        return super().is_in(value, column, listed, zone)

    def is_written_as(self, value: Sql, column: ColumnInfo, written: str) -> Sql:
        if column.kind not in NESTED:
            return super().is_written_as(value, column, written)
        listed = build.call("json_parse", build.text(column.as_json(written)))
        typed = build.cast(listed, column.type_name)
        return build.compare(self.exact_text(value, column), "=", self.exact_text(typed, column))

    def struct_field(self, value: Sql, column: ColumnInfo, name: str) -> Sql:
        if column.type_name.startswith("map"):  # A subscript fails on a key that is absent.
            return build.call("element_at", value, build.text(name))
        return super().struct_field(value, column, name)

    def json_field(self, value: Sql, column: ColumnInfo, path: Sequence[str]) -> Sql:
        if column.kind is Kind.TEXT:  # Given text that is no JSON, the others would give NULL.
            value = build.call("json_parse", exp.Nullif(this=value, expression=build.text("")))
        escaped = (re.sub(r'["\\]', r"\\\g<0>", key) for key in path)
        asked = value, build.text("$" + "".join(f'["{key}"]' for key in escaped))
        whole = build.call("json_format", build.call("json_extract", *asked))
        nested = exp.Nullif(this=whole, expression=build.text("null"))
        return exp.Coalesce(this=build.call("json_extract_scalar", *asked), expressions=[nested])

    def as_timestamp(self, value: Sql) -> Sql:
        return build.cast(value, "TIMESTAMP(6)")

    def utf8_length(self, text: Sql) -> Sql:
        return build.call("length", build.call("to_utf8", text))

    def from_googlesql(self, node: Sql) -> Sql:
        return googlesql.rewritten(node)

    def exact_text(self, value: Sql, column: ColumnInfo) -> Sql:
        if column.kind is Kind.BINARY:
            return build.call("to_hex", value)
        if column.kind in NESTED:
            return build.call("json_format", build.cast(value, "JSON"))
        if column.kind is Kind.FLOAT:  # A cast writes 1.5 as 1.5E0.
            printed = build.call("format", build.text("%s"), value)
            return build.only(printed, build.negate(build.is_null(value)))
        if column.type_name.startswith("char"):
            return build.call("rtrim", self.as_text(value), build.text(" "))
        return super().exact_text(value, column)

    def wall_clock(self, value: Sql, column: ColumnInfo, zone: ZoneInfo) -> Sql:
        """AT TIME ZONE alone gives the same instant, which only prints otherwise."""
        if column.kind is not Kind.INSTANT:
            return value
        digits = re.search(r"\d+", column.type_name)
        to = f"TIMESTAMP({digits[0] if digits else 6})"
        return build.cast(build.call("at_timezone", value, build.text(zone.key)), to)

    def matches(self, text: Sql, pattern: str) -> Sql:
        return exp.RegexpLike(this=text, expression=build.text(regex.spelled_out(pattern)))

    def aggregate(self, function: str, value: Sql, column: ColumnInfo) -> Sql:
        if function == "sum" and column.type_name == "bigint":  # It would overflow.
            value = build.cast(value, "DECIMAL(19, 0)")
        # A decimal's average keeps the column's scale, and a real's sum its four bytes.
        if function == "avg" or (function == "sum" and column.type_name == "real"):
            value = self.as_double(value)
        return super().aggregate(function, value, column)

    def days_between(self, earlier: Sql, later: Sql) -> Sql:
        return build.call("date_diff", build.text("day"), earlier, later)

    def distinct_bits(self, position: Sql) -> Sql:
        one, size = build.cast(build.number(1), "BIGINT"), build.number(64)
        bit = build.call("bitwise_left_shift", one, build.cast(position, "INTEGER"))
        return build.call("bit_count", build.call("bitwise_or_agg", bit), size)
