"""`hook` is the first list and `pager` the second. The clock starts at 06:30 UTC on 2026-02-01."""

import json

import pytest

from projects.models import AuditEntry, User
from tests.support.alerts import BAD, EMPTY, REPEAT, fields, mend
from tests.support.console import work
from tests.support.receivers import listening

ESCALATE = {"escalate_to": ["pager"], "escalate_after_minutes": 20}


@pytest.fixture
def escalating(failing, pagerduty):
    return lambda *name, **keys: failing(*name, **ESCALATE | keys)


@pytest.fixture
def paged(after, pagerduty):
    """Lets so many minutes pass, and gives the states of PagerDuty's alerts."""

    def wait(minutes):
        after(minutes=minutes)
        return pagerduty.statuses

    return wait


def test_an_incident_that_nobody_acknowledges_goes_on_once_and_its_end_follows(
    api, escalating, pagerduty, paged, incident, shop, received, pages
):
    rule = escalating()
    api.run(rule, BAD)
    assert (received(), incident()["escalate_at"]) == (["alarm"], "2026-02-01T06:50:00Z")
    assert b"to pager, unless" in pages.get(f"/p/shop/incidents/{incident()['id']}/").content

    assert [paged(19), paged(1), paged(600)] == [[], ["triggered"], ["triggered"]]
    (event,) = pagerduty.messages
    assert "acknowledged this in 20 min. dt=2026-01-31: email is" in event["payload"]["summary"]
    assert event["payload"]["custom_details"]["value"] == "1"
    assert [incident("timeline")[0][key] for key in ("kind", "text")] == ["escalated", "To pager."]
    assert AuditEntry.objects.get(action="escalated").name == "email filled on main.orders"

    mend(shop)
    api.run(rule, BAD)
    assert (received(), pagerduty.statuses) == (["notice"], ["resolved"])


@pytest.mark.parametrize("action", ["ack", "dismiss", "pass", "suspend", "unset"])
def test_one_that_is_dealt_with_in_time_does_not(api, escalating, paged, incident, shop, action):
    rule = escalating()
    api.run(rule, BAD)
    paged(19)
    {
        "ack": lambda: incident("ack", minutes=1, reason="Looking"),
        "dismiss": lambda: incident("dismiss", reason="Known"),
        "pass": lambda: (mend(shop), api.run(rule, BAD)),
        "suspend": lambda: api.patch(f"rules/{rule['id']}/", suspended=True),
        "unset": lambda: api.patch(f"rules/{rule['id']}/", escalate_to=[]),
    }[action]()

    assert (incident()["escalate_at"], paged(5), paged(600)) == (None, [], [])


def test_repeats_do_not_put_it_off_and_then_reach_both_lists(api, escalating, pagerduty, after):
    api.run(escalating(**REPEAT, escalate_after_minutes=15), BAD)

    assert [after(minutes=10), after(minutes=5)] == [["alarm"] * 2, []]
    assert pagerduty.actions == ["trigger"]
    assert (after(minutes=5), pagerduty.actions) == (["alarm"], ["trigger"] * 2)


def test_an_alarm_after_an_ack_has_run_out_starts_another_wait(api, escalating, paged, incident):
    api.run(escalating(**REPEAT), BAD)
    incident("ack", minutes=60, reason="Looking")

    assert [paged(60), paged(19), paged(1)] == [[], [], ["triggered"]]


def test_so_does_ending_an_ack_by_hand(api, escalating, paged, incident):
    api.run(escalating(), BAD)
    incident("ack", minutes=600, reason="Looking")
    paged(60)
    incident("end-ack")

    assert [paged(19), paged(1)] == [[], ["triggered"]]


def test_a_block_during_an_ack_does_not_escalate(api, escalating, paged, incident):
    api.run(escalating(task="load"), BAD)
    incident("ack", minutes=60, reason="Looking")
    api.post("tasks/load/gate/", 503, date=BAD, attempt="1")
    work()

    assert [paged(20), paged(600)] == [[], []]


@pytest.mark.parametrize("ends_early", [False, True])
def test_a_silence_puts_it_off_until_a_whole_wait_after_its_end(api, escalating, paged, ends_early):
    rule = escalating()
    api.run(rule, BAD)
    end = "2026-03-01T00:00Z" if ends_early else "2026-02-01T08:30Z"
    silence = api.post("silences/", rule=rule["id"], ends_at=end, reason="Moving")
    assert [paged(20), paged(100)] == [[], []]
    if ends_early:
        api.post(f"silences/{silence['id']}/end/")

    assert [paged(19), paged(1)] == [[], ["triggered"]]


@pytest.mark.parametrize(
    ("hours", "due"), [("09:00-18:00", (1, 9, 20)), ("06:00-06:40", (2, 6, 0))]
)
def test_it_keeps_to_the_alert_hours(api, escalating, pagerduty, at, paged, hours, due):
    api.run(escalating(alert_hours=hours), BAD)
    paged(20)
    at(due[0], *divmod(due[1] * 60 + due[2] - 1, 60))

    assert [pagerduty.statuses, paged(1)] == [[], ["triggered"]]


def test_it_needs_no_first_list_and_tells_of_what_still_fails(
    api, escalating, pagerduty, paged, shop
):
    rule = escalating(notify=[])
    api.run(rule, BAD)
    api.run(rule, EMPTY)
    mend(shop)
    api.run(rule, BAD)

    assert paged(20) == ["triggered"]
    assert "dt=2026-01-29" in pagerduty.alerts[0]["payload"]["summary"]


def test_it_follows_an_edit_of_the_rule(api, failing, pagerduty, paged):
    rule = failing()
    api.run(rule, BAD)
    paged(60)
    api.patch(f"rules/{rule['id']}/", **ESCALATE)
    paged(10)
    api.patch(f"rules/{rule['id']}/", escalate_after_minutes=40)

    assert [paged(39), paged(1)] == [[], ["triggered"]]


def test_a_source_that_is_down_escalates_once_to_the_lists_of_all_its_rules(
    api, escalating, teams, paged, plug
):
    slow = escalating("slow", escalate_to=["teams"], escalate_after_minutes=90, retries=0)
    escalating("quick", retries=0)
    plug(False)
    api.post("runs/", object=slow["object"], date=BAD)
    work()

    assert [paged(10), paged(9), paged(1), paged(90)] == [[], [], ["triggered"], ["triggered"]]
    assert len(teams.cards) == 1
    plug(True)
    paged(10)
    assert paged(1)[0] == "resolved"


def test_incidents_that_escalate_together_share_a_message_and_an_sms_reaches_recipients(
    api, failing, after, mailbox
):
    User.objects.update(phone="+14155550199")
    twilio = {"account_sid": "AC" + "0" * 32, "auth_token": "hush", "sender": "+15005550006"}
    with listening() as provider:
        provider.usually = (201, {"sid": "SM1"})
        api.post("channels/", name="sms", kind="twilio", base_url=provider.url, **twilio)
        for name in "ab":
            rule = failing(name, escalate_to=["sms"], recipients=["root"])
        api.post("runs/", object=rule["object"], date=BAD)
        work()
        assert provider.requests == []
        after(minutes=30)

    (sms,) = (fields(each.body.decode()) for each in provider.requests)
    assert (sms["To"], "2 alarms" in sms["Body"]) == ("+14155550199", True)
    assert len(mailbox.messages) == 1


def test_the_second_list_follows_a_channels_rename_and_deletion(api, escalating, pagerduty, paged):
    rule, path = escalating(), f"channels/{pagerduty.channel['id']}/"
    api.run(rule, BAD)

    api.patch(path, name="on call")
    assert api.get(f"rules/{rule['id']}/")["escalate_to"] == ["on call"]
    assert paged(20) == ["triggered"]

    api.delete(path)
    assert not api.get(f"rules/{rule['id']}/").get("escalate_to")


def test_a_file_passes_it_on_to_rules_and_names_only_channels_that_exist(api, orders, pagerduty):
    def file(*names):
        rules = [{"name": "arrived", "template": "row_count"}]
        return json.dumps({"objects": [{"table": "orders", "escalate_to": names, "rules": rules}]})

    refusal = api.refusal("apply/", content=file("pagr"), dry_run=True)
    assert ("no channel 'pagr'" in refusal, "'pager'" in refusal) == (True, True)

    api.post("apply/", content=file("pager", "pager"))
    assert api.list("rules/")[0]["escalate_to"] == ["pager"]
