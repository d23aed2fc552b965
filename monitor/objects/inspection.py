"""Learning an object's columns and partitions, in a worker."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from checks.base.errors import CheckError, without_rows
from checks.judge.results import Result, Status
from checks.rules.columns import likely_names
from monitor.jobs import reads
from monitor.jobs.warehouse import Reader, RequestReader
from monitor.models import Inspection, MonitoredObject, Partition
from projects.store.storable import storable


def request(monitored: MonitoredObject, now: datetime, *, finds_partitions: bool = True) -> None:
    Inspection.enqueue(now, queue="checks", object=monitored, finds_partitions=finds_partitions)


def follow_run(monitored: MonitoredObject, outcomes: Sequence[Result], now: datetime) -> None:
    """An error may mean that a column or the table is gone. Without one, the table can be read."""
    errors = [each for each in outcomes if each.status == Status.ERROR]
    if monitored.problem and len(errors) < len(outcomes):
        MonitoredObject.objects.filter(pk=monitored.pk).update(problem="")
    is_lasting = any(not (each.temporary or each.source_down) for each in errors)
    if is_lasting and not monitored.is_being_inspected:
        request(monitored, now, finds_partitions=False)


def read_again(monitored: MonitoredObject, now: datetime) -> bool:
    """Read its columns while the request waits. Whether they have changed."""
    before = monitored.columns
    with suppress(CheckError):
        reader = RequestReader(monitored.project, monitored.source, is_for_save=True)
        _store_fields(monitored, _read(monitored, reader, now, finds_partitions=False)[0])
    return bool(monitored.columns != before)


def execute(job: Inspection, reader: Reader) -> None:
    _store(job, *_read(job.object, reader, timezone.now(), finds_partitions=job.finds_partitions))


def fail(job: Inspection, problem: str) -> None:
    _store(job, {"problem": without_rows(problem)}, [])


def _read(
    monitored: MonitoredObject, reader: Reader, now: datetime, *, finds_partitions: bool
) -> tuple[dict[str, Any], list[tuple[Any, bool]]]:
    at = now.astimezone(reader.project.zone).replace(tzinfo=None)
    fields, partitions = reader.read(
        reads.inspected, monitored.selection(), at, finds_partitions=finds_partitions
    )
    return fields | {"problem": ""}, partitions


def _store_fields(monitored: MonitoredObject, fields: dict[str, Any]) -> None:
    fields = storable(fields)
    if "columns" in fields:
        found = likely_names(monitored.columns, fields["columns"])
        present = {column["name"].casefold() for column in fields["columns"]}
        # A column may have been renamed again since.
        earlier = {old: found.get(new, new) for old, new in monitored.lost_columns.items()}
        lost = (earlier | found).items()
        fields["lost_columns"] = {old: new for old, new in lost if old.casefold() not in present}
    MonitoredObject.objects.filter(pk=monitored.pk).update(**fields)
    vars(monitored).update(fields)


@transaction.atomic
def _store(job: Inspection, fields: dict[str, Any], partitions: list[tuple[Any, bool]]) -> None:
    if not job.finish(timezone.now()):
        return
    _store_fields(job.object, fields)
    known = [partition.definition for partition in job.object.partitions.all()]
    for keys, is_declared in partitions:
        if keys not in known:
            origin = Partition.Origin.DECLARED if is_declared else Partition.Origin.GUESSED
            job.object.partitions.create(definition=keys, origin=origin)
    Inspection.objects.filter(pk=job.pk).delete()
