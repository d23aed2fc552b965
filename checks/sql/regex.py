"""Regular expressions mean what they do in RE2. An engine that reads one otherwise rewrites it."""

import re
import warnings
from collections.abc import Mapping
from itertools import pairwise

from checks.base.errors import QuotingError
from checks.base.language import _

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\(\?P?<\w+>|.", re.DOTALL)
_TOKEN_OR_COUNT = re.compile(
    r"\\[xpP]\{\w+\}|\{(?P<low>\d{1,4})(?:,(?P<high>\d{0,4}))?\}\??|" + _TOKEN.pattern, re.DOTALL
)
_MOST_REPEATS, _MOST_POSIX_REPEATS = 1000, 255
_LONG_REPEAT = 4
_ONE_CHARACTER = re.compile(r"\\[dwsDWS]|\\[ -/:-@\[-^`{-~]|\[.+\]|[^\\\[\](){}|?*+^$]", re.DOTALL)
_FLAGS = re.compile(r"\(\?([ims]+)\)")
_MULTILINE = re.compile(r"\(\?[a-zA-Z]*m[a-zA-Z-]*[:)]")
_IN_CLASS = re.compile(r"\[:\w+:\]|\\[pPx]\{\^?\w+\}|\\.|.", re.DOTALL)
_WORD = "[0-9A-Za-z_]"
_RANGES = {
    r"\d": "0-9",
    r"\w": "0-9A-Za-z_",
    r"\s": r"\t\n\f\r\x20",
    r"\D": r"\x00-\x2f\x3a-\x{10ffff}",
    r"\W": r"\x00-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\x{10ffff}",
    r"\S": r"\x00-\x08\x0b\x0e-\x1f\x21-\x{10ffff}",
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:ascii:]": r"\x00-\x7f",
    "[:blank:]": r"\t\x20",
    "[:cntrl:]": r"\x00-\x1f\x7f",
    "[:digit:]": "0-9",
    "[:graph:]": "!-~",
    "[:lower:]": "a-z",
    "[:print:]": r"\x20-~",
    "[:punct:]": r"!-/\x3a-@\x5b-\x60\x7b-~",
    "[:space:]": r"\t-\r\x20",
    "[:upper:]": "A-Z",
    "[:word:]": "0-9A-Za-z_",
    "[:xdigit:]": "0-9A-Fa-f",
}
# Java and ICU nest and intersect classes, and to them \v is a class.
_SPELLED_IN_CLASS = _RANGES | {mark: "\\" + mark for mark in "[]&:${}"} | {r"\v": r"\x0b"}
_SPELLED = {
    **{rf"\{letter}": "[" + _RANGES["\\" + letter] + "]" for letter in "dws"},
    **{rf"\{letter.upper()}": "[^" + _RANGES["\\" + letter] + "]" for letter in "dws"},
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
    r"\v": r"\x0b",
}


def check_syntax(pattern: str) -> None:
    """Refuse a pattern that no engine could read, even when there is no row to try it on."""
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError):
        compile_re2(pattern)


def compile_re2(pattern: str) -> "re.Pattern[str]":
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        compiled: re.Pattern[str] = re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise QuotingError(
            _("The pattern '{pattern}' is not valid: {reason}").format(
                pattern=pattern, reason=reason
            )
        ) from None
    return compiled


def split_flags(pattern: str) -> tuple[str, str]:
    """The flags of a leading `(?ims)`, and the rest."""
    found = _FLAGS.match(pattern)
    return (found[1], pattern[found.end() :]) if found else ("", pattern)


def may_have_dot(pattern: str) -> bool:
    """False only if nothing in it stands for any character."""
    return not {".", r"\Q"}.isdisjoint(_TOKEN.findall(pattern))


def rewrite(pattern: str, replacements: Mapping[str, str]) -> str:
    """Replace tokens that stand outside character classes, and take the names off groups."""
    return "".join(
        "(" if token.startswith("(?") else replacements.get(token, token)
        for token in _TOKEN.findall(pattern)
    )


def with_repeats_up_to(most: int, pattern: str) -> str:
    """The same pattern, with each longer counted repeat written as several."""
    done: list[str] = []
    groups: list[int] = []
    start = 0
    for found in _TOKEN_OR_COUNT.finditer(pattern):
        token, low = found[0], int(found["low"] or 0)
        high = int(found["high"] or low)
        if most < high <= _MOST_REPEATS and low <= high:
            atom = "".join(done[start:])
            needed = [f"{atom}{{{min(most, left)}}}" for left in range(low, 0, -most)]
            spare = [f"{atom}{{0,{min(most, left)}}}" for left in range(high - low, 0, -most)]
            done[start:] = ["(?:", *needed, *spare, f"{atom}*" if found["high"] == "" else "", ")"]
            continue
        start = groups.pop() if token == ")" and groups else len(done)
        groups += [start] if token == "(" else []
        done.append(token)
    return "".join(done)


def split_count(pattern: str) -> tuple[str, int, int] | None:
    """For such a pattern as `^K[0-9]{8}$`: `^K[0-9]*$`, and the least and most length of a match.

    Together they mean the same. None unless the repeat is long, and all else has a fixed length.
    """
    tokens = list(_TOKEN_OR_COUNT.finditer(pattern))
    if len(tokens) < 2 or (tokens[0][0], tokens[-1][0]) != ("^", "$"):
        return None
    counts: dict[re.Match[str], tuple[int, int]] = {}
    others = 0
    for before, token in pairwise(tokens[:-1]):
        if _ONE_CHARACTER.fullmatch(token[0]):
            others += 1
        elif token["low"] and token["high"] != "" and _ONE_CHARACTER.fullmatch(before[0]):
            counts[token] = int(token["low"]), int(token["high"] or token["low"])
            others -= 1
        else:
            return None
    if not counts or any(not low <= high <= _MOST_REPEATS for low, high in counts.values()):
        return None
    longest = max(counts, key=lambda token: counts[token][1])
    low, high = counts.pop(longest)
    if high < _LONG_REPEAT or any(least != most for least, most in counts.values()):
        return None
    others += sum(least for least, _most in counts.values())
    return f"{pattern[: longest.start()]}*{pattern[longest.end() :]}", others + low, others + high


def trimmed(characters: str, position: str) -> str:
    """A pattern for what SQL's TRIM takes off: LEADING, TRAILING, or else both."""
    run = f"[{re.escape(characters)}]+"
    ends = {"LEADING": f"^{run}", "TRAILING": rf"{run}\z"}
    return ends.get(position.upper(), "|".join(ends.values()))


def for_posix(pattern: str) -> str:
    """The pattern in the advanced POSIX syntax that PostgreSQL has."""
    flags, body = split_flags(pattern)
    tokens = {r"\b": r"\y", r"\B": r"\Y", r"\z": r"\Z", ".": "." if "s" in flags else r"[^\n]"}
    options = flags.replace("s", "").replace("m", "w")
    rewritten = (f"(?{options})" if options else "") + rewrite(body, tokens)
    return with_repeats_up_to(_MOST_POSIX_REPEATS, rewritten)


def spelled_out(pattern: str) -> str:
    """The pattern for PCRE, ICU and Java, whose classes, word edges and `$` are not RE2's."""
    replacements = _SPELLED if _MULTILINE.search(pattern) else _SPELLED | {"$": r"\z"}
    classes = {token: _spelled_class(token) for token in _TOKEN.findall(pattern) if token[0] == "["}
    return rewrite(pattern, replacements | classes)


def _spelled_class(token: str) -> str:
    opening = "[^" if token.startswith("[^") else "["
    members = _IN_CLASS.findall(token[len(opening) : -1])
    return opening + "".join(_SPELLED_IN_CLASS.get(member, member) for member in members) + "]"
