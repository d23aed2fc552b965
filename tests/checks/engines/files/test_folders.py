"""Which files make a table, and that nothing outside the folder or its grants is read."""

from contextlib import closing

import pytest

from checks.base.errors import CheckError, SourceError
from checks.engines import open_engine
from checks.engines.catalogue import TableName
from checks.engines.files import Folder
from checks.sql import build
from checks.tables.table import Table
from tests.support.folders import folders_listed
from tests.support.rules import custom, duplicates, metric, nulls, reference, row_count

DAILY = {"table": "events", "partition": "dt=${yyyy-MM-dd}", "date": "2026-01-31"}


@pytest.fixture(params=["csv", "parquet"])
def events(folder, request):
    """As many rows a day as the day's number."""
    for day in (24, 30, 31):
        name = f"events/dt=2026-01-{day}/region=e%2Fu/part.{request.param}"
        if request.param == "csv":
            folder.write(name, "n\n" + "1\n" * day)
        else:
            folder.write_parquet(name, f"SELECT 1 AS n FROM range({day})")
    folder.write("events/_SUCCESS", "")
    return folder


def test_partition_folders_are_columns(events):
    rules = [row_count(filter="region = 'e/u' AND dt > DATE '2026-01-24'"), duplicates("dt")]
    assert events.values(*rules, table="events") == [61, 82]


def test_a_partition_reads_only_its_own_files_and_finds_its_base(events):
    extension = next(events.path.glob("events/*/*/part.*")).suffix
    events.write(f"events/dt=2025-01-01/region=us/part{extension}", 'n\n"broken')
    result = events.one(row_count(alarm="change_7d > 20%"), **DAILY)
    assert (result.value, round(result.measures["change_7d"])) == (31, 29)


def test_a_missing_partition_has_no_rows(events):
    results = events.run(row_count(), nulls("n"), **DAILY | {"date": "2026-02-01"})
    assert [(each.status, each.rows) for each in results] == [("alarm", 0), ("no_data", 0)]


def test_the_catalogue_lists_files_and_partitions(events):
    events.write("top.csv", "a\n1\n")
    events.write("sales/2026/q1.csv", "a\n1\n")
    with closing(Folder(events.source())) as engine:
        assert {schema: engine.catalogue.tables(schema) for schema in engine.catalogue.schemas} == {
            "main": ["events", "top.csv"],
            "sales": ["sales/2026", "sales/2026/q1.csv"],
        }
        table = engine.catalogue.find_table("main", "events")
        assert engine.catalogue.partition_columns(table) == ["dt", "region"]
        assert engine.catalogue.partition_values(table)[0] == {"dt": "2026-01-24", "region": "e/u"}


@pytest.mark.parametrize(
    "table", ["orders.csv", "sales/orders.csv", "sales/t", "R&D [2] 10:00.csv", "订" * 83 + ".csv"]
)
def test_a_table_spelt_exactly_is_read_without_listing_a_folder_above(folder, monkeypatch, table):
    for path in ("orders.csv", "sales/orders.csv", table if "." in table else "sales/t/1.csv"):
        folder.write(path, "n\n1\n")
    listed = folders_listed(monkeypatch)
    assert folder.values(row_count(), table=table) == [1]
    assert not {folder.path, folder.path / "sales"} & set(listed)


def test_an_output_file_is_placed_without_a_look_into_other_tables(folder, monkeypatch):
    for path in ("sales/out.csv", "sales/t/1.csv", "events/p=1/a.csv", "events/x/a.csv"):
        folder.write(path, "n\n1\n")
    listed = folders_listed(monkeypatch)
    with closing(open_engine(folder.source())) as engine:
        place = engine.catalogue.place_table
        assert place("sales/new.csv") == (TableName("sales", "sales/new.csv"), False)
        assert place("sales/out") == (TableName("sales", "sales/out"), False)
        for typed in ("sales/out.csv", "Sales/OUT.csv"):
            assert place(typed) == (TableName("sales", "sales/out.csv"), True)
        with pytest.raises(CheckError, match="There is no schema 'events'"):
            place("events/x/a.csv")
    assert folder.path / "sales/t" not in listed


def test_an_output_file_whose_name_fits_two_is_refused(folder):
    for path in ("sales/Out.csv", "sales/OUT.csv"):
        folder.write(path, "n\n1\n")
    with closing(open_engine(folder.source())) as engine:
        assert engine.catalogue.place_table("sales/Out.csv")[1]
        with pytest.raises(CheckError, match="could be"):
            engine.catalogue.place_table("sales/out.csv")


@pytest.mark.parametrize("table", ["订" * 84 + ".csv", "/", "sales/../t.csv"])
def test_a_name_that_no_file_can_have_is_only_missing(folder, table):
    for path in ("t.csv", "sales/t.csv"):
        folder.write(path, "n\n1\n")
    assert "There is no table" in folder.one(row_count(), table=table).message


def test_a_granted_folder_keeps_its_tables_once_it_also_holds_partitions(folder):
    for path in ("sales/t.csv", "sales/dt=1/a.csv"):
        folder.write(path, "n\n1\n")
    source = folder.source(schemas=frozenset({"sales"}))
    assert folder.values(row_count(), table="sales/t.csv", source=source) == [1]
    assert "There is no table" in folder.one(row_count(), table="sales/dt=1", source=source).message


def test_columns_that_differ_between_files_are_not_rounded_or_lost(folder):
    folder.write_parquet("t/1.parquet", "SELECT 1 AS n, 5 AS code")
    folder.write_parquet("t/2.parquet", "SELECT 1.5::DOUBLE AS n, 'x' AS code, 7 AS late")
    total, missing, clash = folder.values(metric("sum", "n"), nulls("late"), duplicates("code"))
    assert (total, missing) == (2.5, 1)
    assert clash.startswith("In t/1.parquet, code is INTEGER")


def test_a_file_that_would_be_missed_is_an_error(folder):
    folder.write("t/1.csv", "n\n1\n")
    folder.write("t/000000_0", "2\n")
    assert "t/000000_0" in folder.one(row_count()).message


def test_a_name_is_never_a_pattern(folder):
    folder.write("a[1].csv", "n\n1\n")
    folder.write("a1.csv", "n\n1\n2\n")
    assert folder.values(row_count(), table="a[1].csv") == [1]


def test_sql_and_references_name_other_files(folder):
    folder.write("t.csv", "id\n1\n2\n3\n")
    folder.write("dims/dim.csv", "id\n1\n")
    joined = custom("sql_assertion", "SELECT * FROM t.csv a JOIN 'dims/dim.csv' b ON a.id > b.id")
    results = folder.run(joined, reference({"id": "id"}, "dims/dim.csv"))
    assert [each.value for each in results] == [2, 2]
    assert [len(folder.failing_rows(each)) for each in results] == [2, 2]


def test_a_file_that_had_to_be_cleaned_has_no_sql_to_run_elsewhere(folder):
    folder.write("t.csv", "Title\n\nid,a,b\n1,,x\n")
    result = folder.one(nulls("a"))
    assert (result.value, result.failing_rows_sql) == (1, None)


def test_nothing_outside_the_folder_or_the_grant_is_read(folder, tmp_path):
    secret = tmp_path / "secret.csv"
    secret.write_text("n\n1\n")
    folder.write("t.csv", "n\n1\n")
    folder.write("payroll/pay.csv", "n\n1\n")
    folder.place("link.csv").symlink_to(secret)
    folder.place("pay.csv").symlink_to(folder.path / "payroll/pay.csv")
    narrow = folder.source(schemas=frozenset({"main"}))
    for name in ("../secret.csv", str(secret), "link.csv", "pay.csv", "payroll/pay.csv", "payroll"):
        for origin in ({"table": name}, {"query": f"SELECT * FROM '{name}'"}):
            assert "no table" in folder.one(row_count(), source=narrow, **origin).message
    with closing(Folder(narrow)) as engine, pytest.raises(CheckError, match="Permission"):
        engine.connection.execute(f"SELECT * FROM read_csv('{secret}')")


def test_a_file_that_changes_during_a_run_is_an_error(folder):
    folder.write("t.csv", "n\n1\n")
    with closing(Folder(folder.source())) as engine:
        table = Table.of_name(engine, engine.catalogue.find_typed("t.csv"))
        folder.write("t.csv", "n\n1.7\n")
        with pytest.raises(SourceError, match="changed while"):
            engine.fetch(build.select(table.all_columns(), table.relation))


def test_a_partition_goes_by_the_new_names(folder):
    folder.write("t/a=1/part.csv", "b\n2\n2\n")
    folder.write("t/a=2/part.csv", "b\n1\n")
    for rename in ({"a": "b", "b": "a"}, ["a", "b"]):
        rules = [row_count(partition="a=2"), row_count(partition="b=2")]
        assert folder.values(*rules, rename=rename) == [2, 1]


def test_a_mapping_file_is_read_only_from_within_the_folder(folder, tmp_path):
    folder.write("maps/names.json", "[]")
    (tmp_path / "names.json").write_text("[]")
    with closing(Folder(folder.source())) as engine:
        assert engine.catalogue.read_file("maps/names.json", 1000) == b"[]"
        with pytest.raises(CheckError, match="no table"):
            engine.catalogue.read_file("../names.json", 1000)
