"""Who hears what of watched tables, and when."""

import json

import pytest

from tests.support.console import Api, member, signed_in, tick, work, work_once
from tests.support.urls import path_of, patterns
from tests.support.watching import found

UNUSUAL = found("rows", invariant=False)
ALL = [f"t{number}" for number in range(1, 8)]


def heard(receiver):
    return [(each["rule_name"], each["target"]) for each in receiver.messages]


def test_a_broken_invariant_alerts_at_once_and_recovers_with_the_next_day(
    api, detector, start_watch, next_morning, receiver
):
    detector.findings["t1"] = [found()]
    start_watch()
    assert heard(receiver) == [("watch", "main.t1")]
    assert "nulls in email in one segment." in receiver.messages[0]["content"]

    assert "/p/shop/watch/tables/" in json.dumps(receiver.messages[0])

    detector.findings.clear()
    next_morning()

    assert [each["type"] for each in receiver.messages] == [1, 2]
    assert api.list("incidents/?status=open") == []


def test_what_is_unusual_goes_into_one_digest_after_the_last_watch(
    api, detector, start_watch, clock, receiver
):
    detector.findings = {"t1": [UNUSUAL], "t2": [UNUSUAL]}
    start_watch(tables=["main.t1"])
    start_watch(tables=["main.t2"], schedule="0 9 * * *")
    clock.advance(hours=3)
    work()
    receiver.requests.clear()

    clock.advance(hours=22)
    work()
    assert heard(receiver) == []
    clock.advance(hours=2)
    work()
    work()

    assert heard(receiver) == [("daily digest", "2 tables")]
    assert len(api.list("incidents/?status=open")) == 2


def test_without_the_digest_the_unusual_alerts_at_once(detector, start_watch, receiver):
    detector.findings["t1"] = [UNUSUAL]
    start_watch(digest=False)

    assert heard(receiver) == [("watch", "main.t1")]


@pytest.mark.parametrize(
    ("findings", "line"),
    [([found("late")], "Late or missing day in 7 tables"), ("It is locked.", "Errors in 7 tables")],
)
def test_one_event_in_many_tables_is_one_message(
    api, detector, start_watch, next_morning, clock, receiver, findings, line
):
    start_watch()
    detector.findings = dict.fromkeys(ALL, findings)
    clock.advance(days=1, minutes=30)
    tick()
    while work_once("checks"):
        clock.advance(minutes=1)
        tick()
    work()

    assert heard(receiver) == [("watch", "7 tables")]
    assert line in receiver.messages[0]["content"]
    assert len(api.list("incidents/?status=open")) == 7


def test_a_slow_table_does_not_hold_an_alert_back_for_long(api, detector, schema, hook, clock):
    detector.findings["t1"] = [found()]
    api.post("watches/", tables=["main"], notify=[hook])
    while not api.list("findings/"):
        work_once("checks")
    clock.advance(minutes=5)
    tick()

    assert api.get("runs/?state=queued")["count"] == 6
    assert len(api.list("deliveries/")) == 1


def test_a_lasting_break_alerts_once_is_not_learned_and_hides_no_other(
    detector, start_watch, next_morning, receiver
):
    detector.findings["t1"] = [found()]
    start_watch()
    next_morning()
    next_morning()
    assert [name for name, _ in heard(receiver)] == ["watch", "daily digest", "daily digest"]
    assert str(detector.memories["t1"].open_since) == "2026-01-31"

    detector.findings["t1"] = [found("repeats"), found()]
    next_morning()

    assert heard(receiver)[3:] == [("watch", "main.t1")]


def test_running_again_or_an_older_day_says_nothing_more(api, detector, start_watch, receiver):
    detector.findings["t1"] = [found()]
    start_watch(tables=["main.t1"])
    (rule,) = api.list("rules/")

    api.run(rule)
    detector.findings.clear()
    api.run(rule, "2026-01-10")

    assert len(receiver.messages) == len(api.list("findings/?current=true")) == 1
    assert len(api.list("incidents/?status=open")) == 1


def test_what_broke_under_a_silence_is_one_message_when_that_ends(
    api, detector, start_watch, clock, receiver
):
    api.post("silences/", source="default", ends_at="2026-02-01T06:45Z", reason="An upgrade.")
    detector.findings = {name: [found()] for name in ALL}
    start_watch()
    assert heard(receiver) == []

    clock.advance(minutes=16)
    work()

    assert heard(receiver) == [("watch", "7 tables")]


@pytest.mark.parametrize("tables", [ALL[:1], ALL])
@pytest.mark.parametrize("is_allowed", [False, True])
def test_alerts_name_segments_only_if_the_project_allows_it(
    api, detector, start_watch, receiver, tables, is_allowed
):
    api.patch("", row_contents_in_alerts=is_allowed)
    detector.findings = {name: [found()] for name in tables}
    start_watch()

    assert ("Narnia" in receiver.messages[0]["content"]) == is_allowed


def test_viewers_and_logs_never_see_a_segment(
    ids_from_one, api, project, detector, start_watch, next_morning, caplog
):
    caplog.set_level("INFO")
    api.patch("", row_contents_in_alerts=True)
    detector.findings = {"t1": [found(), found("format"), found("case")], "t2": [UNUSUAL]}
    detector.earlier["t1"] = [{"period": "2026-01-20", "findings": [found()]}]
    start_watch(tables=["main.t1", "main.t2"])
    first, second, third = api.list("findings/?current=true&table=1")
    api.post(f"findings/{first['id']}/ignore/")
    api.post(f"findings/{second['id']}/normal/")
    made = api.post(f"findings/{third['id']}/rule/")
    next_morning()
    viewer = member(project, "viewer")
    clients = signed_in(viewer), Api(viewer).client

    paths = [(name, path_of(name, arguments)) for name, arguments, _view in patterns()]
    paths.append(("rule", f"/p/shop/rules/{made['id']}/"))
    leaks = [
        name
        for name, path in paths
        if "/shop/" in path
        and b"Narnia" in getattr(clients[name.startswith("api:")].get(path), "content", b"")
    ]

    assert "Narnia" in json.dumps(api.list("findings/"))
    assert leaks == []
    assert "Narnia" not in caplog.text


def test_tables_that_alerted_together_escalate_together_but_a_digest_does_not(
    detector, start_watch, next_morning, clock, teams
):
    start_watch(escalate_to=["teams"])
    detector.findings = {name: [found()] for name in ALL[:4]} | {"t7": [UNUSUAL]}
    next_morning()
    work()
    clock.advance(minutes=30)
    work()

    (card,) = teams.cards
    assert card["body"][0]["inlines"][0]["text"] == "[shop] 4 alarms on 4 objects"
