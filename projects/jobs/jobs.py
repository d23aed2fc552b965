"""Work as rows. A worker claims a row, holds a lease on it, and commits only if it still holds it.

A Celery message only says that a row is worth a look, so one that is lost or doubled does no harm.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import compress
from typing import Any, ClassVar, Self

from celery import current_app
from django.apps import apps
from django.db import DatabaseError, connection, models, transaction
from django.dispatch import Signal
from django.utils import timezone

from projects.store.storable import storable
from projects.web.languages import use_language

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=30)
DISPATCH_AGAIN_AFTER = timedelta(seconds=30)
# A long queue is dispatched again and again while it waits. This bounds what that costs.
_DISPATCHES_PER_TICK = 100
# A frozen worker's threads get a lock in turn, so others can wait this long for each of them.
_STALL_SECONDS = 10

# Sent with `now` about once a second, possibly by two processes at once.
ticked = Signal()


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"


class Job(models.Model):
    # The Celery task that takes the row's id.
    task_name: ClassVar[str]
    # How long it is left queued before the tick dispatches it.
    dispatch_again_after: ClassVar[timedelta] = DISPATCH_AGAIN_AFTER

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    queue = models.CharField(max_length=20)
    attempt = models.PositiveIntegerField(default=0)
    # When it may be claimed: the time it is queued for, or the end of its lease.
    due_at = models.DateTimeField()
    # When the tick should dispatch it; never, once it is done.
    dispatch_at = models.DateTimeField(null=True, db_index=True)
    created_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    @classmethod
    def enqueue(cls, now: datetime, **fields: Any) -> Self:
        """Store the job. It is dispatched once the transaction has committed."""
        job = cls._default_manager.create(
            created_at=now, due_at=now, dispatch_at=now + cls.dispatch_again_after, **fields
        )
        job.dispatch()
        return job

    @classmethod
    def claim(cls, job_id: int, now: datetime) -> Self | None:
        """The job, if it is due and no other worker got there first."""
        job = cls._default_manager.filter(pk=job_id).first()
        return job if job and job.take(now) else None

    @classmethod
    def take_untried(cls, jobs: Sequence[Self], now: datetime, **fields: Any) -> None:
        """Claim jobs that were never claimed, in one statement. The caller has locked them."""
        taken = {"state": State.RUNNING, "attempt": 1, **_lease_from(now), **fields}
        cls._default_manager.filter(pk__in=[job.pk for job in jobs]).update(**taken)
        for job in jobs:
            vars(job).update(taken)

    @classmethod
    def still_held(cls, jobs: Sequence[Self]) -> list[Self]:
        """Those that this worker still holds, locked until the transaction ends."""
        running = cls._default_manager.filter(pk__in=[job.pk for job in jobs], state=State.RUNNING)
        locked = running.select_for_update().order_by("pk")
        held = set(locked.values_list("pk", "created_at", "attempt"))
        return [job for job in jobs if (job.pk, job.created_at, job.attempt) in held]

    @classmethod
    def dispatch_overdue(cls, now: datetime) -> None:
        """Dispatch jobs that have come due, were left queued, or whose worker went silent."""
        overdue = cls._default_manager.filter(dispatch_at__lte=now)
        jobs = list(overdue.only("queue").order_by("dispatch_at")[:_DISPATCHES_PER_TICK])
        if jobs:
            overdue.filter(pk__in=[job.pk for job in jobs]).update(
                dispatch_at=now + DISPATCH_AGAIN_AFTER
            )
        for job in jobs:
            job.dispatch()

    @property
    def language_code(self) -> str:
        """The language of what the job stores or sends."""
        raise NotImplementedError

    @property
    def is_done(self) -> bool:
        return self.state == State.DONE

    def take(self, now: datetime, **fields: Any) -> bool:
        """Claim it as it was read. False unless it is due and no other worker got there first."""
        same = type(self)._default_manager.filter(pk=self.pk, attempt=self.attempt)
        taken = {"state": State.RUNNING, "attempt": self.attempt + 1, **_lease_from(now), **fields}
        return self._set(same.filter(due_at__lte=now).exclude(state=State.DONE), taken)

    def dispatch(self) -> None:
        def send() -> None:
            current_app.send_task(self.task_name, [self.pk], queue=self.queue)

        transaction.on_commit(send, robust=True)

    def finish(self, now: datetime, **fields: Any) -> bool:
        """False if the lease was lost. Call it first in the transaction that stores the outcome."""
        return self.update(**done_at(now), **fields)

    def finish_unclaimed(self, now: datetime, **fields: Any) -> bool:
        """For work that was done under another job's lease. False if it was claimed or ended."""
        same = type(self)._default_manager.filter(pk=self.pk, created_at=self.created_at)
        return self._set(same.filter(attempt=0, state=State.QUEUED), done_at(now) | fields)

    def defer(self, until: datetime, **fields: Any) -> bool:
        """Hand the job back, to be claimed again later."""
        return self.update(state=State.QUEUED, due_at=until, dispatch_at=until, **fields)

    def update(self, **fields: Any) -> bool:
        """Write the fields if this worker still holds the job."""
        # After a restore, its id can be another job's.
        same = type(self)._default_manager.filter(pk=self.pk, created_at=self.created_at)
        return self._set(same.filter(attempt=self.attempt, state=State.RUNNING), fields)

    @contextmanager
    def holding(
        self,
        on_lost: Callable[[], None] = lambda: None,
        every: timedelta = LEASE / 3,
        progress: Callable[[], dict[str, Any]] = dict,
    ) -> Iterator[None]:
        """Renew the lease while the block runs, and write the fields that `progress` gives.

        The block runs in the job's language. Both functions are called from another thread.
        """
        ended = threading.Event()

        def renew() -> None:
            while not ended.wait(every.total_seconds()):
                try:
                    if not self.update(**_lease_from(timezone.now()), **progress()):
                        on_lost()
                        return
                except DatabaseError:
                    logger.warning("Could not renew the lease of %s", self)
                finally:
                    connection.close()

        threading.Thread(target=renew, name="lease", daemon=True).start()
        try:
            with use_language(self.language_code):
                yield
        finally:
            ended.set()

    def _set(self, row: "models.QuerySet[Any]", fields: dict[str, Any]) -> bool:
        fields = storable(fields)
        if not row.update(**fields):
            return False
        for name, value in fields.items():
            setattr(self, name, value)
        return True


def done_at(now: datetime) -> dict[str, Any]:
    """The fields of a job that has ended."""
    return {"state": State.DONE, "dispatch_at": None, "finished_at": now}


def _lease_from(now: datetime) -> dict[str, datetime]:
    return {"due_at": now + LEASE, "dispatch_at": now + LEASE}


def limit_stall() -> None:
    """Have PostgreSQL end this transaction if its worker freezes, so that its locks are freed.

    Call it before the first lock. The limit is on the time between two statements.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL idle_in_transaction_session_timeout = '{_STALL_SECONDS}s'")


def run_tick(now: datetime) -> None:
    """Start what is due. One listener's failure is logged, and stops no other."""
    ticked.send_robust(None, now=now)
    for model in with_overdue_jobs(now):
        model.dispatch_overdue(now)


def with_overdue_jobs(now: datetime) -> Iterator[type[Job]]:
    """In one plain statement, as this is most of what an idle Weir does."""
    kinds = job_models()
    tests = [
        f"EXISTS (SELECT 1 FROM {kind._meta.db_table} WHERE dispatch_at <= %s)" for kind in kinds
    ]
    with connection.cursor() as cursor:
        moments = [connection.ops.adapt_datetimefield_value(now)] * len(kinds)
        cursor.execute(f"SELECT {', '.join(tests)}", moments)
        return compress(kinds, cursor.fetchone())


def job_models() -> list[type[Job]]:
    return [model for model in apps.get_models() if issubclass(model, Job)]
