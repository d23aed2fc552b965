"""Whatever is typed, a parser gives a usable answer or a message, and never crashes."""

import random
from contextlib import closing, suppress
from datetime import datetime
from fractions import Fraction

import pytest
from sqlglot import ErrorLevel, exp, parse

from checks.base.errors import CheckError
from checks.engines import open_engine
from checks.judge.alarms import MEASURES, parse_alarm
from checks.time.partitions import parse_partition
from checks.user_sql.guard import checked_condition, checked_query
from tests.support.rules import row_count

AT = datetime(2026, 1, 31)
ODD = [*"\0\n\t\xa0'\"`\\;(){}$%-+.,/=²٣İK", "", "9" * 5000, "e999", "${"]

ALARMS = ["value = 0 or abs ( change_7d ) > 20 %", "percent >= 1.5e-3 % and value != -.5"]
PARTITIONS = [
    "dt = ${ yyyy - MM - dd -1 } / hr = ${ HH mm +9999 } / region = eu",
    "y = ${ yyyy -100 }",
]
QUERIES = [
    "WITH a AS ( SELECT n FROM t ) SELECT count ( * ) FROM a JOIN t AS b ON a . n = b . n",
    "SELECT n , CAST ( n AS text ) FROM ${data()} d WHERE n IN ( SELECT n FROM t ) ORDER BY 1",
    "SELECT CASE WHEN n > 0 THEN '${yyyyMMdd-1}' END FROM t UNION ALL SELECT lower ( 'a' ) ;",
    "n BETWEEN 1 AND 2 OR NOT EXISTS ( SELECT sum ( n ) OVER ( PARTITION BY n ) FROM t )",
    "date_trunc ( 'day' , n ) + INTERVAL '1' DAY > coalesce ( substring ( n , 1 , 2 ) , n )",
]
SQL_WORDS = """secret.pay pay DELETE INSERT INTO UPDATE SET DROP TABLE COPY TO VALUES LATERAL PIVOT
UNNEST RECURSIVE USING FOR LIMIT DESCRIBE -- /* */ :: [ ] -> @x ? $1 x'1' e'\\' $$ wipe() var_map
json_extract date_add extract if struct to_char levenshtein ${yyyy+100} ${MM-9999}""".split()


def mutations(seeds, words, count, joiner=" "):
    """The seeds, each time with a few words dropped, added or replaced."""
    chance = random.Random(0)
    words = [*words, *ODD, *(word for seed in seeds for word in seed.split())]
    for _ in range(count):
        pieces = chance.choice(seeds).split()
        for _ in range(chance.randint(0, 3)):
            at = chance.randrange(len(pieces) + 1)
            pieces[at : at + chance.randint(0, 2)] = chance.choices(words, k=chance.randint(0, 2))
        yield joiner.join(pieces)


def accepted(parser, texts):
    parsed = []
    for text in texts:
        with suppress(ValueError):
            parsed.append(parser(text))
    assert len(parsed) > 100
    return parsed


@pytest.mark.parametrize("joiner", [" ", ""])
def test_an_accepted_alarm_can_be_judged_and_reads_back_the_same(joiner):
    seeds = ALARMS if joiner else ["abs( change_1d ) > 2 0 %"]
    for alarm in accepted(parse_alarm, mutations(seeds, MEASURES, 5000, joiner)):
        assert alarm.holds(dict.fromkeys(MEASURES, Fraction(1))) in (True, False)
        assert parse_alarm(str(alarm)).conditions == alarm.conditions


def test_an_accepted_partition_can_be_filled_in():
    for partition in accepted(parse_partition, mutations(PARTITIONS, ["-9999"], 10_000, "")):
        path = partition.path(AT)
        assert "${" not in path
        assert path.count("=") >= len(partition.parts)


@pytest.mark.engines(but=["hive"])
def test_accepted_sql_is_one_query_on_granted_tables(warehouse):
    warehouse.create({"n": "bigint"}, [1])
    if warehouse.kind in ("duckdb", "postgresql"):
        warehouse.execute("CREATE SCHEMA secret", "CREATE TABLE secret.pay (n bigint)")
    source = warehouse.source(schemas=frozenset({warehouse.schema}))
    data, passed = exp.select("1 AS n"), 0
    with closing(open_engine(source)) as engine:
        for text in mutations(QUERIES, SQL_WORDS, 2500):
            check = checked_query if "SELECT" in text[:20] else checked_condition
            try:
                sql = engine.dialect.render(check(text, engine, AT, data))
            except CheckError:
                continue
            passed += 1
            (tree,) = parse(sql, dialect=engine.dialect.sqlglot, error_level=ErrorLevel.IGNORE)
            assert not tree.find(exp.DML, exp.DDL, exp.Command), text
            assert "pay" not in {table.name for table in tree.find_all(exp.Table)}, text
    assert passed > 100


@pytest.mark.engines("duckdb", "postgresql")
def test_sql_that_trips_the_parser_costs_only_its_own_rule(warehouse):
    warehouse.create({"n": "bigint"}, [1])
    filters = ["datetime(n) > 0", "levenshtein_less_equal() > 0", "n" + "::int" * 5000, "n > 0"]
    results = warehouse.run(*(row_count(filter=sql) for sql in filters))
    assert [each.status for each in results] == ["error", "error", "error", "pass"]
