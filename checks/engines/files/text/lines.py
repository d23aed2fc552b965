"""What the readers of text files share: bytes to lines, and the table of text that they make."""

import codecs
import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, filterfalse
from pathlib import Path
from typing import IO, TypeVar, cast

import re2

from checks.base.errors import CheckError, FormatError
from checks.base.language import _
from checks.base.scratch import scratch_folder
from checks.engines.files.paths import DataFile
from checks.sql.build import Sql

T = TypeVar("T")

MAX_LINE_BYTES = 2_000_000
MAX_COLUMNS = 5_000
# How MySQL, PostgreSQL, Hive and Snowflake write NULL.
NULL_MARK = "\\N"
_CHUNK_BYTES = 1 << 18
_SAMPLE_BYTES = 1 << 16
_ENCODING_SAMPLE_BYTES = 1 << 20
# Given every code page, the detector takes short Western text for Baltic or Czech.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030", "cp1251", "cp932"]
# With fewer different words, it often rates two readings alike, and then picks the wrong one.
_WORD_BEYOND_ASCII, _WORDS_THAT_TELL = re.compile(rb"[\x80-\xff][@-\xff]*"), 4
_WIDE_START = re.compile(rb"\xff\xfe|\xfe\xff|.?\x00")
_NULL = re2.compile(b"NULL")  # RE2 finds it many times as fast as `in` does.

# The number of the line that a row starts on, and its cells.
Record = tuple[int, list[str]]
# The line that first holds each of some (column, value) pairs.
Locate = Callable[[Sequence[tuple[str, str]]], dict[tuple[str, str], int]]


class EmptyFileError(CheckError):
    def __init__(self, label: str) -> None:
        super().__init__(_("{file} is empty, so its columns are not known.").format(file=label))


class RowError(FormatError):
    """A line does not split into the header's columns."""


@dataclass(frozen=True)
class TextTable:
    """The rows of files that one reader reads, with every value still text."""

    # In the reader's order.
    files: Mapping[DataFile, Locate]
    # Each column's value in the relation.
    cells: Mapping[str, Sql]
    relation: Sql
    # Whether the relation reads cleaned copies, which are gone after the run.
    is_copy: bool
    delimiter: str = ","
    # How many were left out.
    empty_rows: int = 0
    # Of JSON objects: the JSON type of each column's value, by its name in lower case.
    json_types: Mapping[str, Sql] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return next(iter(self.files)).label


@dataclass
class Survey:
    """Of a file that is not UTF-8, only some lines that show its encoding are known."""

    not_utf8: bytes = b""
    # Unpacked.
    size_bytes: int = 0
    has_quotes: bool = False
    has_null: bool = False
    ending: str = ""

    @property
    def estimated_lines(self) -> int:
        return self.size_bytes * self.ending.count("\n") // max(len(self.ending), 1)


class Scratch:
    """A private folder for cleaned copies, and for what DuckDB cannot keep in memory."""

    def __init__(self) -> None:
        self._folder = scratch_folder()
        self.path = Path(self._folder.name).resolve()
        self._copies = 0
        self._is_stopped = False

    def new_file(self) -> DataFile:
        self._copies += 1
        return DataFile(self.path / f"copy-{self._copies}", "")

    def stop(self) -> None:
        """End the copying, from another thread."""
        self._is_stopped = True

    def until_stopped(self, pieces: Iterable[T]) -> Iterator[T]:
        for piece in pieces:
            if self._is_stopped:
                raise CheckError(_("The copying of a file was stopped."))
            yield piece

    def close(self) -> None:
        self._folder.cleanup()


@dataclass(frozen=True)
class Text:
    """A file's characters."""

    file: DataFile
    given_encoding: str | None

    @property
    def is_utf8(self) -> bool:
        """Whether DuckDB can read it as it is."""
        return self.encoding.lower().replace("_", "-") in ("utf-8", "utf8", "utf-8-sig")

    @cached_property
    def encoding(self) -> str:
        if self.given_encoding:
            return self.given_encoding
        if not (sample := self.survey.not_utf8):
            return "utf-8"
        from charset_normalizer import from_bytes

        best, *others = [*from_bytes(sample, cp_isolation=_ENCODINGS), None]
        is_scant = 0 < len(set(_WORD_BEYOND_ASCII.findall(sample))) < _WORDS_THAT_TELL
        if best and is_scant and any(each and each.chaos == best.chaos for each in others):
            raise FormatError(
                _(
                    "{file} is not UTF-8, and has too few special letters to tell its encoding. "
                    "Name it, as in format: {{encoding: cp1252}}, or gbk."
                ).format(file=self.file.label)
            )
        if best:
            return best.encoding
        raise self._undecodable(_("UTF-8 or another common encoding"))

    @property
    def may_hold_null(self) -> bool:
        """The word NULL."""
        return bool(self.survey.not_utf8) or (self.survey.has_null and self.holds(r"\bNULL\b"))

    @property
    def ending(self) -> str:
        """The last lines with anything in them."""
        if self.survey.not_utf8:
            return "".join(deque(filter(str.strip, self.lines(in_pieces=True)), maxlen=1))
        return self.survey.ending

    @property
    def last_line(self) -> str:
        return self.ending.rstrip(" \t\r\n,;|").rpartition("\n")[2]

    def holds(self, pattern: str) -> bool:
        """Whether any line of a UTF-8 file has a match."""
        return any(map(re2.compile(pattern.encode()).search, self.chunks()))

    def start(self) -> str:
        with self._decoded() as stream:
            return stream.read(_SAMPLE_BYTES)

    def lines(self, *, in_pieces: bool = False) -> Iterator[str]:
        with self._decoded() as stream:
            line = stream.readline(MAX_LINE_BYTES).removeprefix("\ufeff")
            while line:
                if len(line) >= MAX_LINE_BYTES - 1 and not in_pieces:
                    raise CheckError(
                        _("{file} has a line of more than 2 MB.").format(file=self.file.label)
                    )
                yield line
                line = stream.readline(MAX_LINE_BYTES)

    def copy(self, scratch: Scratch) -> DataFile:
        """The same text as UTF-8 with no byte-order mark."""
        copy = scratch.new_file()
        with copy.path.open("w", encoding="utf-8", newline="") as out:
            out.writelines(scratch.until_stopped(self.lines(in_pieces=True)))
        return copy

    @contextmanager
    def _decoded(self) -> Iterator[IO[str]]:
        with self._open() as binary, io.TextIOWrapper(binary, self.encoding, newline="") as stream:
            try:
                yield stream
            except UnicodeError:
                raise self._undecodable(self.encoding) from None

    @cached_property
    def survey(self) -> Survey:
        survey, tail, utf8 = Survey(), b"", codecs.getincrementaldecoder("utf-8")()
        for chunk in (chunks := self.chunks()):
            if not tail and _WIDE_START.match(chunk):
                return Survey(chunk[:_SAMPLE_BYTES])
            try:
                utf8.decode(chunk[:1] if chunk.isascii() else chunk)
            except UnicodeDecodeError:
                return Survey(_lines_beyond_ascii(chain([chunk], chunks)))
            survey.size_bytes += len(chunk)
            survey.has_quotes = survey.has_quotes or b'"' in chunk
            survey.has_null = survey.has_null or bool(_NULL.search(chunk))
            tail = (tail + chunk[-_SAMPLE_BYTES:])[-_SAMPLE_BYTES:]
        survey.ending = tail.decode(errors="replace")
        return survey

    def chunks(self) -> Iterator[bytes]:
        """Each ends with a line, unless that is too long."""
        with self._open() as binary:
            while chunk := binary.read(_CHUNK_BYTES) + binary.readline(MAX_LINE_BYTES):
                yield chunk

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        opener = gzip.open if self.file.is_gzipped else open
        try:
            with opener(self.file.path, "rb") as binary:
                yield cast("IO[bytes]", binary)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise CheckError(
                _("{file} is cut short, or is not a gzip file.").format(file=self.file.label)
            ) from None

    def _undecodable(self, encoding: str) -> CheckError:
        return FormatError(
            _(
                "{file} is not text in {encoding}. Name its encoding, as in format: {{encoding: "
                "gbk}}."
            ).format(file=self.file.label, encoding=encoding)
        )


def _lines_beyond_ascii(chunks: Iterable[bytes]) -> bytes:
    """They may lie far apart, and the first few fit several encodings."""
    found = bytearray()
    for chunk in filterfalse(bytes.isascii, chunks):
        found += b"".join(line for line in chunk.splitlines(keepends=True) if not line.isascii())
        if len(found) >= _ENCODING_SAMPLE_BYTES:
            break
    return bytes(found)


def distinct_names(written: Sequence[str], label: str) -> list[str]:
    """A name for every column: `column3` for one with none, `id_2` for a second `id`."""
    if len(written) > MAX_COLUMNS:
        raise CheckError(
            _("{file} has more than {most:,} columns.").format(file=label, most=MAX_COLUMNS)
        )
    wanted = [name.strip() or f"column{n}" for n, name in enumerate(written, 1)]
    reserved = {name.lower() for name in wanted}
    names: dict[str, str] = {}
    for name in wanted:
        unique, copy = name, 1
        while unique.lower() in names or (copy > 1 and unique.lower() in reserved):
            copy += 1
            unique = f"{name}_{copy}"
        names[unique.lower()] = unique
    return list(names.values())
