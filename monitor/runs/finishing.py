"""All that follows the measuring of a run."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from itertools import takewhile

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
from monitor.runs.recording import Attempt
from monitor.scores import scoring
from monitor.watches import alerting
from projects.jobs.jobs import limit_stall


def finish_runs(attempts: Sequence[Attempt], now: datetime) -> int:
    """Store the results and act on them, in one transaction. Returns how many runs it stored.

    The runs are of one project, and of one backfill or none. A run that was cancelled or has
    passed to another worker is not stored, nor are those after it, which may rest on its results.
    """
    project, backfill_id = attempts[0].run.project, attempts[0].run.range_id
    # These are made before the transaction, in which SQLite keeps other writers waiting.
    records = [recording.record_of(attempt) for attempt in attempts]
    drafts = {
        each: findings.draft(each.rule, row, each.check, each.outcome.source_down)
        for record in records
        for each, row in record.found
        if not record.run.is_trial
    }

    with transaction.atomic():
        limit_stall()
        if not (records := list(takewhile(partial(recording.end_attempt, now=now), records))):
            return 0
        news, scored = [], []
        for record, counted in zip(records, recording.store(records, now), strict=True):
            run = record.run
            active = {each: row for each, row, is_suspended in counted if not is_suspended}
            scored += [(run.object, row) for row in active.values()]
            # The gate comes before the alerts, which say what a failure blocks.
            blocks = gates.settle(run.instance_id, now, run) if run.instance_id else {}
            found = [
                findings.completed(drafts[each], row, blocks.get(row.rule_id))
                for each, row in active.items()
            ]
            news.append(alerting.take_over(run, counted, found, now))
            watermarks.advance((each.rule, each.check, each.outcome) for each, _row, _ in counted)
        incidents.report_runs(project, news, now, quietly=backfill_id is not None)

        done = [record.run for record in records if record.run.is_done]
        if backfill_id and done:
            backfills.advance(backfill_id, now)

        outcomes = [(r.run.object, [each.outcome for each, _row in r.found]) for r in records]
        inspection.follow_runs(outcomes, now)
        _act_after([run for run in done if not run.is_trial], now)

        # Last, as it locks the project's score of the day, which all its runs share.
        scoring.add(scored, now.astimezone(project.zone).date())
    return len(records)


def _act_after(runs: Sequence[Run], now: datetime) -> None:
    # A re-check has only the rules that failed, and a backfill sends its own summary.
    whole = [run for run in runs if run.trigger != Run.Trigger.RECHECK]
    for run in runs:
        actions = AfterRun.model_validate(run.object.definition.get("after_run", {}))
        if table := actions.results_table:
            target = {"source": table.source or run.object.source, "table": table.table}
            ResultsExport.enqueue(now, queue="checks", run=run, **target)
        if actions.report and run in whole and not run.range_id:
            reports.send_if_due(run, actions.report, now)
        reports.log_results(run)
    one_time.note_ends([run.object for run in whole], now)
