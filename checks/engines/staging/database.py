"""A DuckDB of one run's own, where rows from any source meet. It spills to disk and leaves nothing.

Its tables and columns are named by number, so its SQL is written as text.
"""

import errno
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import duckdb

from checks.base.columns import TEMPORAL, Kind
from checks.base.errors import CheckError
from checks.base.language import _
from checks.base.scratch import scratch_folder
from checks.engines.connection import Row
from checks.engines.duckdb.connection import DuckDBConnection, query_error
from checks.engines.duckdb.dialect import DuckDBDialect
from checks.engines.sources import MAX_TIMEOUT_SECONDS, Address, Source
from checks.engines.staging.kinds import TYPE_NAMES
from checks.sql import build

_MEMORY_MB, _MEMORY_MB_PER_COLUMN, _MAX_THREADS = 265, 3, 4
_MAX_MEMORY_MB = 8_000
_OWN_ERROR = "Weir: "


@dataclass(frozen=True)
class Held:
    """A value in staging."""

    name: str
    sql: str
    kind: Kind
    # As DuckDB names it. Exact numbers that no decimal can hold are VARCHAR, and so are dates and
    # times among which are zero dates (0000-00-00).
    type: str

    @property
    def as_text(self) -> str:
        """As a file or an INSERT would spell it, but with bytes in hexadecimal."""
        if self.kind is Kind.BINARY:
            return f"lower(hex({self.sql}))"
        is_nested = self.kind is Kind.JSON and self.type != "VARCHAR"
        return f"CAST({f'to_json({self.sql})' if is_nested else self.sql} AS VARCHAR)"

    @property
    def without_zone(self) -> str:
        """As text, with an instant as clocks in UTC show it."""
        is_instant = self.kind is Kind.INSTANT
        return f"CAST(CAST({self.sql} AS TIMESTAMP) AS VARCHAR)" if is_instant else self.as_text

    @property
    def as_storable(self) -> "Held":
        """A zero date becomes NULL. One that is only partly zero is an error."""
        if self.kind not in TEMPORAL or self.type != "VARCHAR":
            return self
        type_name = TYPE_NAMES[self.kind]
        filled = f"CASE WHEN trim({self.sql}, '-0 :.') <> '' THEN {self.sql} END"
        value = or_fail(f"TRY_CAST({self.sql} AS {type_name})", filled, self.name, self.kind)
        return Held(self.name, value, self.kind, type_name)


@dataclass(frozen=True)
class Loaded:
    """Rows in staging."""

    staging: "Staging"
    relation: str
    columns: Sequence[Held]
    # What a file of them is sorted by.
    order: Sequence[str] = ()
    # How many there are, if they were counted as they arrived.
    size: int | None = None

    def __getitem__(self, name: str) -> Held:
        return next(held for held in self.columns if held.name == name)

    def count(self, condition: str | None = None) -> int:
        if condition is None and self.size is not None:
            return self.size
        sql = f"SELECT count(*) FROM {self.relation} WHERE {condition or 'true'}"
        return int(self.staging.one(sql)[0])

    def where(self, condition: str) -> "Loaded":
        return Loaded(self.staging, f"(FROM {self.relation} WHERE {condition})", self.columns)

    def kept(self) -> "Loaded":
        """Worked out to the end, so that reading them can no longer fail."""
        items = ", ".join(f"{held.sql} AS c{n}" for n, held in enumerate(self.columns))
        columns = [replace(held, sql=f"c{n}") for n, held in enumerate(self.columns)]
        return Loaded(
            self.staging, self.staging.keep(f"SELECT {items} FROM {self.relation}"), columns
        )

    def each(self, items: Sequence[str]) -> Iterator[Row]:
        """These expressions of every row."""
        sql = f"SELECT {', '.join(items)} FROM {self.relation}"
        with self.staging.running(sql) as cursor:
            cursor.execute(sql)
            while rows := cursor.fetchmany(5_000):
                self.staging.watchdog.refuse_if_cancelled()
                yield from rows


class Staging(DuckDBConnection):
    def __init__(
        self,
        report: Callable[[str, int], None],
        columns: int,
        folders: Sequence[Path] = (),
        *,
        keeps_order: bool = False,
    ) -> None:
        """It can read the folders. `report` takes a step's name, and the rows read so far."""
        self.report, self.folders = report, folders
        self._memory_mb = _MEMORY_MB + _MEMORY_MB_PER_COLUMN * columns
        self._numbers, self._keeps_order = count(), keeps_order
        # The Python functions that it has been given.
        self.functions: set[str] = set()
        super().__init__(Source(Address("duckdb"), timeout_seconds=MAX_TIMEOUT_SECONDS))

    def _connect(self, path: Path) -> duckdb.DuckDBPyConnection:
        self._folder = scratch_folder()
        self.scratch = Path(self._folder.name).resolve()
        return self.open_confined(
            self.scratch,
            *self.folders,
            memory_limit=f"{self._memory_mb}MB",
            allowed_configs=["memory_limit"],
            threads=str(min(_MAX_THREADS, os.cpu_count() or 1)),
            preserve_insertion_order=str(self._keeps_order),
            # It takes arrived rows for one row, and would always hold those in memory in a join.
            disabled_optimizers="build_side_probe_side",
            TimeZone="UTC",
        )

    def close(self) -> None:
        super().close()
        self._folder.cleanup()

    def new_name(self) -> str:
        return f"rows_{next(self._numbers)}"

    def execute(self, sql: str) -> list[Row]:
        """Very long values cannot be spilled finely enough, and get more memory."""
        with self.running(sql) as cursor:
            while True:
                try:
                    return list(cursor.execute(sql).fetchall())
                except duckdb.OutOfMemoryException as error:
                    if self._memory_mb >= _MAX_MEMORY_MB or _is_disk_full(error):
                        raise
                self._memory_mb = min(2 * self._memory_mb, _MAX_MEMORY_MB)
                cursor.execute(f"SET GLOBAL memory_limit = '{self._memory_mb}MB'")

    def one(self, sql: str) -> Row:
        return self.execute(sql)[0]

    def keep(self, query: str, what: str = "TABLE") -> str:
        """The name of a new table or view."""
        name = self.new_name()
        self.execute(f"CREATE {what} {name} AS {query}")
        return name

    def types(self, relation: str) -> list[str]:
        return [row[1] for row in self.execute(f"DESCRIBE FROM {relation}")]

    def _error(self, error: duckdb.Error) -> CheckError:
        _before, is_own, message = str(error).partition(f"Invalid Input Error: {_OWN_ERROR}")
        if is_own:
            return CheckError(message.splitlines()[0])
        if _is_disk_full(error):
            return CheckError(
                _("The disk for temporary files is full. TMPDIR says which one is used.")
            )
        return query_error(error)


def text(value: str) -> str:
    return DuckDBDialect.sqlglot.generate(build.text(value))


def quoted(name: str) -> str:
    return DuckDBDialect.sqlglot.generate(build.name(name))


def or_fail(converted: str, original: str, column: str, wanted: str) -> str:
    """A conversion that gives NULL for a bad value must not make it equal to NULL."""
    problem = _("{column} holds a value that is no valid {wanted}.").format(
        column=column, wanted=_(wanted)
    )
    message = text(_OWN_ERROR + problem)
    return f"CASE WHEN {original} IS NOT NULL THEN coalesce({converted}, error({message})) END"


def moment_in(written: str, zone: str) -> str:
    """ISO text or yyyyMMdd as the zone's clocks show it. NULL if it is neither."""
    return f"""CASE WHEN regexp_matches({written}, ':.*([-+Z]|UTC)')
        THEN timezone({text(zone)}, TRY_CAST({written} AS TIMESTAMPTZ))
        WHEN regexp_full_match({written}, '[0-9]{{8}}') THEN try_strptime({written}, '%Y%m%d')
        WHEN regexp_matches({written}, '^([0-9]{{4}}|-?infinity)')
        THEN TRY_CAST({written} AS TIMESTAMP) END"""


def _is_disk_full(error: duckdb.Error) -> bool:
    return os.strerror(errno.ENOSPC) in str(error) or "max_temp_directory_size" in str(error)
