"""A rule on its way to a result: finding its rows, and measuring them in one period or many."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import cast

from checks.base.crashes import as_check_error
from checks.base.errors import CheckError
from checks.base.names import refuse_namesakes
from checks.judge.volatility import PERIODS_PER_QUERY
from checks.measure.concurrency import Batch
from checks.measure.execute import start_measuring
from checks.measure.metrics import Computed, Reading, Trace
from checks.measure.sampling import is_drawn
from checks.measure.scan import Request, Scan
from checks.rules.model import Check
from checks.run.history import Stored
from checks.sql import build
from checks.tables.rows import Rows
from checks.tables.session import Session
from checks.templates.base import Context
from checks.time import patterns
from checks.time.periods import BusinessTime

Readings = dict[datetime, Reading]
# Is told how many more rules have been measured.
OnMeasured = Callable[[int], None]


@dataclass(eq=False)
class Evaluation:
    """A check, and what has been found for it so far. Its first error ends it."""

    check: Check
    now: datetime
    # Whether it is a run, which may write a comparison's rows, and not a backtest.
    is_run: bool = False
    at: datetime = datetime.min
    rows: Rows = field(init=False)
    reading: Reading = field(init=False)
    past: dict[datetime, Stored] = field(default_factory=dict)
    statements: list[str] = field(default_factory=list)
    error: CheckError | None = None
    # The percentage of its rows to measure; None for all.
    sample: Decimal | None = None
    # What was measured before the run began.
    ahead: Readings = field(default_factory=dict)

    @property
    def context(self) -> Context:
        check = self.check
        return Context(
            self.rows,
            self.now,
            check.accepted_columns,
            group_by=check.rule.group_by,
            calendar=check.calendar,
            memory=check.memory,
        )

    @property
    def scan(self) -> Hashable:
        """Evaluations with the same one can be measured together."""
        rows, group_by = self.rows, tuple(self.check.rule.group_by)
        # Only the segments within a rule's own filter count towards the limit on them.
        segments = group_by and (group_by, id(rows.own))
        return rows.table, id(rows.timed), id(rows.fixed), self.at, self.sample, segments

    @property
    def sql_moves(self) -> bool:
        """Whether more than a condition changes from period to period, so no one pass can serve."""
        check, name = self.check, self.rows.table.name
        if name and name.moves_with_time:
            return True
        return patterns.has_time(check.selection.query) or check.rule.template.moves_with_time

    def open(self, session: Session, at: BusinessTime | None) -> None:
        self.at = self.check.business_period(at, self.now)
        if self.check.span and self.at > self.check.period.last_complete(self.now, self.check.zone):
            raise CheckError(self.check.has_not_ended(self.at))
        self.rows = self.check.open_rows(session, self.at)
        for column in self.check.rule.template.about if self.check.selection.dialect else ():
            refuse_namesakes(column, self.rows.table.spelt_like(column))

    def rows_at(self, start: datetime) -> Rows:
        return self.rows if start == self.at else self.check.open_rows(self.rows.session, start)

    def start_computing(self, start: datetime, batch: Batch) -> Callable[[], Reading]:
        rows, rule = self.rows_at(start), self.check.rule
        metric = cast("Computed", rule.template.metric_in(replace(self.context, rows=rows)))
        is_judged = self.is_run and start == self.at
        trace = Trace(self.statements, rule.name if is_judged else None, batch)
        read = metric.start(trace) if metric.start else partial(metric.read, trace)
        if not (rule.group_by and (read_segments := metric.read_segments)):
            return read
        group_by = [rows[name] for name in rule.group_by]
        return lambda: replace(read(), segments=read_segments(trace, group_by))

    def interpret(self, reading: Reading) -> Reading:
        return self.check.rule.template.interpret(reading, self.context)

    def measure_alone(self, periods: list[datetime]) -> Readings:
        """Raises CheckError."""
        readings = measure_periods([self], periods).get(self, {})
        if self.error:
            raise self.error
        return readings

    @contextmanager
    def keeping_errors(self) -> Iterator[None]:
        """Whatever goes wrong in the block, a crash included, ends this evaluation and no other."""
        try:
            yield
        except Exception as error:
            self.error = as_check_error(error)


def alive(evaluations: Iterable[Evaluation]) -> list[Evaluation]:
    return [each for each in evaluations if each.error is None]


def measure_periods(group: list[Evaluation], periods: list[datetime]) -> dict[Evaluation, Readings]:
    """In as few passes as can be. The group agrees in `scan` and `sql_moves`."""
    size = 1 if group[0].sql_moves else PERIODS_PER_QUERY
    found: dict[Evaluation, Readings] = {}
    for start in range(0, len(periods), size):
        some = periods[start : start + size]
        for each, readings in start_together(alive(group), some, Batch())(lambda n: None).items():
            found.setdefault(each, {}).update(zip(some, readings, strict=True))
    return found


def start_together(
    group: list[Evaluation], periods: list[datetime], batch: Batch
) -> Callable[[OnMeasured], dict[Evaluation, list[Reading]]]:
    """The group shares a scan. What this returns gives the readings of those that do not fail."""
    requests: dict[Evaluation, Request] = {}
    started: dict[Evaluation, list[Callable[[], Reading]]] = {}
    scan = None
    for each in group:
        with each.keeping_errors():
            rows = each.rows_at(periods[0])
            metric = each.check.rule.template.metric(rows)
            if isinstance(metric, Computed):
                started[each] = [each.start_computing(start, batch) for start in periods]
            else:
                if scan is None:
                    fixed = build.all_of(rows.fixed, is_drawn(rows.table, each.sample))
                    timed = [each.rows_at(start).timed for start in periods]
                    group_by = [rows[name] for name in each.check.rule.group_by]
                    scan = Scan(rows.table, fixed, timed, group_by)
                requests[each] = Request(metric, rows.own)
    finish_scan = scan and start_measuring(scan, list(requests.values()), batch)

    def finish(on_measured: OnMeasured) -> dict[Evaluation, list[Reading]]:
        computed = {}
        for each, reads in started.items():
            with each.keeping_errors():
                computed[each] = [read() for read in reads]
                on_measured(1)
        if finish_scan:
            finish_scan(on_measured)
        for each, request in requests.items():
            each.statements += request.statements
            each.error = request.error
        return computed | {each: requests[each].readings for each in alive(requests)}

    return finish
