from fractions import Fraction
from typing import ClassVar

from checks.base.language import _, gettext_noop
from checks.measure.metrics import Computed, Metric, Reading, Trace
from checks.tables.rows import Rows
from checks.templates.base import Context, Template
from checks.time.patterns import has_time
from checks.watch.settings import WatchSettings


class Watch(WatchSettings, Template):
    label = gettext_noop("Watch")
    summary = gettext_noop("Breaks that no rule was written for, found from the table's own past.")
    default_dimension = "consistency"
    has_a_trend = False
    is_judged_on_no_rows: ClassVar[bool] = True
    can_measure_the_past: ClassVar[bool] = False
    finds_breaks = True
    # Correcting what Weir chose does not cut off the rule's history.
    not_measured = frozenset(WatchSettings.model_fields)

    def metric(self, rows: Rows) -> Metric:
        return self.metric_in(Context(rows, rows.at.replace(tzinfo=rows.zone), None))

    def metric_in(self, context: Context) -> Computed:
        times = [self.time_column] if self.time_column and not has_time(self.time_column) else []
        for name in (*times, *self.key, *self.segments):
            context.rows[name]

        def read(trace: Trace) -> Reading:
            from checks.watch.watching import watch

            found = watch(context.rows, self, context.memory, context.calendar, context.now, trace)
            details = found.details | ({"learning": found.learning} if found.learning else {})
            count = Fraction(len(found.findings))
            is_learning = bool(found.learning)
            return Reading(count, found.rows, details, is_learning=is_learning, totals=found.totals)

        return Computed(read)

    def describe(self, reading: Reading) -> str:
        details = reading.details
        if details["findings"]:
            first, *others = details["findings"]
            more = _(" Further findings: {count}.").format(count=len(others)) if others else ""
            return str(first["message"] + more).removesuffix(".")
        nothing = _("Nothing unusual in the {rows:,} rows of {day}")
        if reading.rows < 2:
            nothing = (
                _("Nothing unusual on {day}") if reading.rows else _("No rows were due for {day}")
            )
        if details["chosen"]["time_column"] is None:
            nothing = _("Nothing unusual in the table's {rows:,} rows")
        return str(details.get("learning") or nothing.format(rows=reading.rows, day=details["day"]))

    def suggested_name(self) -> str:
        return _("Watch")
