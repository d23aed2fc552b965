"""What is done to the rules, or the objects, that are ticked in a list."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from monitor.bulk_actions import bulk_actions
from monitor.bulk_actions.forms import ActionForm, EditForm
from monitor.models import Rule
from monitor.objects.objects import delete_object
from monitor.overview.listing import ObjectFilter, RuleFilter, with_counts
from monitor.rules.rules import delete_rules
from projects.models import Role
from projects.people.access import ProjectRequest, project_action
from projects.web.forms import errors_onto
from projects.web.pages import came_from, form_page, ids_in

_NAMES_SHOWN = 200
_SUBMITS = {
    "run": gettext_lazy("Run"),
    "notify": gettext_lazy("Save"),
    "copy": gettext_lazy("Copy"),
}


@project_action(Role.EDITOR)
def act(request: ProjectRequest, listed: str) -> HttpResponse:
    """The URL carries the list's own query, which is what "all that match" means."""
    listing = f"{request.project.url_of(listed)}?{request.GET.urlencode()}"
    back = came_from(request, listing)
    rows, action = _chosen(request, listed), request.POST.get("action", "")
    if action == "delete" and rows:
        return _delete(request, list(rows), back)
    whole = Rule.objects.whole()
    rules = list(whole.filter(object__in=rows.values("pk")) if listed == "objects" else rows)
    if not rules:
        messages.error(request, _("Tick at least one rule, or an object that has rules."))
        return redirect(back)

    if action in ("suspend", "resume"):
        bulk_actions.change(request.project, rules, timezone.now(), suspended=action == "suspend")
        messages.success(request, _headline(action, len(rules)))
        return redirect(back)
    if action == "edit":
        return _edit(request, rules, list(rows), back)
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


def _edit(
    request: ProjectRequest, rules: list[Rule], rows: Sequence[Any], back: str
) -> HttpResponse:
    form, count = EditForm(request.POST if "asked" in request.POST else None, rules), len(rules)
    if form.is_valid():
        with errors_onto(form):
            bulk_actions.edit(request.project, rules, timezone.now(), **form.changes())
            said = ngettext("Changed {count:,} rule.", "Changed {count:,} rules.", count)
            messages.success(request, said.format(count=count))
            return redirect(back)
    title = ngettext("Edit {count:,} rule", "Edit {count:,} rules", count).format(count=count)
    context = {"form": form, "title": title, "back": back, **_asking(rows, rules)}
    return render(request, "monitor/bulk_edit.html", context)


def _delete(request: ProjectRequest, rows: list[Any], back: str) -> HttpResponse:
    count, are_rules = len(rows), isinstance(rows[0], Rule)
    if are_rules:
        title = ngettext("Delete {count:,} rule", "Delete {count:,} rules", count)
        done = ngettext("Deleted {count:,} rule.", "Deleted {count:,} rules.", count)
        consequence = _("Their history will be lost. To pause them instead, suspend them.")
    else:
        title = ngettext(
            "Stop monitoring {count:,} object", "Stop monitoring {count:,} objects", count
        )
        done = ngettext("Deleted {count:,} object.", "Deleted {count:,} objects.", count)
        consequence = _(
            "Their rules, runs and results will be deleted. The tables themselves are not touched."
        )
    if "asked" not in request.POST:
        context = {"title": title.format(count=count), "consequence": consequence, "back": back}
        return render(request, "monitor/bulk_delete.html", context | _asking(rows, rows))
    if are_rules:
        delete_rules(rows, timezone.now())
    for monitored in [] if are_rules else rows:
        delete_object(monitored, timezone.now())
    messages.success(request, done.format(count=count))
    return redirect(back)


def _asking(rows: Sequence[Any], affected: Sequence[Any]) -> dict[str, Any]:
    """The form names its rows, so that one which comes to match meanwhile is left alone."""
    return {
        "hidden": [("ticked", ",".join(str(row.pk) for row in rows)), ("asked", "yes")],
        "chosen": affected[:_NAMES_SHOWN],
        "more": len(affected[_NAMES_SHOWN:]),
    }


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


def _chosen(request: ProjectRequest, listed: str) -> QuerySet[Any]:
    """Rules or objects, as the list has them."""
    rules = Rule.objects.whole().filter(object__project=request.project)
    if listed == "objects":
        listing = ObjectFilter(request.GET, with_counts(request.project.monitored.all()))
    else:
        listing = RuleFilter(request.GET, rules)
    if not listing.is_valid():
        raise Http404  # A filter that is passed over would widen what is changed.
    ticked = ids_in(request.POST, "ticked")
    rows: QuerySet[Any] = listing.qs
    if request.POST.get("all"):
        unticked = set(ids_in(request.POST, "listed")) - set(ticked)
        return rows.exclude(pk__in=unticked)
    return rows.filter(pk__in=ticked)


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
