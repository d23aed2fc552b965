"""A rule's own SQL as its source would get it, tried there without reading any rows."""

from datetime import datetime
from typing import cast

from sqlglot import exp

from checks.base.errors import CheckError
from checks.base.language import _
from checks.rules.model import Check
from checks.tables.session import Session
from checks.templates.custom import SqlTemplate


def rendered_sql(session: Session, check: Check, at: datetime) -> str:
    """Raises CheckError with the cause if Weir or the source refuses it."""
    template = check.rule.template
    if not isinstance(template, SqlTemplate):
        raise CheckError(_("This rule has no SQL of its own."))
    rows = check.open_rows(session, at)
    template.metric(rows)
    query, engine = template.as_query(rows), rows.table.engine
    # SQLite would run the query, to learn the types of computed columns.
    engine.catalogue.query_columns(cast("exp.Query", template.to_try(rows).unnest()).limit(0))
    return engine.dialect.render(query, pretty=True)
