"""Running statements on Trino, inside a read-only transaction.

The client's cursor forgets a transaction that SQL has started, so this uses the layer below it.
"""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

import requests
from trino import auth, constants, exceptions
from trino.client import ClientSession, TrinoQuery, TrinoRequest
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
from checks.engines.connection import Connection, Row
from checks.engines.sources import Source
from checks.engines.trino.settings import TrinoSettings

# To connect, and to be answered. While a query runs, the server answers every second or so.
_HTTP_SECONDS = (10, 60)
_NO_TRANSACTION = "NONE"
_TEMPORARY = re.compile(
    "SERVER_.*|NO_NODES_AVAILABLE|REMOTE_.*|PAGE_TRANSPORT_.*|TOO_MANY_REQUESTS_FAILED"
    "|CLUSTER_OUT_OF_MEMORY|QUERY_QUEUE_FULL|ABANDONED_.*|HIVE_METASTORE_ERROR|.*_CONFLICT"
)
_STOPPED = re.compile("USER_CANCELED|ADMINISTRATIVELY_.*|EXCEEDED_(TIME|CPU)_LIMIT")
# Errors whose text is about the statement or the server, and so quotes no row.
_PLAIN = re.compile(
    "PERMISSION_DENIED|READ_ONLY_VIOLATION|INVALID_SESSION_PROPERTY|QUERY_REJECTED|EXCEEDED_.*"
    "|QUERY_TEXT_TOO_LARGE|SUBQUERY_MULTIPLE_ROWS|(CATALOG|SCHEMA|TABLE)_NOT_FOUND|.*ALREADY_EXISTS"
    "|NOT_SUPPORTED"
)
_WRAPPERS = (exceptions.TrinoConnectionError, requests.RequestException, HTTPError)
_FAILURES = (exceptions.Error, exceptions.HttpError, OSError, ValueError, OverflowError)


class TrinoConnection(Connection):
    def __init__(self, source: Source, settings: TrinoSettings) -> None:
        super().__init__(source)
        TrinoSettings.location(source.address)  # It refuses one with no catalog.
        if settings.has_secret and not settings.uses_tls:
            raise SourceError(_("Trino takes a password or a token only over TLS."))
        self.settings, self._is_connected = settings, False
        self._session = ClientSession(
            settings.username or "weir",
            catalog=settings.catalog,
            schema=settings.schema_name or None,
            source="weir",
            transaction_id=_NO_TRANSACTION,
            timezone="UTC",
        )
        self._http = requests.Session()
        self._http.hooks["response"].append(self._note_transaction)
        self._auth: auth.Authentication | None = None
        if settings.access_token:
            self._auth = auth.JWTAuthentication(settings.access_token)
        elif settings.password:
            self._auth = auth.BasicAuthentication(self._session.user, settings.password)
        if settings.ssl_ca:
            # Or REQUESTS_CA_BUNDLE would take the place of the source's own authority.
            self._http.verify, self._http.trust_env = settings.ssl_ca, False
        try:
            self.schemas = sorted(name for (name,) in self.execute("SHOW SCHEMAS"))
        except CheckError as error:
            self._http.close()
            if isinstance(error, SourceError):
                raise
            raise cannot_connect(error) from None
        self._is_connected = True

    def execute(self, sql: str) -> list[Row]:
        with self._running(sql) as query:
            return [tuple(row) for row in query.result]

    def stream(self, sql: str, size: int) -> Generator[Sequence[Row]]:
        with self._running(sql) as query:
            while rows := list(islice(query.result, size)):
                yield rows

    def describe(self, sql: str) -> list[tuple[str, str]]:
        """The name and type of each column, for a query that returns no rows."""
        with self._running(sql) as query:
            list(query.result)
            return [(column["name"], column["type"]) for column in query.columns]

    def close(self) -> None:
        if self._session.transaction_id != _NO_TRANSACTION:
            with suppress(CheckError), self._watched("ROLLBACK") as query:
                list(query.result)
        self._http.close()

    def set_parameter(self, name: str, value: str) -> None:
        self._session.properties[name.lower()] = value
        try:
            self.execute("SELECT 1")  # The server checks them with each statement.
        except DataError as error:  # It has read no row.
            raise says("Trino", f"{name}: {error.withheld}") from None

    @contextmanager
    def _running(self, sql: str) -> Iterator[TrinoQuery]:
        """The server ends a transaction that is idle for minutes, and a new one then serves."""
        for is_last_try in (False, True):
            if self._session.transaction_id == _NO_TRANSACTION and not self.source.is_for_export:
                with self._watched("START TRANSACTION READ ONLY") as start:
                    list(start.result)
            try:
                with self._watched(sql) as query:
                    yield query
                return
            except _ExpiredError:
                if is_last_try:
                    raise

    @contextmanager
    def _watched(self, sql: str) -> Iterator[TrinoQuery]:
        request = TrinoRequest(
            self.settings.host,
            self.settings.chosen_port,
            self._session,
            self._http,
            http_scheme="https" if self.settings.uses_tls else "http",
            auth=self._auth,
            request_timeout=_HTTP_SECONDS,
        )
        query = TrinoQuery(request, sql)
        try:
            with self.watchdog.watching(query.cancel):
                try:
                    query.execute()
                    yield query
                except _FAILURES as error:
                    raise self._sorted(error, has_started=query.result is not None) from None
        except BaseException as error:
            self._session.transaction_id = _NO_TRANSACTION  # A failure aborts it.
            if not isinstance(error, SourceError | QuotingError):  # The query may still be running.
                with suppress(*_FAILURES):
                    query.cancel()
            raise

    def _note_transaction(self, response: requests.Response, **options: Any) -> None:
        if started := response.headers.get(constants.HEADER_STARTED_TRANSACTION):
            self._session.transaction_id = started

    def _sorted(self, error: Exception, *, has_started: bool) -> CheckError:
        if isinstance(error, exceptions.TrinoQueryError):
            return _query_error(error)
        if (
            isinstance(error, exceptions.TrinoDataError | ValueError | OverflowError)
            and has_started
        ):
            return DataError("Trino", gettext_noop("a value that Python cannot hold"))
        reason = _cause(error)[:200]
        is_refused = re.match("error 4(?!08|29)", reason) or isinstance(error, ValueError)
        if self._is_connected and not is_refused:
            return lost(reason)
        return cannot_connect(reason, is_temporary=not (is_refused or re.search("SSL|TLS", reason)))


class _ExpiredError(SourceUnavailableError):
    """The server has forgotten the transaction, which it tells before it runs the statement."""


def _cause(error: BaseException) -> str:
    """The client wraps a network fault in several others."""
    while error.__context__ and isinstance(error, _WRAPPERS):
        error = error.__context__
    return str(error)


def _query_error(error: exceptions.TrinoQueryError) -> CheckError:
    name = error.error_name or ""
    reason = re.sub(r"^line \d+:\d+: ", "", error.message)[:500]
    if name == "UNKNOWN_TRANSACTION":
        return says("Trino", reason, _ExpiredError)
    if _TEMPORARY.fullmatch(name):
        return says("Trino", name, SourceUnavailableError)
    if _STOPPED.fullmatch(name):
        return says("Trino", reason, StoppedError)
    if error.error_location or _PLAIN.fullmatch(name):
        return says("Trino", reason)
    return DataError("Trino", name.replace("_", " ").lower(), error.message)
