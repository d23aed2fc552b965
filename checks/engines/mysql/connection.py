"""Running statements on MySQL."""

import re
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from typing import Any

import pymysql

from checks.base.errors import CheckError, DataError, SourceError
from checks.base.language import _, gettext_noop
from checks.engines.connection import Connection, OtherProductError, Protocol, Row
from checks.engines.mysql import login
from checks.engines.mysql.settings import MySQLSettings
from checks.engines.mysql.syntax import READING_MODES, dialect_for, exact_collation
from checks.engines.sources import Source
from checks.sql import build

_NO_LIMIT = 2**64 - 1
_REGEX_WARNING = 1139
_BAD_JSON_WARNINGS = range(4035, 4041)
_OTHER_PRODUCTS = re.compile(r"tidb|doris|starrocks|singlestore", re.IGNORECASE)


class MySQLConnection(Connection):
    def __init__(self, source: Source, settings: MySQLSettings) -> None:
        super().__init__(source)
        self.settings = settings
        self._connection = login.connect(settings, self.backstop_seconds)
        about = source.address.scheme
        try:
            version, comment, modes = self.execute(
                "SELECT version(), @@version_comment, @@sql_mode"
            )[0]
            about = f"{version} {comment} {about}"
            if not _OTHER_PRODUCTS.search(about):
                self._prepare_session(version, modes)
                return
        except SourceError:
            self.close()
            raise
        except CheckError:  # It lacks a setting or the collation.
            pass
        self.close()
        product = named[0].lower() if (named := _OTHER_PRODUCTS.search(about)) else "mysql"
        raise OtherProductError(Protocol(product, "mysql+pymysql", self._connect_plainly))

    def _connect_plainly(self) -> Any:
        connection = login.connect(self.settings, self.backstop_seconds)
        connection.autocommit(False)
        return connection

    def _prepare_session(self, version: str, modes: str) -> None:
        self.is_mariadb = "mariadb" in version.lower()
        # The check on users' SQL and the server must agree on how SQL is read.
        kept = READING_MODES.intersection(modes.split(","))
        self.sqlglot = dialect_for(kept)
        limit, per_second = ("max_execution_time", 1000)
        if self.is_mariadb:
            limit, per_second = ("max_statement_time", 1)
        backstop = self.backstop_seconds * per_second
        if not self.source.is_for_export:
            self.execute("SET SESSION TRANSACTION READ ONLY")
        # A shorter time-out that the server's admin has set stays in force.
        asked = f"SELECT @@{limit}, '' COLLATE {exact_collation(self.is_mariadb)}"
        backstop = min(self.execute(asked)[0][0] or backstop, backstop)
        self.execute(
            f"SET SESSION sql_mode = '{','.join(kept)}', sql_select_limit = {_NO_LIMIT}, "
            f"{limit} = {backstop}" + (", default_regex_flags = ''" if self.is_mariadb else "")
        )

    def execute(self, sql: str) -> list[Row]:
        with self._connection.cursor() as cursor:
            rows = self._run(cursor, sql)
            # MariaDB takes a match that it gave up on for no match, and broken JSON for NULL. It
            # only warns.
            warnings = self._run(cursor, "SHOW WARNINGS") if cursor.warning_count else []
        codes = {code for level, code, _text in warnings if level == "Warning"}
        if _REGEX_WARNING in codes:
            raise CheckError(_("The server gave up on a pattern that backtracks too much."))
        if codes.intersection(_BAD_JSON_WARNINGS) and self.is_mariadb:
            raise DataError("MySQL", gettext_noop("a value is not valid JSON"))
        return rows

    def stream(self, sql: str, size: int) -> Generator[Sequence[Row]]:
        """The rows, so many at a time, with no more of them in memory."""
        cursor = self._connection.cursor(pymysql.cursors.SSCursor)
        with self.watchdog.watching(self._interrupt):
            try:
                cursor.execute(sql)
                while rows := cursor.fetchmany(size):
                    yield rows
            except pymysql.Error as error:
                raise login.query_error(error) from None
            except GeneratorExit:  # Closing the cursor reads every row that is still to come.
                with suppress(CheckError, pymysql.Error):
                    self._interrupt()
                raise
            finally:
                with suppress(pymysql.Error, AttributeError):  # The latter on a lost connection.
                    cursor.close()

    def describe(self, sql: str) -> list[Any]:
        """The result's fields. A cursor's description does not tell bytes from text."""
        with self._connection.cursor() as cursor:
            self._run(cursor, sql)
            return list(cursor._result.fields)

    def close(self) -> None:
        with suppress(pymysql.Error):
            self._connection.close()

    def set_parameter(self, name: str, value: str) -> None:
        is_number = re.fullmatch(r"\d+(\.\d+)?", value)
        written = value if is_number else self.sqlglot.generate(build.text(value))
        self.execute(f"SET SESSION {self.sqlglot.generate(build.name(name))} = {written}")

    def _run(self, cursor: Any, sql: str) -> list[Row]:
        with self.watchdog.watching(self._interrupt):
            try:
                cursor.execute(sql)
                return list(cursor.fetchall())
            except pymysql.Error as error:
                raise login.query_error(error) from None

    def _interrupt(self) -> None:
        with closing(login.connect(self.settings, 0)) as other:
            other.cursor().execute(f"KILL QUERY {self._connection.thread_id():d}")
