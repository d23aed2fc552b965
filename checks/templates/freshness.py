from dataclasses import replace
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import ClassVar

from sqlglot import exp

from checks.base.columns import Kind
from checks.base.fields import Name, parameter
from checks.base.language import _, gettext_noop, ngettext
from checks.base.numbers import show
from checks.engines.connection import Row
from checks.measure.metrics import Expression, Metric, Reading
from checks.measure.segments import fetch_by_segment
from checks.sql import build
from checks.tables.rows import Rows
from checks.tables.time_survey import times_of
from checks.templates.base import Context, Template

# The clock of what wrote a row may be this far ahead of ours.
_CLOCK_SKEW = timedelta(minutes=15)
_MINUTES_IN = {gettext_noop("({number} days)"): 24 * 60, gettext_noop("({number} hours)"): 60}


class Freshness(Template):
    label = gettext_noop("Freshness")
    summary = gettext_noop("Minutes since the newest date or time in a column.")
    default_dimension = "freshness"
    default_alarm = ""
    can_be_grouped = True
    column_keys = ("column",)
    can_measure_the_past: ClassVar[bool] = False

    column: Name = parameter("column", gettext_noop("Date or time column"))
    include_future: bool = parameter(
        "switch", gettext_noop("Count times that are in the future"), default=False
    )
    end_of_day: bool = parameter(
        "switch", gettext_noop("A date stands for the end of its day"), default=False
    )

    def metric(self, rows: Rows) -> Metric:
        times = times_of(rows[self.column])

        def read(cell: object, count: int) -> Reading:
            newest = {} if cell is None else {"newest": times.read(cell).isoformat()}
            return Reading(None, count, newest)

        return Expression(exp.Max(this=build.when(times.is_real(), times.value)), read)

    def interpret(self, reading: Reading, context: Context) -> Reading:
        latest = context.now + _CLOCK_SKEW
        if not self.include_future and _is_after(reading, latest):
            reading = self._without_future(reading, context, latest)
        now = context.now.astimezone(UTC)
        if self.end_of_day and context.rows[self.column].info.kind is Kind.DATE:
            now -= timedelta(days=1)
        return _with_age(reading, now)

    def _without_future(self, reading: Reading, context: Context, latest: datetime) -> Reading:
        """A time that has not come yet says nothing of when the table was last written."""
        rows, column = context.rows, context.rows[self.column]
        times = times_of(column)
        is_past = build.both(times.is_real(), times.compare("<=", latest))
        items = [
            exp.Max(this=build.when(is_past, times.value)),
            build.count(times.compare(">", latest)),
        ]

        def corrected(before: Reading, row: Row) -> Reading:
            if row[0] is None:
                raise column.info.refusal(
                    _("Every time in {column} is in the future. Is the object's timezone right?")
                )
            newest = times.read(row[0]).isoformat()
            return replace(before, details={"newest": newest, "future_rows": int(row[1])})

        segments = dict(reading.segments)
        if group_by := [rows[name] for name in context.group_by]:
            found = fetch_by_segment(column.engine.fetch, rows.select(*items), group_by)
            ahead = (key for key in found if key in segments and _is_after(segments[key], latest))
            segments |= {key: corrected(segments[key], found[key]) for key in ahead}
        whole = corrected(reading, column.engine.fetch(rows.select(*items))[0])
        return replace(whole, segments=segments)

    def describe(self, reading: Reading) -> str:
        minutes = abs(Fraction(reading.value or 0))
        span = _("{minutes} minutes").format(minutes=show(minutes, decimals=1))
        for unit, length in _MINUTES_IN.items():
            if minutes >= 2 * length:
                span += " " + _(unit).format(number=show(minutes / length, decimals=1))
                break
        is_ahead = (reading.value or 0) < 0
        sentence = (
            _("The newest {column} is {span} in the future")
            if is_ahead
            else _("The newest {column} is {span} old")
        )
        found = sentence.format(column=self.column, span=span)
        if not (ahead := reading.details.get("future_rows")):
            return found
        return ngettext(
            "{found}, leaving out {count:,} row dated in the future",
            "{found}, leaving out {count:,} rows dated in the future",
            ahead,
        ).format(found=found, count=ahead)

    def suggested_name(self) -> str:
        return _("{column} fresh").format(column=self.column)


def _is_after(reading: Reading, moment: datetime) -> bool:
    return bool(reading.details) and datetime.fromisoformat(reading.details["newest"]) > moment


def _with_age(reading: Reading, now: datetime) -> Reading:
    segments = {key: _with_age(each, now) for key, each in reading.segments.items()}
    if not reading.details:
        return reading
    age = now - datetime.fromisoformat(reading.details["newest"])
    minutes = Fraction(age // timedelta(microseconds=1), 60_000_000)
    return replace(reading, value=minutes, segments=segments)
