from typing import Any

from django.utils import timezone
from django_filters import rest_framework as filters
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from checks.watch.settings import WatchSettings
from monitor.insights.api import LookupSerializer
from monitor.models import Watch, WatchedTable, WatchFinding
from monitor.objects.specs import SpecSerializer, merged
from monitor.rules import visibility
from monitor.rules.api import RuleSerializer
from monitor.watches import findings, watches
from projects.api.base import ListRetrieveUpdate, ProjectViewSet, post_action
from projects.models import Role


class WatchSerializer(SpecSerializer):
    """Beside these stand the keys of a rule file's `watch` entry, such as `tables`."""

    id = serializers.IntegerField(read_only=True)
    title = serializers.CharField(read_only=True)
    listed_at = serializers.DateTimeField(read_only=True, help_text="When its tables last were.")
    problem = serializers.CharField(read_only=True, help_text="What was wrong then.")

    def update(self, watch: Watch, data: dict[str, Any]) -> Watch:
        spec = merged(watch.spec if watch.pk else {}, data)
        watches.save_watch(watch, spec, self.context["view"].user, timezone.now())
        return watch


class Watches(ProjectViewSet, viewsets.ModelViewSet[Watch]):
    """Schemas or patterns whose tables are watched with no rules written."""

    queryset = Watch.objects.prefetch_related("channels")
    serializer_class = WatchSerializer
    filterset_fields = ["source"]

    def perform_destroy(self, watch: Watch) -> None:
        watches.delete_watch(watch, timezone.now())

    @post_action(responses={202: WatchSerializer})
    def run(self, request: Request, **path: str) -> Response:
        """Look for new and dropped tables, and run each table's rule."""
        watches.run_now(watch := self.get_object(), self.user, timezone.now())
        return Response(self.get_serializer(watch).data, status.HTTP_202_ACCEPTED)


class WatchedTableSerializer(serializers.ModelSerializer[WatchedTable]):
    object = serializers.IntegerField(source="rule.object_id", read_only=True)
    status = serializers.CharField(read_only=True, help_text="A result's, suspended or dropped.")
    corrections = serializers.DictField(
        required=False, help_text="The `watch` template's parameters. Null unsets one."
    )

    class Meta:
        model = WatchedTable
        read_only_fields = "id watch rule name period chosen left_out dropped_at".split()
        fields = [*read_only_fields, "object", "status", "corrections"]

    def to_representation(self, table: WatchedTable) -> dict[str, Any]:
        spec = visibility.spec(table.rule, self.context["view"].role)
        shown = {key: spec[key] for key in WatchSettings.model_fields if key in spec}
        return super().to_representation(table) | {"corrections": shown}

    def update(self, table: WatchedTable, data: dict[str, Any]) -> WatchedTable:
        corrections = merged(table.corrections, data.get("corrections", {}))
        watches.correct(table, corrections, self.context["view"].user, timezone.now())
        return table


class WatchedTables(ListRetrieveUpdate, mixins.DestroyModelMixin, ProjectViewSet):
    """What Weir chose for each table. Deleting one excludes it from its watch."""

    queryset = WatchedTable.objects.select_related("rule__partition").prefetch_related(
        "rule__channels"
    )
    serializer_class = WatchedTableSerializer
    project_field = "rule__object__project"
    filterset_fields = ["watch", "rule", "name"]

    def perform_destroy(self, table: WatchedTable) -> None:
        watches.delete_table(table, timezone.now())


class FindingSerializer(serializers.ModelSerializer[WatchFinding]):
    """Data viewers also get its `segment`, its `where` and the `rule` that it offers."""

    table_name = serializers.CharField(source="table.name")
    invariant = serializers.BooleanField(source="is_invariant")
    current = serializers.BooleanField(source="is_current")
    replayed = serializers.BooleanField(source="is_replayed")
    message = serializers.CharField(source="summary", help_text="For a viewer, the summary.")

    class Meta:
        model = WatchFinding
        fields = """id table table_name result period signal column summary message invariant chart
            current replayed state settled_by made_rule""".split()

    def to_representation(self, finding: WatchFinding) -> dict[str, Any]:
        shown = super().to_representation(finding) | {"column": finding.column or None}
        return shown | (finding.contents if visibility.sees_data(self.context["view"].role) else {})


class FindingFilter(filters.FilterSet):  # type: ignore[misc]
    current = filters.BooleanFilter("is_current")
    invariant = filters.BooleanFilter("is_invariant")

    class Meta:
        model = WatchFinding
        fields = ["table", "period", "signal", "state"]


class Findings(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    """What was found in watched tables, and what would have been in the periods before."""

    queryset = WatchFinding.objects.select_related("table")
    serializer_class = FindingSerializer
    project_field = "table__rule__object__project"
    filterset_class = FindingFilter
    roles = {"rows": Role.DATA_VIEWER}

    @post_action()
    def normal(self, request: Request, **path: str) -> Response:
        """This is normal: Weir learns from its period."""
        findings.mark_normal([finding := self.get_object()], self.user, timezone.now())
        return Response(self.get_serializer(finding).data)

    @post_action()
    def ignore(self, request: Request, **path: str) -> Response:
        """Stop watching this signal, in this column and segment of its table."""
        findings.ignore(finding := self.get_object(), self.user, timezone.now())
        return Response(self.get_serializer(finding).data)

    @post_action()
    def reopen(self, request: Request, **path: str) -> Response:
        """Undo `normal` or `ignore`."""
        findings.reopen(finding := self.get_object(), self.user, timezone.now())
        return Response(self.get_serializer(finding).data)

    @post_action(responses={201: RuleSerializer})
    def rule(self, request: Request, **path: str) -> Response:
        """Make it a rule."""
        made = findings.make_rule(self.get_object(), self.user, timezone.now())
        shown = RuleSerializer(made, context=self.get_serializer_context())
        return Response(shown.data, status.HTTP_201_CREATED)

    @post_action(responses={202: LookupSerializer})
    def rows(self, request: Request, **path: str) -> Response:
        """Fetch its rows. Read the lookup until its `state` is done."""
        job = findings.request_rows(self.get_object(), timezone.now())
        return Response(LookupSerializer(job).data, status.HTTP_202_ACCEPTED)
