from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from checks.base.numbers import plain
from monitor.after_run import results_export
from monitor.mappings.mappings import read_rename
from monitor.models import Result, ResultsExport, Run
from monitor.objects.api import ObjectField
from monitor.rules import rules, visibility
from monitor.runs import normal_values, runs
from projects.api.base import IdField, ProjectViewSet, post_action
from projects.models import Role

_FOR_DATA_VIEWERS = ("details", "failing_rows_sql", "statements")


class VerdictSerializer(serializers.ModelSerializer[Result]):
    name = serializers.CharField()
    at = serializers.SerializerMethodField(help_text="The business time, in the object's zone.")
    value = serializers.SerializerMethodField("plain_value")

    def get_at(self, result: Result) -> str | None:
        return result.at.isoformat() if result.at else None

    def plain_value(self, result: Result) -> float | None:
        return plain(result.value)


class ResultInRunSerializer(VerdictSerializer):
    """Its SQL is the run's, since thousands of results can share one long statement."""

    class Meta:
        model = Result
        fields = """id run rule name at partition span status is_warning message value percent rows
            passed_rows null_rows dimension columns measures in_history marked_normal_by rule_spec
            object_spec details failing_rows_sql""".split()

    def to_representation(self, result: Result) -> dict[str, Any]:
        role = self.context["view"].role
        shown = _for_role(super().to_representation(result), role)
        checked = visibility.as_checked(result, role)
        specs = {"rule_spec": checked.pop("rules")[0], "object_spec": checked}
        return shown | specs | {"message": visibility.message(result, role)}


class ResultSerializer(ResultInRunSerializer):
    statements = serializers.ListField(child=serializers.CharField())

    class Meta(ResultInRunSerializer.Meta):
        fields = [*ResultInRunSerializer.Meta.fields, "statements"]


class RunSerializer(serializers.ModelSerializer[Run]):
    status = serializers.CharField(help_text="queued, running, cancelled, or the worst result's.")
    rules = serializers.ListField(source="rule_ids", child=serializers.IntegerField())

    class Meta:
        model = Run
        fields = """id object rules trigger date rename state status score measured step step_rows
            instance range
            scanned_bytes retries problem created_at started_at finished_at""".split()


class ResultsExportSerializer(serializers.ModelSerializer[ResultsExport]):
    status = serializers.CharField(help_text="queued, running, retrying, failed or sent.")

    class Meta:
        model = ResultsExport
        fields = ["source", "table", "status", "failures", "problem"]


class RunWithResultsSerializer(RunSerializer):
    results = ResultInRunSerializer(many=True)
    export = ResultsExportSerializer(allow_null=True)
    statements = serializers.ListField(child=serializers.CharField())

    class Meta(RunSerializer.Meta):
        fields = [*RunSerializer.Meta.fields, "scores", "export", "log", "results", "statements"]

    def to_representation(self, run: Run) -> dict[str, Any]:
        return _for_role(super().to_representation(run), self.context["view"].role)


def _for_role(shown: dict[str, Any], role: Role) -> dict[str, Any]:
    hidden = () if visibility.sees_data(role) else _FOR_DATA_VIEWERS
    return {key: value for key, value in shown.items() if key not in hidden}


class StartSerializer(serializers.Serializer[Any]):
    object = ObjectField(source="monitored")
    rules = serializers.ListField(
        child=IdField(),
        required=False,
        max_length=20_000,
        help_text="By default, all of the object's that are not suspended.",
    )
    date = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=40,
        help_text="By default, the last complete period.",
    )
    trial = serializers.BooleanField(source="is_trial", default=False)
    rename = serializers.JSONField(
        default=None, allow_null=True, help_text="Stands in for the object's own in this run."
    )

    def validate(self, asked: dict[str, Any]) -> dict[str, Any]:
        """Puts the rules in place of their ids, or None for all."""
        asked["rename"] = read_rename(asked["rename"])
        if "rules" not in asked:
            return asked | {"rules": None}
        chosen = list(asked["monitored"].rules.with_specs().filter(pk__in=asked["rules"]))
        if absent := set(asked["rules"]) - {rule.pk for rule in chosen}:
            raise serializers.ValidationError(
                {"rules": _("The object has no rule {absent}.").format(absent=min(absent))}
            )
        return asked | {"rules": chosen}


class Runs(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    queryset = Run.objects.all()
    filterset_fields = ["object", "trigger", "state", "verdict", "instance", "range"]

    def get_serializer_class(self) -> type[RunSerializer]:
        return RunWithResultsSerializer if self.action == "retrieve" else RunSerializer

    @extend_schema(request=StartSerializer, responses={202: RunSerializer})
    def create(self, request: Request, **path: str) -> Response:
        """Queue a run. Read it until its `state` is done."""
        run = runs.start_run(now=timezone.now(), user=self.user, **self.valid(StartSerializer))
        return Response(RunSerializer(run).data, status.HTTP_202_ACCEPTED)

    @post_action()
    def cancel(self, request: Request, **path: str) -> Response:
        """Stop it, and its query on the source. It stores no results."""
        run = self.get_object()
        runs.cancel_run(run, timezone.now())
        return Response(RunSerializer(run).data)

    @post_action(responses={202: None})
    def retry_export(self, request: Request, **path: str) -> Response:
        """Try again to append its results to the results table. No row is added twice."""
        results_export.retry(self.get_object(), timezone.now())
        return Response(status=status.HTTP_202_ACCEPTED)


class Results(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    """Newest first. `in_history=true` leaves one for each of a rule's periods."""

    queryset = Result.objects.select_related("run").order_by("-id")
    serializer_class = ResultSerializer
    filterset_fields = ["run", "rule", "status", "in_history"]

    def get_queryset(self) -> Any:
        """For one rule or run, the project is tested on the run, or SQLite would walk its index."""
        if hasattr(self, "project") and any(map(self.request.GET.get, ("rule", "run"))):
            return self.queryset.filter(run__project=self.project)
        return super().get_queryset()

    @post_action(methods=["post", "delete"])
    def normal(self, request: Request, **path: str) -> Response:
        """Mark a value that a dynamic threshold alarmed on as normal. DELETE takes that back."""
        result = self.get_object()
        normal_values.mark_normal(
            result, self.user, timezone.now(), is_normal=request.method == "POST"
        )
        return Response(self.get_serializer(result).data)

    @post_action(responses={204: None})
    def accept_columns(self, request: Request, **path: str) -> Response:
        """Make the columns that a `schema` rule found the ones that it expects."""
        rules.accept_columns(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)
