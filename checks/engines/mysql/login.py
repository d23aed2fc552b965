"""Logging in to MySQL, and what its errors mean."""

import ssl
from typing import Any

import pymysql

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
from checks.base.language import _, gettext_noop
from checks.engines.mysql.settings import MySQLSettings

_CONNECT_SECONDS = 10

# Too many connections, shutting down, a network fault, or a killed connection.
_GONE = {0, 1040, 1053, 1152, 1158, 1159, 1160, 1161, 1203, 1226, 1927, 2003, 2006, 2013, 4031}
# A lock wait that timed out, a deadlock, or a table that changed during the query.
_BUSY = {1205, 1213, 1412}
_STOPPED = {1317, 1969, 3024}
# Errors whose text is about the statement or the server, and so quotes no row.
_PLAIN_STATES = ("0A", "21", "25", "28", "3D", "42")
_PLAIN_NUMBERS = {1021, 1038, 1052, 1111, 1114, 1193, 1229, 1238, 1267, 1270, 1271, 1273, 1356}
# MySQL's own: a misplaced window function, endless recursion, and patterns that are not valid.
_PLAIN_NUMBERS |= {3593, 3594, 3636, *range(3685, 3698), 3995}
_CAUSES = {
    1690: gettext_noop("a number is out of range"),
    3699: gettext_noop("a pattern backtracks too much"),
}


def connect(settings: MySQLSettings, query_seconds: int) -> Any:
    """A connection that gives up on a server which stays silent for longer than a query may."""
    try:
        connection: Any = pymysql.connect(
            host=settings.host,
            port=settings.port or settings.default_port,
            user=settings.username,
            password=settings.password.encode(),
            database=settings.database or None,
            charset="utf8mb4",
            autocommit=True,
            program_name="weir",
            connect_timeout=_CONNECT_SECONDS,
            read_timeout=_CONNECT_SECONDS,
            unix_socket=settings.unix_socket or None,
            ssl_disabled=settings.ssl_disabled,
            ssl=None if settings.ssl_disabled else _required_tls(settings),
        )
    except pymysql.Error as error:
        number, reason = _parts(error)
        if "mismatch, certificate is not valid" in reason:
            raise SourceError(
                _(
                    "Cannot connect: the server's certificate is not for {host}. Use the name that "
                    "is in it, or add the option ssl_verify_identity=false."
                ).format(host=settings.host)
            ) from None
        raise cannot_connect(reason, is_temporary=number in _GONE and "SSL" not in reason) from None
    except (OSError, RuntimeError) as error:
        raise cannot_connect(error) from None
    connection._read_timeout = query_seconds + _CONNECT_SECONDS  # It has no public setter.
    return connection


def _required_tls(settings: MySQLSettings) -> ssl.SSLContext | None:
    """None where the URL asks for no TLS, which is then used if the server offers it.

    PyMySQL's own options check no name without an authority's file, even when they are told to.
    """
    is_named = not settings.unix_socket
    checks_certificate, checks_name = settings.ssl_verify_cert, settings.ssl_verify_identity
    checks_certificate = bool(settings.ssl_ca) if checks_certificate is None else checks_certificate
    checks_name = (checks_certificate and is_named) if checks_name is None else checks_name
    files = settings.ssl_ca or settings.ssl_cert or settings.ssl_key
    if not (checks_certificate or checks_name or files):
        return None
    context = ssl.create_default_context(cafile=settings.ssl_ca or None)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # It refuses the certificates that MySQL makes.
    context.check_hostname = checks_name
    context.verify_mode = ssl.CERT_REQUIRED if checks_certificate or checks_name else ssl.CERT_NONE
    if settings.ssl_cert:
        key = settings.ssl_key or None
        context.load_cert_chain(settings.ssl_cert, key, settings.ssl_key_password)
    return context


def query_error(error: pymysql.Error) -> CheckError:
    number, reason = _parts(error)
    if number in _GONE:
        return lost(reason or _("it is closed"))
    if number in _BUSY:
        return says("MySQL", reason, SourceUnavailableError)
    if number in _STOPPED:
        return says("MySQL", reason, StoppedError)
    state = getattr(error, "sqlstate", None) or ""
    if state.startswith(_PLAIN_STATES) or number in _PLAIN_NUMBERS:
        return says("MySQL", reason)
    return DataError("MySQL", _CAUSES.get(number, _("error {number}").format(number=number)))


def _parts(error: pymysql.Error) -> tuple[int, str]:
    match error.args:
        case (int(number), reason):
            return number, str(reason)
    return 0, str(error)
