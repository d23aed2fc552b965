"""Measuring the periods of a backfill in grouped passes, ahead of the runs that judge them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from checks.base.grouping import grouped
from checks.measure.metrics import Computed
from checks.rules.model import Check
from checks.run import segments
from checks.run.evaluation import Evaluation, Readings, alive, measure_periods
from checks.run.history import History, with_measured
from checks.tables.session import Session


@dataclass(frozen=True)
class Ahead:
    readings: Readings
    statements: list[str]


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
