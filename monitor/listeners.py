"""What this app does on each tick, and when a project changes."""

from datetime import datetime
from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from alerts.channels.setup import renamed
from alerts.incidents.rechecks import wanted
from alerts.triage import lineage
from monitor.alerting import rechecks, renaming
from monitor.gates import gates, pipelines
from monitor.insights import lookups
from monitor.lineage import graph
from monitor.objects import objects, one_time
from monitor.schedules import scheduler
from monitor.watches import alerting, tables
from projects.jobs.jobs import ticked
from projects.models import Project


def _delete_expired_scans(now: datetime) -> None:
    for monitored in one_time.expired(now):
        objects.delete_object(monitored, now)


_EACH_TICK = (
    gates.settle_overdue,
    tables.list_due,
    scheduler.start_due,
    alerting.send_due,
    pipelines.alert_on_late,
    _delete_expired_scans,
    lookups.forget_old,
)
# Each is a receiver of its own, so that one which fails stops no other.
for step in _EACH_TICK:
    ticked.connect(lambda now, step=step, **signal: step(now), weak=False)


@receiver(wanted)
def start_rechecks(now: datetime, **signal: Any) -> list[str]:
    return [run.get_absolute_url() for run in rechecks.start(signal["rechecks"], now)]


@receiver(lineage.wanted)
def give_lineage(project: Project, may_be_kept: bool, **signal: Any) -> lineage.Lineage:
    return graph.recent_graph(project) if may_be_kept else graph.Graph(project)


@receiver(post_save, sender=Project)
def forget_lineage(**signal: Any) -> None:
    graph.kept_graph.cache_clear()


@receiver(renamed)
def follow_channel(project: Project, old: str, new: str | None, **signal: Any) -> None:
    renaming.follow_channel(project, old, new)


@receiver(post_save, sender=Project)
def follow_zone(instance: Project, raw: bool, **signal: Any) -> None:
    if not raw:
        scheduler.follow_zone(instance, timezone.now())
        pipelines.follow_zone(instance, timezone.now())
