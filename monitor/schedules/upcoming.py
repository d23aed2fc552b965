"""What a schedule will do, before it is saved."""

from datetime import datetime
from itertools import islice
from typing import Any

from checks.rules.model import DataObject, Inherited
from checks.time.schedule_words import in_words
from checks.time.schedules import due_times
from monitor.models import MonitoredObject
from projects.web.validation import validated

_RUNS_SHOWN = 3


def preview(monitored: MonitoredObject, spec: dict[str, Any], now: datetime) -> dict[str, Any]:
    """`spec` has a rule's `schedule`, and any `partition` or `window`."""
    validated(Inherited, spec)
    scope = validated(DataObject, monitored.spec | spec).scope(monitored.project.timezone)
    times = islice(due_times(spec["schedule"], now, monitored.project.zone), _RUNS_SHOWN)
    reads = scope.selection.describe
    upcoming = [{"at": at, "reads": reads(scope.business_period(None, at))} for at in times]
    return {"words": in_words(spec["schedule"]), "upcoming": upcoming}
