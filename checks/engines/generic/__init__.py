"""Any database that SQLAlchemy can reach and sqlglot can write for. It rests on the self-test."""

from importlib.metadata import entry_points

from checks.base.language import gettext_noop
from checks.engines.catalogue import Catalogue
from checks.engines.connection import Protocol
from checks.engines.engine import Engine
from checks.engines.generic.settings import PACKAGES, GenericSettings
from checks.engines.sources import Source


class Generic(Engine):
    kind = "sqlalchemy"
    label = gettext_noop("another database")
    drivers = (("sqlalchemy", "sqlalchemy"),)
    is_preloaded = False
    settings_model = GenericSettings
    transfer_class = "checks.engines.generic.transfer:GenericTransfer"

    def __init__(self, source: Source, protocol: Protocol | None = None) -> None:
        """With a protocol, another engine has read the URL and does the logging in."""
        self._protocol = protocol
        super().__init__(source)

    @classmethod
    def takes(cls, scheme: str) -> bool:
        if scheme == cls.kind or scheme in PACKAGES:
            return True
        installed = entry_points(group="sqlalchemy.dialects").names
        return scheme in {name.partition(".")[0] for name in installed}

    @property
    def description(self) -> str:
        return f"generic, {self._about}"

    def open(self, settings: GenericSettings) -> Catalogue:
        from checks.engines.generic.catalogue import GenericCatalogue, InformationSchema
        from checks.engines.generic.connection import GenericConnection
        from checks.engines.generic.fitting import fitted_dialect

        connection = GenericConnection(self.source, settings, self._protocol)
        try:
            dialect = fitted_dialect(connection)
        except BaseException:
            connection.close()
            raise
        self._about = f"through {connection.url.drivername}, writing {dialect}"
        return (InformationSchema if self._protocol else GenericCatalogue)(connection, dialect)
