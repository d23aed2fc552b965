"""A throw-away Trino, from the folder that WEIR_TEST_TRINO names or where .ci/run puts it."""

import os
import signal
import tempfile
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from functools import cache, partial
from itertools import count
from pathlib import Path

import pytest

from checks.engines.sources import Address
from tests.support.servers import find_program, free_port, is_listening, running
from tests.support.warehouses import Warehouse

_INSTALLED = Path.home() / ".cache/weir-engines/trino/opt/trino-server"
_SERVER = """
    discovery.uri=http://127.0.0.1:{port}
    http-server.http.port={port}
    http-server.log.enabled=false
    node.bind-ip=127.0.0.1
    node.environment=weir
    node.internal-address=127.0.0.1
    web-ui.enabled=false
"""
_CONNECTORS = {
    "memory": "",
    "hive": "hive.metastore=file hive.metastore.catalog.dir=file://{home}/hive "
    "hive.security=allow-all",
}
# Java starts sooner, and spends less on short work, without its optimising compiler.
_QUICK_START = ("-XX:TieredStopAtLevel=1",)


class Trino:
    def __init__(self, port):
        self.port = port
        self._numbers = count()

    def connect(self, catalog="memory", schema=None):
        import trino

        place = {"catalog": catalog, "schema": schema, "timezone": "UTC"}
        return trino.dbapi.connect("127.0.0.1", self.port, "weir", **place)

    def execute(self, sql):
        with closing(self.connect("system")) as connection:
            return connection.cursor().execute(sql).fetchall()

    def new_database(self, catalog="memory"):
        """The URL of an empty schema."""
        name = f"test_{os.getpid()}_{next(self._numbers)}"
        self.execute(f"CREATE SCHEMA {catalog}.{name}")
        return f"trino://weir@127.0.0.1:{self.port}/{catalog}/{name}"

    def is_ready(self, catalogs):
        """It answers a few seconds before it has a node that can read each catalog."""
        from trino.exceptions import Error, HttpError

        if not is_listening(self.port):
            return False
        try:
            for name in catalogs:
                self.execute(f"CREATE SCHEMA IF NOT EXISTS {name}.ready")
                self.execute(f"CREATE TABLE IF NOT EXISTS {name}.ready.t AS SELECT 1 AS n")
                self.execute(f"SELECT n FROM {name}.ready.t")
                self.execute(f"DROP TABLE {name}.ready.t")
                self.execute(f"DROP SCHEMA {name}.ready")
        except (Error, HttpError):
            return False
        return True


@contextmanager
def running_trino(catalogs, java_options=_QUICK_START):
    """`catalogs` gives each one's connector. Only those connectors are loaded."""
    installed = Path(os.environ.get("WEIR_TEST_TRINO", _INSTALLED))
    if not (installed / "lib").is_dir():
        pytest.skip("Trino was not found: set WEIR_TEST_TRINO to the folder of a trino-server")
    java, server = find_program("java", "default-jdk-headless"), Trino(free_port())
    with tempfile.TemporaryDirectory(prefix="weir-trino-") as folder:
        home = Path(folder)
        (home / "etc/catalog").mkdir(parents=True)
        (home / "plugin").mkdir()
        for connector in set(catalogs.values()):
            (home / "plugin" / connector).symlink_to(installed / "plugin" / connector)
        files = {"config": _SERVER} | {
            f"catalog/{name}": f"connector.name={connector} {_CONNECTORS[connector]}"
            for name, connector in catalogs.items()
        }
        for name, settings in files.items():
            lines = settings.format(port=server.port, home=home).split()
            (home / f"etc/{name}.properties").write_text("\n".join(lines))
        options = (
            "-Xmx3g -XX:+UseG1GC -Djdk.attach.allowAttachSelf=true -Dfile.encoding=UTF-8 "
            "-Duser.timezone=UTC -Dconfig=etc/config.properties"
        )
        main = ["-cp", f"{installed}/lib/*", "io.trino.server.TrinoServer"]
        command = [java, *options.split(), *java_options, *main]
        is_ready = partial(server.is_ready, catalogs)
        with running(command, home / "log", is_ready, signal.SIGKILL, 300, cwd=home):
            yield server


_stopping = ExitStack()


@cache
def _started():
    _stopping.callback(_started.cache_clear)
    catalogs = {"memory": "memory", "archive": "memory", "hive": "hive"}
    return _stopping.enter_context(running_trino(catalogs))


@pytest.fixture
def trino():
    port = os.environ.get("WEIR_TEST_TRINO_PORT")
    return Trino(int(port)) if port else _started()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """An idle Trino takes a fifth of a core, so it stops when a worker has run its group."""
    try:
        return (yield)
    finally:
        if not nextitem or (
            item.nodeid.endswith("@trino") and not nextitem.nodeid.endswith("@trino")
        ):
            _stopping.close()


class TrinoWarehouse(Warehouse):
    kind = "trino"
    runs_by_default, core_only = False, True
    types = {
        "text": "varchar",
        "float": "real",
        "timestamp": "timestamp(6)",
        "timestamptz": "timestamp(6) with time zone",
    }
    running_sql = (
        "SELECT count(*) FROM system.runtime.queries WHERE state = 'RUNNING' "
        "AND query LIKE '%{word}%' AND query NOT LIKE '%system.runtime%'"
    )
    patience_seconds = 3
    lacks = {}

    def __init__(self, server):
        super().__init__(server.new_database())
        self.server, self.schema = server, Address.parse(self.url).database.partition("/")[2]

    @classmethod
    def start(cls, request):
        return cls(request.getfixturevalue("trino"))

    def connect(self):
        return self.server.connect(schema=self.schema)

    def execute(self, *statements):
        return [tuple(row) for row in super().execute(*statements)]

    def literal(self, value, type_name):
        if value is not None and type_name.startswith("timestamp"):  # It reads only this layout.
            value = datetime.fromisoformat(str(value))
        written = super().literal(None if value is None else str(value), type_name)
        return (
            f"json_parse({written})" if type_name == "json" else f"CAST({written} AS {type_name})"
        )
