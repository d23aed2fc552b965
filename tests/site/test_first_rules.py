"""From an empty install to scheduled rules in six screens, and from an alarm to its cause."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from checks.engines.sources import Address
from tests.support.browser import click
from tests.support.warehouses import PostgreSQLWarehouse

# On the last day, half of the app's orders have no email.
ORDERS = """
    CREATE TABLE orders AS
    SELECT n AS id, DATE '{last}' - n / 300 AS dt,
           (ARRAY['app', 'web', 'shop'])[1 + n % 3] AS channel,
           CASE WHEN n >= 300 OR n % 6 > 0 THEN n || '@example.com' END AS email
    FROM generate_series(0, 5999) n
"""


def test_six_screens_to_scheduled_rules_and_three_clicks_to_a_cause(request, site, page):
    warehouse = PostgreSQLWarehouse.start(request)
    yesterday = str(datetime.now(UTC).date() - timedelta(1))
    warehouse.execute(ORDERS.format(last=yesterday))
    address, screens = Address.parse(warehouse.url), []
    page.on("load", lambda page: screens.append(page.url))

    def fill(typed, button):
        for label, text in typed.items():
            page.get_by_label(label, exact=True).fill(str(text))
        with page.expect_event("load"):
            click(page, button)

    with site.serving():
        page.goto(re.search(r"http\S+/setup/\S+", site.log.read_text())[0])
        passwords = dict.fromkeys(["Password", "Password confirmation"], "correct horse battery")
        fill({"Username": "analyst", **passwords}, "Create and sign in")
        fill({"Name": "shop"}, "Create project")
        login = {"Database": address.database, "Username": "weir", "Password": address.password}
        fill({"Name": "warehouse", "Host": address.host, "Port": address.port, **login}, "Save")
        with page.expect_event("load"):
            click(page, "Add tables and write rules", "link")
        page.get_by_label("public.orders").check()
        fill({}, "Add")
        expect(page.get_by_label("id unique")).to_be_checked()
        expect(page.get_by_text("Would have alarmed once in 13 days.")).to_be_visible()
        assert len(screens) == 6
        fill({}, "Add ticked rules")
        expect(page.get_by_text("They run every day at 06:30.")).to_be_visible()
        orders = page.url
        click(page, "email filled", "link")
        expect(page.get_by_text("At 06:30 every day. Next:")).to_be_visible()

        page.goto(orders)
        click(page, "Run…")
        page.get_by_label("Business date").fill(yesterday)
        click(page, "Run and alert")
        expect(page.locator("#verdict")).to_have_text("Alarm")
        page.goto(orders)
        page.get_by_role("link", name="email is missing in 50 of 300 rows").first.click()
        click(page, "Explain")
        expect(page.get_by_text("50 failing rows have channel = app, against 33%")).to_be_visible()
        click(page, "Show failing rows")
        with page.expect_download() as saved:
            click(page, "Download 50 as CSV", "link")
        assert len(saved.value.path().read_text().splitlines()) == 51
    assert "Traceback" not in site.log.read_text()
