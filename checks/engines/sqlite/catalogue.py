"""What SQLite knows of its tables."""

import re

from checks.base.columns import ColumnInfo, Kind
from checks.engines.catalogue import Catalogue, TableName
from checks.engines.sqlite.connection import SQLiteConnection
from checks.sql import build
from checks.sql.build import Sql

# The first that is found in a declared type decides, as it does for SQLite's own affinity.
_KINDS = {
    "INT": Kind.INTEGER,
    "CHAR|CLOB|TEXT": Kind.TEXT,
    "REAL|FLOA|DOUB": Kind.FLOAT,
    "BOOL": Kind.BOOLEAN,
    "DATETIME|TIMESTAMP": Kind.TIMESTAMP,
    "DATE": Kind.DATE,
    r"^TIME(\(|$)": Kind.TIME,
    "NUM|DEC": Kind.DECIMAL,
    "BLOB": Kind.BINARY,
}
_STORED_KINDS = {"integer": Kind.DECIMAL, "real": Kind.DECIMAL, "blob": Kind.BINARY}


class SQLiteCatalogue(Catalogue):
    connection: SQLiteConnection
    is_unindexed = True

    def all_schemas(self) -> list[str]:
        self.connection.execute("PRAGMA schema_version")  # Fails if the file is no database.
        return ["main"]

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        which = f" AND name = {self.dialect.quoted(name)} COLLATE NOCASE" if name else ""
        sql = f"SELECT name FROM sqlite_master WHERE type IN ('table', 'view'){which}"
        return sorted(each for each in self.first_column(sql) if not each.startswith("sqlite_"))

    def views(self, schema: str) -> dict[str, str]:
        rows = self.connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'view'")
        return {name: sql or "" for name, sql in rows}

    def search_path(self) -> list[str]:
        return ["main"]

    def columns(self, table: TableName) -> list[ColumnInfo]:
        schema, name = (self.dialect.quoted(part) for part in (table.schema, table.name))
        declared = self.connection.execute(
            f"SELECT name, type FROM pragma_table_xinfo({name}, {schema})"
        )
        is_plain_table = table.schema == "main" and self.connection.execute(
            f"SELECT 1 FROM sqlite_master WHERE name = {name} AND type = 'table' "
            "AND sql NOT LIKE '%COLLATE%'"
        )
        return [self._column(table, *row, loose=not is_plain_table) for row in declared]

    def query_columns(self, query: Sql) -> list[ColumnInfo]:
        self.connection.execute(f"CREATE TEMP VIEW described AS {self.dialect.render(query)}")
        try:
            return self.columns(TableName("temp", "described"))
        finally:
            self.connection.execute("DROP VIEW temp.described")

    def _column(self, table: TableName, name: str, declared: str, *, loose: bool) -> ColumnInfo:
        kind = next((k for key, k in _KINDS.items() if re.search(key, declared.upper())), None)
        if kind is Kind.INTEGER:  # It can hold 1.5 all the same.
            return ColumnInfo(name, Kind.DECIMAL, declared)
        if kind is None:
            value = build.column(table.name, name)
            filled = build.negate(build.is_null(value))
            first = build.select([build.call("typeof", value)], self.relation(table), filled)
            stored = self.fetch(first.limit(1))
            if not stored:
                return ColumnInfo(
                    name, Kind.TEXT, declared or Kind.TEXT.value, loose=loose, is_blank=True
                )
            kind = _STORED_KINDS.get(stored[0][0], Kind.TEXT)
            loose = True  # Nothing makes text of the numbers in its other rows.
        return ColumnInfo(name, kind, declared or kind.value, loose=loose and kind is Kind.TEXT)
