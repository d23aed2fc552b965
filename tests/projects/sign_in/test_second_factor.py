import re
from datetime import timedelta
from urllib.parse import urlsplit

import pyotp
import pytest
from django.test import Client

from projects.models import AuditEntry, SecondFactor
from projects.sign_in import recovery
from tests.support.console import Api, member, signed_in
from tests.support.sign_on import user_of

PASSWORD = "a long password"


@pytest.fixture
def ann(project):
    user = member(project, "editor", "ann")
    user.set_password(PASSWORD)
    user.save()
    return user


@pytest.fixture
def app(ann, clock):
    """Ann's authenticator, which she added a minute ago in the session `app.client`."""
    client, elsewhere = signed_in(ann), signed_in(ann)
    path = "/security/second-factor/"
    app = pyotp.TOTP(client.get(path).context["key"].replace(" ", ""))
    for password, code in [("a guess", app.now()), (PASSWORD, app.at(0))]:
        assert "wrong" in client.post(path, {"password": password, "code": code}).text
    shown = client.post(path, {"password": PASSWORD, "code": app.now()}, follow=True)
    assert (user_of(client), user_of(elsewhere)) == ("ann", "")
    app.client, app.recovery_codes = client, shown.context["codes"].split()
    clock.advance(minutes=1)
    return app


def after_password():
    return (
        Client().post("/sign-in/?next=/p/shop/", {"username": "ann", "password": PASSWORD}).client
    )


def enter(code, client=None):
    return (client or after_password()).post("/sign-in/code/", {"code": code})


def gets_in(code):
    return user_of(enter(code).client) == "ann"


def test_the_password_alone_is_not_enough_and_a_code_works_once(app):
    client = after_password()
    assert client.get("/p/shop/").url.startswith("/sign-in/")

    assert enter(f" {app.now()[:3]} {app.now()[3:]}", client).url == "/p/shop/"

    assert user_of(client) == "ann"
    assert not gets_in(app.now())
    assert app.secret not in str(list(SecondFactor.objects.values()))


def test_a_code_alone_is_not_enough_nor_is_a_password_from_long_ago(app, clock):
    client = after_password()
    clock.advance(minutes=11)

    assert [enter(app.now(), each).url for each in (client, Client())] == ["/sign-in/"] * 2


def test_the_apps_clock_may_be_one_step_off(app, clock):
    clock.advance(minutes=5)
    codes = {off: app.at(clock.now() + timedelta(seconds=off)) for off in (-60, 60, -30, 30)}

    assert [off for off, code in codes.items() if gets_in(code)] == [-30, 30]


def test_guessing_is_stopped_for_longer_each_time(app, clock):
    for minutes in (15, 30):
        for _ in range(5):
            enter("000000")
        assert f"in {minutes} min" in enter(app.now()).text
        clock.advance(minutes=minutes)

    assert AuditEntry.objects.filter(actor="ann", action__contains="wrong code").count() == 10
    assert gets_in(app.now())


def test_a_recovery_code_works_once_and_until_new_ones_are_made(app):
    first, second, *_ = app.recovery_codes

    assert [gets_in(first.upper()), gets_in(first)] == [True, False]
    new = app.client.post("/security/recovery-codes/", {"code": app.now()}, follow=True)
    assert [gets_in(second), gets_in(new.context["codes"].split()[0])] == [False, True]


def test_a_password_link_does_not_get_around_it(app, api, ann):
    client = Client()
    form = client.get(urlsplit(api.post(f"/users/{ann.pk}/password-link/")["link"]).path).url

    client.post(form, dict.fromkeys(["new_password1", "new_password2"], "another long one"))

    assert user_of(client) == ""
    assert user_of(enter(app.now(), client).client) == "ann"


def test_its_user_removes_it_only_with_a_code(app):
    path = "/security/second-factor/remove/"
    app.client.post(path, {"code": "000000"})
    assert user_of(after_password()) == ""

    app.client.post(path, {"code": app.now()})

    assert user_of(after_password()) == user_of(app.client) == "ann"
    actions = " ".join(AuditEntry.objects.order_by("pk").values_list("action", flat=True))
    assert re.search("added a second factor.*wrong code.*removed the second factor", actions)


def test_another_site_admin_can_remove_it(app, api, ann):
    path = f"/users/{ann.pk}/remove-second-factor/"
    api.patch(f"/users/{ann.pk}/", is_superuser=True)
    assert "another site admin" in Api(ann).refusal(path)

    api.post(path)

    assert (user_of(app.client), user_of(after_password())) == ("", "ann")


def test_a_link_from_the_server_signs_in_once_and_soon(app, ann, clock):
    ann.refresh_from_db()
    late = urlsplit(recovery.issue_link(ann)).path
    clock.advance(minutes=16)
    link = urlsplit(recovery.issue_link(ann)).path

    assert Client().post(late).status_code == 404
    assert user_of(Client().get(link).client) == ""
    assert [user_of(Client().post(link).client) for _ in range(2)] == ["ann", ""]
