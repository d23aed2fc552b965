"""Measuring the periods of a backfill in grouped passes, ahead of the runs that judge them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from checks.base.grouping import grouped
from checks.judge.results import Result
from checks.measure.metrics import Computed
from checks.rules.model import Check
from checks.run import segments
from checks.run.evaluation import Evaluation, Readings, alive, measure_periods
from checks.run.history import History, Past, Stored, with_measured
from checks.tables.session import Session


@dataclass(frozen=True)
class Ahead:
    readings: Readings
    statements: list[str]


@dataclass(eq=False)
class RunningHistory:
    """One object's history for runs that are judged in turn, and only then stored."""

    stored: History
    # The last period that will be judged.
    last: datetime
    # By rule name: where what was read starts, and the periods; and the periods judged since.
    _read: dict[str, tuple[datetime, Past]] = field(default_factory=dict)
    _judged: dict[str, dict[datetime, Stored]] = field(default_factory=dict)

    def __call__(self, check: Check, start: datetime, end: datetime) -> Past:
        name = check.rule.name
        if name not in self._read or start < self._read[name][0]:
            self._read[name] = start, self.stored(check, start, check.period.shift(self.last, 1))
        read, judged = self._read[name][1], self._judged.get(name, {})
        # A mark as normal passes to a result of the same value.
        marked = {
            at: replace(judged[at], normal=True)
            for at, each in read.items()
            if each.normal and at in judged and judged[at].value == each.value
        }
        return {at: each for at, each in {**read, **judged, **marked}.items() if start <= at < end}

    def add(self, results: Iterable[Result]) -> None:
        for each in results:
            if each.at:
                self._judged.setdefault(each.rule, {})[each.at] = segments.as_history(
                    each.value, each.rows, each.status, each.is_warning, each.segments
                )


def can_measure_ahead(check: Check) -> bool:
    """Samples, spans and limits on segments belong to a single period."""
    return check.can_measure_the_past and not (
        check.sample or check.incremental or check.rule.group_by
    )


def measure_ahead(
    session: Session,
    checks: Sequence[Check],
    periods: list[datetime],
    now: datetime,
    history: History,
) -> dict[str, Ahead]:
    """By rule name: the periods, oldest first, and the earlier ones that their verdicts need.

    What fails, or cannot share a pass, is left for each run to measure.
    """
    ready = []
    for each in (Evaluation(check, now) for check in checks):
        with each.keeping_errors():
            each.open(session, periods[0])
            is_planned = not isinstance(each.check.rule.template.metric(each.rows), Computed)
            if is_planned and not each.sql_moves:
                ready.append(each)
    for group in grouped(ready, lambda each: each.scan).values():
        _measure(group, periods)
        looking_back = [each for each in alive(group) if each.check.rule.looks_back]
        for each in looking_back:
            each.past = dict(segments.recall(history, each.check, periods[0], periods[-1]))
        while wanted := {p for each in alive(looking_back) for p in _wanted(each, periods)}:
            _measure(alive(looking_back), sorted(wanted))
    return {each.check.rule.name: Ahead(each.ahead, each.statements) for each in alive(ready)}


def _measure(group: list[Evaluation], periods: list[datetime]) -> None:
    for each, readings in measure_periods(group, periods).items():
        each.ahead |= readings


def _wanted(evaluation: Evaluation, periods: list[datetime]) -> set[datetime]:
    check, ahead = evaluation.check, evaluation.ahead
    with evaluation.keeping_errors():
        past = with_measured(evaluation.past, ahead)
        wanted = (segments.still_wanted(check, at, None, past) for at in periods)
        return set().union(*wanted) - set(ahead)
    return set()
