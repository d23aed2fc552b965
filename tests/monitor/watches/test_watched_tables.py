"""Which tables a watch has, as they and its settings change."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from monitor.models import WatchedTable, WatchFinding, WatchTotals
from projects.store.pruning import prune
from tests.support.console import work, work_once
from tests.support.watching import COLUMNS, found

pytestmark = pytest.mark.usefixtures("detector")


def statuses(api):
    return {each["name"]: each["status"] for each in api.list("watched-tables/")}


def test_each_table_gets_one_weak_rule_and_a_first_run(api, start_watch):
    start_watch(exclude=["t3", "main.t?x", "T4", "*.t5", "*6", "main.t7"])

    assert statuses(api) == {"main.t1": "pass", "main.t2": "pass"}
    assert [
        (each["template"], each["strength"], each["schedule"], each["notify"])
        for each in api.list("rules/")
    ] == [("watch", "weak", "0 7 * * *", ["hook"])] * 2
    assert all(api.get(f"objects/{each['id']}/")["columns"] for each in api.list("objects/"))


def test_patterns_that_match_nothing_are_refused(api, schema):
    assert "Did you mean 'main'?" in api.refusal("watches/", tables=["mian"])
    assert "excluded" in api.refusal("watches/", tables=["main"], exclude=["t*"])
    assert "Unknown key" in api.refusal("watches/", tables=["main"], partition="dt=1")
    assert "no channel" in api.refusal("watches/", tables=["main"], notify=["nowhere"])


def test_a_new_table_is_picked_up(api, schema, start_watch, next_morning):
    start_watch(tables=["main.t1", "main.new*"])
    assert "main.new*" in api.list("watches/")[0]["problem"]
    schema.create(COLUMNS, table="newer")

    next_morning()

    assert statuses(api) == {"main.newer": "pass", "main.t1": "pass"}
    assert api.list("watches/")[0]["problem"] == ""


def test_a_dropped_table_is_reported_once_and_goes_on_when_it_is_back(
    api, schema, start_watch, next_morning, receiver
):
    start_watch(tables=["main.t1", "main.t2"])
    (rule,) = {each["rule"] for each in api.list("watched-tables/?name=main.t2")}
    schema.execute("DROP TABLE t2")
    next_morning()
    next_morning()

    (alert,) = receiver.messages
    assert (alert["target"], "dropped" in alert["content"]) == ("main.t2", True)
    assert statuses(api)["main.t2"] == "dropped"

    schema.create(COLUMNS, table="t2")
    next_morning()

    assert api.list(f"watched-tables/?rule={rule}")[0]["status"] == "pass"
    assert api.list("findings/?current=true") == []


def test_a_source_that_is_down_drops_no_table(api, start_watch, next_morning, tmp_path):
    start_watch()
    (tmp_path / "shop.sqlite").unlink()

    next_morning()

    assert "dropped" not in statuses(api).values()
    assert api.list("watches/")[0]["problem"]


def test_a_table_that_is_excluded_later_goes_without_an_alert(api, start_watch, receiver):
    watch = start_watch(tables=["main.t1", "main.t2"])

    api.patch(f"watches/{watch['id']}/", exclude=["t2"])
    work()

    assert [each["name"] for each in api.list("objects/")] == ["main.t1"]
    assert receiver.messages == []


@pytest.mark.parametrize(
    ("path", "key"), [("watched-tables", "id"), ("rules", "rule"), ("objects", "object")]
)
def test_a_table_that_was_deleted_stays_away(api, start_watch, next_morning, path, key):
    start_watch(tables=["main.t1", "main.t2"])

    api.delete(f"{path}/{api.list('watched-tables/')[1][key]}/")
    next_morning()

    assert list(statuses(api)) == ["main.t1"]


def test_a_rule_that_gets_another_template_leaves_its_watch(api, start_watch, next_morning):
    start_watch(tables=["main.t1", "main.t2"])

    api.patch(f"rules/{api.list('watched-tables/')[1]['rule']}/", template="row_count")
    next_morning()

    assert list(statuses(api)) == ["main.t1"]
    assert api.list("watches/")[0]["exclude"] == ["main.t2"]


def test_two_watches_do_not_share_a_table(api, start_watch):
    first = start_watch(tables=["main.t1"])
    second = start_watch(tables=["main.t1", "main.t2"])

    assert [each["watch"] for each in api.list("watched-tables/")] == [first["id"], second["id"]]


def test_it_joins_an_object_only_while_that_stands_for_the_whole_table(
    api, start_watch, next_morning
):
    (mine,) = api.post("objects/add-tables/", tables=["t1"])
    watch = start_watch(tables=["main.t1"])
    assert api.list("watched-tables/")[0]["object"] == mine["id"]

    api.patch(f"objects/{mine['id']}/", filter="id > 5")
    next_morning()
    assert api.list("watched-tables/")[0]["object"] != mine["id"]

    api.delete(f"watches/{watch['id']}/")
    assert [each["id"] for each in api.list("objects/")] == [mine["id"]]
    assert api.list("rules/") == []


def test_rules_follow_the_settings_that_change_and_keep_their_own(api, start_watch):
    watch = start_watch(tables=["main.t1"])
    (rule,) = api.list("rules/")
    api.patch(f"rules/{rule['id']}/", strength="strong", segments=["country"])

    api.patch(f"watches/{watch['id']}/", schedule="0 9 * * *", notify=None)

    rule = api.get(f"rules/{rule['id']}/")
    assert (rule["schedule"], rule.get("notify", [])) == ("0 9 * * *", [])
    assert (rule["strength"], rule["segments"]) == ("strong", ["country"])


def test_a_run_is_given_what_the_last_one_kept(api, detector, start_watch, clock):
    start_watch(tables=["main.t1"], schedule="0 6 * * *")
    assert (detector.memories["t1"].totals, detector.memories["t1"].replay) == (None, True)
    clock.advance(days=1)
    api.run(api.list("rules/")[0], "2026-01-01", trial=True)
    clock.advance(days=1)
    work()

    assert (detector.memories["t1"].totals, detector.memories["t1"].replay) == (
        b"t1 2026-02-01",
        False,
    )


def test_days_that_were_missed_are_judged_afterwards(detector, start_watch, clock):
    start_watch(tables=["main.t1"])
    clock.advance(days=4)
    work()

    assert detector.memories["t1"].replay


def test_a_correction_is_checked_and_judges_the_last_days_again(api, detector, start_watch):
    detector.earlier["t1"] = [{"period": "2026-01-20", "findings": [found()]}]
    start_watch(tables=["main.t1"])
    path = f"watched-tables/{api.list('watched-tables/')[0]['id']}/"
    assert "contry" in api.refusal(path, "patch", corrections={"segments": ["contry"]})
    assert "Unknown key" in api.refusal(path, "patch", corrections={"strength": "strong"})
    detector.earlier["t1"] = [{"period": "2026-01-21", "findings": [found()]}]

    api.patch(path, corrections={"segments": ["country"]})
    work()

    assert api.get(path)["corrections"] == {"segments": ["country"]}
    assert [(each["period"], each["replayed"]) for each in api.list("findings/")] == [
        ("2026-01-21", True)
    ]


def test_pruning_keeps_marks_and_totals_and_ends_dropped_tables(
    api, schema, detector, start_watch, next_morning, clock, settings
):
    detector.findings["t1"] = [found(), found("rows")]
    start_watch(tables=["main.t1", "main.t2"])
    api.post(f"findings/{api.list('findings/')[0]['id']}/normal/")
    schema.execute("DROP TABLE t2")
    detector.findings.clear()
    next_morning()
    settings.WEIR_HISTORY_DAYS = 90
    clock.advance(days=95)

    prune(clock.now())

    assert [each.state for each in WatchFinding.objects.all()] == ["normal"]
    assert [each.name for each in WatchedTable.objects.all()] == ["main.t1"]
    assert WatchTotals.objects.count() == len(api.list("objects/")) == 1


def test_a_thousand_tables_are_added_in_few_statements(api, schema):
    schema.execute("BEGIN", *(f"CREATE TABLE many{n} (id integer)" for n in range(1000)), "COMMIT")
    api.post("watches/", tables=["main.many*"])

    with CaptureQueriesContext(connection) as made:
        work_once("checks")

    assert api.get("runs/?state=queued")["count"] == 1000
    assert len(made) < 150
