"""Running statements on Snowflake."""

import logging
import os
import re
from base64 import b64decode
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from decimal import Context, localcontext
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_der_private_key
from snowflake import connector

from checks.base.errors import (
    CheckError,
    DataError,
    SourceError,
    SourceUnavailableError,
    cannot_connect,
    lost,
    says,
)
from checks.base.language import _, gettext_noop
from checks.engines.connection import Connection, Row
from checks.engines.snowflake.settings import SnowflakeSettings
from checks.engines.sources import Source

_LOGIN_SECONDS = 20
_MAX_KEY_BYTES = 100_000
# The connector rounds a DECFLOAT to the precision of the context.
_DECFLOATS = Context(prec=38)
_TIME = "HH24:MI:SS.FF9"
# An account or a user may have other defaults, which would change what Weir's SQL means.
_SESSION = {
    "QUERY_TAG": "weir",
    "TIMEZONE": "UTC",
    "TIMESTAMP_TYPE_MAPPING": "TIMESTAMP_NTZ",
    **dict.fromkeys(["DATE_INPUT_FORMAT", "TIME_INPUT_FORMAT", "TIMESTAMP_INPUT_FORMAT"], "AUTO"),
    "DATE_OUTPUT_FORMAT": "YYYY-MM-DD",
    "TIME_OUTPUT_FORMAT": _TIME,
    "TIMESTAMP_NTZ_OUTPUT_FORMAT": f"YYYY-MM-DD {_TIME}",
    "TIMESTAMP_LTZ_OUTPUT_FORMAT": f"YYYY-MM-DD {_TIME}TZH:TZM",
    "TIMESTAMP_TZ_OUTPUT_FORMAT": f"YYYY-MM-DD {_TIME}TZH:TZM",
    **dict.fromkeys(["BINARY_INPUT_FORMAT", "BINARY_OUTPUT_FORMAT"], "HEX"),
    "DEFAULT_NULL_ORDERING": "LAST",
    "JSON_INDENT": 0,
    "STRICT_JSON_OUTPUT": True,
    "QUOTED_IDENTIFIERS_IGNORE_CASE": False,
    "ROWS_PER_RESULTSET": 0,
    "MULTI_STATEMENT_COUNT": 1,
    "ABORT_DETACHED_QUERY": True,
    "CLIENT_TELEMETRY_ENABLED": False,
    "CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False,
}
_ABOUT_THE_STATEMENT = ("SQL compilation error", "SQL access control error")
# Snowflake's numbers for errors that come of the rows.
_OF_THE_DATA = range(100_000, 200_000)
# The connector's own, as for a date after the year 9999.
_UNREADABLE_ROW = 252005
# No warehouse is chosen, or it may not be resumed.
_NO_WAREHOUSE = "57P03"
_UNREACHABLE = re.compile(r"(?i)request failed|timed? ?out|deadline|\b(429|50[234])\b")
_SCANNED = (
    "SELECT SUM(bytes_scanned) "
    "FROM TABLE(information_schema.query_history_by_session(RESULT_LIMIT => 10000))"
)

# It warns at every login, as of a proxy that is in use.
logging.getLogger("snowflake.connector").setLevel(logging.ERROR)


class SnowflakeConnection(Connection):
    def __init__(self, source: Source, settings: SnowflakeSettings) -> None:
        super().__init__(source)
        self.settings = settings
        # Or the connector asks the metadata services of three clouds where it runs, to report it.
        os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"
        optional = {
            "schema": settings.default_schema,
            "warehouse": settings.warehouse,
            "role": settings.role,
        }
        try:
            self._driver = connector.connect(
                account=settings.account.removesuffix(".snowflakecomputing.com"),
                user=settings.username,
                database=settings.database,
                application="Weir",
                autocommit=True,
                login_timeout=_LOGIN_SECONDS,
                retry_max_attempts=3,
                enable_server_session_keep_alive_auto_detection=False,
                client_store_temporary_credential=False,
                session_parameters=_SESSION | {"STATEMENT_TIMEOUT_IN_SECONDS": self._most_seconds},
                **{name: text for name, text in optional.items() if text},
                **_login(settings),
                **_server(settings.endpoint),
            )
        except connector.Error as error:
            reason = self._reason(error)
            is_temporary = bool(_UNREACHABLE.search(reason)) and "certificate" not in reason
            raise cannot_connect(reason, is_temporary=is_temporary) from None

    def execute(self, sql: str) -> list[Row]:
        with self._running() as cursor, localcontext(_DECFLOATS):
            return list(cursor.execute(sql).fetchall())

    def by_name(self, sql: str) -> list[dict[str, Any]]:
        """For SHOW and DESCRIBE, to whose results Snowflake adds columns from time to time."""
        with self._running() as cursor:
            rows = cursor.execute(sql).fetchall()
            names = [each.name for each in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in rows]

    def stream(self, sql: str, size: int) -> Generator[Sequence[Row]]:
        with self._running() as cursor:
            cursor.execute(sql)
            while rows := _next_rows(cursor, size):
                self.watchdog.refuse_if_cancelled()
                yield rows

    def describe(self, sql: str) -> list[Any]:
        """The query's columns. It is compiled, and not run."""
        with self._running() as cursor:
            return list(cursor.describe(sql))

    def set_parameter(self, name: str, value: str) -> None:
        if not re.fullmatch(r"\w+", name):
            raise CheckError(_("{engine} has no such parameter.").format(engine="Snowflake"))
        if not re.fullmatch(r"(?i)\d+|true|false", value) or name.lower() == "query_tag":
            value = "'" + value.replace("\\", "\\\\").replace("'", "''") + "'"
        self.execute(f"ALTER SESSION SET {name} = {value}")

    def scanned_bytes(self) -> int | None:
        with suppress(CheckError):
            return int(self.execute(_SCANNED)[0][0] or 0)
        return None

    def close(self) -> None:
        with suppress(connector.Error):
            self._driver.close(retry=False)

    @property
    def _most_seconds(self) -> int:
        return min(self.backstop_seconds, 7 * 24 * 3600)

    @contextmanager
    def _running(self) -> Iterator[Any]:
        with self.watchdog.watching(self._cancel):
            try:
                with closing(self._driver.cursor()) as cursor:
                    yield cursor
            except connector.Error as error:
                raise self._error(error) from None

    def _cancel(self) -> None:
        """The connector tells a query's id only once it is over."""
        with closing(self._driver.cursor()) as cursor:
            cursor.execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({int(self._driver.session_id)})")

    def _error(self, error: connector.Error) -> CheckError:
        reason, state = self._reason(error), error.sqlstate or ""
        if error.errno == _UNREADABLE_ROW:
            return DataError("Snowflake", gettext_noop("a value cannot be converted"), reason)
        if error.errno in _OF_THE_DATA:
            return DataError("Snowflake", f"{error.errno} ({state})", reason)
        if state == _NO_WAREHOUSE:
            return says("Snowflake", reason, SourceError)
        if state.startswith("08") or not isinstance(error, connector.ProgrammingError):
            return lost(reason)
        if state.startswith("XX"):
            return says("Snowflake", f"{error.errno} ({state})", SourceUnavailableError)
        if reason.startswith(_ABOUT_THE_STATEMENT) or state[:2] in ("02", "0A", "42", "57"):
            return says("Snowflake", reason)
        return DataError("Snowflake", f"{error.errno} ({state})", reason)

    def _reason(self, error: connector.Error) -> str:
        return self.settings.redacted(" ".join(str(error.raw_msg).split()))


def _next_rows(cursor: Any, size: int) -> list[Row]:
    with localcontext(_DECFLOATS):
        return list(cursor.fetchmany(size))


def _server(endpoint: str) -> dict[str, Any]:
    if not endpoint:
        return {}
    parts = urlsplit(endpoint)
    port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    return {"protocol": parts.scheme, "host": parts.hostname, "port": port}


def _login(settings: SnowflakeSettings) -> dict[str, Any]:
    if settings.private_key or settings.private_key_file:
        return {"authenticator": "SNOWFLAKE_JWT", "private_key": _private_key(settings)}
    if settings.oauth_token:
        return {"authenticator": "OAUTH", "token": settings.oauth_token}
    return {"password": settings.password}


def _private_key(settings: SnowflakeSettings) -> object:
    """A form's box drops the line breaks of what is pasted, so only the base64 is read."""
    try:
        text = settings.private_key
        if not text:
            with Path(settings.private_key_file).open(encoding="ascii") as file:
                text = file.read(_MAX_KEY_BYTES)
        passphrase = settings.password.encode() if "ENCRYPTED" in text else None
        return load_der_private_key(b64decode(re.sub("-----[A-Z ]+-----", "", text)), passphrase)
    except (OSError, ValueError, TypeError, UnsupportedAlgorithm):
        raise SourceError(
            _(
                "The private key cannot be read. It must be a whole .p8 file. If it is encrypted, "
                "give its passphrase as the password."
            )
        ) from None
