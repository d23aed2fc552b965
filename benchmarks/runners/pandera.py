"""pandera on Polars. It reads only the columns that the rules name, which is its fastest way."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import pandera.polars as pa
from pandera.errors import SchemaErrors

from benchmarks.runners.frames import column_of, read
from benchmarks.runners.protocol import Job, Values, serve


def prepare(job: Job) -> Callable[[], Values]:
    options: dict[str, dict[str, Any]] = defaultdict(lambda: {"nullable": True, "checks": []})
    # Each rule's name, by its column and what pandera calls its check.
    names = {}
    for rule in job.rules:
        column = options[column_of(rule)]
        match rule:
            case {"template": "nulls"}:
                column["nullable"], called = False, "not_nullable"
            case {"template": "duplicates"}:
                column["unique"], called = True, "field_uniqueness"
            case _:
                called = rule["name"]
                column["checks"].append(_check(rule))
        names[column_of(rule), called] = rule["name"]
    schema = pa.DataFrameSchema({name: pa.Column(**each) for name, each in options.items()})

    def run() -> Values:
        failed: Counter[tuple[str, str]] = Counter()
        try:
            schema.validate(read(job), lazy=True)
        except SchemaErrors as errors:
            for column, check, rows in (
                errors.failure_cases.group_by("column", "check").len().rows()
            ):
                failed[column, check] = rows
        return {name: failed[key] for key, name in names.items()}

    return run


def _check(rule: dict[str, Any]) -> Any:
    if "allowed" in rule:
        return pa.Check.isin(rule["allowed"], error=rule["name"])
    if "allowed_regex" in rule:
        return pa.Check.str_matches(rule["allowed_regex"], error=rule["name"])
    return pa.Check.in_range(rule["min"], rule["max"], error=rule["name"])


if __name__ == "__main__":
    serve(prepare)
