"""The parts of GoogleSQL that sqlglot turns into something else for Trino, or nothing."""

from sqlglot import exp

from checks.sql import build, times
from checks.sql.build import Sql

_MOVES: dict[type[Sql], int] = {
    exp.DateAdd: 1,
    exp.TimestampAdd: 1,
    exp.DateSub: -1,
    exp.TimestampSub: -1,
}
_FRACTIONS = ("MILLISECOND", "MICROSECOND")


def rewritten(node: Sql) -> Sql:
    times.cast_written_times(node)
    if isinstance(node, exp.Cast) and node.to.is_type(
        "timestamp", "timestamptz", "datetime", "time"
    ):
        node.to.set("expressions", [exp.DataTypeParam(this=build.number(6))])  # Or it has 3 digits.
    return _of_times(node) or _of_parts(node) or node


def _of_times(node: Sql) -> Sql | None:
    unit = node.text("unit").upper()
    if times.is_read_in_its_zone(node):
        return build.call("at_timezone", node.copy(), build.text("UTC"))
    if sign := _MOVES.get(type(node)):
        steps = build.cast(node.expression, "BIGINT") * sign
        return build.call("date_add", build.text(unit), steps, node.this)
    if isinstance(node, exp.TimestampDiff):
        length = _microseconds(node.this) - _microseconds(node.expression)
        return _whole(length, times.MICROSECONDS_IN[unit])
    if size := times.UNIX_UNITS.get(type(node)):
        count = _microseconds(node.this)
        return _whole(count - (count.copy() % size + size) % size, size)
    if isinstance(node, exp.UnixToTime):
        count = build.cast(node.this, "DECIMAL(25, 6)") * 10 ** (9 - int(node.text("scale") or 0))
        return _timestamp(build.call("from_unixtime_nanos", count))
    if isinstance(node, exp.AtTimeZone):
        zone, time = node.args["zone"], node.this
        if time.to.is_type("timestamptz"):
            return _timestamp(build.call("at_timezone", time, zone))
        instant = build.call("with_timezone", _timestamp(time), zone)
        return _timestamp(build.call("at_timezone", instant, build.text("UTC")))
    return None


def _of_parts(node: Sql) -> Sql | None:
    if isinstance(node, exp.Extract) and node.name.upper() in _FRACTIONS:
        return _whole(_fraction(node.expression), times.MICROSECONDS_IN[node.name.upper()])
    if isinstance(node, exp.DateFromParts):
        parts = (build.cast(node.args[part], "VARCHAR") for part in ("year", "month", "day"))
        return build.cast(build.call("concat_ws", build.text("-"), *parts), "DATE")
    if isinstance(node, exp.TsOrDsToTime):
        return build.cast(node.this, "TIME(6)")
    return None


def _timestamp(time: Sql) -> Sql:
    return build.cast(time, "TIMESTAMP(6)")


def _fraction(time: Sql) -> Sql:
    """In microseconds, for which it has no function."""
    return build.cast(build.substring(build.cast(_timestamp(time), "VARCHAR"), -6), "BIGINT")


def _microseconds(time: Sql) -> Sql:
    second = build.call("date_trunc", build.text("second"), _timestamp(time.copy()))
    epoch = _timestamp(build.text("1970-01-01"))
    seconds = build.call("date_diff", build.text("second"), epoch, second)
    return exp.Paren(this=seconds * 10**6 + _fraction(time.copy()))


def _whole(count: Sql, size: int) -> Sql:
    """Divided, and cut towards zero."""
    quotient = exp.Div(this=exp.Paren(this=count), expression=build.number(size), typed=True)
    return exp.Paren(this=quotient)
