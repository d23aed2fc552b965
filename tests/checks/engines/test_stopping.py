"""A time-out, a cancel or a signal stops the query where it runs, and nothing is tried again."""

import json
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyhive.hive import Cursor

from checks.base.errors import CancelledError
from checks.tables.session import Session
from tests.support.rules import nulls, row_count
from tests.support.servers import eventually

RULES = [row_count(), nulls("n"), nulls("n", filter="n > 0")]


def endless(warehouse):
    """Work that no engine can skip. Spark stops only between the rows that it reads."""
    if warehouse.kind in ("hive", "databricks"):
        work = "md5(repeat(concat(a.n, b.n), 20000))"
        return f"SELECT max(ascii({work})) AS endless FROM t AS a CROSS JOIN t AS b"
    return (
        "SELECT max(a.n * b.n + c.n * d.n) AS endless "
        "FROM t AS a CROSS JOIN t AS b CROSS JOIN t AS c CROSS JOIN t AS d"
    )


@pytest.fixture
def loaded(warehouse):
    warehouse.create({"n": "bigint"}, range(1000))
    return warehouse


def is_at_work(warehouse):
    if warehouse.running_sql:
        return warehouse.is_running("endless")
    before = time.process_time()  # The engine lives in this process.
    threading.Event().wait(0.2)
    return time.process_time() - before > 0.02


def test_a_query_stops_at_the_time_out_and_the_connection_lives_on(loaded):
    with Session({"default": loaded.source(timeout_seconds=loaded.patience_seconds)}) as session:
        results = loaded.run(*RULES, filter=f"n < ({endless(loaded)})", session=session)
        eventually(lambda: not is_at_work(loaded), seconds=4)
        assert loaded.values(row_count(), session=session) == [1000]
    for result in results:
        assert (result.status, result.temporary) == ("error", False)
        assert f"time-out of {loaded.patience_seconds:g} s" in result.message
    assert len({sql for result in results for sql in result.statements}) == 1


def test_a_cancelled_session_stops_its_query_and_runs_no_other(loaded):
    with ThreadPoolExecutor() as pool, Session({"default": loaded.source()}) as session:
        engine = session.engine("default")
        run = pool.submit(loaded.run, *RULES, filter=f"n < ({endless(loaded)})", session=session)
        eventually(lambda: is_at_work(loaded))
        session.cancel()
        assert {result.message for result in run.result(30)} == {"The run was cancelled."}
        eventually(lambda: not is_at_work(loaded), seconds=10)
        with pytest.raises(CancelledError):
            engine.connection.execute("SELECT 1")
        with pytest.raises(CancelledError):
            session.with_parameters("default", {"a": "b"}).engine("default")


@pytest.mark.engines("hive")
def test_spark_has_time_to_start_a_late_job_before_the_close_that_stops_it(loaded, monkeypatch):
    polled, pauses = {}, []
    poll, close = Cursor.poll, Cursor.close

    def noting_poll(cursor, **options):
        status = poll(cursor, **options)
        polled[cursor] = time.monotonic()
        return status

    def noting_close(cursor):
        if cursor in polled:
            pauses.append(time.monotonic() - polled[cursor])
        close(cursor)

    with ThreadPoolExecutor() as pool, Session({"default": loaded.source()}) as session:
        run = pool.submit(loaded.run, *RULES, filter=f"n < ({endless(loaded)})", session=session)
        eventually(lambda: is_at_work(loaded))
        monkeypatch.setattr(Cursor, "poll", noting_poll)
        monkeypatch.setattr(Cursor, "close", noting_close)
        eventually(lambda: polled)
        session.cancel()
        run.result(30)
        assert max(pauses) >= 2
        eventually(lambda: not is_at_work(loaded), seconds=10)


def start_check(warehouse, folder, *options):
    rules = {
        "objects": [{"query": endless(warehouse), "rules": [{"name": "r", **nulls("endless")}]}]
    }
    (folder / "rules.json").write_text(json.dumps(rules))
    command = ["check", folder / "rules.json", "--source", warehouse.url, *options]
    return subprocess.Popen([sys.executable, "-m", "weir", *command], stdout=subprocess.PIPE)


@pytest.mark.engines("postgresql", "mysql", "hive", "trino", "clickhouse")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_servers_query(loaded, tmp_path, number):
    with start_check(loaded, tmp_path) as process:
        eventually(lambda: is_at_work(loaded))
        process.send_signal(number)
        assert process.wait(30) == 128 + number
    eventually(lambda: not is_at_work(loaded), seconds=10)


@pytest.mark.engines("sqlite")
def test_the_command_takes_a_time_out(loaded, tmp_path):
    with start_check(loaded, tmp_path, "--timeout", "0.2") as process:
        assert b"time-out of 0.2 s" in process.communicate(timeout=60)[0]
    assert process.returncode == 2


@pytest.mark.engines("postgresql")
def test_the_servers_own_shorter_time_out_stands(loaded):
    loaded.url += "?options=-cstatement_timeout%3D500"
    results = loaded.run(*RULES, filter=f"n < ({endless(loaded)})")
    assert all("statement timeout" in result.message for result in results)
    assert len({sql for result in results for sql in result.statements}) == 1
