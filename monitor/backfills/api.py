from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.backfills import backfills
from monitor.models import Backfill
from monitor.runs.api import StartSerializer
from projects.api.base import ProjectViewSet, post_action


class BackfillSerializer(serializers.ModelSerializer[Backfill]):
    date = serializers.CharField(source="first")
    until = serializers.CharField(source="last")
    trial = serializers.BooleanField(source="is_trial")

    class Meta:
        model = Backfill
        fields = "id object date until trial warning summary created_at finished_at".split()


class StartBackfillSerializer(StartSerializer):
    date = serializers.CharField(max_length=40, help_text="The first date.")
    until = serializers.CharField(max_length=40, help_text="The last date, which is included.")


class Backfills(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    queryset = Backfill.objects.all()
    serializer_class = BackfillSerializer
    project_field = "object__project"
    filterset_fields = ["object"]

    @extend_schema(request=StartBackfillSerializer, responses={202: BackfillSerializer})
    def create(self, request: Request, **path: str) -> Response:
        """Queue a run for each period. They are at `runs/?range=ID`, and send one summary."""
        asked = self.valid(StartBackfillSerializer)
        backfill = backfills.start_backfill(now=timezone.now(), user=self.user, **asked)
        return Response(BackfillSerializer(backfill).data, status.HTTP_202_ACCEPTED)

    @post_action()
    def cancel(self, request: Request, **path: str) -> Response:
        """Stop it. The periods that have run keep their results."""
        backfill = self.get_object()
        backfills.cancel(backfill, timezone.now())
        return Response(BackfillSerializer(backfill).data)
