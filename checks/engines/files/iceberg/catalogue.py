"""The tables of an Iceberg catalog. Its namespaces are the schemas."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import requests
from pyiceberg import exceptions
from pyiceberg.table import Table

from checks.base.errors import CheckError, SourceError, SourceUnavailableError
from checks.base.language import _
from checks.engines.catalogue import TableName
from checks.engines.duckdb.transfer import DuckDBTransfer
from checks.engines.files.catalogue import FilesCatalogue, FileTable
from checks.engines.files.iceberg.settings import IcebergSettings
from checks.engines.files.iceberg.snapshot import IcebergSnapshot
from checks.engines.files.listing import Listing
from checks.engines.files.remote.connection import RemoteConnection
from checks.engines.files.remote.settings import (
    AwsLogin,
    AzureSettings,
    GcsSettings,
    S3Settings,
    StoreSettings,
)
from checks.engines.files.remote.store import Store
from checks.engines.sources import Source
from checks.engines.transfer import BulkTransfer

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem
    from pyiceberg.catalog import Catalog

_PREFIX = "iceberg://tables/"
_TEMPORARY = (
    requests.ConnectionError,
    requests.Timeout,
    exceptions.ServerError,
    exceptions.ServiceUnavailableError,
    exceptions.TooManyRequestsError,
)
# The names that a catalog gives to the settings of a store.
_S3_NAMES = {
    "s3.access-key-id": "access_key_id",
    "s3.secret-access-key": "secret_access_key",
    "s3.session-token": "session_token",
    "s3.endpoint": "endpoint",
    "client.region": "region",
    "s3.region": "region",
}


@dataclass(frozen=True)
class _CatalogTable(FileTable):
    def __str__(self) -> str:
        return TableName.__str__(self)


class _Disk(StoreSettings):
    """A SQL catalog may keep its tables on this machine."""

    scheme = "file"

    def file_system(self) -> "FileSystem":
        from pyarrow.fs import LocalFileSystem

        return LocalFileSystem()

    def delta_options(self) -> dict[str, str]:
        return {}


class IcebergCatalogue(FilesCatalogue):
    connection: RemoteConnection

    def __init__(self, source: Source, settings: IcebergSettings) -> None:
        self._settings = settings
        super().__init__(RemoteConnection(source, _PREFIX))
        try:
            with self._asking(SourceError):
                self._catalog = _connect(settings)
        except CheckError:
            self.connection.close()
            raise

    @property
    def database_name(self) -> str:
        return self._settings.catalog_name

    def render_standalone(self, query: Any) -> None:
        """No other DuckDB knows the files by these names."""

    def all_schemas(self) -> list[str]:
        found: set[tuple[str, ...]] = set()
        with self._asking(SourceError):
            waiting = self._catalog.list_namespaces()
            while waiting:
                found.add(namespace := waiting.pop())
                with suppress(exceptions.BadRequestError):  # It may have only one level.
                    waiting += set(self._catalog.list_namespaces(namespace)) - found
        return sorted(map(".".join, found))

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        with self._asking(CheckError):
            return sorted(each[-1] for each in self._catalog.list_tables(schema))

    def tables_named(self, schema: str, name: str) -> list[str] | None:
        """By loading it, which the run does next in any case."""
        if not name.strip("."):  # In a URL, it would lead to the namespace.
            return None
        self._listing(self._as_files(TableName(schema, name)))
        return [name]

    def search_path(self) -> list[str]:
        return self.schemas if len(self.schemas) == 1 else ["default"]

    def _as_files(self, table: TableName) -> FileTable:
        return table if isinstance(table, FileTable) else _CatalogTable(table.schema, table.name)

    def _list(self, table: TableName) -> Listing:
        with self._asking(CheckError):
            found = self._catalog.load_table((*table.schema.split("."), table.name))
        return IcebergSnapshot(self._folder(found), str(table), found.metadata)

    def _folder(self, table: Table) -> Path:
        # Whoever may write a table sets its properties, so they do not say where a login goes.
        given = dict(table.io.properties.items() - table.metadata.properties.items())
        stores = self.connection.stores
        settings = self._store_settings(table.metadata.location, given)
        stores.append(Store(settings, self.connection.watchdog, f"{_PREFIX}{len(stores)}"))
        return stores[-1].root

    def _store_settings(self, location: str, given: Mapping[str, str]) -> StoreSettings:
        """With the login that the catalog hands out, if it does."""
        scheme, server, path, *_rest = urlsplit(location)
        place: dict[str, Any] = {"bucket": server, "prefix": path.strip("/")}
        if scheme in ("s3", "s3a", "s3n"):
            login = self._settings.model_dump(include=set(AwsLogin.model_fields))
            if "s3.access-key-id" in given:
                login |= {"session_token": "", "anonymous": False}
                login |= {name: given[key] for key, name in _S3_NAMES.items() if key in given}
            return S3Settings(**place, **login)
        if scheme == "gs":
            return GcsSettings(**place, access_token=given.get("gcs.oauth2.token", ""))
        if scheme in ("abfs", "abfss"):
            place["bucket"], _at, host = server.partition("@")
            token = given.get(f"adls.sas-token.{host}", "")
            return AzureSettings(**place, storage_account=host, sas_token=token)
        if scheme in ("", "file") and self._settings.catalog_type == "sql":
            return _Disk(**place)
        raise CheckError(
            _("Weir cannot read a table that is kept in {scheme}://.").format(
                scheme=scheme or "file"
            )
        )

    @contextmanager
    def _asking(self, lasting: type[CheckError]) -> Iterator[None]:
        try:
            with self.connection.watchdog.watching(lambda: None):
                yield
        except CheckError:
            raise
        except Exception as error:  # Each kind of catalog raises its own client's.
            reason = self._settings.redacted(error)
            is_down = re.search(r"Could not connect|Connection refused|Throttling", reason)
            is_untrusted = isinstance(error, requests.exceptions.SSLError)
            if is_down or (isinstance(error, _TEMPORARY) and not is_untrusted):
                message = _("Cannot connect: {reason}").format(reason=reason)
                raise SourceUnavailableError(message) from None
            raise lasting(_("The catalog says: {reason}").format(reason=reason)) from None


class IcebergTransfer(DuckDBTransfer):
    write = BulkTransfer.write


def _connect(settings: IcebergSettings) -> "Catalog":
    """Not through `load_catalog`, which adds the logins in this machine's files and variables."""
    properties = {
        "py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO",
        "client.access-key-id": settings.access_key_id,
        "client.secret-access-key": settings.secret_access_key,
        "client.session-token": settings.session_token,
        "client.region": settings.known_region,
        "s3.endpoint": settings.s3_endpoint,
    }
    if settings.catalog_type == "glue":
        from pyiceberg.catalog.glue import GlueCatalog as Kind

        properties |= {"glue.id": settings.catalog_name}
    elif settings.catalog_type == "sql":
        from pyiceberg.catalog.sql import SqlCatalog as Kind  # type: ignore[assignment]

        properties |= {"uri": settings.database_url, "init_catalog_tables": "false"}
    else:
        from pyiceberg.catalog.rest import RestCatalog as Kind  # type: ignore[assignment]

        properties |= {
            "uri": settings.catalog_url,
            "warehouse": settings.catalog_name,
            "token": settings.access_token,
            "credential": settings.client_id and f"{settings.client_id}:{settings.client_secret}",
            "oauth2-server-uri": settings.token_url
            or f"{settings.catalog_url.rstrip('/')}/v1/oauth/tokens",
            "scope": settings.scope,
        }
    filled: dict[str, Any] = {name: text for name, text in properties.items() if text}
    return Kind(settings.catalog_name or "default", **filled)
