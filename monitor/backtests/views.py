from contextlib import suppress

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from monitor.backtests import backtests
from monitor.jobs import cancelling
from monitor.models import Backtest
from monitor.rules.forms.rule import RuleForm
from projects.models import Role
from projects.people.access import ProjectRequest, project_view
from projects.web.forms import errors_onto, problems_of

_PART = "monitor/parts/backtest.html"


def start(request: ProjectRequest, form: RuleForm) -> HttpResponse:
    """For the rule form's buttons."""
    rule, periods = form.rule, 90 if request.POST["backtest"] == "90" else 30
    if form.is_valid():
        with errors_onto(form):
            stored = rule if rule.pk else None
            job = backtests.request(rule.object, form.spec(), periods, timezone.now(), stored)
            return render(request, _PART, {"backtest": job})
    return render(request, _PART, {"problems": problems_of(form, form.timing)})


@project_view(Role.EDITOR)
def progress(request: ProjectRequest, pk: int) -> HttpResponse:
    """A POST cancels it."""
    job = get_object_or_404(Backtest, pk=pk, object__project=request.project)
    if request.method == "POST":
        with suppress(ValidationError):  # It has ended, and its outcome is shown.
            cancelling.cancel(job, timezone.now())
    return render(request, _PART, {"backtest": job, **backtests.shown(job)})
