"""Columns against a list of names, or against those that were accepted."""

from dataclasses import replace

import pytest

from checks.rules.model import DataObject
from checks.run.runner import run_checks
from checks.tables.session import Session
from tests.support.warehouses import NOW


def against(warehouse, accepted):
    rules = [{"name": "schema", "template": "schema"}]
    (check,) = DataObject.model_validate({"table": "t", "rules": rules}).checks()
    with Session({"default": warehouse.source()}) as session:
        checks = [replace(check, accepted_columns=accepted)]
        return run_checks(session, checks, at=None, now=NOW)[0]


def test_listed_names_are_compared_in_any_order_even_with_no_rows(warehouse):
    warehouse.create({"id": "bigint", "ts": "timestamp"})
    same, changed = warehouse.run(
        *({"template": "schema", "columns": names} for names in (["TS", "id"], ["id", "name"]))
    )
    assert (same.status, changed.status, changed.value) == ("pass", "alarm", 2)
    assert "added ts; dropped name" in changed.message


def test_the_first_run_learns_and_later_ones_compare_types_too(warehouse):
    warehouse.create({"a": "bigint", "b": "bigint", "c": "date"}, [[1, 2, None]])
    first = against(warehouse, None)
    assert first.status == "learning"
    assert against(warehouse, first.details["columns"]).status == "pass"
    warehouse.create({"a": "bigint", "b": "text", "d": "date"})
    later = against(warehouse, first.details["columns"])
    changes = [list(later.details[how]) for how in ("added", "dropped", "retyped")]
    assert (later.status, later.value, changes) == ("alarm", 3, [["d"], ["c"], ["b"]])
    assert against(warehouse, None).status == "no_data"


def schema(**keys):
    return {"template": "schema", **keys}


def test_part_of_a_schema_can_be_required_forbidden_or_ordered(warehouse):
    warehouse.create({"id": "bigint", "email": "text", "pii_a": "text", "born": "date"})
    results = warehouse.run(
        schema(required=["BORN", "id"], forbidden=["ssn", "i?", "[i]d"]),
        schema(required=["id", "phone"], types={"phone": "text"}),
        schema(forbidden=["PII_*", "email"]),
        schema(required=["id", "born"], ordered=True),
        schema(required=["born", "email", "id"], ordered=True),
        schema(columns=["id", "gone", "email", "pii_a", "born"], ordered=True),
    )
    assert [each.value for each in results] == [0, 1, 2, 0, 1, 1]
    faults = ["dropped phone", "added email, pii_a", "as expected", "moved born", "dropped gone."]
    assert all(map(str.__contains__, [each.message for each in results[1:]], faults))


def test_a_type_is_a_kind_or_the_sources_own_name(warehouse):
    warehouse.create({"n": "bigint", "d": "decimal(10,2)", "s": "text", "day": "date"})
    right = {
        "n": ["integer", "number", "BIGINT"],
        "d": ["decimal", "number", "numeric", "decimal(10, 2)"],
        "s": ["text"],
        "day": ["date"],
    }
    wrong = {
        "n": ["decimal", "smallint", "text", "'"],
        "d": ["integer", "decimal(10,3)"],
        "s": ["number", "date"],
        "day": ["timestamp", "text"],
    }
    for listed, faults in (right, 0), (wrong, 1):
        rules = [schema(types={name: each}) for name in listed for each in listed[name]]
        assert warehouse.values(*rules) == [faults] * len(rules)


@pytest.mark.engines("duckdb")
def test_a_rule_about_one_column_keeps_no_list_of_the_others(warehouse):
    warehouse.create({"id": "integer", "note": "text"})
    result = warehouse.one({"template": "schema", "required": ["id"]})
    assert (result.status, "note" in str(result.details)) == ("pass", False)
