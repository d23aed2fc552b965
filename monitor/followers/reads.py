"""What a child process does with followers. It has no Django."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from checks.isolation import child
from checks.judge.results import Result, Status
from checks.rules.model import Check
from checks.run.ahead import RunningHistory
from checks.run.evaluation import Readings
from checks.run.history import History
from checks.tables.session import Session
from monitor.jobs import reads


@dataclass(frozen=True)
class Limits:
    # After this long no run is begun, and after that long the one that has begun is stopped.
    begin_seconds: float
    end_seconds: float


@dataclass(frozen=True)
class Work:
    by_period: Mapping[datetime, Sequence[Check]]
    history: History


def measure_in_turn(
    session: Session,
    runs: Sequence[Work],
    now: datetime,
    measured: Mapping[str, Readings],
    limits: Limits,
    on_found: Callable[[list[Result]], None],
) -> bool:
    """Measure as many as there is time for. Returns whether the next was tried in vain.

    It ends at the first error, which the shared session may have caused. Each run's results are
    passed on at once, as the next run may get this process killed.
    """
    last_start = time.monotonic() + limits.begin_seconds
    timer = threading.Timer(limits.end_seconds, session.cancel)
    timer.start()
    try:
        with child.current().within(limits.end_seconds):
            for run in runs:
                results = reads.judged(session, run.by_period, now, run.history, measured)
                if session.is_cancelled or any(each.status == Status.ERROR for each in results):
                    return True
                on_found(results)
                if isinstance(run.history, RunningHistory):
                    run.history.add(results)
                if time.monotonic() > last_start:
                    break
    finally:
        timer.cancel()
    return False
