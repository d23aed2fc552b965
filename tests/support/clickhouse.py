"""A throw-away ClickHouse: its embedded build, behind clickhouse_server.py."""

import signal
import sys
import tempfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import pytest
import requests

from checks.engines.sources import Address
from tests.support.servers import free_port, is_listening, running
from tests.support.warehouses import Warehouse


class ClickHouse:
    def __init__(self, port):
        self.port = port
        self._numbers = count()

    def connect(self, database="default"):
        import clickhouse_connect

        login = {"username": "weir", "password": "test-secret", "database": database}
        return clickhouse_connect.get_client(
            host="127.0.0.1", port=self.port, compress=False, autogenerate_session_id=False, **login
        )

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{next(self._numbers)}"
        with closing(self.connect()) as client:
            client.command(f"CREATE DATABASE {name}")
        return f"clickhouse://weir:test-secret@127.0.0.1:{self.port}/{name}"


@contextmanager
def running_clickhouse():
    if not find_spec("chdb"):
        pytest.skip("ClickHouse was not found: pip install chdb-core")
    port, program = free_port(), Path(__file__).with_name("clickhouse_server.py")
    with tempfile.TemporaryDirectory(prefix="weir-clickhouse-") as folder:
        # -P, or the modules beside it would hide libraries of the same names.
        command = [sys.executable, "-P", program, str(port), f"{folder}/data"]
        # A zone of its own shows any reliance on the server's.
        options = {"env": {"TZ": "America/New_York"}, "stop": signal.SIGKILL}
        with running(command, Path(folder, "log"), lambda: is_listening(port), **options):
            yield ClickHouse(port)


@pytest.fixture(scope="session")
def clickhouse():
    with running_clickhouse() as server:
        yield server


class ClickHouseWarehouse(Warehouse):
    kind = "clickhouse"
    runs_by_default, core_only = False, True
    types = {
        "date": "Date32",
        "timestamp": "DateTime64(6, 'UTC')",
        "timestamptz": "DateTime64(6, 'Asia/Tokyo')",
    }
    running_sql = "The server lists its running statements itself."
    table_options = "ENGINE = MergeTree ORDER BY tuple()"
    lacks = dict.fromkeys(
        [
            "test_times::test_freshness_is_minutes",
            "test_untidy_values::test_a_bound_may_end_in_utc",
            "test_untidy_values::test_a_clock_may_be_a_little_ahead",
        ],
        "They need a time without a zone, and here every time is an instant.",
    )

    def __init__(self, server):
        super().__init__(server.new_database())
        self.server, self.schema = server, Address.parse(self.url).database
        self._client = server.connect(self.schema)

    @classmethod
    def start(cls, request):
        return cls(request.getfixturevalue("clickhouse"))

    def execute(self, *statements):
        for statement in statements:
            statement = statement.replace("CREATE SCHEMA", "CREATE DATABASE")
            rows = self._client.query(statement, query_tz="UTC").result_rows
        return [tuple(row) for row in rows]

    def declared(self, type_name):
        is_whole = type_name.startswith(("Array", "Map", "Tuple", "LowCardinality"))
        return type_name if is_whole else f"Nullable({type_name})"

    def can_run(self, condition):
        return not condition.startswith(("EXISTS", "TIME("))

    def literal(self, value, type_name):
        if value is not None and type_name.startswith("DateTime"):
            moment = datetime.fromisoformat(str(value))
            moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
            return f"toDateTime64('{moment}', 6, 'UTC')"
        if isinstance(value, bool):
            return str(value)
        return super().literal(value, type_name).replace("\\", "\\\\")

    def is_running(self, word):
        return word in requests.get(f"http://127.0.0.1:{self.server.port}", timeout=10).text
