from typing import ClassVar

from checks.engines.catalogue import Catalogue
from checks.engines.files import Folder
from checks.engines.files.remote.settings import (
    AzureSettings,
    GcsSettings,
    S3Settings,
    StoreSettings,
)


class RemoteFolder(Folder):
    drivers: ClassVar[tuple[tuple[str, str], ...]] = (("fsspec", "fsspec"),)
    is_preloaded = False
    transfer_class = "checks.engines.files.remote.transfer:RemoteTransfer"

    def open(self, settings: StoreSettings) -> Catalogue:
        from checks.engines.files.remote.catalogue import RemoteCatalogue

        return RemoteCatalogue.of(self.source, settings)


class S3(RemoteFolder):
    kind = "s3"
    other_schemes = ("s3a",)
    label = "Amazon S3"
    settings_model = S3Settings


class Gcs(RemoteFolder):
    kind = "gs"
    other_schemes = ("gcs",)
    label = "Google Cloud Storage"
    drivers = (*RemoteFolder.drivers, ("google.auth", "google-auth"))
    settings_model = GcsSettings


class Azure(RemoteFolder):
    kind = "abfss"
    other_schemes = ("abfs",)
    label = "Azure Data Lake Storage"
    settings_model = AzureSettings
