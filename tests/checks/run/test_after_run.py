"""What is made of a run's results: scores, a report, log lines and a results table."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from checks.base.errors import CheckError
from checks.judge.scores import scores
from checks.rules.actions import Report
from checks.rules.model import DataObject
from checks.run.result_rows import Run, log_lines, result_rows
from checks.run.results_table import append_results
from tests.support.comparing import exported
from tests.support.folders import folders_listed
from tests.support.rules import duplicates, nulls, row_count
from tests.support.warehouses import NOW

AWKWARD = "it's \\' \"50%\" ${env:HOME}\n天气 🌦'); DROP TABLE t; --"
RULES = [
    row_count(name="arrived"),
    nulls("a", name="filled", description=AWKWARD, labels={"tier": "1"}),
    duplicates("A", "b", name="Filled", dimension="Keys"),
    nulls("gone", name="broken"),
]
RUN = Run("run-1", "orders", NOW, NOW + timedelta(seconds=1.5))
NEXT_DAYS_RUN = Run("run-3", "orders", NOW, NOW + timedelta(days=1))
one_engine = pytest.mark.engines("duckdb")


@pytest.fixture
def results(warehouse):
    warehouse.create({"a": "bigint", "b": "bigint"}, [[1, 1], [None, 2], [3, 3], [4, 4]])
    warehouse.execute("DROP TABLE IF EXISTS dq")
    return warehouse.run(*RULES)


def rows_of(results, run=RUN):
    scanned = DataObject.model_validate({"table": "t", "labels": {"team": "shop"}, "rules": RULES})
    return result_rows(run, scanned, results)


@one_engine
def test_a_run_is_scored_overall_by_dimension_and_by_column(results):
    found = scores(results).as_json()
    assert (found["status"], found["score"]) == ("error", 50)
    assert found["dimensions"] == {
        "volume": {"status": "pass", "score": 100},
        "completeness": {"status": "error", "score": 0},
        "keys": {"status": "pass", "score": 100},
    }
    assert {name: each["score"] for name, each in found["columns"].items()} == {
        "a": 50,
        "b": 100,
        "gone": 0,
    }


def test_results_are_appended_once_to_a_table_made_for_them(warehouse, results):
    rows, source = rows_of(results), warehouse.source(is_writable=True)
    assert append_results(source, "dq", rows[:1]) == 1
    assert [append_results(source, "dq", rows) for _ in range(2)] == [3, 0]
    assert (
        append_results(source, f"{warehouse.schema}.DQ", rows_of(results, replace(RUN, id="2")))
        == 4
    )
    columns = "rule_description, rule_percent, rows_scanned, rows_passed, rows_null, run_score"
    stored = warehouse.execute(
        f"SELECT {columns}, finished_at FROM dq WHERE run_id = 'run-1' AND rule_status = 'alarm'"
    )
    assert [tuple(row[:-1]) for row in stored] == [(AWKWARD, 25, 4, 3, 1, 50)]
    assert str(stored[0][-1]).startswith("2026-02-01 06:30:01.5")
    assert warehouse.execute("SELECT count(*) FROM dq")[0][0] == 8


@pytest.mark.engines("postgresql", "mysql", "sqlite")
def test_exports_of_one_run_at_the_same_time_add_one_copy(warehouse, results):
    with ThreadPoolExecutor(4) as pool:
        added = pool.map(
            append_results,
            [warehouse.source(is_writable=True)] * 4,
            ["dq"] * 4,
            [rows_of(results)] * 4,
        )
        assert sum(added) == 4
    assert warehouse.execute("SELECT count(*) FROM dq")[0][0] == 4


def test_only_a_results_table_in_a_granted_schema_of_a_writable_source_is_written_to(
    warehouse, results
):
    with pytest.raises(CheckError, match="is not a results table"):
        append_results(warehouse.source(is_writable=True), "t", rows_of(results))
    with pytest.raises(CheckError, match="not open for writing"):
        append_results(warehouse.source(), "dq", rows_of(results))
    for name in ("dq", f"{warehouse.schema}.dq"):
        with pytest.raises(CheckError, match="schema"):
            append_results(
                warehouse.source(is_writable=True, schemas=frozenset()), name, rows_of(results)
            )


def test_results_in_a_folder_are_a_parquet_file_for_each_export(folder):
    folder.create({"a": "bigint", "b": "bigint"}, [[1, 1], [None, 2]])
    rows = rows_of(folder.run(*RULES))
    source = folder.source(is_writable=True)
    assert [append_results(source, "dq", part) for part in (rows[:1], rows, rows)] == [1, 3, 0]
    assert folder.values(row_count(), nulls("rule_value"), table="dq") == [4, 1]
    folder.write("sales/orders.csv", "id\n1\n")
    for name, says in {"sales": "holds other files", "main/../../dq": "not a path"}.items():
        with pytest.raises(CheckError, match=says):
            append_results(source, name, rows)


@pytest.mark.parametrize("table", ["dq", "sales/dq"])
def test_later_results_list_no_folder_above_their_table(folder, monkeypatch, table):
    folder.create({"a": "bigint", "b": "bigint"}, [[1, 1]])
    folder.write("sales/orders.csv", "id\n1\n")
    results, source = folder.run(*RULES), folder.source(is_writable=True)
    append_results(source, table, rows_of(results))
    listed = folders_listed(monkeypatch)

    for run in (replace(RUN, id="2"), NEXT_DAYS_RUN):
        assert append_results(source, table, rows_of(results, run)) == 4
    assert folder.path / table in listed
    assert not {folder.path, folder.path / "sales"} & set(listed)


@pytest.mark.parametrize(
    "marks",
    [["_delta_log/0"], [".hoodie/0"], ["base_0000001/0"], ["_started_1", "part-tid-1-a.csv"]],
    ids=["Delta", "Hudi", "Hive ACID", "DBIO"],
)
def test_nothing_is_written_into_another_tools_table(folder, marks):
    folder.create({"a": "bigint", "b": "bigint"}, [[1, 1]])
    for name in (*marks, "n=1/a.csv", "empty/_SUCCESS"):
        folder.write(f"sales/t/{name}", "a\n1\n")
    rows, source = rows_of(folder.run(*RULES)), folder.source(is_writable=True)
    for name in ("sales/t", "sales/t/dq", "sales/t/new/dq", "sales/t/n=1/dq", "sales/t/empty"):
        with pytest.raises(CheckError, match="does not write into sales/t,"):
            append_results(source, name, rows)
    with pytest.raises(CheckError, match="does not write into sales/t,"):
        exported(folder, folder, None, table="sales/t/n=1/b.csv")


def test_results_do_not_join_a_delta_table_that_is_partitioned_as_they_are(folder):
    folder.create({"a": "bigint", "b": "bigint"}, [[1, 1]])
    for name in ("_delta_log/0", "finished_on=2020-01-01/0", "n=1/finished_on=2020-01-01/0"):
        folder.write(f"sales/t/{name}", "x")
    rows, source = rows_of(folder.run(*RULES)), folder.source(is_writable=True)
    for name in ("sales/t", "sales/t/n=1"):
        with pytest.raises(CheckError, match="does not write into sales/t,"):
            append_results(source, name, rows)


def test_a_folder_within_a_partitioned_table_is_no_place_for_results(folder):
    folder.create({"a": "bigint", "b": "bigint"}, [[1, 1]])
    for name in ("p=1/a.csv", "x/_SUCCESS"):
        folder.write(f"events/{name}", "a\n1\n")
    with pytest.raises(CheckError, match="There is no schema 'events'"):
        append_results(folder.source(is_writable=True), "events/x", rows_of(folder.run(*RULES)))


@one_engine
def test_the_log_has_one_line_of_json_for_each_rule_and_one_for_the_run(results):
    lines = log_lines(rows_of(results))
    *rules, run = map(json.loads, lines)
    assert not any("\n" in line for line in lines)
    assert [line["rule_status"] for line in rules] == ["pass", "alarm", "pass", "error"]
    assert (rules[1]["rule_labels"], rules[1]["run_id"]) == ({"tier": "1"}, "run-1")
    assert (run["event"], run["run_score"], run["labels"]) == ("run", 50, {"team": "shop"})
    assert run["started_at"] == "2026-02-01T06:30:00+00:00"


@pytest.mark.parametrize(
    ("when", "due"),
    [
        ({"score_below": 50}, [False, False, True, False]),
        ({"on_failure": True}, [False, False, True, True]),
        ({"always": True}, [True] * 4),
    ],
)
def test_a_report_is_due_as_configured(when, due):
    runs = [["pass"], ["pass", "alarm"], ["error"], []]
    assert [Report(to=["data@example.com"], **when).is_due(run) for run in runs] == due
