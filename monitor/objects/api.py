from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.models import MonitoredObject, Partition
from monitor.objects import inspection, objects
from monitor.objects.sheets import monitor_sheets
from monitor.objects.specs import SpecSerializer, merged
from monitor.overview.listing import ObjectFilter, with_counts
from monitor.rules import visibility
from monitor.scores import scoring
from projects.api.base import UNPAGED, IdField, ProjectViewSet, get_action, post_action


class ObjectField(serializers.PrimaryKeyRelatedField[MonitoredObject]):
    """An object of the project that the URL names."""

    def __init__(self, **options: Any) -> None:
        super().__init__(pk_field=IdField(), **options)

    def get_queryset(self) -> Any:
        return self.context["view"].project.monitored.all()


class ObjectSerializer(SpecSerializer):
    """Beside these stand an object's keys in a rule file, such as `table` or `query`."""

    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(required=False, max_length=200, help_text="A query's title.")
    columns = serializers.JSONField(read_only=True)
    problem = serializers.SerializerMethodField()
    score = serializers.FloatField(source="published_score", read_only=True, allow_null=True)
    expires_at = serializers.DateTimeField(read_only=True, allow_null=True)

    def get_problem(self, monitored: MonitoredObject) -> str:
        return visibility.problem(monitored, self.context["view"].role)

    def update(self, monitored: MonitoredObject, data: dict[str, Any]) -> MonitoredObject:
        monitored.name = data.pop("name", monitored.name)
        spec = merged(monitored.spec if monitored.pk else {}, data)
        objects.save_object(monitored, spec, timezone.now())
        return monitored


class TablesSerializer(serializers.Serializer[Any]):
    source = serializers.CharField(default="default", max_length=200)  # type: ignore[assignment]
    tables = serializers.ListField(child=serializers.CharField(max_length=2000), allow_empty=False)


class SheetsSerializer(serializers.Serializer[Any]):
    sheets = serializers.ListField(
        child=serializers.CharField(max_length=200, trim_whitespace=False), allow_empty=False
    )


class Objects(ProjectViewSet, viewsets.ModelViewSet[MonitoredObject]):
    """Monitored tables and queries. A worker fills in `columns` and partitions soon after."""

    queryset = with_counts(MonitoredObject.objects.all())
    serializer_class = ObjectSerializer
    filterset_class = ObjectFilter

    def perform_destroy(self, monitored: MonitoredObject) -> None:
        objects.delete_object(monitored, timezone.now())

    @post_action(TablesSerializer, {201: ObjectSerializer(many=True)}, detail=False, **UNPAGED)
    def add_tables(self, request: Request, **path: str) -> Response:
        """Monitor several tables. One that is monitored already is left as it is."""
        asked = self.valid(TablesSerializer)
        added = objects.add_tables(self.project, asked["source"], asked["tables"], timezone.now())
        return Response(self.get_serializer(added, many=True).data, status.HTTP_201_CREATED)

    @post_action(SheetsSerializer, {201: ObjectSerializer(many=True)}, **UNPAGED)
    def sheets(self, request: Request, **path: str) -> Response:
        """Monitor these sheets of its workbook, each as an object."""
        monitored = self.get_object()
        added = monitor_sheets(monitored, self.valid(SheetsSerializer)["sheets"], timezone.now())
        return Response(self.get_serializer(added, many=True).data, status.HTTP_201_CREATED)

    @post_action(responses={202: None})
    def inspect(self, request: Request, **path: str) -> Response:
        """Read its columns and recognise its partitions again."""
        inspection.request(self.get_object(), timezone.now())
        return Response(status=status.HTTP_202_ACCEPTED)

    @get_action(OpenApiTypes.OBJECT)
    def scores(self, request: Request, **path: str) -> Response:
        """Of its rules' latest results: overall, by dimension, and by column and dimension."""
        grid = scoring.grid(self.get_object())
        nothing: dict[str, Any] = {"status": None, "score": None, "dimensions": {}, "columns": {}}
        return Response(grid.as_json() if grid else nothing)


class PartitionSerializer(serializers.Serializer[Partition]):
    id = serializers.IntegerField(read_only=True)
    object = ObjectField()
    partition = serializers.CharField(
        source="definition.partition", required=False, allow_null=True
    )
    window = serializers.JSONField(source="definition.window", required=False, allow_null=True)
    origin = serializers.CharField(read_only=True)

    def create(self, data: dict[str, Any]) -> Partition:
        return self.update(Partition(object=data["object"], definition={}), data)

    def update(self, partition: Partition, data: dict[str, Any]) -> Partition:
        if data.get("object", partition.object) != partition.object:
            raise serializers.ValidationError({"object": _("A partition cannot move.")})
        spec = merged(partition.definition, data.get("definition", {}))
        objects.save_partition(partition, spec, timezone.now())
        return partition


class Partitions(ProjectViewSet, viewsets.ModelViewSet[Partition]):
    queryset = Partition.objects.all()
    serializer_class = PartitionSerializer
    project_field = "object__project"
    filterset_fields = ["object"]

    def perform_destroy(self, partition: Partition) -> None:
        objects.delete_partition(partition)
