"""What MySQL knows of its tables."""

import re
from typing import Any

from pymysql.constants import FIELD_TYPE
from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind, declared_scale
from checks.engines.catalogue import PUNCTUATION, Catalogue, TableName
from checks.engines.mysql.connection import MySQLConnection
from checks.sql import build
from checks.sql.build import Sql

_KINDS = {
    "tinyint smallint mediumint int bigint year bit": Kind.INTEGER,
    "decimal": Kind.DECIMAL,
    "float double": Kind.FLOAT,
    "char varchar tinytext text mediumtext longtext set": Kind.TEXT,
    "enum": Kind.ENUM,
    "binary varbinary tinyblob blob mediumblob longblob": Kind.BINARY,
    "json": Kind.JSON,
    "inet4 inet6": Kind.INET,
    "date": Kind.DATE,
    "time": Kind.TIME,
    "datetime": Kind.TIMESTAMP,
    "timestamp": Kind.INSTANT,
    "uuid": Kind.UUID,
}
_RESULT_TYPES = {
    FIELD_TYPE.TINY: "tinyint",
    FIELD_TYPE.SHORT: "smallint",
    FIELD_TYPE.INT24: "mediumint",
    FIELD_TYPE.LONG: "int",
    FIELD_TYPE.LONGLONG: "bigint",
    FIELD_TYPE.YEAR: "year",
    FIELD_TYPE.BIT: "bit",
    FIELD_TYPE.NEWDECIMAL: "decimal",
    FIELD_TYPE.FLOAT: "float",
    FIELD_TYPE.DOUBLE: "double",
    FIELD_TYPE.DATE: "date",
    FIELD_TYPE.TIME: "time",
    FIELD_TYPE.DATETIME: "datetime",
    FIELD_TYPE.TIMESTAMP: "timestamp",
    FIELD_TYPE.JSON: "json",
}
_BINARY_CHARACTER_SET = 63


class MySQLCatalogue(Catalogue):
    connection: MySQLConnection
    max_name_bytes = 64
    system_schemas = frozenset({"information_schema", "mysql", "performance_schema", "sys"})

    def all_schemas(self) -> list[str]:
        return sorted(self.first_column("SHOW DATABASES"))

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        if name and self._has(schema, name):
            return [name]
        which = f" LIKE {self.dialect.quoted(PUNCTUATION.sub('_', name))}" if name else ""
        rows = self.connection.execute(f"SHOW FULL TABLES FROM {self.named(schema)}{which}")
        return sorted(table for table, kind in rows if kind != "SEQUENCE")

    def _has(self, schema: str, name: str) -> bool:
        """SHOW goes through every table of the schema, and this does not."""
        rows = self.connection.execute(
            "SELECT table_schema, table_name FROM information_schema.tables "
            f"WHERE table_schema = {self.dialect.quoted(schema)} "
            f"AND table_name = {self.dialect.quoted(name)} AND table_type <> 'SEQUENCE'"
        )
        return (schema, name) in map(tuple, rows)

    def views(self, schema: str) -> dict[str, str]:
        rows = self.connection.execute(
            "SELECT table_schema, table_name, view_definition FROM information_schema.views "
            f"WHERE table_schema = {self.dialect.quoted(schema)}"
        )
        return {name: sql or "" for owner, name, sql in rows if owner == schema}

    def search_path(self) -> list[str]:
        return [self.database_name]

    def columns(self, table: TableName) -> list[ColumnInfo]:
        rows = self.connection.execute(f"SHOW FULL COLUMNS FROM {self.full_name(table)}")
        return [_column(name, type_name, comment) for name, type_name, *_rest, comment in rows]

    def query_columns(self, query: Sql) -> list[ColumnInfo]:
        empty = build.select([exp.Star()], build.subquery(query, "data")).limit(0, copy=False)
        fields = self.connection.describe(self.dialect.render(empty))
        return [_column(field.name, _result_type(field), "") for field in fields]

    def partition_columns(self, table: TableName) -> list[str]:
        rows = self.connection.execute(
            "SELECT partition_expression FROM information_schema.partitions "
            f"WHERE table_schema = {self.dialect.quoted(table.schema)} "
            f"AND table_name = {self.dialect.quoted(table.name)} "
            "AND partition_method REGEXP '^(RANGE|LIST)' LIMIT 1"
        )
        names = re.findall("`((?:[^`]|``)+)`", rows[0][0]) if rows else []
        return [name.replace("``", "`") for name in dict.fromkeys(names)]


def _column(name: str, type_name: str, comment: str) -> ColumnInfo:
    word = re.split(r"\W", type_name)[0]
    kind = next((kind for words, kind in _KINDS.items() if word in words.split()), Kind.OTHER)
    return ColumnInfo(
        name,
        kind,
        type_name,
        comment,
        scale=declared_scale(type_name),
        loose=kind is Kind.TEXT,
        takes_booleans=type_name in ("tinyint(1)", "bit(1)"),
    )


def _result_type(field: Any) -> str:
    other = "blob" if field.charsetnr == _BINARY_CHARACTER_SET else "text"
    name = _RESULT_TYPES.get(field.type_code, other)
    return f"{name}(1)" if name in ("tinyint", "bit") and field.length == 1 else name
