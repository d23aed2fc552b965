"""OpenID Connect's code flow with PKCE. Authlib checks the state, and the ID token's signature,
issuer, audience, nonce and times.

Import this module late, so that a site without single sign-on never loads Authlib.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _
from joserfc.errors import JoseError
from requests import RequestException

from projects.people.accounts import public_url
from projects.sign_in.identities import Identity

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10


def begin(request: HttpRequest, intent: dict[str, str]) -> str:
    """The provider's page. `finish` gives the intent back, to this browser only."""
    client, callback = _client(), public_url(reverse("sso-callback"))
    with _explained():
        begun = client.create_authorization_url(callback)
    client.save_authorize_data(request, redirect_uri=callback, intent=intent, **begun)
    return str(begun["url"])


def finish(request: HttpRequest) -> tuple[Identity, dict[str, str]]:
    """Raises ValidationError unless the provider vouches for someone."""
    if request.GET.get("error") == "access_denied":
        raise ValidationError(_("The sign-in was cancelled, or the provider did not allow it."))
    client = _client()
    begun = client.framework.get_state_data(request.session, request.GET.get("state"))
    if begun is None:
        raise ValidationError(_("This sign-in has expired, or was not started in this browser."))
    with _explained():
        token = client.authorize_access_token(request)
        if "id_token" not in token:
            raise ValueError("There is no ID token.")
        claims = token["userinfo"]
        # Some providers keep these out of the ID token.
        is_whole = {"email", "email_verified", settings.WEIR_OIDC_GROUPS_CLAIM} <= claims.keys()
        can_ask = "userinfo_endpoint" in client.server_metadata
        more = client.userinfo(token=token) if can_ask and not is_whole else {}
        return _identity(claims, more), begun["intent"]


def _identity(claims: Mapping[str, Any], more: Mapping[str, Any]) -> Identity:
    both = {**more, **claims}
    subject, email = claims["sub"], _text(both.get("email"))
    if not 0 < len(_text(subject)) <= 255:
        raise ValueError("The subject is not text of 1 to 255 characters.")
    groups = both.get(settings.WEIR_OIDC_GROUPS_CLAIM)
    return Identity(
        issuer=claims["iss"],
        subject=subject,
        username=_text(both.get("preferred_username")),
        email=email,
        # The flag is about the address that came with it. Amazon Cognito sends it as text.
        is_email_verified=any(
            each.get("email") == email and str(each.get("email_verified")).lower() == "true"
            for each in (claims, more)
        ),
        groups=frozenset(map(_text, groups if isinstance(groups, list) else [groups])) - {""},
    )


def _text(claim: object) -> str:
    return claim if isinstance(claim, str) and claim.isprintable() else ""


def _client() -> Any:
    """A new one for each request, so that the provider's keys and addresses are never stale."""
    issuer = settings.WEIR_OIDC_ISSUER.rstrip("/")
    return OAuth().register(
        "provider",
        client_id=settings.WEIR_OIDC_CLIENT_ID,
        client_secret=settings.WEIR_OIDC_CLIENT_SECRET,
        server_metadata_url=f"{issuer}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(dict.fromkeys(["openid", *settings.WEIR_OIDC_SCOPES])),
            "code_challenge_method": "S256",
            "default_timeout": _TIMEOUT_SECONDS,
        },
    )


@contextmanager
def _explained() -> Iterator[None]:
    """The cause is for the operator. Part of it can come from the URL, so no page shows it."""
    try:
        yield
    except RequestException as error:
        logger.warning("The sign-on provider did not answer: %.300r", str(error))
        problem = _("Weir cannot reach the sign-on provider. Its log has the cause.")
        raise ValidationError(problem) from None
    except (AuthlibBaseError, JoseError, ValueError, KeyError, RuntimeError) as error:
        logger.warning("A single sign-on was refused: %.300r", str(error))
        problem = _("Weir cannot accept the sign-on provider's answer. Its log has the cause.")
        raise ValidationError(problem) from None
