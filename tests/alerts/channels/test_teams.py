import json

import pytest

from tests.support.alerts import BAD
from tests.support.console import work

MARKUP = "[click](http://x) **b** <at>all</at>"


def words(card):
    return [run["text"] for block in card["body"] for run in block["inlines"]]


def test_a_card_has_the_alarm_and_its_links_and_parses_no_name(api, add_rule, teams):
    api.run(add_rule(MARKUP, notify=["teams"]), BAD)

    (card,) = teams.cards
    headline, content, _link = words(card)
    assert headline == f"[shop] Alarm: {MARKUP} on main.orders"
    assert content.startswith("dt=2026-01-31: email is missing in 1 of 4 rows")
    assert {block["type"] for block in card["body"]} == {"RichTextBlock"}
    assert "#result-" in card["body"][-1]["inlines"][0]["selectAction"]["url"]
    assert [("/ack/" in each["url"]) for each in card["actions"]] == [True]
    assert teams.requests[0].path.endswith("sp=%2Ftriggers%2Fmanual%2Frun&sig=a-long-signature")


@pytest.mark.parametrize("letter", ["x", "规", '"', "x\n"])
def test_a_run_of_long_alarms_is_one_card_that_teams_can_post(api, orders, teams, letter):
    keys = {"template": "outliers", "column": "email", "allowed": [letter * 400] * 3}
    rules = [{"name": f"{n}{letter.strip() * 190}", **keys} for n in range(12)]
    entry = {"table": "orders", "notify": ["teams"], "rules": rules}
    api.post("apply/", content=json.dumps({"objects": [entry]}))
    api.post("runs/", object=api.list("rules/")[0]["object"], date=BAD)
    work()

    (card,) = teams.cards
    assert words(card)[0] == "[shop] 12 alarms on main.orders"
    assert [each["title"] for each in card["actions"]] == ["And 2 more", "Acknowledge"]


def test_a_burst_loses_no_card(api, add_rule, teams, after):
    names = [f"rule {number:02}" for number in range(28)]
    for rule in [add_rule(name, notify=["teams"]) for name in names]:
        api.post("runs/", object=rule["object"], rules=[rule["id"]], date=BAD)
    work()
    after(minutes=5)

    assert len(teams.cards) == 26
    assert [sum(name in str(card) for card in teams.cards) for name in names] == [1] * 28


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ((400, {"error": {"code": "WorkflowTriggerIsNotEnabled"}}), "retrying"),
        ((400, {"error": {"code": "TriggerInputSchemaMismatch"}}), "failed"),
        ((429, ""), "retrying"),
        ((200, "<html>Sign in</html>"), "retrying"),
        ((200, ""), "sent"),
    ],
)
def test_what_a_workflows_answer_means(api, add_rule, teams, answer, status):
    teams.respond_with(answer)
    api.run(add_rule(notify=["teams"]), BAD)

    assert api.list("deliveries/")[0]["status"] == status
