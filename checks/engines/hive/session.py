"""One HiveServer2 session: logging in, running a statement that can be stopped, and its errors."""

import re
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPException
from typing import Any

import thrift_sasl
from pyhive import exc, hive
from TCLIService import ttypes
from thrift.Thrift import TException
from thrift.transport import THttpClient, TSocket, TTransport

from checks.base.errors import (
    CheckError,
    DataError,
    SourceError,
    SourceUnavailableError,
    StoppedError,
    cannot_connect,
    lost,
    says,
)
from checks.base.language import _
from checks.engines.connection import Row
from checks.engines.hive.settings import HiveSettings
from checks.engines.watchdog import Watchdog

_CONNECT_SECONDS = 60
_POLL_SECONDS = 0.05
_LATE_JOB_SECONDS = 2
_NETWORK_ERRORS = (TException, OSError, EOFError, HTTPException)

# Hive 3 added a type, for which PyHive raises KeyError.
ttypes.TTypeId._VALUES_TO_NAMES.setdefault(22, "TIMESTAMPLOCALTZ_TYPE")

_STATE = ttypes.TOperationState
_UNFINISHED = (_STATE.INITIALIZED_STATE, _STATE.PENDING_STATE, _STATE.RUNNING_STATE)
_STOPPED = (_STATE.CANCELED_STATE, _STATE.CLOSED_STATE, _STATE.TIMEDOUT_STATE)

_TEMPORARY = re.compile(
    r"Invalid (Session|Operation)Handle|TTransportException|ConnectException|SafeModeException"
    r"|SessionHiveMetaStoreClient|SparkContext (was|has been) shut ?down|stopped SparkContext"
    r"|ExecutorLostFailure|background threadpool cannot accept"
)
# Raised before any row is read, so that the text can quote none. Hive 4 also says "compiling" of
# a statement that failed as it ran.
_ABOUT_THE_STATEMENT = re.compile(
    r"(?:Error running query: )?(?:\[[\w.]+\] )?[\w.]+\."
    r"(?:\w*Analysis|Parse|NoSuch(?:Table|Namespace|Database))Exception:\s+(?:\[[\w.]+\] )?(.+)"
    r"|Error while compiling statement: (?!.*Execution Error)(?:FAILED: )?(.+)"
    r"|Error while processing statement: (Cannot modify .+)"
)
_SPARK_CONDITION = re.compile(r"Error running query: \[([A-Z_.]+)\]")
_JAVA_EXCEPTION = re.compile(r"\b(?:java|org\.apache)\.[a-z0-9.]+\.(\w+(?:Exception|Error))\b")
_HIVE_TASK = re.compile(r"return code -?\d+ from org\.apache\.[\w.]+")


class HiveSession:
    def __init__(self, settings: HiveSettings, query_seconds: int) -> None:
        """It gives up on a server which stays silent for longer than a query may run."""
        self._settings = settings
        self._is_lost = False
        if re.search(r"`|\$\{", settings.database):  # PyHive puts it into SQL as it is.
            raise SourceError(
                _("'{database}' is not the name of a database.").format(database=settings.database)
            )
        with _logging_in(settings) as (self._transport, wire):
            self._session = hive.connect(
                username=settings.username or "weir",
                database=settings.database or "default",
                thrift_transport=self._transport,
            )
            asked = ttypes.TGetInfoReq(
                self._session.sessionHandle, ttypes.TGetInfoType.CLI_DBMS_NAME
            )
            self.product: str = self._session.client.GetInfo(asked).infoValue.stringValue
        wire.setTimeout(1000 * (query_seconds + _CONNECT_SECONDS))

    def close(self) -> None:
        with suppress(exc.Error, *_NETWORK_ERRORS):
            if not self._is_lost:
                self._session.close()
        if self._transport.isOpen():
            self._transport.close()

    def run(self, sql: str, watchdog: Watchdog) -> tuple[list[Row], list[Any]]:
        """The rows, and the description of their columns."""
        with self.running(sql, watchdog) as cursor:
            return (cursor.fetchall(), cursor.description) if cursor.description else ([], [])

    @contextmanager
    def running(self, sql: str, watchdog: Watchdog) -> Iterator[Any]:
        """One statement, whose rows are fetched from the cursor in the block."""
        if self._is_lost:
            raise SourceUnavailableError(_("Lost the connection."))
        cursor, must_stop = self._session.cursor(arraysize=10_000), threading.Event()

        def interrupt() -> None:
            must_stop.set()
            self._cancel_from_outside(cursor._operationHandle)

        with watchdog.watching(interrupt):
            try:
                cursor.execute(sql, async_=True)
                self._wait(cursor, must_stop)
                yield cursor
            except exc.OperationalError as error:
                raise _query_error(self.product, error.args[0].status.errorMessage) from None
            except _NETWORK_ERRORS as error:
                self._is_lost = True
                raise lost(_reason(error)) from None
            finally:
                with suppress(exc.Error, *_NETWORK_ERRORS):
                    if not self._is_lost:
                        cursor.close()

    def _wait(self, cursor: Any, must_stop: threading.Event) -> None:
        while (status := cursor.poll(get_progress_update=False)).operationState in _UNFINISHED:
            if must_stop.is_set():  # Behind a load balancer, only this connection is sure to work.
                cursor.cancel()
            time.sleep(_POLL_SECONDS)
        if status.operationState in _STOPPED:
            # Spark can still start the next job of a cancelled statement. Only closing the
            # statement stops that job, and only once it has started.
            time.sleep(_LATE_JOB_SECONDS if "spark" in self.product.lower() else 0)
            raise StoppedError(_("{product} stopped the query.").format(product=self.product))
        if status.operationState != _STATE.FINISHED_STATE:
            raise _query_error(self.product, status.errorMessage)

    def _cancel_from_outside(self, operation: Any) -> None:
        """The statement's own connection can be held in a poll for seconds."""
        if operation is not None:
            with closing(HiveSession(self._settings, 0)) as other:
                other._session.client.CancelOperation(ttypes.TCancelOperationReq(operation))


@contextmanager
def _logging_in(settings: HiveSettings) -> Iterator[tuple[Any, Any]]:
    """The transport to give to PyHive, and the one beneath it that holds the time-out."""
    login, way = settings.login, settings.transport
    if settings.ssl_ca and way in ("binary", "http"):
        raise SourceError(_("The URL has ssl_ca, so it needs transport=tls or transport=https."))
    wire = None
    try:
        wire = _http(settings) if way.startswith("http") else _socket(settings)
        yield wire if way.startswith("http") else _with_sasl(wire, settings), wire
    except exc.OperationalError as error:
        reason = _query_error(_("The server"), error.args[0].status.errorMessage)
        if isinstance(reason, SourceUnavailableError):
            raise reason from None
        raise SourceError(_("Cannot connect. {reason}").format(reason=reason)) from None
    except ImportError:
        raise SourceError(_("A Kerberos login needs a library: pip install kerberos")) from None
    except _NETWORK_ERRORS as error:
        status = getattr(wire, "code", 0)
        if status in (401, 403) or "Bad status" in str(error):
            raise SourceError(
                _("Cannot connect: the server refused the {login} login.").format(login=login)
            ) from None
        is_lasting = (
            400 <= status < 500
            or "SASL" in str(error)
            or isinstance(error, ssl.SSLError | FileNotFoundError | PermissionError)
        )
        reason_text = (
            _("HTTP status {status}").format(status=status) if status >= 400 else _reason(error)
        )
        raise cannot_connect(reason_text, is_temporary=not is_lasting) from None


def _socket(settings: HiveSettings) -> Any:
    host = settings.host or "localhost"
    context = _verifying(settings) if settings.transport == "tls" else None
    opened = socket.create_connection(
        (host, settings.port or settings.default_port), _CONNECT_SECONDS
    )
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    wire = _OpenSocket()
    wire.setHandle(context.wrap_socket(opened, server_hostname=host) if context else opened)
    return wire


class _OpenSocket(TSocket.TSocket):  # type: ignore[misc]
    """Thrift's own opening logs tracebacks and hides the cause, and its probe fails under TLS."""

    def isOpen(self) -> bool:  # noqa: N802
        return self.handle is not None

    def open(self) -> None:
        pass


def _with_sasl(wire: Any, settings: HiveSettings) -> Any:
    if settings.login == "NOSASL":
        return TTransport.TBufferedTransport(wire)
    if settings.login == "KERBEROS":
        from checks.engines.hive.kerberos import SaslClient

        client = SaslClient(host=settings.host, service=settings.kerberos_service_name)
        return thrift_sasl.TSaslClientTransport(lambda: client, "GSSAPI", wire)
    # With no login the server still wants a password, and any will do.
    who = (None, settings.username or "weir", settings.password or "none")
    return thrift_sasl.TSaslClientTransport(
        lambda: hive.get_installed_sasl(settings.host, "PLAIN", *who), "PLAIN", wire
    )


def _http(settings: HiveSettings) -> Any:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host or "localhost"
    path = settings.http_path.lstrip("/")
    url = f"{settings.transport}://{host}:{settings.port or 10001}/{path}"
    context = _verifying(settings) if settings.transport == "https" else None
    if settings.login == "KERBEROS":
        from checks.engines.hive.kerberos import HttpClient

        wire = HttpClient(
            url, f"{settings.kerberos_service_name}@{settings.host}", ssl_context=context
        )
    else:
        wire = THttpClient.THttpClient(url, ssl_context=context)
        hive.Connection._set_authorization_header(wire, settings.username, settings.password)
    wire.setTimeout(1000 * _CONNECT_SECONDS)
    return wire


def _verifying(settings: HiveSettings) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=settings.ssl_ca or None)


def _reason(error: BaseException) -> str:
    reason = str(getattr(error, "inner", None) or error)
    return _("the server closed it") if "read 0 bytes" in reason or not reason else reason[:200]


def _query_error(product: str, message: str | None) -> CheckError:
    """The server's text runs to pages, and after a failed task it holds the row in full."""
    message = (message or "").removeprefix("org.apache.hive.service.cli.HiveSQLException: ")
    if found := _TEMPORARY.search(message):
        return SourceUnavailableError(
            _("{product} is not available just now ({cause}).").format(
                product=product, cause=found[0]
            )
        )
    if found := _ABOUT_THE_STATEMENT.match(message):
        reason = next(filter(None, found.groups())).split(" SQLSTATE: ")[0]
        return says(product, reason[:500])
    if found := _SPARK_CONDITION.match(message):
        return DataError(product, found[1])
    causes = _JAVA_EXCEPTION.findall(message) or _HIVE_TASK.findall(message)
    return DataError(product, causes[-1] if causes else _("no cause given"))
