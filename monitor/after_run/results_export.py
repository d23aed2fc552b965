"""Appending a run's results to a results table, and trying again when that fails."""

from datetime import datetime, timedelta
from functools import partial

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from checks.base.numbers import exact
from checks.judge import results
from checks.rules.model import DataObject
from checks.run import result_rows
from checks.run.results_table import append_results
from monitor.jobs.warehouse import Reader
from monitor.models import Result, ResultsExport, Run
from monitor.sources.sources import require_writable
from projects.audit import audit
from projects.jobs.jobs import State

# The waits double, so the last try comes a little over four hours after the first.
MAX_TRIES = 10
_FIRST_WAIT = timedelta(seconds=30)


def execute(export: ResultsExport, reader: Reader) -> None:
    require_writable(reader.project, export.source)
    reader.allow_writing()
    source = reader.source(export.source)
    reader.call(partial(append_results, source, export.table, rows_of(export.run)))
    export.finish(timezone.now(), problem="")


def fail(export: ResultsExport, problem: str) -> None:
    failures, now = export.failures + 1, timezone.now()
    if failures < MAX_TRIES:
        export.defer(now + _FIRST_WAIT * 2 ** (failures - 1), failures=failures, problem=problem)
    else:
        export.finish(now, failures=failures, problem=problem, unfinished_starts=0)


def retry(run: Run, now: datetime) -> None:
    """Try a failed export now, as often again as at first."""
    failed = ResultsExport.objects.filter(run=run).exclude(problem="").exclude(state=State.RUNNING)
    if not failed.update(
        state=State.QUEUED, due_at=now, dispatch_at=now, finished_at=None, failures=0
    ):
        raise ValidationError(_("This run has no failed export."))
    action = gettext_noop("retried the export of the results of")
    audit.note(action, run.project, run.object, f"run:{run.pk}", run=run.pk)


def rows_of(run: Run) -> list[result_rows.Cells]:
    """From what was stored, so that a later edit of the object or a rule changes nothing."""
    if not (stored := list(run.results.defer("details", "segments"))):
        return []
    rules = {row.name: row.rule_spec for row in stored}
    scanned = DataObject.model_validate({**stored[-1].object_spec, "rules": list(rules.values())})
    started, finished = run.started_at or run.created_at, run.finished_at or run.created_at
    described = result_rows.Run(str(run.pk), run.object.name, started, finished)
    return result_rows.result_rows(described, scanned, [_outcome(row, scanned) for row in stored])


def _outcome(row: Result, scanned: DataObject) -> results.Result:
    same = "message at partition value rows passed_rows null_rows dimension columns"
    return results.Result(
        table=scanned.label,
        rule=row.name,
        strong=row.is_strong,
        status=results.Status(row.status),
        percent=exact(row.percent),
        failing_rows_sql=row.failing_rows_sql or None,
        **{name: getattr(row, name) for name in same.split()},
    )
