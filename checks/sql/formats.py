"""Well-known forms of text, as regular expressions that match a whole value."""

from typing import Literal

Format = Literal[
    "email", "uuid", "url", "ipv4", "ipv6", "phone", "integer", "decimal", "date", "time",
    "timestamp",
]  # fmt: skip

_OCTET = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IPV4 = rf"{_OCTET}(\.{_OCTET}){{3}}"
_HEX = "[0-9a-fA-F]"
_GROUP = f"{_HEX}{{1,4}}"
_LEAP_YEAR = "([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)"
_DAY = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_DATE = f"([0-9]{{4}}-({_DAY})|{_LEAP_YEAR}-02-29)"
_HOUR = "([01][0-9]|2[0-3])"
_TIME = rf"{_HOUR}:[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?"


def _ipv6(groups: int, ending: str = "") -> str:
    """So many groups, or fewer with `::` for the rest, and then the ending."""

    def after(most: int) -> str:
        if ending or not most:
            return f"({_GROUP}:){{0,{most}}}" if most else ""
        return f"(({_GROUP}:){{0,{most - 1}}}{_GROUP})?"

    whole = f"({_GROUP}:){{{groups - 1}}}{_GROUP}{':' if ending else ''}"
    befores = [":", *(f"({_GROUP}:){{{count}}}" for count in range(1, groups))]
    short = [f"{before}:{after(groups - 1 - count)}" for count, before in enumerate(befores)]
    return f"({'|'.join([whole, *short])}){ending}"


_PATTERNS: dict[Format, str] = {
    "email": r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+",
    "uuid": f"{_HEX}{{8}}(-{_HEX}{{4}}){{3}}-{_HEX}{{12}}",
    "url": r"[hH][tT][tT][pP][sS]?://[^\s/?#]+([/?#]\S*)?",
    "ipv4": _IPV4,
    "ipv6": f"{_ipv6(8)}|{_ipv6(6, _IPV4)}",
    "phone": r"\+?\(?[0-9]([ .()-]{0,2}[0-9]){6,14}",
    "integer": "[+-]?[0-9]+",
    "decimal": r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)",
    "date": _DATE,
    "time": _TIME,
    "timestamp": f"{_DATE}[T ]{_TIME}(Z|[+-]{_HOUR}(:?[0-5][0-9])?)?",
}


def pattern_of(name: Format) -> str:
    return f"^({_PATTERNS[name]})$"
