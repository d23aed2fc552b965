"""A company's first day with single sign-on, in a browser and on the server's command line."""

import time

import pyotp
from playwright.sync_api import expect

from tests.support.browser import click
from tests.support.sites import Site

PASSWORD = "correct horse battery"


def test_from_the_first_admin_to_turning_passwords_off(tmp_path, provider, page):
    site = Site(tmp_path, **provider.settings)
    provider.knows("ann", groups=["platform"])
    provider.knows("bob", groups=["analysts"])
    provider.knows("cat", email_verified=False)

    def as_a_stranger(url):
        page.context.clear_cookies()
        page.goto(url)

    def through_the_provider(subject):
        click(page, "Continue with single sign-on", "link" if "sign-in" in page.url else "button")
        page.get_by_placeholder("sub").fill(subject)
        click(page, "Authorize")

    def sees(text):
        expect(page.locator("body")).to_contain_text(text)

    def submit(button, **boxes):
        for name, text in boxes.items():
            page.locator(f"input[name={name}]").fill(text)
        click(page, button)

    def shown_once():
        return page.locator("pre").first.inner_text()

    def invite(name):
        page.goto(f"{site.url}/p/shop/members/")
        submit("Add", username=name, email=f"{name}@example.com")
        return shown_once()

    with site.serving():
        as_a_stranger(site.url)
        through_the_provider("ann")
        submit("Create project", name="shop")
        cats_link, dans_link = invite("cat"), invite("dan")
        click(page, "Give a group a role", "link")
        submit("Add", group="analysts")
        click(page, "Service accounts", "link")
        submit("Add", name="airflow")
        submit("Make token", name="prod")
        site.environment["WEIR_TOKEN"] = shown_once()

        as_a_stranger(f"{site.url}/p/shop/members/")
        through_the_provider("bob")
        sees("analysts")
        expect(page.get_by_role("link", name="Service accounts")).to_have_count(0)
        assert site.weir("user", "disable", "bob").returncode == 0
        page.reload()
        sees("Continue with single sign-on")

        as_a_stranger(cats_link)
        through_the_provider("cat")
        sees("From now on, you sign in with single sign-on.")

        as_a_stranger(dans_link)
        submit("Save and sign in", new_password1=PASSWORD, new_password2=PASSWORD)
        page.goto(f"{site.url}/security/")
        click(page, "Add a second factor", "link")
        app = pyotp.TOTP(page.locator("form pre").inner_text().replace(" ", ""))
        submit("Add", password=PASSWORD, code=app.now())
        sees("Recovery codes left: 10")
        as_a_stranger(site.url)
        submit("Sign in", username="dan", password=PASSWORD)
        submit("Sign in", code=app.at(int(time.time()) + 30))
        page.wait_for_url("**/p/shop/")

    site.environment["WEIR_PASSWORDS"] = "off"
    with site.serving():
        page.reload()
        sees("Continue with single sign-on")
        expect(page.get_by_label("Password")).to_have_count(0)
        page.goto(site.weir("user", "sign-in-link", "root", "--admin").stdout.strip())
        click(page, "Sign in")
        page.goto(f"{site.url}/users/")
        sees("shop.airflow")
        assert site.api("get", "/me/")["username"] == "shop.airflow"
