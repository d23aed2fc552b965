"""What people do with an incident: acknowledge, assign, check again, comment and dismiss."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop, pgettext

from alerts.delivery import outbox, tracking
from alerts.delivery.routes import Directory
from alerts.incidents import rechecks, resolution, silences
from alerts.locking import locked
from alerts.models import Delivery, Entry, Failure, Incident
from projects.audit import audit

LONGEST_ACK_MINUTES = 23 * 60 + 59


def acknowledge(incident: Incident, minutes: int, reason: str, author: str, now: datetime) -> None:
    """Silence its subject while the incident lasts, in place of any earlier ACK."""
    if not 1 <= minutes <= LONGEST_ACK_MINUTES:
        raise ValidationError({"minutes": _("An ACK lasts from 1 min to 23 h 59 min.")})
    until = now + timedelta(minutes=minutes)
    with _still_open(incident):
        silences.acks(incident.project, [incident.subject], now).update(ends_at=now)
        ack = incident.project.silences.create(
            subject=incident.subject,
            covers=str(incident),
            is_ack=True,
            starts_at=now,
            ends_at=until,
            reason=reason,
            author=author,
        )
        Incident.objects.filter(pk=incident.pk).update(escalate_at=None)
        queued = outbox.unsent_alarms([incident])
        if incident.policy.repeats:
            rechecks.schedule(incident, incident.failing, until)
        else:  # No re-check would make up for it.
            held = {"delivery__status": Delivery.Status.HELD, "delivery__due_at__gte": until}
            queued = queued.exclude(**held)
        outbox.withhold(queued, silences.reason_to_withhold(ack), now)
        time = f"{until.astimezone(incident.project.zone):%Y-%m-%d %H:%M %Z}"
        text = _("Until {time}: {reason}").format(time=time, reason=reason)
        incident.timeline.create(at=now, kind=Entry.Kind.ACKNOWLEDGED, author=author, text=text)
        content = f"{silences.reason_to_withhold(ack)} {text}"
        notice = resolution.notice_of(incident, "ack", content, incident.get_absolute_url(), now)
        outbox.queue(tracking.follow_ups({incident: notice}, Directory(incident.project)), now)
        _log(gettext_noop("acknowledged"), incident, author, minutes=minutes, reason=reason)


def end_ack(incident: Incident, author: str, now: datetime) -> None:
    if not (ack := silences.acks(incident.project, [incident.subject], now).first()):
        raise ValidationError(_("The incident is not acknowledged."))
    silences.end(ack, author, now)


def assign(incident: Incident, username: str, author: str, now: datetime) -> None:
    """To nobody, if the username is empty."""
    owner = incident.project.people().filter(username=username).first()
    if username and owner is None:
        problem = _("'{username}' is not a member of {project}.")
        problem = problem.format(username=username, project=incident.project)
        raise ValidationError({"owner": problem})
    with locked(incident.project):
        incident.owner = owner
        incident.save(update_fields=["owner"])
        text = pgettext("assigned", "To {owner}.").format(owner=owner or _("nobody"))
        incident.timeline.create(at=now, kind=Entry.Kind.ASSIGNED, author=author, text=text)
        action = gettext_noop("assigned") if owner else gettext_noop("unassigned")
        _log(action, incident, author, owner=username or None)


def check_now(incident: Incident, author: str, now: datetime) -> list[str]:
    """Run what fails again, on the same rows. Returns the pages of the runs that were started."""
    with _still_open(incident):
        _log(gettext_noop("checked again"), incident, author)
        return rechecks.start_now(incident, now)


def comment(incident: Incident, text: str, author: str, now: datetime) -> Entry:
    _log(gettext_noop("commented on"), incident, author, text=text)
    return incident.timeline.create(at=now, kind=Entry.Kind.COMMENT, author=author, text=text)


def dismiss(
    incident: Incident, failure_ids: Collection[int] | None, reason: str, author: str, now: datetime
) -> None:
    """Stop waiting for these failures to pass, or for all. Their results stay as they are."""
    with _still_open(incident):
        failing = incident.failing
        chosen = failing if failure_ids is None else failing.filter(pk__in=failure_ids)
        labels = list(chosen.values_list("label", flat=True))
        if not labels or (failure_ids and len(labels) < len(set(failure_ids))):
            raise ValidationError({"failures": gettext_lazy("Choose among those that still fail.")})
        chosen.update(ended_at=now, ending=Failure.Ending.DISMISSED)
        _log(gettext_noop("dismissed failures of"), incident, author, reason=reason)
        which = labels[0] if len(labels) == 1 else _("{count:,} failures").format(count=len(labels))
        text = f"{which}: {reason}"
        incident.timeline.create(at=now, kind=Entry.Kind.DISMISSED, author=author, text=text)
        if left := list(incident.failing):
            incident.summarise(left)
            incident.save(update_fields=["summary", "cause"])
            return
        content = _("Dismissed by {author}: {reason}").format(author=author, reason=reason)
        ending = resolution.Resolution(incident, content, incident.get_absolute_url(), "dismissal")
        outbox.queue(resolution.resolve([ending], Directory(incident.project), now), now)


def _log(action: str, incident: Incident, author: str, **details: object) -> None:
    audit.note(action, incident.project, incident, f"incident:{incident.pk}", author, **details)


@contextmanager
def _still_open(incident: Incident) -> Iterator[None]:
    with locked(incident.project):
        incident.refresh_from_db()
        if incident.resolved_at:
            problem = gettext_lazy("The incident of {incident} is resolved already.")
            raise ValidationError(format_lazy(problem, incident=incident))
        yield
