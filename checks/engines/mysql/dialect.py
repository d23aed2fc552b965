"""Where the SQL of MySQL differs from the standard."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from ipaddress import IPv4Interface, IPv6Interface
from zoneinfo import ZoneInfo

from sqlglot import Dialect as SqlglotDialect
from sqlglot import exp

from checks.base.columns import PRINTED, TEMPORAL, ColumnInfo, Kind, Value
from checks.engines.dialect import Dialect
from checks.engines.mysql import instants
from checks.engines.mysql.syntax import exact_collation
from checks.sql import build, regex
from checks.sql.build import Sql

_BYTES = re.compile(r"\w*(binary|blob|geometry|point|linestring|polygon|vector)")
_LARGEST_DOUBLE = "1.7976931348623157e308"
_ZERO_DATE = re.compile(r"0000-00-00( 00:00:00(\.0+)?)?")


class MySQLDialect(Dialect):
    label = "MySQL"
    pure_functions = frozenset(
        """adddate addtime bin conv convert_tz crc32 field find_in_set from_days inet6_aton
        inet_aton inet_ntoa is_ipv4 is_ipv6 is_uuid json_contains json_contains_path json_depth
        json_length json_unquote json_valid makedate microsecond mid now oct octet_length ord
        period_add period_diff row sec_to_time std strcmp subdate subtime sysdate time_format
        time_to_sec timediff to_seconds unix_timestamp weekday yearweek""".split()
    )
    stored_types = Dialect.stored_types | {
        Kind.TEXT: "LONGTEXT CHARACTER SET utf8mb4",
        Kind.TIMESTAMP: "DATETIME(6)",
    }
    has_nan = False

    def __init__(self, sqlglot: SqlglotDialect, is_mariadb: bool) -> None:
        self.sqlglot, self._is_mariadb = sqlglot, is_mariadb

    def convert(self, written: str, column: ColumnInfo, zone: ZoneInfo) -> Value:
        if column.kind in TEMPORAL and _ZERO_DATE.fullmatch(written.strip()):
            return written.strip()
        if column.kind is Kind.TIME:  # It also holds lengths of time, of up to 838 hours.
            return replace(column, kind=Kind.INTERVAL).convert(written, zone)
        return super().convert(written, column, zone)

    def literal(self, value: Value, column: ColumnInfo) -> Sql:
        if isinstance(value, str) and column.kind is Kind.INSTANT:
            return build.number(0)
        if isinstance(value, timedelta):
            seconds = Decimal(value // timedelta(microseconds=1)).scaleb(-6)
            return build.call("SEC_TO_TIME", exp.Literal(this=f"{seconds:f}", is_string=False))
        if isinstance(value, IPv4Interface | IPv6Interface):
            return build.cast(build.text(str(value.ip)), column.type_name)
        if isinstance(value, datetime):
            if value.tzinfo:
                return instants.literal(value)
            return self.as_timestamp(build.text(str(value)))
        if isinstance(value, Decimal) and not value.is_finite():  # No column holds one.
            return exp.Literal(this="-" * value.is_signed() + _LARGEST_DOUBLE, is_string=False)
        if column.kind is Kind.FLOAT:
            return build.cast(build.text(str(value)), "FLOAT" if _is_single(column) else "DOUBLE")
        if column.kind is Kind.TIME:
            return build.cast(build.text(str(value)), "TIME(6)")
        return super().literal(value, column)

    def constant(self, value: Value | None, column: ColumnInfo) -> Sql:
        if isinstance(value, datetime) and value.tzinfo:
            return build.call("FROM_UNIXTIME", instants.literal(value))
        return super().constant(value, column)

    def is_written_as(self, value: Sql, column: ColumnInfo, written: str) -> Sql:
        if column.kind is not Kind.JSON:
            return super().is_written_as(value, column, written)
        return build.compare(value, "=", build.cast(build.text(column.as_json(written)), "JSON"))

    def json_field(self, value: Sql, column: ColumnInfo, path: Sequence[str]) -> Sql:
        if column.kind is Kind.TEXT:
            is_empty = build.compare(exp.Length(this=value), "=", build.number(0))
            value = build.when(is_empty, exp.Null(), value)
        found = build.call("JSON_EXTRACT", value, self.json_path(path))
        is_null = build.compare(build.call("JSON_TYPE", found), "=", build.text("NULL"))
        return build.when(is_null, exp.Null(), build.call("JSON_UNQUOTE", found))

    def as_text(self, value: Sql) -> Sql:
        return build.cast(value, "CHAR CHARACTER SET utf8mb4")

    def as_timestamp(self, value: Sql) -> Sql:
        return build.cast(value, "DATETIME(6)")

    def exact_text(self, value: Sql, column: ColumnInfo) -> Sql:
        if _BYTES.match(column.type_name):  # Bytes that are no UTF-8 would all read as "?".
            value = build.call("HEX", value)
        collation = exact_collation(self._is_mariadb)
        return exp.Collate(this=self.as_text(value), expression=exp.Var(this=collation))

    def comparable(self, value: Sql, column: ColumnInfo) -> Sql:
        if column.kind is Kind.INSTANT:
            return instants.seconds(value)
        return super().comparable(_as_number(value, column), column)

    def window_key(self, value: Sql, column: ColumnInfo) -> Sql:
        """A window sorts its rows, and a sort looks at a text's first kilobyte alone."""
        key = self.comparable(value, column)
        is_text = column.kind in PRINTED | {Kind.TEXT}
        return build.call("SHA2", key, build.number(256)) if is_text else key

    def compare_time(
        self, value: Sql, column: ColumnInfo, operator: str, moment: datetime, zone: ZoneInfo
    ) -> Sql:
        if column.kind is Kind.INSTANT:
            return instants.compare(value, operator, moment)
        return build.compare(value, operator, self.literal(moment, column))

    def wall_clock(self, value: Sql, column: ColumnInfo, zone: ZoneInfo) -> Sql:
        return instants.wall_clock(value, zone) if column.kind is Kind.INSTANT else value

    def matches(self, text: Sql, pattern: str) -> Sql:
        only_newline_ends_a_line = "" if self._is_mariadb else "(?d)"
        written = only_newline_ends_a_line + regex.spelled_out(pattern)
        return exp.RegexpLike(this=text, expression=build.text(written))

    def utf8_length(self, text: Sql) -> Sql:
        return build.call("OCTET_LENGTH", self.as_text(text))

    def from_googlesql(self, node: Sql) -> Sql:
        if isinstance(node, exp.TsOrDsToTime) or (type(node) is exp.Cast and node.is_type("time")):
            return build.call("TIME", node.this)  # A cast would drop the fraction of a second.
        # FROM_UNIXTIME follows the session's zone, where TIMESTAMP_SECONDS means UTC.
        calls = () if node.parent else node.find_all(exp.UnixToTime)
        if not all(call.meta.get("is_literal") for call in calls):
            node.set("this", node.this.copy())  # So that no part stands in two places.
            instants.put_in_utc(node)
        return node

    def trim_any(self, trim: exp.Trim) -> Sql:
        """MySQL's own takes the characters for one word."""
        pattern = regex.trimmed(trim.text("expression"), trim.text("position"))
        return build.call(
            "REGEXP_REPLACE", trim.this, build.text(f"(?-i){pattern}"), build.text("")
        )

    def not_a_time(self, value: Sql, column: ColumnInfo) -> Sql | None:
        """A date whose month or day is zero."""
        if column.kind not in TEMPORAL:
            return None
        return exp.Like(this=self.as_text(value), expression=build.text("%-00%"))

    def aggregate(self, function: str, value: Sql, column: ColumnInfo) -> Sql:
        result = super().aggregate(function, _as_number(value, column), column)
        if function == "sum" or not _is_single(column):
            return result
        # A FLOAT prints with six digits, which is right for 0.1 and wrong for 1234567.
        printed = self.as_text(build.cast(result, "FLOAT"))
        is_whole = build.compare(build.cast(printed, "FLOAT"), "=", result)
        return build.when(is_whole, build.cast(printed, "DOUBLE"), build.cast(result, "DOUBLE"))


def _is_single(column: ColumnInfo) -> bool:
    return column.type_name.startswith("float")


def _as_number(value: Sql, column: ColumnInfo) -> Sql:
    """A BIT would arrive as bytes, and a YEAR would equal its last two digits."""
    is_odd = column.type_name.startswith(("bit", "year"))
    return build.cast(value, "UNSIGNED") if is_odd else value
