"""Takes the README's pictures from a fresh demo. It needs Chromium."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.support.browser import sign_in_to_demo
from tests.support.sites import ROOT, Site

IMAGES = ROOT / "docs/images"


def take_all(page: Page, site: Site) -> None:
    page.goto(f"{site.url}/p/shop/watch/")
    page.screenshot(path=IMAGES / "watch.png", full_page=True)

    page.goto(f"{site.url}/p/shop/objects/1/")
    page.screenshot(path=IMAGES / "object.png")

    page.emulate_media(color_scheme="dark")
    (rule,) = site.api("get", "rules/?name=usual volume")["results"]
    page.goto(f"{site.url}/p/shop/rules/{rule['id']}/")
    page.screenshot(path=IMAGES / "rule.png")

    page.emulate_media(color_scheme="light")
    page.goto(f"{site.url}/p/shop/rules/?name=email filled")
    page.get_by_role("link", name="email is missing").click()
    page.get_by_role("button", name="Explain").first.click()
    page.get_by_text("channel = app").first.wait_for()
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=IMAGES / "explain.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        site = Site(Path(folder))
        with site.demo() as password:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1366, "height": 800})
            sign_in_to_demo(page, site.url, password)
            take_all(page, site)
