"""The tables of a server that Weir has no engine for."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeVar
from uuid import UUID

import sqlalchemy
from sqlalchemy import types
from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.catalogue import METADATA_TABLE, PUNCTUATION, Catalogue, TableName
from checks.engines.generic.connection import GenericConnection
from checks.sql import build
from checks.sql.build import Sql

T = TypeVar("T")

# The first that fits decides.
_KINDS: dict[Any, Kind] = {
    types.Boolean: Kind.BOOLEAN,
    types.Integer: Kind.INTEGER,
    types.Float: Kind.FLOAT,
    types.Numeric: Kind.DECIMAL,
    types.Enum: Kind.ENUM,
    types.String: Kind.TEXT,
    types.DateTime: Kind.TIMESTAMP,
    types.Date: Kind.DATE,
    types.Time: Kind.TIME,
    types.Uuid: Kind.UUID,
    (types.LargeBinary, types.BINARY, types.VARBINARY): Kind.BINARY,
}
_VALUE_KINDS: dict[Any, Kind] = {
    bool: Kind.BOOLEAN,
    int: Kind.INTEGER,
    float: Kind.FLOAT,
    Decimal: Kind.DECIMAL,
    str: Kind.TEXT,
    datetime: Kind.TIMESTAMP,
    date: Kind.DATE,
    time: Kind.TIME,
    UUID: Kind.UUID,
    bytes: Kind.BINARY,
}
_ROWS_SAMPLED = 100


class GenericCatalogue(Catalogue):
    """As SQLAlchemy's inspector finds them."""

    connection: GenericConnection
    system_schemas = frozenset(
        """information_schema INFORMATION_SCHEMA pg_catalog pg_toast pg_internal gp_toolkit mysql
        performance_schema METRICS_SCHEMA PERFORMANCE_SCHEMA sys SYS SYSTEM DBC""".split()
    )

    def all_schemas(self) -> list[str]:
        return self._names(lambda inspector: inspector.get_schema_names())

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        def tables(inspector: sqlalchemy.Inspector) -> list[str]:
            found = inspector.get_table_names(self._asked(schema))
            for listing in (inspector.get_view_names, inspector.get_materialized_view_names):
                with suppress(NotImplementedError):
                    found = [*found, *listing(self._asked(schema))]
            return found

        return self._names(tables)

    def tables_named(self, schema: str, name: str) -> list[str] | None:
        """If the server overlooks letter case, it is also asked how the name is spelt."""

        def has(spelt: str) -> bool:
            asked = self._asked(spelt), self._asked(schema)
            return self._inspected(lambda inspector: inspector.has_table(*asked))

        # Some dialects from other packages write the name into SQL as it is.
        is_quoted = type(self._sqlalchemy).__module__.startswith("sqlalchemy.dialects.")
        if is_quoted or not PUNCTUATION.search(name):
            if not has(name):
                return None
            if not has(name.swapcase()):
                return [name]
        elif METADATA_TABLE.search(name):
            return None
        names = {"schema": self.dialect.quoted(schema), "name": self.dialect.quoted(name)}
        return self.first_column(self.connection.family.spelling_query.format(**names)) or None

    def views(self, schema: str) -> dict[str, str]:
        def definitions(inspector: sqlalchemy.Inspector) -> dict[str, str]:
            found: dict[str, str] = {}
            asked = self._asked(schema)
            for listing in (inspector.get_view_names, inspector.get_materialized_view_names):
                with suppress(NotImplementedError):
                    found |= {n: inspector.get_view_definition(n, asked) for n in listing(asked)}
            return found

        return {self._as_stored(n): sql or "" for n, sql in self._inspected(definitions).items()}

    def view_search_path(self, schema: str) -> list[str]:
        is_for_session = self.connection.family.writes_views_for_session
        return self.search_path() if is_for_session else super().view_search_path(schema)

    def search_path(self) -> list[str]:
        return self._names(lambda inspector: [inspector.default_schema_name or "main"])

    def columns(self, table: TableName) -> list[ColumnInfo]:
        name, schema = self._asked(table.name), self._asked(table.schema)
        found = self._inspected(lambda inspector: inspector.get_columns(name, schema))
        return [
            self._column(self._as_stored(each["name"]), each["type"], each.get("comment") or "")
            for each in found
        ]

    def query_columns(self, query: Sql) -> list[ColumnInfo]:
        """Drivers name a result's types each in its own way, so its first values must tell."""
        data = build.subquery(query, "data")
        first = build.select([exp.Star()], data).limit(_ROWS_SAMPLED, copy=False)
        names, rows = self.connection.sample(self.dialect.render(first))
        found = []
        for n, name in enumerate(names):
            cells = [row[n] for row in rows if row[n] is not None]
            if not cells and len(rows) == _ROWS_SAMPLED:
                value = build.column("data", name)
                filled = build.select([value], data, build.negate(build.is_null(value)))
                cells = [cell for (cell,) in self.fetch(filled.limit(1, copy=False))]
            found.append(_column_of(name, cells))
        return found

    def check_user_sql(self, tree: Sql) -> None:
        """Some servers read a name with no parentheses as a call."""
        fields = [column.this for column in tree.find_all(exp.Column) if column.table]
        fields += [dot.expression for dot in tree.find_all(exp.Dot)]
        names = {each.name.lower() for each in fields if isinstance(each, exp.Identifier)}
        called = names & {"nextval"}
        if names and self.connection.family.calls_fields:
            rows = self.connection.execute(
                "SELECT proname FROM pg_catalog.pg_proc WHERE provolatile <> 'i' AND pronargs > 0 "
                f"AND lower(proname) IN ({', '.join(map(self.dialect.quoted, names))})"
            )
            called |= {name for (name,) in rows}
        if refused := [name for name in called if not self.allows_function(name)]:
            raise CheckError(
                _(
                    "'.{name}' could call the function {name}(). If it is a column, write it "
                    "without the table's name; an admin can also allow it for this source."
                ).format(name=refused[0])
            )

    def _column(self, name: str, declared: Any, comment: str) -> ColumnInfo:
        kind = next((k for each, k in _KINDS.items() if isinstance(declared, each)), Kind.OTHER)
        type_name = type(declared).__name__
        with suppress(sqlalchemy.exc.CompileError):
            type_name = declared.compile(self._sqlalchemy).split(" COLLATE ")[0]
        has_zone = getattr(declared, "timezone", False) or type_name == "DATETIMEOFFSET"
        if self.connection.family.shows_instants_in_utc:
            has_zone = isinstance(declared, types.TIMESTAMP)
        kind = {Kind.TIMESTAMP: Kind.INSTANT}.get(kind, Kind.OTHER) if has_zone else kind
        scale = getattr(declared, "scale", None) if kind is Kind.DECIMAL else None
        type_name = type_name.lower()
        takes_booleans = type_name.startswith(("tinyint", "byteint"))
        return ColumnInfo(
            name, kind, type_name, comment, scale, kind is Kind.TEXT, takes_booleans=takes_booleans
        )

    @cached_property
    def _sqlalchemy(self) -> Any:
        return self._inspected(lambda inspector: inspector.dialect)

    def _inspected(self, ask: Callable[[sqlalchemy.Inspector], T]) -> T:
        """It warns of each type that it does not know."""
        with self.connection.transaction() as connection, warnings.catch_warnings(action="ignore"):
            return ask(sqlalchemy.inspect(connection))

    def _names(self, ask: Callable[[sqlalchemy.Inspector], Sequence[str]]) -> list[str]:
        return sorted(set(map(self._as_stored, self._inspected(ask))))

    def _as_stored(self, name: str) -> str:
        """Where a server keeps names in capitals, SQLAlchemy gives them in lower case."""
        dialect = self._sqlalchemy
        return str(dialect.denormalize_name(name) if dialect.requires_name_normalize else name)

    def _asked(self, name: str) -> str:
        dialect = self._sqlalchemy
        return dialect.normalize_name(name) if dialect.requires_name_normalize else name


class InformationSchema(GenericCatalogue):
    """For a server that has another's protocol, but not the catalogue that SQLAlchemy reads."""

    def all_schemas(self) -> list[str]:
        return sorted(self.first_column(self.connection.family.all_schemas_query))

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        which = f" AND table_name = {self.dialect.quoted(name)}" if name else ""
        sql = "SELECT table_name FROM information_schema.tables WHERE table_schema ="
        return sorted(self.first_column(f"{sql} {self.dialect.quoted(schema)}{which}"))

    tables_named = Catalogue.tables_named

    def views(self, schema: str) -> dict[str, str]:
        rows = self.connection.execute(
            "SELECT table_name, view_definition FROM information_schema.views "
            f"WHERE table_schema = {self.dialect.quoted(schema)}"
        )
        return {name: sql or "" for name, sql in rows}

    def search_path(self) -> list[str]:
        return list(filter(None, [self.connection.ask(self.connection.family.schema_query)]))

    def columns(self, table: TableName) -> list[ColumnInfo]:
        rows = self.connection.execute(
            "SELECT table_name, column_name, data_type, numeric_precision, numeric_scale "
            f"FROM information_schema.columns WHERE table_name = {self.dialect.quoted(table.name)} "
            f"AND table_schema = {self.dialect.quoted(table.schema)} ORDER BY ordinal_position"
        )
        return [
            self._column(name, self._type(type_name.lower(), *digits), "")
            for owner, name, type_name, *digits in rows
            if owner == table.name  # The server may have overlooked the letter case.
        ]

    def _type(self, name: str, precision: int | None, scale: int | None) -> Any:
        known = self._sqlalchemy.ischema_names | {
            **dict.fromkeys(["string", "varchar", "character varying", "set"], types.Text),
            "largeint": types.BigInteger,
            "enum": types.Enum,
        }
        declared = known.get(name, types.NullType)
        if issubclass(declared, types.Numeric) and not issubclass(declared, types.Float):
            return declared(precision, scale)
        return declared(timezone=True) if name.endswith(" with time zone") else declared()


def _column_of(name: str, cells: Sequence[object]) -> ColumnInfo:
    if not cells:
        return ColumnInfo(name, Kind.TEXT, "text", loose=True, is_blank=True)
    kinds = {
        next((kind for each, kind in _VALUE_KINDS.items() if isinstance(cell, each)), Kind.OTHER)
        for cell in cells
    }
    # Some drivers give a whole number where a value has no fraction, as later ones may.
    kind = Kind.DECIMAL if kinds <= {Kind.INTEGER, Kind.DECIMAL} else max(kinds - {Kind.INTEGER})
    if getattr(cells[0], "tzinfo", None):
        kind = Kind.INSTANT if kind is Kind.TIMESTAMP else Kind.OTHER
    return ColumnInfo(name, kind, kind.value, loose=kind is Kind.TEXT)
