"""Finding the segment that holds the rows which an alarm is about."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

import numpy as np
from sqlglot import exp

from checks.sql import build
from checks.sql.build import Sql
from checks.watch.judging.alarms import Alarm
from checks.watch.reading.source import Source, as_floats, picked
from checks.watch.reading.totals import Floats
from checks.watch.reading.values import Watched

# A G statistic that chance gives less than once in 10,000 segments.
_BEYOND_CHANCE = 16


def locate(
    source: Source,
    day: date,
    percent: Decimal | None,
    segments: Sequence[Watched],
    conditions: Mapping[Alarm, Sql],
) -> dict[Alarm, tuple[str, str]]:
    """For each condition, the segment that holds nearly all the rows too many. One statement."""
    names = {f"s{place}": each.as_segment(each.value) for place, each in enumerate(segments)}
    flags = {
        f"f{place}": build.when(sql, build.number(1), build.number(0))
        for place, sql in enumerate(conditions.values())
    }
    keys, sums = list(map(picked, names)), [exp.Sum(this=picked(name)) for name in flags]
    sample = source.select(names | flags, [day], percent)
    rows = source.fetch(build.select([*keys, build.count(), *sums], sample, None, keys))
    counts = as_floats([row[len(keys) :] for row in rows]).reshape(-1, 1 + len(flags))
    best: dict[Alarm, tuple[float, tuple[str, str]]] = {}
    for place, by in enumerate(segments):
        labels = [None if row[place] is None else by.label(row[place]) for row in rows]
        for label in sorted(each for each in set(labels) if each is not None):
            inside = np.array([each == label for each in labels]) @ counts
            outside = counts.sum(axis=0) - inside
            for n, alarm in enumerate(conditions, 1):
                fit = _fit(alarm, inside[[n, 0]], outside[[n, 0]])
                if by.name != alarm.subject.column and fit > best.get(alarm, (_BEYOND_CHANCE,))[0]:
                    best[alarm] = fit, (by.name, label)
    return {alarm: segment for alarm, (_best, segment) in best.items()}


def _fit(alarm: Alarm, inside: Floats, outside: Floats) -> float:
    """Each is the offending rows and all rows. 0 unless the other rows are much as usual."""
    if min(inside[1], outside[1]) < 5 or outside[1] < 0.25 * inside[1]:
        return 0
    usual = float(alarm.band()[1][-1])
    usual = usual if alarm.miss > 0 else 1 - usual
    excess, elsewhere = inside[0] - usual * inside[1], outside[0] - usual * outside[1]
    if excess < 3 or elsewhere > 0.15 * excess + 2 * np.sqrt(usual * (1 - usual) * outside[1]):
        return 0
    seen = np.array([[each[0], each[1] - each[0]] for each in (inside, outside)])
    by_chance = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
    return float(2 * np.nansum(seen * np.log(seen / by_chance)))
