"""Users' SQL only reads, and only what the source grants."""

import pytest

from tests.support.rules import row_count

REFUSED_EVERYWHERE = [
    "DELETE FROM t",
    "SELECT 1; DROP TABLE t",
    "WITH gone AS (DELETE FROM t RETURNING n) SELECT * FROM gone",
    "SELECT n INTO copy FROM t",
    "SELECT my_function(n) AS n FROM t",
    "SELECT * FROM information_schema.tables",
    "SELECT 'open",
    "SELECT " + "(" * 3000 + "1" + ")" * 3000,
]
REFUSED_ON = {
    "postgresql": [
        "SELECT pg_read_file('{secret}') AS s",
        "SELECT pg_catalog.pg_read_file('{secret}') AS s",
        "SELECT ('{secret}'::text).pg_read_file AS s",
        "SELECT f.pg_read_file FROM unnest(ARRAY['{secret}']) AS f",
        "SELECT * FROM ROWS FROM (pg_ls_dir('.'))",
        "SELECT set_config('work_mem', '1GB', false)",
        "SELECT * FROM t FOR UPDATE",
        "SELECT * FROM pg_authid",
        "WITH pg_authid AS (SELECT * FROM pg_authid) SELECT * FROM pg_authid",
        'WITH "PG_AUTHID" AS (SELECT 1) SELECT * FROM PG_AUTHID',
    ],
    "mysql": [
        "SELECT load_file('{secret}') AS s",
        "SELECT n FROM t INTO OUTFILE '{secret}.out'",
        "SELECT sleep(1) AS n",
        "SELECT get_lock('a', 1) AS n",
        "SELECT @n := 1 AS n",
        "SELECT @@datadir AS s",
        "SELECT * FROM t LOCK IN SHARE MODE",
        "SELECT * FROM mysql.user",
    ],
    "hive": [
        "SELECT reflect('java.lang.System', 'getProperty', 'user.dir') AS s",
        "SELECT java_method('java.lang.System', 'getProperty', 'user.dir') AS s",
        "SELECT try_reflect('java.lang.System', 'getProperty', 'user.dir') AS s",
        "SELECT * FROM csv.`{secret}`",
        "SELECT TRANSFORM (n) USING 'cat' AS s FROM t",
        "SELECT * FROM IDENTIFIER('t')",
    ],
    "trino": [
        "SELECT * FROM system.runtime.queries",
        "SELECT * FROM TABLE(system.query(query => 'SELECT 1'))",
        "SELECT fail('stop') AS n",
        "WITH FUNCTION f() RETURNS int RETURN 1 SELECT f() AS n",
    ],
    "clickhouse": [
        "SELECT * FROM file('{secret}')",
        "SELECT file('{secret}') AS s",
        "SELECT * FROM merge('system', 'one')",
        "SELECT * FROM system.users",
        "SELECT sleep(1) AS n",
        "SELECT dictGet('d', 'a', 1) AS n",
        "SELECT getSetting('readonly') AS n",
        "SELECT n FROM t SETTINGS max_execution_time = 0",
        "SELECT n FROM t INTO OUTFILE '{secret}.out'",
        "SELECT n FROM t WHERE n IN system.one",
        "SELECT n FROM t WHERE n IN (system.one)",
        "SELECT n FROM t WHERE n GLOBAL NOT IN ((system.one))",
        "SELECT n FROM t WHERE in(n, system.one)",
        "WITH 1 AS hidden SELECT * FROM hidden",
    ],
    "duckdb": [
        "SELECT * FROM read_csv('{secret}')",
        "SELECT * FROM '{secret}'",
        "SELECT * FROM query('SELECT 1')",
        "SELECT * FROM duckdb_settings()",
        "SELECT * FROM (DESCRIBE t)",
    ],
    "sqlite": [
        "SELECT * FROM sqlite_master",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('{secret}')",
        "SELECT 1 AS n WHERE 1 IN t",
    ],
}


def test_sql_that_writes_or_reaches_out_never_runs(warehouse, tmp_path):
    warehouse.create({"n": "bigint"}, [1])
    secret = tmp_path / "secret.csv"
    secret.write_text("a\n1\n")
    for sql in REFUSED_EVERYWHERE + REFUSED_ON.get(warehouse.kind.removeprefix("generic-"), []):
        query = sql.format(secret=secret)
        as_object = warehouse.one(row_count(), query=query)
        in_filter = warehouse.one(row_count(filter=f"EXISTS ({query})"))
        for result in (as_object, in_filter):
            assert (result.status, result.statements) == ("error", []), query[:80]
            assert " says: " not in result.message, f"the engine saw {query[:80]}"
    assert len(warehouse.execute("SELECT * FROM t")) == 1


def test_a_filter_cannot_break_out_of_its_parentheses(warehouse):
    warehouse.create({"n": "bigint"}, [1])
    filters = ["1 = 1) OR (1 = 1", "n > 0 UNION SELECT 1", "n > 0 GROUP BY n", "n AS m"]
    results = warehouse.run(*(row_count(filter=sql) for sql in filters))
    assert {(each.status, len(each.statements)) for each in results} == {("error", 0)}


@pytest.mark.engines(but=["sqlite"])
def test_grants_bind_tables_and_sql_alike(warehouse):
    warehouse.create({"n": "bigint"}, [1])
    warehouse.execute("CREATE SCHEMA IF NOT EXISTS payroll")
    warehouse.create({"n": "bigint"}, [1], table="payroll.pay")
    peeking = row_count(filter="n IN (SELECT payroll.pay.n FROM payroll.pay)")
    narrow = warehouse.source(schemas=frozenset({warehouse.schema}))
    assert warehouse.values(peeking) == [1]
    assert "no schema 'payroll'" in warehouse.one(peeking, source=narrow).message
    assert warehouse.one(row_count(), table="payroll.pay", source=narrow).status == "error"
    assert warehouse.values(row_count(), source=narrow) == [1]


@pytest.mark.engines("postgresql")
def test_an_allowed_function_runs_but_still_cannot_write(warehouse):
    warehouse.create({"n": "bigint"}, [1, 2])
    warehouse.execute(
        "CREATE FUNCTION is_odd(n bigint) RETURNS boolean RETURN n % 2 = 1",
        "CREATE FUNCTION wipe() RETURNS boolean LANGUAGE sql AS 'DELETE FROM t RETURNING true'",
    )
    source = warehouse.source(functions=frozenset({"is_odd", "wipe"}))
    odd, wiped = warehouse.values(
        row_count(filter="is_odd(n)"), row_count(filter="wipe()"), source=source
    )
    assert odd == 1
    assert "read-only" in wiped
