"""The tables that patterns such as `shop`, `stage_*` or `shop.order*` stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import BeforeValidator, Field

from checks.base.errors import CheckError, suggestion
from checks.base.fields import Text
from checks.base.language import _
from checks.engines.catalogue import Catalogue, TableName, split_name
from checks.engines.engine import Engine

MAX_TABLES = 10_000

TablePatterns = Annotated[
    list[Text],
    Field(max_length=MAX_TABLES),
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]


def _parts(pattern: str) -> list[str]:
    """A path can have more dots than a table's name, and is then one part."""
    try:
        return split_name(pattern)
    except CheckError:
        return [pattern]


def pattern_of(schema: str) -> str:
    return str(TableName(schema, "")).removesuffix(".")


@dataclass(frozen=True)
class Matches:
    # As rules name them, in order.
    tables: list[str]
    # A sentence for each pattern that stands for no table.
    problems: list[str]


def matching_tables(engine: Engine, patterns: Sequence[str], exclude: Sequence[str]) -> Matches:
    """`*` is any text and `?` one character, in any letter case. Each schema is listed once."""
    found: dict[str, TableName] = {}
    problems = []
    for pattern in patterns:
        if not (tables := _tables(engine, pattern)):
            hint = suggestion(_parts(pattern)[0], set(engine.catalogue.schemas) - {pattern})
            problem = _("No table matches '{pattern}'.{hint}")
            problems.append(problem.format(pattern=pattern, hint=hint))
        found |= tables
    kept = sorted(found.keys() - _excluded(found, exclude))
    if len(kept) > MAX_TABLES:
        problem = _("{count:,} tables match, and one watch takes {most:,} at most.")
        raise CheckError(problem.format(count=len(kept), most=MAX_TABLES))
    return Matches(kept, problems)


def _tables(engine: Engine, pattern: str) -> dict[str, TableName]:
    """A lone name is a schema's or, if it fits none, a table's."""
    catalogue, parts = engine.catalogue, _parts(pattern)
    if engine.names_are_paths:
        return {
            path: TableName(schema, name)
            for schema in catalogue.schemas
            for path, name in engine.bare_names(schema).items()
            if _fits(pattern, pattern_of(schema)) or _fits(pattern, path) or _fits(pattern, name)
        }
    if len(parts) == 3:
        is_own = parts[0] == catalogue.database_name
        other = catalogue if is_own else catalogue.other_catalog(parts[0])
        return _listed(other, _among(parts[1], other.schemas), parts[2]) if other else {}
    schemas = _among(parts[0], catalogue.schemas)
    if len(parts) == 1 and not schemas:
        usual = [each for each in catalogue.search_path() if each in catalogue.schemas]
        return _listed(catalogue, usual, parts[0])
    return _listed(catalogue, schemas, parts[1] if len(parts) == 2 else "*")


def _listed(catalogue: Catalogue, schemas: list[str], pattern: str) -> dict[str, TableName]:
    """A partition is read with its table, so only its own name picks it."""
    found = {}
    for schema in schemas:
        parts = set(catalogue.partition_tables(schema)) - {pattern}
        for name in _among(pattern, catalogue.tables(schema)):
            if name not in parts:
                table = TableName(schema, name, catalog=catalogue.catalog)
                found[str(table)] = table
    return found


def _excluded(found: dict[str, TableName], exclude: Sequence[str]) -> set[str]:
    """A lone name excludes a schema, and a table in any schema."""
    names = found.keys() & exclude  # Most of a long list are tables' exact names.
    for pattern in set(exclude) - names:
        parts = _parts(pattern)
        for name, table in found.items():
            ending = [table.catalog, table.schema, table.name][-len(parts) :]
            is_schema = len(parts) == 1 and _fits(parts[0], table.schema)
            if is_schema or _fits(pattern, name) or all(map(_fits, parts, ending)):
                names.add(name)
    return names


def _among(pattern: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if _fits(pattern, name)]


def _fits(pattern: str, name: str) -> bool:
    return fnmatchcase(name.casefold(), pattern.casefold().replace("[", "[[]"))
