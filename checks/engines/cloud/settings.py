"""Settings whose URL names an account, a project or a bucket in the place of a host."""

import re
from typing import Annotated, Any, ClassVar
from urllib.parse import urlsplit

from checks.base.errors import SourceError
from checks.base.fields import parameter
from checks.base.language import _, gettext_noop
from checks.engines.settings import SecretText, Settings
from checks.engines.sources import Address

# An OAuth client, whose boxes several engines share.
ClientId = Annotated[
    str,
    parameter(
        "username",
        gettext_noop("OAuth client ID"),
        gettext_noop("With its secret, it takes the place of a token."),
    ),
]
ClientSecret = Annotated[SecretText, parameter("password", gettext_noop("OAuth client secret"))]


class CloudSettings(Settings):
    # The fields that a URL holds as its host, and as the steps of its path.
    host_field: ClassVar[str] = "host"
    path_fields: ClassVar[tuple[str, ...]] = ()
    # What a field must look like, if it is filled. Some become part of a host name.
    patterns: ClassVar[dict[str, str]] = {}
    example: ClassVar[str]

    def model_post_init(self, context: Any) -> None:
        for name in self.invalid_among(dict(self)):
            raise self.invalid(name)
        self.check()

    def invalid(self, name: str) -> SourceError:
        message = _("The {setting} is missing or not valid. The URL is like {example}")
        return SourceError(message.format(setting=name, example=self.example))

    @classmethod
    def invalid_among(cls, values: dict[str, Any]) -> list[str]:
        return [
            name
            for name, pattern in cls.patterns.items()
            if (values.get(name) or cls.model_fields[name].is_required())
            and not re.fullmatch(pattern, values.get(name, ""), re.ASCII)
        ]

    def check(self) -> None:
        """Raise SourceError if the settings do not go together."""

    @classmethod
    def values_in(cls, address: Address) -> dict[str, Any]:
        if address.password and "password" not in cls.model_fields:
            raise SourceError(
                _("This URL takes no password. It is like {example}").format(example=cls.example)
            )
        steps = address.database.strip("/").split("/", max(len(cls.path_fields) - 1, 0))
        placed = {cls.host_field: address.host, **dict(zip(cls.path_fields, steps, strict=False))}
        return super().values_in(address) | {
            name: part for name, part in placed.items() if name in cls.model_fields
        }

    @classmethod
    def address_of(cls, scheme: str, values: dict[str, Any]) -> Address:
        rest = dict(values)
        host = rest.pop(cls.host_field, "")
        path = "/".join(rest.pop(name, "") for name in cls.path_fields).rstrip("/")
        return super().address_of(scheme, rest | {"host": host, "database": path})

    @classmethod
    def options(cls) -> list[str]:
        placed = {cls.host_field, *cls.path_fields}
        return [name for name in super().options() if name not in placed]

    @classmethod
    def location(cls, address: Address) -> str:
        cls.read(address)
        return f"{address.host}/{address.database}".strip("/")

    def redacted(self, error: object) -> str:
        """The first line of a client's message, which may repeat a secret."""
        text = str(error)
        for name in filter(self.is_secret, type(self).model_fields):
            if secret := getattr(self, name):
                text = text.replace(secret, "…")
        return text.strip().partition("\n")[0][:500]


def check_endpoint(endpoint: str, *, has_own_login: bool) -> None:
    """The credentials of the machine that Weir runs on go only where its operator sends them."""
    if endpoint and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", endpoint):
        raise SourceError(_("An endpoint is a URL like https://host:port."))
    if endpoint and not has_own_login:
        raise SourceError(
            _(
                "A source that names an endpoint needs a login of its own, or anonymous=true. "
                "Weir does not send this machine's credentials there."
            )
        )


def scheme_and_host(endpoint: str) -> tuple[str, str]:
    parts = urlsplit(endpoint)
    return parts.scheme, parts.netloc
