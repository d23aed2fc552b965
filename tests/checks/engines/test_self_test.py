"""A server proves itself on constants, and what it gets wrong is an error, never a verdict."""

import re

import pytest
from sqlglot import exp

from checks.engines.duckdb import DuckDB
from checks.engines.duckdb.connection import DuckDBConnection
from checks.engines.duckdb.dialect import DuckDBDialect
from checks.sql import build
from tests.support.rules import custom, duplicates, metric, nulls, outliers, reference, row_count
from tests.support.servers import free_port
from weir.cli import main

on_duckdb = pytest.mark.engines("duckdb")

RULES = {
    "count": (row_count(), 3),
    "missing": (nulls("s"), 0),
    "key": (duplicates("s"), 0),
    "list": (outliers("s", allowed=["a"]), 2),
    "pattern": (outliers("s", allowed_regex="a"), 1),
    "edge": (outliers("s", allowed_regex=r"a\b"), 1),
    "word": (outliers("s", allowed_regex=r"^\w$"), 1),
    "sum": (metric("sum", "n"), 6),
    "range": (outliers("x", min=0), 1),
    "orphans": (reference(["n"], "u"), 2),
    "window": (row_count(window={"column": "at"}), 1),
    "half": (custom("row_condition", "n / 2 > 1"), 2),
}


def rewriting(old, new):
    """A server that reads some SQL as if it were other SQL."""
    execute = DuckDBConnection.execute
    return DuckDBConnection, "execute", lambda self, sql: execute(self, sql.replace(old, new))


# What is wrong with the server or its dialect, and the rules that rely on it.
FAULTS = {
    "letter case": (rewriting('COLLATE "binary"', "COLLATE nocase"), "key list pattern edge word"),
    "trailing spaces": (
        (DuckDBDialect, "exact_text", lambda self, value, column: build.call("rtrim", value)),
        "key list pattern edge word",
    ),
    "patterns": (rewriting("REGEXP_MATCHES", "REGEXP_FULL_MATCH"), "pattern edge word"),
    "word edges": (rewriting(r"\b", "y"), "edge"),
    "letters": (rewriting(r"\w", r"[\pL\d_]"), "word"),
    "outer joins": (rewriting("LEFT JOIN", "JOIN"), "orphans"),
    "NaN": (rewriting("'NaN'", "NULL"), "range"),
    "time zones": (rewriting("America/New_York", "EST"), "window"),
    "division": (rewriting(" / ", " // "), "half"),
    "large sums": (
        (DuckDBDialect, "sums", lambda self, value, column: [(exp.Sum(this=value % 1000), 1)]),
        "sum",
    ),
}


@pytest.fixture
def loaded(warehouse):
    columns = {"s": "text", "n": "bigint", "x": "double", "at": "timestamptz"}
    times = [f"2026-01-{day} 12:00:00+00:00" for day in (29, 30, 31)]
    warehouse.create(columns, zip(["a", "A", "a "], [1, 2, 3], [1, 2, "NaN"], times, strict=True))
    warehouse.create({"n": "bigint"}, [1], table="u")
    return warehouse


def test_every_engine_passes(warehouse, capsys):
    warehouse.create({"n": "bigint"})
    code, report = main(["test-source", warehouse.url]), "".join(capsys.readouterr())
    assert re.findall("WRONG +(.*)", report) == warehouse.gets_wrong, report
    assert code == bool(warehouse.gets_wrong), report
    assert "ok     letter case" in report
    assert not any(part in report for part in ("127.0.0.1", "test-secret"))


@on_duckdb
@pytest.mark.parametrize("topic", FAULTS)
def test_only_the_rules_that_rely_on_a_wrong_answer_end_in_an_error(loaded, monkeypatch, topic):
    fault, needy = FAULTS[topic]
    monkeypatch.setattr(*fault)
    monkeypatch.setattr(DuckDB, "is_tested", False)

    found = loaded.values(*(rule for rule, _value in RULES.values()), dialect="googlesql")

    for (name, (_rule, right)), value in zip(RULES.items(), found, strict=True):
        if name in needy.split():
            assert "failed Weir's self-test" in str(value), name
        else:
            assert value == right, name


@on_duckdb
def test_a_tested_engine_is_asked_again_only_while_it_is_suspect(loaded, monkeypatch):
    rule, suspect = RULES["pattern"][0], loaded.source(is_suspect=True)
    assert loaded.values(rule, source=suspect) == [1]
    monkeypatch.setattr(*FAULTS["patterns"][0])
    assert "self-test on patterns" in loaded.values(rule, source=suspect)[0]
    assert loaded.values(rule) == [2]


@on_duckdb
def test_the_report_gives_the_query_and_both_answers(loaded, monkeypatch, capsys):
    monkeypatch.setattr(*FAULTS["outer joins"][0])
    assert main(["test-source", loaded.url]) == 1
    report = capsys.readouterr().out
    assert "WRONG  outer joins\nok     letter case" in report
    assert "outer joins: Expected 3, but got 0.\nSELECT COUNT(" in report
    assert "Engine: DuckDB\nServer: v" in report


@on_duckdb
def test_a_question_that_is_refused_counts_as_wrong(loaded, monkeypatch, capsys):
    monkeypatch.setattr(*rewriting("REGEXP_MATCHES", "no_such_function"))
    assert main(["test-source", loaded.url]) == 1
    report = capsys.readouterr().out
    assert report.count("WRONG") == 1
    assert "patterns: Refused: " in report


def test_a_server_that_is_down_gives_no_report(capsys):
    assert main(["test-source", f"postgresql://weir:hush@127.0.0.1:{free_port()}/shop"]) == 2
    output = capsys.readouterr()
    assert (output.out, "Cannot connect" in output.err, "hush" in output.err) == ("", True, False)
