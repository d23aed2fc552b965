"""What a viewer is shown of the things that can hold SQL or values from a table."""

from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _
from pydantic import BaseModel

from checks.rules import model, tasks
from checks.rules.hiding import hide
from checks.rules.saved import SavedTemplate
from checks.rules.watches import Watch as DescribedWatch
from monitor.models import MonitoredObject, ProjectTemplate, Result, Rule, Task, Watch
from projects.models import AuditEntry, Role

Spec = dict[str, Any]

_MODELS: dict[type, type[BaseModel]] = {
    MonitoredObject: model.DataObject,
    Rule: model.Rule,
    ProjectTemplate: SavedTemplate,
    Task: tasks.Task,
    Watch: DescribedWatch,
}


def sees_data(role: Role) -> bool:
    return role.includes(Role.DATA_VIEWER)


def spec(row: MonitoredObject | Rule | ProjectTemplate | Task | Watch, role: Role) -> Spec:
    return row.spec if sees_data(role) else hide(row.spec, _MODELS[type(row)])


def as_checked(result: Result, role: Role) -> Spec:
    """Its object with its one rule, as they were."""
    return result.as_object if sees_data(role) else hide(result.as_object, model.DataObject)


def message(result: Result, role: Role) -> str:
    whole: str = result.details.get("message", result.message)
    return whole if sees_data(role) else result.message


def problem(monitored: MonitoredObject, role: Role) -> str:
    """A source's refusal can quote the object's query."""
    if monitored.problem and spec(monitored, role) != monitored.spec:
        return _("It could not be read. A data viewer can see why.")
    return monitored.problem


def rule_changes(entries: Iterable[AuditEntry], role: Role) -> list[AuditEntry]:
    shown = list(entries)
    for entry in [] if sees_data(role) else shown:
        entry.differences = {
            key: [hide({key: value}, model.Rule)[key] for value in values]
            for key, values in entry.differences.items()
        }
    return shown
