"""The examples in docs/contributing.md work as they are written."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

from checks.engines import ENGINES
from checks.engines.sources import Address, Source
from checks.tables.session import Session
from checks.templates import TEMPLATES
from tests.support.rules import duplicates, metric, nulls, outliers

PAGE = (Path(__file__).parents[1] / "docs/contributing.md").read_text()


def load(class_name, monkeypatch):
    (code,) = (
        each for each in re.findall(r"```python\n(.*?)```", PAGE, re.S) if class_name in each
    )
    module = ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
    exec(code, vars(module))
    return module


@pytest.mark.engines("duckdb")
def test_the_toy_engine_measures_and_compares(warehouse, monkeypatch):
    load("class Toy(", monkeypatch)
    monkeypatch.setitem(ENGINES, "toy", "example:Toy")
    rows = [[1, "a", "2026-01-29"], [2, "b1", "2026-01-31"], [2, None, "2026-01-31"]]
    warehouse.create({"id": "integer", "code": "text", "day": "date"}, rows)
    toy = Source(Address.parse(warehouse.url.replace("duckdb:", "toy:")))
    rules = [
        nulls("code"),
        duplicates("id"),
        outliers("code", forbidden_regex=r"\d"),
        metric("sum", "id"),
        {"template": "continuity", "column": "day"},
        {
            "template": "dataset_match",
            "against": {"source": "copy", "table": "t", "filter": "id > 1"},
        },
    ]

    with Session({"default": toy, "copy": toy}) as session:
        assert warehouse.values(*rules, session=session) == [1, 1, 1, 5, 1, 1]


@pytest.mark.engines("duckdb")
def test_the_template_counts_its_rows(warehouse, monkeypatch):
    load("class Negative(", monkeypatch)
    monkeypatch.setitem(TEMPLATES, "negative", "example:Negative")
    warehouse.create({"n": "integer"}, [-1, 0, 5, None])

    result = warehouse.one({"template": "negative", "column": "n"})

    assert (result.value, result.columns) == (1, ["n"])
    assert warehouse.failing_rows(result) == [(-1,)]
