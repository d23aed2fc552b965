"""One run of watch on one table, from choosing what to read to the findings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from checks.base.language import _, first_few
from checks.measure.metrics import Trace
from checks.tables.rows import Rows
from checks.time.calendars import Calendar
from checks.watch.finding import Finding, is_ignored
from checks.watch.judging.alarms import History
from checks.watch.judging.causes import Cause, causes
from checks.watch.reading import arrival, budget, choices
from checks.watch.reading.days import DAY, days_until, open_days
from checks.watch.reading.json_keys import outlined
from checks.watch.reading.statements import Measurement, Source
from checks.watch.reading.totals import Totals
from checks.watch.reading.values import Family, watched
from checks.watch.remembering import changes
from checks.watch.remembering.state import Reported, Shape, State
from checks.watch.remembering.trust import Trust
from checks.watch.reporting import offenders
from checks.watch.reporting.reporter import Reporter, chart
from checks.watch.series.deriving import derive
from checks.watch.settings import Memory, WatchSettings

_REPLAYED_DAYS = 30
_MOST_FINDINGS, _MOST_LOCATED = 20, 5
# On a first run, a gap this short may be the table's usual delay.
_DOUBTFUL_GAP = 3


@dataclass(frozen=True)
class Outcome:
    findings: list[Finding]
    rows: int
    # Why the day could not be judged yet, if it could not.
    learning: str
    details: dict[str, Any]
    # For a server to keep. None without one.
    totals: bytes | None


def watch(
    rows: Rows,
    settings: WatchSettings,
    memory: Memory | None,
    calendar: Calendar,
    now: datetime,
    trace: Trace,
) -> Outcome:
    """Judge the day of `rows`, or an earlier one if the table is usually late."""
    with np.errstate(all="ignore"):  # A day with no figure is NaN.
        return _Run(rows.of_every_period(), settings, memory, calendar, now, trace).outcome()


class _Run:
    def __init__(
        self,
        rows: Rows,
        settings: WatchSettings,
        memory: Memory | None,
        calendar: Calendar,
        now: datetime,
        trace: Trace,
    ) -> None:
        self.rows, self.settings, self.calendar, self.trace = rows, settings, calendar, trace
        self.is_remembered, self.memory = memory is not None, memory or Memory()
        self.state = State.from_bytes(memory.totals) if memory and memory.totals else State()
        self.notes = self.state.notes
        self.trust = Trust(self.notes, self.memory)
        self.date, self.today = rows.at.date(), now.astimezone(rows.zone).date()
        # A run for an earlier date than the last teaches nothing about the table as it is now.
        self.is_newest = self.date >= max(self.notes.gaps, default=self.date)
        skipped = {name.casefold() for name in settings.skip_columns}
        self.types = {
            name: info.type_name
            for name, info in rows.table.columns.items()
            if name.casefold() not in skipped
        }
        self.left_out: list[str] = []

    def outcome(self) -> Outcome:
        self._choose_days()
        self.day = self._judged_day()
        self.columns = {name: watched(self.rows, name, self.source.days) for name in self._names()}
        rewritten = self._rewritten_days()
        self.totals = self._measured(rewritten)
        self.reporter = Reporter(self.source, self.columns, self._shape().key)
        self.history = self._history()
        learning = self._why_learning()
        found = [*self._changed_columns(), *self._rewriting(rewritten)]
        if not learning:
            found += self._of_day(len(self.totals.days) - 1, is_located=True)
        found = self._kept(found, self.day)
        details = self._details(found)
        self._remember(found, rewritten)
        totals = self.state.as_bytes() if self.is_remembered else None
        return Outcome(
            found, self.counts.get(self.day, 0), "" if found else learning, details, totals
        )

    # What to read

    def _choose_days(self) -> None:
        """Sets `source` and `counts`. A choice stands while its settings and columns do."""
        notes, settings, given = self.notes, self.settings, self._given_time_column()
        under = repr((given, settings.whole_table))
        before = notes.time_column
        is_gone = before is not None and not set(choices.columns_of(before)) <= {
            *self.rows.table.nameable
        }
        is_open = (
            notes.settings != under
            or is_gone
            or (before is None and len(self.state.totals.days) < 2)
        )
        if is_open:
            clock = choices.Clock(given)
            if not (given or settings.whole_table):
                clock = choices.choose_clock(self.rows, self.date, self.trace)
            notes.settings, notes.time_column, notes.delay_days = (
                under,
                clock.time_column,
                clock.delay_days,
            )
        self._count()
        if (
            is_open
            and not given
            and notes.time_column
            and not choices.is_a_feed(self.counts, self.date)
        ):
            notes.time_column = None
            self._count()
        if notes.time_column != before:
            self.state.totals, notes.shape, notes.counts, notes.gaps = Totals(), None, {}, {}

    def _given_time_column(self) -> str | None:
        selection = self.rows.selection
        if self.settings.whole_table or self.settings.time_column:
            return self.settings.time_column
        if selection.window:
            return selection.window.column
        has_periods = selection.period is not None
        return (
            choices.as_time_column({"partition": selection.partition}, self.rows)
            if has_periods
            else None
        )

    def _count(self) -> None:
        days = open_days(self.rows, self.notes.time_column, self.date)
        self.source = Source(self.rows, days, self.trace)
        if not days.columns:
            self.counts = self.source.count([self.date])
            return
        known = self.notes.counts
        longer = min(
            (self.date - (self.memory.open_since or self.date)).days, budget.DAYS_OF_A_BREAK
        )
        length = budget.DAYS + max(longer, 0) + self._delay()
        if known and arrival.is_sparse(known, max(known)):
            length = budget.DAYS_OF_A_SPARSE_TABLE
        # Rows of later days show that a table which is usually late has got past this one.
        last = self.date + self._delay() * DAY
        self.counts = self.source.count(days_until(last, length + self._delay()))
        if not known and arrival.is_sparse(self.counts, self.date):
            self.counts = self.source.count(days_until(last, budget.DAYS_OF_A_SPARSE_TABLE))

    def _delay(self) -> int:
        given = self.settings.delay_days
        return self.notes.delay_days if given is None else given

    def _judged_day(self) -> date:
        notes, gap = self.notes, arrival.gap(self.counts, self.date)
        if self.is_newest:
            notes.gaps[self.date] = gap or 0
        if not self.source.days.columns:
            return self.date
        if gap is not None and not arrival.is_sparse(self.counts, self.date):
            notes.delay_days = arrival.learned_delay(notes.delay_days, notes.gaps)
            late = [
                (day, each)
                for day, found in notes.reported.items()
                for each in found
                if each.signal == "late"
            ]
            if (
                late
                and self.trust.is_normal(*max(late, key=lambda pair: pair[0]))
                and max(day for day, _each in late) == max(notes.reported)
            ):
                notes.delay_days = max(notes.delay_days, min(gap, arrival.LONGEST_DELAY))
        has_moved_on = self._delay() and self.counts.get(self.date + self._delay() * DAY)
        return self.date if has_moved_on else self.date - self._delay() * DAY

    def _names(self) -> list[str]:
        chosen = [
            self.rows[name].info.name for name in (*self.settings.key, *self.settings.segments)
        ]
        names = list(self.types)
        kept = set(
            list(dict.fromkeys([*self.source.days.columns, *chosen, *names]))[: budget.MOST_COLUMNS]
        )
        if others := [name for name in names if name not in kept]:
            self.left_out.append(
                _("Only the names and types of {count:,} columns are watched: {columns}.").format(
                    count=len(others), columns=first_few(others)
                )
            )
        return [name for name in dict.fromkeys([*names, *chosen]) if name in kept]

    def _shape(self) -> Shape:
        shape, settings = self.notes.shape or Shape(), self.settings
        key = [self.rows[name].info.name for name in settings.key]
        segments = [self.rows[name].info.name for name in settings.segments]
        return Shape(
            listed=[*shape.listed, *(name for name in segments if name not in shape.listed)],
            documents=shape.documents,
            key=key or (shape.key if set(shape.key) <= set(self.columns) else []),
            segments=segments or [name for name in shape.segments if name in self.columns],
        )

    def _measured(self, rewritten: Sequence[date]) -> Totals:
        """The totals of the judged day and its history. Only new or changed days are read."""
        notes, stored, is_whole = self.notes, self.state.totals, not self.source.days.columns
        days = [
            *[day for day in stored.days if day < self.day][
                -budget.DAYS - budget.DAYS_OF_A_BREAK :
            ],
            self.day,
        ]
        if not is_whole:
            days = arrival.history(self.counts, self.day, self.memory.open_since)
        counts = (
            {self.day: self.counts[self.day]} if is_whole else {d: self.counts[d] for d in days}
        )
        is_young = np.count_nonzero(stored.rows) <= (0 if is_whole else arrival.FEWEST_DAYS)
        columns = list(self.columns.values())
        is_changed = any(notes.types.get(name) != self.types.get(name) for name in self.columns)
        before = notes.measured_as
        if notes.shape is None or is_young or is_changed:
            shape = choices.choose_shape(self.source, columns, counts)
            # With the newest day broken, the key and the segments are better left as they were.
            notes.shape = (
                shape
                if is_young or not notes.shape
                else notes.shape.model_copy(
                    update={
                        name: sorted(
                            {
                                *getattr(notes.shape, name),
                                *(set(getattr(shape, name)) - set(notes.types)),
                            }
                        )
                        for name in ("listed", "documents")
                    }
                )
            )
        shape = self._shape()
        for name in set(shape.documents) & set(self.columns):
            self.columns[name] = outlined(self.columns[name])
        notes.measured_as = repr((shape.key, shape.segments))
        if (is_young or before != notes.measured_as) and not is_whole:
            stored = Totals()
        elif before != notes.measured_as:
            stored = stored.without_keys()
        retyped = {
            name
            for name in self.columns
            if notes.types.get(name, self.types.get(name)) != self.types.get(name)
        }
        stored = stored.of_figures(
            lambda figure: figure.column not in retyped or figure.name == "exact"
        )
        known = dict(zip(stored.days, stored.rows.tolist(), strict=True))
        wanted = {
            day: count
            for day, count in counts.items()
            if day == self.day
            or day not in known
            or (day not in rewritten and self._was_repaired(day, known[day]))
        }
        within = budget.newest_within(wanted, budget.MOST_EARLIER_ROWS + wanted[self.day])
        if len(within) < len(wanted):
            self.left_out.append(
                _("The days before {day} hold too many rows to be read.").format(day=within[0])
            )
        read = {day: wanted[day] for day in within if wanted[day] or day == self.day}
        measurement = Measurement(self.source, list(self.columns.values()), read)
        self.left_out += measurement.left_out(shape.key)
        stored = stored.updated(measurement.totals(shape.listed, shape.key, shape.segments))
        later = [day for day in stored.days if day > self.day]
        self.state.totals = stored.of_days([*days, *later]) if self.is_remembered else stored
        return stored if stored.days == days else stored.of_days(days)

    def _was_repaired(self, day: date, rows: float) -> bool:
        """A day that alarmed, or was empty, and whose rows have changed since."""
        was_broken = not rows or bool(self.notes.reported.get(day))
        return was_broken and abs(self.counts[day] - rows) > 1e-6 * rows

    # Judging

    def _history(self) -> History | None:
        if np.count_nonzero(self.totals.rows) < 2:
            return None
        families = {name: each.family for name, each in self.columns.items()}
        series = derive(self.totals, families)
        return History(self.totals.days, series, self.calendar, not self.source.days.columns)

    def _why_learning(self) -> str:
        earlier = int(np.count_nonzero(self.totals.rows[:-1]))
        if not self.source.days.columns:
            if earlier:
                return ""
            if self.is_remembered:
                return _("The table is watched whole, and there is no earlier run to compare with")
            return _("The table is not filled day by day, so only a server can watch it")
        if earlier < arrival.FEWEST_DAYS:
            return _("Watching needs {needed} earlier days with rows, and there are {days}").format(
                needed=arrival.FEWEST_DAYS, days=earlier
            )
        is_first = (
            self.is_remembered and len(self.notes.gaps) == 1 and self.settings.delay_days is None
        )
        is_recent = (self.today - self.date).days <= 1 and not self._delay()
        if (
            is_first
            and is_recent
            and 0 < (arrival.gap(self.counts, self.day) or 0) <= _DOUBTFUL_GAP
            and arrival.is_late(self.counts, self.day, self.calendar)
        ):
            return _(
                "There are no rows for {day} yet. The next run will tell if that is usual"
            ).format(day=self.day)
        return ""

    def _of_day(self, place: int, *, is_located: bool = False) -> list[Finding]:
        days = self.totals.days[: place + 1]
        totals = self.totals if len(days) == len(self.totals.days) else self.totals.of_days(days)
        if not totals.rows[-1]:
            return list(self._of_an_empty_day(totals))
        if unchanged := self._unchanged(totals):
            return [unchanged]
        alarms = (
            self.history.alarms(place, partial(self.trust.distrusted, days)) if self.history else []
        )
        alarms = [
            each
            for each in alarms
            if not self.trust.excuses(each, days)
            and not is_ignored(
                self.settings.ignore, each.measure.signal, each.subject.column, each.subject.segment
            )
        ]
        found = causes(alarms)[:_MOST_FINDINGS]
        if is_located:
            self._locate(found, totals)
        return [self.reporter.finding(cause, totals) for cause in found]

    def _of_an_empty_day(self, totals: Totals) -> Iterator[Finding]:
        day, is_whole = totals.days[-1], not self.source.days.columns
        if not (is_whole or arrival.is_late(self.counts, day, self.calendar)):
            return
        filled = [(each, rows) for each, rows in zip(totals.days, totals.rows, strict=True) if rows]
        usual = round(median(rows for _day, rows in filled[-28:]))
        message = _(
            "There are no rows for {day}. Expected about {rows:,}. The newest are of {newest}."
        )
        if is_whole:
            message = _("The table is empty. Expected about {rows:,} rows.")
        yield Finding(
            signal="rows" if is_whole else "late",
            message=message.format(day=day, rows=usual, newest=filled[-1][0]),
            is_invariant=True,
            chart=self._rows_chart(totals),
            rule=self.reporter.rule(template="row_count", alarm="value < 1"),
        )

    def _rows_chart(self, totals: Totals) -> dict[str, list[Any]]:
        none = np.full(len(totals.days), np.nan)
        return chart(totals.days, {"values": totals.rows, "low": none, "high": none})

    def _unchanged(self, totals: Totals) -> Finding | None:
        is_filled = totals.rows > 0
        days = [day for day, has_rows in zip(totals.days, is_filled, strict=True) if has_rows]
        if not arrival.is_stale(days, totals.get("table").row("digest")[is_filled].tolist()):
            return None
        message = _(
            "The rows of {day} have the same counts and sums as those of {before}. "
            "Expected them to differ."
        )
        if not self.source.days.columns:
            message = _("The table has not changed since the run for {before}. Expected a refresh.")
        return Finding(
            signal="unchanged",
            message=message.format(day=days[-1], before=days[-2]),
            is_invariant=True,
            chart=self._rows_chart(totals),
            where=self.reporter.where(days[-1:]),
        )

    def _locate(self, found: Sequence[Cause], totals: Totals) -> None:
        """A count of the offending rows in each segment says more than the segments' series do."""
        by = [self.columns[name] for name in self._shape().segments]
        by = [each for each in by if each.family is not Family.OTHER]
        unplaced = [
            cause
            for cause in found[:_MOST_LOCATED]
            if not cause.alarm.subject.segment and cause.alarm.subject.measure != "share"
        ]
        conditions = {
            cause.alarm: sql
            for cause in unplaced
            if (sql := self.reporter.offending(cause.alarm, totals))
        }
        if by and conditions:
            percent = budget.sample_percent([self.counts[self.day]], len(by))
            located = offenders.locate(self.source, self.day, percent, by, conditions)
            for cause in unplaced:
                if cause.alarm in conditions:
                    cause.segment = located.get(cause.alarm)

    # What a server remembers

    def _changed_columns(self) -> Iterator[Finding]:
        notes = self.notes
        if self.trust.is_accepted(("dropped", "retyped"), self.day):
            notes.accepted_types = notes.types
        skipped = {name.casefold() for name in self.settings.skip_columns}
        accepted = {
            name: each
            for name, each in notes.accepted_types.items()
            if name.casefold() not in skipped
        }
        if self.trust.is_accepted(("added",), self.day) or self.day > max(
            notes.reported, default=self.day
        ):
            # A new column does no harm, and is reported once.
            is_renaming = any(name not in self.types for name in accepted)
            accepted = accepted if is_renaming else notes.types | accepted
        notes.accepted_types = accepted or self.types
        return changes.of_columns(notes.accepted_types, self.types)

    def _rewritten_days(self) -> list[date]:
        notes = self.notes
        if not (self.source.days.columns and self.is_newest):
            return []
        if self.trust.is_accepted(("rewritten",), self.day):
            notes.counts = notes.seen_counts
        changed = changes.changed_days(notes.counts, self.counts, self.day)
        # A day that alarmed is meant to be loaded again.
        changed = {
            day: share
            for day, share in changed.items()
            if not any(each.signal != "rewritten" for each in notes.reported.get(day, ()))
        }
        earlier = {day: share for day, share in notes.changes.items() if day < self.day}
        found = changes.rewritten_days(changed, earlier)
        if not found or self.trust.is_accepted(("rewritten",), self.day):
            notes.changes[self.day] = max(map(abs, changed.values()), default=0)
        return found

    def _rewriting(self, days: list[date]) -> Iterator[Finding]:
        if days:
            shown = sorted(
                day for day in self.notes.counts if day in self.counts and day < self.day
            )[-budget.DAYS :]
            before, now = (
                [each[day] for day in shown] for each in (self.notes.counts, self.counts)
            )
            is_gross = any(
                abs(self.counts[day] / self.notes.counts[day] - 1) >= 0.3 for day in days
            )
            yield Finding(
                signal="rewritten",
                message=changes.rewriting(days, self.notes.counts, self.counts),
                is_invariant=is_gross,
                chart=chart(shown, {"values": now, "low": before, "high": before}),
                where=self.reporter.where(days),
            )

    def _kept(self, found: Sequence[Finding], day: date) -> list[Finding]:
        return [
            each
            for each in found
            if (day, each.id) not in self.memory.normal
            and not is_ignored(self.settings.ignore, each.signal, each.column, each.segment)
        ]

    def _remember(self, found: Sequence[Finding], rewritten: Sequence[date]) -> None:
        notes = self.notes
        marked = [
            each
            for each in notes.reported.get(self.day, [])
            if self.trust.is_normal(self.day, each)
        ]
        notes.reported[self.day] = marked + [
            Reported(
                id=each.id,
                signal=each.signal,
                columns=[*filter(None, [each.column]), *each.others],
                is_invariant=each.is_invariant,
            )
            for each in found
        ]
        notes.types = self.types
        if self.is_newest:
            notes.seen_counts = {
                day: count for day, count in self.counts.items() if count and day <= self.day
            }
            is_told = any(each.signal == "rewritten" for each in found)
            notes.counts = notes.seen_counts | {
                day: notes.counts[day] for day in rewritten if is_told
            }
        notes.forget_before(min(self.totals.days[0], self.day - budget.DAYS * DAY))

    def _details(self, found: Sequence[Finding]) -> dict[str, Any]:
        shape = self._shape()
        details = {
            "day": self.day.isoformat(),
            "findings": [each.as_json() for each in found],
            "chosen": {
                "time_column": self.notes.time_column,
                "delay_days": self._delay(),
                "key": shape.key,
                "segments": shape.segments,
            },
            "left_out": self.left_out,
        }
        return details | ({"earlier": list(self._replayed())} if self.memory.replay else {})

    def _replayed(self) -> Iterator[Mapping[str, Any]]:
        days, seen = self.totals.days, np.cumsum(self.totals.rows > 0)
        for place in range(max(len(days) - 1 - _REPLAYED_DAYS, 1), len(days) - 1):
            if self.source.days.columns and seen[place - 1] >= arrival.FEWEST_DAYS:
                found = self._kept(self._of_day(place), days[place])
                yield {
                    "period": days[place].isoformat(),
                    "findings": [each.as_json() for each in found],
                }
