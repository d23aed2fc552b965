"""Rows of BigQuery. A new table is one load job, which is free and makes all of it or nothing."""

from collections.abc import Sequence
from dataclasses import replace as changed

from google.cloud import bigquery
from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.engines.bigquery.catalogue import BigQueryCatalogue
from checks.engines.bigquery.connection import LABELS, BigQueryConnection
from checks.engines.catalogue import TableName
from checks.engines.staging.database import Held, Loaded
from checks.engines.staging.files import write_file
from checks.engines.staging.kinds import declared_digits, staged_kind
from checks.engines.transfer import BulkTransfer, Column
from checks.sql import build
from checks.sql.build import Sql

_TYPES = {
    Kind.FLOAT: "FLOAT64",
    Kind.BOOLEAN: "BOOL",
    Kind.DATE: "DATE",
    Kind.TIME: "TIME",
    Kind.TIMESTAMP: "DATETIME",
    Kind.INSTANT: "TIMESTAMP",
    Kind.BINARY: "BYTES",
}
# Staging's types for those that Parquet can hold in several ways.
_WRITTEN_AS = {"INT64": "BIGINT", "FLOAT64": "DOUBLE", "DATETIME": "TIMESTAMP", "TIME": "TIME"}


class BigQueryTransfer(BulkTransfer):
    connection: BigQueryConnection
    catalogue: BigQueryCatalogue

    compares_in_source = True
    digest_type = Kind.TEXT

    def sent(self, value: Sql, column: ColumnInfo) -> Sql:
        if column.kind is not Kind.INTERVAL:
            return value
        parts = [
            build.call(
                "FORMAT",
                build.text(f"%d {unit}s "),
                exp.Extract(this=exp.var(unit), expression=value),
            )
            for unit in ("year", "month", "day", "hour", "minute", "second", "microsecond")
        ]
        return build.call("CONCAT", *parts)

    def hashed(self, text: Sql) -> Sql:
        return build.call("TO_HEX", build.call("MD5", text))

    def among(self, column: Column, listed: Sequence[str]) -> Sql:
        """In a list, text is not taken for a date."""
        if staged_kind(column.info) is not Kind.DATE:
            return super().among(column, listed)
        return build.is_in(column.sql, [build.cast(build.text(each), "DATE") for each in listed])

    def write(self, rows: Loaded, table: TableName, *, replace: bool) -> None:
        types = list(map(_type_of, rows.columns))
        file = rows.staging.scratch / f"{rows.staging.new_name()}.parquet"
        stored = changed(rows, columns=list(map(_as_stored, rows.columns, types)))
        write_file(stored, file, table.name, replace=True)
        config = bigquery.LoadJobConfig(
            source_format="PARQUET",
            schema=list(map(bigquery.SchemaField, (held.name for held in rows.columns), types)),
            write_disposition="WRITE_TRUNCATE" if replace else "WRITE_EMPTY",
            labels=LABELS,
        )

        def start(job_id: str) -> bigquery.LoadJob:
            with file.open("rb") as content:
                return self.connection.client.load_table_from_file(
                    content, self.catalogue.reference(table), job_id=job_id, job_config=config
                )

        with self.connection.job(start) as job, self.connection.asking(reads_rows=True):
            job.result()


def _type_of(held: Held) -> str:
    """What BigQuery has no type for becomes text."""
    if held.kind is not Kind.DECIMAL:
        return _TYPES.get(held.kind, "STRING")
    if digits := declared_digits(held.type):
        return "NUMERIC" if digits[0] <= 29 and digits[1] <= 9 else "BIGNUMERIC"
    if held.type in ("HUGEINT", "UHUGEINT", "UBIGINT"):
        return "BIGNUMERIC"
    return "STRING" if held.type == "VARCHAR" else "INT64"


def _as_stored(held: Held, type_name: str) -> Held:
    if type_name == "STRING":
        return Held(held.name, held.as_text, Kind.TEXT, "VARCHAR")
    written = "DECIMAL(38, 0)" if held.type == "UBIGINT" else _WRITTEN_AS.get(type_name)
    return (
        Held(held.name, f"CAST({held.sql} AS {written})", held.kind, written) if written else held
    )
