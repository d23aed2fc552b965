from functools import cached_property
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.incidents import actions
from alerts.incidents.forms import IncidentFilter
from alerts.models import Entry, Failure, Incident
from alerts.triage.folding import Folding
from projects.api.base import IdField, ProjectViewSet, get_action, post_action


class IncidentSerializer(serializers.ModelSerializer[Incident]):
    status = serializers.ChoiceField(["open", "acknowledged", "resolved"])
    priority = serializers.ChoiceField(IncidentFilter.PRIORITIES, source="priority_name")
    owner = serializers.CharField(source="owner.username", allow_null=True)
    failing_count = serializers.IntegerField()
    acked_until = serializers.DateTimeField(allow_null=True)
    upstream = serializers.SerializerMethodField(
        help_text="The id of the incident furthest upstream that fails for the same period."
    )

    class Meta:
        model = Incident
        fields = """id subject name target status summary failing_count owner opened_at acked_until
            recheck_at escalate_at escalated_at resolved_at priority cause upstream""".split()

    def get_upstream(self, incident: Incident) -> int | None:
        folding: Folding = self.context["view"].folding
        return folding.lead_id(incident)


class FailureSerializer(serializers.ModelSerializer[Failure]):
    class Meta:
        model = Failure
        fields = "id label partition date message blocked checked_at ended_at ending".split()


class EntrySerializer(serializers.ModelSerializer[Entry]):
    class Meta:
        model = Entry
        fields = ["id", "at", "kind", "author", "text"]


class AckSerializer(serializers.Serializer[Any]):
    minutes = serializers.IntegerField(help_text="From 1 to 1439.")
    reason = serializers.CharField(max_length=500)


class AssignSerializer(serializers.Serializer[Any]):
    owner = serializers.CharField(allow_null=True, max_length=150, help_text="A username.")


class CommentSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=5000)


class DismissSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=500)
    failures = serializers.ListField(
        child=IdField(),
        max_length=1000,
        required=False,
        help_text="Their ids. Without it, all that still fail.",
    )


@extend_schema_view(
    list=extend_schema(
        parameters=[
            OpenApiParameter("q", description="Part of the name or the target."),
            OpenApiParameter("status", enum=Incident.STATUSES),
            OpenApiParameter("priority", enum=IncidentFilter.PRIORITIES),
            OpenApiParameter("cause", description="Another's. It finds those folded under it too."),
            OpenApiParameter("owner", description=f"A username, or {IncidentFilter.NOBODY}."),
        ]
    )
)
class Incidents(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    queryset = Incident.objects.all()
    serializer_class = IncidentSerializer

    @cached_property
    def folding(self) -> Folding:
        return Folding(self.project)

    def get_queryset(self) -> Any:
        return super().get_queryset().as_of(timezone.now())

    def filter_queryset(self, rows: Any) -> Any:
        if self.action != "list":
            return rows
        return IncidentFilter(self.request.query_params).narrow(rows, self.folding)

    @get_action(FailureSerializer(many=True))
    def failures(self, request: Request, **path: str) -> Response:
        """Its partitions, newest first, whether or not they still fail."""
        return self.paged(self.get_object().failures.all(), FailureSerializer)

    @get_action(EntrySerializer(many=True))
    def timeline(self, request: Request, **path: str) -> Response:
        return self.paged(self.get_object().timeline.all(), EntrySerializer)

    @post_action(AckSerializer)
    def ack(self, request: Request, **path: str) -> Response:
        """Silence its rule for a time, or until the incident ends. It opens no gate."""
        incident, asked = self.get_object(), self.valid(AckSerializer)
        actions.acknowledge(incident, **asked, author=self.user.username, now=timezone.now())
        return self.retrieve(request)

    @post_action()
    def end_ack(self, request: Request, **path: str) -> Response:
        actions.end_ack(self.get_object(), self.user.username, timezone.now())
        return self.retrieve(request)

    @post_action(AssignSerializer)
    def assign(self, request: Request, **path: str) -> Response:
        incident, owner = self.get_object(), self.valid(AssignSerializer)["owner"]
        actions.assign(incident, owner or "", self.user.username, timezone.now())
        return self.retrieve(request)

    @post_action()
    def check(self, request: Request, **path: str) -> Response:
        """Queue a re-check of what fails. If it passes, the incident resolves."""
        actions.check_now(self.get_object(), self.user.username, timezone.now())
        return self.retrieve(request)

    @post_action(CommentSerializer, {201: EntrySerializer})
    def comments(self, request: Request, **path: str) -> Response:
        incident, text = self.get_object(), self.valid(CommentSerializer)["text"]
        entry = actions.comment(incident, text, self.user.username, timezone.now())
        return Response(EntrySerializer(entry).data, status.HTTP_201_CREATED)

    @post_action(DismissSerializer)
    def dismiss(self, request: Request, **path: str) -> Response:
        """Stop waiting for failures to pass. With none left, the incident resolves."""
        incident, asked = self.get_object(), self.valid(DismissSerializer)
        failures, reason = asked.get("failures"), asked["reason"]
        actions.dismiss(incident, failures, reason, self.user.username, timezone.now())
        return self.retrieve(request)
