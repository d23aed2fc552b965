"""Profiling in four passes: a count, a sample, exact totals, and distinct counts."""

from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

from sqlglot import exp

from checks.base.columns import NUMERIC, PRINTED, TEMPORAL, Kind
from checks.base.language import _
from checks.measure.concurrency import start_all
from checks.measure.keys import count_distinct
from checks.measure.sampling import is_drawn
from checks.profiling import distribution
from checks.profiling.distribution import LONGEST_VALUE, readable
from checks.profiling.model import PLACEHOLDERS, ColumnProfile, Lengths, Profile
from checks.profiling.recent import recent
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.column import Column
from checks.tables.rows import Rows

SAMPLE_ROWS, SAMPLE_CELLS = 30_000, 2_000_000
# A distinct count is estimated only in a table this long, from one value in so many.
ESTIMATE_FROM_ROWS, _ONE_VALUE_IN = 1_000_000, 16
_MANY_VALUES, _FEW_VALUES = 10_000, 100
# PostgreSQL's average fails if the squares of the values overflow.
_LARGEST_AVERAGED = Decimal("1e140")

_ENDS: dict[str, type[Sql]] = {"min": exp.Min, "max": exp.Max}

Items = dict[str, Sql]


def profile(rows: Rows, on_step: Callable[[str], object] = lambda step: None) -> Profile:
    """Raises CheckError. Rules' partitions play no part unless `rows` has one."""
    newest = recent(rows)
    rows, table = newest.rows, rows.table
    columns = [rows[name] for name in table.columns]
    on_step(_("Counting rows"))
    count = int(table.engine.fetch(rows.select(build.count()))[0][0])
    wanted = min(SAMPLE_ROWS, SAMPLE_CELLS // max(len(columns), 1))
    on_step(_("Reading values"))
    samples = _samples(rows, columns, Decimal(100 * wanted) / count if count > wanted else None)
    on_step(_("Measuring every column"))
    distinct = [_Distinct(*pair, count) for pair in zip(columns, samples, strict=True)]
    counted, totals = _aggregate(
        rows, [{"distinct": each.sql} for each in distinct], list(map(_totals, columns))
    )
    profiles = [
        _column(column, sample, found, *each.read(cells["distinct"]))
        for column, sample, found, each, cells in zip(
            columns, samples, totals, distinct, counted, strict=True
        )
    ]
    return Profile(
        table=rows.selection.label,
        rows=count,
        sampled_rows=samples[0].total() if count > wanted and samples else None,
        partitions=None if newest.is_everything else newest.ends,
        columns=profiles,
    )


def _samples(rows: Rows, columns: Sequence[Column], percent: Decimal | None) -> list[Counter[Any]]:
    table, size = rows.table, rows.table.engine.dialect.max_select_items
    where = is_drawn(table, percent and round(percent, 12))
    samples: list[Counter[Any]] = []
    for start in range(0, len(columns), size):
        items = list(map(_fetchable, columns[start : start + size]))
        found = table.engine.fetch(rows.select(*items, where=where))
        samples += map(Counter, zip(*found, strict=True) if found else [()] * len(items))
    return samples


def _fetchable(column: Column) -> Sql:
    """Times go as text, since a driver refuses those that Python cannot hold."""
    kind = column.info.kind
    if kind in TEMPORAL:
        return column.dialect.as_text(column.wall_clock(column.zone))
    if kind in (Kind.TIME, Kind.UUID, Kind.INTERVAL, Kind.INET):
        return column.dialect.as_text(column.sql)
    is_text = kind is Kind.TEXT or kind in PRINTED
    return column.start_as_text(LONGEST_VALUE + 1) if is_text else column.key


class _Distinct:
    """A column's distinct count. Sorting is costly, so it sorts as few values as it can."""

    def __init__(self, column: Column, sample: Counter[Any], rows: int) -> None:
        self._known, self._factor, only = 0, 1, None
        engine, is_sampled = column.engine, rows > sample.total()
        if is_sampled and len(sample) <= _FEW_VALUES and (known := _listable(column, sample)):
            self._known, only = len(known), build.negate(column.is_one_of(known))
        elif rows >= ESTIMATE_FROM_ROWS and len(sample) >= _MANY_VALUES:
            only = engine.dialect.picks_values(column.key, _ONE_VALUE_IN)
            self._factor = 1 if only is None else _ONE_VALUE_IN
        self.sql = count_distinct(build.only(column.key, only))

    def read(self, cell: Any) -> tuple[int, bool]:
        return self._known + self._factor * int(cell), self._factor > 1


def _listable(column: Column, sample: Counter[Any]) -> list[str]:
    """The values that are sure to be written back as themselves."""
    if column.info.kind is Kind.TEXT:
        texts = (value for value in sample if isinstance(value, str))
        return [text for text in texts if text.isprintable() and len(text) <= LONGEST_VALUE]
    is_whole = column.info.kind is Kind.INTEGER
    return [str(value) for value in sample if is_whole and type(value) is int]


def _totals(column: Column) -> Items:
    engine, info = column.engine, column.info
    items: Items = {"rows": build.count(), "filled": column.count()}
    if info.kind in NUMERIC:
        odd = column.not_a_number()
        numbers = build.only(column.sql, odd and build.negate(odd))
        items |= {name: engine.dialect.aggregate(name, numbers, info) for name in ("min", "max")}
        if info.kind is Kind.FLOAT:
            limit = engine.dialect.literal(_LARGEST_AVERAGED, info)
            numbers = build.only(numbers, build.compare(exp.Abs(this=column.sql), "<", limit))
        items["avg"] = engine.dialect.aggregate("avg", numbers, info)
    elif info.kind in TEMPORAL:
        odd = engine.dialect.not_a_time(column.sql, info)
        clock = build.only(column.wall_clock(column.zone), odd and build.negate(odd))
        items |= {name: engine.dialect.as_text(end(this=clock)) for name, end in _ENDS.items()}
    elif info.kind is Kind.TEXT:
        text, length = engine.dialect.ordered(column.sql, info), exp.Length(this=column.key)
        # The comparison spares nearly every row the pattern.
        is_blank = build.both(build.compare(text, "<", build.text("!")), column.matches(r"^\s*$"))
        items["blank"] = build.count(build.any_of(column.is_one_of(PLACEHOLDERS), is_blank))
        for name, end in _ENDS.items():
            items[name] = build.substring(end(this=text), 1, LONGEST_VALUE + 1)
            items[f"{name} length"] = end(this=length)
        items["avg length"] = exp.Avg(this=length)
    return items


def _aggregate(rows: Rows, *passes: list[Items]) -> list[list[dict[str, Any]]]:
    """Each pass's cells by column. A pass is one statement, unless its select list is too long."""
    table, size = rows.table, rows.table.engine.dialect.max_select_items
    batches = [
        unique[start : start + size]
        for columns in passes
        if (unique := list(dict.fromkeys(sql for items in columns for sql in items.values())))
        for start in range(0, len(unique), size)
    ]
    texts = [table.engine.dialect.render(rows.select(*batch)) for batch in batches]
    fetches = start_all(table.engine.connection, texts, in_turn=False)
    cells = dict(zip(chain(*batches), chain(*(fetch()[0] for fetch in fetches)), strict=True))
    return [
        [{name: cells[sql] for name, sql in items.items()} for items in columns]
        for columns in passes
    ]


def _is_huge(column: Column, totals: dict[str, Any]) -> bool:
    ends = [totals["min"], totals["max"]] if column.info.kind is Kind.FLOAT else []
    return any(end is not None and abs(end) >= float(_LARGEST_AVERAGED) for end in ends)


def _column(
    column: Column, sample: Counter[Any], totals: dict[str, Any], distinct: int, is_estimate: bool
) -> ColumnProfile:
    rows, filled = int(totals["rows"]), int(totals["filled"])
    missing = rows - filled + int(totals.get("blank") or 0)
    lengths = None
    if totals.get("avg length") is not None:
        mean = float(totals["avg length"])
        lengths = Lengths(min=totals["min length"], mean=mean, max=totals["max length"])
    return ColumnProfile(
        name=column.info.name,
        type=column.info.type_name,
        kind=column.info.kind,
        comment=column.info.comment,
        nulls=rows - filled,
        missing=missing,
        null_percent=100 * missing / rows if rows else None,
        distinct=min(distinct, filled),
        distinct_is_estimate=is_estimate,
        min=readable(totals.get("min"), column),
        max=readable(totals.get("max"), column),
        mean=None if _is_huge(column, totals) else readable(totals.get("avg"), column),
        lengths=lengths,
        **distribution.describe(column, sample, rows, distinct),
    )
