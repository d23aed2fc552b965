"""Tables with a file for each of many days, of which rules read one day or all."""

import json
from base64 import b64encode
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any
from urllib.parse import urlencode

import deltalake
import pyarrow as pa
import requests
from pyarrow import dataset
from pyiceberg.catalog.sql import SqlCatalog

from benchmarks.features.feature import SERVER, Feature, command, page, python
from benchmarks.features.inputs import BY_DAY, LAST_DAY
from benchmarks.features.user import User
from checks.engines import engine_class
from checks.engines.sources import Address
from tests.support.clouds.lakes import S3_LOGIN
from tests.support.clouds.stand_ins import azurite, stand_in

_TABLES = ["parquet", "delta", "iceberg"]
_RULES = [{"name": "id", "template": "duplicates", "columns": ["id"]}]
_SCOPES = {"a day": {"partition": BY_DAY}, "all": {}}


def _make_lake(user: User) -> None:
    lake, ids = user.folder / "lake", range(20 * user.size.files)
    rows = pa.table({"id": ids, "day": [LAST_DAY - timedelta(n // 20) for n in ids]})
    deltalake.write_deltalake(lake / "delta", rows, partition_by="day")
    catalog = SqlCatalog("default", uri=f"sqlite:///{user.folder}/db", warehouse=lake.as_uri())
    catalog.create_namespace("any")
    table = catalog.create_table("any.iceberg", rows.schema, (lake / "iceberg").as_uri())
    table.update_spec().add_identity("day").commit()
    table.append(rows)
    by_day = {"partitioning": ["day"], "partitioning_flavor": "hive", "max_partitions": len(ids)}
    dataset.write_dataset(rows, lake / "parquet", format="parquet", **by_day)
    for name in [*_TABLES, "any.iceberg"]:
        for scope, keys in _SCOPES.items():
            content = json.dumps({"objects": [{"table": name, "rules": _RULES, **keys}]})
            (user.folder / f"{name}-{scope[-3:]}.yaml").write_text(content)


def _name_catalog(user: User) -> None:
    options = {"catalog_type": "sql", "database_url": f"sqlite:///{user.folder}/db"}
    user.site.environment["CATALOG"] = f"iceberg://?{urlencode(options)}"


def _start_s3(user: User) -> str:
    endpoint = user.enter(stand_in("storage", "aws"))
    requests.put(f"{endpoint}/lake", timeout=30).raise_for_status()
    return f"s3://lake?{urlencode(S3_LOGIN | {'endpoint': endpoint})}"


def _start_gcs(user: User) -> str:
    return f"gs://lake?anonymous=true&endpoint={user.enter(stand_in('storage', 'google'))}"


def _start_azure(user: User) -> str:
    key = b64encode(b"not a secret").decode()
    url = f"abfss://lake@test?account_key={key}&endpoint={user.enter(azurite('test', key))}"
    _file_system(url).create_dir("lake")
    return url


_CLOUDS = {"S3": _start_s3, "GCS": _start_gcs, "AZURE": _start_azure}


def _file_system(url: str) -> Any:
    address = Address.parse(url)
    settings: Any = engine_class(address.scheme).settings_model.read(address)
    return settings.file_system()


def _upload(cloud: str, user: User) -> None:
    """The Parquet files, to a stand-in whose URL is then in the variable of the cloud's name."""
    url = user.site.environment[cloud] = _CLOUDS[cloud](user)
    files = _file_system(url)
    for file in user.folder.glob("lake/parquet/*/*"):
        with files.open_output_stream(str(file.relative_to(user.folder))) as copy:
            copy.write(file.read_bytes())


def _add_source(user: User) -> None:
    user.api("post", "sources/", name="lake", url=str(user.folder / "lake"))


def _add_tables(user: User) -> None:
    user.post("objects/new/", source="lake", ticked=_TABLES)


def _apply(user: User) -> None:
    objects = [
        {"source": "lake", "table": name, "rules": _RULES} | _SCOPES["a day"] for name in _TABLES
    ]
    user.api("post", "apply/", content=json.dumps({"objects": objects}))


def _run(user: User) -> None:
    for pk in user.column("SELECT DISTINCT object_id FROM monitor_rule"):
        user.weir(f"run {pk} --date {LAST_DAY} {SERVER}")


def _check(table: str, scope: str, source: str = "lake") -> Feature:
    line = f"check {table}-{scope[-3:]}.yaml --date {{last}} --source {source}"
    return command(f"Check {scope} of {table}, in {source.removeprefix('env:')}", "files", line)


def _in_cloud(cloud: str) -> list[Feature]:
    first, *others = (_check("parquet", scope, f"env:{cloud}") for scope in _SCOPES)
    return [replace(first, prepare=partial(_upload, cloud)), *others]


FEATURES = [
    replace(
        command("Watch a lake", "files", "watch * --date {last} --source lake"), prepare=_make_lake
    ),
    *(_check(table, scope) for table in _TABLES for scope in _SCOPES),
    replace(_check("any.iceberg", "all", "env:CATALOG"), prepare=_name_catalog),
    *(each for cloud in _CLOUDS for each in _in_cloud(cloud)),
    python(
        "Check all of delta", "files", "import weir; assert weir.check('delta-all.yaml', 'lake')"
    ),
    Feature("Add the lake's tables", "files", "console", _add_tables, _add_source),
    Feature("Run a day of each", "files", "command", _run, _apply),
    page("A table's page", "files", "objects/1/"),
]
