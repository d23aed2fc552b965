"""What Hive or Spark knows of its tables."""

import re
from itertools import takewhile
from typing import TYPE_CHECKING
from urllib.parse import unquote

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind, declared_scale
from checks.base.errors import unless_refused
from checks.engines.catalogue import PUNCTUATION, Catalogue, TableName
from checks.sql import build
from checks.sql.build import Sql

if TYPE_CHECKING:
    from checks.engines.hive.connection import HiveConnection
    from checks.engines.hive.dialect import HiveDialect

_KINDS = {
    **dict.fromkeys(["tinyint", "smallint", "int", "bigint"], Kind.INTEGER),
    **dict.fromkeys(["float", "double"], Kind.FLOAT),
    **dict.fromkeys(["string", "varchar", "char"], Kind.TEXT),
    **dict.fromkeys(["timestamp", "timestamp_ntz"], Kind.TIMESTAMP),
    **dict.fromkeys(["map", "struct"], Kind.STRUCT),
    **dict.fromkeys(["interval_day_time", "interval"], Kind.INTERVAL),
    "array": Kind.ARRAY,
    "binary": Kind.BINARY,
    "decimal": Kind.DECIMAL,
    "boolean": Kind.BOOLEAN,
    "date": Kind.DATE,
}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class HiveCatalogue(Catalogue):
    connection: "HiveConnection"
    dialect: "HiveDialect"
    max_name_bytes = 128
    system_schemas = frozenset({"information_schema", "sys"})
    wants_partition_filter = True

    @property
    def database_name(self) -> str:
        return "spark_catalog" if self.connection.is_spark else "hive"

    def all_schemas(self) -> list[str]:
        return sorted(row[0].strip("`") for row in self.connection.execute("SHOW DATABASES"))

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        pattern = PUNCTUATION.sub("." if self.dialect.is_spark else "_", name)
        which = f" LIKE {self.dialect.quoted(pattern)}" if name else ""
        return sorted(self._shown(f"TABLES IN {self.named(schema)}{which}"))

    def views(self, schema: str) -> dict[str, str]:
        names = self._shown(f"VIEWS IN {self.named(schema)}")
        return {name: self._definition(self.named(schema, name)) for name in names}

    def _shown(self, what: str) -> list[str]:
        """Spark gives the schema, the name, and whether it is temporary."""
        rows = self.connection.execute(f"SHOW {what}")
        return [row[0] if len(row) == 1 else row[1] for row in rows if not any(row[2:3])]

    def _definition(self, view: str) -> str:
        with unless_refused():
            return "\n".join(self.first_column(f"SHOW CREATE TABLE {view}"))
        return ""

    def search_path(self) -> list[str]:
        return [self.source.address.database.lower() or "default"]

    def columns(self, table: TableName) -> list[ColumnInfo]:
        return [column_of(*row) for row in takewhile(_is_column, self._describe(table))]

    def query_columns(self, query: Sql) -> list[ColumnInfo]:
        empty = build.select([exp.Star()], build.subquery(query, "data")).limit(0, copy=False)
        described = self.connection.describe(self.dialect.render(empty))
        # Hive puts the table's name first. A result does not tell its collation.
        return [
            column_of(
                name if self.connection.is_spark else name.removeprefix("data."),
                type_code.removesuffix("_TYPE").lower(),
                "",
                loose=True,
            )
            for name, type_code, *_rest in described
        ]

    def partition_columns(self, table: TableName) -> list[str]:
        rows = self._describe(table)
        headings = [name for name, _type, _comment in rows]
        if "# Partition Information" not in headings:
            return []
        below = rows[headings.index("# Partition Information") + 2 :]
        below = below if _is_column(below[0]) else below[1:]  # Hive 2 leaves a blank line.
        return [name for name, _type, _comment in takewhile(_is_column, below)]

    def partition_values(self, table: TableName) -> list[dict[str, str | None]]:
        if not self.partition_columns(table):
            return []
        with unless_refused():  # Delta and Iceberg keep their partitions out of the metastore.
            paths = self.connection.execute(f"SHOW PARTITIONS {self.full_name(table)}")
            return [partition_of(path) for (path,) in paths]
        return []

    def _describe(self, table: TableName) -> list[tuple[str, str, str]]:
        rows = self.connection.execute(f"DESCRIBE {self.full_name(table)}")
        cells = (row[:3] for row in rows)  # Databricks says that it may add columns.
        return [(name.rstrip(), (kind or "").strip(), note or "") for name, kind, note in cells]


def _is_column(row: tuple[str, str, str]) -> bool:
    """Headings and blank lines have no type."""
    return bool(row[1])


def column_of(name: str, type_name: str, comment: str, loose: bool = False) -> ColumnInfo:
    kind = _KINDS.get(
        re.split(r"[(<]| (?:collate|day|hour|minute|second)", type_name)[0], Kind.OTHER
    )
    loose = kind is Kind.TEXT and (loose or type_name.startswith("char") or "collate" in type_name)
    comment = "" if comment == "from deserializer" else comment.strip()
    return ColumnInfo(name, kind, type_name, comment, declared_scale(type_name), loose)


def partition_of(path: str) -> dict[str, str | None]:
    steps = (map(unquote, step.split("=", 1)) for step in path.split("/"))
    return {name: None if value == _NULL_PARTITION else value for name, value in steps}
