"""A project's objects, rules and tasks as a rule file that `weir apply` takes back unchanged."""

from collections.abc import Container

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from checks.rules.model import DataObject
from checks.rules.tasks import Task
from checks.rules.writer import write_rules
from checks.time.calendars import NO_CALENDAR
from monitor.models import MonitoredObject
from monitor.models.rules import whole_rules
from monitor.watches import files
from projects.models import Project


def export(project: Project, only: MonitoredObject | None = None) -> str:
    """One object comes with the tasks that its rules name. A project's one-time scans stay out."""
    rows = project.monitored.defer("columns").prefetch_related(whole_rules())
    rows = rows.filter(pk=only.pk) if only else rows.exclude(definition__has_key="one_time")
    # What a watch made, it makes again.
    watches, made = ([], {}) if only else (files.described(project), files.made_rules(project))
    described = [_described(each, made) for each in rows if not files.is_made(each, made)]
    if not (described or watches):
        raise ValidationError(_("{project} has no object to export.").format(project=project))
    tasks = project.tasks.prefetch_related("channels")
    if only:
        tasks = tasks.filter(pk__in=only.rules.values("task"))
    calendar = NO_CALENDAR if only else project.parsed_calendar
    return write_rules(
        described, [Task.model_validate(task.spec) for task in tasks], watches, calendar
    )


def _described(monitored: MonitoredObject, left_out: Container[int]) -> DataObject:
    title = {"name": monitored.name} if "query" in monitored.definition else {}
    rules = [rule.spec for rule in monitored.rules.all() if rule.pk not in left_out]
    return DataObject.model_validate({**title, **monitored.spec, "rules": rules})
