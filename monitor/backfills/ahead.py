"""What the first of a batch of a backfill's runs measures for them all.

It is kept in the worker's memory. A run that finds nothing there measures its own period, so no
period is read more than twice.
"""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import takewhile

from django.utils import timezone
from django.utils.translation import gettext as _

from checks.base.errors import CancelledError, CheckError
from checks.isolation.calls import Callback
from checks.judge.results import Result
from checks.rules.model import Check
from checks.run.ahead import Ahead, can_measure_ahead
from monitor.jobs import reads
from monitor.jobs.warehouse import Reader
from monitor.models import Rule, Run
from monitor.runs.history import history_of

_RUNS_AT_ONCE = 120
_MOST_RUNS_KEPT = 50 * _RUNS_AT_ONCE
_KEPT_FOR = timedelta(minutes=10)


@dataclass(frozen=True)
class _Measured:
    by_rule: Mapping[str, Ahead]
    # The rules, the object and the source as they were.
    settings: object
    started_at: datetime
    expires_at: datetime


_lock = threading.Lock()
_by_run: dict[int, _Measured] = {}


def measured_for(
    run: Run,
    reader: Reader,
    rules: Mapping[Check, Rule],
    on_start: Callable[[], None],
    on_scanned: Callable[[int], None],
) -> Mapping[str, Ahead]:
    """By rule name, the readings that the run need not measure."""
    checks = list(filter(can_measure_ahead, rules)) if run.range_id else []
    if not checks or run.retries or run.unfinished_starts > 1:
        return {}
    settings = _settings(run, reader, rules)
    if kept := _take(run):
        return _needed(run, checks, kept.by_rule) if _is_current(kept, run, settings) else {}
    if len(_by_run) >= _MOST_RUNS_KEPT or len(batch := _batch_led_by(run)) < 2:
        return {}
    on_start()
    now, history = timezone.now(), Callback(history_of(rules))
    try:
        found = reader.read(
            reads.measure_ahead, checks, [*batch.values()], now, history, Callback(on_scanned)
        )
    except CancelledError:
        raise
    except CheckError:  # One period at a time may take little enough time and memory.
        return {}
    # A pass's SQL names all its periods, which is too long to store with each.
    note = "-- " + _("Measured together with other periods. The SQL is in run {run}.").format(
        run=run.pk
    )
    for_others = {name: Ahead(each.readings, [note]) for name, each in found.items()}
    measured = _Measured(for_others, settings, now, timezone.now() + _KEPT_FOR)
    with _lock:
        _by_run.update(dict.fromkeys(batch.keys() - {run.pk}, measured))
    return _needed(run, checks, found)


def measured_for_next(
    runs: list[Run], reader: Reader, rules: Mapping[Check, Rule]
) -> tuple[list[Run], Mapping[str, Ahead]]:
    """The first few of these runs, which are of one batch, and what was measured for them."""
    if not any(map(can_measure_ahead, rules)):
        return runs, {}
    alike = _alike(runs[0])
    firsts = set(list(alike)[::_RUNS_AT_ONCE])
    runs = list(takewhile(lambda run: run.pk not in firsts, runs))
    kept = _by_run.get(runs[0].pk) if runs else None
    if kept and _is_current(kept, runs[0], _settings(runs[0], reader, rules)):
        return runs, kept.by_rule
    return runs, {}


def forget(runs: Iterable[Run]) -> None:
    with _lock:
        for run in runs:
            _by_run.pop(run.pk, None)


def with_statements(
    outcomes: dict[Check, Result], measured: Mapping[str, Ahead]
) -> dict[Check, Result]:
    return outcomes | {
        check: replace(outcome, statements=[*earlier.statements, *outcome.statements])
        for check, outcome in outcomes.items()
        if (earlier := measured.get(check.rule.name))
    }


def _settings(run: Run, reader: Reader, rules: Mapping[Check, Rule]) -> object:
    grant = reader.grants.get(run.object.source)
    source = grant and (grant.source.sealed_url, grant.source.functions, grant.schemas)
    specs = [(rule.spec, check.fingerprint) for check, rule in rules.items()]
    return run.created_at, source, run.object_spec, specs


def _take(run: Run) -> _Measured | None:
    now = timezone.now()
    with _lock:
        for expired in [pk for pk, each in _by_run.items() if each.expires_at <= now]:
            del _by_run[expired]
        return _by_run.pop(run.pk, None)


def _is_current(kept: _Measured, run: Run, settings: object) -> bool:
    """Another run may have seen repaired rows, and older readings must not replace its values."""
    others = run.object.runs.filter(started_at__gte=kept.started_at).exclude(range=run.range_id)
    return kept.settings == settings and kept.expires_at > timezone.now() and not others.exists()


def _alike(run: Run) -> dict[int, str]:
    """The date of each of its backfill's runs that has its rules, oldest first."""
    runs = Run.objects.filter(range=run.range_id).order_by("pk")
    found = runs.values_list("pk", "date", "rule_ids")
    return {pk: date for pk, date, rule_ids in found if rule_ids == run.rule_ids}


def _batch_led_by(run: Run) -> dict[int, datetime]:
    """The period of each run. Empty unless this run is the first of a batch."""
    alike = _alike(run)
    first = list(alike).index(run.pk)
    batch = [] if first % _RUNS_AT_ONCE else list(alike)[first:][:_RUNS_AT_ONCE]
    return {pk: datetime.fromisoformat(alike[pk]) for pk in batch}


def _needed(run: Run, checks: Sequence[Check], by_rule: Mapping[str, Ahead]) -> dict[str, Ahead]:
    """No more than can bear on its verdicts, since they are copied to a child process."""
    own = datetime.fromisoformat(run.date)
    needed = {}
    for rule in (check.rule for check in checks):
        if found := by_rule.get(rule.name):
            first = datetime.min if rule.looks_back else own
            periods = [at for at in found.readings if first <= at <= own]
            needed[rule.name] = Ahead({at: found.readings[at] for at in periods}, found.statements)
    return needed
