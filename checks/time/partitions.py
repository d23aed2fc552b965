"""Hive-style partition paths: `dt=${yyyyMMdd}/hr=${HH}/region=eu`."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from urllib.parse import unquote

from checks.base.language import _
from checks.time.patterns import PLACEHOLDER, Pattern, names_one_period
from checks.time.periods import Period, Unit

_SLASH_OUTSIDE_BRACES = re.compile(r"/(?![^{}]*\})")


@dataclass(frozen=True)
class Part:
    """One `column=value` step of a path."""

    column: str
    value: str
    patterns: tuple[Pattern, ...]

    @property
    def units(self) -> frozenset[Unit]:
        return frozenset(unit for pattern in self.patterns for unit in pattern.units)

    def text(self, moment: datetime) -> str:
        """The value itself. A path writes a slash in it as %2F, as Hive does."""
        return unquote(self.written(moment))

    def written(self, moment: datetime) -> str:
        patterns = iter(self.patterns)
        return PLACEHOLDER.sub(lambda _match: next(patterns).format(moment), self.value)

    def start(self, moment: datetime) -> datetime | None:
        """The time that the value stands for, if it is one pattern that names a whole period."""
        if PLACEHOLDER.fullmatch(self.value) and names_one_period(self.units):
            return Period(min(self.units)).floor(moment)
        return None


@dataclass(frozen=True)
class Partition:
    parts: tuple[Part, ...]
    offsets: tuple[tuple[Period, int], ...]

    @cached_property
    def units(self) -> frozenset[Unit]:
        return frozenset(unit for part in self.parts for unit in part.units)

    def moved(self, at: datetime) -> datetime:
        """The business time after the path's offsets, which move every part together."""
        for step, offset in self.offsets:
            at = step.shift(at, offset)
        return at

    def with_offsets(self, offsets: tuple[tuple[Period, int], ...]) -> str | None:
        """Its text with these offsets in place of its own. None if a pattern for one is lacking."""
        left = dict(offsets)

        def moved(placeholder: re.Match[str]) -> str:
            pattern = Pattern.parse(placeholder[1])
            offset = left.pop(pattern.step, 0)
            return f"${{{pattern.layout}{f'{offset:+}' if offset else ''}}}"

        text = "/".join(
            f"{part.column}={PLACEHOLDER.sub(moved, part.value)}" for part in self.parts
        )
        return None if left else text

    def path(self, at: datetime) -> str:
        return "/".join(f"{part.column}={part.written(self.moved(at))}" for part in self.parts)


@lru_cache(maxsize=1024)
def parse_partition(path: str) -> Partition:
    """Raises ValueError with a message for the user."""
    parts = tuple(map(_parse_part, _SLASH_OUTSIDE_BRACES.split(path.strip().strip("/"))))
    if len({part.column for part in parts}) < len(parts):
        raise ValueError(_("The partition '{path}' names a column twice.").format(path=path))
    offsets = {(p.step, p.offset) for part in parts for p in part.patterns if p.offset}
    if len(dict(offsets)) < len(offsets):
        raise ValueError(
            _("An offset moves the whole path, but '{path}' has two that disagree.").format(
                path=path
            )
        )
    return Partition(parts, tuple(sorted(offsets, reverse=True)))


def _parse_part(text: str) -> Part:
    column, equals, value = (piece.strip() for piece in text.partition("="))
    if not (column and equals and value):
        raise ValueError(
            _(
                "'{text}' is not column=value. A partition looks like dt=${{yyyy-MM-dd}}/region=eu."
            ).format(text=text)
        )
    if "${" in column:
        raise ValueError(
            _("In '{text}', the pattern stands before the =. It belongs in the value.").format(
                text=text
            )
        )
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        raise ValueError(
            _("A partition's value takes no quotes: write {column}={value}.").format(
                column=column, value=value[1:-1]
            )
        )
    if re.search(r"[{}]", PLACEHOLDER.sub("", value)):
        raise ValueError(
            _("The pattern in '{text}' is not complete. Write it like ${{yyyyMMdd}}.").format(
                text=text
            )
        )
    return Part(column, value, tuple(map(Pattern.parse, PLACEHOLDER.findall(value))))
