"""How a table's rows divide into days."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import groupby
from typing import Any

from sqlglot import exp

from checks.sql import build
from checks.sql.build import Sql
from checks.tables.rows import Rows
from checks.tables.time_survey import times_of
from checks.tables.times import Times
from checks.time.partitions import parse_partition

DAY = timedelta(days=1)


class Days(ABC):
    # The same for all rows of one day.
    key: Sql
    columns: Sequence[str] = ()
    # The rows' times, if they have more than a day.
    times: Times | None = None
    # The keys by which a rule would read one such day.
    scope: dict[str, Any]

    @property
    def is_whole(self) -> bool:
        return not self.columns

    @abstractmethod
    def among(self, days: Sequence[date]) -> Sql | None:
        """A condition that lets the engine skip other days' partitions. The days are in order."""

    @abstractmethod
    def read(self, cell: Any) -> date | None:
        """The day of a cell of `key`. None for one that `among` let through and was not asked."""


class WholeTable(Days):
    """All the rows count as those of the day on which they are read."""

    def __init__(self, day: date) -> None:
        self.key, self.scope, self._day = build.number(0), {}, day

    def among(self, days: Sequence[date]) -> None:
        return None

    def read(self, cell: Any) -> date:
        return self._day


class TimeColumn(Days):
    times: Times

    def __init__(self, rows: Rows, name: str) -> None:
        column = rows[name]
        self.times = times_of(column, admit_words=True)
        self.key, self.columns = self.times.day(), [column.info.name]
        self.scope = {"window": {"column": column.info.name}}

    def among(self, days: Sequence[date]) -> Sql:
        runs = groupby(enumerate(days), lambda pair: pair[1].toordinal() - pair[0])
        spans = [[day for _place, day in run] for _start, run in runs]
        within = (self.times.within(start_of(s[0]), start_of(s[-1] + DAY)) for s in spans)
        no_time = self.times.no_time
        return build.both(build.any_of(*within), no_time and build.negate(no_time))

    def read(self, cell: Any) -> date:
        return self.times.read_day(cell)


class Partitions(Days):
    """Days that are written as in `dt=${yyyyMMdd}`, or in a column each for year, month and day."""

    def __init__(self, rows: Rows, path: str) -> None:
        self._parts = {part: rows[part.column] for part in parse_partition(path).parts}
        self.columns = [column.info.name for column in self._parts.values()]
        self.scope = {"partition": path}
        self.key, *others = (column.text for column in self._parts.values())
        for text in others:
            spaced = exp.DPipe(this=self.key, expression=build.text(" "))
            self.key = exp.DPipe(this=spaced, expression=text)
        self._asked: dict[tuple[str, ...], date] = {}

    def among(self, days: Sequence[date]) -> Sql | None:
        written = {tuple(part.text(start_of(day)) for part in self._parts): day for day in days}
        self._asked |= {_unpadded(texts): day for texts, day in written.items()}
        *larger, last = self._parts.values()
        tests = []
        for fields, together in groupby(written, lambda texts: texts[:-1]):
            is_day = last.is_one_of([texts[-1] for texts in together], skip_impossible=True)
            tests.append(build.both(is_day, *map(type(last).equals, larger, fields)))
        return build.any_of(*tests)

    def read(self, cell: Any) -> date | None:
        return self._asked.get(_unpadded(str(cell).split(" ")))


def open_days(rows: Rows, time_column: str | None, day: date) -> Days:
    """`time_column` is a column's name or a partition's path, and None for the whole table."""
    if time_column is None:
        return WholeTable(day)
    return Partitions(rows, time_column) if "=${" in time_column else TimeColumn(rows, time_column)


def start_of(day: date) -> datetime:
    return datetime.combine(day, time())


def days_until(last: date, count: int) -> list[date]:
    return [last - age * DAY for age in reversed(range(count))]


def _unpadded(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(text.lstrip("0") for text in texts)
