from django.contrib import messages
from django.db import transaction
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from monitor.alerting import audience
from monitor.backtests import views as backtest_views
from monitor.models import Rule
from monitor.objects import inspection
from monitor.objects.views import confirm_saved, find_object
from monitor.rules import pairing, rules, visibility
from monitor.rules.forms.conditions import in_words
from monitor.rules.forms.rule import RuleForm
from monitor.runs import history, runs
from monitor.runs.forms import RunForm
from monitor.runs.queueing import read_date
from projects.models import Role
from projects.people.access import ProjectRequest, project_view
from projects.web.forms import errors_onto, posted
from projects.web.pages import confirm, page_of, problem_shown
from projects.web.stale_forms import is_current

_POINTS_CHARTED = 90
# Few enough that the change history below them is not lost.
_RESULTS_SHOWN = 15
_CHANGES_SHOWN = 20


def find_rule(request: ProjectRequest, pk: int) -> Rule:
    return get_object_or_404(Rule.objects.whole().filter(object__project=request.project), pk=pk)


@project_view()
def rule_page(request: ProjectRequest, pk: int) -> HttpResponse:
    rule = find_rule(request, pk)
    check = rules.check_of(rule)
    points = list(history.points(rule, check)[:_POINTS_CHARTED])[::-1]
    chart = history.chart(check, points)
    results = rule.results.select_related("run").defer("run__statements")
    results = results.order_by(F("period").desc(nulls_first=True), "-id")
    changes = page_of(
        request,
        request.project.audit_entries.filter(subject=rule.subject),
        _CHANGES_SHOWN,
        "changes",
    )
    context = {
        "rule": rule,
        "check": check,
        **{key: in_words(alarm) for key, alarm in check.rule.alarms.items()},
        "chart": chart and chart | {"acks": history.acknowledged(rule, points)},
        "changes": visibility.rule_changes(changes, request.role),
        "changes_page": changes,
        "page": page_of(request, results, _RESULTS_SHOWN),
        "run_form": RunForm(),
        "unreached": audience.unreached(request.project, [rule]),
    }
    return render(request, "monitor/rule.html", context)


@project_view(Role.EDITOR)
def create(request: ProjectRequest, pk: int) -> HttpResponse:
    return _edit(request, Rule(object=find_object(request, pk)))


@project_view(Role.EDITOR)
def edit(request: ProjectRequest, pk: int) -> HttpResponse:
    return _edit(request, find_rule(request, pk))


def _edit(request: ProjectRequest, rule: Rule) -> HttpResponse:
    form = RuleForm(posted(request), rule, request.user, request.GET.get("template", ""))
    action = request.POST.get("action")
    if action == "suggest-name":
        return HttpResponse(form.suggested_name(), content_type="text/plain")
    if action == "preview-schedule":
        return render(request, "monitor/parts/upcoming.html", form.timing.preview(timezone.now()))
    if action == "suggest-pairs":
        return pairing.suggest(request, form)
    if action == "list-other-columns":
        return pairing.list_other_columns(request, form)
    if action == "check-sql":
        return _check_sql(request, form)
    if "backtest" in request.POST:
        return backtest_views.start(request, form)
    if is_current(request, rule.subject) and form.is_valid():
        with errors_onto(form):
            return _save(request, rule, form, is_trial=action == "trial")
        # The form may have offered a column that the table no longer has.
        if form.non_field_errors() and inspection.read_again(rule.object, timezone.now()):
            messages.info(request, _("The table's columns have changed. The form now lists them."))
            form = RuleForm(request.POST, rule, request.user)
    context = {"form": form, "rule": rule, "object": rule.object}
    return render(request, "monitor/rule_form.html", context)


def _save(request: ProjectRequest, rule: Rule, form: RuleForm, *, is_trial: bool) -> HttpResponse:
    now, date = timezone.now(), form.cleaned_data["date"]
    spec, unchecked = rules.validate_rule(rule, form.spec(), request.user, now)
    if is_trial:
        read_date(date, [rules.draft_check(rule.object, spec)], now)
    with transaction.atomic():
        rules.store(request.project, [(rule, spec)], now)
        confirm_saved(request, unchecked, _("The rule is saved."))
        trial = is_trial and runs.start_run(
            rule.object, [rule], now, date=date, is_trial=True, user=request.user
        )
    response = redirect(trial or rule)
    # Back then leads to this rule's form, and not to one that would make a second rule.
    response["Weir-Back"] = request.project.url_of("rule-edit", rule.pk)
    return response


@project_view(Role.EDITOR)
def delete(request: ProjectRequest, pk: int) -> HttpResponse:
    rule = find_rule(request, pk)
    return confirm(
        request,
        lambda: rules.delete_rules([rule], timezone.now()),
        title=_("Delete {name}").format(name=rule),
        consequence=_("Its history will be lost. To pause it instead, edit it and tick Suspended."),
        done=_("The rule is deleted."),
        back=rule.get_absolute_url(),
        then=rule.object.get_absolute_url(),
    )


def _check_sql(request: ProjectRequest, form: RuleForm) -> HttpResponse:
    with problem_shown() as context:
        date = request.POST.get("date", "")
        context["text"] = rules.check_sql(form.rule.object, form.sql_spec(), date, timezone.now())
    return render(request, "monitor/parts/checked_sql.html", context)
