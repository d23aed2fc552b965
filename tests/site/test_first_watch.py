"""From a source to an answered finding, in a browser."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.browser import click
from tests.support.servers import eventually
from tests.support.warehouses import SQLiteWarehouse
from tests.support.watching import create_daily

# As the page does when the last run has ended.
REDRAW = """htmx.ajax("GET", location.href,
    {source: "#watching", target: "#watching", select: "#watching", swap: "outerHTML"})"""


def test_a_schema_is_watched_from_one_screen(request, site, page, receiver):
    warehouse, yesterday = SQLiteWarehouse.start(request), datetime.now(UTC).date() - timedelta(1)
    broken = [yesterday, yesterday - timedelta(9)]
    create_daily(warehouse, "orders", last=yesterday, without_email=broken)
    create_daily(warehouse, "visits", last=yesterday)
    create_daily(warehouse, "orders_tmp", last=yesterday, days=1)
    with site.serving():
        session = site.first_admin().cookies["weir_session"]
        site.set_up(warehouse.url)
        site.api("post", "channels/", name="hook", kind="webhook", url=receiver.url)
        page.context.add_cookies([{"name": "weir_session", "value": session, "url": site.url}])
        page.goto(f"{site.url}/p/shop/")

        click(page, "Watch a schema", "link")
        expect(page.locator("#preview")).to_contain_text("3 tables")
        page.get_by_label("Leave out").fill("*")
        click(page, "Start watching")
        expect(page.get_by_text("Every table that matches is excluded.")).to_be_visible()
        page.get_by_label("Leave out").fill("*_tmp")
        expect(page.locator("#preview")).to_contain_text("2 tables")
        click(page, "Start watching")

        finding = page.locator(".finding")
        expect(finding).to_contain_text("main.orders")
        expect(finding.locator("canvas")).to_be_visible()
        expect(page.get_by_role("cell", name=str(broken[1]))).to_be_visible()
        eventually(lambda: receiver.messages)
        click(page, "Show rows")
        for _ in "while they load", "once they are shown":
            page.evaluate(REDRAW)
            expect(finding).to_contain_text("Rows of this finding, as they are now: 20.")
        click(page, "This is normal")
        expect(finding).to_contain_text("Marked as normal by first.")
        click(page, "Undo")
        click(page, "Make it a rule")
        expect(finding).to_contain_text("It is a rule now: email filled")
        click(page, "Stop watching this")
        expect(finding.get_by_text("Not watched")).to_be_visible()

        click(page, "main.orders", "link")
        click(page, "Watch again")
        click(page, "Correct", "link")
        page.get_by_role("group", name="Columns to skip").get_by_label("email").check()
        click(page, "Save")
        expect(page.locator("#status")).to_have_text("Pass")
        expect(page.get_by_text("Skipped")).to_be_visible()

    assert "Traceback" not in site.log.read_text()
