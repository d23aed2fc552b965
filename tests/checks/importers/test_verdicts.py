"""Other tools' files get the verdicts which `python -m drills.peers` recorded from those tools."""

import json
from collections import Counter

import psycopg
import pytest

from tests.support.imports import (
    SAMPLES,
    by_name,
    differences,
    in_order,
    results_of,
    sample_results,
)
from weir.cli import main

MANIFEST = SAMPLES / "manifest.json"


@pytest.fixture(scope="module")
def url(postgres):
    """It has the collation that the verdicts were recorded with, in which é is a letter."""
    url = postgres.new_database("TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'")
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute((SAMPLES / "shop.sql").read_bytes())
        connection.execute(f"""
            CREATE SCHEMA marts;
            CREATE VIEW marts.sales AS SELECT * FROM orders;
            CREATE VIEW marts.refunds AS SELECT * FROM returns;
            ALTER DATABASE "{connection.info.dbname}" SET search_path = shop
        """)
    return url


def recorded(tool):
    return json.loads((SAMPLES / f"verdicts/{tool}.json").read_text())


def test_a_manifest_gets_dbts_verdicts_in_its_own_order(url):
    results = results_of(MANIFEST, url)

    assert differences(recorded("dbt"), by_name(results)) == []
    nodes = json.loads(MANIFEST.read_text())["nodes"].values()
    tests = [node["name"] for node in nodes if node["name"] in recorded("dbt")]
    assert [result["rule"] for result in results[: len(tests)]] == tests


@pytest.mark.parametrize("tool", ["soda3-postgres", "gx", "gx018", "datacontract"])
def test_each_check_gets_its_tools_verdict_on_dirty_and_empty_tables(tool, url, tmp_path):
    theirs = recorded(tool)

    assert differences(theirs, in_order(theirs, sample_results(tool, url, tmp_path))) == []
    assert min(Counter(theirs.values())[verdict] for verdict in ("pass", "fail")) > 30


@pytest.mark.parametrize(
    ("mean", "status"), [(4.268421052631578, "pass"), (4.268421052631574, "alarm")]
)
def test_a_mean_that_a_profiler_wrote_down_in_floats_is_met(mean, status, url, tmp_path):
    bounds = {"column": "weight", "min_value": mean, "max_value": mean}
    suite = {"expectations": [{"type": "expect_column_mean_to_be_between", "kwargs": bounds}]}
    (file := tmp_path / "suite.json").write_text(json.dumps(suite))

    assert [each["status"] for each in results_of(file, url, "--table", "orders")] == [status]


@pytest.mark.parametrize(
    "arguments",
    [["manifest.json"], ["soda.yml"], ["suite-1.json", "--table", "orders"], ["contract.yaml"]],
)
def test_a_converted_file_gives_the_same_verdicts(arguments, url, tmp_path, capsys):
    file, *options = arguments
    assert main(["convert", str(SAMPLES / file), *options]) == 0
    (tmp_path / "rules.yaml").write_text(capsys.readouterr().out)

    def verdicts(*arguments):
        results = results_of(arguments[0], url, *arguments[1:])
        return sorted((each["table"], each["rule"], each["status"]) for each in results)

    assert verdicts(tmp_path / "rules.yaml") == verdicts(SAMPLES / file, *options)
