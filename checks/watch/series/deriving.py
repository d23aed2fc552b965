"""Turning a table's totals into series."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from rapidfuzz.distance import OSA

from checks.watch.reading.arrival import FEWEST_DAYS
from checks.watch.reading.totals import Floats, Grid, Totals
from checks.watch.reading.values import Family, Precision, Trait, lowest_of, size_of
from checks.watch.series import segments
from checks.watch.series.column_totals import ColumnTotals
from checks.watch.series.series import (
    Scale,
    Series,
    Subject,
    angle,
    at_least,
    mean,
    median,
    quantile,
    shares,
)

# After so many days, or half of those that there are, the first sight of a value says something.
_SETTLED_DAYS = 14
_COMMON_SHARE = 0.02
MINUTES_IN_20_YEARS = 20 * 525_960
_PRECISIONS = [each for each in Precision if Precision.DEFAULT < each < Precision.FINER]


def derive(totals: Totals, families: Mapping[str, Family]) -> list[Series]:
    """It needs two days. Later days decide which series exist, but never a day's figures."""
    columns = [
        ColumnTotals(totals, name, family)
        for name, family in families.items()
        if totals.get("sample", name).row("filled")[:-1].any()
    ]
    columns = [
        each for each in columns if each.family is Family.JSON or not each.has_one_value_a_day
    ]
    found = [*_of_table(totals), *_of_nulls(totals, list(families))]
    for column in columns:
        if column.family is Family.HOUR:
            found += _of_hours(column)
        elif column.family is Family.JSON:
            found += _of_keys(column, totals.get("types", column.name))
        else:
            found += _of_values(column)
            found += _of_text(column) if column.family is Family.TEXT else _of_numbers(column)
    return found + segments.derive(totals, columns)


def is_new(counts: Floats) -> Floats:
    """By label and day, whether no earlier day had the label. NaN until that says something."""
    days_seen = np.cumsum(counts.any(axis=0))
    is_settled = days_seen > min(_SETTLED_DAYS, days_seen[-1] // 2)
    return np.where(is_settled, np.cumsum(counts, axis=1) == counts, np.nan)


def _first_seen(counts: Floats) -> Floats:
    return np.asarray((counts * is_new(counts)).sum(axis=0))


def _of_table(totals: Totals) -> Iterator[Series]:
    table, rows = totals.get("table"), at_least(totals.rows)
    usual = median(rows[:-1])
    # Some tables get the same number of rows each day, such as one for each shop.
    is_fixed = np.count_nonzero(rows == usual) > max(0.9 * np.count_nonzero(rows > 0), FEWEST_DAYS)
    noise = 0 * rows + (0.01 if is_fixed else 1 / np.sqrt(usual))
    yield Series(Subject("rows"), Scale.LOGARITHM, rows, np.log(rows), noise, 0.12)
    yield from shares([Subject("repeats")], table.row("repeats"), at_least(table.row("keyed")))
    if table.row("last minute").any():
        for end in ("first minute", "last minute"):
            minutes = table.row(end) + 0 * rows
            yield Series(Subject(end), Scale.PLAIN, minutes, minutes, 1440 / rows + 3, 45)


def _of_nulls(totals: Totals, names: Sequence[str]) -> Iterator[Series]:
    moving = []
    for name in names:
        exact = totals.get("exact", name)
        (series,) = shares(
            [Subject("nulls", name)], exact.row("nulls"), at_least(exact.row("rows"))
        )
        yield series
        if np.count_nonzero(series.shown[:-1] > 0) >= _SETTLED_DAYS:
            moving.append(series)
    # Columns that go missing together, as when flights are cancelled, must keep doing so.
    nulls = np.array([each.shown for each in moving])
    for place, series in enumerate(moving):
        gaps = series.shown - nulls
        apart = np.nan_to_num(mean(np.abs(gaps[:, :-1])), nan=np.inf)
        apart[place] = np.inf
        other = int(apart.argmin())
        if apart[other] < 0.3 * mean(series.shown[:-1]):
            subject = Subject("lone nulls", series.subject.column, moving[other].subject.column)
            noise = series.noise / 5
            yield Series(subject, Scale.PLAIN, series.shown, gaps[other], noise, 0.02, series.whole)


def _of_hours(column: ColumnTotals) -> list[Series]:
    before = column.values.rows([str(hour) for hour in range(23)]).cumsum(axis=0)
    subjects = [column.subject("before hour", hour) for hour in range(1, 24)]
    return shares(subjects, before, column.filled, column.clumping)


def _of_keys(column: ColumnTotals, types: Grid) -> Iterator[Series]:
    """Of the keys that are new on any day, it follows the commonest of that day."""
    keys, filled = column.values, column.filled
    common = keys.where(median((keys.cells / filled)[:, :-1]) > _COMMON_SHARE)
    subjects = [column.subject("key", key) for key in common.labels]
    yield from shares(subjects, common.cells, filled)
    new = keys.cells * is_new(keys.cells)
    yield from column.share("new key", new.max(axis=0, initial=0))
    key_is_new = Grid(keys.labels, new).rows([label.rpartition(" (")[0] for label in types.labels])
    retyped = types.cells * is_new(types.cells) * (key_is_new == 0)
    yield from column.share("new type", retyped.max(axis=0, initial=0))


def _of_values(column: ColumnTotals) -> Iterator[Series]:
    filled, values = column.filled, column.values
    if quantile((column.distinct / filled)[:-1], 0.1) > 0.9:
        yield from shares([column.subject("repeated values")], filled - column.distinct, filled)
    yield from column.share("top", column.sample.row("top"))
    if not column.is_listed:
        return
    # A flood of new values is too long to be kept by name.
    unnamed = filled - values.cells.sum(axis=0)
    yield from column.share("new values", _first_seen(values.cells) + unnamed)
    if column.family is Family.TEXT:
        alike = _are_lookalikes(values) @ (values.cells * is_new(values.cells))
        yield from column.share("lookalikes", alike)
    common = values.where(median((values.cells / filled)[:, :-1]) > _COMMON_SHARE)
    subjects = [column.subject("share", value) for value in common.labels]
    yield from shares(subjects, common.cells, filled, column.clumping)


def _are_lookalikes(values: Grid) -> Floats:
    """Whether each value is a slip, a beginning or another case of one that was there before."""
    is_present = values.cells > 0
    born, days = is_present.argmax(axis=1), is_present.sum(axis=1)
    bare = [label.strip().lower() for label in values.labels]
    known = [(bare[n], born[n]) for n in np.flatnonzero(days >= min(7, days.max() // 2))]
    found = np.zeros(len(bare))
    for n in np.flatnonzero(born >= min(_SETTLED_DAYS, days.max() // 2)):
        found[n] = any(day < born[n] and _looks_like(bare[n], old) for old, day in known)
    return found


def _looks_like(new: str, old: str) -> bool:
    """Codes with digits differ by one character as a matter of course."""
    if new == old or (len(new) > 2 and old.startswith(new)):
        return True
    is_near = len(old) > 3 and OSA.distance(old, new, score_cutoff=1) <= 1
    return is_near and not any(map(str.isdigit, old))


def _of_text(column: ColumnTotals) -> Iterator[Series]:
    counts, whole, clumping = column.rows, column.filled, column.clumping
    yield from column.share("default", (column.traits & Trait.DEFAULT) @ counts)
    # One user can bring hundreds of rows, so among many values it is the values that are counted.
    counts_values = not column.is_listed or column.usual_distinct > 30
    if counts_values:
        counts, whole, clumping = column.distinct_values, column.distinct, 1
    traits = [each for each in Trait if each is not Trait.DEFAULT]
    subjects = [column.subject(str(trait.name).lower()) for trait in traits]
    found = shares(
        subjects, ((column.traits & np.array(traits)[:, None]) > 0) @ counts, whole, clumping
    )
    lengths, by_length = column.by_size(counts)
    found += shares([column.subject("new length")], _first_seen(by_length), whole, clumping)
    longer = whole - by_length.cumsum(axis=0)
    kept = _steps(mean(longer / whole))
    subjects = [column.subject("longer", length) for length in lengths[kept]]
    found += shares(subjects, longer[kept], whole, clumping)
    yield from (each._replace(counts_values=counts_values) for each in found)


def _of_numbers(column: ColumnTotals) -> Iterator[Series]:
    rows, clumping = column.rows, column.clumping
    is_default = column.traits == Precision.DEFAULT
    if column.family is Family.LAG:
        is_default = np.abs(column.sizes) > size_of(MINUTES_IN_20_YEARS)
    yield from column.share("default", is_default @ rows)
    yield from column.share("zero", (column.sizes == 0) @ rows)
    yield from column.share("negative", (column.sizes < 0) @ rows)
    if column.family is Family.NUMBER:
        yield from _of_precision(column)
    logs, spread = column.mean_log, column.log_spread
    noise = clumping * spread / np.sqrt(column.nonzero) + 1e-3
    yield Series(
        column.subject("size"), Scale.LOGARITHM, np.exp(logs), logs, noise, 0.1 * max(spread, 1)
    )
    if not column.is_identifier:
        if column.comes_in_runs:
            yield _size_of_values(column)
        yield from _of_distribution(column)


def _size_of_values(column: ColumnTotals) -> Series:
    """Where one value can fill many rows, the distinct values vary less than the rows do."""
    counts = column.distinct_values[column.sizes != 0]
    logs = np.log([lowest_of(abs(size) + 0.5) for size in column.sizes[column.sizes != 0]])
    distinct = at_least(counts.sum(axis=0), 3)
    typical = logs @ counts / distinct
    spread = float(np.sqrt(mean(np.maximum(logs**2 @ counts / distinct - typical**2, 0)[:-1])))
    noise = spread / np.sqrt(distinct) + 0.01
    subject, least = column.subject("size of values"), 0.2 * max(spread, 1)
    return Series(subject, Scale.LOGARITHM, np.exp(typical), typical, noise, least)


def _of_distribution(column: ColumnTotals) -> Iterator[Series]:
    filled, clumping = column.filled, column.clumping
    sizes, by_size = column.by_size(column.rows)
    usual = mean((by_size / filled)[:, :-1])
    ranks = usual.cumsum() - usual / 2
    rank = ranks @ by_size / filled
    noise = clumping * np.sqrt(usual @ (ranks - 0.5) ** 2 / filled) + 1e-3
    yield Series(column.subject("rank"), Scale.PLAIN, rank, rank, noise, 0.06)
    above = filled - by_size.cumsum(axis=0)
    kept = _steps(mean(above / filled))
    yield from shares(
        [column.subject("above", n) for n in sizes[kept]], above[kept], filled, clumping
    )
    low, high = earlier_ends(sizes, by_size)
    is_outside = (sizes[:, None] < low) | (sizes[:, None] > high)
    yield from column.share("outside", (by_size * is_outside * is_new(by_size)).sum(axis=0))


def earlier_ends(sizes: Floats, by_size: Floats) -> tuple[Floats, Floats]:
    """For each day, the sizes next to the lowest and the highest of the days before it."""
    seen = np.where(np.cumsum(by_size, axis=1) > by_size, sizes[:, None], np.nan)
    return np.fmin.reduce(seen) - 1, np.fmax.reduce(seen) + 1


def _of_precision(column: ColumnTotals) -> Iterator[Series]:
    is_coarse = np.array([column.as_coarse_as(each) for each in _PRECISIONS])
    distinct = at_least((column.sizes != 0) @ column.distinct_values)
    subjects = [column.subject("coarse values", int(each)) for each in _PRECISIONS]
    found = shares(subjects, is_coarse @ column.distinct_values, distinct)
    yield from (each._replace(counts_values=True) for each in found)
    if column.has_telling_digits:
        subjects = [column.subject("coarse", int(each)) for each in _PRECISIONS]
        yield from shares(subjects, is_coarse @ column.rows, column.nonzero, column.clumping)


def _steps(falling: Floats) -> list[int]:
    """Places among falling shares that are well apart, and away from both ends."""
    kept, last = [], np.pi / 2
    for place, each in enumerate(angle(falling).tolist()):
        if each > 0.1 and last - each > 0.1:
            kept.append(place)
            last = each
    return kept
