import pytest

from alerts.models import Delivery, Incident
from monitor.models import Result, Run, Source
from monitor.models.jobs import MAX_UNFINISHED_STARTS
from projects.jobs.jobs import LEASE
from tests.support.console import work


def history(api, rule):
    results = api.list(f"results/?rule={rule['id']}&in_history=true")
    return {each["at"][:10]: each["value"] for each in results}


def test_a_run_stores_the_rule_as_it_was_and_its_sql(api, add_rule):
    rule = add_rule()
    result = api.run(rule, "2026-01-31")
    api.patch(f"rules/{rule['id']}/", name="renamed", alarm="value > 5")

    stored = api.get(f"results/{result['id']}/")
    assert (stored["status"], stored["value"], stored["percent"]) == ("alarm", 1, 25)
    assert stored["rule_spec"]["name"] == "email filled"
    assert "alarm" not in stored["rule_spec"]
    assert "2026-01-31" in stored["statements"][0]
    run = api.get(f"runs/{stored['run']}/")
    assert (run["statements"], "statements" in run["results"][0]) == (stored["statements"], False)


def test_a_trial_leaves_no_alert_incident_history_or_status(api, add_rule, hook):
    rule = add_rule(notify=[hook])

    assert api.run(rule, "2026-01-31", trial=True)["status"] == "alarm"

    assert not Delivery.objects.exists()
    assert not Incident.objects.exists()
    assert history(api, rule) == {}
    assert api.get(f"rules/{rule['id']}/")["status"] == ""


def test_running_a_partition_again_replaces_its_value_and_recovers(
    api, add_rule, shop, hook, receiver
):
    rule = add_rule(notify=[hook])
    api.run(rule, "2026-01-31")
    api.run(rule, "2026-01-30")
    assert api.list("incidents/")[0]["status"] == "open"
    assert api.get(f"rules/{rule['id']}/")["status"] == "alarm"

    shop.execute("UPDATE orders SET email = 'mended'")
    api.run(rule, "2026-01-31")

    assert history(api, rule) == {"2026-01-30": 0, "2026-01-31": 0}
    assert [message["type"] for message in receiver.messages] == [1, 2]


def test_an_error_names_its_cause_alerts_and_keeps_the_last_value(
    api, add_rule, shop, hook, receiver
):
    rule = add_rule(notify=[hook])
    api.run(rule, "2026-01-30")
    shop.execute("ALTER TABLE orders DROP COLUMN email")

    result = api.run(rule, "2026-01-30")

    assert result["status"] == "error"
    assert "no column 'email'" in receiver.messages[0]["content"]
    assert history(api, rule) == {"2026-01-30": 0}


def test_a_base_comes_from_history_until_the_rule_measures_something_else(api, add_rule, clock):
    rule = add_rule("count", template="row_count", partition=None, alarm="change_1d > 10%")
    assert api.run(rule)["status"] == "learning"
    clock.advance(days=1)
    api.patch(f"rules/{rule['id']}/", name="renamed", alarm="change_1d > 20%", strength="weak")
    assert api.run(rule)["status"] == "pass"

    clock.advance(days=1)
    api.patch(f"rules/{rule['id']}/", filter="amount > 10")
    assert api.run(rule)["status"] == "learning"


def test_a_late_run_reads_the_period_that_it_was_asked_for(api, add_rule, orders, clock):
    add_rule()
    run = api.post("runs/", object=orders["id"])
    clock.advance(days=1)
    work()

    assert api.get(f"runs/{run['id']}/")["results"][0]["partition"] == "dt=2026-01-31"


def test_the_last_complete_day_is_the_projects(api, add_rule):
    api.patch("/projects/shop/", timezone="America/Los_Angeles")

    assert api.run(add_rule())["partition"] == "dt=2026-01-30"


def test_a_schema_rule_learns_its_columns_and_an_editor_accepts_new_ones(api, add_rule, shop):
    rule = add_rule("schema", template="schema")
    assert [api.run(rule)["status"] for _ in range(2)] == ["learning", "pass"]
    shop.execute("ALTER TABLE orders ADD COLUMN note text")
    changed = api.run(rule)
    assert changed["status"] == api.run(rule)["status"] == "alarm"

    api.post(f"results/{changed['id']}/accept-columns/")

    assert api.run(rule)["status"] == "pass"


@pytest.mark.parametrize(
    ("partition", "date", "cause"),
    [
        ("dt=${yyyy-MM-dd}", "31/01/2026", "not a date"),
        ("dt=${yyyyMMddHH}", "2026-01-31", "an hour"),
    ],
)
def test_a_date_that_names_no_period_starts_nothing(api, add_rule, orders, partition, date, cause):
    add_rule(partition=partition)

    assert cause in api.refusal("runs/", object=orders["id"], date=date)
    assert not Run.objects.exists()


def test_a_suspended_rule_has_only_trials(api, add_rule, orders):
    rule = add_rule(suspended=True)

    assert "no rule to run" in api.refusal("runs/", object=orders["id"])
    assert "suspended" in api.refusal("runs/", object=orders["id"], rules=[rule["id"]])
    assert api.run(rule, trial=True)["status"] == "alarm"


def test_a_deleted_rule_keeps_its_results_and_closes_its_incident(api, add_rule):
    rule = add_rule()
    result = api.run(rule)

    api.delete(f"rules/{rule['id']}/")

    assert api.get(f"results/{result['id']}/")["name"] == "email filled"
    assert api.list("incidents/")[0]["status"] == "resolved"


def test_a_run_whose_worker_died_is_taken_over_when_its_lease_ends(api, add_rule, orders, clock):
    add_rule()
    run = api.post("runs/", object=orders["id"])
    first = Run.claim(run["id"], clock.now())
    work()
    assert not Result.objects.exists()

    clock.advance(seconds=LEASE.total_seconds())
    work()

    assert not first.finish(clock.now())
    assert Result.objects.count() == 1


def test_a_run_that_keeps_killing_its_worker_ends_in_an_error(api, add_rule, orders):
    add_rule()
    run = api.post("runs/", object=orders["id"])
    Run.objects.update(unfinished_starts=MAX_UNFINISHED_STARTS)
    work()

    assert "worker stopped" in api.get(f"runs/{run['id']}/")["results"][0]["message"]


def test_a_cancelled_run_stores_nothing(api, add_rule, orders):
    add_rule()
    run = api.post("runs/", object=orders["id"])
    api.post(f"runs/{run['id']}/cancel/")
    work()

    assert api.get(f"runs/{run['id']}/")["status"] == "cancelled"
    assert not Result.objects.exists()
    assert "ended already" in api.refusal(f"runs/{run['id']}/cancel/")


def test_a_run_waits_for_a_slot_on_its_source_and_is_woken(api, add_rule, orders, clock):
    add_rule()
    Source.objects.update(max_runs=1)
    first, second = (api.post("runs/", object=orders["id"])["id"] for _ in range(2))
    Run.claim(first, clock.now()).update(slots=[Source.objects.get().pk])
    work()
    assert Run.objects.get(pk=second).waits_for.name == "default"

    api.post(f"runs/{first}/cancel/")
    work()

    assert api.get(f"runs/{second}/")["status"] == "alarm"


def test_a_run_that_was_read_just_before_its_end_shows_its_results_statements(api, add_rule):
    rule = add_rule()
    early = Run.objects.get(pk=api.post("runs/", object=rule["object"], date="2026-01-31")["id"])
    work()

    assert "email" in early.results.get().statements[0]
