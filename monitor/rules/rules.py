"""Storing rules, and making checks of them. The form, the API and `weir apply` all save here."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from alerts.incidents import incidents
from alerts.incidents.policies import Escalation, Hours
from checks.base.errors import CheckError
from checks.base.grouping import grouped
from checks.rules import model
from checks.rules.model import Check, DataObject
from checks.run.rendering import rendered_sql
from checks.time.patterns import has_time
from checks.time.periods import parse_business_time
from checks.time.schedules import due_times
from monitor.alerting.audience import (
    channel_ids,
    escalation_of,
    hours_of,
    require_channels,
    require_members,
    sources_of,
)
from monitor.gates import pipelines
from monitor.jobs import reads
from monitor.jobs.warehouse import RequestReader
from monitor.models import MonitoredObject, Partition, Result, Rule, Schedule, WatchedTable
from monitor.objects.objects import PARTITION_KEYS, require_fit
from monitor.scores import scoring
from projects.audit import audit
from projects.models import AuditEntry, Project, User
from projects.store import bulk
from projects.web.validation import refusing, validated

Spec = dict[str, Any]

_STORED_APART = ("name", "notify", "suspended", *PARTITION_KEYS)


def checks_of(monitored: MonitoredObject, rules: Sequence[Rule]) -> list[Check]:
    described = DataObject.model_validate({**monitored.spec, "rules": [r.spec for r in rules]})
    checks = described.checks(monitored.project.timezone, monitored.project.parsed_calendar)
    return [
        replace(check, accepted_columns=rule.accepted_columns)
        for rule, check in zip(rules, checks, strict=True)
    ]


def check_of(rule: Rule) -> Check:
    return checks_of(rule.object, [rule])[0]


def draft_check(monitored: MonitoredObject, spec: Spec) -> Check:
    """A rule that is not saved, ready to be tried. Raises ValidationError by the rule's keys."""
    validated(model.Rule, spec)
    described = validated(DataObject, {**monitored.spec, "rules": [spec]})
    return described.checks(monitored.project.timezone, monitored.project.parsed_calendar)[0]


def spec_of(rule: model.Rule, default_owners: Sequence[str]) -> Spec:
    """The rule in the form that `Rule.spec` gives it back, so that the two compare."""
    settled = {
        "strength": "strong" if rule.is_strong else "weak",
        "owners": list(dict.fromkeys(rule.owners or default_owners)),
        "notify": sorted(set(rule.notify)),
    }
    return {key: value for key, value in (rule.flat() | settled).items() if value != []}


def misfits(project: Project, checks: Sequence[Check], now: datetime) -> list[CheckError | None]:
    """Why each rule cannot run, if it cannot. A SourceError says that nothing was checked."""
    sources = {check.selection.source for check in checks}
    try:
        return RequestReader(project, *sources, is_for_save=True).read(reads.misfits, checks, now)
    except CheckError as error:
        return [error] * len(checks)


def check_sql(monitored: MonitoredObject, spec: Spec, date: str, now: datetime) -> str:
    """The SQL of a rule that is not saved, as it would run for the date. It needs no alarm yet."""
    if not spec.get("sql"):
        raise ValidationError({"sql": _("Write the SQL first.")})
    check = draft_check(monitored, {"name": "draft", "alarm": "value > 0"} | spec)
    with refusing(ValueError, CheckError):
        at = check.business_period(parse_business_time(date) if date else None, now)
        return RequestReader(monitored.project, monitored.source).read(rendered_sql, check, at)


def validate_rule(rule: Rule, spec: Spec, user: User, now: datetime) -> tuple[Spec, str]:
    """The spec to store, if it fits the table; and, if that could not be checked, why not."""
    monitored = rule.object
    check = draft_check(monitored, spec)
    if monitored.rules.filter(name=check.rule.name).exclude(pk=rule.pk).exists():
        raise ValidationError({"name": _("Another rule of this object has this name.")})
    require_channels(monitored.project, [check.rule])
    require_members(
        monitored.project, set(check.rule.recipients) - set(rule.recipients if rule.pk else [])
    )
    unchecked = require_fit(*misfits(monitored.project, [check], now))
    return spec_of(check.rule, rule.owners if rule.pk else user.default_owners), unchecked


@transaction.atomic
def store(project: Project, changes: Sequence[tuple[Rule, Spec]], now: datetime) -> None:
    """Write rules, new or not, in a few statements however many there are."""
    channels = channel_ids(
        project, {name for _rule, spec in changes for name in spec.get("notify", [])}
    )
    if named := {name for _rule, spec in changes for name in spec.get("escalate_to", [])}:
        channel_ids(project, named, "escalate_to")
    tasks = pipelines.registered(
        project, {spec["task"] for _rule, spec in changes if "task" in spec}
    )
    texts = {spec["schedule"] for _rule, spec in changes if "schedule" in spec}
    schedules = {text: _schedule(project, text, now) for text in sorted(texts)}
    partitions: dict[int, list[Partition]] = {}
    hours: dict[str, Hours | None] = {}
    escalations: dict[str, Escalation | None] = {}
    toggled = [
        r for r, spec in changes if r.latest_id and r.suspended != spec.get("suspended", False)
    ]
    unwatched, former = [], [rule.spec if rule.pk else {} for rule, _spec in changes]
    for rule, spec in changes:
        before = _kind_of_rows(rule) if rule.pk else None
        former_hours = rule.definition.get("alert_hours") if rule.pk else None
        former_escalation = escalation_of(rule) if rule.pk else None
        rule.name, rule.suspended = spec["name"], spec.get("suspended", False)
        rule.definition = {key: value for key, value in spec.items() if key not in _STORED_APART}
        rule.partition = _partition(rule.object, spec, partitions)
        rule.task = tasks.get(spec.get("task", ""))
        rule.schedule = schedules.get(spec.get("schedule", ""))
        if rule.pk and (rule.suspended or _kind_of_rows(rule) != before):
            unwatched.append(rule.subject)
        if rule.pk and spec.get("alert_hours") != former_hours:
            hours[rule.subject] = hours_of(rule)
        if rule.pk and escalation_of(rule) != former_escalation:
            escalations[rule.subject] = escalation_of(rule)
    stored = [rule for rule, _spec in changes if rule.pk]
    columns = ["name", "suspended", "definition", "partition", "task", "schedule"]
    locked = Rule.objects.select_for_update().filter(pk__in=[rule.pk for rule in stored])
    if len(locked.values_list("pk")) < len(stored):
        raise ValidationError(_("A rule was deleted meanwhile, so nothing was changed."))
    bulk.save(stored, only=columns)
    Rule.objects.bulk_create([rule for rule, _spec in changes if not rule.pk])
    link = Rule.channels.through
    link.objects.filter(rule__in=stored).delete()
    link.objects.bulk_create(
        link(rule_id=rule.pk, channel_id=channels[name])
        for rule, spec in changes
        for name in spec.get("notify", [])
    )
    for rule in stored:
        vars(rule).pop("_prefetched_objects_cache", None)
    was_watch = [
        rule
        for (rule, spec), old in zip(changes, former, strict=True)
        if old.get("template") == "watch" != spec["template"]
    ]
    if was_watch:
        WatchedTable.objects.filter(rule__in=was_watch).delete()
    incidents.forget(unwatched, now)
    incidents.change_hours(project, hours, now)
    incidents.change_escalations(project, escalations, now)
    for is_strong, some in grouped(stored, lambda rule: rule.is_strong).items():
        incidents.change_strength([rule.subject for rule in some], is_strong=is_strong)
    scoring.leave_out((rule for rule in toggled if rule.suspended), of_all_days=False)
    resumed = [rule for rule in toggled if not rule.suspended]
    scoring.count_latest(resumed, now.astimezone(project.zone).date())
    audit.record(
        _audited(rule, old, spec)
        for (rule, spec), old in zip(changes, former, strict=True)
        if old != spec
    )


def _kind_of_rows(rule: Rule) -> Hashable:
    """Its sources and kind of period. If these change, its open failures can never pass."""
    is_timed = any(has_time(rule.definition.get(key)) for key in ("filter", "sql"))
    return tuple(sources_of(rule)), rule.partition_id, is_timed


@transaction.atomic
def delete_rules(rules: Sequence[Rule], now: datetime) -> None:
    """Their results stay with their runs."""
    audit.record(_audited(rule, rule.spec, {}) for rule in rules)
    gone = Rule.objects.filter(pk__in=[rule.pk for rule in rules])
    # Locked first, or a run could store a result after theirs have been let go.
    list(gone.select_for_update().values_list("pk"))
    gone.delete()
    incidents.forget([rule.subject for rule in rules], now)
    scoring.leave_out(rules, of_all_days=True)


def _audited(rule: Rule, old: Spec, new: Spec) -> AuditEntry:
    return audit.change(rule.object.project, rule.subject, rule.full_name, old, new)


def accept_columns(result: Result) -> None:
    """Make the columns that a `schema` rule found the ones that it expects."""
    if result.rule is None or not result.offers_columns:
        raise ValidationError(_("This result has no columns to accept."))
    Rule.objects.filter(pk=result.rule.pk).update(accepted_columns=result.details["columns"])


def _schedule(project: Project, text: str, now: datetime) -> Schedule:
    """Locked, because the scheduler deletes one that no rule has."""
    first = {"due_at": next(due_times(text, now, project.zone))}
    clocks = Schedule.objects.select_for_update()
    return clocks.get_or_create(project=project, text=text, defaults=first)[0]


def _partition(
    monitored: MonitoredObject, spec: Spec, known: dict[int, list[Partition]]
) -> Partition | None:
    """The object's partition that the spec describes, which is added if it has none such."""
    definition = {key: spec[key] for key in PARTITION_KEYS if key in spec}
    if not definition:
        return None
    if monitored.pk not in known:
        known[monitored.pk] = list(monitored.partitions.all())
    partitions = known[monitored.pk]
    if not (alike := [each for each in partitions if each.definition == definition]):
        alike.append(monitored.partitions.create(definition=definition))
        partitions.extend(alike)
    return alike[0]
