"""Keeping alarms back for a time. Nothing here bears on a gate."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from alerts.locking import locked
from alerts.models import Entry, Silence
from projects.audit import audit
from projects.models import Project

LONGEST = timedelta(days=366)


class InForce:
    """A project's ACKs and silences at one moment, read once."""

    def __init__(
        self, project: Project, now: datetime, scopes: Collection[str] | None = None
    ) -> None:
        """Given scopes, it knows of no others."""
        rows = project.silences.in_force(now).order_by("ends_at")
        rows = rows if scopes is None else rows.filter(subject__in=scopes)
        self._longest = {(silence.subject, silence.is_ack): silence for silence in rows}

    def over(self, scopes: Sequence[str]) -> Silence | None:
        """The one that lasts longest. An ACK counts only for the first, which is the subject."""
        keys = [(scopes[0], True), *((scope, False) for scope in scopes)]
        found = [self._longest[key] for key in keys if key in self._longest]
        return max(found, key=lambda silence: silence.ends_at, default=None)

    def is_acked(self, subject: str) -> bool:
        return (subject, True) in self._longest

    def drop_ack(self, subject: str) -> bool:
        """Whether the subject had one. It stays as it is in the store."""
        return self._longest.pop((subject, True), None) is not None


def add(silence: Silence, now: datetime) -> None:
    if silence.ends_at <= max(silence.starts_at, now):
        raise ValidationError({"ends_at": _("The end must be after the start, and yet to come.")})
    if silence.ends_at > now + LONGEST:
        raise ValidationError({"ends_at": _("The end must be within a year.")})
    silence.starts_at = max(silence.starts_at, now)
    silence.save()
    times = {"starts_at": silence.starts_at.isoformat(), "ends_at": silence.ends_at.isoformat()}
    _log(gettext_noop("silenced"), silence, silence.author, reason=silence.reason, **times)


def end(silence: Silence, author: str, now: datetime) -> None:
    """End it early. The re-checks that it put off are due at once."""
    if silence.ends_at <= now:
        raise ValidationError(_("It has ended already."))
    with locked(silence.project):
        has_begun = silence.starts_at <= now
        silence.starts_at, silence.ends_at = min(silence.starts_at, now), now
        silence.save()
        if silence.is_ack:
            _log(gettext_noop("ended the ACK of"), silence, author)
        else:
            _log(gettext_noop("ended the silence of"), silence, author)
        for incident in silence.project.incidents.open() if has_begun else []:
            if silence.subject in ([incident.subject] if silence.is_ack else incident.scopes):
                text = _("Ended the {silence} early.").format(silence=silence)
                incident.timeline.create(at=now, kind=Entry.Kind.NOTE, author=author, text=text)
                if silence.is_ack or incident.escalate_at:
                    incident.await_ack(now)
                incident.recheck_at = incident.recheck_at and now
                incident.save(update_fields=["recheck_at", "escalate_at"])


def acks(project: Project, subjects: Collection[str], now: datetime) -> QuerySet[Silence]:
    return project.silences.in_force(now).filter(subject__in=subjects, is_ack=True)


def _log(action: str, silence: Silence, author: str, **details: str) -> None:
    audit.note(action, silence.project, silence.covers, f"silence:{silence.pk}", author, **details)


def reason_to_withhold(silence: Silence) -> str:
    reason = _("Acknowledged by {author}.") if silence.is_ack else _("Silenced by {author}.")
    return reason.format(author=silence.author)
