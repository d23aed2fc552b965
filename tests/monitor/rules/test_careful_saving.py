"""Nothing wrong is saved quietly, and what was meant is understood."""

import pytest

from checks.time.partitions import parse_partition
from tests.support.console import work
from tests.support.forms import errors, shown, submit


@pytest.mark.parametrize(
    ("template", "sql"),
    [
        ("row_condition", "amount > 0"),
        ("table_condition", "sum(amount) > 0"),
        ("sql_assertion", "SELECT * FROM ${data()} WHERE amount < 0"),
        ("sql_metric", "SELECT sum(amount) FROM ${data()}"),
    ],
)
def test_sql_that_the_source_refuses_is_neither_saved_nor_copied(
    api, pages, shop, orders, template, sql
):
    new = f"/p/shop/objects/{orders['id']}/rules/new/?template={template}"
    assert "idd" in errors(submit(pages, new, sql=sql.replace("amount", "idd"), alarm_number=0))

    submit(pages, new, sql=sql, alarm_number=0)
    (rule,) = api.list("rules/")
    shop.create({"id": "integer", "dt": "text"}, table="bare")
    bare = api.post("objects/", table="bare")["id"]
    assert "amount" in api.refusal("bulk/", action="copy", rules=[rule["id"]], objects=[bare])


def test_numbers_may_be_typed_as_pages_show_them(api, pages, orders):
    new = f"/p/shop/objects/{orders['id']}/rules/new/?template=outliers"
    entered = {"column": "amount", "test": "min", "max": "1,000.5"}

    for doubtful in ("0,500", "1,5", "lots"):
        assert "not a number" in errors(submit(pages, new, alarm_number=doubtful, **entered))
    submit(pages, new, alarm_number="50,000", **entered)

    (rule,) = api.list("rules/")
    assert (rule["alarm"], rule["max"]) == ("value > 50000", "1000.5")


def test_a_form_opened_before_the_columns_were_read_can_be_saved(api, pages, shop):
    (added,) = api.post("objects/add-tables/", tables=["orders"])
    new = f"/p/shop/objects/{added['id']}/rules/new/?template=nulls"
    early = shown(pages.get(new))
    work()

    pages.post(new, early | {"columns": "id, email"})

    assert [rule["columns"] for rule in api.list("rules/")] == [["id", "email"]]


def test_only_an_automatic_name_follows_an_edit(api, pages, add_rule):
    def name_after(rule, **changes):
        assert submit(pages, f"/p/shop/rules/{rule['id']}/edit/", **changes).status_code == 302
        return api.get(f"rules/{rule['id']}/")["name"]

    unique = {"template": "duplicates", "columns": ["id"]}
    automatic, chosen = add_rule("id unique 2", **unique), add_rule("no twins", **unique)

    assert name_after(automatic, strength="weak") == "id unique 2"
    assert name_after(automatic, columns=["email"]) == "email unique"
    assert name_after(chosen, columns=["amount"]) == "no twins"
    page = pages.get(f"/p/shop/rules/{automatic['id']}/edit/")
    assert shown(page)["suggested"] == ["email unique"]


def test_a_copy_keeps_its_partitions_offset_and_fixed_values(api, shop, add_rule):
    shop.create({"id": "integer", "ds": "text"}, [(1, "20260131")], "users")
    users = api.post("objects/", table="users")["id"]
    work()
    rule = add_rule(template="row_count", partition="dt=${yyyy-MM-dd-1}/id=1/amount=10")

    (copy,) = api.post("bulk/", action="copy", rules=[rule["id"]], objects=[users])["rules"]

    assert api.get(f"rules/{copy}/")["partition"] == "ds=${yyyyMMdd-1}/id=1"


@pytest.mark.parametrize(
    ("own", "theirs", "moved"),
    [
        ("dt=${yyyyMMdd-1}", "y=${yyyy}/m=${MM}/d=${dd+2}", "y=${yyyy}/m=${MM}/d=${dd-1}"),
        ("dt=${yyyyMMdd-1}/h=${HH}", "at=${yyyyMMddHH}", None),
    ],
)
def test_an_offset_moves_only_to_a_pattern_of_its_own_unit(own, theirs, moved):
    assert parse_partition(theirs).with_offsets(parse_partition(own).offsets) == moved
