"""Where data lives, and how much of it a rule may see."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlencode

from checks.base.language import _

DEFAULT_TIMEOUT_SECONDS = 3600
MAX_TIMEOUT_SECONDS = 7 * 24 * 3600

# SQLAlchemy's URL form. Importing SQLAlchemy to read it would add a third to `weir check`'s time.
_URL = re.compile(
    r"""(?P<scheme>[a-z][a-z0-9]*)(?:\+(?P<driver>\w+(?:\+\w+)?))?://
    (?:(?P<username>[^:/@]*)(?::(?P<password>[^@]*))?@)?
    (?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<host>[^/:?@]*))(?::(?P<port>\d{1,5}))?
    (?:/(?P<database>[^?]*))?(?:\?(?P<options>.*))?""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Address:
    scheme: str
    database: str = ""
    host: str = ""
    port: int | None = None
    username: str = ""
    password: str = field(default="", repr=False)
    options: dict[str, str] = field(default_factory=dict, repr=False)
    # Whether anything followed a ?, even if it is no option.
    has_query: bool = field(default=False, compare=False)
    # What follows a + in the scheme. Only the generic engine reads it.
    driver: str = field(default="", compare=False)

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Raises ValueError with a message that does not repeat the URL, which may be secret."""
        found = _URL.fullmatch(url.strip())
        if not found or "\0" in unquote(url):
            raise ValueError(
                _(
                    "A source is a URL like postgresql://user:password@host:5432/database. In a "
                    "password, write @ as %40."
                )
            )
        part = {name: unquote(text) for name, text in found.groupdict("").items()}
        if part["host"] and ";" in found["host"] + (found["database"] or ""):
            raise ValueError(
                _("This is JDBC's form. Write user:password@ before the host, and options after ?.")
            )
        return cls(
            scheme=part["scheme"].lower(),
            database=part["database"],
            host=part["ipv6"] or part["host"],
            port=int(part["port"]) if part["port"] else None,
            username=part["username"],
            password=part["password"],
            options=dict(parse_qsl(found["options"] or "")),
            has_query=bool(found["options"]),
            driver=part["driver"],
        )

    def as_url(self) -> str:
        """With its password."""
        login = ":".join(quote(part, safe="") for part in (self.username, self.password))
        server = f"[{self.host}]" if ":" in self.host else self.host
        server += f":{self.port}" if self.port else ""
        options = f"?{urlencode(self.options)}" if self.options else ""
        user = f"{login.removesuffix(':')}@" if login != ":" else ""
        scheme = f"{self.scheme}+{self.driver}" if self.driver else self.scheme
        return f"{scheme}://{user}{server}/{quote(self.database)}{options}"


@dataclass(frozen=True)
class Source:
    address: Address
    # The schemas that may be read. None is all of them but the engine's own catalogues.
    schemas: frozenset[str] | None = None
    # Functions that users' SQL may call, beyond those known to be pure.
    functions: frozenset[str] = frozenset()
    # How long one statement may run: above 0, and at most MAX_TIMEOUT_SECONDS.
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS
    # The run parameters that rules may set, `*` standing for anything. None is the engine's list.
    allowed_parameters: frozenset[str] | None = None
    # Whether an export or a comparison's output may make tables in the granted schemas.
    is_writable: bool = False
    # Whether this very connection may write. Only a results table is reached so, and no rule.
    is_for_export: bool = False
    # Whether many tables may be found in one list of their schema. A run asks for each by name.
    shares_lists: bool = False
    # Whether it failed its last self-test, so that each connection must take it again.
    is_suspect: bool = False
    # Its tables by full name, if it is made of frames in memory.
    frames: Mapping[str, object] = field(default_factory=dict, repr=False, compare=False)
