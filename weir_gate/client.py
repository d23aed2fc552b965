"""Calling a Weir server's API."""

from __future__ import annotations

import os
from typing import Any
from urllib.parse import quote

import requests

_CONNECT_SECONDS = 10


class WeirError(Exception):
    """The call failed, so nothing is known about the data."""


class UnreachableError(WeirError):
    """No answer came from Weir itself."""


class Client:
    """For one project. The URL and the token default to WEIR_URL and WEIR_TOKEN."""

    def __init__(self, project: str, url: str | None = None, token: str | None = None) -> None:
        self.project = project
        self.url = _setting(url, "WEIR_URL", "the server's address").rstrip("/")
        self._token = _setting(token, "WEIR_TOKEN", "an API token")
        if not (self._token.isascii() and self._token.isprintable()):
            raise WeirError("WEIR_TOKEN is not a token that Weir made.")

    def request(
        self, method: str, path: str, timeout_seconds: float, **sent: Any
    ) -> tuple[int, dict[str, Any]]:
        """The status and JSON of the answer. Raises WeirError for one in the API's error format."""
        try:
            response = requests.request(
                method,
                f"{self.url}/api/v1/projects/{quote(self.project, safe='')}/{path}",
                auth=self._with_token,
                timeout=(min(_CONNECT_SECONDS, timeout_seconds), timeout_seconds),
                allow_redirects=False,
                **sent,
            )
        except ValueError:
            raise WeirError("WEIR_URL must look like https://weir.example.com.") from None
        except requests.RequestException as error:
            cause = type(error).__name__
            raise UnreachableError(f"Cannot reach Weir at {self.url} ({cause}).") from None
        try:
            answer = dict(response.json())
        except (ValueError, TypeError):
            status = response.status_code
            raise UnreachableError(f"{self.url} answered {status}, but not as Weir.") from None
        if isinstance(error_body := answer.get("error"), dict):
            raise WeirError(error_body.get("message"))
        return response.status_code, answer

    def _with_token(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """As a plain header, the token would give way to a login in the user's .netrc."""
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _setting(given: str | None, variable: str, meaning: str) -> str:
    if value := (os.environ.get(variable, "") if given is None else given).strip():
        return value
    raise WeirError(f"Set {variable} to {meaning}.")
