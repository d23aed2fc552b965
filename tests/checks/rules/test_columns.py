"""New names for the columns that a rule names."""

import pytest
from sqlglot import Dialect

from checks.rules import columns
from checks.user_sql.new_names import NewNames

NAMES = NewNames(Dialect.get_or_raise("postgres"), "orders", "orders", {"id": "key_no", "b": "B 2"})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("ID > 0  -- id\n AND note <> 'id'", "key_no > 0  -- id\n AND note <> 'id'"),
        ('"id" = ${yyyyMMdd} + valid', "key_no = ${yyyyMMdd} + valid"),
        ("b.city IS NULL", '"B 2".city IS NULL'),
        ("id IN (SELECT id FROM users)", "key_no IN (SELECT id FROM users)"),
        (
            "SELECT o.id FROM ${data()} o JOIN users u ON u.id = o.id",
            "SELECT o.key_no FROM ${data()} o JOIN users u ON u.id = o.key_no",
        ),
        (
            "WITH x AS (SELECT id FROM main.orders) SELECT max(id) FROM x",
            "WITH x AS (SELECT key_no FROM main.orders) SELECT max(key_no) FROM x",
        ),
        ("id > (", "id > ("),
    ],
)
def test_sql_changes_only_where_it_names_the_tables_own_column(before, after):
    assert NAMES.in_sql(before) == after


def test_segments_windows_and_fields_follow():
    rule = {"template": "nulls", "columns": ["b.city", "bb"], "group_by": ["ID"]}

    moved = columns.renamed(rule | {"window": {"column": "id"}}, NAMES)

    assert (moved["columns"], moved["group_by"]) == (["B 2.city", "bb"], ["key_no"])
    assert moved["window"] == {"column": "key_no"}


def test_a_comparison_by_name_renames_the_other_tables_column_too():
    rule = {"template": "dataset_match", "against": {"table": "copy"}, "keys": ["id"]}

    moved = columns.renamed(rule | {"tolerance": {"id": 1}}, NAMES)

    assert (moved["keys"], moved["tolerance"]) == (["key_no"], {"key_no": 1})
    assert moved["against"]["rename"]["id"] == "key_no"


@pytest.mark.parametrize(
    ("before", "after", "likely"),
    [
        ("id amount amount_tax", "id total amount_tax", {"amount": "total"}),
        ("id a b z", "id y x z", {"a": "y", "b": "x"}),
        ("id email z", "id z e_mail", {"email": "e_mail"}),
        ("id email z", "id z", {"email": ""}),
        ("id email z", "id z born:date", {"email": ""}),
        ("id email", "ID EMAIL", {}),
    ],
)
def test_the_likely_new_name_goes_by_place_type_and_spelling(before, after, likely):
    def described(text):
        parts = (each.partition(":") for each in text.split())
        return [{"name": name, "type": kind or "text"} for name, _, kind in parts]

    assert columns.likely_names(described(before), described(after)) == likely


def test_names_of_any_form_are_found_as_whole_words():
    sought = columns.Sought(["id", "unit", "unit price", "%", "buyer", "buyer id", "总额"])
    in_sql = {"template": "row_condition", "sql": '"Unit Price" > 总额 + valid + "%"'}
    assert sought.used(in_sql) == {"unit", "unit price", "总额", "%"}
    assert sought.used({"template": "nulls", "columns": ["Buyer.id", "ids"]}) == {"buyer"}
