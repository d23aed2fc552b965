"""Databricks' connector on Spark's Thrift server."""

from contextlib import closing, contextmanager
from secrets import token_hex

import pytest

from checks.engines.databricks import Databricks
from tests.support.spark import spark_server
from tests.support.warehouses import HiveWarehouse


def pytest_itemcollected(item):
    if "databricks" in getattr(getattr(item, "callspec", None), "params", {}).values():
        item.add_marker("in_namespace")


def speak_to_spark(patch, port):
    """The connector's login, protocol version, catalogs and results are not Spark's."""
    from databricks import sql
    from databricks.sql.backend.thrift_backend import ThriftDatabricksClient
    from databricks.sql.thrift_api.TCLIService import TCLIService, ttypes

    client, connect = TCLIService.Client, sql.connect
    open_session, describe = client.OpenSession, client.GetResultSetMetadata
    fetch = client.FetchResults

    def with_version(self, request):
        request.client_protocol = ttypes.TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V10
        return open_session(self, request)

    def with_format(self, request):
        answer = describe(self, request)
        answer.resultFormat = ttypes.TSparkRowSetType.COLUMN_BASED_SET
        return answer

    def with_description(self, request):
        answer = fetch(self, request)
        handle = ttypes.TGetResultSetMetadataReq(request.operationHandle)
        answer.resultSetMetadata = with_format(self, handle)
        columns = (answer.results and answer.results.columns) or ()
        answer.hasMoreRows = any(c.values for each in columns for c in vars(each).values() if c)
        return answer

    def over_http(*arguments, **options):
        options["_connection_uri"] = f"http://127.0.0.1:{port}/cliservice"
        options["credentials_provider"] = lambda: lambda: {"Authorization": "Basic dGVzdDp0ZXN0"}
        options |= {"catalog": None, "_retry_stop_after_attempts_count": 1}
        return connect(*arguments, **options)

    patch.setattr(client, "OpenSession", with_version)
    patch.setattr(client, "GetResultSetMetadata", with_format)
    patch.setattr(client, "FetchResults", with_description)
    patch.setattr(ThriftDatabricksClient, "_check_protocol_version", lambda self, answer: None)
    patch.setattr(sql, "connect", over_http)


@contextmanager
def running_spark(patch):
    settings = {"hive.server2.transport.mode": "http", "hive.server2.authentication": "NOSASL"}
    with spark_server(settings) as server:
        speak_to_spark(patch, server.port)
        yield server


@pytest.fixture(scope="session")
def spark_over_http():
    pytest.importorskip("databricks.sql")
    with pytest.MonkeyPatch.context() as patch, running_spark(patch) as server:
        patch.setattr(Databricks, "is_tested", True)  # Or each test would take the self-test.
        yield server


class DatabricksWarehouse(HiveWarehouse):
    kind = "databricks"
    core_only = True
    types = {"text": "string", "timestamp": "timestamp_ntz", "timestamptz": "timestamp"}
    lacks = {"test_every_type::": "Spark's types are tried through the Hive engine."}

    def __init__(self, server):
        self.server, self.schema = server, "default"
        name = f"test_{token_hex(4)}"
        self.execute(f"CREATE DATABASE {name}")
        self.schema, place = name, f"127.0.0.1:{server.port}/spark_catalog/{name}"
        self.url = f"databricks://token:test-secret@{place}?http_path=/cliservice"

    @classmethod
    def start(cls, request):
        return cls(request.getfixturevalue("spark_over_http"))

    def can_run(self, condition):
        return not condition.startswith("TIME(")

    def execute(self, *statements):
        from databricks import sql

        options = {"enable_telemetry": False, "_disable_pandas": True}
        with closing(sql.connect(f"127.0.0.1:{self.server.port}", "/", **options)) as connection:
            cursor = connection.cursor()
            for statement in (f"USE {self.schema}", *statements):
                cursor.execute(statement)
            is_query = statement.startswith(("SELECT", "WITH", "SHOW"))
            return list(map(tuple, cursor.fetchall())) if is_query else []
