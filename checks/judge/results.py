"""What comes of running rules."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from checks.base.numbers import Number, plain
from checks.time.spans import RowCounts, Span


class Status(StrEnum):
    """Worst first."""

    ERROR = "error"
    ALARM = "alarm"
    NO_DATA = "no_data"
    LEARNING = "learning"
    PASS = "pass"

    @property
    def fails(self) -> bool:
        """Whether it alerts, and blocks when the rule is strong."""
        return self not in (Status.LEARNING, Status.PASS)


@dataclass(frozen=True, kw_only=True)
class Result:
    table: str
    rule: str
    strong: bool
    status: Status
    message: str
    at: datetime | None = None
    partition: str = ""
    # What an incremental rule read.
    span: Span | None = None
    # What it counted, for its next run to find late rows by.
    counts: RowCounts | None = None
    # What a `watch` rule needs in its next run.
    totals: bytes | None = None
    value: Number | None = None
    percent: Number | None = None
    rows: int | None = None
    # Of the rows judged, where the value is a part of them.
    passed_rows: int | None = None
    null_rows: int | None = None
    dimension: str = ""
    columns: Sequence[str] = ()
    measures: dict[str, Number | None] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    failing_rows_sql: str | None = None
    statements: Sequence[str] = ()
    # Whether only the rule's `warn` failed. It is then not `strong`, whatever the rule is.
    is_warning: bool = False
    # For the history of a rule with `group_by`: what every segment came to.
    segments: Mapping[str, Any] = field(default_factory=dict)
    temporary: bool = False
    # Whether the message can quote SQL or values that are written in the rule.
    quotes_rule: bool = False
    # The name of the source that could not be reached, if that is the error.
    source_down: str = ""

    @property
    def severity(self) -> int:
        return severity(self.status, is_warning=self.is_warning)

    def as_json(self) -> dict[str, Any]:
        return {
            "table": self.table,
            "rule": self.rule,
            "strength": "strong" if self.strong else "weak",
            "is_warning": self.is_warning,
            "partition": self.partition or None,
            "span": self.span.as_json() if self.span else None,
            "status": self.status.value,
            "value": plain(self.value),
            "percent": plain(self.percent),
            "rows": self.rows,
            "passed_rows": self.passed_rows,
            "null_rows": self.null_rows,
            "dimension": self.dimension,
            "columns": list(self.columns),
            "measures": {name: plain(number) for name, number in self.measures.items()},
            "message": self.message,
            "details": self.details,
            "failing_rows_sql": self.failing_rows_sql,
        }


def severity(status: Status, *, is_warning: bool) -> int:
    """The worse, the higher. A warning is the least of failures."""
    order = [Status.PASS, Status.LEARNING, None, Status.NO_DATA, Status.ALARM, Status.ERROR]
    return order.index(None if is_warning else status)


def worst(statuses: Iterable[str]) -> Status:
    """Having checked nothing is no pass."""
    present = set(statuses)
    return next((status for status in Status if status in present), Status.NO_DATA)


def score(statuses: Iterable[str]) -> float | None:
    """The percentage of rules that passed, those still learning left out."""
    passed = [status == Status.PASS for status in statuses if status != Status.LEARNING]
    return 100 * sum(passed) / len(passed) if passed else None


def exit_code(results: Iterable[Result]) -> int:
    """2 if a strong rule could not be measured, 1 if one failed otherwise, and else 0."""
    strong = {result.status for result in results if result.strong}
    return 2 if Status.ERROR in strong else int(any(status.fails for status in strong))
