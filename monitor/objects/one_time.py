"""Objects that are scanned once, and deleted when their time to live is over."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import QuerySet

from checks.rules.actions import OneTime
from monitor.models import MonitoredObject, Run
from monitor.runs.queueing import queue_run


def start(monitored: MonitoredObject, now: datetime) -> None:
    """Run it, if it is a one-time scan and has rules. Any time to live so far is called off."""
    MonitoredObject.objects.filter(pk=monitored.pk).update(expires_at=None)
    if "one_time" in monitored.definition and (rules := monitored.rules.filter(suspended=False)):
        queue_run(list(rules), Run.Trigger.MANUAL, now)


def note_ends(objects: Sequence[MonitoredObject], now: datetime) -> None:
    """The time to live counts from the end of its last run, by its settings as they are now."""
    ids = {each.pk for each in objects}
    rows = MonitoredObject.objects.filter(pk__in=ids, definition__has_key="one_time")
    for pk, definition in rows.order_by("pk").values_list("pk", "definition"):
        ttl_seconds = OneTime.model_validate(definition["one_time"]).ttl_seconds
        rows.filter(pk=pk).update(expires_at=now + timedelta(seconds=ttl_seconds))


def expired(now: datetime) -> QuerySet[MonitoredObject]:
    """One whose run or export is still going is left until that has ended."""
    over = MonitoredObject.objects.filter(expires_at__lte=now, definition__has_key="one_time")
    return over.exclude(runs__dispatch_at__isnull=False).exclude(
        runs__export__dispatch_at__isnull=False
    )
