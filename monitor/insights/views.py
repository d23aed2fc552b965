"""Pages for an object's profile, suggested rules, and a result's explanation and failing rows."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from checks.profiling.model import Profile as Outcome
from monitor.insights import lookups, profiles
from monitor.insights.forms import SuggestionsForm, choice_value
from monitor.jobs import cancelling
from monitor.models import Lookup, Profile, Result
from monitor.objects.views import find_object, to_suggestions
from projects.models import Role
from projects.people.access import ProjectRequest, project_action, project_view
from projects.store.storable import storable
from projects.web.forms import errors_onto, posted
from projects.web.pages import download, ids_in, outcome_shown, page_of, problem_shown

_LOOKUP = "monitor/parts/lookup.html"


@project_view(Role.DATA_VIEWER, to_post=Role.EDITOR)
def profile_page(request: ProjectRequest, pk: int) -> HttpResponse:
    monitored = find_object(request, pk)
    if request.method == "POST":
        profiles.request(monitored, timezone.now())
        return redirect("profile", request.project.name, pk)
    job, made = monitored.profiles.defer("outcome").first(), profiles.last_made(monitored)
    found = Outcome.model_validate(made.outcome) if made else None
    page = page_of(request, found.columns if found else [])
    context = {"object": monitored, "job": job, "made": made, "profile": found, "page": page}
    return render(request, "monitor/profile.html", context)


@project_view(Role.DATA_VIEWER)
def report(request: ProjectRequest, pk: int, suffix: str) -> HttpResponse:
    monitored = find_object(request, pk)
    job = profiles.last_made(monitored)
    if not (job and suffix in profiles.REPORTS):
        raise Http404(_("There is no such profile."))
    return download(profiles.report(job, suffix), f"profile-{monitored}.{suffix}")


@project_action(Role.EDITOR)
def cancel(request: ProjectRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Profile, pk=pk, object__project=request.project)
    with outcome_shown(request, _("The profile is cancelled.")):
        cancelling.cancel(job, timezone.now())
    return redirect("profile", request.project.name, job.object_id)


@project_action(Role.EDITOR)
def suggest(request: ProjectRequest, pk: int) -> HttpResponse:
    return to_suggestions(request, [find_object(request, pk)])


@project_view(Role.EDITOR)
def suggestions(request: ProjectRequest) -> HttpResponse:
    ids = ids_in(request.GET, "object")[: profiles.MAX_AT_ONCE]
    newest = Profile.objects.filter(object__project=request.project, object__in=ids)
    rows = newest.select_related("object__project").defer("outcome").order_by("object__name", "id")
    jobs = list({job.object_id: job for job in rows}.values())
    objects = [job.object for job in jobs]
    form = SuggestionsForm(posted(request), request.project, jobs)
    back = objects[0].get_absolute_url() if len(objects) == 1 else request.project.url_of("objects")
    if form.is_valid():
        with errors_onto(form):
            choices, shared = form.choices(), form.shared()
            if "download" in request.POST:
                return download(profiles.rule_file(choices, shared), "rules.yaml")
            added = profiles.add_rules(
                request.project, choices, shared, request.user, timezone.now()
            )
            said = ngettext("Added {count:,} rule.", "Added {count:,} rules.", len(added))
            if "schedule" in shared:
                said += " " + _("They run every day at {time}.")
            messages.success(request, said.format(count=len(added), time=form["time"].value()))
            return redirect(back)
    context = {
        "form": form,
        "back": back,
        "jobs": jobs,
        "is_ready": all(job.is_done for job in jobs),
        "tables": _offers(jobs, request.POST.getlist("ticked") if form.is_bound else None),
    }
    return render(request, "monitor/suggestions.html", context)


def _offers(
    jobs: Sequence[Profile], ticked: list[str] | None
) -> list[tuple[Profile, list[dict[str, Any]]]]:
    added = {job: profiles.already_added(job) for job in jobs}

    def offer(job: Profile, suggestion: dict[str, Any]) -> dict[str, Any]:
        name = suggestion["rule"]["name"]
        value = choice_value(job, name)
        return suggestion | {
            "value": value,
            "added_as": added[job].get(name),
            "is_ticked": suggestion["is_recommended"] if ticked is None else value in ticked,
        }

    return [(job, [offer(job, each) for each in job.suggestions]) for job in jobs]


def _find_lookup(request: ProjectRequest, pk: int) -> Lookup:
    return get_object_or_404(Lookup, pk=pk, result__run__project=request.project)


@project_action(Role.DATA_VIEWER)
def start_lookup(request: ProjectRequest, pk: int) -> HttpResponse:
    result = get_object_or_404(Result, pk=pk, run__project=request.project)
    column = request.POST.get("column")
    segment = column and storable({"column": column, "value": request.POST.get("value")})
    with problem_shown() as context:
        kind = request.POST.get("kind", "")
        context["lookup"] = lookups.request(result, kind, timezone.now(), segment)
    return render(request, _LOOKUP, context)


@project_view(Role.DATA_VIEWER)
def lookup_progress(request: ProjectRequest, pk: int) -> HttpResponse:
    job = _find_lookup(request, pk)
    return render(request, _LOOKUP, {"lookup": job, "problem": job.problem})


@project_view(Role.DATA_VIEWER)
def rows_csv(request: ProjectRequest, pk: int) -> HttpResponse:
    job = _find_lookup(request, pk)
    try:
        return download(lookups.rows_as_csv(job), f"failing-rows-{job.result_id}.csv")
    except ValidationError as error:
        raise Http404(" ".join(error.messages)) from None
