"""Reporting a run that has ended: by email, and in the results log."""

import json
import logging
from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.utils.translation import gettext as _

from alerts.incidents import incidents
from checks.base.language import first_lines
from checks.judge.results import Status
from checks.rules.actions import Report
from checks.run.result_rows import log_lines
from monitor.after_run import results_export
from monitor.models import Result, Run
from monitor.scores.scoring import in_order
from projects.templatetags.ui import percentage
from projects.web.languages import translated

results_logger = logging.getLogger("weir.results")

_FAILURES_LISTED = 20


def log_results(run: Run) -> None:
    """Once the transaction has committed."""

    def write() -> None:
        for line in log_lines(results_export.rows_of(run)):
            results_logger.info({"project": run.project.name, **json.loads(line)})

    if results_logger.isEnabledFor(logging.INFO):
        transaction.on_commit(write, robust=True)


def send_if_due(run: Run, report: Report, now: datetime) -> None:
    rows = list(run.results.only("run", "status", "message", "rule_spec"))
    if report.is_due(row.status for row in rows):
        event = incidents.Event(
            kind="notice",
            name=_("quality report")
            if run.score is None
            else _("score {score}").format(score=percentage(run.score)),
            target=run.object.definition.get("name") or run.object.name,
            content="\n".join(_lines(run, report, rows)),
            path=run.get_absolute_url(),
            emails=report.to,
        )
        incidents.announce(run.project, event, now)


def _lines(run: Run, report: Report, rows: Sequence[Result]) -> list[str]:
    passed = sum(row.status == Status.PASS for row in rows)
    unjudged = sum(row.status == Status.LEARNING for row in rows)
    lines = [
        _("{passed:,} of {count:,} rules passed in run {run}.").format(
            passed=passed, count=len(rows) - unjudged, run=run.pk
        )
    ]
    if unjudged:
        lines[0] += " " + _("Still learning, and so not counted: {count:,}.").format(count=unjudged)
    if report.score_below is not None:
        lines[0] += " " + _("The target is {score:g}%.").format(score=report.score_below)
    dimensions, learning = run.scores["dimensions"], _("learning")
    lines += [
        f"{translated(name).capitalize()}: {percentage(dimensions[name]['score']) or learning}"
        for name in in_order(dimensions)
    ]
    failing = [f"{row}: {row.message}" for row in rows if row.fails]
    return [*lines, "", *first_lines(failing, _FAILURES_LISTED)] if failing else lines
