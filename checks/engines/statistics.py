"""What an engine believes about a table. It may be stale or wrong, so it only guides a choice."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date


@dataclass(frozen=True)
class Spread:
    distinct: int
    # The ends of a column of whole numbers or dates.
    low: int | date | None = None
    high: int | date | None = None

    @property
    def span(self) -> int | None:
        """How many numbers or days it takes to reach from one end to the other."""
        if self.low is None or self.high is None:
            return None
        return _number(self.high) - _number(self.low) + 1


@dataclass(frozen=True)
class Statistics:
    rows: int | None = None
    columns: Mapping[str, Spread] = field(default_factory=dict)
    # Whether each statement parses a text file anew, whichever columns it reads.
    is_text: bool = False


def _number(end: int | date) -> int:
    return end.toordinal() if isinstance(end, date) else end
