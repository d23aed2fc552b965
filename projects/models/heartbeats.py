from django.db import models


class Heartbeat(models.Model):
    """When the scheduler or a queue was last alive, or a periodic task last started."""

    name = models.CharField(max_length=50, primary_key=True)
    at = models.DateTimeField()
