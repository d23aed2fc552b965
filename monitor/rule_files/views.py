"""Bringing a rule file into a project, and taking one out."""

import hashlib
import re
from collections.abc import Iterable
from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import ngettext

from monitor.objects.views import find_object
from monitor.rule_files import applying, pulling
from monitor.rule_files.forms import RuleFileForm
from projects.models import Role
from projects.people.access import ProjectRequest, project_view
from projects.web import pages
from projects.web.forms import errors_onto, posted

_CHANGES_SHOWN, _WARNINGS_SHOWN = 1_000, 100
_PLACE = re.compile(r"[^:]+:(\d+): ")


@project_view(Role.EDITOR)
def upload(request: ProjectRequest) -> HttpResponse:
    """Only the plan that was shown is carried out. If it has changed since, it is shown again."""
    form = RuleFileForm(posted(request), request.FILES or None, request.project)
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        apply = partial(
            applying.apply_file,
            request.project,
            form.rules,
            request.user,
            timezone.now(),
            notes=form.notes,
            prune=form.cleaned_data["prune"],
        )
        with errors_onto(form):
            plan = apply(dry_run=True)
            digest = hashlib.sha256("".join(sorted(map(_said, plan.changes))).encode()).hexdigest()
            if request.POST.get("approved") == digest:
                count = len(apply(dry_run=False).changes)
                said = ngettext("Made {count:,} change.", "Made {count:,} changes.", count)
                messages.success(request, said.format(count=count))
                return redirect("rules", request.project.name)
            context |= _shown(plan)
            context |= {"plan": plan, "digest": digest, "has_changed": "approved" in request.POST}
    context["problems"] = _with_lines(form.non_field_errors())
    return render(request, "monitor/import_rules.html", context)


def _shown(plan: applying.Plan) -> dict[str, object]:
    """Of a long plan, the deletions come first."""
    changes = plan.changes
    if len(changes) > _CHANGES_SHOWN:
        changes = sorted(changes, key=lambda change: change.action != "delete")
    return {
        "changes": changes[:_CHANGES_SHOWN],
        "more_changes": len(changes[_CHANGES_SHOWN:]),
        "warnings": _with_lines(plan.warnings[:_WARNINGS_SHOWN]),
        "more_warnings": len(plan.warnings[_WARNINGS_SHOWN:]),
    }


def _with_lines(problems: Iterable[object]) -> list[tuple[str, str]]:
    """Each with the line that it starts by naming, if it does."""
    found = ((str(each), _PLACE.match(str(each))) for each in problems)
    return [(text, place[1] if place else "") for text, place in found]


def _said(change: applying.Change) -> str:
    return repr((change.action, change.object, change.rule, sorted(change.differences.items())))


@project_view(Role.DATA_VIEWER)
def download(request: ProjectRequest, pk: int | None = None) -> HttpResponse:
    only = find_object(request, pk) if pk else None
    name = slugify(str(only or request.project).replace(".", "-"), allow_unicode=True) or "rules"
    with pages.outcome_shown(request, ""):
        return pages.download(pulling.export(request.project, only), f"{name}.yaml")
    return redirect("rules", request.project.name)
