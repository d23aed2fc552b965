"""The tables, files and rule files that features are timed on."""

import json
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import duckdb
import psycopg
import xlsxwriter
import yaml

from benchmarks.datasets import Dataset, draw, pick, spoiled
from benchmarks.workspace import Workspace

LAST_DAY = date(2025, 12, 31)
BY_DAY = "day=${yyyy-MM-dd}"


@dataclass(frozen=True)
class Size:
    # In the source; those of them that are monitored; and in each of two schemas to compare.
    tables: int
    monitored: int
    pairs: int
    rules: int
    columns: int
    rows: int
    file_rows: int
    days: int
    incidents: int
    results: int
    watched: int
    models: int
    segments: int
    frame_rows: int
    files: int
    users: int

    @property
    def first_day(self) -> date:
        return LAST_DAY - timedelta(self.days - 1)


SMALL = Size(10, 5, 2, 10, 10, 1000, 100, 5, 2, 100, 5, 5, 4, 100, 20, 5)
# Ten times the usual.
LARGE = Size(
    3000,
    1000,
    50,
    5000,
    1000,
    500_000,
    100_000,
    365,
    500,
    200_000,
    1000,
    1000,
    1000,
    10**7,
    2000,
    2000,
)


def trips(rows: int, days: int) -> Dataset:
    """In the last two days, one depot's fares are often missing."""
    depot, back = f"'depot ' || {draw('depot', 40)}", f"({days - 1} - i * {days} // {rows})::int"
    is_lost = f"{back} < 2 AND {depot} = 'depot 7'"
    columns = {
        "id": ("bigint", "i"),
        "day": ("date", f"DATE '{LAST_DAY}' - {back}"),
        "depot": ("text", depot),
        "vehicle": ("text", pick("vehicle", ["bike", "van", "lorry", "barge"])),
        "plate": ("text", spoiled(f"'KL-' || {draw('plate', 90_000)}", {"NULL": 70})),
        "fare": ("numeric(9, 2)", f"if({is_lost}, NULL, {draw('fare', 40_000)} / 100)"),
        "metres": ("integer", draw("metres", 250_000)),
        "left_at": ("timestamp", f"TIMESTAMP '2025-01-01' + to_seconds({draw('at', 10**7)})"),
    }
    return Dataset("trips", rows, columns)


def make_warehouse(workspace: Workspace, size: Size) -> str:
    """The URL of a PostgreSQL database."""
    url = workspace.postgresql(trips(size.rows, size.days))
    readings = ", ".join(f"hashint4(i + {n}) % {n + 2} AS c{n}" for n in range(size.columns))
    few = "AS SELECT id, depot, fare, metres FROM trips WHERE fare IS NOT NULL LIMIT 20"
    statements = [
        "CREATE INDEX ON trips (day)",
        "CREATE TABLE trips_copy AS SELECT * FROM trips WHERE id % 997 > 0",
        f"CREATE TABLE sensors AS SELECT {readings} FROM generate_series(1, 1000) i",
        "ANALYZE trips_copy, sensors",
        *(f"CREATE SCHEMA {name}" for name in ("fleet", "old", "new")),
        *(f"CREATE TABLE fleet.route_{n} {few}" for n in range(max(size.tables, size.monitored))),
        *(f"CREATE TABLE {s}.t{n} {few}" for s in ("old", "new") for n in range(size.pairs)),
    ]
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)
    return url


def write_files(folder: Path, size: Size) -> None:
    """`trips` in each format that can be uploaded, and the rule files."""
    rows = duckdb.sql(trips(size.file_rows, size.days).query())
    for suffix in ("csv", "jsonl", "parquet"):
        duckdb.sql(f"COPY ({rows.sql_query()}) TO '{folder}/trips.{suffix}'")
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(folder / "trips.xlsx", options) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([rows.columns, *rows.fetchall()]):
            sheet.write_row(number, 0, row)
    for name, document in _rule_files(size).items():
        plain = json.loads(json.dumps(document))  # Or what is shared would be written as aliases.
        (folder / f"{name}.yaml").write_text(yaml.dump(plain, Dumper=yaml.CSafeDumper))


def _rule_files(size: Size) -> dict[str, Any]:
    def fleet(least: int) -> dict[str, Any]:
        each = size.rules // size.monitored
        rules = [
            {"name": f"far {n}", "template": "outliers", "column": "metres", "min": least - n}
            for n in range(each)
        ]
        tables = [f"fleet.route_{n}" for n in range(size.monitored)]
        return {"objects": [{"table": table, "rules": rules} for table in tables]}

    daily = [
        {"name": "fare", "template": "nulls", "columns": ["fare"]},
        {"name": "id", "template": "duplicates", "columns": ["id"]},
        {"name": "rows", "template": "row_count", "alarm": "dynamic"},
        {"name": "metres", "template": "outliers", "column": "metres", "min": 0},
    ]
    failing = [
        {
            "name": f"c{n} high",
            "template": "outliers",
            "column": f"c{n % size.columns}",
            "min": 10**6 + n,
        }
        for n in range(size.incidents)
    ]
    filled = [
        {"column": f"c{n}", "dimension": "COMPLETENESS", "nonNullExpectation": {}}
        for n in range(size.columns)
    ]
    return {
        "fleet": fleet(0),
        "fleet-changed": fleet(-10),
        "trips": {
            "objects": [{"table": "trips", "partition": BY_DAY, "task": "load", "rules": daily}]
        },
        "incremental": {
            "objects": [
                {
                    "table": "trips",
                    "incremental": {"column": "day", "period": "day"},
                    "rules": daily[:2],
                }
            ]
        },
        "whole": {"objects": [{"table": "trips", "rules": daily[:1]}]},
        "sensors": {"objects": [{"table": "sensors", "rules": failing}]},
        "dataplex": {"rules": filled},
    }
