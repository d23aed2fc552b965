"""A channel formats one message and makes one attempt. The outbox owns retries and the log."""

import re
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Any, ClassVar, Literal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, HttpUrl

from alerts.channels.errors import DeliveryError
from alerts.channels.outbound import Answer
from alerts.delivery.notices import Message
from projects.models import PHONE
from projects.store import references

# Shorter parts of a URL are words such as `hook`, not keys.
_SHORTEST_KEY = 8


class Transport(BaseModel):
    """Its fields are a channel's settings, which are stored encrypted."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, str_max_length=2000
    )

    label: ClassVar[str]
    # For a channel that writes to people one by one: the field of a user that it writes to.
    reaches: ClassVar[Literal["email", "phone"] | None] = None
    # Whether the notices of one run share a message.
    groups: ClassVar[bool] = True
    # Whether the receiver keeps its own record of an incident, and so hears of ACKs and every end.
    tracks_incidents: ClassVar[bool] = False
    # Whether it gets reports and other news that call for no action.
    takes_notices: ClassVar[bool] = True
    has_challenge: ClassVar[bool] = False
    # Settings that are no secret, but change whenever one is rotated.
    login_names: ClassVar[Sequence[str]] = ()
    # The provider's, as (messages, seconds).
    rate_limits: ClassVar[Sequence[tuple[int, int]]] = ()

    @property
    @abstractmethod
    def destination(self) -> str:
        """Where messages go, in words that are safe to show."""

    @property
    def addresses(self) -> Sequence[str]:
        """Those that get all of this channel's messages, if it writes to people."""
        return []

    @property
    def messages_per_day(self) -> int | None:
        """The most that one recipient gets."""
        return None

    @abstractmethod
    def send(self, message: Message) -> str:
        """The receiver's answer. Raises DeliveryError unless it accepts."""

    def verify(self, now: datetime) -> None:
        """Raises DeliveryError if the receiver shows that these settings are wrong."""

    def unexpected(self, answer: Answer) -> DeliveryError:
        """Something else has answered, such as a proxy, so another attempt may do better."""
        problem = _("The answer is not one of {service}'s.").format(service=_(self.label))
        return DeliveryError(problem, answer=str(answer))

    def shown_once(self) -> dict[str, str]:
        """Secrets that Weir made, and that the channel's creator needs."""
        return {}

    def secrets(self) -> list[str]:
        """What must be taken out of an answer before it is stored."""
        found = list(self.shown_once().values())
        for value in (getattr(self, name) for name in self.secret_names()):
            found += _keys_in(value) if isinstance(value, HttpUrl) else [value]
        return found

    @classmethod
    def obstacle(cls) -> str:
        """Why no channel of this kind can send anything on this site, if that is so."""
        return ""

    @classmethod
    def secret_names(cls) -> list[str]:
        fields = cls.model_fields.items()
        return [name for name, info in fields if info.json_schema_extra == {"widget": "secret"}]

    @classmethod
    def references_in(cls, settings: Mapping[str, Any]) -> dict[str, str]:
        """Those that may name a variable or a file, and do."""
        names = [*cls.secret_names(), *cls.login_names]
        return references.among({name: settings.get(name) for name in names})


def setting(widget: str, title: str, description: str = "", **options: Any) -> Any:
    """A field, with what a form needs to show it. A `secret` is never shown again."""
    return Field(
        title=title, description=description, json_schema_extra={"widget": widget}, **options
    )


def _keys_in(url: HttpUrl) -> list[str]:
    """A receiver may echo the path or the query, whole or in part."""
    wholes = [(url.path or "").rstrip("/"), url.query, url.password]
    parts = re.split(r"[/&=]", f"{url.path}/{url.query or ''}")
    return [*filter(None, wholes), *(part for part in parts if len(part) >= _SHORTEST_KEY)]


class Hook(Transport):
    """A channel that posts to a URL, whose path or query is its key."""

    url: HttpUrl = setting("secret", "URL", gettext_noop("The bot's webhook address."))

    @property
    def destination(self) -> str:
        return f"{self.url.scheme}://{self.url.host}:{self.url.port}"

    def accepted(
        self, answer: Answer, key: str, final: Collection[int], pauses: Mapping[int, timedelta]
    ) -> str:
        """For bots that refuse with HTTP 200 and a code.

        Their makers list only some of their codes, so one that is not known as `final` is retried.
        """
        code = (answer.json() or {}).get(key)
        if not isinstance(code, int):
            raise self.unexpected(answer)
        if code == 0:
            return str(answer)
        raise DeliveryError(
            _("{service} refused the message with the code {code}.").format(
                service=_(self.label), code=code
            ),
            is_permanent=code in final,
            retry_after=pauses.get(code),
            answer=str(answer),
        )


def _phone(number: str) -> str:
    if not re.fullmatch(PHONE, number):
        raise ValueError(_("'{number}' is not a number like +8613800138000.").format(number=number))
    return number


class Sms(Transport):
    reaches = "phone"

    to: list[Annotated[str, AfterValidator(_phone)]] = setting(
        "words",
        gettext_noop("Phone numbers"),
        gettext_noop(
            "These get every message. So do the recipients of a rule that alerts this channel."
        ),
        default=[],
        max_length=50,
    )
    daily_cap: int = setting(
        "text",
        gettext_noop("Daily cap"),
        gettext_noop(
            "The most messages that one number gets in a day. The rest wait for the next."
        ),
        default=20,
        ge=1,
    )

    @property
    def destination(self) -> str:
        return ", ".join([*self.to, _("each rule's recipients")])

    @property
    def addresses(self) -> Sequence[str]:
        return self.to

    @property
    def messages_per_day(self) -> int:
        return self.daily_cap
