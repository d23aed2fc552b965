"""A table whose log says which files count is read by its log, or refused by name."""

import json
import struct
import subprocess
import sys
import zlib
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from checks.engines.files import Folder
from tests.support.rules import custom, metric, nulls, outliers, row_count

DAILY = {"partition": "dt=${yyyy-MM-dd}", "date": "2026-01-31"}
MAPPED = {"delta.columnMapping.mode": "name"}


def write(folder, name="t", options={}, **columns):  # noqa: B006
    write_deltalake(folder.path / name, pa.table(columns), **options)
    return DeltaTable(folder.path / name)


def commit(folder, version, *actions):
    lines = "".join(json.dumps(action) + "\n" for action in actions)
    folder.write(f"t/_delta_log/{version:020}.json", lines)


def added(folder):
    lines = (folder.path / f"t/_delta_log/{0:020}.json").read_text().splitlines()
    return next(action["add"] for action in map(json.loads, lines) if "add" in action)


def test_rows_that_were_replaced_or_deleted_are_gone(folder):
    write(folder, id=[1, 2, 3])
    table = write(folder, options={"mode": "overwrite"}, id=[10, None, 30])
    table.create_checkpoint()
    table.delete("id = 30")
    total, missing = folder.run(metric("sum", "id"), nulls("id"))
    assert (total.value, missing.value, missing.rows) == (10, 1, 2)
    assert len(folder.failing_rows(missing)) == 1
    assert folder.values(custom("sql_assertion", "SELECT * FROM t WHERE id < 10")) == [0]


@pytest.mark.parametrize("options", [{}, {"partition_by": ["z"]}])
def test_an_emptied_table_has_columns_and_no_rows(folder, options):
    write(folder, options=options, id=[1, 2], z=["a", "b"]).delete()
    results = folder.run(row_count(), nulls("id"), metric("sum", "id", filter="z = 'a'"))
    assert [each.status for each in results] == ["alarm", "no_data", "no_data"]


@pytest.mark.parametrize("configuration", [{}, MAPPED])
def test_partition_values_and_their_types_come_from_the_log(folder, configuration):
    days = [date(2026, 1, 30), date(2026, 1, 31), date(2026, 1, 31)]
    options = {"partition_by": ["dt", "code", "ok"], "configuration": configuration}
    codes, oks = ["007", "a'/b %20", None], [True, False, True]
    write(folder, "t", options, dt=days, code=codes, ok=oks, n=[1, 2, 4])
    assert set(folder.read("t")[1:]) == set(zip(days, codes, oks, [1, 2, 4], strict=True))
    assert folder.values(metric("sum", "n"), nulls("code"), **DAILY) == [6, 1]
    assert folder.values(metric("sum", "n"), partition="code=a'%2Fb %2520/ok=false") == [2]
    assert folder.values(row_count(), **DAILY | {"date": "2026-02-01"}) == [0]


def test_a_column_that_was_added_is_null_in_older_files(folder):
    write(folder, id=[1], buyer=[{"a": 1}])
    merge = {"mode": "append", "schema_mode": "merge"}
    write(folder, "t", merge, id=[2], buyer=[{"a": 2, "b": "x"}], price=[Decimal("1.50")])
    assert sorted(folder.read("t")[1:]) == [
        (1, {"a": 1, "b": None}, None),
        (2, {"a": 2, "b": "x"}, Decimal("1.50")),
    ]


def test_a_time_that_spark_wrote_without_a_zone_is_in_utc(folder):
    noon = datetime(2026, 1, 31, 12, tzinfo=UTC)
    (path,) = write(folder, at=[noon]).file_uris()
    pq.write_table(pa.table({"at": [noon]}), path, use_deprecated_int96_timestamps=True)
    rows = folder.one(custom("sql_assertion", "SELECT * FROM t")).failing_rows_sql
    with closing(folder.connect()) as elsewhere:
        elsewhere.execute("SET TimeZone = 'Asia/Tokyo'")
        found = elsewhere.execute(f'SELECT epoch("at") FROM ({rows})').fetchall()
    assert found == [(noon.timestamp(),)]


def test_a_nan_is_seen(folder):
    write(folder, x=[1.0, float("nan")])
    assert folder.values(outliers("x", max=5)) == [1]


def delete_by_vector(folder, row, where):
    """As Databricks deletes a row: a 64-bit roaring bitmap beside the file that stays."""
    bitmap = struct.pack("<IQIIIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, row)
    framed = struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    where.write_bytes(framed)
    vector = {"storageType": "p", "pathOrInlineDv": where.as_uri(), "offset": 1}
    vector |= {"sizeInBytes": len(bitmap), "cardinality": 1}
    file = added(folder)
    removed = {"path": file["path"], "dataChange": True}
    commit(folder, 1, {"remove": removed}, {"add": file | {"deletionVector": vector}})


def test_a_row_that_a_deletion_vector_marks_is_gone(folder, tmp_path):
    write(folder, "t", {"configuration": {"delta.enableDeletionVectors": "true"}}, id=[1, 2, 4])
    delete_by_vector(folder, 1, folder.path / "t/vector.bin")
    assert folder.values(row_count(), metric("sum", "id")) == [2, 5]
    delete_by_vector(folder, 1, tmp_path / "vector.bin")
    assert "points outside" in folder.one(row_count()).message


@pytest.mark.parametrize("path", ["../pay/a.parquet", "%2E%2E/pay/a.parquet", "uri", "link"])
def test_a_log_cannot_reach_outside_its_table(folder, path):
    write(folder, id=[1])
    folder.write_arrow("pay/a.parquet", id=[5])
    (folder.path / "t/link").symlink_to(folder.path / "pay/a.parquet")
    path = (folder.path / "pay/a.parquet").as_uri() if path == "uri" else path
    commit(folder, 1, {"add": added(folder) | {"path": path}})
    assert "points outside" in folder.one(row_count()).message


@pytest.mark.parametrize(
    ("version", "content", "says"),
    [
        (1, '{"add": {"path": "a.parq', "cannot be read"),
        (2, '{"commitInfo": {}}\n', "cannot be read"),
        (
            1,
            '{"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, '
            '"readerFeatures": ["new"], "writerFeatures": ["new"]}}\n',
            "cannot be read",
        ),
    ],
)
def test_a_log_that_cannot_be_followed_is_an_error(folder, version, content, says):
    write(folder, id=[1])
    folder.write(f"t/_delta_log/{version:020}.json", content)
    message = folder.one(row_count()).message
    assert f"The Delta table t {says}" in message
    assert str(folder.path) not in message


def test_a_missing_file_is_an_error(folder):
    write(folder, id=[1])
    next(folder.path.glob("t/*.parquet")).unlink()
    assert "which is missing" in folder.one(row_count()).message


def test_a_delta_table_is_only_read_whole(folder):
    write(folder, "sales/t", {"partition_by": ["z"]}, id=[1, 2], z=["a", "b"])
    write(folder, "sales/u", id=[1])
    assert folder.values(row_count(), table="sales/t") == [2]
    for table in ("sales", "sales/t/z=a"):
        assert (
            "sales/t is a table of the format Delta" in folder.one(row_count(), table=table).message
        )
    with closing(Folder(folder.source())) as engine:
        assert engine.catalogue.tables("sales") == ["sales/t", "sales/u"]


def test_the_source_itself_can_be_the_table(folder):
    write(folder, ".", id=[1, 2]).delete("id = 1")
    assert folder.values(row_count(), table=".") == [1]


@pytest.mark.parametrize(
    ("marker", "inner", "name"),
    [
        (".hoodie/hoodie.properties", "data", "Hudi"),
        ("_spark_metadata/0", "dt=1", "Spark Structured Streaming"),
        ("delta_0000002_0000002_0000/000000_0", "base_0000001", "Hive ACID"),
    ],
)
def test_other_table_formats_are_refused_by_name(folder, marker, inner, name):
    folder.write_arrow(f"lake/t/{inner}/a.parquet", id=[1])
    folder.write(f"lake/t/{marker}", "{}")
    for table in ("lake", "lake/t", f"lake/t/{inner}"):
        assert (
            f"lake/t is a table of the format {name}"
            in folder.one(row_count(), table=table).message
        )


def test_the_library_is_loaded_only_for_a_delta_table():
    code = "import sys, checks.engines.files; sys.exit('deltalake' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
