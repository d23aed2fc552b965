from typing import Any

from django.utils import timezone
from rest_framework import parsers, serializers

from monitor.models import Upload
from monitor.uploads import uploads
from projects.api.base import ListCreateDestroy, ProjectViewSet


class UploadSerializer(serializers.ModelSerializer[Upload]):
    file = serializers.FileField(write_only=True)
    replace = serializers.BooleanField(write_only=True, default=False)
    object = serializers.IntegerField(read_only=True, required=False, help_text="Given on upload.")
    notes = serializers.ListField(
        read_only=True, required=False, help_text="What the object's `format` has to settle."
    )
    sheets = serializers.ListField(
        read_only=True, required=False, help_text="Of a workbook in which several hold data."
    )

    class Meta:
        model = Upload
        fields = [
            "id",
            "name",
            "size_bytes",
            "uploaded_at",
            "file",
            "replace",
            "object",
            "notes",
            "sheets",
        ]
        read_only_fields = ["name", "size_bytes", "uploaded_at"]

    def create(self, data: dict[str, Any]) -> Upload:
        project = self.context["view"].project
        monitored, notes, sheets = uploads.upload_file(project, now=timezone.now(), **data)
        upload = Upload.objects.get(project=project, name=monitored.definition["table"])
        vars(upload).update(object=monitored.pk, notes=notes, sheets=sheets)
        return upload


class Uploads(ListCreateDestroy, ProjectViewSet):
    """Files sent as multipart forms. Each is a table of the project's source `uploads`."""

    queryset = Upload.objects.all()
    serializer_class = UploadSerializer
    parser_classes = [parsers.MultiPartParser]

    def perform_destroy(self, upload: Upload) -> None:
        uploads.delete_upload(upload)
