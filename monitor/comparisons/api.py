"""Schema comparisons, suggested column pairs, exports, and the stored files of rows."""

from dataclasses import asdict
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from checks.compare.counts import OUTCOMES
from monitor.comparisons import data_exports, differences, kept_files, schema_comparisons
from monitor.jobs.api import Cancellable
from monitor.mappings import mappings
from monitor.models import DataExport, KeptFile, SchemaComparison
from monitor.objects.api import ObjectField
from projects.api.base import IdField, ProjectViewSet, get_action, post_action
from projects.models import Role
from projects.web.pages import download

_ASKED = "source schema against_source against_schema ignore keys".split()


class StartComparisonSerializer(serializers.ModelSerializer[SchemaComparison]):
    class Meta:
        model = SchemaComparison
        fields = _ASKED


class ComparisonSerializer(serializers.ModelSerializer[SchemaComparison]):
    status = serializers.CharField(help_text="queued, running, cancelled, or the verdict.")

    class Meta:
        model = SchemaComparison
        fields = [
            *["id", *_ASKED, "state", "status", "step", "step_rows", "tables_done"],
            *["tables_paired", "problem", "outcome", "created_at", "finished_at"],
        ]


class SuggestPairsSerializer(serializers.Serializer[Any]):
    object = ObjectField()
    against = serializers.DictField(help_text="As in a `dataset_match` rule.")


class Comparisons(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet, Cancellable):
    """Whole schemas, each table compared with its namesake."""

    queryset = SchemaComparison.objects.all()
    serializer_class = ComparisonSerializer

    @extend_schema(request=StartComparisonSerializer, responses={202: ComparisonSerializer})
    def create(self, request: Request, **path: str) -> Response:
        """Read it until `state` is done. `keys` go by table; the others are guessed."""
        asked = self.valid(StartComparisonSerializer)
        job = schema_comparisons.request(self.project, asked, self.user, timezone.now())
        return Response(ComparisonSerializer(job).data, status.HTTP_202_ACCEPTED)

    @get_action({(200, "text/plain"): str})
    def summary(self, request: Request, **path: str) -> HttpResponse:
        return download(schema_comparisons.report(self.get_object(), "txt"), "comparison.txt")

    @get_action({(200, "text/csv"): str})
    def csv(self, request: Request, **path: str) -> HttpResponse:
        return download(schema_comparisons.report(self.get_object(), "csv"), "comparison.csv")

    @post_action(SuggestPairsSerializer, OpenApiTypes.OBJECT, detail=False)
    def suggest(self, request: Request, **path: str) -> Response:
        """Keys and column pairs for a `dataset_match` rule."""
        asked = self.valid(SuggestPairsSerializer)
        return Response(mappings.suggest_match(asked["object"], asked["against"], timezone.now()))


class KeptFileSerializer(serializers.ModelSerializer[KeptFile]):
    rows_left_out = serializers.IntegerField(help_text="Differing rows that it has no room for.")

    class Meta:
        model = KeptFile
        fields = """id result export comparison table kind name size_bytes rows_left_out
            created_at""".split()


class RowFilterSerializer(serializers.Serializer[Any]):
    outcome = serializers.ChoiceField(OUTCOMES[1:], required=False)
    column = serializers.CharField(required=False, trim_whitespace=False)
    offset = serializers.IntegerField(default=0, min_value=0)
    limit = serializers.IntegerField(default=50, min_value=0, max_value=500)


class Files(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    """A result's differing rows and its `output`, and what an export wrote."""

    queryset = kept_files.whole_files().select_related("result", "comparison").order_by("-id")
    serializer_class = KeptFileSerializer
    filterset_fields = ["result", "export", "kind"]
    read_role = Role.DATA_VIEWER

    @get_action({(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def content(self, request: Request, **path: str) -> HttpResponseBase:
        return kept_files.as_download(self.get_object())

    @get_action(OpenApiTypes.OBJECT, parameters=[RowFilterSerializer])
    def rows(self, request: Request, **path: str) -> Response:
        """Of differences: both sides' cells, in the order of the keys."""
        kept, asked = self.get_object(), self.valid(RowFilterSerializer)
        with differences.reader(kept) as read:
            return Response(asdict(read(**asked)))

    @get_action({(200, "text/csv"): str})
    def csv(self, request: Request, **path: str) -> HttpResponseBase:
        """Of differences."""
        return differences.as_csv(self.get_object())


class StartExportSerializer(serializers.Serializer[Any]):
    object = ObjectField()
    destination = serializers.DictField(
        help_text="`file` for a download, or `table` with `source` and `overwrite`."
    )
    partition = IdField(required=False)
    date = serializers.CharField(default="", allow_blank=True, max_length=40)

    def validate(self, asked: dict[str, Any]) -> dict[str, Any]:
        if "partition" in asked:
            asked["partition"] = asked["object"].partitions.filter(pk=asked["partition"]).first()
            if asked["partition"] is None:
                problem = _("The object has no such partition.")
                raise serializers.ValidationError({"partition": problem})
        return asked


class DataExportSerializer(serializers.ModelSerializer[DataExport]):
    status = serializers.CharField(help_text="queued, running, cancelled, error or done.")

    class Meta:
        model = DataExport
        fields = """id object destination date state status step step_rows rows files problem
            created_at finished_at""".split()


class DataExports(
    mixins.DestroyModelMixin, ProjectViewSet, viewsets.ReadOnlyModelViewSet[DataExport], Cancellable
):
    """An object's rows, written to a file or a table. Deleting one never drops a table."""

    queryset = DataExport.objects.prefetch_related("files")
    serializer_class = DataExportSerializer
    filterset_fields = ["object"]
    read_role = Role.DATA_VIEWER

    @extend_schema(request=StartExportSerializer, responses={202: DataExportSerializer})
    def create(self, request: Request, **path: str) -> Response:
        """Read it until `state` is done."""
        asked = self.valid(StartExportSerializer)
        job = data_exports.request(asked.pop("object"), user=self.user, now=timezone.now(), **asked)
        return Response(DataExportSerializer(job).data, status.HTTP_202_ACCEPTED)
