"""A table is found by its name, so a run takes no longer in a large schema."""

import re
from dataclasses import replace

import pytest

from checks.base.errors import CheckError
from checks.engines.catalogue import TableName
from checks.tables.session import Session
from tests.support.rules import row_count

pytestmark = pytest.mark.engines(
    *"sqlite duckdb postgresql mysql trino clickhouse hive databricks snowflake bigquery".split(),
    "generic-postgresql",
    "generic-sqlite",
    "generic-trino",
)


@pytest.fixture
def catalogue(warehouse):
    """It notes in `listed` each schema that it lists."""
    for number in range(8):
        warehouse.create({"id": "integer"}, [], f"t_{number}")
    with Session({"default": warehouse.source()}) as session:
        found = session.engine("default").catalogue
        found.listed, all_tables = [], found.all_tables

        def noting(schema, name=""):
            found.listed += [] if name else [schema]
            return all_tables(schema, name)

        found.all_tables = noting
        yield found


@pytest.fixture
def names(warehouse):
    """As the engine spells them."""
    return [f"{'T' if warehouse.kind == 'snowflake' else 't'}_{number}" for number in range(8)]


def test_a_table_spelt_exactly_is_found_with_no_list(catalogue, names):
    schema = catalogue.search_path()[0]

    assert catalogue.find_typed(names[1]) == TableName(schema, names[1])
    assert catalogue.find_table(schema, names[2]) == TableName(schema, names[2])
    assert catalogue.listed == []


@pytest.mark.engines("sqlite", "postgresql", "mysql", "generic-sqlite")
@pytest.mark.parametrize("name", ["订单 明细", "2026"])
def test_so_is_one_with_any_letters_or_none(catalogue, warehouse, name):
    warehouse.create({"id": "integer"}, [], warehouse.quote(name))
    assert (catalogue.find_typed(name).name, catalogue.listed) == (name, [])


@pytest.mark.engines(
    *"sqlite duckdb postgresql mysql trino clickhouse snowflake".split(),
    "generic-postgresql",
    "generic-sqlite",
    "generic-trino",
)
def test_so_is_one_with_punctuation(warehouse, request):
    names = ["t_1$v2", "a%v2", "a (50%) v.2", "a（v2）"]
    # The tests' own SQL cannot make these there.
    names += [] if warehouse.kind in ("clickhouse", "snowflake") else ["a\\v2", "a's"]
    for name in names:
        warehouse.create({"id": "integer"}, [], warehouse.quote(name))
    catalogue = request.getfixturevalue("catalogue")
    schema = catalogue.search_path()[0]
    assert [catalogue.find_table(schema, name).name for name in names] == names
    assert catalogue.listed == []


@pytest.mark.engines("mysql")
def test_mysql_is_asked_in_a_way_that_goes_through_no_other_table(catalogue, warehouse):
    def tables_shown():
        return catalogue.connection.execute("SHOW SESSION STATUS LIKE 'Com_show_tables'")[0][1]

    warehouse.execute("CREATE SEQUENCE numbers")
    assert (catalogue.find_typed("t_1").name, tables_shown()) == ("t_1", "0")
    with pytest.raises(CheckError, match="There is no table 'numbers'"):
        catalogue.find_typed("numbers")
    assert tables_shown() != "0"


@pytest.mark.engines("hive", "databricks")
def test_sparks_pattern_matches_any_punctuation(catalogue):
    """Its metastore takes no such name, so one that it has must match."""
    assert catalogue.all_tables(catalogue.search_path()[0], "t$1") == ["t_1"]


@pytest.mark.engines(*"sqlite duckdb postgresql trino hive databricks snowflake".split())
def test_so_is_one_in_another_letter_case_where_the_engine_takes_that(catalogue, names):
    assert (catalogue.find_typed(names[1].swapcase()).name, catalogue.listed) == (names[1], [])


@pytest.mark.engines("generic-sqlite")
def test_a_generic_server_that_overlooks_letter_case_says_how_a_name_is_spelt(catalogue):
    assert (catalogue.find_typed("T_1").name, catalogue.listed) == ("t_1", [])


@pytest.mark.engines("postgresql")
def test_an_exact_name_wins_wherever_it_is_and_an_inexact_one_must_be_alone(warehouse, request):
    warehouse.execute(
        f"ALTER DATABASE {warehouse.source().address.database} SET search_path = public, later",
        "CREATE SCHEMA later",
        *(f"CREATE TABLE {each} ()" for each in ('later."T_1"', 'later."Ab"', '"AB"')),
    )
    catalogue = request.getfixturevalue("catalogue")

    assert catalogue.find_typed("T_1") == TableName("later", "T_1")
    with pytest.raises(CheckError, match="The table 'ab' could be"):
        catalogue.find_typed("ab")
    assert catalogue.listed == []


def test_a_run_on_many_tables_asks_a_server_for_each(catalogue, warehouse, names, monkeypatch):
    monkeypatch.setattr("checks.engines.catalogue._MOST_ASKED_BY_NAME", 5)
    assert [catalogue.find_typed(name).name for name in names] == names
    assert len(catalogue.listed) == (warehouse.kind in ("duckdb", "sqlite"))


@pytest.mark.engines("sqlite", "postgresql")
@pytest.mark.parametrize(("most", "lists"), [(8, 0), (5, 1)])
def test_other_work_shares_one_list_among_many_tables(catalogue, names, monkeypatch, most, lists):
    monkeypatch.setattr("checks.engines.catalogue._MOST_ASKED_BY_NAME", most)
    catalogue.source = replace(catalogue.source, shares_lists=True)
    assert [catalogue.find_typed(name).name for name in names] == names
    assert len(catalogue.listed) == lists


def test_a_table_to_write_to_is_found_with_no_list_once_it_is_there(catalogue, names):
    schema = catalogue.search_path()[0]
    assert catalogue.place_table(names[1]) == (TableName(schema, names[1]), True)
    assert catalogue.listed == []
    assert catalogue.place_table(names[1].swapcase()) == (TableName(schema, names[1]), True)
    assert not catalogue.place_table("t_9")[1]


@pytest.mark.engines("duckdb")
def test_duckdb_describes_listed_tables_at_once_and_again_after_a_write(catalogue, monkeypatch):
    def columns(name):
        return [each.name for each in catalogue.columns(TableName("main", name))]

    catalogue.tables("main")
    assert columns("t_1") == ["id"]
    with monkeypatch.context() as patch:
        patch.setattr(catalogue.connection, "execute", None)
        assert columns("t_2") == ["id"]
    with catalogue.connection.opened_for_writing() as file:
        file.execute("ALTER TABLE t_2 ADD note text")
    assert columns("t_2") == ["id", "note"]


def test_letter_case_is_forgiven_but_a_name_is_no_pattern(catalogue, names):
    assert catalogue.find_typed(names[1].swapcase()).name == names[1]
    schema = catalogue.search_path()[0]
    for name in ("___", "𠮷", "t%", "t*", "t.1", "t_1$1", "t_1/", "t_1?", "t_1'", "\\", "t\0", ""):
        with pytest.raises(CheckError, match=re.escape(f"There is no table '{name}'")):
            catalogue.find_table(schema, name)


@pytest.mark.engines("postgresql")
def test_a_name_that_the_database_cannot_hold_is_only_missing(warehouse, postgres):
    latin = type(warehouse)(postgres.new_database("TEMPLATE template0 ENCODING LATIN1"))
    latin.create({"id": "integer"})
    assert "There is no table '订单'" in latin.one(row_count(), table="订单").message
