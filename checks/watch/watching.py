"""One run of watch on one table, from choosing what to read to the findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

import numpy as np

from checks.base.language import _, first_few
from checks.measure.metrics import Trace
from checks.tables.rows import Rows
from checks.time.calendars import Calendar
from checks.watch.examining import Examiner
from checks.watch.finding import Finding, is_ignored
from checks.watch.measuring import measure
from checks.watch.reading import arrival, budget
from checks.watch.reading.days import DAY
from checks.watch.reading.totals import Totals
from checks.watch.remembering import columns, undated
from checks.watch.remembering.rewriting import Rewriting
from checks.watch.remembering.state import Reported
from checks.watch.run import Run
from checks.watch.settings import Memory, WatchSettings
from checks.watch.timeline import Timeline, open_timeline

_REPLAYED_DAYS = 30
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
    local = now.astimezone(rows.zone).replace(tzinfo=None)
    given = rows.of_every_period(), settings, calendar, local, trace
    with np.errstate(all="ignore"):  # A day with no figure is NaN.
        return _outcome(Run(*given, memory or Memory(), is_remembered=memory is not None))


def _outcome(run: Run) -> Outcome:
    timeline = open_timeline(run)
    day, is_by_day = timeline.day, run.is_newest and not timeline.is_whole
    rewriting = Rewriting(run.trust, timeline.counts if is_by_day else {}, day)
    measured = measure(run, timeline, rewriting.days)
    examiner = Examiner(run, timeline, measured)
    learning = _why_learning(run, timeline, measured.totals)
    types = {name: info.type_name for name, info in run.rows.table.columns.items()}
    found = columns.changes(run.trust, types, run.skips, day)
    found += rewriting.findings(examiner.reporter)
    found += undated.growth(run.notes, timeline) if is_by_day and timeline.source.days.times else []
    found += [] if learning else examiner.findings(len(measured.totals.days) - 1)
    found += _catch_up(run, examiner, measured.totals, found) if is_by_day and not learning else []
    found = _kept(run, found, day)
    details = {
        "day": day.isoformat(),
        "findings": [each.as_json() for each in found],
        "chosen": {
            "time_column": run.notes.time_column,
            "delay_days": run.delay_days,
            "key": measured.shape.key,
            "segments": measured.shape.segments,
        },
        "left_out": measured.left_out,
    }
    if examiner.unfinished:
        sentence = _(
            "The day's rows are still being filled in, so these are not judged: {columns}."
        )
        measured.left_out.append(sentence.format(columns=first_few(examiner.unfinished, 10)))
    if run.memory.replay:
        details["earlier"] = (
            [] if timeline.is_whole else [*_replayed(run, examiner, measured.totals)]
        )
    rewriting.remember(is_told=any(each.signal == "rewritten" for each in found))
    _remember(run, timeline, found, examiner.unfinished)
    totals = run.state.as_bytes() if run.is_remembered else None
    return Outcome(found, timeline.counts.get(day, 0), "" if found else learning, details, totals)


def _why_learning(run: Run, timeline: Timeline, totals: Totals) -> str:
    """Empty if the day can be judged."""
    earlier, day = int(np.count_nonzero(totals.rows[:-1])), timeline.day
    if timeline.is_whole:
        if not run.is_remembered:
            return _("No column divides recent rows into days, so only a server can watch it")
        return "" if earlier else _("The table is watched whole, and has no earlier run")
    if earlier < arrival.FEWEST_DAYS:
        sentence = _("Watching needs {needed} earlier days with rows, and there are {days}")
        return sentence.format(needed=arrival.FEWEST_DAYS, days=earlier)
    is_first = run.is_remembered and len(run.notes.gaps) == 1 and run.settings.delay_days is None
    is_recent = (run.now.date() - run.date).days <= 1 and not run.delay_days
    is_short = 0 < (arrival.gap(timeline.counts, day) or 0) <= _DOUBTFUL_GAP
    if is_first and is_recent and is_short and arrival.is_late(timeline.counts, day, run.calendar):
        sentence = _("There are no rows for {day} yet. The next run will tell if that is usual")
        return sentence.format(day=day)
    return ""


def _catch_up(
    run: Run, examiner: Examiner, totals: Totals, told: Sequence[Finding]
) -> list[Finding]:
    """What is broken in recent days that had no run, or got their rows after it."""
    notes, day, ids = run.notes, totals.days[-1], {each.id for each in told}
    found = []
    for place, each in list(enumerate(totals.days[:-1]))[-arrival.LONGEST_DELAY :]:
        was_late = any(old.signal == "late" for old in notes.reported.get(each, ()))
        is_due = (each not in notes.reported and each > notes.first_day) or (
            was_late and totals.rows[place]
        )
        if is_due and place >= arrival.FEWEST_DAYS and notes.caught_up.setdefault(each, day) == day:
            for finding in examiner.findings(place):
                if finding.is_invariant and finding.id not in ids:
                    message = _("On {day}: {finding}").format(day=each, finding=finding.message)
                    found.append(replace(finding, message=message))
                    ids.add(finding.id)
    return found


def _kept(run: Run, found: Sequence[Finding], day: date) -> list[Finding]:
    return [
        each
        for each in found
        if (day, each.id) not in run.memory.normal
        and not is_ignored(run.settings.ignore, each.signal, each.column, each.segment)
    ]


def _replayed(run: Run, examiner: Examiner, totals: Totals) -> Iterator[dict[str, Any]]:
    days, seen = totals.days, np.cumsum(totals.rows > 0)
    for place in range(max(len(days) - 1 - _REPLAYED_DAYS, 1), len(days) - 1):
        if seen[place - 1] >= arrival.FEWEST_DAYS:
            found = _kept(run, examiner.findings(place), days[place])
            yield {"period": str(days[place]), "findings": [each.as_json() for each in found]}


def _remember(
    run: Run, timeline: Timeline, found: Sequence[Finding], unfinished: list[str]
) -> None:
    notes, day = run.notes, timeline.day
    marked = [each for each in notes.reported.get(day, []) if run.trust.is_normal(day, each)]
    notes.reported[day] = marked + [
        Reported(
            id=each.id,
            signal=each.signal,
            columns=[*filter(None, [each.column]), *each.others],
            is_invariant=each.is_invariant,
            gap=notes.gaps.get(run.date, 0),
        )
        for each in found
    ]
    notes.types = run.types
    notes.unfinished = dict.fromkeys(unfinished, day) | notes.unfinished
    notes.forget_before(min(run.state.totals.days[0], day - budget.DAYS * DAY))
