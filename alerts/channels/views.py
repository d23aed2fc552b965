from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from alerts.channels import setup
from alerts.channels.forms import ChannelForm
from alerts.channels.kinds import KINDS
from alerts.delivery import outbox
from alerts.models import Channel, Delivery
from projects.models import Role
from projects.people.access import ProjectRequest, project_action, project_view
from projects.web.forms import errors_onto, posted
from projects.web.new_secrets import new_secret, show_secret
from projects.web.pages import confirm, form_page, outcome_shown, page_of
from projects.web.stale_forms import is_current


@project_view()
def channel_list(request: ProjectRequest) -> HttpResponse:
    kinds = {kind: _(transport.label) for kind, transport in KINDS.items()}
    context = {"channels": request.project.channels.all(), "kinds": kinds}
    return render(request, "alerts/channels.html", context)


@project_view()
def channel_page(request: ProjectRequest, pk: int) -> HttpResponse:
    channel, now = _find(request, pk), timezone.now()
    page = page_of(request, channel.deliveries.select_related("user").prefetch_related("items"))
    context = {
        "channel": channel,
        "page": page,
        "secret": new_secret(request),
        "is_sending": any(each.is_on_its_way(now) for each in page),
    }
    return render(request, "alerts/channel.html", context)


@project_view(Role.ADMIN)
def create(request: ProjectRequest, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise Http404
    title = _("New channel: {kind}").format(kind=_(KINDS[kind].label))
    return _edit(request, Channel(project=request.project, kind=kind), title)


@project_view(Role.ADMIN)
def edit(request: ProjectRequest, pk: int) -> HttpResponse:
    channel = get_object_or_404(request.project.channels, pk=pk, kind__in=KINDS)
    return _edit(request, channel, _("Edit {name}").format(name=channel))


@project_action(Role.ADMIN)
def send_test(request: ProjectRequest, pk: int) -> HttpResponse:
    channel = _find(request, pk)
    with outcome_shown(request, _("A test message is on its way.")):
        setup.send_test(channel, request.user, timezone.now())
    return redirect(channel)


@project_action(Role.ADMIN)
def verify(request: ProjectRequest, pk: int) -> HttpResponse:
    channel = _find(request, pk)
    with outcome_shown(request, _("The receiver answered the challenge.")):
        setup.verify(channel, timezone.now())
    return redirect(channel)


@project_action(Role.ADMIN)
def send_again(request: ProjectRequest, pk: int) -> HttpResponse:
    delivery = get_object_or_404(Delivery, channel__project=request.project, pk=pk)
    with outcome_shown(request, _("The message is on its way.")):
        outbox.send_again(delivery, timezone.now())
    return redirect(delivery.channel)


@project_view(Role.ADMIN)
def delete(request: ProjectRequest, pk: int) -> HttpResponse:
    channel = _find(request, pk)
    return confirm(
        request,
        lambda: setup.delete_channel(channel),
        title=_("Delete {name}").format(name=channel),
        consequence=_("Rules will stop alerting it, and its delivery log will be deleted."),
        done=_("The channel is deleted."),
        back=channel.get_absolute_url(),
        then=request.project.url_of("channels"),
    )


def _find(request: ProjectRequest, pk: int) -> Channel:
    return get_object_or_404(request.project.channels, pk=pk)


def _edit(request: ProjectRequest, channel: Channel, title: str) -> HttpResponse:
    form = ChannelForm(posted(request), channel)
    if is_current(request, f"channel:{channel.pk}") and form.is_valid():
        with errors_onto(form):
            channel.name = form.cleaned_data["name"]
            secrets = setup.save_channel(
                channel, form.settings(), timezone.now(), by_site_admin=request.user.is_superuser
            )
            messages.success(request, _("The channel is saved."))
            return show_secret(
                request, channel.get_absolute_url(), secrets.get("signing_secret", "")
            )
    submit = _("Verify and save") if channel.has_challenge else _("Save")
    back = request.project.url_of("channels")
    return form_page(request, form, title, intro=channel.obstacle, submit=submit, back=back)
