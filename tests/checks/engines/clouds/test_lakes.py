"""Folders in object stores."""

import gzip
import random
from contextlib import closing
from dataclasses import replace
from unittest.mock import Mock, patch

import pyarrow as pa
import pytest
from deltalake import write_deltalake

from checks.base.errors import CheckError, SourceError, SourceUnavailableError
from checks.engines import engine_class, open_engine
from checks.engines.files.remote.store import Store
from checks.engines.sources import Address, Source
from checks.run.results_table import append_results
from checks.tables.session import Session
from tests.checks.engines.files.test_table_formats import delete_by_vector
from tests.checks.run.test_after_run import NEXT_DAYS_RUN, RULES, rows_of
from tests.support.clouds.lakes import S3_LOGIN
from tests.support.comparing import counts, exported, match, run_across
from tests.support.folders import FolderWarehouse
from tests.support.rules import custom, duplicates, metric, nulls, outliers, row_count
from tests.support.servers import free_port
from tests.support.warehouses import NOW
from tests.support.watched import LAST, changing, found, orders

pytestmark = pytest.mark.xdist_group("lakes")


@pytest.fixture(params=["s3", "gs"])
def lake(request):
    return request.getfixturevalue(request.param)


def opened(url):
    address = Address.parse(url)
    return closing(engine_class(address.scheme)(Source(address)))


def bytes_read(lake, *rules, **options):
    """The rules' values, and how much was fetched for them."""
    with Session({"default": lake.source()}) as session:
        values = lake.values(*rules, session=session, **options)
        return values, session.engine("default").catalogue.store.bytes_read


def test_a_bucket_is_read_like_a_folder(lake):
    lake.write_arrow("orders [1].parquet", id=[1, 2, 2], x=[1.0, float("nan"), 9.0])
    lake.write("sales/people.csv.gz", gzip.compress(b"id;name\n1;Ann\n2;\n"))
    lake.write("sales/events/dt=2026-01-30/000000_0", '{"id": 1}\n')
    lake.write("sales/events/dt=2026-01-31/000000_0", '{"id": 2}\n{"id": 3}\n')
    rules = [row_count(), duplicates("id"), custom("row_condition", "x <= 5")]
    assert lake.values(*rules, table="orders [1]") == [3, 1, 2]
    assert lake.values(nulls("name"), table="sales/people") == [1]
    on_day = {"table": "sales/events", "partition": "dt=${yyyy-MM-dd}"}
    assert lake.values(metric("sum", "id"), **on_day) == [5]
    with opened(lake.url) as engine:
        assert engine.catalogue.schemas == ["main", "sales"]
        assert engine.catalogue.tables("sales") == ["sales/events", "sales/people.csv.gz"]


def test_a_run_lists_no_folder_above_its_table(lake):
    lake.write_arrow("sales/a.parquet", id=[1])
    lake.write_arrow("sales/eu/t/dt=1/a.parquet", id=[1, 2])
    lake.write("b.csv", "id\n1\n2\n3\n")
    lake.write("R&D (2).csv", "id\n1\n")
    tables = {"R&D (2).csv": 1, "sales/a.parquet": 1, "sales/eu/t": 2, "b.csv": 3}
    in_sql = custom("sql_metric", "SELECT count(*) FROM b.csv")
    with Session({"default": lake.source()}) as session:
        for table, rows in tables.items():
            assert lake.values(row_count(), in_sql, table=table, session=session) == [rows, 3]
        listed = session.engine("default").catalogue.store._folders
    assert {key for key, entries in listed.items() if entries} == {"sales/eu/t", "sales/eu/t/dt=1"}


def test_a_login_that_may_only_list_the_folders_of_its_table_reads_it(s3, monkeypatch):
    def get_file_info(wanted):
        if isinstance(wanted, str) or not wanted.base_dir.endswith(("files", "sales", "/t")):
            raise OSError("AWS Error ACCESS_DENIED")
        return s3.files.get_file_info(wanted)

    s3.write("sales/t/a.csv", "id\n1\n")
    held = Mock(wraps=s3.files, get_file_info=get_file_info)
    monkeypatch.setattr(type(s3.settings), "file_system", lambda settings: held)
    assert s3.values(row_count(), table="sales/t") == [1]


def test_a_file_is_opened_once_however_many_statements_read_it(s3, monkeypatch):
    for name in "ab":
        s3.write_arrow(f"t/{name}.parquet", id=[1], note=[name])
    files = Mock(wraps=s3.files)
    monkeypatch.setattr(type(s3.settings), "file_system", lambda settings: files)
    assert s3.values(duplicates("id"), duplicates("note"), nulls("id")) == [1, 0, 0]
    assert files.open_input_file.call_count == 2


def test_a_folder_within_a_delta_table_is_refused_in_a_bucket(lake):
    write_deltalake(lake.path / "sales/t", pa.table({"id": [1], "n": [1]}), partition_by=["n"])
    assert "Name it as the table" in lake.one(row_count(), table="sales/t/n=1").message


def test_only_the_partition_and_columns_of_the_rule_are_fetched(s3):
    noise = [random.Random(n).randbytes(500).hex() for n in range(2000)]
    for day in (30, 31):
        s3.write_arrow(f"t/dt=2026-01-{day}/a.parquet", id=range(2000), noise=noise)
    size = (s3.path / "t/dt=2026-01-31/a.parquet").stat().st_size
    day = {"partition": "dt=${yyyy-MM-dd}"}
    values, fetched = bytes_read(s3, duplicates("id"), **day)
    assert (values, fetched < size / 10) == ([0], True)
    assert size * 0.9 < bytes_read(s3, duplicates("noise"), **day)[1] < size * 1.2


def test_the_query_for_failing_rows_names_the_files_as_duckdb_would(s3):
    s3.write_arrow("t.parquet", id=[1, 9])
    assert f"s3://{s3.prefix}/t.parquet" in s3.one(outliers("id", max=5)).failing_rows_sql


def test_a_delta_table_is_read_at_its_latest_version(s3):
    def write(mode, **columns):
        write_deltalake(s3.path / "t", pa.table(columns), mode=mode, partition_by=["zone"])

    write("error", id=[1, 2], zone=["a/b", "c d"])
    write("overwrite", id=[10, 20, 40], zone=["a/b", "c d", "c d"])
    assert s3.values(metric("sum", "id")) == [70]
    assert s3.values(metric("sum", "id"), partition="zone=a%2Fb") == [10]


@pytest.mark.parametrize("odd", ["b", "NULL", None, "a%2Fb", "x=y"])
def test_a_list_of_a_delta_tables_partitions_skips_the_others(s3, odd):
    noise = [random.Random(n).randbytes(500).hex() for n in range(2500)]
    zones = [["a", "c", "d", "e", odd][n % 5] for n in range(2500)]
    write_deltalake(s3.path / "t", pa.table({"zone": zones, "noise": noise}), partition_by=["zone"])
    rules = [nulls("zone", "noise"), outliers("zone", forbidden=[odd])]
    assert s3.values(*rules) == [500 * (odd is None), 500]
    if odd == "b":
        some, every = (
            bytes_read(s3, duplicates("noise"), **only)[1]
            for only in ({"filter": "zone IN ('a', 'e')"}, {})
        )
        assert some < every * 0.6


def test_watch_sees_the_days_before_its_partition(s3):
    rows = orders(days=12, count=40, broken=changing("sku", lambda _: None))
    dated = pa.Table.from_pylist([row | {"dt": f"{row['ordered_at']:%Y%m%d}"} for row in rows])
    write_deltalake(s3.path / "t", dated, partition_by=["dt"])
    on_day = {"partition": "dt=${yyyyMMdd}", "date": str(LAST), "now": NOW.replace(month=4)}
    assert found(s3.one({"template": "watch"}, **on_day)) == [("nulls", "sku", None)]


def test_a_deletion_vector_is_applied_in_a_bucket(s3):
    allowed = {"delta.enableDeletionVectors": "true"}
    write_deltalake(s3.path / "t", pa.table({"id": [1, 2, 4]}), configuration=allowed)
    delete_by_vector(s3, 1, s3.path / "t/vector.bin")
    log = s3.path / "t/_delta_log" / f"{1:020}.json"
    assert "points outside" in s3.one(row_count()).message
    remote = f"s3://{s3.prefix}".replace(" ", "%20")
    log.write_text(log.read_text().replace(s3.path.as_uri(), remote))
    assert s3.values(metric("sum", "id")) == [5]


def test_nothing_outside_the_folder_or_the_grant_is_read(s3):
    s3.write_arrow("open/t.parquet", id=[1])
    s3.write_arrow("pay/t.parquet", id=[1])
    inner = s3.source(schemas=frozenset({"open"}))
    inner_only = Source(replace(inner.address, database=f"{inner.address.database}/open"))
    for source, own in ((inner, "open/t"), (inner_only, "t")):
        for other in ("'pay/t'", "'../pay/t'", f"'s3://{s3.prefix}/pay/t.parquet'"):
            rule = custom("sql_metric", f"SELECT count(*) FROM {other}")
            assert "There is no table" in s3.one(rule, table=own, source=source).message
    with opened(inner_only.address.as_url()) as engine, pytest.raises(CheckError):
        engine.connection.execute(f"FROM 's3://{s3.prefix}/pay/t.parquet'")


def test_rows_are_exported_to_a_bucket_and_compared_with_it(lake, tmp_path):
    local = FolderWarehouse(tmp_path / "local")
    local.write_arrow("t.parquet", id=[1, 2], note=["a", None])
    lake.write_arrow("out/old.parquet", id=[1])
    assert exported(local, lake, tmp_path, table="out/u.parquet") == 2
    with pytest.raises(CheckError, match="exists already"):
        exported(local, lake, tmp_path, table="out/u.parquet")
    (result,) = run_across(local, lake, match("out/u", "other", keys=["id"]))
    assert counts(result) == {"matched": 2}
    assert lake.names() == ["out/old.parquet", "out/u.parquet"]


def test_results_are_written_to_a_bucket_once(s3):
    s3.write_arrow("t.parquet", a=[1, None], b=[1, 2])
    rows, source = rows_of(s3.run(*RULES)), s3.source(is_writable=True)
    assert [append_results(source, "dq", rows) for _ in range(2)] == [4, 0]
    assert s3.values(row_count(), table="dq", partition="finished_on=2026-02-01") == [4]


@pytest.mark.parametrize("table", ["dq", "sales/dq"])
def test_later_results_list_no_folder_above_their_table_in_a_bucket(s3, table):
    s3.write_arrow("t.parquet", a=[1, None], b=[1, 2])
    results, source = s3.run(*RULES), s3.source(is_writable=True)
    append_results(source, table, rows_of(results))

    with patch.object(Store, "_list", autospec=True, side_effect=Store._list) as listing:
        assert append_results(source, table, rows_of(results, NEXT_DAYS_RUN)) == 4
    listed = {call.args[1] for call in listing.call_args_list}
    assert table in listed
    assert not {"", "sales"} & listed


def test_the_usual_variables_give_the_login_and_the_endpoint(s3, aws, monkeypatch):
    write_deltalake(s3.path / "t", pa.table({"id": [1, 2]}))
    s3.source()
    for name, value in (S3_LOGIN | {"endpoint_url": aws}).items():
        monkeypatch.setenv(f"AWS_{name.upper()}", value)
    assert s3.values(row_count(), source=Source(Address.parse(f"s3://{s3.prefix}"))) == [2]


def test_the_machines_session_token_does_not_go_with_a_sources_own_keys(s3, receiver, monkeypatch):
    from checks.engines.files.delta import DeltaSnapshot
    from checks.engines.watchdog import Watchdog

    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"):
        monkeypatch.setenv(f"AWS_{name}", "of-the-machine")
    receiver.usually = (403, "")
    settings = s3.settings.model_copy(update={"endpoint": receiver.url.removesuffix("/hook")})
    store = Store(settings, Watchdog(60))
    for attempt in (store.connect, lambda: DeltaSnapshot(store.root / "t", "t")):
        receiver.requests.clear()
        with pytest.raises(CheckError):
            attempt()
        sent = str([each.headers for each in receiver.requests])
        assert ("Credential=weir" in sent, "of-the-machine" in sent) == (True, False)


def test_a_store_that_is_down_is_worth_another_try_and_a_wrong_folder_is_not(s3):
    s3.write_arrow("t.parquet", id=[1])
    address = s3.source().address
    down = address.options | {"endpoint": f"http://127.0.0.1:{free_port()}"}
    result = s3.one(row_count(), source=Source(replace(address, options=down)))
    assert (result.temporary, result.message[:14]) == (True, "Cannot connect")
    with pytest.raises(SourceUnavailableError):  # So it is not waited for again at each table.
        open_engine(Source(replace(address, options=down)))
    for wrong in (replace(address, host="nothing"), replace(address, database="nothing")):
        result = s3.one(row_count(), source=Source(wrong))
        assert (result.temporary, result.message[:18]) == (False, "There is no folder")


def test_a_cancelled_run_asks_the_store_for_nothing_more(s3):
    s3.write_arrow("t.parquet", id=[1])
    with Session({"default": s3.source()}) as session:
        session.engine("default")
        session.cancel()
        assert s3.values(row_count(), session=session) == ["The run was cancelled."]


@pytest.mark.parametrize(
    ("url", "says"),
    [
        ("s3://lake?endpoint=http://127.0.0.1:9", "a login of its own"),
        ("gs://lake?endpoint=http://127.0.0.1:9", "a login of its own"),
        ("abfss://lake@account?endpoint=http://127.0.0.1:9", "a login of its own"),
        ("bigquery://test?endpoint=http://127.0.0.1:9", "a login of its own"),
        ("iceberg://?catalog_type=glue&endpoint=http://127.0.0.1:9", "a login of its own"),
        ("snowflake://u@a/d?private_key_file=/k&endpoint=http://127.0.0.1:9", "a login of its own"),
        ("s3://lake?region=localhost/", "The region is"),
        ("abfss://lake@localhost.localdomain", "The storage_account is"),
        ("s3://lake/a/../b", "The prefix is"),
        ("s3:///a", "The bucket is"),
        ("s3://key:secret@lake", "takes no password"),
        ("s3://lake?access_key_id=weir", "Give both"),
    ],
)
def test_settings_that_could_send_the_machines_login_astray_are_refused(url, says):
    """Only the settings are read. No client is made."""
    address = Address.parse(url)
    with pytest.raises(SourceError, match=says):
        engine_class(address.scheme).settings_model.location(address)


@pytest.mark.parametrize(
    ("start", "name", "key"),
    [
        ("abfss://lake@account?", "account_key", "ab+/" * 21 + "c+=="),
        ("s3://lake?access_key_id=weir&", "secret_access_key", "+b+/" * 10),
        ("s3://lake?access_key_id=weir&", "secret_access_key", "a phrase"),
    ],
)
def test_a_key_can_be_pasted_into_a_url_as_it_is(start, name, key):
    address = Address.parse(f"{start}{name}={key}")
    assert getattr(engine_class(address.scheme).settings_model.read(address), name) == key


def test_an_azure_key_that_was_cut_short_is_named_as_the_fault():
    address = Address.parse("abfss://lake@account?account_key=abcde&endpoint=http://127.0.0.1:9")
    with pytest.raises(SourceError, match="The account_key is"):
        engine_class("abfss").settings_model.read(address).file_system()


@pytest.mark.engines("duckdb")
def test_an_export_may_begin_a_new_folder_if_that_is_granted(warehouse, s3):
    warehouse.create({"n": "bigint"}, [1])
    s3.write("a.csv", "n\n1\n")
    assert exported(warehouse, s3, None, table="checked/t.parquet") == 1
    assert s3.names() == ["a.csv", "checked/t.parquet"]
    with pytest.raises(CheckError, match="not a path within"):
        exported(warehouse, s3, None, table="../t.parquet")
    limited = closing(open_engine(s3.source(schemas=frozenset({"checked"}))))
    with limited as engine, pytest.raises(CheckError, match="There is no schema 'other'"):
        engine.catalogue.place_table("other/t.parquet")
