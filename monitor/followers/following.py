"""Measuring the runs that follow a quick one, and storing them all together.

Following only saves time. A follower that is slow or has an error is given back with nothing
stored, and is then run on its own.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import DatabaseError
from django.utils import timezone

from checks.base.errors import CancelledError, CheckError
from checks.engines import engine_class
from checks.isolation.calls import Callback
from checks.judge.results import Result, Status
from checks.rules.model import Check
from checks.run.ahead import Ahead, RunningHistory
from checks.run.history import History
from monitor.backfills import ahead
from monitor.followers import choosing
from monitor.followers.reads import Limits, Work, measure_in_turn
from monitor.jobs.warehouse import Reader
from monitor.models import Rule, Run
from monitor.runs import preparing
from monitor.runs.finishing import finish_runs
from monitor.runs.history import history_of
from monitor.runs.recording import Attempt, Measured

logger = logging.getLogger(__name__)

# Others follow a run that was measured in this time.
QUICK_SECONDS = 0.5
_LIMITS = Limits(begin_seconds=1, end_seconds=3)
# A run that only just counts as quick takes so many, and one that is twice as quick twice as many.
_FEWEST_FOLLOWERS = 12
# What these find rests on more of what the last run stored than its history.
_REMEMBERING = ("schema", "watch")


@dataclass(frozen=True)
class _Follower:
    run: Run
    rules: Mapping[Check, Rule]
    work: Work


@dataclass
class _Followers:
    taken: list[Run] = field(default_factory=list)
    ready: list[_Follower] = field(default_factory=list)
    measured_ahead: Mapping[str, Ahead] = field(default_factory=dict)
    # Those that have to run on their own.
    tried: set[Run] = field(default_factory=set)


def finish_with_followers(lead: Attempt, reader: Reader, seconds: float) -> None:
    """`seconds` is how long the lead took to measure."""
    followers, stored = _Followers(), 0
    try:
        if seconds < QUICK_SECONDS and _can_lead(lead, reader):
            if lead.run.range_id:
                _add_next_periods(followers, lead, reader)
            else:
                _add_other_objects(followers, lead.run, seconds)
        if attempts := _measure(followers, reader):
            stored = finish_runs([lead, *attempts], timezone.now())
    except DatabaseError:
        raise
    except Exception:  # The lead must not get the error of another run.
        logger.exception("Could not carry out the runs that follow %s", lead.run)
        followers.tried = set(followers.taken)
    ended = [each.run for each in followers.ready[: max(stored - 1, 0)]]
    ahead.forget(ended)
    left = [run for run in followers.taken if run not in ended]
    for were_tried in (True, False):
        some = [run for run in left if (run in followers.tried) == were_tried]
        Run.give_back(some, were_tried=were_tried, started_at=None, log=[])
    if not stored:
        finish_runs([lead], timezone.now())


def _can_lead(lead: Attempt, reader: Reader) -> bool:
    """A query that is stopped and made again would cost money on a source that bills by use."""
    run, has_error = lead.run, any(each.outcome.status == Status.ERROR for each in lead.measured)
    is_routine = run.range_id or run.trigger in (Run.Trigger.SCHEDULE, Run.Trigger.MANUAL)
    if has_error or lead.retry or run.retries or not (is_routine and lead.measured):
        return False
    return not engine_class(reader.grants[run.object.source].source.kind).bills_by_use


def _add_next_periods(followers: _Followers, lead: Attempt, reader: Reader) -> None:
    rules = {each.check: each.rule for each in lead.measured}
    if not choosing.can_follow(rules.values()) or any(
        check.incremental or rule.definition["template"] in _REMEMBERING
        for check, rule in rules.items()
    ):
        return
    if not (runs := choosing.next_of_backfill(lead.run, timezone.now())):
        return
    runs, followers.measured_ahead = ahead.measured_for_next(runs, reader, rules)
    if not runs:
        return
    history: History = Callback(history_of(rules))
    if not lead.run.is_trial:
        history = RunningHistory(history, datetime.fromisoformat(runs[-1].date))
        history.add(each.outcome for each in lead.measured)
    for run in runs:
        if not (follower := _follower(run, rules, history)):
            return
        followers.ready.append(follower)


def _add_other_objects(followers: _Followers, lead: Run, seconds: float) -> None:
    most = round(_FEWEST_FOLLOWERS * QUICK_SECONDS / seconds)
    slow = timedelta(seconds=_LIMITS.end_seconds)
    followers.taken = choosing.claim_others(lead, most, slow, timezone.now())
    for run, stored in preparing.rules_of(followers.taken).items():
        follower = None
        if stored and choosing.can_follow(stored):
            run.object.project = lead.project
            rules = preparing.as_checks(run, stored)
            follower = _follower(run, rules, Callback(history_of(rules)))
        if follower:
            followers.ready.append(follower)
        else:
            followers.tried.add(run)


def _follower(run: Run, rules: Mapping[Check, Rule], history: History) -> _Follower | None:
    readable, errors = preparing.periods(run, rules)
    return None if errors else _Follower(run, rules, Work(preparing.by_period(readable), history))


def _measure(followers: _Followers, lead_reader: Reader) -> list[Attempt]:
    if not followers.ready:
        return []
    reader = Reader(lead_reader.project, lead_reader.cancelled)  # It may write nothing.
    reader.grants = lead_reader.grants
    work = [each.work for each in followers.ready]
    readings = {name: each.readings for name, each in followers.measured_ahead.items()}
    found: list[list[Result]] = []
    keep = Callback(found.append, waits=False)
    try:
        has_failed = reader.read(measure_in_turn, work, timezone.now(), readings, _LIMITS, keep)
    except CancelledError:
        return []
    except CheckError:
        has_failed = True
    if has_failed and len(found) < len(work):
        followers.tried.add(followers.ready[len(found)].run)
    attempts = []
    for follower, results in zip(followers.ready, found, strict=False):
        checks = [check for some in follower.work.by_period.values() for check in some]
        outcomes = dict(zip(checks, results, strict=True))
        outcomes = ahead.with_statements(outcomes, followers.measured_ahead)
        measured = [Measured(rule, each, outcomes[each]) for each, rule in follower.rules.items()]
        attempts.append(Attempt(follower.run, measured))
    return attempts
