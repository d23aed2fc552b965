"""Alerts that could reach nobody are pointed out before they are needed."""

from tests.support.console import member


def test_an_email_channel_says_that_no_mail_server_is_set(api, pages, add_rule, settings):
    settings.EMAIL_HOST = ""
    channel = api.post("channels/", name="mail", kind="email", to=["team@example.com"])
    rule = add_rule(notify=["mail"])
    paths = ["", "channels/", f"channels/{channel['id']}/", "channels/new/email/"]

    for path in [*paths, f"rules/{rule['id']}/"]:
        assert "No mail server is set" in pages.get(f"/p/shop/{path}").text


def test_a_rule_whose_only_recipient_has_left_says_so(
    api, pages, project, add_rule, hook, settings
):
    settings.EMAIL_HOST = "127.0.0.1"
    leaver = member(project, "editor", "leaver")
    alone = add_rule("alone", recipients=["leaver"])
    add_rule("with a channel", recipients=["leaver"], notify=["hook"])
    add_rule("with another", recipients=["leaver", "root"])
    assert pages.get("/p/shop/").context["unreached"] == []

    leaver.memberships.all().delete()

    assert [rule.name for rule, _ in pages.get("/p/shop/").context["unreached"]] == ["alone"]
    assert "leaver is not a member" in pages.get(f"/p/shop/rules/{alone['id']}/").text
