"""A user's own details and tokens, and the site admin's list of users."""

from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from projects.models import Token, User
from projects.people import accounts
from projects.people.access import SignedInRequest, site_admin_view
from projects.people.forms import ContactForm, TokenForm, UserForm
from projects.sign_in import identities, second_factors
from projects.web.forms import errors_onto, posted
from projects.web.new_secrets import new_secret, show_secret
from projects.web.pages import confirm, form_page, outcome_shown, page_of
from projects.web.stale_forms import is_current


def contact(request: SignedInRequest) -> HttpResponse:
    form = ContactForm(posted(request), instance=User.objects.get(pk=request.user.pk))
    if is_current(request, f"user:{request.user.pk}") and form.is_valid():
        form.save()
        messages.success(request, _("Your details are saved."))
        return redirect("contact")
    intro = _("Rules that name you as a recipient alert you here.")
    return form_page(request, form, _("Your details"), intro=intro)


@require_POST
def switch_language(request: SignedInRequest) -> HttpResponse:
    if (code := request.POST.get("language", "")) in dict(settings.LANGUAGES):
        request.user.language = code
        request.user.save(update_fields=["language"])
    back = request.POST.get("next", "")
    return redirect(
        back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else "home"
    )


def tokens(request: SignedInRequest) -> HttpResponse:
    return tokens_page(request, request.user)


def tokens_page(request: SignedInRequest, owner: User) -> HttpResponse:
    form = TokenForm(posted(request))
    if form.is_valid():
        with errors_onto(form):
            accounts.require_active(owner)
            days = form.cleaned_data.pop("days")
            expires_at = timezone.now() + timedelta(days) if days else None
            _token, secret = Token.issue(owner, expires_at=expires_at, **form.cleaned_data)
            return show_secret(request, request.path, secret)
    context = {
        "form": form,
        "secret": new_secret(request),
        "owner": owner,
        "tokens": owner.tokens.all(),
        "days": settings.WEIR_OIDC_TOKEN_DAYS,
    }
    return render(request, "projects/tokens.html", context)


def revoke_token(request: SignedInRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(request.user.tokens, pk=pk)
    return confirm_revoking(request, token, reverse("tokens"))


def confirm_revoking(request: SignedInRequest, token: Token, back: str) -> HttpResponse:
    return confirm(
        request,
        token.delete,
        title=_("Revoke {token}").format(token=token),
        consequence=_("Anything that uses this token will stop working."),
        done=_("The token is revoked."),
        back=back,
    )


@site_admin_view
def users(request: SignedInRequest) -> HttpResponse:
    rows = User.objects.order_by("username").select_related("second_factor")
    page = page_of(request, rows.prefetch_related("projects", "groups"))
    return render(request, "projects/users.html", {"page": page, "link": new_secret(request)})


@site_admin_view
def edit_user(request: SignedInRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    form = UserForm(posted(request), instance=user)
    for right, reason in accounts.fixed_rights(user, request.user).items():
        form.fields[right].disabled, form.fields[right].help_text = True, reason
    if is_current(request, f"user:{pk}") and form.is_valid():
        form.save()
        return redirect("users")
    return form_page(request, form, _("Edit {name}").format(name=user), back=reverse("users"))


@require_POST
@site_admin_view
def password_link(request: SignedInRequest, pk: int) -> HttpResponse:
    link = ""
    with outcome_shown(request, ""):
        link = accounts.issue_password_link(get_object_or_404(User, pk=pk))
    return show_secret(request, reverse("users"), link)


@site_admin_view
def remove_second_factor(request: SignedInRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    return confirm(
        request,
        lambda: second_factors.remove(accounts.other_than(request.user, user)),
        title=_("Remove the second factor of {user}").format(user=user),
        consequence=_(
            "Make sure that it is they who ask. Their password alone will be enough to sign in."
        ),
        done=_("The second factor is removed."),
        back=reverse("users"),
    )


@site_admin_view
def disconnect(request: SignedInRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    return confirm(
        request,
        lambda: identities.disconnect(accounts.other_than(request.user, user)),
        title=_("Disconnect {user} from single sign-on").format(user=user),
        consequence=_(
            "They lose their sessions, their tokens and what their groups gave them, and can then "
            "be connected anew. To keep them out, disable them instead."
        ),
        done=_("{user} is disconnected.").format(user=user),
        back=reverse("users"),
    )
