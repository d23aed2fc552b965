"""Rows of Hive and Spark."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.catalogue import TableName
from checks.engines.staging.database import Held, Loaded
from checks.engines.staging.kinds import declared_digits, fits_one_decimal
from checks.engines.transfer import BulkTransfer, Column
from checks.sql import build
from checks.sql.build import Sql

if TYPE_CHECKING:
    from checks.engines.hive.connection import HiveConnection

_STATEMENT_CHARACTERS = 500_000


class HiveTransfer(BulkTransfer):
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
        """Filled under another name. What it replaces is dropped only once it stands in place."""
        for held in [] if self.connection.is_spark else rows.columns:
            if re.search(r"[\s,;{}()=.:]", held.name):  # Its job would fail, and name no cause.
                raise CheckError(
                    _("Hive cannot store a column called '{name}'. Rename it.").format(
                        name=held.name
                    )
                )
        name = self.catalogue.relation(table)
        draft, old = self.spare_name(table, "new"), self.spare_name(table, "old")
        execute = self.connection.execute
        try:
            execute(self.create(draft, rows))
            for part in self._literals(rows):
                insert = exp.Insert(this=draft, expression=self._select(rows, part))
                execute(self.dialect.render(insert))
            self._refuse_losses(rows, draft)
            is_there = replace and table.name.lower() in self.catalogue.all_tables(table.schema)
            if is_there:
                execute(self._rename(name, old))
            try:
                execute(self._rename(draft, name))
            except CheckError:
                if is_there:
                    self._tidy(self._rename(old, name))
                raise
        except BaseException:
            self._tidy(self.drop(draft))
            raise
        if is_there:
            self._tidy(self.drop(old))

    def _rename(self, table: exp.Table, to: exp.Table) -> str:
        rename = exp.Alter(this=table, kind="TABLE", actions=[exp.AlterRename(this=to)])
        return self.dialect.render(rename)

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

    def _tidy(self, sql: str) -> None:
        """On a connection of its own, since the run's may be cancelled or lost."""
        with suppress(CheckError), closing(type(self.engine)(self.engine.source)) as engine:
            engine.connection.execute(sql)

    def _literals(self, rows: Loaded) -> Iterator[list[str]]:
        """Each row as its cells in hexadecimal, which needs no escapes; `-` is NULL."""
        cells = [f"coalesce(hex({_text(held)}), '-')" for held in rows.columns]
        part: list[str] = []
        size = 0
        for (row,) in rows.each([f"concat_ws(',', {', '.join(cells)})"]):
            part.append(row)
            if (size := size + len(row)) > _STATEMENT_CHARACTERS:
                yield part
                part, size = [], 0
        if part:
            yield part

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


def _text(held: Held) -> str:
    if held.kind is Kind.FLOAT:
        return f"replace(replace({held.as_text}, 'inf', 'Infinity'), 'nan', 'NaN')"
    return held.sql if held.kind is Kind.BINARY else held.without_zone
