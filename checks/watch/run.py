"""What one run of watch on one table is given."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from checks.measure.metrics import Trace
from checks.tables.rows import Rows
from checks.time.calendars import Calendar
from checks.watch.remembering.state import Notes, State
from checks.watch.remembering.trust import Trust
from checks.watch.settings import Memory, WatchSettings


@dataclass
class Run:
    rows: Rows
    settings: WatchSettings
    calendar: Calendar
    # On the table's clock.
    now: datetime
    trace: Trace
    memory: Memory
    # False on the command line.
    is_remembered: bool

    def __post_init__(self) -> None:
        self.state = State.from_bytes(self.memory.totals) if self.memory.totals else State()
        self.trust = Trust(self.notes, self.memory)
        # A run for an earlier date than the last teaches nothing about the table as it is now.
        self.is_newest = self.date >= max(self.notes.gaps, default=self.date)

    @property
    def notes(self) -> Notes:
        return self.state.notes

    @property
    def date(self) -> date:
        return self.rows.at.date()

    @property
    def delay_days(self) -> int:
        given = self.settings.delay_days
        settling = min(self.notes.settling) if self.notes.is_settling else 0
        return max(self.notes.delay_days, settling) if given is None else given

    @cached_property
    def types(self) -> dict[str, str]:
        """Of the columns that are watched."""
        columns = self.rows.table.columns.items()
        return {name: info.type_name for name, info in columns if not self.skips(name)}

    def skips(self, column: str) -> bool:
        return column.casefold() in map(str.casefold, self.settings.skip_columns)
