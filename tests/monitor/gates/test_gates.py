from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from monitor.models import RuleState, Run, TaskInstance
from projects.jobs.jobs import LEASE
from projects.web.pages import PAGE_SIZE
from tests.support.console import Api, begin, member, signed_in, tick, work, work_on
from tests.support.gates import BAD, GOOD, add_unique


def test_only_an_open_gate_answers_2xx(api, add_rule, gate):
    add_rule(task="load")
    body = {"date": GOOD, "attempt": 1}
    waiting = api.client.post("/api/v1/projects/shop/tasks/load/gate/", body, "application/json")
    assert (waiting.status_code, waiting["Retry-After"]) == (503, "1")
    gate(503, BAD)
    work()

    assert gate(200, GOOD)["status"] == "open"
    blocked = gate(409, BAD)
    assert blocked["status"] == "blocked"
    assert blocked["message"] == "Blocked by email filled on main.orders."
    api.get("tasks/load/gate/", 405)
    api.post("tasks/load/gate", 404, **body)


def test_the_same_attempt_joins_and_a_new_one_checks_again(add_rule, shop, gate, checked):
    add_rule(task="load")
    first = checked(409)
    shop.execute("UPDATE orders SET email = 'mended'")

    assert gate(409)["id"] == first["id"]
    assert checked(200, attempt="2")["id"] != first["id"]
    assert Run.objects.count() == 2


def test_it_fails_closed(api, add_rule, shop, gate, checked):
    api.post("tasks/", name="load")
    assert "Did you mean 'load'" in gate(404, task="laod")["error"]["message"]
    assert "No rule is linked" in gate(400)["error"]["message"]
    rule = add_rule(task="load", suspended=True)
    gate(400)
    api.patch(f"rules/{rule['id']}/", suspended=False)
    assert "date" in api.refusal("tasks/load/gate/", attempt="1")
    assert "attempt" in api.refusal("tasks/load/gate/", date=GOOD)
    gate(400, "31.1.2026")

    assert checked(409, "2026-01-01")["rules"][0]["status"] == "no_data"
    shop.execute("ALTER TABLE orders DROP COLUMN email")
    assert checked(409, GOOD)["rules"][0]["status"] == "error"


@pytest.mark.parametrize("path", ["runs/{run}/cancel/", "rules/{rule}/", "objects/{object}/"])
def test_a_rule_that_never_ran_blocks(api, add_rule, gate, clock, path):
    rule = add_rule(task="load")
    run = gate(503, GOOD)["rules"][0]["run"]
    path = path.format(run=run, rule=rule["id"], object=rule["object"])
    api.post(path) if "cancel" in path else api.delete(path)
    clock.advance(seconds=30)
    work()

    assert "not checked" in gate(409, GOOD)["rules"][0]["message"]


def test_a_weak_rule_runs_afterwards_in_its_own_scan_and_alerts(add_rule, gate, hook, receiver):
    add_rule(task="load", strength="weak", notify=[hook])
    add_unique(add_rule)
    gate(503)
    strong = Run.objects.get()
    work_on(strong.pk)

    gate(200)
    assert [run.queue for run in Run.objects.order_by("pk")] == ["gates", "checks"]
    work()
    assert [message["rule_name"] for message in receiver.messages] == ["email filled"]
    assert "blocked" not in receiver.messages[0]["content"]


def test_a_task_with_only_weak_rules_opens_at_once(add_rule, gate):
    add_rule(task="load", strength="weak")
    gate(200)
    assert Run.objects.get().state == "queued"


def test_by_default_it_waits_as_long_as_it_takes(add_rule, gate, clock):
    add_rule(task="load")
    gate(503, GOOD)
    clock.advance(days=2)
    tick()
    assert gate(503, GOOD)["retry_after"] == 10


def test_a_late_rule_is_released_with_an_alert_and_still_reports(
    add_rule, gate, clock, hook, receiver
):
    add_rule(task="load", release_after_minutes=5, notify=[hook])
    run = begin(gate(503), clock)
    clock.advance(seconds=299)
    tick()
    gate(503)
    clock.advance(seconds=1)
    tick()

    assert gate(200)["released"]
    run.defer(clock.now())
    work()
    released, alarm = sorted(receiver.messages, key=lambda m: m["rule_name"], reverse=True)
    assert "Unchecked data went downstream for 2026-01-31" in released["content"]
    assert alarm["rule_name"] == "email filled"
    assert "blocked" not in alarm["content"]
    assert gate(200)["rules"][0]["status"] == "unchecked"


def test_a_rule_that_fails_in_time_blocks_and_zero_minutes_wait_only_for_its_start(
    api, add_rule, gate, checked, clock
):
    rule = add_rule(task="load", release_after_minutes=5)
    checked(409)
    api.patch(f"rules/{rule['id']}/", release_after_minutes=0)
    begin(gate(503, attempt="2"), clock)
    clock.advance(seconds=1)
    tick()
    assert gate(200, attempt="2")["released"]
    assert "200" in api.refusal(f"rules/{rule['id']}/", "patch", release_after_minutes=201)


@pytest.mark.parametrize("minutes", [0, 1])
def test_time_in_the_queue_releases_nothing(add_rule, gate, clock, minutes):
    add_rule(task="load", release_after_minutes=minutes)
    for _hour in range(3):
        gate(503)
        clock.advance(hours=1)
        tick()
    work()
    gate(409)


def test_the_minutes_count_from_the_start_of_measuring(add_rule, gate, clock):
    add_rule(task="load", release_after_minutes=1)
    waiting = gate(503)
    clock.advance(minutes=10)
    begin(waiting, clock)
    for seconds, expect in (59, 503), (1, 200):
        clock.advance(seconds=seconds)
        tick()
        gate(expect)


def test_a_source_that_is_never_reached_releases_nothing(add_rule, shop, gate, clock):
    add_rule(task="load", release_after_minutes=0)
    Path(shop.url.removeprefix("sqlite:///")).unlink()
    gate(503)
    for _attempt in range(3):
        work()
        assert Run.objects.get().started_at is None
        clock.advance(seconds=30)
    assert gate(409)["rules"][0]["status"] == "error"


@pytest.mark.parametrize("how", ["stopped", "killed", "claimed again"])
def test_the_time_after_a_workers_end_releases_nothing(add_rule, gate, clock, how):
    add_rule(task="load", release_after_minutes=1)
    run = begin(gate(503), clock)
    clock.advance(seconds=50)
    tick()
    if how == "killed":
        run.update(due_at=clock.now() + LEASE)
    else:
        run.defer(clock.now())
    clock.advance(seconds=20)
    if how == "claimed again":
        Run.claim(run.pk, clock.now())
    tick()
    gate(503)

    clock.advance(seconds=30)
    work()
    gate(409)


def test_a_slow_rule_does_not_release_a_fast_one_that_fails(add_rule, gate, clock):
    add_rule(task="load", release_after_minutes=1)
    add_unique(add_rule, release_after_minutes=1)
    work_on(gate(503)["rules"][0]["run"])
    begin(gate(503), clock)
    clock.advance(minutes=1)
    tick()

    assert [each["status"] for each in gate(409)["rules"]] == ["alarm", "unchecked"]


def test_a_runs_end_reads_only_its_own_rules_while_others_are_queued(add_rule, gate, monkeypatch):
    for number in range(4):  # A time limit gives each a run of its own.
        add_rule(f"filled {number}", task="load", release_after_minutes=5)
    runs = [each["run"] for each in gate(503)["rules"]]
    work_on(runs[0])

    read, from_db = [], RuleState.from_db
    with monkeypatch.context() as patch:
        patch.setattr(RuleState, "from_db", lambda *row: read.append(from_db(*row)) or read[-1])
        work_on(runs[1])

    assert [state.name for state in read] == ["filled 1"]
    waiting = gate(503)
    assert [each["status"] for each in waiting["rules"]] == ["alarm"] * 2 + ["running"] * 2
    assert waiting["message"].startswith("Blocked by filled 0 on main.orders, filled 1 on")


def test_rules_in_several_runs_each_alert_of_the_block_and_are_waived_together(
    api, add_rule, gate, checked, hook, receiver
):
    for number in range(3):
        add_rule(f"filled {number}", task="load", release_after_minutes=5, notify=[hook])
    blocked = checked(409)
    assert ["blocked" in each["content"] for each in receiver.messages] == [True] * 3

    api.post(f"instances/{blocked['id']}/waive/", 200, reason="Known")
    assert [each["waived"] for each in checked(200, attempt="2")["rules"]] == [True] * 3
    assert len(receiver.messages) == 3


def test_an_instances_page_turns_through_its_rules_with_those_that_block_first(
    add_rule, checked, pages
):
    for number in range(PAGE_SIZE):
        add_rule(f"rows {number}", template="row_count", alarm="value < 0", task="load")
    add_rule(task="load")
    path = f"/p/shop/tasks/instances/{checked(409)['id']}/"

    first, second = pages.get(path).text, pages.get(f"{path}?rules=2").text
    assert ">email filled<" in first
    assert f">rows {PAGE_SIZE - 1}<" not in first
    assert f">rows {PAGE_SIZE - 1}<" in second


@pytest.mark.parametrize("path", ["", "tasks/instances/"])
def test_a_list_reads_the_rules_of_all_its_instances_at_once(add_rule, checked, pages, path):
    add_rule(task="load")
    for day in (BAD, "2026-01-01", "2026-01-02"):
        checked(409, day)
    checked(200, GOOD)

    with CaptureQueriesContext(connection) as queries:
        assert pages.get(f"/p/shop/{path}").text.count("Blocked by email filled") == 3
    reads = [each["sql"] for each in queries if 'FROM "monitor_rulestate" WHERE' in each["sql"]]
    assert len(reads) == 1


def test_a_waiver_reaches_a_running_attempt_at_once_so_a_worse_failure_alerts(
    api, add_rule, gate, checked, hook, receiver, shop
):
    add_rule(task="load", release_after_minutes=5, notify=[hook])
    add_unique(add_rule, release_after_minutes=5)
    first = checked(409)
    work_on(gate(503, attempt="2")["rules"][0]["run"])

    api.post(f"instances/{first['id']}/waive/", 200, reason="Known")
    assert gate(503, attempt="2")["rules"][0]["waived"]

    shop.execute("UPDATE orders SET email = NULL")
    for each in gate(503, attempt="3")["rules"]:
        work_on(each["run"])
    work()
    assert ["blocked" in each["content"] for each in receiver.messages] == [True, True]


def test_another_strong_rule_still_blocks_a_release(add_rule, gate, clock, hook, receiver):
    add_rule(task="load", notify=[hook])
    add_unique(add_rule, release_after_minutes=1)
    awaited, left_behind = (each["run"] for each in gate(503)["rules"])
    assert awaited != left_behind
    work_on(awaited)
    begin(gate(503), clock)
    clock.advance(minutes=1)
    tick()

    assert not gate(409)["released"]
    work()
    (message,) = receiver.messages
    assert "blocked" in message["content"]


def test_a_suspended_strong_rule_is_named_and_its_people_are_told_once_a_day(
    api, pages, project, add_rule, gate, hook, receiver
):
    member(project, "editor", "ann")
    rule = add_rule(task="load", notify=[hook], owners=["ann"])
    add_unique(add_rule, strength="weak")
    api.patch(f"rules/{rule['id']}/", suspended=True)

    opened = gate(200)
    assert opened["message"] == "Suspended, so not checked: email filled on main.orders."
    assert [(each["status"], each["run"]) for each in opened["rules"]] == [("suspended", None)]
    assert opened["message"] in pages.get(f"/p/shop/tasks/instances/{opened['id']}/").text
    task_page = pages.get(project.tasks.get().get_absolute_url())
    assert "without these suspended rules: email filled" in task_page.text

    gate(200, attempt="2")
    work()
    (told,) = receiver.messages
    assert "without these suspended rules: email filled on main.orders" in told["content"]
    assert "ann" in str(told)
    gate(200, GOOD)
    work()
    assert len(receiver.messages) == 2


def test_a_suspended_rule_is_named_beside_those_that_ran_and_when_none_can(
    api, add_rule, gate, checked
):
    add_rule(task="load", suspended=True)
    assert "main.orders / email filled" in gate(400)["error"]["message"]
    add_unique(add_rule)
    assert checked(200)["message"] == "Suspended, so not checked: email filled on main.orders."


def test_the_pages_show_what_held_it_and_only_an_editor_waives(project, add_rule, pages, checked):
    add_rule(task="load")
    blocked = checked(409)
    path, viewer = f"/p/shop/tasks/instances/{blocked['id']}/", member(project, "viewer")
    task = project.tasks.get().get_absolute_url()
    for each in ("/p/shop/tasks/", "/p/shop/tasks/instances/", task, path):
        assert "Blocked by email filled" in signed_in(viewer).get(each).text

    assert signed_in(viewer).post(path, {"reason": "x"}).status_code == 403
    Api(viewer).post(f"instances/{blocked['id']}/waive/", 403, reason="x")
    assert "Checked by hand" in pages.post(path, {"reason": "Checked by hand"}, follow=True).text


def test_with_no_date_each_call_resolves_to_the_last_complete_period(add_rule, gate, clock):
    add_rule(task="load")
    assert gate(503, "latest")["date"] == BAD
    clock.advance(days=1)
    assert gate(503, "latest")["date"] == "2026-02-01"
    work()
    assert gate(409, BAD)["rules"][0]["status"] == "alarm"
    assert TaskInstance.objects.count() == 2


def test_a_task_alerts_once_on_each_day_that_it_is_late(api, add_rule, gate, clock, hook, receiver):
    api.post("tasks/", name="load", expected_by="07:00", notify=[hook])
    add_unique(add_rule)

    def late_after(**span):
        clock.advance(**span)
        work()
        work()
        return [message["content"] for message in receiver.messages]

    assert late_after(minutes=29) == []
    assert late_after(minutes=1) == ["Its gate was not called on 2026-02-01 by 07:00 UTC."]
    gate(503, GOOD)  # Late for today, which does not make it early for tomorrow.
    assert len(late_after(days=1)) == 2
    assert len(late_after(hours=23)) == 2
    gate(503, GOOD, "2")
    assert len(late_after(hours=2)) == 2


def test_apply_registers_tasks_and_changes_only_those_it_describes(api, orders, hook):
    rules = "objects: [{table: orders, task: dag.load, rules: [{name: n, template: row_count}]}]\n"
    changes = api.post("apply/", content=rules)["changes"]
    assert (changes[0]["action"], changes[0]["object"]) == ("create", "task dag.load")
    described = f"{rules}tasks: [{{name: dag.load, expected_by: 07:00, notify: {hook}}}]"
    api.post("apply/", content=described)

    assert api.post("apply/", content=described)["changes"] == []
    assert api.post("apply/", content=rules)["changes"] == []
    assert api.get("tasks/dag.load/")["expected_by"] == "07:00"
    assert "Rules are linked" in api.refusal("tasks/dag.load/", "delete")
    assert "cannot change" in api.refusal("tasks/dag.load/", "patch", name="other")
    assert "name" in api.refusal("tasks/", name="a/b")


def test_a_task_is_registered_edited_and_deleted_in_the_console(api, pages):
    path = pages.post("/p/shop/tasks/new/", {"name": "load", "expected_by": "07:30"}).url
    assert "cannot open" in pages.get(path).text
    assert "Another task" in pages.post("/p/shop/tasks/new/", {"name": "load"}).text
    pages.post(f"{path}edit/", {"description": "Nightly"})
    (task,) = api.list("tasks/")
    assert task == {"id": task["id"], "name": "load", "description": "Nightly"}
    pages.post(f"{path}delete/")
    assert api.list("tasks/") == []
