"""Running statements on Databricks."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from databricks import sql as connector
from databricks.sql import exc
from urllib3.exceptions import HTTPError

from checks.base.errors import (
    CheckError,
    DataError,
    SourceError,
    SourceUnavailableError,
    cannot_connect,
    lost,
    says,
)
from checks.base.language import _
from checks.engines.connection import Connection, Row
from checks.engines.databricks.settings import DatabricksSettings
from checks.engines.databricks.workspace import Workspace
from checks.engines.sources import Source

_FAULTS = (exc.Error, HTTPError, OSError)
_MOST_SECONDS = 2 * 24 * 3600
# A stopped warehouse answers 503 while it starts, which can take minutes.
_STARTING_SECONDS = 600
_NO_TAGS = re.compile(r"(?i)Configuration query_tags is not available")
# These have the state of a mistake in the statement, but quote a value from a row.
_OF_A_VALUE = re.compile(r"\[(INVALID_FORMAT|INCONSISTENT_BEHAVIOR_CROSS_VERSION)")
_REFUSED = re.compile(r"\b40[0134]\b|(?i:invalid (access )?token|credential|certificate)")


class DatabricksConnection(Connection):
    is_spark = True

    def __init__(self, source: Source, settings: DatabricksSettings) -> None:
        super().__init__(source)
        self.settings, self._workspace = settings, Workspace(settings)
        self._queries: list[str] = []
        self._workspace.headers()
        try:
            self._connect({"application": "weir"})
        except CheckError as error:
            # A workspace that lacks query tags refuses every statement of a session that has one.
            if not _NO_TAGS.search(str(error)):
                raise
            self._connect(None)

    def _connect(self, tags: dict[str, str] | None) -> None:
        settings, seconds = self.settings, self.source.timeout_seconds
        try:
            self._driver = connector.connect(
                settings.server,
                settings.http_path,
                credentials_provider=lambda: self._workspace.headers,
                catalog=settings.default_catalog or None,
                session_configuration={
                    "STATEMENT_TIMEOUT": str(min(self.backstop_seconds, _MOST_SECONDS))
                },
                query_tags=tags,
                user_agent_entry="Weir",
                enable_telemetry=False,
                _connection_uri=f"https://{settings.server}/{settings.http_path.lstrip('/')}",
                _disable_pandas=True,  # It would turn NaN into NULL.
                _use_arrow_native_complex_types=False,
                _retry_stop_after_attempts_duration=min(seconds, _STARTING_SECONDS),
            )
        except _FAULTS as error:
            reason = settings.redacted(error)
            is_request = isinstance(error, exc.RequestError | HTTPError | OSError)
            is_temporary = is_request and not _is_refusal(error)
            raise cannot_connect(reason, is_temporary=is_temporary) from None
        try:
            self.execute("SET TIME ZONE 'UTC'")
        except CheckError:
            self.close()
            raise

    def execute(self, sql: str) -> list[Row]:
        return self.with_names(sql)[1]

    def with_names(self, sql: str) -> tuple[list[str], list[Row]]:
        """The names of the result's columns, and its rows."""
        with self._running(sql) as cursor:
            if sql.startswith(("CREATE", "INSERT", "ALTER", "DROP")):
                return [], []
            return [each[0] for each in cursor.description], list(map(tuple, cursor.fetchall()))

    def stream(self, sql: str, size: int) -> Generator[Sequence[Row]]:
        with self._running(sql) as cursor:
            while rows := cursor.fetchmany(size):
                self.watchdog.refuse_if_cancelled()
                yield rows

    def set_parameter(self, name: str, value: str) -> None:
        if re.search(r"[;`]|\$\{", name + value):
            raise CheckError(_("The value of {name} may not hold ; or ` or ${{.").format(name=name))
        self.execute(f"SET {name}={value}")

    def scanned_bytes(self) -> int | None:
        with suppress(CheckError):
            return self._workspace.bytes_read(self._queries)
        return None

    def close(self) -> None:
        with suppress(*_FAULTS):
            self._driver.close()

    @contextmanager
    def _running(self, sql: str) -> Iterator[Any]:
        cursor = self._driver.cursor()
        try:
            with self.watchdog.watching(cursor.cancel):
                try:
                    cursor.execute(sql)
                    if sql.startswith(("SELECT", "WITH")) and cursor.query_id:
                        self._queries.append(cursor.query_id)
                    yield cursor
                except _FAULTS as error:
                    raise self._error(error) from None
        finally:
            with suppress(*_FAULTS):
                cursor.close()

    def _error(self, error: Exception) -> CheckError:
        whole = re.sub(r"^([\w.]+(Exception|Error): |Error running query: )+", "", str(error))
        reason = self.settings.redacted(whole)
        if not isinstance(error, exc.DatabaseError) or isinstance(error, exc.OperationalError):
            return says("Databricks", reason, SourceError) if _is_refusal(error) else lost(reason)
        if re.match(r"Invalid (Session|Operation)Handle", whole):
            return lost(reason)
        # A quoted value could spell out a state too, so all that are found must agree.
        classes = set(re.findall(r"SQLSTATE: (\w\w)", whole))
        if classes and classes <= {"0A", "3F", "42"} and not _OF_A_VALUE.search(whole):
            return says("Databricks", reason)
        named = re.match(r"\[([A-Z_.]+)]", whole)
        if classes and classes <= {"08", "40"}:
            return says("Databricks", named[1] if named else min(classes), SourceUnavailableError)
        return DataError("Databricks", named[1] if named else type(error).__name__, reason)


def _is_refusal(error: Exception) -> bool:
    return bool(_REFUSED.search(f"{error} {getattr(error, 'context', {}).get('http-code')}"))
