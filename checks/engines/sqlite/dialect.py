"""Where the SQL of SQLite differs from the standard."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from zoneinfo import ZoneInfo

from sqlglot import exp
from sqlglot.dialects.sqlite import SQLite

from checks.base.columns import NUMERIC, TEMPORAL, ColumnInfo, Kind, Value
from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.dialect import Dialect
from checks.engines.sqlite.formats import as_globs
from checks.sql import build
from checks.sql.build import Sql

_TRUTHS = {1: "true t yes y on", 0: "false f no n off"}
_DATE_PARTS = {"YEAR": "%Y", "MONTH": "%m", "DAY": "%d", "HOUR": "%H", "MINUTE": "%M"}
_TIMESTAMPS = ("timestamp", "timestamptz", "datetime")
_FULL_TIMESTAMP = "0000-00-00 00:00:00.000000"


class WeirSQLite(SQLite):
    """Quotes names in backticks. In double quotes, an unknown column would be read as text."""

    class Tokenizer(SQLite.Tokenizer):
        IDENTIFIERS = ["`", '"', ("[", "]")]


class SQLiteDialect(Dialect):
    label = "SQLite"
    sqlglot = WeirSQLite()
    pure_functions = frozenset(
        """date datetime json_array_length json_each json_valid julianday octet_length printf quote
        strftime time total unixepoch""".split()
    )
    holds_any_value = True
    has_nan = has_instants = False

    def literal(self, value: Value, column: ColumnInfo) -> Sql:
        if isinstance(value, Decimal):
            digits = {"NaN": "'NaN'", "Infinity": "9e999", "-Infinity": "-9e999"}
            return exp.Literal(this=digits.get(str(value), f"{value:f}"), is_string=False)
        if isinstance(value, datetime):
            return build.text(value.replace(tzinfo=None).isoformat(" ", "microseconds"))
        if isinstance(value, time):
            return build.text(value.isoformat("microseconds"))
        if isinstance(value, date):
            return build.text(value.isoformat())
        if isinstance(value, bytes):
            return exp.HexString(this=value.hex())
        return super().literal(value, column)

    def json_field(self, value: Sql, column: ColumnInfo, path: Sequence[str]) -> Sql:
        asked = build.call("NULLIF", value, build.text("")), self.json_path(path)
        kind = build.call("json_type", *asked)
        is_truth = build.is_in(kind, [build.text("true"), build.text("false")])
        return build.when(is_truth, kind, self.as_text(build.call("json_extract", *asked)))

    def is_number(self, text: Sql) -> Sql:
        """To compare text with a number, SQLite converts it only if all of it is one."""
        return build.compare(build.cast(text, "NUMERIC"), "=", text)

    def numbers_in(self, text: Sql) -> list[tuple[Sql, Kind, str, int | None]]:
        number = build.when(self.is_number(text), build.cast(text, "NUMERIC"))
        return [(number, Kind.DECIMAL, "NUMERIC", None)]

    def as_timestamp(self, value: Sql) -> Sql:
        return _exact_time(value)

    def utf8_length(self, text: Sql) -> Sql:
        return exp.Length(this=build.cast(text, "BLOB"))

    def from_googlesql(self, node: Sql) -> Sql:
        """Times are compared as text, so the two sides must be written in one way."""
        if type(node) is exp.Cast and node.to.is_type(*_TIMESTAMPS):
            return _exact_time(node.this)
        if isinstance(node, exp.TsOrDsToTime) or (type(node) is exp.Cast and node.is_type("time")):
            time = node.this
            if time.is_string:
                time = exp.DPipe(this=build.text("2000-01-01 "), expression=time)
            return build.call("substr", _exact_time(time), build.number(12))
        sides = _compared_by(node)
        if any(side.is_type(*_TIMESTAMPS) for side in sides):
            for side in sides:
                side.replace(_exact_time(side.copy()))
        return node

    def date_part(self, extract: exp.Extract) -> Sql:
        if (layout := _DATE_PARTS.get(extract.name.upper())) is None:
            raise CheckError(_("SQLite has no EXTRACT({part} FROM ...).").format(part=extract.name))
        return build.cast(build.call("strftime", build.text(layout), extract.expression), "INTEGER")

    def timestamp_diff(self, diff: exp.TimestampDiff, unit_seconds: int) -> Sql:
        later, earlier = (
            build.call("round", build.call("julianday", _whole_seconds(end)) * 86400)
            for end in (diff.this, diff.expression)
        )
        seconds = later - earlier + (_fraction(diff.this) - _fraction(diff.expression))
        return build.cast(seconds / unit_seconds, "INTEGER")

    def moved(self, addition: Sql, step_seconds: int) -> Sql:
        seconds = exp.Paren(this=addition.expression) * step_seconds
        step = build.call("printf", build.text("%d seconds"), seconds)
        if _gives_a_date(addition):
            return build.call("date", addition.this, step)
        return _with_fraction(
            build.call("datetime", _whole_seconds(addition.this), step), addition.this
        )

    def moved_by_months(self, addition: Sql, step_months: int) -> Sql:
        start, months = addition.this, exp.Paren(this=addition.expression) * step_months
        step = build.call("printf", build.text("%d months"), months)
        last = map(build.text, ["1 months", "-1 days"])
        month_end = build.call("date", start, build.text("start of month"), step, *last)
        day = build.call("min", build.call("date", start, step), month_end)
        if _gives_a_date(addition):
            return day
        clock = build.call("strftime", build.text(" %H:%M:%S"), _whole_seconds(start))
        return _with_fraction(exp.DPipe(this=day, expression=clock), start)

    def random(self) -> Sql:
        """SQLite's own is any 64-bit integer."""
        low_bits = exp.BitwiseAnd(this=build.call("random"), expression=build.number(2**52 - 1))
        scale = exp.Literal(this=repr(2.0**-52), is_string=False)
        return exp.Mul(this=exp.Paren(this=low_bits), expression=scale)

    def as_text(self, value: Sql) -> Sql:
        """Any column may hold a blob, which may be no UTF-8."""
        is_blob = build.compare(build.call("typeof", value), "=", build.text("blob"))
        return build.when(is_blob, build.call("hex", value), super().as_text(value))

    def exact_text(self, value: Sql, column: ColumnInfo) -> Sql:
        if scale := re.match(r"(?i)(?:dec|num)\w* ?\(\d+, ?(\d\d?)\)", column.type_name):
            # The type's scale is not kept, so 1.50 is stored as 1.5.
            printed = build.call("printf", build.text(f"%.{scale[1]}f"), value)
            is_same = build.compare(build.cast(printed, "NUMERIC"), "=", value)
            return build.when(is_same, printed, self.as_text(value))
        if not (column.kind is Kind.TEXT and column.loose):
            return super().exact_text(value, column)
        return exp.Collate(this=build.cast(value, "TEXT"), expression=exp.Var(this="BINARY"))

    def comparable(self, value: Sql, column: ColumnInfo) -> Sql:
        if column.kind is Kind.DATE:  # Writers often add a midnight.
            written = build.when(_is_number(value), utc_text(value), value)
            return self.day(written, column)
        if column.kind is Kind.TIMESTAMP:
            return build.when(_is_absolute(value), utc_text(value), _padded(value))
        if column.kind is Kind.TIME:
            return _padded(value, _FULL_TIMESTAMP.partition(" ")[2])
        if column.kind is Kind.BOOLEAN:
            word = build.call("lower", value)
            for truth, words in _TRUTHS.items():
                is_so = build.is_in(word, list(map(build.text, words.split())))
                value = build.when(is_so, build.number(truth), value)
        return value if column.kind is Kind.BINARY else super().comparable(value, column)

    def is_in(self, value: Sql, column: ColumnInfo, listed: Sequence[Value], zone: ZoneInfo) -> Sql:
        as_written = super().is_in(value, column, listed, zone)
        if column.kind not in TEMPORAL:
            return as_written
        if column.kind is Kind.TIMESTAMP:
            in_utc = [_in_utc(each, zone) for each in listed if isinstance(each, datetime)]
            as_instants = super().is_in(value, column, in_utc, zone)
            as_written = build.when(_is_absolute(value), as_instants, as_written)
        digits = (re.sub(r"\D", "", str(each)) for each in listed)
        numbers = [
            build.number(int(form))
            for each in digits
            for form in {each, each.removesuffix("000000")}
        ]
        return build.any_of(as_written, build.is_in(value, numbers))

    def compare_time(
        self, value: Sql, column: ColumnInfo, operator: str, moment: datetime, zone: ZoneInfo
    ) -> Sql:
        in_utc = self.literal(_in_utc(moment, zone), column)
        return build.when(
            _is_absolute(value),
            build.compare(utc_text(value), operator, in_utc),
            build.compare(_padded(value), operator, self.literal(moment, column)),
        )

    def wall_clock(self, value: Sql, column: ColumnInfo, zone: ZoneInfo) -> Sql:
        if column.kind not in TEMPORAL:
            return value
        in_zone = build.call("weir_in_zone", utc_text(value), build.text(zone.key))
        spaced = build.replaced(value, {"T": " "})
        # What SQLite cannot read as a time stays as it is, so that it is noticed.
        return build.when(_is_absolute(value), build.call("coalesce", in_zone, value), spaced)

    def day(self, wall_clock: Sql, column: ColumnInfo) -> Sql:
        return build.call("substr", wall_clock, build.number(1), build.number(10))

    def matches(self, text: Sql, pattern: str) -> Sql:
        return as_globs(text, pattern) or super().matches(text, pattern)

    def not_a_number(self, value: Sql, column: ColumnInfo) -> Sql | None:
        if column.kind not in NUMERIC:
            return None
        return build.is_in(build.call("typeof", value), [build.text("text"), build.text("blob")])

    def not_a_time(self, value: Sql, column: ColumnInfo) -> Sql | None:
        """Text that SQLite cannot read as a time, or a number such as 20260131."""
        if column.kind is Kind.TIME:
            is_unread = build.is_null(build.call("time", value))
            return build.both(build.negate(build.is_null(value)), is_unread)
        if column.kind not in TEMPORAL:
            return None
        day = self.day(value, column)
        # Only with a modifier does date() turn 30 February into a day of March.
        is_iso = build.both(
            exp.Is(this=build.call("date", day, build.text("0 days")), expression=day),
            build.negate(build.is_null(build.call("julianday", value))),
        )
        is_digits = build.is_in(
            exp.Length(this=build.cast(value, "INTEGER")), [*map(build.number, (8, 14))]
        )
        is_counted = build.both(
            build.negate(is_digits), build.negate(build.is_null(utc_text(value)))
        )
        is_time = build.when(_is_number(value), is_counted, is_iso)
        return build.both(build.negate(build.is_null(value)), build.negate(is_time))

    def sums(self, value: Sql, column: ColumnInfo) -> list[tuple[Sql, int]]:
        """In two halves, as a sum of whole numbers fails beyond 64 bits."""
        high = exp.Div(
            this=build.cast(value, "INTEGER"), expression=build.number(2**32), typed=True
        )
        low = build.when(
            self.not_a_number(value, column) or exp.false(), value, value - high * 2**32
        )
        return [(build.call("sum", high), 2**32), (self.aggregate("sum", low, column), 1)]

    def aggregate(self, function: str, value: Sql, column: ColumnInfo) -> Sql:
        """SQLite would count text as 0. It sorts after every number, so the maximum shows it."""
        has_text = self.not_a_number(build.call("max", value), column) or exp.false()
        return build.when(has_text, build.text("text"), super().aggregate(function, value, column))


def _in_utc(moment: datetime, zone: ZoneInfo) -> datetime:
    try:
        return moment.replace(tzinfo=zone).astimezone(UTC)
    except OverflowError:
        return datetime.max if moment.year > 1 else datetime.min


def _is_number(value: Sql) -> Sql:
    return build.is_in(build.call("typeof", value), [build.text("integer"), build.text("real")])


def _is_absolute(value: Sql) -> Sql:
    """Whether the time is a number or ends in a zone, rather than being a wall-clock time."""
    return build.any_of(_is_number(value), exp.Glob(this=value, expression=build.text("*:*[-+Z]*")))


def utc_text(value: Sql, layout: str = "%Y-%m-%d %H:%M:%f000") -> Sql:
    """A number is a Julian day if it can be one, else seconds since 1970, else milliseconds.

    The modifier 'auto' does the same, but before SQLite 3.38 it gives NULL.
    """
    as_it_is = build.call("strftime", build.text(layout), value)
    seconds = build.when(
        _is_number(value), exp.Div(this=value, expression=exp.Literal.number("1000.0"), typed=True)
    )
    counted = (
        build.call("strftime", build.text(layout), each, build.text("unixepoch"))
        for each in (value, seconds)
    )
    return build.call("coalesce", as_it_is, *counted)


def _padded(value: Sql, full: str = _FULL_TIMESTAMP) -> Sql:
    """The time as text of one length. SQLite's own functions would round it to milliseconds."""
    spaced = build.replaced(value, {"T": " "})
    next_place = exp.Add(this=build.call("length", value), expression=build.number(1))
    padding = build.call("substr", build.text(full), next_place)
    return exp.DPipe(this=spaced, expression=padding)


def _exact_time(time: Sql) -> Sql:
    """In UTC, to the microsecond and without trailing zeros, so that it sorts rightly as text."""
    return _with_fraction(_whole_seconds(time), time)


def _fraction(time: Sql) -> Sql:
    """Of a second. SQLite's own functions keep milliseconds at most."""
    digits = build.call("substr", time.copy(), build.number(20), build.number(7))
    return build.cast(exp.DPipe(this=build.text("0"), expression=digits), "REAL")


def _whole_seconds(time: Sql) -> Sql:
    """It is read at the middle of its second, which no rounding can carry into another."""
    step = build.call("printf", build.text("%f seconds"), 0.499 - _fraction(time))
    return build.call("datetime", time.copy(), step)


def _with_fraction(whole_seconds: Sql, time: Sql) -> Sql:
    printed = build.call("printf", build.text("%.6f"), _fraction(time))
    digits = build.call("rtrim", build.call("substr", printed, build.number(2)), build.text(".0"))
    return exp.Paren(this=exp.DPipe(this=whole_seconds, expression=digits))


def _compared_by(node: Sql) -> list[Sql]:
    if isinstance(node, exp.Case) and node.this:
        return [node.this, *(branch.this for branch in node.args["ifs"])]
    if isinstance(node, exp.In) and (query := node.args.get("query")):
        selects = query.find_all(exp.Select)
        listed = (each for each in selects if each.parent_select is node.parent_select)
        items = [each.selects[0].unalias() for each in listed]
        return [] if any(item.is_star for item in items) else [node.this, *items]
    is_test = isinstance(node, exp.Predicate | exp.Nullif)
    if not is_test or isinstance(node, exp.Is | exp.Like | exp.SubqueryPredicate):
        return []
    return list(node.iter_expressions())


def _gives_a_date(addition: Sql) -> bool:
    has_a_time = addition.this.is_type(*_TIMESTAMPS)
    return isinstance(addition, exp.DateAdd | exp.DateSub) and not has_a_time
