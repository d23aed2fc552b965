"""Iceberg tables, in a folder and through a catalog."""

import json
import shutil
from contextlib import closing
from datetime import UTC, date, datetime
from urllib.parse import urlencode

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, ManifestContent
from pyiceberg.transforms import DayTransform
from pyiceberg.typedef import Record
from pyiceberg.types import LongType, StringType

from checks.engines import engine_class
from checks.engines.sources import Address, Source
from tests.support.clouds.lakes import S3_LOGIN
from tests.support.rules import custom, metric, nulls, row_count

pytestmark = pytest.mark.xdist_group("lakes")
TOTAL = metric("sum", "id")


@pytest.fixture
def catalog(folder, tmp_path):
    made = SqlCatalog("default", uri=f"sqlite:///{tmp_path}/db", warehouse=folder.path.as_uri())
    made.create_namespace("sales")
    return made


def create(catalog, name="sales.t", **columns):
    table = catalog.create_table(name, pa.table(columns).schema)
    table.append(pa.table(columns))
    return table


def by_catalog(**options):
    return Source(Address.parse(f"iceberg://?{urlencode(options)}"))


def add_deletes(table, content, monkeypatch, **columns):
    """PyIceberg rewrites files to delete rows, where Spark and Flink add a file that lists them."""
    from pyiceberg.manifest import ManifestWriterV2

    path = f"{table.location()}/data/deletes.parquet"
    pq.write_table(pa.table(columns), path.removeprefix("file://"))
    file = DataFile.from_args(
        content=content,
        file_path=path,
        file_format=FileFormat.PARQUET,
        partition=Record(),
        record_count=1,
        file_size_in_bytes=1,
        equality_ids=[1] if content == DataFileContent.EQUALITY_DELETES else None,
    )
    with monkeypatch.context() as patch, table.transaction() as transaction:
        patch.setattr(ManifestWriterV2, "content", lambda self: ManifestContent.DELETES)
        with transaction.update_snapshot().fast_append() as snapshot:
            snapshot.append_data_file(file)


def test_the_current_snapshot_is_read(folder, catalog):
    table = create(catalog, id=[1, 2, 4])
    table.delete("id = 2")
    assert folder.values(TOTAL, row_count(), table="sales/t") == [5, 2]
    assert "Name it as the table" in folder.one(TOTAL, table="sales/t/data").message
    table.delete()
    assert folder.values(row_count(), table="sales/t") == [0]


def test_columns_go_by_their_ids_through_every_change(folder, catalog):
    table = create(catalog, id=pa.array([1], pa.int32()), note=["old"], who=[{"a": 1}])
    with table.update_schema() as change:
        change.rename_column("note", "kept").update_column("id", LongType())
    with table.update_schema() as change:
        change.add_column("note", StringType())
    table.append(pa.table({"id": [2**40], "kept": ["new"], "who": [{"a": 2}], "note": ["x"]}))
    assert folder.values(TOTAL, nulls("kept"), nulls("note"), table="sales/t") == [2**40 + 1, 0, 1]
    with table.update_schema() as change:
        change.rename_column("who.a", "b")
    assert folder.values(metric("sum", "who.b"), nulls("note"), table="sales/t") == [3, 1]


def test_rows_that_a_delete_file_lists_are_gone(folder, catalog, monkeypatch):
    table = create(catalog, id=[1, 2, 4])
    (task,) = table.scan().plan_files()
    table.append(pa.table({"id": [8, 16]}))
    deleted = {"file_path": [task.file.file_path], "pos": [1]}
    add_deletes(table, DataFileContent.POSITION_DELETES, monkeypatch, **deleted)
    assert folder.values(TOTAL, row_count(), table="sales/t") == [29, 4]


def test_equality_deletes_are_an_error(folder, catalog, monkeypatch):
    add_deletes(create(catalog, id=[1, 2]), DataFileContent.EQUALITY_DELETES, monkeypatch, id=[1])
    assert "does not yet support equality deletes" in folder.one(TOTAL, table="sales/t").message


def test_only_the_files_of_the_partition_are_opened(folder, catalog):
    days = [date(2026, 1, 20), date(2026, 1, 31)]
    rows = pa.table({"id": [1, 2], "dt": days})
    table = catalog.create_table("sales.t", rows.schema)
    with table.update_spec() as spec:
        spec.add_identity("dt")
    table.append(rows)
    shutil.rmtree(folder.path / "sales/t/data/dt=2026-01-20")
    assert folder.values(TOTAL, table="sales/t", partition="dt=${yyyy-MM-dd}") == [2]
    assert "which is missing" in folder.one(TOTAL, table="sales/t").message


def test_a_day_in_any_zone_finds_its_rows_in_partitions_of_utc(folder, catalog):
    times = [datetime(2026, 1, day, 20, tzinfo=UTC) for day in (29, 30, 31)]
    rows = pa.table({"id": [1, 2, 4], "at": times})
    table = catalog.create_table("sales.t", rows.schema)
    for n in range(3):
        table.append(rows.slice(n, 1))
    with table.update_spec() as spec:
        spec.add_field("at", DayTransform())
    day = {"table": "sales/t", "partition": "at=${yyyy-MM-dd}", "date": "2026-01-31"}
    found = [folder.values(TOTAL, timezone=zone, **day) for zone in ("UTC", "Asia/Tokyo")]
    assert found == [[4], [2]]


def test_a_folder_with_two_histories_is_an_error(folder, catalog):
    create(catalog, id=[1]).append(pa.table({"id": [2]}))
    catalog.drop_table("sales.t")
    catalog.create_table("sales.t", pa.schema({"id": pa.int64()}))
    assert "through its catalog" in folder.one(TOTAL, table="sales/t").message


def test_files_outside_the_table_are_not_read(folder, catalog):
    folder.write_arrow("pay/a.parquet", id=[5])
    create(catalog, id=[1]).add_files([(folder.path / "pay/a.parquet").as_uri()])
    assert "points outside" in folder.one(TOTAL, table="sales/t").message


def test_a_table_in_a_bucket_is_read(s3, catalog):
    create(catalog, id=[1, 2, 4]).delete("id = 2")
    assert s3.values(TOTAL, table="sales/t") == [5]


def test_a_catalogs_table_is_found_with_no_list(folder, catalog, monkeypatch):
    create(catalog, id=[1, 2])
    source = by_catalog(catalog_type="sql", database_url=catalog.properties["uri"])
    assert "Did you mean 't'" in folder.one(TOTAL, table="sales.tt", source=source).message
    monkeypatch.setattr(type(catalog), "list_tables", None)
    assert folder.values(TOTAL, table="sales.t", source=source) == [3]


def test_a_sql_catalog_gives_the_tables_and_limits_them_by_namespace(folder, catalog):
    create(catalog, id=[1, 2])
    catalog.create_namespace("pay")
    create(catalog, "pay.t", id=[7])
    source = by_catalog(catalog_type="sql", database_url=catalog.properties["uri"])
    other = custom("sql_metric", "SELECT sum(id) FROM pay.t")
    assert folder.values(TOTAL, other, table="sales.t", source=source) == [3, 7]
    limited = Source(source.address, schemas=frozenset({"sales"}))
    assert "no schema 'pay'" in folder.one(other, table="sales.t", source=limited).message


def test_a_rest_catalog_hands_out_the_login_for_its_tables(s3, aws, catalog, receiver):
    login = {"s3.access-key-id": "vended", "s3.secret-access-key": "secret", "s3.endpoint": aws}
    catalog.properties |= login | {"s3.region": "us-east-1"}
    rows = pa.table({"id": [1, 2]})
    table = catalog.create_table("sales.t", rows.schema, f"s3://lake/{s3.prefix[5:13]}/t")
    table.append(rows)
    loaded = {"metadata": json.loads(table.metadata.model_dump_json()), "config": login}
    answers = [
        {"access_token": "granted", "token_type": "bearer"},
        {"defaults": {}, "overrides": {}},
        {"access_token": "granted", "token_type": "bearer"},
        {"namespaces": [["sales"]]},
        {"namespaces": []},
        loaded | {"metadata-location": table.metadata_location},
    ]
    receiver.respond_with(*((200, json.dumps(each)) for each in answers))
    source = by_catalog(catalog_url=receiver.url, client_id="weir", client_secret="test-secret")
    assert s3.values(TOTAL, table="sales.t", source=source) == [3]
    assert receiver.requests[-1].headers["Authorization"] == "Bearer granted"


def test_a_glue_catalog_gives_the_tables(s3, aws, monkeypatch):
    from pyiceberg.catalog.glue import GlueCatalog

    monkeypatch.setenv("AWS_ENDPOINT_URL", aws)
    login = {"client.access-key-id": "weir", "client.secret-access-key": "test-secret"}
    place = {"client.region": "us-east-1", "s3.endpoint": aws, "warehouse": "s3://lake/glue"}
    glue = GlueCatalog("glue", **login, **place)
    glue.create_namespace("sales")
    create(glue, id=[1, 2])
    source = by_catalog(catalog_type="glue", **S3_LOGIN)
    assert s3.values(TOTAL, table="sales.t", source=source) == [3]
    with closing(engine_class("iceberg")(source)) as engine:
        assert engine.catalogue.tables("sales") == ["t"]
