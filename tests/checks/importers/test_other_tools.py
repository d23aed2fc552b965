"""Reading other tools' files: what comes along, what cannot, and what is refused."""

import copy
import json
import random
import sqlite3
from contextlib import closing
from fractions import Fraction

import psycopg
import pytest
import yaml

from checks.base.errors import InputError
from checks.importers import reader
from checks.importers.reader import read_rules
from checks.importers.thresholds import Zone
from checks.judge.alarms import OPERATORS, parse_alarm
from tests.support.imports import SAMPLES, results_of

MANIFEST = json.loads((SAMPLES / "manifest.json").read_text())


def read(data, **options):
    text = data if isinstance(data, str) else json.dumps(data)
    return read_rules(text.encode(), "file", **options)


def rules_of(data, **options):
    return {check.rule.name: check.rule.flat() for check in read(data, **options).checks()}


def test_owners_tags_and_descriptions_come_from_a_manifest():
    file = read(MANIFEST)
    (sales,) = [each for each in file.objects if each.table == "marts.sales"]
    rules = {rule.name: rule for each in file.objects for rule in each.rules}

    assert (sales.description, sales.labels["nightly"]) == ("One row for each order.", "")
    described = rules["described"]
    assert (described.owners, described.task) == (["ann"], "load_orders")
    assert (described.description, set(described.labels)) == (
        "Every order has one.",
        {"nightly", "keys", "imported_from"},
    )
    assert rules["only_warns"].owners == ["accounts"]
    assert rules["source_freshness_shop_late"].owners == ["ingest"]
    assert not {"switched_off", "not_null_retired_id"} & set(rules)


def test_common_tests_need_no_compiled_sql_and_others_say_that_they_do():
    parsed = copy.deepcopy(MANIFEST)
    for node in parsed["nodes"].values():
        node.pop("compiled_code", None)

    rules = rules_of(parsed)

    templates = [rules[name]["template"] for name in ("not_null_sales_id", "unique_sales_id")]
    assert templates == ["nulls", "duplicates"]
    for name in ("no_free_sales", "unique_people_id", "three_orphans", "values_from_var"):
        assert "Run dbt compile" in rules[name]["sql"]


def test_a_test_that_the_project_has_rewritten_runs_its_own_sql():
    macro = {"name": "postgres__test_not_null", "package_name": "shop"}

    rules = rules_of(MANIFEST | {"macros": {"macro.shop.postgres__test_not_null": macro}})

    assert rules["not_null_sales_id"]["template"] == "sql_assertion"
    assert rules["unique_sales_id"]["template"] == "duplicates"


def test_a_test_that_wants_failures_fails_on_an_empty_table(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.execute("CREATE TABLE t (x int)")
    model = {"unique_id": "model.p.t", "resource_type": "model", "name": "t", "schema": "main"}
    test = {
        "unique_id": "test.p.n",
        "resource_type": "test",
        "name": "n",
        "fqn": [],
        "attached_node": "model.p.t",
        "test_metadata": {"name": "not_null", "kwargs": {"column_name": "x"}},
        "config": {"error_if": "<1"},
        "compiled_code": "select x from t where x is null",
    }
    nodes = {each["unique_id"]: each for each in (model, test)}
    (file := tmp_path / "m.json").write_text(
        json.dumps({"metadata": MANIFEST["metadata"], "nodes": nodes})
    )

    (result,) = results_of(file, f"sqlite:///{tmp_path}/shop.db")

    assert (result["status"], result["value"]) == ("alarm", 0)


def test_a_project_in_two_databases_names_them():
    spread = copy.deepcopy(MANIFEST)
    spread["sources"]["source.shop.shop.customers"]["database"] = "raw"

    tables = {each.table for each in read(spread).objects}

    assert {"raw.shop.customers", "postgres.marts.sales"} <= tables


def test_a_manifest_may_be_larger_than_a_rule_file_up_to_its_own_limit(monkeypatch):
    large = MANIFEST | {"docs": " " * 11 * 2**20}
    assert read(large).objects

    monkeypatch.setattr(reader, "MAX_MANIFEST_BYTES", 11 * 2**20)
    with pytest.raises(InputError, match="larger than 11 MB"):
        read(large)


@pytest.mark.parametrize(
    ("check", "why"),
    [
        ("anomaly detection for row_count", "no rule that would give the verdict"),
        ("row_count > ${least}", "does not say what least is"),
        ("row_count > many", "must be a number"),
        ("row_count", "no threshold"),
        ("median(x) > 1", "does not know the metric median"),
        ("missing_count(x) = 0: {valid sql: x > 1}", "the key valid sql"),
        ("row_count same as t in other_source", "within one data source"),
        ("schema: {fail: {when schema changes: any}}", "not for a change of index"),
    ],
)
def test_a_check_that_cannot_be_translated_is_an_error_of_its_own(check, why, tmp_path):
    (tmp_path / "t.csv").write_text("x\n1\n")
    (file := tmp_path / "checks.yml").write_text(
        f"checks for t.csv:\n- row_count = 1\n- {check}\n- missing_count(x) = 1\n"
    )

    results = results_of(file, str(tmp_path))

    assert [result["status"] for result in results] == ["pass", "error", "alarm"]
    assert why in results[1]["message"]


def test_sodas_changes_are_compared_with_earlier_periods():
    rules = rules_of("""
        checks for t:
          - change for row_count between -20 and +50
          - change percent same day last week for sum(x) < 5 %
          - change avg last 7 for duplicate_count(x) <= 0
    """)

    assert [(rule["template"], rule["alarm"]) for rule in rules.values()] == [
        ("row_count", "diff_prev < -20 or diff_prev > 50"),
        ("field_metric", "change_7d >= 5%"),
        ("sql_assertion", "diff_avg_7d > 0"),
    ]


def test_checks_of_one_name_are_numbered():
    rules = rules_of("checks for t: [missing_count(x) = 0, missing_count(x) = 0]")

    assert list(rules) == ["missing_count(x) = 0", "missing_count(x) = 0 #2"]


def test_a_variable_of_sodas_may_stand_for_the_business_date(tmp_path):
    (tmp_path / "t.csv").write_text("day\n2026-01-30\n2026-01-31\n2026-01-31\n")
    (file := tmp_path / "checks.yml").write_text("""
        variables: {date: "${yyyy-MM-dd}"}
        filter t.csv [daily]: {where: "day = DATE '${date}'"}
        checks for t.csv [daily]: [row_count > 0]
    """)

    (result,) = results_of(file, str(tmp_path), "--date", "2026-01-31")

    assert result["value"] == 2


def test_a_pattern_that_is_left_to_the_source_runs_on_every_engine(warehouse, tmp_path):
    warehouse.create({"word": "text"}, [("ab1",), ("a b",), (None,)])
    expectation = {"column": "word", "regex": r"^\w+$"}
    suite = {
        "expectations": [{"type": "expect_column_values_to_match_regex", "kwargs": expectation}]
    }
    (file := tmp_path / "suite.json").write_text(json.dumps(suite))

    (result,) = results_of(file, warehouse.url, "--table", "t")

    assert (result["value"], result["rows"]) == (1, 2)


def test_a_contract_counts_the_items_of_arrays_and_follows_ids(postgres, tmp_path):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE TABLE t (n int, m int, tags text[])")
        connection.execute("INSERT INTO t VALUES (1, 1, '{}'), (2, 3, '{a,b}'), (4, 1, NULL)")
    properties = [
        {"name": "n", "id": "key"},
        {"name": "m", "relationships": [{"to": "schema/main/properties/key"}]},
        {"name": "tags", "logicalTypeOptions": {"minItems": 1, "maxItems": 2}},
    ]
    table = {"name": "t", "id": "main", "properties": properties}
    (file := tmp_path / "c.json").write_text(
        json.dumps({"apiVersion": "v3.1.0", "schema": [table]})
    )

    values = {each["rule"]: each["value"] for each in results_of(file, url)}

    assert [values[name] for name in ("m in t.n", "tags minItems", "tags maxItems")] == [1, 1, 0]


def test_a_contract_of_version_3_0_is_read_in_its_own_words():
    column = {
        "name": "n",
        "logicalTypeOptions": {"maximum": 5, "exclusiveMaximum": True, "multipleOf": 2},
        "quality": [{"rule": "validValues", "validValues": [2, 4]}, {"description": "Even."}],
    }
    contract = {"apiVersion": "v3.0.2", "schema": [{"name": "t", "properties": [column]}]}

    rules = rules_of(contract, table="sales.t")

    assert (rules["n maximum"]["max"], rules["n maximum"]["strict_max"]) == ("5", True)
    assert rules["n invalidValues"]["allowed"] == ["2", "4", None]
    assert (rules["n text"]["strength"], "only a description" in rules["n text"]["sql"]) == (
        "weak",
        True,
    )
    assert "MOD(" in rules["n multipleOf"]["sql"]


@pytest.mark.parametrize("sign", ["<", "<=", ">", ">=", "=", "!="])
@pytest.mark.parametrize("bound", ["0", "0.12", "0.125", "0.38", "2.5", "33.33"])
def test_a_rounded_percentage_is_judged_as_after_rounding(sign, bound):

    alarm = parse_alarm(Zone.of(sign, bound).before_rounding(2).alarm())
    for rows in (3, 800, 4000, 20_000, 100_000):
        for count in range(min(rows, 130)):
            theirs = OPERATORS[sign](round(count * 100 / rows, 2), float(bound))
            assert alarm.holds({"value": Fraction(100 * count, rows)}) == theirs


@pytest.mark.parametrize(
    ("text", "options", "says"),
    [
        ('{"expectations": []}', {}, "names no table"),
        ('{"expectations": []}', {"table": "t"}, "holds no checks"),
        ("expectations: [{type: a}]", {"table": "t"}, "must be valid JSON"),
        ("checks for a: [row_count > 0]\nchecks for b: [row_count > 0]", {"table": "t"}, "file:2"),
        ("checks for a: {row_count: 1}", {}, "must be a list"),
        ("checks for a: [row_count > 0]\n---\nobjects: [{table: a}]", {}, "file to themselves"),
        ("dataset: a/b\nchecks: []", {}, "Soda contract"),
        ("version: 2\nmodels: []", {}, "give target/manifest.json"),
        ("apiVersion: v2.2.2\nkind: DataContract", {}, "version 3"),
        (
            '{"metadata": {"dbt_schema_version": "x/dbt/run-results/v6.json"}}',
            {},
            "another of dbt's",
        ),
        (json.dumps(MANIFEST)[:5000], {}, "not valid YAML or JSON"),
        (json.dumps(MANIFEST), {"table": "t"}, "names its own tables"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_reason(text, options, says):
    with pytest.raises(InputError, match=says):
        read(text, **options)


def places(part):
    keys = range(len(part)) if isinstance(part, list) else part if isinstance(part, dict) else ()
    for key in keys:
        yield part, key
        yield from places(part[key])


def cut_down(name, choose):
    """A few of the sample's checks."""
    data = copy.deepcopy(SAMPLE_DATA[name])
    for key in data.keys() & {"expectations", "checks for orders"}:
        data[key] = choose.sample(data[key], 3)
    for table in data.get("schema", [])[:1]:
        table["properties"] = choose.sample(table["properties"], 2)
    if "nodes" in data:
        tests = choose.sample([key for key in data["nodes"] if key.startswith("test")], 3)
        data["nodes"] = {k: v for k, v in data["nodes"].items() if k in tests or k[0] == "m"}
    return data


SAMPLE_DATA = {
    "manifest.json": MANIFEST,
    "suite-1.json": json.loads((SAMPLES / "suite-1.json").read_text()),
    "soda.yml": yaml.load((SAMPLES / "soda.yml").read_text(), yaml.CSafeLoader),
    "contract.yaml": yaml.load((SAMPLES / "contract.yaml").read_text(), yaml.CSafeLoader),
}
ODD = [None, True, -1, 1.5, 1e99, "", "x", "\0", "${", "a" * 300, [], [None], [[]], {}, {"a": {}}]


@pytest.mark.parametrize("name", SAMPLE_DATA)
def test_no_value_in_the_wrong_place_crashes_a_reader(name):
    choose, read_count = random.Random(name), 0
    for _ in range(60):
        data = cut_down(name, choose)
        for _ in range(choose.randint(1, 3)):
            holder, key = choose.choice(list(places(data)))
            holder[key] = copy.deepcopy(choose.choice(ODD))
        try:
            read_count += bool(read(data, table="t" if "suite" in name else None).checks())
        except InputError:
            continue
    assert read_count > 5
