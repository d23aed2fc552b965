"""Reading Dataplex specs."""

import json
from textwrap import dedent

import pytest

from checks.base.errors import InputError
from checks.importers.reader import read_rules
from checks.rules.writer import write_rules
from weir.cli import main

SCAN = """
name: projects/p/locations/eu/dataScans/orders-dq
state: ACTIVE
description: Nightly checks
labels: {costCenter: shop}
data: {resource: //bigquery.googleapis.com/projects/p/datasets/sales/tables/orders}
execution_spec:
  field: created_at
  trigger: {schedule: {cron: TZ=Europe/Paris 30 6 * * *}}
dataQualitySpec:
  samplingPercent: 12.5
  row_filter: channel != "test"
  catalogPublishingEnabled: true
  postScanActions:
    bigquery_export: {resultsTable: projects/p/datasets/quality/tables/results}
    notificationReport:
      recipients: {emails: [data@example.com]}
      scoreThresholdTrigger: {scoreThreshold: 90}
      jobFailureTrigger: {}
  rules:
  - {name: filled, column: id, dimension: COMPLETENESS, non_null_expectation: {}, threshold: 0.999}
"""
AS_WEIRS = """\
objects:
  - name: orders-dq
    table: sales.orders
    schedule: TZ=Europe/Paris 30 6 * * *
    filter: channel != "test"
    dialect: googlesql
    description: Nightly checks
    labels:
      costCenter: shop
    timezone: Europe/Paris
    incremental:
      column: created_at
    sample: '12.5'
    after_run:
      report:
        to: [data@example.com]
        score_below: 90.0
        on_failure: true
      results_table:
        table: quality.results
      publish: true
    rules:
      - name: filled
        template: nulls
        columns: [id]
        alarm: percent > 0.1%
        dimension: completeness
"""
FILLED = {"nonNullExpectation": {}, "column": "a"}


def read(spec, table="t"):
    text = spec if isinstance(spec, str) else json.dumps(spec, indent=1)
    return read_rules(text.encode(), "spec.yaml", table=table).objects


def test_every_setting_of_a_scan_is_carried_over_and_exports_without_loss():
    objects = read(SCAN, table=None)
    assert write_rules(objects) == AS_WEIRS
    assert read(AS_WEIRS, table=None)[0].model_dump() == objects[0].model_dump()


def test_each_document_is_an_object():
    scan = {"projectId": "p", "dataQualitySpec": {"rules": [FILLED]}}
    documents = [json.dumps(scan | {"bqTable": name}) for name in ("p.d.one", "p:d.two")]
    assert [each.table for each in read("\n---\n".join(documents), None)] == ["d.one", "d.two"]


def test_nulls_empty_text_and_zero_mean_not_set():
    rule = FILLED | {"threshold": 0, "name": "", "ignoreNull": None, "setExpectation": None}
    (found,) = read({"rules": [rule], "rowFilter": None, "samplingPercent": 0})
    assert (found.filter, found.sample, found.rules[0].alarm) == (None, None, "percent > 0%")


def test_repeated_names_are_told_apart():
    rules = [FILLED | {"name": "x", "column": column} for column in "abb"] + [FILLED] * 2
    names = [rule.name for rule in read({"rules": rules})[0].rules]
    assert names == ["x a", "x b", "x b 2", "a filled", "a filled 2"]


def test_a_one_time_scan_keeps_its_time_to_live():
    once = {"trigger": {"oneTime": {"ttlAfterScanCompletion": "600s"}}}
    (found,) = read({"dataQualitySpec": {"rules": [FILLED]}, "executionSpec": once})
    assert found.one_time.ttl_seconds == 600


def test_keys_that_cannot_change_a_verdict_are_accepted():
    extra = {
        "attributes": {"costCenter": "shop"},
        "debugQueries": [{"sqlStatement": "SELECT 1"}],
        "rule_source": {"rule_path_elements": []},
    }
    spec = {"rules": [FILLED | extra], "enableCatalogBasedRules": False}
    spec["postScanActions"] = {"bigqueryExport": {}}
    (found,) = read({"dataQualitySpec": spec, "executionIdentity": {"userCredential": {}}})
    assert [(rule.name, rule.labels) for rule in found.rules] == [("a filled", extra["attributes"])]


def test_a_scans_keys_may_stand_beside_its_rules():
    head, spec = SCAN.split("dataQualitySpec:\n")
    assert write_rules(read(head + dedent(spec), table=None)) == AS_WEIRS


@pytest.mark.parametrize(
    ("cannot_run", "named"),
    [
        ({"templateReference": {"name": "p/entries/it's", "values": {"n": {"value": 1}}}}, "it s"),
        ({"anomalyDetection": {"window": 7}}, "anomaly_detection"),
        (FILLED | {"severity": "LOW"}, "severity"),
        ({"column": "a", "setExpectation": {"values": [1], "ignoreCase": True}}, "ignore_case"),
        (None, "enableCatalogBasedRules"),
    ],
)
def test_what_weir_cannot_run_fails_only_its_own_rule(folder, capsys, cannot_run, named):
    spec = {
        "rules": [*filter(None, [cannot_run]), FILLED],
        "enableCatalogBasedRules": not cannot_run,
    }
    folder.write("t.csv", "a\n1\n")
    folder.write("exported.yaml", write_rules(read(spec)))

    file = str(folder.path / "exported.yaml")
    assert main(["check", file, "--source", str(folder.path), "--json"]) == 2
    failed, other = json.loads(capsys.readouterr().out)["results"]
    assert (failed["status"], other["status"]) == ("error", "pass")
    assert named in failed["message"]


@pytest.mark.parametrize(
    ("picking", "picked"),
    [
        ('name = "one"', "one"),
        ("name != one", "two three"),
        ('name = "t*"', "two three"),
        ('name =~ "^t.o"', "two"),
        ("attributes:tier", "one two"),
        ('attributes.tier = "gold"', "one"),
        ('attributes."tier" != "gold"', "two"),
        ("NOT attributes.tier:gold", "two three"),
        ("threshold > 0.95 ignore_null = true", "three"),
        ('column = "b" AND name = one OR dimension = "VALIDITY"', "two"),
        ('(column = "b" AND name = one) OR dimension = "VALIDITY"', "two three"),
    ],
)
def test_a_filter_suspends_the_rules_that_it_does_not_pick(picking, picked):
    valid = FILLED | {"dimension": "VALIDITY"}
    rules = [
        FILLED | {"name": "one", "attributes": {"tier": "gold"}},
        valid | {"name": "two", "attributes": {"tier": "tin"}, "column": "b", "threshold": 0.9},
        valid | {"name": "three", "ignoreNull": True},
    ]
    (found,) = read({"rules": rules, "filter": picking})
    assert [rule.name for rule in found.rules if not rule.suspended] == picked.split()
    assert found.filter is None


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("rules:\n- column: a\n  treshold: 1", r":3: .*Did you mean 'threshold'"),
        ("rules:\n- column: a", r":2: .*exactly one type"),
        ("rules:\n- nonNullExpectation: {}", r":2: .*needs a column"),
        ("rules:\n- column: a\n  rangeExpectation: {}", r":3: .*minValue or a maxValue"),
        ("rules:\n- threshold: 99", r":2: threshold: .*less than or equal to 1"),
        ("rules:\n- {ignoreNull: true, ignore_null: false}", r":2: .*given twice"),
        ("rules: []", r":1: rules: This cannot be empty"),
        ("rules: {}\nrule_bindings: {}", r":2: .*older CloudDQ format"),
        ("dataProfileSpec: {}", r":1: .*profile scan"),
        (SCAN.replace("30 6 * * *", "never"), r"schedule: .*not a cron schedule"),
        (SCAN.replace("Europe/Paris", "Paris"), r"'Paris' is not a time zone"),
        ("rowFiltre: a > 1\nrules: [{column: a}]", r":1: .*Did you mean 'row_filter'"),
        ("rules:\n- rangeExpectation: {minValue: 1, maxVaule: 2}", r":2: .*mean 'max_value'"),
        ("rules:\n- {column: a, nonNulExpectation: {}}", r":2: .*mean 'non_null_expectation'"),
        ("rules: [{column: a}]\nfilter: amount > 0", r":2: filter: .*use rowFilter"),
        ("rules: [{column: a}]\nfilter: name =", r":2: filter: .*ends too soon"),
        ("rules: [{column: a}]\nfilter: name = a)", r":2: filter: .*read at '\)'"),
        ("rules: [{column: a}]\nfilter: name =~ '('", r":2: filter: .*not valid"),
        ("rules: [{column: a}]\nfilter: threshold > high", r":2: filter: .*with a number"),
        ("rules: [{column: a}]\nfilter: " + "(" * 1999, r":2: filter: .*read at '\('"),
        ("dataDiscoverySpec: {}", r":1: .*has no rules"),
        (AS_WEIRS, "This file names its own tables"),
    ],
)
def test_a_mistake_is_named_with_its_line(spec, message):
    with pytest.raises(InputError, match=message):
        read(spec)


def test_a_spec_that_names_no_table_asks_for_one():
    with pytest.raises(InputError, match="--table"):
        read({"rules": [FILLED]}, table=None)


def test_a_scan_may_have_other_keys_and_a_statistic_on_dates_fails_alone():
    text = b"""
    deployedBy: ci
    executionSpec: {trigger: {oneTime: {ttlAfterScanCompletion: 3.5s}}}
    dataQualitySpec:
      rules:
      - {statisticRangeExpectation: {statistic: MAX, minValue: '2024-01-01'}, column: day}
      - {nonNullExpectation: {}, column: day}
    """
    (scan,) = read_rules(text, "scan.yaml", table="t").objects
    assert [rule.template.template for rule in scan.rules] == ["sql_assertion", "nulls"]
    assert scan.one_time.ttl_seconds == 4
