from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from alerts.incidents import silences
from alerts.models import Incident
from alerts.triage.choosing import carried, chosen_incidents, way_back
from monitor.alerting.forms import SilenceForm
from monitor.alerting.silences import Coverable, add_silence, subject_of
from monitor.models import Rule
from monitor.rules.views import find_rule
from projects.models import Role
from projects.people.access import ProjectRequest, project_action, project_view
from projects.web.forms import errors_onto
from projects.web.pages import came_from, form_page, ids_in, outcome_shown, page_of


@project_view()
def silence_list(request: ProjectRequest) -> HttpResponse:
    page = page_of(request, request.project.silences.filter(is_ack=False))
    return render(request, "monitor/silences.html", {"page": page})


@project_view(Role.EDITOR)
def create(request: ProjectRequest) -> HttpResponse:
    project, incidents = request.project, chosen_incidents(request)
    if request.POST and not (incidents or "covers" in request.POST):
        messages.error(request, _("Tick at least one incident."))
        return redirect(way_back(request))
    offered = _around(request, incidents) if incidents else _offered(request)
    # A list of incidents posts only those that are ticked, and is answered with the form.
    form = SilenceForm(request.POST if "covers" in request.POST else None, offered)
    back = came_from(request, project.url_of("silences"))
    if form.is_valid():
        with errors_onto(form), transaction.atomic():
            asked = dict(form.cleaned_data)
            for covered in form.offered[asked.pop("covers")]:
                add_silence(project, covered, request.user, timezone.now(), **asked)
            messages.success(request, _("The silence is saved."))
            return redirect(back)
    intro = _(
        "Its rules still run and block, but send no alarm. To silence one rule, start from its "
        "page. Times are in {timezone}."
    ).format(timezone=timezone.get_current_timezone_name())
    return form_page(
        request, form, _("New silence"), intro=intro, back=back, hidden=carried(incidents)
    )


@project_action(Role.EDITOR)
def end(request: ProjectRequest, pk: int) -> HttpResponse:
    silence = get_object_or_404(request.project.silences, pk=pk)
    with outcome_shown(request, _("The silence is ended.")):
        silences.end(silence, request.user.username, timezone.now())
    return redirect("silences", request.project.name)


def _offered(request: ProjectRequest) -> list[list[Coverable]]:
    project = request.project
    if asked := ids_in(request.GET, "rule"):
        rule = find_rule(request, asked[0])
        return [[rule], [rule.object], list(project.grants.filter(name=rule.object.source))]
    everything: list[Coverable] = [*project.grants.all(), *project.monitored.defer("columns")]
    return [[each] for each in everything]


def _around(request: ProjectRequest, incidents: list[Incident]) -> list[list[Coverable]]:
    """The incidents' rules, then their objects, then their sources. An outage has only the last."""
    subjects = {each.subject for each in incidents}
    ids = [subject.removeprefix("rule:") for subject in subjects if subject.startswith("rule:")]
    rules = list(Rule.objects.whole().filter(pk__in=ids))
    grants = list(request.project.grants.all())
    down: list[Coverable] = [each for each in grants if subject_of(each) in subjects]
    objects = list(dict.fromkeys(rule.object for rule in rules))
    sources = [each for each in grants if any(each.name == one.source for one in objects)]
    return [[*rules], [*objects], down, [*sources]]
