"""Finding a source's tables and columns, among those that it grants."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.errors import SqlglotError

from checks.base.columns import ColumnInfo
from checks.base.errors import CheckError, unless_refused
from checks.base.language import _, either
from checks.base.names import match_name
from checks.engines.connection import Connection, Row
from checks.engines.dialect import Dialect
from checks.engines.file_format import FileFormat
from checks.engines.statistics import Statistics
from checks.sql import build
from checks.sql.build import Sql
from checks.time.partitions import Partition

_NAME_PART = r'"(?:[^"]|"")+"|`[^`]+`|[^."`]+'
_DOTTED_NAME = re.compile(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}")
# Where lists are shared, one list of the schema serves for the names after these.
_MOST_ASKED_BY_NAME = 25
# What some drivers cannot send.
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")
# All of ASCII's but - and _. In a pattern or a URL, it may stand for something else.
PUNCTUATION = re.compile(r"[!-,./:-@\[-^`{-~]")
# Trino and Athena answer to these names with facts about another table. No list has them.
METADATA_TABLE = re.compile(
    r"\$(data|files|history|(all_)?entries|(all_)?manifests|materialized_view_storage"
    r"|metadata_log_entries|partitions|properties|refs|snapshots|timeline|transactions)$",
    re.IGNORECASE,
)

# The new name of each of these columns.
Renamer = Callable[[Sequence[str]], Mapping[str, str]]


@dataclass(frozen=True)
class TableName:
    schema: str
    name: str
    # Empty for the one that the source's URL names.
    catalog: str = field(default="", kw_only=True)

    @property
    def moves_with_time(self) -> bool:
        """Whether it stands for one period's files, so that other periods are not in it."""
        return False

    def __str__(self) -> str:
        parts = (*filter(None, [self.catalog]), self.schema, self.name)
        return ".".join(
            '"' + part.replace('"', '""') + '"' if {".", '"', "`"} & set(part) else part
            for part in parts
        )


class Catalogue(ABC):
    system_schemas: ClassVar[frozenset[str]] = frozenset({"information_schema"})

    # Whether a partitioned table is too costly to read whole, which the server may also refuse.
    wants_partition_filter: ClassVar[bool] = False

    # The longest name that a new table can have, if there is a limit.
    max_name_bytes: ClassVar[int | None] = None

    # Whether asking for one table goes through them all, so that many names must share a list.
    is_unindexed: ClassVar[bool] = False

    def __init__(self, connection: Connection, dialect: Dialect, catalog: str = "") -> None:
        self.connection, self.dialect, self.catalog = connection, dialect, catalog
        self.source = connection.source
        self._tables: dict[str, list[str]] = {}
        self._homes: dict[tuple[str, ...], dict[str, str]] = {}
        self._asked_by_name: dict[tuple[str, str], list[str] | None] = {}

    def render_standalone(self, query: Sql) -> str | None:
        """SQL for a user to run outside Weir, if there can be any."""
        return self.dialect.render(query)

    def fetch(self, query: Sql) -> list[Row]:
        return self.connection.execute(self.dialect.render(query))

    def first_column(self, sql: str) -> list[Any]:
        return [row[0] for row in self.connection.execute(sql)]

    def named(self, *parts: str) -> str:
        return ".".join(self.dialect.render(build.name(part)) for part in parts)

    @abstractmethod
    def all_schemas(self) -> list[str]: ...

    @abstractmethod
    def all_tables(self, schema: str, name: str = "") -> list[str]:
        """Tables and views, granted or not.

        Given a name, it may keep only the one spelt so, or it and others that are like it.
        """

    def tables_named(self, schema: str, name: str) -> list[str] | None:
        """Those that asking for the name finds. None if it takes the whole list to tell."""
        found = self.all_tables(schema, name)
        if not name.isascii():  # Engines disagree on the case of other letters.
            return [name] if name in found else []
        return [each for each in found if each.casefold() == name.casefold()]

    @abstractmethod
    def search_path(self) -> list[str]:
        """The schemas in which the engine looks for a table named without one."""

    @abstractmethod
    def columns(self, table: TableName) -> list[ColumnInfo]: ...

    @abstractmethod
    def query_columns(self, query: Sql) -> list[ColumnInfo]: ...

    def hidden_columns(self, table: TableName) -> list[ColumnInfo]:
        """Those that a rule may name, but that are not among `columns`, nor in `SELECT *`."""
        return []

    def first_rows(self, table: TableName, names: Sequence[str], most: int) -> list[Row] | None:
        """Some rows without a query, on an engine that bills for one. None if it takes one."""
        return None

    def views(self, schema: str) -> dict[str, str]:
        """Each view's query or CREATE statement, which is empty if the account may not see it."""
        return {}

    def view_search_path(self, schema: str) -> list[str]:
        """Where a table is looked for that a view of this schema names without one."""
        return [schema, *self.search_path()]

    def partition_columns(self, table: TableName) -> list[str]:
        """The columns that the table is declared to be partitioned by."""
        return []

    def partition_tables(self, schema: str) -> list[str]:
        """Those of `all_tables` that are partitions of another table."""
        return []

    def partition_values(self, table: TableName) -> list[dict[str, str | None]]:
        """Each declared partition, as text by column, read from the catalogue and not the data.

        Empty where the catalogue does not list them.
        """
        return []

    def partition_starts(self, table: TableName) -> list[datetime]:
        """Where each declared partition holds a span of time: their first days, in order."""
        return []

    def statistics(self, table: TableName, columns: Sequence[ColumnInfo]) -> Statistics:
        """What is known without a scan. An engine that gives ends must have `distinct_bits`."""
        return Statistics()

    def read_file(self, path: str, most_bytes: int) -> bytes:
        """The start of a granted file, on an engine whose `names_are_paths`."""
        raise NotImplementedError

    def notes(self, relation: Sql) -> list[str]:
        """Sentences for every result on this table or query, such as which rows were left out."""
        return []

    @cached_property
    def schemas(self) -> list[str]:
        """The schemas that are granted. One of another catalog is granted as catalog.schema."""
        granted = self.source.schemas
        if granted is None:
            return [name for name in self.all_schemas() if name not in self.system_schemas]
        prefix = f"{self.catalog}." if self.catalog else ""
        return [name for name in self.all_schemas() if prefix + name in granted]

    def tables(self, schema: str) -> list[str]:
        schema = self._find_schema(schema)
        if schema not in self._tables:
            self._tables[schema] = self.all_tables(schema)
        return self._tables[schema]

    def find_table(self, *parts: str) -> TableName:
        """The granted table that `table`, `schema.table` or `catalog.schema.table` means."""
        *qualifiers, name = parts
        if len(qualifiers) > 1 and qualifiers[:-1] != [self.database_name]:
            if len(parts) > 3 or not (other := self.other_catalog(parts[0])):
                raise CheckError(
                    _("{table} is not in this source's database.").format(table=".".join(parts))
                )
            return other.find_table(*parts[1:])
        schemas = [self._find_schema(qualifiers[-1])] if qualifiers else self._granted_search_path
        if not schemas:
            raise CheckError(
                _("Name the schema of '{name}', as in schema.{name}.").format(name=name)
            )
        homes = self._homes_by_name(schemas, name) or self._homes_among(tuple(schemas))
        found = match_name(name, homes, what="table", where=either(schemas))
        return TableName(homes[found], found, catalog=self.catalog)

    def find_typed(self, typed: str) -> TableName:
        """The same, for a name as a user writes it."""
        return self.find_table(*split_name(typed))

    def other_catalog(self, name: str) -> "Catalogue | None":
        """For an engine whose one connection reaches several: the catalogue of another."""
        return None

    def place_table(self, typed: str) -> tuple[TableName, bool]:
        """Where a table of this name is, or would be made, in a granted schema; and if it is."""
        *schemas, name = self._new_name(typed)
        if len(schemas) > 1:
            raise CheckError(_("Write the table {typed} as schema.table.").format(typed=typed))
        if (most := self.max_name_bytes) and len(name.encode()) > most:
            raise CheckError(
                _("A new table's name can be {most} bytes long at most.").format(most=most)
            )
        schema = self._find_schema(next(iter(schemas or self.search_path()), ""))
        there = self._ask_for(schema, name) or self.all_tables(schema)
        alike = [each for each in there if each.casefold() == name.casefold()]
        found = match_name(name, alike or [name], what="table", where=schema)
        return TableName(schema, found), bool(alike)

    def _new_name(self, typed: str) -> list[str]:
        return split_name(typed)

    def as_selected(
        self,
        table: TableName,
        file_format: FileFormat | None,
        partition: Partition | None,
        at: datetime,
        rename: Renamer,
    ) -> TableName:
        """The table as it is to be read, which for files depends on their format and partition."""
        return table

    @property
    def database_name(self) -> str:
        return self.source.address.database

    @cached_property
    def _granted_search_path(self) -> list[str]:
        return [schema for schema in self.search_path() if schema in self.schemas]

    def _homes_by_name(self, schemas: Sequence[str], name: str) -> dict[str, str]:
        """`_homes_among` for the tables that the name may mean. Empty if a list is needed."""
        asked, may_share = self._asked_by_name, self.is_unindexed or self.source.shares_lists
        homes: dict[str, str] = {}
        for schema in schemas:
            if (schema, name) not in asked:
                if schema in self._tables or (may_share and len(asked) >= _MOST_ASKED_BY_NAME):
                    return {}
                asked[schema, name] = self._ask_for(schema, name)
            if (found := asked[schema, name]) is None:
                return {}
            homes = dict.fromkeys(found, schema) | homes
            if name in homes:
                break
        return homes

    def _ask_for(self, schema: str, name: str) -> list[str] | None:
        if name and not _NOT_TEXT.search(name):
            with unless_refused():  # The database's encoding may lack its letters.
                return self.tables_named(schema, name)
        return None

    def _homes_among(self, schemas: tuple[str, ...]) -> dict[str, str]:
        """The first of the schemas that has each table."""
        if schemas not in self._homes:
            self._homes[schemas] = {t: each for each in schemas[::-1] for t in self.tables(each)}
        return self._homes[schemas]

    def _find_schema(self, name: str) -> str:
        return match_name(name, self.schemas, what="schema", where=_("what this source grants"))

    def allows_function(self, function: str) -> bool:
        return function in self.dialect.pure_functions or function in self.source.functions

    def check_user_sql(self, tree: Sql) -> None:  # noqa: B027
        """Refuse whatever is unsafe on this engine alone."""

    def relation(self, table: TableName) -> exp.Table:
        catalog = build.name(table.catalog) if table.catalog else None
        return exp.Table(this=build.name(table.name), db=build.name(table.schema), catalog=catalog)

    def full_name(self, table: TableName) -> str:
        return self.dialect.render(self.relation(table))

    def field_names(self, column: ColumnInfo) -> list[str]:
        """Those of a struct, where its type tells them."""
        try:
            parsed = exp.DataType.build(column.type_name, dialect=self.dialect.sqlglot)
        except SqlglotError:
            return []
        return [each.name for each in parsed.expressions if isinstance(each, exp.ColumnDef)]


def split_name(typed: str) -> list[str]:
    """The parts of `schema.table`. A part that holds a dot goes in double quotes or backticks."""
    if not _DOTTED_NAME.fullmatch(typed):
        raise CheckError(
            _("'{typed}' is not a table's name. Write it as schema.table.").format(typed=typed)
        )
    return [
        part[1:-1].replace('""', '"') if part[0] in '"`' else part.strip()
        for part in re.findall(_NAME_PART, typed)
    ]
