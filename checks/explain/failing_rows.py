"""The rows that a rule counted, fetched as text."""

from dataclasses import replace
from datetime import datetime

from pydantic import BaseModel
from sqlglot import exp

from checks.base.columns import NUMERIC, TEMPORAL
from checks.base.errors import CheckError
from checks.base.language import _
from checks.explain import segments
from checks.measure.metrics import Repeats, Surplus
from checks.rules.model import Check
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.cells import excerpt
from checks.tables.column import Column
from checks.tables.rows import Rows
from checks.tables.session import Session
from checks.tables.table import Table

MOST_ROWS, MOST_CELLS, LONGEST_CELL = 10_000, 200_000, 1_000


class FailingRows(BaseModel):
    columns: list[str]
    rows: list[list[str | None]]
    has_more: bool
    note: str = ""


def failing_rows(
    session: Session, check: Check, at: datetime, segment: segments.Named | None = None
) -> FailingRows:
    """The first of them, as they are now. A cell that was cut ends in an ellipsis.

    Where a count or a sum has moved, no row fails, and a segment's rows are all that it has.
    """
    rows, template = check.open_rows(session, at), check.rule.template
    query = rows.select() if segment and not template.counts_rows else template.failing_rows(rows)
    if query is None:
        raise CheckError(_("No one query finds this rule's failing rows."))
    if segment:
        is_inside = segments.holds(rows[segment.column], segment.value)
        query = build.select([exp.Star()], build.subquery(query, rows.table.alias), is_inside)
    found = first_rows(rows, query, MOST_ROWS)
    found.note = why_more_rows(rows, check)
    return found


def rows_where(session: Session, check: Check, at: datetime, condition: str) -> FailingRows:
    """A finding's. Its condition is in the engine's own SQL, and says which days."""
    rows = check.open_rows(session, at)
    rows = replace(rows, timed=None, selection=rows.selection.model_copy(update={"dialect": None}))
    return first_rows(rows, rows.select(where=rows.condition(condition)), MOST_ROWS)


def why_more_rows(rows: Rows, check: Check) -> str:
    """Empty if the failing rows are those that the rule's value counts."""
    if not isinstance(check.rule.template.metric(rows), Surplus | Repeats):
        return ""
    return _(
        "Every row of a repeated key counts as failing here, while the result leaves out the first."
    )


def first_rows(rows: Rows, query: Sql, most: int) -> FailingRows:
    table = Table.of_query(rows.table.engine, query)
    items = [_fetchable(Column.of(table, name, rows.zone)) for name in table.columns]
    limit = min(most, MOST_CELLS // len(items))
    found = table.engine.fetch(build.select(items, table.relation).limit(limit + 1))
    return FailingRows(
        columns=list(table.columns),
        rows=[
            [None if cell is None else excerpt(cell, LONGEST_CELL) for cell in row]
            for row in found[:limit]
        ],
        has_more=len(found) > limit,
    )


def _fetchable(column: Column) -> Sql:
    """A number is printed by Python, since some engines drop digits when they do it."""
    kind = column.info.kind
    if kind in NUMERIC:
        return column.key
    if kind in TEMPORAL:
        return column.dialect.as_text(column.sql)
    return column.start_as_text(LONGEST_CELL + 1)
