"""What Weir asks of Databricks and makes of its answers."""

import ssl
import threading
from base64 import b64encode
from contextlib import closing
from unittest.mock import MagicMock

import pytest
from databricks.sql import exc

from checks.base.errors import CheckError, SourceError
from checks.engines import open_engine
from checks.engines.databricks.settings import DatabricksSettings
from checks.engines.databricks.workspace import Workspace
from checks.engines.sources import Address, Source
from tests.support.certificates import Authority
from tests.support.comparing import exported
from tests.support.receivers import Receiver
from tests.support.rules import custom, duplicates, row_count


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """A server with TLS that gives prepared answers, and the settings that reach it."""
    authority, server = Authority(tmp_path), Receiver()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority.issue("localhost"))
    server.socket = context.wrap_socket(server.socket, server_side=True)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(authority.file))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    login = {"client_id": "weir", "client_secret": "test-secret"}
    yield (
        server,
        DatabricksSettings(host="localhost", port=server.server_port, http_path="/x", **login),
    )
    server.shutdown()
    server.server_close()


def test_a_service_principal_gets_a_token_and_renews_it_before_it_ends(workspace):
    server, settings = workspace
    server.respond_with(
        *((200, {"access_token": t, "expires_in": s}) for t, s in [("a", 9), ("b", 3600)])
    )
    login = Workspace(settings)
    assert [login.headers()["Authorization"][-1] for _ in range(3)] == ["a", "b", "b"]
    asked = server.requests[0]
    assert (asked.path, asked.body) == (
        "/oidc/v1/token",
        b"grant_type=client_credentials&scope=all-apis",
    )
    assert asked.headers["Authorization"] == f"Basic {b64encode(b'weir:test-secret').decode()}"
    server.respond_with(401)
    with pytest.raises(SourceError, match="401") as raised:
        Workspace(settings).headers()
    assert type(raised.value) is SourceError


def test_bytes_are_told_only_once_the_history_has_them_all(workspace):
    server, settings = workspace
    done = {"is_final": True, "metrics": {"read_bytes": 5}}
    server.respond_with((200, {"res": [done]}), (200, {"res": [done, done]}))
    history = Workspace(settings.model_copy(update={"client_id": "", "access_token": "t"}))
    assert [history.bytes_read(["a", "b"]) for _ in range(2)] == [None, 10]
    assert "?filter_by.statement_ids=a&filter_by.statement_ids=b&" in server.requests[0].path


def test_a_workspace_that_lacks_query_tags_is_read_without_them(monkeypatch):
    def connect(*arguments, query_tags, **options):
        sessions.append(session := MagicMock(tags=query_tags))
        if query_tags:
            session.cursor().execute.side_effect = exc.ServerOperationError(
                "[CONFIG_NOT_AVAILABLE.WITHOUT_SUGGESTION] Configuration query_tags is not "
                "available.  SQLSTATE: 42K0I"
            )
        return session

    sessions = []
    monkeypatch.setattr("databricks.sql.connect", connect)
    open_engine(Source(Address.parse("databricks://token:secret@127.0.0.1:9?http_path=/x")))
    assert [(each.tags, each.close.called) for each in sessions] == [
        ({"application": "weir"}, True),
        (None, False),
    ]


def test_a_value_that_does_not_fit_a_format_is_not_quoted(monkeypatch):
    session = MagicMock()
    monkeypatch.setattr("databricks.sql.connect", lambda *arguments, **options: session)
    engine = open_engine(Source(Address.parse("databricks://token:t0k@127.0.0.1:9?http_path=/x")))
    session.cursor().execute.side_effect = exc.ServerOperationError(
        '[INVALID_FORMAT.MISMATCH_INPUT] The format is invalid: 99. The input "STRING" private '
        "does not match the format. SQLSTATE: 42601"
    )
    with pytest.raises(CheckError, match="INVALID_FORMAT") as raised:
        engine.connection.execute("SELECT to_number(s, '99') FROM t")
    assert "private" not in str(raised.value)


def test_the_url_that_databricks_gives_for_sqlalchemy_is_understood():
    url = "databricks://token:dapi1@a.test?http_path=/sql/1.0/warehouses/7&catalog=main&schema=s"
    found = DatabricksSettings.read(Address.parse(url))
    assert (found.access_token, found.default_catalog, found.default_schema) == (
        "dapi1",
        "main",
        "s",
    )


@pytest.mark.engines("databricks")
def test_partitions_come_from_the_catalog(warehouse):
    warehouse.execute(
        "CREATE TABLE t (n int, dt date) USING parquet PARTITIONED BY (dt)",
        "INSERT INTO t VALUES (1, DATE '2026-01-31')",
    )
    named = f"SPARK_CATALOG.{warehouse.schema}.t"
    assert warehouse.values(row_count(), table=named, partition="dt=${yyyy-MM-dd}") == [1]
    with closing(open_engine(warehouse.source())) as engine:
        table = engine.catalogue.find_table("t")
        assert engine.catalogue.partition_values(table) == [{"dt": "2026-01-31"}]


@pytest.mark.engines("databricks")
def test_days_fractions_escapes_and_collations_keep_their_meaning(warehouse):
    warehouse.execute(
        "CREATE TABLE t (a timestamp, s string COLLATE UTF8_LCASE) USING parquet",
        "INSERT INTO t VALUES (TIMESTAMP '2026-01-31 23:00:00.25', 'a'), "
        "(TIMESTAMP '2026-01-31 23:00:00.25', 'A')",
    )
    results = warehouse.run(
        custom("row_condition", "datediff(TIMESTAMP '2026-02-01 01:00:00', a) = 1"),
        custom("row_condition", "datediff(HOUR, a, TIMESTAMP '2026-02-01 01:00:00') = 1"),
        duplicates("s"),
        custom("row_condition", r"length(concat('\u000012', '\u000c')) = 4"),
    )
    assert [each.value for each in results] == [0] * 4
    assert "COLLATE UTF8_BINARY" in results[2].statements[0]  # Only Spark's cast would drop it.
    truths = [
        "a = TIMESTAMP '2026-02-01 00:00:00.25+01'",
        "REGEXP_CONTAINS(s, 'a') AND BYTE_LENGTH(s) = 1",
    ]
    rules = [custom("row_condition", sql) for sql in truths]
    assert warehouse.values(*rules, dialect="googlesql") == [0, 1]


@pytest.mark.engines("duckdb")
@pytest.mark.others("databricks")
def test_a_column_name_with_a_space_turns_on_deltas_column_mapping(warehouse, other):
    warehouse.create({"order id": "bigint"}, [1])
    assert exported(warehouse, other, None, table="u") == 1
    assert ("delta.columnMapping.mode", "name") in other.execute("SHOW TBLPROPERTIES u")
