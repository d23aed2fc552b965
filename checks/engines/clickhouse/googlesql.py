"""The parts of GoogleSQL that sqlglot turns into something else for ClickHouse, or nothing."""

from sqlglot import exp

from checks.base.errors import CheckError
from checks.base.language import _
from checks.sql import build, times
from checks.sql.build import Sql


def rewritten(node: Sql) -> Sql:
    times.cast_written_times(node)
    return _of_times(node) or _of_others(node) or node


def _of_others(node: Sql) -> Sql | None:
    if isinstance(node, exp.Div) and node.this.is_type("decimal"):  # It would keep the scale.
        return exp.Div(this=build.call("toFloat64", node.this), expression=node.expression)
    is_of_text = isinstance(node, exp.Cast) and node.this.is_type(*exp.DataType.TEXT_TYPES)
    if is_of_text and node.args["to"].is_type("date") and not _is_checked(node):
        return _read_date(node.this, "%Y-%m-%d", or_null=isinstance(node, exp.TryCast))
    if isinstance(node, exp.TryCast) and node.to.is_type("timestamp", "timestamptz"):
        return _timestamp(node.this)  # It would lose the fraction, and be in the server's zone.
    if isinstance(node, exp.Date) and not node.expressions:
        return build.cast(node.this, exp.DType.DATE)
    return None


def _is_checked(cast: Sql) -> bool:
    """A literal in a plain cast has been read by now."""
    return type(cast) is exp.Cast and bool(cast.this.is_string)


def _of_times(node: Sql) -> Sql | None:
    if isinstance(node, exp.TsOrDsToTime):
        raise CheckError(_("ClickHouse has no type for a time of day."))
    if times.is_read_in_its_zone(node):
        return _in_utc(node.copy())
    if isinstance(node, exp.CurrentTimestamp):
        return build.call("now64", build.number(6), build.text("UTC"))
    if isinstance(node, exp.CurrentDate):
        return build.call("toDate", build.call("now", build.text("UTC")))
    if isinstance(node, exp.TimestampDiff):
        length = _microseconds(node.this) - _microseconds(node.expression)
        return build.call("intDiv", length, build.number(times.MICROSECONDS_IN[_unit(node)]))
    if size := times.UNIX_UNITS.get(type(node)):
        count = _microseconds(node.this)
        return build.call("intDiv", count - (count.copy() % size + size) % size, build.number(size))
    if isinstance(node, exp.UnixToTime):
        size = 10 ** (6 - int(node.text("scale") or 0))
        count = build.call("toInt64", build.call("round", exp.Paren(this=node.this) * size))
        return build.call("fromUnixTimestamp64Micro", count, build.text("UTC"))
    if isinstance(node, exp.AtTimeZone):
        return _converted(node)
    return _of_parts(node)


def _of_parts(node: Sql) -> Sql | None:
    if isinstance(node, exp.Extract) and node.name.upper() in ("MILLISECOND", "MICROSECOND"):
        fraction = (_microseconds(node.expression) % 10**6 + 10**6) % 10**6
        size = times.MICROSECONDS_IN[node.name.upper()]
        return build.call("intDiv", fraction, build.number(size))
    if isinstance(node, exp.DateFromParts):
        parts = (build.call("toString", node.args[part]) for part in ("year", "month", "day"))
        return _read_date(build.call("concat_ws", build.text("-"), *parts), "%Y-%c-%e")
    if isinstance(node, exp.StrToDate):
        return _read_date(node.this, node.text("format"))
    if isinstance(node, exp.StrToTime):
        layout = build.text(node.text("format").replace("%M", "%i").replace("%B", "%M"))
        return build.call("parseDateTime64", node.this, layout, build.text("UTC"))
    if isinstance(node, exp.TimeToStr):  # Its %M is the month's name.
        layout = build.text(node.text("format").replace("%M", "%i"))
        return build.call("formatDateTime", _timestamp(node.this), layout)
    return None


def _converted(node: Sql) -> Sql:
    """An instant as a zone's clocks show it, or the other way round. Both stay in UTC."""
    zone, time = node.args["zone"], _timestamp(node.this)
    if node.this.to.is_type("timestamptz"):
        return _timestamp(build.call("toString", build.call("toTimeZone", time, zone)))
    return _in_utc(build.call("toDateTime64", build.call("toString", time), build.number(6), zone))


def _read_date(text: Sql, layout: str, *, or_null: bool = False) -> Sql:
    """A cast would read 30 February as 2 March."""
    function = "parseDateTime64OrNull" if or_null else "parseDateTime64"
    read = build.call(function, text, build.text(layout.replace("%B", "%M")), build.text("UTC"))
    return build.cast(read, exp.DType.DATE)


def _unit(node: Sql) -> str:
    return node.text("unit").upper()


def _timestamp(time: Sql) -> Sql:
    return build.cast(time, exp.DType.TIMESTAMP)


def _microseconds(time: Sql) -> Sql:
    return build.call("toUnixTimestamp64Micro", _timestamp(time))


def _in_utc(time: Sql) -> Sql:
    return build.call("toTimeZone", time, build.text("UTC"))
