"""What needs a browser to go wrong. One server and one browser serve the whole walk."""

import re

from playwright.sync_api import expect

from tests.support.browser import click
from tests.support.warehouses import SQLiteWarehouse


def test_nothing_that_was_typed_is_lost_on_a_wrong_turn(request, site, page):
    warehouse = SQLiteWarehouse.start(request)
    warehouse.create({"id": "integer", "dt": "text"}, [(1, "2026-01-31")], table="orders")
    with site.serving():
        session = site.first_admin().cookies["weir_session"]
        site.set_up(warehouse.url)
        page.context.add_cookies([{"name": "weir_session", "value": session, "url": site.url}])
        site.apply("objects: [{table: orders, window: {column: dt}, rules: []}]")

        page.goto(f"{site.url}/p/shop/objects/1/rules/new/")
        the_form_fits_its_window(page)
        dynamic_and_back_keeps_the_strength(page)
        a_backtest_goes_when_the_alarm_changes(page)
        another_template_keeps_the_sql(page)
        back_from_a_trial_edits_the_same_rule(site, page)
        a_refused_upload_keeps_its_file(site, page)
        an_unticked_row_is_left_out_of_all_that_match(site, page)
        back_from_a_bulk_edit_that_was_refused_leads_to_the_list(site, page)
        columns_are_paired_with_pickers(site, page)


def choose(page, template):
    page.locator(f"label:has([name=template][value={template}])").click()
    expect(page.locator("#template")).to_have_attribute("data-template", template)


def the_form_fits_its_window(page):
    measure = page.locator("[name=alarm_measure]")
    needed = """select => {
        const copy = document.body.appendChild(select.cloneNode(true));
        copy.style.width = "max-content";
        const width = copy.offsetWidth;
        copy.remove();
        return width;
    }"""
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.set_viewport_size({"width": 1280, "height": 800})
    assert measure.bounding_box()["width"] >= measure.evaluate(needed) - 1


def dynamic_and_back_keeps_the_strength(page):
    page.locator("[name=alarm_kind][value=dynamic]").check()
    expect(page.locator("[name=strength][value=weak]")).to_be_checked()
    page.locator("[name=alarm_kind][value=fixed]").check()
    expect(page.locator("[name=strength][value=strong]")).to_be_checked()


def a_backtest_goes_when_the_alarm_changes(page):
    click(page, "Last 30 periods")
    expect(page.locator("#backtest .fw-bold")).to_be_visible()
    page.locator("[name=alarm_number]").fill("7")
    expect(page.locator("#backtest")).to_contain_text("Nothing is saved")


def another_template_keeps_the_sql(page):
    choose(page, "table_condition")
    page.locator("[name=sql]").fill("id > 0")
    choose(page, "row_count")
    expect(page.locator("[name=alarm_number]")).to_have_value("7")
    expect(page.locator("[name=alarm_kind][value=fixed]")).to_be_checked()
    choose(page, "row_condition")
    expect(page.locator("[name=sql]")).to_have_value("id > 0")


def back_from_a_trial_edits_the_same_rule(site, page):
    click(page, "Save and trial run")
    expect(page.get_by_role("link", name="Edit the rule")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Edit")
    page.locator("[name=sql]").fill("id > 1")
    click(page, "Save")
    page.wait_for_url("**/rules/1/")
    assert [rule["sql"] for rule in site.api("get", "rules/")["results"]] == ["id > 1"]


def a_refused_upload_keeps_its_file(site, page):
    file = {"name": "prices.csv", "mimeType": "text/csv", "buffer": b"id,price\n1,2\n"}
    for is_taken in (False, True):
        page.goto(f"{site.url}/p/shop/objects/uploads/")
        page.get_by_label("File", exact=True).set_input_files(file)
        click(page, "Upload")
        if is_taken:
            expect(page.locator(".invalid-feedback, form .alert-danger")).to_be_visible()
            page.get_by_label("Replace a file").check()
            click(page, "Upload")
        page.wait_for_url(re.compile(r"/objects/\d+/$"))


def an_unticked_row_is_left_out_of_all_that_match(site, page):
    rules = [{"name": f"rule {number}", "template": "row_count"} for number in range(59)]
    site.apply(str({"objects": [{"table": "orders", "rules": rules}]}))
    page.goto(f"{site.url}/p/shop/rules/?q=rule")
    page.get_by_label("All 59 that match").check()
    page.get_by_label("Tick rule 3", exact=True).uncheck()
    expect(page.get_by_text("Ticked: 58")).to_be_visible()
    click(page, "Suspend")
    expect(page.get_by_text("Suspended 58 rules.")).to_be_visible()
    assert page.url.endswith("?q=rule")


def back_from_a_bulk_edit_that_was_refused_leads_to_the_list(site, page):
    page.get_by_label("Tick rule 3", exact=True).check()
    click(page, "Edit rules")
    click(page, "Save")
    expect(page.get_by_text("Choose what to change.")).to_be_visible()
    page.get_by_label("Weak: it only alerts").check()
    click(page, "Save")
    expect(page.get_by_text("Changed 1 rule.")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("All 59 that match")).to_be_visible()


def columns_are_paired_with_pickers(site, page):
    page.goto(f"{site.url}/p/shop/objects/1/rules/new/?template=dataset_match")
    page.get_by_label("Its source").select_option("uploads")
    page.get_by_label("Its name").fill("prices.csv")
    page.locator("[name=ignore][value=dt]").check()
    page.get_by_label("This table's column").select_option("dt")
    page.get_by_label("The other table's column").select_option("price")
    expect(page.locator("[name=ignore][value=dt]")).not_to_be_checked()
    click(page, "Suggest keys and column pairs")
    expect(page.locator("[name=cast_key]")).to_have_value("dt")
    expect(page.get_by_label("The other table's column")).to_have_value("price")
    expect(page.locator("[name=alarm_kind][value=fixed]")).to_be_checked()
