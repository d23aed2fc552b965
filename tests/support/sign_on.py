"""An OpenID Connect provider, and a browser's way through it."""

from datetime import UTC
from urllib.parse import urlsplit

import pytest
import requests
import time_machine
from django.contrib.auth import get_user
from django.test import Client

from tests.support.clouds.stand_ins import stand_in


class Provider:
    def __init__(self, url):
        self.url = url
        self.settings = {
            "WEIR_OIDC_ISSUER": url,
            "WEIR_OIDC_CLIENT_ID": "weir",
            "WEIR_OIDC_CLIENT_SECRET": "a secret",
            "WEIR_OIDC_ADMIN_GROUP": "platform",
        }

    def knows(self, subject, **claims):
        usual = {"email": f"{subject}@example.com", "email_verified": True, "groups": []}
        requests.put(f"{self.url}/users/{subject}", json=usual | claims).raise_for_status()

    def answer(self, url, **form):
        """The path to which the provider's page sends the browser back."""
        back = urlsplit(requests.post(url, form, allow_redirects=False).headers["Location"])
        return f"{back.path}?{back.query}"

    def sign_in(self, subject, client=None, url=None, **claims):
        """Weir's answer when the browser comes back. `url` is where Weir has sent it already."""
        self.knows(subject, **claims)
        client = client or Client()
        return client.get(self.answer(url or client.get("/sso/").url, sub=subject))


def user_of(client):
    """The username in a client's session, which is empty if it has none."""
    return get_user(client).username


@pytest.fixture(scope="session")
def provider():
    with stand_in("oidc") as url:
        yield Provider(url)


@pytest.fixture
def sso(provider, project, settings, clock):
    """The console in this process uses the provider, and keeps its time."""
    clock.move_to(time_machine.escape_hatch.datetime.datetime.now(UTC))
    for name, value in provider.settings.items():
        setattr(settings, name, value)
    return provider


@pytest.fixture
def turn_passwords_off(settings):
    def turn():
        settings.WEIR_PASSWORDS = False
        backends = settings.AUTHENTICATION_BACKENDS
        settings.AUTHENTICATION_BACKENDS = [each for each in backends if ".ModelB" not in each]

    return turn
