"""What ClickHouse knows of its tables, and what users' SQL may do there."""

import re
from collections.abc import Sequence
from functools import cached_property

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import CheckError
from checks.engines.catalogue import Catalogue, TableName
from checks.engines.clickhouse import user_sql
from checks.engines.clickhouse.connection import ClickHouseConnection
from checks.engines.clickhouse.settings import CHANGED
from checks.engines.statistics import Spread, Statistics
from checks.sql import build
from checks.sql.build import Sql

_KINDS = {
    r"U?Int\d+": Kind.INTEGER,
    r"Decimal.*": Kind.DECIMAL,
    r"B?Float\d+": Kind.FLOAT,
    r"String|FixedString.*": Kind.TEXT,
    r"Enum.*": Kind.ENUM,
    r"Bool": Kind.BOOLEAN,
    r"Date(32)?": Kind.DATE,
    r"DateTime.*": Kind.INSTANT,
    r"UUID": Kind.UUID,
    r"IPv[46]": Kind.INET,
    r"JSON.*": Kind.JSON,
    r"(Array|Nested).*": Kind.ARRAY,
    r"(Map|Tuple).*": Kind.STRUCT,
}
# Types that hold the values of the type inside them.
_WRAPPER = re.compile(r"(?:Nullable\(|LowCardinality\(|SimpleAggregateFunction\(\w+, )(.*)\)", re.S)
# Table engines that show every row as it is to be counted, with or without FINAL.
_PLAIN_ENGINES = re.compile(r"(Replicated|Shared)?MergeTree|Memory|\w*Log")
_SAMPLE_ROWS = 20_000


class ClickHouseCatalogue(Catalogue):
    connection: ClickHouseConnection
    system_schemas = frozenset({"information_schema", "INFORMATION_SCHEMA", "system"})

    @cached_property
    def database_name(self) -> str:
        given = self.source.address.database
        return given or str(self.connection.execute("SELECT currentDatabase()")[0][0])

    def all_schemas(self) -> list[str]:
        return self._names("SELECT name FROM system.databases ORDER BY name")

    def all_tables(self, schema: str) -> list[str]:
        return self._tables_where(schema, "1")

    def has_table(self, schema: str, name: str) -> bool:
        return name in self._tables_where(schema, f"name = {self.dialect.quoted(name)}")

    def _tables_where(self, schema: str, test: str) -> list[str]:
        return self._names(
            f"SELECT name FROM system.tables WHERE database = {self.dialect.quoted(schema)} "
            f"AND NOT startsWith(name, '.inner') AND {test} ORDER BY name"
        )

    def views(self, schema: str) -> dict[str, str]:
        rows = self.connection.execute(
            "SELECT name, as_select FROM system.tables "
            "WHERE engine IN ('View', 'MaterializedView') "
            f"AND database = {self.dialect.quoted(schema)}"
        )
        return {name: sql or "" for name, sql in rows}

    def search_path(self) -> list[str]:
        return [self.database_name]

    def find_table(self, *parts: str) -> TableName:
        table = super().find_table(*parts)
        if "final" in self.connection.locked and not _PLAIN_ENGINES.fullmatch(
            self._fact(table, "engine")
        ):
            raise CheckError(self.connection.needs("final"))
        return table

    def columns(self, table: TableName) -> list[ColumnInfo]:
        rows = self.connection.execute(f"DESCRIBE TABLE {self.full_name(table)}")
        return [_column(row[0], row[1], row[4]) for row in rows if row[2] != "EPHEMERAL"]

    def query_columns(self, query: Sql) -> list[ColumnInfo]:
        rows = self.connection.execute(f"DESCRIBE ({self.dialect.render(query)})")
        return [_column(row[0], row[1], "") for row in rows]

    def partition_columns(self, table: TableName) -> list[str]:
        return self._names(
            f"SELECT name FROM system.columns WHERE database = {self.dialect.quoted(table.schema)} "
            f"AND table = {self.dialect.quoted(table.name)} AND is_in_partition_key "
            "ORDER BY position"
        )

    def statistics(self, table: TableName, columns: Sequence[ColumnInfo]) -> Statistics:
        """It keeps none on columns, so they are guessed from the first rows of a long table."""
        rows = int(self._fact(table, "total_rows") or 0)
        if rows < 10 * _SAMPLE_ROWS:
            return Statistics(rows or None)
        values = [build.column(table.name, column.name) for column in columns]
        first = build.select(values, self.relation(table)).limit(_SAMPLE_ROWS, copy=False)
        items = [
            build.call(function, value)
            if function == "uniq" or column.kind in (Kind.INTEGER, Kind.DATE)
            else exp.Null()
            for column, value in zip(columns, values, strict=True)
            for function in ("uniq", "min", "max")
        ]
        (cells,) = self.fetch(build.select(items, build.subquery(first, table.name)))
        return Statistics(
            rows,
            {column.name: _spread(rows, *cells[3 * n :][:3]) for n, column in enumerate(columns)},
        )

    def render_standalone(self, query: Sql) -> str:
        settings = ", ".join(f"{name} = {value}" for name, value in CHANGED.items())
        return f"SELECT * FROM ({self.dialect.render(query)}) SETTINGS {settings}"

    def allows_function(self, function: str) -> bool:
        return user_sql.is_pure(function) or super().allows_function(function)

    def check_user_sql(self, tree: Sql) -> None:
        user_sql.check(tree)

    def _fact(self, table: TableName, column: str) -> str:
        found = self._names(
            f"SELECT {column} FROM system.tables WHERE name = {self.dialect.quoted(table.name)} "
            f"AND database = {self.dialect.quoted(table.schema)}"
        )
        return str(next(iter(found), None) or "")

    def _names(self, sql: str) -> list[str]:
        return [row[0] for row in self.connection.execute(sql)]


def _column(name: str, type_name: str, comment: str) -> ColumnInfo:
    type_name = re.sub(r"\n *", " ", re.sub(r"\(\n *", "(", type_name))
    while wrapped := _WRAPPER.fullmatch(type_name):
        type_name = wrapped[1]
    kind = next((k for types, k in _KINDS.items() if re.fullmatch(types, type_name)), Kind.OTHER)
    decimal = re.fullmatch(r"Decimal\(\d+, (\d+)\)", type_name)
    scale = int(decimal[1]) if decimal else None
    return ColumnInfo(name, kind, type_name, comment, scale, type_name.startswith("FixedString"))


def _spread(rows: int, distinct: int | None, low: object, high: object) -> Spread:
    """A column that has not run out of values in the sample is taken to go on as it began."""
    has_few = (distinct or 0) <= _SAMPLE_ROWS // 20
    if not has_few and isinstance(low, int) and isinstance(high, int):
        high = low + (high - low) * rows // _SAMPLE_ROWS
    return Spread((distinct or 0) if has_few else rows, low, high)  # type: ignore[arg-type]
