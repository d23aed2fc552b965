"""Formats that GLOB can test. It is faster than REGEXP, which plain SQLite also lacks."""

from sqlglot import exp

from checks.sql import build
from checks.sql.build import Sql
from checks.sql.formats import pattern_of

_HAS_SPACE = "*[ \t\n\f\r]*"
_HTTP = "[hH][tT][tT][pP]"
# By regular expression: the globs of which a value matches one, and those that it does not match.
_GLOBS = {
    pattern_of("email"): (["?*@?*.?*"], ["*@*@*", "*@.*", "*@*..*", "*.", _HAS_SPACE]),
    pattern_of("uuid"): (["-".join("[0-9a-fA-F]" * digits for digits in (8, 4, 4, 4, 12))], []),
    pattern_of("url"): ([f"{_HTTP}://[^/?#]*", f"{_HTTP}[sS]://[^/?#]*"], [_HAS_SPACE]),
    pattern_of("integer"): (["[0-9]*", "[-+][0-9]*"], ["?*[^0-9]*"]),
    pattern_of("decimal"): (["*[0-9]*"], ["[^0-9.+-]*", "?*[^0-9.]*", "*.*.*"]),
}


def as_globs(text: Sql, pattern: str) -> Sql | None:
    """Whether the text matches the regular expression, if that is a format's which has globs."""
    if pattern not in _GLOBS:
        return None
    wanted, refused = (
        build.any_of(*(exp.Glob(this=text, expression=build.text(glob)) for glob in globs))
        for globs in _GLOBS[pattern]
    )
    return exp.Paren(this=build.both(wanted, build.negate(refused)))
