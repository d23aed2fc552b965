import pytest
from django.contrib.humanize.templatetags.humanize import intcomma

from alerts.models import Failure
from monitor.models import Lookup, Result
from projects.models import Project
from projects.web.languages import use_language
from tests.support.console import work

CHINESE = {"Accept-Language": "zh-hans"}


@pytest.fixture
def in_chinese(add_rule):
    Project.objects.update(language="zh-hans")


def test_results_and_summaries_are_in_the_projects_language(
    in_chinese, api, add_rule, hook, receiver
):
    rule = add_rule(notify=[hook])
    api.post("ranges/", object=rule["object"], date="2026-01-30", until="2026-01-31")
    work()

    assert not any(result.message.isascii() for result in Result.objects.all())
    (message,) = receiver.messages
    assert message["content"].startswith("2 个周期中有 1 个未通过")


def test_a_readers_language_does_not_reach_what_is_stored(api, add_rule, pages):
    rule = add_rule()
    dates = api.post("ranges/", object=rule["object"], date="2026-01-30", until="2026-01-31")
    path = f"/p/shop/runs/ranges/{dates['id']}/cancel/"
    page = pages.post(path, headers=CHINESE, follow=True).text
    assert "2026-01-30 至 2026-01-31" in page
    assert "0 of 0 periods failed. 2 more were cancelled." in page


def test_a_rules_page_and_form_are_in_the_readers_language(add_rule, pages):
    path = f"/p/shop/rules/{add_rule(alarm='value > 3')['id']}/"
    assert "大于 3 时告警" in pages.get(path, headers=CHINESE).text
    form = pages.get(f"{path}edit/", headers=CHINESE).text
    assert "强规则：告警" in form
    assert "低：区间较宽" in form
    assert "When the value is above 3." in pages.get(path).text


@pytest.mark.parametrize("suffix", ["md", "csv"])
def test_a_profile_is_downloaded_in_the_readers_language(api, orders, pages, suffix):
    api.post("profiles/", object=orders["id"])
    work()

    text = pages.get(f"/p/shop/objects/{orders['id']}/profile.{suffix}", headers=CHINESE).text
    assert "空值率" in text
    assert " to " not in text


def test_a_cast_that_fails_names_the_type_in_the_projects_language(in_chinese, api, add_rule):
    cast = {"against": {"table": "orders", "filter": "id > 0"}, "cast": {"email": "number"}}
    api.run(add_rule("same", template="dataset_match", **cast))

    assert "数值" in Result.objects.get().message


def test_chinese_pages_group_digits_as_results_do():
    with use_language("zh-hans"):
        assert intcomma(1234567) == "1,234,567"


def test_the_schema_stays_english_and_lists_a_filters_choices(pages):
    schema = pages.get("/api/v1/schema/?format=json", headers=CHINESE).json()
    assert "运行" not in str(schema)
    (rules,) = [each for path, each in schema["paths"].items() if path.endswith("}/rules/")]
    parameters = {each["name"]: each["schema"] for each in rules["get"]["parameters"]}
    assert parameters["strength"]["enum"] == ["strong", "weak"]


def test_an_explanation_is_in_the_language_of_whoever_asks(api, add_rule, pages):
    path = f"/p/shop/results/{api.run(add_rule(), '2026-01-31')['id']}/lookups/"

    for headers in CHINESE, {}:
        pages.post(path, {"kind": "explanation"}, headers=headers)
    work()

    summaries = [each.outcome["summary"] for each in Lookup.objects.order_by("id")]
    assert [each.isascii() for each in summaries] == [False, True]


def test_a_failure_still_passes_once_its_rows_have_other_words(api, shop, add_rule):
    rule = add_rule(partition=None, window={"column": "dt"})
    api.run(rule, "2026-01-31")
    Failure.objects.update(partition="dt, in another language")
    shop.execute("UPDATE orders SET email = 'mended'")

    api.run(rule, "2026-01-31")

    assert api.list("incidents/?status=unresolved") == []
