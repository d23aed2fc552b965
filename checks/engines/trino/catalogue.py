"""What Trino knows of its tables."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind, declared_scale
from checks.base.errors import SourceError, suggestion
from checks.base.language import _
from checks.engines.catalogue import METADATA_TABLE, Catalogue, TableName
from checks.engines.connection import Row
from checks.engines.dialect import Dialect
from checks.engines.statistics import Spread, Statistics
from checks.engines.trino.connection import TrinoConnection
from checks.sql import build
from checks.sql.build import Sql

_KINDS = {
    **dict.fromkeys(["tinyint", "smallint", "integer", "bigint"], Kind.INTEGER),
    **dict.fromkeys(["real", "double"], Kind.FLOAT),
    **dict.fromkeys(["varchar", "char"], Kind.TEXT),
    **dict.fromkeys(["map", "row"], Kind.STRUCT),
    "array": Kind.ARRAY,
    "boolean": Kind.BOOLEAN,
    "date": Kind.DATE,
    "decimal": Kind.DECIMAL,
    "json": Kind.JSON,
    "time": Kind.TIME,
    "timestamp": Kind.TIMESTAMP,
    "timestamp with time zone": Kind.INSTANT,
    "uuid": Kind.UUID,
    "varbinary": Kind.BINARY,
}
# It takes long to plan the statistics of hundreds of columns.
_MOST_DESCRIBED = 40
# They show the server's insides, such as other users' queries.
_SYSTEM_CATALOGS = frozenset({"system", "jmx"})


class TrinoCatalogue(Catalogue):
    connection: TrinoConnection
    wants_partition_filter = True

    def __init__(self, connection: TrinoConnection, dialect: Dialect, catalog: str = "") -> None:
        super().__init__(connection, dialect, catalog)
        self._others: dict[str, TrinoCatalogue] = {}
        self._descriptions: dict[TableName, list[Row]] = {}
        if (schema := connection.settings.schema_name) and schema not in connection.schemas:
            connection.close()
            raise SourceError(
                _("Cannot connect: there is no schema '{name}'.{hint}").format(
                    name=schema, hint=suggestion(schema, connection.schemas)
                )
            )

    @property
    def database_name(self) -> str:
        return self.catalog or self.connection.settings.catalog

    def all_schemas(self) -> list[str]:
        if not self.catalog:
            return self.connection.schemas
        return sorted(self.first_column(f"SHOW SCHEMAS FROM {self.named(self.catalog)}"))

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        """SHOW TABLES LIKE would have the connector list them all. Names are in small letters."""
        which = f" AND table_name = {self.dialect.quoted(name.lower())}" if name else ""
        return self.first_column(
            f"SELECT table_name FROM {self.named(self.database_name)}.information_schema.tables "
            f"WHERE table_schema = {self.dialect.quoted(schema)}{which} ORDER BY 1"
        )

    def tables_named(self, schema: str, name: str) -> list[str] | None:
        if METADATA_TABLE.search(name) and self.all_tables(schema, name.rpartition("$")[0]):
            return None
        return super().tables_named(schema, name)

    def views(self, schema: str) -> dict[str, str]:
        rows = self.connection.execute(
            "SELECT table_name, view_definition "
            f"FROM {self.named(self.database_name)}.information_schema.views "
            f"WHERE table_schema = {self.dialect.quoted(schema)}"
        )
        return {name: sql or "" for name, sql in rows}

    def search_path(self) -> list[str]:
        return list(filter(None, [self.connection.settings.schema_name]))

    def other_catalog(self, name: str) -> Catalogue | None:
        if (name := name.lower()) == self.database_name:
            return self
        is_hidden = name in _SYSTEM_CATALOGS and self.source.schemas is None
        if is_hidden or name not in self._catalogs:
            return None
        if name not in self._others:
            self._others[name] = TrinoCatalogue(self.connection, self.dialect, name)
        return self._others[name]

    def _new_name(self, typed: str) -> list[str]:
        """Trino keeps every name in lower case."""
        return super()._new_name(typed.lower())

    def columns(self, table: TableName) -> list[ColumnInfo]:
        return [_column(name, kind, note) for name, kind, _extra, note in self._describe(table)]

    def query_columns(self, query: Sql) -> list[ColumnInfo]:
        empty = build.select([exp.Star()], build.subquery(query, "data")).limit(0, copy=False)
        return [_column(*each) for each in self.connection.describe(self.dialect.render(empty))]

    def partition_columns(self, table: TableName) -> list[str]:
        """Only the Hive connector declares them."""
        return [row[0] for row in self._describe(table) if row[2] == "partition key"]

    def partition_values(self, table: TableName) -> list[dict[str, str | None]]:
        if not (names := self.partition_columns(table)):
            return []
        listing = TableName(table.schema, f"{table.name}$partitions", catalog=table.catalog)
        items = [self.dialect.as_text(exp.Column(this=build.name(name))) for name in names]
        rows = self.fetch(build.select(items, self.relation(listing)))
        return [dict(zip(names, row, strict=True)) for row in sorted(rows, key=str)]

    def statistics(self, table: TableName, columns: Sequence[ColumnInfo]) -> Statistics:
        """Its last row is about the table, and each other about a column."""
        kinds = {column.name: column.kind for column in columns[:_MOST_DESCRIBED]}
        query = build.select([build.column(table.name, n) for n in kinds], self.relation(table))
        *described, total = self.connection.execute(
            f"SHOW STATS FOR ({self.dialect.render(query)})"
        )
        spreads = {
            name: Spread(round(distinct), _end(low, kinds[name]), _end(high, kinds[name]))
            for name, _bytes, distinct, _nulls, _rows, low, high in described
            if name in kinds and distinct is not None
        }
        return Statistics(total[4] and round(total[4]), spreads)

    @cached_property
    def _catalogs(self) -> list[str]:
        return self.first_column("SHOW CATALOGS")

    def _describe(self, table: TableName) -> list[Row]:
        if table not in self._descriptions:
            self._descriptions[table] = self.connection.execute(f"DESCRIBE {self.full_name(table)}")
        return self._descriptions[table]


def _column(name: str, type_name: str, comment: str | None = "") -> ColumnInfo:
    kind = _KINDS.get(re.sub(r"(?s)\(.*\)", "", type_name), Kind.OTHER)
    return ColumnInfo(
        name,
        kind,
        type_name,
        comment or "",
        declared_scale(type_name),
        type_name.startswith("char"),
    )


def _end(written: str | None, kind: Kind) -> int | date | None:
    if written is None or kind not in (Kind.INTEGER, Kind.DATE):
        return None
    return date.fromisoformat(written) if kind is Kind.DATE else int(written)
