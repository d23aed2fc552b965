"""What `weir.check` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from checks.command.junit import as_junit
from checks.judge import results
from checks.judge.results import Status
from checks.judge.scores import report_of


@dataclass(frozen=True)
class Result:
    """One rule's result, with the fields of `weir check --json`."""

    table: str
    rule: str
    strength: Literal["strong", "weak"]
    # Whether only the rule's `warn` failed.
    is_warning: bool
    status: Status
    message: str
    # None for NULL, NaN and the infinities.
    value: float | None
    percent: float | None
    measures: dict[str, float | None]
    rows: int | None
    passed_rows: int | None
    null_rows: int | None
    partition: str | None
    span: dict[str, str | None] | None
    dimension: str
    columns: list[str]
    details: dict[str, Any]
    failing_rows_sql: str | None

    @classmethod
    def of(cls, found: results.Result) -> Self:
        written: dict[str, Any] = found.as_json() | {"status": found.status}
        return cls(**{field.name: written[field.name] for field in fields(cls)})

    @property
    def blocks(self) -> bool:
        """Whether it is a strong rule's failure."""
        return self.strength == "strong" and self.status.fails

    def __str__(self) -> str:
        weak = " (weak)" if self.strength == "weak" else ""
        return f"{self.status}: {self.rule}{weak} on {self.table}: {self.message}"


class Report:
    """The results, in the order of their rules. It is true only if no strong rule failed."""

    def __init__(self, found: Sequence[results.Result]) -> None:
        self._found = found
        self.results: list[Result] = list(map(Result.of, found))
        self.status: Status = results.worst(each.status for each in found)
        # The percentage of rules that passed. None while all are learning.
        self.score: float | None = results.score(each.status for each in found)
        self.exit_code: int = results.exit_code(found)
        self.passed: bool = self.exit_code == 0

    def raise_for_failures(self) -> None:
        """Raises ChecksFailedError if a strong rule failed."""
        if not self.passed:
            raise ChecksFailedError(self)

    def as_json(self) -> dict[str, Any]:
        """What `weir check --json` prints."""
        return report_of(self._found)

    def as_junit(self) -> str:
        """What `weir check --junit` writes."""
        return as_junit(self._found)

    def __getitem__(self, rule: int | str) -> Result:
        """By position, or by the rule's name if only one has it."""
        if isinstance(rule, int):
            return self.results[rule]
        named = [each for each in self.results if each.rule == rule]
        if len(named) != 1:
            raise KeyError(f"{len(named)} rules are called '{rule}'.")
        return named[0]

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        others = [str(each) for each in self.results if each.status is not Status.PASS]
        return "\n".join([f"{len(self) - len(others)} of {len(self)} rules passed.", *others])


class ChecksFailedError(Exception):
    """A strong rule failed."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report
