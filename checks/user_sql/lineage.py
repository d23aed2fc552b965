"""Which tables a view or a query reads."""

from collections.abc import Sequence
from contextlib import suppress

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from checks.base.errors import unless_refused
from checks.engines.catalogue import TableName
from checks.engines.engine import Engine
from checks.sql.build import Sql
from checks.user_sql.guard import names_a_cte

MAX_DEFINITION_LENGTH = 1_000_000


def view_parents(engine: Engine, schema: str) -> dict[str, list[str] | None]:
    """The tables that each view reads, all by full name. None where that cannot be told."""
    if engine.names_are_paths:
        return {}
    catalogue, found = engine.catalogue, {}
    path = catalogue.view_search_path(schema)
    for name, sql in catalogue.views(schema).items():
        query = _query_in(sql, engine)
        found[str(TableName(schema, name))] = tables_read(query, engine, path) if query else None
    return found


def tables_read(query: Sql, engine: Engine, search_path: Sequence[str] = ()) -> list[str]:
    """The full names of those that the source grants. Others are not for its users to know of."""
    found = set()
    for table in query.find_all(exp.Table):
        is_named = isinstance(table.this, exp.Identifier)
        if is_named and (table.db or not names_a_cte(table, engine)):
            parts = [engine.dialect.fold(part) for part in table.parts]
            spellings = [parts] if table.db else [[each, *parts] for each in search_path]
            found.add(_first_found(spellings, engine))
    return sorted(found - {""})


def _first_found(spellings: Sequence[Sequence[str]], engine: Engine) -> str:
    for parts in spellings:
        with unless_refused():
            return str(engine.catalogue.find_table(*parts))
    return ""


def _query_in(definition: str, engine: Engine) -> Sql | None:
    if len(definition) > MAX_DEFINITION_LENGTH:
        return None
    # sqlglot trips over some malformed calls.
    with suppress(SqlglotError, RecursionError, LookupError, TypeError, AttributeError, ValueError):
        tree = parse_one(definition, dialect=engine.dialect.sqlglot)
        query = tree.expression if isinstance(tree, exp.Create) else tree
        return query if isinstance(query, exp.Query | exp.Values) else None
    return None
