"""Which tables a view reads, as each engine's own definition of it tells."""

import pytest

from checks.tables.session import Session
from checks.user_sql.lineage import view_parents


def parents(warehouse, schema=None, **options):
    with Session({"default": warehouse.source(**options)}) as session:
        engine = session.engine("default")
        return view_parents(engine, schema or engine.catalogue.find_typed("t").schema)


@pytest.mark.core
def test_a_view_reads_the_tables_of_its_joins_and_subqueries_and_not_its_ctes(warehouse):
    for table in ("t", "u", "shadowed"):
        warehouse.create({"id": "integer"}, [1], table)
    try:
        warehouse.execute(
            "CREATE VIEW inner_view AS SELECT id FROM u",
            "CREATE VIEW outer_view AS WITH shadowed AS (SELECT id FROM t) "
            "SELECT a.id FROM shadowed a JOIN t b ON a.id = b.id "
            "WHERE a.id IN (SELECT id FROM inner_view)",
        )
        found = parents(warehouse)
    finally:
        warehouse.execute("DROP VIEW IF EXISTS outer_view", "DROP VIEW IF EXISTS inner_view")

    def short(name):
        return name.rpartition(".")[2].lower()

    by_view = {short(view): list(map(short, read or ["?"])) for view, read in found.items()}
    assert (by_view["inner_view"], by_view["outer_view"]) == (["u"], ["inner_view", "t"])
    assert "t" not in by_view


@pytest.mark.engines("postgresql", "duckdb")
def test_a_namesake_in_another_schema_is_told_apart_and_hidden_unless_granted(warehouse):
    warehouse.create({"id": "integer"})
    own = f"{warehouse.schema}.t"
    warehouse.execute(
        "CREATE SCHEMA mart",
        f"CREATE VIEW mart.t AS SELECT id FROM {own}",
        "CREATE VIEW mart.v AS SELECT id FROM mart.t",
        "CREATE VIEW mart.numbers AS SELECT * FROM generate_series(1, 3)",
    )
    try:
        whole, granted = parents(warehouse, "mart"), parents(warehouse, "mart", schemas={"mart"})
    finally:
        warehouse.execute("DROP SCHEMA mart CASCADE")

    assert whole == {"mart.t": [own], "mart.v": ["mart.t"], "mart.numbers": []}
    assert granted == whole | {"mart.t": []}


@pytest.mark.engines("bigquery")
def test_bigquery_gives_a_views_query_through_its_api(warehouse, monkeypatch):
    """The emulator leaves the query out of its answer, so the test puts it in."""
    from google.cloud.bigquery import Client

    def with_query(*arguments, get_table=Client.get_table, **options):
        table = get_table(*arguments, **options)
        table.view_query = f"SELECT id FROM `test.{warehouse.schema}.t`"
        return table

    warehouse.create({"id": "integer"})
    warehouse.execute("CREATE VIEW v AS SELECT id FROM t")
    monkeypatch.setattr(Client, "get_table", with_query)

    assert parents(warehouse) == {f"{warehouse.schema}.v": [f"{warehouse.schema}.t"]}
