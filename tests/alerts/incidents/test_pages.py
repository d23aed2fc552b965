import re
from uuid import uuid4

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from alerts.models import Delivery, Silence
from tests.support.console import Api, member, signed_in, work
from tests.support.forms import errors, shown, submit

BAD = "2026-01-31"
INBOX = "/p/shop/incidents/"


def link_in(mail):
    found = re.search(r"/ack/\S+", mail.get_body(["plain"]).get_content())
    return found and found[0]


def statuses(api):
    return [each["status"] for each in api.list("incidents/")]


def test_a_members_link_changes_nothing_until_its_button_is_pressed(
    api, project, add_rule, mailbox
):
    member(project, "editor")
    rules = [add_rule(name, recipients=["editor"]) for name in ("first", "second")]
    api.post("runs/", object=rules[0]["object"], date=BAD)
    work()
    phone, link = Client(enforce_csrf_checks=True), link_in(mailbox.messages[0])

    first, _ = shown(phone.get(link))["incident"]
    assert statuses(api) == ["open", "open"]
    assert (
        "23 h 59"
        in submit(phone, link, hours=0, reason="on it").context["ack_form"].errors["__all__"][0]
    )
    submit(phone, link, incident=[first], hours=2, minutes=5, reason="on it")

    assert statuses(api) == ["open", "acknowledged"]
    ack = Silence.objects.get()
    assert (ack.author, (ack.ends_at - ack.starts_at).seconds) == ("editor", 125 * 60)


def test_a_shared_link_asks_for_a_name_covers_only_its_message_and_expires(
    api, failing, receiver, clock
):
    api.run(failing(), BAD)
    api.run(failing("other"), BAD)
    link, phone = re.search(r"/ack/\S+", receiver.messages[0]["content"])[0], Client()
    both = [each["id"] for each in api.list("incidents/")]

    assert submit(phone, link, reason="seen").status_code == 200
    submit(phone, link, incident=both, reason="seen", name="root")

    assert statuses(api) == ["open", "acknowledged"]
    assert Silence.objects.get().author == "root (by the link sent to hook)"
    assert phone.get(f"{link[:-4]}/").status_code == 404
    clock.advance(hours=24)
    assert phone.get(link).status_code == 404


def test_only_editors_acknowledge(api, project, add_rule, mailbox):
    viewer, editor = member(project, "viewer"), member(project, "editor")
    api.run(add_rule(recipients=["viewer", "editor"]), BAD)
    to_viewer, to_editor = map(link_in, mailbox.messages)
    (incident,) = api.list("incidents/")

    assert to_viewer is None
    Api(viewer).post(f"incidents/{incident['id']}/ack/", 403, minutes=5, reason="x")
    assert signed_in(viewer).post(f"{INBOX}ack/", {"incident": incident["id"]}).status_code == 403
    assert Client().get(to_editor).status_code == 200
    editor.memberships.all().delete()
    assert Client().get(to_editor).status_code == 404


def test_the_inbox_acknowledges_assigns_and_filters(api, project, pages, add_rule):
    member(project, "editor")
    for name in ("<b>first</b>", "second", "third"):
        api.run(add_rule(name), BAD)
    third, *others = [each["id"] for each in api.list("incidents/")]

    form = pages.post(f"{INBOX}ack/", {"incident": others})
    assert statuses(api) == ["open"] * 3
    pages.post(f"{INBOX}ack/", shown(form) | {"reason": "one cause"})
    pages.post(f"{INBOX}assign/", {"incident": [third], "owner": "editor"})

    def listed(query):
        return [
            each.pk
            for group in pages.get(f"{INBOX}?{query}").context["groups"]
            for each in group.shown
        ]

    assert listed("status=acknowledged") == others
    assert listed("owner=editor") == listed("status=open") == listed("q=thi") == [third]
    assert "<b>first" not in pages.get(INBOX).text


def test_the_incident_page_comments_dismisses_and_ends_an_ack(api, pages, failing, incident):
    api.run(failing(), BAD)
    page = f"{INBOX}{incident()['id']}/"
    incident("ack", minutes=5, reason="reloading")
    assert "Acknowledged by root" in pages.get(page).text

    pages.post(f"{page}end-ack/")
    pages.post(f"{page}comment/", {"text": "<i>Cut short</i>"})
    submit(pages, f"{page}dismiss/{incident('failures')[0]['id']}/", reason="known")

    assert "&lt;i&gt;Cut short" in pages.get(page).text
    kinds = [each["kind"] for each in incident("timeline")]
    assert kinds[:4] == ["resolved", "dismissed", "comment", "note"]


@pytest.mark.parametrize("path", [INBOX, "/p/shop/", "/p/shop/channels/{}/"])
def test_more_incidents_make_no_more_queries(api, pages, failing, hook, path):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert pages.get(path.format(hook["id"])).status_code == 200
            api.list("incidents/"), api.list("deliveries/")
        return len(made)

    api.run(failing(), BAD)
    queries()
    few = queries()
    for number in range(3):
        api.run(failing(f"rule {number}"), BAD)

    assert queries() == few


def test_the_rule_form_keeps_and_clears_alert_settings(api, pages, add_rule):
    keys = {
        "recipients": ["root"],
        "alert_mode": "repeat",
        "repeat_minutes": 30,
        "alert_hours": "22:00-06:00 UTC",
    }
    rule = add_rule(**keys)
    url = f"/p/shop/rules/{rule['id']}/edit/"

    assert submit(pages, url).status_code == 302
    assert api.get(f"rules/{rule['id']}/") == rule
    assert "09:00-18:00" in errors(submit(pages, url, alert_hours="nights"))
    submit(pages, url, recipients=[], alert_mode="single", repeat_minutes="", alert_hours="")
    assert not set(keys) & set(api.get(f"rules/{rule['id']}/"))


def test_a_silence_is_typed_in_the_projects_zone(api, pages, add_rule):
    api.patch("/projects/shop/", timezone="Asia/Shanghai")
    url = f"{INBOX}silences/new/?rule={add_rule()['id']}"

    submit(pages, url, ends_at="2026-02-02T08:00", reason="holiday")

    (silence,) = api.list("silences/")
    assert silence["ends_at"] == "2026-02-02T00:00:00Z"
    assert "The rule email filled on main.orders" in pages.get(f"{INBOX}silences/").text


def test_users_set_their_own_email_and_phone(api, pages):
    assert "+8613800138000" in errors(submit(pages, "/contact/", phone="138 0013"))
    submit(pages, "/contact/", email="me@example.com", phone="+14155550100")

    me = api.get("/me/")
    assert (me["email"], me["phone"]) == ("me@example.com", "+14155550100")


def test_odd_input_is_refused(api, failing):
    api.patch("/projects/shop/", timezone="America/New_York")
    silence = {"rule": failing()["id"], "reason": "x", "ends_at": "2026-03-01T00:00"}

    for key in ("starts_at", "ends_at"):
        assert key in api.refusal("silences/", **silence | {key: "9999-12-31T23:59"})
    assert "kind" in api.refusal("channels/", name="odd", kind="\ud800")


def test_a_link_does_not_open_another_message_that_took_its_id(api, add_rule, mailbox):
    api.run(add_rule(recipients=["root"]), BAD)
    link = link_in(mailbox.messages[0])
    assert "email filled" in Client().get(link).text

    Delivery.objects.update(message_id=uuid4())

    assert "email filled" not in Client().get(link).text


def test_a_webhook_that_is_entered_again_shows_its_new_secret(api, hook, receiver, settings):
    path = f"channels/{hook['id']}/"
    assert "signing_secret" not in api.patch(path, name="renamed")
    settings.SECRET_KEY = "another"

    assert api.patch(path, url=receiver.url)["signing_secret"] != hook["signing_secret"]
