"""Where the SQL of PostgreSQL differs from the standard."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from zoneinfo import ZoneInfo

from sqlglot import exp
from sqlglot.dialects.postgres import Postgres

from checks.base.columns import NESTED, CannotHoldError, ColumnInfo, Kind, Value, infinite_time
from checks.engines.dialect import Dialect
from checks.sql import build, regex
from checks.sql.build import Sql

_USED_AS = {"money": "numeric", "oid": "bigint"}
_CHEAP = (exp.Collate, exp.Cast)


class PostgreSQLDialect(Dialect):
    label = "PostgreSQL"
    sqlglot = Postgres()
    pure_functions = frozenset(
        """acosd age array_dims array_fill array_lower array_ndims array_positions array_replace
        array_to_json array_upper asind atan2d atand broadcast cardinality convert_from
        convert_to cosd cotd daterange enum_first enum_last enum_range every family gcd
        generate_subscripts get_byte hostmask int4range int8range isempty isfinite
        json_array_elements json_array_elements_text json_array_length json_build_array
        json_build_object json_each json_each_text json_object_keys json_to_record
        json_to_recordset json_typeof jsonb_agg jsonb_array_elements jsonb_array_elements_text
        jsonb_array_length jsonb_build_array jsonb_build_object jsonb_each jsonb_each_text
        jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_object_keys
        jsonb_path_exists jsonb_path_match jsonb_path_query jsonb_path_query_array
        jsonb_path_query_first jsonb_pretty jsonb_set jsonb_strip_nulls jsonb_to_record
        jsonb_to_recordset jsonb_typeof lcm lower_inc lower_inf make_date make_timestamptz
        masklen min_scale netmask network num_nonnulls num_nulls numrange octet_length pg_typeof
        plainto_tsquery quote_ident quote_literal quote_nullable range_agg range_merge
        regexp_match regexp_matches regexp_split_to_array regexp_split_to_table row row_to_json
        scale sha224 sind statement_timestamp string_to_table tand timezone to_json to_jsonb
        to_tsquery to_tsvector transaction_timestamp trim_array trim_scale tsrange tstzrange
        upper_inc upper_inf""".split()
    )
    max_select_items = 1600
    sorts_keys = True
    has_anti_join = True

    def timestamp_diff(self, diff: exp.TimestampDiff, unit_seconds: int) -> Sql:
        later, earlier = (build.cast(end, "TIMESTAMPTZ") for end in (diff.this, diff.expression))
        seconds = exp.Extract(this=exp.Var(this="EPOCH"), expression=later - earlier)
        return build.cast(build.call("trunc", seconds / unit_seconds), "BIGINT")

    def usable(self, value: Sql, column: ColumnInfo) -> Sql:
        used_as = _USED_AS.get(column.type_name)
        return build.cast(value, used_as) if used_as else value

    def convert(self, written: str, column: ColumnInfo, zone: ZoneInfo) -> Value:
        if column.kind is Kind.DECIMAL:  # It has NaN and infinities, as a float does.
            with suppress(CannotHoldError):
                return column.convert(written, zone)
            return replace(column, kind=Kind.FLOAT).convert(written, zone)
        return infinite_time(written, column) or super().convert(written, column, zone)

    def literal(self, value: Value, column: ColumnInfo) -> Sql:
        if isinstance(value, bytes):
            return build.call("decode", build.text(value.hex()), build.text("hex"))
        if column.kind is Kind.INET:
            return build.cast(build.text(str(value)), "inet")
        if column.kind is Kind.DECIMAL and isinstance(value, Decimal) and not value.is_finite():
            return build.cast(build.text(str(value)), "numeric")
        return super().literal(value, column)

    def is_in(self, value: Sql, column: ColumnInfo, listed: Sequence[Value], zone: ZoneInfo) -> Sql:
        """An address that is listed without a mask is the same under any."""
        exactly = super().is_in(value, column, listed, zone)
        if column.kind is not Kind.INET:
            return exactly
        return build.any_of(
            exactly, super().is_in(self.bounded(value, column), column, listed, zone)
        )

    def is_written_as(self, value: Sql, column: ColumnInfo, written: str) -> Sql:
        is_own_syntax = column.kind is Kind.ARRAY and written.startswith("{")
        if column.kind in NESTED and not is_own_syntax:
            listed = build.cast(build.text(column.as_json(written)), "jsonb")
        elif written:
            typed = build.cast(build.text(written), column.type_name)
            listed = self.comparable(typed, column)
        else:
            raise column.cannot_hold(written)
        return build.compare(self.comparable(value, column), "=", listed)

    def json_field(self, value: Sql, column: ColumnInfo, path: Sequence[str]) -> Sql:
        if column.kind is Kind.TEXT:
            value = build.call("NULLIF", value, build.text(""))
        keys = map(build.text, path)
        return build.call("jsonb_extract_path_text", build.cast(value, "jsonb"), *keys)

    def comparable(self, value: Sql, column: ColumnInfo) -> Sql:
        if column.kind in NESTED:
            return build.call("to_jsonb", value)
        return super().comparable(value, column)

    def bounded(self, value: Sql, column: ColumnInfo) -> Sql:
        if column.kind is Kind.INET:  # Its own order goes by the mask before the host.
            return build.cast(build.call("host", value), "inet")
        return super().bounded(value, column)

    def utf8_length(self, text: Sql) -> Sql:
        return build.call("octet_length", build.call("convert_to", text, build.text("UTF8")))

    def exact_text(self, value: Sql, column: ColumnInfo) -> Sql:
        text = value if column.type_name == "text" else self.as_text(value)
        return exp.Collate(this=text, expression=build.name("C"))

    def matches(self, text: Sql, pattern: str) -> Sql:
        """The server builds an automaton for each row, with a state for each counted repeat.

        So a length is quicker, where the text costs nothing to read twice.
        """
        parts = list(text.find_all(exp.Func))
        is_cheap = isinstance(text, exp.Collate) and all(isinstance(p, _CHEAP) for p in parts)
        if not (is_cheap and (split := regex.split_count(pattern))):
            return self.matches_natively(text, regex.for_posix(pattern))
        uncounted, least, most = split
        length = build.call("length", text)
        fits: Sql = exp.Between(this=length, low=build.number(least), high=build.number(most))
        if least == most:
            fits = build.compare(length, "=", build.number(least))
        return exp.Paren(
            this=build.both(fits, self.matches_natively(text, regex.for_posix(uncounted)))
        )

    def matches_natively(self, text: Sql, pattern: str) -> Sql:
        return exp.RegexpLike(this=text, expression=build.text(pattern))

    def not_a_number(self, value: Sql, column: ColumnInfo) -> Sql | None:
        if column.kind is Kind.DECIMAL:
            return build.compare(value, "=", build.text(str(Decimal("NaN"))))
        return super().not_a_number(value, column)

    def count(self, condition: Sql) -> Sql:
        return exp.Filter(this=build.count(), expression=exp.Where(this=condition))

    def aggregate(self, function: str, value: Sql, column: ColumnInfo) -> Sql:
        if function == "sum" and column.type_name == "real":  # It would be added up in 4 bytes.
            value = self.as_double(value)
        return super().aggregate(function, value, column)

    def picks_values(self, value: Sql, one_in: int) -> Sql:
        hashed = build.call("hash_array", exp.Array(expressions=[value]))
        low_bits = exp.BitwiseAnd(this=hashed, expression=build.number(one_in - 1))
        return build.compare(exp.Paren(this=low_bits), "=", build.number(0))

    def text_hash(self, text: Sql) -> Sql:
        return build.call("hashtextextended", text, build.number(0))

    def distinct_bits(self, position: Sql) -> Sql:
        one, shift = build.cast(build.number(1), "BIGINT"), build.cast(position, "INT")
        bits = build.call("bit_or", exp.BitwiseLeftShift(this=one, expression=shift))
        return build.call("bit_count", build.cast(bits, "BIT(64)"))
