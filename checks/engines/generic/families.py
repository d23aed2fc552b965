"""What is known of some kinds of server, by sqlglot's dialect. Nothing here is taken on trust.

A statement that the server refuses is left out, and a collation must pass the self-test.
"""

from dataclasses import dataclass

from sqlglot import Dialect
from sqlglot.dialects import TSQL, MySQL, Oracle, Postgres, SQLite, Teradata

from checks.base.errors import SourceError
from checks.base.language import _

READ_ONLY = "SET TRANSACTION READ ONLY"
# With it, a query fails where a policy would hide rows from it.
NO_HIDDEN_ROWS = "SET LOCAL row_security = off"

# Where sqlglot's name is not SQLAlchemy's.
_SQLGLOT_NAMES = {
    **dict.fromkeys(["postgresql", "greenplum", "cockroachdb"], "postgres"),
    **dict.fromkeys(["mariadb", "tidb"], "mysql"),
    "awsathena": "athena",
    "mssql": "tsql",
    "singlestoredb": "singlestore",
    "teradatasql": "teradata",
}


@dataclass(frozen=True)
class Family:
    # Statements for the start of each transaction, and for the start of the session.
    in_transaction: tuple[str, ...] = (READ_ONLY,)
    in_session: tuple[str, ...] = ()
    # Those that may compare text byte for byte.
    collations: tuple[str, ...] = ()
    # The schema in which a table is looked for.
    schema_query: str = "SELECT current_schema()"
    # Every schema, on a server whose catalogue SQLAlchemy cannot read.
    all_schemas_query: str = "SELECT schema_name FROM information_schema.schemata"
    # A table's name as it is stored, which may be in another letter case.
    spelling_query: str = (
        "SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES "
        "WHERE TABLE_SCHEMA = {schema} AND TABLE_NAME = {name}"
    )
    # For a driver that cannot cancel: the session's number, and how another session stops it.
    number_query: str = ""
    kill: str = ""
    # What a query on constants must select from.
    dummy_table: str = ""
    # Whether `x.f` can be the call f(x).
    calls_fields: bool = False
    # Whether a view's definition names tables as the session that asks would have to.
    writes_views_for_session: bool = False
    # Whether its times with a zone are shown in the session's, which `in_session` makes UTC.
    shows_instants_in_utc: bool = False


_FAMILIES: dict[type[Dialect], Family] = {
    Postgres: Family(
        in_transaction=(READ_ONLY, NO_HIDDEN_ROWS, "SET LOCAL extra_float_digits = 2"),
        collations=('"C"',),
        # Redshift's list of schemata has only those that the account owns.
        all_schemas_query=(
            "SELECT nspname FROM pg_catalog.pg_namespace "
            "WHERE nspname !~ '^pg_' OR nspname = 'pg_catalog'"
        ),
        calls_fields=True,
        writes_views_for_session=True,
    ),
    MySQL: Family(
        in_session=("SET time_zone = '+00:00'", f"SET sql_select_limit = {2**63 - 1}"),
        collations=("utf8mb4_0900_bin", "utf8mb4_nopad_bin", "utf8mb4_bin"),
        schema_query="SELECT database()",
        number_query="SELECT connection_id()",
        kill="KILL QUERY {:d}",
        shows_instants_in_utc=True,
    ),
    TSQL: Family(in_transaction=(), collations=("Latin1_General_100_BIN2",)),
    Oracle: Family(dummy_table="DUAL"),
    Teradata: Family(
        in_transaction=(),
        spelling_query=(
            "SELECT TableName FROM DBC.TablesV WHERE DatabaseName = {schema} AND TableName = {name}"
        ),
        dummy_table="(SELECT 1 AS one) AS weir_one",
    ),
    SQLite: Family(
        in_transaction=("PRAGMA query_only = ON",),
        collations=("BINARY",),
        spelling_query="SELECT name FROM pragma_table_list({name}) WHERE schema = {schema}",
    ),
}


def sqlglot_dialect(name: str) -> Dialect:
    """By SQLAlchemy's name or by its own."""
    try:
        return Dialect.get_or_raise(_SQLGLOT_NAMES.get(name, name))
    except ValueError:
        raise SourceError(
            _(
                "sqlglot has no dialect '{name}'. Name the nearest one in the URL, as in "
                "?sqlglot=postgres."
            ).format(name=name)
        ) from None


def family_of(dialect: Dialect) -> Family:
    return next((each for kind, each in _FAMILIES.items() if isinstance(dialect, kind)), Family())
