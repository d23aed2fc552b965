"""A project with one of everything, each with the id 1, for tests that visit every URL."""

import pytest
from django.core.files.base import ContentFile
from django.core.management.color import no_style
from django.db import connection

from monitor.models import WatchedTable
from projects.models import Token
from tests.support.console import member, work


@pytest.fixture
def ids_from_one(db):
    sequences = connection.introspection.sequence_list()
    ours = [
        each for each in sequences if each["table"].startswith(("projects_", "alerts_", "monitor_"))
    ]
    for statement in connection.ops.sequence_reset_by_name_sql(no_style(), ours):
        connection.cursor().execute(statement)


@pytest.fixture
def add_one_of_everything(ids_from_one, api, project, add_rule, orders, receiver, settings):
    """Its rule fails and blocks the task `load`. Calling it again adds as much under a suffix."""
    settings.WEIR_GATE_HOLD_SECONDS = 0

    def add(suffix=""):
        on = {"object": orders["id"]}
        member(project, "viewer", f"member{suffix}")
        api.post("channels/", name=f"hook{suffix}", kind="webhook", url=receiver.url)
        rule = add_rule(f"filled{suffix}", task=f"load{suffix}", notify=[f"hook{suffix}"])
        api.post(f"tasks/load{suffix}/gate/", 503, date="2026-01-31", attempt="1")
        work()
        api.post("ranges/", **on, date="2026-01-30", until="2026-01-31")
        api.post("backtests/", **on, rule=rule["id"], spec={})
        api.post("silences/", **on, ends_at="2026-03-01T00:00Z", reason="A holiday.")
        api.post("shares/", **on, username="root")
        api.post("shares/", **on, username=f"member{suffix}")
        api.post("profiles/", **on)
        api.post("lookups/", result=api.list("results/?status=alarm")[0]["id"], kind="rows")
        api.post("templates/", name=f"template{suffix}", from_rule=rule["id"])
        api.post("/tokens/", name=f"token{suffix}")
        api.post("group-roles/", group=f"group{suffix}")
        api.post("service-accounts/", name=f"load{suffix}")
        token = api.post(f"service-accounts/load{suffix}/tokens/", name="gate")
        if not suffix:  # The site admin's own token has the id 1.
            Token.objects.filter(pk=token["id"]).update(id=0)
        file = ContentFile(b"a,b\n1,2\n", f"upload{suffix}.csv")
        api.client.post("/api/v1/projects/shop/uploads/", {"file": file})
        against = {"table": "orders", "filter": "id > 1"}
        api.run(add_rule(f"match{suffix}", template="dataset_match", against=against))
        api.post("data-exports/", **on, destination={"file": "orders.csv"})
        sides = {"source": "default", "against_source": "uploads"}
        api.post("comparisons/", **sides, schema="main", against_schema="main")
        api.post("watches/", source="uploads", tables=[f"upload{suffix}.csv"], notify=["hook"])
        work()
        table = WatchedTable.objects.latest("pk")
        found = {"signal": "nulls", "column": "a", "is_invariant": True, "is_current": True}
        table.findings.create(period=table.period, summary="Nulls in a", **found)

    return add
