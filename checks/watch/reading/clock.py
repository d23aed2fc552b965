"""Choosing the column that says which day a row belongs to."""

import re
from collections.abc import Mapping
from datetime import date
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

from checks.base.columns import NUMERIC, TEMPORAL, Kind
from checks.base.errors import CheckError, SourceError
from checks.measure.metrics import Trace
from checks.sql import build
from checks.tables.recognition import recognise
from checks.tables.rows import Rows
from checks.time.partitions import parse_partition
from checks.time.periods import Unit
from checks.watch.reading import arrival, budget
from checks.watch.reading.days import DAY, TimeColumn
from checks.watch.reading.source import picked
from checks.watch.reading.values import A_LATER_STEP, CHANGES_LATER, OF_THE_LOAD, beginning_a_word

_MOST_CANDIDATES = 6
_FEWEST_ROWS_OF_A_FEED = 5
# A number of this name may count seconds, or smaller units, since 1970.
_AN_EPOCH = re.compile(
    r"(_at|_ts|_ms|_time|^ts|^time|timestamp|epoch|created)(_?(s|ms|us|ns|utc))?$"
)
_OF_A_PERSON = beginning_a_word("birth|born|dob")


class Clock(NamedTuple):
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


def choose(rows: Rows, day: date, trace: Trace) -> Clock:
    """Declared partitions, else the column that best says when each row's event took place."""
    found = recognise(rows.table)
    named = [each for one in found if (each := as_time_column(one.keys, rows))]
    if named and found[0].is_declared:
        return Clock(named[0])
    columns = rows.table.columns.items()
    typed = [name for name, info in columns if info.kind in TEMPORAL]
    epochs = [n for n, info in columns if info.kind in NUMERIC and _AN_EPOCH.search(n.lower())]
    names = [n for n in dict.fromkeys([*named, *typed, *epochs]) if not _OF_A_PERSON.search(n)]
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
    # A date that only repeats a time is there to be filtered on, and so likelier to be indexed.
    dates = [counts[name] for name in counts if rows[name].info.kind is Kind.DATE]
    counts = {
        name: each
        for name, each in counts.items()
        if rows[name].info.kind is Kind.DATE or not any(_are_alike(each, other) for other in dates)
    }
    return _best_clock(counts, day)


def _are_alike(one: Mapping[date | None, int], other: Mapping[date | None, int]) -> bool:
    apart = sum(abs(one.get(day, 0) - other.get(day, 0)) for day in {*one, *other})
    return apart <= 0.002 * sum(one.values())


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
    dated = _fitting(counts, day)
    if not dated:
        return Clock(None)
    total = max(sum(each.values()) for each in counts.values())
    loads = [name for name in dated if OF_THE_LOAD.search(name)]
    nulls = {name: round(1000 * counts[name].get(None, 0) / total) for name in dated}
    ranks = {n: (n in loads, bool(A_LATER_STEP.search(n)), nulls[n]) for n in dated}
    means = {
        n: fmean([d.toordinal() for d in each], list(each.values())) for n, each in dated.items()
    }
    latest = max((means[name] for name in dated if name not in loads), default=0)
    for name in loads:  # Each load of a snapshot has all the rows, however old they are.
        sizes = list(dated[name].values())
        if (
            means[name] > latest + 2 * arrival.LONGEST_DELAY
            and max(sizes) < 3 * median(sizes)
            and sizes[4:]
        ):
            return Clock(name)
    means = {name: each for name, each in means.items() if ranks[name] == min(ranks.values())}
    # One that is much earlier, as when the customer signed up, is about something else.
    best = min((n for n in means if means[n] > max(means.values()) - 1), key=means.__getitem__)
    delay = max(((max(dated[name]) - max(dated[best])).days - 1 for name in loads), default=0)
    return Clock(best, delay if 0 < delay <= arrival.LONGEST_DELAY else 0)


def _fitting(
    counts: Mapping[str, Mapping[date | None, int]], day: date
) -> dict[str, dict[date, int]]:
    """The rows by day of each column that gives most rows a lasting day, not in the future."""
    total = max((sum(each.values()) for each in counts.values()), default=0)
    dated = {name: {d: n for d, n in each.items() if d} for name, each in counts.items()}
    dated = {name: each for name, each in dated.items() if each and not CHANGES_LATER.search(name)}
    present = max(day, min((max(each) for each in dated.values()), default=day)) + 2 * DAY
    usable = {n: sum(c for d, c in each.items() if d <= present) for n, each in dated.items()}
    recent = {
        name: sum(0 <= (day - each).days < budget.DAYS_OF_A_SPARSE_TABLE for each in days)
        for name, days in dated.items()
    }
    return {
        name: days
        for name, days in dated.items()
        if usable[name] >= max(0.99 * max(usable.values()), 0.5 * total)
        # A full load gives all rows one day.
        if recent[name] > bool(OF_THE_LOAD.search(name))
    }
