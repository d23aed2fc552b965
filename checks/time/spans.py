"""The stretches of business time that an incremental rule reads, one after another."""

from dataclasses import dataclass
from datetime import datetime

from checks.base.language import _
from checks.time.periods import Period

# Late rows are told apart by period this far back. Those of earlier periods are counted together.
PERIODS_COUNTED = 100


@dataclass(frozen=True)
class Span:
    """Wall-clock times in the object's zone. Once it is read, its end is the next watermark."""

    # Included. None reaches back to the first row.
    start: datetime | None
    # Excluded.
    end: datetime

    def describe(self, column: str, period: Period) -> str:
        last = period.shift(self.end, -1)
        if self.start is None:
            words = _("{column} up to {last}")
        else:
            is_one = self.start == last
            words = _("{column} in {last}") if is_one else _("{column} from {first} to {last}")
        first = self.start and period.label(self.start)
        return words.format(column=column, first=first, last=period.label(last))

    @classmethod
    def from_json(cls, stored: dict[str, str]) -> "Span":
        start = datetime.fromisoformat(stored["start"]) if stored["start"] else None
        return cls(start, datetime.fromisoformat(stored["end"]))

    def as_json(self) -> dict[str, str | None]:
        return {
            "start": self.start.isoformat() if self.start else None,
            "end": self.end.isoformat(),
        }


@dataclass(frozen=True)
class RowCounts:
    """How many rows a run found before the end of its span. Any more found later came late."""

    end: datetime
    # One for each of the last periods, oldest first, after one for all the rows before those.
    rows: tuple[int, ...]

    def spans(self, period: Period) -> list[Span]:
        """What each count is of."""
        return counted_spans(self.end, period, len(self.rows) - 1)


def counted_spans(end: datetime, period: Period, periods: int = PERIODS_COUNTED) -> list[Span]:
    ends = [period.shift(end, -back) for back in range(periods, -1, -1)]
    return list(map(Span, [None, *ends], ends))
