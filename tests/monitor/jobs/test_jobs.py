"""What all jobs share: their order, fair shares, a source's limit, attempts and cancelling."""

import threading
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from checks.isolation.calls import ChildDiedError
from monitor import models
from monitor.jobs import next_job, worker
from monitor.lineage import view_scans
from monitor.models import Run, Source
from monitor.models.jobs import MAX_UNFINISHED_STARTS, WarehouseJob
from monitor.project_templates import project_templates
from projects.jobs.jobs import LEASE, job_models
from tests.support.console import connect, work

KINDS = [kind for kind in job_models() if issubclass(kind, WarehouseJob)]


@pytest.fixture
def one_of_each(api, project, shop, add_rule, orders):
    """A queued job of every kind, on the source `default`."""
    project.grants.update(writable=True)
    on, rule = {"object": orders["id"]}, add_rule()
    result = api.run(rule, "2026-01-31")
    models.ResultsExport.enqueue(
        timezone.now(), queue="checks", run_id=result["run"], source="default", table="results"
    )
    connect(project, shop.url, "twin")
    sides = {"source": "default", "against_source": "twin"}
    api.post("comparisons/", **sides, schema="main", against_schema="main")
    api.post("profiles/", **on)
    api.post("data-exports/", **on, destination={"file": "orders.csv"})
    api.post(f"objects/{orders['id']}/inspect/")
    api.post("backtests/", **on, rule=rule["id"])
    api.post("lookups/", result=result["id"], kind="rows")
    listed = {"definition": {"tables": ["gone"]}, "due_at": timezone.now() + timedelta(days=1)}
    watch = project.watches.create(title="gone", source="default", **listed)
    models.TableListing.enqueue(timezone.now(), queue="checks", watch=watch)
    view_scans.request(models.MonitoredObject.objects.get(), timezone.now())
    api.post("runs/", **on)
    assert {type(job) for job in unfinished()} == set(KINDS)


def unfinished():
    return [job for kind in KINDS for job in kind.objects.exclude(state="done")]


def problems():
    """One for each kind of job."""
    kinds = set(KINDS) - {Run, models.Inspection}
    return [
        models.Result.objects.latest("pk").message,
        models.MonitoredObject.objects.get().problem,
        *(kind.objects.get().problem for kind in kinds),
    ]


def start(running=(), usual=100, queue="checks"):
    return next_job.start_next(queue, list(running), usual, timezone.now())


def start_all(running=(), **options):
    running = list(running)
    while started := start(running, **options):
        running.append(started)
    return running


def test_what_someone_waits_for_starts_first_and_bulk_work_last(one_of_each):
    order = [type(each.job).__name__ for each in start_all()]

    assert set(order[:4]) == {"Backtest", "Lookup", "Run", "TableListing"}
    assert set(order[4:6]) == {"Inspection", "ResultsExport"}


def test_every_kind_obeys_its_sources_limit(one_of_each):
    Source.objects.filter(name="default").update(max_runs=1)
    for _ in KINDS:
        (only,) = start_all()
        worker.carry_out(only.job, threading.Event())

    assert unfinished() == []


def test_a_waiting_gate_gets_a_sources_next_slot(api, add_rule, orders):
    add_rule(task="load")
    Source.objects.update(max_runs=1)
    for _ in range(2):
        api.post("runs/", object=orders["id"])
    first = start()
    api.post("tasks/load/gate/", 503, date="2026-01-30", attempt="1")
    assert start(queue="gates") is None

    worker.carry_out(first.job, threading.Event())

    assert start() is None
    assert start(queue="gates")


def test_a_comparison_takes_a_slot_on_both_its_sources(api, project, shop, add_rule, orders):
    other = connect(project, shop.url, "other", max_runs=1)
    add_rule(template="dataset_match", against={"source": "other", "table": "orders"})
    for _ in range(2):
        api.post("runs/", object=orders["id"])

    assert [each.job.slots for each in start_all()] == [[other.pk]]


def test_every_kind_ends_once_its_workers_have_died_too_often(one_of_each, clock):
    for _ in range(MAX_UNFINISHED_STARTS):
        assert len(start_all()) == len(KINDS)
        clock.advance(seconds=LEASE.total_seconds())
    work()

    assert set(problems()) == {"The worker stopped 5 times while it ran this."}


def test_every_kind_starts_again_when_its_child_dies_but_not_for_ever(
    one_of_each, clock, monkeypatch
):
    def die(*call):
        raise ChildDiedError("Killed.")

    monkeypatch.setattr("checks.isolation.calls.call", die)
    for _ in range(MAX_UNFINISHED_STARTS):
        assert len(unfinished()) == len(KINDS)
        work()
        clock.advance(seconds=2)

    assert set(problems()) == {"Killed."}


def test_a_shutdown_hands_every_kind_back_and_is_not_held_against_it(one_of_each):
    (stopping := threading.Event()).set()
    for each in start_all():
        worker.carry_out(each.job, stopping)

    found = [(job.state, job.unfinished_starts) for job in unfinished()]
    assert found == [("queued", 0)] * len(KINDS)


def test_a_backtest_and_a_profile_can_be_cancelled(one_of_each, api):
    for name, kind in {"backtests": models.Backtest, "profiles": models.Profile}.items():
        path = f"{name}/{kind.objects.get().pk}/"
        ended = api.post(f"{path}cancel/")

        assert (ended["problem"], ended["outcome"]) == ("It was cancelled.", None)
        assert "ended already" in api.refusal(f"{path}cancel/")
    assert len(start_all()) == len(KINDS) - 2


@pytest.fixture
def queue(api, project, shop):
    """Queues runs on tables named `source.table`, which need not exist."""

    def add(*names):
        for name in names:
            source, table = name.split(".")
            monitored, _ = project.monitored.get_or_create(
                source=source, name=table, defaults={"definition": {"table": table}}
            )
            now = timezone.now()
            fields = {"project": project, "object": monitored, "rule_ids": [], "as_of": now}
            Run.enqueue(now, queue="checks", trigger="schedule", **fields)

    return add


def names(running):
    return [f"{each.source[1]}.{each.table}" for each in running]


def test_sources_take_turns(queue):
    queue("a.1", "a.2", "a.3", "b.1", "b.2")

    assert names(start_all()) == ["a.1", "b.1", "a.2", "b.2", "a.3"]


def test_a_queue_that_is_full_of_slow_jobs_starts_one_for_each_other_table(queue):
    queue(*["a.locked"] * 12)
    running = start_all(usual=4)
    assert len(running) == 4
    assert not next_job.has_room(running, 4)
    slow = [replace(each, at=each.at - next_job.SLOW_SECONDS) for each in running]
    queue("a.healthy", "a.healthy", "b.locked")

    assert next_job.has_room(slow, 4)
    assert names(start_all(slow, usual=4))[4:] == ["b.locked", "a.healthy"]


def test_a_source_that_hangs_on_every_table_leaves_room_for_another(queue):
    queue(*(f"a.{number}" for number in range(10)))
    running = start_all(usual=1)
    queue("b.1", "b.2")

    assert names(start_all(running, usual=1)) == ["a.0", "a.1", "a.2", "a.3", "b.1"]


@pytest.mark.parametrize(("limit", "share"), [(1, 1), (2, 1), (3, 2), (4, 2)])
def test_one_table_leaves_some_of_a_sources_slots_to_others(queue, limit, share):
    Source.objects.update(max_runs=limit)
    queue(*["default.locked"] * 12)
    running = start_all()
    assert len(running) == share
    queue("default.healthy", "default.other", "default.third")

    assert len(start_all(running)) == limit


def test_a_gate_that_waits_for_its_table_goes_first_there_and_holds_up_no_other(
    api, add_rule, orders, queue
):
    add_rule(task="load")
    Source.objects.update(max_runs=2)
    for _ in range(2):
        api.post("runs/", object=orders["id"])
    first = start()
    api.post("tasks/load/gate/", 503, date="2026-01-30", attempt="1")
    assert start(queue="gates") is None
    queue("default.other")
    assert names(start_all()) == ["default.other"]

    worker.carry_out(first.job, threading.Event())

    assert start() is None
    assert start(queue="gates")


@pytest.fixture
def call_gate(project, queue):
    """Queues runs as one call to the task's gate would."""

    def call(name, *tables):
        queue(*tables)
        task, _ = project.tasks.get_or_create(name=name)
        instance = task.instances.create(attempt=Run.objects.count(), created_at=timezone.now())
        Run.objects.filter(instance=None).update(instance=instance)

    return call


def test_a_task_that_hangs_on_every_table_leaves_room_for_another(call_gate):
    call_gate("wide", *(f"a.{number}" for number in range(20)))
    running = start_all(usual=4)
    call_gate("healthy", "a.healthy")

    assert names(start_all(running, usual=4))[16:] == ["a.healthy"]


def test_tasks_take_turns(call_gate):
    call_gate("wide", "a.1", "a.2", "a.3")
    call_gate("healthy", "a.healthy")

    assert names(start_all())[:2] == ["a.1", "a.healthy"]


def test_the_runs_of_one_call_do_not_wait_for_each_other(call_gate):
    for _ in range(2):
        call_gate("load", *["a.locked"] * 6)

    assert len(start_all(usual=4)) == 6


def test_a_trial_leaves_the_table_of_a_comparisons_output_alone(api, project, shop, add_rule):
    project.grants.update(writable=True)
    shop.execute("CREATE TABLE real AS SELECT 'precious' AS kept")
    against = {"table": "orders", "filter": "id > 1"}
    output = {"table": "real", "overwrite": True}
    rule = add_rule(template="dataset_match", against=against, output=output, partition=None)

    tried = api.run(rule, trial=True)

    assert (tried["status"], tried["value"]) == ("alarm", 1)
    assert tried["message"].endswith(". A trial writes nothing to real.")
    assert shop.execute("SELECT * FROM real") == [("precious",)]
    api.run(rule)
    assert shop.execute("SELECT id FROM real") == [(1,)]


def test_a_greedy_query_fails_alone_and_names_the_limit(api, project, tmp_path, settings, add_rule):
    settings.WEIR_JOB_MEMORY_MB = 300
    (tmp_path / "big.csv").write_text("text\n" + "".join(f"row {n}\n" for n in range(10_000)))
    connect(project, f"folder:///{tmp_path}", "lake")
    (big,) = api.post("objects/add-tables/", source="lake", tables=["big.csv"])
    sql = "SELECT length(string_agg(a.text || b.text, ',')) FROM ${data()} a, ${data()} b"
    greedy = api.post(
        "rules/", object=big["id"], name="greedy", template="sql_metric", sql=sql, alarm="value < 0"
    )

    assert "300 MB" in api.run(greedy, trial=True)["message"]
    assert api.run(add_rule(), "2026-01-30")["status"] == "pass"


def test_a_greedy_rule_hides_no_alarm_of_its_run(api, add_rule, orders, settings):
    settings.WEIR_JOB_MEMORY_MB = 300
    tables = ", ".join(f"${{data()}} t{number}" for number in range(7))
    sql = f"SELECT length(group_concat('{'x' * 500}')) FROM {tables}"
    add_rule("greedy", template="sql_metric", sql=sql, alarm="value < 0", partition=None)
    add_rule()
    add_rule("arrived", template="row_count")
    api.post("runs/", object=orders["id"], date="2026-01-31")
    work()

    found = {each.name: each for each in models.Result.objects.all()}
    assert "300 MB" in found["greedy"].message
    assert (found["email filled"].status, found["arrived"].status) == ("alarm", "pass")


def test_every_engine_is_read_from_a_child(api, project, site_admin, warehouse):
    warehouse.create({"id": "integer"}, [(1,), (None,)])
    connect(project, warehouse.url)
    (added,) = api.post("objects/add-tables/", tables=["t"])
    rule = api.post("rules/", object=added["id"], name="filled", template="nulls", columns=["id"])

    assert api.run(rule)["value"] == 1
    api.post("templates/", name="filled too", from_rule=rule["id"])
    other = api.post("objects/", query="SELECT id FROM t")
    template = models.ProjectTemplate.objects.get()
    target = project.monitored.get(pk=other["id"]), {}
    assert project_templates.apply(template, [target], site_admin, timezone.now())
