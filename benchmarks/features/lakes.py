"""Tables with a file for each of many days, of which rules read one day or all."""

import json
from dataclasses import replace
from datetime import timedelta
from urllib.parse import urlencode

import deltalake
import pyarrow as pa
import requests
from pyarrow import dataset
from pyiceberg.catalog.sql import SqlCatalog

from benchmarks.features.feature import Feature, command
from benchmarks.features.inputs import BY_DAY, LAST_DAY
from benchmarks.features.user import User
from tests.support.clouds.lakes import S3_LOGIN
from tests.support.clouds.stand_ins import stand_in

_TABLES = ["parquet", "delta", "iceberg"]
_SCOPES = {"a day": {"partition": BY_DAY}, "all": {}}


def _make_lake(user: User) -> None:
    """In the folder `lake`, and the Parquet files also in a stand-in for S3."""
    lake, ids = user.folder / "lake", range(20 * user.size.files)
    rows = pa.table({"id": ids, "day": [LAST_DAY - timedelta(n // 20) for n in ids]})
    deltalake.write_deltalake(lake / "delta", rows, partition_by="day")
    catalog = SqlCatalog("default", uri=f"sqlite:///{user.folder}/db", warehouse=lake.as_uri())
    catalog.create_namespace("any")
    table = catalog.create_table("any.iceberg", rows.schema, (lake / "iceberg").as_uri())
    table.update_spec().add_identity("day").commit()
    table.append(rows)
    endpoint = user.enter(stand_in("storage", "aws"))
    requests.put(f"{endpoint}/lake", timeout=30).raise_for_status()
    by_day = {"partitioning": ["day"], "partitioning_flavor": "hive", "max_partitions": len(ids)}
    dataset.write_dataset(rows, lake / "parquet", format="parquet", **by_day)
    for file in lake.glob("parquet/*/*"):
        url = f"{endpoint}/{file.relative_to(user.folder)}"
        requests.put(url, file.read_bytes(), timeout=30).raise_for_status()
    user.site.environment["S3"] = f"s3://lake?{urlencode(S3_LOGIN | {'endpoint': endpoint})}"
    rules = [{"name": "id", "template": "duplicates", "columns": ["id"]}]
    for name in _TABLES:
        for scope, keys in _SCOPES.items():
            content = json.dumps({"objects": [{"table": name, "rules": rules, **keys}]})
            (user.folder / f"{name}-{scope[-3:]}.yaml").write_text(content)


def _check(table: str, scope: str, source: str = "lake") -> Feature:
    line = f"check {table}-{scope[-3:]}.yaml --date {{last}} --source {source}"
    return command(f"Check {scope} of {table}, in {source.removeprefix('env:')}", "files", line)


FEATURES = [
    replace(
        command("Watch a lake", "files", "watch * --date {last} --source lake"), prepare=_make_lake
    ),
    *(_check(table, scope) for table in _TABLES for scope in _SCOPES),
    *(_check("parquet", scope, "env:S3") for scope in _SCOPES),
]
