from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.incidents import silences
from alerts.models import Silence
from monitor.alerting.silences import Coverable, add_silence
from monitor.models import Rule
from projects.api.base import IdField, ProjectViewSet, post_action


class SilenceSerializer(serializers.ModelSerializer[Silence]):
    status = serializers.ChoiceField(["planned", "in_force", "ended"])

    class Meta:
        model = Silence
        fields = "id subject covers is_ack status starts_at ends_at reason author".split()


class TimeField(serializers.DateTimeField):
    def enforce_timezone(self, value: datetime) -> datetime:
        try:
            return super().enforce_timezone(value)
        except OverflowError:
            self.fail("overflow")


class NewSilenceSerializer(serializers.Serializer[Any]):
    """It covers one rule, object or source."""

    rule = IdField(required=False)
    object = IdField(required=False)
    source = serializers.CharField(required=False, help_text="Its name.")  # type: ignore[assignment]
    starts_at = TimeField(required=False, help_text="Default: now.")
    ends_at = TimeField()
    reason = serializers.CharField(max_length=500)


class Silences(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    """Times in which rules send no alarm, ACKs among them. None opens a gate."""

    queryset = Silence.objects.all()
    serializer_class = SilenceSerializer
    filterset_fields = ["subject", "is_ack"]

    @extend_schema(request=NewSilenceSerializer, responses={201: SilenceSerializer})
    def create(self, request: Request, **path: str) -> Response:
        """A time with no offset is in the project's zone."""
        with timezone.override(self.project.zone):
            asked = self.valid(NewSilenceSerializer)
        covered = self._take_covered(asked)
        made = add_silence(self.project, covered, self.user, timezone.now(), **asked)
        return Response(SilenceSerializer(made).data, status.HTTP_201_CREATED)

    @post_action()
    def end(self, request: Request, **path: str) -> Response:
        silences.end(self.get_object(), self.user.username, timezone.now())
        return self.retrieve(request)

    def _take_covered(self, asked: dict[str, Any]) -> Coverable:
        kinds: dict[str, tuple[Any, str]] = {
            "rule": (Rule.objects.filter(object__project=self.project), "pk"),
            "object": (self.project.monitored, "pk"),
            "source": (self.project.grants, "name"),
        }
        given = [kind for kind in kinds if kind in asked]
        if len(given) != 1:
            raise serializers.ValidationError(_("Give one of rule, object and source."))
        rows, key = kinds[given[0]]
        covered: Coverable | None = rows.filter(**{key: asked.pop(given[0])}).first()
        if covered is None:
            raise serializers.ValidationError(
                {
                    given[0]: _("{project} has no such {kind}.").format(
                        project=self.project, kind=given[0]
                    )
                }
            )
        return covered
