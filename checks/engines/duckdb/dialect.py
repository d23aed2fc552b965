"""Where the SQL of DuckDB differs from the standard."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB

from checks.base.columns import NESTED, ColumnInfo, Kind, Value, infinite_time
from checks.engines.dialect import Dialect
from checks.sql import build
from checks.sql.build import Sql

_NANOSECOND_DAYS = (1677, 9, 23), (2262, 4, 11)


class DuckDBDialect(Dialect):
    label = "DuckDB"
    sqlglot = DuckDB()
    pure_functions = frozenset(
        """age array_extract datepart date_part datesub date_sub epoch_us even gcd hash isfinite
        json_array_length json_valid lcm list_extract list_sum list_unique octet_length prefix
        product row strlen suffix timezone try_strptime""".split()
    )
    is_columnar = True

    def convert(self, written: str, column: ColumnInfo, zone: ZoneInfo) -> Value:
        return infinite_time(written, column) or super().convert(written, column, zone)

    def literal(self, value: Value, column: ColumnInfo) -> Sql:
        if column.type_name.endswith("_NS") and isinstance(value, datetime):
            # A time beyond the type's range would fail as it is converted.
            first, last = (datetime(*day, tzinfo=value.tzinfo) for day in _NANOSECOND_DAYS)
            value = min(max(value, first), last)
        return super().literal(value, column)

    def is_written_as(self, value: Sql, column: ColumnInfo, written: str) -> Sql:
        if column.kind not in NESTED:
            return super().is_written_as(value, column, written)
        listed = build.cast(build.text(column.as_json(written)), "JSON")
        if column.kind is Kind.JSON:
            return build.compare(self.comparable(value, column), "=", _normalised(listed))
        # Unlike `=`, it takes a NULL inside one value to equal a NULL inside the other.
        is_same = exp.NullSafeEQ(this=value, expression=build.cast(listed, column.type_name))
        return build.when(build.negate(build.is_null(value)), is_same)

    def json_field(self, value: Sql, column: ColumnInfo, path: Sequence[str]) -> Sql:
        if column.kind is Kind.TEXT:
            value = exp.Nullif(this=value, expression=build.text(""))
        return build.call("json_extract_string", value, self.json_path(path))

    def comparable(self, value: Sql, column: ColumnInfo) -> Sql:
        return _normalised(value) if column.kind is Kind.JSON else super().comparable(value, column)

    def utf8_length(self, text: Sql) -> Sql:
        return build.call("strlen", text)

    def exact_text(self, value: Sql, column: ColumnInfo) -> Sql:
        if column.kind is Kind.TEXT and column.loose:
            return exp.Collate(this=value, expression=build.name("binary"))
        return super().exact_text(value, column)

    def aggregate(self, function: str, value: Sql, column: ColumnInfo) -> Sql:
        if function == "avg" and column.type_name.startswith(("HUGEINT", "DECIMAL(38")):
            value = self.as_double(value)  # Their sum could overflow.
        if function == "sum" and column.type_name == "UHUGEINT":  # It would be added as a float.
            value = build.cast(value, "HUGEINT")
        result = super().aggregate(function, value, column)
        if function != "sum" and column.type_name == "FLOAT":  # Or 0.1 arrives as 0.10000000149.
            return self.as_double(self.as_text(result))
        return result

    def distinct_bits(self, position: Sql) -> Sql:
        one, shift = (build.cast(each, "UBIGINT") for each in (build.number(1), position))
        bits = build.call("bit_or", exp.BitwiseLeftShift(this=one, expression=shift))
        return build.call("bit_count", bits)


def _normalised(document: Sql) -> Sql:
    """With its keys in order, and no spaces."""
    return build.call("json_normalize", document)
