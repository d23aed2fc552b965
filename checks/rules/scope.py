"""Which rows an object or a rule reads, in each business period."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from checks.base.language import _
from checks.tables.rows import Rows
from checks.tables.selection import Selection, Window
from checks.tables.session import Session
from checks.time.periods import DAY, BusinessTime, Period
from checks.time.schedules import step_of
from checks.time.spans import Span


@dataclass(frozen=True, eq=False, kw_only=True)
class Scope:
    selection: Selection
    zone: ZoneInfo
    schedule: str | None = None
    # The run parameters of the connection that reads the rows.
    parameters: Mapping[str, str] = field(default_factory=dict)
    incremental: Window | None = None
    # What an incremental rule reads, whatever the run's date. Without it, that date's period.
    span: Span | None = None

    @cached_property
    def period(self) -> Period:
        if self.incremental:
            return self.incremental.step
        return self.selection.period or (step_of(self.schedule) if self.schedule else DAY)

    @property
    def keeps_its_past(self) -> bool:
        """Whether each past period's rows can still be told apart in the table."""
        return self.selection.keeps_its_past or self.incremental is not None

    def business_period(self, at: BusinessTime | None, now: datetime) -> datetime:
        """The start of the period to read. With no `at`, that is the last complete one."""
        if self.span:
            return self.period.shift(self.span.end, -1)
        if at is None:
            return self.period.last_complete(now, self.zone)
        return self.period.holding(at, self.zone)

    def open_rows(self, session: Session, at: datetime) -> Rows:
        """The rows of the period that starts at `at`. Raises CheckError."""
        session = session.with_parameters(self.selection.source, self.parameters)
        rows = Rows.open(session, self.selection, at, self.zone)
        if self.incremental and (span := self.span_at(at)):
            return rows.spanning(self.incremental.column, span)
        return rows

    def span_at(self, at: datetime) -> Span | None:
        """What it reads for the period that starts at `at`; None unless it is incremental."""
        if self.incremental is None:
            return None
        end = self.period.shift(at, 1)
        return self.span if self.span and self.span.end == end else Span(at, end)

    def describe(self, at: datetime) -> str:
        """Which part of the table it reads; empty for all of it."""
        parts = [self.selection.describe(at)]
        if self.incremental and (span := self.span_at(at)):
            parts.append(span.describe(self.incremental.column, self.period))
        return ", ".join(filter(None, parts))

    def has_not_ended(self, at: datetime) -> str:
        """Why an incremental rule does not read this period yet."""
        return _("{period} has not ended, and an incremental rule waits for that.").format(
            period=self.period.label(at)
        )
