"""Running rules: select rows, measure, find bases, judge."""

import json
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from fractions import Fraction
from typing import Any

from checks.base.errors import QuotingError, SourceError, SourceUnavailableError
from checks.base.grouping import grouped
from checks.judge.results import Result, Status
from checks.measure.concurrency import Batch
from checks.measure.sampling import MIN_SAMPLE_ROWS, Estimate
from checks.rules.hiding import hides_something
from checks.rules.model import Check
from checks.run import incremental, segments
from checks.run.evaluation import (
    Evaluation,
    OnMeasured,
    Readings,
    alive,
    measure_periods,
    start_together,
)
from checks.run.history import History, no_history, with_measured
from checks.run.incremental import Survey
from checks.run.verdicts import first_look
from checks.tables.session import Session
from checks.time.periods import BusinessTime

# So many scans' statements keep two connections busy.
_SCANS_PLANNED_AHEAD = 16


def run_checks(
    session: Session,
    checks: Sequence[Check],
    *,
    at: BusinessTime | None,
    now: datetime,
    history: History = no_history,
    on_measured: OnMeasured = lambda rules: None,
    ahead: Mapping[str, Readings] | None = None,
) -> list[Result]:
    """One result for each check, in order. With no `at`, each reads its last complete period.

    What is in `ahead`, under a rule's name, is not measured again.
    """
    group = [
        Evaluation(check, now, is_run=True, ahead=(ahead or {}).get(check.rule.name, {}))
        for check in checks
    ]
    _open(group, session, at)
    # Counted first, so that a row which arrives during the run is late for the next.
    surveys: dict[Evaluation, Survey] = {}
    for each in alive(group):
        if each.check.span:
            with each.keeping_errors():
                surveys[each] = incremental.survey(each)
    parts = {
        each: [Evaluation(each.check.over(part.span), now) for part in survey.parts]
        for each, survey in surveys.items()
    }
    whole_of = {part.check: each.check for each in parts for part in parts[each]}
    of_parts = [part for each in parts for part in parts[each]]
    _open(of_parts, session, at)
    _run(group, history, on_measured)
    _run(of_parts, lambda check, *span: history(whole_of[check], *span), lambda rules: None)
    return [_result(each, surveys.get(each), parts.get(each, ())) for each in group]


def _open(group: list[Evaluation], session: Session, at: BusinessTime | None) -> None:
    for each in group:
        with each.keeping_errors():
            each.open(session, at)
            each.sample = each.check.sample


def _run(group: list[Evaluation], history: History, on_measured: OnMeasured) -> None:
    _measure(group, on_measured)
    too_few = [each for each in alive(group) if each.sample and each.reading.rows < MIN_SAMPLE_ROWS]
    for each in too_few:
        each.sample = None
    _measure(too_few, lambda rules: None)
    _find_past([each for each in alive(group) if each.check.rule.looks_back], history)


def _measure(group: list[Evaluation], on_measured: OnMeasured) -> None:
    left = []
    for each in alive(group):
        # A grouped pass has no group for an empty period, and so no value of its aggregates.
        if each.at in each.ahead and each.ahead[each.at].rows:
            with each.keeping_errors():
                each.reading = each.interpret(each.ahead[each.at])
            on_measured(1)
        else:
            left.append(each)
    scans = list(grouped(left, lambda each: each.scan).values())
    for first in range(0, len(scans), _SCANS_PLANNED_AHEAD):
        batch, some = Batch(), scans[first : first + _SCANS_PLANNED_AHEAD]
        started = deque(start_together(together, [together[0].at], batch) for together in some)
        while started:
            for each, (reading,) in started.popleft()(on_measured).items():
                with each.keeping_errors():
                    each.reading = each.interpret(reading)


def _find_past(group: list[Evaluation], history: History) -> None:
    """Take what is stored and can be trusted, then measure what is still wanted from the table."""
    for each in group:
        each.past = dict(segments.recall(history, each.check, each.at, each.at))
    group = [each for each in group if isinstance(each.reading.value, Fraction)]
    while wanted := {each: periods for each in alive(group) if (periods := _still_wanted(each))}:
        for together in grouped(wanted, lambda each: (each.scan, each.sql_moves)).values():
            periods = sorted({period for each in together for period in wanted[each]})
            for each, readings in _readings(together, periods).items():
                with each.keeping_errors():
                    each.past = with_measured(each.past, readings)


def _readings(group: list[Evaluation], periods: list[datetime]) -> dict[Evaluation, Readings]:
    ready = [at for at in periods if all(at in each.ahead for each in group)]
    found = measure_periods(group, sorted(set(periods) - set(ready)))
    return {
        each: {at: each.ahead[at] for at in ready} | found.get(each, {}) for each in alive(group)
    }


def _still_wanted(evaluation: Evaluation) -> list[datetime]:
    with evaluation.keeping_errors():
        check, reading = evaluation.check, evaluation.reading
        return sorted(segments.still_wanted(check, evaluation.at, reading, evaluation.past))
    return []


def _result(
    evaluation: Evaluation, survey: Survey | None = None, parts: Sequence[Evaluation] = ()
) -> Result:
    check = evaluation.check
    with evaluation.keeping_errors():
        if evaluation.error is None:
            result = _judged(evaluation)
            if survey:
                result = incremental.combined(check, result, survey, list(map(_result, parts)))
            # What cannot be written out must fail here, and not with the other rules' results.
            json.dumps(result.as_json(), allow_nan=False)
            return result
    return _outcome(
        evaluation,
        status=Status.ERROR,
        message=str(evaluation.error),
        quotes_rule=isinstance(evaluation.error, QuotingError) and hides_something(check),
        temporary=isinstance(evaluation.error, SourceUnavailableError),
        source_down=_source_down(evaluation),
    )


def _source_down(evaluation: Evaluation) -> str:
    """A connection that is lost later on is taken to be the object's own."""
    if not isinstance(evaluation.error, SourceError):
        return ""
    is_lost = isinstance(evaluation.error, SourceUnavailableError)
    return evaluation.error.unreachable or (evaluation.check.selection.source if is_lost else "")


def _judged(evaluation: Evaluation) -> Result:
    check, reading = evaluation.check, evaluation.reading
    template = check.rule.template
    if template.is_learning(evaluation.context):
        verdict = first_look(check, reading)
    else:
        verdict = segments.judge(check, evaluation.at, reading, evaluation.past)
    is_share = template.counts_rows and reading.value is not None
    estimate = Estimate.of(reading, evaluation.sample) if evaluation.sample else None
    failing_rows = template.failing_rows(evaluation.rows)
    table = evaluation.rows.table
    notes = [
        *table.engine.catalogue.notes(table.relation),
        *reading.details.get("against_notes", []),
    ]
    sentences = [verdict.message, *([str(estimate)] if estimate else [])]
    return _outcome(
        evaluation,
        status=verdict.status,
        message=" ".join(dict.fromkeys([*sentences, *notes])),
        is_warning=verdict.is_warning,
        segments=segments.as_written(verdict.segments),
        measures=verdict.measures,
        value=reading.value,
        percent=reading.percent if template.counts_rows else None,
        rows=reading.rows,
        passed_rows=reading.rows - int(reading.value or 0) if is_share else None,
        null_rows=reading.nulls,
        totals=reading.totals,
        details=reading.details
        | verdict.details
        | ({"sample": asdict(estimate)} if estimate else {}),
        failing_rows_sql=failing_rows and table.engine.catalogue.render_standalone(failing_rows),
    )


def _outcome(evaluation: Evaluation, **found: Any) -> Result:
    check = evaluation.check
    at = None if evaluation.at == datetime.min else evaluation.at
    return Result(
        table=check.selection.label,
        rule=check.rule.name,
        strong=check.rule.is_strong and not found.get("is_warning"),
        dimension=check.rule.scored_dimension,
        columns=[_as_spelt(name, evaluation) for name in check.rule.scored_columns],
        at=at,
        partition=check.describe(at) if at else "",
        span=check.span_at(at) if at else None,
        statements=evaluation.statements,
        **found,
    )


def _as_spelt(column: str, evaluation: Evaluation) -> str:
    """As the table has it, so that `ID` and `id` share one score."""
    with suppress(Exception):  # The table or the column was not found, as the rule's error says.
        return evaluation.rows[column].info.name
    return column
