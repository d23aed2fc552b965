"""The metastore, pruning and logins, on Spark's HiveServer2."""

import re
import socketserver
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from pyhive.hive import Cursor
from TCLIService import ttypes

from checks.base.errors import CheckError, SourceError, SourceUnavailableError
from checks.engines.hive import Hive
from checks.engines.hive.session import _query_error
from checks.engines.sources import Address, Source
from checks.tables.session import Session
from tests.support import kerberos
from tests.support.rules import duplicates, metric, nulls, outliers, row_count
from tests.support.spark import spark_server

on_hive = pytest.mark.engines("hive")
in_namespace = pytest.mark.in_namespace


@pytest.fixture
def partitioned(warehouse):
    warehouse.execute(
        "CREATE TABLE t (n bigint COMMENT 'a number') PARTITIONED BY (dt string, hr int) "
        "STORED AS PARQUET",
        "SET hive.exec.dynamic.partition.mode=nonstrict",
        "INSERT INTO t VALUES (1, '2026/01/30', 1), (2, '2026/01/31', 1), (2, '2026/01/31', NULL)",
    )
    return warehouse


@on_hive
def test_browsing_reads_only_the_metastore(partitioned):
    partitioned.execute("CREATE VIEW v AS SELECT n FROM t")
    tasks = partitioned.server.tasks()
    with Session({"default": partitioned.source()}) as session:
        engine = session.engine("default")
        table = engine.catalogue.find_table("T")
        assert partitioned.schema in engine.catalogue.schemas
        assert engine.catalogue.tables(partitioned.schema) == ["t", "v"]
        assert [
            (each.name, each.kind, each.comment) for each in engine.catalogue.columns(table)
        ] == [
            ("n", "integer", "a number"),
            ("dt", "text", ""),
            ("hr", "integer", ""),
        ]
        assert engine.catalogue.partition_columns(table) == ["dt", "hr"]
        assert engine.catalogue.partition_values(table) == [
            {"dt": "2026/01/30", "hr": "1"},
            {"dt": "2026/01/31", "hr": "1"},
            {"dt": "2026/01/31", "hr": None},
        ]
        assert engine.catalogue.partition_values(engine.catalogue.find_table("v")) == []
    assert partitioned.server.tasks() == tasks


@on_hive
def test_every_statement_prunes_partitions(partitioned):
    rules = [row_count(alarm="change_avg_7d > 0"), nulls("n"), duplicates("n")]
    results = partitioned.run(*rules, partition="dt=${yyyy/MM/dd}", date="2026-01-31")
    assert [each.value for each in results] == [2, 0, 1]
    statements = {sql for each in results for sql in each.statements}
    assert len(statements) == 3
    for sql in statements:
        ((plan,),) = partitioned.execute(f"EXPLAIN {sql}")
        assert re.search(r"PartitionFilters: \[[^]]*dt#\d+ (=|IN)", plan), plan


@on_hive
def test_its_own_types_keep_their_values(warehouse):
    warehouse.execute(
        "CREATE TABLE t USING parquet AS SELECT CAST(c AS char(4)) c, s COLLATE utf8_lcase s, "
        "a, b, n FROM VALUES ('a', 'x', array('p, q'), x'ff', 9223372036854775807), "
        "('b', 'X', array('p', 'q'), x'fe', 1) v(c, s, a, b, n)"
    )
    rules = [outliers("c", allowed=["a", "b"]), *map(duplicates, "sab"), metric("sum", "n")]
    assert warehouse.values(*rules) == [0, 0, 0, 0, 2**63]
    assert warehouse.values(*rules, query="SELECT * FROM t") == [0, 0, 0, 0, 2**63]


@on_hive
def test_the_server_fills_in_no_variable(warehouse):
    warehouse.create({"s": "text"}, ["${env:PATH}"])
    assert warehouse.values(outliers("s", forbidden=["${env:PATH}"])) == [1]
    setting = {"spark.sql.shuffle.partitions": "${env:PATH}"}
    assert "may not hold" in warehouse.one(row_count(parameters=setting)).message


def test_an_authority_without_tls_is_refused():
    with pytest.raises(SourceError, match="needs transport=tls"):
        Hive(Source(Address.parse("hive://127.0.0.1:1/default?ssl_ca=/ca.pem")))


@contextmanager
def directory(password):
    """An LDAP server that knows only a simple bind, which ends in its password."""

    class Bind(socketserver.BaseRequestHandler):
        def handle(self):
            request = self.request.recv(4096)
            code = 0 if b"\x80%c%s" % (len(password), password.encode()) in request else 49
            self.request.sendall(b"\x30\x0c%s\x61\x07\x0a\x01%c\x04\0\x04\0" % (request[2:5], code))
            self.request.recv(4096)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Bind) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ldap://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


@pytest.mark.needs_engine("hive")
@pytest.mark.parametrize("transport", ["binary", pytest.param("http", marks=in_namespace)])
def test_an_ldap_login_to_a_server_whose_users_share_a_session(transport):
    def connect(password, **parameters):
        url = f"hive://ann:{password}@127.0.0.1:{server.port}/default?transport={transport}"
        with Session({"default": Source(Address.parse(url))}) as session:
            return (
                session.with_parameters("default", parameters).engine("default").catalogue.schemas
            )

    with directory("s@cret") as ldap:
        settings = {
            "hive.server2.authentication": "LDAP",
            "hive.server2.authentication.ldap.url": ldap,
            "hive.server2.transport.mode": transport,
        }
        with spark_server(
            settings, {"spark.sql.hive.thriftServer.singleSession": "true"}
        ) as server:
            assert connect("s%40cret") == ["default"]
            with pytest.raises(SourceError, match="refused the LDAP login") as refused:
                connect("wrong")
            assert not isinstance(refused.value, SourceUnavailableError)
            with pytest.raises(CheckError, match="single-session"):
                connect("s%40cret", **{"spark.sql.shuffle.partitions": "3"})


@pytest.mark.needs_engine("hive")
@pytest.mark.parametrize("transport", ["tls", pytest.param("https", marks=in_namespace)])
def test_a_kerberos_login_over_tls(tmp_path, monkeypatch, transport):
    long_both_ways = f"SELECT id FROM range(25000) -- {'x' * 500_000}"

    def fetch(options):
        url = f"hive://localhost:{server.port}/?auth=kerberos&transport={transport}&{options}"
        with Session({"default": Source(Address.parse(url))}) as session:
            return session.engine("default").connection.execute(long_both_ways)

    def refusal(options):
        with pytest.raises(SourceError) as refused:
            fetch(options)
        assert not isinstance(refused.value, SourceUnavailableError)
        return str(refused.value)

    store, certificate = kerberos.key_store(tmp_path, "test-secret")
    settings = {
        "hive.server2.authentication": "KERBEROS",
        "hive.server2.authentication.kerberos.principal": kerberos.SERVICE,
        "hive.server2.authentication.kerberos.keytab": tmp_path / "hive.keytab",
        "hive.server2.enable.doAs": "false",
        "hive.server2.thrift.sasl.qop": "auth-conf",
        "hive.server2.transport.mode": "http" if transport == "https" else "binary",
        "hive.server2.use.SSL": "true",
        "hive.server2.keystore.path": store,
        "hive.server2.keystore.password": "test-secret",
    }
    secured = {"spark.hadoop.hadoop.security.authentication": "kerberos"}
    with kerberos.realm(tmp_path, monkeypatch), spark_server(settings, secured) as server:
        trusting = f"ssl_ca={certificate}"
        assert "No Kerberos credentials" in refusal(trusting)
        monkeypatch.setenv("KRB5_CLIENT_KTNAME", str(tmp_path / "ann.keytab"))
        assert len(fetch(trusting)) == 25_000
        assert "not found in Kerberos database" in refusal(f"{trusting}&kerberos_service_name=x")
        assert "certificate verify failed" in refusal("")


@pytest.mark.parametrize(
    ("said", "told"),
    [
        (  # Hive 4 says "compiling" of a statement that failed as it ran.
            "Error while compiling statement: FAILED: Execution Error, return code 2 from "
            "org.apache.hadoop.hive.ql.exec.tez.TezTask. java.lang.NumberFormatException: private",
            "NumberFormatException",
        ),
        (
            "Error while compiling statement: FAILED: SemanticException [Error 10004]: Line 1:7 "
            "Invalid table alias or column reference 'gone'",
            "column reference 'gone'",
        ),
        (
            "Error while processing statement: FAILED: Execution Error, return code 2 from "
            "org.apache.hadoop.hive.ql.exec.tez.TezTask. java.lang.RuntimeException: Hive Runtime "
            'Error while processing row {"s":"private"} java.lang.NumberFormatException: private',
            "NumberFormatException",
        ),
    ],
)
def test_apache_hives_errors_keep_their_cause_and_lose_their_row(said, told):
    message = str(_query_error("Apache Hive", said))
    assert told in message
    assert "private" not in message


def test_pyhive_can_describe_hives_timestamp_with_a_zone():
    entry = ttypes.TTypeEntry(ttypes.TPrimitiveTypeEntry(22))
    schema = ttypes.TTableSchema([ttypes.TColumnDesc("at", ttypes.TTypeDesc([entry]))])
    answer = ttypes.TGetResultSetMetadataResp(ttypes.TStatus(0), schema)
    cursor = Cursor(SimpleNamespace(client=SimpleNamespace(GetResultSetMetadata=lambda _: answer)))
    cursor._operationHandle = ttypes.TOperationHandle(hasResultSet=True)

    assert cursor.description[0][:2] == ("at", "TIMESTAMPLOCALTZ_TYPE")


@on_hive
def test_sparks_intervals_are_compared_as_lengths(warehouse):
    warehouse.execute(
        "CREATE TABLE t USING parquet AS SELECT make_dt_interval(n, 0, 0, 0.5) AS took "
        "FROM VALUES (-2), (9), (10) v(n)"
    )
    rules = [outliers("took", max="9 days 1s"), outliers("took", min="-1 day")]
    rules.append(outliers("took", forbidden=["9 days 0.5s"]))
    assert warehouse.values(*rules) == warehouse.values(*rules, query="SELECT * FROM t") == [1] * 3
