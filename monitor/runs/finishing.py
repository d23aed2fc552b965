"""All that follows the measuring of a run."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from alerts.incidents import incidents
from checks.rules.actions import AfterRun
from monitor.after_run import reports
from monitor.alerting import findings
from monitor.backfills import backfills
from monitor.gates import gates
from monitor.models import ResultsExport, Run
from monitor.objects import inspection, one_time
from monitor.runs import recording, watermarks
from monitor.runs.recording import Measured
from monitor.runs.retries import Retry
from monitor.scores import scoring
from monitor.watches import alerting
from projects.jobs.jobs import limit_stall


def finish_run(
    run: Run, measured: Sequence[Measured], now: datetime, retry: Retry | None = None
) -> None:
    """Store the results and act on them, in one transaction.

    Nothing happens if the run was cancelled or has passed to another worker. With `retry`, the
    run goes back in the queue for the rules that have no result yet.
    """
    # These are made before the transaction, in which SQLite keeps other writers waiting.
    statements, rows = recording.as_rows(run, measured)
    found = list(zip(measured, rows, strict=True))
    drafts = {
        row.rule_id: findings.draft(each.rule, row, each.check, each.outcome.source_down)
        for each, row in found
        if not run.is_trial
    }

    with transaction.atomic():
        limit_stall()
        if not recording.end_attempt(run, measured, statements, now, retry):
            return
        counted = recording.store(run, found, now)
        active = [row for _each, row, is_suspended in counted if not is_suspended]

        # The gate comes before the alerts, which say what a failure blocks.
        blocks = gates.settle(run.instance_id, now) if run.instance_id else {}
        news = [
            findings.completed(drafts[row.rule_id], row, blocks.get(row.rule_id)) for row in active
        ]
        news = alerting.take_over(run, counted, news, now)
        incidents.report(run.project, news, now, quietly=run.range_id is not None)

        if run.range_id and run.is_done:
            backfills.advance(run.range_id, now)
        watermarks.advance((each.rule, each.check, each.outcome) for each, _row, _ in counted)

        inspection.follow_run(run.object, [each.outcome for each in measured], now)

        if run.is_done and not run.is_trial:
            actions = AfterRun.model_validate(run.object.definition.get("after_run", {}))
            if table := actions.results_table:
                target = {"source": table.source or run.object.source, "table": table.table}
                ResultsExport.enqueue(now, queue="checks", run=run, **target)
            # A re-check has only the rules that failed, and a backfill sends its own summary.
            if run.trigger != Run.Trigger.RECHECK:
                if actions.report and not run.range_id:
                    reports.send_if_due(run, actions.report, now)
                one_time.note_end(run.object, now)
            reports.log_results(run)

        # Last, as it locks the project's score of the day, which all its runs share.
        if active:
            scoring.add(run.object, active, now.astimezone(run.project.zone).date())
