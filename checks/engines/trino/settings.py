from checks.base.errors import SourceError
from checks.base.language import _
from checks.engines.settings import SecretText, ServerSettings
from checks.engines.sources import Address

_TLS_PORTS = (443, 8443)


class TrinoSettings(ServerSettings):
    """Its database is `catalog` or `catalog/schema`."""

    default_port = 8080

    # None is on with a password, a token or an authority, and on a port that is known for TLS.
    tls: bool | None = None
    ssl_ca: str = ""
    # A JSON web token, in place of a password.
    access_token: SecretText = ""

    @property
    def catalog(self) -> str:
        return self.database.partition("/")[0].lower()

    @property
    def schema_name(self) -> str:
        return self.database.partition("/")[2].rstrip("/").lower()

    @property
    def has_secret(self) -> bool:
        return bool(self.password or self.access_token)

    @property
    def uses_tls(self) -> bool:
        is_implied = self.has_secret or bool(self.ssl_ca) or self.port in _TLS_PORTS
        return is_implied if self.tls is None else self.tls

    @property
    def chosen_port(self) -> int:
        return self.port or (_TLS_PORTS[0] if self.uses_tls else self.default_port)

    @classmethod
    def location(cls, address: Address) -> str:
        settings = cls.read(address)
        if not settings.catalog:
            raise SourceError(_("Give Trino's database as catalog/schema, or as a catalog alone."))
        return f"{address.host}:{settings.chosen_port}/{address.database}"
