from django.db import models

from monitor.models.objects import MonitoredObject
from projects.models import User


class Share(models.Model):
    """Lets someone outside a project see one object's verdicts, scores and counts."""

    object = models.ForeignKey(MonitoredObject, models.CASCADE, related_name="shares")
    user = models.ForeignKey(User, models.CASCADE, related_name="shares")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint("object", "user", name="one_share_per_user")]
