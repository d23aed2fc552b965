"""What templates ask to have measured. How it is measured is the planner's choice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from checks.base.errors import CheckError
from checks.base.numbers import Number
from checks.engines.connection import Row
from checks.engines.engine import Engine
from checks.measure.concurrency import Batch, Fetch
from checks.sql.build import Sql
from checks.tables.cells import Shown
from checks.tables.column import Column

_LONGEST_KEPT = 200_000

# The values that its rows have in the columns of a rule's `group_by`.
Segment = tuple[Shown, ...]


@dataclass(frozen=True)
class Reading:
    """A value and the number of rows it was taken from. Both come from one statement."""

    value: Number | None
    rows: int
    details: dict[str, Any] = field(default_factory=dict)
    # Rows in which what the rule is about is NULL, judged or not, where they were counted.
    nulls: int | None = None
    # For a rule with `group_by`: those of its segments that have rows.
    segments: Mapping[Segment, "Reading"] = field(default_factory=dict)
    # For `watch`: whether it lacks the history to judge by, and what it needs in its next run.
    is_learning: bool = False
    totals: bytes | None = None

    @property
    def percent(self) -> Number | None:
        return 100 * self.value / self.rows if self.value is not None and self.rows else None


@dataclass(frozen=True, eq=False)
class Unreadable:
    """If any row meets the condition, the reading would be a guess, and is this error instead."""

    condition: Sql
    error: CheckError

    def guarding(
        self, read: Callable[[Row], Reading], count: Callable[[Row], int]
    ) -> Callable[[Row], Reading]:
        """`count` gives the number of rows that meet the condition."""

        def guarded(row: Row) -> Reading:
            if count(row):
                raise self.error
            return read(row)

        return guarded


@dataclass(frozen=True, eq=False)
class Share:
    """How many of the judged rows break a condition."""

    breaks: Sql
    judged: Sql | None = None
    is_null: Sql | None = None
    # The column, if the conditions depend on its value and on nothing else.
    column: Column | None = None
    unreadable: Unreadable | None = None


@dataclass(frozen=True, eq=False)
class Aggregate:
    """An aggregate of the values in some columns, NULLs left out. A count of none counts rows."""

    function: Literal["sum", "count", "avg", "min", "max"]
    columns: Sequence[Column] = ()
    unreadable: Unreadable | None = None


@dataclass(frozen=True, eq=False)
class Quantile:
    """The value that a share of a column's values lie below, NULLs left out."""

    column: Column
    share: Fraction
    # Whether it may lie between two values, and is not the first that reaches the share.
    interpolates: bool
    unreadable: Unreadable | None = None


@dataclass(frozen=True, eq=False)
class Variance:
    """Of a column's values, NULLs left out. Its root is the standard deviation."""

    column: Column
    # Whether to divide by one less than the number of values.
    is_of_sample: bool
    takes_root: bool
    unreadable: Unreadable | None = None


@dataclass(frozen=True, eq=False)
class Surplus:
    """Rows minus distinct keys."""

    key: tuple[Column, ...]
    ignore_nulls: bool


@dataclass(frozen=True, eq=False)
class Repeats:
    """Rows whose key an earlier row has, in their own period or in any before it."""

    key: tuple[Column, ...]
    ignore_nulls: bool
    # Values that sort the rows of all periods by time.
    order: tuple[Sql, ...]


@dataclass(frozen=True, eq=False)
class DistinctCount:
    """Distinct values of a column, NULL left out."""

    column: Column

    @property
    def key(self) -> tuple[Column, ...]:
        return (self.column,)


@dataclass(frozen=True, eq=False)
class Expression:
    """Any aggregate expression. `read` is given its cell and the number of rows."""

    sql: Sql
    read: Callable[[Any, int], Reading]


class Trace:
    """The statements that one rule has sent, kept even if they fail."""

    def __init__(
        self, statements: list[str], rule: str | None = None, batch: Batch | None = None
    ) -> None:
        self._statements, self._batch = statements, batch or Batch()
        # The rule's name, if a run judges it on this reading. None for a base or a backtest.
        self.rule = rule

    def note(self, engine: Engine, query: Sql) -> str:
        """The query's text, for a caller that sends it by itself."""
        sql = engine.dialect.render(query)
        self._statements.append(sql if len(sql) <= _LONGEST_KEPT else f"{sql[:_LONGEST_KEPT]} ...")
        return sql

    def fetch(self, engine: Engine, query: Sql) -> list[Row]:
        return engine.connection.execute(self.note(engine, query))

    def fetch_later(self, engine: Engine, query: Sql, rows: int | None) -> Fetch:
        """The query, which reads about so many rows, may run beside those of other rules."""
        return self._batch.add(engine.connection, [self.note(engine, query)], rows)[0]


@dataclass(frozen=True, eq=False)
class Computed:
    """A reading of one period that takes statements of its own. The planner never sees it."""

    read: Callable[[Trace], Reading]
    # For a template that can be grouped: each segment's reading.
    read_segments: Callable[[Trace, Sequence[Column]], Mapping[Segment, Reading]] | None = None
    # `read` in two steps, of which the first only hands in its statements with `fetch_later`.
    start: Callable[[Trace], Callable[[], Reading]] | None = None


Planned = Share | Aggregate | Quantile | Variance | Surplus | Repeats | DistinctCount | Expression
Metric = Planned | Computed
