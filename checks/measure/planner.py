"""Which requests go together, and in what shape. docs/performance.md has the timings behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

from sqlglot import exp

from checks.base.columns import Kind
from checks.base.grouping import grouped
from checks.engines.statistics import Statistics
from checks.measure.keys import Bitmap, ByKey, Sorted, by_hash
from checks.measure.metrics import Expression, Repeats, Share
from checks.measure.ranks import ranked
from checks.measure.repeats import repeats
from checks.measure.scan import Request, Scan
from checks.measure.shapes import Shape, by_value, by_where, one_pass, with_bitmap
from checks.tables.column import Column

_MAX_ITEMS_PER_REQUEST = 3
# Types in which equal values cannot be told apart, as 1.0 and 1.00 or 0 and -0 can.
_HAS_ONE_SPELLING = frozenset({Kind.TEXT, Kind.INTEGER, Kind.BOOLEAN, Kind.DATE, Kind.UUID})
# Grouping by value pays while groups are this large, and few enough to stay in the CPU's cache.
_ROWS_PER_VALUE, _MAX_VALUES, _MAX_COMBINATIONS = 20, 50_000, 5_000
# A bitmap pays for a lone key that fills an eighth of its span, and beside others for two words.
_MAX_SPAN_PER_ROW, _MAX_SPAN_IN_GROUP = 8, 128
# Hashes are sorted by one process. Beyond this, grouping the texts in parallel is as fast.
_MAX_HASHES = 1_000_000


@dataclass(frozen=True)
class Step:
    shape: Shape
    requests: Sequence[Request]


def plan(scan: Scan, requests: Sequence[Request], statistics: Statistics) -> list[Step]:
    """The longest come first, so that two connections finish at about the same time."""
    may_group = not (scan.group_by or statistics.is_text)
    by_values = list(_by_value_steps(scan, requests, statistics)) if may_group else []
    taken = {request for step in by_values for request in step.requests}
    alone = [request for request in requests if _needs_where(scan, request)]
    rest = [request for request in requests if request not in taken and request not in alone]
    plain = list(_plain_steps(scan, [request for request in rest if request.is_plain]))
    keyed = list(_key_steps(scan, [request for request in rest if request.key], statistics))
    return [
        *(Step(repeats, [request]) for request in rest if isinstance(request.metric, Repeats)),
        *(Step(by_where, [request]) for request in alone),
        *_ranked_steps(scan, [request for request in rest if request.ranked]),
        *(_joined(plain, keyed) if statistics.is_text else plain + keyed),
        *by_values,
    ]


def simplest(requests: Sequence[Request]) -> Step:
    """The step for one request, or for plain ones, that asks the least of an engine."""
    if isinstance(requests[0].metric, Repeats):
        return Step(repeats, requests)
    if requests[0].ranked:
        return Step(ranked, requests)
    return Step(ByKey(_distinct(requests[0].key)) if requests[0].key else one_pass, requests)


def _needs_where(scan: Scan, request: Request) -> bool:
    metric, dialect = request.metric, scan.table.engine.dialect
    is_limited = dialect.needs_subqueries_in_where
    return is_limited and isinstance(metric, Share) and bool(metric.breaks.find(exp.Query))


def _ranked_steps(scan: Scan, requests: Sequence[Request]) -> Iterator[Step]:
    for together in grouped(requests, lambda each: (id(each.only), each.ranked)).values():
        yield from _in_batches(scan, ranked, together)


def _plain_steps(scan: Scan, requests: Sequence[Request]) -> Iterator[Step]:
    """An expression cannot test a filter row by row, so it goes with others under that filter."""
    groups = grouped(requests, lambda r: id(r.only if isinstance(r.metric, Expression) else None))
    for together in groups.values():
        yield from _in_batches(scan, one_pass, together)


def _joined(plain: list[Step], keyed: list[Step]) -> list[Step]:
    """A dense key joins the plain aggregates, which saves parsing a file once more."""
    adding = next((step for step in plain if all(each.adds_up for each in step.requests)), None)
    for step in keyed:
        match step.shape:
            case ByKey([], Bitmap() as bitmap) if adding and step.requests[0].only is None:
                both = Step(partial(with_bitmap, bitmap), [*adding.requests, *step.requests])
                return [both, *(each for each in plain + keyed if each not in (adding, step))]
    return plain + keyed


def _in_batches(scan: Scan, shape: Shape, requests: Sequence[Request]) -> Iterator[Step]:
    room = scan.table.engine.dialect.max_select_items - 1 - len(scan.group_by)
    size = room // _MAX_ITEMS_PER_REQUEST
    for start in range(0, len(requests), size):
        yield Step(shape, requests[start : start + size])


def _by_value_steps(
    scan: Scan, requests: Sequence[Request], statistics: Statistics
) -> Iterator[Step]:
    """On a row store it takes a key or a pattern to pay for a pass. Other columns then join in."""
    by_column: dict[str, list[Request]] = {}
    for request in requests:
        if request.only is None and request.column and _has_few(request.column, statistics):
            by_column.setdefault(request.column.info.name, []).append(request)
    costly = {name for name, listed in by_column.items() if any(map(_is_costly, listed))}
    passes: list[list[Request]] = []
    combinations: list[int] = []
    dialect = scan.table.engine.dialect
    most = 0 if dialect.groups_best_by_one else _MAX_COMBINATIONS
    for name in sorted(by_column, key=lambda name: name not in costly):
        values = statistics.columns[name].distinct + 1
        roomy = [n for n, so_far in enumerate(combinations) if so_far * values <= most]
        if roomy:
            passes[roomy[0]] += by_column[name]
            combinations[roomy[0]] *= values
        elif name in costly or (dialect.is_columnar and _is_text(by_column[name])):
            passes.append(by_column[name])
            combinations.append(values)
    for together in passes:
        yield from _in_batches(scan, by_value, together)


def _has_few(column: Column, statistics: Statistics) -> bool:
    spread = statistics.columns.get(column.info.name)
    if not spread or column.info.loose or column.info.kind not in _HAS_ONE_SPELLING:
        return False
    return spread.distinct <= min(_MAX_VALUES, (statistics.rows or 0) // _ROWS_PER_VALUE)


def _is_costly(request: Request) -> bool:
    return not isinstance(request.metric, Share) or bool(request.metric.breaks.find(exp.RegexpLike))


def _is_text(requests: Sequence[Request]) -> bool:
    return any(each.column and each.column.info.kind is Kind.TEXT for each in requests)


def _key_steps(scan: Scan, requests: Sequence[Request], statistics: Statistics) -> Iterator[Step]:
    """A pass for each key. One with several columns also serves those that are keys themselves.

    A count(distinct) among plain aggregates would stop PostgreSQL from scanning in parallel.
    """
    by_key = grouped(
        sorted(requests, key=_weight, reverse=True),
        lambda request: (id(request.only), frozenset(each.info.name for each in request.key)),
    )
    while by_key:
        only, _ = first = next(iter(by_key))
        together = by_key.pop(first)
        key = _distinct(together[0].key)
        if len(key) == 1 and not scan.groups and _seems_unique_text(key[0], statistics):
            yield Step(by_hash, together)
            continue
        wanted = [column for column in key if (only, frozenset([column.info.name])) in by_key]
        last = _last(scan, key, wanted, statistics)
        others = [column for column in key if not last or column is not last.column]
        for column in others:
            together += by_key.pop((only, frozenset([column.info.name])), [])
        is_plain_sort = isinstance(last, Sorted) and not others
        yield Step(one_pass if is_plain_sort else ByKey(others, last), together)


def _seems_unique_text(column: Column, statistics: Statistics) -> bool:
    spread, rows = statistics.columns.get(column.info.name), statistics.rows or 0
    is_text = column.info.kind is Kind.TEXT and not column.info.loose
    if not (spread and is_text and 0 < rows <= min(spread.distinct, _MAX_HASHES)):
        return False
    return column.dialect.text_hash(column.sql) is not None


def _weight(request: Request) -> tuple[int, bool]:
    return len(_distinct(request.key)), any(each.info.kind is Kind.TEXT for each in request.key)


def _distinct(key: Sequence[Column]) -> list[Column]:
    return list({column.info.name: column for column in key}.values())


def _last(
    scan: Scan, key: Sequence[Column], wanted: Sequence[Column], statistics: Statistics
) -> Sorted | Bitmap | None:
    """The column to count inside the groups of the others. `wanted` ones are better grouped by."""
    engine, rows = scan.table.engine, statistics.rows or 0
    lone_span = 0 if engine.dialect.sorts_keys else _MAX_SPAN_PER_ROW * rows
    if len(key) == 2 and wanted and engine.dialect.groups_best_by_one:
        return _other(key, wanted[0])
    for column in key:
        spread = statistics.columns.get(column.info.name)
        if spread and spread.span and spread.span <= (_MAX_SPAN_IN_GROUP if key[1:] else lone_span):
            return Bitmap(column, spread.low) if isinstance(spread.low, date) else Bitmap(column)
    if not engine.dialect.sorts_keys:
        return None
    if len(key) == 2 and wanted:  # It saves a pass.
        return _other(key, wanted[0])
    # Text is slower to sort than to hash.
    return None if any(column.info.kind is Kind.TEXT for column in key) else Sorted(key[-1])


def _other(pair: Sequence[Column], column: Column) -> Sorted:
    return Sorted(pair[1] if column is pair[0] else pair[0])
