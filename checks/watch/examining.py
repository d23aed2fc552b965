"""The findings of any one day of a table's totals."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property, partial
from statistics import median

import numpy as np

from checks.base.language import _
from checks.watch.finding import Finding, is_ignored
from checks.watch.judging import unfinished
from checks.watch.judging.alarms import Alarm, History
from checks.watch.judging.causes import Cause, causes
from checks.watch.measuring import Measured
from checks.watch.reading import arrival, budget
from checks.watch.reading.totals import Totals
from checks.watch.reading.values import Family
from checks.watch.reporting import locating
from checks.watch.reporting.reporter import Reporter, chart
from checks.watch.run import Run
from checks.watch.series.deriving import derive
from checks.watch.timeline import Timeline

_MOST_FINDINGS, _MOST_LOCATED = 20, 5


class Examiner:
    def __init__(self, run: Run, timeline: Timeline, measured: Measured) -> None:
        self._run, self._timeline, self._measured = run, timeline, measured
        self._families = {name: each.family for name, each in measured.columns.items()}
        self.reporter = Reporter(timeline.source, measured.columns, measured.shape.key)
        # The columns that the judged day's rows have yet to get their last values in.
        self.unfinished: list[str] = []

    def findings(self, place: int) -> list[Finding]:
        """Only the last day's are traced to a segment by a statement."""
        totals = self._measured.totals
        is_last = place == len(totals.days) - 1
        totals = totals.of_days(totals.days[: place + 1])
        if not totals.rows[-1]:
            return self._of_an_empty_day(totals)
        if unchanged := self._unchanged(totals):
            return [unchanged]
        alarms = self._alarms(totals.days)
        waiting = []
        if self._measured.is_read_at_once:
            waiting = unfinished.columns(alarms, totals, self._families, self._run.now)
        found = causes([each for each in alarms if each.subject.column not in waiting])
        if is_last:
            self.unfinished = waiting
            self._locate(found[:_MOST_LOCATED], totals)
        return [self.reporter.finding(cause, totals) for cause in found[:_MOST_FINDINGS]]

    @cached_property
    def _history(self) -> History:
        totals = self._measured.totals
        series = derive(totals, self._families)
        return History(totals.days, series, self._run.calendar, self._timeline.is_whole)

    def _alarms(self, days: Sequence[date]) -> list[Alarm]:
        trust, ignored = self._run.trust, self._run.settings.ignore
        return [
            each
            for each in self._history.alarms(len(days) - 1, partial(trust.distrusted, days))
            if not trust.excuses(each, days)
            and not is_ignored(
                ignored, each.measure.signal, each.subject.column, each.subject.segment
            )
        ]

    def _of_an_empty_day(self, totals: Totals) -> list[Finding]:
        day, is_whole = totals.days[-1], self._timeline.is_whole
        if not (is_whole or arrival.is_late(self._timeline.counts, day, self._run.calendar)):
            return []
        filled = {each: rows for each, rows in zip(totals.days, totals.rows, strict=True) if rows}
        usual = round(median(list(filled.values())[-28:]))
        message = _(
            "There are no rows for {day}. Expected about {rows:,}. The newest are of {newest}."
        )
        if is_whole:
            message = _("The table is empty. Expected about {rows:,} rows.")
        finding = Finding(
            signal="rows" if is_whole else "late",
            message=message.format(day=day, rows=usual, newest=max(filled)),
            is_invariant=True,
            chart=chart(totals.days, totals.rows),
            rule=self.reporter.rule(template="row_count", alarm="value < 1"),
        )
        return [finding]

    def _unchanged(self, totals: Totals) -> Finding | None:
        filled = np.flatnonzero(totals.rows).tolist()
        days = [totals.days[place] for place in filled]
        if not arrival.is_stale(days, totals.get("table").row("digest")[filled].tolist()):
            return None
        message = _(
            "The rows of {day} have the same counts and sums as those of {before}. "
            "Expected them to differ."
        )
        if self._timeline.is_whole:
            message = _("The table has not changed since the run for {before}. Expected a refresh.")
        return Finding(
            signal="unchanged",
            message=message.format(day=days[-1], before=days[-2]),
            is_invariant=True,
            chart=chart(totals.days, totals.rows),
            where=self.reporter.where(days[-1:]),
        )

    def _locate(self, found: Sequence[Cause], totals: Totals) -> None:
        """A count of the offending rows in each segment says more than the segments' series do."""
        by = [self._measured.columns[name] for name in self._measured.shape.segments]
        by = [each for each in by if each.family is not Family.OTHER]
        conditions = {
            cause.alarm: sql
            for cause in found
            if not cause.alarm.subject.segment and cause.alarm.subject.measure != "share"
            if (sql := self.reporter.offending(cause.alarm, totals))
        }
        if by and conditions:
            source, day = self._timeline.source, self._timeline.day
            percent = budget.sample_percent([self._timeline.counts[day]], len(by))
            located = locating.locate(source, day, percent, by, conditions)
            for cause in found:
                if cause.alarm in conditions:
                    cause.segment = located.get(cause.alarm)
