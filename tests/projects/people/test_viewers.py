"""SQL and values from tables are for data viewers. Markers are planted wherever they can stand."""

import json
import re
from contextlib import closing
from html import unescape
from urllib.parse import urljoin

import pytest
from django.core.files.base import ContentFile

from checks.rules.hiding import HIDDEN, hide
from checks.rules.model import Rule
from checks.run.result_rows import log_lines
from checks.templates import template_class, template_classes
from monitor.after_run.results_export import rows_of
from monitor.models import Grant, Run
from projects.models import User
from tests.support.console import Api, member, signed_in, work
from tests.support.urls import path_of, patterns

OUTLIERS = {"template": "outliers", "column": "email"}
REFERENCE = {"template": "reference", "columns": ["email"]}
RULES = [
    {"filter": "email <> 'planted_filter'", "null_values": [None, "planted_null"]},
    OUTLIERS | {"allowed": ["planted_allowed"]},
    OUTLIERS | {"forbidden": ["planted_forbidden"]},
    OUTLIERS | {"allowed_regex": "planted_pattern"},
    OUTLIERS | {"forbidden_regex": "planted_antipattern"},
    OUTLIERS | {"min": "planted_min", "max": "planted_max"},
    {"template": "row_condition", "sql": "email = 'planted_row'"},
    {"template": "table_condition", "sql": "max(email) = 'planted_table'"},
    {"template": "sql_assertion", "sql": "SELECT 'planted_assertion'"},
    {"template": "sql_metric", "sql": "SELECT length('planted_metric')", "alarm": "value > 0"},
    REFERENCE | {"against": {"query": "SELECT 'planted_against' AS email"}},
    {"template": "dataset_match", "against": {"table": "orders", "filter": "dt = 'planted_other'"}},
]
# Each ends in an error that quotes it.
BROKEN = """
objects:
  - query: SELECT * FROM orders WHERE email <> 'planted_query'
    filter: email <> 'planted_object'
    notify: [hook]
    task: broken
    rules:
      - {name: a, template: outliers, column: id, allowed: [planted_number]}
      - {name: b, template: outliers, column: email, allowed_regex: (planted_unclosed}
      - {name: c, template: row_condition, sql: "id = 1 'planted_syntax' 'planted_syntax' AND"}
      - {name: d, template: row_condition, sql: planted_column > 0}
      - {name: e, template: row_count, parameters: {work_mem: planted_parameter}}
  - query: SELECT planted_problem FROM orders
    rules: [{name: f, template: row_count}]
"""
SAVED = {
    "parameters": {"word": {"default": "planted_default"}},
    "rule": {"template": "row_condition", "sql": "email IN ({{word}}, 'planted_saved')"},
}
MARKER = re.compile(r"planted_[a-z]+|\b(?:31,?537|987,?654|7,?654,?321)\b|17:43:29")
LINK_WITH_QUERY = re.compile(r'(?:href|hx-get)="((?:/[^"?]*)?\?[^"]+)"')


@pytest.fixture
def planted(add_one_of_everything, api, add_rule, orders):
    add_one_of_everything()
    rules = [add_rule(f"rule {n}", notify=["hook"], **keys) for n, keys in enumerate(RULES)]
    api.patch(f"rules/{rules[0]['id']}/", filter="email <> 'planted_changed'")
    api.post("objects/", query="SELECT 'planted_title' AS word")
    api.post("templates/", name="saved", **SAVED)
    api.post("apply/", content=BROKEN)
    api.post("tasks/broken/gate/", 503, date="2026-01-31", attempt="1")
    for each in api.list("objects/"):
        api.post("shares/", object=each["id"], username="guest", email="guest@example.com")
        if api.list(f"rules/?object={each['id']}"):
            api.post("runs/", object=each["id"], date="2026-01-31")
    work()
    written = f"{RULES}{BROKEN}{SAVED} planted_changed planted_title"
    return set(MARKER.findall(written))


@pytest.fixture
def suggested(add_one_of_everything, api, shop, mailbox):
    """The table `staff`, whose values no rule's author types, with every rule that is suggested.

    Then it goes bad, and all that can tell of its rows is asked to.
    """
    add_one_of_everything()
    Grant.objects.update(writable=True)
    columns = {"id": "integer", "salary": "integer", "team": "text", "paid": "timestamp"}
    rows = [(n, 31_537 + n, "planted_team", "2026-01-31 17:43:29") for n in range(40)]
    shop.create(columns, [*rows, (40, 987_654, "planted_team", "2026-01-31 09:00:00")], "staff")
    shop.create(columns, [*rows, (40, 1, "planted_copy", None)], "copy")
    after = {
        "results_table": {"table": "results"},
        "report": {"to": ["a@example.com"], "always": 1},
    }
    on = {"object": api.post("objects/", table="staff", after_run=after)["id"]}
    profile = api.post("profiles/", **on)["id"]
    work()
    names = [each["rule"]["name"] for each in api.get(f"profiles/{profile}/")["suggestions"]]
    routing = {"notify": ["hook"], "task": "pay"}
    for rule in api.post(f"profiles/{profile}/add-rules/", names=names, **routing)["rules"]:
        api.post("templates/", name=f"from {rule}", from_rule=rule)
        api.patch(f"rules/{rule}/", description="Watches pay.", strength="strong")
    others = [
        {"template": "dataset_match", "keys": ["id"], "against": {"table": "copy"}},
        {"template": "reference", "columns": ["team"], "against": {"table": "copy"}},
        {"template": "continuity", "column": "paid", "group_by": ["team"], "from": "2026-01-29"},
        {"template": "sql_assertion", "sql": "SELECT * FROM staff"},
        {"template": "sql_metric", "sql": "SELECT max(team) FROM staff", "alarm": "value > 0"},
        {"template": "freshness", "column": "team", "alarm": "value > 0"},
        {"template": "row_condition", "sql": "json_extract('{}', team) = 1"},
    ]
    # In a file, a rule that does not fit its table is only warned of.
    rules = [{"name": keys["template"], **keys, **routing} for keys in others]
    staff = {"table": "staff", "after_run": after, "rules": rules}
    api.post("apply/", content=json.dumps({"objects": [staff]}))
    shop.execute("INSERT INTO staff VALUES (1, 7654321, 'planted_stray', NULL)")
    api.post("shares/", **on, username="guest", email="guest@example.com")
    api.post("tasks/pay/gate/", 503, date="2026-01-31", attempt="1")
    api.post("data-exports/", **on, destination={"file": "staff.csv"})
    file = ContentFile(b"id,salary,team,paid\n2,987654,planted_upload,planted_date\n", "staff.csv")
    api.client.post("/api/v1/projects/shop/uploads/", {"file": file})
    sides = {"source": "default", "against_source": "uploads"}
    api.post("comparisons/", **sides, schema="main", against_schema="main")
    work()
    for result in api.list("results/?status=alarm"):
        for kind in ("rows", "explanation"):
            api.client.post(
                "/api/v1/projects/shop/lookups/", {"result": result["id"], "kind": kind}
            )
    work()


def answers_to(user):
    """Each URL's name with each of its answers, and those of its links that add a query.

    Ids are tried from 1 until three in a row are not found.
    """
    clients, linked = (signed_in(user), Api(user).client), {}
    for name, arguments, _view in patterns():
        client = clients[name.startswith("api:")]
        for suffix in ("csv", "txt", "md") if "suffix" in arguments else [""]:
            absent = 0
            for pk in range(1, 100) if "pk" in arguments else [1]:
                is_none = name == "api:not-found"
                path = "" if is_none else path_of(name, arguments, pk=pk, suffix=suffix)
                response = client.get(path)
                text = response.getvalue().decode(errors="replace")
                yield name, text
                for link in LINK_WITH_QUERY.findall(text):
                    linked.setdefault(urljoin(path, unescape(link)), name)
                absent = 0 if response.status_code == 200 else absent + 1
                if absent == 3:
                    break
    for link, name in linked.items():
        yield name, clients[0].get(link).getvalue().decode(errors="replace")


def markers_seen_by(user):
    """Where each marker shows."""
    seen = {}
    for name, text in answers_to(user):
        for marker in MARKER.findall(text):
            seen.setdefault(marker, set()).add(name)
    return seen


def test_no_url_shows_a_viewer_or_a_guest_any_sql_or_value(planted, project, receiver):
    assert markers_seen_by(member(project, "viewer")) == {}
    assert markers_seen_by(User.objects.get(username="guest")) == {}
    assert receiver.requests
    assert not MARKER.search(str(receiver.requests))

    seen = markers_seen_by(member(project, "data_viewer"))
    assert set(seen) == planted
    assert "rules" in seen["planted_number"] & seen["planted_unclosed"] & seen["planted_column"]


def test_only_data_viewers_are_shown_what_a_table_holds(
    suggested, project, shop, receiver, mailbox
):
    assert markers_seen_by(member(project, "viewer")) == {}
    assert markers_seen_by(User.objects.get(username="guest")) == {}
    with closing(shop.connect()) as warehouse:
        # Two columns of the results table hold the rule's own bounds and lists.
        told = "SELECT rule_name, rule_description, rule_message, configuration FROM results"
        exported = warehouse.execute(told).fetchall()
    mails = [mail.get_body().get_content() for mail in mailbox.messages]
    logged = [log_lines(rows_of(run)) for run in Run.objects.all()]
    for sent in (receiver.requests, mails, logged, exported):
        assert "salary" in str(sent)
        assert MARKER.findall(str(sent)) == []

    seen = markers_seen_by(member(project, "data_viewer"))
    assert seen["987,654"] >= {"rule", "run", "api:rules-changes", "api:results-list"}
    assert {"17:43:29", "planted_team", "planted_stray", "planted_copy", "7654321"} <= set(seen)


def test_a_viewer_is_told_who_can_see_what_is_hidden(api, add_rule, project):
    rule = add_rule(filter="id > 0")
    api.patch(f"objects/{rule['object']}/", filter="id > 1")
    run = api.run(rule)["run"]
    viewer, data_viewer = member(project, "viewer"), member(project, "data_viewer")

    for page in (f"rules/{rule['id']}", f"objects/{rule['object']}", f"runs/{run}"):
        assert "A data viewer can see" in signed_in(viewer).get(f"/p/shop/{page}/").text
        assert "A data viewer can see" not in signed_in(data_viewer).get(f"/p/shop/{page}/").text
    shown = Api(viewer).get(f"rules/{rule['id']}/")
    assert (shown["filter"], shown["columns"]) == (HIDDEN, ["email"])


def test_every_parameter_that_is_typed_as_code_or_values_is_hidden():
    typed = {
        field.alias or name: "x"
        for template in template_classes().values()
        for name, field in template.model_fields.items()
        if (field.json_schema_extra or {}).get("widget") in ("sql", "code", "values")
    }

    assert set(hide(typed, Rule).values()) == {HIDDEN}


@pytest.mark.parametrize(
    ("sql", "name"),
    [
        ("price * units > 100 AND price < 7", "Row condition on price, units"),
        ("region = \"eu\" OR `the day` = '${yyyy-MM-dd}'", "Row condition on region, the day"),
        ("region = 'eu", "Row condition"),
    ],
)
def test_a_suggested_name_holds_only_the_columns_of_the_sql(sql, name):
    assert (
        template_class("row_condition")(template="row_condition", sql=sql).suggested_name() == name
    )
