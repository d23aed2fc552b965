"""Chromium. A test fails if a page logs an error, as it does when the CSP stops something."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.servers import find_program


def _is_error(message):
    """htmx logs these when a newer preview replaces an older. A failure logs another event too."""
    is_replaced = message.text.startswith(("htmx:sendAbort", "htmx:afterRequest"))
    return message.type == "error" and not is_replaced


@pytest.fixture
def page():
    program = find_program("chromium", "chromium")
    expect.set_options(timeout=30_000)
    errors = []
    # Playwright's event loop makes Django refuse queries in this thread, so it ends with the test.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 1366, "height": 800})
        page.on("console", lambda message: _is_error(message) and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.errors = errors
        yield page
        browser.close()
    assert not errors


def sign_in_to_demo(page, url, password):
    page.goto(url)
    page.get_by_label("Username").fill("demo")
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    page.wait_for_url("**/p/shop/")


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()
