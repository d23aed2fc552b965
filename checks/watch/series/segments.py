"""The series of segments. Each is less that of the other rows, so what moves them all cancels."""

from collections.abc import Iterator, Sequence

import numpy as np

from checks.watch.reading.totals import Figure, Floats, Totals
from checks.watch.reading.values import Family, Precision
from checks.watch.series.column_totals import ColumnTotals
from checks.watch.series.series import Scale, Series, Subject, angle, at_least, mean, median

_LEAST_SHARE, _FEWEST_ROWS = 0.03, 5
_LEAST_ANGLE = 0.15
# In a column of fewer values, a segment may well have only one.
_MANY_VALUES = 20


def derive(totals: Totals, columns: Sequence[ColumnTotals]) -> list[Series]:
    found: list[Series] = []
    for by in columns:
        sizes = totals.get("segment", by=by.name)
        rows = at_least(by.sample.row("rows"))
        sizes = sizes.where(mean(sizes.cells / rows) > _LEAST_SHARE)
        inside = np.where(rows - sizes.cells >= _FEWEST_ROWS, at_least(sizes.cells), np.nan)
        for column in columns if sizes.labels else ():
            if column is not by and Figure("filled", column.name, by.name) in totals.grids:
                found += _Split(totals, column, by.name, sizes.labels, inside).series()
    return found


class _Split:
    """One column in the segments of another. Its arrays are of segments by days."""

    def __init__(
        self, totals: Totals, column: ColumnTotals, by: str, labels: list[str], rows: Floats
    ) -> None:
        self._totals, self._column, self._by, self._labels = totals, column, by, labels
        self._rows = rows

    def series(self) -> Iterator[Series]:
        column, filled = self._column, self._get("filled")
        rows = column.sample.row("rows")
        nulls = rows - column.sample.row("filled")
        yield from self._shares("segment nulls", (self._rows - filled, self._rows), (nulls, rows))
        if column.usual_distinct > _MANY_VALUES:
            yield from self._stuck(at_least(filled))
        if column.family is not Family.TEXT:
            yield from self._of_numbers(at_least(filled))

    def _get(self, name: str) -> Floats:
        grid = self._totals.get(name, self._column.name, self._by)
        return grid.rows(self._labels) + 0 * self._rows

    def _of_numbers(self, filled: Floats) -> Iterator[Series]:
        column, zero, clumping = self._column, self._get("zero"), self._column.clumping
        for name, is_so in (("zero", column.sizes == 0), ("negative", column.sizes < 0)):
            everywhere = is_so @ column.rows, column.filled
            yield from self._shares(
                f"segment {name}", (self._get(name), filled), everywhere, clumping
            )
        nonzero = at_least(filled - zero, _FEWEST_ROWS)
        # One value, repeated, is round or not by chance.
        varied = nonzero / at_least(self._get("varies"))
        for name, step in (("tens", Precision.TENS), ("whole", Precision.WHOLE)):
            is_measured = Figure(name, column.name, self._by) in self._totals.grids
            if is_measured and (step is Precision.WHOLE or column.has_telling_digits):
                everywhere = column.as_coarse_as(step) @ column.rows, column.nonzero
                inside = self._get(name) - zero, varied
                yield from self._shares(
                    "segment coarse", inside, everywhere, clumping, str(int(step))
                )
        logs, rest = self._get("logs"), at_least(column.nonzero - nonzero)
        apart = logs / nonzero - (column.sample.row("logs") - logs) / rest
        noise = clumping * column.log_spread * np.sqrt(1 / nonzero + 1 / rest) + 1e-3
        least = 0.3 * max(column.log_spread, 1)
        arrays = np.exp(logs / nonzero), apart, noise, nonzero
        yield from self._each("segment size", Scale.LOGARITHM, arrays, least)

    def _shares(
        self,
        measure: str,
        inside: tuple[Floats, Floats],
        everywhere: tuple[Floats, Floats],
        clumping: float = 1,
        value: str | None = None,
    ) -> Iterator[Series]:
        """Each pair is a part and its whole."""
        (part, whole), (all_part, all_whole) = inside, everywhere
        if ((all_part > 0) & (all_part < all_whole)).any():
            rest = at_least(all_whole - whole)
            apart = angle(part / whole) - angle((all_part - part) / rest)
            noise = clumping * np.sqrt(0.25 / whole + 0.25 / rest)
            arrays = part / whole, apart, noise, whole
            yield from self._each(measure, Scale.ANGLE, arrays, _LEAST_ANGLE, value)

    def _stuck(self, filled: Floats) -> Iterator[Series]:
        """It is scaled as minus the logarithm of the chance that so many rows are alike."""
        column, is_stuck = self._column, 1 - self._get("varies")
        independent = filled / column.clumping**2
        if not column.is_listed:
            distinct = filled * median((column.distinct / column.filled)[:-1])
            independent = np.minimum(independent, distinct)
        # The segment's own commonest value may be as common as the column's, or fill the segment.
        top = median((column.sample.row("top") / column.filled)[:-1])
        chance = np.minimum(top * column.filled / filled, np.sqrt(top)) if column.is_listed else top
        surprise = is_stuck * -np.log(np.minimum(chance, 0.999)) * (independent - 1)
        if column.is_listed and column.family is Family.NUMBER:
            # A value that is the segment's usual mean has always filled most of it.
            logs = self._get("logs") / filled
            surprise *= ~(np.abs(logs - median(logs[:, :-1])[:, None]) < 0.1 * column.log_spread)
        yield from self._each("segment stuck", Scale.PLAIN, (is_stuck, surprise, filled, filled), 0)

    def _each(
        self,
        measure: str,
        scale: Scale,
        arrays: tuple[Floats, Floats, Floats, Floats],
        least: float,
        value: str | None = None,
    ) -> Iterator[Series]:
        for label, shown, scaled, noise, whole in zip(self._labels, *arrays, strict=True):
            subject = Subject(measure, self._column.name, value, (self._by, label))
            yield Series(subject, scale, shown, scaled, noise, least, whole)
