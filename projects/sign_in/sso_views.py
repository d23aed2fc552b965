"""Going to the provider, and coming back."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from projects.models import User
from projects.people.access import SignedInRequest, View
from projects.sign_in import identities, sessions
from projects.sign_in.forms import OwnPasswordForm
from projects.web.forms import posted
from projects.web.pages import came_from, form_page

_TIME_TO_CONNECT = timedelta(minutes=15)


def _sso_view(view: Callable[..., HttpResponse]) -> View:
    """A ValidationError becomes a page that says what to do next."""

    @wraps(view)
    def explained(request: HttpRequest, *arguments: Any) -> HttpResponse:
        if not settings.WEIR_OIDC_ISSUER:
            messages.info(request, _("This Weir has no single sign-on."))
            return redirect("security" if request.user.is_authenticated else "login")
        try:
            return view(request, *arguments)
        except ValidationError as refusal:
            context = {"problems": refusal.messages, "code": getattr(refusal, "code", "")}
            return render(request, "projects/sign_in/refused.html", context, status=403)

    return explained


@login_not_required
@require_GET
@_sso_view
def start(request: HttpRequest) -> HttpResponse:
    from projects.sign_in import provider

    return redirect(provider.begin(request, {"next": came_from(request, reverse("home"))}))


@_sso_view
def start_connecting(request: HttpRequest, user: User) -> HttpResponse:
    """For a form by which the user has shown that the account is theirs.

    The Content-Security-Policy lets no form redirect to another site, so a page goes between.
    """
    from projects.sign_in import provider

    intent = {"next": reverse("home"), "ticket": sessions.ticket_for(user, "connect")}
    url = provider.begin(request, intent)
    response = render(request, "projects/sign_in/leaving.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response


@login_not_required
@require_GET
@_sso_view
def callback(request: HttpRequest) -> HttpResponse:
    from projects.sign_in import provider

    identity, intent = provider.finish(request)
    proven = None
    if ticket := intent.get("ticket"):
        proven = sessions.holder_of(ticket, "connect", _TIME_TO_CONNECT)
        if proven is None:
            raise ValidationError(
                _("This sign-in has expired, or was not started in this browser.")
            )
    user = identities.account_of(identity, timezone.now(), proven)
    sessions.sign_in_without_password(request, user)
    if proven:
        messages.success(request, _("From now on, you sign in with single sign-on."))
    return redirect(intent["next"])


@_sso_view
def connect(request: SignedInRequest) -> HttpResponse:
    if not request.user.has_password:
        return redirect("security")
    form = OwnPasswordForm(posted(request), request)
    if form.is_valid():
        return start_connecting(request, request.user)
    intro = _(
        "You keep your projects and tokens. Your password and second factor are removed, "
        "and you sign in only through your company's provider."
    )
    title, back = _("Connect to single sign-on"), reverse("security")
    return form_page(request, form, title, intro=intro, submit=_("Continue"), back=back)
