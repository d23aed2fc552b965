"""Rows of Trino."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from sqlglot import exp

from checks.base.columns import TEMPORAL, ColumnInfo, Kind
from checks.engines.connection import Connection
from checks.engines.drafts import DraftTransfer, in_parts, java_text
from checks.engines.staging.database import Loaded
from checks.engines.transfer import Column
from checks.sql import build
from checks.sql.build import Sql


class TrinoTransfer(DraftTransfer):
    compares_in_source = True
    single_types = ("real",)
    column_types = {Kind.BINARY: "VARBINARY", Kind.INSTANT: "TIMESTAMP(6) WITH TIME ZONE"}
    digest_type = Kind.TEXT

    def sent(self, value: Sql, column: ColumnInfo) -> Sql:
        """The client would parse times, slowly, and round them to microseconds."""
        if column.kind not in TEMPORAL | {Kind.TIME}:
            return value
        return self.dialect.as_text(self.dialect.wall_clock(value, column, ZoneInfo("UTC")))

    def spelt(self, column: Column) -> Sql:
        """An instant prints with the zone that it was stored with."""
        if column.info.kind is Kind.INSTANT:
            return self.sent(column.sql, column.info)
        return super().spelt(column)

    def hashed(self, text: Sql) -> Sql:
        pieces = text.expressions  # A call takes 127 arguments at most.
        parts = [exp.Concat(expressions=pieces[n : n + 100]) for n in range(0, len(pieces), 100)]
        joined = build.call("concat", build.text(""), *parts)
        return build.call("to_hex", build.call("md5", build.call("to_utf8", joined)))

    def among(self, column: Column, listed: Sequence[str]) -> Sql:
        if column.info.kind not in (Kind.DATE, Kind.UUID):
            return super().among(column, listed)
        values = [build.cast(build.text(each), column.info.type_name) for each in listed]
        return build.is_in(column.sql, values)

    def fill(self, writer: Connection, table: exp.Table, rows: Loaded) -> None:
        names = [f"c{n}" for n in range(len(rows.columns))]
        items = [
            f"from_hex({name})"
            if held.kind is Kind.BINARY
            else f"CAST({name} AS {self.column_type(held)})"
            for name, held in zip(names, rows.columns, strict=True)
        ]
        cells = [
            f"coalesce('''' || replace({java_text(held)}, '''', '''''') || '''', 'NULL')"
            for held in rows.columns
        ]
        for part in in_parts(rows, f"'ROW(' || concat_ws(',', {', '.join(cells)}) || ')'"):
            writer.execute(
                f"INSERT INTO {self.dialect.render(table)} SELECT {', '.join(items)} "
                f"FROM (VALUES {', '.join(part)}) listed({', '.join(names)})"
            )
