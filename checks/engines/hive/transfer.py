"""Rows of Hive and Spark."""

import re
from typing import TYPE_CHECKING

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.catalogue import TableName
from checks.engines.connection import Connection
from checks.engines.drafts import DraftTransfer, in_parts, java_text
from checks.engines.staging.database import Held, Loaded
from checks.engines.staging.kinds import declared_digits, fits_one_decimal
from checks.engines.transfer import Column
from checks.sql import build
from checks.sql.build import Sql

if TYPE_CHECKING:
    from checks.engines.hive.connection import HiveConnection


class HiveTransfer(DraftTransfer):
    connection: "HiveConnection"

    compares_in_source = True
    single_types = ("float", "real")
    column_types = {Kind.BINARY: "BINARY", Kind.INSTANT: "TIMESTAMP"}
    digest_type = Kind.TEXT

    def outgoing(self, column: Column) -> Sql:
        if column.info.kind is Kind.TIMESTAMP:  # PyHive would parse it, slowly.
            return self.dialect.as_text(column.sql)
        return self.dialect.comparable(column.sql, column.info)

    def holds_both(self, one: ColumnInfo, other: ColumnInfo) -> bool:
        return fits_one_decimal(
            *(
                (19, 0) if each.kind is Kind.INTEGER else declared_digits(each.type_name)
                for each in (one, other)
            )
        )

    def write(self, rows: Loaded, table: TableName, *, replace: bool) -> None:
        for held in [] if self.connection.is_spark else rows.columns:
            if re.search(r"[\s,;{}()=.:]", held.name):  # Its job would fail, and name no cause.
                raise CheckError(
                    _("Hive cannot store a column called '{name}'. Rename it.").format(
                        name=held.name
                    )
                )
        super().write(rows, table, replace=replace)

    def fill(self, writer: Connection, table: exp.Table, rows: Loaded) -> None:
        """Each row goes as its cells in hexadecimal, which needs no escapes; `-` is NULL."""
        values = (
            held.sql if held.kind is Kind.BINARY else java_text(held) for held in rows.columns
        )
        cells = [f"coalesce(hex({value}), '-')" for value in values]
        for part in in_parts(rows, f"concat_ws(',', {', '.join(cells)})"):
            insert = exp.Insert(this=table, expression=self._select(rows, part))
            writer.execute(self.dialect.render(insert))
        self._refuse_losses(rows, table)

    def _refuse_losses(self, rows: Loaded, table: exp.Table) -> None:
        """Hive stores NULL for a value that its type cannot hold, such as an infinite date."""
        counts = [exp.Count(this=build.name(held.name)) for held in rows.columns]
        (stored,) = self.catalogue.fetch(build.select(counts, table))
        staged = ", ".join(f"count({held.sql})" for held in rows.columns)
        sent = rows.staging.one(f"SELECT {staged} FROM {rows.relation}")
        for held, in_hive, in_staging in zip(rows.columns, stored, sent, strict=True):
            if in_hive != in_staging:
                raise CheckError(
                    _("{column} has values that Hive's {type_name} cannot hold.").format(
                        column=held.name, type_name=self.column_type(held)
                    )
                )

    def _select(self, rows: Loaded, part: list[str]) -> Sql:
        each_line = exp.Explode(this=build.call("split", *map(build.text, ("/".join(part), "/"))))
        lines = build.subquery(exp.Select(expressions=[build.alias(each_line, "line")]), "a")
        cells = build.call("split", build.column("a", "line"), build.text(","))
        split = build.subquery(build.select([build.alias(cells, "cells")], lines), "b")
        return build.select([self._value(n, held) for n, held in enumerate(rows.columns)], split)

    def _value(self, n: int, held: Held) -> Sql:
        cell = exp.Bracket(this=build.column("b", "cells"), expressions=[build.number(n)])
        value = build.call("unhex", build.call("nullif", cell, build.text("-")))
        text = build.call("decode", value, build.text("UTF-8"))
        if held.kind is Kind.BOOLEAN:  # Hive casts any text to true.
            return build.compare(text, "=", build.text("true"))
        return value if held.kind is Kind.BINARY else build.cast(text, self.column_type(held))
