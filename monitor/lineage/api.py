from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.models import Incident
from monitor.lineage.graph import Graph
from monitor.lineage.statuses import STATUSES, Related, surroundings
from monitor.models import MonitoredObject
from projects.api.base import ProjectViewSet, get_action


class ExposureSerializer(serializers.Serializer[Any]):
    type = serializers.CharField()
    owner = serializers.CharField()
    url = serializers.CharField()


class RelatedSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(source="node.name")
    kind = serializers.CharField(source="node.kind", help_text="table, query or exposure.")
    distance = serializers.IntegerField(help_text="1 if it is linked directly.")
    reads = serializers.SerializerMethodField(help_text="The tables that feed it directly.")
    status = serializers.CharField(
        allow_null=True, help_text=f"One of {', '.join(STATUSES)}. Null for an exposure."
    )
    object = serializers.IntegerField(allow_null=True)
    exposure = ExposureSerializer(source="node.exposure", allow_null=True)

    def get_reads(self, related: Related) -> list[str]:
        return sorted(each.name for each in related.node.parents)


class LineageSerializer(serializers.Serializer[Any]):
    upstream = RelatedSerializer(many=True)
    downstream = RelatedSerializer(many=True)


class ObjectLineage(ProjectViewSet):
    queryset = MonitoredObject.objects.all()
    serializer_class = LineageSerializer
    filter_backends = []

    @get_action()
    def lineage(self, request: Request, **path: str) -> Response:
        """All that feeds it, and all that it feeds. The nearest come first."""
        around = surroundings(Graph(self.project), self.get_object().subject)
        return Response(LineageSerializer(around or {"upstream": [], "downstream": []}).data)


class IncidentLineage(ProjectViewSet):
    queryset = Incident.objects.all()
    serializer_class = RelatedSerializer
    filter_backends = []

    @get_action(RelatedSerializer(many=True))
    def downstream(self, request: Request, **path: str) -> Response:
        """What it affects: the exposures, then the tables that fail too, and then the rest."""
        around = surroundings(Graph(self.project), self.get_object().within)
        return self.paged(around.affected if around else [], RelatedSerializer)
