"""Bulk transfer: how many rows leave an engine for staging, and enter it from there."""

from collections.abc import Generator, Sequence
from contextlib import closing
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from secrets import token_hex
from typing import ClassVar, Protocol
from zoneinfo import ZoneInfo

import pyarrow as pa
from sqlglot import exp

from checks.base.columns import TEMPORAL, ColumnInfo, Kind
from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.catalogue import TableName
from checks.engines.engine import Engine
from checks.engines.staging.database import Held, Loaded, Staging, or_fail
from checks.engines.staging.kinds import (
    LENGTHS,
    MAX_DIGITS,
    TYPE_NAMES,
    declared_digits,
    staged_kind,
)
from checks.sql import build
from checks.sql.build import Sql

Batches = Generator[pa.RecordBatch]

BATCH_ROWS = 50_000
UTC = ZoneInfo("UTC")


class ReadAgainError(Exception):
    """The batches so far are void. Asked again, the transfer reads them in a surer way."""


class Column(Protocol):
    """What a transfer needs of a table's column."""

    @property
    def info(self) -> ColumnInfo: ...

    @property
    def sql(self) -> Sql: ...


class BulkTransfer:
    """As it stands, it reads through the connection, with values as text, and cannot write.

    An engine overrides what it can do faster, or what its driver would get wrong.
    """

    # Whether two of its own tables are compared in its SQL, so that only differing rows travel.
    compares_in_source: ClassVar[bool] = False
    # How the names of its four-byte float types begin.
    single_types: ClassVar[tuple[str, ...]] = ()
    keeps_nanoseconds: ClassVar[bool] = False
    # How `create` declares columns, beyond the dialect's `stored_types`. Other kinds become text.
    column_types: ClassVar[dict[Kind, str]] = {}
    # What `digest` gives. None where rows cross no network, and a hash would save nothing.
    digest_type: ClassVar[Kind | None] = None
    # How many values `among` may be given.
    max_listed: ClassVar[int] = 10_000

    def __init__(self, engine: Engine) -> None:
        self.engine, self.dialect = engine, engine.dialect
        self.connection, self.catalogue = engine.connection, engine.catalogue

    def close(self) -> None:
        """End what `batches` opened."""

    # Out of the engine

    def outgoing(self, column: Column) -> Sql:
        """The form in which it travels. Only the very same values are equal in it."""
        kind = staged_kind(column.info)
        if kind is Kind.JSON:  # A driver might parse it.
            return self.dialect.exact_text(column.sql, column.info)
        is_text = kind in (Kind.TEXT, Kind.INET)
        return self.dialect.comparable(column.sql, column.info) if is_text else column.sql

    def sent(self, value: Sql, column: ColumnInfo) -> Sql:
        """A last conversion of the outgoing form, after any grouping and comparing."""
        return value

    def batches(self, sql: str) -> Batches:
        """The query's rows, a few at a time. Unless all is text, there is at least one batch."""
        with closing(self.connection.stream(sql, BATCH_ROWS)) as parts:
            for rows in parts:
                arrays = [_text_array(cells) for cells in zip(*rows, strict=True)]
                yield pa.RecordBatch.from_arrays(arrays, [f"c{n}" for n in range(len(arrays))])

    def incoming(self, arrived: str, column: ColumnInfo, zone: ZoneInfo) -> str:
        """Staging's SQL for the value. Numbers and times may stay text, to be typed later."""
        kind, text = staged_kind(column), f"CAST({arrived} AS VARCHAR)"
        if kind is Kind.BINARY:
            return f"unhex({text})"
        if kind not in TYPE_NAMES.keys() - TEMPORAL - LENGTHS:
            return text
        value = from_text(text, column)
        return f"CAST({value} AS FLOAT)" if kind is Kind.FLOAT and self.is_single(column) else value

    @property
    def folders(self) -> list[Path]:
        """Those that `shared_query` needs staging to read."""
        return []

    def shared_query(self, query: Sql, staging: Staging) -> str | None:
        """SQL with which staging can read the rows where they lie."""
        return None

    # Comparing within the engine

    def spelt(self, column: Column) -> Sql:
        """Text that is the same only for the same value."""
        prints_badly = column.info.kind in (Kind.FLOAT, Kind.INTEGER, Kind.INSTANT)
        value = self.outgoing(column) if prints_badly else column.sql
        return self.dialect.exact_text(value, column.info)

    def digest_encoding(self) -> str:
        """Of the texts that `digest` hashes. Servers of one kind and encoding hash alike."""
        return "UTF8"

    def digest(self, values: Sequence[Column]) -> Sql:
        """A hash of 64 bits or more of the values."""
        pieces = []
        for value in map(self.spelt, values):
            # Each follows its length, so that no two rows read alike.
            marked = exp.Concat(
                expressions=[exp.Length(this=value), build.text(":"), value], safe=True
            )
            pieces.append(exp.Coalesce(this=marked, expressions=[build.text("-")]))
        return self.hashed(exp.Concat(expressions=pieces))

    def hashed(self, text: Sql) -> Sql:
        return exp.MD5(this=text)

    def among(self, column: Column, listed: Sequence[str]) -> Sql:
        """Whether the outgoing form is one of these numbers, dates or texts."""
        is_number = staged_kind(column.info) is Kind.DECIMAL
        values = [
            self.dialect.literal(Decimal(each), column.info) if is_number else build.text(each)
            for each in listed
        ]
        return build.is_in(self.outgoing(column), values)

    def is_single(self, column: ColumnInfo) -> bool:
        """Whether it is a float of four bytes."""
        return column.type_name.lower().startswith(self.single_types)

    def holds_both(self, one: ColumnInfo, other: ColumnInfo) -> bool:
        """Whether the engine has an exact type for the values of both exact columns."""
        return True

    def is_too_long_to_group(self, key: Sql) -> Sql | None:
        """Whether the engine might take this text for another that starts the same."""
        return None

    # Into the engine

    def write(self, rows: Loaded, table: TableName, *, replace: bool) -> None:
        """Make the table, whole or not at all. Unless it replaces, it fails if there is one."""
        raise CheckError(
            _("Weir cannot write tables to {engine}.").format(engine=_(self.engine.label))
        )

    def add_part(self, rows: pa.Table, table: TableName, part: str) -> None:
        """Add a file to a table, as `key=value/name`, on an engine whose `names_are_paths`."""
        raise NotImplementedError

    def create(self, table: exp.Table, rows: Loaded) -> str:
        """The statement that makes an empty table for the rows."""
        columns = [
            exp.ColumnDef(
                this=build.name(self.dialect.new_name(held.name)),
                kind=exp.DataType(this=exp.DType.USERDEFINED, kind=self.column_type(held)),
            )
            for held in rows.columns
        ]
        create = exp.Create(kind="TABLE", this=exp.Schema(this=table, expressions=columns))
        return f"{self.dialect.render(create)} {self.dialect.table_options}"

    def drop(self, *tables: exp.Table) -> str:
        return self.dialect.render(exp.Drop(kind="TABLE", tables=list(tables), exists=True))

    def spare_name(self, table: TableName, word: str) -> exp.Table:
        """For a table beside this one that is being filled, or is about to be dropped."""
        name = TableName(table.schema, f"weir_{word}_{token_hex(6)}", catalog=table.catalog)
        return self.catalogue.relation(name)

    def column_type(self, held: Held) -> str:
        """Exact numbers that no decimal can hold stay text."""
        types = {Kind.BOOLEAN: "BOOLEAN", Kind.DATE: "DATE"}
        types |= self.dialect.stored_types | self.column_types
        if held.kind is not Kind.DECIMAL:
            return types.get(held.kind, types[Kind.TEXT])
        if found := declared_digits(held.type):
            return f"DECIMAL({sum(found)}, {found[1]})"
        if held.type in ("HUGEINT", "UHUGEINT", "UBIGINT"):
            return f"DECIMAL({MAX_DIGITS}, 0)"
        return types[Kind.TEXT if held.type == "VARCHAR" else Kind.INTEGER]


def empty_batch(schema: pa.Schema) -> pa.RecordBatch:
    """Made without Python's values, the mere mention of which makes Arrow import pandas."""
    return pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)


def from_text(arrived: str, column: ColumnInfo) -> str:
    kind = staged_kind(column)
    return or_fail(f"TRY_CAST({arrived} AS {TYPE_NAMES[kind]})", arrived, column.name, kind)


def _text_array(cells: Sequence[object]) -> pa.Array:
    kinds = set(map(type, cells))
    if kinds <= {str, type(None)}:
        return pa.array(cells, pa.string())
    return pa.array([None if cell is None else _text(cell) for cell in cells], pa.string())


def _text(cell: object) -> str:
    if isinstance(cell, float | Decimal):
        return f"{Decimal(str(cell)):f}"
    if isinstance(cell, timedelta):
        return f"{cell.days} days {cell.seconds} seconds {cell.microseconds} microseconds"
    return cell.hex() if isinstance(cell, bytes | bytearray | memoryview) else str(cell)
