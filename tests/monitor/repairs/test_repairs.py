"""A column or a table is renamed in the warehouse."""

from tests.support.alerts import BAD, GOOD
from tests.support.console import work
from tests.support.forms import errors, shown, submit


def run_all(api, orders, date):
    run = api.post("runs/", object=orders["id"], date=date)
    work()
    return [each["status"] for each in api.get(f"runs/{run['id']}/")["results"]]


def charted(pages, rule):
    return pages.get(f"/p/shop/rules/{rule['id']}/").context["chart"]["periods"]


def test_one_repair_moves_every_rule_with_its_history(api, pages, shop, orders, add_rule):
    rules = [
        add_rule("amount unique", template="duplicates", columns=["amount"]),
        add_rule("positive", template="row_condition", sql="amount > 0", filter="amount < 999"),
        add_rule("arrived", template="row_count"),
    ]
    run_all(api, orders, GOOD)
    shop.execute("ALTER TABLE orders RENAME COLUMN amount TO total")
    shop.execute("ALTER TABLE orders RENAME COLUMN dt TO day")
    assert run_all(api, orders, BAD) == ["error"] * 3
    url = f"/p/shop/objects/{orders['id']}/"
    assert "It seems to be <code>total</code> now" in pages.get(url).text
    api.post(f"objects/{orders['id']}/inspect/")
    work()

    assert "total &gt; 0" in submit(pages, f"{url}repair/", action="preview").text
    submit(pages, f"{url}repair/")
    work()

    unique, positive, _ = api.list("rules/")
    assert (unique["name"], unique["columns"]) == ("total unique", ["total"])
    assert (positive["sql"], positive["filter"]) == ("total > 0", "total < 999")
    assert [each["partition"] for each in api.list("partitions/")] == ["day=${yyyy-MM-dd}"]
    assert [charted(pages, rule) for rule in rules] == [[GOOD, BAD]] * 3
    assert api.list("incidents/?status=unresolved") == []
    assert "is gone" not in pages.get(url).text


def test_a_name_that_does_not_fit_changes_nothing(api, shop, orders, add_rule):
    rule = add_rule("fresh", template="outliers", column="amount", max=100)
    shop.execute("ALTER TABLE orders RENAME COLUMN amount TO total")
    shop.execute("ALTER TABLE orders ADD COLUMN photo blob")
    run_all(api, orders, GOOD)
    asked = {"object": orders["id"]}

    assert "would not work" in api.refusal("repairs/", columns={"amount": "photo"}, **asked)
    assert "no column 'nope'" in api.refusal("repairs/", columns={"amount": "nope"}, **asked)
    assert api.post("repairs/", dry_run=True, **asked)["columns"] == {"amount": "total"}

    assert api.get(f"rules/{rule['id']}/")["column"] == "amount"


def test_the_form_lists_the_columns_once_and_refuses_any_other(api, pages, shop, orders, add_rule):
    add_rule()
    add_rule("small", template="outliers", column="amount", max=100)
    shop.execute("ALTER TABLE orders RENAME COLUMN amount TO total")
    shop.execute("ALTER TABLE orders RENAME COLUMN email TO mail")
    run_all(api, orders, GOOD)
    url = f"/p/shop/objects/{orders['id']}/repair/"

    assert pages.get(url).text.count('<option value="total"') == 1
    assert errors(submit(pages, url, **{"column:amount": "totl"})) == (
        "The table has no column 'totl'."
    )
    submit(pages, url, **{"column:email": " ", "column:amount": "total "})

    filled, small = api.list("rules/")
    assert (filled["columns"], small["column"]) == (["email"], "total")


def test_a_rule_on_another_table_follows(api, shop, orders, add_rule):
    shop.create({"order_id": "integer"}, [1], "refunds")
    refunds = api.post("objects/", table="refunds")["id"]
    pairs = {"columns": {"order_id": "id"}, "against": {"table": "orders"}}
    rule = api.post("rules/", object=refunds, name="known", template="reference", **pairs)
    shop.execute("ALTER TABLE orders RENAME COLUMN id TO order_no")
    api.post(f"objects/{orders['id']}/inspect/")
    work()

    api.post("repairs/", object=orders["id"])

    assert api.run(rule)["status"] == "pass"


def test_a_table_that_is_gone_is_no_pass_and_can_be_followed(api, pages, shop, orders, add_rule):
    rule = add_rule("own", template="sql_metric", sql="SELECT max(id) FROM orders", alarm="value<0")
    run_all(api, orders, GOOD)
    shop.execute("ALTER TABLE orders RENAME TO sales")
    shop.create({"other": "text"}, table="orders_notes")
    api.post(f"objects/{orders['id']}/inspect/")
    work()
    assert "Cannot be read" in pages.get("/p/shop/objects/?status=failing").text
    url = f"/p/shop/objects/{orders['id']}/repair/"

    assert shown(pages.get(url))["table"] == ["main.sales"]
    submit(pages, url)

    assert run_all(api, orders, BAD) == ["pass"]
    assert charted(pages, rule) == [GOOD, BAD]
    assert "None failing" in pages.get("/p/shop/objects/").text


def test_a_form_that_offered_an_old_name_then_offers_the_new(pages, shop, orders):
    shop.execute("ALTER TABLE orders RENAME COLUMN amount TO total")
    new = f"/p/shop/objects/{orders['id']}/rules/new/?template=nulls"

    refused = submit(pages, new, columns=["amount"])

    assert errors(refused) == "The table has no column 'amount'."
    assert pages.post(new, shown(refused) | {"columns": ["total"]}).status_code == 302


def test_renaming_columns_lists_the_rules_that_it_would_break(api, orders, add_rule):
    add_rule()
    add_rule("arrived", template="row_count")

    preview = api.post("mappings/preview/", object=orders["id"], rename={"email": "mail"})

    assert preview["breaks"] == [{"column": "email", "rules": ["email filled"]}]
