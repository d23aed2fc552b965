"""Mixed rules on Trino and ClickHouse, against Soda where it runs and a statement for each rule."""

import os
from contextlib import closing
from functools import partial

from benchmarks.datasets import Dataset
from benchmarks.race import Outcome, race
from benchmarks.scans import Field, Peer
from benchmarks.workloads import Rule
from benchmarks.workspace import Workspace
from tests.support.clickhouse import running_clickhouse
from tests.support.trino import running_trino

_ONE_BY_ONE = Peer("One statement each", "one_by_one", (), counts_surplus=True)
# Soda takes Trino's average of a decimal, which is rounded to the column's scale.
_SODA = partial(Peer, differs_in=("avg_total",))
_ON_TRINO = [
    _SODA("Soda 3", "soda3", ("soda-core-trino==3.5.6 setuptools",), environment="soda3-trino"),
    _SODA(
        "Soda 4", "soda4", ("soda-trino==4.28.0",), environment="soda4-trino", counts_surplus=True
    ),
    _ONE_BY_ONE,
]
_TRINO_TYPES = {"text": "varchar", "float8": "double", "numeric(12,2)": "decimal(12,2)"}


def on_trino(dataset: Dataset, rules: list[Rule], workspace: Workspace) -> Outcome:
    """A Parquet file, through the Hive connector, with statistics."""
    folder = workspace.folder(f"data/{dataset.name}")
    if not (file := folder / "part.parquet").exists():
        os.link(workspace.parquet(dataset), file)
    server = workspace.cleanup.enter_context(running_trino({"hive": "hive"}, java_options=()))
    url = server.new_database("hive")
    table = f"hive.{url.rpartition('/')[2]}.{dataset.table}"
    columns = (f"{name} {_TRINO_TYPES.get(t, t)}" for name, (t, _sql) in dataset.columns.items())
    server.execute(
        f"CREATE TABLE {table} ({', '.join(columns)}) "
        f"WITH (format = 'PARQUET', external_location = '{folder.as_uri()}')"
    )
    server.execute(f"ANALYZE {table}")
    field = Field(workspace, url, dataset, rules, _ON_TRINO)
    return race(field.workers(), workspace.rounds, warm_up=True)


def on_clickhouse(dataset: Dataset, rules: list[Rule], workspace: Workspace) -> Outcome:
    server = workspace.cleanup.enter_context(running_clickhouse())
    url = server.new_database()
    with closing(server.connect(url.rpartition("/")[2])) as client:
        client.command(
            f"CREATE TABLE {dataset.table} ENGINE = MergeTree ORDER BY tuple() "
            f"AS SELECT * FROM file('{workspace.parquet(dataset)}')"
        )
        client.command(f"OPTIMIZE TABLE {dataset.table} FINAL")  # Or merges would run meanwhile.
    field = Field(workspace, url, dataset, rules, [_ONE_BY_ONE])
    return race(field.workers(), workspace.rounds, warm_up=True)
