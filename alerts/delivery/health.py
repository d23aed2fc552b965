"""Noticing that a channel keeps failing, and notifying the project's admins."""

from datetime import datetime, timedelta
from typing import cast

from django.conf import settings
from django.db.models import F, Q
from django.utils.translation import gettext as _

from alerts.channels.errors import DeliveryError
from alerts.delivery import outbox
from alerts.incidents import rechecks
from alerts.incidents.findings import Event
from alerts.models import Channel, Delivery, Incident, Item

FAILING_AFTER = timedelta(minutes=5)
_REPORT_EVERY = timedelta(days=1)
_FIELDS = ["troubled_since", "problem", "is_failing", "reported_at", "paused_until"]


def note_success(channel: Channel, now: datetime) -> None:
    """What waits for another attempt gets it now, and alarms that were lost are made up for."""
    if channel.troubled_since:
        _make_up_for_losses(channel, channel.troubled_since, now)
        channel.troubled_since, channel.problem, channel.is_failing = None, "", False
        channel.save(update_fields=_FIELDS)
        # On a channel to people, the trouble may be one person's and still there.
        outbox.hurry(channel.deliveries.filter(recipient=""), now)


def note_failure(channel: Channel, error: DeliveryError, now: datetime, *, is_lost: bool) -> None:
    channel.troubled_since, channel.problem = channel.troubled_since or now, str(error)
    channel.is_failing |= is_lost or now - channel.troubled_since >= FAILING_AFTER
    if error.retry_after:
        channel.paused_until = now + error.retry_after
    is_due = channel.reported_at is None or now - channel.reported_at >= _REPORT_EVERY
    if channel.is_failing and is_due and settings.EMAIL_HOST:
        channel.reported_at = now
        _report(channel, now)
    channel.save(update_fields=_FIELDS)


def _make_up_for_losses(channel: Channel, since: datetime, now: datetime) -> None:
    """An address that was refused outright would only be refused again."""
    timed_out = Q(finished_at__gte=F("created_at") + Delivery.GIVE_UP_AFTER)
    failed = channel.deliveries.filter(status=Delivery.Status.FAILED, finished_at__gte=since)
    lost = Item.objects.filter(
        delivery__in=failed.filter(timed_out | Q(recipient="")),
        kind="alarm",
        withheld="",
        incident__isnull=False,
        incident__resolved_at=None,
    )
    for item in lost.select_related("incident", "delivery"):
        rechecks.make_up_for(cast(Incident, item.incident), item.delivery.route, now)


def _report(channel: Channel, now: datetime) -> None:
    project = channel.project
    admins = project.admins() or project.people().filter(is_superuser=True)
    event = Event(
        kind="notice",
        name=_("alerts are not arriving"),
        target=str(channel),
        content=_("The channel {channel} keeps failing. {problem}").format(
            channel=channel, problem=channel.problem
        ),
        path=channel.get_absolute_url(),
        recipients=[user.username for user in admins],
    )
    outbox.announce(project, event, now)
