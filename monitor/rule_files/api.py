from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.objects.api import ObjectField
from monitor.rule_files import applying, pulling, reading
from projects.api.base import ProjectViewSet
from projects.models import Role


class ApplySerializer(serializers.Serializer[Any]):
    content = serializers.CharField(
        trim_whitespace=False,
        allow_blank=True,
        required=False,
        help_text="A rule file, or another tool's checks.",
    )
    upload = serializers.FileField(
        required=False, help_text="The same as a multipart upload, which a large manifest needs."
    )
    file = serializers.CharField(
        default="rules", max_length=1000, help_text="Its name, for messages."
    )
    table = serializers.CharField(
        default=None, max_length=2000, help_text="Of a file that names none."
    )
    source = serializers.CharField(  # type: ignore[assignment]
        default=None, max_length=200, help_text="Of another tool's file."
    )
    dry_run = serializers.BooleanField(default=False)
    prune = serializers.BooleanField(default=False, help_text="Delete rules that it does not name.")
    skip_missing_uploads = serializers.BooleanField(
        default=False, help_text="Leave out the objects and rules that need a missing upload."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("content" in attrs) == ("upload" in attrs):
            raise serializers.ValidationError({"content": _("Give either content or upload.")})
        return attrs


class ChangeSerializer(serializers.Serializer[Any]):
    action = serializers.ChoiceField(["create", "update", "delete"])
    object = serializers.CharField()
    rule = serializers.CharField()
    differences = serializers.DictField(help_text="The old and the new value of each key.")


class PlanSerializer(serializers.Serializer[Any]):
    changes = ChangeSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField())


class Apply(ProjectViewSet):
    serializer_class = ApplySerializer
    parser_classes = [*ProjectViewSet.parser_classes, parsers.MultiPartParser]

    @extend_schema(responses={200: PlanSerializer})
    def create(self, request: Request, **path: str) -> Response:
        """Make the project's objects and rules match a rule file: all of it, or none."""
        asked = self.valid(ApplySerializer)
        about, now = (
            {key: asked.pop(key) for key in ("table", "source", "skip_missing_uploads")},
            timezone.now(),
        )
        content = asked.pop("upload").read() if "upload" in asked else asked.pop("content").encode()
        file, notes = reading.read_for(self.project, content, asked.pop("file"), **about)
        plan = applying.apply_file(self.project, file, self.user, now, notes=notes, **asked)
        return Response(PlanSerializer(plan).data)


class ExportSerializer(serializers.Serializer[Any]):
    object = ObjectField(required=False, write_only=True, help_text="By default, all of them.")
    content = serializers.CharField(read_only=True, help_text="A rule file.")


class Export(ProjectViewSet):
    serializer_class = ExportSerializer
    read_role = Role.DATA_VIEWER
    pagination_class = None
    filter_backends = []

    @extend_schema(parameters=[OpenApiParameter("object", int)], responses={200: dict})
    def list(self, request: Request, **path: str) -> Response:
        """Objects with their rules and tasks, as a rule file in `content`."""
        only = self.valid(self.serializer_class).get("object")
        return Response({"content": pulling.export(self.project, only)})
