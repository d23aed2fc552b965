"""Rows of ClickHouse."""

import re
from itertools import islice
from zoneinfo import ZoneInfo

from sqlglot import exp

from checks.base.columns import TEMPORAL, ColumnInfo, Kind
from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.clickhouse.connection import ClickHouseConnection
from checks.engines.connection import Connection
from checks.engines.drafts import DraftTransfer
from checks.engines.staging.database import Held, Loaded
from checks.engines.transfer import BATCH_ROWS, Column
from checks.sql import build
from checks.sql.build import Sql


class ClickHouseTransfer(DraftTransfer):
    compares_in_source = True
    single_types = ("float32", "bfloat16")
    column_types = {Kind.INSTANT: "DateTime64(6, 'UTC')", Kind.DATE: "Date32", Kind.UUID: "UUID"}
    digest_type = Kind.TEXT
    max_listed = 5_000

    def sent(self, value: Sql, column: ColumnInfo) -> Sql:
        """As text, which the client need not parse, and which keeps nanoseconds."""
        if column.kind is Kind.FLOAT:
            return value
        return self.dialect.as_text(self.dialect.wall_clock(value, column, ZoneInfo("UTC")))

    def spelt(self, column: Column) -> Sql:
        """An instant prints in its column's zone, or in the server's."""
        if column.info.kind is Kind.INSTANT:
            return self.sent(column.sql, column.info)
        return super().spelt(column)

    def holds_both(self, one: ColumnInfo, other: ColumnInfo) -> bool:
        is_narrow = (
            re.fullmatch("Int(8|16|32|64)|UInt(8|16|32)", c.type_name) for c in (one, other)
        )
        return one.type_name == other.type_name or all(is_narrow)

    def column_type(self, held: Held) -> str:
        declared = super().column_type(held)
        return declared if declared.startswith("Nullable") else f"Nullable({declared})"

    def rename(self, table: exp.Table, to: exp.Table) -> str:
        return f"RENAME TABLE {self.dialect.render(table)} TO {self.dialect.render(to)}"

    def fill(self, writer: Connection, table: exp.Table, rows: Loaded) -> None:
        assert isinstance(writer, ClickHouseConnection)
        for held in rows.columns:
            if held.kind in TEMPORAL:
                self._refuse_far_dates(held, rows)
        lines = rows.each([f"to_json([{', '.join(held.without_zone for held in rows.columns)}])"])
        while part := [line for (line,) in islice(lines, BATCH_ROWS)]:
            writer.insert(
                self.dialect.render(table), "\n".join(part).encode(), "JSONCompactEachRow"
            )

    def _refuse_far_dates(self, held: Held, rows: Loaded) -> None:
        """It would store the nearest date that it can hold. Older versions hold 1900 to 2299."""
        ends = ", ".join(
            f"CAST(CAST({end}({held.sql}) AS DATE) AS VARCHAR)" for end in ("min", "max")
        )
        for day in filter(None, rows.staging.one(f"SELECT {ends} FROM {rows.relation}")):
            stored = self.dialect.as_text(build.call("toDate32OrNull", build.text(day)))
            if self.catalogue.fetch(self.dialect.one_row([stored]))[0][0] != day:
                raise CheckError(
                    _("{column} has dates that ClickHouse cannot hold.").format(column=held.name)
                )
