"""Monitoring several sheets of one workbook, each as an object of its own."""

from collections.abc import Sequence
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from checks.base.errors import suggestion
from monitor.jobs import reads
from monitor.jobs.warehouse import RequestReader
from monitor.models import MonitoredObject
from monitor.objects import inspection
from monitor.objects.objects import note_shared_names


def sheets_of(monitored: MonitoredObject, now: datetime) -> list[str]:
    """Those that hold data. Empty unless there are several."""
    if not monitored.is_workbook:
        return []
    at = now.astimezone(monitored.project.zone).replace(tzinfo=None)
    reader = RequestReader(monitored.project, monitored.source)
    return reader.read(reads.sheets, monitored.source, monitored.definition["table"], at)


def by_sheet(monitored: MonitoredObject) -> dict[str, MonitoredObject]:
    """The objects on the same workbook. One that names no sheet is under empty text."""
    same = {"source": monitored.source, "definition__table": monitored.definition.get("table")}
    return {each.sheet: each for each in monitored.project.monitored.filter(**same).reverse()}


def monitor_sheets(
    monitored: MonitoredObject, chosen: Sequence[str], now: datetime
) -> list[MonitoredObject]:
    """An object for each. The workbook's object that names no sheet becomes the first new one."""
    names = sheets_of(monitored, now)
    for name in set(chosen) - set(names):
        problem = _("'{name}' is not one of several sheets with data in {object}.{hint}")
        raise ValidationError(
            {"sheets": problem.format(name=name, object=monitored, hint=suggestion(name, names))}
        )
    project, table = monitored.project, monitored.definition.get("table")
    with transaction.atomic():
        known = by_sheet(monitored)
        for name in (each for each in chosen if each not in known):
            known[name] = added = known.pop("", None) or MonitoredObject(
                project=project, source=monitored.source, name=table, definition={"table": table}
            )
            added.definition["format"] = added.definition.get("format", {}) | {"sheet": name}
            added.full_name, added.problem = monitored.full_name, ""
            added.save()
            inspection.request(added, now)
        note_shared_names(project)
    return list(project.monitored.filter(pk__in=[known[name].pk for name in chosen]))
