"""The rows that an alarm is about, and the segment that holds them."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

import numpy as np
from sqlglot import exp

from checks.sql import build
from checks.sql.build import Sql
from checks.watch.judging.alarms import Alarm
from checks.watch.reading import values
from checks.watch.reading.statements import Source, label, picked, segment_name
from checks.watch.reading.totals import Totals
from checks.watch.reading.values import Family, Precision, Trait, Watched, real
from checks.watch.series.column_totals import ColumnTotals
from checks.watch.series.deriving import MINUTES_IN_20_YEARS, earlier_ends, is_new

_TRAITS = {str(trait.name).lower(): trait for trait in Trait}
_MOST_LISTED = 50


def new_values(totals: Totals, column: str, figure: str = "values") -> list[str]:
    """Those of the last day, the commonest first."""
    grid = totals.get(figure, column)
    counts = np.nan_to_num(grid.cells * is_new(grid.cells))[:, -1]
    return [grid.labels[n] for n in np.argsort(-counts, kind="stable") if counts[n]]


def top_value(totals: Totals, column: str) -> str | None:
    """None if the last day's commonest value was not measured by name."""
    grid = totals.get("values", column)
    is_named = (
        grid.labels and grid.cells[:, -1].max() == totals.get("sample", column).row("top")[-1]
    )
    return grid.labels[int(grid.cells[:, -1].argmax())] if is_named else None


def is_one_of(column: Watched, labels: Sequence[str]) -> Sql:
    if not column.is_text:
        return column.column.is_one_of(labels, skip_impossible=True)
    if column.family is Family.TEXT and max(map(len, labels), default=0) < values.LONGEST_LABEL:
        return build.is_in(column.column.text, [build.text(each) for each in labels])
    start = build.substring(column.value, 1, values.LONGEST_LABEL)
    return build.is_in(start, [build.text(each) for each in labels])


def offending(alarm: Alarm, column: Watched, totals: Totals) -> Sql | None:
    """True for the rows of the kind that there are too many of. The totals end with their day."""
    found = _counted(alarm, column, totals)
    if found is None or alarm.miss > 0 or alarm.subject.measure == "share":
        return found
    return build.negate(found)


def _counted(alarm: Alarm, column: Watched, totals: Totals) -> Sql | None:
    """True for the rows that the alarm's series counts."""
    measure, value = alarm.subject.measure.removeprefix("segment "), str(alarm.subject.value)
    if measure in ("nulls", "lone nulls"):
        return column.column.is_null()
    if measure in ("new values", "lookalikes"):
        return is_one_of(column, new_values(totals, column.name)[:_MOST_LISTED])
    if measure == "share":
        return is_one_of(column, [value])
    if measure == "top":
        top = top_value(totals, column.name)
        return None if top is None or column.family is Family.LAG else is_one_of(column, [top])
    figures = ColumnTotals(totals, column.name, column.family)
    if column.family is Family.TEXT:
        return _of_text(measure, value, column, figures)
    is_a_number = column.family in (Family.NUMBER, Family.LAG)
    return _of_numbers(measure, value, column, figures) if is_a_number else None


def _of_text(measure: str, value: str, column: Watched, figures: ColumnTotals) -> Sql | None:
    if measure in _TRAITS:
        return values.has_trait(column.column, _TRAITS[measure])
    length = values.length_class(column.column.text)
    if measure == "longer":
        return build.compare(length, ">", build.number(int(value)))
    if measure == "new length":
        lengths, counts = figures.by_size(figures.rows)
        new = lengths[np.nan_to_num(counts * is_new(counts))[:, -1] > 0]
        return build.is_in(length, [build.number(int(each)) for each in new])
    return None


def _of_numbers(measure: str, value: str, column: Watched, figures: ColumnTotals) -> Sql | None:
    is_lag = column.family is Family.LAG
    number = column.value if is_lag else column.column.sql
    if measure in ("zero", "negative"):
        return build.compare(number, "=" if measure == "zero" else "<", build.number(0))
    if measure == "default":
        is_far = build.compare(exp.Abs(this=number), ">", build.number(MINUTES_IN_20_YEARS))
        return is_far if is_lag else values.is_default_number(column.value)
    if measure in ("coarse", "coarse values"):
        return values.is_as_coarse_as(column.value, Precision(int(value)))
    if measure == "above":
        return build.compare(number, ">=", real(values.highest_of(int(value))))
    if measure == "outside":
        low, high = (end[-1] for end in earlier_ends(*figures.by_size(figures.rows)))
        below = build.compare(number, "<", real(values.lowest_of(low)))
        return build.any_of(below, build.compare(number, ">", real(values.highest_of(high))))
    return None


def locate(
    source: Source,
    day: date,
    percent: Decimal | None,
    segments: Sequence[Watched],
    conditions: Mapping[Alarm, Sql],
) -> dict[Alarm, tuple[str, str]]:
    """For each condition, the segment that holds nearly all the rows too many. One statement."""
    items = {f"s{place}": segment_name(each, each.value) for place, each in enumerate(segments)}
    flags = [build.when(sql, build.number(1), build.number(0)) for sql in conditions.values()]
    items |= {f"f{place}": sql for place, sql in enumerate(flags)}
    sums = [exp.Sum(this=picked(f"f{place}")) for place in range(len(flags))]
    keys = [picked(f"s{place}") for place in range(len(segments))]
    query = build.select(
        [*keys, build.count(), *sums], source.select(items, [day], percent), None, keys
    )
    rows = source.fetch(query)
    counts = np.array([row[len(keys) :] for row in rows], dtype=float).reshape(-1, 1 + len(flags))
    best: dict[Alarm, tuple[float, tuple[str, str]]] = {}
    for place, by in enumerate(segments):
        names = np.array(
            ["" if row[place] is None else "=" + label(row[place], by) for row in rows]
        )
        for name in filter(None, np.unique(names).tolist()):
            inside, outside = (
                counts[is_so].sum(axis=0) for is_so in (names == name, names != name)
            )
            for n, alarm in enumerate(conditions, 1):
                fit = _fit(alarm, inside[[n, 0]], outside[[n, 0]])
                if by.name != alarm.subject.column and fit > best.get(alarm, (0,))[0]:
                    best[alarm] = fit, (by.name, name[1:])
    return {alarm: segment for alarm, (_fit, segment) in best.items()}


def _fit(alarm: Alarm, inside: Sequence[float], outside: Sequence[float]) -> float:
    """Each is the offending rows and all rows. 0 unless the other rows are much as usual."""
    if min(inside[1], outside[1]) < 5 or outside[1] < 0.25 * inside[1]:
        return 0
    usual = float(alarm.band()[1][-1])
    usual = usual if alarm.miss > 0 else 1 - usual
    within, without = inside[0] / inside[1], outside[0] / outside[1]
    excess, elsewhere = inside[0] - usual * inside[1], outside[0] - usual * outside[1]
    if excess < 3 or elsewhere > 0.15 * excess + 2 * np.sqrt(usual * (1 - usual) * outside[1]):
        return 0
    return float((within - without) * np.sqrt(inside[1]))
