"""What another tool's file leaves as it is when it is applied again, and what came from it."""

from typing import Any

from django.db.models import prefetch_related_objects

from checks.importers.imported import ORIGIN, ImportedFile
from checks.rules import model
from monitor.models import MonitoredObject, Rule
from monitor.models.rules import whole_rules
from projects.models import Project

_TRIGGERS = {"task", "schedule"}
# When a rule runs and whom it alerts. Other tools' files have no words for these.
_SETTINGS = set(model.Inherited.model_fields) - {"strength", "allow_empty", "owners"}
# These change what is measured, so a new rule does not take them from another.
_SCOPE = {"partition", "window"}


def origin_of(stored: MonitoredObject | Rule) -> str | None:
    origin: str | None = stored.definition.get("labels", {}).get(ORIGIN)
    return origin


def merged_definition(monitored: MonitoredObject, written: dict[str, Any]) -> dict[str, Any]:
    """An object that someone added keeps its own description and labels."""
    descriptive = ("description", "labels")
    stored: dict[str, Any] = monitored.definition
    if origin_of(monitored):
        return {k: v for k, v in stored.items() if k not in descriptive} | written
    return stored | {k: v for k, v in written.items() if k not in descriptive}


def kept_settings(written: model.Rule, rule: Rule | None, newest: Rule) -> dict[str, Any]:
    """A new rule takes them from its object's newest, or it would never run."""
    keys = (_SETTINGS | {"suspended"} if rule else _SETTINGS - _SCOPE) - written.model_fields_set
    if written.model_fields_set & _TRIGGERS:
        keys -= _TRIGGERS
    return {key: value for key, value in (rule or newest).spec.items() if key in keys}


def objects_from(project: Project, file: ImportedFile, but: set[int]) -> list[MonitoredObject]:
    """Those on the file's source that came from its origin, or have a rule that did."""
    objects = project.monitored.filter(source=file.source).defer("columns")
    label = {f"definition__labels__{ORIGIN}": file.origin}
    holders = set(
        Rule.objects.filter(object__project=project, **label).values_list("object", flat=True)
    )
    found = [
        each
        for each in objects
        if each.pk not in but and (each.pk in holders or origin_of(each) == file.origin)
    ]
    prefetch_related_objects(found, whole_rules())
    return found
