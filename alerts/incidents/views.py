from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.http import base36_to_int
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache

from alerts.delivery import links
from alerts.incidents import actions, silences
from alerts.incidents.forms import (
    AckForm,
    AssignForm,
    CommentForm,
    DismissForm,
    IncidentFilter,
    SignedAckForm,
)
from alerts.models import Delivery, Incident
from alerts.triage import grouping
from alerts.triage.choosing import carried, chosen_incidents, way_back
from alerts.triage.folding import Folding
from projects.models import Role
from projects.people.access import ProjectRequest, SignedInRequest, project_action, project_view
from projects.web.forms import errors_onto, posted
from projects.web.languages import use_language
from projects.web.pages import form_page, ids_in, outcome_shown, page_of

_DELIVERIES_SHOWN = 8


@project_view()
def inbox(request: ProjectRequest) -> HttpResponse:
    now, folding = timezone.now(), Folding(request.project)
    filters = IncidentFilter({"status": "unresolved", **request.GET.dict()})
    try:
        rows = filters.narrow(request.project.incidents.as_of(now).ranked(now), folding)
    except ValidationError:
        return redirect("incidents", request.project.name)
    asked = filters.cleaned_data
    if asked["status"] in ("", "resolved") or asked["cause"]:
        newest = F("resolved_at").desc(nulls_first=True)
        page = page_of(request, rows.order_by(newest, *grouping.MOST_URGENT_FIRST))
        groups = [grouping.Group([incident]) for incident in page]
    else:
        page = page_of(request, grouping.causes(rows, folding))
        groups = grouping.groups(rows, page)
    grouping.mark(groups, folding, request.project, now)
    context = {
        "page": page,
        "groups": groups,
        "asked": asked,
        "priorities": IncidentFilter.PRIORITIES,
        "statuses": Incident.STATUSES,
        "people": request.project.people(),
        "nobody": IncidentFilter.NOBODY,
        "is_filtered": bool(request.GET),
    }
    return render(request, "alerts/incidents.html", context)


@project_view()
def incident_page(request: ProjectRequest, pk: int) -> HttpResponse:
    incident = _find(request, pk)
    folding = Folding(request.project)
    folding.mark([incident])
    failures = incident.failures.order_by(F("ended_at").desc(nulls_first=True), "-date", "-id")
    deliveries = Delivery.objects.filter(pk__in=incident.items.values("delivery")).select_related(
        "channel", "user"
    )
    context = {
        "incident": incident,
        "folding": folding,
        "silence": silences.InForce(request.project, timezone.now()).over(incident.scopes),
        "failures": page_of(request, failures, key="failures"),
        "page": page_of(request, incident.timeline.all()),
        "deliveries": page_of(request, deliveries, _DELIVERIES_SHOWN, "messages"),
        "people": request.project.people(),
        "ack_form": AckForm(),
        "comment_form": CommentForm(),
    }
    return render(request, "alerts/incident.html", context)


@project_view(Role.EDITOR)
def acknowledge(request: ProjectRequest) -> HttpResponse:
    """The inbox posts only the incidents that are ticked, and is answered with the form."""
    chosen = [each for each in chosen_incidents(request) if not each.resolved_at]
    if not chosen:
        messages.error(request, _("Tick at least one incident that is not resolved."))
        return redirect(way_back(request))
    form = AckForm(request.POST if "reason" in request.POST else None)
    if form.is_valid():
        with errors_onto(form), transaction.atomic():
            reason, now = form.cleaned_data["reason"], timezone.now()
            for each in chosen:
                actions.acknowledge(each, form.total_minutes, reason, request.user.username, now)
            messages.success(request, _("Acknowledged. A blocked task stays blocked."))
            return redirect(way_back(request))
    context = {"incidents": chosen, "hidden": carried(chosen), "back": way_back(request)}
    return render(request, "alerts/acknowledge.html", {"ack_form": form, **context})


@project_action(Role.EDITOR)
def end_ack(request: ProjectRequest, pk: int) -> HttpResponse:
    incident = _find(request, pk)
    with outcome_shown(request, _("The ACK is ended.")):
        actions.end_ack(incident, request.user.username, timezone.now())
    return redirect(incident)


@project_view(Role.EDITOR)
def assign(request: ProjectRequest) -> HttpResponse:
    chosen, back, author = chosen_incidents(request), way_back(request), request.user.username
    if not chosen:
        messages.error(request, _("Tick at least one incident."))
        return redirect(back)
    form = AssignForm(request.POST if "owner" in request.POST else None, request.project, author)
    if form.is_valid():
        with errors_onto(form), transaction.atomic():
            owner = form.cleaned_data["owner"]
            for each in chosen:
                actions.assign(each, owner, author, timezone.now())
            messages.success(request, _("Assigned to {owner}.").format(owner=owner or _("nobody")))
            return redirect(back)
    title = ngettext("Assign {count:,} incident", "Assign {count:,} incidents", len(chosen))
    context = {"hidden": carried(chosen), "submit": _("Assign"), "back": back}
    return form_page(request, form, title.format(count=len(chosen)), **context)


@project_action(Role.EDITOR)
def check_now(request: ProjectRequest, pk: int) -> HttpResponse:
    incident, runs = _find(request, pk), []
    with outcome_shown(
        request, _("It is being checked again. If it passes, the incident resolves.")
    ):
        runs = actions.check_now(incident, request.user.username, timezone.now())
    return redirect(runs[0] if len(runs) == 1 else incident)


@project_view(Role.EDITOR)
def comment(request: ProjectRequest, pk: int) -> HttpResponse:
    incident, form = _find(request, pk), CommentForm(posted(request))
    if form.is_valid():
        actions.comment(incident, form.cleaned_data["text"], request.user.username, timezone.now())
        return redirect(incident)
    title = _("Comment on {incident}").format(incident=incident)
    return form_page(request, form, title, back=incident.get_absolute_url())


@project_view(Role.EDITOR)
def dismiss(request: ProjectRequest, pk: int, failure: int | None = None) -> HttpResponse:
    incident, form = _find(request, pk), DismissForm(posted(request))
    which = get_object_or_404(incident.failures, pk=failure) if failure is not None else None
    if form.is_valid():
        with errors_onto(form):
            reason, author = form.cleaned_data["reason"], request.user.username
            actions.dismiss(incident, [which.pk] if which else None, reason, author, timezone.now())
            return redirect(incident)
    title = _("Dismiss {failure}") if which else _("Dismiss all failures of {incident}")
    title, back = title.format(failure=which, incident=incident), incident.get_absolute_url()
    intro = _("Weir stops waiting for these rows to pass. No result changes, and no gate opens.")
    return form_page(request, form, title, intro=intro, submit=_("Dismiss"), back=back)


@never_cache
@login_not_required
def acknowledge_by_link(request: HttpRequest, key: str) -> HttpResponse:
    """The link in a message is signed, so it needs no sign-in. Opening it changes nothing."""
    now = timezone.now()
    if (delivery := links.delivery_of(key, now)) is None:
        return render(request, "alerts/link_expired.html", status=404)
    project = delivery.channel.project
    alarmed = delivery.items.filter(kind="alarm", withheld="").values("incident")
    incidents = list(project.incidents.as_of(now).filter(pk__in=alarmed).order_by("pk"))
    form = (AckForm if delivery.user else SignedAckForm)(posted(request))
    statuses = {incident.status for incident in incidents}
    offered = [each.pk for each in incidents if each.status == "open" or "open" not in statuses]
    ticked = ids_in(request.POST, "incident") if form.is_bound else offered
    if form.is_valid():
        with errors_onto(form), transaction.atomic():
            if not (chosen := [each for each in incidents if each.pk in ticked]):
                raise ValidationError(_("Tick at least one incident."))
            reason, author = form.cleaned_data["reason"], _author(delivery, form)
            for incident in chosen:
                actions.acknowledge(incident, form.total_minutes, reason, author, now)
            return redirect(request.path)
    context = {"ack_form": form, "incidents": incidents, "statuses": statuses, "ticked": ticked}
    with timezone.override(project.zone):
        return render(request, "alerts/link.html", context)


def follow_short_link(request: SignedInRequest, code: str) -> HttpResponse:
    """A short link, for members: to the message's incident, or the inbox if it has several."""
    visible = Delivery.objects.filter(channel__project__in=request.user.visible_projects())
    delivery = get_object_or_404(visible, pk=base36_to_int(code))
    first, *others = delivery.items.all()
    if others:
        return redirect("incidents", delivery.channel.project.name)
    return redirect(first.incident or first.notice["result_url"])


def _author(delivery: Delivery, form: AckForm) -> str:
    """A typed name must not pass for a member's."""
    if delivery.user:
        return delivery.user.username
    name, place = form.cleaned_data["name"], delivery.recipient or delivery.channel
    with use_language(delivery.channel.project.language):
        return _("{name} (by the link sent to {place})").format(name=name, place=place)


def _find(request: ProjectRequest, pk: int) -> Incident:
    return get_object_or_404(request.project.incidents.as_of(timezone.now()), pk=pk)
