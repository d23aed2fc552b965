"""Which rows: a table or query, and the partition, window and filter on it."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import model_validator

from checks.base.fields import Model, Name, SqlText, Text, invalid, parsed_by
from checks.base.language import _
from checks.engines.file_format import FileFormat
from checks.tables.rename import Rename
from checks.time.partitions import parse_partition
from checks.time.patterns import names_one_period
from checks.time.periods import Period, Unit
from checks.time.spans import Span

PartitionPath = Annotated[Text, parsed_by(parse_partition)]


class Window(Model):
    column: Name
    period: Literal["day", "hour"] = "day"

    @property
    def step(self) -> Period:
        return Period(Unit[self.period.upper()])

    def bounds(self, at: datetime) -> tuple[datetime, datetime]:
        start = self.step.floor(at)
        return start, self.step.shift(start, 1)


class Selection(Model):
    source: Name = "default"
    table: Text | None = None
    query: SqlText | None = None
    partition: PartitionPath | None = None
    window: Window | None = None
    filter: SqlText | None = None
    rename: Rename | None = None
    format: FileFormat | None = None
    # The language of its SQL and its rules', where that is not the source's own.
    dialect: Literal["googlesql"] | None = None

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.table is None) == (self.query is None):
            raise invalid("table", _("Give either a table or a query."))
        if self.format and self.query:
            raise invalid("format", _("A format says how to read one file, so it needs a table."))
        return self

    @property
    def label(self) -> str:
        return self.table or " ".join((self.query or "").split())

    @property
    def period(self) -> Period | None:
        """The smallest unit of time in the partition or the window."""
        steps = [Period(unit) for unit in self._partition_units]
        return min([*steps, self.window.step] if self.window else steps, default=None)

    @property
    def keeps_its_past(self) -> bool:
        """Whether each past period's rows can still be told apart in the table."""
        units = self._partition_units
        if self.window:
            units |= {unit for unit in Unit if unit >= self.window.step.unit}
        return names_one_period(units)

    def describe(self, at: datetime) -> str:
        """Which part of the table this is; empty for all of it."""
        parts = [parse_partition(self.partition).path(at)] if self.partition else []
        if self.window:
            parts.append(
                Span(*self.window.bounds(at)).describe(self.window.column, self.window.step)
            )
        return ", ".join(parts)

    @property
    def _partition_units(self) -> frozenset[Unit]:
        return parse_partition(self.partition).units if self.partition else frozenset()
