"""Delivering at least once: claim, send outside any transaction, then record how it went."""

import logging
import time
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from django.utils.http import int_to_base36
from django.utils.translation import gettext as _

from alerts.channels.errors import DeliveryError
from alerts.channels.kinds.base import Transport
from alerts.delivery import admission, fallbacks, health, links, related_alarms, waiting
from alerts.delivery.notices import Message, Notice, TrackedIncident, one_line
from alerts.delivery.outbox import SENDERS_PER_CHANNEL
from alerts.locking import locked
from alerts.models import Channel, Delivery, Incident, Item
from projects.jobs.jobs import State
from projects.people.accounts import public_url
from projects.store.encryption import WrongKeyError
from projects.store.references import SecretReferenceError
from projects.web.languages import use_language

logger = logging.getLogger(__name__)

_WAIT_MINUTES = (0.25, 1, 5, 15, 30, 60, 120, 240)
_ANSWER_LENGTH = 300
# Then a sender dispatches the next message and leaves, so that a worker can stop.
_TURN_SECONDS = 2


def deliver(delivery_id: int) -> None:
    """Send what is due on this delivery's channel, oldest first, unless others are at it."""
    channel = Channel.objects.select_related("project").filter(deliveries=delivery_id).first()
    turn_ends = time.monotonic() + _TURN_SECONDS
    while channel and (upcoming := _next(channel, timezone.now())):
        if time.monotonic() > turn_ends:
            upcoming.dispatch()
            return
        with locked(channel.project):
            attempt = _take(channel, timezone.now())
        if attempt:
            _send(*attempt)


def _next(channel: Channel, now: datetime) -> Delivery | None:
    """None also if the channel has all the senders that it may: one, while it is in trouble."""
    rows = Delivery.objects.filter(channel=channel).order_by("due_at", "pk")
    leases = list(rows.filter(state=State.RUNNING).only("due_at", "queue"))
    if sum(each.due_at > now for each in leases) >= (
        1 if channel.troubled_since else SENDERS_PER_CHANNEL
    ):
        return None
    if leases and leases[0].due_at <= now:
        return leases[0]
    return rows.filter(state=State.QUEUED, due_at__lte=now).only("queue").first()


def _take(channel: Channel, now: datetime) -> tuple[Delivery, list[Item], Transport] | None:
    upcoming = _next(channel, now)
    delivery = upcoming and Delivery.claim(upcoming.pk, now)
    if not delivery:
        return None
    # It is read anew for each message, as its settings and its health change.
    delivery.channel.project = channel.project
    channel.troubled_since = delivery.channel.troubled_since
    if not (items := admission.admit(delivery, now)):
        return None
    try:
        transport = delivery.channel.transport()
    except (WrongKeyError, SecretReferenceError) as error:
        _record(delivery, items, DeliveryError(str(error)), "", now)
        return None
    is_test = items[0].kind == "test"
    if admission.is_over_limit(delivery, transport.messages_per_day, now, is_test=is_test):
        return None
    return delivery, items, transport


def _send(delivery: Delivery, items: list[Item], transport: Transport) -> None:
    message, error = _message(delivery, items), None
    with delivery.holding():
        try:
            answer = transport.send(message)
        except DeliveryError as refusal:
            answer, error = refusal.answer, refusal
        except Exception as fault:
            logger.exception("Could not send %s", delivery)
            problem = _("Weir failed while sending ({fault}).").format(fault=type(fault).__name__)
            answer, error = "", DeliveryError(problem)
    ack_key = message.ack_url.rstrip("/").rpartition("/")[2]
    for secret in filter(None, [*transport.secrets(), ack_key]):
        answer = answer.replace(secret, "***")
    with locked(delivery.channel.project):
        _record(delivery, items, error, answer, timezone.now())


def _message(delivery: Delivery, items: list[Item]) -> Message:
    project = delivery.channel.project
    can_be_acked = any(item.incident and item.kind == "alarm" for item in items)
    notices = [Notice.model_validate(item.notice) for item in items]
    if project.row_contents_in_alerts:
        notices = [each.with_rows() for each in notices]
    with use_language(project.language):
        arranged = related_alarms.folded(project, items, notices)
    return Message(
        id=str(delivery.message_id),
        project=project.name,
        notices=arranged,
        recipient=delivery.recipient,
        inbox_url=public_url(project.url_of("incidents")),
        ack_url=links.ack_url(delivery) if can_be_acked else "",
        code=int_to_base36(delivery.pk),
        incident=_tracked(items[0]) if delivery.channel.tracks_incidents else None,
    )


def _tracked(item: Item) -> TrackedIncident | None:
    incident = Incident.objects.as_of(timezone.now()).filter(items=item).first()
    if incident is None:
        return None
    return TrackedIncident(
        id=incident.pk,
        key=f"weir-{incident.pk}-{int(incident.opened_at.timestamp())}",
        url=public_url(incident.get_absolute_url()),
        priority=incident.priority_name,
    )


def _record(
    delivery: Delivery, items: list[Item], error: DeliveryError | None, answer: str, now: datetime
) -> None:
    problem, channel = str(error or ""), Channel.objects.filter(pk=delivery.channel_id).first()
    if channel is None:  # It was deleted meanwhile, with its messages.
        return
    waiting.count_attempt(channel, now)
    entry = {
        "at": now.isoformat(),
        "channel": channel.name,
        "problem": problem,
        "answer": one_line(answer[:_ANSWER_LENGTH]),
    }
    log = {"attempts": [*delivery.attempts, entry], "problem": problem}
    is_test = items[0].kind == "test"
    if error is None:
        is_held = delivery.finish(now, status=Delivery.Status.SENT, **log)
    elif not is_test and (retry := _retry(delivery, error, now)):
        retry_at, route = retry
        is_held = delivery.defer(retry_at, status=Delivery.Status.RETRYING, **route, **log)
    else:
        is_held = delivery.finish(now, status=Delivery.Status.FAILED, **log)
    if not is_held:
        return
    if error is None:
        # An ACK that came while it was on its way was too late.
        Item.objects.filter(pk__in=[item.pk for item in items]).update(withheld="")
        health.note_success(channel, now)
    else:
        health.note_failure(channel, error, now, is_lost=delivery.is_done and not is_test)


def _retry(
    delivery: Delivery, error: DeliveryError, now: datetime
) -> tuple[datetime, dict[str, Any]] | None:
    """When to try again, and the fields that change if it is through another channel."""
    earlier = delivery.attempts
    first = datetime.fromisoformat(earlier[0]["at"]) if earlier else now
    if now - first >= Delivery.GIVE_UP_AFTER:
        return None
    backoff = timedelta(minutes=_WAIT_MINUTES[min(len(earlier), len(_WAIT_MINUTES) - 1)])
    if other := fallbacks.next_channel(delivery, now):
        was_tried = any(each.get("channel") == other.name for each in earlier)
        route = fallbacks.moved(delivery, other, may_return=not error.is_permanent)
        return now + backoff * was_tried, route
    if error.is_permanent:
        return None
    if not error.retry_after:
        return now + backoff, {}
    # One that always asks for a second's wait would be called 86,400 times.
    is_stuck = len(earlier) >= len(_WAIT_MINUTES)
    return now + (max(error.retry_after, backoff) if is_stuck else error.retry_after), {}
