import pytest
from django.test import Client

from projects.models import AuditEntry, Project, User
from tests.support.console import Api, member, work


@pytest.fixture
def author(project):
    return Api(member(project, "admin"))


def pipeline(author, name="airflow", **token):
    author.post("service-accounts/", name=name)
    secret = author.post(f"service-accounts/{name}/tokens/", name="prod", **token)["secret"]
    api = Api(User.objects.get(username="admin"))
    api.client = Client(headers={"Authorization": f"Bearer {secret}"})
    return api


def test_a_gate_outlives_its_author(api, author, orders):
    rule = {"name": "arrived", "template": "row_count", "task": "load"}
    author.post("rules/", object=orders["id"], **rule)
    airflow = pipeline(author, gates_only=True)

    api.patch(f"/users/{User.objects.get(username='admin').pk}/", is_active=False)

    author.get("rules/", 401)
    airflow.post("tasks/load/gate/", 503, date="2026-01-30", attempt="1")
    work()
    airflow.post("tasks/load/gate/", 200, date="2026-01-30", attempt="1")


def test_it_has_its_role_in_its_project_and_no_way_to_more(api, author):
    airflow = pipeline(author)
    Project.objects.create(name="other")
    path = f"/users/{User.objects.get(username='shop.airflow').pk}/"

    assert [each["name"] for each in airflow.list("/projects/")] == ["shop"]
    airflow.post("/tokens/", 403, name="another")
    airflow.get("service-accounts/", 403)
    assert "service account" in api.refusal(path, "patch", is_superuser=True)
    assert "service account" in api.refusal(f"{path}password-link/")
    assert "service account" in api.refusal("/projects/other/members/", username="shop.airflow")
    author.patch("service-accounts/airflow/", role="viewer")
    airflow.post("objects/", 403, table="orders")


def test_it_owns_no_rule_and_is_not_the_projects_last_admin(author, orders):
    airflow = pipeline(author)
    author.patch("service-accounts/airflow/", role="admin")

    rule = airflow.post("rules/", object=orders["id"], name="arrived", template="row_count")

    assert not rule.get("owners")
    (own,) = author.list("members/")
    assert "last admin" in author.refusal(f"members/{own['id']}/", "delete")


def test_deleting_one_ends_its_tokens_even_if_its_name_is_used_again(author, project):
    old = pipeline(author)
    assert "already" in author.refusal("service-accounts/", name="AIRFLOW")

    author.delete("service-accounts/airflow/")
    new = pipeline(author)

    old.get("rules/", 401)
    new.get("rules/")
    logged = AuditEntry.objects.filter(project=project, actor="admin")
    assert {"created token", "deleted token", "created member", "deleted member"} <= {
        each.action for each in logged
    }
