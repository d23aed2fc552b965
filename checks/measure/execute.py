"""Running a plan, so that a statement which fails costs only the rule at fault its result."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from checks.base.crashes import as_check_error
from checks.base.errors import CheckError, SourceError
from checks.engines.statistics import Statistics
from checks.measure.concurrency import Batch, Fetch
from checks.measure.planner import Step, plan, simplest
from checks.measure.scan import Request, Scan
from checks.measure.statement import Statement
from checks.tables.column import Column
from checks.tables.table import Table

# Takes what is to be told the number of requests of each step that ends.
Finish = Callable[[Callable[[int], None]], None]


def start_measuring(scan: Scan, requests: Sequence[Request], batch: Batch) -> Finish:
    """What it returns gives each request its readings or its error."""
    settle = _start(scan, requests, batch)

    def finish(on_done: Callable[[int], None]) -> None:
        settle(on_done)
        apart = [each for each in requests if scan.group_by and not (each.adds_up or each.error)]
        if not apart:
            return
        wholes = [Request(each.metric, each.only) for each in apart]
        _start(replace(scan, group_by=()), wholes, Batch())(lambda count: None)
        for request, whole in zip(apart, wholes, strict=True):
            request.whole, request.error = whole, whole.error
            pairs = zip(whole.readings, request.readings, strict=False)
            request.readings = [replace(all_rows, segments=own.segments) for all_rows, own in pairs]

    return finish


def _start(scan: Scan, requests: Sequence[Request], batch: Batch) -> Finish:
    columns = [each for request in requests for each in request.key or [request.column] if each]
    try:
        statistics = statistics_of(scan.table, columns)
    except SourceError as error:
        _fail(requests, error)
        return lambda on_done: None
    ready = [each for step in plan(scan, requests, statistics) for each in _prepared(scan, step)]
    texts = [sql for _, _, sql in ready]
    fetches = batch.add(scan.table.engine.connection, texts, statistics.rows)

    def finish(on_done: Callable[[int], None]) -> None:
        for fetch, (step, statement, _) in zip(fetches, ready, strict=True):
            _settle(step, statement, fetch)
            on_done(len(step.requests))

    return finish


def statistics_of(table: Table, columns: Sequence[Column]) -> Statistics:
    """Asked for only where they could change the plan."""
    plain = {each.info.name: each.info for each in columns if isinstance(each.sql, exp.Column)}
    if not (table.name and plain):
        return Statistics()
    try:
        return table.engine.catalogue.statistics(table.name, [*plain.values()])
    except SourceError:
        raise
    except Exception:  # The account may not see them, or the driver fail to read them.
        return Statistics()


def _prepared(scan: Scan, step: Step) -> Iterator[tuple[Step, Statement, str]]:
    """The step with its statement, or smaller steps if that cannot be written."""
    try:
        statement = step.shape(scan, step.requests)
        sql = statement.sql()
    except Exception as error:
        for smaller in _after_failure(step, error):
            yield from _prepared(scan, smaller)
        return
    for request in step.requests:
        request.statement = sql
    yield step, statement, sql


def _settle(step: Step, statement: Statement, fetch: Fetch) -> None:
    scan = statement.scan
    try:
        rows = fetch()
    except Exception as error:
        for smaller in _after_failure(step, error):
            for part, again, sql in _prepared(scan, smaller):
                _settle(part, again, partial(scan.table.engine.connection.execute, sql))
        return
    for request in statement.readers:
        try:
            request.readings = statement.read(request, rows)
        except Exception as error:
            request.error = as_check_error(error)


def _after_failure(step: Step, error: Exception) -> list[Step]:
    """What to try next. A rule has failed only once it has failed alone, in the simplest shape."""
    requests = step.requests
    if isinstance(error, SourceError) or (len(requests) == 1 and step == simplest(requests)):
        _fail(requests, as_check_error(error))
        return []
    plain = [request for request in requests if request.is_plain]
    halves = [plain[: len(plain) // 2], plain[len(plain) // 2 :]]
    others = [[request] for request in requests if not request.is_plain]
    return [simplest(part) for part in halves + others if part]


def _fail(requests: Sequence[Request], error: CheckError) -> None:
    for request in requests:
        request.error = error
