"""Where GoogleSQL differs from the standard."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from sqlglot import exp
from sqlglot.dialects.bigquery import BigQuery

from checks.base.columns import NESTED, ColumnInfo, Kind, Value
from checks.base.errors import QuotingError
from checks.base.language import _
from checks.engines.dialect import Dialect
from checks.sql import build
from checks.sql.build import Sql

# How many digits each has before the point, and after it.
_DECIMALS = {"NUMERIC": (29, 9), "BIGNUMERIC": (38, 38)}
_TO_TEXT = {"BYTES": "TO_HEX", "GEOGRAPHY": "ST_ASTEXT"}


class BigQueryDialect(Dialect):
    label = "BigQuery"
    sqlglot = BigQuery()
    pure_functions = frozenset(
        """array_first array_last array_reverse bit_count byte_length code_points_to_string
        edit_distance error farm_fingerprint float64 from_base32 from_base64 host ieee_divide int64
        ip_from_string json_keys json_keys_at_depth json_type json_value_array justify_days
        justify_hours justify_interval lax_bool lax_float64 lax_int64 lax_string net_func normalize
        parse_bignumeric parse_numeric range_bucket reg_domain safe_add safe_convert_bytes_to_string
        safe_func safe_ip_from_string safe_multiply safe_negate safe_subtract soundex st_area
        st_astext st_contains st_distance st_geogfromtext st_geogpoint st_isempty st_x st_y string
        to_base32 to_base64 to_code_points to_json""".split()
    )
    stored_types = {
        Kind.TEXT: "STRING",
        Kind.INTEGER: "INT64",
        Kind.FLOAT: "FLOAT64",
        Kind.TIMESTAMP: "DATETIME",
    }
    key_type = None
    is_columnar = True
    nan_is_largest = False
    reads_googlesql = True

    def render(self, tree: Sql, *, pretty: bool = False) -> str:
        for name in tree.find_all(exp.Identifier):
            if {"\\", "`"} & set(name.name):  # Either would move the end of a quoted name.
                raise QuotingError(
                    _("{engine} cannot have the name '{name}'.").format(
                        engine=self.label, name=name.name
                    )
                )
        return super().render(tree, pretty=pretty)

    def literal(self, value: Value, column: ColumnInfo) -> Sql:
        if isinstance(value, Decimal) and column.kind is not Kind.FLOAT:
            return _exact(value)
        if isinstance(value, datetime) and value.tzinfo and value.year not in (1, 9999):
            value = value.astimezone(UTC)  # An offset may have no seconds.
        if isinstance(value, timedelta):
            seconds = Decimal(value // timedelta(microseconds=1)).scaleb(-6)
            minutes, rest = divmod(abs(seconds), 60)
            length = f"{'-' * (seconds < 0)}{minutes // 60}:{minutes % 60}:{rest:f}"
            return build.cast(build.text(length), "INTERVAL")
        return super().literal(value, column)

    def is_written_as(self, value: Sql, column: ColumnInfo, written: str) -> Sql:
        if column.kind not in NESTED:
            return super().is_written_as(value, column, written)
        # JSON has no `=`. Parsing puts its keys in order.
        listed = build.call("TO_JSON_STRING", _parsed(build.text(column.as_json(written))))
        own = build.call("TO_JSON_STRING", build.call("TO_JSON", value))
        return build.only(build.compare(own, "=", listed), build.negate(build.is_null(value)))

    def json_field(self, value: Sql, column: ColumnInfo, path: Sequence[str]) -> Sql:
        if column.kind is Kind.TEXT:  # On text that is no JSON, they would find nothing.
            value = _parsed(exp.Nullif(this=value, expression=build.text("")))
        scalar = build.call("JSON_VALUE", value, self.json_path(path))
        whole = build.call("TO_JSON_STRING", build.call("JSON_QUERY", value, self.json_path(path)))
        nested = exp.Nullif(this=whole, expression=build.text("null"))
        return exp.Coalesce(this=scalar, expressions=[nested])

    def numbers_in(self, text: Sql) -> list[tuple[Sql, Kind, str, int | None]]:
        """A cast may name no digits, and NUMERIC has too few."""
        (exact, *_rest), inexact = super().numbers_in(text)
        exact.args["ifs"][0].args["true"].set("to", build.type_named("BIGNUMERIC"))
        return [(exact, Kind.DECIMAL, "BIGNUMERIC", 12), inexact]

    def repeat_rows(self, query: exp.Select, times: int) -> Sql:
        numbers = exp.Array(expressions=list(map(build.number, range(times))))
        alias = exp.TableAlias(columns=[build.name("weir_copy")])
        query.append(
            "joins", exp.Join(this=exp.Unnest(expressions=[numbers], alias=alias), kind="CROSS")
        )
        return exp.Column(this=build.name("weir_copy"))

    def exact_text(self, value: Sql, column: ColumnInfo) -> Sql:
        if column.kind is Kind.TEXT and column.loose:
            return build.call("COLLATE", value, build.text(""))
        if column.kind in NESTED:  # It would write a NULL as null.
            return build.only(
                build.call("TO_JSON_STRING", value), build.negate(build.is_null(value))
            )
        if function := _TO_TEXT.get(_bare_type(column)):
            return build.call(function, value)
        return super().exact_text(value, column)

    def float_key(self, value: Sql) -> Sql:
        """Adding 0 makes -0.0 the same as 0.0."""
        return self.as_text(exp.Add(this=value, expression=build.number(0)))

    def wall_clock(self, value: Sql, column: ColumnInfo, zone: ZoneInfo) -> Sql:
        if column.kind is not Kind.INSTANT:
            return value
        return build.call("DATETIME", value, build.text(zone.key))

    def aggregate(self, function: str, value: Sql, column: ColumnInfo) -> Sql:
        wider = {"INT64": "NUMERIC", "NUMERIC": "BIGNUMERIC"}.get(_bare_type(column))
        if function == "sum" and wider:
            value = build.cast(value, wider)
        return super().aggregate(function, value, column)


def _bare_type(column: ColumnInfo) -> str:
    return column.type_name.partition("(")[0].upper()


def _exact(number: Decimal) -> Sql:
    """Written bare, a number with a point is a float."""
    whole, _point, fraction = f"{number.copy_abs():f}".partition(".")
    if not fraction and abs(number) < 2**63:
        return exp.Literal(this=f"{number:f}", is_string=False)
    fitting = (
        name for name, (before, after) in _DECIMALS.items()
        if len(whole) <= before and len(fraction.rstrip("0")) <= after
    )  # fmt: skip
    return build.cast(build.text(f"{number:f}"), next(fitting, "FLOAT64"))


def _parsed(text: Sql) -> Sql:
    rounding = exp.Kwarg(this=exp.Var(this="wide_number_mode"), expression=build.text("round"))
    return build.call("PARSE_JSON", text, rounding)
