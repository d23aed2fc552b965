"""Profiles with their suggested rules, and a result's explanation and failing rows."""

from typing import Any

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.insights import lookups, profiles
from monitor.jobs.api import Cancellable
from monitor.models import Lookup, Profile, Result
from monitor.objects.api import ObjectField
from projects.api.base import IdField, ProjectViewSet, get_action, post_action
from projects.models import Role
from projects.web.pages import download


class ProfileSerializer(serializers.ModelSerializer[Profile]):
    class Meta:
        model = Profile
        fields = "id object state step finished_at outcome suggestions problem".split()


class StartProfileSerializer(serializers.Serializer[Any]):
    object = ObjectField()


class AddSuggestedSerializer(serializers.Serializer[Any]):
    names = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        required=False,
        help_text="Of the suggested rules. The default is all that are recommended.",
    )
    schedule = serializers.CharField(required=False)
    task = serializers.CharField(required=False)
    notify = serializers.ListField(child=serializers.CharField(), required=False)


class AddedSerializer(serializers.Serializer[Any]):
    rules = serializers.ListField(child=serializers.IntegerField())


class Profiles(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet, Cancellable):
    queryset = Profile.objects.all()
    serializer_class = ProfileSerializer
    project_field = "object__project"
    filterset_fields = ["object"]
    read_role = Role.DATA_VIEWER

    @extend_schema(request=StartProfileSerializer, responses={202: ProfileSerializer})
    def create(self, request: Request, **path: str) -> Response:
        """Profile an object and suggest rules for it. Read it until `state` is done."""
        job = profiles.request(self.valid(StartProfileSerializer)["object"], timezone.now())
        return Response(ProfileSerializer(job).data, status.HTTP_202_ACCEPTED)

    @get_action({(200, "text/markdown"): str})
    def markdown(self, request: Request, **path: str) -> HttpResponse:
        return download(profiles.report(self.get_object(), "md"), "profile.md")

    @get_action({(200, "text/csv"): str})
    def csv(self, request: Request, **path: str) -> HttpResponse:
        return download(profiles.report(self.get_object(), "csv"), "profile.csv")

    @get_action({(200, "application/yaml"): str}, parameters=[AddSuggestedSerializer])
    def rule_file(self, request: Request, **path: str) -> HttpResponse:
        """The rules that `add-rules` would add."""
        shared = self.valid(AddSuggestedSerializer)
        choices = self._choices(shared.pop("names", None))
        return download(profiles.rule_file(choices, shared), "rules.yaml")

    @post_action(AddSuggestedSerializer, {201: AddedSerializer})
    def add_rules(self, request: Request, **path: str) -> Response:
        """Add suggested rules. One that the object has already is passed over."""
        shared = self.valid(AddSuggestedSerializer)
        choices = self._choices(shared.pop("names", None))
        added = profiles.add_rules(self.project, choices, shared, self.user, timezone.now())
        return Response({"rules": [rule.pk for rule in added]}, status.HTTP_201_CREATED)

    def _choices(self, names: list[str] | None) -> list[profiles.Choice]:
        job = self.get_object()
        if not job.suggestions:
            raise serializers.ValidationError(
                job.problem or _("The profile suggests no rules yet.")
            )
        recommended = [each["rule"]["name"] for each in job.suggestions if each["is_recommended"]]
        return [(job, name) for name in (recommended if names is None else names)]


class LookupSerializer(serializers.ModelSerializer[Lookup]):
    class Meta:
        model = Lookup
        fields = "id result kind segment state outcome problem".split()


class SegmentSerializer(serializers.Serializer[Any]):
    column = serializers.CharField(max_length=1000, trim_whitespace=False)
    value = serializers.CharField(
        max_length=1000, trim_whitespace=False, allow_blank=True, allow_null=True
    )


class StartLookupSerializer(serializers.Serializer[Any]):
    result = IdField()
    kind = serializers.ChoiceField(Lookup.Kind.choices)
    segment = SegmentSerializer(
        required=False, help_text="For rows: one of an explanation's causes."
    )


class Lookups(mixins.RetrieveModelMixin, ProjectViewSet):
    queryset = Lookup.objects.all()
    serializer_class = LookupSerializer
    project_field = "result__run__project"
    read_role = write_role = Role.DATA_VIEWER

    @extend_schema(request=StartLookupSerializer, responses={202: LookupSerializer})
    def create(self, request: Request, **path: str) -> Response:
        """Explain a result, or fetch its failing rows. Read it until `state` is done."""
        asked = self.valid(StartLookupSerializer)
        result = Result.objects.filter(pk=asked["result"], run__project=self.project).first()
        if result is None:
            raise serializers.ValidationError(
                {"result": _("There is no result {result}.").format(result=asked["result"])}
            )
        job = lookups.request(result, asked["kind"], timezone.now(), asked.get("segment"))
        return Response(LookupSerializer(job).data, status.HTTP_202_ACCEPTED)

    @get_action({(200, "text/csv"): str})
    def csv(self, request: Request, **path: str) -> HttpResponse:
        return download(lookups.rows_as_csv(self.get_object()), "failing-rows.csv")
