"""Proving the types of a tidy file with one pattern for a whole line.

That takes a seventh of the time that DuckDB needs to split the file and try each value. The pattern
is narrower than the spellings, so a file that does not fit it is only left to DuckDB.
"""

import csv
import re
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any

import re2

from checks.engines.files.text.column_types import Digits, TextColumn
from checks.engines.files.text.lines import MAX_LINE_BYTES, Scratch, Text
from checks.engines.files.text.parts import Layout, Part
from checks.engines.files.text.spellings import NULL_WORDS, SPACES

# Below this, DuckDB is done before the pattern is compiled.
MIN_BYTES = 1 << 20
# With more, the states of RE2's automaton would not fit its memory.
_MAX_COLUMNS, _AUTOMATON_BYTES = 200, 64 << 20
# No value's pattern holds one of these, but for a decimal comma.
_DELIMITERS = frozenset(",;|\t\x01")
_NULL_WORD = "|".join(re.escape(word) for word in NULL_WORDS if word.isascii())
# No blank starts so, and no word for NULL.
_FILLED_START = "[0-9A-MO-Za-mo-z]"
# One of so many columns has to hold a value, which shows that the row is not blank.
_FILLED_COLUMNS = 3
_NOTHING = r"[^\x00-\xff]"
_CHUNKS_AHEAD, _MAX_CHANGES = 8, 30

# For each column that is not text: the pattern of its values, and the most digits that they have.
_Values = dict[TextColumn, tuple[str, Digits]]


def prove(parts: Sequence[Part], scratch: Scratch, columns: Sequence[TextColumn]) -> bool:
    """Whether every line is a sound row, not blank, whose values fit the columns' spellings.

    If so, those are marked as proven. Either way, the columns may have observed more values.
    """
    texts = [part.text for part in parts if part.text]
    if not parts or len(texts) < len(parts) or len({part.layout for part in parts}) > 1:
        return False
    layout = parts[0].layout
    if len(layout.names) > _MAX_COLUMNS or layout.delimiter not in _DELIMITERS:
        return False
    if sum(text.survey.size_bytes for text in texts) < MIN_BYTES * len(texts):
        return False
    try:
        pattern, changes = _Pattern(layout, columns), -1
        while changes < pattern.changes:  # The lines before a change have to be tried again.
            changes = pattern.changes
            for text in texts:
                pattern.fit(text, scratch)
    except _NoPatternError:
        return False
    for column, (_value, digits) in pattern.values.items():
        column.proven[column.candidates[0]] = digits
        column.is_blank = not column.sample
    return True


class _NoPatternError(Exception):
    """No pattern will prove these files."""


class _Pattern:
    """It follows the columns' samples, to which each line that does not fit is added."""

    def __init__(self, layout: Layout, columns: Sequence[TextColumn]) -> None:
        self._layout, self._columns, self.changes = layout, columns, 0
        self._fullest = sorted(columns, key=_filled_values, reverse=True)[:_FILLED_COLUMNS]
        self.values = self._proposed()

    def fit(self, text: Text, scratch: Scratch) -> None:
        """Every line has to end as the first does."""
        chunks = scratch.until_stopped(text.chunks())
        start = next(chunks, b"")
        first, _newline, rest = start.partition(b"\n")
        if b"\r" in first[:-1] or text.survey.not_utf8 or text.ending.endswith("\ufffd"):
            raise _NoPatternError
        end = b"\r\n" if first.endswith(b"\r") else b"\n"
        chunks = chain([rest if self._layout.skip else start], chunks)
        chunks = (each if each.endswith(b"\n") else each + end for each in chunks if each)
        lines = self._lines(self.values, end)
        with ThreadPoolExecutor(2) as pool:  # RE2 lets go of Python's lock.
            tried = ((chunk, pool.submit(lines.match, chunk)) for chunk in chunks)
            ahead = deque(islice(tried, _CHUNKS_AHEAD))
            while ahead:
                ahead.extend(islice(tried, 1))
                chunk, fitting = ahead.popleft()
                if len(chunk) >= MAX_LINE_BYTES:
                    raise _NoPatternError
                left = chunk[fitting.result().end() :]
                while left and (left := left[lines.match(left).end() :]):
                    self._observe(left[: left.index(b"\n") + 1], end)
                    lines = self._lines(self.values, end)

    def _observe(self, line: bytes, end: bytes) -> None:
        is_too_much = self.changes == _MAX_CHANGES or len(line) > csv.field_size_limit()
        if is_too_much or not self._lines({}, end).fullmatch(line):
            raise _NoPatternError
        (cells,) = csv.reader([line.decode()], delimiter=self._layout.delimiter)
        row = dict(zip(self._layout.names, cells, strict=True))
        for column in self.values:
            if row[column.name].strip(SPACES) not in NULL_WORDS:
                column.observe(row[column.name])
        before, self.values = self.values, self._proposed()
        if self.values == before:
            raise _NoPatternError
        self.changes += 1

    def _proposed(self) -> _Values:
        return {c: _value(c, self._layout.delimiter) for c in self._columns if c.candidates}

    def _lines(self, values: _Values, end: bytes) -> Any:
        layout, typed = self._layout, {c.name: value for c, (value, _digits) in values.items()}
        delimiter = rf"\x{ord(layout.delimiter):02x}"
        bare, quoted = rf'[^{delimiter}"\r\n\x00]*', r'(?:[^"\r\n\x00]|"")*'

        def cell(name: str, is_filled: bool) -> str:
            if name not in typed:
                plain, in_quotes = (_FILLED_START * is_filled + each for each in (bare, quoted))
            elif is_filled:
                plain = in_quotes = typed[name] or _NOTHING
            else:
                plain = in_quotes = typed[name] and f"{typed[name]}|{_NULL_WORD}"
            return f'(?:{plain}|"(?:{in_quotes})")' if layout.is_quoted else f"(?:{plain})"

        rows = [
            delimiter.join(cell(name, name == filled.name) for name in layout.names)
            for filled in self._fullest
        ]
        if layout.names[1:]:  # DuckDB then passes over an empty line.
            rows.append("")
        options = re2.Options()
        options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, _AUTOMATON_BYTES
        options.log_errors = False
        return re2.compile(b"(?:(?:%b)%b)*" % ("|".join(rows).encode(), end), options)


def _filled_values(column: TextColumn) -> int:
    return sum(bool(re.match(_FILLED_START, each)) for each in column.sample)


def _value(column: TextColumn, delimiter: str) -> tuple[str, Digits]:
    """A pattern for values that would leave the column with the type that its sample has."""
    spelling, *rivals = column.contenders
    if rivals or spelling.assumes == ("decimal", delimiter):
        raise _NoPatternError
    if not column.sample:
        return "", Digits(0, 0, 0)
    if spelling.surely:
        return spelling.surely, Digits(0, 0, 0)
    if spelling.type != "number" or spelling.is_padded or not spelling.assumes:
        raise _NoPatternError
    mark = spelling.assumes[1]
    point, scale = re.escape(mark), max(len(each.partition(mark)[2]) for each in column.sample)
    if (double := Digits(15, scale, 17)).type_name == "DOUBLE":
        above_one = (rf"[1-9]\d{{{n}}}(?:{point}\d{{1,{16 - n}}})?" for n in range(14))
        return rf"-?(?:0|0{point}0*\d{{1,17}}|{'|'.join(above_one)})", double
    if not scale:
        raise _NoPatternError
    # The sign is counted among the digits before the point.
    whole = rf"-?0|[1-9]\d{{0,{17 - scale}}}|-[1-9]\d{{0,{16 - scale}}}"
    return rf"(?:{whole})(?:{point}\d{{1,{scale}}})?", Digits(18 - scale, scale, 18)
