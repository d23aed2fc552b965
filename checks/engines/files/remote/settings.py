"""Where a folder is in each cloud, and the same login for Arrow and for `deltalake`."""

import os
import re
from abc import abstractmethod
from base64 import b64decode
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from checks.base.errors import SourceError
from checks.base.fields import parameter
from checks.base.language import _, gettext_noop
from checks.engines.cloud.google import GoogleSettings
from checks.engines.cloud.settings import (
    ClientId,
    ClientSecret,
    CloudSettings,
    check_endpoint,
    scheme_and_host,
)
from checks.engines.settings import SecretText
from checks.engines.sources import Address

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

_BUCKET = r"[\w][\w.-]*"
# No step of it is empty, `.` or `..`, and DuckDB takes no part of it for a pattern.
_PREFIX = r"(?!(.*/)?\.\.?(/|$))[^/*?\[\\]+(/[^/*?\[\\]+)*"
_RETRY_SECONDS = 15
# Its length is a multiple of four, and no less than that of an AWS key.
_MANGLED_KEY = re.compile(r"(?:[A-Za-z0-9/ =]{4}){10,}")


class StoreSettings(CloudSettings):
    host_field = "bucket"
    path_fields = ("prefix",)
    harmless = frozenset({"prefix"})
    scheme: ClassVar[str]
    # Whether a file appears only once it is whole.
    uploads_whole: ClassVar[bool] = True

    bucket: str = parameter("text", gettext_noop("Bucket or container"))
    prefix: str = parameter(
        "text",
        gettext_noop("Folder"),
        gettext_noop("Weir reads nothing outside it. Leave it empty for the whole bucket."),
        default="",
    )

    @property
    def uri(self) -> str:
        return f"{self.scheme}://{self.bucket}/{self.prefix}".rstrip("/")

    @classmethod
    def location(cls, address: Address) -> str:
        return cls.read(address).uri

    @abstractmethod
    def file_system(self) -> "FileSystem": ...

    @abstractmethod
    def delta_options(self) -> dict[str, str]: ...


class AwsLogin(CloudSettings):
    access_key_id: str = parameter(
        "username",
        gettext_noop("AWS access key ID"),
        gettext_noop("Leave it empty to use this machine's credentials."),
        default="",
    )
    secret_access_key: SecretText = parameter(
        "password", gettext_noop("AWS secret access key"), default=""
    )
    region: str = parameter("text", gettext_noop("AWS region"), default="")
    endpoint: str = parameter(
        "text",
        gettext_noop("S3 endpoint"),
        gettext_noop("Only for a service other than Amazon's, as in https://minio.example.com."),
        default="",
    )
    session_token: SecretText = ""
    anonymous: bool = False

    patterns = {"region": r"[a-z0-9-]+"}

    @classmethod
    def values_in(cls, address: Address) -> dict[str, Any]:
        return _with_plus_signs(super().values_in(address))

    def check(self) -> None:
        if bool(self.access_key_id) != bool(self.secret_access_key):
            raise SourceError(_("Give both access_key_id and secret_access_key, or neither."))
        check_endpoint(self.endpoint, has_own_login=self.anonymous or bool(self.access_key_id))

    @property
    def s3_endpoint(self) -> str:
        return self.endpoint or _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")

    @property
    def known_region(self) -> str:
        named = self.region or _variable("AWS_REGION", "AWS_DEFAULT_REGION")
        return named or ("us-east-1" if self.s3_endpoint else "")


class S3Settings(AwsLogin, StoreSettings):
    scheme = "s3"
    example = "s3://bucket/folder?region=eu-west-1"
    patterns = AwsLogin.patterns | {"bucket": _BUCKET, "prefix": _PREFIX}

    def file_system(self) -> "FileSystem":
        from pyarrow.fs import S3FileSystem

        scheme, _slashes, server = self.s3_endpoint.rstrip("/").rpartition("://")
        return S3FileSystem(
            access_key=self.access_key_id or None,
            secret_key=self.secret_access_key or None,
            session_token=self.session_token or None,
            anonymous=self.anonymous,
            region=self._region(),
            scheme=scheme or None,
            endpoint_override=server or None,
            connect_timeout=_RETRY_SECONDS,
            request_timeout=2 * _RETRY_SECONDS,
        )

    def delta_options(self) -> dict[str, str]:
        return _delta_options(
            self.s3_endpoint,
            aws_endpoint_url=self.s3_endpoint,
            aws_region=self._region(),
            aws_access_key_id=self.access_key_id,
            aws_secret_access_key=self.secret_access_key,
            aws_session_token=self.session_token,
            aws_skip_signature="true" * self.anonymous,
        )

    def _region(self) -> str:
        from pyarrow.fs import resolve_s3_region

        return self.known_region or str(resolve_s3_region(self.bucket))


class GcsSettings(GoogleSettings, StoreSettings):
    scheme = "gs"
    example = "gs://bucket/folder"
    patterns = {"bucket": _BUCKET, "prefix": _PREFIX}

    # One that an Iceberg catalog hands out.
    access_token: SecretText = ""

    def check(self) -> None:
        if not self.access_token:
            super().check()
        check_endpoint(self.endpoint, has_own_login=True)

    def file_system(self) -> "FileSystem":
        from checks.engines.files.remote.gcs import Gcs

        return Gcs(self.endpoint, self._token(), _RETRY_SECONDS)

    def delta_options(self) -> dict[str, str]:
        return _delta_options(
            self.endpoint,
            google_base_url=self.endpoint,
            google_bearer_token=self._token(),
            google_skip_signature="true" * self.anonymous,
        )

    def _token(self) -> str:
        """Arrow takes no key, so Google's library logs in for it."""
        if self.access_token or self.anonymous:
            return self.access_token
        from google.auth.transport.requests import Request

        credentials = self.credentials()
        credentials.refresh(Request())
        return str(credentials.token)


class AzureSettings(StoreSettings):
    host_field = "storage_account"
    scheme = "abfss"
    example = "abfss://container@account.dfs.core.windows.net/folder"
    patterns = {
        "storage_account": r"[a-z0-9]+(\.(dfs|blob)\.core\.windows\.net)?",
        "bucket": _BUCKET,
        "prefix": _PREFIX,
    }
    uploads_whole = False

    storage_account: str = parameter("text", gettext_noop("Storage account"))
    account_key: SecretText = parameter(
        "password",
        gettext_noop("Account key"),
        gettext_noop("Or a SAS token. Leave both empty to use this machine's credentials."),
        default="",
    )
    sas_token: SecretText = parameter("password", gettext_noop("SAS token"), default="")
    tenant_id: str = parameter(
        "text",
        gettext_noop("Tenant ID"),
        gettext_noop("Only for a service principal, with its client ID and secret."),
        default="",
    )
    client_id: ClientId = ""
    client_secret: ClientSecret = ""
    endpoint: str = ""

    @classmethod
    def values_in(cls, address: Address) -> dict[str, Any]:
        return _with_plus_signs(super().values_in(address)) | {"bucket": address.username}

    @classmethod
    def address_of(cls, scheme: str, values: dict[str, Any]) -> Address:
        rest = {name: value for name, value in values.items() if name != "bucket"}
        return replace(super().address_of(scheme, rest), username=values["bucket"])

    @classmethod
    def options(cls) -> list[str]:
        return [name for name in super().options() if name != "bucket"]

    def check(self) -> None:
        if sum(map(bool, (self.account_key, self.sas_token, self.client_secret))) > 1:
            raise SourceError(_("Give only one of account_key, sas_token and client_secret."))
        if self.client_secret and not (self.tenant_id and self.client_id):
            raise SourceError(_("A client_secret needs its tenant_id and client_id."))
        has_own_login = bool(self.account_key or self.sas_token or self.client_secret)
        check_endpoint(self.endpoint, has_own_login=has_own_login)

    @property
    def uri(self) -> str:
        host = f"{self._account}.dfs.core.windows.net"
        return f"abfss://{self.bucket}@{host}/{self.prefix}".rstrip("/")

    def file_system(self) -> "FileSystem":
        from pyarrow.fs import AzureFileSystem

        options = self._login()
        try:
            b64decode(options.get("account_key", ""), validate=True)
        except ValueError:  # Arrow would blame its check for a hierarchical namespace.
            raise self.invalid("account_key") from None
        if sas_token := options.get("sas_token"):
            options["sas_token"] = f"?{sas_token}"
        if self.endpoint:
            scheme, server = scheme_and_host(self.endpoint)
            for service in ("blob", "dfs"):
                options[f"{service}_storage_scheme"] = scheme
                options[f"{service}_storage_authority"] = server
        return AzureFileSystem(self._account, **options)

    def delta_options(self) -> dict[str, str]:
        server = "://".join(scheme_and_host(self.endpoint))
        return _delta_options(
            self.endpoint,
            azure_storage_account_name=self._account,
            azure_storage_endpoint=self.endpoint and f"{server}/{self._account}",
            **{f"azure_storage_{name}": text for name, text in self._login().items()},
        )

    @property
    def _account(self) -> str:
        return self.storage_account.partition(".")[0]

    def _login(self) -> dict[str, str]:
        names = ("account_key", "sas_token", "tenant_id", "client_id", "client_secret")
        login = {name: getattr(self, name) for name in names}
        if not any(login.values()) and _variable("AZURE_STORAGE_ACCOUNT_NAME") == self._account:
            login = {name: _variable(f"AZURE_STORAGE_{name.upper()}") for name in names[:2]}
        return {name: text.removeprefix("?") for name, text in login.items() if text}


def _with_plus_signs(values: dict[str, Any]) -> dict[str, Any]:
    """The clouds' keys are base64. Pasted into a URL, each + in one reads as a space."""
    names = values.keys() & {"account_key", "secret_access_key", "session_token"}
    keys = {name: values[name] for name in names if _MANGLED_KEY.fullmatch(values[name])}
    return values | {name: key.replace(" ", "+") for name, key in keys.items()}


def _delta_options(endpoint: str, **options: str) -> dict[str, str]:
    options |= {"allow_http": "true" * endpoint.startswith("http://")}
    options |= {"max_retries": "3", "retry_timeout": f"{_RETRY_SECONDS}s"}
    return {name: text for name, text in options.items() if text}


def _variable(*names: str) -> str:
    return next(filter(None, map(os.environ.get, names)), "")
