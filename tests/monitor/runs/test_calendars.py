"""A project's calendar, and the incident of a table whose new level was adopted."""

import json
from datetime import date, timedelta

import pytest

from tests.support.console import Api, member
from tests.support.forms import errors, shown, submit

DYNAMIC = {"template": "row_count", "alarm": "dynamic"}
SETTINGS = "/p/shop/settings/"


def fill(shop, counts):
    shop.execute("DELETE FROM orders")
    rows = [f"('{day}')" for day, count in counts.items() for _ in range(count)]
    shop.execute(f"INSERT INTO orders (dt) VALUES {', '.join(rows)}")


def test_a_quiet_holiday_passes_once_the_project_has_its_calendar(api, shop, add_rule):
    holiday = date(2026, 1, 19)
    fill(shop, {holiday - timedelta(n): 50 + n * 7 % 5 for n in range(1, 40)} | {holiday: 15})
    rule = add_rule(**DYNAMIC)
    assert api.run(rule, str(holiday))["status"] == "alarm"

    assert api.patch("", calendar="usa")["calendar"] == {"holidays": "US"}

    result = api.run(rule, str(holiday))
    assert (result["status"], "Martin Luther King" in result["message"]) == ("pass", True)


def test_the_settings_page_takes_a_country_a_region_and_dates(api, pages):
    submit(pages, SETTINGS, country="DE", region="by", dates="2026-11-27\r\n12-24, 12-24")

    calendar = {"holidays": "DE-BY", "dates": ["12-24", "2026-11-27"]}
    assert api.get("")["calendar"] == calendar
    assert api.list("audit/")[0]["differences"] == {"calendar": [{}, calendar]}
    assert shown(pages.get(SETTINGS))["dates"] == ["12-24, 2026-11-27"]
    assert "Its regions are" in errors(submit(pages, SETTINGS, region="Narnia"))
    assert "not a date like" in errors(submit(pages, SETTINGS, dates="24/12"))
    assert "country too" in errors(submit(pages, SETTINGS, country=""))
    assert api.get("")["calendar"] == calendar
    submit(pages, SETTINGS, country="", region="", dates="")
    assert api.get("")["calendar"] == {}


@pytest.mark.parametrize("calendar", ["XX", {"dates": [5]}, {"country": "US"}, ["US"], 7])
def test_the_api_refuses_a_wrong_calendar(api, calendar):
    assert "calendar" in api.refusal("", "patch", calendar=calendar)


def test_an_admins_file_sets_the_calendar_and_an_export_holds_it(api, shop, project):
    def apply(caller, expect=None, dry_run=False, **keys):
        content = json.dumps({"objects": [{"table": "orders"}], **keys})
        return caller.post("apply/", expect, content=content, dry_run=dry_run)

    editor = Api(member(project, "editor"))
    assert "Only an admin" in str(apply(editor, 400, calendar="US"))
    change = apply(api, dry_run=True, calendar="US")["changes"][0]
    assert (change["differences"], api.get("")["calendar"]) == ({"holidays": [None, "US"]}, {})

    apply(api, calendar="US")

    assert apply(editor)["changes"] == apply(editor, calendar="US")["changes"] == []
    assert api.get("export/")["content"].startswith("calendar:\n  holidays: US\n")


@pytest.fixture
def halved(api, shop, clock):
    """Runs a whole table's weak rule for one more day. It has alarmed twice, on half its rows."""
    fill(shop, {date(2026, 1, 1): 100})
    whole = api.post("objects/", table="orders")
    rule = api.post("rules/", object=whole["id"], name="size", **DYNAMIC)

    def run(rows):
        fill(shop, {date(2026, 1, 1): rows})
        clock.advance(days=1)
        return api.run(rule)

    results = [run(rows) for rows in [100] * 14 + [50, 50, 50]]
    assert [each["status"] for each in results[-3:]] == ["alarm", "alarm", "pass"]
    assert api.list("incidents/")[0]["status"] != "resolved"
    return run, results[-2]


def test_adopting_a_level_leaves_the_incident_open_until_the_old_one_is_back(api, halved):
    run, _alarm = halved
    assert run(100)["status"] == "pass"
    assert api.list("incidents/")[0]["status"] == "resolved"


def test_marking_an_adopted_level_as_normal_resolves_its_incident(api, halved):
    api.post(f"results/{halved[1]['id']}/normal/")
    assert api.list("incidents/")[0]["status"] == "resolved"
