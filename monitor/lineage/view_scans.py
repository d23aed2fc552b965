"""Learning lineage from the definitions of a source's views, in a worker."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from monitor.jobs import reads
from monitor.jobs.warehouse import Reader
from monitor.models import LineageNode, MonitoredObject, ViewScan
from projects.jobs.jobs import State
from projects.store import bulk
from projects.store.storable import storable

_READ_EVERY, _RETRY_AFTER = timedelta(days=1), timedelta(hours=1)
# Then it goes back in the queue, so that it keeps no gate waiting for a slot.
_TURN_SECONDS = 10
_ORIGIN = "views:"


def request(monitored: MonitoredObject, now: datetime) -> None:
    """Of the object's source. One that has begun starts again."""
    source = {"project_id": monitored.project_id, "source": monitored.source}
    scans = ViewScan.objects.filter(**source)
    if not scans.filter(state=State.QUEUED, schemas_left__isnull=True).exists():
        scans.delete()
        ViewScan.enqueue(now, queue="checks", **source)


def request_if_old(monitored: MonitoredObject, now: datetime) -> None:
    """Call it after a run, so that no warehouse is woken only for this."""
    is_recent = Q(finished_at=None) | Q(finished_at__gt=now - _RETRY_AFTER)
    is_recent |= Q(finished_at__gt=now - _READ_EVERY, problem="")
    scans = ViewScan.objects.filter(project=monitored.project_id, source=monitored.source)
    if not scans.filter(is_recent).exists():
        request(monitored, now)


def execute(job: ViewScan, reader: Reader) -> None:
    reader.shares_lists = True
    granted, found, left = storable(
        list(reader.read(reads.views, job.source, job.schemas_left, _TURN_SECONDS))
    )
    unread, nodes = list(job.unread), []
    for schema, views in found.items():
        unread += [schema] if views is None else [n for n in views if views[n] is None]
        place = {"project_id": job.project_id, "source": job.source, "origin": _ORIGIN + schema}
        nodes += [LineageNode(name=n, parents=p, **place) for n, p in (views or {}).items() if p]
    # A schema keeps what was known of it until it has been read again.
    kept = [_ORIGIN + schema for schema in granted if found.get(schema) is None]
    with transaction.atomic():
        now = timezone.now()
        end = job.defer if left else job.finish
        if end(now, schemas_left=left, unread=unread):
            stored = job.project.lineage_nodes.filter(source=job.source, origin__startswith=_ORIGIN)
            stored.exclude(origin__in=kept).delete()
            bulk.save(nodes)
