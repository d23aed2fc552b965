"""What ClickHouse knows of its tables, and what users' SQL may do there."""

import re
from collections.abc import Sequence
from functools import cached_property

from checks.base.columns import ColumnInfo, Kind, declared_scale
from checks.base.errors import CheckError
from checks.engines.catalogue import Catalogue, TableName
from checks.engines.clickhouse import user_sql
from checks.engines.clickhouse.connection import ClickHouseConnection
from checks.engines.clickhouse.settings import CHANGED
from checks.engines.statistics import Statistics, sampled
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


class ClickHouseCatalogue(Catalogue):
    connection: ClickHouseConnection
    system_schemas = frozenset({"information_schema", "INFORMATION_SCHEMA", "system"})

    @cached_property
    def database_name(self) -> str:
        given = self.source.address.database
        return given or str(self.connection.execute("SELECT currentDatabase()")[0][0])

    def all_schemas(self) -> list[str]:
        return self.first_column("SELECT name FROM system.databases ORDER BY name")

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        test = f"name = {self.dialect.quoted(name)}" if name else "1"
        return self.first_column(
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
        return self.first_column(
            f"SELECT name FROM system.columns WHERE database = {self.dialect.quoted(table.schema)} "
            f"AND table = {self.dialect.quoted(table.name)} AND is_in_partition_key "
            "ORDER BY position"
        )

    def statistics(self, table: TableName, columns: Sequence[ColumnInfo]) -> Statistics:
        rows = int(self._fact(table, "total_rows") or 0)
        return Statistics(rows or None, sampled(self.relation(table), columns, rows, self.fetch))

    def render_standalone(self, query: Sql) -> str:
        settings = ", ".join(f"{name} = {value}" for name, value in CHANGED.items())
        return f"SELECT * FROM ({self.dialect.render(query)}) SETTINGS {settings}"

    def allows_function(self, function: str) -> bool:
        return user_sql.is_pure(function) or super().allows_function(function)

    def check_user_sql(self, tree: Sql) -> None:
        user_sql.check(tree)

    def _fact(self, table: TableName, column: str) -> str:
        found = self.first_column(
            f"SELECT {column} FROM system.tables WHERE name = {self.dialect.quoted(table.name)} "
            f"AND database = {self.dialect.quoted(table.schema)}"
        )
        return str(next(iter(found), None) or "")


def _column(name: str, type_name: str, comment: str) -> ColumnInfo:
    type_name = re.sub(r"\n *", " ", re.sub(r"\(\n *", "(", type_name))
    while wrapped := _WRAPPER.fullmatch(type_name):
        type_name = wrapped[1]
    kind = next((k for types, k in _KINDS.items() if re.fullmatch(types, type_name)), Kind.OTHER)
    return ColumnInfo(
        name,
        kind,
        type_name,
        comment,
        declared_scale(type_name),
        type_name.startswith("FixedString"),
    )
