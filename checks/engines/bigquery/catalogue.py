"""What BigQuery knows of its tables. Its API tells that for nothing, unlike its SQL."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from google.cloud import bigquery
from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import CheckError, QuotingError, SourceError
from checks.base.language import _
from checks.engines.bigquery.connection import PATIENCE, BigQueryConnection
from checks.engines.catalogue import PUNCTUATION, Catalogue, TableName
from checks.engines.connection import Row
from checks.engines.dialect import Dialect
from checks.engines.statistics import Statistics
from checks.sql import build
from checks.sql.build import Sql

# The API has older names for some types.
_NAMES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}
_KINDS = {
    "INT64": Kind.INTEGER,
    "NUMERIC": Kind.DECIMAL,
    "BIGNUMERIC": Kind.DECIMAL,
    "FLOAT64": Kind.FLOAT,
    "BOOL": Kind.BOOLEAN,
    "STRING": Kind.TEXT,
    "BYTES": Kind.BINARY,
    "DATE": Kind.DATE,
    "TIME": Kind.TIME,
    "DATETIME": Kind.TIMESTAMP,
    "TIMESTAMP": Kind.INSTANT,
    "INTERVAL": Kind.INTERVAL,
    "JSON": Kind.JSON,
    "ARRAY": Kind.ARRAY,
    "STRUCT": Kind.STRUCT,
}
_SCALES = {"NUMERIC": 9, "BIGNUMERIC": 38}
_LOADED_AT = ColumnInfo("_PARTITIONTIME", Kind.INSTANT, "TIMESTAMP")
_LOADED_ON = ColumnInfo("_PARTITIONDATE", Kind.DATE, "DATE")
_VIEW_TYPES = ("VIEW", "MATERIALIZED_VIEW")


class BigQueryCatalogue(Catalogue):
    connection: BigQueryConnection
    max_name_bytes = 1024
    wants_partition_filter = True

    def __init__(self, connection: BigQueryConnection, dialect: Dialect, catalog: str = "") -> None:
        super().__init__(connection, dialect, catalog)
        self._described: dict[TableName, bigquery.Table] = {}
        self._others: dict[str, BigQueryCatalogue] = {}
        try:  # It shows whether the login works, and every run needs it.
            with connection.asking():
                listed = connection.client.list_datasets(self.database_name, **PATIENCE)
                self._datasets = sorted(each.dataset_id for each in listed)
        except QuotingError as error:
            raise (CheckError if catalog else SourceError)(str(error)) from None

    @property
    def database_name(self) -> str:
        return self.catalog or self.connection.settings.project_id

    def other_catalog(self, name: str) -> Catalogue:
        if name not in self.connection.settings.other_projects.split(","):
            raise CheckError(
                _("To read the project {name}, list it in the source's other_projects.").format(
                    name=name
                )
            )
        if name not in self._others:
            self._others[name] = BigQueryCatalogue(self.connection, self.dialect, name)
        return self._others[name]

    def all_schemas(self) -> list[str]:
        return self._datasets

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        dataset = bigquery.DatasetReference(self.database_name, schema)
        with self.connection.asking():
            listed = self.connection.client.list_tables(dataset, page_size=1000, **PATIENCE)
            return sorted(each.table_id for each in listed)

    def tables_named(self, schema: str, name: str) -> list[str] | None:
        if PUNCTUATION.search(name):  # No table's name has any, but a partition's does.
            return None
        try:
            described = self._describe(TableName(schema, name, catalog=self.catalog))
        except QuotingError:  # It is not there, or the account may not see it.
            return None
        return [name] if described.table_id == name else []

    def views(self, schema: str) -> dict[str, str]:
        dataset = bigquery.DatasetReference(self.database_name, schema)
        with self.connection.asking():
            listed = self.connection.client.list_tables(dataset, page_size=1000, **PATIENCE)
            names = [each.table_id for each in listed if each.table_type in _VIEW_TYPES]
        described = (self._describe(TableName(schema, n, catalog=self.catalog)) for n in names)
        return {each.table_id: each.view_query or each.mview_query or "" for each in described}

    def search_path(self) -> list[str]:
        return list(filter(None, [self.connection.settings.dataset]))

    def columns(self, table: TableName) -> list[ColumnInfo]:
        described = self._describe(table)
        return [self._column(each, described.table_type == "VIEW") for each in described.schema]

    def query_columns(self, query: Sql) -> list[ColumnInfo]:
        # Without FALSE, a table that must be read by partition would refuse even a dry run.
        named = build.select([exp.Star()], build.subquery(query, "data"), exp.false())
        fields = self.connection.dry_run(self.dialect.render(named)).schema or []
        return [self._column(each, True) for each in fields]

    def hidden_columns(self, table: TableName) -> list[ColumnInfo]:
        """A table that is partitioned by the time of loading has them. The last is its key."""
        by_time = self._describe(table).time_partitioning
        if not by_time or by_time.field:
            return []
        return [_LOADED_AT, _LOADED_ON] if by_time.type_ == "DAY" else [_LOADED_AT]

    def first_rows(self, table: TableName, names: Sequence[str], most: int) -> list[Row] | None:
        """A query would be billed for the whole columns, whatever its LIMIT."""
        described = self._describe(table)
        if described.table_type != "TABLE":
            return None
        fields = [each for each in described.schema if each.name in names]
        try:
            with self.connection.asking():
                listed = self.connection.client.list_rows(described, fields, most, **PATIENCE)
                return [[row[name] for name in names] for row in listed]
        except QuotingError:  # As for a table with row-level security.
            return None

    def partition_columns(self, table: TableName) -> list[str]:
        described = self._describe(table)
        declared = described.time_partitioning or described.range_partitioning
        return [declared.field or self.hidden_columns(table)[-1].name] if declared else []

    def partition_values(self, table: TableName) -> list[dict[str, str | None]]:
        """Only a date's partition of one day holds one value."""
        key = self._time_key(table)
        if not key or key.kind is not Kind.DATE:
            return []
        if self._describe(table).time_partitioning.type_ != "DAY":
            return []
        return [
            {key.name: str(_start_of(each).date()) if each.isdigit() else None}
            for each in self._partition_ids(table)
            if each.isdigit() or each == "__NULL__"
        ]

    def partition_starts(self, table: TableName) -> list[datetime]:
        if not (key := self._time_key(table)):
            return []
        zone = UTC if key.kind is Kind.INSTANT else None
        starts = {_start_of(each) for each in self._partition_ids(table) if each.isdigit()}
        return [each.replace(tzinfo=zone) for each in sorted(starts)]

    def statistics(self, table: TableName, columns: Sequence[ColumnInfo]) -> Statistics:
        return Statistics(self._describe(table).num_rows or None)

    def relation(self, table: TableName) -> exp.Table:
        """Without its project, it would be looked for in the one that pays."""
        relation = super().relation(table)
        relation.set("catalog", build.name(table.catalog or self.database_name))
        return relation

    def reference(self, table: TableName) -> bigquery.TableReference:
        project = table.catalog or self.database_name
        return bigquery.DatasetReference(project, table.schema).table(table.name)

    def _time_key(self, table: TableName) -> ColumnInfo | None:
        names = self.partition_columns(table) if self._describe(table).time_partitioning else []
        columns = (*self.columns(table), *self.hidden_columns(table))
        return next((each for each in columns if each.name in names), None)

    def _partition_ids(self, table: TableName) -> list[str]:
        described = self._describe(table)
        dataset = self.dialect.render(build.name(f"{described.project}.{described.dataset_id}"))
        rows = self.connection.execute(
            f"SELECT partition_id FROM {dataset}.INFORMATION_SCHEMA.PARTITIONS "
            f"WHERE table_name = {self.dialect.quoted(table.name)} ORDER BY partition_id"
        )
        return [each for (each,) in rows if each]

    def _describe(self, table: TableName) -> bigquery.Table:
        if table not in self._described:
            with self.connection.asking():
                found = self.connection.client.get_table(self.reference(table), **PATIENCE)
            self._described[table] = found
        return self._described[table]

    def _column(self, field: bigquery.SchemaField, may_be_collated: bool) -> ColumnInfo:
        type_name = self._type_name(field)
        base = re.split("[<(]", type_name)[0]
        kind = _KINDS.get(base, Kind.OTHER)
        is_collated = may_be_collated or bool(field.to_api_repr().get("collation"))
        loose = kind is Kind.TEXT and is_collated
        comment = field.description or ""
        scale = (
            (field.scale or 0) if kind is Kind.DECIMAL and field.precision else _SCALES.get(base)
        )
        return ColumnInfo(field.name, kind, type_name, comment, scale, loose)

    def _type_name(self, field: bigquery.SchemaField) -> str:
        name = _NAMES.get(field.field_type, field.field_type)
        if field.precision:
            name += f"({field.precision}, {field.scale or 0})"
        if field.max_length:
            name += f"({field.max_length})"
        if name == "STRUCT":
            parts = (
                f"{self.dialect.render(exp.to_identifier(each.name))} {self._type_name(each)}"
                for each in field.fields
            )
            name = f"STRUCT<{', '.join(parts)}>"
        return f"ARRAY<{name}>" if field.mode == "REPEATED" else name


def _start_of(partition_id: str) -> datetime:
    """The first day of a year, a month, a day or an hour, such as 202601."""
    return datetime.strptime(f"{partition_id}0101"[:8], "%Y%m%d")
