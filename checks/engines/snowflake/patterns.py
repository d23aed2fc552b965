"""RE2's patterns as the POSIX ones that Snowflake documents."""

import re

from checks.base.errors import QuotingError
from checks.base.language import _
from checks.sql import regex

_ESCAPE = r"\\x\{\w+\}|\\x\w\w|\\."
_TOKEN = re.compile(
    rf"{_ESCAPE}|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\(\?(?:P?<\w+>|:)?|(?:[*+?]|\{{[\d,]+\}})\??|.",
    re.DOTALL,
)
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_RANGES = {
    r"\d": "0-9",
    r"\w": "0-9A-Za-z_",
    r"\s": "\t\n\f\r ",
    r"\D": "\0-/:-\U0010ffff",
    r"\W": "\0-/:-@\\[-\\^`{-\U0010ffff",
    r"\S": "\0-\b\v\x0e-\x1f!-\U0010ffff",
}
_ANYTHING = "(.|\n)*"


def whole_value(pattern: str) -> tuple[str, str]:
    """A pattern that a whole value matches if this one is found in it, and its parameters."""
    regex.compile_re2(pattern)
    flags, rest = regex.split_flags(pattern)
    try:
        body = "".join(_token(each, "m" in flags) for each in _TOKEN.findall(rest))
    except KeyError as error:
        raise QuotingError(
            _("{engine} cannot read {part} in the pattern '{pattern}'.").format(
                engine="Snowflake", part=error.args[0], pattern=pattern
            )
        ) from None
    return f"{_ANYTHING}({body}){_ANYTHING}", flags if "i" in flags else f"c{flags}"


def _token(token: str, is_multiline: bool) -> str:
    """Raises KeyError for what has no equal."""
    if token == "(?" or (token in (r"\A", r"\z") and is_multiline):
        raise KeyError(token)
    if token[0] == "(":
        return "("
    if token[0] in "*+?{" and len(token) > 1:  # Whether it is greedy cannot change if it matches.
        return token.removesuffix("?")
    if token[0] == "[":
        return re.sub(_ESCAPE, lambda found: _RANGES.get(found[0]) or _escaped(found[0]), token)
    if token[0] != "\\" or token[1] in "dDsSwWbB":
        return token
    return {r"\A": "^", r"\z": "$"}.get(token) or _escaped(token)


def _escaped(escape: str) -> str:
    if escape[1] == "x":
        letter = chr(int(escape[2:].strip("{}"), 16))
    elif escape[1].isalnum():
        letter = _CONTROLS.get(escape[1], "")
    else:
        letter = escape[1]
    if not letter:
        raise KeyError(escape)
    return f"\\{letter}" if letter in r"\.^$|?*+()[]{}-" else letter
