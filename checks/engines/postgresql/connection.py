"""Running statements on PostgreSQL."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.sql import SQL

from checks.base.errors import (
    CheckError,
    DataError,
    QuotingError,
    SourceError,
    SourceUnavailableError,
    StoppedError,
)
from checks.base.language import _
from checks.engines.connection import Connection, OtherProductError, Protocol, Row
from checks.engines.postgresql.settings import PostgreSQLSettings
from checks.engines.sources import Source

# Each lasts for one transaction, since a pooler may hand the connection to someone else after it.
_SETTINGS = {
    # The check on users' SQL and the server must agree on where a string ends.
    "standard_conforming_strings": "on",
    # Floats keep all their digits, and times come in the one style that psycopg reads.
    "extra_float_digits": "3",
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    # Compiling a long select list takes longer than it saves.
    "jit": "off",
}
# A shorter time-out that the server's admin has set stays in force. The stock 4 MB of work_mem
# sends sorts to disk; any other is an admin's choice, and stays. Every run needs the schemas, so
# they are asked for in the same statement. It fails on a server that lacks what Weir sets.
_AT_LOGIN = """
    SELECT current_setting('statement_timeout')::interval NOT BETWEEN '1ms' AND '{0}s',
           current_setting('work_mem') = '4MB',
           current_schemas(false)::text[],
           ARRAY(SELECT nspname::text FROM pg_catalog.pg_namespace
                 WHERE nspname !~ '^pg_(toast_)?temp_' ORDER BY nspname),
           version(), current_setting('jit'), current_setting('row_security'), '' COLLATE "C"
"""
_OTHER_PRODUCTS = re.compile(r"redshift|greenplum|cockroachdb", re.IGNORECASE)
# A lost connection, a conflict with recovery, a deadlock, a lock's time-out, or a shutdown.
_TEMPORARY_STATES = ("08", "40", "55P03", "57P")
# Errors whose text is about the statement or the server, and so quotes no row.
_PLAIN_STATES = ("0A", "21", "2201B", "25", "42501", "42P2", "53", "54", "55", "58")
_LOGIN_REFUSED = (
    "authentication failed",
    "does not exist",
    "no password supplied",
    "pg_hba",
    "permission denied",
    "not permitted to log in",
    "certificate",
    "invalid ",
    "does not support SSL",
)


class PostgreSQLConnection(Connection):
    runs_two_at_once = True

    def __init__(self, source: Source, settings: PostgreSQLSettings) -> None:
        super().__init__(source)
        self._given = settings
        self._parameters: dict[str, str] = {}
        self._second: PostgreSQLConnection | None = None
        # ADBC's, for all of its transfers: to make one is to read every column of the catalogue.
        self.arrow_database: Any = None
        options = {k: v for k, v in source.address.options.items() if k != "allow_hidden_rows"}
        # With row_security off, a query fails where a policy would hide rows from it.
        hides = "on" if settings.allow_hidden_rows else "off"
        self._settings = _SETTINGS | {"row_security": hides}
        login = {
            "host": settings.host,
            "port": settings.port,
            "dbname": settings.database,
            "user": settings.username,
            "password": settings.password,
        }
        keywords: dict[str, Any] = {
            "connect_timeout": 10,
            "keepalives_idle": 60,
            "application_name": "weir",
            **{name: value for name, value in login.items() if value},
            # Given only an authority, libpq checks no name, and goes on without TLS if it fails.
            **({"sslmode": "verify-full"} if "sslrootcert" in options else {}),
            **options,
            "client_encoding": "utf8",
        }
        try:
            self.conninfo = psycopg.conninfo.make_conninfo(**keywords)
        except psycopg.Error as error:
            raise _connection_error(error) from None
        self._connection = self._connect(autocommit=True)
        found = self._facts()
        self.server_encoding = self._connection.info.parameter_status("server_encoding") or ""
        self.search_path: list[str] = found[2]
        self.schemas: list[str] = found[3]
        sets_backstop, sets_memory = found[:2]
        if sets_backstop:
            self._settings["statement_timeout"] = f"{self.backstop_seconds}s"
        if sets_memory:
            self._settings["work_mem"] = "64MB"

    def _connect(self, *, autocommit: bool = False) -> psycopg.Connection[Any]:
        try:
            return psycopg.connect(self.conninfo, autocommit=autocommit, prepare_threshold=None)
        except psycopg.Error as error:
            raise _connection_error(error) from None

    def _facts(self) -> Any:
        """The row of `_AT_LOGIN`, unless the server is not PostgreSQL itself."""
        try:
            (found,) = self.query(_AT_LOGIN.format(self.backstop_seconds))
            if not _OTHER_PRODUCTS.search(version := found[4]):
                return found
        except SourceError:
            raise
        except CheckError:
            version = self.query("SELECT version()")[0][0]
        self._connection.close()
        named = _OTHER_PRODUCTS.search(f"{version} {self.source.address.scheme}")
        product = named[0].lower() if named else "postgresql"
        raise OtherProductError(Protocol(product, "postgresql+psycopg", self._connect))

    @property
    def local_settings(self) -> str:
        """The statement with which each transaction on this source must start."""
        return _setting(tuple((self._settings | self._parameters).items()))

    def execute(self, sql: str) -> list[Row]:
        with self.cursor() as cursor:
            cursor.execute(sql.encode())
            return list(cursor.fetchall()) if cursor.description else []

    def execute_briefly(self, sql: str) -> list[Row]:
        """Starting parallel workers would add a third to its work."""
        usual = self._settings
        self._settings = usual | {"max_parallel_workers_per_gather": "0"}
        try:
            return self.execute(sql)
        finally:
            self._settings = usual

    def query(self, sql: str, *parameters: object) -> list[Any]:
        """One of Weir's own, on the catalogue. It needs no settings, and so no transaction."""
        with self._watched():
            return self._connection.execute(sql.encode(), parameters).fetchall()

    def close(self) -> None:
        self._connection.close()
        if self._second:
            self._second.close()
        if self.arrow_database:
            self.arrow_database.close()

    def second_connection(self) -> Connection | None:
        if self._second is None:
            with suppress(SourceError):  # The account may be held to one connection.
                self._second = PostgreSQLConnection(self.source, self._given)
                self._second.watchdog, self._second._parameters = self.watchdog, self._parameters
        return self._second

    def set_parameter(self, name: str, value: str) -> None:
        self.query("SELECT set_config(%s, %s, true)", name, value)
        self._parameters[name] = value

    @contextmanager
    def cursor(self) -> Iterator[psycopg.Cursor[Any]]:
        """The block runs one statement, in a transaction of its own."""
        begin = "BEGIN" if self.source.is_for_export else "BEGIN READ ONLY"
        with self._watched():
            try:
                self._connection.execute(f"{begin}; {self.local_settings}".encode())
                with self._connection.cursor() as cursor:
                    yield cursor
            finally:
                if not self._connection.broken:
                    self._connection.commit()  # After an error, this rolls back.

    @contextmanager
    def _watched(self) -> Iterator[None]:
        with self.watchdog.watching(self._connection.cancel_safe):
            try:
                yield
            except psycopg.Error as error:
                raise query_error(error, self._connection.broken) from None


@lru_cache
def _setting(settings: tuple[tuple[str, str], ...]) -> str:
    calls = (SQL("set_config({}, {}, true)").format(name, value) for name, value in settings)
    return "SELECT " + SQL(", ").join(calls).as_string()


def query_error(error: psycopg.Error, is_broken: bool) -> CheckError:
    reason = error.diag.message_primary or str(error).splitlines()[0]
    state, said = error.sqlstate or "", _("PostgreSQL says: {reason}").format(reason=reason)
    if is_broken:
        return SourceUnavailableError(_("Lost the connection: {reason}").format(reason=reason))
    if isinstance(error, psycopg.errors.QueryCanceled):
        return StoppedError(said)
    if state == "42501" and (error.diag.source_file == "rls.c" or "row-level security" in reason):
        return CheckError(
            _(
                "A row-level security policy can hide rows from this account, so a pass would "
                "prove nothing. Use an account with BYPASSRLS or, if only the visible rows "
                "matter, add {option}=true to the source's options. {said}"
            ).format(option="allow_hidden_rows", said=said)
        )
    if state.startswith(_TEMPORARY_STATES):
        return SourceUnavailableError(said)
    is_about_a_setting = error.diag.source_file == "guc.c"
    if error.diag.statement_position or is_about_a_setting or state.startswith(_PLAIN_STATES):
        return QuotingError(said)
    return DataError("PostgreSQL", re.sub("(?<=.)(?=[A-Z])", " ", type(error).__name__).lower())


def _connection_error(error: psycopg.Error) -> SourceError:
    """libpq gives no SQLSTATE for a failed login, only text."""
    reason = " ".join(str(error).splitlines()[0].removeprefix("connection failed: ").split())
    is_lasting = isinstance(error, psycopg.ProgrammingError) or any(
        words in reason for words in _LOGIN_REFUSED
    )
    return (SourceError if is_lasting else SourceUnavailableError)(
        _("Cannot connect: {reason}").format(reason=reason)
    )
