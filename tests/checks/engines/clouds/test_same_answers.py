"""Formats, lengths, ranks and segments, on the cloud warehouses and on DuckDB.

On BigQuery, ZetaSQL then reads each statement.
"""

import pytest

from tests.support.comparing import Keeping, counts, match, run_across
from tests.support.rules import duplicates, metric, nulls, outliers, row_count

pytestmark = [
    pytest.mark.engines("bigquery", "snowflake", "databricks"),
    pytest.mark.others("duckdb"),
]
COLUMNS = {
    "n": "bigint",
    "d": "decimal(10,2)",
    "f": "double",
    "s": "text",
    "b": "boolean",
    "dt": "date",
    "ts": "timestamp",
    "tz": "timestamptz",
}
ROWS = [
    [
        n % 5,
        f"{n % 4}.25",
        n % 3 / 2,
        ["a@b.cn", "2024-02-29", "::1", "-12", "13:05", "né"][n % 6],
        "true" if n % 2 else "false",
        f"2026-01-{29 + n % 3}",
        f"2026-01-{29 + n % 3} 10:00:00",
        f"2026-01-{29 + n % 3} 23:30:00+00:00",
    ]
    for n in range(17)
] + [[None] * len(COLUMNS)]
FORMATS = "email uuid url ipv4 ipv6 phone integer decimal date time timestamp".split()
MEASURES = [
    *(metric(each, "f") for each in ("median", "stddev")),
    *(metric(each, column) for each in ("median", "variance_pop", "avg") for column in "nd"),
    metric("quantile", "n", quantile="0.95", interpolate=False),
    metric("count_distinct", "f"),
    metric("avg_length", "s"),
    row_count(),
    nulls("s"),
    duplicates("n", "f"),
]


def answers(warehouse, rules, **on_object):
    warehouse.create(COLUMNS, ROWS)
    results = warehouse.run(*rules, **on_object)
    assert not [each.message for each in results if each.status == "error"]
    return [(each.status, each.rows, each.message, each.details) for each in results]


def test_formats_and_lengths(warehouse, other):
    rules = [
        *(outliers("s", format=each) for each in FORMATS),
        *(outliers(each, min_length=2, max_length=5) for each in ("n", "s", "b", "dt")),
        *(metric(each, "s") for each in ("min_length", "max_length")),
        *MEASURES,
    ]
    assert answers(warehouse, rules) == answers(other, rules)


def test_segments_of_every_type_in_two_periods(warehouse, other):
    by = [["f"], ["n", "d", "s", "b"], ["dt", "ts", "tz"]]
    rules = [
        each | {"group_by": columns, "alarm": "diff_1d >= 0"}
        for columns in by
        for each in (metric("median", "f"), metric("stddev", "f"), nulls("s"))
    ]
    day = {"window": {"column": "tz"}, "timezone": "Asia/Tokyo", "date": "2026-01-31"}
    assert answers(warehouse, rules, **day) == answers(other, rules, **day)


def test_rows_that_differ_are_found_by_a_float(warehouse, other, tmp_path):
    for table, last in ("t", 2), ("u", 3):
        warehouse.create({"f": "double", "n": "bigint"}, [[0.5, 1], [1.5, last]], table)
    (result,) = run_across(warehouse, other, match(keys=["f"]), workspace=Keeping(tmp_path))
    assert counts(result) == {"matched": 1, "changed": 1, "columns": {"n": 1}}
    assert any("PARTITION BY" in sql for sql in result.statements)
