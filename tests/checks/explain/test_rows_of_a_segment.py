from functools import partial

from checks.explain.failing_rows import failing_rows
from checks.explain.segments import Named
from tests.support.insights import read

LONG = "é" * 250


def test_a_segment_has_exactly_the_rows_that_explain_counts_under_it(warehouse):
    kinds = ["app", "APP", "it's \\", LONG, None]
    rows = [(number, kind, None, "2026-01-31") for number, kind in enumerate(kinds)]
    warehouse.create({"id": "integer", "kind": "text", "email": "text", "dt": "text"}, rows)

    for number, value in enumerate([*kinds[:3], LONG[:200] + "…", None]):
        fetch = partial(failing_rows, segment=Named(column="kind", value=value))
        found = read(warehouse, {"template": "nulls", "columns": ["email"]}, fetch)
        assert [row[0] for row in found.rows] == [str(number)]
