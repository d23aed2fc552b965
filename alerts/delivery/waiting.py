"""Putting a message off: within its provider's rate limits, and in a digest where it can."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Q

from alerts.delivery import outbox
from alerts.models import Channel, Delivery, Item
from projects.jobs.jobs import State

# Every chat channel has room to name this many.
_NOTICES_PER_DIGEST = 10


def next_slot(delivery: Delivery, now: datetime) -> datetime:
    """When the provider takes another message. Those that are on their way count as sent now."""
    channel = delivery.channel
    if not (limits := channel.transport_class.rate_limits):
        return now
    sending = channel.deliveries.filter(state=State.RUNNING).exclude(pk=delivery.pk).count()
    times = [*map(datetime.fromisoformat, channel.attempt_times), *[now] * sending]
    slots = [
        times[-most] + timedelta(seconds=seconds) for most, seconds in limits if len(times) >= most
    ]
    return max([now, *slots])


def count_attempt(channel: Channel, now: datetime) -> None:
    """Call it when the attempt ends, as the provider may have seen it as late as that."""
    if limits := channel.transport_class.rate_limits:
        channel.attempt_times = [*channel.attempt_times, now.isoformat()][-max(limits)[0] :]
        channel.save(update_fields=["attempt_times"])


def hold_backlog(channel: Channel, slot: datetime, now: datetime) -> None:
    """Put off, in one statement, what else is due and is too long to join a digest."""
    due = channel.deliveries.filter(state=State.QUEUED, due_at__lte=now)
    if channel.transport_class.groups:
        sized = due.annotate(size=Count("items", filter=Q(items__withheld="")))
        due = sized.filter(size__gte=_NOTICES_PER_DIGEST)
    due.update(due_at=slot, dispatch_at=slot)


def put_off(delivery: Delivery, until: datetime, now: datetime, **fields: Any) -> bool:
    """Hand the claimed delivery back, or merge it into an older one that waits as long."""
    items = list(delivery.items.filter(withheld=""))
    if not (digest := _digest_for(delivery, items, until, now)):
        return delivery.defer(until, **fields)
    delivery.items.update(delivery=digest)
    delivery.delete()
    return True


def _digest_for(
    delivery: Delivery, items: Sequence[Item], until: datetime, now: datetime
) -> Delivery | None:
    kind = delivery.channel.transport_class
    if not (kind.groups and items) or items[0].kind == "test" or delivery.attempts:
        return None
    older = delivery.channel.deliveries.filter(
        state=State.QUEUED, due_at__gt=now, route=delivery.route, pk__lt=delivery.pk
    )
    digest = older.filter(items__kind=items[0].kind).order_by("-pk").first()
    if digest is None or digest.attempts or digest.due_at > until:
        return None
    is_alike = (digest.hours, digest.user_id) == (delivery.hours, delivery.user_id)
    size = digest.items.filter(withheld="").count() + len(items)
    # An SMS costs money and a mailbox has room, so a digest to a person has no limit.
    has_room = kind.reaches is not None or size <= _NOTICES_PER_DIGEST
    overtakes = any(each.pk >= digest.pk for each in outbox.earlier_unsent(delivery, items))
    return digest if is_alike and has_room and not overtakes else None
