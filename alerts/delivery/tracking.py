"""Channels that keep their own record of an incident, and so must hear of its ACK and its end."""

from collections.abc import Collection, Mapping
from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from alerts.channels.kinds import TRACKING_KINDS
from alerts.delivery import outbox
from alerts.delivery.notices import Notice
from alerts.delivery.outbox import Notification
from alerts.delivery.routes import Directory, Route
from alerts.models import Delivery, Incident, Item


def alarms_out(incidents: Collection[Incident]) -> QuerySet[Item]:
    """Their alarms that may have arrived, or may yet. An attempt that got no answer counts."""
    is_waiting = Q(withheld="", delivery__finished_at=None)
    return _alarms(incidents).filter(is_waiting | Q(delivery__attempt__gt=0))


def follow_ups(notices: Mapping[Incident, Notice], directory: Directory) -> list[Notification]:
    """They wait for no alert hours, as the receiver may be paging someone meanwhile."""
    by_id = {incident.pk: incident for incident in notices}
    pairs = alarms_out(notices).values_list("incident", "delivery__channel")
    return [
        Notification(Route(directory.channels[channel]), notices[by_id[pk]], by_id[pk])
        for pk, channel in dict.fromkeys(pairs)
    ]


def drop_held_alarms(ended: Collection[Incident], now: datetime) -> None:
    """Nobody is to be paged in the morning for what was over in the night."""
    held = _alarms(ended).filter(withheld="", delivery__status=Delivery.Status.HELD)
    outbox.withhold(held, _("The incident ended before its alert hours began."), now)


def _alarms(incidents: Collection[Incident]) -> QuerySet[Item]:
    return Item.objects.filter(
        incident__in=list(incidents), kind="alarm", delivery__channel__kind__in=TRACKING_KINDS
    )
