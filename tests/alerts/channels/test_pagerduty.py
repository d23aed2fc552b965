"""An incident is one alert in PagerDuty. The clock starts at 06:30 UTC on 2026-02-01."""

import json
from datetime import datetime, timedelta

import pytest

from alerts.channels import outbound
from alerts.delivery import waiting
from alerts.incidents import actions
from alerts.models import Channel, Delivery, Incident
from tests.support.alerts import BAD, EMPTY, REPEAT, mend
from tests.support.console import work, work_on
from tests.support.providers import ROUTING_KEY

ACK = {"minutes": 30, "reason": "Reloading"}


@pytest.fixture
def paging(add_rule, pagerduty):
    return lambda *name, **keys: add_rule(*name, notify=["pager"], **keys)


def test_an_alert_is_triggered_acknowledged_and_resolved_with_its_incident(
    api, paging, pagerduty, shop, incident, after
):
    rule = paging(**REPEAT)
    api.run(rule, BAD)
    after(minutes=10)
    assert (pagerduty.actions, pagerduty.statuses) == (["trigger"] * 2, ["triggered"])

    incident("ack", **ACK)
    work()
    assert pagerduty.statuses == ["acknowledged"]

    mend(shop)
    api.run(rule, BAD)
    assert pagerduty.statuses == ["resolved"]

    shop.execute("UPDATE orders SET email = NULL")
    api.run(rule, BAD)
    assert pagerduty.statuses == ["resolved", "triggered"]
    assert len({each["dedup_key"] for each in pagerduty.alerts}) == 2


def test_an_alert_says_what_failed_and_links_to_weir(api, paging, pagerduty, incident):
    api.run(paging(), BAD)

    (alert,) = pagerduty.alerts
    details = alert["payload"].pop("custom_details")
    assert alert["payload"] == {
        "summary": "[shop] email filled on main.orders: dt=2026-01-31: email is missing in 1 of 4 "
        "rows (25%). Alarms when value > 0. It blocks no task.",
        "source": "main.orders",
        "severity": "error",
        "timestamp": "2026-02-01T06:30:00+00:00",
        "component": "email filled",
        "group": "shop",
    }
    assert (details["partition"], details["value"]) == ("dt=2026-01-31", "1")
    assert alert["client_url"].endswith(f"/incidents/{incident()['id']}/")
    result, ack = (each["href"] for each in alert["links"])
    assert ("#result-" in result, "/ack/" in ack) == (True, True)


def test_the_severity_follows_the_incidents_priority(api, paging, pagerduty, plug):
    weak = paging("weak", strength="weak")
    api.run(weak, BAD)
    paging("gated", task="load")
    api.post("tasks/load/gate/", 503, date=BAD, attempt="1")
    work()
    plug(False)
    api.run(paging("unreached", retries=0), BAD)

    severities = [each["payload"]["severity"] for each in pagerduty.alerts]
    assert severities == ["warning", "critical", "critical"]


@pytest.mark.parametrize("ending", ["dismiss", "suspend", "delete"])
def test_every_end_of_an_incident_resolves_its_alert(api, paging, pagerduty, incident, ending):
    rule = paging()
    api.run(rule, BAD)

    {
        "dismiss": lambda: incident("dismiss", reason="Known"),
        "suspend": lambda: api.patch(f"rules/{rule['id']}/", suspended=True),
        "delete": lambda: api.delete(f"rules/{rule['id']}/"),
    }[ending]()
    work()

    assert pagerduty.statuses == ["resolved"]


def test_an_alert_is_resolved_after_its_rule_has_left_the_channel(api, paging, pagerduty, shop):
    rule = paging()
    api.run(rule, BAD)
    api.patch(f"rules/{rule['id']}/", notify=[])
    mend(shop)
    api.run(rule, BAD)

    assert pagerduty.statuses == ["resolved"]


def test_a_trigger_whose_answer_was_lost_is_still_followed_up(
    api, paging, pagerduty, incident, shop
):
    rule, pagerduty.answers_to_lose = paging(), 1
    api.run(rule, BAD)
    incident("ack", **ACK)
    work()
    assert pagerduty.statuses == ["acknowledged"]

    mend(shop)
    api.run(rule, BAD)
    assert pagerduty.actions == ["trigger", "acknowledge", "resolve"]


def test_an_ack_does_not_overtake_a_trigger_that_is_on_its_way(
    api, paging, pagerduty, clock, monkeypatch, after
):
    post = outbound.post_json

    def acknowledge_meanwhile(url, body):
        monkeypatch.setattr(outbound, "post_json", post)
        actions.acknowledge(Incident.objects.get(), 30, "Reloading", "root", clock.now())
        work()
        return post(url, body)

    monkeypatch.setattr(outbound, "post_json", acknowledge_meanwhile)
    api.run(paging(), BAD)
    after(seconds=1)

    assert (pagerduty.actions, pagerduty.statuses) == (["trigger", "acknowledge"], ["acknowledged"])


def test_nothing_follows_an_alarm_that_never_left(api, paging, pagerduty, incident):
    rule = paging()
    work_on(api.post("runs/", object=rule["object"], date=BAD)["id"])
    incident("ack", **ACK)
    api.delete(f"rules/{rule['id']}/")
    work()

    assert pagerduty.actions == []


def test_an_ack_that_has_ended_is_not_sent_late(api, paging, pagerduty, incident, after):
    api.run(paging(), BAD)
    pagerduty.respond_with(503)
    incident("ack", **ACK)
    work()
    incident("end-ack")
    after(minutes=1)

    assert pagerduty.statuses == ["triggered"]


def test_an_ack_and_a_recovery_wait_for_no_alert_hours(api, paging, pagerduty, incident, shop, at):
    rule = paging(alert_hours="06:00-07:00")
    api.run(rule, BAD)
    at(1, 22)
    api.run(rule, EMPTY)  # Its alarm is held until the morning.
    assert [each["status"] for each in api.list("deliveries/")] == ["held", "sent"]

    incident("ack", **ACK)
    work()
    assert pagerduty.statuses == ["acknowledged"]
    incident("dismiss", reason="Known")
    work()
    assert pagerduty.statuses == ["resolved"]
    at(2, 6)
    assert pagerduty.actions == ["trigger", "acknowledge", "resolve"]


def test_nobody_is_paged_in_the_morning_for_what_ended_in_the_night(
    api, paging, pagerduty, shop, at
):
    rule = paging(alert_hours="09:00-18:00")
    api.run(rule, BAD)
    mend(shop)
    api.run(rule, BAD)
    at(1, 9)

    assert pagerduty.actions == []


def test_the_alarm_of_a_resolved_incident_cannot_be_sent_again(api, paging, pagerduty, incident):
    api.run(paging(), BAD)
    (alarm,) = api.list("deliveries/")
    incident("dismiss", reason="Known")

    assert "open it again" in api.refusal(f"deliveries/{alarm['id']}/send-again/")


def test_a_report_pages_nobody_and_a_failed_backfill_does(api, paging, pagerduty):
    rule = paging(allow_empty=True)
    api.post("ranges/", object=rule["object"], date="2026-01-29", until="2026-01-30")
    work()
    assert pagerduty.actions == []

    api.post("ranges/", object=rule["object"], date="2026-01-30", until=BAD)
    work()
    assert pagerduty.statuses == ["triggered"]


@pytest.mark.parametrize(
    ("answer", "wait_seconds"),
    [(429, 30), ((429, "", {"Retry-After": "7"}), 7), (500, 15), ((200, "<html>"), 15), (400, 0)],
)
def test_only_a_bad_request_is_given_up(api, paging, pagerduty, clock, after, answer, wait_seconds):
    pagerduty.respond_with(answer)
    api.run(paging(), BAD)

    (delivery,) = api.list("deliveries/")
    if not wait_seconds:
        assert delivery["status"] == "failed"
        return
    wait = datetime.fromisoformat(delivery["due_at"]) - clock.now()
    after(seconds=wait_seconds)
    assert (wait, pagerduty.statuses) == (timedelta(seconds=wait_seconds), ["triggered"])


def test_a_burst_of_long_alarms_keeps_within_the_limits(api, orders, pagerduty, after):
    keys = {"template": "outliers", "column": "email", "allowed": ["值" * 300]}
    rules = [{"name": f"{n}{'规' * 190}", **keys} for n in range(122)]
    entry = {"table": "orders", "notify": ["pager"], "rules": rules}
    api.post("apply/", content=json.dumps({"objects": [entry]}))
    api.post("runs/", object=api.list("rules/")[0]["object"], date=BAD)
    work()
    assert len(pagerduty.requests) == 120

    after(minutes=1)
    assert (len(pagerduty.requests), len(pagerduty.alerts)) == (122, 122)


def test_the_key_is_checked_kept_secret_and_sent_only_where_it_was_meant_for(api, pagerduty):
    path = f"channels/{pagerduty.channel['id']}/"
    refusal = api.refusal(path, "patch", routing_key="u+an-api-key")
    assert ("32 letters" in refusal, "an-api-key" in refusal) == (True, False)
    assert "Enter it again" in api.refusal(path, "patch", base_url="http://127.0.0.1:1")

    api.patch(path, base_url=f"{pagerduty.base_url}/v2/enqueue", routing_key=f" {ROUTING_KEY}\n")
    pagerduty.respond_with((400, f"No service has {ROUTING_KEY}"))
    for _ in range(2):
        api.post(f"{path}test/")
        work()

    assert [each["payload"]["severity"] for each in pagerduty.alerts] == ["info"]
    assert ROUTING_KEY not in str([api.list(each) for each in ("deliveries/", "channels/")])


@pytest.mark.parametrize(("channel", "alarms"), [("pager", 6), ("teams", 11)])
def test_a_backlog_waits_for_the_limit_without_each_message_being_taken_up_again(
    api, orders, pagerduty, teams, after, monkeypatch, channel, alarms
):
    kind = Channel.objects.get(name=channel).transport_class
    monkeypatch.setattr(kind, "rate_limits", [(1, 60)])
    monkeypatch.setattr(waiting, "_NOTICES_PER_DIGEST", 2)
    keys = {"template": "nulls", "columns": ["email"]}
    for n in range(alarms):
        rule = api.post("rules/", object=orders["id"], name=f"r{n}", notify=[channel], **keys)
        api.post("runs/", object=orders["id"], rules=[rule["id"]], date=BAD)
    work()
    for _ in range(5):
        after(minutes=1)

    assert set(Delivery.objects.values_list("status", flat=True)) == {"sent"}
    assert max(Delivery.objects.values_list("attempt", flat=True)) <= 3
