"""A run's results as flat rows, one per rule, for a results table or a log."""

import hashlib
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from checks.base.columns import Kind
from checks.base.numbers import plain
from checks.judge.results import Result
from checks.judge.scores import Score, Scores, scores
from checks.rules.model import DataObject, Rule

# Made from the run, the object and the rule, so that a retried export adds only what is not there.
KEY = "row_id"

_TEXT, _INTEGER, _FLOAT = Kind.TEXT, Kind.INTEGER, Kind.FLOAT
COLUMNS = {
    KEY: _TEXT,
    "run_id": _TEXT,
    "scan": _TEXT,
    "source": _TEXT,
    "table_name": _TEXT,
    "configuration": _TEXT,
    "labels": _TEXT,
    "started_at": Kind.TIMESTAMP,
    "finished_at": Kind.TIMESTAMP,
    "business_time": Kind.TIMESTAMP,
    "scope": _TEXT,
    "rows_scanned": _INTEGER,
    "run_status": _TEXT,
    "run_score": _FLOAT,
    "dimension_scores": _TEXT,
    "column_scores": _TEXT,
    "rule_name": _TEXT,
    "rule_description": _TEXT,
    "rule_labels": _TEXT,
    "rule_template": _TEXT,
    "rule_columns": _TEXT,
    "rule_dimension": _TEXT,
    "rule_strength": _TEXT,
    "rule_alarm": _TEXT,
    "rule_parameters": _TEXT,
    "rule_status": _TEXT,
    "rule_message": _TEXT,
    "rule_value": _FLOAT,
    "rule_percent": _FLOAT,
    "rows_evaluated": _INTEGER,
    "rows_passed": _INTEGER,
    "rows_null": _INTEGER,
    "failing_rows_sql": _TEXT,
}

_LARGEST = sys.float_info.max

Cells = dict[str, Any]


@dataclass(frozen=True)
class Run:
    id: str
    # What the object is called, where it has no `name` of its own.
    scan: str
    started_at: datetime
    finished_at: datetime


def result_rows(run: Run, scanned: DataObject, results: Sequence[Result]) -> list[Cells]:
    """Rows with exactly the `COLUMNS`. Maps are JSON text, and the run's times are in UTC.

    `scanned` is the object as it was run. Details stay out, since they hold rows' contents.
    """
    rules = {check.rule.name: check.rule for check in scanned.checks()}
    shared = _run_cells(run, scanned, scores(results))
    counts = [each.rows for each in results if rules[each.rule].template.judges_table_rows]
    shared["rows_scanned"] = max((rows for rows in counts if rows is not None), default=None)
    rows = [shared | _rule_cells(rules[each.rule]) | _result_cells(each) for each in results]
    for row in rows:
        identity = [row[name] for name in ("run_id", "scan", "source", "table_name", "rule_name")]
        row[KEY] = hashlib.sha256(json.dumps(identity).encode()).hexdigest()
    return [{name: row[name] for name in COLUMNS} for row in rows]


def _run_cells(run: Run, scanned: DataObject, found: Scores) -> Cells:
    settings = scanned.model_dump(mode="json", exclude_defaults=True, exclude={"rules", "labels"})
    return {
        "run_id": run.id,
        "scan": scanned.name or run.scan,
        "source": scanned.source,
        "table_name": scanned.label,
        "configuration": _json(settings),
        "labels": _json(scanned.labels),
        "started_at": run.started_at.astimezone(UTC).replace(tzinfo=None),
        "finished_at": run.finished_at.astimezone(UTC).replace(tzinfo=None),
        "run_status": found.overall.status.value,
        "run_score": found.overall.percent,
        "dimension_scores": _json(found.dimensions),
        "column_scores": _json(found.columns),
    }


def _rule_cells(rule: Rule) -> Cells:
    parameters = rule.template.model_dump(mode="json", exclude_defaults=True, exclude={"template"})
    keys = {"filter": rule.filter, "warn": rule.warn, "group_by": rule.group_by}
    return {
        "rule_name": rule.name,
        "rule_description": rule.description,
        "rule_labels": _json(rule.labels),
        "rule_template": rule.template.template,
        "rule_alarm": rule.alarm_text or None,
        "rule_parameters": _json(parameters | {key: own for key, own in keys.items() if own}),
    }


def _result_cells(result: Result) -> Cells:
    value, percent = plain(result.value), plain(result.percent)
    return {
        "business_time": result.at,
        "scope": result.partition or None,
        "rule_columns": ", ".join(result.columns) or None,
        "rule_dimension": result.dimension,
        "rule_strength": "strong" if result.strong else "weak",
        "rule_status": result.status.value,
        "rule_message": result.message,
        "rule_value": None if value is None else float(max(min(value, _LARGEST), -_LARGEST)),
        "rule_percent": None if percent is None else float(percent),
        "rows_evaluated": result.rows,
        "rows_passed": result.passed_rows,
        "rows_null": result.null_rows,
        "failing_rows_sql": result.failing_rows_sql,
    }


def _json(cell: object) -> str:
    return json.dumps(cell, ensure_ascii=False, default=Score.as_json)


_MAPS = ("labels", "dimension_scores", "column_scores", "rule_labels")
_OF_THE_RUN = ("run_id", "scan", "source", "table_name", "labels", "started_at", "finished_at")
_TOTALS = ("rows_scanned", "run_status", "run_score", "dimension_scores", "column_scores")
# SQL and listed values can be long, and say nothing that an alert would match.
_LEFT_OUT = (KEY, "configuration", "rule_parameters", "failing_rows_sql")


def log_lines(rows: Sequence[Cells]) -> list[str]:
    """One line for each of a run's `result_rows`, then one for the run."""
    lines = [
        _line("rule", row, [name for name in row if name not in _TOTALS + _LEFT_OUT])
        for row in rows
    ]
    return lines + [_line("run", row, _OF_THE_RUN + _TOTALS) for row in rows[:1]]


def _line(event: str, row: Cells, names: Sequence[str]) -> str:
    fields = {name: json.loads(row[name]) if name in _MAPS else row[name] for name in names}
    for name in ("started_at", "finished_at"):
        fields[name] = fields[name].replace(tzinfo=UTC)
    return json.dumps({"event": event, **fields}, allow_nan=False, default=datetime.isoformat)
