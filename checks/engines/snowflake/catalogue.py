"""What Snowflake knows of its tables. SHOW and DESCRIBE tell it without starting a warehouse."""

import re
from typing import Any

from snowflake.connector.constants import FIELD_ID_TO_NAME
from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind, declared_scale
from checks.base.errors import CheckError, unless_refused
from checks.base.language import _
from checks.engines.catalogue import PUNCTUATION, Catalogue, TableName
from checks.engines.snowflake.connection import SnowflakeConnection
from checks.sql.build import Sql

_KINDS = {
    "NUMBER": Kind.DECIMAL,
    "DECFLOAT": Kind.DECIMAL,
    "FLOAT": Kind.FLOAT,
    "VARCHAR": Kind.TEXT,
    "BINARY": Kind.BINARY,
    "BOOLEAN": Kind.BOOLEAN,
    "DATE": Kind.DATE,
    "TIME": Kind.TIME,
    "TIMESTAMP_NTZ": Kind.TIMESTAMP,
    "TIMESTAMP_LTZ": Kind.INSTANT,
    "TIMESTAMP_TZ": Kind.INSTANT,
    "ARRAY": Kind.ARRAY,
    **dict.fromkeys(["VARIANT", "OBJECT", "MAP"], Kind.JSON),
}
# The names that a query's result has for them.
_DESCRIBED_AS = {"FIXED": "NUMBER({0.precision},{0.scale})", "REAL": "FLOAT", "TEXT": "VARCHAR"}
# SHOW gives no more rows than this, and says nothing of the rest.
_MOST_SHOWN = 10_000


class SnowflakeCatalogue(Catalogue):
    connection: SnowflakeConnection
    system_schemas = frozenset({"INFORMATION_SCHEMA"})
    max_name_bytes = 255

    @property
    def database_name(self) -> str:
        return self.catalog or _as_read(self.connection.settings.database)

    def other_catalog(self, name: str) -> Catalogue | None:
        """A name that was typed outside SQL may be in small letters."""
        databases = self._shown("TERSE DATABASES")
        if not (found := next((each for each in (name, name.upper()) if each in databases), None)):
            return None
        return SnowflakeCatalogue(self.connection, self.dialect, found)

    def find_table(self, *parts: str) -> TableName:
        if len(parts) == 3 and parts[0] != self.database_name == parts[0].upper():
            parts = parts[1:]
        return super().find_table(*parts)

    def all_schemas(self) -> list[str]:
        return sorted(self._shown(f"TERSE SCHEMAS IN DATABASE {self.named()}"))

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        which = f" LIKE {self.dialect.quoted(PUNCTUATION.sub('_', name))}" if name else ""
        return sorted(self._shown(f"TERSE OBJECTS{which} IN SCHEMA {self.named(schema)}"))

    def tables_named(self, schema: str, name: str) -> list[str] | None:
        """SHOW may filter only the first 10,000 tables, and so miss the one spelt exactly."""
        found = super().tables_named(schema, name)
        if found and name not in found:
            with unless_refused():
                if self.columns(TableName(schema, name, catalog=self.catalog)):
                    return [name]
        return found

    def views(self, schema: str) -> dict[str, str]:
        shown = self._shown(f"VIEWS IN SCHEMA {self.named(schema)}")
        return {name: row["text"] or "" for name, row in shown.items()}

    def search_path(self) -> list[str]:
        return [_as_read(self.connection.settings.default_schema or "PUBLIC")]

    def columns(self, table: TableName) -> list[ColumnInfo]:
        rows = self.connection.by_name(f"DESCRIBE TABLE {self.full_name(table)}")
        return [_column(row["name"], row["type"], row["comment"] or "") for row in rows]

    def query_columns(self, query: Sql) -> list[ColumnInfo]:
        described = self.connection.describe(self.dialect.render(query))
        return [
            _column(each.name, _type_name(each), "", may_be_collated=True) for each in described
        ]

    def check_user_sql(self, tree: Sql) -> None:
        # TABLE('name') reads any table. TABLE(FLATTEN(...)) reads none.
        if not all(isinstance(each.this, exp.Explode) for each in tree.find_all(exp.TableFromRows)):
            raise CheckError(_("A rule's SQL can read only tables, views and subqueries."))
        for node in tree.find_all(exp.Column, exp.Dot):
            if node.name.lower() == "nextval":
                deed = _("use sequences or computed names")
                raise CheckError(_("A rule's SQL may not {deed}.").format(deed=deed))
        for name in tree.find_all(exp.Identifier):
            # Weir's name for the selected rows is quoted, and so stays in small letters.
            is_table = name.arg_key == "table" or isinstance(
                name.parent, exp.TableAlias | exp.Table
            )
            if is_table and name.name.lower() == "data" and not name.quoted:
                name.set("this", "data")
                name.set("quoted", True)

    def _new_name(self, typed: str) -> list[str]:
        parts = super()._new_name(typed)
        return parts if typed.endswith('"') else [*parts[:-1], self.dialect.new_name(parts[-1])]

    def named(self, *parts: str) -> str:
        return super().named(self.database_name, *parts)

    def _shown(self, what: str) -> dict[str, dict[str, Any]]:
        """The rows by name. They come in the order of their names, a page at a time."""
        first = f"SHOW {what} LIMIT {_MOST_SHOWN}"
        rows = page = self.connection.by_name(first)
        while len(page) == _MOST_SHOWN:
            page = self.connection.by_name(f"{first} FROM {self.dialect.quoted(page[-1]['name'])}")
            rows = rows + page
        return {row["name"]: row for row in rows}


def _as_read(name: str) -> str:
    """A name in the settings is read as it would be in SQL."""
    return name[1:-1] if re.fullmatch('".+"', name) else name.upper()


def _type_name(described: Any) -> str:
    name = FIELD_ID_TO_NAME[described.type_code]
    if name == "FIXED" and described.scale is None:
        return "DECFLOAT"
    return str(_DESCRIBED_AS.get(name, name).format(described))


def _column(name: str, declared: str, comment: str, may_be_collated: bool = False) -> ColumnInfo:
    kind = _KINDS.get(re.split("[( ]", declared)[0], Kind.OTHER)
    scale = declared_scale(declared)
    loose = kind is Kind.TEXT and (may_be_collated or " COLLATE " in declared)
    if scale == 0:
        return ColumnInfo(name, Kind.INTEGER, declared, comment)
    return ColumnInfo(name, kind, declared, comment, scale, loose)
