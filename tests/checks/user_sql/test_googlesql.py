"""A Dataplex spec gives the same values on every engine."""

import json

import pytest

from tests.support.rules import custom, row_count
from tests.support.warehouses import WAREHOUSES
from weir.cli import main

GOOGLE = {"dialect": "googlesql"}
COLUMNS = {"Id": "text", "cur": "text", "n": "bigint", "at": "timestamp"}
ROWS = [
    ["a1", "USD", 1, "2026-01-01 10:00:00"],
    ["a1", "JPY", 4, "2026-01-20 10:00:00"],
    ["B2", None, 10, "2026-01-30 10:00:00"],
    ["né", "XXX", 3, "2999-01-01 10:00:00"],
]
BROKEN_ROWS = {
    '`id` != "a1"': 2,
    "ID = 'a1' -- ML.PREDICT(": 2,
    "n / 2 > 1": 1,
    "SAFE_DIVIDE(4, n - 1) >= 1": 2,
    "LENGTH(id) = 2": 0,
    r"REGEXP_CONTAINS(id, r'^[a-z]\d$')": 2,
    "STARTS_WITH(cur, 'US')": 3,
    "IFNULL(cur, 'USD') = 'USD'": 2,
    "IF(n > 3, TRUE, FALSE)": 2,
    "MOD(n, 2) = 0": 2,
    "CAST(n AS STRING) != '4'": 1,
    "CONCAT(id, cur) IS NOT NULL": 1,
    "TIMESTAMP(`at`) < CURRENT_TIMESTAMP()": 1,
    "DATE(`at`) >= DATE '2026-01-20'": 1,
    "EXTRACT(YEAR FROM `at`) = 2026": 1,
    "DATE_DIFF(DATE '2026-01-31', DATE(`at`), DAY) < 5": 2,
    "DATE(`at`) > DATE_SUB(DATE '2026-01-31', INTERVAL 7 DAY)": 2,
    "DATE(`at`) < '${yyyy-MM-dd}'": 1,
    "cur IN (SELECT code FROM `my-project.codes.dim`)": 2,
    "EXISTS (SELECT 1 FROM `my-project`.codes.dim AS D WHERE d.CODE = cur)": 2,
}


@pytest.fixture
def shop(warehouse):
    warehouse.create(COLUMNS, ROWS)
    warehouse.create({"Code": "text"}, ["USD", "JPY"], table="dim")
    return warehouse


def test_conditions_mean_what_they_do_in_bigquery(shop):
    broken = {sql: rows for sql, rows in BROKEN_ROWS.items() if shop.can_run(sql)}
    rules = [custom("row_condition", sql) for sql in broken]
    assert dict(zip(broken, shop.values(*rules, **GOOGLE), strict=True)) == broken


TRUTHS = r"""
ROUND(f) = 3 AND ROUND(-f) = -3 AND ROUND(f / 2, 1) = 1.3
CAST(f AS INT64) = 3 AND CAST(i / 2 AS INT64) = 4 AND i / 2 = 3.5
CAST('1.25' AS NUMERIC) = 1.25
GREATEST(i, k) IS NULL AND LEAST(i, k) IS NULL AND GREATEST(i, 9) = 9
s LIKE 'H_llo%' AND s NOT LIKE 'h%' AND s NOT LIKE 'H.%' AND s LIKE r'%\_'
SUBSTR(s, -2) = 'o_' AND SUBSTR(s, 0, 2) = 'Hé' AND SUBSTR(s, -9) = s
LEFT(s, 1) = 'H' AND RIGHT(s, 9) = s AND RIGHT(s, 0) = '' AND ENDS_WITH(s, 'o_')
TRIM(s, '_H') = 'éllo' AND LTRIM(s, 'éH') = 'llo_'
s != 'héllo_' AND s NOT IN ('HÉLLO_', 'Héllo_ ') AND NOT 'héllo_' = s AND s = 'Héllo_'
CAST(i > 1 AS STRING) = 'true' AND i > f
(k > 1) IS NOT TRUE AND (k > 1) IS NOT FALSE AND (i > 1) IS TRUE AND (i < 1) IS FALSE
i IN UNNEST([7, 8]) AND i NOT IN UNNEST([1])
DATE_DIFF(DATE '2026-03-01', d, MONTH) = 2 AND DATE_DIFF(d, DATE '2025-12-31', YEAR) = 1
DATE_DIFF(DATE '2026-02-08', d, WEEK) = 2 AND DATE_DIFF(DATE '2026-02-08', d, ISOWEEK) = 1
d + 1 = DATE '2026-02-01' AND DATE_SUB(d, INTERVAL i DAY) = '2026-01-24'
DATE_ADD(d, INTERVAL 1 MONTH) = '2026-02-28' AND DATE_SUB(d, INTERVAL 1 YEAR) = '2025-01-31'
DATETIME_SUB(ts, INTERVAL 2 MONTH) = DATETIME '2025-11-30 10:30:00'
TIMESTAMP_ADD(ts, INTERVAL 1 HOUR) = TIMESTAMP '2026-01-31 11:30:00'
TIMESTAMP_DIFF(ts, TIMESTAMP '2026-01-31 12:00:00', HOUR) = -1
DATETIME_DIFF(DATETIME '2026-01-31 12:00:00', ts, HOUR) = 2
EXTRACT(WEEK FROM d) = 4 AND EXTRACT(DAYOFWEEK FROM d) = 7 AND EXTRACT(DAYOFYEAR FROM d) = 31
EXTRACT(QUARTER FROM d) = 1 AND EXTRACT(DATE FROM ts) = d
(SELECT COUNT(*) FROM (SELECT i FROM ${data()})) = 1
""".strip().splitlines()


def check_truths(warehouse, truths):
    columns = {"i": "bigint", "k": "bigint", "f": "double", "s": "text", "d": "date"}
    row = [7, None, 2.5, "Héllo_", "2026-01-31", "2026-01-31 10:30:00"]
    warehouse.create(columns | {"ts": "timestamp"}, [row])
    found = warehouse.values(*(custom("row_condition", sql) for sql in truths), **GOOGLE)
    assert dict(zip(truths, found, strict=True)) == dict.fromkeys(truths, 0)


@pytest.mark.engines(but=["hive"])
def test_functions_on_which_engines_differ_keep_their_meaning(warehouse):
    check_truths(warehouse, TRUTHS)


@pytest.mark.engines(*(kind for kind in WAREHOUSES if not kind.startswith("generic-")))
def test_a_length_in_bytes_is_that_of_utf8(warehouse):
    check_truths(warehouse, ["BYTE_LENGTH(s) = 7 AND BYTE_LENGTH('金') = 3"])


def test_functions_keep_their_meaning_on_hive(any_hive):
    casts = ["CAST('false' AS BOOL) = FALSE AND SAFE_CAST('1.5' AS INT64) IS NULL"]
    check_truths(any_hive, [sql for sql in TRUTHS if "SELECT" not in sql] + casts)


@pytest.mark.engines("duckdb", "clickhouse")
def test_a_safe_cast_reads_a_time_as_a_cast_does(warehouse):
    same = "SAFE_CAST('2026-01-31 10:30:00' AS DATETIME) = ts"
    later = "SAFE_CAST('2026-01-31 10:30:00.5' AS TIMESTAMP) > ts"
    check_truths(warehouse, [same, later, "SAFE_CAST('2026-01-31 x' AS DATETIME) IS NULL"])


@pytest.mark.engines("duckdb", "snowflake", "databricks")
def test_casts_and_functions_that_the_cloud_warehouses_read_otherwise(warehouse):
    truths = r"""
        SAFE_CAST(s AS INT64) IS NULL AND SAFE_CAST(s AS FLOAT64) IS NULL
        SAFE_CAST(CONCAT(s, s) AS DATE) IS NULL AND SAFE_CAST('2026' AS DATE) IS NULL
        SAFE_CAST('no' AS BOOL) IS NULL AND SAFE_CAST('TRUE' AS BOOL) AND SAFE_CAST(f AS INT64) = 3
        DIV(i * 10000000 - 1, 10000000) = 6 AND DIV(-i, 2) = -3
        NOT IS_NAN(f) AND NOT IS_INF(f) AND IS_INF(CAST('-inf' AS FLOAT64))
        REGEXP_REPLACE(s, '(l+)o', r'$\1') = 'Hé$ll_'
    """
    check_truths(warehouse, [line.strip() for line in truths.strip().splitlines()])


def test_two_tables_are_never_taken_for_one(shop):
    sql = "SELECT id FROM `p.staging.t` EXCEPT DISTINCT SELECT id FROM `p.prod.t`"
    assert "would both be the table t" in shop.values(custom("sql_assertion", sql), **GOOGLE)[0]


@pytest.mark.engines("sqlite")
def test_calls_that_would_multiply_without_end_are_refused(shop):
    sql = "GREATEST(1, " * 16 + "n" + ")" * 16 + " > 0"
    assert shop.values(custom("row_condition", sql), **GOOGLE) == ["The SQL is nested too deeply."]


def test_filters_aggregates_and_queries_are_translated(shop):
    rules = [
        custom("table_condition", "COUNTIF(n > 3) = 2 AND COUNTIF(n > 99) = 0"),
        custom(
            "sql_assertion",
            "SELECT ID, COUNT(*) AS C FROM ${data()} GROUP BY 1 HAVING COUNT(*) > 1",
        ),
        custom(
            "sql_assertion",
            "WITH Big AS (SELECT * FROM ${data()} x WHERE X.n > 3) SELECT * FROM big",
        ),
        row_count(filter="`N` > 1"),
    ]
    scope = {"table": "project.dataset.t", "filter": '`Id` != "né"'}
    assert shop.values(*rules, **scope, **GOOGLE) == [0, 1, 2, 2]


@pytest.mark.parametrize(
    ("sql", "named"),
    [
        ("SELECT * FROM ML.PREDICT(MODEL `p.d.m`, TABLE t)", "BigQuery ML (ML.PREDICT)"),
        ("CREATE TEMP FUNCTION f(x INT64) RETURNS BOOL LANGUAGE js AS 'x'; SELECT 1", "JavaScript"),
        ("SELECT * FROM t WHERE udfs.is_valid(n)", "udfs.is_valid"),
        ("SELECT * FROM t FOR SYSTEM_TIME AS OF '2026-01-01'", "FOR SYSTEM_TIME"),
        ("SELECT * FROM `p.d.nowhere`", "p.d.nowhere"),
        ("DELETE FROM t WHERE TRUE", "only reads"),
    ],
)
@pytest.mark.engines("duckdb")
def test_what_cannot_be_honoured_is_an_error_of_that_rule_alone(shop, sql, named):
    refused, counted = shop.values(custom("sql_assertion", sql), row_count(), **GOOGLE)
    assert named in refused
    assert counted == 4


@pytest.mark.engines("duckdb", "postgresql")
def test_the_command_runs_all_nine_rule_types(shop, tmp_path, capsys):
    spec = tmp_path / "spec.yaml"
    spec.write_text("""
rules:
- {nonNullExpectation: {}, column: cur, threshold: 0.75, dimension: COMPLETENESS}
- {uniquenessExpectation: {}, column: id, threshold: 0.76}
- {setExpectation: {values: [USD, JPY]}, column: cur, ignoreNull: true}
- {regexExpectation: {regex: '^[A-Z]+$'}, column: cur}
- {rangeExpectation: {minValue: '1', strictMinEnabled: true, maxValue: 10}, column: n}
- {statisticRangeExpectation: {statistic: MEAN, minValue: '4.5'}, column: n}
- {rowConditionExpectation: {sqlExpression: cur != 'EUR'}, column: cur, ignoreNull: true}
- {tableConditionExpectation: {sqlExpression: COUNT(*) > 9}, suspended: true}
- {tableConditionExpectation: {sqlExpression: COUNT(*) > 0}}
- {sqlAssertion: {sqlStatement: 'SELECT * FROM ${data()} WHERE n > 3'}}
""")
    assert main(["check", str(spec), "--table", "t", "--source", f"dw={shop.url}", "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    found = " ".join(f"{each['status']}:{each['value']}" for each in report["results"])
    assert found == "pass:1 alarm:1 alarm:1 alarm:1 alarm:1 pass:4.5 pass:0 pass:0 alarm:2"
    assert report["tables"]["t"]["columns"]["cur"] == {"status": "alarm", "score": 50}
