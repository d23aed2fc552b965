"""A workspace's REST API: logging in as a service principal, and what queries have read."""

import time
from collections.abc import Sequence
from typing import Any

import requests

from checks.base.errors import cannot_connect
from checks.engines.databricks.settings import DatabricksSettings

_SECONDS = 30
_RENEWAL_SECONDS = 300
_IDS_IN_A_REQUEST = 100


class Workspace:
    def __init__(self, settings: DatabricksSettings) -> None:
        self._settings = settings
        self._token, self._renew_at = settings.access_token, 0.0

    def headers(self) -> dict[str, str]:
        settings = self._settings
        if settings.client_id and time.monotonic() >= self._renew_at:
            granted = self._request(
                "POST",
                "oidc/v1/token",
                data={"grant_type": "client_credentials", "scope": "all-apis"},
                auth=(settings.client_id, settings.client_secret),
            )
            self._token = granted["access_token"]
            self._renew_at = time.monotonic() + granted["expires_in"] - _RENEWAL_SECONDS
        return {"Authorization": f"Bearer {self._token}"}

    def bytes_read(self, statements: Sequence[str]) -> int | None:
        """None until the history has the figures of all, which it never has for a cluster's."""
        found: list[dict[str, Any]] = []
        for start in range(0, len(statements), _IDS_IN_A_REQUEST):
            wanted = {
                "filter_by.statement_ids": statements[start : start + _IDS_IN_A_REQUEST],
                "include_metrics": "true",
                "max_results": _IDS_IN_A_REQUEST,
            }
            found += self._request(
                "GET", "api/2.0/sql/history/queries", params=wanted, headers=self.headers()
            ).get("res", [])
        if sum(bool(each.get("is_final")) for each in found) < len(statements):
            return None
        return sum(each.get("metrics", {}).get("read_bytes", 0) for each in found)

    def _request(self, method: str, path: str, **options: Any) -> Any:
        url = f"https://{self._settings.server}/{path}"
        try:
            answer = requests.request(
                method, url, timeout=_SECONDS, allow_redirects=False, **options
            )
            answer.raise_for_status()
            return answer.json()
        except requests.RequestException as error:
            is_down = isinstance(error, requests.ConnectionError | requests.Timeout)
            is_down &= not isinstance(error, requests.exceptions.SSLError)
            is_busy = error.response is not None and error.response.status_code >= 429
            reason = self._settings.redacted(error)
            raise cannot_connect(reason, is_temporary=is_down or is_busy) from None
