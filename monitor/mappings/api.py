"""Trying new names for an object's columns, and uploading a mapping file."""

from typing import Any

from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from rest_framework import parsers, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.mappings import mappings
from monitor.objects.api import ObjectField
from projects.api.base import ProjectViewSet, post_action


class PreviewSerializer(serializers.Serializer[Any]):
    object = ObjectField()
    rename = serializers.JSONField(allow_null=True, help_text="As in a rule file.")


class MappingFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    replace = serializers.BooleanField(default=False)


class Mappings(ProjectViewSet):
    """To keep a mapping, set `rename` on the object."""

    @post_action(PreviewSerializer, OpenApiTypes.OBJECT, detail=False)
    def preview(self, request: Request, **path: str) -> Response:
        """Each column's old and new name, and the first rows."""
        asked = self.valid(PreviewSerializer)
        rename = mappings.read_rename(asked["rename"])
        return Response(mappings.preview(asked["object"], rename, timezone.now()))

    @post_action(
        MappingFileSerializer,
        {201: OpenApiTypes.OBJECT},
        detail=False,
        parser_classes=[parsers.MultiPartParser],
    )
    def upload(self, request: Request, **path: str) -> Response:
        """Keep a mapping file among the uploads. The answer has what `rename` calls it."""
        name = mappings.upload(
            self.project, now=timezone.now(), **self.valid(MappingFileSerializer)
        )
        return Response({"rename": name}, status.HTTP_201_CREATED)
