"""Suggestions, pages of differing rows, whole schemas, and the commands."""

import json
from datetime import datetime
from unittest.mock import Mock
from zoneinfo import ZoneInfo

import adbc_driver_postgresql
import pytest

from checks.base.errors import CheckError
from checks.compare.differences import page_differences
from checks.compare.suggesting.suggestions import suggest_keys, suggest_pairs
from checks.tables.against import Against
from checks.tables.rows import Rows
from checks.tables.selection import Selection
from checks.tables.session import Session
from tests.support.comparing import Keeping, match, run_across
from tests.support.warehouses import PostgreSQLWarehouse
from weir.cli import main


def rows_of(session, table):
    return Rows.open(session, Selection(table=table), datetime(2026, 1, 31), ZoneInfo("UTC"))


def test_keys_are_suggested_from_a_sample(warehouse):
    lines = [["a", 1, 1, 0.5], ["a", 1, 2, 1.5], ["b", 2, 1, 2.5], ["b", 2, 2, 3.5]]
    warehouse.create(
        {"who": "text", "order_id": "bigint", "line_no": "bigint", "x": "double"}, lines
    )
    warehouse.create(
        {"name": "text", "gap": "bigint", "id": "bigint"}, [["a", None, 1], ["b", 1, 2]], "u"
    )
    with Session({"default": warehouse.source()}) as session:
        assert suggest_keys(rows_of(session, "t"))[0] == ["order_id", "line_no"]
        assert suggest_keys(rows_of(session, "u")) == [["id"]]
        assert suggest_keys(rows_of(session, "t"), among=["who"]) == []


def test_suggested_pairs_make_a_rule_that_runs(folder):
    folder.create(
        {"orderId": "int", "title": "text", "zip": "int", "legacy": "int"}, [[1, "Up", 5, 0]]
    )
    columns = {"ORDER_ID": "int", "movie_title": "text", "ZIP": "text", "loaded": "date"}
    folder.create(columns, [[1, "Up", "5", None]], "u")
    with Session({"default": folder.source()}) as session:
        found = suggest_pairs(rows_of(session, "t"), rows_of(session, "u"))
    assert found.rename == {"ORDER_ID": "orderId", "movie_title": "title"}
    assert (found.cast, found.ignore, found.only_in_against) == (
        {"zip": "number"},
        ["legacy"],
        ["loaded"],
    )
    rule = match(against={"rename": found.rename}, cast=found.cast, ignore=found.ignore)
    assert folder.one(rule).status == "pass"


def test_columns_are_paired_by_their_values_and_a_name_is_no_key(warehouse, folder):
    people = [(n, f"Person {n}", f"0{1000 + n % 7}", n % 2, n // 2 % 2, 0) for n in range(1, 41)]
    types = {"id": "integer", "name": "text", "zip": "text"}
    warehouse.create(
        types | dict.fromkeys(["vip", "gone", "spare"], "integer"),
        [*people, (1, "Twice", None, 0, 0, 0)],
    )
    lines = [
        f"{name},{gone},{zip_code[1:]},{n},{vip},0" for n, name, zip_code, vip, gone, _ in people
    ]
    folder.write("u.csv", "\n".join(["name,closed,postcode,customer,gold,zero", *lines[:2:-1]]))

    with Session({"default": warehouse.source(), "files": folder.source()}) as session:
        own = rows_of(session, "t")
        found = suggest_pairs(own, Against(source="files", table="u.csv").open(own))

    assert found.rename == {"customer": "id", "postcode": "zip", "gold": "vip", "closed": "gone"}
    assert (found.keys[0], found.cast, found.ignore) == (["id"], {"zip": "number"}, ["spare"])


def test_an_id_that_the_other_table_numbers_anew_is_not_the_key(folder):
    types = {"id": "int", "email": "text"}
    folder.create(types, [[n, f"{n}@example.com"] for n in range(9)])
    folder.create(types, [[n + 100, f"{n}@example.com"] for n in range(9)], "u")
    with Session({"default": folder.source()}) as session:
        assert suggest_pairs(rows_of(session, "t"), rows_of(session, "u")).keys[0] == ["email"]


def test_differing_rows_are_paged_and_filtered(folder, tmp_path):
    folder.write_parquet(
        "t.parquet", """SELECT i AS id, 'a' AS "it's", 0 AS n FROM range(30) r(i)"""
    )
    folder.write_parquet(
        "u.parquet",
        """SELECT i AS id, if(i % 2, 'a', NULL) AS "it's", i // 25 AS n FROM range(1, 31) r(i)""",
    )
    run_across(folder, folder, match(keys="id"), workspace=Keeping(tmp_path))
    path = tmp_path / "r0.parquet"
    page = page_differences(path, column="it's", offset=4, limit=2)
    assert (page.keys, page.columns, page.total) == (["id"], ["id", "it's", "n"], 14)
    assert [(cell.own, cell.other, cell.is_changed) for cell in page.rows[0].cells] == [
        ("10", "10", False),
        ("a", None, True),
        ("0", "0", False),
    ]
    (extra,) = page_differences(path, outcome="extra").rows
    assert (extra.side, extra.cells[0].own, extra.cells[0].other) == ("against", None, "30")
    with pytest.raises(CheckError, match="does not hold"):
        page_differences(folder.path / "t.parquet")


@pytest.mark.engines("postgresql", "sqlite")
def test_a_whole_schema_is_compared_by_table_name(warehouse, folder, capsys):
    columns = {"id": "bigint", "v": "text"}
    tables = {"same": [[1, "a"]], "twice": [[1, "a"], [1, "a"]], "empty": [], "edited": [[1, "a"]]}
    for name, rows in tables.items():
        warehouse.create(columns, rows, name)
        folder.create(columns, [[1, "b"]] if name == "edited" else rows, name.title())
    warehouse.create(columns, table="forgotten")
    folder.create(columns, table="added")
    command = ["diff", warehouse.schema, "main", "--schema", "--source", warehouse.url]
    command += ["--against", str(folder.path)]
    assert main(command) == 1
    printed = capsys.readouterr().out
    assert printed.startswith("3 of 5 tables")
    assert "edited (by id): 1 of 1 key (100%) differ from Edited.parquet: 1 changed" in printed
    assert "forgotten has no table" in printed
    main([*command, "--ignore", "v,absent", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert {each["status"] for each in report["results"]} == {"pass"}
    assert (report["status"], report["only_in_against"]) == ("alarm", ["added.parquet"])


def test_a_schema_comparison_reads_postgresqls_catalogue_once(request, folder, monkeypatch):
    warehouse = PostgreSQLWarehouse.start(request)
    for name in ("a", "b", "c"):
        warehouse.create({"id": "bigint"}, [[1]], name)
        folder.create({"id": "bigint"}, [[1]], name)
    connect = Mock(wraps=adbc_driver_postgresql.connect)
    monkeypatch.setattr(adbc_driver_postgresql, "connect", connect)
    sides = ["--source", warehouse.url, "--against", str(folder.path)]

    exit_code = main(["diff", warehouse.schema, "main", "--schema", *sides])

    assert (exit_code, connect.call_count) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "code", "says"),
    [
        ("diff t u --key id", 1, "changed     id=2  v: 'b b' -> NULL"),
        ("diff t u --key id --alarm percent>50", 0, "50% of the first match"),
        ("diff t u --ignore v", 0, "2 of 2 rows match u"),
        ("diff t u --key id --json", 1, '"match_ratio": 0.5'),
        ("diff t u --key nope", 2, "no column 'nope'"),
        ("diff t u --cast v=blob", 2, "cast v: "),
        ("diff t u --to out.txt", 2, "must end in .parquet or .csv"),
        ("diff t", 2, "Name another table"),
        ("diff main other --schema --key id", 2, "--key is for one table"),
        ("export t --to u.csv", 2, "u.csv exists already"),
        ("export t --to u.csv --overwrite --filter id=1", 0, "Wrote 1 row to u.csv"),
        ("export t --to-table w.parquet --rename [n]", 0, "Wrote 2 rows to w.parquet"),
        ("export t --to w.csv --rename [v]", 2, "would both be called 'v'"),
    ],
)
def test_the_commands(folder, monkeypatch, capsys, arguments, code, says):
    folder.write("t.csv", "id,v\n1,a\n2,b b\n")
    folder.write("u.csv", "id,v\n1,a\n2,\n")
    monkeypatch.chdir(folder.path)
    assert main([*arguments.split(), "--source", "."]) == code
    printed = capsys.readouterr()
    assert says in (printed.err if code == 2 else printed.out)
