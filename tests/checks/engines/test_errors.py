"""An error names its cause, quotes no row or secret, and says whether to try again."""

import socket
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace

import pytest

from checks.base.errors import SourceError
from checks.engines import engine_class
from checks.engines.sources import Source
from checks.tables.session import Session
from tests.support.rules import custom, row_count
from tests.support.servers import free_port

on_servers = pytest.mark.engines(
    "postgresql", "mysql", "hive", "trino", "clickhouse", "generic-postgresql", "generic-mysql"
)

FAILS_ON_A_ROW = {
    "bigquery": ["CAST(s AS INT64) > 0"],
    "snowflake": ["CAST(s AS INT) > 0"],
    "databricks": ["CAST(s AS INT) > 0", "CAST(n AS INT) > 0"],
    "postgresql": ["CAST(s AS int) > 0", "CAST(n AS int) > 0", "CAST(s AS regclass) IS NULL"],
    "duckdb": ["CAST(s AS int) > 0", "n * n > 0", "strptime(s, '%Y') IS NULL"],
    "sqlite": ["json_array_length('[]', s) > 0"],
    "mysql": ["n * n > 0"],
    "trino": [
        "CAST(s AS int) > 0",
        "n * n > 0",
        "regexp_like('a', concat('[', s))",
        "json_parse(s) IS NULL",
    ],
    "clickhouse": [
        "toInt32(assumeNotNull(s)) > 0",
        "toDate(assumeNotNull(s)) > today()",
        "match('a', concat('[', s))",
        "(SELECT max(s) FROM t) + 1 > 0",
    ],
    "hive": ["CAST(s AS int) > 0", "CAST(n AS int) > 0", "'a' RLIKE concat('[', s)"],
}


def at(warehouse, **changes):
    return Source(replace(warehouse.source().address, **changes))


@contextmanager
def relay(port):
    """A port that passes bytes on to the server's, and a function that cuts its connections."""
    ends = []

    def pump(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    def accept():
        with suppress(OSError):
            while True:
                pair = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                ends.extend(pair)
                for way in (pair, pair[::-1]):
                    threading.Thread(target=pump, args=way, daemon=True).start()

    def cut():
        for end in [listener, *ends]:  # Over HTTP, a client would simply connect again.
            with suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1], cut
        cut()


def test_an_error_on_a_row_does_not_quote_it(warehouse):
    warehouse.create({"s": "text", "n": "bigint"}, [["pri'vate \"person", 4111111111111111]])
    for sql in FAILS_ON_A_ROW[warehouse.kind.removeprefix("generic-")]:
        result = warehouse.one(custom("row_condition", sql))
        assert (result.status, result.temporary) == ("error", False), sql
        assert not any(part in result.message for part in ("vate", "person", "4111")), sql
        assert len(result.message) < 200


@on_servers
def test_a_server_that_is_down_is_temporary(warehouse):
    result = warehouse.one(row_count(), source=at(warehouse, port=free_port(), password="hush"))
    assert (result.status, result.temporary) == ("error", True)
    assert "Cannot connect" in result.message
    assert "hush" not in result.message


@on_servers
def test_a_lost_connection_is_temporary(warehouse):
    warehouse.create({"n": "bigint"}, [1])
    with (
        relay(warehouse.source().address.port) as (port, cut),
        Session({"default": at(warehouse, port=port)}) as session,
    ):
        assert warehouse.values(row_count(), session=session) == [1]
        cut()
        results = warehouse.run(row_count(), custom("sql_metric", "SELECT 1"), session=session)
    assert [(each.status, each.temporary) for each in results] == [("error", True)] * 2


@on_servers
def test_a_wrong_address_is_lasting_and_keeps_its_secret(warehouse):
    faults = [{"database": "nowhere"}, {"options": {"passwd": "hush"}}]
    for fault in faults + [{"password": "hush"}] * (warehouse.kind != "hive"):
        result = warehouse.one(row_count(), source=at(warehouse, **fault))
        assert (result.status, result.temporary) == ("error", False), fault
        assert "hush" not in result.message


@pytest.mark.parametrize(
    ("kind", "driver"),
    [("postgresql", "psycopg"), ("mysql", "pymysql"), ("hive", "pyhive"), ("trino", "trino")],
)
def test_a_missing_driver_names_its_install_command(monkeypatch, kind, driver):
    for name in [name for name in sys.modules if name.startswith(f"checks.engines.{kind}")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, driver, None)
    with pytest.raises(SourceError, match=f"pip install '{driver}"):
        engine_class(kind)
