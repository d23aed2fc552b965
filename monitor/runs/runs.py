"""Starting a run by hand, and cancelling."""

from collections.abc import Sequence
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from checks.tables.rename import Rename
from monitor.backfills import backfills
from monitor.gates import gates
from monitor.models import MonitoredObject, Rule, Run
from monitor.rules.rules import checks_of
from monitor.runs.queueing import queue_run, read_date, runnable
from projects.audit import audit
from projects.models import User


def start_run(
    monitored: MonitoredObject,
    rules: Sequence[Rule] | None,
    now: datetime,
    *,
    date: str = "",
    is_trial: bool = False,
    user: User | None = None,
    rename: Rename | None = None,
) -> Run:
    """Queue these rules, or all that are not suspended. With no date, the last complete period."""
    rules = runnable(monitored, rules, is_trial=is_trial)
    trigger = Run.Trigger.TRIAL if is_trial else Run.Trigger.MANUAL
    at = read_date(date, checks_of(monitored, rules), now)
    date = at.isoformat() if at else ""
    run = queue_run(rules, trigger, now, started_by=user, date=date, rename=rename)
    if user:
        action = (
            gettext_noop("started a trial of") if is_trial else gettext_noop("started a run of")
        )
        audit.note(action, run.project, monitored, f"run:{run.pk}", run=run.pk, date=date or None)
    return run


@transaction.atomic
def cancel_run(run: Run, now: datetime) -> None:
    """The run stores no more results, and its worker stops the query within a second."""
    if not Run.cancel_all(now, pk=run.pk):
        raise ValidationError(_("The run has ended already."))
    run.refresh_from_db()
    audit.note(
        gettext_noop("cancelled a run of"), run.project, run.object, f"run:{run.pk}", run=run.pk
    )
    if run.instance_id:
        gates.settle(run.instance_id, now, run)
    if run.range_id:
        backfills.advance(run.range_id, now)
