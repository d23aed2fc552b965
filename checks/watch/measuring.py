"""Bringing a table's totals up to date. Only days that are new or repaired are read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np

from checks.base.columns import NESTED, Kind
from checks.base.language import _, first_few
from checks.watch.reading import arrival, budget
from checks.watch.reading.json_keys import outlined
from checks.watch.reading.measurement import Measurement
from checks.watch.reading.shape import Shape, choose_shape
from checks.watch.reading.totals import Totals
from checks.watch.reading.values import Watched, watched
from checks.watch.run import Run
from checks.watch.timeline import Timeline

Columns = dict[str, Watched]


@dataclass(frozen=True)
class Measured:
    columns: Columns
    shape: Shape
    # Of the judged day, which is the last, and its history.
    totals: Totals
    left_out: list[str]
    # Whether the earlier days were read when the judged one was first.
    is_read_at_once: bool


def measure(run: Run, timeline: Timeline, rewritten: Collection[date]) -> Measured:
    """Rewritten days keep the totals that they had."""
    stored, day = run.state.totals, timeline.day
    if timeline.is_whole:
        earlier = [each for each in stored.days if each < day]
        days, counts = (
            [*earlier[-arrival.window(day, run.memory.open_since) :], day],
            timeline.counts,
        )
    else:
        days = arrival.history(timeline.counts, day, run.memory.open_since)
        counts = {each: timeline.counts[each] for each in days}
    columns, left_out = _columns(run, timeline)
    is_young = int(np.count_nonzero(stored.rows)) <= (
        0 if timeline.is_whole else arrival.FEWEST_DAYS
    )
    shape = _shape(run, timeline, columns, counts, is_young=is_young)
    columns |= {name: outlined(columns[name]) for name in shape.documents if name in columns}
    stored = _still_valid(run, timeline, shape, is_young=is_young)

    if not stored.days:
        run.notes.first_day, run.notes.unfinished = day, {}
    known = dict(zip(stored.days, stored.rows.tolist(), strict=True))
    wanted = {
        each: count
        for each, count in counts.items()
        if each == day
        or (count and each not in known)
        or (count and each not in rewritten and _is_repaired(run, each, known[each], count))
    }
    within = budget.newest_within(wanted, budget.MOST_EARLIER_ROWS + wanted[day])
    if len(within) < len(wanted):
        sentence = _("The days before {day} hold too many rows to be read.")
        left_out.append(sentence.format(day=within[0]))
    read = {each: wanted[each] for each in within}
    measurement = Measurement(timeline.source, list(columns.values()), shape, read)
    stored = stored.updated(measurement.totals())
    run.state.totals = stored.of_days([*days, *(each for each in stored.days if each > day)])
    left_out += measurement.left_out()
    is_read_at_once = not timeline.is_whole and day <= run.notes.first_day
    return Measured(columns, shape, run.state.totals.of_days(days), left_out, is_read_at_once)


def _columns(run: Run, timeline: Timeline) -> tuple[Columns, list[str]]:
    """Those that the budget allows, and a sentence about any others."""
    chosen = _spelt(run, [*run.settings.key, *run.settings.segments])
    ranked = dict.fromkeys([*timeline.source.days.columns, *chosen, *run.types])
    kept = set(list(ranked)[: budget.MOST_COLUMNS])
    names = [name for name in dict.fromkeys([*run.types, *chosen]) if name in kept]
    others = [name for name in run.types if name not in kept]
    sentence = _("Only the names and types of {count:,} columns are watched: {columns}.")
    left_out = [sentence.format(count=len(others), columns=first_few(others))] if others else []
    columns = watched(run.rows, names, timeline.source.days)
    if nested := [name for name in names if run.rows[name].info.kind in NESTED - {Kind.JSON}]:
        sentence = _("Only nulls are watched in {columns}, and not what they hold.")
        left_out.append(sentence.format(columns=first_few(nested)))
    if timeline.undated:
        sentence = _("Rows that belong to no day, as {column} is NULL: {count:,}.")
        left_out.append(sentence.format(column=run.notes.time_column, count=timeline.undated))
    return columns, left_out


def _spelt(run: Run, names: list[str]) -> list[str]:
    return [run.rows[name].info.name for name in names]


def _shape(
    run: Run, timeline: Timeline, columns: Columns, counts: Mapping[date, int], *, is_young: bool
) -> Shape:
    """What Weir chose, with the user's corrections."""
    notes, shape = run.notes, run.notes.shape
    if shape is None or is_young:
        shape = choose_shape(timeline.source, list(columns.values()), counts)
    elif new := [
        columns[n] for n in columns if n in run.types and notes.types.get(n) != run.types[n]
    ]:
        # The newest day may be broken, so the key and the segments stay as they were.
        more = choose_shape(timeline.source, new, counts)
        shape.listed = list(dict.fromkeys(shape.listed + more.listed))
        shape.documents = list(dict.fromkeys(shape.documents + more.documents))
    notes.shape = shape
    key, segments = _spelt(run, run.settings.key), _spelt(run, run.settings.segments)
    return Shape(
        listed=[*shape.listed, *segments],
        documents=shape.documents,
        key=key or (shape.key if set(shape.key) <= set(columns) else []),
        segments=segments or [name for name in shape.segments if name in columns],
    )


def _still_valid(run: Run, timeline: Timeline, shape: Shape, *, is_young: bool) -> Totals:
    """The stored totals that mean what new ones will."""
    notes, stored = run.notes, run.state.totals
    before, notes.measured_as = notes.measured_as, repr((shape.key, shape.segments))
    if is_young or before != notes.measured_as:
        # The past of a table that is watched whole cannot be read again.
        stored = stored.without_keys() if timeline.is_whole else Totals()
    retyped = {name for name, each in run.types.items() if notes.types.get(name, each) != each}
    return stored.of_figures(lambda figure: figure.column not in retyped or figure.name == "exact")


def _is_repaired(run: Run, day: date, before: float, now: int) -> bool:
    """Whether it alarmed, or was empty, and its rows have changed since."""
    was_broken = not before or bool(run.notes.reported.get(day))
    return was_broken and abs(now - before) > 1e-6 * before
