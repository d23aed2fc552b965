"""Checks whose verdict depends on a column's type or name. The verdicts are the tools' own."""

import json

import psycopg
import pytest

from tests.support.imports import results_of


@pytest.fixture(scope="module")
def url(postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("""
            CREATE TYPE mood AS ENUM ('ok');
            CREATE TABLE t (
                c char(5), v varchar(5), m mood, "Twin" text, twin text,
                d date, j jsonb, tags text[]
            );
            INSERT INTO t VALUES
                ('ab', 'ab', 'ok', 'a', 'x', '2026-01-01', '{"a": 1}', '{a}'),
                ('ab', 'ab', 'ok', 'a', 'y', '2026-03-01', '{"a": 2}', '{b}')
        """)
    return url


@pytest.fixture
def run(url, tmp_path):
    def run(data, *options):
        (file := tmp_path / "file").write_text(data if isinstance(data, str) else json.dumps(data))
        return results_of(file, url, *options)

    return run


def statuses(results):
    return [each["status"] for each in results]


def in_both_versions(run, kind, **kwargs):
    """The results in 0.18 and in 1.x."""
    each = [
        {key: f"expect_column_{kind}", "kwargs": kwargs} for key in ("expectation_type", "type")
    ]
    return run({"expectations": each}, "--table", "t")


def contract(*properties):
    return {"apiVersion": "v3.1.0", "schema": [{"name": "t", "properties": properties}]}


def manifest(name, *arguments, package=None):
    model = {"unique_id": "model.p.t", "resource_type": "model", "name": "t", "schema": "public"}
    tests = [
        {
            "unique_id": f"test.p.{n}",
            "resource_type": "test",
            "name": f"test {n}",
            "fqn": [],
            "attached_node": "model.p.t",
            "test_metadata": {"name": name, "namespace": package, "kwargs": each},
        }
        for n, each in enumerate(arguments)
    ]
    return {
        "metadata": {
            "dbt_schema_version": "x/dbt/manifest/v12.json",
            "adapter_type": "postgres",
            "project_name": "p",
        },
        "nodes": {each["unique_id"]: each for each in (model, *tests)},
    }


@pytest.mark.parametrize(
    ("kind", "column", "value", "verdicts"),
    [
        ("values_to_be_in_set", "c", "ab ", ["pass", "pass"]),
        ("values_to_be_in_set", "v", "ab ", ["alarm", "alarm"]),
        ("values_to_not_be_in_set", "c", "ab ", ["alarm", "alarm"]),
        ("distinct_values_to_be_in_set", "c", "ab", ["alarm", "pass"]),
        ("distinct_values_to_be_in_set", "c", "ab   ", ["pass", "pass"]),
        ("distinct_values_to_be_in_set", "v", "ab", ["pass", "pass"]),
        ("distinct_values_to_be_in_set", "m", "other", ["alarm", "alarm"]),
        ("distinct_values_to_contain_set", "c", "ab ", ["alarm", "pass"]),
        ("distinct_values_to_equal_set", "c", "ab   ", ["pass", "pass"]),
        ("most_common_value_to_be_in_set", "c", "ab", ["alarm", "alarm"]),
        ("most_common_value_to_be_in_set", "c", "ab   ", ["pass", "pass"]),
    ],
)
def test_trailing_spaces_count_as_in_great_expectations(kind, column, value, verdicts, run):
    assert statuses(in_both_versions(run, kind, column=column, value_set=[value])) == verdicts


def test_trailing_spaces_in_a_list_mean_nothing_beside_a_padded_column(run):
    soda = "checks for t:\n- missing_count(c) = 2: {missing values: ['ab ']}"
    arguments = {"validValues": ["ab "], "pattern": "a"}
    rule = {"metric": "invalidValues", "arguments": arguments, "mustBe": 0}

    assert statuses(run(soda)) == ["pass"]
    assert statuses(run(contract({"name": "c", "quality": [rule]}))) == ["pass", "pass"]
    assert statuses(run(manifest("accepted_values", {"column_name": "c", "values": ["ab "]}))) == [
        "pass"
    ]


def test_a_set_that_dbt_casts_to_text_keeps_its_spaces(run):
    test = "expect_column_values_to_be_in_set", {"column_name": "c", "value_set": ["ab "]}

    assert "compiled SQL" in run(manifest(*test, package="dbt_expectations"))[0]["message"]


def test_quotes_tell_columns_apart_that_differ_in_letter_case(run):
    names = ("Twin", '"Twin"', "TWIN")
    soda = "checks for t:" + "".join(f"\n- duplicate_count({name}) = 0" for name in names)
    dbt = manifest("unique", *({"column_name": name} for name in names))

    assert statuses(run(soda)) == statuses(run(dbt)) == ["pass", "alarm", "pass"]


@pytest.mark.parametrize("name", ["Twin", "twin"])
def test_a_suite_or_contract_cannot_tell_such_columns_apart(name, run):
    present, unique = run(contract({"name": name, "unique": True}))
    link = {"name": "v", "relationships": [{"to": f"t.{name}"}]}
    results = [
        unique,
        run(contract(link))[-1],
        *in_both_versions(run, "values_to_be_null", column=name),
    ]

    assert present["status"] == "pass"
    assert statuses(results) == ["error"] * 4
    assert all("could be Twin or twin" in each["message"] for each in results)


@pytest.mark.parametrize(
    ("kind", "bounds", "verdicts"),
    [
        ("values", {"min_value": "2026-01-01T10:00:00"}, ["pass", "alarm"]),
        ("values", {"min_value": "2026-01-01T00:00:00"}, ["pass", "pass"]),
        ("values", {"max_value": "2026-03-01 10:00:00", "strict_max": True}, ["alarm", "pass"]),
        ("values", {"max_value": "2026-03-01T00:00:00+02:00"}, ["error", "alarm"]),
        ("min", {"min_value": "2026-01-01T10:00:00"}, ["alarm", "alarm"]),
        ("min", {"min_value": "2026-01-01T00:00:00"}, ["alarm", "pass"]),
        ("max", {"max_value": "2026-03-01T10:00:00", "strict_max": True}, ["pass", "pass"]),
    ],
)
def test_a_bound_with_a_time_on_a_date(kind, bounds, verdicts, run):
    assert (
        statuses(in_both_versions(run, f"{kind}_to_be_between", column="d", **bounds)) == verdicts
    )


def test_json_is_an_object_only_by_its_physical_type(run):
    column = {"name": "j", "logicalType": "object"}

    assert statuses(run(contract(column))) == ["pass", "alarm"]
    assert statuses(run(contract(column | {"physicalType": "jsonb"}))) == ["pass", "pass"]


def test_nothing_that_is_declared_inside_a_column_is_dropped(run):
    fields = [{"name": "a", "logicalType": "integer"}, {"name": "b", "properties": [{"name": "c"}]}]
    results = run(
        contract(
            {"name": "j", "properties": fields, "map": {"key": {"logicalType": "string"}}},
            {"name": "tags", "items": {"logicalType": "integer"}},
            {"name": "v", "items": {"description": "Nothing to check."}},
        )
    )

    errors = [each["rule"] for each in results if each["status"] == "error"]
    assert errors == ["j.a", "j.b", "j.b.c", "j[key]", "tags[]"]


def test_a_listed_time_of_day_is_an_error_and_no_guess(run):
    listed = ["2026-01-01 12:00:00", "2026-03-01"]

    results = in_both_versions(run, "values_to_be_in_set", column="d", value_set=listed)

    assert statuses(results) == ["error", "error"]
