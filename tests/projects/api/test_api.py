import pytest
import yaml
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client

from monitor.models import Rule, Source
from projects.models import Project
from projects.store.writes import undone
from tests.support.console import Api, member, work


def test_validate_only_checks_and_changes_nothing(api, orders, shop):
    rule = {"object": orders["id"], "name": "filled", "template": "nulls"}

    api.post("rules/?validate_only=true", 204, columns=["email"], **rule)
    api.post("sources/?validate_only=true", 204, name="second", url=shop.url)

    assert "no column 'mail'" in api.refusal("rules/?validate_only=true", columns=["mail"], **rule)
    assert "another source" in api.refusal(
        "sources/?validate_only=true", name="default", url=shop.url
    )
    assert (Rule.objects.count(), Source.objects.count()) == (0, 1)


def test_validate_only_checks_what_comes_after_the_first_write(api, add_rule):
    daily = add_rule()
    other = api.post("objects/", query="SELECT 1 AS id", name="hourly")
    hourly = api.post(
        "rules/",
        object=other["id"],
        name="count",
        template="row_count",
        schedule="every 60 minutes",
    )
    asked = {"action": "run", "rules": [daily["id"], hourly["id"]], "date": "2026-01-31"}

    assert api.refusal("bulk/?validate_only=true", **asked) == api.refusal("bulk/", **asked)


def test_validate_only_stores_nothing_and_dispatches_nothing(
    api, add_rule, django_capture_on_commit_callbacks
):
    rule = add_rule()

    def stored():
        return {model: list(model.objects.values()) for model in apps.get_models()}

    before = stored()
    with django_capture_on_commit_callbacks() as dispatches:
        api.post("bulk/?validate_only=true", 204, action="run", rules=[rule["id"]])
        api.post("members/?validate_only=true", 204, username="new", email="new@example.com")
        api.delete(f"objects/{rule['object']}/?validate_only=true", 204)
        file = ContentFile(b"a\n1\n", "a.csv")
        sent = api.client.post("/api/v1/projects/shop/uploads/?validate_only=true", {"file": file})

    assert (sent.status_code, dispatches) == (204, [])
    assert stored() == before


def test_what_is_undone_takes_no_lock_until_it_writes(transactional_db):
    with undone():
        assert not Project.objects.exists()
        assert connection.vendor != "sqlite" or not connection.connection.in_transaction
        with transaction.atomic():
            Project.objects.create(name="first")
        Project.objects.create(name="second")
        assert Project.objects.count() == 2

    assert not Project.objects.exists()


def test_a_gate_never_answers_2xx_to_validate_only(api, add_rule):
    add_rule(task="load")

    api.post("tasks/load/gate/?validate_only=true", 400, date="2026-01-31", attempt="1")


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("projects/shop/rules/", "{", 400),
        ("projects/shop/rules/", "[]", 400),
        ("projects/shop/rules/", "[" * 100_000, 400),
        ("projects/shop/rules/", '{"object": 99999999999999999999999}', 400),
        ("projects/shop/objects/", '{"table": {"a": 1}, "sorce": 1}', 400),
        ("projects/", '{"name": "shop"}', 400),
        ("projects/nowhere/rules/", "{}", 404),
        ("projects/shop/rules", "{}", 404),
        ("projects/shop/results/", "{}", 405),
    ],
    ids=lambda value: str(value)[:30],
)
def test_every_refusal_has_the_one_format(api, path, body, status):
    response = api.client.post(f"/api/v1/{path}", body, "application/json")

    assert response.status_code == status
    assert set(response.json()["error"]) == {"code", "message", "fields"}


def test_the_schema_is_valid_and_has_its_page(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema")

    assert "/api/v1/projects/{project}/rules/" in Client().get("/api/v1/schema/").json()["paths"]
    assert "Never given back" in Client().get("/api/v1/docs/").text


def test_a_source_can_be_tried_before_it_is_saved(api, shop):
    tried = api.post("/sources/test-url/", url=shop.url)
    assert (tried["schemas"], tried["self_test_failures"]) == (["main"], [])
    assert "absent" in api.refusal("/sources/test-url/", url=f"{shop.url}.absent")
    assert Source.objects.count() == 1


def test_a_schedule_can_be_previewed(api, orders):
    asked = {"object": orders["id"], "partition": "dt=${yyyy-MM-dd}"}

    found = api.post("rules/preview-schedule/", schedule="0 7 * * *", **asked)

    assert list(found["upcoming"][0].values()) == ["2026-02-01T07:00:00Z", "dt=2026-01-31"]
    assert "schedule" in api.refusal("rules/preview-schedule/", schedule="often", **asked)


def test_a_viewer_reads_an_objects_scores_and_a_rules_changes(api, add_rule, project):
    rule, viewer = add_rule(), Api(member(project, "viewer"))
    scores = f"objects/{rule['object']}/scores/"
    assert viewer.get(scores)["score"] is None
    api.run(rule, "2026-01-31")
    failed = {"status": "alarm", "score": 0}
    row = failed | {"dimensions": {"completeness": failed}}
    assert viewer.get(scores) == row | {"columns": {"email": row}}

    api.patch(f"rules/{rule['id']}/", filter="id > 1")

    change = viewer.list(f"rules/{rule['id']}/changes/")[0]
    assert change["differences"] == {"filter": [None, "(hidden)"]}


def test_tasks_and_the_audit_log_can_be_searched(api):
    for name in ("load orders", "publish"):
        api.post("tasks/", name=name)

    assert [each["name"] for each in api.list("tasks/?q=ORD")] == ["load orders"]
    assert [each["name"] for each in api.list("audit/?q=publ")] == ["publish"]


def test_chosen_suggestions_come_as_a_rule_file(api, orders):
    job = api.post("profiles/", object=orders["id"])
    work()
    path = f"/api/v1/projects/shop/profiles/{job['id']}/rule-file/"

    text = api.client.get(path, {"names": ["id unique"], "task": "load"}).text

    (described,) = yaml.safe_load(text)["objects"]
    assert (described["task"], [rule["name"] for rule in described["rules"]]) == (
        "load",
        ["id unique"],
    )


def test_a_password_is_changed_only_with_the_old_one(api, site_admin):
    old, new = "a long password", "correct horse battery"
    assert "old_password:" in api.refusal("/me/password/", old_password="no", new_password=new)
    assert "new_password:" in api.refusal("/me/password/", old_password=old, new_password="1")

    api.post("/me/password/", 204, old_password=old, new_password=new)

    site_admin.refresh_from_db()
    assert site_admin.check_password(new)
