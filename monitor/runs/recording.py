"""Storing a run's results, and entering them in their rules' histories."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils.translation import gettext as _

from checks.base.errors import without_rows
from checks.base.numbers import plain
from checks.judge import results
from checks.judge.results import Status
from checks.judge.scores import Scored, scores
from checks.rules.model import Check
from monitor.models import KeptFile, Result, Rule, Run
from monitor.runs import recent
from monitor.runs.history import as_stored
from monitor.runs.retries import Retry
from projects.store import bulk
from projects.store.storable import storable

_NOTED = ["recent", "latest", "status", "accepted_columns"]


@dataclass(frozen=True, eq=False)
class Measured:
    rule: Rule
    check: Check
    outcome: results.Result
    files: Sequence[KeptFile] = ()


@dataclass(frozen=True)
class Attempt:
    """With `retry`, the run goes back in the queue for the rules that have no result yet."""

    run: Run
    measured: Sequence[Measured]
    retry: Retry | None = None


@dataclass(frozen=True)
class Record:
    """An attempt, ready to be stored."""

    run: Run
    retry: Retry | None
    # All the run's statements, and an unsaved result for each rule, which refers to them.
    statements: list[str]
    found: list[tuple[Measured, Result]]


def record_of(attempt: Attempt) -> Record:
    run, measured = attempt.run, attempt.measured
    new_sql = (sql for each in measured for sql in each.outcome.statements)
    statements = list(dict.fromkeys([*run.statements, *new_sql]))
    positions = {sql: position for position, sql in enumerate(statements)}
    found = [(each, _row(run, each, positions)) for each in measured]
    return Record(run, attempt.retry, statements, found)


def store(records: Sequence[Record], now: datetime) -> list[list[tuple[Measured, Result, bool]]]:
    """Store the results. Returns each run's that count, with whether the rule is now suspended.

    A trial's results do not count, nor do those of a rule that was deleted meanwhile.
    """
    objects = {record.run.object_id for record in records}
    # Locked, so that two runs of one rule take turns with its history and its incident.
    locked = Rule.objects.select_for_update(of=["self"]).filter(object__in=objects).order_by("pk")
    read = locked.select_related("latest").only(
        *_NOTED, "suspended", "latest__period", "latest__fingerprint"
    )
    current = {rule.pk: rule for rule in read}
    found = [pair for record in records for pair in record.found]
    for each, row in found:
        if each.rule.pk not in current:
            row.rule = None
    real = {each: row for each, row in found if row.rule and not row.run.is_trial}
    _enter_history(real.values())
    bulk.save([row for _, row in found])
    for each, row in found:
        if each.files:
            row.files.add(*each.files)
    for each, row in real.items():
        _note_on_rule(current[each.rule.pk], each.check, row, now)
    bulk.save([current[pk] for pk in sorted({each.rule.pk for each in real})], only=_NOTED)
    return [
        [(each, row, current[each.rule.pk].suspended) for each, row in record.found if each in real]
        for record in records
    ]


def end_attempt(record: Record, now: datetime) -> bool:
    """Mark the run as done or, if it has a retry, as queued. False if this worker has lost it."""
    run = record.run
    earlier = run.results.only("run", "status", "dimension", "columns") if run.retries else ()
    ended: list[Scored] = [*earlier, *(each.outcome for each, _row in record.found)]
    progress = {"statements": record.statements, "measured": len(ended), "unfinished_starts": 0}
    if retry := record.retry:
        failure = {"retries": run.retries + 1, "problem": retry.problem}
        log = run.logged(now, "retry", retry.problem)
        return run.defer(now + retry.wait, log=log, **progress, **failure)
    found = scores(ended).as_json()
    summary = {"verdict": found.pop("status"), "score": found.pop("score"), "scores": found}
    if not run.attempt:  # It followed its backfill's run, whose lease has kept it from others.
        start = {"started_at": run.started_at, "log": run.log}
        return run.finish_unclaimed(now, **start, **progress, **summary)
    return run.finish(now, **progress, **summary)


def _row(run: Run, measured: Measured, positions: dict[str, int]) -> Result:
    outcome = measured.outcome
    message = storable(outcome.message)
    for_anyone = without_rows(message)
    if outcome.quotes_rule:
        for_anyone = _("Its SQL or one of its values was refused. A data viewer can see why.")
    return Result(
        project_id=run.project_id,
        run=run,
        rule=measured.rule,
        rule_spec=measured.rule.spec,
        object_spec=run.object_spec,
        fingerprint=measured.check.fingerprint,
        period=outcome.at and as_stored(outcome.at),
        partition=outcome.partition,
        span=outcome.span and outcome.span.as_json(),
        status=outcome.status.value,
        is_warning=outcome.is_warning,
        segments=outcome.segments or None,
        message=for_anyone,
        exact_value="" if outcome.value is None else str(outcome.value),
        percent=plain(outcome.percent),
        rows=outcome.rows,
        passed_rows=outcome.passed_rows,
        null_rows=outcome.null_rows,
        dimension=outcome.dimension,
        columns=storable(outcome.columns),
        measures={name: plain(number) for name, number in outcome.measures.items()},
        details=storable(outcome.details) | ({} if for_anyone == message else {"message": message}),
        failing_rows_sql=storable(outcome.failing_rows_sql or ""),
        statement_positions=[positions[sql] for sql in outcome.statements],
    )


def _enter_history(rows: Iterable[Result]) -> None:
    """A value replaces its period's last one, unless that was measured later. An error does not."""
    entering = {
        (row.rule_id, row.fingerprint, row.period): row
        for row in rows
        if row.status != Status.ERROR
    }
    for row in entering.values():
        row.in_history = True
    standing = Result.objects.filter(
        in_history=True,
        rule__in={rule for rule, _, _ in entering},
        fingerprint__in={fingerprint for _, fingerprint, _ in entering},
        period__in={period for _, _, period in entering},
    )
    replaced = []
    read = "pk run__started_at exact_value marked_normal_by rule fingerprint period".split()
    for pk, started_at, value, username, *key in standing.values_list(*read):
        if tuple(key) not in entering:
            continue
        row = entering[tuple(key)]
        if started_at and row.run.started_at and started_at > row.run.started_at:
            row.in_history = False
            continue
        replaced.append(pk)
        if username and row.exact_value == value:
            row.marked_normal_by = username
    if replaced:
        Result.objects.filter(pk__in=replaced).update(in_history=False)


def _note_on_rule(rule: Rule, check: Check, row: Result, now: datetime) -> None:
    rule.recent = recent.with_result(rule, check, row)
    if _is_newer(row, rule.latest, now):
        rule.latest, rule.status = row, row.status
    if row.offers_columns and rule.accepted_columns is None:
        rule.accepted_columns = row.details["columns"]


def _is_newer(row: Result, latest: Result | None, now: datetime) -> bool:
    """An older period's result becomes the latest only in place of a future period's."""
    if not (latest and latest.period and row.period) or latest.fingerprint != row.fingerprint:
        return True
    return row.period >= latest.period or latest.period > now
