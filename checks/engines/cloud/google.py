"""Logging in to Google Cloud."""

import json
from typing import TYPE_CHECKING, cast

from checks.base.errors import SourceError
from checks.base.fields import parameter
from checks.base.language import _, gettext_noop
from checks.engines.cloud.settings import CloudSettings, check_endpoint
from checks.engines.settings import SecretText

if TYPE_CHECKING:
    from google.auth.credentials import Credentials

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class GoogleSettings(CloudSettings):
    service_account_key: SecretText = parameter(
        "password",
        gettext_noop("Service account key"),
        gettext_noop("Paste the JSON file. Leave it empty to use this machine's credentials."),
        default="",
    )
    endpoint: str = ""
    anonymous: bool = False

    def check(self) -> None:
        has_own_login = self.anonymous or bool(self.service_account_key)
        check_endpoint(self.endpoint, has_own_login=has_own_login)

    def credentials(self) -> "Credentials":
        """Raises Google's own errors too."""
        import google.auth
        from google.auth.credentials import AnonymousCredentials
        from google.oauth2.service_account import Credentials

        if self.anonymous:
            return AnonymousCredentials()
        if not self.service_account_key:
            return google.auth.default(_SCOPES)[0]
        try:
            # Other kinds of credential file can name a program to run, or a file to send.
            key = json.loads(self.service_account_key)
            return cast("Credentials", Credentials.from_service_account_info(key, scopes=_SCOPES))
        except (ValueError, AttributeError, TypeError):
            raise SourceError(
                _("The service account key must be the whole JSON file that Google gave you.")
            ) from None
