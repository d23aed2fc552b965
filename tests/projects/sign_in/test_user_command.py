from urllib.parse import urlsplit

import pytest
from django.test import Client

from projects.models import AuditEntry, SecondFactor, User
from tests.support.console import Api, member
from weir.cli import main


@pytest.fixture
def weir_user(project, capsys, monkeypatch):
    """What the command prints. The store is the test's, which is open already."""
    monkeypatch.setattr("weir.commands.user.require_store", lambda: None)

    def run(line, status=0):
        assert main(["user", *line.split()]) == status
        return "".join(capsys.readouterr()).strip()

    return run


def test_there_is_a_way_back_in_with_no_password_and_no_provider(weir_user, turn_passwords_off):
    turn_passwords_off()
    assert "no user 'root'" in weir_user("sign-in-link root", 2)
    client = Client()

    client.post(urlsplit(weir_user("sign-in-link root --admin")).path)

    assert client.get("/users/").status_code == 200
    assert AuditEntry.objects.filter(action="made a sign-in link for", name="root").exists()


def test_a_disabled_user_loses_their_tokens_and_their_links(weir_user, project):
    api, link = Api(member(project, "editor", "ann")), weir_user("sign-in-link ann")

    weir_user("disable ann")

    assert weir_user("list") == "ann\tann@example.com\tNot set up\tdisabled"
    assert "disabled" in weir_user("sign-in-link ann --admin", 2)
    weir_user("enable ann")
    api.get("/me/", 401)
    assert Client().post(urlsplit(link).path).status_code == 404
    assert not User.objects.get().is_superuser


def test_a_lost_second_factor_is_removed(weir_user, site_admin):
    SecondFactor.objects.create(user=site_admin)
    assert "Password and code" in weir_user("list")

    weir_user("remove-second-factor root")

    assert "no second factor" in weir_user("remove-second-factor root", 2)


def test_a_service_account_is_made_and_gets_no_link(weir_user, project):
    assert "boss" in weir_user("add-service-account ci --project shop --role boss", 2)

    assert "weir token shop.ci" in weir_user("add-service-account ci --project shop")

    assert User.objects.get().role_in(project) == "editor"
    for action in ("sign-in-link shop.ci --admin", "password-link shop.ci"):
        assert "is a service account" in weir_user(action, 2)
