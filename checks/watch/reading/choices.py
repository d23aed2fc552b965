"""What watch chooses for a table: its time column, key and segments, and the values to list."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import pairwise
from statistics import fmean, median

from sqlglot import exp

from checks.base.columns import TEMPORAL, Kind
from checks.base.errors import CheckError, SourceError
from checks.measure.keys import count_distinct
from checks.measure.metrics import Trace
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.recognition import recognise
from checks.tables.rows import Rows
from checks.time.partitions import parse_partition
from checks.time.periods import Unit
from checks.watch.reading import arrival, budget
from checks.watch.reading.days import DAY, TimeColumn
from checks.watch.reading.statements import Source, picked
from checks.watch.reading.values import Family, Watched
from checks.watch.remembering.state import Shape
from checks.watch.settings import MOST_SEGMENTS

_MOST_CANDIDATES = 6
_SURVEYED_ROWS, _SURVEYED_DAYS = 20_000, 14
_MOST_LISTED, _MOST_VALUES_OF_A_SEGMENT = 250, 60
_MOST_KEY_COLUMNS = 4
_FEWEST_ROWS_OF_A_FEED = 5
_OF_THE_LOAD = re.compile(r"load|ingest|etl|sync|insert|import|process|extract|emitted|batch")
_CHANGES_LATER = re.compile(r"updat|modif|chang|last_|_last|refresh|valid_|expir|delet")
_A_LATER_STEP = re.compile(r"ship|deliver|complet|clos|resolv|finish|(^|_)end|settl|drop_?off|due")
_OF_A_PERSON = re.compile(r"birth|born|dob")
_AN_IDENTIFIER = re.compile(r"(^|_)(id|key|uuid|guid|pk|no|number)$|Id$|ID$")


@dataclass(frozen=True)
class Clock:
    # A column's name or a partition's path. None where the table is watched whole.
    time_column: str | None
    delay_days: int = 0


def columns_of(time_column: str) -> list[str]:
    is_a_path = "=${" in time_column
    return (
        [part.column for part in parse_partition(time_column).parts] if is_a_path else [time_column]
    )


def is_a_feed(counts: Mapping[date, int], day: date) -> bool:
    """False for an archive, and for a list that gains a few rows now and then."""
    days = arrival.filled(counts, day)
    if not days or (day - days[-1]).days >= budget.DAYS:
        return False
    steps = {(later - earlier).days for earlier, later in pairwise(days[-budget.DAYS :])}
    return len(steps) <= 4 or median(counts[each] for each in days) >= _FEWEST_ROWS_OF_A_FEED


def choose_clock(rows: Rows, day: date, trace: Trace) -> Clock:
    """Declared partitions, else the column that best says when each row's event took place."""
    found = recognise(rows.table)
    named = [each for one in found if (each := as_time_column(one.keys, rows))]
    if named and found[0].is_declared:
        return Clock(named[0])
    typed = [name for name, info in rows.table.columns.items() if info.kind in TEMPORAL]
    names = [
        name for name in dict.fromkeys([*named, *typed]) if not _OF_A_PERSON.search(name.lower())
    ]
    paths = [name for name in names if "=${" in name]
    if paths and (not typed or ("/" not in paths[0] and names[0] == paths[0])):
        return Clock(paths[0])
    counts = {}
    for name in [name for name in names if name not in paths][:_MOST_CANDIDATES]:
        try:
            counts[name] = _rows_by_day(rows, name, trace)
        except SourceError:
            raise
        except CheckError:  # It holds other things than times.
            continue
    return _best_clock(counts, day)


def as_time_column(keys: Mapping[str, object], rows: Rows) -> str | None:
    """None for partitions of a month, which hold many days each."""
    if isinstance(window := keys.get("window"), dict):
        return str(window["column"])
    parts = [part for part in parse_partition(str(keys["partition"])).parts if part.units]
    daily = [part for part in parts if part.units != {Unit.HOUR}]
    units = {unit for part in daily for unit in part.units}
    if Unit.DAY not in units:
        return None
    if Unit.HOUR in units or rows[daily[0].column].info.kind in TEMPORAL:
        return daily[0].column
    return "/".join(f"{part.column}={part.value}" for part in daily)


def _rows_by_day(rows: Rows, name: str, trace: Trace) -> dict[date | None, int]:
    days = TimeColumn(rows, name)
    key = build.alias(build.when(days.times.is_real(), days.key), "day")
    relation = build.subquery(rows.select(key), "picked")
    query = build.select([picked("day"), build.count()], relation, None, [picked("day")])
    found = trace.fetch(rows.table.engine, query)
    return {None if cell is None else days.read(cell): int(count) for cell, count in found}


def _best_clock(counts: Mapping[str, Mapping[date | None, int]], day: date) -> Clock:
    dated = {name: {d: n for d, n in each.items() if d} for name, each in counts.items()}
    total = max((sum(each.values()) for each in counts.values()), default=0)
    # Of a full load, or of a table that is updated in place, nearly all rows have one day.
    dated = {n: each for n, each in dated.items() if each and not _CHANGES_LATER.search(n.lower())}
    present = max(day, min((max(each) for each in dated.values()), default=day)) + 2 * DAY
    usable = {n: sum(c for d, c in each.items() if d <= present) for n, each in dated.items()}
    recent = {
        name: sum(0 <= (day - each).days < budget.DAYS_OF_A_SPARSE_TABLE for each in days)
        for name, days in dated.items()
    }
    fitting = [
        name
        for name in dated
        if usable[name] >= max(0.99 * max(usable.values()), 0.5 * total)
        and (recent[name] > 1 or not _OF_THE_LOAD.search(name.lower()))
        and recent[name]
    ]
    if not fitting:
        return Clock(None)

    nulls = {name: round(1000 * counts[name].get(None, 0) / total) for name in fitting}
    ranks = {
        name: (
            bool(_OF_THE_LOAD.search(name.lower())),
            bool(_A_LATER_STEP.search(name.lower())),
            nulls[name],
        )
        for name in fitting
    }
    means = {
        name: fmean([each.toordinal() for each in dated[name]], list(dated[name].values()))
        for name in fitting
        if ranks[name] == min(ranks.values())
    }
    # One that is much earlier, as when the customer signed up, is about something else.
    best = min(
        (name for name in means if means[name] > max(means.values()) - 1), key=means.__getitem__
    )
    loads = [max(dated[name]) for name in fitting if _OF_THE_LOAD.search(name.lower())]
    delay = (max(loads) - max(dated[best])).days - 1 if loads else 0
    return Clock(best, delay if 0 < delay <= arrival.LONGEST_DELAY else 0)


def choose_shape(source: Source, columns: Sequence[Watched], counts: Mapping[date, int]) -> Shape:
    """From a sample of the last days. The newest may be broken, and is left out if it can be."""
    columns = [each for each in columns if each.family is not Family.OTHER]
    filled = [day for day in sorted(counts) if counts[day]]
    earlier = {day: counts[day] for day in filled[:-1] or filled}
    days = budget.newest_within(earlier, _SURVEYED_ROWS, _SURVEYED_DAYS)
    if not (columns and days):
        return Shape()
    total = sum(counts[day] for day in days)
    wanted = min(_SURVEYED_ROWS, 4 * budget.SAMPLE_CELLS // len(columns))
    percent = round(Decimal(100 * wanted) / total, 12) if total > 2 * wanted else None
    sample = source.select({f"c{n}": each.value for n, each in enumerate(columns)}, days, percent)
    cells = [picked(f"c{n}") for n in range(len(columns))]
    items = [*map(count_distinct, cells), *(exp.Count(this=cell) for cell in cells), build.count()]
    texts = [each for each in columns if each.family is Family.TEXT]
    objects = [build.count(_is_an_object(cells[columns.index(each)])) for each in texts]
    overall = source.fetch(build.select([*items, *objects], sample))[0]
    documents = [
        each
        for each, count in zip(texts, overall[len(items) :], strict=True)
        if count > 0.9 * overall[len(columns) + columns.index(each)]
    ]
    by_day = source.fetch(build.select(items, sample, None, [picked("day")]))
    if not by_day:
        return Shape()
    distinct = {each: int(overall[n]) for n, each in enumerate(columns)}
    daily = {each: median(row[n] for row in by_day) for n, each in enumerate(columns)}
    # The share of a day's rows that differ in the column, on a usual day.
    apart = {
        each: median(int(row[n]) / int(row[-1]) for row in by_day) for n, each in enumerate(columns)
    }
    listed = [
        each
        for n, each in enumerate(columns)
        if each.family is Family.HOUR
        or each in documents
        or (
            each.family is not Family.LAG
            and distinct[each] <= min(_MOST_LISTED, max(int(overall[len(columns) + n]) / 4, 2))
        )
    ]
    labels = [
        each
        for each in listed
        if _is_a_label(each, distinct[each]) and daily[each] > 1 and each not in documents
    ]
    labels.sort(
        key=lambda each: (each.column.info.kind not in (Kind.TEXT, Kind.ENUM), -daily[each])
    )
    return Shape(
        listed=[each.name for each in listed],
        documents=[each.name for each in documents],
        key=_key([each for each in columns if each not in documents], apart),
        segments=[each.name for each in labels[:MOST_SEGMENTS]],
    )


def _is_an_object(text: Sql) -> Sql:
    starts = ['{"', "{}", "{ ", "{\n", "{\r"]
    return build.is_in(build.substring(text, 1, 2), [build.text(each) for each in starts])


def _is_a_label(column: Watched, distinct: int) -> bool:
    if column.family is Family.TEXT:
        return distinct <= _MOST_VALUES_OF_A_SEGMENT
    return column.column.info.kind is Kind.INTEGER and 1 < distinct <= 20


def _key(columns: Sequence[Watched], apart: Mapping[Watched, float]) -> list[str]:
    """A column that never repeats in a day, else those that together come nearest to that."""
    usable = [each for each in columns if each.family in (Family.TEXT, Family.NUMBER)]
    usable.sort(key=lambda each: (-apart[each], not _AN_IDENTIFIER.search(each.name)))
    for each in usable:
        kind = each.column.info.kind
        if (
            apart[each] == 1
            and kind not in (Kind.FLOAT, Kind.DECIMAL)
            and (kind is not Kind.INTEGER or _AN_IDENTIFIER.search(each.name))
        ):
            return [each.name]
    times = [each.name for each in columns if each.family is Family.HOUR]
    return [*times, *(each.name for each in usable[:_MOST_KEY_COLUMNS])]
