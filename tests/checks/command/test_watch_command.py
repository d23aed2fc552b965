"""`weir watch`, and the `watch` list in `weir check`."""

import json

import pytest

from checks.base.errors import InputError
from checks.engines.sources import Address, Source
from checks.importers.reader import read_rules
from checks.rules.watches import Watch
from checks.run.watching import tables_of
from checks.tables.session import Session
from tests.support.watching import YESTERDAY, create_daily
from weir.cli import main


def matching(url, *tables, exclude=()):
    with Session({"default": Source(Address.parse(url))}) as session:
        return tables_of(session, Watch(tables=list(tables), exclude=list(exclude))).tables


@pytest.mark.engines("duckdb")
def test_patterns_name_schemas_and_tables(warehouse):
    tables = ["main.orders", "stage_a.orders", "stage_a.x_tmp", "stage_b.items", '"a.b"."c[1]"']
    schemas = ["stage_a", "stage_b", '"a.b"']
    warehouse.execute(
        *(f"CREATE SCHEMA {each}" for each in schemas),
        *(f"CREATE TABLE {t} (n int)" for t in tables),
    )

    assert matching(warehouse.url, "STAGE_*", exclude=["*_tmp"]) == [tables[1], tables[3]]
    assert matching(warehouse.url, "*.ord*", "orders") == tables[:2]
    assert matching(warehouse.url, "*", exclude=["stage_?", "main.*"]) == ['"a.b".c[1]']
    assert matching(warehouse.url, '"a.b".c[1]', "shop.stage_b.*") == ['"a.b".c[1]', tables[3]]


@pytest.mark.engines("postgresql")
def test_partitions_are_not_watched_beside_their_table(warehouse):
    warehouse.execute(
        "CREATE TABLE t (n int) PARTITION BY LIST (n)",
        "CREATE TABLE t_1 PARTITION OF t FOR VALUES IN (1)",
    )

    assert matching(warehouse.url, "public") == ["public.t"]
    assert matching(warehouse.url, "public.t_1") == ["public.t_1"]


def test_files_are_matched_by_their_paths(folder):
    for name in ("a.csv", "b.json", "raw/c.csv"):
        folder.write(name, "n\n1\n")

    assert matching(folder.url, "*.csv", exclude=["raw"]) == ["a.csv"]
    assert matching(folder.url, "raw") == ["raw/c.csv"]


@pytest.mark.engines("duckdb", "postgresql")
def test_it_names_what_broke_and_counts_the_rest(warehouse, capsys):
    for table, days in {"broken": [YESTERDAY], "sound": [], "well": []}.items():
        create_daily(warehouse, table, without_email=days)
    command = ["watch", warehouse.schema, "--source", warehouse.url, "--date", str(YESTERDAY)]

    assert main(command) == 0
    printed = capsys.readouterr().out
    assert ("email" in printed, "sound" in printed) == (True, False)
    assert printed.endswith("Watched 3 tables for 2026-01-31: 1 alarm, 2 pass.\n")

    assert main([*command, "--json", "--strong"]) == 1
    results = json.loads(capsys.readouterr().out)["results"]
    assert [each["status"] for each in results] == ["alarm", "pass", "pass"]
    assert results[0]["details"]["findings"][0]["column"] == "email"


@pytest.mark.engines("sqlite")
def test_tables_of_which_the_same_is_said_share_an_entry(warehouse, capsys):
    for table in ("a", "b", "c"):
        create_daily(warehouse, table, days=3)

    main(["watch", "main", "--source", warehouse.url, "--date", str(YESTERDAY)])

    assert "learning   main.a, main.b, main.c\n" in capsys.readouterr().out


@pytest.mark.engines("sqlite")
def test_a_files_watch_runs_beside_its_objects(warehouse, tmp_path, capsys):
    create_daily(warehouse, "orders", without_email=[YESTERDAY])
    file, rules = (
        tmp_path / "rules.yaml",
        "objects: [{table: orders, rules: [{name: n, template: row_count}]}]",
    )
    command = ["check", str(file), "--source", warehouse.url, "--date", str(YESTERDAY), "--json"]

    def outcome(watch):
        file.write_text(f"{rules}\nwatch: [{watch}]")
        code, printed = main(command), capsys.readouterr()
        return code, [each["status"] for each in json.loads(printed.out)["results"]], printed.err

    assert outcome("main") == (0, ["pass", "alarm"], "")
    skipping = "{tables: main, corrections: {main.orders: {skip_columns: [email]}}}"
    assert outcome(skipping) == (0, ["pass", "pass"], "")
    assert outcome("mian") == (2, ["pass"], "No table matches 'mian'. Did you mean 'main'?\n")


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("{exclude: [a]}", "f:2: tables: This is required."),
        ("{tables: a, exlude: b}", "Did you mean 'exclude'?"),
        ("{tables: a, window: {column: b}}", "Unknown key 'window'"),
        ("{tables: a, corrections: {a.b: {delay_days: soon}}}", "f:2: a.b: delay_days: "),
    ],
)
def test_a_wrong_entry_is_named_with_its_line(entry, problem):
    with pytest.raises(InputError) as refusal:
        read_rules(f"watch:\n  - {entry}".encode(), "f")

    assert problem in str(refusal.value)
