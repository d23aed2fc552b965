from django.db import models
from django.utils.translation import gettext as _

from monitor.models.objects import MonitoredObject
from projects.models import User


class Backfill(models.Model):
    """Runs of one object for each period between two dates, with one summary at the end."""

    object = models.ForeignKey(MonitoredObject, models.CASCADE, related_name="backfills")
    first = models.CharField(max_length=40)
    last = models.CharField(max_length=40)
    is_trial = models.BooleanField(default=False)
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)
    # Names the periods that had not ended when it began.
    warning = models.TextField(blank=True)
    summary = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        first, last = (end.replace("T", " ")[:16] for end in (self.first, self.last))
        return _("{first} to {last}").format(first=first, last=last)

    def get_absolute_url(self) -> str:
        return self.object.project.url_of("backfill", self.pk)
