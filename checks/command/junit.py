"""Results as JUnit XML, which CI systems show as tests."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from checks.base.grouping import grouped
from checks.judge.results import Result, Status

# XML 1.0 cannot hold these, even escaped.
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_junit(results: Sequence[Result], problem: str = "") -> str:
    """A suite for each table, and a test for each rule. It fails only if the exit code says so.

    `problem` is what kept the command from checking everything. It is a test of its own.
    """
    results = [*results, *([_stopped_by(problem)] if problem else [])]
    root = Element("testsuites", _counts(results), name="weir")
    for table, own in grouped(results, lambda result: result.table).items():
        suite = SubElement(root, "testsuite", _counts(own), name=table)
        seen: Counter[str] = Counter()
        for result in own:
            # Two objects on one table can share a rule's name, and CI would show one of the two.
            seen[result.rule] += 1
            name = f"{result.rule} ({times})" if (times := seen[result.rule]) > 1 else result.rule
            case = SubElement(suite, "testcase", classname=table, name=name)
            if outcome := _outcome(result):
                weak = "" if result.strong else " (weak)"
                message = f"{result.status}{weak}: {result.message}"
                SubElement(case, outcome, message=message).text = _facts(result)
            else:
                SubElement(case, "system-out").text = result.message
    indent(root)
    written = tostring(root, "unicode")
    escaped = _NOT_XML.sub(lambda found: json.dumps(found[0])[1:-1], written)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{escaped}\n'


def _stopped_by(problem: str) -> Result:
    return Result(
        table="weir",
        rule="weir check",
        strong=True,
        dimension="",
        columns=[],
        status=Status.ERROR,
        message=problem,
    )


def _outcome(result: Result) -> str | None:
    """JUnit has no warnings. What neither passes nor blocks is skipped, and says why."""
    if result.status is Status.PASS:
        return None
    if not (result.strong and result.status.fails):
        return "skipped"
    return "error" if result.status is Status.ERROR else "failure"


def _counts(results: Sequence[Result]) -> dict[str, str]:
    outcomes = list(map(_outcome, results))
    names = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    return {"tests": str(len(results))} | {key: str(outcomes.count(names[key])) for key in names}


def _facts(result: Result) -> str:
    query = result.failing_rows_sql if result.value else None
    lines = [result.partition, result.message, query and f"Failing rows: {query}"]
    return "\n".join(filter(None, lines))
