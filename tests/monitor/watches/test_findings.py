"""Answering findings, and watches in rule files."""

from datetime import date

import pytest
import yaml

from tests.support.console import connect, work
from tests.support.warehouses import SQLiteWarehouse
from tests.support.watching import YESTERDAY, create_daily, found


@pytest.fixture
def findings(api, detector, start_watch):
    detector.findings["t1"] = [found(), found("format")]
    start_watch(tables=["main.t1"])
    return [f"findings/{each['id']}/" for each in api.list("findings/")]


def is_failing(api):
    status, incidents = api.list("rules/")[0]["status"], api.list("incidents/?status=open")
    assert (status == "alarm") == bool(incidents)
    return bool(incidents)


def test_the_incident_ends_with_its_last_open_finding(api, findings, detector, next_morning):
    api.post(f"{findings[0]}normal/")
    assert is_failing(api)
    api.post(f"{findings[1]}ignore/")
    assert not is_failing(api)

    next_morning()

    memory = detector.memories["t1"]
    assert (memory.normal, memory.open_since) == ({(YESTERDAY, found()["id"])}, None)


def test_an_answer_can_be_taken_back(api, findings):
    api.post(f"{findings[0]}normal/")
    api.post(f"{findings[1]}ignore/")
    assert api.list("rules/")[0]["ignore"] == [
        {"signal": "format", "column": "email", "segment": {"country": "Narnia"}}
    ]

    assert api.post(f"{findings[1]}reopen/")["state"] == "open"

    assert is_failing(api)
    assert "ignore" not in api.list("rules/")[0]


def test_a_mark_does_not_cover_another_finding_of_the_same_day(api, findings, detector, receiver):
    for each in findings:
        api.post(f"{each}normal/")
    detector.findings["t1"] = [found("case"), found("sign")]

    result = api.run(api.list("rules/")[0])

    assert (result["marked_normal_by"], is_failing(api)) == ("", True)
    assert "case in email" in receiver.messages[-1]["content"]


def test_a_rule_is_made_once_and_runs_as_the_watch_does(api, findings):
    made = api.post(f"{findings[0]}rule/")

    assert api.post(f"{findings[0]}rule/")["id"] == made["id"]
    assert api.post(f"{findings[1]}rule/")["name"] == f"{made['name']} 2"
    assert (made["schedule"], made["notify"], made["strength"]) == ("0 7 * * *", ["hook"], "weak")


def test_all_findings_of_a_signal_can_be_marked(api, pages, detector, start_watch):
    detector.findings = {"t1": [found("rows")], "t2": [found("rows")], "t3": [found()]}
    start_watch()
    newest = pages.get("/p/shop/watch/?signal=rows").context["newest"]

    pages.post("/p/shop/watch/findings/normal/", {"signal": "rows", "newest": newest})

    assert [each["target"] for each in api.list("incidents/?status=open")] == ["main.t3"]


def test_marking_the_findings_of_many_tables_takes_few_statements(
    api, pages, schema, detector, start_watch, django_assert_max_num_queries
):
    names = [f"many{n}" for n in range(8)]
    schema.execute(*(f"CREATE TABLE {name} (id integer)" for name in names))
    detector.findings = {name: [found("rows")] for name in names}
    start_watch()
    assert len(api.list("incidents/?status=open")) == 8

    with django_assert_max_num_queries(45):
        pages.post("/p/shop/watch/findings/normal/", {"signal": "rows", "newest": 10**6})

    assert api.list("incidents/?status=open") == []
    assert sum("as normal" in each["action"] for each in api.list("audit/")) == 8


def test_a_real_break_has_its_rows_and_a_rule_that_fails_on_it(request, api, project):
    warehouse = SQLiteWarehouse.start(request)
    create_daily(warehouse, "orders", without_email=[YESTERDAY, date(2026, 1, 22)])
    connect(project, warehouse.url)
    api.post("watches/", tables=["main"])
    work()
    (finding,) = api.list("findings/?current=true")
    path = f"findings/{finding['id']}/"
    assert (finding["signal"], finding["column"]) == ("nulls", "email")
    assert [each["period"] for each in api.list("findings/?current=false")] == ["2026-01-22"]

    lookup = api.post(f"{path}rows/")
    work()
    rows = api.get(f"lookups/{lookup['id']}/")["outcome"]["rows"]
    assert [row[1:] for row in rows] == [["2026-01-31", "Narnia", None]] * 20

    rule = api.post(f"{path}rule/")
    assert [api.run(rule, day)["status"] for day in ("2026-01-30", "2026-01-31")] == [
        "pass",
        "alarm",
    ]

    api.post(f"{path}ignore/")
    assert api.run(api.list("rules/")[0])["status"] == "pass"


@pytest.mark.engines("postgresql")
def test_a_rule_made_for_a_late_table_reads_the_day_that_is_due(api, project, warehouse):
    day = date(2026, 1, 29)
    create_daily(warehouse, "orders", last=day, without_email=[day])
    connect(project, warehouse.url)
    api.post("watches/", tables=["public"], corrections={"public.orders": {"delay_days": 2}})
    work()
    (finding,) = api.list("findings/?current=true")

    result = api.run(api.post(f"findings/{finding['id']}/rule/"))

    assert (result["status"], result["value"]) == ("alarm", 20)


FILE = """
watch:
  - tables: [main.t1, main.t2]
    corrections:
      main.t1: {segments: [country]}
objects:
  - table: t1
    rules: [{name: arrived, template: row_count}]
"""


def apply(api, content, **options):
    changes = api.post("apply/", content=content, **options)["changes"]
    work()
    return [(each["action"], each["object"], *each["differences"]) for each in changes]


def test_a_file_is_applied_once_and_pulled_back_with_what_was_corrected(api, schema, detector):
    assert ("create", "watch main.t1, main.t2") in apply(api, FILE)
    first, second = api.list("watched-tables/")
    api.patch(f"watched-tables/{second['id']}/", corrections={"delay_days": 2})
    assert first["corrections"] == {"segments": ["country"]}
    assert apply(api, FILE, prune=True) == []

    pulled = api.get("export/")["content"]

    file = yaml.safe_load(pulled)
    assert file["watch"][0]["corrections"]["main.t2"] == {"delay_days": 2}
    assert [[rule["name"] for rule in each["rules"]] for each in file["objects"]] == [["arrived"]]
    assert apply(api, pulled, prune=True) == []


def test_a_changed_entry_changes_its_watch(api, schema, detector):
    apply(api, FILE)
    changed = "watch: [{tables: [main.t1, main.t3]}]"
    assert len(apply(api, changed, dry_run=True)) == 1

    assert apply(api, changed) == [
        ("update", "watch main.t1, main.t2", "tables", "corrections: main.t1")
    ]
    assert [(each["name"], each["corrections"]) for each in api.list("watched-tables/")] == [
        ("main.t1", {}),
        ("main.t3", {}),
    ]
