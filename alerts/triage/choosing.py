"""Which incidents a page acts on: those that are ticked, or a group as its list has it."""

from django.core.exceptions import ValidationError
from django.http import Http404
from django.utils import timezone

from alerts.incidents.forms import IncidentFilter
from alerts.models import Incident
from alerts.triage.folding import Folding
from projects.people.access import ProjectRequest
from projects.web.pages import came_from, ids_in


def chosen_incidents(request: ProjectRequest) -> list[Incident]:
    rows = request.project.incidents.as_of(timezone.now())
    ticked = ids_in(request.POST or request.GET, "incident")
    if ticked or not request.GET.get("cause"):
        return list(rows.filter(pk__in=ticked))
    try:
        return list(IncidentFilter(request.GET).narrow(rows.open(), Folding(request.project)))
    except ValidationError:
        raise Http404 from None  # A filter that is passed over would widen what is changed.


def carried(chosen: list[Incident]) -> list[tuple[str, str]]:
    """A form's hidden field, so that it acts on what it showed and not on what has opened since."""
    return [("incident", ",".join(str(each.pk) for each in chosen))]


def way_back(request: ProjectRequest) -> str:
    return came_from(request, request.project.url_of("incidents"))
