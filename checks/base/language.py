"""Messages in the reader's language, without Django. The catalogue is in `locale/`."""

import gettext
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

_locale: ContextVar[str] = ContextVar("locale", default="en")


@contextmanager
def use_language(locale: str) -> Iterator[None]:
    """Messages made inside the block are in this locale, such as zh_Hans."""
    token = _locale.set(locale)
    try:
        yield
    finally:
        _locale.reset(token)


def current_locale() -> str:
    return _locale.get()


def _(text: str) -> str:
    return text and _catalogue(_locale.get()).gettext(text)


def ngettext(one: str, many: str, count: int) -> str:
    return _catalogue(_locale.get()).ngettext(one, many, count)


def gettext_noop(text: str) -> str:
    """Marks a constant for the catalogue. Whatever shows it passes it to `_`."""
    return text


def full_stop(sentence: str) -> str:
    return _("{sentence}.").format(sentence=sentence)


def first_few(names: Sequence[object], most: int = 5) -> str:
    listed, more = ", ".join(map(str, names[:most])), len(names) - most
    return _("{names} and {more:,} more").format(names=listed, more=more) if more > 0 else listed


def first_lines(lines: Sequence[str], most: int) -> list[str]:
    """Where some are left out, a last line counts them."""
    more = len(lines) - most
    return [*lines[:most], *[_("And {count:,} more.").format(count=more)] * (more > 0)]


def either(words: Iterable[str]) -> str:
    return _(" or ").join(words)


@cache
def _catalogue(locale: str) -> gettext.NullTranslations:
    return gettext.translation(
        "checks", Path(__file__).parents[1] / "locale", [locale], fallback=True
    )
