"""What is done to the rules, or the objects, that are ticked in a list."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from monitor.bulk_actions import bulk_actions
from monitor.bulk_actions.forms import ActionForm
from monitor.models import Rule
from monitor.overview.listing import ObjectFilter, RuleFilter, with_counts
from projects.models import Role
from projects.people.access import ProjectRequest, project_action
from projects.web.forms import errors_onto
from projects.web.pages import came_from, form_page, ids_in

_SUBMITS = {
    "run": gettext_lazy("Run"),
    "notify": gettext_lazy("Save"),
    "copy": gettext_lazy("Copy"),
}


@project_action(Role.EDITOR)
def act(request: ProjectRequest, listed: str) -> HttpResponse:
    """The URL carries the list's own query, which is what "all that match" means."""
    listing = f"{reverse(listed, args=[request.project.name])}?{request.GET.urlencode()}"
    back = came_from(request, listing)
    rules, action = list(_chosen(request, listed)), request.POST.get("action", "")
    if not rules:
        messages.error(request, _("Tick at least one rule, or an object that has rules."))
        return redirect(back)

    if action in ("suspend", "resume"):
        bulk_actions.change(request.project, rules, timezone.now(), suspended=action == "suspend")
        messages.success(request, _headline(action, len(rules)))
        return redirect(back)
    if action not in _SUBMITS:
        raise Http404
    form = ActionForm(request.POST if "asked" in request.POST else None, request.project, action)
    if form.is_valid():
        with errors_onto(form):
            messages.success(request, _carry_out(request, action, rules, form.cleaned_data))
            return redirect("runs", request.project.name) if action == "run" else redirect(back)
    kept = [
        (key, value) for key in ("ticked", "all", "listed") for value in request.POST.getlist(key)
    ]
    title, hidden = _headline(action, len(rules)), [*kept, ("asked", "yes")]
    button = {"action": action, "submit": _SUBMITS[action], "asks_source": action == "copy"}
    return form_page(request, form, title, hidden=hidden, back=back, **button)


def _headline(action: str, count: int) -> str:
    """The title of the action's form or, if it has none, what was done."""
    words = {
        "suspend": ngettext("Suspended {count:,} rule.", "Suspended {count:,} rules.", count),
        "resume": ngettext("Resumed {count:,} rule.", "Resumed {count:,} rules.", count),
        "run": ngettext("Run {count:,} rule", "Run {count:,} rules", count),
        "notify": ngettext(
            "Change the channels of {count:,} rule", "Change the channels of {count:,} rules", count
        ),
        "copy": ngettext("Copy {count:,} rule", "Copy {count:,} rules", count),
    }
    return words[action].format(count=count)


def _chosen(request: ProjectRequest, listed: str) -> QuerySet[Rule]:
    rules = Rule.objects.whole().filter(object__project=request.project)
    is_objects = listed == "objects"
    if is_objects:
        listing = ObjectFilter(request.GET, with_counts(request.project.monitored.all()))
    else:
        listing = RuleFilter(request.GET, rules)
    if not listing.is_valid():
        raise Http404  # A filter that is passed over would widen what is changed.
    ticked = ids_in(request.POST, "ticked")
    if request.POST.get("all"):
        unticked = set(ids_in(request.POST, "listed")) - set(ticked)
        rows = listing.qs.exclude(pk__in=unticked)
    else:
        rows = listing.qs.filter(pk__in=ticked)
    return rules.filter(object__in=rows.values("pk")) if is_objects else rows


def _carry_out(
    request: ProjectRequest, action: str, rules: list[Rule], asked: dict[str, Any]
) -> str:
    project, now = request.project, timezone.now()
    if action == "run":
        runs = bulk_actions.run(rules, asked["date"], request.user, now)
        return _("Runs started: {count:,}.").format(count=len(runs))
    if action == "notify":
        bulk_actions.change(project, rules, now, notify=sorted(asked["notify"]))
        return _("The channels are changed.")
    made = len(bulk_actions.copy(project, rules, list(asked["targets"]), now))
    kept = len(rules) * len(asked["targets"]) - made
    said = _("Copies made: {count:,}.").format(count=made)
    if kept:
        said += " " + _("Left alone, as the name is taken: {count:,}.").format(count=kept)
    return said
