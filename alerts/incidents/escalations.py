"""Alerting a second list of channels when nobody acknowledges an incident in time.

An alarm starts the incident's wait, and an ACK ends it.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from alerts.delivery import outbox
from alerts.delivery.notices import Facts, Notice
from alerts.delivery.outbox import Notification
from alerts.delivery.routes import Directory
from alerts.incidents import resolution, silences
from alerts.incidents.policies import Escalation
from alerts.locking import locked
from alerts.models import Entry, Incident
from projects.audit import audit
from projects.jobs.jobs import ticked
from projects.models import Project

_FIELDS = ["stored_escalation", "escalate_at", "escalated_at"]


@receiver(ticked)
def escalate_due(now: datetime, **signal: Any) -> None:
    due = Incident.objects.open().filter(escalate_at__lte=now)
    for project in Project.objects.filter(pk__in=due.values("project")):
        with locked(project):
            in_force, directory = silences.InForce(project, now), Directory(project)
            notifications = []
            for incident in due.filter(project=project).order_by("pk"):
                escalation, incident.escalate_at = incident.escalation, None
                if escalation and not in_force.is_acked(incident.subject):
                    if silence := in_force.over(incident.scopes):
                        incident.await_ack(silence.ends_at)
                    elif (opens := escalation.next_open(now)) > now:
                        incident.escalate_at = opens
                    else:
                        notifications += _escalate(incident, escalation, directory, now)
                incident.save(update_fields=_FIELDS)
            outbox.queue(notifications, now)


def await_acks(project: Project, subjects: Iterable[str], now: datetime) -> None:
    """For subjects whose failures were reported quietly, and have now been alerted on together."""
    with locked(project):
        escalating = project.incidents.open().filter(stored_escalation__isnull=False)
        for incident in escalating.filter(subject__in=list(subjects)):
            incident.await_ack(now)
            incident.save(update_fields=_FIELDS)


def change_escalations(
    project: Project, changes: Mapping[str, Escalation | None], now: datetime
) -> None:
    """By subject. An incident that has alerted waits anew if its time or its hours are new."""
    for incident in project.incidents.open().filter(subject__in=list(changes)):
        with locked(project):
            incident.refresh_from_db()
            old, new = incident.escalation, changes[incident.subject]
            incident.escalation = new
            if not (old and new and (old.minutes, old.hours) == (new.minutes, new.hours)):
                was_waiting, incident.escalate_at = incident.escalate_at, None
                if was_waiting or (incident.alerted_at and not old):
                    incident.await_ack(now)
            incident.save(update_fields=_FIELDS)


def rename_channel(project: Project, old: str, new: str | None) -> None:
    """Call it under the project's lock. A channel that is deleted has no new name."""
    for incident in project.incidents.open().filter(stored_escalation__isnull=False):
        if (escalation := incident.escalation) and old in escalation.channels:
            incident.escalation = escalation.with_renamed(old, new)
            incident.save(update_fields=_FIELDS)


def _escalate(
    incident: Incident, escalation: Escalation, directory: Directory, now: datetime
) -> list[Notification]:
    incident.escalated_at = now
    routes, notice = directory.escalation_routes(escalation), _notice(incident, escalation, now)
    reached = ", ".join(str(route) for route in routes if not route.problem) or _("nobody")
    text = _("To {routes}.").format(routes=reached)
    incident.timeline.create(at=now, kind=Entry.Kind.ESCALATED, text=text)
    subject = f"incident:{incident.pk}"
    audit.note(gettext_noop("escalated"), incident.project, incident, subject, to=reached)
    return [Notification(route, notice, incident, escalation.hours) for route in routes]


def _notice(incident: Incident, escalation: Escalation, now: datetime) -> Notice:
    """Of the failure that matters most now, which need not be the one that was alerted on."""
    failure = incident.failing.order_by("-is_blocking", "-date", "-id")[0]
    reason = _("Nobody has acknowledged this in {minutes} min.").format(minutes=escalation.minutes)
    summary = incident.summary if incident.is_outage else failure.summary
    content = f"{reason} {summary} {failure.consequence}"
    notice = resolution.notice_of(incident, "alarm", content, failure.result_path, now)
    alarm = incident.items.filter(kind="alarm", notice__result_url=notice.result_url).last()
    if alarm is None:
        facts = Facts(
            partition=failure.partition, value=summary, alarms_when="", blocked=failure.blocked
        )
        return notice.model_copy(update={"facts": facts})
    first = Notice.model_validate(alarm.notice)
    with_rows = first.content_with_rows and f"{reason} {first.content_with_rows}"
    return notice.model_copy(update={"facts": first.facts, "content_with_rows": with_rows})
