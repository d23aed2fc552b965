from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.models import Result, Share
from monitor.objects.api import ObjectField
from monitor.runs.api import VerdictSerializer
from monitor.shares import sharing
from projects.api.base import ListCreateDestroy, ProjectViewSet, SignedInViewSet, get_action
from projects.models import Role
from projects.people.api import password_link_field


class ShareSerializer(serializers.Serializer[Share]):
    id = serializers.IntegerField(read_only=True)
    object = ObjectField()
    username = serializers.CharField(source="user.username", max_length=150)
    email = serializers.EmailField(source="user.email", required=False, write_only=True)
    password_link = password_link_field()

    def create(self, data: dict[str, Any]) -> Share:
        given, link = sharing.share(data["object"], **data["user"])
        vars(given)["password_link"] = link or None
        return given


class Shares(ListCreateDestroy, ProjectViewSet):
    """Who outside the project sees which object's results."""

    queryset = Share.objects.select_related("user")
    serializer_class = ShareSerializer
    project_field = "object__project"
    read_role = write_role = Role.ADMIN
    filterset_fields = ["object"]


class SharedSerializer(serializers.Serializer[Share]):
    id = serializers.IntegerField()
    project = serializers.CharField(source="object.project")
    object = serializers.CharField()


class SharedResultSerializer(VerdictSerializer):
    score = serializers.FloatField(source="run.score", allow_null=True, help_text="Its run's.")

    class Meta:
        model = Result
        fields = (
            "id run name at partition status message value percent rows dimension score".split()
        )


class Shared(mixins.ListModelMixin, SignedInViewSet):
    """Objects of other projects whose results are shared with you."""

    queryset = Share.objects.none()
    serializer_class = SharedSerializer

    def get_queryset(self) -> QuerySet[Share]:
        return Share.objects.filter(user=self.user.pk).select_related("object__project")

    @get_action(SharedResultSerializer(many=True))
    def results(self, request: Request, **path: str) -> Response:
        return self.paged(sharing.shared_results(self.get_object()), SharedResultSerializer)
