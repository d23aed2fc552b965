"""Rows out of PostgreSQL through ADBC, which reads COPY into Arrow, and in through COPY."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, reduce
from zoneinfo import ZoneInfo

import adbc_driver_manager as adbc
import adbc_driver_postgresql
import psycopg
import pyarrow as pa
from adbc_driver_manager._reader import AdbcRecordBatchReader  # pyarrow's own drops the SQLSTATE.
from sqlglot import exp

from checks.base.columns import NESTED, ColumnInfo, Kind
from checks.base.errors import CheckError, SourceUnavailableError
from checks.base.language import _
from checks.engines.catalogue import TableName
from checks.engines.engine import Engine
from checks.engines.postgresql.connection import PostgreSQLConnection, query_error
from checks.engines.postgresql.packing import Packing
from checks.engines.staging.database import Held, Loaded
from checks.engines.staging.kinds import staged_kind
from checks.engines.transfer import (
    Batches,
    BulkTransfer,
    Column,
    ReadAgainError,
    empty_batch,
    from_text,
)
from checks.sql import build
from checks.sql.build import Sql

# One snapshot serves a pass over hashes and the reading of the rows that differ.
_BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# ADBC moves the epoch from 2000 to 1970 with no regard for infinities, which wrap around to these.
_LOWEST_DAY, _LOWEST_MICROSECOND = -(2**31) + 10957, -(2**63) + 946_684_800_000_000
_BATCH_SIZE, _BATCH_BYTES = "adbc.postgresql.batch_size_hint_bytes", 2**21


class PostgreSQLTransfer(BulkTransfer):
    connection: PostgreSQLConnection

    compares_in_source = True
    single_types = ("float", "real")
    column_types = {
        **{kind: kind.value for kind in (Kind.UUID, Kind.TIME, Kind.INTERVAL, Kind.INET)},
        Kind.BINARY: "bytea",
        Kind.JSON: "jsonb",
        Kind.INSTANT: "timestamptz",
    }
    digest_type = Kind.INTEGER
    max_listed = 250_000

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._opened, self._packs_texts = ExitStack(), True

    def close(self) -> None:
        with suppress(adbc.Error):
            self._opened.close()

    def outgoing(self, column: Column) -> Sql:
        if staged_kind(column.info) is Kind.INET:  # A cast would add /32 to every address.
            printed = build.call("format", build.text("%s"), column.sql)
            return exp.Nullif(this=printed, expression=build.text(""))
        if column.info.kind in NESTED and column.info.type_name not in ("json", "jsonb"):
            return self.dialect.exact_text(build.call("to_jsonb", column.sql), column.info)
        if staged_kind(column.info) in (Kind.TEXT, Kind.JSON, Kind.UUID):
            is_plain = column.info.type_name == "text" and not column.info.loose
            return column.sql if is_plain else self.dialect.exact_text(column.sql, column.info)
        return column.sql

    def sent(self, value: Sql, column: ColumnInfo) -> Sql:
        """The server prints a numeric several times as fast as ADBC does.

        Arrow's intervals are shorter than PostgreSQL's.
        """
        is_printed = column.kind is Kind.DECIMAL or staged_kind(column) is Kind.INTERVAL
        return self.dialect.as_text(value) if is_printed else value

    def batches(self, sql: str) -> Batches:
        with self._statement(sql) as statement:
            described = statement.execute_schema()
            schema = pa.Schema._import_from_c(described.address)
            if packing := Packing.of(schema) if self._packs_texts else None:
                statement.set_sql_query(self.dialect.render(packing.query(sql)))
            stream, _count = statement.execute_query()
            with AdbcRecordBatchReader._import_from_c(stream.address) as reader:
                arriving = iter(reader)  # It closes the stream, so there can be no second.
                try:
                    yield empty_batch(schema)
                    yield from map(packing.unpacked, arriving) if packing else arriving
                except ReadAgainError:
                    self._packs_texts = False
                    deque(arriving, maxlen=0)  # To cancel it would be to lose the snapshot.
                    raise
                except GeneratorExit:
                    self._reader.cancel()
                    raise

    def incoming(self, arrived: str, column: ColumnInfo, zone: ZoneInfo) -> str:
        if staged_kind(column) is Kind.INTERVAL:
            return from_text(f"replace({arrived}, '+', '')", column)
        if column.kind is Kind.DATE:
            days = f"({arrived} - DATE '1970-01-01')"
            return _with_infinities(arrived, days, _LOWEST_DAY)
        if column.kind in (Kind.TIMESTAMP, Kind.INSTANT):
            return _with_infinities(arrived, f"epoch_us({arrived})", _LOWEST_MICROSECOND)
        return f"CAST({arrived} AS UUID)" if column.kind is Kind.UUID else arrived

    def digest_encoding(self) -> str:
        return self.connection.server_encoding

    def digest(self, values: Sequence[Column]) -> Sql:
        hashes = [self._hash(column, build.number(n)) for n, column in enumerate(values, 1)]
        return reduce(lambda one, other: exp.BitwiseXor(this=one, expression=other), hashes)

    def _hash(self, column: Column, seed: Sql) -> Sql:
        """Of its text, unless its type has a hash that takes in every bit, which is quicker.

        Those of rows, times and exact numbers do not: one of them takes -5 for 5.
        """
        value, kind = column.sql, column.info.kind
        written = self.dialect.exact_text(value, column.info)
        hashed = build.call("hashtextextended", written, seed)
        if kind is Kind.UUID:
            hashed = build.call("uuid_hash_extended", value, seed)
        elif kind is Kind.DATE:
            days = exp.Sub(this=value, expression=build.cast(build.text("2000-01-01"), "DATE"))
            is_finite = build.call("isfinite", value)
            hashed = build.when(is_finite, build.call("hashint4extended", days, seed), hashed)
        elif kind is Kind.FLOAT:  # The hash of a zero is the seed, as that of NULL is here.
            double = self.dialect.as_double(written) if self.is_single(column.info) else value
            is_not_zero = value.neq(0)
            hashed = build.when(is_not_zero, build.call("hashfloat8extended", double, seed), hashed)
        return exp.Coalesce(this=hashed, expressions=[seed])

    def among(self, column: Column, listed: Sequence[str]) -> Sql:
        joined = "\0".join(listed).replace("\\", "\\\\").replace('"', '\\"')
        array = build.text('{"' + joined.replace("\0", '","') + '"}')  # No text holds a zero byte.
        if column.info.kind is Kind.INTEGER:  # The other side's keys may be wider.
            array = build.cast(array, "BIGINT[]")
        value = column.sql if column.info.kind is Kind.UUID else self.outgoing(column)
        return build.compare(value, "=", exp.Any(this=exp.Paren(this=array)))

    def write(self, rows: Loaded, table: TableName, *, replace: bool) -> None:
        most = self.catalogue.max_name_bytes
        for held in rows.columns:
            if most and len(held.name.encode()) > most:
                cut = _(
                    "PostgreSQL would cut the name '{name}' to {most} bytes. Rename the column."
                )
                raise CheckError(cut.format(name=held.name, most=most))
        name = self.catalogue.relation(table)
        cells = [
            f"'\\x' || {held.as_text}" if held.kind is Kind.BINARY else held.as_text
            for held in rows.columns
        ]
        try:
            with (
                psycopg.connect(self.connection.conninfo, prepare_threshold=None) as connection,
                self.connection.watchdog.watching(connection.cancel_safe),
                connection.cursor() as cursor,
            ):
                try:
                    cursor.execute(self.connection.local_settings.encode())
                    if replace:
                        cursor.execute(self.drop(name).encode())
                    cursor.execute(self.create(name, rows).encode())
                    with cursor.copy(
                        f"COPY {self.dialect.render(name)} FROM STDIN".encode()
                    ) as copy:
                        for row in rows.each(cells):
                            copy.write_row(row)
                except psycopg.Error as error:
                    raise query_error(error, connection.broken) from None
        except psycopg.Error as error:
            raise query_error(error, is_broken=True) from None

    def column_type(self, held: Held) -> str:
        if held.kind is Kind.DECIMAL and held.type == "VARCHAR":
            return "numeric"
        narrow = {"SMALLINT": "smallint", "INTEGER": "integer", "FLOAT": "real"}
        return narrow.get(held.type) or super().column_type(held)

    @cached_property
    def _reader(self) -> adbc.AdbcConnection:
        """A second connection, all of whose work is one transaction."""
        main = self.connection
        try:
            if main.arrow_database is None:
                main.arrow_database = adbc_driver_postgresql.connect(main.conninfo)
            connection: adbc.AdbcConnection = self._opened.enter_context(
                adbc.AdbcConnection(main.arrow_database)
            )
            for sql in (_BEGIN, main.local_settings):
                _run(connection, sql)
            # A pooler would throw away a server connection that is left in a transaction.
            self._opened.callback(_run, connection, "ROLLBACK")
        except adbc.Error as error:
            raise SourceUnavailableError(
                _("Cannot connect: {reason}").format(reason=_reason(error))
            ) from None
        return connection

    @contextmanager
    def _statement(self, sql: str) -> Iterator[adbc.AdbcStatement]:
        with self.connection.watchdog.watching(self._reader.cancel):
            try:
                with closing(adbc.AdbcStatement(self._reader)) as statement:
                    statement.set_options(**{_BATCH_SIZE: str(_BATCH_BYTES)})
                    statement.set_sql_query(sql)
                    yield statement
            except (adbc.Error, OSError) as error:
                raise self._explained(error) from None

    def _explained(self, error: Exception) -> CheckError:
        try:
            kind = psycopg.errors.lookup(getattr(error, "sqlstate", None) or "")
        except KeyError:
            kind = psycopg.OperationalError
        try:
            _run(self._reader, "ROLLBACK")
        except adbc.Error:
            return query_error(kind(_reason(error)), is_broken=True)
        return query_error(kind(_reason(error)), is_broken=False)


def _run(connection: adbc.AdbcConnection, sql: str) -> None:
    with adbc.AdbcStatement(connection) as statement:
        statement.set_sql_query(sql)
        statement.execute_update()


def _reason(error: Exception) -> str:
    return re.split(r"(?:ERROR|FATAL): +|\[libpq\] ", str(error).splitlines()[0])[-1]


def _with_infinities(value: str, number: str, lowest: int) -> str:
    return (
        f"CASE {number} WHEN {lowest - 1} THEN 'infinity' "
        f"WHEN {lowest} THEN '-infinity' ELSE {value} END"
    )
