"""Storing messages. They commit with the change that caused them, and are sent afterwards."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db.models import F, Q, QuerySet
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from alerts.delivery.notices import Notice
from alerts.delivery.routes import Directory, Route, merged
from alerts.incidents.findings import Event
from alerts.incidents.policies import Hours
from alerts.locking import locked
from alerts.models import Delivery, Incident, Item
from projects.audit import audit
from projects.jobs.jobs import DISPATCH_AGAIN_AFTER, State, done_at
from projects.models import Project
from projects.people.accounts import public_url
from projects.store import bulk

# So that a slow receiver cannot take all of the queue's threads.
SENDERS_PER_CHANNEL = 3


@dataclass(frozen=True)
class Notification:
    """One notice for one route. A delivery carries one or more."""

    route: Route
    notice: Notice
    incident: Incident | None = None
    hours: Hours | None = None
    is_forced: bool = False

    @property
    def is_wanted(self) -> bool:
        return self.notice.kind != "notice" or self.route.channel.transport_class.takes_notices

    def due_at(self, now: datetime) -> datetime:
        return self.hours.next_open(now) if self.hours else now


def announce(project: Project, event: Event, now: datetime) -> None:
    """Call it in the transaction that records the event, so that it is queued exactly once.

    The event's words must be in the project's language.
    """
    notice = Notice(
        kind=event.kind,
        name=event.name,
        target=event.target,
        content=event.content,
        content_with_rows=event.content_with_rows,
        subject_url=public_url(event.path),
        result_url=public_url(event.path),
        owners=list(event.owners),
        event_time=now.astimezone(project.zone),
    )
    with locked(project):
        directory, audiences = Directory(project), event.audiences
        if audiences and event.can_be_silenced:
            silences = project.silences.in_force(now).filter(is_ack=False)
            silenced = set(silences.values_list("subject", flat=True))
            if not (audiences := [each for each in audiences if silenced.isdisjoint(each.scopes)]):
                return
        routes = directory.routes(event.channels, event.recipients, event.emails)
        notifications = [Notification(route, notice, is_forced=True) for route in routes] + [
            Notification(route, notice, hours=each.hours, is_forced=True)
            for each in audiences
            for route in directory.routes(each.channels, each.recipients)
        ]
        by_route: dict[str, list[Notification]] = {}
        for notification in sorted(notifications, key=lambda each: each.due_at(now)):
            by_route.setdefault(notification.route.key, []).append(notification)
        earliest = [
            replace(same[0], route=merged([each.route for each in same]))
            for same in by_route.values()
        ]
        queue(earliest, now)


def queue(notifications: Sequence[Notification], now: datetime) -> list[Delivery]:
    """Those of one kind, route and time share a delivery, if their channel groups them."""
    if not (notifications := [each for each in notifications if each.is_wanted]):
        return []
    _supersede_older(notifications, now)
    groups: dict[Hashable, list[Notification]] = {}
    for position, notification in enumerate(notifications):
        key = notification.route.key, notification.notice.kind, notification.due_at(now)
        is_grouped = notification.route.channel.transport_class.groups
        groups.setdefault(key if is_grouped else position, []).append(notification)
    deliveries = [_delivery(each, now) for each in groups.values()]
    bulk.save(deliveries)
    pairs = zip(deliveries, groups.values(), strict=True)
    bulk.save([_item(delivery, each) for delivery, group in pairs for each in group])
    dispatched: Counter[int] = Counter()
    for delivery in deliveries:
        # A sender goes on to its channel's next message, so the rest need no dispatch.
        is_wanted = dispatched[delivery.channel_id] < SENDERS_PER_CHANNEL
        if is_wanted and delivery.status == Delivery.Status.QUEUED:
            dispatched[delivery.channel_id] += 1
            delivery.dispatch()
    return deliveries


def send_again(delivery: Delivery, now: datetime) -> Delivery:
    """One that waits for a retry goes now. Any other is copied, and no ACK stops it."""
    channel = delivery.channel
    with locked(channel.project):
        delivery.refresh_from_db()
        action, subject = gettext_noop("sent a message again to"), f"channel:{channel.pk}"
        audit.note(action, channel.project, channel, subject, delivery=delivery.pk)
        if delivery.status == Delivery.Status.RETRYING:
            hurry(Delivery.objects.filter(pk=delivery.pk), now)
            delivery.dispatch()
            return delivery
        if not delivery.is_done:
            raise ValidationError(gettext_lazy("The message has not been sent yet."))
        if not delivery.can_be_sent_again:
            problem = gettext_lazy("The message has no address. {problem}")
            raise ValidationError(format_lazy(problem, problem=delivery.problem))
        is_stale = Q(kind="alarm", incident__resolved_at__isnull=False)
        if channel.tracks_incidents and delivery.items.filter(is_stale).exists():
            raise ValidationError(
                gettext_lazy("The incident is resolved, and this alarm would open it again there.")
            )
        kept = ("channel", "recipient", "user", "route", "fallbacks")
        same = {name: getattr(delivery, name) for name in kept}
        copy = Delivery.enqueue(now, queue=delivery.queue, **same)
        Item.objects.bulk_create(
            Item(delivery=copy, is_forced=True, **values)
            for values in delivery.items.values("incident_id", "subject", "kind", "notice")
        )
        return copy


def unsent_alarms(incidents: Iterable[Incident]) -> QuerySet[Item]:
    waiting = Item.objects.filter(incident__in=incidents, delivery__finished_at=None)
    return waiting.filter(kind="alarm", is_forced=False, withheld="")


def carrying_alarm(*incidents: Incident) -> QuerySet[Delivery]:
    """The messages that hold an alarm of theirs, whatever has come of them."""
    return Delivery.objects.filter(
        items__incident__in=incidents, items__kind="alarm", items__withheld=""
    )


def alarms_not_lost(*incidents: Incident) -> QuerySet[Delivery]:
    """Of those, the ones that were sent or are yet to be."""
    lost = [Delivery.Status.FAILED, Delivery.Status.WITHHELD]
    return carrying_alarm(*incidents).exclude(status__in=lost)


def earlier_unsent(delivery: Delivery, items: Sequence[Item]) -> list[Delivery]:
    """Unsent messages of the same subjects, which a recovery or a new alarm must not overtake."""
    subjects = {item.subject for item in items if item.subject}
    # One that was withheld while it was on its way may still arrive.
    older = Item.objects.filter(Q(withheld="") | Q(delivery__state=State.RUNNING))
    if any(item.kind == "ack" for item in items):  # It is for the alarms that have gone out.
        older = older.exclude(delivery__status=Delivery.Status.HELD, delivery__state=State.QUEUED)
    unsent = _unsent_about(subjects, older, delivery.channel.project_id)
    return [each for each in unsent if each.route == delivery.route and each.pk < delivery.pk]


def _unsent_about(subjects: set[str], items: QuerySet[Item], project_id: int) -> list[Delivery]:
    """Oldest first. Given more to match or to sort by, SQLite reads every message ever sent."""
    unsent = items.filter(subject__in=subjects, delivery__finished_at=None).order_by()
    found = unsent.select_related("delivery").annotate(project=F("delivery__channel__project"))
    in_order = sorted(found, key=lambda each: each.pk)
    return [each.delivery for each in in_order if each.project == project_id]


def held_alarms(incidents: Iterable[Incident]) -> QuerySet[Item]:
    return unsent_alarms(incidents).filter(delivery__status=Delivery.Status.HELD)


def withhold(items: Iterable[Item], reason: str, now: datetime) -> None:
    """Leave these out of their messages, and end the messages that have nothing else."""
    if not (items := list(items)):
        return
    Item.objects.filter(pk__in=[item.pk for item in items]).update(withheld=reason)
    touched = Delivery.objects.filter(pk__in={item.delivery_id for item in items})
    emptied = touched.filter(state=State.QUEUED).exclude(items__withheld="")
    emptied.update(**done_at(now), status=Delivery.Status.WITHHELD, problem=reason)


def hurry(deliveries: QuerySet[Delivery], now: datetime) -> None:
    """Cut short the wait of those that are to be tried again."""
    waiting = deliveries.filter(state=State.QUEUED, status=Delivery.Status.RETRYING)
    waiting.filter(due_at__gt=now).update(due_at=now, dispatch_at=now)


def _supersede_older(notifications: Sequence[Notification], now: datetime) -> None:
    """A receiver that was away gets an incident's latest alarm, not every one that it missed."""
    about = [(each, each.incident) for each in notifications if each.incident]
    alarms = {(each.route.key, to.pk) for each, to in about if each.notice.kind == "alarm"}
    older = unsent_alarms({incident for _each, incident in about}).select_related("delivery")
    replaced = [item for item in older if (item.delivery.route, item.incident_id) in alarms]
    withhold(replaced, _("A later alarm took its place."), now)
    subjects = {incident.subject for _each, incident in about}
    routes = {each.route.key for each, _incident in about}
    retrying = Item.objects.filter(delivery__status=Delivery.Status.RETRYING)
    unsent = _unsent_about(subjects, retrying, notifications[0].route.channel.project_id)
    hurry(Delivery.objects.filter(pk__in={e.pk for e in unsent if e.route in routes}), now)


def _delivery(notifications: Sequence[Notification], now: datetime) -> Delivery:
    route, due_at = merged([each.route for each in notifications]), notifications[0].due_at(now)
    # Where their hours differ, a retry is better early than late.
    hours = notifications[0].hours if len({each.hours for each in notifications}) == 1 else None
    delivery = Delivery(
        queue="deliveries",
        channel=route.channel,
        recipient=route.recipient,
        user=route.user,
        route=route.key,
        fallbacks=list(route.fallbacks),
        stored_hours=hours and hours.model_dump(mode="json"),
        created_at=now,
        due_at=due_at,
        dispatch_at=now + DISPATCH_AGAIN_AFTER,
    )
    if route.problem:
        delivery.state, delivery.dispatch_at, delivery.finished_at = State.DONE, None, now
        delivery.status, delivery.problem = Delivery.Status.WITHHELD, route.problem
    elif due_at > now:
        delivery.status, delivery.dispatch_at = Delivery.Status.HELD, due_at
    return delivery


def _item(delivery: Delivery, notification: Notification) -> Item:
    return Item(
        delivery=delivery,
        incident=notification.incident,
        subject=notification.incident.subject if notification.incident else "",
        kind=notification.notice.kind,
        notice=notification.notice.model_dump(mode="json"),
        is_forced=notification.is_forced,
        withheld=notification.route.problem,
    )
