import pytest

from monitor.models import Rule
from tests.support.forms import errors, shown, submit
from tests.support.rules import metric

STORED = [
    {"template": "row_count", "alarm": "VALUE=0 or abs(change_7d)>20", "partition": None},
    {"template": "nulls", "columns": ["dt", "EMAIL"], "null_values": ["a\nb", "", " x ", None]},
    {"template": "duplicates", "columns": ["email", "id"], "ignore_nulls": True, "suspended": True},
    {"template": "outliers", "column": "amount", "min": 0, "strict_min": True, "allow_empty": True},
    {"template": "outliers", "column": "email", "allowed_regex": "^<b>& $", "labels": {"a": "01"}},
    {
        "template": "field_metric",
        "column": "amount",
        "function": "avg",
        "alarm": "value<1 and value>0",
    },
    {
        "template": "row_condition",
        "sql": "amount > 0\nAND id > 0",
        "filter": "id\n> 1\n",
        "about": ["id"],
    },
    {"template": "reference", "columns": {"id": "id"}, "against": {"table": "orders"}},
    {"template": "continuity", "column": "dt", "from": "2026-01-01", "description": "One.\nTwo."},
    {"template": "schema", "owners": ["gone", "root"], "strength": "weak", "dimension": "shape"},
    {
        "template": "schema",
        "required": ["email", "id"],
        "forbidden": ["card no", "pii_*"],
        "types": {"id": "integer"},
        "ordered": True,
    },
    {"template": "nulls", "columns": ["email"], "warn": "PERCENT>1", "group_by": ["dt", "id"]},
    {"template": "nulls", "columns": ["email"], "warn": "percent > 1", "alarm": "value > 0"},
    {"template": "row_count", "warn": "dynamic", "sensitivity": "low"},
    {"template": "continuity", "column": "dt", "group_by": ["id"]},
    {"template": "outliers", "column": "email", "format": "uuid"},
    {"template": "outliers", "column": "email", "max_length": 0},
    {"template": "nulls", "columns": ["email"], "null_values": [""], "trim": True},
    metric("quantile", "amount", "diff_1d > 5", quantile="0.950", interpolate=False),
]


@pytest.fixture
def new(orders):
    return f"/p/shop/objects/{orders['id']}/rules/new/"


@pytest.mark.parametrize("keys", STORED, ids=lambda keys: keys["template"])
def test_saving_an_untouched_form_changes_nothing(pages, add_rule, keys):
    url = f"/p/shop/rules/{add_rule(**keys)['id']}/"
    before = Rule.objects.get().spec

    assert submit(pages, f"{url}edit/", action="save").url == url
    assert Rule.objects.get().spec == before
    assert pages.get(url).status_code == 200


def test_a_new_rule_names_itself_takes_the_partition_and_is_owned_by_its_maker(pages, new):
    for _ in range(2):
        submit(pages, f"{new}?template=duplicates", columns=["id"], action="save")

    first, second = Rule.objects.all()
    assert (first.name, second.name) == ("id unique", "id unique 2")
    assert (str(first.partition), first.owners) == ("dt=${yyyy-MM-dd}", ["root"])


def test_a_quantile_that_was_typed_goes_when_another_metric_is_chosen(pages, new):
    typed = {"column": "amount", "function": "sum", "quantile": "0.9", "alarm_number": "0"}
    submit(pages, f"{new}?template=field_metric", **typed)

    assert "quantile" not in Rule.objects.get().spec


def test_a_warning_is_added_beside_the_alarm_that_the_form_shows(pages, new):
    typed = {
        "warn_kind": "fixed",
        "warn_measure": "value",
        "warn_number": "1,000",
        "group_by": ["dt"],
    }
    submit(pages, f"{new}?template=nulls", columns=["email"], **typed)

    spec = Rule.objects.get().spec
    assert (spec["alarm"], spec["warn"], spec["group_by"]) == ("value > 0", "value > 1000", ["dt"])


def test_only_the_chosen_test_is_saved(pages, new):
    typed = {"column": "amount", "allowed": "1\r\n2", "test": "min", "max": "100", "name": "mine"}
    submit(pages, f"{new}?template=outliers", **typed)

    spec = Rule.objects.get().spec
    assert (spec["name"], spec["max"], "allowed" in spec) == ("mine", "100", False)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"test": "allowed_regex", "allowed_regex": "(a"}, "pattern"),
        ({"allowed": "x", "filter": "1; DROP TABLE orders"}, "one"),
        ({"allowed": "x", "alarm_number": "many"}, "not a number"),
        ({"allowed": "x", "date": "tomorrow", "action": "trial"}, "not a date"),
        ({"allowed": "x", "labels": "a: [b"}, "YAML"),
        ({"test": "min"}, "exactly one"),
    ],
)
def test_a_mistake_is_named_and_the_form_keeps_what_was_typed(pages, new, typed, cause):
    response = submit(pages, f"{new}?template=outliers", column="email", name="mine", **typed)

    assert cause in errors(response)
    kept = shown(response) | {"action": ["trial"]}
    assert all(kept[name] == [text] for name, text in {**typed, "name": "mine"}.items())
    assert not Rule.objects.exists()


def test_a_column_dropped_since_the_form_was_drawn_is_named(pages, new, shop):
    shop.execute("ALTER TABLE orders DROP COLUMN email")

    assert "no column 'email'" in errors(submit(pages, f"{new}?template=nulls", columns=["email"]))


def test_conditions_offer_only_what_fits_the_template(pages, new):
    def offers(template, measure):
        return f'value="{measure}"' in pages.get(f"{new}?template={template}").text

    assert [offers(each, "percent") for each in ("nulls", "row_count")] == [True, False]
    assert [offers(each, "change_7d") for each in ("row_count", "schema")] == [True, False]


def test_a_partition_is_checked_edited_and_kept_while_rules_use_it(api, pages, add_rule, orders):
    rule = add_rule()
    url = f"/p/shop/objects/{orders['id']}/partitions/{api.list('partitions/')[0]['id']}/"

    assert "no column 'day'" in errors(submit(pages, url, partition="day=${yyyyMMdd}"))
    assert "not a time pattern" in errors(submit(pages, url, partition="dt=${YYYY}"))
    submit(pages, url, partition="dt=${yyyy-MM-dd-1}")
    assert api.run(rule, "2026-01-31")["partition"] == "dt=2026-01-30"
    assert "Rules use this partition" in pages.post(f"{url}delete/", follow=True).text


def test_names_stay_text_on_pages(api, pages, add_rule, orders):
    rule = add_rule("<script>alert(1)</script>")
    run = api.run(rule)["run"]

    for path in ("", "rules/", f"rules/{rule['id']}/", f"runs/{run}/", f"objects/{orders['id']}/"):
        text = pages.get(f"/p/shop/{path}").text
        assert "&lt;script&gt;alert" in text
        assert "<script>alert" not in text


def test_a_field_inside_a_column_can_be_typed_and_survives_a_refusal(pages, new):
    typed = {"column": "email", "column_field": "email.host", "test": "allowed", "allowed": "x"}
    refused = submit(pages, f"{new}?template=outliers", **typed, alarm_number="many")
    assert 'name="column_field" value="host"' in refused.text

    submit(pages, f"{new}?template=nulls", columns=["id"], columns_fields="email.a b; email.c")
    assert Rule.objects.get().spec["columns"] == ["id", "email.a b", "email.c"]
    unknown = submit(pages, f"{new}?template=nulls", columns_fields="mail.host")
    assert "mail.host" in str(errors(unknown))
