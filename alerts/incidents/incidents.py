"""How the rest of Weir says that something fails, has recovered, or is no longer watched."""

# The rest of Weir takes the names that it needs from here.
# mypy: implicit-reexport
# ruff: noqa: F401
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from django.utils.translation import gettext as _

from alerts.delivery import outbox
from alerts.delivery.outbox import announce
from alerts.incidents import failures, rechecks, resolution
from alerts.incidents.escalations import await_acks, change_escalations
from alerts.incidents.findings import Audience, Block, Event, Finding, Source
from alerts.incidents.outages import Outages
from alerts.incidents.policies import Hours
from alerts.incidents.updates import IncidentUpdates
from alerts.locking import locked
from alerts.models import Failure, Incident, Severity
from projects.models import Project
from projects.web.languages import use_language


def report(
    project: Project, findings: Sequence[Finding], now: datetime, *, quietly: bool = False
) -> None:
    """Call it in the transaction that stores the results, so that both commit or neither.

    `quietly` sends no alarm, for a caller that announces a summary. The next run still alerts.
    """
    if findings:
        with locked(project):
            updates = IncidentUpdates(project, findings, now, quietly=quietly)
            _apply(updates, findings)
            updates.commit()


def report_runs(
    project: Project, runs: Sequence[Sequence[Finding]], now: datetime, *, quietly: bool
) -> None:
    """As `report` for each run in turn, with one statement for all the runs that change nothing."""
    if not (scopes := {scope for run in runs for each in run for scope in each.scopes}):
        return
    with locked(project):
        incidents = project.incidents.open().filter(subject__in=scopes)
        watched = set(incidents.values_list("subject", flat=True))
        for findings in _joined(runs) if quietly else runs:
            watched |= {(each.down or each).subject for each in findings if each.fails}
            if any(not watched.isdisjoint(each.scopes) for each in findings):
                report(project, findings, now, quietly=quietly)


def _joined(runs: Iterable[Sequence[Finding]]) -> Iterator[list[Finding]]:
    """Runs that send no alarm can be one report, until a subject begins or ceases to fail."""
    together: list[Finding] = []
    fails: dict[str, bool] = {}
    for findings in runs:
        if any(fails.get(each.subject, each.fails) != each.fails for each in findings):
            yield together
            together, fails = [], {}
        together += findings
        fails |= {each.subject: each.fails for each in findings}
    yield together


def forget(subjects: Iterable[str], now: datetime) -> None:
    """End the failures of things that are no longer watched. Nobody is notified."""
    failing = Failure.objects.filter(subject__in=list(subjects), ended_at=None)
    for incident in Incident.objects.filter(pk__in=failing.values("incident")):
        with locked(incident.project):
            own = failing.filter(incident=incident)
            own.update(ended_at=now, ending=Failure.Ending.DISMISSED)
            if not incident.failing.exists():
                resolution.close(incident, _("What failed was changed, suspended or deleted."), now)


def change_hours(project: Project, hours: Mapping[str, Hours | None], now: datetime) -> None:
    """By subject. What was held for the former hours is checked again, and sent within these."""
    for incident in project.incidents.open().filter(subject__in=list(hours)):
        with locked(project):
            incident.refresh_from_db()
            policy = incident.policy.model_copy(update={"hours": hours[incident.subject]})
            incident.stored_policy = policy.model_dump(mode="json")
            if incident.recheck_at:
                incident.recheck_at = min(incident.recheck_at, now + policy.interval)
            incident.save()
            held = list(outbox.held_alarms([incident]).select_related("delivery"))
            outbox.withhold(held, _("Its alert hours were changed."), now)
            for route in {item.delivery.route for item in held}:
                rechecks.make_up_for(incident, route, now)


def failing_dates(subjects: Iterable[str]) -> dict[str, list[str]]:
    """By subject, the business times that still fail: the newest, as many as a re-check takes."""
    failing = Failure.objects.filter(subject__in=list(subjects), ended_at=None)
    found: dict[str, list[str]] = {}
    for subject, date in failing.order_by("-date").values_list("subject", "date").distinct():
        found.setdefault(subject, []).append(date)
    return {subject: dates[: rechecks.PARTITIONS_PER_ROUND] for subject, dates in found.items()}


def change_strength(subjects: Iterable[str], *, is_strong: bool) -> None:
    Incident.objects.open().filter(subject__in=list(subjects)).update(is_strong=is_strong)


def waive(project: Project, subjects: Iterable[str], block: Block) -> None:
    """These subjects' failures hold the task back no longer."""
    with use_language(project.language):
        failing = Failure.objects.filter(subject__in=list(subjects), blocked=str(block))
        failing.update(is_blocking=False)


def _apply(updates: IncidentUpdates, findings: Sequence[Finding]) -> None:
    outages = Outages(updates)
    down = [finding for finding in findings if finding.down]
    # A route is notified of an outage once, so the rule whose hours begin first must come first.
    down.sort(key=lambda finding: finding.policy.next_open(updates.now))
    for finding in [*down, *(finding for finding in findings if not finding.down)]:
        # A re-check that ends after its failure was dismissed must not bring it back.
        if finding.is_recheck and not any(updates.find(each, finding) for each in finding.scopes):
            continue
        if finding.down:
            outages.note_down(finding, finding.down)
            continue
        for source in finding.sources:
            outages.note_reached(finding, source)
        (failures.note_failure if finding.fails else failures.note_pass)(updates, finding)
