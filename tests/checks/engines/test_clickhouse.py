"""ClickHouse's defaults, and an account's profile, change no verdict."""

from dataclasses import replace

import pytest

from checks.base.errors import CheckError
from checks.engines.sources import Source
from checks.tables.session import Session
from tests.support.rules import custom, duplicates, metric, nulls, outliers, reference, row_count

pytestmark = pytest.mark.engines("clickhouse")


def as_user(warehouse, name, **options):
    return Source(replace(warehouse.source().address, username=name), **options)


@pytest.fixture
def shop(warehouse):
    """No column is Nullable, as is usual there."""
    warehouse.execute(
        "CREATE TABLE t (n Int64, s String) ENGINE = MergeTree ORDER BY n",
        "INSERT INTO t VALUES (0, ''), (1, 'a'), (2, 'b')",
        "CREATE TABLE dim (n Int64) ENGINE = Memory",
        "INSERT INTO dim VALUES (1)",
    )
    return warehouse


def test_orphans_are_found_even_by_the_query_for_their_rows(shop):
    own = "SELECT t.n FROM t LEFT JOIN dim ON t.n = dim.n WHERE dim.n IS NULL"
    for result in shop.run(reference(["n"]), custom("sql_assertion", own)):
        assert (result.value, len(shop.failing_rows(result))) == (2, 2)


def test_no_rows_have_no_sum_and_no_newest_time(shop):
    rules = [metric(function, "n") for function in ("sum", "min", "max", "avg")]
    rules.append(custom("sql_metric", "SELECT sum(n) FROM ${data()}"))
    assert {each.status for each in shop.run(*rules, filter="n > 9")} == {"no_data"}


def test_replaced_rows_are_not_counted(warehouse):
    warehouse.execute(
        "CREATE TABLE t (n Int64) ENGINE = ReplacingMergeTree ORDER BY n",
        "SYSTEM STOP MERGES t",
        *["INSERT INTO t VALUES (1)"] * 2,
    )
    assert warehouse.values(duplicates("n"), row_count()) == [0, 1]
    (locked,) = warehouse.values(row_count(), source=as_user(warehouse, "reader"))
    assert "needs the setting final = 1" in locked


def test_an_account_that_may_change_no_setting_gets_right_values_or_errors(shop):
    rules = [row_count(), metric("sum", "n", filter="n > 9"), reference(["n"])]
    count, total, orphans = shop.values(*rules, source=as_user(shop, "reader"))
    assert (count, total, "self-test on outer joins" in orphans) == (3, None, True)
    assert shop.values(*rules, source=as_user(shop, "tuner")) == [3, None, 2]


def test_a_profile_cannot_turn_an_answer_into_an_estimate_or_a_part(warehouse):
    warehouse.execute("CREATE VIEW t AS SELECT toString(number) AS s FROM numbers(300000)")
    rule = custom("table_condition", "count(DISTINCT s) = 300000")
    assert warehouse.values(rule, source=as_user(warehouse, "rough")) == [0]
    (refused,) = warehouse.values(rule, source=as_user(warehouse, "hasty"))
    assert "result_overflow_mode = throw" in refused


def test_the_connection_itself_cannot_write_or_lift_its_limits(shop):
    with Session({"default": shop.source()}) as session:
        for sql in ("INSERT INTO t VALUES (9, '')", "SELECT 1 SETTINGS max_execution_time = 0"):
            with pytest.raises(CheckError, match="readonly"):
                session.engine("default").connection.execute(sql)


def test_run_parameters_are_settings_and_nothing_else(shop):
    anything = shop.source(allowed_parameters=frozenset("*"), functions=frozenset({"getsetting"}))
    tuned = row_count(filter="getSetting('max_threads') = 7", parameters={"max_threads": "7"})
    others = [row_count(parameters={name: "0"}) for name in ("join_use_nulls", "query_id")]
    count, fixed, unknown = shop.values(tuned, *others, source=anything)
    assert (count, "cannot be changed" in fixed, "has no setting" in unknown) == (3, True, True)


def test_users_sql_keeps_its_own_functions_and_their_meaning(warehouse):
    warehouse.create({"s": "text", "at": "DateTime"}, [["Éa", "2026-01-31 12:00:00"]])
    truths = [
        "length(s) = 3 AND lengthUTF8(s) = 2 AND lower(s) = 'Éa' AND substring(s, 3) = 'a'",
        "toYYYYMM(at) = 202601 AND toStartOfMonth(at) = toDate('2026-01-01') AND notEmpty(s)",
        "multiIf(s = '', 0, 1) = 1 AND arrayExists(x -> x = 2, [1, 2]) AND s ILIKE '%A'",
    ]
    rules = [custom("row_condition", sql) for sql in truths]
    rules.append(custom("table_condition", "uniqExact(s) = 1 AND sumIf(1, s != '') = 1"))
    assert warehouse.values(*rules) == [0] * 4


def test_zeros_are_one_key_and_sums_do_not_wrap(warehouse):
    rows = [["0.0", 2**63 - 1, "9" * 38], ["-0.0", 2**63 - 1, "9" * 38]]
    warehouse.create({"x": "double", "n": "bigint", "d": "Decimal(38, 0)"}, rows)
    rules = [duplicates("x"), outliers("x", allowed=[0]), metric("sum", "n"), metric("sum", "d")]
    assert warehouse.values(*rules) == [1, 0, 2**64 - 2, 2 * int("9" * 38)]


def test_fields_of_tuples_and_maps(warehouse):
    warehouse.execute(
        "CREATE TABLE t (p Tuple(age Int32, name String), m Map(String, Int32), a Array(Int8)) "
        "ENGINE = Memory",
        "INSERT INTO t VALUES ((9, 'a'), {'k': 0}, []), ((200, 'a'), {}, [1])",
    )
    rules = [outliers("p.age", max=100), nulls("m.k"), nulls("a", null_values=["[]"])]
    assert warehouse.values(*rules, duplicates("p.name"), duplicates("p")) == [1, 1, 1, 1, 0]
