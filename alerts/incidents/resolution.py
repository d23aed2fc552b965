"""The end of an incident, which is also the end of its ACK."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from alerts.delivery import outbox
from alerts.delivery.notices import Notice
from alerts.delivery.outbox import Notification
from alerts.delivery.routes import Directory, Route
from alerts.incidents import silences
from alerts.incidents.policies import Hours
from alerts.models import Entry, Incident
from projects.people.accounts import public_url


@dataclass(frozen=True)
class Resolution:
    incident: Incident
    content: str
    result_path: str
    kind: Literal["recovery", "dismissal"] = "recovery"


def close(incident: Incident, reason: str, now: datetime) -> None:
    """Alarms that have not gone out are dropped, as no recovery will follow them."""
    _end([(incident, reason)], now)
    outbox.withhold(outbox.unsent_alarms([incident]), reason, now)


def resolve(
    resolutions: Sequence[Resolution], directory: Directory, now: datetime
) -> list[Notification]:
    """The notices to queue, for the routes that got an alarm or are about to."""
    if not resolutions:
        return []
    _end([(each.incident, each.content) for each in resolutions], now)
    alarms = outbox.alarms_not_lost(*(each.incident for each in resolutions)).order_by("pk")
    fields = "items__incident route channel recipient user fallbacks stored_hours".split()
    latest: dict[int, dict[str, list[Any]]] = {}
    for incident_id, route, *rest in alarms.values_list(*fields):
        latest.setdefault(incident_id, {})[route] = rest
    members = {user.pk: user for user in directory.people.values()}
    notifications = []
    for each in resolutions:
        notice, own_hours = _notice(each, directory, now), each.incident.policy.hours
        for channel, recipient, user, fallbacks, hours in latest.get(each.incident.pk, {}).values():
            if user is None or user in members:
                route = Route(
                    directory.channels[channel], recipient, members.get(user), fallbacks=fallbacks
                )
                hours = own_hours or (hours and Hours.model_validate(hours))
                notifications.append(Notification(route, notice, each.incident, hours))
    return notifications


def _notice(resolution: Resolution, directory: Directory, now: datetime) -> Notice:
    incident = resolution.incident
    return Notice(
        kind=resolution.kind,
        name=incident.name,
        target=incident.target,
        source=incident.source,
        content=resolution.content,
        subject_url=public_url(incident.subject_path),
        result_url=public_url(resolution.result_path),
        owners=incident.subject_owners,
        event_time=now.astimezone(directory.project.zone),
    )


def _end(reasons: Sequence[tuple[Incident, str]], now: datetime) -> None:
    incidents = [incident for incident, _reason in reasons]
    ended = Incident.objects.filter(pk__in=[each.pk for each in incidents])
    ended.update(resolved_at=now, recheck_at=None, is_down=False)
    subjects = [each.subject for each in incidents]
    silences.acks(incidents[0].project, subjects, now).update(ends_at=now)
    Entry.objects.bulk_create(
        Entry(incident=incident, at=now, kind=Entry.Kind.RESOLVED, text=reason)
        for incident, reason in reasons
    )
