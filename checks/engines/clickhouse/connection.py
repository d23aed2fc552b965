"""Running statements on ClickHouse. There is no session: each request carries its settings."""

import logging
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

import clickhouse_connect
from clickhouse_connect.driver import exceptions
from urllib3 import Timeout
from urllib3.exceptions import HTTPError

from checks.base.errors import (
    CheckError,
    DataError,
    QuotingError,
    SourceError,
    SourceUnavailableError,
    StoppedError,
    cannot_connect,
    lost,
    says,
)
from checks.base.language import _, gettext_noop
from checks.engines.clickhouse.settings import CHANGED, RELIED_ON, ClickHouseSettings
from checks.engines.connection import Connection, Row
from checks.engines.sources import Source

# It would log the server's errors, which can quote rows.
logging.getLogger("clickhouse_connect").setLevel(logging.CRITICAL)

_CONNECT_SECONDS = 10
# Where the account may change them. The first stops a query as soon as Weir dies.
_WELCOME = {
    "cancel_http_readonly_queries_on_client_close": "1",
    "max_query_size": str(2**24),
    "use_variant_as_common_type": "0",
}
_TEMPORARY = re.compile(
    "TOO_MANY_SIMULTANEOUS_QUERIES|NETWORK_ERROR|SOCKET_TIMEOUT|ALL_CONNECTION_TRIES_FAILED|ABORTED"
    "|ALL_REPLICAS_.*|NO_FREE_CONNECTION|KEEPER_EXCEPTION|DEADLOCK_AVOIDED|SERVER_OVERLOADED"
    "|CANNOT_SCHEDULE_TASK|QUOTA_EXCEEDED"
)
_STOPPED = re.compile("QUERY_WAS_CANCELLED.*|TIMEOUT_EXCEEDED|TOO_SLOW")
# Errors whose text is about the statement or the server, and so quotes no row.
_PLAIN = re.compile(
    "SYNTAX_ERROR|UNKNOWN_(IDENTIFIER|FUNCTION|TABLE|DATABASE|SETTING)|NO_COMMON_TYPE|AMBIGUOUS_.*"
    "|ILLEGAL_(TYPE_OF_ARGUMENT|AGGREGATION)|NUMBER_OF_ARGUMENTS_DOESNT_MATCH|NOT_AN_AGGREGATE"
    "|ACCESS_DENIED|AUTHENTICATION_FAILED|REQUIRED_PASSWORD|READONLY|SETTING_CONSTRAINT_VIOLATION"
    "|NOT_IMPLEMENTED|UNSUPPORTED_METHOD|INVALID_JOIN_ON_EXPRESSION|INDEX_NOT_USED|TABLE_ALREADY_.*"
    "|INCORRECT_RESULT_OF_SCALAR_SUBQUERY|MEMORY_LIMIT_EXCEEDED|TOO_MANY_(ROWS|BYTES).*"
)
# What follows repeats the statement, with the results of its subqueries filled in.
_CONTEXT = re.compile(r"[.:]? \(?(?:in scope|while|in query)\b.*|\. \([A-Z_]+\).*", re.I | re.S)
_FAILURES = (exceptions.ClickHouseError, exceptions.StreamFailureError, HTTPError, OSError)


class ClickHouseConnection(Connection):
    def __init__(self, source: Source, settings: ClickHouseSettings) -> None:
        super().__init__(source)
        try:
            self._client = clickhouse_connect.get_client(
                interface="https" if settings.uses_tls else "http",
                host=settings.host,
                port=settings.chosen_port,
                username=settings.username or "default",
                password=settings.password,
                database=settings.database or "__default__",
                ca_cert=settings.ssl_ca or None,
                client_name="weir",
                connect_timeout=_CONNECT_SECONDS,
                send_receive_timeout=_CONNECT_SECONDS,
                autogenerate_session_id=False,
                query_retries=0,
                dedicated_pool=True,
            )
        except _FAILURES as error:
            raise _connection_error(error) from None
        patience = Timeout(connect=_CONNECT_SECONDS, read=self.backstop_seconds + _CONNECT_SECONDS)
        self._client.timeout = patience  # type: ignore[attr-defined]
        self._settings = self._own_settings()
        # The settings that Weir would change, and this account may not.
        self.locked = [name for name in RELIED_ON if self._is_locked(name, RELIED_ON[name])]
        if unsafe := [name for name in self.locked if name not in CHANGED]:
            self.close()
            raise SourceError(self.needs(unsafe[0]))

    def _own_settings(self) -> dict[str, str]:
        known = self._client.server_settings
        # A shorter time-out that the server's admin has set stays in force.
        admins = float(known["max_execution_time"].value) or self.backstop_seconds
        wanted = RELIED_ON | _WELCOME
        wanted["max_execution_time"] = f"{min(admins, self.backstop_seconds):g}"
        if not self.source.is_for_export:
            wanted["readonly"] = "1"
        return {
            name: value
            for name, value in wanted.items()
            if name in known and not known[name].readonly and known[name].value != value
        }

    def _is_locked(self, name: str, value: str) -> bool:
        if (known := self._client.server_settings.get(name)) is None:
            return name in CHANGED
        return known.value != value and name not in self._settings

    def needs(self, name: str) -> str:
        return _(
            "Weir needs the setting {name} = {value}, which this account may not change. Set it in "
            "the account's profile, or give the account readonly = 2."
        ).format(name=name, value=RELIED_ON[name])

    def execute(self, sql: str) -> list[Row]:
        with self._running() as settings:
            return list(self._client.query(sql, settings=settings, query_tz="UTC").result_rows)

    def stream(self, sql: str, size: int) -> Generator[Sequence[Row]]:
        """In the server's own blocks."""
        with (
            self._running() as settings,
            self._client.query_row_block_stream(sql, settings=settings, query_tz="UTC") as blocks,
        ):
            try:
                yield from blocks
            except GeneratorExit:  # Closing the stream reads every row that is still to come.
                with suppress(*_FAILURES):
                    self._kill(settings)
                raise

    def insert(self, table: str, rows: bytes, layout: str) -> None:
        with self._running() as settings:
            self._client.raw_insert(table, None, rows, settings, layout)

    def close(self) -> None:
        self._client.close()

    def set_parameter(self, name: str, value: str) -> None:
        if name not in self._client.server_settings:  # It would go in the URL as something else.
            raise CheckError(_("ClickHouse has no setting {name}.").format(name=name))
        self._settings = {name: value} | self._settings | {name: value}
        self.execute("SELECT 1")

    @contextmanager
    def _running(self) -> Iterator[dict[str, Any]]:
        """The settings for one statement."""
        settings = {"query_id": f"weir-{uuid4()}", **self._settings}
        with self.watchdog.watching(lambda: self._kill(settings)):
            try:
                yield settings
            except _FAILURES as error:
                raise _query_error(error) from None
            except (ValueError, OverflowError):
                raise DataError(
                    "ClickHouse", gettext_noop("a value that Python cannot hold")
                ) from None

    def _kill(self, settings: dict[str, Any]) -> None:
        self._client.command(f"KILL QUERY WHERE query_id = '{settings['query_id']}'")


def _connection_error(error: Exception) -> SourceError:
    found = _query_error(error)
    reason = _reason(error)
    is_temporary = isinstance(found, SourceUnavailableError) and not re.search("SSL|TLS", reason)
    return cannot_connect(reason, is_temporary=is_temporary)


def _query_error(error: Exception) -> CheckError:
    name = getattr(error, "name", None) or exceptions.error_name_from_body(str(error))
    if isinstance(error, exceptions.ProgrammingError):  # The client refused a setting.
        return CheckError(str(error))
    said = partial(says, "ClickHouse", _reason(error))
    if not name:
        if re.search(r"HTTP status 4(?!08|29)", str(error)):
            return said(SourceError)
        is_cut = isinstance(error, exceptions.StreamFailureError)  # Its text may be rows.
        return lost(_("it is closed") if is_cut else _reason(error))
    if _TEMPORARY.fullmatch(name):
        return said(SourceUnavailableError)
    if _STOPPED.fullmatch(name):
        return said(StoppedError)
    if _PLAIN.fullmatch(name):
        return said(QuotingError)
    return DataError("ClickHouse", name.replace("_", " ").lower(), _reason(error))


def _reason(error: BaseException) -> str:
    while error.__cause__:  # The client wraps a network fault in several others.
        error = error.__cause__
    text = str(error).rpartition(" (for url ")[0] or str(error)
    return _CONTEXT.sub("", text.split("DB::Exception: ")[-1]).strip()[:500]
