"""One pass over a table's rows, for one business period or for several at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from checks.base.errors import CheckError
from checks.measure.metrics import (
    Aggregate,
    DistinctCount,
    Planned,
    Quantile,
    Reading,
    Repeats,
    Share,
    Surplus,
    Variance,
)
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.column import Column
from checks.tables.table import Table


@dataclass(eq=False)
class Request:
    """One rule's metric. The planner fills in what comes of it."""

    metric: Planned
    # The rule's own filter. Requests under the same filter hold the same object.
    only: Sql | None = None
    # One for each of the scan's periods.
    readings: list[Reading] = field(default_factory=list)
    error: CheckError | None = None
    statement: str = ""
    # The same metric of all the segments together, where theirs do not add up to it.
    whole: "Request | None" = None

    @property
    def statements(self) -> list[str]:
        return [each.statement for each in (self, self.whole) if each and each.statement]

    @property
    def adds_up(self) -> bool:
        """Whether the totals of its segments settle the reading of them all."""
        return isinstance(self.metric, Share | Aggregate)

    @property
    def ranked(self) -> Sql | None:
        """The values whose spread it measures, if it does."""
        return self.metric.column.sql if isinstance(self.metric, Quantile | Variance) else None

    @property
    def is_plain(self) -> bool:
        """Whether aggregates of the table's own rows measure it."""
        return not (self.key or isinstance(self.metric, Repeats)) and self.ranked is None

    @property
    def key(self) -> tuple[Column, ...]:
        """The columns whose distinct values it counts, if any."""
        return self.metric.key if isinstance(self.metric, Surplus | DistinctCount) else ()

    @property
    def column(self) -> Column | None:
        """The one column whose values, and how often each occurs, settle the reading."""
        if isinstance(self.metric, Share):
            return self.metric.column
        return self.key[0] if len(self.key) == 1 else None


@dataclass(frozen=True, eq=False)
class Scan:
    table: Table
    fixed: Sql | None
    # The condition that picks each period's rows. No row meets two; None picks every row.
    periods: Sequence[Sql | None]
    group_by: Sequence[Column] = ()

    @cached_property
    def groups(self) -> list[Sql]:
        """What sets rows apart to be measured: their segment's values, then their period."""
        keys = [column.fetchable_key for column in self.group_by]
        return keys if self.period_number is None else [*keys, self.period_number]

    @cached_property
    def where(self) -> Sql | None:
        if len(self.periods) == 1:
            return build.all_of(self.periods[0], self.fixed)
        if self._shared_operand is not None:
            values = [condition.expression for condition in self._conditions]
            return build.all_of(build.is_in(self._shared_operand, values), self.fixed)
        return build.all_of(build.any_of(*self.periods), self.fixed)

    @cached_property
    def period_number(self) -> Sql | None:
        """The position of a row's period; None when there is only one."""
        if len(self.periods) == 1:
            return None
        operand = self._shared_operand
        tests = self._conditions if operand is None else [c.expression for c in self._conditions]
        branches = [exp.If(this=test, true=build.number(n)) for n, test in enumerate(tests)]
        return exp.Case(this=operand, ifs=branches)

    @property
    def _conditions(self) -> list[Sql]:
        return [condition or exp.true() for condition in self.periods]

    @cached_property
    def _shared_operand(self) -> Sql | None:
        """The column, if every period is one value of it."""
        first = self._conditions[0]
        is_shared = all(isinstance(c, exp.EQ) and c.this == first.this for c in self._conditions)
        return first.this if is_shared else None
