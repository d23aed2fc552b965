"""How much of a table watch reads."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

# A day is judged against the days before it in a window this long.
DAYS = 60
# How far back to look for a table that gets rows only now and then.
DAYS_OF_A_SPARSE_TABLE = 750
# The window grows while an incident is open, by at most this, so as to keep the days before it.
DAYS_OF_A_BREAK = 300
MOST_COLUMNS = 200
MOST_COLUMNS_BY_SEGMENT = 60
SUMS_OF_A_DAY = 3
# Values are judged by a sample of each day, of about this many rows and at most this many cells.
SAMPLE_ROWS, SAMPLE_CELLS = 3_000, 200_000
# One run reads no more earlier days than hold this many rows.
MOST_EARLIER_ROWS = 200_000_000
# Keys are counted in no day that has more rows, and in no more earlier days than hold as many.
MOST_KEYED_ROWS, MOST_EARLIER_KEYED_ROWS = 100_000_000, 1_500_000
_FEWEST_KEYED_DAYS = 3


def sample_percent(counts: Sequence[int], columns: int) -> Decimal | None:
    """None for all rows. One share serves every day, and is set by the larger ones."""
    filled = sorted(filter(None, counts))
    large = filled[len(filled) * 3 // 4] if filled else 0
    wanted = min(SAMPLE_ROWS, SAMPLE_CELLS // max(columns, 1))
    return round(Decimal(100 * wanted) / large, 12) if large > 1.5 * wanted else None


def newest_within(counts: Mapping[date, int], most_rows: int, fewest_days: int = 1) -> list[date]:
    """The newest days that together hold no more rows than this, in order."""
    kept: list[date] = []
    for day in sorted(counts, reverse=True):
        most_rows -= counts[day]
        if most_rows < 0 and len(kept) >= fewest_days:
            break
        kept.append(day)
    return kept[::-1]


def days_with_keys(counts: Mapping[date, int]) -> list[date]:
    days = newest_within(counts, MOST_EARLIER_KEYED_ROWS, _FEWEST_KEYED_DAYS)
    return [day for day in days if counts[day] <= MOST_KEYED_ROWS]
