from typing import Any

from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.objects.api import ObjectField
from monitor.repairs import damage, repairs
from projects.api.base import ProjectViewSet


class RepairSerializer(serializers.Serializer[Any]):
    object = ObjectField()
    columns = serializers.DictField(
        child=serializers.CharField(trim_whitespace=False),
        required=False,
        help_text="New names by former ones. Without this and `table`, those that Weir proposes.",
    )
    table = serializers.CharField(required=False, max_length=2000, help_text="Its new name.")
    dry_run = serializers.BooleanField(default=False)


class Repairs(ProjectViewSet):
    @extend_schema(request=RepairSerializer, responses=OpenApiTypes.OBJECT)
    def create(self, request: Request, **path: str) -> Response:
        """Move an object's rules to the new names of its table or columns, with their history."""
        asked, now = self.valid(RepairSerializer), timezone.now()
        monitored, names, table = asked["object"], asked.get("columns", {}), asked.get("table", "")
        if not (names or table):
            table = next(iter(damage.likely_tables(monitored)), "")
            names = {e.column: e.likely for e in damage.lost_columns(monitored) if e.likely}
        plan = repairs.plan(monitored, names, table, now)
        moved = [{"id": move.rule.pk, "differences": move.differences} for move in plan.moves]
        if not asked["dry_run"]:
            repairs.carry_out(plan, now)
        return Response({"columns": names, "table": table or None, "rules": moved})
