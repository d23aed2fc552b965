"""Running statements through SQLAlchemy. Each has a transaction of its own, never committed."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

import sqlalchemy
from sqlalchemy import exc

from checks.base.errors import CheckError, SourceError, SourceUnavailableError, cannot_connect, lost
from checks.base.language import _
from checks.engines.connection import Connection, Protocol, Row
from checks.engines.generic import families
from checks.engines.generic.settings import PACKAGES, GenericSettings
from checks.engines.sources import Source

_OWN_OPTIONS = ("sqlglot", "allow_hidden_rows")
# A failed login has no code that drivers share, so its text must tell.
_UNREACHABLE = re.compile(
    r"connection refused|timed? ?out|reset by peer|unreachable|no route|name or service|temporar"
    r"|too many|starting up|shutting down|can(no|')t connect|unable to connect|no listener"
    r"|server closed|lost connection",
    re.IGNORECASE,
)
# A deadlock, a conflict between transactions, or a shutdown.
_BUSY_STATES = ("40", "57P")
_CODE = re.compile(r"[A-Z]{3}-\d{4,5}|\d[0-9A-Z]{2,4}")


class RefusedError(CheckError):
    """No rule tells which of an unknown server's messages quote a row, so none is shown."""

    def __init__(self, error: BaseException) -> None:
        self.withheld = " ".join(str(error).split())
        first = str(error.args[0]) if error.args else ""
        kind = [type(error).__name__, getattr(error, "error_name", None)]
        kind += [first] if _CODE.fullmatch(first) else []
        sentence = _(
            "The query failed ({cause}). The server's full message can quote rows: run the query "
            "there to see it."
        ).format(cause=" ".join(filter(None, kind)))
        super().__init__(sentence)


class GenericConnection(Connection):
    def __init__(
        self, source: Source, settings: GenericSettings, protocol: Protocol | None
    ) -> None:
        super().__init__(source)
        self._cursor: Any = None
        self._preamble: list[str] = []
        self.url = (
            sqlalchemy.make_url(f"{protocol.driver}://") if protocol else _url(settings, source)
        )
        self.sqlglot = families.sqlglot_dialect(
            protocol.product if protocol else settings.sqlglot or self.url.get_backend_name()
        )
        self.family = families.family_of(self.sqlglot)
        self._connect(protocol)
        try:
            self._prepare()
        except CheckError:
            self.close()
            raise

    def _connect(self, protocol: Protocol | None) -> None:
        # SQLAlchemy's own first queries are for the real server, and would fail on this one.
        login: dict[str, Any] = (
            {"creator": protocol.connect, "_initialize": False} if protocol else {}
        )
        try:
            self._engine = sqlalchemy.create_engine(
                self.url, poolclass=sqlalchemy.NullPool, **login
            )
            self._connection = self._engine.connect().execution_options(no_parameters=True)
        except (ImportError, exc.NoSuchModuleError) as error:
            package = getattr(error, "name", None) or PACKAGES.get(self.url.get_backend_name())
            raise SourceError(
                _("The {name} driver is not installed. Run: pip install '{drivers}'").format(
                    name=self.url.drivername, drivers=package
                )
                if package
                else _("SQLAlchemy has no dialect '{name}' installed.").format(
                    name=self.url.drivername
                )
            ) from None
        except SourceError:
            raise
        except Exception as error:
            raise self._login_error(getattr(error, "orig", None) or error) from None
        sqlalchemy.event.listen(self._connection, "before_cursor_execute", self._note_cursor)

    def _login_error(self, error: BaseException) -> SourceError:
        reason = " ".join(str(error).split())
        options = self.source.address.options
        secrets = [text for name, text in options.items() if GenericSettings.is_secret(name)]
        for secret in filter(None, [self.source.address.password, *secrets]):
            reason = reason.replace(secret, "***")
        return cannot_connect(reason[:500], is_temporary=bool(_UNREACHABLE.search(reason)))

    def _prepare(self) -> None:
        """Keep the safeguards that this server has."""
        if error := self._ping():  # Some drivers connect only now.
            raise self._login_error(error)
        unwanted = [families.READ_ONLY, "PRAGMA query_only = ON"] * self.source.is_for_export
        if self.source.address.options.get("allow_hidden_rows", "").lower() == "true":
            unwanted.append(families.NO_HIDDEN_ROWS)
        family = self.family
        self._number = self.ask(family.number_query) if family.number_query else None
        for statement in family.in_session:
            self._accepts(statement)
        wanted = [each for each in family.in_transaction if each not in unwanted]
        self._preamble = list(filter(self._accepts, wanted))

    def _accepts(self, sql: str) -> bool:
        with suppress(RefusedError):
            self.execute(sql)
            return True
        return False

    def ask(self, sql: str) -> Any:
        """The first cell. None if there is none, or the server refuses."""
        with suppress(RefusedError, IndexError):
            return self.execute(sql)[0][0]
        return None

    def execute(self, sql: str) -> list[Row]:
        with self.transaction() as connection:
            result = connection.exec_driver_sql(sql)
            return [tuple(row) for row in result] if result.returns_rows else []

    def stream(self, sql: str, size: int) -> Generator[Sequence[Row]]:
        with self.transaction() as connection:
            result = connection.exec_driver_sql(sql, execution_options={"stream_results": True})
            try:
                yield from result.partitions(size)
            except GeneratorExit:  # Closing the cursor may read every row that is still to come.
                with suppress(Exception):
                    self._interrupt()
                raise
            finally:
                with suppress(Exception):
                    result.close()

    def sample(self, sql: str) -> tuple[list[str], list[Row]]:
        """The names of the columns, as the server spells them, and the rows."""
        with self.transaction() as connection:
            result = connection.exec_driver_sql(sql)
            return [each[0] for each in self._cursor.description], list(map(tuple, result))

    @contextmanager
    def transaction(self) -> Iterator[sqlalchemy.Connection]:
        """For one statement, or for one call of SQLAlchemy's inspector."""
        failure = None
        try:
            with self.watchdog.watching(self._interrupt):
                try:
                    for statement in self._preamble:
                        self._connection.exec_driver_sql(statement)
                    yield self._connection
                    if self.source.is_for_export:
                        self._connection.commit()
                except Exception as error:  # Drivers raise errors of their own too.
                    failure = getattr(error, "orig", None) or error
                    raise RefusedError(failure) from None
        except RefusedError as refusal:
            if self._connection.invalidated or self._ping():
                self._connection.close()  # Or SQLAlchemy would connect again, with no safeguards.
                raise lost(type(failure).__name__) from None
            if str(getattr(failure, "sqlstate", "")).startswith(_BUSY_STATES):
                raise SourceUnavailableError(str(refusal)) from None
            raise
        finally:
            with suppress(Exception):
                self._connection.rollback()

    def close(self) -> None:
        with suppress(Exception):
            self._connection.close()

    def _ping(self) -> BaseException | None:
        """What is wrong with the connection, if anything."""
        try:
            self._connection.rollback()
            driver: Any = self._connection.connection.dbapi_connection
            self._engine.dialect.do_ping(driver)
        except Exception as error:
            return getattr(error, "orig", None) or error
        return None

    def _note_cursor(self, connection: object, cursor: Any, *statement: object) -> None:
        self._cursor, self._driver = cursor, self._connection.connection.driver_connection

    def _interrupt(self) -> None:
        """Python's standard for drivers has no cancel, so each has its own, or none."""
        if self._number is not None:
            with closing(self._engine.connect()) as other:
                other.exec_driver_sql(self.family.kill.format(self._number))
            return
        ways = [(self._cursor, "cancel"), (self._driver, "cancel"), (self._driver, "interrupt")]
        next(getattr(owner, name) for owner, name in ways if hasattr(owner, name))()


def _url(settings: GenericSettings, source: Source) -> sqlalchemy.URL:
    GenericSettings.location(source.address)  # It refuses one with no dialect.
    options = {k: v for k, v in source.address.options.items() if k not in _OWN_OPTIONS}
    return sqlalchemy.URL.create(
        settings.dialect.lower(),
        settings.username or None,
        settings.password or None,
        settings.host or None,
        settings.port,
        settings.database or None,
        options,
    )
