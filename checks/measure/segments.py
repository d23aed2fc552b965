"""Reading a result that has one row for each segment."""

from collections.abc import Callable, Iterable, Sequence

from sqlglot import exp

from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.connection import Row
from checks.measure.metrics import Segment
from checks.tables.cells import shown
from checks.tables.column import Column

# In one period.
MAX_SEGMENTS = 1000


def by_segment(group_by: Sequence[Column], rows: Sequence[Row], start: int) -> dict[Segment, Row]:
    """The rows of one period, which hold their segments' values from the position `start`."""
    names = ", ".join(column.info.name for column in group_by)
    if len(rows) > MAX_SEGMENTS:
        raise CheckError(
            _(
                "There are more than {most:,} segments by {columns}. Group by columns that have "
                "fewer values, or add a filter."
            ).format(most=MAX_SEGMENTS, columns=names)
        )
    found = {tuple(map(shown, row[start:], group_by)): row for row in rows}
    if len(found) < len(rows):
        raise CheckError(
            _("Values of {columns} are too long to tell their segments apart.").format(
                columns=names
            )
        )
    return found


def fetch_by_segment(
    fetch: Callable[[exp.Select], Sequence[Row]], totals: exp.Select, group_by: Iterable[Column]
) -> dict[Segment, Row]:
    """Run a query of aggregates for each segment of its rows. The query is changed."""
    columns, start = list(group_by), len(totals.selects)
    keys = [column.fetchable_key for column in columns]
    totals.set("expressions", [*totals.selects, *keys])
    totals.set("group", exp.Group(expressions=keys))
    return by_segment(columns, fetch(totals.limit(MAX_SEGMENTS + 1, copy=False)), start)
