"""Scratch databases on every engine. A test that takes `warehouse` runs once on each.

Mark it `@pytest.mark.engines("duckdb")` to run on some, or `engines(but=["sqlite"])`.
`pytest --engines duckdb,hive` leaves out the tests on the others. MySQL and Hive are slow to start,
so they run only when named, or under `--engines all`.

Under `--engines all`, a warehouse that is `core_only` runs the tests that name it, those marked
`core`, and those in core_tests.txt, with DuckDB as any second source. Named, it runs them all.

The `hive` warehouse is Spark, or Apache Hive under WEIR_TEST_HIVE=apache_hive.
A test that takes `any_hive` runs on both.
"""

import json
import os
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal
from fnmatch import fnmatchcase
from pathlib import Path

import duckdb
import psycopg
import pymysql
import pytest

from checks.engines.sources import Address, Source
from checks.importers.reader import read_rules
from checks.run.runner import run_checks
from checks.tables.session import Session
from checks.time.periods import parse_business_time

NOW = datetime(2026, 2, 1, 6, 30, tzinfo=UTC)
# By kind. A subclass of Warehouse that sets `kind` and can `start` joins them, from any module.
WAREHOUSES = {}

_CORE = re.sub("#.*", "", Path(__file__).with_name("core_tests.txt").read_text()).split()


def checks_of(*rules, **on_object):
    """The rules, read as a file would be. The table is `t` unless given."""
    named = [{"name": f"r{number}", **rule} for number, rule in enumerate(rules)]
    origin = {} if "query" in on_object else {"table": "t"}
    text = json.dumps({"objects": [{**origin, **on_object, "rules": named}]}, default=str)
    return read_rules(text.encode(), "rules.json").checks()


class Warehouse:
    kind = ""
    schema = "main"
    # How the engine spells the type names that tests use, where it differs.
    types = {}
    table_options = ""
    # SQL that counts the server's running queries which hold {word}; None where there is no server.
    running_sql = None
    # A time-out that a query on a few rows stays within.
    patience_seconds = 1
    runs_by_default = True
    core_only = False
    # For one that is slower still: of the core tests, those that `--engines all` runs.
    core_among = ("",)
    # The tests that cannot run on it, as patterns for FILE::NAME, each with the reason.
    lacks = {}
    # The topics of the self-test that it fails.
    gets_wrong = []
    # One worker takes all the tests of a group, so that its server starts once. Default: its kind.
    # Empty for none: a test on two groups' servers is in a third, and starts both on any worker.
    group = None

    def __init_subclass__(cls):
        if "kind" in vars(cls) and hasattr(cls, "start"):
            WAREHOUSES.setdefault(cls.kind, cls)

    def __init__(self, url):
        self.url = url

    def connect(self):
        raise NotImplementedError

    def quote(self, name):
        return '"' + name.replace('"', '""') + '"'

    def literal(self, value, type_name):
        if value is None:
            return "NULL"
        if isinstance(value, int | Decimal):
            return str(value)
        return "'" + str(value).replace("'", "''") + "'"

    def execute(self, *statements):
        """The rows of the last statement."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def create(self, columns, rows=(), table="t"):
        """Replace the table. With one column, a row may be the bare value."""
        types = [self.types.get(kind, kind) for kind in columns.values()]
        declared = ", ".join(
            map("{} {}".format, map(self.quote, columns), map(self.declared, types))
        )
        rows = [row if isinstance(row, list | tuple) else [row] for row in rows]
        cells = [", ".join(map(self.literal, row, types)) for row in rows]
        self.execute(
            f"DROP TABLE IF EXISTS {table}",
            f"CREATE TABLE {table} ({declared}) {self.table_options}",
            *([f"INSERT INTO {table} {self.listing(cells)}"] if rows else []),
        )

    def can_run(self, condition):
        """Whether the engine has what a row condition needs."""
        return True

    def declared(self, type_name):
        return type_name

    def listing(self, rows):
        return "VALUES " + ", ".join(f"({row})" for row in rows)

    def source(self, **options):
        return Source(Address.parse(self.url), **options)

    def run(self, *rules, date=None, source=None, now=NOW, history=None, session=None, **on_object):
        checks = checks_of(*rules, **on_object)
        with Session({"default": source or self.source()}) as own_session:
            results = run_checks(
                session or own_session,
                checks,
                at=date and parse_business_time(date),
                now=now,
                history=lambda *asked: history or {},
            )
        assert not [each.rule for each in results if each.message.startswith("Weir failed")]
        return results

    def one(self, rule, **options):
        return self.run(rule, **options)[0]

    def values(self, *rules, **options):
        """Each rule's value, or its message if it ended in an error."""
        results = self.run(*rules, **options)
        return [each.message if each.status == "error" else each.value for each in results]

    def is_running(self, word):
        """Whether the server is at work on a query that holds the word."""
        return self.execute(self.running_sql.format(word=word))[0][0] > 0

    def failing_rows(self, result):
        return self.execute(result.failing_rows_sql)


class SQLiteWarehouse(Warehouse):
    kind = "sqlite"

    @classmethod
    def start(cls, request):
        return cls(f"sqlite:///{request.getfixturevalue('tmp_path')}/shop.sqlite")

    def connect(self):
        return sqlite3.connect(Address.parse(self.url).database, isolation_level=None)


class DuckDBWarehouse(Warehouse):
    kind = "duckdb"

    @classmethod
    def start(cls, request):
        return cls(f"duckdb:///{request.getfixturevalue('tmp_path')}/shop.duckdb")

    def connect(self):
        return duckdb.connect(Address.parse(self.url).database)


class PostgreSQLWarehouse(Warehouse):
    kind = "postgresql"
    schema = "public"
    types = {"double": "double precision"}
    running_sql = (
        "SELECT count(*) FROM pg_stat_activity "
        "WHERE state = 'active' AND pid <> pg_backend_pid() AND query LIKE '%{word}%'"
    )

    @classmethod
    def start(cls, request):
        return cls(request.getfixturevalue("postgres").new_database())

    def connect(self):
        return psycopg.connect(self.url, autocommit=True)


class MySQLWarehouse(Warehouse):
    kind = "mysql"
    runs_by_default, group = False, ""
    types = {"timestamp": "datetime(6)", "timestamptz": "timestamp(6) NULL"}
    running_sql = (
        "SELECT count(*) FROM information_schema.processlist "
        "WHERE id <> connection_id() AND info LIKE '%{word}%'"
    )

    def __init__(self, url):
        super().__init__(url)
        self.schema = Address.parse(url).database

    @classmethod
    def start(cls, request):
        return cls(request.getfixturevalue("mysql").new_database())

    def connect(self):
        address = Address.parse(self.url)
        return pymysql.connect(
            host=address.host,
            port=address.port,
            user=address.username,
            password=address.password,
            database=address.database,
            autocommit=True,
            ssl_disabled=True,
            init_command="SET time_zone = '+00:00'",
        )

    def quote(self, name):
        return "`" + name.replace("`", "``") + "`"

    def literal(self, value, type_name):
        if value is not None and type_name.startswith("timestamp"):
            value = datetime.fromisoformat(str(value)).astimezone(UTC).replace(tzinfo=None)
        return super().literal(value, type_name).replace("\\", "\\\\")

    def execute(self, *statements):
        return list(super().execute(*statements))


class HiveWarehouse(Warehouse):
    kind = "hive"
    runs_by_default, core_only = False, True
    types = {"text": "string"}
    running_sql = "Spark has no such SQL, so is_running reads its log."
    patience_seconds = 5
    quote = MySQLWarehouse.quote

    def __init__(self, server):
        super().__init__(server.new_database())
        self.server, self.schema = server, Address.parse(self.url).database

    @classmethod
    def start(cls, request):
        return cls(request.getfixturevalue(os.environ.get("WEIR_TEST_HIVE", "spark")))

    def connect(self):
        return self.server.connect(self.schema)

    def literal(self, value, type_name):
        if value is not None and type_name == "timestamp":  # Hive reads only this layout.
            value = datetime.fromisoformat(str(value))
        escaped = str(value).replace("\\", "\\\\").replace("'", "\\'")
        escaped = re.sub(r"[$\0-\x1f]", lambda found: f"\\u{ord(found[0]):04x}", escaped)
        if type_name == "boolean" and value is not None:  # Hive casts any text to true.
            return escaped
        written = "NULL" if value is None else f"'{escaped}'"
        return f"CAST({written} AS {type_name})"

    def listing(self, rows):
        """Hive 2 takes no casts in VALUES."""
        structs = ", ".join(f"struct({row})" for row in rows)
        return f"SELECT inline(array({structs}))"

    def is_running(self, word):
        return self.server.has_running_tasks()


def pytest_addoption(parser):
    parser.addoption("--engines", help="all, or some kinds of warehouse, as in duckdb,trino")


def pytest_configure(config):
    if unknown := chosen_engines(config) - set(WAREHOUSES):
        raise pytest.UsageError(f"--engines: {min(unknown)} is not among {', '.join(WAREHOUSES)}")
    config.addinivalue_line("markers", "core: under --engines all, it runs on every engine")
    config.addinivalue_line("markers", "engines(*kinds, but=()): the engines a test runs on")
    config.addinivalue_line("markers", "needs_engine(kind): it starts such a server for itself")


def pytest_generate_tests(metafunc):
    if "warehouse" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("engines") or pytest.mark.engines.mark
        kinds = [
            kind
            for kind in mark.args or WAREHOUSES
            if kind.removeprefix("generic-") not in mark.kwargs.get("but", ())
        ]
        metafunc.parametrize("warehouse", list(map(parameter, kinds)), indirect=True)


def parameter(kind):
    chosen = WAREHOUSES.get(kind, Warehouse)
    is_grouped = not chosen.runs_by_default and chosen.group != ""
    marks = [pytest.mark.xdist_group(chosen.group or kind)] if is_grouped else []
    return pytest.param(kind, marks=marks)


def pytest_collection_modifyitems(config, items):
    wanted = {None, *chosen_engines(config)}
    is_kept = {item: _engine_of(item) in wanted and _suits(item, config) for item in items}
    config.hook.pytest_deselected(items=[item for item in items if not is_kept[item]])
    items[:] = [item for item in items if is_kept[item]]


def _suits(item, config):
    given = item.callspec.params if hasattr(item, "callspec") else {}
    kinds = [given[name] for name in ("warehouse", "other") if name in given]
    warehouses = [WAREHOUSES[kind] for kind in kinds if kind in WAREHOUSES]

    def is_among(patterns):
        return any(fnmatchcase(f"{item.path.stem}::{item.name}", f"{each}*") for each in patterns)

    if any(is_among(each.lacks) for each in warehouses):
        return False
    slow = {each.kind for each in warehouses if each.core_only}
    if not slow or config.getoption("engines") != "all":
        return True
    marks = [*item.iter_markers("engines"), *item.iter_markers("others")]
    is_named = slow <= {kind for mark in marks for kind in mark.args}
    is_core = item.get_closest_marker("core") or is_among(_CORE)
    is_core = is_core and all(is_among(each.core_among) for each in warehouses)
    return is_named or bool(is_core and len(slow) == 1 and set(kinds) <= {*slow, "duckdb"})


def chosen_engines(config):
    named = config.getoption("engines")
    if named in (None, "all"):
        return {kind for kind, each in WAREHOUSES.items() if named or each.runs_by_default}
    return set(named.split(","))


def _engine_of(item):
    if mark := item.get_closest_marker("needs_engine"):
        return mark.args[0]
    if "any_hive" in item.fixturenames:
        return "hive"
    return item.callspec.params.get("warehouse") if hasattr(item, "callspec") else None


@pytest.fixture
def warehouse(request):
    return WAREHOUSES[request.param].start(request)


@pytest.fixture(
    params=[
        pytest.param("spark", marks=pytest.mark.xdist_group("hive")),
        pytest.param("apache_hive", marks=pytest.mark.xdist_group("hive")),
    ]
)
def any_hive(request):
    return HiveWarehouse(request.getfixturevalue(request.param))
