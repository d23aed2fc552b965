"""Starting a session without a password, and proving that a user is as they were."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.backends import ModelBackend
from django.core import signing
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare, salted_hmac

from projects.models import User

PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"


class PasswordlessBackend(ModelBackend):
    """A session ends with its backend. Those of this one go on when passwords are turned off."""

    def authenticate(self, *arguments: Any, **credentials: Any) -> None:
        return None


def sign_in_without_password(request: HttpRequest, user: User) -> None:
    """The session is short, so that a change at the provider is soon followed."""
    login(request, user, f"{__name__}.PasswordlessBackend")
    request.session.set_expiry(timedelta(hours=settings.WEIR_OIDC_SESSION_HOURS))


def ticket_for(user: User, purpose: str) -> str:
    """It is void once the user signs in, changes their password or has their sessions ended."""
    return signing.dumps([user.pk, _state_of(user)], salt=f"weir.{purpose}")


def holder_of(ticket: str, purpose: str, lifetime: timedelta) -> User | None:
    try:
        pk, state = signing.loads(ticket, salt=f"weir.{purpose}", max_age=lifetime)
    except signing.BadSignature:
        return None
    user = User.objects.filter(pk=pk, is_active=True).first()
    return user if user and constant_time_compare(state, _state_of(user)) else None


def _state_of(user: User) -> str:
    state = f"{user.get_session_auth_hash()} {user.last_login}"
    return salted_hmac(__name__, state, algorithm="sha256").hexdigest()[:32]
