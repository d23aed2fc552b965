"""Finding rules and objects, and changing many at once."""

import pytest

from monitor.models import Rule, Run
from projects.web import paging
from tests.support.console import connect, work
from tests.support.forms import errors

BULK = "/p/shop/rules/bulk/"


@pytest.fixture
def three(api, add_rule):
    rules = [
        add_rule("count", template="row_count", schedule="0 6 * * *"),
        add_rule("email filled", strength="weak"),
        add_rule("amount filled", columns=["amount"], template="nulls", suspended=True),
    ]
    for day in ("2026-01-30", "2026-01-31"):
        api.post("runs/", object=rules[0]["object"], date=day)
    work()
    return [rule["id"] for rule in rules]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("q=ORDERS+fill&sort=name", ["amount filled", "email filled"]),
        ("status=failing", ["email filled"]),
        ("status=suspended", ["amount filled"]),
        ("template=nulls&strength=strong", ["amount filled"]),
        ("trigger=schedule", ["count"]),
        ("sort=status", ["email filled", "count", "amount filled"]),
        ("sort=-name", ["email filled", "count", "amount filled"]),
    ],
)
def test_the_page_and_the_api_take_the_same_query(api, pages, three, query, names):
    assert [rule["name"] for rule in api.list(f"rules/?{query}")] == names
    assert [rule.name for rule in pages.get(f"/p/shop/rules/?{query}").context["page"]] == names


def test_objects_are_filtered_and_sorted_by_how_their_rules_stand(api, shop, three):
    shop.create({"id": "integer"}, table="bare")
    api.post("objects/", table="bare")

    def names(query):
        return [each["name"] for each in api.list(f"objects/?{query}")]

    assert names("status=no_rules") == ["bare"]
    assert names("sort=status") == ["main.orders", "bare"]


def test_runs_are_filtered_by_how_they_ended(pages, orders, three):
    for path in ("/p/shop/runs/", f"/p/shop/objects/{orders['id']}/runs/"):
        alarmed = pages.get(f"{path}?status=alarm").context["page"]
        assert [run.date_label for run in alarmed] == ["2026-01-31"]
        assert "No run matches" in pages.get(f"{path}?status=queued").text


def test_the_grid_shows_each_periods_last_result_errors_included(api, pages, shop, orders, three):
    shop.execute("ALTER TABLE orders DROP COLUMN email")
    api.post("runs/", object=orders["id"], date="2026-01-30")
    work()

    (grid,) = pages.get(f"/p/shop/objects/{orders['id']}/").context["grids"]

    assert grid["periods"] == ["2026-01-30", "2026-01-31"]
    statuses = [[cell.status for cell in cells] for _, cells in grid["rows"]]
    assert statuses == [["pass", "pass"], ["error", "alarm"]]


def test_all_that_match_means_the_lists_own_query(pages, three):
    pages.post(f"{BULK}?strength=weak", {"action": "suspend", "all": "on"})
    assert (
        pages.post(f"{BULK}?strength=typo", {"action": "suspend", "all": "on"}).status_code == 404
    )
    pages.post(BULK, {"action": "resume", "ticked": [three[2]]})

    assert list(Rule.objects.values_list("suspended", flat=True)) == [False, True, False]


def test_all_that_match_leaves_out_a_row_that_was_unticked(pages, three):
    listed = ",".join(map(str, three[:2]))

    pages.post(BULK, {"action": "suspend", "all": "on", "listed": listed, "ticked": three[:1]})

    assert list(Rule.objects.values_list("suspended", flat=True)) == [True, False, True]


def test_ticked_objects_are_run_after_asking_for_the_date(pages, orders, three):
    asked = {"action": "run", "ticked": [orders["id"]]}
    before = Run.objects.count()
    assert "Run 3 rules" in pages.post("/p/shop/objects/bulk/", asked).text
    assert Run.objects.count() == before

    pages.post("/p/shop/objects/bulk/", asked | {"asked": "yes", "date": "2026-01-30"})

    assert (Run.objects.first().rule_ids, Run.objects.first().date) == (three[:2], "2026-01-30")


def test_channels_are_changed_for_many(api, three, receiver):
    api.post("channels/", name="hook", kind="webhook", url=receiver.url)

    api.post("bulk/", action="notify", rules=three[:2], notify=["hook"])
    api.post("bulk/", action="notify", rules=three[:1], notify=[])

    assert [rule.get("notify") for rule in api.list("rules/")] == [None, ["hook"], None]
    assert "none with the id 999" in api.refusal("bulk/", action="suspend", rules=[three[0], 999])


def test_a_copy_reads_its_own_tables_partition_and_a_misfit_copies_nothing(api, pages, shop, three):
    shop.create({"email": "text", "ds": "text"}, [("a", "20260131")], "users")
    users = api.post("objects/", table="users")["id"]
    shop.create({"id": "integer", "ds": "text"}, [(1, "20260131")], "plain")
    plain = api.post("objects/", table="plain")["id"]
    work()

    asked = {"action": "copy", "ticked": three[:2], "asked": "yes", "targets": [users, plain]}
    assert "'email filled' does not fit plain" in errors(pages.post(BULK, asked))
    assert Rule.objects.count() == 3

    made = api.post("bulk/", action="copy", rules=three[:2], objects=[users])["rules"]
    assert api.run(api.get(f"rules/{made[0]}/"))["partition"] == "ds=20260131"
    assert api.post("bulk/", action="copy", rules=three[:2], objects=[users])["rules"] == []


def test_a_long_list_is_not_counted_but_can_be_paged_to_its_end(api, three, monkeypatch):
    monkeypatch.setattr(paging, "MOST_COUNTED", 2)

    answers = [api.get(f"results/?page_size=1&page={number}") for number in (1, 4)]

    assert [(each["count"], bool(each["next"])) for each in answers] == [(None, True), (4, False)]


def test_the_overview_shows_a_block_until_a_later_attempt_opens(
    api, pages, add_rule, shop, settings
):
    settings.WEIR_GATE_HOLD_SECONDS = 0
    add_rule(task="load")

    def is_shown_after(attempt):
        api.post("tasks/load/gate/", 503, date="2026-01-31", attempt=attempt)
        work()
        return "Blocked tasks" in pages.get("/p/shop/").text

    assert is_shown_after("1")
    shop.execute("UPDATE orders SET email = 'mended'")
    assert not is_shown_after("2")


def test_running_many_asks_only_for_what_it_uses(pages, three):
    page = pages.post(BULK, {"action": "run", "ticked": three})

    assert list(page.context["form"].fields) == ["date"]


def test_a_table_named_without_its_schema_still_shows_its_source(api, project, shop, orders):
    connect(project, shop.url, "eu")

    api.post("apply/", content="objects: [{source: eu, table: orders}]")

    assert set(map(str, project.monitored.all())) == {"main.orders (default)", "orders (eu)"}
