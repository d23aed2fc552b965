"""Who may do what. Every page and API view under a project goes through `authorise`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.middleware import HtmxDetails

from projects.jobs import heartbeats
from projects.models import Project, Role, User

View = Callable[..., HttpResponse]

_LAST_PROJECT = "last_project"


class SignedInRequest(HttpRequest):
    user: User
    htmx: HtmxDetails


class ProjectRequest(SignedInRequest):
    project: Project
    role: Role


def authorise(user: User, project_name: str, needed: Role) -> tuple[Project, Role]:
    """To a stranger, a project does not exist."""
    project = Project.objects.filter(name=project_name).first()
    role = user.role_in(project) if project else None
    if project is None or role is None:
        raise Http404(
            _("There is no project '{name}' that you are a member of.").format(name=project_name)
        )
    if not role.includes(needed):
        raise PermissionDenied(
            _("This needs the {role} role in {project}.").format(
                role=needed.label.lower(), project=project
            )
        )
    return project, role


def require_site_admin(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied(_("Only a site admin can do this."))


def project_view(
    role: Role = Role.VIEWER, *, to_post: Role | None = None
) -> Callable[[View], View]:
    """A page of one project. The view gets a `ProjectRequest`, and times in the user's zone."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: ProjectRequest, project: str, **arguments: Any) -> HttpResponse:
            needed = to_post if to_post and request.method not in ("GET", "HEAD") else role
            request.project, request.role = authorise(request.user, project, needed)
            if request.session.get(_LAST_PROJECT) != project:
                request.session[_LAST_PROJECT] = project
            with timezone.override(request.user.zone_or(request.project.zone)):
                return view(request, **arguments)

        return guarded

    return decorate


def project_action(role: Role) -> Callable[[View], View]:
    """A `project_view` behind a button. It takes only a POST."""
    return lambda view: require_POST(project_view(role)(view))


def site_admin_view(view: View) -> View:
    @wraps(view)
    def guarded(request: SignedInRequest, **arguments: Any) -> HttpResponse:
        require_site_admin(request.user)
        return view(request, **arguments)

    return guarded


def current_project(request: HttpRequest, projects: list[Project]) -> Project | None:
    """The project last visited, else the first."""
    last = request.session.get(_LAST_PROJECT)
    return min(projects, key=lambda project: project.name != last, default=None)


def navigation(request: HttpRequest) -> dict[str, Any]:
    """What the frame around every page needs. `can.editor` is true for editors and admins."""
    user = getattr(request, "user", None)
    ways_in = {"has_sso": bool(settings.WEIR_OIDC_ISSUER), "has_passwords": settings.WEIR_PASSWORDS}
    if not isinstance(user, User):
        return ways_in
    projects = list(user.visible_projects())
    project = getattr(request, "project", None) or current_project(request, projects)
    role = getattr(request, "role", None) or (user.role_in(project) if project else None)
    can = {each.value: role is not None and role.includes(each) for each in Role}
    silent = heartbeats.silent(timezone.now())
    return ways_in | {"silent": silent, "projects": projects, "project": project, "can": can}
