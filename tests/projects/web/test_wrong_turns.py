"""Forms that are sent twice, or long after they were opened."""

import re

import pytest

from alerts.models import Channel
from monitor.models import Run
from projects.models import Token
from tests.support.console import signed_in
from tests.support.forms import shown, submit


@pytest.mark.parametrize(
    ("path", "theirs", "ours"),
    [
        ("/p/shop/rules/{rule}/edit/", {"notify": ["hook"]}, {"description": "ours"}),
        ("/p/shop/objects/{object}/edit/", {"filter": "id > 12345"}, {"timezone": "Asia/Tokyo"}),
        ("/p/shop/tasks/{task}/edit/", {"description": "theirs"}, {"expected_by": "08:00"}),
        ("/p/shop/channels/{channel}/edit/", {"name": "theirs"}, {"name": "ours"}),
        ("/p/shop/settings/", {"timezone": "Asia/Tokyo"}, {"timezone": "Europe/Paris"}),
        ("/contact/", {"email": "theirs@example.com"}, {"phone": "+14155550100"}),
    ],
)
def test_a_form_left_open_shows_the_newer_edit_before_it_saves(
    api, pages, add_rule, hook, path, theirs, ours
):
    rule = add_rule(task="load")
    ids = {"task": api.list("tasks/")[0]["id"], "channel": Channel.objects.get(name=hook).pk}
    url = path.format(rule=rule["id"], object=rule["object"], **ids)
    left_open = shown(pages.get(url))
    assert submit(pages, url, **theirs).status_code == 302
    ((key, newer),) = theirs.items()
    saved = shown(pages.get(url))[key]

    warned = pages.post(url, left_open | ours)

    assert "changed while your form was open" in warned.text
    assert [each.differences[key][1] for each in warned.wsgi_request.version.missed] == [newer]
    assert shown(pages.get(url))[key] == saved
    assert {key: shown(warned)[key][0] for key in ours} == ours
    assert pages.post(url, shown(warned)).status_code == 302


def test_a_form_sent_twice_is_carried_out_once(pages, add_rule):
    page = f"/p/shop/rules/{add_rule()['id']}/"
    form = shown(pages.get(page))

    first, second = (pages.post(f"{page}run/", form) for _ in range(2))

    assert first["Location"] == second["Location"]
    assert Run.objects.count() == 1
    pages.post(f"{page}run/", shown(pages.get(page)))
    assert Run.objects.count() == 2


def test_a_new_secret_outlasts_a_reload_and_no_more(pages, site_admin, receiver, clock):
    made = submit(pages, "/p/shop/channels/new/webhook/", name="hook", url=receiver.url)
    url = made["Location"]

    secret = re.search(r"whsec_[^<]+", pages.get(url).text)[0]

    assert secret in pages.get(url).text
    assert secret not in pages.get(url.partition("?")[0]).text
    another_session = signed_in(site_admin)
    (name,) = (each for each in made.cookies if each.startswith("weir_new_secret"))
    another_session.cookies[name] = made.cookies[name].value
    assert secret not in another_session.get(url).text
    clock.advance(minutes=10)
    assert secret not in pages.get(url).text


def test_tokens_and_password_links_are_shown_after_a_redirect(pages, site_admin):
    token = pages.get(submit(pages, "/tokens/", name="ci")["Location"]).context["secret"]
    assert Token.objects.filter(name="ci").count() == 1
    assert token not in str(dict(pages.session))

    added = submit(pages, "/p/shop/members/", username="new", email="new@example.com")
    assert pages.get(added["Location"]).context["link"].startswith("http")


def test_no_page_is_kept_in_the_browsers_cache(pages):
    for path in ("/p/shop/", "/tokens/"):
        assert "no-store" in pages.get(path)["Cache-Control"]
