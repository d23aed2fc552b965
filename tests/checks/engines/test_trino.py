"""Trino's transactions, catalogs, partitions and logins."""

import json
import threading
from base64 import b64encode
from dataclasses import replace
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from zoneinfo import ZoneInfo

import pytest

from checks.base.errors import CheckError, SourceError
from checks.engines import open_engine
from checks.engines.sources import Address, Source
from checks.profiling.scans import profile
from checks.tables.recognition import recognise
from checks.tables.rows import Rows
from checks.tables.selection import Selection
from checks.tables.session import Session
from tests.support.certificates import Authority
from tests.support.rules import duplicates, nulls, outliers, reference, row_count

on_trino = pytest.mark.engines("trino")


@on_trino
def test_the_connection_cannot_write_even_after_an_error_or_a_long_pause(warehouse):
    warehouse.create({"n": "bigint"})
    with Session({"default": warehouse.source()}) as session:
        connection = session.engine("default").connection
        for _try in range(2):
            with pytest.raises(CheckError, match="read-only"):
                connection.execute("INSERT INTO t VALUES (1)")
        connection.execute("COMMIT")  # The server forgets the transaction, as it does in time.
        with pytest.raises(CheckError, match="read-only"):
            connection.execute("INSERT INTO t VALUES (1)")
        assert connection.execute("SELECT count(*) FROM t") == [(0,)]


@on_trino
def test_a_rule_reaches_another_catalog_only_if_it_is_granted(warehouse):
    warehouse.create({"n": "bigint"}, [1, 2])
    warehouse.create({"n": "bigint"}, [1], table="archive.default.dim")
    rule = reference(["n"], "archive.default.dim")
    narrow = warehouse.source(schemas=frozenset({warehouse.schema, "default"}))
    assert warehouse.values(rule) == [1]
    assert "no schema 'default'" in warehouse.values(rule, source=narrow)[0]


@on_trino
def test_a_run_parameter_is_a_session_property(warehouse):
    with Session({"default": warehouse.source()}) as session:
        tuned = session.with_parameters("default", {"query_priority": "7"}).engine("default")
        assert tuned.connection.execute("SHOW SESSION LIKE 'query_priority'")[0][1] == "7"
        with pytest.raises(CheckError, match="query_priority"):
            session.with_parameters("default", {"query_priority": "7,a=b"}).engine("default")


@on_trino
def test_fields_of_rows_and_maps(warehouse):
    warehouse.execute(
        "CREATE TABLE t AS SELECT CAST(p AS row(age int, name varchar)) AS p, m FROM (VALUES "
        "(ROW(9, 'a'), MAP(ARRAY['k'], ARRAY[0])), (ROW(200, 'a'), MAP())) v(p, m)"
    )
    rules = [outliers("p.age", max=100), nulls("m.k"), duplicates("p")]
    assert warehouse.values(*rules) == [1, 1, 0]


@on_trino
def test_partitions_come_from_the_metastore(warehouse):
    server = warehouse.server
    url = server.new_database("hive")
    server.execute(
        f"CREATE TABLE hive.{url.rpartition('/')[2]}.t WITH (partitioned_by = ARRAY['dt']) AS "
        "SELECT n, format('202601%02d', n) AS dt FROM UNNEST(sequence(1, 31)) u(n)"
    )
    with Session({"default": Source(Address.parse(url))}) as session:
        rows = Rows.open(session, Selection(table="t"), datetime(2026, 2, 1), ZoneInfo("UTC"))
        (found,), made = recognise(rows.table), profile(rows)
    assert (found.keys, found.is_declared) == ({"partition": "dt=${yyyyMMdd}"}, True)
    assert (made.rows, made.partitions) == (30, ("dt=20260102", "dt=20260131"))
    source = Source(Address.parse(url))
    for name in ("t$partitions", "t$properties", "T$Partitions", "t$files", "t$other"):
        assert "There is no table" in warehouse.one(row_count(), table=name, source=source).message


@pytest.fixture
def over_tls(tmp_path):
    """A server that knows one password and one token, and answers any query with one schema."""
    logins = {f"Basic {b64encode(b'ann:hush').decode()}", "Bearer jwt"}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            column = {"name": "s", "typeSignature": {"rawType": "varchar", "arguments": []}}
            answer = {"id": "1", "stats": {}, "infoUri": "", "columns": [column], "data": [["s"]]}
            self.send_response(200 if self.headers["Authorization"] in logins else 401)
            self.send_header("X-Trino-Started-Transaction-Id", "1")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *arguments):
            pass

    authority = Authority(tmp_path)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = authority.server_context("localhost").wrap_socket(server.socket, True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield Address.parse(
            f"trino://ann@localhost:{server.server_port}/c/s?ssl_ca={authority.file}"
        )
        server.shutdown()


def test_a_login_goes_only_to_a_server_whose_certificate_is_trusted(over_tls):
    with_token = replace(over_tls, options=over_tls.options | {"access_token": "jwt"})
    for address in (replace(over_tls, password="hush"), with_token):
        assert open_engine(Source(address)).catalogue.schemas == ["s"]
    refusals = {
        "error 401": replace(over_tls, password="wrong"),
        "CERTIFICATE_VERIFY_FAILED": replace(over_tls, password="hush", options={}),
        "only over TLS": replace(over_tls, password="hush", options={"tls": "false"}),
    }
    for words, address in refusals.items():
        with pytest.raises(SourceError, match=words) as caught:
            open_engine(Source(address))
        assert type(caught.value) is SourceError


@on_trino
def test_a_schema_may_be_left_out_but_not_the_catalog(warehouse):
    warehouse.create({"n": "bigint"}, [1])
    catalog, bare = (
        Source(replace(warehouse.source().address, database=d)) for d in ("memory", "")
    )
    assert warehouse.values(row_count(), table=f"{warehouse.schema}.t", source=catalog) == [1]
    assert "catalog/schema" in warehouse.values(row_count(), source=bare)[0]
