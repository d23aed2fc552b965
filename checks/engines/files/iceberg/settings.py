from typing import Literal

from checks.base.errors import SourceError
from checks.base.fields import parameter
from checks.base.language import _, gettext_noop
from checks.engines.cloud.settings import ClientId, ClientSecret, CloudSettings
from checks.engines.files.remote.settings import AwsLogin
from checks.engines.settings import SecretText
from checks.engines.sources import Address


class _Catalog(CloudSettings):
    catalog_type: Literal["rest", "glue", "sql"] = parameter(
        "choice", gettext_noop("Kind of catalog"), default="rest"
    )
    catalog_url: str = parameter(
        "text",
        gettext_noop("URL of a REST catalog"),
        gettext_noop("As in https://catalog.example.com/api/catalog."),
        default="",
    )
    catalog_name: str = parameter(
        "text",
        gettext_noop("Catalog's name"),
        gettext_noop("A REST catalog calls it the warehouse."),
        default="",
    )
    access_token: SecretText = parameter("password", gettext_noop("Access token"), default="")
    client_id: ClientId = ""
    client_secret: ClientSecret = ""
    token_url: str = ""
    scope: str = "catalog"
    database_url: SecretText = parameter(
        "password",
        gettext_noop("Database URL of a SQL catalog"),
        gettext_noop("As in postgresql+psycopg://user:password@host/catalog."),
        default="",
    )


class IcebergSettings(AwsLogin, _Catalog):
    example = "iceberg://?catalog_url=https://catalog.example.com&catalog_name=sales"
    patterns = AwsLogin.patterns | dict.fromkeys(["catalog_url", "token_url"], r"https?://[^@?\s]+")

    def check(self) -> None:
        super().check()
        needed = {"rest": "catalog_url", "sql": "database_url"}.get(self.catalog_type)
        if needed and not getattr(self, needed):
            raise SourceError(
                _("This kind of catalog needs the option {option}.").format(option=needed)
            )

    @classmethod
    def location(cls, address: Address) -> str:
        settings = cls.read(address)
        return f"{settings.catalog_url or settings.catalog_type} {settings.catalog_name}".strip()
