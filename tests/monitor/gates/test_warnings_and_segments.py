"""Warnings and segments on the server: gates, incidents, history, and who sees segments' names."""

import json

import pytest

from checks.run.result_rows import log_lines
from monitor.after_run.results_export import rows_of
from monitor.models import Result, Run
from tests.support.console import Api, member, signed_in, work

WARNED = {"warn": "percent > 10%", "alarm": "percent > 30%", "task": "load"}
BY_EMAIL = {"template": "row_count", "group_by": ["email"]}


def emails(shop, *names):
    """The rows of 2026-01-31."""
    shop.execute("DELETE FROM orders WHERE dt = '2026-01-31'")
    for name in names:
        shop.execute(f"INSERT INTO orders VALUES (1, '{name}', 1, '2026-01-31')")


def test_a_warning_alerts_and_opens_the_gate_and_an_alarm_then_alerts_again(
    api, pages, add_rule, shop, checked, hook, receiver
):
    rule = add_rule(notify=[hook], **WARNED)

    opened = checked(200)

    assert [(each["status"], each["blocks"]) for each in opened["rules"]] == [("alarm", False)]
    assert "Warnings: email filled" in opened["message"]
    assert "Warns when percent > 10%" in receiver.messages[0]["content"]
    assert (api.list("runs/")[0]["score"], api.list("results/")[0]["is_warning"]) == (0, True)
    assert rows_of(Run.objects.first())[0]["rule_strength"] == "weak"
    assert pages.get(f"/p/shop/rules/{rule['id']}/").context["chart"]["limits"] == [30, 10]

    api.post(f"incidents/{api.list('incidents/')[0]['id']}/ack/", minutes=60, reason="Known.")
    shop.execute("UPDATE orders SET email = NULL")
    api.run(rule, "2026-01-31")
    work()
    assert "Alarms when percent > 30%" in receiver.messages[1]["content"]
    checked(409, attempt="2")


def test_a_warning_on_an_incremental_span_hides_no_alarm_on_the_gates_day(
    api, add_rule, shop, orders, checked
):
    api.patch(f"objects/{orders['id']}/", incremental={"column": "dt"})
    add_rule(partition=None, **WARNED | {"alarm": "percent > 20%"})
    assert "In 2026-01-31 alone" in checked(409)["rules"][0]["message"]


def test_a_waiver_covers_the_same_segments_and_no_other(api, add_rule, shop, checked):
    add_rule(alarm="value > 1", task="load", **BY_EMAIL)
    emails(shop, "a", "a", "b")
    api.post(f"instances/{checked(409)['id']}/waive/", reason="Known")

    emails(shop, "a", "b", "b")
    checked(409, attempt="other")
    emails(shop, "a", "a", "a")
    checked(409, attempt="worse")
    emails(shop, "a", "a", "b", "c")
    checked(200, attempt="same")


def test_stored_segments_are_the_history_of_a_table_that_keeps_no_past(api, add_rule, shop):
    rule = add_rule(partition=None, **BY_EMAIL)
    assert api.run(rule, "2026-01-30")["status"] == "pass"
    shop.execute("DELETE FROM orders WHERE email IS NULL")

    result = api.run(rule, "2026-01-31")

    assert [each["segment"] for each in result["details"]["segments"]] == [{"email": None}]


@pytest.mark.parametrize("is_allowed", [False, True])
def test_viewers_never_see_a_segments_name_and_alerts_only_if_allowed(
    api, pages, project, add_rule, shop, checked, hook, receiver, is_allowed
):
    api.patch("", row_contents_in_alerts=is_allowed)
    rule = add_rule(alarm="value > 1", task="load", notify=[hook], **BY_EMAIL)
    emails(shop, "<i>planted", "<i>planted")

    blocked = checked(409)

    run, incident = Result.objects.get().run, api.list("incidents/")[0]
    assert "<code>&lt;i&gt;planted</code>" in pages.get(run.get_absolute_url()).text
    assert ("planted" in json.dumps(receiver.messages[0])) == is_allowed
    viewer = member(project, "viewer")
    lists = ["results", "runs", f"runs/{run.pk}", "instances", "deliveries", "rules", "incidents"]
    places = [f"runs/{run.pk}", f"rules/{rule['id']}", f"objects/{rule['object']}", "incidents"]
    places += [f"incidents/{incident['id']}", f"tasks/instances/{blocked['id']}", "."]
    seen = [
        *(Api(viewer).get(f"{path}/") for path in [*lists, f"incidents/{incident['id']}"]),
        *(signed_in(viewer).get(f"/p/shop/{path}/".replace("./", "")).text for path in places),
        blocked,
        rows_of(run),
        list(log_lines(rows_of(run))),
    ]
    assert "email=«…»" in seen[0]["results"][0]["message"]
    assert "planted" not in str(seen)
