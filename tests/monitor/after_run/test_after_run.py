"""What follows a run: its report, its export and its log lines."""

import logging

from checks.base.errors import SourceUnavailableError
from checks.run.results_table import append_results
from monitor.after_run import results_export
from monitor.models import Grant
from tests.support.console import work
from tests.support.scans import query, run_all


def test_a_report_is_sent_for_a_low_score_and_not_again_for_rechecks(
    api, clock, orders, add_rule, settle, settings, mailoutbox
):
    settings.EMAIL_HOST = "localhost"
    add_rule()
    settle(after_run={"report": {"to": ["data@example.com"], "score_below": 90}})
    run_all(api, orders, "2026-01-30")
    run_all(api, orders)
    clock.advance(hours=2)
    work()

    (mail,) = mailoutbox
    assert mail.to == ["data@example.com"]
    assert "score 0%" in mail.subject
    assert "Completeness: 0%" in mail.body
    assert "email filled: " in mail.body


def test_a_report_counts_the_same_rules_as_its_score(
    api, orders, add_rule, settle, settings, mailoutbox
):
    settings.EMAIL_HOST = "localhost"
    add_rule()
    add_rule("arrived", template="row_count")
    add_rule("usual", template="row_count", alarm="dynamic")
    settle(after_run={"report": {"to": ["data@example.com"], "score_below": 90}})
    run_all(api, orders)

    assert "score 50%" in mailoutbox[0].subject
    assert "1 of 2 rules passed" in mailoutbox[0].body
    assert "not counted: 1" in mailoutbox[0].body


def test_a_failed_export_is_shown_and_retried_with_no_second_copy(
    api, pages, shop, clock, orders, add_rule, settle, monkeypatch
):
    add_rule(template="row_count")
    actions = {"results_table": {"table": "results"}}
    assert "may not write" in api.refusal(f"objects/{orders['id']}/", "patch", after_run=actions)
    Grant.objects.update(writable=True)
    settle(after_run=actions)

    def lose_the_answer(*arguments):
        append_results(*arguments)
        raise SourceUnavailableError("The connection was lost.")

    with monkeypatch.context() as patched:
        patched.setattr(results_export, "append_results", lose_the_answer)
        run = run_all(api, orders)
    assert run["export"]["status"] == "retrying"
    assert "connection was lost" in pages.get(f"/p/shop/objects/{orders['id']}/").text
    clock.advance(seconds=30)
    work()
    assert api.get(f"runs/{run['id']}/")["export"]["status"] == "sent"
    assert query(shop, "SELECT run_id, rule_value FROM results") == [(str(run["id"]), 4)]

    Grant.objects.update(writable=False)
    run = run_all(api, orders)
    assert "may not write" in pages.get(f"/p/shop/runs/{run['id']}/").text
    Grant.objects.update(writable=True)
    api.post(f"runs/{run['id']}/retry-export/")
    work()
    assert query(shop, "SELECT count(*) FROM results") == [(2,)]


def test_a_run_logs_a_line_for_each_rule_and_for_itself(
    api, add_rule, caplog, django_capture_on_commit_callbacks, monkeypatch
):
    rule = add_rule()
    monkeypatch.setattr("projects.jobs.jobs.Job.dispatch", lambda job: None)
    with (
        caplog.at_level(logging.INFO, "weir.results"),
        django_capture_on_commit_callbacks(execute=True),
    ):
        api.run(rule, trial=True)
        api.run(rule)

    of_rule, of_run = [each.msg for each in caplog.records if each.name == "weir.results"]
    assert (of_rule["event"], of_rule["rule_status"]) == ("rule", "alarm")
    assert (of_rule["rule_value"], of_rule["rule_percent"]) == (1, 25)
    assert (of_run["event"], of_run["run_score"], of_run["project"]) == ("run", 0, "shop")
