"""Failures that a user can act on. Each message names its cause and holds no secret."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from checks.base.language import _


class CheckError(Exception):
    """A rule cannot be measured, and would fail the same way if tried again."""

    def __reduce__(self) -> tuple[object, ...]:
        """Pickled as it stands. By default, `__init__` would be called with the message."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class AmbiguousNameError(CheckError):
    """A name fits several, which differ only in letter case or spaces."""


class FormatError(CheckError):
    """A file cannot be read until an option of its `format` says how."""


class SeveralSheetsError(FormatError):
    """A workbook cannot be read until its `format` names one of these."""

    def __init__(self, message: str, sheets: list[str]) -> None:
        super().__init__(message)
        self.sheets = sheets


class QuotingError(CheckError):
    """Its message can quote a rule's SQL, or a value that the rule lists."""


class DataError(CheckError):
    """A query failed as it ran. The engine's text may quote a row, so only its kind is shown."""

    def __init__(self, engine: str, cause: str, withheld: str = "") -> None:
        # The engine's text, for code that tells faults apart. Never for a message.
        self.withheld = withheld
        super().__init__(
            _(
                "The query failed on the data ({cause}). {engine}'s full message can quote rows: "
                "run the query there to see it."
            ).format(cause=_(cause), engine=engine)
        )


class SourceError(CheckError):
    """The source as a whole is at fault, so no rule on it can be measured."""

    # Its name, once it is known that no connection could be made.
    unreachable = ""


class SourceUnavailableError(SourceError):
    """The source cannot be reached just now; a later attempt may work."""


class StoppedError(SourceError):
    """A statement was stopped. No rule is at fault, so no part of it is tried again."""


class TimedOutError(StoppedError):
    def __init__(self, seconds: float) -> None:
        super().__init__(
            _("The query was stopped at its time-out of {seconds:g} s.").format(seconds=seconds)
        )


class MemoryLimitError(CheckError):
    def __init__(self, limit_mb: int) -> None:
        super().__init__(
            _(
                "It was stopped, as it needed more memory than a job's limit of {limit:,} MB "
                "(WEIR_JOB_MEMORY_MB)."
            ).format(limit=limit_mb)
        )


class CancelledError(StoppedError):
    def __init__(self) -> None:
        super().__init__(_("The run was cancelled."))


class InputError(Exception):
    """A file or an argument is wrong, so nothing was run."""


def cannot_connect(reason: object, *, is_temporary: bool = False) -> SourceError:
    kind = SourceUnavailableError if is_temporary else SourceError
    return kind(_("Cannot connect: {reason}").format(reason=reason))


def lost(reason: str) -> SourceUnavailableError:
    return SourceUnavailableError(_("Lost the connection: {reason}").format(reason=reason))


def says(product: str, reason: str, kind: type[CheckError] = QuotingError) -> CheckError:
    """For a reason that cannot quote a row."""
    return kind(_("{product} says: {reason}").format(product=product, reason=reason))


@contextmanager
def unless_refused() -> Iterator[None]:
    """Pass over a CheckError of the block, unless the source as a whole is at fault."""
    try:
        yield
    except SourceError:
        raise
    except CheckError:
        pass


@contextmanager
def raised_as(kind: type[Exception], *errors: type[Exception], start: str = "") -> Iterator[None]:
    """These errors of the block become one of that kind, with their message after `start`."""
    try:
        yield
    except errors as error:
        raise kind(f"{start}{error}") from None


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A closing sentence that offers the nearest known name, if one is near."""
    by_lower = {name.lower(): name for name in known}
    nearest = get_close_matches(wrong.lower(), by_lower, n=1)
    return _(" Did you mean '{name}'?").format(name=by_lower[nearest[0]]) if nearest else ""


def suggestion_or_all(wrong: str, known: Collection[str]) -> str:
    """As `suggestion`, but if no name is near, it offers them all."""
    return suggestion(wrong, known) or _(" Use one of {names}.").format(names=", ".join(known))


def as_yaml(text: str) -> str:
    """For advice in a message: a name as it must be written inside `{...}` of a rule file."""
    is_plain = re.fullmatch(r"\w([\w .-]*\w)?", text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def quoted(cells: str) -> str:
    """Text from a row, for a message. Its marks let `without_rows` find it again."""
    shown = "".join(each if each.isprintable() else repr(each)[1:-1] for each in cells[:80])
    return f"«{shown.replace('»', '>>')}»"


def without_rows(message: str) -> str:
    """The message for alerts, and for those who may not see what rows hold."""
    return re.sub("«[^»]*»?", "«…»", message)
