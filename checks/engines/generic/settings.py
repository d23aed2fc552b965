from dataclasses import replace
from typing import Any

from pydantic import ConfigDict

from checks.base.errors import SourceError
from checks.base.fields import parameter
from checks.base.language import _, gettext_noop
from checks.engines.settings import ServerSettings
from checks.engines.sources import Address

SCHEME = "sqlalchemy"
# What to install for the dialects that users are likeliest to name.
PACKAGES = {
    "awsathena": "pyathena[sqlalchemy]",
    "mssql": "pyodbc",
    "oracle": "oracledb",
    "teradatasql": "teradatasqlalchemy",
}


class GenericSettings(ServerSettings):
    """Any other option goes to SQLAlchemy."""

    model_config = ConfigDict(extra="allow")

    # Some dialects take the server from their options.
    host: str = parameter("host", gettext_noop("Host"), default="")
    dialect: str = parameter(
        "text",
        gettext_noop("SQLAlchemy dialect"),
        gettext_noop("As its URLs begin, such as mssql+pyodbc or oracle+oracledb."),
    )
    # The name of the sqlglot dialect, where it does not follow from SQLAlchemy's.
    sqlglot: str = ""

    @classmethod
    def values_in(cls, address: Address) -> dict[str, Any]:
        parts = [address.scheme, address.driver][address.scheme == SCHEME :]
        return super().values_in(address) | {"dialect": "+".join(filter(None, parts))}

    @classmethod
    def address_of(cls, scheme: str, values: dict[str, Any]) -> Address:
        others = {name: value for name, value in values.items() if name != "dialect"}
        return replace(super().address_of(scheme, others), driver=values["dialect"])

    @classmethod
    def is_secret(cls, name: str) -> bool:
        """odbc_connect is a whole connection string."""
        return name == "odbc_connect" or super().is_secret(name)

    @classmethod
    def location(cls, address: Address) -> str:
        if not (dialect := cls.values_in(address)["dialect"]):
            raise SourceError(_("Name SQLAlchemy's dialect, as in sqlalchemy+mssql+pyodbc://."))
        port = f":{address.port}" if address.port else ""
        return f"{dialect}://{address.host}{port}/{address.database}"
