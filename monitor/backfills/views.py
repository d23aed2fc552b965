from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from monitor.backfills import backfills
from monitor.models import Backfill
from projects.jobs.jobs import State
from projects.models import Role
from projects.people.access import ProjectRequest, project_action, project_view
from projects.web.pages import outcome_shown, page_of


@project_view()
def backfill_page(request: ProjectRequest, pk: int) -> HttpResponse:
    backfill = get_object_or_404(Backfill, pk=pk, object__project=request.project)
    context = {
        "backfill": backfill,
        "object": backfill.object,
        "ended": backfill.runs.filter(state=State.DONE).count(),
        "page": page_of(request, backfill.runs.defer("statements").order_by("pk")),
    }
    return render(request, "monitor/backfill.html", context)


@project_action(Role.EDITOR)
def cancel(request: ProjectRequest, pk: int) -> HttpResponse:
    backfill = get_object_or_404(Backfill, pk=pk, object__project=request.project)
    with outcome_shown(request, ""):
        backfills.cancel(backfill, timezone.now())
    return redirect(backfill)
