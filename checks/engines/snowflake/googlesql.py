"""The parts of GoogleSQL that sqlglot turns into something else for Snowflake, or nothing."""

from sqlglot import exp

from checks.base.columns import Kind
from checks.engines.snowflake import patterns
from checks.sql import build
from checks.sql.build import Sql

_UNIX_UNITS: dict[type[Sql], str] = {exp.UnixMillis: "MILLISECOND", exp.UnixMicros: "MICROSECOND"}
_NANOSECONDS_IN = {"MILLISECOND": 10**6, "MICROSECOND": 10**3}
_NOT_TEXT = (*exp.DataType.NUMERIC_TYPES, *exp.DataType.TEMPORAL_TYPES, exp.DType.BOOLEAN)


def rewritten(node: Sql) -> Sql:
    return _of_text(node) or _of_times(node) or _of_numbers(node) or node


def whole_units(diff: exp.TimestampDiff, unit_microseconds: int) -> Sql:
    """Snowflake's own counts the boundaries that are crossed."""
    apart = build.call("DATEDIFF", exp.var("MICROSECOND"), diff.expression, diff.this)
    return exp.IntDiv(this=apart, expression=build.number(unit_microseconds))


def _of_text(node: Sql) -> Sql | None:
    if isinstance(node, exp.RegexpExtract | exp.RegexpExtractAll | exp.RegexpReplace):
        if node.expression.is_string:
            node.set("expression", build.text(patterns.for_parts(node.expression.name)))
    elif isinstance(node, exp.Column) and node.meta.get("loose") and _needs_plain_text(node):
        return build.call("COLLATE", node.copy(), build.text(""))
    return None


def _needs_plain_text(column: Sql) -> bool:
    """IN and many functions refuse a collation, and the others would follow it."""
    user = column.find_ancestor(exp.Predicate, exp.Func, exp.Select)
    if isinstance(user, exp.Select):
        return bool(user.find_ancestor(exp.In))
    is_plain = isinstance(user, exp.Anonymous) and user.name == "COLLATE"
    # A test for equality has an exact one beside it, and lets Snowflake skip data.
    return user is not None and not (is_plain or isinstance(user, exp.EQ | exp.Is))


def _of_times(node: Sql) -> Sql | None:
    column = node.meta.get("column")
    if column and column.kind is Kind.INSTANT and _is_an_argument(node):
        # A function would read a TIMESTAMP_TZ on the clock of its own offset, and not in UTC.
        return build.cast(node.copy(), "TIMESTAMP_LTZ")
    if isinstance(node, exp.AtTimeZone):
        zone, time = node.args["zone"], node.this
        if time.to.is_type("timestamptz"):  # The result is the same moment, with another offset.
            return build.cast(build.call("CONVERT_TIMEZONE", zone, time), "TIMESTAMP_NTZ")
        return build.call("CONVERT_TIMEZONE", zone, build.text("UTC"), time)
    if unit := _UNIX_UNITS.get(type(node)):
        epoch = build.cast(build.text("1970-01-01 00:00:00"), "TIMESTAMP_LTZ")
        return build.call("DATEDIFF", exp.var(unit), epoch, node.this)
    if isinstance(node, exp.Extract) and (size := _NANOSECONDS_IN.get(node.name.upper())):
        fraction = build.call("DATE_PART", exp.var("NANOSECOND"), node.expression)
        return _quotient(fraction, build.number(size))
    if isinstance(node, exp.TimestampDiff) and node.text("unit").upper() == "MILLISECOND":
        return _of_numbers(whole_units(node, 1000))
    return None


def _of_numbers(node: Sql) -> Sql | None:
    if isinstance(node, exp.IntDiv):
        return _quotient(node.this, node.expression)
    if isinstance(node, exp.IsNan):
        return exp.Paren(this=build.compare(_double(node.this), "=", _double(build.text("NaN"))))
    if isinstance(node, exp.IsInf):
        return exp.Paren(this=exp.Abs(this=node.this).eq(_double(build.text("inf"))))
    if isinstance(node, exp.TryCast) and not node.this.is_type(*_NOT_TEXT):
        # It takes only text, so sqlglot writes a plain cast unless it is sure of the type.
        return exp.TryCast(this=build.cast(node.this, "VARCHAR"), to=node.to, requires_string=True)
    if isinstance(node, exp.Div | exp.SafeDivide | exp.Avg) and not node.is_type("decimal"):
        # A quotient of whole numbers has only six decimals.
        value = node.this.expressions[0] if isinstance(node.this, exp.Distinct) else node.this
        value.replace(_double(value.copy()))
    return None


def _quotient(dividend: Sql, divisor: Sql) -> Sql:
    """Without its fraction. Division rounds, so the remainder is taken off first."""
    dividend, divisor = exp.Paren(this=dividend), exp.Paren(this=divisor)
    whole = exp.Sub(this=dividend, expression=build.call("MOD", dividend.copy(), divisor.copy()))
    return build.cast(exp.Div(this=exp.Paren(this=whole), expression=divisor), "BIGINT")


def _is_an_argument(node: Sql) -> bool:
    """Elsewhere it keeps its name, and lets Snowflake skip data."""
    parent = node.parent
    while isinstance(parent, exp.Paren):
        parent = parent.parent
    return isinstance(parent, exp.Func) and not isinstance(parent, exp.Connector)


def _double(value: Sql) -> Sql:
    return build.cast(value, exp.DType.DOUBLE)
