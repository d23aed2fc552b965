"""Applying a dbt manifest, and then a newer one."""

import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from monitor.models import MonitoredObject, Rule
from tests.support.console import work
from tests.support.forms import shown, submit


def manifest(project="shop", **columns_by_model):
    """Each model has a not_null test on each of its columns."""
    nodes = {}
    for model, columns in columns_by_model.items():
        parent = f"model.{project}.{model}"
        nodes[parent] = {"resource_type": "model", "name": model, "schema": "main"}
        for column in columns:
            nodes[f"test.{project}.{model}_{column}"] = {
                "resource_type": "test",
                "name": f"not_null_{model}_{column}",
                "attached_node": parent,
                "test_metadata": {"name": "not_null", "kwargs": {"column_name": column}},
            }
    version = "https://schemas.getdbt.com/dbt/manifest/v12.json"
    metadata = {"dbt_schema_version": version, "project_name": project}
    nodes = {key: node | {"unique_id": key} for key, node in nodes.items()}
    return json.dumps({"metadata": metadata, "nodes": nodes})


@pytest.fixture
def apply(api, shop):
    def send(content, **options):
        plan = api.post("apply/", content=content, **options)
        return [(each["action"], each["object"], each["rule"]) for each in plan["changes"]]

    return send


def names():
    return sorted(Rule.objects.values_list("name", flat=True))


def test_a_manifest_is_applied_once_and_runs(api, apply):
    apply(manifest(orders=["id", "email"]))
    api.post("runs/", object=MonitoredObject.objects.get().pk)
    work()

    assert apply(manifest(orders=["id", "email"])) == []
    assert sorted(result["status"] for result in api.list("results/")) == ["alarm", "pass"]


def test_a_warning_names_the_test_that_will_not_run(api, shop):
    plan = api.post("apply/", content=manifest(orders=["id", "gone"]), dry_run=True)

    assert [each.split(":")[0] for each in plan["warnings"]] == ["not_null_orders_gone"]


def test_what_is_gone_from_a_manifest_is_deleted_and_nothing_else(api, apply):
    apply(manifest(orders=["id", "email"], old=["id"], kept=["id"]))
    apply(manifest("other", old=["id"]))
    for table in ("main.orders", "main.kept"):
        monitored = MonitoredObject.objects.get(name=table)
        Rule.objects.create(object=monitored, name="mine", definition={"template": "row_count"})
    newer = manifest(orders=["amount"])

    planned = apply(newer, dry_run=True)
    assert len(names()) == 7
    assert apply(newer) == planned

    assert ("delete", "main.old", "") in planned
    assert names() == ["mine", "mine", "not_null_old_id", "not_null_orders_amount"]
    assert MonitoredObject.objects.count() == 3
    apply(newer, prune=True)
    assert (names(), MonitoredObject.objects.count()) == (
        ["not_null_old_id", "not_null_orders_amount"],
        2,
    )


def test_an_object_that_someone_added_outlives_its_tests(apply, orders):
    apply(manifest(orders=["id"]))
    assert Rule.objects.get().object_id == orders["id"]

    apply(manifest(orders=[]), prune=True)

    assert (names(), MonitoredObject.objects.get().pk) == ([], orders["id"])


def test_a_schedule_set_in_the_console_stays_and_reaches_new_tests(api, apply, hook):
    apply(manifest(orders=["id"]))
    api.patch(
        f"rules/{Rule.objects.get().pk}/", schedule="0 6 * * *", notify=[hook], suspended=True
    )

    assert apply(manifest(orders=["id", "email"])) == [
        ("create", "main.orders", "not_null_orders_email")
    ]
    specs = [rule.spec for rule in Rule.objects.order_by("pk")]
    assert [(each["schedule"], each["notify"], "suspended" in each) for each in specs] == [
        ("0 6 * * *", [hook], True),
        ("0 6 * * *", [hook], False),
    ]


def large():
    return SimpleUploadedFile(
        "manifest.json", (manifest(orders=["id"]) + " " * 13 * 2**20).encode()
    )


def test_the_import_page_takes_a_manifest_that_no_text_box_could_hold(pages, shop):
    url = "/p/shop/rules/import/"
    plan = submit(pages, url, file=large())
    assert len(plan.content) < 100_000

    approved = re.search(r'name="approved" value="(\w+)"', plan.text)[1]
    assert "Upload the file again" in pages.post(url, shown(plan) | {"kept": "cut"}).text
    pages.post(url, shown(plan) | {"approved": approved})

    assert names() == ["not_null_orders_id"]


def test_the_api_takes_a_large_manifest_as_an_upload(api, shop):
    assert api.client.post("/api/v1/projects/shop/apply/", {"upload": large()}).status_code == 200
    assert names() == ["not_null_orders_id"]
    api.post("apply/", 400)
