"""What watch reports."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from checks.base.errors import without_rows
from checks.watch.settings import Ignored


@dataclass(frozen=True, kw_only=True)
class Finding:
    # A key of `SIGNALS`.
    signal: str
    column: str | None = None
    # A column and one of its values.
    segment: tuple[str, str] | None = None
    # What it quotes from rows is marked, so that it can be left out.
    message: str
    # Whether something that always held has stopped holding, which is nearly always a fault.
    is_invariant: bool = False
    # Columns whose alarms have the same cause.
    others: Sequence[str] = ()
    chart: Mapping[str, Any] | None = None
    # A SQL condition for its rows.
    where: str | None = None
    # A rule, as in a rule file, that would catch it.
    rule: Mapping[str, Any] | None = field(default=None)

    @property
    def id(self) -> str:
        """The same from day to day. It tells nothing of the segment."""
        return hashlib.sha256(repr((self.signal, self.column, self.segment)).encode()).hexdigest()[
            :16
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "signal": self.signal,
            "column": self.column,
            "segment": self.segment and dict([self.segment]),
            "message": self.message,
            "summary": without_rows(self.message),
            "invariant": self.is_invariant,
            "chart": self.chart,
            "where": self.where,
            "rule": self.rule,
        }


def is_ignored(
    ignored: Sequence[Ignored], signal: str, column: str | None, segment: tuple[str, str] | None
) -> bool:
    return any(
        each.signal in (None, signal)
        and (each.column is None or each.column.casefold() == (column or "").casefold())
        and (not each.segment or (segment is not None and each.segment == dict([segment])))
        for each in ignored
    )
