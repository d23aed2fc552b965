"""Results as JUnit XML, which CI systems show as tests."""

import json
import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from checks.base.grouping import grouped
from checks.judge.results import Result, Status

# XML 1.0 cannot hold these, even escaped.
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_junit(results: Sequence[Result]) -> str:
    """A suite for each table, and a test for each rule. It fails only if the exit code says so."""
    root = Element("testsuites", _counts(results), name="weir")
    for table, own in grouped(results, lambda result: result.table).items():
        suite = SubElement(root, "testsuite", _counts(own), name=table)
        for result in own:
            case = SubElement(suite, "testcase", classname=table, name=result.rule)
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
