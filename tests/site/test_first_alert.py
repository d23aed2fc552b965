"""From an empty install to an alert, in a browser."""

import re

from playwright.sync_api import expect

from checks.engines.sources import Address
from tests.support.browser import click
from tests.support.servers import eventually
from tests.support.warehouses import PostgreSQLWarehouse


def test_an_analyst_gets_from_nothing_to_an_alert(request, site, page, receiver, mailbox):
    warehouse = PostgreSQLWarehouse.start(request)
    rows = [
        (1, "a@example.com", "20260130"),
        (2, "b@example.com", "20260131"),
        (3, None, "20260131"),
    ]
    warehouse.create({"id": "integer", "email": "text", "ds": "text"}, rows, "orders")
    warehouse.create({"id": "integer"}, table="customers")
    site.environment["WEIR_EMAIL_URL"] = mailbox.url
    with site.serving():
        create_admin_and_project(page, re.search(r"http\S+/setup/\S+", site.log.read_text())[0])
        connect_postgresql(page, Address.parse(warehouse.url))
        add_orders(page)
        orders = page.url
        add_channels(page, receiver)

        page.goto(orders)
        fill_in_a_rule(page)
        page.get_by_label("Date of the trial").fill("2026-01-31")
        click(page, "Save and trial run")
        expect(page.locator("#verdict")).to_have_text("Alarm")
        expect(page.get_by_text("email is missing in 1 of 2 rows (50%)")).to_be_visible()
        click(page, "Incidents", "link")
        expect(page.get_by_text("No incidents")).to_be_visible()

        page.goto(orders)
        click(page, "Run…")
        page.get_by_label("Business date").fill("2026-01-31")
        click(page, "Run and alert")
        expect(page.locator("#verdict")).to_have_text("Alarm")
        eventually(lambda: receiver.messages and mailbox.messages)
        click(page, "email filled", "link")
        expect(page.locator(".chart canvas")).to_be_visible()
        expect(page.get_by_text("above 10% or the value is above 100.")).to_be_visible()

    (alert,), (mail,) = receiver.messages, mailbox.messages
    assert (alert["rule_name"], alert["target"], alert["type"]) == (
        "email filled",
        "public.orders",
        1,
    )
    assert alert["callback_url"] == page.url
    assert mail["To"] == "oncall@example.com"
    assert "1 of 2 rows" in mail.get_body(["plain"]).get_content()
    assert "Traceback" not in site.log.read_text()


def create_admin_and_project(page, link):
    page.goto(link)
    page.get_by_label("Username").fill("analyst")
    page.get_by_label("Password", exact=True).fill("correct horse battery")
    page.get_by_label("Password confirmation").fill("correct horse battery")
    click(page, "Create and sign in")
    page.get_by_label("Name", exact=True).fill("shop")
    click(page, "Create project")
    click(page, "analyst")
    click(page, "Sign out")
    page.get_by_label("Username").fill("analyst")
    page.get_by_label("Password").fill("correct horse battery")
    click(page, "Sign in")


def connect_postgresql(page, address):
    click(page, "Connect a source", "link")
    typed = {"Name": "warehouse", "Host": address.host, "Port": address.port, "Password": "wrong"}
    for label, text in (typed | {"Database": address.database, "Username": "weir"}).items():
        page.get_by_label(label, exact=True).fill(str(text))
    expect(page.get_by_label("Path", exact=True)).to_be_hidden()
    click(page, "Test connection")
    expect(page.locator("#connection")).to_contain_text("password")
    page.get_by_label("Password").fill(address.password)
    click(page, "Test connection")
    expect(page.locator("#connection")).to_contain_text("The connection works")
    click(page, "Save")


def add_orders(page):
    click(page, "Add tables and write rules", "link")
    expect(page.get_by_label("public.customers")).to_be_visible()
    page.get_by_label("Search").fill("ordrs")
    expect(page.get_by_label("public.customers")).to_have_count(0)
    page.get_by_label("public.orders").check()
    click(page, "Add")
    click(page, "Skip", "link")
    expect(page.get_by_text("ds=${yyyyMMdd}")).to_be_visible()


def add_channels(page, receiver):
    for kind, label, text in [
        ("DataLeap webhook", "URL", receiver.url),
        ("Email", "Addresses", "oncall@example.com"),
    ]:
        click(page, "Channels", "link")
        click(page, "New channel")
        click(page, kind, "link")
        page.get_by_label("Name", exact=True).fill(f"team {kind.lower()}")
        page.get_by_label(label, exact=True).fill(text)
        click(page, "Verify and save" if kind == "DataLeap webhook" else "Save")
        expect(page.get_by_role("button", name="Send test")).to_be_visible()


def fill_in_a_rule(page):
    click(page, "New rule", "link")
    expect(page.get_by_label("Name", exact=True)).to_have_value("row count")
    expect(page.get_by_role("option", name="the share of rows")).to_have_count(0)
    page.get_by_text("Missing values", exact=True).click()
    page.locator("#template").get_by_label("email · text").first.check()
    expect(page.get_by_label("Name", exact=True)).to_have_value("email filled")
    page.get_by_label("Rows to check").select_option(label="ds=${yyyyMMdd}")
    alarm = page.get_by_role("group", name="Alarm when")
    alarm.get_by_label("Measure").select_option("percent")
    alarm.get_by_label("Number").fill("10")
    click(page, "Add a condition")
    alarm.get_by_label("Measure").last.select_option("value")
    alarm.get_by_label("Number").last.fill("100")
    page.get_by_label("team dataleap webhook").first.check()
    page.get_by_label("team email").first.check()
