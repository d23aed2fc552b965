from typing import Any

from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.jobs import cancelling
from projects.api.base import post_action


class Cancellable:
    """For the viewset of a job."""

    @post_action()
    def cancel(self: Any, request: Request, **path: str) -> Response:
        """Stop it, and its queries."""
        job = self.get_object()
        cancelling.cancel(job, timezone.now())
        return Response(self.get_serializer(job).data)
