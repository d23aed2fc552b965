"""Running statements on DuckDB."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from sqlglot import exp

from checks.base import memory
from checks.base.errors import (
    CheckError,
    DataError,
    MemoryLimitError,
    QuotingError,
    SourceError,
    SourceUnavailableError,
)
from checks.base.language import _, gettext_noop
from checks.engines.connection import Connection, Row
from checks.engines.sources import Source

_LOCKED_DOWN = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "lock_configuration": True,
}
# Errors whose text is about the statement or the machine, and so quotes no row.
_PLAIN_ERRORS = (
    duckdb.BinderException,
    duckdb.CatalogException,
    duckdb.IOException,
    duckdb.OutOfMemoryException,
    duckdb.ParserException,
    duckdb.PermissionException,
)
_CAUSES: dict[type[duckdb.Error], str] = {
    duckdb.ConversionException: gettext_noop("a value cannot be converted"),
    duckdb.OutOfRangeException: gettext_noop("a number is out of range"),
}


class DuckDBConnection(Connection):
    def __init__(self, source: Source, path: str = "") -> None:
        super().__init__(source)
        self.path = Path(path)
        self.driver = self._connect(self.path)

    def _connect(self, path: Path) -> duckdb.DuckDBPyConnection:
        if not path.is_file():
            raise SourceError(_("There is no DuckDB file at {path}.").format(path=path))
        try:
            return _opened(path, read_only=not self.source.is_for_export)
        except duckdb.Error as error:
            said = str(error).replace(str(path), "").lower()
            is_being_written = "lock" in said or "different configuration" in said
            kind = SourceUnavailableError if is_being_written else SourceError
            raise kind(
                _("Cannot open the DuckDB file: {error}").format(error=_reason(error))
            ) from None

    @staticmethod
    def open_confined(
        scratch: Path, *others: Path | str, **settings: object
    ) -> duckdb.DuckDBPyConnection:
        """An empty database that reaches only these folders, and spills into the first."""
        connection = duckdb.connect(
            config={**memory.duckdb_settings(), "temp_directory": str(scratch / "spill")}
        )
        folders = [str(folder) for folder in (scratch, *others)]
        return _locked_down(connection, {"allowed_directories": folders, **settings})

    def execute(self, sql: str) -> list[Row]:
        with self.running(sql) as connection:
            return list(connection.execute(sql).fetchall())

    @contextmanager
    def running(self, sql: str) -> Iterator[duckdb.DuckDBPyConnection]:
        """The block runs this one statement and fetches its rows."""
        with self.watchdog.watching(self.driver.interrupt):
            try:
                yield self.driver
            except duckdb.Error as error:
                raise self._error(error) from None

    def _error(self, error: duckdb.Error) -> CheckError:
        return query_error(error)

    @contextmanager
    def opened_for_writing(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """A process can have the file open in only one way at a time."""
        self.driver.close()
        try:
            with _opened(self.path, read_only=False) as connection:
                yield connection
        except duckdb.Error as error:
            raise CheckError(
                _("Cannot write to the DuckDB file: {error}").format(error=_reason(error))
            ) from None
        finally:
            self.driver = self._connect(self.path)

    def close(self) -> None:
        self.driver.close()


def _opened(path: Path, *, read_only: bool) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(path, read_only=read_only, config={**memory.duckdb_settings()})
    # A process's connections to one file share their settings.
    ((is_locked,),) = connection.execute("SELECT current_setting('lock_configuration')").fetchall()
    return connection if is_locked else _locked_down(connection, {})


def _locked_down(
    connection: duckdb.DuckDBPyConnection, settings: dict[str, object]
) -> duckdb.DuckDBPyConnection:
    # In this order, and with no driver parameters, which would make DuckDB import pandas.
    for name, value in (settings | _LOCKED_DOWN).items():
        connection.execute(f"SET GLOBAL {name} = {exp.convert(value).sql('duckdb')}")
    return connection


def query_error(error: duckdb.Error) -> CheckError:
    is_out_of_memory = isinstance(error, duckdb.OutOfMemoryException)
    if is_out_of_memory and memory.limit_mb and "temp_dir" not in str(error):
        return MemoryLimitError(memory.limit_mb)
    if isinstance(error, _PLAIN_ERRORS):
        return QuotingError(_("DuckDB says: {reason}").format(reason=_reason(error)))
    cause = _CAUSES.get(type(error), _reason(error).partition(":")[0].lower())
    return DataError("DuckDB", cause, _reason(error))


def _reason(error: duckdb.Error) -> str:
    return str(error).splitlines()[0]
