"""Where the SQL of Snowflake differs from the standard."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from sqlglot import exp
from sqlglot.dialects.snowflake import Snowflake

from checks.base.columns import NESTED, ColumnInfo, Kind, Value
from checks.engines.dialect import Dialect
from checks.engines.snowflake import googlesql, patterns
from checks.sql import build
from checks.sql.build import Sql

_MAX_DIGITS = 38


class SnowflakeDialect(Dialect):
    label = "Snowflake"
    sqlglot = Snowflake()
    pure_functions = frozenset(
        """array_size check_json equal_null get get_extract get_ignore_case hash is_array is_boolean
        is_decimal is_double is_integer is_null_value is_object is_varchar json_keys object_keys
        strip_null_value to_boolean to_double to_number to_variant try_to_number typeof""".split()
    )
    stored_types = {
        Kind.TEXT: "VARCHAR",
        Kind.INTEGER: "NUMBER(38, 0)",
        Kind.FLOAT: "FLOAT",
        Kind.TIMESTAMP: "TIMESTAMP_NTZ",
    }
    key_type = None
    is_columnar = True
    needs_subqueries_in_where = True

    def new_name(self, name: str) -> str:
        return name.upper() if re.fullmatch(r"[a-z_][a-z0-9_]*", name) else name

    def literal(self, value: Value, column: ColumnInfo) -> Sql:
        if isinstance(value, bytes):
            return build.call("TO_BINARY", build.text(value.hex()), build.text("HEX"))
        if isinstance(value, datetime) and value.tzinfo and value.year not in (1, 9999):
            value = value.astimezone(UTC)  # An offset may have no seconds.
        if isinstance(value, Decimal) and column.type_name.startswith("DECFLOAT"):
            return build.cast(build.text(str(value)), "DECFLOAT")  # A bare number could be a float.
        if isinstance(value, Decimal):
            is_long = len(f"{value:f}".lstrip("-0").replace(".", "")) > _MAX_DIGITS
            if is_long or column.kind is Kind.FLOAT:
                return self.as_double(build.text(str(value).replace("Infinity", "inf")))
        return super().literal(value, column)

    def is_written_as(self, value: Sql, column: ColumnInfo, written: str) -> Sql:
        if column.kind not in NESTED:
            return super().is_written_as(value, column, written)
        listed = build.call("PARSE_JSON", build.text(column.as_json(written)))
        return build.compare(build.cast(value, "VARIANT"), "=", listed)

    def json_field(self, value: Sql, column: ColumnInfo, path: Sequence[str]) -> Sql:
        if column.kind is Kind.TEXT:
            text = exp.Nullif(this=self.exact_text(value, column), expression=build.text(""))
            value = build.call("PARSE_JSON", text)
        elif "(" in column.type_name:  # In a structured type, an absent key is an error.
            value = build.cast(value, "VARIANT")
        for key in path:
            value = build.call("GET", value, build.text(key))
        return self.as_text(value)  # JSON's null becomes NULL.

    def numbers_in(self, text: Sql) -> list[tuple[Sql, Kind, str, int | None]]:
        """A cast may be worked out for rows that do not reach its branch of a CASE."""
        found = super().numbers_in(text)
        for number, *_rest in found:
            branch = number.args["ifs"][0]
            branch.set("true", exp.TryCast(**branch.args["true"].args, requires_string=True))
        return found

    def random(self) -> Sql:
        ends = (self.as_double(build.number(end)) for end in (0, 1))
        return build.call("UNIFORM", *ends, build.call("RANDOM"))

    def timestamp_diff(self, diff: exp.TimestampDiff, unit_seconds: int) -> Sql:
        return googlesql.whole_units(diff, unit_seconds * 10**6)

    def from_googlesql(self, node: Sql) -> Sql:
        return googlesql.rewritten(node)

    def exact_text(self, value: Sql, column: ColumnInfo) -> Sql:
        if column.kind is Kind.TEXT and column.loose:
            return build.call("COLLATE", value, build.text(""))
        if column.kind in NESTED:
            return build.call("TO_JSON", build.cast(value, "VARIANT"))
        if column.kind is Kind.BINARY:
            return build.call("HEX_ENCODE", value)
        if column.type_name in ("GEOGRAPHY", "GEOMETRY"):
            return build.call("ST_ASWKT", value)
        return super().exact_text(value, column)

    def comparable(self, value: Sql, column: ColumnInfo) -> Sql:
        """As text, an object has its keys in any order. Outside an array, COUNT skips a null."""
        if column.kind not in NESTED:
            return super().comparable(value, column)
        wrapped = build.call("ARRAY_CONSTRUCT", build.cast(value, "VARIANT"))
        return build.only(wrapped, build.negate(build.is_null(value)))

    def fetchable(self, value: Sql, column: ColumnInfo) -> Sql:
        return build.cast(value, "VARIANT")

    def count_values(self, value: Sql, column: ColumnInfo) -> Sql:
        """COUNT skips JSON's null, which is a value."""
        if column.kind is Kind.JSON:
            return build.count(build.negate(build.is_null(value)))
        return super().count_values(value, column)

    def replace_all(self, text: Sql, pattern: str, replacement: str) -> Sql:
        return super().replace_all(text, patterns.for_parts(pattern), replacement)

    def wall_clock(self, value: Sql, column: ColumnInfo, zone: ZoneInfo) -> Sql:
        if column.kind is not Kind.INSTANT:
            return value
        shown = build.call("CONVERT_TIMEZONE", build.text(zone.key), value)
        return build.cast(shown, "TIMESTAMP_NTZ")

    def matches(self, text: Sql, pattern: str) -> Sql:
        return build.call("REGEXP_LIKE", text, *map(build.text, patterns.whole_value(pattern)))

    def aggregate(self, function: str, value: Sql, column: ColumnInfo) -> Sql:
        """An average of whole numbers has only six decimals."""
        value = self.as_double(value) if function == "avg" else value
        return super().aggregate(function, value, column)
