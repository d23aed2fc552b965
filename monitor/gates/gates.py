"""A task's gate: making an instance, and deciding it from its strong rules' results.

An instance opens only on evidence. A rule that ends with no result blocks it.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from alerts.incidents import incidents
from alerts.incidents.incidents import Block
from checks.base.grouping import grouped
from checks.base.language import first_few
from checks.judge.results import Status
from checks.rules.model import Check
from checks.time.periods import Unit
from monitor.gates import pipelines, waivers
from monitor.models import Result, Rule, RuleState, Run, Task, TaskInstance
from monitor.models.gates import RUNNING, SUSPENDED, UNCHECKED
from monitor.rules.rules import checks_of
from monitor.runs import queueing
from projects.audit import audit
from projects.jobs.jobs import LEASE, State
from projects.models import User
from projects.web.languages import use_language

# In place of a date: the last complete period.
LATEST = "latest"

# A run's end decides its instance. This is for a run that was deleted with its object.
_LOOK_AGAIN_AFTER = timedelta(seconds=30)
_SHORTEST_WAIT = timedelta(seconds=1)
# A worker renews its lease each second. One that has not for this long may be dead.
_RENEWED_WITHIN = timedelta(seconds=5)


def call(task: Task, date: str, attempt: str, user: User | None, now: datetime) -> TaskInstance:
    """The instance of this date and attempt, which is started if it is new."""
    reads_latest = date == LATEST
    date = _latest_date(task, now) if reads_latest else queueing.parse_date(date).isoformat()
    if joined := task.instances.filter(date=date, attempt=attempt).first():
        return joined
    strong = [rule for rule in _linked(task) if rule.is_strong]
    if not reads_latest:
        queueing.read_date(date, _checks(strong), now)
    with transaction.atomic(), use_language(task.project.language):
        new = {"reads_latest": reads_latest, "called_by": user, "created_at": now}
        instance, is_new = task.instances.get_or_create(date=date, attempt=attempt, defaults=new)
        if is_new:
            states = _start_strong(instance, strong, now) + _suspended(instance)
            _decide(instance, RuleState.objects.bulk_create(states), now)
    return instance


@transaction.atomic
def settle(instance_id: int, now: datetime, ended: Run | None = None) -> dict[int | None, Block]:
    """Decide the instance if its runs' results allow it. Returns, by rule id, what is blocked.

    A run in the queue holds the gate. Then only the rules of the run that `ended` are looked at.
    """
    running = TaskInstance.objects.filter(pk=instance_id, status=TaskInstance.Status.RUNNING)
    instance = running.select_for_update().first()
    if instance is None:
        return {}
    task, date = instance.task.name, instance.date_label
    with use_language(instance.task.project.language):
        unsettled = instance.states.exclude(status=Status.PASS.value)
        if ended and instance.runs.filter(state=State.QUEUED).exists():
            _save(states := _with_results(instance, unsettled.filter(run=ended.pk), now))
        else:
            _decide(instance, states := _with_results(instance, unsettled, now), now)
        blocking = [state for state in states if state.blocks]
        notified = _already_notified(instance, blocking) if blocking else set()
        judged = [state.rule for state in blocking if state.result]
        is_news = not instance.is_running and any(state.rule not in notified for state in blocking)
        if is_news and not Rule.objects.filter(pk__in=judged, suspended=False).exists():
            # No result will raise an alert, so the gate has to.
            news = _("The task is blocked for {date}. {rules} did not pass.")
            _notify(instance, _("gate blocked"), news, blocking, now)
    return {each.rule: Block(task, date, is_new=each.rule not in notified) for each in blocking}


def settle_overdue(now: datetime) -> None:
    overdue = TaskInstance.objects.filter(look_at__lte=now).order_by("look_at")
    for pk in list(overdue.values_list("pk", flat=True)):
        settle(pk, now)


def waive(instance: TaskInstance, reason: str, user: User, now: datetime) -> None:
    """Let the next attempt for its task and date open in spite of what failed here."""
    if not reason.strip():
        raise ValidationError({"reason": _("Say why the data may go on.")})
    blocked = TaskInstance.objects.filter(pk=instance.pk, status=TaskInstance.Status.BLOCKED)
    waiver = {"waived_by": user.username, "waived_at": now, "waiver_reason": reason.strip()}
    if not blocked.filter(waived_at=None).update(**waiver):
        raise ValidationError(_("Only a blocked instance can be waived, and only once."))
    instance.refresh_from_db()
    beside = instance.task.instances.filter(date=instance.date, decided_at=None)
    for pk in list(beside.values_list("pk", flat=True)):
        settle(pk, now)
    waived = [Rule(pk=state.rule).subject for state in instance.rule_states]
    incidents.waive(instance.task.project, waived, Block(instance.task.name, instance.date_label))
    action, subject = gettext_noop("waived the block of"), f"instance:{instance.pk}"
    audit.note(action, instance.task.project, instance, subject, reason=instance.waiver_reason)


def _latest_date(task: Task, now: datetime) -> str:
    """The last complete period of the rule whose period is the shortest."""
    finest = min(_checks(_linked(task)), key=lambda check: (not check.rule.is_strong, check.period))
    start = finest.business_period(None, now)
    return (start if finest.period.unit < Unit.DAY else start.date()).isoformat()


def _linked(task: Task) -> list[Rule]:
    if rules := list(task.rules.whole().filter(suspended=False).order_by("object", "pk")):
        return rules
    problem = _("No rule is linked to {task}, so it cannot open.")
    if suspended := [rule.full_name for rule in task.rules.select_related("object")]:
        problem = _("All the rules of {task} are suspended, so it cannot open: {rules}.")
    raise ValidationError(problem.format(task=task, rules=first_few(suspended)))


def _suspended(instance: TaskInstance) -> list[RuleState]:
    """The suspended strong rules, which the gate would otherwise have waited for."""
    rules = instance.task.rules.filter(suspended=True).select_related("object")
    message = _("It is suspended, so it was not checked.")
    return [
        _state_of(instance, rule, status=SUSPENDED, message=message)
        for rule in rules.defer("object__columns")
        if rule.is_strong
    ]


def _state_of(instance: TaskInstance, rule: Rule, **fields: object) -> RuleState:
    names = {"rule": rule.pk, "name": rule.name, "object": str(rule.object)}
    return RuleState(instance=instance, **names, **fields)


def _save(states: Sequence[RuleState]) -> None:
    """Django's `bulk_update` takes far longer."""
    fields = "status message result is_warning waived_in exceeds_waiver_in".split()
    ended = [state for state in states if state.status != RUNNING]
    RuleState.objects.bulk_create(
        ended, update_conflicts=True, update_fields=fields, unique_fields=["id"]
    )


def _checks(rules: Sequence[Rule]) -> list[Check]:
    by_object = grouped(rules, lambda rule: rule.object).items()
    return [check for monitored, some in by_object for check in checks_of(monitored, some)]


def _start_strong(instance: TaskInstance, rules: Sequence[Rule], now: datetime) -> list[RuleState]:
    """A rule with a time limit gets a run of its own, as a run stores its results only at its end.

    So it slows no other rule, and its release hides no other's failure.
    """
    untimed = [rule for rule in rules if rule.release_after_minutes is None]
    alone = [[rule] for rule in rules if rule.release_after_minutes is not None]
    states = []
    for some in [*grouped(untimed, lambda rule: rule.object_id).values(), *alone]:
        run = _queue(instance, some, "gates", now)
        states += [
            _state_of(instance, rule, run=run.pk, release_after_minutes=rule.release_after_minutes)
            for rule in some
        ]
    return states


def _start_weak(instance: TaskInstance, now: datetime) -> None:
    others = instance.task.rules.filter(suspended=False).select_related("object__project")
    others = others.exclude(pk__in=instance.states.values("rule"))
    for some in grouped(others.order_by("object", "pk"), lambda rule: rule.object_id).values():
        _queue(instance, some, "checks", now)


def _queue(instance: TaskInstance, rules: Sequence[Rule], queue: str, now: datetime) -> Run:
    return queueing.queue_run(
        rules,
        Run.Trigger.GATE,
        now,
        queue=queue,
        instance=instance,
        started_by=instance.called_by,
        date="" if instance.reads_latest else instance.date,
        as_of=instance.created_at,
    )


def _with_results(
    instance: TaskInstance, asked: QuerySet[RuleState], now: datetime
) -> list[RuleState]:
    states, awaited = list(asked), asked.filter(status=RUNNING).values("run")
    # In this order, a run that ends in between cannot seem to have ended with no result.
    runs = Run.objects.filter(pk__in=awaited).exclude(state=State.DONE)
    unfinished = {
        run.pk: _measuring_since(run, now) for run in runs.only("state", "due_at", "started_at")
    }
    rows = Result.objects.filter(run__in=awaited)
    read = rows.values_list("rule", "pk", "status", "message", "is_warning")
    found = {row[0]: row[1:] for row in read}
    for state in states:
        if state.status != RUNNING:
            continue
        if state.rule in found:
            state.result, state.status, state.message, state.is_warning = found[state.rule]
        elif state.run not in unfinished:
            state.status = Status.ERROR.value
            state.message = _("It was not checked: its run was cancelled, or the rule was deleted.")
        else:
            state.started_at = unfinished[state.run]
    waivers.apply(instance, [state for state in states if state.fails])
    return states


def _measuring_since(run: Run, now: datetime) -> datetime | None:
    """None unless a live worker has it, and has reached its sources in this attempt."""
    is_alive = run.state == State.RUNNING and run.due_at > now + LEASE - _RENEWED_WITHIN
    return run.started_at if is_alive else None


def _decide(instance: TaskInstance, states: Sequence[RuleState], now: datetime) -> None:
    """From the states of all its rules that have not passed. It saves them."""
    running = [state for state in states if state.status == RUNNING]
    if waits := [wait for state in running if (wait := _wait_for(state, now)) > timedelta()]:
        instance.look_at = now + min([_LOOK_AGAIN_AFTER, *waits])
        instance.save()
        _save(states)
        return
    for state in running:
        state.status = UNCHECKED
        state.message = _("It had not ended after {minutes} min.").format(
            minutes=state.release_after_minutes
        )
    is_blocked = any(state.blocks for state in states)
    instance.status = TaskInstance.Status.BLOCKED if is_blocked else TaskInstance.Status.OPEN
    instance.decided_at, instance.look_at = now, None
    instance.save()
    _save(states)
    if not is_blocked:
        waivers.unused(instance).update(waiver_used_by=instance)
        _notify_of_suspended(instance, [each for each in states if each.status == SUSPENDED], now)
    if running and not is_blocked:
        news = _(
            "Unchecked data went downstream for {date}: the gate opened before {rules} had ended. "
            "The check goes on, and alerts if it fails."
        )
        _notify(instance, _("released unchecked"), news, running, now)
    _start_weak(instance, now)


def _wait_for(state: RuleState, now: datetime) -> timedelta:
    """The least time for which the rule may still hold the gate. Only measuring counts."""
    if state.release_after_minutes is None:
        return _LOOK_AGAIN_AFTER
    allowed = timedelta(minutes=state.release_after_minutes)
    if state.started_at is None:
        return max(allowed, _SHORTEST_WAIT)
    return state.started_at + allowed - now


def _notify_of_suspended(instance: TaskInstance, suspended: list[RuleState], now: datetime) -> None:
    """Once for each business day, however often the gate opens."""
    if not suspended:
        return
    opened = instance.task.instances.filter(status=TaskInstance.Status.OPEN).exclude(pk=instance.pk)
    last = opened.filter(date__startswith=instance.date[:10]).first()
    if last and {each.rule for each in suspended} <= {s.rule for s in last.rules_in(SUSPENDED)}:
        return
    news = _("The gate opened for {date} without these suspended rules: {rules}.")
    _notify(instance, _("strong rule suspended"), news, suspended, now)


def _notify(
    instance: TaskInstance, name: str, news: str, about: list[RuleState], now: datetime
) -> None:
    """Fill in the `{date}` and the `{rules}` of the news, and send it."""
    content = news.format(date=instance.date_label, rules=first_few(about))
    suspended = [each.rule for each in about if each.status == SUSPENDED]
    path = instance.get_absolute_url()
    pipelines.announce(instance.task, now, suspended, name=name, content=content, path=path)


def _already_notified(instance: TaskInstance, blocking: Sequence[RuleState]) -> set[int]:
    """The rules that already block this date, in the previous attempt or a concurrent one."""
    others = instance.task.instances.filter(date=instance.date).exclude(pk=instance.pk)
    last = others.filter(pk__lt=instance.pk).exclude(status=TaskInstance.Status.RUNNING).first()
    beside = others.filter(Q(decided_at=None) | Q(decided_at__gt=instance.created_at))
    alike = RuleState.objects.filter(rule__in=[state.rule for state in blocking])
    states = list(alike.filter(instance__in=beside.filter(waived_at=None)).exclude(result=None))
    if last and last.can_be_waived:
        states += alike.filter(instance=last)
    return {state.rule for state in states if state.blocks}
