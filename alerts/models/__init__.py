"""The tables of channels, deliveries, incidents and silences."""

# Every name here is for export.
# mypy: implicit-reexport
# ruff: noqa: F401

from alerts.models.channels import Channel
from alerts.models.deliveries import Delivery, Item
from alerts.models.incidents import Entry, Failure, Incident, Priority, Severity
from alerts.models.silences import Silence
