"""Whether a message that is due goes out now, later or never."""

from datetime import UTC, datetime, timedelta

from django.db.models import Q
from django.utils.translation import gettext as _

from alerts.delivery import fallbacks, outbox, related_alarms, tracking, waiting
from alerts.delivery.routes import to_member
from alerts.incidents import rechecks, silences
from alerts.incidents.policies import midnight
from alerts.models import Delivery, Incident, Item
from projects.jobs.jobs import State

_MOMENT = timedelta(seconds=1)


def admit(delivery: Delivery, now: datetime) -> list[Item]:
    """The items to send. With none, the claimed delivery has been put off or ended."""
    items = list(delivery.items.select_related("incident"))
    if _is_put_off(delivery, items, now):
        return []
    if problem := _follow_member(delivery):
        delivery.finish(now, status=Delivery.Status.WITHHELD, problem=problem)
        return []
    _withhold_unwanted(delivery, items, now)
    wanted = [item for item in items if not item.withheld]
    if not wanted:
        delivery.finish(now, status=Delivery.Status.WITHHELD, problem=items[0].withheld)
    return wanted


def is_over_limit(delivery: Delivery, cap: int | None, now: datetime, *, is_test: bool) -> bool:
    """If so, it has been put off until its provider, or its number's daily cap, allows it."""
    today = midnight(now, delivery.channel.project.zone)
    if cap and _sent_since(delivery, today, now) >= cap:
        problem = _("This number has had its {cap} messages for today.").format(cap=cap)
        if is_test:
            return delivery.finish(now, status=Delivery.Status.WITHHELD, problem=problem)
        tomorrow = (today + timedelta(days=1)).astimezone(UTC)
        held = {"status": Delivery.Status.HELD, "problem": problem}
        return waiting.put_off(delivery, tomorrow, now, **held)
    if (slot := waiting.next_slot(delivery, now)) <= now:
        return False
    waiting.hold_backlog(delivery.channel, slot, now)
    return waiting.put_off(delivery, slot, now)


def _sent_since(delivery: Delivery, start: datetime, now: datetime) -> int:
    """Messages on their way count, so that senders side by side cannot pass a cap together."""
    sent = Q(route=delivery.route, status=Delivery.Status.SENT, finished_at__gte=start)
    sending = Q(route=delivery.route, finished_at=None, state=State.RUNNING, due_at__gt=now)
    return Delivery.objects.filter(sent | sending).exclude(pk=delivery.pk).count()


def _follow_member(delivery: Delivery) -> str:
    """Address it to where its member is reached now, or say why they are not."""
    channel, field = delivery.channel, delivery.channel.transport_class.reaches
    if not (delivery.user and field):
        return ""
    member = channel.project.people().filter(pk=delivery.user.pk).first()
    route = to_member(channel, delivery.user.username, member, field)
    if route.recipient and route.recipient != delivery.recipient:
        delivery.update(recipient=route.recipient)
    return route.problem


def _is_put_off(delivery: Delivery, items: list[Item], now: datetime) -> bool:
    opens = delivery.hours.next_open(now) if delivery.hours else now
    if opens > now:
        return delivery.defer(opens, status=Delivery.Status.HELD)
    if (paused_until := delivery.channel.paused_until) and paused_until > now:
        if other := fallbacks.next_channel(delivery, now):
            return delivery.defer(now, **fallbacks.moved(delivery, other))
        return waiting.put_off(delivery, paused_until, now)
    for earlier in outbox.earlier_unsent(delivery, items)[:1]:
        is_waiting = earlier.state == State.QUEUED and earlier.due_at > now
        return waiting.put_off(delivery, earlier.due_at if is_waiting else now + _MOMENT, now)
    if until := related_alarms.wait_until(delivery, items, now):
        return waiting.put_off(delivery, until, now)
    return False


def _withhold_unwanted(delivery: Delivery, items: list[Item], now: datetime) -> None:
    scopes = {scope for item in items if item.incident for scope in item.incident.scopes}
    in_force = silences.InForce(delivery.channel.project, now, scopes)
    for item in items:
        if not (incident := item.incident) or item.is_forced or item.withheld:
            continue
        silence = None
        if item.kind != "alarm":
            if not _was_notified(delivery, incident):
                item.withheld = _("The alarm was never sent here.")
            elif item.kind == "ack" and not in_force.is_acked(incident.subject):
                item.withheld = _("The ACK has ended.")
        elif silence := in_force.over(incident.scopes):
            item.withheld = silences.reason_to_withhold(silence)
        if item.withheld:
            outbox.withhold([item], item.withheld, now)
        if silence and not silence.is_ack:
            rechecks.make_up_for(incident, delivery.route, silence.ends_at)


def _was_notified(recovery: Delivery, incident: Incident) -> bool:
    if recovery.channel.tracks_incidents:
        tried = {"delivery__channel": recovery.channel, "delivery__attempt__gt": 0}
        return tracking.alarms_out([incident]).filter(**tried).exists()
    same = Q(route=recovery.route)
    if recovery.user:  # Their address can have changed.
        same |= Q(user=recovery.user, channel=recovery.channel)
    return outbox.carrying_alarm(incident).filter(same, status=Delivery.Status.SENT).exists()
