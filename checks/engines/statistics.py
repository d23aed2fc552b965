"""What an engine believes about a table. It may be stale or wrong, so it only guides a choice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.engines.connection import Row
from checks.sql import build
from checks.sql.build import Sql

_SAMPLE_ROWS = 20_000
# With fewer rows, a better plan would not repay the sample.
MIN_ROWS = 10 * _SAMPLE_ROWS
HAS_ENDS = (Kind.INTEGER, Kind.DATE)


@dataclass(frozen=True)
class Spread:
    distinct: int
    # The ends of a column of whole numbers or dates.
    low: int | date | None = None
    high: int | date | None = None

    @classmethod
    def between(cls, distinct: int, ends: Sequence[Any]) -> "Spread":
        """A date that Python cannot hold arrives as text, and is no end."""
        return cls(distinct) if any(isinstance(end, str) for end in ends) else cls(distinct, *ends)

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


def sampled(
    relation: Sql, columns: Sequence[ColumnInfo], rows: int, fetch: Callable[[Sql], list[Row]]
) -> dict[str, Spread]:
    """A guess from the first rows, for an engine that keeps no statistics on columns."""
    if rows < MIN_ROWS or not columns:
        return {}
    values = [exp.Column(this=build.name(column.name)) for column in columns]
    first = build.subquery(build.select(values, relation).limit(_SAMPLE_ROWS), "first")
    items = [
        function(this=value) if function is exp.ApproxDistinct or has_ends else exp.Null()
        for value, has_ends in zip(values, [c.kind in HAS_ENDS for c in columns], strict=True)
        for function in (exp.ApproxDistinct, exp.Min, exp.Max)
    ]
    (found,) = fetch(build.select(items, first))
    spreads = {}
    for n, column in enumerate(columns):
        distinct, *ends = found[3 * n : 3 * n + 3]
        has_few = 2 * (distinct or 0) < _SAMPLE_ROWS
        spreads[column.name] = Spread.between((distinct or 0) if has_few else rows, ends)
    return spreads


def _number(end: int | date) -> int:
    return end.toordinal() if isinstance(end, date) else end
