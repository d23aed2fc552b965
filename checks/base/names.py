"""Matching the name a user typed to one that exists."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher
from functools import lru_cache

from checks.base.errors import AmbiguousNameError, CheckError, suggestion
from checks.base.language import _, either, gettext_noop

_KINDS = {
    "column": gettext_noop("column"),
    "field": gettext_noop("field"),
    "schema": gettext_noop("schema"),
    "sheet": gettext_noop("sheet"),
    "table": gettext_noop("table"),
}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\dA-Za-z_]+")
_LIKENESS_OF_A_SLIP = 0.8


def match_name(typed: str, names: Collection[str], *, what: str, where: str) -> str:
    """The name spelt exactly so, else the only one that differs just in letter case or spaces."""
    if typed in names:
        return typed
    alike = [name for name in names if name.casefold() == typed.casefold()]
    alike = alike or [name for name in names if name.casefold().split() == typed.casefold().split()]
    if len(alike) == 1:
        return alike[0]
    # A column that is gone has many neighbours of a like name, and none of them is meant.
    near = [n for n in names if what not in ("column", "field") or _is_slip(typed, n)]
    what, hint = _(_KINDS[what]), suggestion(typed, near)
    if alike:
        raise AmbiguousNameError(
            _("The {what} '{typed}' could be {alike}. Spell it exactly.").format(
                what=what, typed=typed, alike=either(alike)
            )
        )
    raise CheckError(
        _("There is no {what} '{typed}' in {where}.{hint}").format(
            what=what, typed=typed, where=where, hint=hint
        )
    )


def refuse_namesakes(name: str, columns: Collection[str]) -> None:
    """For a file in which letter case does not tell columns apart."""
    alike = [each for each in columns if each.casefold() == name.casefold()]
    if alike[1:]:
        raise CheckError(
            _(
                "The column '{typed}' could be {alike}, since letter case does not count in this "
                "rule's names. Check a view that renames one of them."
            ).format(typed=name, alike=either(alike))
        )


def _is_slip(typed: str, name: str) -> bool:
    """Whether they differ in no more than their separators, or the spelling of one word."""
    one, other = _words(typed), _words(name)
    if "".join(one) == "".join(other):
        return True
    differing = [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]
    if len(one) != len(other) or len(differing) != 1 or differing[0][0].isdigit():
        return False
    wrong, right = differing[0]
    is_alike = SequenceMatcher(None, wrong, right).ratio() >= _LIKENESS_OF_A_SLIP
    return is_alike or sorted(wrong) == sorted(right)


@lru_cache(maxsize=10_000)  # Each column that a wide table has lost is compared with all the rest.
def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
