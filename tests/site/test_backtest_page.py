import re

from playwright.sync_api import expect


def test_a_dynamic_rule_is_backtested_scheduled_and_kept_through_an_edit(site, page):
    with site.serving("demo"):
        page.goto(f"{site.url}/p/shop/objects/1/rules/new/")
        page.fill("[name=username]", "demo")
        page.fill("[name=password]", re.search(r"password (\S+)", site.log.read_text())[1])
        page.keyboard.press("Enter")

        page.get_by_label("(dynamic)").first.check()
        expect(page.get_by_label("Weak")).to_be_checked()
        warning = page.get_by_text("Made strong")
        expect(warning).to_be_hidden()
        page.get_by_label("Strong:").check()
        expect(warning).to_be_visible()

        page.get_by_label("On a schedule").check()
        expect(page.locator("#upcoming li")).to_have_count(3)
        page.get_by_role("button", name="Last 30 periods").click()
        expect(page.locator("#backtest")).to_contain_text(
            re.compile("Would have alarmed .* 30 days")
        )
        expect(page.locator("#backtest canvas")).to_be_visible()

        page.get_by_label("Sensitivity").select_option("high")
        page.get_by_role("button", name="Save", exact=True).click()
        page.get_by_role("link", name="Edit").click()
        page.get_by_role("button", name="Save", exact=True).click()
        for line in ("alarm: dynamic", "sensitivity: high", "schedule: 30 6 * * *"):
            expect(page.locator("pre").last).to_contain_text(line)
