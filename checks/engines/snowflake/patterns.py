"""RE2's patterns as the POSIX ones that Snowflake documents."""

import re
from collections.abc import Iterator, Mapping

from checks.base.errors import QuotingError
from checks.base.language import _
from checks.sql import regex

_ESCAPE = r"\\x\{\w+\}|\\x\w\w|\\."
_NAMED = r"\[:\^?\w+:\]"
_TOKEN = re.compile(
    rf"{_ESCAPE}|\[\^?\]?(?:{_NAMED}|\\.|[^\]\\])*\]|\(\?(?:P?<\w+>|:)?|(?:[*+?]|\{{[\d,]+\}})\??|.",
    re.DOTALL,
)
_MEMBER = re.compile(rf"({_NAMED}|\\[dDsSwW])|({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
# The first and last letter of each range.
_RANGES = {
    r"\d": ["09"],
    **{name: ["09", "AZ", "az", "__"] for name in (r"\w", "[:word:]")},
    r"\s": ["\t\n", "\f\r", "  "],
    r"\D": ["\0/", ":\U0010ffff"],
    r"\W": ["\0/", ":@", "[^", "``", "{\U0010ffff"],
    r"\S": ["\0\b", "\v\v", "\x0e\x1f", "!\U0010ffff"],
    "[:ascii:]": ["\0\x7f"],
}
# With letter case ignored, the long s and the Kelvin sign would bring s and k along.
_CASELESS = {r"\W": [*_RANGES[r"\W"][:-1], "{\u017e", "\u0180\u2129", "\u212b\U0010ffff"]}
# In the order of their codes.
_SPECIAL_IN_A_CLASS = "-[\\]^"
_ANYTHING = "(.|\n)*"


def whole_value(pattern: str) -> tuple[str, str]:
    """A pattern that a whole value matches if this one is found in it, and its parameters."""
    regex.compile_re2(pattern)
    flags, rest = regex.split_flags(pattern)
    body = _joined(pattern, (_token(each, flags) for each in _TOKEN.findall(rest)))
    return f"{_ANYTHING}({body}){_ANYTHING}", flags if "i" in flags else f"c{flags}"


def for_parts(pattern: str) -> str:
    """For extracting and replacing, where greed and the numbers of groups matter."""

    def strict(token: str) -> str:
        if token == "(?:" or _is_lazy(token):
            raise KeyError(token)
        return _token(token, "")

    regex.compile_re2(pattern)
    return _joined(pattern, map(strict, _TOKEN.findall(pattern)))


def _joined(pattern: str, tokens: Iterator[str]) -> str:
    try:
        return "".join(tokens)
    except KeyError as error:
        raise QuotingError(
            _("{engine} cannot read {part} in the pattern '{pattern}'.").format(
                engine="Snowflake", part=error.args[0], pattern=pattern
            )
        ) from None


def _token(token: str, flags: str) -> str:
    """Raises KeyError for what has no equal."""
    if token == "(?" or (token in (r"\A", r"\z") and "m" in flags):
        raise KeyError(token)
    if token[0] == "(":
        return "("
    if _is_lazy(token):  # Whether it is greedy cannot change if it matches.
        return token[:-1]
    if token[0] == "[":
        return _class(token, _RANGES | _CASELESS if "i" in flags else _RANGES)
    if token[0] != "\\" or token[1] in "dDsSwWbB":
        return token
    if anchor := {r"\A": "^", r"\z": "$"}.get(token):
        return anchor
    letter = _letter(token)
    return f"\\{letter}" if letter in r"\.^$|?*+()[]{}" else letter


def _is_lazy(token: str) -> bool:
    return token[0] in "*+?{" and token[1:].endswith("?")


def _class(token: str, known: Mapping[str, list[str]]) -> str:
    """POSIX has no escapes in a class, and Snowflake does not say whether it has.

    So each special letter stands where it needs none, and a backslash stands twice.
    """
    start = "[^" if token[1] == "^" else "["
    plain, ranges = "", []
    for name, first, last in _MEMBER.findall(token[len(start) : -1]):
        if first:
            ranges.append(_letter(first) + _letter(last or first))
        elif name in known or "^" in name:
            ranges += known[name]
        else:
            plain += name
    special = set()
    for ends in ranges:
        low, high = map(ord, ends)
        for code in map(ord, _SPECIAL_IN_A_CLASS):
            if low <= code <= high:
                special.add(chr(code))
                plain, low = plain + _range(low, code - 1), code + 1
        plain += _range(low, high)
    rest = "".join(each for each in "\\[^-" if each in special).replace("\\", "\\\\")
    members = ("]" if "]" in special else "") + plain + rest
    if start == "[" and members[0] == "^":
        return r"\^" if members == "^" else "[-^]"
    return f"{start}{members}]"


def _range(low: int, high: int) -> str:
    return f"{chr(low)}-{chr(high)}" if low < high else chr(low) * (low == high)


def _letter(written: str) -> str:
    if len(written) == 1 or not written[1].isalnum():
        return written[-1]
    if written[1] == "x":
        return chr(int(written[2:].strip("{}"), 16))
    if written[1] not in _CONTROLS:
        raise KeyError(written)
    return _CONTROLS[written[1]]
