"""Nested columns, writing and partitioned tables, on Spark and on Apache Hive in strict mode."""

import json
from datetime import date, timedelta

import pytest

from checks.base.errors import CheckError
from checks.explain.failing_rows import failing_rows
from checks.profiling.reports import markdown_report
from checks.run.result_rows import COLUMNS
from checks.run.results_table import append_results
from tests.support.comparing import counts, match, run_across
from tests.support.insights import examine, read
from tests.support.rules import custom, duplicates, metric, nulls, outliers, row_count
from tests.support.warehouses import DuckDBWarehouse
from weir.cli import main

AWKWARD = "né 'q\" \\n \\f ${env:PATH} %_;\n\r\t\a\v\f\x01 😀"


def numbers(most):
    return f"(SELECT posexplode(split(repeat('x,', {most - 1}), ',')) AS (n, x)) numbers"


@pytest.fixture
def duck(tmp_path):
    return DuckDBWarehouse(f"duckdb:///{tmp_path}/duck.duckdb")


@pytest.fixture
def nested(any_hive):
    """Buyers in the east have no email."""
    any_hive.execute(
        "CREATE TABLE t STORED AS PARQUET AS SELECT n AS id, n % 2 = 0 AS paid, "
        "array(n % 2, 7) AS tags, map(n % 3, 'a,1:\"b') AS sizes, "
        "named_struct('email', IF(n % 4 = 0, NULL, 'a@example.com'), "
        f"'region', IF(n % 4 = 0, 'east', 'west')) AS buyer FROM {numbers(80)}"
    )
    return any_hive


def export(source, target, table="u"):
    return main(
        ["export", "t", "--source", source.url, "--to-source", target.url, "--to-table", table]
    )


def test_nested_columns_are_profiled_checked_and_explained(nested):
    found = {each.name: each for each in examine(nested).columns}
    assert [found[name].distinct for name in ("tags", "sizes", "buyer")] == [2, 3, 2]
    assert json.loads(found["buyer"].top_values[0].value)["region"] == "west"

    rules = [duplicates("tags"), duplicates("sizes"), nulls("tags", null_values=[None, "", "[]"])]
    rules += [nulls("buyer.email"), outliers("paid", allowed_regex="^true$")]
    assert nested.values(*rules) == [78, 77, 0, 20, 40]
    assert read(nested, nulls("buyer.email"), partition=None).summary == (
        "100% of the 20 failing rows have buyer.region = east, against 25% of all rows."
    )
    fetched = read(nested, duplicates("sizes"), failing_rows, partition=None).rows
    assert len(fetched) == 80
    assert ["0", "true", "[0,7]"] in [row[:3] for row in fetched]


def test_nested_columns_are_exported_and_compared(nested, duck):
    duck.execute("SELECT 1")
    assert export(nested, duck) == 0
    ((paid, *cells),) = duck.execute("SELECT paid, tags, sizes, buyer FROM u WHERE id = 4")
    assert [paid, *map(json.loads, cells)] == [
        True,
        [0, 7],
        {"1": 'a,1:"b'},
        {"email": None, "region": "east"},
    ]

    nested.execute(
        "CREATE TABLE u STORED AS PARQUET AS "
        "SELECT id, paid, array(IF(id = 3, 9, id % 2), 7) AS tags, sizes, buyer FROM t"
    )
    within, across = run_across(
        nested, duck, match(keys=["id"]), match(source="other", keys=["id"])
    )
    assert counts(within) == {"matched": 79, "changed": 1, "columns": {"tags": 1}}
    assert counts(across) == {"matched": 80}


def test_fields_of_json_text_are_read(any_hive):
    written = ['{"a": {"b c": true}}', '{"a": {"b c": null}}', '{"a": {"b c": "x"}}', "{}"]
    any_hive.create({"doc": "text"}, written)
    rules = [nulls("doc.a.b c"), outliers("doc.a.b c", forbidden=["true", "x"], ignore_nulls=True)]
    assert any_hive.values(*rules) == [2, 2]
    any_hive.create({"doc": "text"}, ['{"a": 1', "", None])
    assert any_hive.one(nulls("doc.a")).status == "error"
    assert any_hive.values(nulls("doc.a"), filter="doc IS NULL OR doc = ''") == [2]


def test_every_type_comes_back_from_an_export(any_hive, duck, capsys):
    types = "int boolean text blob double decimal(30,9) bigint date timestamp".split()
    rows = [
        [1, "false", AWKWARD, r"\xFF\x00", "nan", "-0.000000001", 2**63 - 1, "1901-01-01", None],
        [2, "true", "", "", "-inf", 10**20, -(2**63) + 1, None, "9999-12-31 23:59:59.999999"],
        [3, None, None, None, "1e-300", None, None, "2026-01-31", "1969-12-31 23:59:58.5"],
    ]
    duck.create({f"c{n}": kind for n, kind in enumerate(types)}, rows)

    assert export(duck, any_hive, "t") == 0
    assert export(any_hive, duck) == 0

    there, back = (duck.execute(f"SELECT * FROM {table} ORDER BY c0") for table in "tu")
    assert repr(back) == repr(there)
    duck.create({"due": "date"}, ["infinity"])
    assert export(duck, any_hive, "v") != 0
    assert "cannot hold" in capsys.readouterr().err or any_hive.server.login == "NONE"
    assert len(any_hive.execute("SHOW TABLES")) == 1


def test_results_keep_their_text_in_a_table_made_for_them(any_hive):
    cells = {"rule_message": AWKWARD, "rule_value": 1e300, "rows_passed": 2**40}
    rows = [dict.fromkeys(COLUMNS) | cells | {"row_id": each} for each in "ab"]
    source = any_hive.source(is_writable=True)

    assert append_results(source, "results", rows[:1]) == 1
    assert append_results(source, "results", rows) == 1

    stored = any_hive.execute(f"SELECT {', '.join(cells)}, scope FROM results")
    assert stored == [(*cells.values(), None)] * 2


def test_a_users_sql_is_still_the_servers_once_it_is_checked(any_hive):
    any_hive.create({"n": "bigint", "s": "text"}, [[None, AWKWARD]])
    rules = [
        custom("row_condition", "n <=> NULL AND nullif(s, '') = s"),
        outliers("s", forbidden=[AWKWARD]),
    ]
    assert any_hive.values(*rules) == [0, 1]


def test_both_zeros_are_listed_and_a_sum_that_overflows_is_no_pass(any_hive):
    rows = [["0.0", "9e27"], ["-0.0", "9e27"], ["NaN", "0.5"], ["-1", "0.5"]]
    any_hive.create({"x": "double", "big": "decimal(38,10)"}, rows)
    assert any_hive.values(outliers("x", allowed=[0, 1]), outliers("x", min=0)) == [2, 2]
    total = any_hive.one(metric("sum", "big", alarm="value < 0"))
    assert total.status == "error" or total.value == 18 * 10**27 + 1, total.message


def test_a_partitioned_table_is_profiled_by_its_newest_partitions(any_hive):
    first = date(2026, 1, 31) - timedelta(days=31)
    any_hive.execute(
        "CREATE TABLE t (id int, channel string) PARTITIONED BY (dt string) STORED AS PARQUET",
        "SET hive.exec.dynamic.partition.mode=nonstrict",
        "INSERT INTO t PARTITION (dt) SELECT n, IF(n % 32 < 2, 'fax', 'web'), "
        f"date_format(date_add('{first}', n % 32), 'yyyyMMdd') FROM {numbers(320)}",
    )

    found = examine(any_hive)
    assert (found.rows, found.columns[1].values) == (300, ["web"])
    assert "Only the partitions from dt=20260102 to dt=20260131" in markdown_report(found)
    assert examine(any_hive, filter="dt < '20260102'").columns[1].values == ["fax"]

    suggested = examine(any_hive, suggests=True)
    assert {"row count", "id unique"} <= set(suggested)
    assert {each.rule["partition"] for each in suggested.values()} == {"dt=${yyyyMMdd}"}
    assert max(len(each.statuses) for each in suggested.values()) == 25
    assert read(any_hive, row_count(), partition="dt=${yyyyMMdd}").summary.startswith("It is now")


@pytest.mark.parametrize("any_hive", ["apache_hive"], indirect=True)
def test_what_hive_cannot_do_is_an_error_that_says_so(any_hive, duck, capsys):
    any_hive.execute(
        "CREATE TABLE t (bytes array<binary>) PARTITIONED BY (region string)",
        "INSERT INTO t PARTITION (region = 'eu') SELECT array(unhex('ff22'))",
    )
    assert examine(any_hive).rows == 1
    with pytest.raises(CheckError, match="without a partition filter"):
        examine(any_hive, suggests=True)
    rules = [outliers("bytes", allowed_regex="a"), match("t", against={"filter": "region = 'eu'"})]
    as_text, sent = any_hive.values(*rules, filter="region = 'eu'")
    assert "cannot turn into text" in as_text
    assert "cannot send binary values" in sent
    duck.create({"unit price": "int"}, [1])
    assert export(duck, any_hive) != 0
    assert "cannot store a column called 'unit price'" in capsys.readouterr().err
