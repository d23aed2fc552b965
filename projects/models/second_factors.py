from django.db import models

from projects.models.people import User


class SecondFactor(models.Model):
    """The secret of a user's authenticator app, and their recovery codes."""

    user = models.OneToOneField(User, models.CASCADE, related_name="second_factor")
    sealed_secret = models.TextField()
    # The 30-second step of the last code that was accepted, so that none works twice.
    last_step = models.BigIntegerField(default=0)
    # The hashes of the codes that are still unused.
    recovery_digests = models.JSONField(default=list)
    # Wrong codes since the last right one.
    failures = models.PositiveIntegerField(default=0)
    locked_until = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return str(self.user)
