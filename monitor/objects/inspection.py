"""Learning an object's columns and partitions, in a worker."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.db import transaction
from django.utils import timezone

from checks.base.errors import CheckError, without_rows
from checks.base.grouping import grouped
from checks.judge.results import Result, Status
from checks.rules.columns import likely_names
from checks.rules.model import DataObject
from monitor.jobs import reads
from monitor.jobs.warehouse import SAVE_SECONDS, ImpatientReader, Reader, RequestReader
from monitor.lineage import view_scans
from monitor.models import Inspection, LineageNode, MonitoredObject, Partition
from projects.jobs.jobs import limit_stall
from projects.store import bulk
from projects.store.storable import storable

# An inspection that ends this soon goes on to others of its source, over one connection.
_QUICK_SECONDS, _MOST_OTHERS, _SECONDS_FOR_OTHERS = 0.5, 150, 2


def request(monitored: MonitoredObject, now: datetime, *, finds_partitions: bool = True) -> None:
    Inspection.enqueue(now, queue="checks", object=monitored, finds_partitions=finds_partitions)


def request_all(objects: Sequence[MonitoredObject], now: datetime) -> None:
    Inspection.enqueue_all(now, [Inspection(queue="checks", object=each) for each in objects])


def follow_runs(runs: Sequence[tuple[MonitoredObject, Sequence[Result]]], now: datetime) -> None:
    """An error may mean that a column or the table is gone. Without one, the table can be read."""
    readable = []
    for monitored, outcomes in runs:
        errors = [each for each in outcomes if each.status == Status.ERROR]
        if len(errors) < len(outcomes):
            readable.append(monitored)
        is_lasting = any(not (each.temporary or each.source_down) for each in errors)
        if is_lasting and not monitored.is_being_inspected:
            request(monitored, now, finds_partitions=False)
    if mended := {each.pk for each in readable if each.problem}:
        MonitoredObject.objects.filter(pk__in=mended).update(problem="")
    for monitored in {each.source: each for each in readable}.values():
        view_scans.request_if_old(monitored, now)


def read_again(monitored: MonitoredObject, now: datetime) -> bool:
    """Read its columns while the request waits. Whether they have changed."""
    before = monitored.columns
    with suppress(CheckError):
        reader = RequestReader(monitored.project, monitored.source, is_for_save=True)
        _store_fields([(monitored, _read(monitored, reader, now, finds_partitions=False)[0])])
    return bool(monitored.columns != before)


def execute(job: Inspection, reader: Reader) -> None:
    now, began = timezone.now(), time.monotonic()
    fields, partitions = _read(job.object, reader, now, finds_partitions=job.finds_partitions)
    guesses = [keys for keys, is_declared in partitions if not is_declared]
    feed = _first_feed(job.object, reader, guesses, now)
    others = _take_others(job) if time.monotonic() < began + _QUICK_SECONDS else []
    found = _read_together(others, reader, now) if others else []
    unknown = [each.object for each in (job, *others) if not each.object.columns]
    learnt = {job: (fields, partitions, feed)}
    for other, outcome in zip(others, found, strict=False):
        if outcome:
            learnt[other] = outcome[0] | {"problem": ""}, outcome[1], outcome[2]
    with transaction.atomic():
        limit_stall()
        _store(learnt)
        Inspection.give_back([each for each in others[: len(found)] if each not in learnt])
        Inspection.give_back(others[len(found) :], were_tried=False)
        if any(each.columns for each in unknown):  # It is new, and its views may be too.
            view_scans.request(job.object, timezone.now())


@transaction.atomic
def _take_others(job: Inspection) -> list[Inspection]:
    """Only those never taken before, so one that is slow or fails is next tried on its own."""
    limit_stall()
    now = timezone.now()
    same = {"object__project": job.object.project_id, "object__source": job.object.source}
    waiting = Inspection.objects.filter(attempt=0, dispatch_at__lte=now, **same)
    free = waiting.select_for_update(of=["self"], skip_locked=True).select_related("object")
    others = list(free.order_by("pk")[:_MOST_OTHERS])
    Inspection.take_untried(others, now)
    return others


def _read_together(jobs: Sequence[Inspection], reader: Reader, now: datetime) -> list[Any]:
    is_upload, objects = jobs[0].object.is_upload, []
    for job in jobs:
        described = DataObject.model_validate(job.object.spec)
        feed = None if is_upload or described.incremental else described
        objects.append((job.object.selection(), feed, job.finds_partitions))
    impatient = ImpatientReader(reader.project, SAVE_SECONDS, reader.cancelled)
    with suppress(CheckError):
        local = now.astimezone(reader.project.zone)
        return impatient.read(reads.inspected_together, objects, local, _SECONDS_FOR_OTHERS)
    return [None] * len(jobs)


def _first_feed(
    monitored: MonitoredObject, reader: Reader, guesses: list[Any], now: datetime
) -> Any:
    """The guess by which rows arrive regularly, if any. Nobody loads an upload every day."""
    described = DataObject.model_validate(monitored.spec)
    if not guesses or described.incremental or monitored.is_upload:
        return None
    zone = ZoneInfo(described.timezone or reader.project.timezone)
    with suppress(CheckError):
        return reader.read(reads.first_feed, described, guesses, now.astimezone(zone))
    return None


def fail(job: Inspection, problem: str) -> None:
    _store({job: ({"problem": without_rows(problem)}, [], None)})


def _read(
    monitored: MonitoredObject, reader: Reader, now: datetime, *, finds_partitions: bool
) -> tuple[dict[str, Any], list[tuple[Any, bool]]]:
    at = now.astimezone(reader.project.zone).replace(tzinfo=None)
    fields, partitions = reader.read(
        reads.inspected, monitored.selection(), at, finds_partitions=finds_partitions
    )
    return fields | {"problem": ""}, partitions


@transaction.atomic(savepoint=False)
def _store_fields(read: Sequence[tuple[MonitoredObject, dict[str, Any]]]) -> None:
    tables, changed = [], defaultdict(list)
    for monitored, given in sorted(read, key=lambda each: each[0].pk):
        fields = storable(given)
        if parents := fields.pop("parents", []):
            _store_parents(monitored, parents)
        elif "full_name" in fields:
            tables.append(monitored)
        if "columns" in fields:
            fields["lost_columns"] = _lost_columns(monitored, fields["columns"])
        vars(monitored).update(fields)
        changed[tuple(fields)].append(monitored)
    LineageNode.objects.filter(query__in=tables).delete()
    for names, objects in changed.items():
        bulk.save(objects, only=names)


def _lost_columns(monitored: MonitoredObject, columns: list[dict[str, Any]]) -> dict[str, str]:
    found = likely_names(monitored.columns, columns)
    present = {column["name"].casefold() for column in columns}
    # A column may have been renamed again since.
    earlier = {old: found.get(new, new) for old, new in monitored.lost_columns.items()}
    return {old: new for old, new in (earlier | found).items() if old.casefold() not in present}


def _store_parents(monitored: MonitoredObject, parents: list[str]) -> None:
    """The tables that a query reads."""
    place = {"project_id": monitored.project_id, "source": monitored.source, "origin": "query"}
    LineageNode.objects.update_or_create(place | {"parents": parents}, query=monitored)


@transaction.atomic(savepoint=False)
def _store(learnt: Mapping[Inspection, tuple[dict[str, Any], list[tuple[Any, bool]], Any]]) -> None:
    """Each job with its object's fields, the partitions that it has, and which is its feed."""
    jobs = Inspection.still_held(list(learnt))
    _store_fields([(job.object, learnt[job][0]) for job in jobs])
    stored = Partition.objects.filter(object__in=[job.object_id for job in jobs])
    known = grouped(stored, lambda each: each.object_id)
    for job in jobs:
        _fields, partitions, feed = learnt[job]
        own = known.setdefault(job.object_id, [])
        for keys, is_declared in partitions:
            is_default = is_declared or keys == feed
            if keys not in [each.definition for each in own]:
                origin = Partition.Origin.DECLARED if is_declared else Partition.Origin.GUESSED
                made = {"definition": keys, "origin": origin, "is_default": is_default}
                own.append(job.object.partitions.create(**made))
            elif is_default:
                job.object.partitions.filter(definition=keys).update(is_default=True)
    Inspection.objects.filter(pk__in=[job.pk for job in jobs]).delete()
