from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_noop

from monitor.lineage import drawing, view_scans
from monitor.lineage.graph import Graph
from monitor.lineage.statuses import surroundings
from monitor.objects.views import find_object
from projects.audit import audit
from projects.models import Role
from projects.people.access import ProjectRequest, project_action, project_view
from projects.web.pages import page_of

_LISTED = 15


@project_view()
def lineage(request: ProjectRequest, pk: int) -> HttpResponse:
    monitored = find_object(request, pk)
    # It is read first, so that a scan which has ended is never shown beside an older drawing.
    scan = request.project.view_scans.filter(source=monitored.source).last()
    context: dict[str, object] = {"object": monitored, "scan": scan}
    if around := surroundings(Graph(request.project), monitored.subject):
        context |= {
            "own": around.own,
            "drawing": drawing.draw(around),
            "box": {"width": drawing.BOX_WIDTH, "height": drawing.BOX_HEIGHT},
            "upstream": page_of(request, around.upstream, _LISTED, "upstream"),
            "downstream": page_of(request, around.downstream, _LISTED, "downstream"),
        }
    return render(request, "monitor/lineage.html", context)


@project_action(Role.EDITOR)
def read_views(request: ProjectRequest, pk: int) -> HttpResponse:
    monitored = find_object(request, pk)
    view_scans.request(monitored, timezone.now())
    audit.note(gettext_noop("asked to read the views of"), request.project, monitored.source)
    return redirect("object-lineage", request.project.name, pk)
