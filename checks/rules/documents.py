"""YAML and JSON text as plain data, with the line that each part came from.

Every scalar but null stays text. What `01` or `NO` means is for the key or the column to decide.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml
from pydantic import ValidationError

from checks.base.errors import InputError
from checks.base.fields import Location, problems
from checks.base.language import _, first_lines

MAX_BYTES = 10 * 2**20
MAX_DEPTH = 32
MAX_NODES = 1_000_000

_PROBLEMS_SHOWN = 100
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
# JSON writes an emoji as two escapes, which libyaml refuses.
_SURROGATE_PAIR = re.compile(r"(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)


@dataclass
class Document:
    file: str
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)

    def place(self, path: Location) -> str:
        return f"{self.file}:{self.line(path)}"

    def line(self, path: Location) -> int:
        """That of the key, or of the nearest thing around it that is there."""
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)

    def refusal(self, error: ValidationError) -> InputError:
        """Names each mistake with its file and line."""
        return refusal_of(self.placed(problems(error)))

    def placed(self, mistakes: Iterable[tuple[Location, str]]) -> list[str]:
        """A line for each, in the order of the file."""
        lines = []
        for path, message in sorted(mistakes, key=lambda each: self.line(each[0])):
            key = next((f"{step}: " for step in reversed(path) if isinstance(step, str)), "")
            lines.append(f"{self.place(path)}: {key}{message}")
        return lines


def refusal_of(lines: list[str]) -> InputError:
    return InputError("\n".join(first_lines(lines, _PROBLEMS_SHOWN)))


def decode(content: bytes, file: str, most_bytes: int = MAX_BYTES) -> str:
    if len(content) > most_bytes:
        raise InputError(
            _("{file}: The file is larger than {most} MB.").format(
                file=file, most=most_bytes // 2**20
            )
        )
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            _("{file}:{line}: This is not UTF-8 text. Save it as UTF-8.").format(
                file=file, line=line
            )
        ) from None


def read_documents(content: bytes, file: str) -> list[Document]:
    """The documents of a file, empty ones left out."""
    text = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), decode(content, file))
    try:
        return list(_Builder(text, file).documents())
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_message(error, text, file)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise InputError(
            _("{file}:{line}: The file holds a control character.").format(file=file, line=line)
        ) from None


def _syntax_message(error: yaml.MarkedYAMLError, text: str, file: str) -> str:
    mark = error.problem_mark
    line = mark.line if mark else 0
    lines = re.split(r"\r\n?|\n", text)
    source = "".join(lines[line : line + 1])
    hint = ""
    if re.match(r" *\t", source):
        hint = _(" Indent with spaces, not tabs.")
    elif spaced := [n for n in (line - 1, line) if "\xa0" in "".join(lines[n : n + 1])]:
        hint = _(" Line {line} holds a no-break space; type it again.").format(line=spaced[0] + 1)
    elif source.startswith("```"):
        hint = _(" Remove the ``` lines.")
    elif "${" in source:
        hint = _(" Inside [...] or {...}, put a value that holds ${...} in quotes.")
    elif "escape" in (error.problem or ""):
        hint = _(" Put a value that holds a backslash in single quotes.")
    return _("{file}:{line}: This is not valid YAML or JSON: {problem}.{hint}").format(
        file=file, line=line + 1, problem=error.problem, hint=hint
    )


class _Builder:
    """Works from the parser's events, so that a limit stops it before the harm is done."""

    def __init__(self, text: str, file: str) -> None:
        self._events = yaml.parse(text, yaml.CBaseLoader)
        self._document = Document(file)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._nodes = 0

    def documents(self) -> Iterator[Document]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._document = Document(self._document.file)
                self._document.data = self._value(next(self._events), ())
                if self._document.data is not None:
                    yield self._document

    def _value(self, event: Any, path: Location) -> Any:
        self._document.lines.setdefault(path, event.start_mark.line + 1)
        if len(path) > MAX_DEPTH:
            raise self._error(
                event, _("The file is nested more than {most} deep.").format(most=MAX_DEPTH)
            )
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(
                    event,
                    _("Nothing before this line is named &{anchor}.").format(anchor=event.anchor),
                )
            value, nodes = self._anchors[event.anchor]
            self._count(event, nodes)
            return value
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise self._error(event, _("Put a value that starts with ! in quotes."))
        before = self._nodes
        self._count(event, 1)
        value = self._content(event, path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._nodes - before
        return value

    def _content(self, event: Any, path: Location) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            return None if event.implicit[0] and event.value in _NULLS else event.value
        if isinstance(event, yaml.SequenceStartEvent):
            return [self._value(item, (*path, n)) for n, item in enumerate(self._children())]
        mapping: dict[str, Any] = {}
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, _("A key must be plain text."))
            if key.value in mapping:
                raise self._error(key, _("The key '{key}' is given twice.").format(key=key.value))
            self._document.lines[*path, key.value] = key.start_mark.line + 1  # type: ignore[union-attr]
            mapping[key.value] = self._value(next(self._events), (*path, key.value))
        return self._merged(event, mapping) if "<<" in mapping else mapping

    def _merged(self, event: Any, mapping: dict[str, Any]) -> dict[str, Any]:
        bases = mapping.pop("<<")
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise self._error(event, _("Only keys and values can be merged with <<."))
            mapping = base | mapping
        return mapping

    def _children(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _count(self, event: Any, nodes: int) -> None:
        self._nodes += nodes
        if self._nodes > MAX_NODES:
            raise self._error(
                event, _("The file holds more than {most:,} values.").format(most=MAX_NODES)
            )

    def _error(self, event: Any, message: str) -> InputError:
        return InputError(f"{self._document.file}:{event.start_mark.line + 1}: {message}")
