"""Runs that follow a quick run end as they would on their own."""

import json
import re
import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from alerts.models import Delivery, Incident
from checks.base.errors import MemoryLimitError
from checks.engines import engine_class
from monitor.followers import following
from monitor.followers.reads import Limits
from monitor.jobs import reads, worker
from monitor.models import MonitoredObject, ProjectDay, Result, Rule, Run
from monitor.runs.runs import cancel_run
from tests.support.console import tick, work, work_on, work_once

TABLES = [f"t{number}" for number in range(6)]
ENDLESS = (
    "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n) > 0"
)


@pytest.fixture
def queue_runs(api, shop, settings, monkeypatch):
    """Queues a run of each table, with the filters given by table. t2 and t4 alarm."""
    settings.WEIR_QUEUES = settings.WEIR_QUEUES | {"checks": 1}
    monkeypatch.setattr(following, "_LIMITS", Limits(600, 600))
    # Its thread could not see the test's transaction, and would take the run for cancelled.
    monkeypatch.setattr(worker, "_RENEW_EVERY", timedelta(hours=1))
    api.post("channels/", name="desk", kind="slack", url="https://hooks.slack.com/services/a/b/c")
    for table in TABLES:
        shop.create({"id": "integer"}, [(None if table in ("t2", "t4") else 1,)], table)

    def queue(**filters):
        rule = {"name": "filled", "template": "nulls", "columns": ["id"], "notify": ["desk"]}
        objects = [{"table": t, "rules": [rule | {"filter": filters.get(t)}]} for t in TABLES]
        api.post("apply/", content=json.dumps({"objects": objects}))
        while work_once("checks"):
            pass
        return [api.post("runs/", object=each.pk)["id"] for each in MonitoredObject.objects.all()]

    return queue


@pytest.fixture
def meanwhile(monkeypatch):
    """Has a function called once, between the measuring of followers and their storing."""

    def call(function):
        finish = following.finish_runs

        def late(*arguments):
            monkeypatch.setattr(following, "finish_runs", finish)
            function()
            return finish(*arguments)

        monkeypatch.setattr(following, "finish_runs", late)

    return call


def statuses():
    return [run.status for run in Run.objects.order_by("pk")]


def test_one_job_runs_them_all_and_each_alerts_by_itself(queue_runs):
    first, *_ = queue_runs()
    with CaptureQueriesContext(connection) as made:
        work_on(first, goes_on=True)

    assert statuses() == ["pass", "pass", "alarm", "pass", "alarm", "pass"]
    assert [each.score for each in MonitoredObject.objects.all()] == [100, 100, 0, 100, 0, 100]
    assert ProjectDay.objects.get().counts == {"completeness": [4, 6]}
    told = [[item.incident.target for item in each.items.all()] for each in Delivery.objects.all()]
    assert sorted(told) == [["t2"], ["t4"]]
    assert sum('INSERT INTO "monitor_result"' in each["sql"] for each in made) == 1
    assert {tuple(event for _at, event, _ in run.events) for run in Run.objects.all()} == {
        ("started",)
    }


@pytest.mark.parametrize(
    "trouble", ["json_extract('{', id) IS NULL", ENDLESS], ids=["error", "slow"]
)
def test_one_that_fails_or_lasts_is_left_to_run_alone(queue_runs, monkeypatch, trouble):
    first, *_, fourth, fifth, _ = queue_runs(t3=trouble)
    if trouble == ENDLESS:
        monkeypatch.setattr(following, "_LIMITS", Limits(600, 1))
    work_on(first, goes_on=True)
    assert statuses() == ["pass", "pass", "alarm", "queued", "queued", "queued"]

    work_on(fifth, goes_on=True)
    assert statuses() == ["pass", "pass", "alarm", "queued", "alarm", "pass"]
    assert Run.objects.get(pk=fourth).started_at is None


def test_a_table_that_was_slow_last_time_does_not_follow(queue_runs, clock):
    first, second, *_ = queue_runs()
    work_on(first, goes_on=True)
    clock.advance(minutes=11)
    Run.objects.filter(pk=second).update(finished_at=timezone.now())

    work_on(queue_runs()[0], goes_on=True)

    assert statuses()[6:] == ["pass", "queued", "alarm", "pass", "alarm", "pass"]


@pytest.mark.parametrize("position", [0, 2])
def test_a_cancelled_run_stores_nothing_and_loses_no_other(queue_runs, meanwhile, position):
    ids = queue_runs()
    meanwhile(lambda: cancel_run(Run.objects.get(pk=ids[position]), timezone.now()))
    work_on(ids[0], goes_on=True)
    while work_once("checks"):
        pass

    assert (
        sorted(Result.objects.values_list("run", flat=True)) == ids[:position] + ids[position + 1 :]
    )
    assert statuses()[position] == "cancelled"


def test_followers_of_a_frozen_worker_are_taken_over_and_stored_once(queue_runs, meanwhile, clock):
    ids = queue_runs()

    def take_over():
        clock.advance(seconds=31)
        while work_once("checks"):
            pass

    meanwhile(take_over)
    work_on(ids[0], goes_on=True)

    assert sorted(Result.objects.values_list("run", flat=True)) == ids
    assert {run.events[-1][1] for run in Run.objects.all()} == {"taken_over"}


def test_a_worker_that_stops_gives_its_followers_back(queue_runs, monkeypatch):
    run, stopped = Run.objects.get(pk=queue_runs()[0]), threading.Event()
    rules_of = following.preparing.rules_of
    monkeypatch.setattr(following, "QUICK_SECONDS", 1000)
    monkeypatch.setattr(following.preparing, "rules_of", lambda r: stopped.set() or rules_of(r))
    assert run.start(timezone.now(), slots=[])
    worker.carry_out(run, stopped)

    assert statuses() == ["pass", *["queued"] * 5]


def test_a_crash_in_storing_followers_is_no_error_of_any_run(queue_runs, meanwhile):
    first, *_ = queue_runs()
    meanwhile(lambda: 1 / 0)
    work_on(first, goes_on=True)

    assert statuses() == ["pass", *["queued"] * 5]


@pytest.fixture
def backfill(api, shop, monkeypatch):
    """The runs of five days, of which the second and the third have a NULL."""
    monkeypatch.setattr(following, "_LIMITS", Limits(600, 600))
    rows = [(None if day in (2, 3) else 1, f"2026-01-0{day}") for day in range(1, 6)]
    shop.create({"id": "integer", "dt": "text"}, rows, "visits")
    rule = {"name": "filled", "template": "nulls", "columns": ["id"]}
    daily = {"table": "visits", "partition": "dt=${yyyy-MM-dd}", "rules": [rule]}
    api.post("apply/", content=json.dumps({"objects": [daily]}))
    work()

    def start():
        monitored = Rule.objects.get().object_id
        made = api.post("ranges/", object=monitored, date="2026-01-01", until="2026-01-05")
        return list(Run.objects.filter(range=made["id"]).order_by("pk"))

    return start


def test_a_backfill_opens_and_then_resolves_an_incident_in_one_job(backfill, shop):
    work_on(backfill()[0].pk, goes_on=True)
    assert statuses() == ["pass", "alarm", "alarm", "pass", "pass"]
    assert Incident.objects.get().failing.count() == 2

    shop.execute("UPDATE visits SET id = 1")
    work_on(backfill()[0].pk, goes_on=True)
    assert Incident.objects.get().resolved_at
    assert Result.objects.filter(in_history=True, status="pass").count() == 5


def test_a_backfill_stays_in_order_around_a_cancelled_period(backfill, meanwhile):
    runs = backfill()
    meanwhile(lambda: cancel_run(runs[2], timezone.now()))
    work_on(runs[0].pk, goes_on=True)
    assert statuses() == ["pass", "alarm", "cancelled", "queued", "queued"]

    work()
    assert [each.at.day for each in Result.objects.all()] == [1, 2, 4, 5]


def test_a_period_that_kills_the_child_costs_the_earlier_ones_nothing(
    backfill, unisolated, monkeypatch
):
    runs, judged = backfill(), reads.judged

    def greedy(session, by_period, *rest):
        if any(at.day == 4 for at in by_period):
            raise MemoryLimitError(100)
        return judged(session, by_period, *rest)

    monkeypatch.setattr(reads, "judged", greedy)
    work_on(runs[0].pk, goes_on=True)

    assert statuses() == ["pass", "alarm", "alarm", "queued", "queued"]


def test_a_table_that_catches_up_sees_the_verdict_of_its_day_before(
    api, shop, settings, clock, meanwhile, monkeypatch
):
    settings.WEIR_QUEUES = settings.WEIR_QUEUES | {"checks": 1}
    monkeypatch.setattr(following, "_LIMITS", Limits(600, 600))
    monkeypatch.setattr(worker, "_RENEW_EVERY", timedelta(hours=1))
    rule = {"template": "row_count", "alarm": "abs(change_1d) > 50%", "schedule": "0 7 * * *"}
    daily = {"partition": "dt=${yyyy-MM-dd}", "rules": [{"name": "steady", **rule}]}
    for table in TABLES:
        days = ["2026-01-30", *["2026-01-31"] * 9, "2026-02-01"]
        shop.create({"dt": "text"}, [(day,) for day in days], table)
    api.post("apply/", content=json.dumps({"objects": [{"table": t, **daily} for t in TABLES]}))
    work()
    clock.advance(hours=25)
    tick()

    meanwhile(lambda: work_once("checks"))  # Another thread takes the next in line.
    work()

    assert statuses() == ["alarm"] * 6 + ["pass"] * 6


def test_nothing_follows_on_a_source_that_bills_by_use(queue_runs, monkeypatch):
    """Even if it has not told what the first run read."""
    monkeypatch.setattr(engine_class("sqlite"), "bills_by_use", True)
    work_on(queue_runs()[0], goes_on=True)

    assert statuses() == ["pass", *["queued"] * 5]


def test_deleting_an_object_locks_rows_in_the_order_in_which_runs_are_stored(api, queue_runs):
    """On PostgreSQL, any other order deadlocks with a worker."""
    tables = ["monitor_run", "alerts_failure", "monitor_projectday"]

    def written(made):
        found = (re.search(r'(?:UPDATE|INSERT .*?INTO) "(\w+)"', each["sql"]) for each in made)
        return list(dict.fromkeys(each[1] for each in found if each and each[1] in tables))

    first, *_ = queue_runs()
    with CaptureQueriesContext(connection) as made:
        work_on(first, goes_on=True)
    assert written(made) == tables

    alarming = Run.objects.get(pk=queue_runs()[2]).object_id
    with CaptureQueriesContext(connection) as made:
        api.delete(f"objects/{alarming}/")
    assert written(made) == tables
