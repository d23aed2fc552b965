"""What all the jobs that use a source have in common. `monitor.jobs.worker` runs them."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import IntEnum
from functools import reduce
from typing import Any, ClassVar, Self

from celery import current_app
from django.db import models, transaction

from monitor.models.sources import Source
from projects.jobs.jobs import Job, State, done_at, limit_stall
from projects.models import Project

# After this many workers died on a job, it is taken to be what kills them.
MAX_UNFINISHED_STARTS = 5
_DISPATCH = "monitor.dispatch"
# The tick asks again each second.
_DISPATCH_EXPIRES_SECONDS = 10


class Priority(IntEnum):
    """The lowest goes first."""

    GATE = 0
    # Someone is watching a page for it.
    INTERACTIVE = 1
    ROUTINE = 2
    BULK = 3


class WarehouseJob(Job):
    task_name = _DISPATCH
    dispatch_again_after = timedelta(0)
    # A Priority, or an expression that gives one.
    priority: ClassVar[Any]
    # The lookups that lead from a row to its project, its source's name and its table's name.
    project_path: ClassVar[str] = "object__project"
    source_path: ClassVar[str] = "object__source"
    table_path: ClassVar[str] = "object__name"

    # Times that a worker claimed it and has stored nothing since.
    unfinished_starts = models.PositiveIntegerField(default=0)
    is_cancelled = models.BooleanField(default=False)
    problem = models.TextField(blank=True)
    # How far it has come.
    step = models.TextField(blank=True)
    step_rows = models.BigIntegerField(default=0)
    # The ids of the sources with a limit on which it holds a slot, for as long as it is running.
    slots = models.JSONField(default=list, blank=True)
    waits_for = models.ForeignKey(Source, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self._meta.verbose_name} {self.pk}"

    @classmethod
    def enqueue_all(cls, now: datetime, jobs: Sequence[Self]) -> None:
        """Like `enqueue`, for many, in a few statements."""
        for job in jobs:
            job.created_at = job.due_at = job.dispatch_at = now
        cls._default_manager.bulk_create(jobs)
        for queue in {job.queue for job in jobs}:
            dispatch_queue(queue)

    @classmethod
    def dispatch_overdue(cls, now: datetime) -> None:
        due = cls._default_manager.filter(dispatch_at__lte=now).order_by()
        for queue in due.values_list("queue", flat=True).distinct():
            dispatch_queue(queue)

    @classmethod
    def cancel_all(cls, now: datetime, **which: object) -> int:
        """Cancel the unfinished jobs. A worker finds its lease gone within a second, and stops."""
        unfinished = cls._default_manager.filter(**which).exclude(state=State.DONE)
        with transaction.atomic(savepoint=False):
            # Locked in the order in which a worker ends several, or each could wait for the other.
            list(unfinished.select_for_update(of=["self"]).order_by("pk").values_list("pk"))
            return unfinished.update(**done_at(now), is_cancelled=True)

    @classmethod
    def give_back(cls, jobs: Sequence[Self], *, were_tried: bool = True, **fields: Any) -> None:
        """Undo `take_untried`. Those that were tried can next be taken only on their own."""
        if not jobs:
            return
        since = models.F("created_at")
        queued = {"state": State.QUEUED, "due_at": since, "dispatch_at": since}
        with transaction.atomic():
            limit_stall()
            held = cls._default_manager.filter(pk__in=[job.pk for job in cls.still_held(jobs)])
            held.update(attempt=int(were_tried), unfinished_starts=0, **queued, **fields)

    @property
    def status(self) -> str:
        return "cancelled" if self.is_cancelled else "error" if self.problem else self.state

    @property
    def in_project(self) -> Project:
        project: Project = self._follow(self.project_path)
        return project

    @property
    def language_code(self) -> str:
        return self.in_project.language

    def source_names(self) -> set[str]:
        """All the sources that it will use."""
        return {self._follow(self.source_path)}

    def dispatch(self) -> None:
        dispatch_queue(self.queue)

    def start(self, now: datetime, slots: list[int]) -> bool:
        """False if another worker got there first."""
        starts = self.unfinished_starts + 1
        return self.take(now, unfinished_starts=starts, slots=slots, waits_for=None)

    def defer(self, until: datetime, **fields: Any) -> bool:
        """Unless the fields say otherwise, this start is not held against the job."""
        return super().defer(until, **{"unfinished_starts": 0} | fields)

    def _follow(self, path: str) -> Any:
        return reduce(getattr, path.split("__"), self)


def against_sources(rules: list[dict[str, Any]]) -> set[str]:
    """The other sources that these rules read, given as a rule file has them."""
    return {rule.get("against", {}).get("source") for rule in rules} - {None}


def dispatch_queue(queue: str) -> None:
    """Once the transaction has committed, a worker looks for jobs of the queue that can start."""

    def send() -> None:
        current_app.send_task(_DISPATCH, [queue], queue=queue, expires=_DISPATCH_EXPIRES_SECONDS)

    transaction.on_commit(send, robust=True)
