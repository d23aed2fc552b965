"""Running statements on SQLite."""

import sqlite3
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

from checks.base.errors import CheckError, QuotingError, SourceError, SourceUnavailableError, says
from checks.base.language import _
from checks.engines.connection import Connection, Row
from checks.engines.sources import Source
from checks.sql import regex


class SQLiteConnection(Connection):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        path = Path(source.address.database)
        if not path.is_file():
            raise SourceError(_("There is no SQLite file at {path}.").format(path=path))
        try:
            self._connection = sqlite3.connect(
                f"{path.resolve().as_uri()}?mode={'rw' if source.is_for_export else 'ro'}",
                uri=True,
                isolation_level=None,
                check_same_thread=False,
            )
        except sqlite3.Error as error:
            raise SourceError(
                _("Cannot open the SQLite file: {error}").format(error=error)
            ) from None
        # RE2 takes linear time, so no pattern can hang the process that SQLite runs in.
        self._compiled = cache(regex.compile_re2)
        self._connection.create_function("regexp", 2, self._search, deterministic=True)
        self._connection.create_function("regexp_replace", 3, self._replace, deterministic=True)
        self._connection.create_function("weir_in_zone", 2, _in_zone, deterministic=True)

    def execute(self, sql: str) -> list[Row]:
        """Text may be no UTF-8. It is shown as well as can be, though an export refuses it."""
        self._connection.text_factory = lambda text: text.decode(errors="replace")
        try:
            with self.running(sql) as cursor:
                return cursor.fetchall()
        finally:
            self._connection.text_factory = str

    def stream(self, sql: str, size: int) -> Generator[Sequence[Row]]:
        with self.running(sql) as cursor:
            while rows := cursor.fetchmany(size):
                yield rows

    @contextmanager
    def running(self, sql: str) -> Iterator[sqlite3.Cursor]:
        """One statement, whose rows are fetched in the block."""
        with self.watchdog.watching(self._connection.interrupt):
            try:
                with closing(self._connection.execute(sql)) as cursor:
                    yield cursor
            except sqlite3.Error as error:
                raise query_error(error) from None

    def close(self) -> None:
        self._connection.close()

    def _replace(self, text: str | None, pattern: str, replacement: str) -> str | None:
        return None if text is None else str(self._compiled(pattern).sub(replacement, text))

    def _search(self, pattern: str | None, value: object) -> bool | None:
        if pattern is None or value is None:
            return None
        return self._compiled(pattern).search(str(value)) is not None


def query_error(error: sqlite3.Error) -> CheckError:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith("SQLITE_BUSY"):
        return SourceUnavailableError(_("The SQLite file is locked by a writer."))
    kind = SourceError if name in ("SQLITE_NOTADB", "SQLITE_CORRUPT") else QuotingError
    # What it quotes of a row, such as a bad JSON path, comes after a single quote.
    return says("SQLite", str(error).partition("'")[0].strip(": "), kind)


def _in_zone(in_utc: str | None, zone: str) -> str | None:
    if in_utc is None:
        return None
    try:
        return datetime.fromisoformat(f"{in_utc}Z").astimezone(ZoneInfo(zone)).isoformat(" ")
    except (ValueError, OverflowError):  # Beyond the years 1 to 9999.
        return in_utc
