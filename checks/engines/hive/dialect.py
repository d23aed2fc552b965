"""Where the SQL of Hive or Spark differs from the standard."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from sqlglot import exp
from sqlglot.dialects.spark import Spark

from checks.base.columns import NESTED, ColumnInfo, Kind, Value
from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.dialect import Dialect
from checks.engines.hive import googlesql, syntax
from checks.sql import build, regex
from checks.sql.build import Sql

_MAX_DIGITS = 38
# Or Spark leaves out a field that is NULL, and cuts times to milliseconds.
_JSON_OPTIONS = (
    *("ignoreNullFields", "false"),
    *("timestampFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS"),
    *("timestampNTZFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS"),
)


class HiveDialect(Dialect):
    label = "Hive"
    pure_functions = frozenset(
        """bin bround conv crc32 field find_in_set format_number from_utc_timestamp hash instr
        isnotnull isnull map_values negative now octet_length pmod positive printf std
        to_unix_timestamp to_utc_timestamp weekday xxhash64""".split()
    )
    stored_types = Dialect.stored_types | {Kind.TEXT: "STRING", Kind.FLOAT: "DOUBLE"}
    key_type = None
    has_instants = False
    # The default, lines of text, would split a row at a line break in a value.
    table_options = "STORED AS PARQUET"

    def __init__(self, product: str, is_spark: bool) -> None:
        self._product, self.is_spark = product, is_spark
        self.sqlglot = syntax.with_known_escapes(Spark() if is_spark else syntax.ApacheHive())

    def render(self, tree: Sql, *, pretty: bool = False) -> str:
        return syntax.escaped(super().render(tree, pretty=pretty))

    def literal(self, value: Value, column: ColumnInfo) -> Sql:
        if isinstance(value, datetime) and column.type_name == "timestamp_ntz":
            return build.cast(build.text(str(value)), column.type_name)
        if isinstance(value, timedelta):
            size = abs(value)
            length = f"{'-' * (value < size)}{size.days} {size - timedelta(size.days)}"
            return exp.Interval(this=build.text(length), unit=exp.Var(this="DAY TO SECOND"))
        if not isinstance(value, Decimal) or column.kind is Kind.FLOAT:
            return super().literal(value, column)
        digits = f"{value:f}"
        if len(digits.lstrip("-0").replace(".", "")) > _MAX_DIGITS:
            return build.cast(build.text(digits), "DOUBLE")
        # Without BD, Hive may read the number as a double.
        is_bigint = "." not in digits and abs(value) < 2**63
        return exp.Literal(this=digits if is_bigint else f"{digits}BD", is_string=False)

    def is_in(self, value: Sql, column: ColumnInfo, listed: Sequence[Value], zone: ZoneInfo) -> Sql:
        if column.kind is Kind.FLOAT and 0 in listed:  # Hive's IN tells -0.0 from 0.0.
            listed = [*listed, Decimal("-0.0"), Decimal(0)]
        if column.kind is not Kind.BINARY:
            return super().is_in(value, column, listed, zone)
        # Hive's IN never finds bytes.
        written = [build.call("hex", self.literal(each, column)) for each in listed]
        return build.is_in(self.exact_text(value, column), written)

    def is_written_as(self, value: Sql, column: ColumnInfo, written: str) -> Sql:
        """Only the empty array and the empty map can be listed."""
        empty = {"array": "[]", "map": "{}"}.get(column.type_name.partition("<")[0])
        if column.kind in NESTED and "".join(column.as_json(written).split()) == empty:
            is_empty = build.compare(build.call("size", value), "=", build.number(0))
            return build.when(build.negate(build.is_null(value)), is_empty)
        return super().is_written_as(value, column, written)

    def json_field(self, value: Sql, column: ColumnInfo, path: Sequence[str]) -> Sql:
        # In other keys they would find nothing, and say nothing.
        readable = r"[^'?]+" if self.is_spark else r"[A-Za-z0-9_: -]+"
        if unreadable := [key for key in path if not re.fullmatch(readable, key)]:
            raise CheckError(
                _("{product} cannot look up the JSON key '{key}'.").format(
                    product=self._product, key=unreadable[0]
                )
            )
        steps = "".join(f"['{key}']" if self.is_spark else f".{key}" for key in path)
        document = exp.Nullif(this=value, expression=build.text(""))
        # They give NULL for text that is no JSON. Inside an object, any other JSON is found.
        wrapped = build.call("concat", build.text('{"k":['), document, build.text("]}"))
        is_malformed = build.is_null(build.call("get_json_object", wrapped, build.text("$.k")))
        is_sound = build.any_of(build.is_null(document), build.negate(is_malformed))
        return _if_true(is_sound, build.call("get_json_object", value, build.text(f"${steps}")))

    def rows_to_insert(self, rows: Sequence[Sequence[Sql]], types: Sequence[str]) -> Sql:
        """Hive 2 takes no casts in VALUES, and passes its text through a file of lines."""
        cells = [cell for row in rows for cell in map(build.cast, row, types)]
        stacked = exp.Select(expressions=[build.call("stack", build.number(len(rows)), *cells)])
        return build.select([exp.Star()], build.subquery(stacked, "listed"))

    def repeat_rows(self, query: exp.Select, times: int) -> Sql:
        """Hive refuses a cross join unless it is told otherwise."""
        numbers = exp.Explode(this=build.call("array", *map(build.number, range(times))))
        alias = exp.TableAlias(this=build.name("weir_copies"), columns=[build.name("n")])
        query.append("laterals", exp.Lateral(this=numbers, view=True, alias=alias))
        return build.column("weir_copies", "n")

    def from_googlesql(self, node: Sql) -> Sql:
        return googlesql.rewritten(node, is_spark=self.is_spark)

    def trim_any(self, trim: exp.Trim) -> Sql:
        """Hive's own trims only spaces."""
        if not trim.expression.is_string:
            return trim
        letters = "".join(rf"\x{{{ord(each):x}}}" for each in trim.expression.name)
        ends = {"LEADING": f"^[{letters}]+", "TRAILING": rf"[{letters}]+\z"}
        pattern = ends.get(trim.args.get("position") or "", "|".join(ends.values()))
        return build.call("regexp_replace", trim.this, build.text(pattern), build.text(""))

    def has_text(self, column: ColumnInfo) -> bool:
        return self.is_spark or column.kind not in NESTED

    def comparable(self, value: Sql, column: ColumnInfo) -> Sql:
        return super().comparable(value, column) if self.has_text(column) else value

    def window_key(self, value: Sql, column: ColumnInfo) -> Sql:
        if self.is_spark or not column.type_name.startswith("map"):
            return super().window_key(value, column)
        parts = [build.call(each, value) for each in ("size", "map_keys", "map_values")]
        return build.call("struct", *parts)  # Hive cannot sort maps.

    def exact_text(self, value: Sql, column: ColumnInfo) -> Sql:
        if not self.has_text(column):
            raise column.refusal(
                _("{column} is {type_name}, which Hive cannot turn into text. Name a field of it.")
            )
        if column.kind is Kind.BINARY:
            return build.call("hex", value)
        if column.kind is Kind.BOOLEAN:  # Hive writes capitals.
            return build.call("lower", self.as_text(value))
        if column.kind in NESTED:  # A cast writes ["a, b"] and ["a", "b"] alike.
            options = build.call("map", *map(build.text, _JSON_OPTIONS))
            return build.call("to_json", value, options)
        if column.type_name.startswith("char"):  # Spark pads it and Hive does not.
            return build.call("rtrim", self.as_text(value))
        return super().exact_text(value, column)

    def matches(self, text: Sql, pattern: str) -> Sql:
        # Only \n ends a line, and (?i) holds beyond ASCII.
        written = "(?du)" + regex.spelled_out(pattern)
        return exp.RegexpLike(this=text, expression=build.text(written))

    def not_a_number(self, value: Sql, column: ColumnInfo) -> Sql | None:
        if column.kind is not Kind.FLOAT:
            return None
        # In Hive NaN is not equal to itself, and there is no isnan().
        return build.compare(self.as_text(value), "=", build.text("NaN"))

    def aggregate(self, function: str, value: Sql, column: ColumnInfo) -> Sql:
        if function == "sum" and column.type_name == "bigint":  # It would wrap around or fail.
            value = build.cast(value, "DECIMAL(28, 0)")
        result = super().aggregate(function, value, column)
        if function == "sum" and column.kind is Kind.DECIMAL:  # One that overflows is NULL.
            is_empty = build.compare(exp.Count(this=value), "=", build.number(0))
            return _if_true(build.any_of(is_empty, build.negate(build.is_null(result))), result)
        return result


def _if_true(condition: Sql, value: Sql) -> Sql:
    """The value. The query fails if the condition does not hold."""
    return build.when(build.is_null(build.call("assert_true", condition)), value)
