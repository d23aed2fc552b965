"""The morning after: what to fix first, and one action for one cause."""

import html
import re
import sqlite3
from contextlib import closing

import pytest

from alerts.models import Silence
from alerts.triage import grouping
from tests.support.alerts import BAD, mend
from tests.support.console import connect, member, work
from tests.support.forms import shown, submit

INBOX = "/p/shop/incidents/"


def lines(page):
    return [[each.name for each in group.shown] for group in page.context["groups"]]


def link(page, words):
    return html.unescape(re.search(rf'href="([^"]+)">{words}', page.text)[1])


@pytest.fixture
def replica(api, project, tmp_path):
    """Another source, which has a table `orders` too. Gives that table's rule."""
    with closing(sqlite3.connect(tmp_path / "replica.db")) as database:
        database.execute("CREATE TABLE orders (id integer)")
    connect(project, f"sqlite:///{tmp_path}/replica.db", "replica")
    (added,) = api.post("objects/add-tables/", source="replica", tables=["orders"])
    return api.post("rules/", object=added["id"], name="any", template="row_count")


@pytest.fixture
def three(api, add_rule):
    rules = [add_rule(name, strength="weak") for name in "abc"]
    api.post("runs/", object=rules[0]["object"], date=BAD)
    work()
    return rules


def test_lists_begin_with_what_to_fix_first(api, pages, add_rule, replica, settings, tmp_path):
    settings.WEIR_GATE_HOLD_SECONDS = 0
    (tmp_path / "replica.db").unlink()
    api.run(replica)
    add_rule("gated", template="row_count", task="load")
    api.post("tasks/load/gate/", 503, date="2026-01-01", attempt="1")
    work()
    for day, name in enumerate(["strong", "weak", "acked"], 2):
        strength = "weak" if name == "weak" else "strong"
        api.run(add_rule(name, template="row_count", strength=strength), f"2026-01-0{day}")
    api.post(f"incidents/{api.list('incidents/')[0]['id']}/ack/", minutes=5, reason="on it")

    expected = [["source down"], ["gated"], ["strong"], ["weak"], ["acked"]]
    assert lines(pages.get(INBOX)) == lines(pages.get("/p/shop/")) == expected
    assert lines(pages.get(f"{INBOX}?priority=blocking")) == [["gated"]]
    assert [each["target"] for each in api.list("incidents/?priority=down")] == ["replica"]
    assert not pages.get("/p/shop/").context["errors"]

    api.post(f"instances/{api.list('instances/')[0]['id']}/waive/", reason="a holiday")
    assert api.list("incidents/?priority=blocking") == []
    for path in ("", "tasks/", "tasks/instances/?status=waived"):
        page = pages.get(f"/p/shop/{path}").text
        assert "Waived: gated" in page
        assert "Blocked by" not in page


def test_a_priority_follows_its_rules_strength(api, three):
    api.patch(f"rules/{three[0]['id']}/", strength="strong")

    assert [each["name"] for each in api.list("incidents/?priority=strong")] == ["a"]


def test_one_table_and_period_take_one_ack_owner_and_silence(api, pages, project, add_rule, three):
    member(project, "editor")
    api.run(add_rule("other day", template="row_count", strength="weak"), "2026-01-01")
    listed = f"{INBOX}?priority=weak"
    page = pages.get(listed)
    assert lines(page) == [["other day"], ["c", "b", "a"]]

    assert submit(pages, link(page, "Assign…"), owner="editor")["Location"] == listed
    assert submit(pages, link(page, "Silence…"), reason="reloading")["Location"] == listed
    assert submit(pages, link(page, "ACK…"), reason="reloading")["Location"] == listed

    states = [(each["owner"], each["status"]) for each in api.list("incidents/")]
    assert states == [("root", "open"), *[("editor", "acknowledged")] * 3]
    silenced = Silence.objects.filter(is_ack=False).values_list("subject", flat=True)
    assert set(silenced) == {f"rule:{rule['id']}" for rule in three}


def test_what_is_silenced_comes_last(api, pages, three, orders, replica):
    api.run(replica)
    assert lines(pages.get(INBOX))[0] == ["any"]

    api.post("silences/", source="replica", reason="moving", ends_at="2026-03-01T00:00")

    assert lines(pages.get(INBOX))[-1] == ["any"]


def test_a_list_that_is_cut_links_to_the_rest(pages, three, monkeypatch):
    monkeypatch.setattr(grouping, "MEMBERS_SHOWN", 2)

    rest = pages.get(link(pages.get("/p/shop/"), "And 1 more"))

    assert lines(rest) == [["c"], ["b"], ["a"]]


def test_the_overview_counts_the_blocks_that_it_leaves_out(api, pages, add_rule, settings):
    settings.WEIR_GATE_HOLD_SECONDS = 0
    add_rule(template="row_count", task="load")
    for day in range(10, 20):
        api.post("tasks/load/gate/", 503, date=f"2026-01-{day}", attempt="1")
    work()

    rest = pages.get(link(pages.get("/p/shop/"), "8 of 10 are shown"))

    assert len(rest.context["page"]) == 10


def test_tables_of_one_name_are_told_apart_by_their_source(
    api, pages, orders, replica, hook, receiver
):
    api.run(api.patch(f"rules/{replica['id']}/", notify=["hook"]))

    for path in ("", "incidents/", "rules/", "runs/", "incidents/silences/new/"):
        assert "main.orders (replica)" in pages.get(f"/p/shop/{path}").text
    assert receiver.messages[0]["target"] == "main.orders"

    api.delete(f"objects/{orders['id']}/")
    assert "(replica)" not in pages.get("/p/shop/rules/").text


def test_a_run_without_a_date_shows_the_date_that_it_read(api, pages, add_rule):
    run = api.run(add_rule())["run"]

    for path in ("", "runs/", f"runs/{run}/"):
        page = pages.get(f"/p/shop/{path}").text
        assert f">{BAD}<" in page
        assert "Last complete" not in page


def test_check_now_resolves_what_was_mended(api, pages, shop, add_rule, incident):
    api.run(add_rule(), BAD)
    incident("ack", minutes=5, reason="reloading")
    mend(shop)

    assert "/runs/" in pages.post(f"{INBOX}{incident()['id']}/check/")["Location"]
    work()

    assert incident()["status"] == "resolved"
    incident("check", 400)


def test_a_refused_link_keeps_what_was_unticked(api, client, add_rule, hook, receiver):
    rules = [add_rule(name, notify=["hook"]) for name in "ab"]
    api.post("runs/", object=rules[0]["object"], date=BAD)
    work()
    path = re.search(r"/ack/\S+", receiver.messages[0]["content"])[0]
    one = shown(client.get(path))["incident"][:1]

    assert shown(submit(client, path, incident=one, reason=""))["incident"] == one


def test_the_way_back_stays_on_this_site(pages, three):
    answer = pages.post(f"{INBOX}ack/?next=//elsewhere.example/")

    assert answer["Location"] == INBOX
