import csv
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from checks.importers.reader import read_rules
from monitor.models import Lookup, MonitoredObject, Profile, Rule
from projects.models import Project
from tests.support.console import Api, member, signed_in, work


@pytest.fixture
def profile(api, orders):
    started = api.post("profiles/", object=orders["id"], expect=202)
    assert api.post("profiles/", object=orders["id"])["id"] == started["id"]
    assert "not ready" in api.get(f"profiles/{started['id']}/csv/", 400)["error"]["message"]
    work()
    return api.get(f"profiles/{started['id']}/")


@pytest.fixture
def result(api, shop, add_rule):
    values = (f"({n}, {'NULL' if n % 2 else n}, {n % 2}, '2026-01-31')" for n in range(100, 400))
    shop.execute(
        f"INSERT INTO orders VALUES {', '.join(values)}",
        "UPDATE orders SET id = '=1+cmd<b>' WHERE id = 8",
    )
    return api.run(add_rule())


def text_of(api, path):
    return api.client.get(f"/api/v1/projects/shop/{path}").content.decode("utf-8-sig")


def test_the_api_profiles_and_adds_suggested_rules_once(api, profile, hook):
    path = f"profiles/{profile['id']}"
    assert profile["outcome"]["columns"][1]["null_percent"] == 12.5
    assert "| email " in text_of(api, f"{path}/markdown/")
    (described,) = read_rules(text_of(api, f"{path}/rule-file/").encode(), "rules.yaml").objects
    assert "No rule called 'nope'" in api.refusal(f"{path}/add-rules/", names=["id unique", "nope"])
    assert "no channel" in api.refusal(f"{path}/add-rules/", notify=["nope"])

    added = api.post(f"{path}/add-rules/", schedule="0 7 * * *", notify=[hook])["rules"]

    assert len(added) == len(described.rules) == Rule.objects.count()
    spec = Rule.objects.get(name="id unique").spec
    assert (spec["schedule"], spec["notify"]) == ("0 7 * * *", [hook])
    assert api.post(f"{path}/add-rules/")["rules"] == []


def test_suggested_rules_run_on_their_schedule(api, pages, orders, profile, clock):
    url = f"/p/shop/objects/suggestions/?object={orders['id']}"
    form = {"ticked": f"{orders['id']}:id unique", "is_daily": "on", "time": "07:00"}
    assert "Tick at least one" in pages.post(url, form | {"ticked": []}).text
    assert "Give the time" in pages.post(url, form | {"time": ""}).text
    assert "schedule: 0 7 * * *" in pages.post(url, form | {"download": ""}).text

    assert "Added 1 rule." in pages.post(url, form, follow=True).text
    clock.advance(minutes=31)
    work()

    assert Rule.objects.get().latest.status == "pass"
    assert "id unique (added)" in pages.get(url).text


def test_a_profile_that_fails_tells_its_problem_and_keeps_the_last(pages, shop, orders, profile):
    url = f"/p/shop/objects/{orders['id']}/profile"
    assert "12.5%" in pages.get(f"{url}/").text
    assert pages.get(f"{url}.csv")["Content-Disposition"].startswith("attachment")
    shop.execute("DROP TABLE orders")

    assert "Waiting for a worker" in pages.post(f"{url}/", follow=True).text
    work()

    assert "There is no table" in pages.get(f"{url}/").text
    assert "12.5%" in pages.get(f"{url}/").text
    pages.post(f"{url}/")
    work()
    assert (Profile.objects.count(), pages.get(f"{url}.csv").status_code) == (2, 200)

    shop.execute("CREATE TABLE orders (id integer)")
    pages.post(f"{url}/")
    work()
    assert Profile.objects.count() == 1


def test_a_result_is_explained_and_its_rows_stay_text(api, pages, result, clock):
    def look(kind):
        waiting = pages.post(f"/p/shop/results/{result['id']}/lookups/", {"kind": kind}).text
        work()
        return re.search('hx-get="(.*?)"', waiting)[1]

    assert "have amount = 1, against 49% of all rows" in pages.get(look("explanation")).text
    rows = look("rows")
    assert "=1+cmd&lt;b&gt;" in pages.get(rows).text
    saved = list(csv.reader(pages.get(f"{rows}rows.csv").text.splitlines()))
    assert (len(saved), saved[1]) == (152, ["'=1+cmd<b>", "", "80", "2026-01-31"])

    started = api.post("lookups/", result=result["id"], kind="explanation", expect=202)
    work()
    assert api.get(f"lookups/{started['id']}/")["outcome"]["causes"][0]["column"] == "amount"
    clock.advance(minutes=61)
    work()
    assert not Lookup.objects.exists()


def test_an_incremental_result_is_looked_up_over_its_whole_range(api, shop, orders, add_rule):
    shop.execute("UPDATE orders SET email = NULL WHERE id = 1")
    api.patch(f"objects/{orders['id']}/", incremental={"column": "dt"})
    result = api.run(add_rule(partition=None))

    started = api.post("lookups/", result=result["id"], kind="rows")
    work()

    assert [row[0] for row in api.get(f"lookups/{started['id']}/")["outcome"]["rows"]] == ["1", "8"]


def test_a_result_that_passed_has_nothing_to_look_up(api, add_rule):
    passed = api.run(add_rule(), "2026-01-30")

    assert "Only an alarm" in api.refusal("lookups/", result=passed["id"], kind="explanation")
    assert "no failing rows" in api.refusal("lookups/", result=passed["id"], kind="rows")


def test_values_are_for_this_project_s_data_viewers(api, project, result, profile):
    viewer, other = member(project, "viewer"), Project.objects.create(name="other")
    lookup = Api(member(project, "data_viewer")).post("lookups/", result=result["id"], kind="rows")
    stranger = Api(member(other, "admin"), "other")
    work()

    for path in f"lookups/{lookup['id']}/", f"profiles/{profile['id']}/":
        Api(viewer).get(path, 403)
        stranger.get(path, 404)
    assert "no result" in stranger.refusal("lookups/", result=result["id"], kind="rows")
    pages = signed_in(viewer)
    for path in f"lookups/{lookup['id']}/rows.csv", f"objects/{profile['object']}/profile/":
        assert pages.get(f"/p/shop/{path}").status_code == 403
    assert "Explain" not in pages.get(f"/p/shop/runs/{Lookup.objects.get().result.run_id}/").text


def test_a_rule_is_not_added_again_in_another_language(api, pages, project, orders, profile):
    assert api.post(f"profiles/{profile['id']}/add-rules/")["rules"]
    Project.objects.update(language="zh-hans")
    again = api.post("profiles/", object=orders["id"])
    work()

    names = {each["rule"]["name"] for each in api.get(f"profiles/{again['id']}/")["suggestions"]}
    assert not names & set(Rule.objects.values_list("name", flat=True))
    assert api.post(f"profiles/{again['id']}/add-rules/")["rules"] == []
    page = pages.get(f"/p/shop/objects/suggestions/?object={orders['id']}")
    assert "id unique" in page.text


def test_a_table_that_is_no_daily_feed_starts_on_all_its_rows(api, pages, shop, orders):
    shop.execute("CREATE TABLE old AS SELECT id, replace(dt, '2026', '2025') AS dt FROM orders")
    (old,) = api.post("objects/add-tables/", tables=["old"])
    sheet = SimpleUploadedFile("sheet.csv", b"id,dt\n1,2026-01-30\n2,2026-01-31\n")
    pages.post("/p/shop/objects/uploads/", {"file": sheet})
    work()
    ids = [orders["id"], old["id"], MonitoredObject.objects.get(name="sheet.csv").pk]
    profiles = [api.post("profiles/", object=each) for each in ids]
    work()

    forms = [pages.get(f"/p/shop/objects/{each}/rules/new/").context["form"] for each in ids]
    assert [len(form.fields["partition"].choices) for form in forms] == [2, 2, 2]
    assert [bool(form["partition"].value()) for form in forms] == [True, False, False]
    rules = [api.get(f"profiles/{each['id']}/")["suggestions"][0]["rule"] for each in profiles]
    assert ["partition" in rule for rule in rules] == [True, False, False]


def test_a_suggestion_for_a_column_that_is_gone_is_refused(api, shop, orders, profile):
    shop.execute("ALTER TABLE orders RENAME COLUMN amount TO total")
    api.post(f"objects/{orders['id']}/inspect/")
    work()

    assert "no longer has the column amount" in api.refusal(f"profiles/{profile['id']}/add-rules/")
    assert not Rule.objects.exists()
