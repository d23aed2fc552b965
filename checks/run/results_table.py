"""Appending a run's results to a table in a source, once however often it is tried."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from hashlib import sha256

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import CheckError, SourceError
from checks.base.language import _
from checks.engines import open_engine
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
    with closing(open_engine(replace(source, is_for_export=True))) as engine:
        if engine.names_are_paths:
            return _append_file(engine, table, rows)
        name, is_there = engine.catalogue.place_table(table)
        if not is_there:
            _create(engine, name)
        _check_columns(engine, name)
        return sum(
            _append(engine, name, rows[start : start + _ROWS_PER_STATEMENT])
            for start in range(0, len(rows), _ROWS_PER_STATEMENT)
        )


def _append_file(engine: Engine, typed: str, rows: Sequence[Cells]) -> int:
    """One Parquet file, named for its rows so that two exports of them make the same one."""
    import pyarrow as pa

    table, _is_there = engine.catalogue.place_table(f"{typed.rstrip('/')}/")
    if not rows:
        return 0
    day = f"finished_on={rows[0]['finished_at']:%Y-%m-%d}"
    try:
        of_the_day = engine.catalogue.find_typed(f"{table.name}{day}")
    except SourceError:
        raise
    except CheckError:  # It is the day's first.
        pass
    else:
        if not (rows := _missing(engine, of_the_day, rows)):
            return 0
    types = {Kind.INTEGER: pa.int64(), Kind.FLOAT: pa.float64(), Kind.TIMESTAMP: pa.timestamp("us")}
    schema = pa.schema({name: types.get(kind, pa.string()) for name, kind in COLUMNS.items()})
    name = sha256("".join(row[KEY] for row in rows).encode()).hexdigest()[:32]
    with closing(engine.bulk_transfer()) as transfer:
        transfer.add_part(pa.Table.from_pylist(list(rows), schema), table, f"{day}/{name}")
    return len(rows)


def _check_columns(engine: Engine, table: TableName) -> None:
    present = {column.name for column in engine.catalogue.columns(table)}
    if lacking := [name for name in COLUMNS if engine.dialect.new_name(name) not in present]:
        raise CheckError(
            _(
                "{table} is not a results table: it has no column {column}. Name a new table."
            ).format(table=table, column=lacking[0])
        )


def _create(engine: Engine, table: TableName) -> None:
    types = {name: engine.dialect.stored_types[kind] for name, kind in COLUMNS.items()}
    types[KEY] = engine.dialect.key_type or types[KEY]
    columns = [
        exp.ColumnDef(this=build.name(engine.dialect.new_name(name)), kind=build.type_named(spelt))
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
        if table.name not in engine.catalogue.all_tables(table.schema, table.name):
            raise


def _append(engine: Engine, table: TableName, rows: Sequence[Cells]) -> int:
    if not (missing := _missing(engine, table, rows)):
        return 0
    names = [build.name(engine.dialect.new_name(name)) for name in COLUMNS]
    into = exp.Schema(this=engine.catalogue.relation(table), expressions=names)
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
    key = build.column(table.name, engine.dialect.new_name(KEY))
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
