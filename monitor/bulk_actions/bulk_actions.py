"""Doing one thing to many rules. Each is done to all of them or to none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from checks.base.grouping import grouped
from checks.base.language import first_lines
from checks.time.partitions import parse_partition
from monitor.models import MonitoredObject, Rule, Run
from monitor.objects.objects import PARTITION_KEYS, require_fit
from monitor.rules.rules import Spec, check_of, draft_check, misfits, spec_of, store
from monitor.runs import runs
from projects.models import Project, User

MAX_COPIES = 10_000
TRIGGER_KEYS = ("task", "schedule")

_REFUSALS_SHOWN = 20


def change(project: Project, rules: Sequence[Rule], now: datetime, **keys: Any) -> None:
    """Set keys of a rule file, such as `suspended` or `notify`. An empty one is unset."""
    specs = [
        {key: value for key, value in (rule.spec | keys).items() if key not in keys or value}
        for rule in rules
    ]
    store(project, list(zip(rules, specs, strict=True)), now)


def edit(project: Project, rules: Sequence[Rule], now: datetime, **keys: str | None) -> None:
    """Set their `alarm`, `strength`, `task` or `schedule`. A refusal names every rule at fault."""
    changes, refusals = [], []
    for rule in rules:
        try:
            changes.append((rule, _edited(rule, keys)))
        except ValidationError as error:
            refusals.append(f"{rule.full_name}: {' '.join(error.messages)}")
    if refusals:
        raise ValidationError(first_lines(refusals, _REFUSALS_SHOWN))
    store(project, changes, now)


def _edited(rule: Rule, keys: dict[str, str | None]) -> Spec:
    """What means nothing after the change goes with it."""
    spec = {key: value for key, value in (rule.spec | keys).items() if value is not None}
    if "alarm" in keys and "dynamic" not in (spec.get("alarm"), spec.get("warn")):
        spec.pop("sensitivity", None)
    if "task" in keys and not keys["task"]:
        spec.pop("release_after_minutes", None)
    return spec_of(draft_check(rule.object, spec).rule, rule.owners)


@transaction.atomic
def run(rules: Sequence[Rule], date: str, user: User, now: datetime) -> list[Run]:
    """One run for each object. Suspended rules are left out."""
    by_object = grouped((rule for rule in rules if not rule.suspended), lambda rule: rule.object)
    if not by_object:
        raise ValidationError(_("All of these rules are suspended."))
    return [
        runs.start_run(monitored, chosen, now, date=date, user=user)
        for monitored, chosen in by_object.items()
    ]


def copy(
    project: Project, rules: Sequence[Rule], targets: Sequence[MonitoredObject], now: datetime
) -> list[Rule]:
    """The copies. An object that has a rule of the same name keeps its own."""
    if len(rules) * len(targets) > MAX_COPIES:
        raise ValidationError(_("Make at most {most:,} copies at once.").format(most=MAX_COPIES))
    taken = set(Rule.objects.filter(object__in=targets).values_list("object", "name"))
    copies = []
    for target in targets:
        partitions = [each.definition for each in target.partitions.all()]
        for rule in rules:
            if (target.pk, rule.name) not in taken:
                taken.add((target.pk, rule.name))
                copies.append((Rule(object=target), _moved(rule, target, partitions)))
    checks = []
    for new, spec in copies:
        with _naming(spec, new.object):
            checks.append(draft_check(new.object, spec))
    for (new, spec), error in zip(copies, misfits(project, checks, now), strict=True):
        with _naming(spec, new.object):
            require_fit(error)
    store(project, copies, now)
    return [rule for rule, _spec in copies]


def _moved(rule: Rule, target: MonitoredObject, partitions: list[dict[str, Any]]) -> Spec:
    """The rule on the target's own partition of the same period, or else on the one that it has."""
    if rule.partition and rule.partition.definition not in partitions:
        period, own = check_of(rule).period, rule.partition.definition.get("partition")
        for each in partitions:
            if target.selection(each).period == period and (keys := _alike(own, each, target)):
                return {k: v for k, v in rule.spec.items() if k not in PARTITION_KEYS} | keys
    return rule.spec


def _alike(path: str | None, offered: Spec, target: MonitoredObject) -> Spec | None:
    """The offered partition, with the path's offsets and those of its fixed values that fit."""
    if not path:
        return offered
    own, theirs = parse_partition(path), offered.get("partition")
    if own.offsets and not (theirs := theirs and parse_partition(theirs).with_offsets(own.offsets)):
        return None
    taken = {part.column for part in parse_partition(theirs).parts} if theirs else set()
    free = {column["name"] for column in target.columns} - taken
    fixed = [f"{p.column}={p.value}" for p in own.parts if not p.patterns and p.column in free]
    steps = "/".join(filter(None, [theirs, *fixed]))
    return offered | {"partition": steps} if steps else offered


@contextmanager
def _naming(spec: Spec, target: MonitoredObject) -> Iterator[None]:
    try:
        yield
    except ValidationError as refusal:
        raise ValidationError(
            _("'{rule}' does not fit {target}. {error}").format(
                rule=spec["name"], target=target, error=" ".join(refusal.messages)
            )
        ) from None
