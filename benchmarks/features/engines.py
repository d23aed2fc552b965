"""Two rules for each column of a wide table, on each engine that needs a server or a stand-in."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pytest

from benchmarks.features.feature import SERVER, Feature, command
from benchmarks.features.user import User
from tests.support.clickhouse import ClickHouseWarehouse, running_clickhouse
from tests.support.clouds import bigquery, databricks, snowflake
from tests.support.clouds.stand_ins import stand_in
from tests.support.sites import ROOT
from tests.support.trino import TrinoWarehouse, running_trino
from tests.support.warehouses import Warehouse

# Its connector reaches Spark only once it is patched, which each process does as it starts.
_PATCH = """
import pytest
from tests.support.clouds.databricks import speak_to_spark
speak_to_spark(pytest.MonkeyPatch(), {port})
"""


def _databricks(user: User) -> Warehouse:
    server = user.enter(databricks.running_spark(user.enter(pytest.MonkeyPatch.context())))
    (user.folder / "sitecustomize.py").write_text(_PATCH.format(port=server.port))
    user.restart(PYTHONPATH=f"{user.folder}:{ROOT}")
    return databricks.DatabricksWarehouse(server)


_ENGINES: dict[str, Callable[[User], Warehouse]] = {
    "trino": lambda u: TrinoWarehouse(u.enter(running_trino({"memory": "memory"}))),
    "clickhouse": lambda u: ClickHouseWarehouse(u.enter(running_clickhouse())),
    "snowflake": lambda u: snowflake.SnowflakeWarehouse(*u.enter(snowflake.running_fakesnow())),
    "bigquery": lambda u: bigquery.BigQueryWarehouse(
        bigquery.Emulator(u.enter(stand_in("bigquery")))
    ),
    "databricks": _databricks,
}


def _start(engine: str, user: User) -> None:
    """The source's URL is then in the variable of the engine's name."""
    names = [f"c{n}" for n in range(user.size.columns)]
    url = user.warehouse.replace("postgresql:", "sqlalchemy+postgresql+psycopg:")
    if engine in _ENGINES:
        warehouse = _ENGINES[engine](user)
        warehouse.create(dict.fromkeys(names, "bigint"), [[1] * len(names)], "sensors")
        url = warehouse.url
    user.site.environment[engine.upper()] = url
    rules = [{"name": f"{n} filled", "template": "nulls", "columns": [n]} for n in names]
    rules += [{"name": f"{n} low", "template": "outliers", "column": n, "max": 9999} for n in names]
    sensors = {"source": engine, "table": "sensors", "rules": rules}
    (user.folder / f"{engine}.yaml").write_text(json.dumps({"objects": [sensors]}))


def _add_source(engine: str, user: User) -> None:
    user.api("post", "sources/", name=engine, url=user.site.environment[engine.upper()])


def _run(user: User) -> None:
    user.weir(f"run {user.newest('monitor_monitoredobject')} {SERVER}")


def _features(engine: str) -> list[Feature]:
    line = f"check {engine}.yaml --source {engine}=env:{engine.upper()}"
    return [
        replace(command(f"Check on {engine}", "columns", line), prepare=partial(_start, engine)),
        Feature("Add the source", "columns", "API", partial(_add_source, engine)),
        command("Apply its rules", "columns", f"apply {engine}.yaml {SERVER}"),
        Feature("Run them", "columns", "command", _run),
    ]


_SERVED = ("generic", "trino", "clickhouse", "snowflake", "bigquery")
FEATURES = [each for engine in _SERVED for each in _features(engine)]
ON_DATABRICKS = _features("databricks")
