"""The rows that an alarm is about."""

from collections.abc import Sequence

import numpy as np
from sqlglot import exp

from checks.sql import build
from checks.sql.build import Sql
from checks.watch.judging.alarms import Alarm
from checks.watch.reading import values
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
