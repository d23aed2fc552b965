"""Work on many rules, or much history, takes few statements and short transactions."""

import json

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from monitor.bulk_actions import bulk_actions
from monitor.models import Result, Rule, Run
from tests.support.console import work


@pytest.fixture
def rules(api, orders):
    """The ids of 200 rules on one object."""
    specs = [{"name": f"count {n}", "template": "row_count"} for n in range(200)]
    api.post("apply/", content=json.dumps({"objects": [{"table": "orders", "rules": specs}]}))
    return list(Rule.objects.values_list("pk", flat=True))


def statements(action):
    with CaptureQueriesContext(connection) as made:
        action()
    return [each["sql"] for each in made]


def test_a_run_stores_many_results_in_few_statements(api, orders, rules):
    api.post("runs/", object=orders["id"])

    assert len(statements(work)) < 100
    noted = Rule.objects.values_list("latest__rule", "status")
    assert list(noted) == [(rule, "pass") for rule in rules]


def test_rules_are_read_without_a_copy_of_their_objects_columns_each(api, rules):
    made = statements(lambda: api.post("bulk/", action="run", rules=rules))

    assert not [sql for sql in made if '"monitor_monitoredobject"."columns"' in sql]


def test_an_objects_history_is_deleted_in_several_transactions(api, orders, rules, monkeypatch):
    monkeypatch.setattr("projects.store.pruning._ROWS_AT_ONCE", 500)
    for _ in range(7):
        api.post("runs/", object=orders["id"])
    work()

    made = statements(lambda: api.delete(f"objects/{orders['id']}/"))

    assert sum(sql.startswith('DELETE FROM "monitor_run" ') for sql in made) == 3
    assert [model.objects.count() for model in (Run, Result, Rule)] == [0, 0, 0]


def test_a_file_is_applied_without_reading_other_objects_rules(api, rules):
    content = json.dumps({"objects": [{"query": "SELECT 1 AS one"}]})

    made = statements(lambda: api.post("apply/", content=content))

    assert not [sql for sql in made if 'FROM "monitor_rule"' in sql]


def test_a_dry_run_opens_no_transaction(api, rules):
    content = json.dumps({"objects": [{"table": "orders"}]})

    made = statements(lambda: api.post("apply/", content=content, dry_run=True, prune=True))

    assert not [sql for sql in made if sql.startswith("SAVEPOINT")]


def test_a_rule_that_was_deleted_meanwhile_is_not_brought_back(project, rules, clock):
    read = list(Rule.objects.whole())
    Rule.objects.filter(pk=rules[0]).delete()

    with pytest.raises(ValidationError, match="deleted meanwhile"):
        bulk_actions.change(project, read, clock.now, suspended=True)

    assert list(Rule.objects.values_list("pk", "suspended")) == [(pk, False) for pk in rules[1:]]
