"""Which earlier days are learned from, and which alarms a user has called normal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from checks.threshold.arrays import Flags
from checks.watch.judging.alarms import Alarm
from checks.watch.remembering.state import Notes, Reported
from checks.watch.settings import Memory

# Findings that make all of a day's figures doubtful.
_OF_THE_ROWS = ("late", "rows", "hours", "repeats", "unchanged")


@dataclass(frozen=True)
class Trust:
    notes: Notes
    memory: Memory

    def is_normal(self, day: date, finding: Reported) -> bool:
        return (day, finding.id) in self.memory.normal

    def is_open(self, day: date, finding: Reported) -> bool:
        """Whether it belongs to the open incident, and nobody has called it normal."""
        since = self.memory.open_since
        is_in_incident = (
            since is not None and day >= since - self.notes.delay_days * date.resolution
        )
        return is_in_incident and not self._was_called_normal(day, finding)

    def is_accepted(self, signals: Sequence[str], day: date) -> bool:
        """Whether a change that an earlier run reported is now how things should be."""
        found = [pair for pair in self._reported() if pair[1].signal in signals]
        last = max((each for each, _finding in found), default=None)
        if last is None or last != max(self.notes.reported):
            return False
        return all(
            self.is_normal(each, finding) or (each < day and not self.is_open(each, finding))
            for each, finding in found
            if each == last
        )

    def normal_gap(self) -> int:
        """The delay that the last run reported, if it has been called normal."""
        day = max(self.notes.reported, default=date.min)
        late = [each for each in self.notes.reported.get(day, ()) if each.signal == "late"]
        return max((each.gap for each in late if self.is_normal(day, each)), default=0)

    def distrusted(self, days: Sequence[date], column: str | None) -> Flags:
        """The days of an open incident, and those of a broken invariant that now holds again."""
        broken = set()
        for day, finding in self._reported():
            if column in finding.columns or finding.signal in _OF_THE_ROWS:
                has_ended = finding.id not in self._latest_ids(days[-1])
                is_a_fault = (
                    finding.is_invariant and has_ended and not self._was_called_normal(day, finding)
                )
                if is_a_fault or self.is_open(day, finding):
                    broken.add(day)
        # Days that were read long after their time say nothing of what a new one looks like.
        first = self.notes.unfinished.get(column or "", date.min)
        return np.array([day in broken or day < first for day in days])

    def excuses(self, alarm: Alarm, days: Sequence[date]) -> bool:
        """Whether the figure is no further out than on a day that was called normal."""
        place = len(alarm.misses) - 1
        for day, finding in self._reported() if self.memory.normal else ():
            is_about_it = alarm.subject.column in finding.columns or finding.signal in _OF_THE_ROWS
            if is_about_it and self.is_normal(day, finding) and day in days[: place + 1]:
                then = alarm.series.scaled[days.index(day)] - (
                    alarm.series.scaled[place] - alarm.miss
                )
                # Once that level has been learned, both are near the forecast, on either side.
                if abs(alarm.miss - then) <= max(abs(then), alarm.room[-1]):
                    return True
        return False

    def _was_called_normal(self, day: date, finding: Reported) -> bool:
        """On that day or a later one."""
        return any(each >= day and known == finding.id for each, known in self.memory.normal)

    def _latest_ids(self, before: date) -> set[str]:
        last = max((day for day in self.notes.reported if day < before), default=None)
        return {each.id for each in self.notes.reported[last]} if last else set()

    def _reported(self) -> Iterator[tuple[date, Reported]]:
        return ((day, each) for day, found in self.notes.reported.items() for each in found)
