"""What DuckDB knows of its tables."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.engines.catalogue import Catalogue, TableName
from checks.engines.connection import Row
from checks.engines.duckdb.connection import DuckDBConnection
from checks.engines.statistics import HAS_ENDS, Spread, Statistics
from checks.sql import build
from checks.sql.build import Sql

_KINDS = {
    r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER": Kind.INTEGER,
    r"DECIMAL\(\d+,(?P<scale>\d+)\)": Kind.DECIMAL,
    r"FLOAT|DOUBLE": Kind.FLOAT,
    r"VARCHAR": Kind.TEXT,
    r"BOOLEAN": Kind.BOOLEAN,
    r"DATE": Kind.DATE,
    r"TIME(_NS)?": Kind.TIME,
    r"TIMESTAMP(_S|_MS|_NS)?": Kind.TIMESTAMP,
    r"TIMESTAMP WITH TIME ZONE|TIMESTAMPTZ_NS": Kind.INSTANT,
    r"UUID": Kind.UUID,
    r"INTERVAL": Kind.INTERVAL,
    r"BLOB": Kind.BINARY,
    r"JSON": Kind.JSON,
    r"(?s).*\[\d*\]": Kind.ARRAY,
    r"(?s)ENUM\(.*": Kind.ENUM,
    r"(?s)(STRUCT|MAP)\(.*": Kind.STRUCT,
}
_TABLES = """(
    SELECT database_name, schema_name, table_name AS name FROM duckdb_tables()
    UNION ALL SELECT database_name, schema_name, view_name FROM duckdb_views()
)"""
_HAS_PLAIN_STATISTICS = (Kind.TEXT, Kind.INTEGER, Kind.DATE, Kind.BOOLEAN)


class DuckDBCatalogue(Catalogue):
    connection: DuckDBConnection
    system_schemas = frozenset({"information_schema", "pg_catalog"})
    is_unindexed = True

    @property
    def database_name(self) -> str:
        return str(self.connection.execute("SELECT current_database()")[0][0])

    def all_schemas(self) -> list[str]:
        return sorted(row[0] for row in self._catalogue("schema_name", "duckdb_schemas()"))

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        which = {"schema_name": schema} | ({"lower(name)": name.lower()} if name else {})
        return sorted(row[0] for row in self._catalogue("name", _TABLES, **which))

    def views(self, schema: str) -> dict[str, str]:
        rows = self._catalogue("view_name, sql", "duckdb_views()", schema_name=schema)
        return {name: sql or "" for name, sql in rows}

    def search_path(self) -> list[str]:
        return ["main"]

    def columns(self, table: TableName) -> list[ColumnInfo]:
        definition = self._about(table, "sql", "duckdb_tables()")
        if not definition:
            return self.query_columns(build.select([exp.Star()], self.relation(table)))
        # Only a table's definition tells of a collation.
        loose = " COLLATE " in definition[0][0]
        rows = self._about(table, "column_name, data_type, comment", "duckdb_columns()")
        return [_column(name, type_name, comment or "", loose) for name, type_name, comment in rows]

    def query_columns(self, query: Sql) -> list[ColumnInfo]:
        rows = self.connection.execute(f"DESCRIBE {self.dialect.render(query)}")
        return [_column(name, type_name, "", loose=True) for name, type_name, *_rest in rows]

    def statistics(self, table: TableName, columns: Sequence[ColumnInfo]) -> Statistics:
        size = self._about(table, "estimated_size", "duckdb_tables()")
        known = [column for column in columns if column.kind in _HAS_PLAIN_STATISTICS]
        if not size or not known:
            return Statistics()
        items = [build.call("stats", build.column(table.name, column.name)) for column in known]
        found = self.fetch(build.select(items, self.relation(table)).limit(1, copy=False))
        spreads = {
            column.name: Spread.between(
                each["approx_unique"],
                [each.get(end) for end in ("min", "max") if column.kind in HAS_ENDS],
            )
            for row in found
            for column, each in zip(known, row, strict=True)
            if "approx_unique" in each
        }
        return Statistics(size[0][0], spreads)

    def relation(self, table: TableName) -> exp.Table:
        relation = super().relation(table)
        # In sales.duckdb, a schema called sales is ambiguous without its database.
        if self.connection.path.name.split(".")[0].lower() == table.schema.lower():
            relation.set("catalog", build.name(self.database_name))
        return relation

    def _about(self, table: TableName, items: str, function: str) -> list[Row]:
        """The function goes through every table, so runs that share a list share one call."""
        if table.schema not in self._tables or self.source.is_for_export:
            return self._catalogue(items, function, schema_name=table.schema, table_name=table.name)
        # A file that is open for reading cannot change, and writing to it opens it anew.
        key = self.connection.driver, table.schema, items
        if key not in self._by_table:
            rows = self._catalogue(f"table_name, {items}", function, schema_name=table.schema)
            self._by_table[key] = defaultdict(list)
            for name, *row in rows:
                self._by_table[key][name].append(row)
        return self._by_table[key][table.name]

    @cached_property
    def _by_table(self) -> dict[object, defaultdict[str, list[Row]]]:
        return {}

    def _catalogue(self, items: str, function: str, **equal: str) -> list[Row]:
        tests = "".join(
            f" AND {name} = {self.dialect.quoted(value)}" for name, value in equal.items()
        )
        return self.connection.execute(
            f"SELECT {items} FROM {function} WHERE database_name = current_database(){tests}"
        )


def _column(name: str, type_name: str, comment: str, loose: bool) -> ColumnInfo:
    for pattern, kind in _KINDS.items():
        if found := re.fullmatch(pattern, type_name):
            scale = int(found["scale"]) if kind is Kind.DECIMAL else None
            return ColumnInfo(name, kind, type_name, comment, scale, loose and kind is Kind.TEXT)
    return ColumnInfo(name, Kind.OTHER, type_name, comment)
