"""What it takes to reach a source. Its URL is read into a model, from which its form derives.

A field made with `parameter` has a box in the form. Any other is typed among the options.
"""

import re
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from checks.base.errors import SourceError
from checks.base.fields import parameter
from checks.base.language import _, gettext_noop
from checks.engines.sources import Address

# The fields that have a place of their own in a URL. The others come after its ?.
_URL_PARTS = {name: name for name in ("host", "port", "database", "username", "password")}
_URL_PARTS["path"] = "database"
# These are no secret, but change whenever Vault or a cloud rotates one.
_LOGIN_NAMES = {"username", "access_key_id", "client_id"}
_SOUNDS_SECRET = re.compile("pass|pwd|secret|token|key", re.IGNORECASE)


@dataclass(frozen=True)
class Secret:
    """Marks a setting that is never shown again."""


SecretText = Annotated[str, Secret(), Field(repr=False)]


class Settings(BaseModel):
    """With `extra="allow"`, options that it does not know are kept for the driver."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    # With any other setting changed, a stored secret could go to another server.
    harmless: ClassVar[frozenset[str]] = frozenset({"database", "username"})

    @classmethod
    def read(cls, address: Address) -> Self:
        """A SourceError names no unknown option: it may be the tail of a password with a ?."""
        try:
            return cls.model_validate(cls.values_in(address))
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
        if name not in cls.options():
            known = ", ".join(cls.options())
            raise SourceError(
                _("The URL has an unknown option. It takes {known}.").format(known=known)
            )
        sentence = _("The URL's {option} must be true or false.")
        if choices := cls._choices(name):
            sentence = _("The URL's {option} must be one of {choices}.")
        raise SourceError(sentence.format(option=name, choices=", ".join(choices)))

    @classmethod
    def values_in(cls, address: Address) -> dict[str, Any]:
        parts = {n: getattr(address, _URL_PARTS[n]) for n in cls.model_fields if n in _URL_PARTS}
        options = {
            name: next((each for each in cls._choices(name) if each.lower() == text.lower()), text)
            for name, text in address.options.items()
        }
        return options | {name: part for name, part in parts.items() if part or name not in options}

    @classmethod
    def address_of(cls, scheme: str, values: dict[str, Any]) -> Address:
        parts = {_URL_PARTS[name]: value for name, value in values.items() if name in _URL_PARTS}
        options = {name: str(value) for name, value in values.items() if name not in _URL_PARTS}
        return Address(scheme, options=options, **parts)

    @classmethod
    def options(cls) -> list[str]:
        return [name for name in cls.model_fields if name not in _URL_PARTS]

    @classmethod
    def is_secret(cls, name: str) -> bool:
        field = cls.model_fields.get(name)
        return Secret() in field.metadata if field else bool(_SOUNDS_SECRET.search(name))

    @classmethod
    def login_in(cls, address: Address) -> dict[str, str]:
        """Its secrets and the names that go with them. None of it is part of the location."""
        parts = {"username": address.username} if "username" in cls.model_fields else {}
        return (parts | {"password": address.password}) | {
            name: text
            for name, text in address.options.items()
            if name in _LOGIN_NAMES or cls.is_secret(name)
        }

    @classmethod
    def location(cls, address: Address) -> str:
        """The address without its login or options, for anyone to see. May raise SourceError."""
        return address.database

    @classmethod
    def _choices(cls, name: str) -> tuple[str, ...]:
        annotation = cls.model_fields[name].annotation if name in cls.model_fields else None
        return get_args(annotation) if get_origin(annotation) is Literal else ()


class PathSettings(Settings):
    model_config = ConfigDict(extra="ignore")

    path: str = parameter(
        "text", gettext_noop("Path"), gettext_noop("The full path, as Weir's workers see it.")
    )


class ServerSettings(Settings):
    default_port: ClassVar[int]

    host: str = parameter("host", gettext_noop("Host"))
    port: int | None = parameter("port", gettext_noop("Port"), default=None)
    database: str = parameter("text", gettext_noop("Database"), default="")
    username: str = parameter("username", gettext_noop("Username"), default="")
    password: SecretText = parameter(
        "password",
        gettext_noop("Password"),
        gettext_noop("It is stored encrypted and never shown again."),
        default="",
    )

    @classmethod
    def location(cls, address: Address) -> str:
        return f"{address.host}:{address.port or cls.default_port}/{address.database}"
