"""Every page of the demo in a browser: no console error under the CSP, and no grave axe finding."""

import re
from importlib.resources import files

from tests.support.browser import sign_in_to_demo
from tests.support.sites import ROOT
from tests.support.urls import path_of, patterns

AXE = files("axe_playwright_python").joinpath("axe.min.js").read_text()
FIND = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter((each) => ["serious", "critical"].includes(each.impact))
    .map((each) => `${each.id}: ${each.nodes[0].html.slice(0, 150)}`)"""
TOO_WIDE = """[...document.querySelectorAll("html, .table-responsive:has(.stacks)")]
    .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.tagName)"""
BANNERS = """for (const tone of ["success", "info", "warning", "danger"])
    document.getElementById("offline")
        .insertAdjacentHTML("afterend", `<div class="alert alert-${tone}">Some words</div>`)"""
# Colours differ in the dark, so these, which hold every kind of part, are looked at again.
ALSO_DARK = ["", "objects/1/", "objects/1/scores/", "rules/1/", "rules/1/edit/", "incidents/1/"]
ALSO_DARK += ["watch/", "watch/tables/1/"]
ON_A_PHONE = ["", "objects/", "rules/", "tasks/", "runs/", "incidents/", "incidents/1/"]
ON_A_PHONE += ["watch/", "watch/tables/", "watch/tables/1/"]


def test_the_demo_finds_its_planted_faults_and_every_page_is_accessible(site, page):
    paths = [path_of(*each[:2]) for each in patterns() if each[0] != "api:not-found"]
    with site.demo() as password:
        failing = {each["name"] for each in site.api("get", "incidents/")["results"]}
        assert failing >= {"orders arrived", "email filled", "status known", "payment_id unique"}
        found = {(e["table_name"], e["signal"]) for e in site.api("get", "findings/")["results"]}
        assert found >= {("ops.refunds", "scale"), ("ops.page_views", "nulls")}
        assert site.api("get", "results/?status=error")["count"] == 0
        sign_in_to_demo(page, site.url, password)
        alarmed = site.api("get", "results/?status=alarm")["results"][0]["run"]
        paths += [f"/p/shop/runs/{alarmed}/", "/p/shop/objects/1/rules/new/?template=outliers"]

        findings = {
            path: violations(page, site.url + path)
            for path in paths
            if is_page(page, site.url + path)
        }
        findings["banners"] = violations(page, site.url, BANNERS)
        page.emulate_media(color_scheme="dark")
        findings["dark banners"] = violations(page, site.url, BANNERS)
        findings |= {
            f"dark {path}": violations(page, f"{site.url}/p/shop/{path}") for path in ALSO_DARK
        }

        page.set_viewport_size({"width": 375, "height": 800})
        for path in ON_A_PHONE:
            page.goto(f"{site.url}/p/shop/{path}")
            findings[f"phone {path}"] = page.evaluate(TOO_WIDE)

    assert len(findings) > 50
    assert {path: found for path, found in findings.items() if found} == {}
    assert not (site.folder / "home" / "weir.sqlite3").exists()


def is_page(page, url):
    answer = page.request.get(url, max_redirects=0)
    assert answer.status < 500 or url.endswith("/readyz"), url
    return answer.status == 200 and answer.text().startswith("<!doctype html>")


def violations(page, url, script=""):
    page.goto(url)
    page.evaluate(script)
    page.evaluate(AXE)
    return page.evaluate(FIND)


def test_every_class_in_a_template_has_a_style_or_a_script():
    def text(*patterns):
        return "".join(file.read_text() for each in patterns for file in ROOT.glob(each))

    known = set(re.findall(r"\.([a-z][\w-]*)", text("static/**/*.css", "static/weir/*.js")))
    fixed = re.sub(r"{%.*?%}|{{.*?}}", "§", text("templates/**/*.html"))
    used = {name for each in re.findall(r'class="([^"]*)"', fixed) for name in each.split()}

    assert {name for name in used - known if "§" not in name} == set()
