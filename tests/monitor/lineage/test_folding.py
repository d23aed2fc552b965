"""One late table is one line and one message, and every alarm is still in them."""

import html
import json
import re

import pytest

from alerts.models import Incident, Item
from alerts.triage.folding import Folding
from monitor.models import Run
from tests.support.alerts import BAD, mend
from tests.support.console import work, work_on
from tests.support.forms import shown

INBOX = "/p/shop/incidents/"
# Those downstream come first, so that no order of ids can stand in for lineage.
TABLES = ["daily", "large", "clean", "orders"]
MAIL = {"recipients": ["root"]}

pytestmark = pytest.mark.usefixtures("views")


@pytest.fixture
def run(api, clock):
    def all_at_once(ids, *tables, date=BAD):
        for table in tables or TABLES:
            api.post("runs/", object=ids[table], date=date)
        work()
        clock.advance(seconds=3)
        work()

    return all_at_once


def lines(pages, query=""):
    return [
        ([each.target for each in group.own], sorted(each.target for each in group.folded))
        for group in pages.get(INBOX + query).context["groups"]
    ]


def text(mail):
    return mail.get_body(["plain"]).get_content()


def by_target(api):
    return {each["target"]: each for each in api.list("incidents/?status=unresolved")}


def test_lists_lead_with_the_table_furthest_upstream(api, pages, monitor, run):
    run(monitor(*TABLES))
    incidents = by_target(api)
    first = incidents.pop("orders")

    assert lines(pages) == [(["orders"], ["clean", "daily", "large"])]
    assert "orders filled · <strong>3 more downstream" in pages.get("/p/shop/").text
    assert (first["upstream"], {each["upstream"] for each in incidents.values()}) == (
        None,
        {first["id"]},
    )
    assert "orders filled on orders</a>" in pages.get(f"{INBOX}{incidents['daily']['id']}/").text
    assert lines(pages, "?q=daily") == [(["daily"], [])]
    assert "orders filled on orders</a>" in pages.get(f"{INBOX}?q=daily").text


def test_a_message_reads_only_the_failures_of_its_tables_and_those_above(monitor, run):
    run(monitor(*TABLES))
    incidents = {each.target: each for each in Incident.objects.all()}

    folding = Folding(incidents["clean"].project, alarms=[incidents["clean"]])

    assert folding.lead_id(incidents["clean"]) == incidents["orders"].pk
    assert folding.heads == {incidents["clean"].cause: incidents["orders"].cause}


def test_what_still_fails_unfolds_when_the_table_above_recovers(api, pages, shop, monitor, run):
    ids = monitor(*TABLES)
    run(ids)
    mend(shop)

    run(ids, "orders")
    assert lines(pages) == [(["clean"], ["daily", "large"])]
    run(ids, "clean")
    assert sorted(lines(pages)) == [(["daily"], []), (["large"], [])]


def test_another_period_is_not_folded_but_an_hour_of_the_same_day_is(pages, shop, monitor, run):
    shop.execute(
        "ALTER TABLE orders ADD COLUMN hr text", "UPDATE orders SET email = NULL, hr = '13'"
    )
    monitor("daily", "large")
    ids = monitor("orders", partition="dt=${yyyy-MM-dd}/hr=${HH}")
    run(ids, "orders", date=f"{BAD}T13:00")
    run(ids, "daily")
    run(ids, "large", date="2026-01-30")

    assert sorted(lines(pages)) == [(["large"], []), (["orders"], ["daily"])]


def test_a_dbt_source_that_is_late_leads_even_if_its_freshness_needs_a_query(
    api, pages, monitor, manifest, run
):
    written = json.loads(manifest(orders=""))
    late = {"resource_type": "source", "source_name": "raw", "loaded_at_field": "dt || ' 00:00:00'"}
    late["freshness"] = {"error_after": {"count": 1, "period": "hour"}}
    written["nodes"]["model.shop.orders"] |= late | {"relation_name": "main.orders"}
    api.post("apply/", content=json.dumps(written))
    run(monitor("daily"), "daily", "raw.orders loaded at")

    assert lines(pages) == [(["raw.orders loaded at"], ["daily"])]


def test_tables_that_feed_each_other_are_all_listed(api, pages, monitor, manifest, run):
    ids = monitor(*TABLES)
    api.post("apply/", content=manifest(orders="daily", daily=""))
    run(ids)

    assert sorted(name for line in lines(pages) for part in line for name in part) == sorted(TABLES)


def test_a_folded_block_keeps_its_place_its_message_and_its_gate(
    api, pages, monitor, run, mailbox, settings, clock
):
    settings.WEIR_GATE_HOLD_SECONDS = 0
    monitor("daily", task="publish", **MAIL)
    ids = monitor("orders", strength="weak")
    run(ids, "orders")
    waiting = api.post("runs/", object=ids["orders"], date=BAD)
    Run.objects.filter(pk=waiting["id"]).update(due_at="2027-01-01T00:00Z")
    api.post("tasks/publish/gate/", 503, date=BAD, attempt="1")
    work()
    api.post("tasks/publish/gate/", 409, date=BAD, attempt="1")
    clock.advance(seconds=15)
    work()

    (mail,) = mailbox.messages
    assert mail["subject"] == "[shop] Alarm: daily filled on daily, downstream of orders"
    assert "\nUpstream, orders filled on orders fails for the same period. dt=" in text(mail)
    (group,) = pages.get(INBOX).context["groups"]
    assert (group.first.target, group.most_urgent.priority_name) == ("orders", "blocking")

    link = re.search(r'href="([^"]+cause=[^"]+)">ACK', pages.get(INBOX).text)[1]
    form = pages.get(html.unescape(link))
    pages.post(html.unescape(link), shown(form) | {"reason": "Reloading."})
    assert {each["status"] for each in by_target(api).values()} == {"acknowledged"}
    api.post("tasks/publish/gate/", 409, date=BAD, attempt="1")


def test_the_alarms_of_one_gate_share_a_message(api, monitor, mailbox, settings, clock):
    settings.WEIR_GATE_HOLD_SECONDS = 0
    monitor(*TABLES, task="publish", **MAIL)
    api.post("tasks/publish/gate/", 503, date=BAD, attempt="1")
    work()
    clock.advance(seconds=3)
    work()

    (mail,) = mailbox.messages
    assert mail["subject"] == "[shop] Alarm: orders filled on orders, and 3 more downstream"
    assert text(mail).count("It has blocked the task publish") == 4


def test_alarms_of_one_round_share_a_message_that_says_what_is_affected(
    api, pages, shop, monitor, manifest, run, mailbox, hook, receiver
):
    ids = monitor(*TABLES, notify=[hook], **MAIL)
    report = {"revenue": {"type": "dashboard", "depends_on": "daily"}}
    api.post("apply/", content=manifest(report, daily=""))
    run(ids)

    (mail,) = mailbox.messages
    assert mail["subject"] == "[shop] Alarm: orders filled on orders, and 3 more downstream"
    assert re.findall(r"(\w+) filled on \w+( \(downstream\))?\r?\n", text(mail)) == [
        ("orders", ""),
        *((name, " (downstream)") for name in TABLES[:3]),
    ]
    assert "Affected downstream: revenue (dashboard), main.clean, main.daily, " in text(mail)
    assert [each["target"] for each in receiver.messages] == TABLES

    pk = by_target(api)["orders"]["id"]
    affected = [each["name"] for each in api.list(f"incidents/{pk}/downstream/")]
    assert affected == ["revenue", "main.clean", "main.daily", "main.large"]
    assert "revenue" in pages.get(f"{INBOX}{pk}/").text

    mend(shop)
    run(ids)
    assert sum("Recovery" in each["subject"] for each in mailbox.messages) == 4
    assert not Item.objects.exclude(withheld="").exists()


def test_an_alarm_waits_a_minute_at_most_and_only_for_related_tables(
    api, shop, monitor, mailbox, clock
):
    shop.execute("CREATE TABLE apart AS SELECT * FROM orders")
    ids = monitor("orders", "daily", "apart", **MAIL)
    slow = api.post("runs/", object=ids["daily"], date=BAD)
    Run.objects.filter(pk=slow["id"]).update(due_at="2027-01-01T00:00Z")
    for table in ("orders", "apart"):
        work_on(api.post("runs/", object=ids[table], date=BAD)["id"])

    subjects = []
    for seconds in (0, 59, 1):
        clock.advance(seconds=seconds)
        work()
        subjects.append([each["subject"].rpartition(" ")[2] for each in mailbox.messages])
    assert subjects == [["apart"], ["apart"], ["apart", "orders"]]


def test_a_silence_upstream_stops_no_alarm_below(api, monitor, run, mailbox):
    ids = monitor("orders", "daily", **MAIL)
    api.post("silences/", object=ids["orders"], ends_at="2026-03-01T00:00Z", reason="Known.")
    run(ids, "orders", "daily")

    assert [each["subject"] for each in mailbox.messages] == [
        "[shop] Alarm: daily filled on daily, downstream of orders"
    ]
