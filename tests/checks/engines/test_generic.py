"""The generic engine: its URLs, and servers that have only another's protocol."""

import re
import socket
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace

import pytest
from sqlglot import exp, parse_one

from checks.base.errors import CheckError, SourceError
from checks.engines import engine_class, open_engine
from checks.engines.generic import families
from checks.engines.generic.dialect import GenericDialect, Style
from checks.engines.self_test import SelfTest
from checks.engines.sources import Address, Source
from checks.tables.session import Session
from tests.support.rules import duplicates, metric, nulls, outliers, reference, row_count

# For each protocol, what a server may lack. Each is renamed, to a word of the same length.
LACKS = {
    "postgresql": [{b"'jit'": b"'jot'"}, {b'COLLATE "C"': b'COLLATE "X"'}],
    "mysql": [{b"max_statement_time": b"max_statement_tame"}, {b"@@sql_mode": b"@@sql_mood"}],
}


@contextmanager
def lacking(warehouse, words):
    """A source that reaches the warehouse through a relay, which misspells these words."""
    address = warehouse.source().address

    def pump(source, target, renamed):
        with suppress(OSError), source, target:
            while data := source.recv(1 << 20):
                for old, new in renamed.items():
                    data = data.replace(old, new)
                target.sendall(data)

    def accept():
        with suppress(OSError):
            while client := listener.accept()[0]:
                server = socket.create_connection(("127.0.0.1", address.port))
                for way in ((client, server, words), (server, client, {})):
                    threading.Thread(target=pump, args=way, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield Source(replace(address, port=listener.getsockname()[1]))


@pytest.fixture
def shop(warehouse):
    columns = {"s": "text", "n": "decimal(9,2)", "at": "timestamp", "d": "date"}
    rows = [[s, n, f"2026-01-3{n} 23:00:00", f"2026-01-3{n}"] for s, n in [("a", 0), ("A", 1)]]
    warehouse.create(columns, [*rows, ["a ", None, None, None]])
    warehouse.create({"s": "text"}, ["a"], table="dim")
    return warehouse


@pytest.mark.engines(*LACKS)
def test_a_server_that_lacks_a_setting_or_a_collation_gets_the_generic_engine(shop):
    expected = [
        (duplicates("s"), 0),
        (outliers("s", allowed_regex="^a$"), 2),
        (outliers("n", max=0.999, ignore_nulls=True), 1),
        (nulls("n"), 1),
        (metric("avg", "n"), 0.5),
        (reference(["s"]), 2),
        (row_count(window={"column": "at"}), 1),
        (row_count(partition="d=${yyyy-MM-dd}"), 1),
    ]
    rules, values = zip(*expected, strict=True)
    for words in LACKS[shop.kind]:
        with lacking(shop, words) as source, Session({"default": source}) as session:
            assert session.engine("default").description.startswith("generic")
            assert shop.values(*rules, session=session) == list(values)
            with pytest.raises(CheckError, match=r"ReadOnly|1792"):
                session.engine("default").connection.execute("DELETE FROM t")


@pytest.mark.engines("mysql")
def test_a_server_with_no_exact_collation_judges_no_text(shop):
    words = {b"_nopad_bin": b"_nopod_bin"}
    with lacking(shop, words) as source:
        key, missing = shop.values(duplicates("s"), nulls("s"), source=source)
    assert ("self-test on trailing spaces" in key, missing) == (True, 0)


@pytest.mark.engines("postgresql")
def test_a_known_product_gets_the_generic_engine_and_its_own_dialect(shop):
    shop.execute(
        "CREATE FUNCTION version() RETURNS text RETURN 'PostgreSQL 12.12 (Greenplum Database 7)'",
        f"ALTER DATABASE {shop.source().address.database} SET search_path = public, pg_catalog",
        "CREATE SCHEMA empty",
    )
    with Session({"default": shop.source()}) as session:
        assert "generic" in session.engine("default").description
        assert session.engine("default").catalogue.schemas == ["empty", "public"]
        assert shop.values(duplicates("s"), session=session) == [0]


@pytest.mark.engines("generic-postgresql")
def test_rows_that_a_policy_hides_are_no_pass(shop):
    shop.execute(
        "CREATE ROLE generic_reader LOGIN PASSWORD 'pw'",
        "GRANT SELECT ON t TO generic_reader",
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
    )
    address = replace(shop.source().address, username="generic_reader", password="pw")
    meant = replace(address, options={"allow_hidden_rows": "true"})
    assert shop.one(row_count(), source=Source(address)).status == "error"
    assert shop.values(row_count(), source=Source(meant)) == [0]


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("mssql+pyodbc://ann:hush@127.0.0.1:1/shop", "pip install 'pyodbc'"),
        ("oracle+oracledb://ann:hush@127.0.0.1:1/shop", "pip install 'oracledb'"),
        ("teradatasql://ann:hush@127.0.0.1:1/shop", "pip install 'teradatasqlalchemy'"),
        ("sqlalchemy+nothing://127.0.0.1:1/shop", "sqlglot has no dialect 'nothing'"),
        ("sqlalchemy+nothing://127.0.0.1:1/shop?sqlglot=mysql", "no dialect 'nothing' installed"),
        ("sqlalchemy://127.0.0.1:1/shop", "Name SQLAlchemy's dialect"),
    ],
)
def test_what_is_missing_is_named(url, said, monkeypatch):
    for driver in ("pyodbc", "oracledb"):
        monkeypatch.setitem(sys.modules, driver, None)
    with pytest.raises(SourceError, match=re.escape(said)):
        open_engine(Source(Address.parse(url)))


@pytest.mark.parametrize("scheme", ["redshift", "greenplum", "tidb", "doris", "starrocks"])
def test_a_product_with_anothers_protocol_needs_no_other_driver(scheme):
    assert engine_class(scheme).kind in ("postgresql", "mysql")
    assert families.sqlglot_dialect(scheme)


@pytest.mark.parametrize("name", ["mssql", "oracle", "teradatasql"])
def test_no_truth_value_is_sent_to_a_server_that_has_none(name):
    dialect = GenericDialect(families.sqlglot_dialect(name), Style(times="cast"))
    test = SelfTest(None, dialect)
    sql = dialect.render(test._query(test.probes[:1])[0])
    assert not parse_one(sql, dialect=dialect.sqlglot).find(exp.Boolean, exp.Coalesce)
    assert ("FROM DUAL" in sql) == (name == "oracle")
