import re
from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client

from projects.models import AuditEntry, Project, SecondFactor, User
from tests.support.console import Api, member, signed_in, work
from tests.support.servers import free_port
from tests.support.sign_on import user_of

PASSWORD = "a long password"


def path_of(link):
    return urlsplit(link).path


def token_of(username):
    return Api(User.objects.get(username=username))


def test_the_admin_group_makes_a_site_admin_for_as_long_as_the_provider_says(sso):
    first = sso.sign_in("ann", groups=["platform"]).client
    api = token_of("ann")
    assert first.get("/users/").status_code == 200

    sso.sign_in("ann", groups=[])

    assert first.get("/users/").status_code == 403
    api.get("rules/", 404)
    changes = [each.differences for each in AuditEntry.objects.filter(name="ann")]
    assert {"is_superuser": [True, False]} in changes
    assert {"groups": [["platform"], []]} in changes


def test_a_user_has_the_highest_role_of_their_groups_and_their_own(sso, api, project):
    api.post("group-roles/", group="analysts", role="viewer")
    editors = api.post("group-roles/", group="工程师", role="editor")
    other = Project.objects.create(name="other")

    def role_with(groups):
        sso.sign_in("ann", groups=groups)
        return User.objects.get(username="ann").role_in(project)

    assert role_with(["analysts", "工程师"]) == "editor"
    assert role_with("analysts") == "viewer"
    assert role_with(["Analysts", "analysts-2"]) is None
    api.post("members/", username="ann", role="data_viewer")
    assert role_with(["analysts"]) == "data_viewer"
    assert role_with(["工程师"]) == "editor"
    api.delete(f"group-roles/{editors['id']}/")
    ann = User.objects.get(username="ann")
    assert (ann.role_in(project), ann.role_in(other)) == ("data_viewer", None)
    assert AuditEntry.objects.filter(project=project, action="deleted group role").exists()


def test_anyone_else_gets_nothing_until_they_are_invited(sso, api, caplog):
    refused = sso.sign_in("ann", groups=["sales"])
    assert (refused.status_code, user_of(refused.client)) == (403, "")
    assert User.objects.count() == 1
    assert "sales" in caplog.text

    invited = api.post("members/", username="a.n", email="ANN@example.com", role="viewer")
    client = sso.sign_in("ann").client

    assert (user_of(client), client.get("/p/shop/").status_code) == ("a.n", 200)
    assert "new_password1" not in Client().get(path_of(invited["password_link"]), follow=True).text


def test_an_invitation_link_connects_someone_whose_email_is_not_verified(sso, api):
    link = api.post("members/", username="a.n", email="ann@example.com")["password_link"]
    assert sso.sign_in("ann", email_verified=False).status_code == 403

    client = Client()
    leaving = client.post(client.get(path_of(link)).url, {"sso": ""})
    sso.sign_in("ann", client, leaving.context["url"], email_verified=False)

    assert user_of(client) == user_of(sso.sign_in("ann", email_verified=False).client) == "a.n"


def test_a_person_is_their_issuer_and_subject(sso, settings):
    same = {"groups": ["platform"], "preferred_username": "ann", "email": "ann@example.com"}
    sso.sign_in("1", **same)

    renamed = sso.sign_in("1", groups=["platform"], preferred_username="anna")
    namesake = sso.sign_in("2", **same)
    settings.WEIR_OIDC_ISSUER = sso.url.replace("127.0.0.1", "localhost")
    elsewhere = sso.sign_in("1", **same)

    names = [user_of(each.client) for each in (renamed, namesake, elsewhere)]
    assert names == ["ann", "ann-2", "ann-3"]


@pytest.mark.parametrize("verified", [False, "false", None, 0])
def test_an_unverified_email_or_a_username_takes_over_no_account(
    sso, api, verified, turn_passwords_off
):
    turn_passwords_off()
    claims = {"email": "root@example.com", "email_verified": verified, "preferred_username": "root"}
    assert sso.sign_in("eve", **claims).status_code == 403

    api.post("group-roles/", group="staff")
    client = sso.sign_in("eve", groups=["staff"], **claims).client

    assert (user_of(client), client.get("/users/").status_code) == ("root-2", 403)


def test_an_account_with_a_password_is_connected_only_with_that_password(sso, project):
    ann = member(project, "editor", "ann")
    ann.set_password(PASSWORD)
    ann.save()
    api, elsewhere, client = Api(ann), signed_in(ann), signed_in(ann)
    assert "has a password" in sso.sign_in("ann").text
    assert "wrong" in client.post("/sso/connect/", {"password": "a guess"}).text

    leaving = client.post("/sso/connect/", {"password": PASSWORD})
    sso.sign_in("ann", client, leaving.context["url"])

    assert (user_of(client), user_of(elsewhere), api.get("/me/")["uses_sso"]) == ("ann", "", True)
    again = Client().post("/sign-in/", {"username": "ann", "password": PASSWORD})
    assert user_of(again.client) == ""


def test_a_mailed_link_cannot_remove_a_second_factor_by_connecting(sso, api, project):
    ann = member(project, "editor", "ann")
    SecondFactor.objects.create(user=ann)
    client = Client()
    form = client.get(path_of(api.post(f"/users/{ann.pk}/password-link/")["link"])).url

    assert "Refresh" not in client.post(form, {"sso": ""})


def test_the_last_site_admin_cannot_connect_themselves_out_of_the_role(sso, pages):
    leaving = pages.post("/sso/connect/", {"password": PASSWORD})

    assert "last site admin" in sso.sign_in("root", pages, leaving.context["url"]).text
    assert pages.get("/users/").status_code == 200


def test_no_password_can_be_set_beside_the_provider(sso, api, mailbox):
    client = sso.sign_in("ann", groups=["platform"]).client
    ann = User.objects.get(username="ann")

    Client().post("/password/forgotten/", {"email": "ann@example.com"})
    work()

    assert mailbox.messages == []
    assert "single sign-on" in api.refusal(f"/users/{ann.pk}/password-link/")
    assert client.get("/password/").url == "/security/"
    assert "follows the group" in api.refusal(f"/users/{ann.pk}/", "patch", is_superuser=False)


@pytest.mark.parametrize(
    ("forged", "cause"),
    [
        ({"nonce": "another"}, "nonce"),
        ({"nonce": None}, "nonce"),
        ({"aud": "another"}, "aud"),
        ({"aud": "another", "azp": "weir"}, "aud"),
        ({"aud": ["weir", "another"], "azp": "another"}, "azp"),
        ({"iss": "https://another.example.com"}, "iss"),
        ({"exp": 1_000_000_000}, "expired"),
        ({"sub": ""}, "sub"),
        ({"sub": "another", "groups": None}, "sub"),
        ({"signature": "another key"}, "signature"),
        ({"signature": "none"}, "algorithm"),
        ({"signature": "client secret"}, "algorithm"),
    ],
)
def test_a_wrong_id_token_is_refused_and_the_log_says_why(sso, caplog, forged, cause):
    answer = sso.sign_in("ann", groups=["platform"], forge=forged)

    assert (answer.status_code, user_of(answer.client), User.objects.count()) == (403, "", 0)
    assert re.search(f"was refused.*{cause}", caplog.text)


def test_claims_that_the_id_token_lacks_are_asked_for(sso, settings):
    settings.WEIR_OIDC_GROUPS_CLAIM = "roles"

    answer = sso.sign_in("ann", roles=["platform"], forge={"roles": None, "email": None})

    assert answer.client.get("/users/").status_code == 200
    assert User.objects.get().email == "ann@example.com"


def test_an_answer_works_once_and_only_with_the_state_that_this_browser_was_given(sso):
    sso.knows("ann", groups=["platform"])
    client, other = Client(), Client()
    other.get("/sso/")
    back = sso.answer(client.get("/sso/").url, sub="ann")

    for browser, path in [
        (other, back),
        (Client(), back),
        (client, back.replace("state=", "state=x")),
        (client, re.sub(r"state=\w+", "", back)),
    ]:
        assert (browser.get(path).status_code, user_of(browser)) == (403, "")
    session = client.session.session_key
    assert (client.get(back).status_code, user_of(client)) == (302, "ann")
    assert client.session.session_key != session
    assert client.get(back).status_code == 403


@pytest.mark.parametrize(
    ("asked", "reached"),
    [("/p/shop/?a=1", "/p/shop/?a=1"), ("//example.com", "/"), ("https://example.com", "/")],
)
def test_it_returns_to_the_page_that_was_asked_for_if_that_is_weirs(sso, asked, reached):
    client = Client()
    url = client.get("/sso/", {"next": asked}).url

    assert parse_qs(urlsplit(url).query)["code_challenge_method"] == ["S256"]
    assert sso.sign_in("ann", client, url, groups=["platform"]).url == reached


def test_a_provider_that_says_no_is_down_or_is_another_gets_a_page_that_says_so(
    sso, settings, caplog
):
    client = Client()
    assert "cancelled" in client.get(sso.answer(client.get("/sso/").url, action="deny")).text

    settings.WEIR_OIDC_ISSUER = sso.url.replace("//", "//name@")
    assert "cannot accept" in client.get("/sso/").text
    assert "mismatching_issuer" in caplog.text

    settings.WEIR_OIDC_ISSUER = f"http://127.0.0.1:{free_port()}"
    assert "cannot reach" in client.get("/sso/").text


def test_someone_who_stops_signing_in_loses_their_session_and_then_their_tokens(sso, clock):
    client, api = sso.sign_in("ann", groups=["platform"]).client, token_of("ann")

    clock.advance(hours=13)
    assert user_of(client) == ""
    api.get("/me/")
    clock.advance(days=30)
    assert "paused" in api.get("/me/", 401)["error"]["message"]
    sso.sign_in("ann", groups=["platform"])
    api.get("/me/")


def test_disabling_ends_sessions_and_tokens_for_good(sso, api, project):
    clients = [sso.sign_in("ann", groups=["platform"]).client, signed_in(member(project, "admin"))]
    tokens = [token_of("ann"), token_of("admin")]
    paths = [f"/users/{user.pk}/" for user in User.objects.exclude(username="root")]

    for path in paths:
        api.patch(path, is_active=False)
    assert "disabled" in sso.sign_in("ann", groups=["platform"]).text
    for path in paths:
        api.patch(path, is_active=True)

    assert [user_of(client) for client in clients] == ["", ""]
    for token in tokens:
        token.get("/me/", 401)


def test_a_disconnected_user_loses_what_the_provider_gave_and_can_be_connected_anew(sso, api):
    client, token = sso.sign_in("ann", groups=["platform"]).client, token_of("ann")
    path = f"/users/{User.objects.get(username='ann').pk}/"

    api.post(f"{path}disconnect/")

    token.get("/me/", 401)
    ann = api.get(path)
    assert (user_of(client), ann["is_superuser"], ann["groups"]) == ("", False, [])
    assert user_of(sso.sign_in("new-subject", email="ann@example.com").client) == "ann"


def test_with_passwords_off_no_page_takes_one(sso, api, pages, project, turn_passwords_off):
    link = api.post("members/", username="new", email="new@example.com")["password_link"]
    by_provider = sso.sign_in("ann", groups=["platform"]).client
    turn_passwords_off()
    client = Client()

    assert (user_of(pages), user_of(by_provider)) == ("", "ann")
    assert 'type="password"' not in client.get("/sign-in/").text
    client.post("/sign-in/", {"username": "root", "password": PASSWORD})
    twice = dict.fromkeys(["new_password1", "new_password2"], PASSWORD)
    client.post(client.get(path_of(link)).url, twice)
    assert user_of(client) == ""
    assert not User.objects.get(username="new").has_usable_password()
    assert client.get("/password/forgotten/").url == "/sign-in/"
    api.post("/me/password/", 400, old_password=PASSWORD, new_password="another long one")
    assert user_of(sso.sign_in("root", groups=["platform"]).client) == "root"
