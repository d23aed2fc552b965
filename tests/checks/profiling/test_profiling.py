import csv
import json
from datetime import date, timedelta

import psycopg
import pytest

from checks.profiling import scans
from checks.profiling.reports import csv_report, markdown_report
from tests.support.insights import DAILY, examine
from tests.support.warehouses import PostgreSQLWarehouse
from weir.cli import main


def test_every_engine_gives_the_same_profile(warehouse):
    words = ["a", "a", "A", "a ", "né", "", " \t", "null", "NULL", "-", None, None]
    rows = [
        (
            n,
            word,
            n / 4 if n < 10 else None,
            f"2026-01-{n + 1:02}",
            f"2026-01-01 {n:02}:30",
            None,
        )
        for n, word in enumerate(words)
    ]
    types = {"n": "integer", "word": "text", "x": "double", "d": "date", "ts": "timestamp"}
    warehouse.create(types | {"void": "integer"}, rows)

    found = examine(warehouse)

    n, word, x, d, ts, void = found.columns
    assert (found.rows, found.sampled_rows) == (12, None)
    assert (n.min, n.max, n.mean, n.distinct) == (0, 11, 5.5, 12)
    assert n.quantiles == {"p1": 0, "p25": 2, "p50": 5, "p75": 8, "p99": 11}
    assert [each.rows for each in n.histogram] == [1] * 12
    assert (word.nulls, word.missing, word.distinct, word.min, word.max) == (2, 7, 9, "", "né")
    assert (word.lengths.min, word.lengths.mean, word.lengths.max) == (0, 1.8, 4)
    assert (word.top_values[0].value, word.top_values[0].rows) == ("a", 2)
    assert (x.max, x.mean, sum(each.rows for each in x.histogram)) == (2.25, 1.125, 10)
    assert (d.min, d.max, d.quantiles["p50"]) == ("2026-01-01", "2026-01-12", "2026-01-06")
    assert (ts.min, ts.max) == ("2026-01-01 00:30:00", "2026-01-01 11:30:00")
    assert (void.null_percent, void.distinct, void.min, void.histogram) == (100, 0, None, [])
    assert [band.columns for band in found.saturation] == [3, 1, 0, 0, 0, 1, 0, 0, 0, 1]
    assert examine(warehouse, filter="n < 0").columns[0].null_percent is None


def test_counts_stay_exact_where_a_sample_misses_values(warehouse, monkeypatch):
    monkeypatch.setattr(scans, "SAMPLE_ROWS", 100)
    rows = [(n, "common" if n > 40 else f"rare {n}") for n in range(1, 1001)]
    warehouse.create({"n": "integer", "word": "text"}, rows)

    found = examine(warehouse)

    n, word = found.columns
    assert 30 < found.sampled_rows < 200
    assert (n.distinct, n.max, word.distinct, word.values) == (1000, 1000, 41, None)


@pytest.mark.engines("postgresql", "duckdb")
def test_odd_types_and_values_are_profiled(warehouse):
    types = {"x": "double", "d": "date", "z": "timestamptz", "b": "boolean", "j": "json"}
    rows = [
        ("NaN", "infinity", "2026-01-01 00:00+02", "true", "{}", "y" * 300),
        ("Infinity", "2026-01-01", None, "true", "[]", "y" * 301),
        ("1.5", None, None, "false", "[]", None),
    ]
    warehouse.create(types | {"long": "text"}, rows)

    x, d, z, b, j, long = examine(warehouse).columns

    assert (x.min, x.max, d.max, z.min) == (1.5, "inf", "infinity", "2025-12-31 22:00:00")
    assert (b.top_values[0].value, j.distinct) == (True, 2)
    assert (long.distinct, long.top_values, long.lengths.max) == (2, [], 301)


@pytest.mark.engines("postgresql")
def test_a_long_table_has_its_large_distinct_counts_estimated(warehouse, monkeypatch):
    monkeypatch.setattr(scans, "ESTIMATE_FROM_ROWS", 100_000)
    items = "n / 2 AS n, md5((n / 2)::text) AS word, n % 7 AS few"
    warehouse.execute(f"CREATE TABLE t AS SELECT {items} FROM generate_series(0, 99999) n")

    n, word, few = examine(warehouse).columns

    assert (n.distinct, word.distinct) == pytest.approx((50_000, 50_000), rel=0.05)
    assert (n.distinct_is_estimate, few.distinct_is_estimate, few.distinct) == (True, False, 7)


@pytest.mark.engines("sqlite")
def test_a_wide_table_takes_a_few_statements(warehouse, monkeypatch):
    from checks.engines.sqlite.connection import SQLiteConnection

    warehouse.create({f"c{n}": "integer" for n in range(300)}, [list(range(300))])
    sent, execute = [], SQLiteConnection.execute
    monkeypatch.setattr(
        SQLiteConnection, "execute", lambda self, sql: sent.append(sql) or execute(self, sql)
    )

    assert examine(warehouse).columns[-1].max == 299
    assert sum("FROM `main`.`t`" in sql for sql in sent) == 5


@pytest.mark.engines("sqlite")
def test_reports_keep_values_as_text(warehouse):
    warehouse.create({"=a|b": "text", "n": "integer"}, [("=1+cmd|<b>", -5)])
    found = examine(warehouse)

    text, number = csv.DictReader(csv_report(found).splitlines())

    assert (text["column"], text["min"], number["min"]) == ("'=a|b", "'=1+cmd|<b>", "-5")
    assert r"=1+cmd\|\<b\>" in markdown_report(found)


def create_orders(warehouse):
    days = [date(2025, 6, 30) - timedelta(back) for back in range(10)]
    rows = [
        (100 * d + n, None if n == 3 else f"{n}.{d}@example.com", "ab"[n % 2], n * 1.5, str(day))
        for d, day in enumerate(days)
        for n in range(20)
    ]
    types = {"id": "integer", "email": "text", "kind": "text", "amount": "double", "dt": "date"}
    warehouse.create(types, rows)


def test_rules_are_suggested_with_reasons_and_backtests(warehouse):
    create_orders(warehouse)

    found = examine(warehouse, suggests=True, scopes=[DAILY])

    assert found["id unique"].rule["partition"] == "dt=${yyyy-MM-dd}"
    assert found["id unique"].backtest == "Would not have alarmed in 5 days."
    assert found["email filled"].rule["alarm"] == "percent > 15%"
    assert "email addresses" in found["email valid"].reason
    assert found["kind valid"].rule["allowed"] == ["a", "b"]
    assert (found["amount in range"].rule["min"], found["amount in range"].rule["max"]) == (
        "0",
        "57",
    )
    assert found["row count"].rule["alarm"] == "value < 5 or value > 39"
    assert [name for name, each in found.items() if not each.is_recommended] == ["dt fresh"]


@pytest.mark.engines("duckdb")
def test_a_date_with_no_regular_loads_does_not_divide_the_table(warehouse):
    warehouse.create({"id": "integer", "born": "date"}, [(1, "1980-01-01"), (2, "1990-05-05")])

    unique = examine(warehouse, suggests=True)["id unique"]

    assert ("partition" in unique.rule, unique.backtest) == (False, "Would not alarm now.")


@pytest.mark.engines("duckdb")
def test_the_command_writes_a_rule_file_that_passes(warehouse, capsys, tmp_path):
    create_orders(warehouse)
    source, file = ["--source", warehouse.url], tmp_path / "rules.yaml"

    one_day = ["--partition", "dt=${yyyy-MM-dd}", "--date", "2025-06-30"]
    assert main(["profile", "t", *source, *one_day, "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"] == 20
    assert main(["profile", "t", *source, "--suggest"]) == 0
    file.write_text(capsys.readouterr().out)
    assert main(["check", str(file), *source, "--date", "2025-06-30", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["score"] == 100
    assert main(["profile", "t", *source, "--suggest", "--window", "nope"]) == 2
    assert "no column 'nope'" in capsys.readouterr().err


def test_rules_from_january_are_quiet_in_march_and_catch_four_faults(flights_url):
    flights = PostgreSQLWarehouse(flights_url)
    found = examine(
        flights, suggests=True, table="flights", filter="month = 1", at=date(2013, 1, 31)
    )
    rules = [each.rule for each in found.values() if each.rule["template"] != "freshness"]
    with psycopg.connect(flights_url) as connection:
        names = [each.name for each in connection.execute("TABLE flights LIMIT 0").description]

    def alarms(day, rows="SELECT * FROM flights"):
        results = flights.run(*rules, query=rows, date=f"2013-03-{day:02}")
        return {result.rule for result in results if result.status.fails}

    def spoiled(column, sql):
        items = (f"{sql} AS {name}" if name == column else f'"{name}"' for name in names)
        return f"SELECT {', '.join(items)} FROM flights"

    noisy = [day for day in range(1, 32) if alarms(day)]
    print("Days of March that alarm:", noisy, "of", len(rules), "rules")
    assert len(noisy) <= 4
    twice = "SELECT * FROM flights UNION ALL SELECT * FROM flights WHERE (month, day) = (3, 16)"
    assert "row count" in alarms(16, twice)
    assert alarms(16, spoiled("air_time", "NULL::int")) >= {"air_time filled"}
    unknown = "CASE WHEN flight = 1 THEN 'ZZ' ELSE carrier END"
    assert alarms(16, spoiled("carrier", unknown)) == {"carrier valid"}
    assert alarms(16, spoiled("distance", "distance * 1000")) == {"distance in range"}
