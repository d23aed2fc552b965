"""Running the jobs that use a source: their threads, their attempts, and how each can end."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import DatabaseError, close_old_connections
from django.utils import timezone
from django.utils.translation import gettext as _

from checks.base.crashes import CrashError
from checks.base.errors import CheckError
from checks.isolation.calls import ChildDiedError
from monitor import models
from monitor.after_run import results_export
from monitor.backtests import backtests
from monitor.comparisons import data_exports, schema_comparisons
from monitor.insights import lookups, profiles
from monitor.jobs import next_job
from monitor.jobs.warehouse import Reader
from monitor.lineage import view_scans
from monitor.models.jobs import MAX_UNFINISHED_STARTS, WarehouseJob, dispatch_queue
from monitor.objects import inspection
from monitor.runs import execution
from monitor.watches import tables

logger = logging.getLogger(__name__)

# Renewing the lease is also how a worker learns of a cancel.
_RENEW_EVERY = timedelta(seconds=1)
_WAIT_AFTER_DEATH = timedelta(seconds=2)
# Threads are made as they are needed, and `dispatch` limits the jobs.
_MOST_THREADS = 1000


def _finish_with(job: WarehouseJob, problem: str) -> None:
    job.finish(timezone.now(), problem=problem)


@dataclass(frozen=True)
class _Kind:
    # Does the job, and stores what it found.
    execute: Callable[[Any, Reader], None]
    # Stores why that could not be done.
    fail: Callable[[Any, str], None] = _finish_with


_KINDS: dict[type[WarehouseJob], _Kind] = {
    models.Run: _Kind(execution.execute, execution.fail),
    models.Inspection: _Kind(inspection.execute, inspection.fail),
    models.ViewScan: _Kind(view_scans.execute),
    models.Backtest: _Kind(backtests.execute),
    models.Profile: _Kind(profiles.execute, profiles.fail),
    models.Lookup: _Kind(lookups.execute),
    models.ResultsExport: _Kind(results_export.execute, results_export.fail),
    models.SchemaComparison: _Kind(schema_comparisons.execute),
    models.DataExport: _Kind(data_exports.execute),
    models.TableListing: _Kind(tables.execute, tables.fail),
}


def carry_out(job: WarehouseJob, cancelled: threading.Event) -> None:
    """Take a claimed job to its end, or back to the queue if `cancelled` is set meanwhile."""
    kind, reader = _KINDS[type(job)], Reader(job.in_project, cancelled)
    is_last_start = job.unfinished_starts >= MAX_UNFINISHED_STARTS
    with job.holding(cancelled.set, _RENEW_EVERY, reader.progress.copy):
        try:
            if job.unfinished_starts > MAX_UNFINISHED_STARTS:
                problem = _("The worker stopped {count} times while it ran this.")
                raise CheckError(problem.format(count=MAX_UNFINISHED_STARTS))
            kind.execute(job, reader)
        except DatabaseError:
            raise  # The store is away. The lease runs out, and the job starts again.
        except Exception as error:
            now, starts = timezone.now(), job.unfinished_starts
            if cancelled.is_set():
                job.defer(now, unfinished_starts=starts - 1)
            elif isinstance(error, ChildDiedError) and not is_last_start:
                logger.warning("Starting %s again: %s", job, error)
                job.defer(now + _WAIT_AFTER_DEATH, unfinished_starts=starts)
            else:
                kind.fail(job, _problem(job, error))


def _problem(job: WarehouseJob, error: Exception) -> str:
    if isinstance(error, CheckError):
        return str(error)
    if isinstance(error, ValidationError):
        return " ".join(error.messages)
    logger.error("Could not carry out %s", job, exc_info=error)
    return str(CrashError(error))


class Queue:
    """The jobs of one queue that this process is running."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._choosing = threading.Lock()
        self._threads = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix=f"{name}-job")
        # Each with the event that cancels it.
        self._running: dict[next_job.Started, threading.Event] = {}
        self._is_stopped = False

    def fill(self) -> None:
        """Start all that can start."""
        usual = settings.WEIR_QUEUES[self._name]
        with self._choosing:
            while not self._is_stopped and next_job.has_room(running := [*self._running], usual):
                if not (started := next_job.start_next(self._name, running, usual, timezone.now())):
                    return
                self._running[started] = cancelled = threading.Event()
                if self._is_stopped:
                    cancelled.set()
                self._threads.submit(self._work, started, cancelled)

    def stop(self) -> None:
        """Its jobs stop their queries and go back in the queue. This returns at once."""
        self._is_stopped = True
        for cancelled in [*self._running.values()]:
            cancelled.set()

    def _work(self, started: next_job.Started, cancelled: threading.Event) -> None:
        try:
            try:
                close_old_connections()
                carry_out(started.job, cancelled)
            finally:
                del self._running[started]
            if started.job.slots:
                for other in set(QUEUES) - {self._name}:
                    dispatch_queue(other)
            self.fill()
        except Exception:
            logger.exception("Could not store what became of %s", started.job)


QUEUES = {name: Queue(name) for name in ("gates", "checks")}
