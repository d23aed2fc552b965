"""Running a watch: one rule for each table that its patterns match."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import datetime

from checks.base.errors import CheckError, SourceError
from checks.judge.results import Result
from checks.rules.model import Check
from checks.rules.table_patterns import Matches, matching_tables
from checks.rules.watches import Watch
from checks.run.evaluation import OnMeasured
from checks.run.runner import run_checks
from checks.tables.session import Session
from checks.time.periods import BusinessTime


def tables_of(session: Session, watch: Watch) -> Matches:
    """Raises CheckError."""
    return matching_tables(session.engine(watch.source), watch.tables, watch.exclude)


def listed(session: Session, watch: Watch, known: Sequence[str]) -> tuple[Matches, list[str]]:
    """What matches now, and those of the known tables that are still there but match no longer."""
    found, catalogue = tables_of(session, watch), session.engine(watch.source).catalogue
    unmatched = []
    for name in set(known) - set(found.tables):
        try:
            catalogue.find_typed(name)
        except SourceError:
            raise
        except CheckError:
            continue
        unmatched.append(name)
    return found, unmatched


def run_each(
    session: Session,
    checks: Sequence[Check],
    *,
    at: BusinessTime | None,
    now: datetime,
    on_measured: OnMeasured = lambda rules: None,
) -> list[Result]:
    """One result for each check, in order. Two run at a time: one is judged as another is read."""
    results: dict[Check, Result] = {}
    waiting = iter(checks)

    def work(own: Session) -> None:
        for check in waiting:
            (results[check],) = run_checks(own, [check], at=at, now=now)
            on_measured(1)

    def assist() -> None:
        twin = session.twin()
        try:
            for source in sources:
                twin.engine(source)
        except CheckError:
            return  # The server allows no second connection, so the first does it all.
        work(twin)

    sources = {check.selection.source for check in checks}
    is_shared = not any(session.engine(each).loads_rows for each in sources)
    # Each set of run parameters has one connection, which two threads cannot share.
    is_shared &= not any(check.parameters for check in checks)
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(copy_context().run, assist) if is_shared and checks[1:] else None
        try:
            work(session)
        finally:
            deque(waiting, 0)  # After an interruption, the second must not go on alone.
        if second:
            second.result()
    return [results[check] for check in checks]
