"""The tables of channels, deliveries, incidents and silences."""

from alerts.models.channels import Channel
from alerts.models.deliveries import Delivery, Item
from alerts.models.incidents import Entry, Failure, Incident, Priority, Severity
from alerts.models.silences import Silence

__all__ = [
    "Channel",
    "Delivery",
    "Entry",
    "Failure",
    "Incident",
    "Item",
    "Priority",
    "Severity",
    "Silence",
]
