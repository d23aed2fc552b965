from dataclasses import replace
from typing import Any

from checks.base.errors import SourceError
from checks.base.fields import parameter
from checks.base.language import _, gettext_noop
from checks.engines.cloud.settings import ClientId, ClientSecret, CloudSettings
from checks.engines.settings import SecretText
from checks.engines.sources import Address


class DatabricksSettings(CloudSettings):
    path_fields = ("default_catalog", "default_schema")
    harmless = frozenset({"default_catalog", "default_schema", "http_path"})
    example = "databricks://token:TOKEN@host/catalog/schema?http_path=/sql/1.0/warehouses/ID"
    patterns = {"host": r"[\w.-]+", "http_path": r"/?[\w/.?=-]+"}

    host: str = parameter("host", gettext_noop("Host"))
    port: int | None = None
    http_path: str = parameter(
        "text",
        gettext_noop("HTTP path"),
        gettext_noop("It is under the warehouse's Connection details."),
    )
    default_catalog: str = parameter("text", gettext_noop("Catalog"), default="")
    default_schema: str = parameter(
        "text",
        gettext_noop("Schema"),
        gettext_noop("For tables that are named without one."),
        default="",
    )
    access_token: SecretText = parameter("password", gettext_noop("Access token"), default="")
    client_id: ClientId = ""
    client_secret: ClientSecret = ""

    @classmethod
    def values_in(cls, address: Address) -> dict[str, Any]:
        """It takes the URL that Databricks gives for SQLAlchemy too."""
        renamed = {"catalog": "default_catalog", "schema": "default_schema"}
        values = super().values_in(replace(address, password=""))
        values = {renamed.get(name, name): value for name, value in values.items() if value}
        token = {"access_token": address.password} if address.password else {}
        return {"host": "", "http_path": ""} | values | token

    def check(self) -> None:
        if not (self.access_token or (self.client_id and self.client_secret)):
            raise SourceError(_("Give an access token, or an OAuth client's ID and secret."))

    @property
    def server(self) -> str:
        return f"{self.host}:{self.port}" if self.port else self.host
