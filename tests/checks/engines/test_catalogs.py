"""Tables in other catalogs, for an engine whose one connection reaches several."""

from types import SimpleNamespace

import pytest

from checks.base.errors import CheckError
from checks.engines.catalogue import Catalogue, TableName
from checks.engines.duckdb.dialect import DuckDBDialect
from checks.engines.sources import Address, Source

TABLES = {"": ["orders"], "archive": ["old_orders"]}


class TwoCatalogs(Catalogue):
    columns = query_columns = None

    def all_schemas(self):
        return ["sales"]

    search_path = all_schemas

    def all_tables(self, schema, name=""):
        return TABLES[self.catalog]

    def other_catalog(self, name):
        return TwoCatalogs(self.connection, self.dialect, name) if name in TABLES else None


def granting(*schemas):
    source = Source(Address("toy", database="shop"), schemas=frozenset(schemas) or None)
    return TwoCatalogs(SimpleNamespace(source=source), DuckDBDialect())


def test_a_table_of_another_catalog_keeps_it_in_its_name_and_in_sql():
    catalogue = granting()
    found = catalogue.find_typed("archive.sales.OLD_ORDERS")

    assert found == TableName("sales", "old_orders", catalog="archive")
    assert catalogue.find_typed(str(found)) == found
    assert catalogue.full_name(found) == '"archive"."sales"."old_orders"'


def test_the_sources_own_catalog_is_left_out():
    assert granting().find_typed("shop.sales.orders") == TableName("sales", "orders")


def test_an_unknown_catalog_is_refused():
    with pytest.raises(CheckError, match="is not in this source's database"):
        granting().find_typed("other.sales.orders")


def test_a_grant_holds_for_one_catalog():
    assert granting("archive.sales").find_typed("archive.sales.old_orders")
    for granted, typed in [
        ("sales", "archive.sales.old_orders"),
        ("archive.sales", "sales.orders"),
    ]:
        with pytest.raises(CheckError, match="no schema 'sales'"):
            granting(granted).find_typed(typed)
