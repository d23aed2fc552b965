"""Appending a run's results to a table in a warehouse, once however often it is tried."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from decimal import Decimal

from sqlglot import exp

from checks.base.columns import ColumnInfo
from checks.base.errors import CheckError, SourceError
from checks.base.language import _
from checks.engines import engine_class, open_engine
from checks.engines.catalogue import TableName
from checks.engines.engine import Engine
from checks.engines.sources import Source
from checks.run.result_rows import COLUMNS, KEY, Cells
from checks.sql import build
from checks.sql.build import Sql

_ROWS_PER_STATEMENT = 100


def append_results(source: Source, table: str, rows: Sequence[Cells]) -> int:
    """Add the `result_rows` that the table lacks, and say how many. It is created if absent.

    After a CheckError it is safe to call again; a SourceUnavailableError says that it may help.
    """
    if not source.is_writable:
        raise CheckError(_("The source of the results table is not open for writing."))
    kind = engine_class(source.address.scheme)
    if kind.names_are_paths:
        raise CheckError(_("Results cannot be written to a folder. Use a database."))
    with closing(open_engine(replace(source, is_for_export=True))) as engine:
        name, is_there = engine.catalogue.place_table(table)
        if not is_there:
            _create(engine, name)
        _check_columns(engine, name)
        return sum(
            _append(engine, name, rows[start : start + _ROWS_PER_STATEMENT])
            for start in range(0, len(rows), _ROWS_PER_STATEMENT)
        )


def _check_columns(engine: Engine, table: TableName) -> None:
    present = {column.name for column in engine.catalogue.columns(table)}
    if lacking := [name for name in COLUMNS if name not in present]:
        raise CheckError(
            _(
                "{table} is not a results table: it has no column {column}. Name a new table."
            ).format(table=table, column=lacking[0])
        )


def _create(engine: Engine, table: TableName) -> None:
    types = {name: engine.dialect.stored_types[kind] for name, kind in COLUMNS.items()}
    types[KEY] = engine.dialect.key_type or types[KEY]
    columns = [
        exp.ColumnDef(this=build.name(name), kind=build.type_named(spelt))
        for name, spelt in types.items()
    ]
    schema = exp.Schema(this=engine.catalogue.relation(table), expressions=columns)
    create = exp.Create(kind="TABLE", exists=True, this=schema)
    try:
        engine.connection.execute(f"{engine.dialect.render(create)} {engine.dialect.table_options}")
    except SourceError:
        raise
    except CheckError:
        # Another export may have been quicker.
        if table.name not in engine.catalogue.all_tables(table.schema):
            raise


def _append(engine: Engine, table: TableName, rows: Sequence[Cells]) -> int:
    if not (missing := _missing(engine, table, rows)):
        return 0
    into = exp.Schema(
        this=engine.catalogue.relation(table), expressions=list(map(build.name, COLUMNS))
    )
    values = engine.dialect.rows_to_insert(
        [[_literal(engine, name, row[name]) for name in COLUMNS] for row in missing],
        [engine.dialect.stored_types[kind] for kind in COLUMNS.values()],
    )
    try:
        engine.connection.execute(engine.dialect.render(exp.Insert(this=into, expression=values)))
    except CheckError as error:
        # The key refuses rows that a second export of this run has added meanwhile.
        if isinstance(error, SourceError) or _missing(engine, table, missing):
            raise
        return 0
    return len(missing)


def _missing(engine: Engine, table: TableName, rows: Sequence[Cells]) -> list[Cells]:
    key = build.column(table.name, KEY)
    wanted = build.is_in(key, [build.text(row[KEY]) for row in rows])
    query = build.select([key], engine.catalogue.relation(table), wanted)
    found = {cell for (cell,) in engine.fetch(query)}
    return [row for row in rows if row[KEY] not in found]


def _literal(engine: Engine, name: str, cell: str | float | datetime | None) -> Sql:
    if cell is None:
        return exp.Null()
    if isinstance(cell, str):
        return build.text(cell.replace("\0", "\N{REPLACEMENT CHARACTER}"))
    kind = COLUMNS[name]
    value = cell if isinstance(cell, datetime) else Decimal(str(cell))
    return engine.dialect.literal(value, ColumnInfo(name, kind, engine.dialect.stored_types[kind]))
