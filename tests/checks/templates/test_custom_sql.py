"""The templates that hold a user's SQL."""

from fractions import Fraction

import pytest

from tests.support.rules import custom, nulls

DAILY = {"partition": "dt=${yyyy-MM-dd}", "date": "2026-03-31"}


def load_days(warehouse):
    rows = [["2026-03-30", 10], ["2026-03-30", 30], *[["2026-03-31", x] for x in (20, 30, 70)]]
    warehouse.create({"dt": "date", "x": "bigint"}, rows)


def test_conditions_share_the_scan_and_null_fails_them(warehouse):
    warehouse.create({"a": "bigint", "b": "bigint"}, [[1, 2], [None, None], [3, 1]])
    rows, table, unknown, other = warehouse.run(
        custom("row_condition", "b > a -- in order"),
        custom("table_condition", "avg(a) > 1 AND avg(a) < 3;"),
        custom("table_condition", "max(a) > nullif(1, 1)"),
        nulls("a"),
    )
    assert (rows.value, rows.rows, rows.passed_rows, rows.null_rows) == (2, 3, 1, 1)
    assert len(warehouse.failing_rows(rows)) == 2
    assert (table.status, table.value, table.percent, unknown.value) == ("pass", 0, None, 1)
    assert rows.statements == table.statements == other.statements


def test_conditions_may_hold_subqueries(warehouse):
    warehouse.create({"x": "bigint"}, [1, 2, 9, None])
    warehouse.create({"id": "bigint"}, [1, 2], table="dim")
    correlated = "EXISTS (SELECT 1 FROM dim WHERE dim.id = t.x)"
    assert warehouse.values(
        custom("row_condition", "x IN (SELECT id FROM dim)"),
        custom("row_condition", correlated if warehouse.can_run(correlated) else "x < 3"),
        custom("row_condition", "x < (SELECT avg(x) FROM ${data()})"),
        custom("table_condition", "count(*) = 2 * (SELECT count(*) FROM dim)"),
    ) == [2, 2, 2, 0]


def test_a_table_condition_sees_only_the_rows_of_its_own_filter(warehouse):
    warehouse.create({"x": "bigint"}, [1, 2, 9])
    assert warehouse.values(
        custom("table_condition", "sum(x) = 3", filter="x < 5"),
        custom("table_condition", "sum(x) = 9", filter="x > 5"),
        custom("table_condition", "sum(x) = 12"),
        custom("table_condition", "count(*) > 0", filter="x > 50"),
    ) == [0, 0, 0, 1]


@pytest.mark.parametrize("sql", ["x > 0", "count(*) > 0 AND abs(x) > 0", "sum(x) OVER () > 0"])
def test_a_table_condition_is_never_judged_by_one_row(warehouse, sql):
    warehouse.create({"x": "bigint"}, [1, -1])
    assert "inside an aggregate" in warehouse.one(custom("table_condition", sql)).message


def test_an_assertion_counts_the_rows_of_any_query(warehouse):
    load_days(warehouse)
    queries = {
        "SELECT * FROM ${data()} WHERE x > 20": 2,
        "SELECT * FROM t a JOIN ${data()} b ON a.x = b.x": 4,
        "SELECT a.x, b.x FROM t a JOIN t b ON a.x = b.x AND a.dt < b.dt": 1,
        "WITH big AS (SELECT x FROM t WHERE x > 20) SELECT DISTINCT x FROM big": 2,
        "SELECT x FROM t GROUP BY x HAVING count(*) > 1 ORDER BY x": 1,
        "SELECT x FROM t WHERE x = 10 UNION ALL SELECT x FROM t WHERE x = 70": 2,
        "SELECT * FROM t WHERE x > 70": 0,
    }
    results = warehouse.run(*(custom("sql_assertion", sql) for sql in queries), **DAILY)
    assert [(each.value, each.rows) for each in results] == [(n, 3) for n in queries.values()]
    assert [len(warehouse.failing_rows(each)) for each in results[:2]] == [2, 4]
    assert "70" in results[-1].statements[0]


def test_a_metric_must_be_one_number(warehouse):
    warehouse.create({"x": "bigint", "s": "text"}, [[1, "secret"], [2, "secret"]])
    queries = ["sum(x) * 0.5 FROM t", "x FROM t", "1 AS a, 2 AS b", "max(s) FROM t"]
    number, *refused, nothing = warehouse.run(
        *(custom("sql_metric", f"SELECT {sql}") for sql in [*queries, "x FROM t WHERE x > 2"])
    )
    assert (number.value, nothing.status) == (Fraction(3, 2), "no_data")
    assert [each.status for each in refused] == ["error"] * 3
    assert not any("secret" in each.message for each in refused)


def test_past_periods_fill_in_their_own_patterns_and_rows(warehouse):
    load_days(warehouse)
    change = {"alarm": "change_1d > 0"}
    results = warehouse.run(
        custom("sql_metric", "SELECT sum(x) FROM ${data()}", **change),
        custom("sql_metric", "SELECT count(*) FROM t WHERE dt = DATE '${yyyy-MM-dd}'", **change),
        custom("row_condition", "x > (SELECT avg(x) FROM ${data()})", alarm="change_avg_7d > 0"),
        custom("row_condition", "x > 0 AND dt <> DATE '${yyyy-MM-dd}'", alarm="change_avg_7d > 0"),
        **DAILY,
    )
    assert [next(iter(each.measures.values())) for each in results] == [200, 50, 100, 50]


def test_a_query_that_names_no_period_is_not_its_own_base(warehouse):
    load_days(warehouse)
    rule = custom("sql_metric", "SELECT sum(x) FROM t", alarm="change_1d > 0")
    assert warehouse.one(rule, **DAILY).status == "learning"


def test_only_a_row_condition_needs_rows(warehouse):
    warehouse.create({"x": "bigint"})
    results = warehouse.run(
        custom("row_condition", "x > 0"),
        custom("table_condition", "count(*) > 0"),
        custom("sql_assertion", "SELECT * FROM t"),
        custom("sql_metric", "SELECT count(*) FROM t"),
        custom("sql_metric", "SELECT count(*) FROM t", alarm="change_1d > 0"),
    )
    assert [each.status for each in results] == ["no_data", "alarm", "pass", "pass", "no_data"]


def test_a_failed_query_is_kept_with_its_result(warehouse):
    warehouse.create({"x": "bigint"}, [1])
    failed, other = warehouse.run(custom("sql_metric", "SELECT gone FROM t"), nulls("x"))
    assert (failed.status, other.status) == ("error", "pass")
    assert "gone" in failed.statements[0]
