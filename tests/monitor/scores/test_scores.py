"""Scores by run and by day."""

import json
from importlib import import_module

from django.apps import apps
from django.db.migrations.loader import MigrationLoader

from monitor.models import ProjectDay, Rule
from monitor.rules.rules import delete_rules
from projects.models import Project
from tests.support.console import Api, connect
from tests.support.scans import query, run_all


def test_scores_are_kept_by_run_and_by_day(api, pages, shop, orders, add_rule, settle):
    add_rule()
    add_rule("ids", template="duplicates", columns=["id"])
    run_all(api, orders, "2026-01-30")
    run = run_all(api, orders)

    assert run["scores"]["columns"] == {
        "email": {"status": "alarm", "score": 0},
        "id": {"status": "pass", "score": 100},
    }
    last = {"date": "2026-01-31", "score": 50, "dimensions": {"completeness": 0, "uniqueness": 100}}
    assert api.get("scores/")[1:] == api.get(f"scores/?object={orders['id']}&days=1") == [last]
    assert "2026-01-31: 50%" in pages.get("/p/shop/").text
    assert "Latest scores by column" in pages.get(f"/p/shop/objects/{orders['id']}/scores/").text
    assert "4 evaluated · 3 passed · 1 null" in pages.get(f"/p/shop/runs/{run['id']}/").text

    assert api.list("objects/?q=score<90") == []
    settle(after_run={"publish": True})
    assert [each["score"] for each in api.list("objects/?q=ord score<90")] == [50]
    assert api.list("objects/?q=score>50") == []

    query(shop, "UPDATE orders SET email = 'a'")
    run_all(api, orders)
    assert [day["score"] for day in api.get("scores/")] == [100, 100]


def test_a_days_score_counts_the_rules_that_the_overview_counts(api, pages, orders, add_rule):
    failing, other = add_rule(), add_rule("too")
    add_rule("ids", template="duplicates", columns=["id"])
    run_all(api, orders, "2026-01-29")
    run_all(api, orders)

    def last_day():
        score = api.get("scores/")[-1]["score"]
        assert score == pages.get("/p/shop/").context["score"]
        return score

    api.delete(f"rules/{failing['id']}/")
    assert last_day() == 50
    api.patch(f"rules/{other['id']}/", suspended=True)
    assert last_day() == 100
    api.patch(f"rules/{other['id']}/", suspended=False)
    assert last_day() == 50
    api.delete(f"objects/{orders['id']}/")
    assert api.get("scores/") == []


def test_an_upgrade_takes_rules_deleted_before_it_out_of_old_days(api, orders, add_rule):
    failing = add_rule()
    add_rule("ids", template="duplicates", columns=["id"])
    run_all(api, orders)
    Rule.objects.filter(pk=failing["id"]).delete()
    paths = ["scores/", f"scores/?object={orders['id']}"]
    assert [api.get(path)[0]["score"] for path in paths] == [50, 50]

    (name,) = [n for _app, n in MigrationLoader(None).disk_migrations if "without_deleted" in n]
    import_module(f"monitor.migrations.{name}").count_again(apps, None)

    assert [api.get(path)[0]["dimensions"] for path in paths] == [{"uniqueness": 100}] * 2


def test_rules_deleted_together_leave_each_its_own_projects_days(api, shop, site_admin, clock):
    """Pruning deletes the rules of all projects' dropped tables at once."""
    connect(Project.objects.create(name="other"), shop.url)
    filled = [{"name": each, "template": "nulls", "columns": [each]} for each in ("id", "email")]
    apis = api, Api(site_admin, "other")
    for each in apis:
        each.post("apply/", content=json.dumps({"objects": [{"table": "orders", "rules": filled}]}))
        run_all(each, each.list("objects/")[0])

    delete_rules(list(Rule.objects.whole().filter(name="email")), clock.now())

    assert [day.counts for day in ProjectDay.objects.all()] == [{"completeness": [1, 1]}] * 2
