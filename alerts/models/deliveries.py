from datetime import datetime, timedelta
from uuid import uuid4

from django.db import models

from alerts.delivery.notices import KIND_NAMES
from alerts.incidents.policies import Hours
from alerts.models.channels import Channel
from alerts.models.incidents import Incident
from projects.jobs.jobs import Job, State
from projects.models import User


class Delivery(Job):
    """One message for one recipient, in the outbox."""

    task_name = "alerts.deliver"
    # From its first attempt.
    GIVE_UP_AFTER = timedelta(hours=24)

    class Status(models.TextChoices):
        QUEUED = "queued"
        # Until its alert hours begin, or the next day if its number has had its daily cap.
        HELD = "held"
        RETRYING = "retrying"
        SENT = "sent"
        FAILED = "failed"
        # Not sent, on purpose.
        WITHHELD = "withheld"

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="deliveries")
    # An email address or a phone number, and the member whose it is.
    recipient = models.TextField(blank=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    # The recipient, or the channel where that has only a URL. Each keeps its messages in order.
    route = models.TextField()
    # The ids of the other channels that reach the recipient, in the order to try them.
    fallbacks = models.JSONField(default=list)
    stored_hours = models.JSONField(null=True)
    message_id = models.UUIDField(default=uuid4)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    problem = models.TextField(blank=True)
    # An {at, channel, problem, answer} for each.
    attempts = models.JSONField(default=list)

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["channel", "state", "due_at"]),
            models.Index(fields=["channel", "state", "id"]),
            models.Index(fields=["route", "finished_at"]),
        ]

    def __str__(self) -> str:
        return f"delivery {self.pk}"

    @property
    def language_code(self) -> str:
        return self.channel.project.language

    @property
    def hours(self) -> Hours | None:
        return Hours.model_validate(self.stored_hours) if self.stored_hours else None

    @property
    def addressee(self) -> str:
        return self.user.username if self.user else self.recipient

    @property
    def log(self) -> list[dict[str, object]]:
        return [each | {"at": datetime.fromisoformat(each["at"])} for each in self.attempts]

    @property
    def can_be_sent_again(self) -> bool:
        has_address = bool(self.recipient) or not self.channel.transport_class.reaches
        return has_address and (self.is_done or self.status == self.Status.RETRYING)

    def is_on_its_way(self, now: datetime) -> bool:
        return self.state == State.RUNNING or (self.state == State.QUEUED and self.due_at <= now)


class Item(models.Model):
    """One notice in a delivery."""

    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="items")
    incident = models.ForeignKey(Incident, models.SET_NULL, null=True, related_name="items")
    # The incident's, which outlasts it.
    subject = models.CharField(max_length=220, blank=True, db_index=True)
    kind = models.CharField(max_length=10)
    notice = models.JSONField()
    # No ACK, silence or later alarm stops it.
    is_forced = models.BooleanField(default=False)
    # Why it is left out of the message, if it is.
    withheld = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    @property
    def kind_name(self) -> str:
        return str(KIND_NAMES[self.kind])
