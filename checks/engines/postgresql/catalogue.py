"""What PostgreSQL knows of its tables."""

import re
from collections.abc import Sequence

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.catalogue import Catalogue, TableName
from checks.engines.postgresql import statistics
from checks.engines.postgresql.connection import PostgreSQLConnection
from checks.engines.statistics import Statistics
from checks.sql import build
from checks.sql.build import Sql

_KINDS = {
    **dict.fromkeys(["int2", "int4", "int8", "oid"], Kind.INTEGER),
    **dict.fromkeys(["numeric", "money"], Kind.DECIMAL),
    **dict.fromkeys(["float4", "float8"], Kind.FLOAT),
    **dict.fromkeys(["text", "varchar", "bpchar", "citext", "name", "char"], Kind.TEXT),
    **dict.fromkeys(["inet", "cidr"], Kind.INET),
    **dict.fromkeys(["json", "jsonb", "hstore"], Kind.JSON),
    "bool": Kind.BOOLEAN,
    "date": Kind.DATE,
    "time": Kind.TIME,
    "timestamp": Kind.TIMESTAMP,
    "timestamptz": Kind.INSTANT,
    "uuid": Kind.UUID,
    "interval": Kind.INTERVAL,
    "bytea": Kind.BINARY,
    # Any other type goes by its category.
    "A": Kind.ARRAY,
    "C": Kind.STRUCT,
    "E": Kind.ENUM,
}
_TABLES = """
    SELECT relname FROM pg_catalog.pg_class c
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE nspname = %s AND relkind IN ('r', 'p', 'v', 'm', 'f')
"""
# A domain stands for the type that it is made from, through any number of other domains.
_BASE_TYPE = """
    LATERAL (
        WITH RECURSIVE chain AS (
            SELECT oid, typname, typcategory, typbasetype FROM pg_catalog.pg_type WHERE oid = {0}
            UNION ALL
            SELECT b.oid, b.typname, b.typcategory, b.typbasetype
            FROM chain JOIN pg_catalog.pg_type b ON b.oid = chain.typbasetype
        )
        SELECT * FROM chain WHERE typbasetype = 0
    ) t
"""
_COLUMNS = f"""
    SELECT a.attname, t.typname, t.typcategory, format_type(t.oid, a.atttypmod),
           coalesce(col_description(a.attrelid, a.attnum), ''),
           NOT coalesce(c.collisdeterministic, true)
    FROM pg_catalog.pg_attribute a
    CROSS JOIN {_BASE_TYPE.format("a.atttypid")}
    LEFT JOIN pg_catalog.pg_collation c ON c.oid = a.attcollation
    WHERE a.attrelid = %s::regclass AND a.attnum > 0 AND NOT a.attisdropped
    ORDER BY a.attnum
"""
_RESULT_TYPES = f"""
    SELECT t.typname, t.typcategory, format_type(t.oid, nullif(modifier, -1))
    FROM unnest(%s::oid[], %s::int[]) WITH ORDINALITY c(type_oid, modifier, n)
    CROSS JOIN {_BASE_TYPE.format("c.type_oid")}
    ORDER BY n
"""
_FIELDS = """
    SELECT attname FROM pg_catalog.pg_type t JOIN pg_catalog.pg_attribute a ON attrelid = typrelid
    WHERE t.oid = %s::regtype AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_PARTITION_COLUMNS = """
    SELECT a.attname
    FROM pg_catalog.pg_partitioned_table p, unnest(p.partattrs::int2[]) WITH ORDINALITY k(num, n)
    JOIN pg_catalog.pg_attribute a ON a.attnum = k.num
    WHERE p.partrelid = %s::regclass AND a.attrelid = p.partrelid AND p.partstrat <> 'h'
    ORDER BY k.n
"""
_CALLABLE_AS_FIELD = """
    SELECT DISTINCT proname FROM pg_catalog.pg_proc
    WHERE proname = ANY(%s) AND pronargs >= 1 AND pronargs - pronargdefaults <= 1
      AND NOT (pronamespace = 'pg_catalog'::regnamespace
               AND (provolatile = 'i' OR proname IN (SELECT typname FROM pg_catalog.pg_type)))
"""


class PostgreSQLCatalogue(Catalogue):
    connection: PostgreSQLConnection
    max_name_bytes = 63  # It cuts longer ones short.
    system_schemas = frozenset({"information_schema", "pg_catalog", "pg_toast"})

    def all_schemas(self) -> list[str]:
        return self.connection.schemas

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        if name:
            # Only the first can use an index.
            exact = self._names(f"{_TABLES} AND relname = %s", schema, name)
            return exact or self._names(f"{_TABLES} AND lower(relname) = %s", schema, name.lower())
        return self._names(f"{_TABLES} ORDER BY 1", schema)

    def partition_tables(self, schema: str) -> list[str]:
        return self._names(f"{_TABLES} AND relispartition", schema)

    def views(self, schema: str) -> dict[str, str]:
        rows = self.connection.query(
            "SELECT relname, pg_catalog.pg_get_viewdef(c.oid) FROM pg_catalog.pg_class c "
            "JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace "
            "WHERE nspname = %s AND relkind IN ('v', 'm')",
            schema,
        )
        return {name: sql or "" for name, sql in rows}

    def view_search_path(self, schema: str) -> list[str]:
        """It writes a definition for the session that asks."""
        return self.search_path()

    def search_path(self) -> list[str]:
        return self.connection.search_path

    def columns(self, table: TableName) -> list[ColumnInfo]:
        rows = self.connection.query(_COLUMNS, self.full_name(table))
        return [_column(*row) for row in rows]

    def query_columns(self, query: Sql) -> list[ColumnInfo]:
        empty = build.select([exp.Star()], build.subquery(query, "data"), exp.false())
        with self.connection.cursor() as cursor:
            described = cursor.execute(self.dialect.render(empty).encode()).description or []
            result = cursor.pgresult
            modifiers = [result.fmod(n) for n in range(len(described))] if result else []
        types = self.connection.query(
            _RESULT_TYPES, [each.type_code for each in described], modifiers
        )
        # A result does not tell its collation, so assume the worst.
        return [
            _column(each.name, short, category, full, "", True)
            for each, (short, category, full) in zip(described, types, strict=True)
        ]

    def partition_columns(self, table: TableName) -> list[str]:
        return self._names(_PARTITION_COLUMNS, self.full_name(table))

    def statistics(self, table: TableName, columns: Sequence[ColumnInfo]) -> Statistics:
        with_ends = [each.name for each in columns if each.kind in (Kind.INTEGER, Kind.DATE)]
        asked = with_ends, [column.name for column in columns], table.schema, table.name
        rows = self.connection.query(statistics.QUERY, *asked)
        return statistics.read(rows, columns)

    def check_user_sql(self, tree: Sql) -> None:
        """PostgreSQL reads `x.f` as the call f(x) when x has no such field."""
        fields = [column.this for column in tree.find_all(exp.Column) if column.table]
        fields += [dot.expression for dot in tree.find_all(exp.Dot)]
        names = [self.dialect.fold(field) for field in fields if isinstance(field, exp.Identifier)]
        for name in self._names(_CALLABLE_AS_FIELD, names) if names else []:
            if not self.allows_function(name):
                raise CheckError(
                    _(
                        "'.{name}' could call the function {name}(). If it is a column, write it "
                        "without the table's name; an admin can also allow it for this source."
                    ).format(name=name)
                )

    def field_names(self, column: ColumnInfo) -> list[str]:
        return self._names(_FIELDS, column.type_name)

    def _names(self, sql: str, *parameters: object) -> list[str]:
        return [row[0] for row in self.connection.query(sql, *parameters)]


def _column(
    name: str, short_type: str, category: str, type_name: str, comment: str, loose: bool
) -> ColumnInfo:
    kind = _KINDS.get(short_type) or _KINDS.get(category, Kind.OTHER)
    loose = kind is Kind.TEXT and (loose or short_type not in ("text", "varchar"))
    width = re.fullmatch(r"character\((\d+)\)", type_name)
    padded_to = int(width[1]) if width else None
    return ColumnInfo(name, kind, type_name, comment, loose=loose, padded_to=padded_to)
