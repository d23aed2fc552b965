"""The manual's examples are valid, and it leaves out no key, template or column."""

import re
from pathlib import Path
from textwrap import indent

import pytest
import yaml

from checks.engines.duckdb.dialect import DuckDBDialect
from checks.importers.reader import read_rules
from checks.judge.alarms import MEASURES
from checks.rules.model import DataObject, Rule
from checks.rules.saved import SavedTemplate
from checks.run.result_rows import COLUMNS
from checks.templates import TEMPLATES, template_classes

DOCS = Path(__file__).parents[2] / "docs"
PAGES = ["rules", "segments", "templates", "scans", "dataplex", "dynamic-thresholds"]


def page(name):
    return (DOCS / f"{name}.md").read_text()


@pytest.mark.parametrize("name", PAGES)
def test_every_example_can_be_read(name):
    examples = re.findall(r"```yaml\n(.*?)```", page(name), re.DOTALL)
    assert examples
    for example in examples:
        if example.startswith("name:"):
            template = SavedTemplate.model_validate(yaml.safe_load(example))
            assert template.filled({"column": "a"}, DuckDBDialect.sqlglot).name == "a at most 100"
            continue
        text = (
            f"objects:\n- table: t\n  rules:\n{indent(example, '  ')}"
            if example[0] == "-"
            else example
        )
        assert read_rules(text.encode(), name, table="t" if name == "dataplex" else None).checks()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("rules", [*DataObject.keys(), *Rule.keys(), *MEASURES]),
        (
            "templates",
            [*TEMPLATES, *(k for t in template_classes().values() for k in t.keys())],  # noqa: SIM118
        ),
        ("scans", COLUMNS),
    ],
)
def test_nothing_is_left_out(name, words):
    assert [word for word in words if not re.search(rf"`{word}`|\b{word}:", page(name))] == []
