"""A first guess at a comparison's settings, for a person to confirm."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from itertools import combinations, islice, product

from checks.base.columns import NESTED, ColumnInfo, Kind
from checks.compare.pairs import Pair
from checks.compare.suggesting.samples import Cell, Sample
from checks.engines.staging.kinds import staged_kind
from checks.tables.column import Column
from checks.tables.rows import Rows

_CANDIDATES, _MAX_KEY_COLUMNS, _KEYS_OFFERED = 8, 3, 5
# Of the columns that have no partner by name, on each side.
_MOST_UNPAIRED, _MOST_SAMPLED = 200, 40
_KEY_KINDS = (Kind.UUID, Kind.DECIMAL, Kind.TEXT, Kind.DATE, Kind.TIMESTAMP, Kind.INSTANT)
_KEY_NAME = re.compile(r"(?i:(^|[_ ])(id|key|no|nr|num|number|code|uuid|sku))$|I[dD]$|编号$|代码$")
_PROSE_NAME = re.compile(r"(?i)(name|title|description|comment|notes?|address|名称?)$")
_LEAST_LIKENESS, _LEAST_OVERLAP, _LEAST_AGREEMENT = 0.7, 0.5, 0.6
# A key may have a few repeats or gaps, which are among what a comparison is to find.
_NEARLY_UNIQUE = 0.9
# Fewer values or rows agree by chance.
_ENOUGH = 3
_ROWS_COMPARED = 500

Keys = list[list[str]]


@dataclass(frozen=True)
class Pairing:
    # The likeliest first.
    keys: Keys
    # The other side's column for each of the object's that has one.
    pairs: dict[str, str]
    # For the rule's `against.rename`, `cast` and `ignore`.
    rename: dict[str, str]
    cast: dict[str, str]
    ignore: list[str]
    only_in_against: list[str]


def suggest_pairs(own: Rows, other: Rows) -> Pairing:
    """By name, then by the values in a sample of each side, then by likeness of name and type."""
    found: dict[str, str] = {}
    for spelt in (str, str.casefold, _bare):
        free = {spelt(name): name for name in other.table.columns if name not in found.values()}
        for name in own.table.columns:
            if name not in found and (partner := free.pop(spelt(name), None)):
                found[name] = partner
    own_left = [name for name in own.table.columns if name not in found][:_MOST_UNPAIRED]
    other_left = [n for n in other.table.columns if n not in found.values()][:_MOST_UNPAIRED]

    @cache
    def likeness(name: str, partner: str) -> float:
        return _likeness(own[name], other[partner])

    def pair_by(score: Callable[[str, str], float], least: float) -> None:
        left = (pair for pair in product(own_left, other_left) if pair[0] not in found)
        scored = [(s, likeness(*pair), *pair) for pair in left if (s := score(*pair)) >= least]
        for *_scores, name, partner in sorted(scored, reverse=True):
            if name not in found and partner not in found.values():
                found[name] = partner

    named = _key_columns(own, found)[:_CANDIDATES]
    ours = Sample.of(own, [*named, *_readable(own, own_left)])
    theirs = Sample.of(other, [*(found[name] for name in named), *_readable(other, other_left)])
    overlap = _overlap(ours, theirs)
    distinctive = {name for name in ours.cells if ours.uniqueness([name]) >= _NEARLY_UNIQUE}
    pair_by(lambda name, partner: (name in distinctive) * overlap(name, partner), _LEAST_OVERLAP)
    rows = _same_rows(ours, theirs, found, _shared_keys(own, ours, theirs, found))
    if len(rows) >= _ENOUGH:
        pair_by(lambda a, b: _agreement(ours, theirs, a, b, rows), _LEAST_AGREEMENT)
    else:
        pair_by(overlap, _LEAST_OVERLAP)
    pair_by(likeness, _LEAST_LIKENESS)
    pairs = {name: found[name] for name in own.table.columns if name in found}
    typed = [Pair(own[name], other[each]) for name, each in pairs.items()]
    return Pairing(
        _shared_keys(own, ours, theirs, pairs),
        pairs,
        rename={each: name for name, each in pairs.items() if each.casefold() != name.casefold()},
        cast={pair.name: pair.likely_cast for pair in typed if not pair.is_comparable},
        ignore=[name for name in own.table.columns if name not in pairs],
        only_in_against=[name for name in other.table.columns if name not in pairs.values()],
    )


def suggest_keys(rows: Rows, among: Collection[str] | None = None) -> Keys:
    """The smallest sets of columns that tell the rows of a sample apart, likeliest first."""
    names = _key_columns(rows, rows.table.columns if among is None else among)[:_CANDIDATES]
    return _keys(Sample.of(rows, names), names)


def _key_columns(rows: Rows, among: Collection[str]) -> list[str]:
    def can_be_key(column: ColumnInfo) -> bool:
        return staged_kind(column) in _KEY_KINDS and not column.scale and column.name in among

    usable = [each.name for each in rows.table.columns.values() if can_be_key(each)]
    return sorted(usable, key=lambda n: (not _KEY_NAME.search(n), bool(_PROSE_NAME.search(n))))


def _keys(sample: Sample, names: Sequence[str]) -> Keys:
    """Names and other prose get corrected, and repeat in the end, so they are the last resort."""
    plain = [name for name in names if not _is_prose(name, sample.cells[name])]
    nearly = [
        [name]
        for name in plain
        if _KEY_NAME.search(name) and _NEARLY_UNIQUE <= sample.uniqueness([name]) < 1
    ]
    exact = list(_unique(sample, plain))
    # An id with a few repeats beats a column that is unique by chance, but not a key of ids.
    named = [key for key in exact if all(map(_KEY_NAME.search, key))]
    keys = [*named, *nearly, *(key for key in exact if key not in named)]
    return (keys or list(_unique(sample, names)))[:_KEYS_OFFERED]


def _unique(sample: Sample, names: Sequence[str]) -> Iterator[list[str]]:
    for size in range(1, _MAX_KEY_COLUMNS + 1):
        keys = (list(key) for key in combinations(names, size) if sample.uniqueness(key) == 1)
        if found := list(islice(keys, _KEYS_OFFERED)):
            yield from found
            return


def _is_prose(name: str, cells: Sequence[Cell]) -> bool:
    worded = sum(isinstance(cell, str) and " " in cell and cell[0].isalpha() for cell in cells)
    return not _KEY_NAME.search(name) and (
        bool(_PROSE_NAME.search(name)) or 2 * worded > len(cells)
    )


def _shared_keys(own: Rows, ours: Sample, theirs: Sample, pairs: dict[str, str]) -> Keys:
    """Those come first whose values the other side has too, as it may number its rows anew."""
    sampled = [name for name in ours.cells if pairs.get(name) in theirs.cells]
    keys = _keys(ours, _key_columns(own, sampled)[:_CANDIDATES])
    shared = [len(_same_rows(ours, theirs, pairs, [key])) for key in keys]
    return sorted(keys, key=lambda key: 2 * shared[keys.index(key)] < max(shared))


def _same_rows(
    ours: Sample, theirs: Sample, pairs: dict[str, str], keys: Keys
) -> list[tuple[int, int]]:
    """Where the rows that have one value of the first key are, in each sample."""
    if not keys:
        return []
    own, other = ours.positions(keys[0]), theirs.positions([pairs[name] for name in keys[0]])
    return [(position, other[key]) for key, position in own.items() if key in other]


def _overlap(ours: Sample, theirs: Sample) -> Callable[[str, str], float]:
    """It gives the share of their distinct values that two columns have in common."""
    own, other = ({n: set(c) - {None} for n, c in each.cells.items()} for each in (ours, theirs))

    def overlap(name: str, partner: str) -> float:
        one, two = own.get(name, set()), other.get(partner, set())
        common = len(one & two)
        return common / max(len(one), len(two)) if common >= _ENOUGH else 0

    return overlap


def _agreement(
    ours: Sample, theirs: Sample, name: str, partner: str, rows: list[tuple[int, int]]
) -> float:
    """How much more often two columns agree than a constant would, from 0 to 1."""
    if name not in ours.cells or partner not in theirs.cells:
        return 0
    cells = [(ours.cells[name][a], theirs.cells[partner][b]) for a, b in rows[:_ROWS_COMPARED]]
    by_chance = Counter(own for own, _other in cells).most_common(1)[0][1]
    agreeing = sum(own == other for own, other in cells)
    return (agreeing - by_chance) / (len(cells) - by_chance or 1)


def _readable(rows: Rows, names: list[str]) -> list[str]:
    odd = NESTED | {Kind.BINARY, Kind.OTHER}
    columns = (rows.table.columns[name] for name in names)
    return [each.name for each in columns if not (each.kind in odd or each.doubt)][:_MOST_SAMPLED]


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()) or name


def _likeness(one: Column, other: Column) -> float:
    if not Pair(one, other).is_comparable:
        return 0
    shorter, longer = sorted((_bare(one.info.name), _bare(other.info.name)), key=len)
    is_part = len(shorter) > 3 and shorter in longer
    return max(SequenceMatcher(None, shorter, longer).ratio(), _LEAST_LIKENESS * is_part)
