"""A table or query that has been found on its engine."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import CheckError
from checks.base.grouping import grouped
from checks.base.language import _
from checks.base.names import match_name
from checks.engines.catalogue import TableName
from checks.engines.connection import Row
from checks.engines.engine import Engine
from checks.sql import build
from checks.sql.build import Sql

JSON_FIELD = "JSON field"


@dataclass(frozen=True, eq=False)
class Table:
    engine: Engine
    relation: Sql
    # What its columns are qualified with.
    alias: str
    columns: dict[str, ColumnInfo]
    # None for a query.
    name: TableName | None = None
    # More that can be named, such as the time at which each row was loaded.
    hidden: dict[str, ColumnInfo] = field(default_factory=dict)
    # What has been fetched to learn how columns' values are written.
    _surveys: dict[str, list[Row]] = field(default_factory=dict, init=False)
    _found: dict[str, tuple[Sql, ColumnInfo]] = field(default_factory=dict, init=False)

    @classmethod
    def of_name(cls, engine: Engine, name: TableName) -> "Table":
        columns = {column.name: column for column in engine.catalogue.columns(name)}
        hidden = {column.name: column for column in engine.catalogue.hidden_columns(name)}
        return cls(engine, engine.catalogue.relation(name), name.name, columns, name, hidden)

    @classmethod
    def of_query(cls, engine: Engine, query: Sql) -> "Table":
        described = engine.catalogue.query_columns(query)
        columns = {column.name: column for column in described}
        if len(columns) < len(described):
            raise CheckError(_("The query returns two columns with one name. Give one an alias."))
        return cls(engine, build.subquery(query, "data"), "data", columns)

    @cached_property
    def nameable(self) -> dict[str, ColumnInfo]:
        return self.columns | self.hidden

    @cached_property
    def by_folded_name(self) -> dict[str, list[ColumnInfo]]:
        return grouped(self.nameable.values(), lambda column: column.name.casefold())

    def spelt_like(self, name: str) -> list[str]:
        """The columns that have this name, if letter case does not count."""
        return [column.name for column in self.by_folded_name.get(name.casefold(), ())]

    def survey(self, query: Sql) -> list[Row]:
        """The query's rows, fetched once for all the rules on the table."""
        if (sql := self.engine.dialect.render(query)) not in self._surveys:
            self._surveys[sql] = self.engine.connection.execute(sql)
        return self._surveys[sql]

    def partition_values(self, column: str) -> list[str]:
        """The column's values, if the catalogue lists them."""
        if not self.name or not isinstance(self.relation, exp.Table):
            return []
        if column not in self._surveys:
            is_listed = column in self.engine.catalogue.partition_columns(self.name)
            listed = self.engine.catalogue.partition_values(self.name) if is_listed else []
            self._surveys[column] = [[each[column]] for each in listed if each.get(column)]
        return [value for (value,) in self._surveys[column]]

    def find(self, typed: str) -> tuple[Sql, ColumnInfo]:
        """A column, or a field inside one, as in `buyer.email`."""
        if typed not in self._found:
            self._found[typed] = self._find(typed)
        return self._found[typed]

    def _find(self, typed: str) -> tuple[Sql, ColumnInfo]:
        parts, start = typed.split("."), typed
        if typed not in self.nameable:
            starts = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
            start = next((each for each in starts if each.casefold() in self.by_folded_name), typed)
        where = str(self.name or _("the query"))
        name = match_name(start, self.nameable, what="column", where=where)
        sql, info = build.column(self.alias, name), self.nameable[name]
        path = parts[start.count(".") + 1 :]
        while path and info.kind is Kind.STRUCT:
            sql, info = self._struct_field(sql, info, path.pop(0))
        if path and info.kind not in (Kind.JSON, Kind.TEXT):
            raise info.refusal(_("{column} is {type_name}, which has no fields."))
        if any(re.fullmatch(r"\d\d?", key) for key in path):
            raise info.refusal(_("An item of an array in {column} cannot be named. Use a query."))
        if path:
            sql = self.engine.dialect.json_field(sql, info, path)
            info = ColumnInfo(".".join([info.name, *path]), Kind.TEXT, JSON_FIELD, loose=True)
        return sql, info

    def _struct_field(self, sql: Sql, info: ColumnInfo, typed: str) -> tuple[Sql, ColumnInfo]:
        names = self.engine.catalogue.field_names(info)
        name = match_name(typed, names, what="field", where=info.name) if names else typed
        value = self.engine.dialect.struct_field(sql, info, name)
        query = build.select([build.alias(value, "field")], self.relation)
        return value, replace(
            self.engine.catalogue.query_columns(query)[0], name=f"{info.name}.{name}"
        )

    def all_columns(self) -> list[Sql]:
        return [build.column(self.alias, name) for name in self.columns]
