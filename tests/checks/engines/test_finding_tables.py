"""A table is found by its name, so a run takes no longer in a large schema."""

import pytest

from checks.base.errors import CheckError
from checks.engines.catalogue import TableName
from checks.engines.sources import Address, Source
from checks.tables.session import Session

pytestmark = pytest.mark.engines("sqlite", "postgresql", "mysql", "clickhouse")


@pytest.fixture
def catalogue(warehouse):
    """It notes in `listed` each schema that it lists."""
    for number in range(8):
        warehouse.create({"id": "integer"}, [], f"t_{number}")
    with Session({"default": Source(Address.parse(warehouse.url))}) as session:
        found = session.engine("default").catalogue
        found.listed, all_tables = [], found.all_tables
        found.all_tables = lambda schema: found.listed.append(schema) or all_tables(schema)
        yield found


def test_a_table_spelt_exactly_is_found_with_no_list(catalogue):
    schema = catalogue.search_path()[0]

    assert catalogue.find_typed("t_1") == TableName(schema, "t_1")
    assert catalogue.find_table(schema, "t_2") == TableName(schema, "t_2")
    assert catalogue.listed == []


def test_many_tables_share_one_list(catalogue):
    names = [f"t_{number}" for number in range(8)]

    assert [catalogue.find_typed(name).name for name in names] == names
    assert len(catalogue.listed) == 1


def test_a_name_is_no_pattern(catalogue):
    with pytest.raises(CheckError, match="There is no table 't__'"):
        catalogue.find_typed("t__")


def test_letter_case_is_forgiven(catalogue):
    assert catalogue.find_typed("T_1").name == "t_1"
