"""The parts of GoogleSQL that sqlglot turns into something else for Hive or Spark, or nothing."""

import re
from functools import cache

from sqlglot import exp, parse_one

from checks.base.errors import CheckError
from checks.base.language import _
from checks.sql import build
from checks.sql.build import Sql
from checks.sql.times import MICROSECONDS_IN, UNIX_UNITS

_MONTHS = {"MONTH": 1, "QUARTER": 3, "YEAR": 12}
_FIRST_MOMENT = "0001-01-01 00:00:00"
# How much of a timestamp's text each unit keeps.
_KEPT = {"YEAR": 4, "MONTH": 7, "QUARTER": 7, "DAY": 10, "HOUR": 13, "MINUTE": 16, "SECOND": 19}
_SECONDS = "CAST(CAST(:{} AS TIMESTAMP) AS DECIMAL(20, 6))"
_AS_TEXT = "CAST(:this AS STRING)"
# Hive reads 30 February as 2 March, so what it has read must print as what was written.
_UNPADDED = "REGEXP_REPLACE({}, '(?<![0-9])0+', '')"
_READ_DATE = f"""IF({_UNPADDED.format("CAST(CAST(:this AS DATE) AS STRING)")}
    = {_UNPADDED.format("TRIM(:this)")}, CAST(:this AS DATE), NULL)"""
_TEXT_CASTS = {
    exp.DType.DATE: _READ_DATE,
    exp.DType.BOOLEAN: "CASE LOWER(:this) WHEN 'true' THEN TRUE WHEN 'false' THEN FALSE END",
}


def rewritten(node: Sql, *, is_spark: bool) -> Sql:
    if isinstance(node, exp.TsOrDsToTime):
        raise CheckError(_("Hive and Spark have no type for a time of day."))
    found = _of_times(node, is_spark) or _of_text_and_numbers(node)
    return found or (None if is_spark else _for_hive_alone(node)) or node


def _of_text_and_numbers(node: Sql) -> Sql | None:
    if isinstance(node, exp.ByteLength):
        return build.call("OCTET_LENGTH", node.this)
    if isinstance(node, exp.IsInf):
        return _hive("(ABS(:this) = CAST('Infinity' AS DOUBLE))", this=node.this)
    if isinstance(node, exp.RegexpReplace) and node.args["replacement"].is_string:
        # Java writes a group as $1, and would read \1 as the digit.
        text = re.sub(r"\\(\d)|\\\\|\$", _java_replacement, node.text("replacement"))
        node.set("replacement", build.text(text))
    return None


def _java_replacement(found: re.Match[str]) -> str:
    return f"${found[1]}" if found[1] else found[0].replace("$", r"\$")


def _of_times(node: Sql, is_spark: bool) -> Sql | None:
    unit = node.text("unit").upper()
    if isinstance(node, exp.DateAdd | exp.DateSub | exp.TimestampAdd | exp.TimestampSub):
        return _moved(node, unit, is_spark)
    if isinstance(node, exp.TimestampDiff):
        seconds = f"({_SECONDS.format('this')} - {_SECONDS.format('expression')})"
        whole = f"(CAST({seconds} * 1000000 AS BIGINT) DIV {MICROSECONDS_IN[unit]})"
        return _hive(whole, **node.args)
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc) and unit in _KEPT:
        kept = _KEPT[unit]
        start = f"CONCAT(SUBSTR({_AS_TEXT}, 1, {kept}), '{_FIRST_MOMENT[kept:]}')"
        if unit == "QUARTER":
            start = f"ADD_MONTHS({start}, -((MONTH(:this) - 1) % 3))"
        type_name = "DATE" if isinstance(node, exp.DateTrunc) else "TIMESTAMP"
        return _hive(f"CAST({start} AS {type_name})", this=_as_timestamp(node.this))
    if isinstance(node, exp.AtTimeZone):
        function = "FROM_UTC" if node.this.to.is_type("timestamptz") else "TO_UTC"
        return build.call(f"{function}_TIMESTAMP", _as_timestamp(node.this), node.args["zone"])
    if microseconds := UNIX_UNITS.get(type(node)):
        per_second = 10**6 // microseconds
        return _hive(
            f"CAST(FLOOR({_SECONDS.format('this')} * {per_second}) AS BIGINT)", **node.args
        )
    if isinstance(node, exp.UnixToTime):
        size = 10 ** -int(node.text("scale") or 0)
        seconds = f"CAST(:this AS DECIMAL(19, 0)) * {size:f}" if size < 1 else ":this"
        return _hive(f"CAST(CAST({seconds} AS DECIMAL(20, 6)) AS TIMESTAMP)", **node.args)
    if isinstance(node, exp.Extract) and node.name.upper() in ("MILLISECOND", "MICROSECOND"):
        size = 10**6 // MICROSECONDS_IN[node.name.upper()]
        return _hive(f"FLOOR(PMOD({_SECONDS.format('expression')}, 1) * {size})", **node.args)
    if isinstance(node, exp.DateFromParts):
        parts = ", ".join(f"CAST(:{part} AS STRING)" for part in ("year", "month", "day"))
        return _hive(_READ_DATE, this=_hive(f"CONCAT_WS('-', {parts})", **node.args))
    return None


def _moved(node: Sql, unit: str, is_spark: bool) -> Sql:
    """ADD_MONTHS would drop the hours, and on Hive it keeps to the end of the month."""
    sign = 1 if isinstance(node, exp.DateAdd | exp.TimestampAdd) else -1
    start, steps = _as_timestamp(node.this), node.expression
    steps = exp.Literal.number(steps.name) if steps.is_string else steps
    if unit in _MONTHS:
        months = _hive(f"CAST(:steps * {sign * _MONTHS[unit]} AS INT)", steps=steps)
        moved: Sql = exp.TimestampAdd(this=start, expression=months, unit=exp.Var(this="MONTH"))
        if not is_spark:
            interval = exp.Interval(this=exp.Paren(this=months), unit=exp.Var(this="MONTH"))
            moved = exp.Paren(this=exp.Add(this=start, expression=interval))
    elif isinstance(node, exp.DateAdd | exp.DateSub):
        days = sign * MICROSECONDS_IN[unit] // MICROSECONDS_IN["DAY"]
        moved = build.call("DATE_ADD", start, _hive(f"CAST(:steps * {days} AS INT)", steps=steps))
    else:
        seconds = f"CAST(:steps AS DECIMAL(19, 0)) * {sign * MICROSECONDS_IN[unit] / 10**6:f}"
        moved = _hive(
            f"CAST({_SECONDS.format('this')} + {seconds} AS TIMESTAMP)", this=start, steps=steps
        )
    return build.cast(moved, "DATE") if isinstance(node, exp.DateAdd | exp.DateSub) else moved


def _for_hive_alone(node: Sql) -> Sql | None:
    if isinstance(node, exp.Cast) and node.this.is_type(*exp.DataType.TEXT_TYPES):
        template = _TEXT_CASTS.get(node.to.this)
        return _hive(template, this=node.this) if template else None
    if isinstance(node, exp.StrToDate | exp.StrToTime):
        read = build.cast(
            exp.StrToTime(this=node.this.copy(), format=node.args["format"]), "TIMESTAMP"
        )
        printed = exp.TimeToStr(this=read.copy(), format=node.args["format"].copy())
        is_same = f"LOWER({_UNPADDED.format(':printed')}) = LOWER({_UNPADDED.format(':this')})"
        checked = _hive(f"IF({is_same}, :read, NULL)", printed=printed, this=node.this, read=read)
        return build.cast(checked, "DATE") if isinstance(node, exp.StrToDate) else checked
    if isinstance(node, exp.Floor | exp.Ceil) and node.this.is_type("double"):
        return build.cast(node.copy(), "DOUBLE")
    if isinstance(node, exp.Predicate) and isinstance(node, exp.Binary | exp.Between):
        sides = list(node.iter_expressions())
        if any(side.is_type("double") for side in sides):  # Hive refuses BIGINT against DOUBLE.
            for side in sides:
                if side.is_type(*exp.DataType.INTEGER_TYPES):
                    side.replace(build.cast(side.copy(), "DOUBLE"))
    return None


def _as_timestamp(time: Sql) -> Sql:
    return build.cast(time.copy(), "TIMESTAMP")


def _hive(template: str, **parts: Sql) -> Sql:
    """HiveQL, in which `:name` stands for a part."""

    def fill(node: Sql) -> Sql:
        is_part = isinstance(node, exp.Placeholder)
        return exp.Paren(this=parts[node.name].copy()) if is_part else node

    return _parsed(template).transform(fill)


@cache
def _parsed(template: str) -> Sql:
    return parse_one(template, dialect="hive")
