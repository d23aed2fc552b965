import pytest
import standardwebhooks

from tests.support.alerts import BAD, mend
from tests.support.console import work


@pytest.fixture
def plain(api, receiver):
    receiver.usually = (204, "")
    return api.post("channels/", name="plain", kind="json", url=receiver.url)


def test_it_needs_no_challenge_and_gets_a_signed_structured_alarm(
    api, add_rule, plain, receiver, incident
):
    assert receiver.requests == []
    rule = add_rule(notify=["plain"])
    api.run(rule, BAD)

    (request,) = receiver.requests
    body = standardwebhooks.Webhook(plain["signing_secret"]).verify(request.body, request.headers)
    site, number = "http://127.0.0.1:8000", incident()["id"]
    assert ("#result-" in body.pop("result_url"), "/ack/" in body.pop("ack_url")) == (True, True)
    assert body == {
        "id": request.headers["webhook-id"],
        "type": "alarm",
        "timestamp": "2026-02-01T06:30:00+00:00",
        "project": "shop",
        "name": "email filled",
        "target": "main.orders",
        "source": None,
        "title": "[shop] Alarm: email filled on main.orders",
        "text": "dt=2026-01-31: email is missing in 1 of 4 rows (25%). Alarms when value > 0. "
        "It blocks no task.",
        "owners": ["root"],
        "incident": {
            "id": number,
            "key": f"weir-{number}-1769927400",
            "url": f"{site}/p/shop/incidents/{number}/",
            "priority": "strong",
        },
        "failure": {
            "partition": "dt=2026-01-31",
            "value": "1",
            "alarms_when": "value > 0",
            "blocked": None,
        },
        "subject_url": f"{site}/p/shop/rules/{rule['id']}/",
    }


def test_only_a_channel_that_tracks_incidents_hears_of_an_ack(
    api, add_rule, plain, receiver, teams, incident, shop
):
    rule = add_rule(notify=["plain", "teams"])
    api.run(rule, BAD)
    incident("ack", minutes=5, reason="Reloading")
    work()
    mend(shop)
    api.run(rule, BAD)

    assert [each["type"] for each in receiver.messages] == ["alarm", "ack", "recovery"]
    assert receiver.messages[1]["text"].startswith("Acknowledged by root. Until")
    assert len({each["incident"]["key"] for each in receiver.messages}) == 1
    assert len(teams.cards) == 2


@pytest.mark.parametrize(
    ("answer", "status"),
    [((200, {"status": "queued"}), "sent"), (400, "retrying"), (302, "retrying"), (410, "failed")],
)
def test_only_the_status_code_counts(api, add_rule, plain, receiver, answer, status):
    receiver.respond_with(answer)
    api.run(add_rule(notify=["plain"]), BAD)

    assert api.list("deliveries/")[0]["status"] == status


def test_a_test_has_no_incident(api, plain, receiver):
    api.post(f"channels/{plain['id']}/test/")
    work()

    (body,) = receiver.messages
    assert (body["type"], body["incident"], body["failure"]) == ("test", None, None)
