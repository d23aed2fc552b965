"""Scores and verdicts of a run: overall, per dimension and per column."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from checks.base.grouping import grouped
from checks.judge.results import Result, Status, score, worst


class Scored(Protocol):
    """A `Result`, or a stored copy of one."""

    @property
    def status(self) -> str: ...
    @property
    def dimension(self) -> str: ...
    @property
    def columns(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class Score:
    status: Status
    # None while every rule is still learning.
    percent: float | None

    @classmethod
    def of(cls, statuses: Sequence[str]) -> Self:
        return cls(worst(statuses), score(statuses))

    def as_json(self) -> dict[str, Any]:
        return {"status": self.status.value, "score": self.percent}


@dataclass(frozen=True)
class Scores:
    overall: Score
    dimensions: dict[str, Score]
    columns: dict[str, Score]

    def as_json(self) -> dict[str, Any]:
        return self.overall.as_json() | {
            "dimensions": {name: each.as_json() for name, each in self.dimensions.items()},
            "columns": {name: each.as_json() for name, each in self.columns.items()},
        }


def scores(results: Sequence[Scored]) -> Scores:
    """A rule counts towards each of its columns. Column scores make sense for one table only."""
    return Scores(
        Score.of([result.status for result in results]),
        _by(results, lambda result: [result.dimension]),
        _by(results, lambda result: result.columns),
    )


def report_of(results: Sequence[Result]) -> dict[str, Any]:
    """The results as JSON, with their scores overall and for each table."""
    by_table = grouped(results, lambda result: result.table)
    report = scores(results).as_json() | {
        "tables": {table: scores(each).as_json() for table, each in by_table.items()},
        "results": [result.as_json() for result in results],
    }
    del report["columns"]  # Two tables may share a column's name.
    return report


def _by(results: Sequence[Scored], names: Callable[[Scored], Iterable[str]]) -> dict[str, Score]:
    statuses: dict[str, list[str]] = {}
    for result in results:
        for name in dict.fromkeys(names(result)):
            statuses.setdefault(name, []).append(result.status)
    return {name: Score.of(each) for name, each in statuses.items()}
