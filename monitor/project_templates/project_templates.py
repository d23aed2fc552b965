"""Saving project templates, and making a rule from one on each of many objects."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import pydantic
from django.core.exceptions import ValidationError
from django.db.models import prefetch_related_objects
from django.utils.translation import gettext as _

from checks.base.errors import CheckError
from checks.base.fields import problems
from checks.base.language import first_lines
from checks.rules import model
from checks.rules.saved import SavedTemplate
from monitor.alerting.audience import require_members
from monitor.jobs import reads
from monitor.jobs.warehouse import RequestReader
from monitor.models import MonitoredObject, ProjectTemplate, Rule
from monitor.models.rules import whole_rules
from monitor.objects.objects import PARTITION_KEYS
from monitor.rules import rules
from projects.models import User
from projects.web.validation import validated

MAX_OBJECTS_AT_ONCE = 2_000
_PROBLEMS_SHOWN = 20
# What a new rule takes from its object's newest one, unless the template says otherwise.
_TAKEN_OVER = (PARTITION_KEYS, ("task", "schedule"), ("notify",))

Target = tuple[MonitoredObject, Mapping[str, object]]


def spec_from(rule: Rule, name: str) -> dict[str, Any]:
    try:
        described = SavedTemplate.of(model.Rule.model_validate(rule.spec), name)
    except ValueError as error:
        raise ValidationError(_explained(error)) from None
    return described.model_dump(mode="json", exclude_defaults=True)


def save_template(template: ProjectTemplate, spec: dict[str, Any]) -> None:
    definition = validated(SavedTemplate, spec).model_dump(mode="json", exclude_defaults=True)
    name = definition.pop("name")
    if template.project.templates.filter(name=name).exclude(pk=template.pk).exists():
        raise ValidationError({"name": _("Another template has this name.")})
    template.name, template.definition = name, definition
    template.save()


def apply(
    template: ProjectTemplate, targets: Sequence[Target], user: User, now: datetime
) -> list[Rule]:
    """A new rule on each object. If any does not fit, none is made, and each misfit is named."""
    if not 0 < len(targets) <= MAX_OBJECTS_AT_ONCE:
        raise ValidationError(
            _("Choose between 1 and {most:,} objects.").format(most=MAX_OBJECTS_AT_ONCE)
        )
    project, described = template.project, template.described
    objects = [monitored for monitored, _given in targets]
    prefetch_related_objects(objects, whole_rules(), "partitions")
    taken = {(each.pk, rule.name) for each in objects for rule in each.rules.all()}
    reader = RequestReader(project, *(each.source for each in objects))
    specs = reader.read(reads.filled, described, [(on.spec, given) for on, given in targets])
    checks: dict[int, model.Check] = {}
    errors: dict[int, Exception] = {}
    for position, (monitored, spec) in enumerate(zip(objects, specs, strict=True)):
        try:
            check = _check(described, monitored, spec)
            name = check.rule.name
            if (monitored.pk, name) in taken:
                raise ValueError(_("It has a rule called '{name}' already.").format(name=name))
            taken.add((monitored.pk, name))
            checks[position] = check
        except (ValueError, CheckError, ValidationError) as error:
            errors[position] = error
    tried = reader.read(reads.misfits, list(checks.values()), now)
    errors |= {position: each for position, each in zip(checks, tried, strict=True) if each}
    if misfits := [f"{objects[n]}: {_explained(errors[n])}" for n in sorted(errors)]:
        raise ValidationError(first_lines(misfits, _PROBLEMS_SHOWN))
    changes = [
        (Rule(object=objects[position]), rules.spec_of(check.rule, user.default_owners))
        for position, check in checks.items()
    ]
    require_members(project, {name for check in checks.values() for name in check.rule.recipients})
    rules.store(project, changes, now)
    return [rule for rule, _spec in changes]


def _check(
    described: SavedTemplate,
    monitored: MonitoredObject,
    spec: rules.Spec | Exception,
) -> model.Check:
    if isinstance(spec, Exception):
        raise spec
    usual = _usual(monitored)
    for keys in _TAKEN_OVER:
        if not set(keys) & set(described.rule):
            spec |= {key: usual[key] for key in keys if key in usual}
    return rules.draft_check(monitored, spec)


def _usual(monitored: MonitoredObject) -> dict[str, Any]:
    if oldest_first := list(monitored.rules.all()):
        return oldest_first[-1].spec
    return partition.definition if (partition := monitored.usual_partition) else {}


def _explained(error: Exception) -> str:
    if isinstance(error, pydantic.ValidationError):
        return " ".join(
            ": ".join([*(step for step in path if isinstance(step, str)), message])
            for path, message in problems(error)
        )
    return " ".join(error.messages) if isinstance(error, ValidationError) else str(error)
