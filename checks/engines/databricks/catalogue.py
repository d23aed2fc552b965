"""What Databricks knows of its tables, in Unity Catalog or in a Hive metastore."""

from dataclasses import replace
from functools import cached_property

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import unless_refused
from checks.engines.catalogue import Catalogue, TableName
from checks.engines.databricks.connection import DatabricksConnection
from checks.engines.hive.catalogue import HiveCatalogue, column_of, partition_of
from checks.sql import build
from checks.sql.build import Sql

_KINDS = {"timestamp": Kind.INSTANT, "variant": Kind.JSON}


class DatabricksCatalogue(HiveCatalogue):
    connection: DatabricksConnection  # type: ignore[assignment]
    max_name_bytes = 255
    system_schemas = frozenset({"information_schema"})

    @property
    def database_name(self) -> str:
        return self.catalog or self._current_catalog

    def other_catalog(self, name: str) -> Catalogue | None:
        if name.lower() not in {row[0] for row in self.connection.execute("SHOW CATALOGS")}:
            return None
        is_own = name.lower() == self.database_name
        return DatabricksCatalogue(self.connection, self.dialect, "" if is_own else name.lower())

    def all_schemas(self) -> list[str]:
        rows = self.connection.execute(f"SHOW SCHEMAS IN {self.named()}")
        return sorted(row[0].strip("`") for row in rows)

    def search_path(self) -> list[str]:
        return [self.connection.settings.default_schema.lower() or "default"]

    def columns(self, table: TableName) -> list[ColumnInfo]:
        return list(map(_with_own_kind, super().columns(table)))

    def query_columns(self, query: Sql) -> list[ColumnInfo]:
        whole = self.dialect.render(build.select([exp.Star()], build.subquery(query, "data")))
        rows = self.connection.execute(f"DESCRIBE QUERY {whole}")
        return [_with_own_kind(column_of(name, type_name, "")) for name, type_name, _note in rows]

    def partition_values(self, table: TableName) -> list[dict[str, str | None]]:
        """A Delta table's come in a column for each key, and any other's as paths."""
        if not (keys := self.partition_columns(table)):
            return []
        with unless_refused():
            names, rows = self.connection.with_names(f"SHOW PARTITIONS {self.full_name(table)}")
            if names != keys:
                return [partition_of(path) for (path,) in rows]
            texts = ([None if cell is None else str(cell) for cell in row] for row in rows)
            return [dict(zip(keys, row, strict=True)) for row in texts]
        return []

    @cached_property
    def _current_catalog(self) -> str:
        named = self.connection.settings.default_catalog.lower()
        return named or str(self.connection.execute("SELECT current_catalog()")[0][0])

    def named(self, *parts: str) -> str:
        return super().named(self.database_name, *parts)


def _with_own_kind(column: ColumnInfo) -> ColumnInfo:
    return replace(column, kind=_KINDS.get(column.type_name, column.kind))
