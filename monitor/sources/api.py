from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import inline_serializer
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.models import Grant, Source
from monitor.sources import browsing, sources
from projects.api.base import (
    ListCreateDestroy,
    ProjectViewSet,
    SiteAdminViewSet,
    get_action,
    post_action,
)
from projects.models import Project, Role
from projects.people.access import require_site_admin


def names(**options: Any) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(max_length=200), required=False, **options
    )


class SourceSerializer(serializers.ModelSerializer[Source]):
    url = serializers.CharField(write_only=True, max_length=4000, help_text="Never given back.")
    functions = names(max_length=1000)
    allowed_parameters = names(max_length=1000, allow_null=True)
    schemas = names(read_only=True)
    self_test_failures = names(read_only=True, help_text="What the server got wrong.")
    references = serializers.DictField(
        child=serializers.CharField(), read_only=True, help_text="Where its secrets are kept."
    )
    problem = serializers.CharField(
        read_only=True, required=False, help_text="Why it could not be reached when it was saved."
    )

    class Meta:
        model = Source
        fields = """id name url kind location schemas timeout_seconds max_runs functions
            allowed_parameters references problem self_test self_test_failures""".split()
        read_only_fields = ["kind", "location", "self_test"]

    def create(self, data: dict[str, Any]) -> Source:
        return self.update(Source(name=data["name"]), data)

    def update(self, source: Source, data: dict[str, Any]) -> Source:
        if data.get("name", source.name) != source.name:
            raise serializers.ValidationError({"name": _("A source's name cannot change.")})
        fill(source, data)
        source.save()
        return source


def fill(source: Source, data: dict[str, Any]) -> None:
    for key in set(data) - {"url"}:
        setattr(source, key, data[key])
    if "url" in data:
        sources.set_url(source, data["url"])
        vars(source)["problem"] = sources.verify(source, may_be_down=True)


class AddressSerializer(serializers.Serializer[Any]):
    url = serializers.CharField(write_only=True, max_length=4000)


class Sources(SiteAdminViewSet, viewsets.ModelViewSet[Source]):
    """The site's sources. One that refuses the login is not saved; one that is down is."""

    queryset = Source.objects.filter(uploads_of=None)
    serializer_class = SourceSerializer

    @post_action()
    def test(self, request: Request, **path: str) -> Response:
        """Connect, and run the self-test. The answer is 400, with the cause, if it cannot."""
        source = self.get_object()
        sources.reach(source)
        source.save(update_fields=sources.FOUND)
        return Response(SourceSerializer(source).data)

    @post_action(
        AddressSerializer,
        inline_serializer(
            "Reached",
            {
                "schemas": names(),
                "self_test": serializers.CharField(),
                "self_test_failures": names(),
            },
        ),
        detail=False,
    )
    def test_url(self, request: Request, **path: str) -> Response:
        """Connect to one that is not saved. The answer is 400, with the cause, if that fails."""
        source = Source(name="default")
        sources.set_url(source, self.valid(AddressSerializer)["url"])
        sources.reach(source)
        return Response({name: getattr(source, name) for name in sources.FOUND})


class GrantSerializer(serializers.ModelSerializer[Grant]):
    project = serializers.SlugRelatedField("name", queryset=Project.objects.all())
    schemas = names(allow_null=True, allow_empty=False, help_text="Null for all of them.")

    class Meta:
        model = Grant
        fields = ["id", "source", "project", "schemas", "writable"]
        extra_kwargs = {"source": {"queryset": Source.objects.filter(uploads_of=None)}}
        validators: list[Any] = []

    def create(self, data: dict[str, Any]) -> Grant:
        return sources.grant(**data)


class Grants(ListCreateDestroy, SiteAdminViewSet):
    """Which projects may read which sources. Granting again replaces the grant."""

    queryset = Grant.objects.filter(source__uploads_of=None).select_related("project")
    serializer_class = GrantSerializer
    filterset_fields = ["source"]


class ProjectSourceSerializer(serializers.ModelSerializer[Grant]):
    url = serializers.CharField(write_only=True, max_length=4000, help_text="Never given back.")
    id = serializers.IntegerField(source="source_id", read_only=True)
    kind = serializers.CharField(source="source.kind", read_only=True)
    schemas = names(allow_null=True, allow_empty=False, help_text="Null for all of them.")
    problem = serializers.CharField(source="source.problem", read_only=True, required=False)

    class Meta:
        model = Grant
        fields = ["id", "name", "url", "kind", "schemas", "writable", "problem"]

    def create(self, data: dict[str, Any]) -> Grant:
        source = Source(name=data["name"])
        fill(source, {"url": data["url"]})
        projects, writable = [self.context["view"].project], data.get("writable", False)
        return sources.save_source(source, projects, data.get("schemas"), writable=writable)[0]


class BrowseSerializer(serializers.Serializer[Any]):
    schema = serializers.CharField(default="", allow_blank=True, max_length=200)
    search = serializers.CharField(default="", allow_blank=True, max_length=200)


class ProjectSources(mixins.ListModelMixin, mixins.CreateModelMixin, ProjectViewSet):
    """The sources granted to the project. A site admin can make and grant one in a single call."""

    queryset = Grant.objects.select_related("source")
    serializer_class = ProjectSourceSerializer
    lookup_field = "name"
    lookup_value_regex = r"[-\w]+"
    roles = {"tables": Role.EDITOR}

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if self.action == "create":
            require_site_admin(self.user)

    @get_action(
        inline_serializer("Catalogue", {"schemas": names(), "tables": names()}),
        parameters=[BrowseSerializer],
    )
    def tables(self, request: Request, **path: str) -> Response:
        """The granted schemas, and the tables of one or those that match a fuzzy search."""
        asked = self.valid(BrowseSerializer)
        found = browsing.browse(self.project, self.get_object().name, **asked)
        return Response({"schemas": found.schemas, "tables": found.tables})
