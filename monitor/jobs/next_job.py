"""Choosing the job that starts next: by priority, fairly, and within each source's limit."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import reduce
from operator import or_
from typing import Any

from django.db import transaction
from django.db.models import Case, F, IntegerField, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce

from monitor.models import Run, Source
from monitor.models.jobs import WarehouseJob
from projects.jobs.jobs import State, job_models, with_overdue_jobs

# A job that has run this long no longer keeps other tables' jobs waiting.
SLOW_SECONDS = 2
# With the jobs that start beside slow ones, a queue runs up to this many times its usual number.
_MOST_TIMES = 4
# Up to this many times, a task with no running job still gets one.
_MOST_TIMES_FOR_TASKS = 8


@dataclass(frozen=True, eq=False)
class Started:
    job: WarehouseJob
    # The project's id, and the name that it knows the source by.
    source: tuple[int, str]
    table: str
    # The ids of the task whose gate asked for it, and of that call. Zero if no gate did.
    task: int = 0
    instance: int = 0
    at: float = field(default_factory=time.monotonic)


def has_room(running: Sequence[Started], usual: int) -> bool:
    return sum(time.monotonic() < each.at + SLOW_SECONDS for each in running) < usual


def start_next(queue: str, running: Sequence[Started], usual: int, now: datetime) -> Started | None:
    """Claim a job to run beside these, which are the queue's in this process.

    Past the usual number of jobs, one starts only for a table that has none running, or for a gate
    that has begun on its table. Past `_MOST_TIMES` that, only for a task or a source with none.
    """
    refused: list[Q] = []
    while True:
        kinds = [kind for kind in with_overdue_jobs(now) if issubclass(kind, WarehouseJob)]
        firsts = [_in_line(kind, queue, running, usual, now, refused).first() for kind in kinds]
        if not (found := [job for job in firsts if job]):
            return None
        job = min(found, key=lambda each: (each.rank, each.load, each.task_load, each.due_at))
        if _claim(job, now, refused):
            source = job.project_key, job.source_key
            return Started(job, source, job.table_key, job.task_key, job.instance_key)


def _in_line(
    kind: type[WarehouseJob],
    queue: str,
    running: Sequence[Started],
    usual: int,
    now: datetime,
    refused: Sequence[Q],
) -> QuerySet[Any]:
    jobs = kind._default_manager.filter(
        queue=queue, dispatch_at__lte=now, due_at__lte=now
    ).annotate(
        rank=Value(int(kind.priority)) if isinstance(kind.priority, int) else kind.priority,
        project_key=F(kind.project_path),
        source_key=F(kind.source_path),
        table_key=F(kind.table_path),
        # Not NULL, since `exclude` would drop the rows for which its test is unknown.
        task_key=Coalesce("instance__task", 0, output_field=IntegerField())
        if kind is Run
        else Value(0),
        instance_key=Coalesce("instance", 0, output_field=IntegerField())
        if kind is Run
        else Value(0),
    )
    loads = Counter(each.source for each in running)
    task_loads = Counter(each.task for each in running if each.task)
    busy_source = _any(map(_of_source, loads))
    busy_table = _any(_of_source(each.source, table_key=each.table) for each in running)
    if len(running) >= usual * _MOST_TIMES_FOR_TASKS:
        jobs = jobs.exclude(busy_source)
    elif len(running) >= usual * _MOST_TIMES:
        jobs = jobs.exclude(busy_table).exclude(busy_source, task_key__in=[0, *task_loads])
    elif len(running) >= usual:
        begun = _any(Q(instance_key=e.instance, table_key=e.table) for e in running if e.instance)
        jobs = jobs.exclude(busy_table & ~begun)
    load = Case(*(When(_of_source(each), then=count) for each, count in loads.items()), default=0)
    task_load = Case(*(When(task_key=each, then=n) for each, n in task_loads.items()), default=0)
    jobs = jobs.exclude(_any(refused)).annotate(load=load, task_load=task_load)
    return jobs.order_by("rank", "load", "task_load", "due_at", "pk")


def _any(tests: Iterable[Q]) -> Q:
    return reduce(or_, tests, Q(pk__in=[]))


def _of_source(source: tuple[int, str], **more: str) -> Q:
    return Q(project_key=source[0], source_key=source[1], **more)


def _claim(job: Any, now: datetime, refused: list[Q]) -> bool:
    """Start the job with a slot on each limited source, or add it and its like to `refused`.

    A table that has a slot gets another only while under half are taken, as it may be locked.
    """
    limited = Source.objects.filter(grants__project=job.project_key, max_runs__isnull=False)
    if not limited.exists():
        return bool(job.start(now, slots=[]))
    used = limited.filter(name__in=job.source_names()).select_for_update(of=["self"]).order_by("pk")
    with transaction.atomic():
        for source in used:
            tables, limit = _tables_with_slots(source, job, now), source.max_runs or 0
            if len(tables) >= (limit / 2 if job.table_key in tables else limit):
                type(job).objects.filter(pk=job.pk).update(waits_for=source)
                which = Q() if len(tables) >= limit else Q(table_key=job.table_key)
                refused.append(Q(waits_for=source) & which)
                return False
        return bool(job.start(now, slots=[source.pk for source in used]))


def _tables_with_slots(source: Source, job: Any, now: datetime) -> list[str]:
    """One for each slot, across all workers. Gates that wait count, unless this is a gate's job."""
    tables = [
        table
        for kind in job_models()
        if issubclass(kind, WarehouseJob)
        for table, slots in kind._default_manager.filter(state=State.RUNNING, dispatch_at__gt=now)
        .order_by()
        .values_list(kind.table_path, "slots")
        if source.pk in slots
    ]
    if job.queue == "gates":
        return tables
    gates = Run.objects.filter(queue="gates", dispatch_at__lte=now, waits_for=source)
    # A gate that waits for its own table needs none of the slots that are left for others.
    busy = set(tables) - {job.table_key}
    return [*tables, *set(gates.values_list(Run.table_path, flat=True)) - busy]
