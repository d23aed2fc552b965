"""What a worker does with a run: measure its rules, and have the results stored."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from checks.base.errors import CancelledError, MemoryLimitError
from checks.isolation.calls import Callback
from checks.judge import results
from checks.rules.model import Check
from checks.transfer.destination import Output
from monitor.backfills import ahead
from monitor.comparisons.differences import with_files
from monitor.comparisons.kept_files import PendingFiles
from monitor.followers.following import finish_with_followers
from monitor.jobs import reads
from monitor.jobs.output_files import OutputFiles
from monitor.jobs.warehouse import Reader
from monitor.models import Rule, Run
from monitor.runs.finishing import finish_runs
from monitor.runs.history import history_of
from monitor.runs.preparing import (
    Dated,
    Outcomes,
    as_checks,
    as_errors,
    by_period,
    periods,
    rules_of,
)
from monitor.runs.recording import Attempt, Measured
from monitor.runs.retries import retry_of
from monitor.runs.runs import cancel_run

# How often a run's child may be killed for memory before its rules are no longer tried in halves.
_MOST_KILLS = 20


def execute(run: Run, reader: Reader) -> None:
    began = time.monotonic()
    if (rules := _unmeasured(run)) is None:
        return
    readable, outcomes = periods(run, rules)
    with OutputFiles() as written, PendingFiles(reader.project) as pending:
        reader.allow_writing(written, tables=not run.is_trial)
        outcomes |= _measure(run, reader, rules, readable)
        retry = retry_of(outcomes, run.retries)
        ended = [check for check in rules if not (retry and check in retry.checks)]
        measured = [Measured(rules[check], check, outcomes[check]) for check in ended]
        measured = [with_files(each, written, pending) for each in measured]
        finish_with_followers(Attempt(run, measured, retry), reader, time.monotonic() - began)


def fail(run: Run, problem: str) -> None:
    """Each rule gets the error, so that it alerts and blocks as any other would."""
    if (rules := _unmeasured(run)) is None:
        return
    readable, outcomes = periods(run, rules)
    outcomes |= as_errors(readable, problem)
    measured = [Measured(rules[check], check, outcomes[check]) for check in rules]
    finish_runs([Attempt(run, measured)], timezone.now())


def _unmeasured(run: Run) -> dict[Check, Rule] | None:
    """The rules that have no result yet. A run that has lost all its rules is cancelled."""
    ended = set(run.results.values_list("rule", flat=True) if run.retries else ())
    rules = [rule for rule in rules_of([run])[run] if rule.pk not in ended]
    if not rules and not run.results.exists():
        with suppress(ValidationError):  # Someone else has just cancelled it.
            cancel_run(run, timezone.now())
        return None
    return as_checks(run, rules)


def _measure(run: Run, reader: Reader, rules: dict[Check, Rule], readable: Dated) -> Outcomes:
    reader.progress["measured"] = len(run.rule_ids) - len(rules)

    def start() -> None:
        if run.started_at:
            return
        now = timezone.now()
        log = run.logged(now, "taken_over" if run.unfinished_starts > 1 else "started")
        if not run.update(started_at=now, log=log):
            raise CancelledError

    def count(more: int) -> None:
        reader.progress.update(measured=reader.progress["measured"] + more, step="", step_rows=0)

    def add_scanned(more: int) -> None:
        run.update(scanned_bytes=(run.scanned_bytes or 0) + more)

    history = Callback(history_of(rules))
    reports = Callback(start), Callback(count, waits=False), Callback(add_scanned)
    # The time that a gate waits for the rule counts from `started_at`, and an outage must not.
    is_timed = run.instance_id and any(r.release_after_minutes is not None for r in rules.values())
    awaited = sorted(run.source_names()) if is_timed else []
    measured = ahead.measured_for(run, reader, rules, start, add_scanned)
    readings = {name: each.readings for name, each in measured.items()}

    def read(batch: Dated) -> Outcomes:
        before = reader.progress["measured"]
        given = by_period([(at, _as_run(run, check)) for at, check in batch])
        try:
            found = reader.read(
                reads.measure, given, timezone.now(), history, *reports, awaited, readings
            )
        except MemoryLimitError:
            reader.progress["measured"] = before
            raise
        pairs = zip(batch, found, strict=True)
        return {check: _noted(run, check, outcome) for (_at, check), outcome in pairs}

    return ahead.with_statements(_within_memory(read, readable), measured)


def _within_memory(read: Callable[[Dated], Outcomes], everything: Dated) -> Outcomes:
    """What needs too much is read again in halves, so that a greedy rule hides no other's alarm."""
    outcomes: Outcomes = {}
    batches, kills = [everything], 0
    while batches:
        batch = batches.pop()
        try:
            outcomes |= read(batch)
        except MemoryLimitError as error:
            kills += 1
            if (half := len(batch) // 2) and kills < _MOST_KILLS:
                batches += [batch[half:], batch[:half]]
            else:
                outcomes |= as_errors(batch, str(error))
    return outcomes


def _withheld_output(run: Run, check: Check) -> Output | None:
    """What the rule would write, if this were no trial."""
    return getattr(check.rule.template, "output", None) if run.is_trial else None


def _as_run(run: Run, check: Check) -> Check:
    if not _withheld_output(run, check):
        return check
    template = check.rule.template.model_copy(update={"output": None})
    return replace(check, rule=check.rule.model_copy(update={"template": template}))


def _noted(run: Run, check: Check, outcome: results.Result) -> results.Result:
    if not (output := _withheld_output(run, check)):
        return outcome
    note = _("A trial writes nothing to {output}.").format(output=output.label)
    return replace(outcome, message=f"{outcome.message} {note}")
