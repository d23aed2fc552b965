"""The end of an incident, which is also the end of its ACK."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from alerts.channels.kinds import TRACKING_KINDS
from alerts.delivery import outbox, tracking
from alerts.delivery.notices import Kind, Notice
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
    """Alarms that have not gone out are dropped, and only channels that track it are notified."""
    _end([(incident, reason)], now)
    outbox.withhold(outbox.unsent_alarms([incident]), reason, now)
    notice = notice_of(incident, "dismissal", reason, incident.get_absolute_url(), now)
    outbox.queue(tracking.follow_ups({incident: notice}, Directory(incident.project)), now)


def resolve(
    resolutions: Sequence[Resolution], directory: Directory, now: datetime
) -> list[Notification]:
    """The notices to queue, for the routes that got an alarm or are about to."""
    if not resolutions:
        return []
    _end([(each.incident, each.content) for each in resolutions], now)
    notices = {}
    for each in resolutions:
        each.incident.project = directory.project
        notices[each.incident] = notice_of(
            each.incident, each.kind, each.content, each.result_path, now
        )
    alarms = outbox.alarms_not_lost(*notices).exclude(channel__kind__in=TRACKING_KINDS)
    fields = "items__incident route channel recipient user fallbacks stored_hours".split()
    latest: dict[int, dict[str, list[Any]]] = {}
    for incident_id, route, *rest in alarms.order_by("pk").values_list(*fields):
        latest.setdefault(incident_id, {})[route] = rest
    members = {user.pk: user for user in directory.people.values()}
    notifications = tracking.follow_ups(notices, directory)
    for incident, notice in notices.items():
        for channel, recipient, user, fallbacks, hours in latest.get(incident.pk, {}).values():
            if user is None or user in members:
                route = Route(
                    directory.channels[channel], recipient, members.get(user), fallbacks=fallbacks
                )
                hours = incident.policy.hours or (hours and Hours.model_validate(hours))
                notifications.append(Notification(route, notice, incident, hours))
    return notifications


def notice_of(
    incident: Incident, kind: Kind, content: str, result_path: str, now: datetime
) -> Notice:
    return Notice(
        kind=kind,
        name=incident.name,
        target=incident.target,
        source=incident.source,
        content=content,
        subject_url=public_url(incident.subject_path),
        result_url=public_url(result_path),
        owners=incident.subject_owners,
        event_time=now.astimezone(incident.project.zone),
    )


def _end(reasons: Sequence[tuple[Incident, str]], now: datetime) -> None:
    incidents = [incident for incident, _reason in reasons]
    ended = Incident.objects.filter(pk__in=[each.pk for each in incidents])
    ended.update(resolved_at=now, recheck_at=None, escalate_at=None, is_down=False)
    subjects = [each.subject for each in incidents]
    silences.acks(incidents[0].project, subjects, now).update(ends_at=now)
    tracking.drop_held_alarms(incidents, now)
    Entry.objects.bulk_create(
        Entry(incident=incident, at=now, kind=Entry.Kind.RESOLVED, text=reason)
        for incident, reason in reasons
    )
