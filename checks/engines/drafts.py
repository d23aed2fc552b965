"""Writing a table on an engine with no transactions for that: fill a draft, then rename it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

from sqlglot import exp

from checks.base.columns import Kind
from checks.base.errors import CheckError
from checks.engines.catalogue import TableName
from checks.engines.connection import Connection
from checks.engines.engine import Engine
from checks.engines.staging.database import Held, Loaded
from checks.engines.transfer import BulkTransfer

_STATEMENT_CHARACTERS = 400_000


class DraftTransfer(BulkTransfer, ABC):
    @abstractmethod
    def fill(self, writer: Connection, table: exp.Table, rows: Loaded) -> None: ...

    def rename(self, table: exp.Table, to: exp.Table) -> str:
        rename = exp.Alter(this=table, kind="TABLE", actions=[exp.AlterRename(this=to)])
        return self.dialect.render(rename)

    def write(self, rows: Loaded, table: TableName, *, replace: bool) -> None:
        """What it replaces is dropped only once the new table stands in its place."""
        name = self.catalogue.relation(table)
        draft, old = self.spare_name(table, "new"), self.spare_name(table, "old")
        with self._writer() as writer:
            writer.connection.watchdog = self.connection.watchdog
            execute = writer.connection.execute
            try:
                execute(self.create(draft, rows))
                self.fill(writer.connection, draft, rows)
                is_there = replace and writer.catalogue.place_table(str(table))[1]
                if is_there:
                    execute(self.rename(name, old))
                try:
                    execute(self.rename(draft, name))
                except CheckError:
                    if is_there:
                        self._tidy(self.rename(old, name))
                    raise
            except BaseException:
                self._tidy(self.drop(draft))
                raise
        if is_there:
            self._tidy(self.drop(old))

    def _writer(self) -> closing[Engine]:
        return closing(type(self.engine)(replace(self.engine.source, is_for_export=True)))

    def _tidy(self, sql: str) -> None:
        """On a connection of its own, since the run's may be cancelled or lost."""
        with suppress(CheckError), self._writer() as writer:
            writer.connection.execute(sql)


def in_parts(rows: Loaded, row_as_text: str) -> Iterator[list[str]]:
    """Staging's text for each row, as many at a time as fit in a statement."""
    part: list[str] = []
    size = 0
    for (row,) in rows.each([row_as_text]):
        part.append(row)
        if (size := size + len(row)) > _STATEMENT_CHARACTERS:
            yield part
            part, size = [], 0
    if part:
        yield part


def java_text(held: Held) -> str:
    """Staging's SQL for the value as Java reads it."""
    if held.kind is Kind.FLOAT:
        return f"replace(replace({held.as_text}, 'inf', 'Infinity'), 'nan', 'NaN')"
    return held.without_zone
