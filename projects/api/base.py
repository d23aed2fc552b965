"""What the API's views are built on."""

from collections.abc import Callable
from typing import Any, ClassVar, NoReturn, cast

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, mixins, permissions, routers, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.fields import empty
from rest_framework.request import Request
from rest_framework.response import Response

from projects.audit import audit
from projects.models import Project, Role, Token, User
from projects.people.access import authorise, require_site_admin
from projects.store.writes import undone

Decorator = Callable[[Any], Any]
# For an action that answers with a whole list.
UNPAGED: dict[str, Any] = {"pagination_class": None, "filter_backends": []}


class IdField(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=10**18 - 1, **options)


class SignedInViewSet(viewsets.GenericViewSet[Any]):
    lookup_value_regex = r"\d{1,18}"
    http_method_names = ["get", "post", "patch", "delete", "head"]

    # The actions that a token limited to gates may take.
    gate_actions: ClassVar[tuple[str, ...]] = ()

    def dispatch(self, request: HttpRequest, *arguments: Any, **path: Any) -> HttpResponseBase:
        """With `validate_only`, a request is carried out whole, and then undone."""
        is_real = request.GET.get("validate_only", "false").lower() in ("false", "0")
        if is_real or request.method in permissions.SAFE_METHODS:
            return super().dispatch(request, *arguments, **path)
        audit.expect_nothing()
        with undone():
            response = super().dispatch(request, *arguments, **path)
        return HttpResponse(status=204) if response.status_code < 300 else response

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if cast("Token", request.auth).gates_only and self.action not in self.gate_actions:
            raise PermissionDenied(_("This token can only call gates."))
        # A gate that answered 2xx without checking would let a pipeline through.
        if self.action in self.gate_actions and "validate_only" in request.query_params:
            raise serializers.ValidationError(_("A gate takes no validate_only."))

    def throttled(self, request: Request, wait: float) -> NoReturn:
        refusal = _("A user can make {most:,} calls a minute.")
        raise exceptions.Throttled(wait, refusal.format(most=settings.WEIR_CALLS_PER_MINUTE))

    @property
    def user(self) -> User:
        return cast("User", self.request.user)

    def valid(self, serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        """The request's body, or for a read its query, as the serializer accepts it."""
        is_read = self.request.method in permissions.SAFE_METHODS
        data = self.request.query_params if is_read else self.request.data
        asked = serializer(data=data, context=self.get_serializer_context())
        asked.is_valid(raise_exception=True)
        return dict(asked.validated_data)

    def paged(self, rows: Any, serializer: type[serializers.Serializer[Any]]) -> Response:
        """The page of the rows that the request asks for."""
        return self.get_paginated_response(serializer(self.paginate_queryset(rows), many=True).data)


class SiteAdminViewSet(SignedInViewSet):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        require_site_admin(self.user)


class ProjectViewSet(SignedInViewSet):
    """Rows of the project that the URL names, for those with the role."""

    # How the rows lead to their project.
    project_field: ClassVar[str] = "project"
    read_role: ClassVar[Role] = Role.VIEWER
    write_role: ClassVar[Role] = Role.EDITOR
    # The role for an action, where it is neither of those.
    roles: ClassVar[dict[str, Role]] = {}

    # Absent while the OpenAPI schema is being made.
    project: Project
    role: Role

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        usual = self.read_role if request.method in permissions.SAFE_METHODS else self.write_role
        needed = self.roles.get(self.action, usual)
        self.project, self.role = authorise(self.user, self.kwargs["project"], needed)

    def get_queryset(self) -> Any:
        rows = super().get_queryset()
        is_request = hasattr(self, "project")
        return rows.filter(**{self.project_field: self.project}) if is_request else rows.none()


class ListCreateDestroy(mixins.ListModelMixin, mixins.CreateModelMixin, mixins.DestroyModelMixin):
    """For rows that are added and removed, but never changed."""


class ListRetrieveUpdate(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.UpdateModelMixin):
    """For rows that can be read and changed."""


def get_action(responses: Any = empty, parameters: Any = None, **options: Any) -> Decorator:
    """A GET on one row, and what the schema says of it. `options` are those of DRF's `action`."""
    return _action(extend_schema(parameters=parameters, responses=responses), options)


def post_action(body: Any = None, responses: Any = empty, **options: Any) -> Decorator:
    """The same for a POST."""
    described = extend_schema(request=body, responses=responses)
    return _action(described, {"methods": ["post"]} | options)


def _action(described: Decorator, options: dict[str, Any]) -> Decorator:
    def decorate(view: Any) -> Any:
        usual = {"detail": True, "url_path": view.__name__.replace("_", "-")}
        return described(action(**usual | options)(view))

    return decorate


def routes(**viewsets_by_path: type[viewsets.ViewSetMixin]) -> list[Any]:
    router = routers.SimpleRouter()
    for prefix, viewset in viewsets_by_path.items():
        router.register(prefix.replace("_", "-"), viewset, basename=viewset.__name__.lower())
    return router.urls
