"""The first rows of a table, in a form in which two sources' values can be held side by side."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from checks.base.columns import NUMERIC, TEMPORAL
from checks.sql.build import Sql
from checks.tables.column import Column
from checks.tables.rows import Rows

MOST_ROWS, _MOST_CELLS, _LONGEST_CELL = 20_000, 400_000, 100

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_MIDNIGHT = re.compile(r"(?<=\d{4}-\d\d-\d\d)[ t]00:00:00(\.0+)?$")

Cell = str | Decimal | None


@dataclass(frozen=True)
class Sample:
    # By column. Case, padding and the way in which a number is written are left out of account.
    cells: dict[str, Sequence[Cell]]

    @classmethod
    def of(cls, rows: Rows, names: Sequence[str]) -> "Sample":
        if not names:
            return cls({})
        query = rows.select(*(_fetchable(rows[name]) for name in names))
        found = rows.table.engine.fetch(query.limit(min(MOST_ROWS, _MOST_CELLS // len(names))))
        return cls({name: [_plain(row[n]) for row in found] for n, name in enumerate(names)})

    def keys(self, names: Sequence[str]) -> list[tuple[Cell, ...]]:
        """One for each row."""
        return list(zip(*(self.cells[name] for name in names), strict=True))

    def uniqueness(self, names: Sequence[str]) -> float:
        """The share of the rows that the columns can tell apart."""
        keys = self.keys(names)
        return len({key for key in keys if None not in key}) / len(keys) if keys else 0

    def positions(self, names: Sequence[str]) -> dict[tuple[Cell, ...], int]:
        """The row of each key that only one row has."""
        keys = self.keys(names)
        counts = Counter(keys)
        return {key: n for n, key in enumerate(keys) if counts[key] == 1 and None not in key}


def _fetchable(column: Column) -> Sql:
    if column.info.kind in NUMERIC:
        return column.key
    if column.info.kind in TEMPORAL:
        return column.fetchable_key
    return column.start_as_text(_LONGEST_CELL)


def _plain(cell: Any) -> Cell:
    if cell is None or not (text := _MIDNIGHT.sub("", str(cell).strip().casefold())):
        return None
    return Decimal(text) if _NUMBER.fullmatch(text) else text
