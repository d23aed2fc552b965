"""GoogleSQL's dates and times have BigQuery's value on every engine, or are an error."""

import re
from time import time

import pytest

from tests.support.rules import custom

COLUMNS = {"i": "bigint", "d": "date", "ts": "timestamp"}
ROW = [7, "2026-01-31", "2026-01-31 10:30:15.250"]  # A Saturday.

TRUTHS = r"""
TIMESTAMP_DIFF(ts, TIMESTAMP '2026-01-31 12:00:00', HOUR) = -1
TIMESTAMP_DIFF(ts, TIMESTAMP '2026-01-30 12:00:00', DAY) = 0
TIMESTAMP_DIFF(ts, TIMESTAMP '2026-01-31 10:00:00', MINUTE) = 30
TIMESTAMP_DIFF(TIMESTAMP '2026-01-31 10:30:17', ts, SECOND) = 1
TIMESTAMP_DIFF(TIMESTAMP '2026-01-31 10:30:17', ts, MILLISECOND) = 1750
DATETIME_DIFF(DATETIME '2026-01-31 12:00:00', ts, HOUR) = 2
DATETIME_DIFF(DATETIME '2026-01-31 10:30:17', ts, SECOND) = 2
DATETIME_DIFF(DATETIME '2026-02-01 00:00:00', ts, DAY) = 1
DATE_DIFF(DATE '2026-03-01', d, MONTH) = 2 AND DATE_DIFF(d, DATE '2025-12-31', YEAR) = 1
DATE_DIFF(DATE '2026-02-08', d, WEEK) = 2 AND DATE_DIFF(DATE '2026-02-08', d, ISOWEEK) = 1
TIMESTAMP_ADD(ts, INTERVAL 1 HOUR) = TIMESTAMP '2026-01-31 11:30:15.250'
TIMESTAMP_ADD(ts, INTERVAL 1 DAY) = TIMESTAMP '2026-02-01 10:30:15.250'
TIMESTAMP_SUB(ts, INTERVAL i MINUTE) = TIMESTAMP '2026-01-31 10:23:15.250'
TIMESTAMP_SUB(ts, INTERVAL -i - 1 SECOND) = TIMESTAMP '2026-01-31 10:30:23.250'
TIMESTAMP_ADD(ts, INTERVAL 750 MILLISECOND) = TIMESTAMP '2026-01-31 10:30:16'
TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 1 HOUR) < CURRENT_TIMESTAMP()
TIMESTAMP_DIFF(CURRENT_TIMESTAMP(), TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 2 DAY), HOUR) = 48
DATETIME_SUB(ts, INTERVAL 2 MONTH) = DATETIME '2025-11-30 10:30:15.250'
DATETIME_ADD(ts, INTERVAL 1 WEEK) = DATETIME '2026-02-07 10:30:15.250'
DATE_ADD(d, INTERVAL 1 MONTH) = '2026-02-28' AND DATE_SUB(d, INTERVAL 1 YEAR) = '2025-01-31'
DATE_ADD(DATE '2026-02-28', INTERVAL 1 MONTH) = '2026-03-28'
DATE_SUB(d, INTERVAL 1 QUARTER) = '2025-10-31' AND DATE_ADD(d, INTERVAL i MONTH) = '2026-08-31'
d + 1 = DATE '2026-02-01' AND DATE_SUB(d, INTERVAL i DAY) = '2026-01-24'
DATE_ADD(d, INTERVAL i WEEK) = '2026-03-21'
DATE_ADD(ts, INTERVAL 1 DAY) = TIMESTAMP '2026-02-01 10:30:15.250'
ts + INTERVAL 1 HOUR = TIMESTAMP '2026-01-31 11:30:15.250'
DATE_TRUNC(d, MONTH) = '2026-01-01' AND DATE_TRUNC(DATE '2026-08-15', YEAR) = '2026-01-01'
DATE_TRUNC(DATE '2026-08-15', QUARTER) = '2026-07-01'
DATE_TRUNC(d, WEEK) = '2026-01-25'
DATE_TRUNC(d, WEEK(MONDAY)) = '2026-01-26' AND DATE_TRUNC(d, ISOWEEK) = '2026-01-26'
DATE_TRUNC(d, DAY) = d
TIMESTAMP_TRUNC(ts, DAY) = TIMESTAMP '2026-01-31 00:00:00'
TIMESTAMP_TRUNC(ts, HOUR) = TIMESTAMP '2026-01-31 10:00:00'
DATETIME_TRUNC(ts, MINUTE) = DATETIME '2026-01-31 10:30:00'
TIMESTAMP_TRUNC(ts, SECOND) = TIMESTAMP '2026-01-31 10:30:15'
TIMESTAMP_TRUNC(ts, MONTH) = TIMESTAMP '2026-01-01 00:00:00'
TIMESTAMP_TRUNC(ts, WEEK) = TIMESTAMP '2026-01-25 00:00:00'
TIMESTAMP_TRUNC(ts, DAY, 'Asia/Tokyo') = TIMESTAMP '2026-01-30 15:00:00'
LAST_DAY(DATE '2026-02-03') = '2026-02-28'
LAST_DAY(d, YEAR) = '2026-12-31'
EXTRACT(WEEK FROM d) = 4 AND EXTRACT(DAYOFWEEK FROM d) = 7 AND EXTRACT(DAYOFYEAR FROM d) = 31
EXTRACT(QUARTER FROM d) = 1 AND EXTRACT(DATE FROM ts) = d AND EXTRACT(DAY FROM ts) = 31
EXTRACT(HOUR FROM ts) = 10 AND EXTRACT(MINUTE FROM ts) = 30
EXTRACT(SECOND FROM ts) = 15
EXTRACT(MILLISECOND FROM ts) = 250
EXTRACT(MICROSECOND FROM ts) = 250000
EXTRACT(ISOWEEK FROM d) = 5
EXTRACT(ISOYEAR FROM DATE '2027-01-01') = 2026
EXTRACT(WEEK(MONDAY) FROM DATE '2026-02-01') = 4
EXTRACT(HOUR FROM ts AT TIME ZONE 'Asia/Tokyo') = 19
DATE(ts, 'Pacific/Kiritimati') = '2026-02-01'
DATETIME(ts, 'Asia/Tokyo') = DATETIME '2026-01-31 19:30:15.250'
TIMESTAMP('2026-01-31 19:30:15.250', 'Asia/Tokyo') = ts
DATE(2026, 1, 31) = d
DATETIME(2026, 1, 31, 10, 30, 15) < ts
DATETIME(d) = DATETIME '2026-01-31 00:00:00' AND TIMESTAMP(d) < ts
TIMESTAMP(ts) = ts AND DATETIME(ts) = ts
ts = TIMESTAMP '2026-01-31 12:30:15.250+02'
ts = TIMESTAMP '2026-01-31T10:30:15.250Z'
ts = TIMESTAMP '2026-01-31 10:30:15.250 UTC'
ts = TIMESTAMP '2026-01-31 19:30:15.250 Asia/Tokyo'
ts = TIMESTAMP('2026-01-31T10:30:15.250')
ts > '2026-01-31T09:00:00' AND ts > '2026-01-31' AND ts < '2026-02-01'
ts = '2026-01-31 10:30:15.250'
ts BETWEEN '2026-01-31T09:00:00Z' AND '2026-01-31T13:00:00+02:00'
d > '2026-1-5'
UNIX_SECONDS(ts) = 1769855415
UNIX_MILLIS(ts) = 1769855415250
UNIX_MICROS(ts) = 1769855415250000
UNIX_DATE(d) = 20484
DATE_FROM_UNIX_DATE(20484) = d
TIMESTAMP_SECONDS(1769855415) = TIMESTAMP '2026-01-31 10:30:15'
TIMESTAMP_MILLIS(1769855415250) = ts
TIMESTAMP_MICROS(1769855415250000) = ts
FORMAT_DATE('%Y%m%d', d) = '20260131' AND FORMAT_DATE('%F', d) = '2026-01-31'
FORMAT_TIMESTAMP('%Y-%m-%d %H:%M:%S', ts) = '2026-01-31 10:30:15'
FORMAT_TIMESTAMP('%Y-%m-%dT%H', ts) = '2026-01-31T10'
FORMAT_TIMESTAMP('%H', ts, 'Asia/Tokyo') = '19'
FORMAT_DATE('%A %b %j', d) = 'Saturday Jan 031'
FORMAT_DATE('%Y Q%Q', d) = '2026 Q1'
FORMAT_DATE('%G-%V %u', d) = '2026-05 6'
PARSE_DATE('%Y%m%d', '20260131') = d
PARSE_DATE('%d/%m/%Y', '31/01/2026') = d
PARSE_TIMESTAMP('%Y-%m-%d %H:%M', '2026-01-31 10:30') = TIMESTAMP '2026-01-31 10:30:00'
PARSE_DATETIME('%Y-%m-%dT%H:%M', '2026-01-31T10:30') = DATETIME '2026-01-31 10:30:00'
SAFE_CAST('2026-02-30' AS DATE) IS NULL AND SAFE_CAST('2026-01-31' AS DATE) = d
CAST(d AS STRING) = '2026-01-31' AND CAST(ts AS DATE) = d
DATE(ts, '-11:00') = '2026-01-30' AND EXTRACT(HOUR FROM ts AT TIME ZONE 'UTC') = 10
TIME(ts) > TIME '10:00:00'
CURRENT_DATE() = DATE(CURRENT_TIMESTAMP()) AND CURRENT_DATETIME() > ts
CURRENT_DATE('Pacific/Kiritimati') > CURRENT_DATE('Pacific/Pago_Pago')
""".strip().splitlines()


# What an engine may refuse. Nothing may have a wrong value.
_ZONES = "Asia/Tokyo'(?!$)|Pacific/"
LACKS = {
    "duckdb": "^$",
    "postgresql": "UNIX_[MS]|SAFE_CAST|DIFF.*MILLISECOND",
    "mysql": rf"{_ZONES}|UNIX_[MS]|SAFE_CAST|MILLISECOND|\(2026,",
    "sqlite": rf"{_ZONES}|UNIX_[MS]|SAFE_CAST|OSECOND|ISECOND|\(2026,|_TRUNC|PARSE|LAST|%G|P_[MS]",
    "trino": r"DATETIME\(2026,",
    "clickhouse": r"^TIME\(|DATETIME\(2026,",
    "databricks": r"^TIME\(|DATETIME\(2026,",
    "snowflake": "^$",
    "hive": r"^TIME\(|DATETIME\(2026,",
}
GOOGLE = {"dialect": "googlesql"}


def check_truths(warehouse):
    warehouse.create(COLUMNS, [ROW])
    found = warehouse.values(*(custom("row_condition", sql) for sql in TRUTHS), **GOOGLE)
    assert {
        sql: value
        for sql, value in zip(TRUTHS, found, strict=True)
        if value
        and not (
            isinstance(value, str)
            and re.search(LACKS[warehouse.kind.removeprefix("generic-")], sql)
        )
    } == {}


@pytest.mark.engines(but=["hive"])
def test_time_functions_keep_their_meaning(warehouse):
    check_truths(warehouse)


def test_time_functions_keep_their_meaning_on_hive(any_hive):
    check_truths(any_hive)


@pytest.mark.engines("duckdb")
@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("DATE(ts, 'Asia/Tokio') = d", "There is no time zone 'Asia/Tokio'."),
        ("d < '2026-02-30'", "'2026-02-30' is not a date or a time."),
        ("FORMAT_TIMESTAMP('%Ez', ts) = ''", "%Ez runs only in BigQuery."),
    ],
)
def test_what_an_engine_would_misread_is_an_error(warehouse, sql, said):
    warehouse.create(COLUMNS, [ROW])
    assert warehouse.values(custom("row_condition", sql), **GOOGLE) == [said]


@pytest.mark.engines("duckdb", "postgresql", "mysql", "trino", "clickhouse")
def test_a_written_offset_holds_against_a_column_with_a_zone(warehouse):
    warehouse.create({"ts": "timestamptz"}, ["2026-01-31 10:30:00+00:00"])
    rule = custom("row_condition", "ts = TIMESTAMP '2026-01-31 12:30:00+02'")
    assert warehouse.values(rule, **GOOGLE) == [0]


def wrong_among(warehouse, truths):
    found = warehouse.values(*(custom("row_condition", sql) for sql in truths), **GOOGLE)
    return {sql: value for sql, value in zip(truths, found, strict=True) if value != 0}


@pytest.mark.engines(but=["hive"])
def test_fractions_of_a_second_count(warehouse):
    row = ["2026-01-31 10:00:15.250000", "2026-01-31 23:59:59.999600"]
    warehouse.create({"ts": "timestamp", "late": "timestamp"}, [row])
    truths = [
        "ts = TIMESTAMP '2026-01-31 10:00:15.250' AND ts = '2026-01-31 10:00:15.25'",
        "ts != TIMESTAMP '2026-01-31 10:00:15' AND ts < TIMESTAMP '2026-01-31 10:00:15.250001'",
        "ts IN (TIMESTAMP '2026-01-31 10:00:15.25', TIMESTAMP '2026-01-31 10:00:16')",
        "TIMESTAMP '2026-01-31 10:00:15.25' IN (SELECT ts FROM t)",
        "ts IN (SELECT ts FROM t) AND ts = (SELECT MAX(ts) FROM t) AND ts IS NOT NULL",
        "TIME(ts) > TIME '10:00:15' AND TIME(ts) < TIME '10:00:16'",
        "NULLIF(ts, TIMESTAMP '2026-01-31 10:00:15.25') IS NULL",
        "CASE ts WHEN TIMESTAMP '2026-01-31 10:00:15.25' THEN TRUE ELSE FALSE END",
        "TIMESTAMP_ADD(late, INTERVAL 1 SECOND) = TIMESTAMP '2026-02-01 00:00:00.9996'",
        "DATETIME_ADD(late, INTERVAL 1 MONTH) = DATETIME '2026-02-28 23:59:59.9996'",
        "TIMESTAMP_DIFF(TIMESTAMP '2026-02-01 00:00:00.9995', late, SECOND) = 0",
        "TIMESTAMP_DIFF(TIMESTAMP '2026-02-01 00:00:00.9996', late, SECOND) = 1",
    ]
    assert wrong_among(warehouse, [sql for sql in truths if warehouse.can_run(sql)]) == {}


@pytest.mark.engines("duckdb", "postgresql", "mysql", "trino", "clickhouse")
def test_counts_since_1970_are_in_utc_whatever_the_sessions_zone(warehouse):
    row = [1769855400, "2026-01-31 10:30:00", "2026-01-31 10:30:00+00:00"]
    warehouse.create({"n": "bigint", "plain": "timestamp", "zoned": "timestamptz"}, [row])
    truths = [
        "TIMESTAMP_SECONDS(n) = plain AND TIMESTAMP_MILLIS(n * 1000) = zoned",
        "TIMESTAMP_MICROS(n * 1000000) = zoned AND zoned = TIMESTAMP '2026-01-31 12:30:00+02'",
        "EXTRACT(HOUR FROM TIMESTAMP_SECONDS(n)) = 10",
        "TIMESTAMP_SECONDS(-1) = TIMESTAMP '1969-12-31 23:59:59'",
        "TIMESTAMP_SECONDS(n) IN (SELECT zoned FROM (SELECT zoned FROM t))",
        f"ABS(TIMESTAMP_DIFF(CURRENT_TIMESTAMP(), TIMESTAMP_SECONDS({time():.0f}), HOUR)) = 0",
    ]
    assert wrong_among(warehouse, truths) == {}
