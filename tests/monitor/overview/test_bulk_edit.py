import pytest

from monitor.models import MonitoredObject, Rule
from tests.support.forms import errors, shown

URL = "/p/shop/rules/bulk/"


@pytest.fixture
def two(add_rule):
    count = {"template": "row_count", "alarm": "dynamic", "sensitivity": "high", "retries": 5}
    return [add_rule(task="load", release_after_minutes=5), add_rule("count", **count)]


def answer(pages, action, url=URL, chosen=None, **changes):
    asked = pages.post(url, (chosen or {"all": "on"}) | {"action": action})
    return pages.post(url, shown(asked) | {"action": action} | changes)


def test_only_what_is_chosen_changes(api, pages, two):
    assert "Choose what to change" in errors(answer(pages, "edit"))

    answer(pages, "edit", strength="weak", alarm_number="")
    assert api.get(f"rules/{two[0]['id']}/") == two[0] | {"strength": "weak"}
    alarm = {"changes_alarm": "on", "alarm_operator": ">", "alarm_number": "1,000"}
    answer(pages, "edit", **alarm, changes_timing="on", runs="schedule", time="07:15")

    specs = [rule.spec for rule in Rule.objects.all()]
    assert {(s["alarm"], s["schedule"], s["strength"]) for s in specs} == {
        ("value > 1000", "15 7 * * *", "weak")
    }
    assert not {"task", "release_after_minutes", "sensitivity"} & {k for s in specs for k in s}
    assert Rule.objects.get(name="count").spec["retries"] == 5


def test_an_edit_that_does_not_fit_one_rule_changes_none(api, two):
    edit = {"action": "edit", "rules": [each["id"] for each in two]}

    assert "count: A row_count rule has no percent" in api.refusal(
        "bulk/", **edit, alarm="percent > 1"
    )
    assert "not both" in api.refusal("bulk/", **edit, task="load", schedule="0 1 * * *")
    assert "takes alarm" in api.refusal("bulk/", **edit)
    assert [api.get(f"rules/{each['id']}/") for each in two] == two

    api.post("bulk/", **edit, schedule=None)
    assert not Rule.objects.exclude(task=None)


def test_only_the_rules_that_were_shown_are_deleted(api, pages, project, two, add_rule):
    asked = pages.post(URL, {"all": "on", "action": "delete"})
    assert "Delete 2 rules?" in asked.text
    later = add_rule("later")

    pages.post(URL, shown(asked) | {"action": "delete"})

    assert [rule.name for rule in Rule.objects.all()] == ["later"]
    assert project.audit_entries.filter(subject=f"rule:{two[0]['id']}").count() == 2
    api.post("bulk/", action="delete", rules=[later["id"]])
    assert not Rule.objects.exists()
    answer(pages, "delete", "/p/shop/objects/bulk/")
    assert not MonitoredObject.objects.exists()
