"""Running statements on a source, and stopping them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from checks.engines.sources import Source
from checks.engines.watchdog import Watchdog

Row = Sequence[Any]


@dataclass(frozen=True)
class Protocol:
    """How to reach a server that has an engine's protocol, but is another product."""

    # The names of its SQL dialect, and of SQLAlchemy's dialect for the protocol.
    product: str
    driver: str
    # Logs in, and returns the driver's connection, which does not commit by itself.
    connect: Callable[[], Any]


class OtherProductError(Exception):
    """Raised on connecting, so that the generic engine takes over."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol


class Connection(ABC):
    """Read-only unless the source is for export. Making one connects; errors are `CheckError`s."""

    # Whether a statement may leave cores idle that another, on a `second_connection`, can use.
    runs_two_at_once: ClassVar[bool] = False

    def __init__(self, source: Source) -> None:
        self.source = source
        # Every statement runs inside `watchdog.watching`.
        self.watchdog = Watchdog(source.timeout_seconds)

    @abstractmethod
    def execute(self, sql: str) -> list[Row]:
        """Run one statement, with no driver parameters, and return all its rows."""

    def execute_briefly(self, sql: str) -> list[Row]:
        """The same, for one of many short statements that keep two connections busy."""
        return self.execute(sql)

    def stream(self, sql: str, size: int) -> Generator[Sequence[Row]]:
        """The rows, so many at a time. Override it if the driver need not hold them all."""
        if rows := self.execute(sql):
            yield rows

    @abstractmethod
    def close(self) -> None: ...

    def second_connection(self) -> "Connection | None":
        """A twin that closes with this one. None if the server will not have it."""
        return None

    def set_parameter(self, name: str, value: str) -> None:
        """It lasts until the connection closes. The value must stay text."""
        raise NotImplementedError

    def scanned_bytes(self) -> int | None:
        """What its queries have read, on an engine that bills by use. None if it is not known."""
        return None

    @property
    def backstop_seconds(self) -> int:
        """The time-out to give the server, for when this process dies and cannot stop a query."""
        return int(self.source.timeout_seconds) + 5
