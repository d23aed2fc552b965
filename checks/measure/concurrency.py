"""Sending statements two at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache, cached_property, partial

from checks.engines.connection import Connection, Row

# Gives a statement's rows, or raises its error.
Fetch = Callable[[], list[Row]]

# Below this, the statements are over before a second connection has logged in.
ROWS_WORTH_TWO_CONNECTIONS = 5_000
# No result of a round is known before its last, so rounds are kept short.
_ROWS_PER_ROUND, _ROWS_IF_UNKNOWN = 20_000_000, 500_000
_MANY_STATEMENTS = 16


class Batch:
    """Gathers statements, so that those of several tables and rules can run two at once."""

    def __init__(self) -> None:
        self._rounds: dict[Connection, _Round] = {}

    def add(self, connection: Connection, texts: Sequence[str], rows: int | None) -> list[Fetch]:
        """Each reads about so many rows. Nothing is sent until one of them is fetched."""
        current = self._rounds.get(connection)
        if current is None or current.is_sent or sum(current.rows.values()) >= _ROWS_PER_ROUND:
            current = self._rounds[connection] = _Round(connection)
        current.rows |= dict.fromkeys(texts, rows or _ROWS_IF_UNKNOWN)
        return [partial(current.fetch, sql) for sql in texts]


class _Round:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        # By statement, so that one which two rules need runs once.
        self.rows: dict[str, int] = {}
        self.is_sent = False

    def fetch(self, sql: str) -> list[Row]:
        return self._fetches[sql]()

    @cached_property
    def _fetches(self) -> dict[str, Fetch]:
        self.is_sent = True
        largest = max(self.rows.values())
        fetches = start_all(
            self._connection,
            list(self.rows),
            in_turn=largest < ROWS_WORTH_TWO_CONNECTIONS,
            are_brief=len(self.rows) >= _MANY_STATEMENTS and largest < _ROWS_IF_UNKNOWN,
        )
        return dict(zip(self.rows, map(cache, fetches), strict=True))


def start_all(
    connection: Connection, texts: Sequence[str], *, in_turn: bool, are_brief: bool = False
) -> Sequence[Fetch]:
    """Two at once where the engine gains by it. Otherwise each runs when it is fetched."""
    if connection.runs_two_at_once and len(texts) > 1 and not in_turn:
        return two_at_once(connection, texts, are_brief=are_brief)
    return [partial(connection.execute, sql) for sql in texts]


def two_at_once(first: Connection, texts: Sequence[str], *, are_brief: bool = False) -> list[Fetch]:
    """They start in order, and the first does not wait for the second connection to log in."""
    outcomes: list[Future[list[Row]]] = [Future() for _text in texts]
    waiting = iter(list(zip(texts, outcomes, strict=True)))

    def work(connection: Connection | None) -> None:
        if connection is None:
            return
        execute = connection.execute_briefly if are_brief else connection.execute
        for sql, outcome in waiting:
            try:
                outcome.set_result(execute(sql))
            except Exception as error:
                outcome.set_exception(error)

    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(copy_context().run, lambda: work(first.second_connection()))
        work(first)
        second.result()
    return [outcome.result for outcome in outcomes]
