"""Proving the types of a tidy file with one pattern for a whole line.

That takes a seventh of the time that DuckDB needs to split the file and try each value. The pattern
is narrower than the spellings, so a file that does not fit it is only left to DuckDB.
"""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

import re2

from checks.engines.files.text.column_types import Digits, TextColumn
from checks.engines.files.text.lines import MAX_LINE_BYTES, Scratch, Text
from checks.engines.files.text.parts import Layout, Part
from checks.engines.files.text.spellings import NULL_WORDS, Spelling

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
_CHUNKS_AT_ONCE = 8


def prove(parts: Sequence[Part], scratch: Scratch, columns: Sequence[TextColumn]) -> bool:
    """Whether every line is a sound row, not blank, whose values fit what the sample proposes.

    If so, those spellings are marked as proven.
    """
    texts = [part.text for part in parts if part.text]
    if not parts or len(texts) < len(parts) or len({part.layout for part in parts}) > 1:
        return False
    layout = parts[0].layout
    if len(layout.names) > _MAX_COLUMNS or layout.delimiter not in _DELIMITERS:
        return False
    if sum(text.survey.size_bytes for text in texts) < MIN_BYTES * len(texts):
        return False
    values, proofs = {}, []
    for column in (column for column in columns if column.candidates):
        spelling, *rivals = column.contenders
        if rivals or not (found := _value(column, spelling, layout.delimiter)):
            return False
        values[column.name] = found[0]
        proofs.append((column, spelling, found[1]))
    line = _line(layout, columns, values)
    if not all(_fits(text, layout.skip, line, scratch) for text in texts):
        return False
    for column, spelling, digits in proofs:
        column.proven[spelling] = digits
    return True


def _value(column: TextColumn, spelling: Spelling, delimiter: str) -> tuple[str, Digits] | None:
    """A pattern for values that would leave the column with the type that its sample has."""
    if not column.sample or spelling.assumes == ("decimal", delimiter):
        return None
    if spelling.surely:
        return spelling.surely, Digits(0, 0, 0)
    if spelling.type != "number" or spelling.is_padded or not spelling.assumes:
        return None
    mark = spelling.assumes[1]
    point, scale = re.escape(mark), max(len(each.partition(mark)[2]) for each in column.sample)
    if (double := Digits(15, scale, 17)).type_name == "DOUBLE":
        above_one = (rf"[1-9]\d{{{n}}}(?:{point}\d{{1,{16 - n}}})?" for n in range(14))
        return rf"-?(?:0|0{point}0*\d{{1,17}}|{'|'.join(above_one)})", double
    if not scale:
        return None
    # The sign is counted among the digits before the point.
    whole = rf"-?0|[1-9]\d{{0,{17 - scale}}}|-[1-9]\d{{0,{16 - scale}}}"
    return rf"(?:{whole})(?:{point}\d{{1,{scale}}})?", Digits(18 - scale, scale, 18)


def _line(layout: Layout, columns: Sequence[TextColumn], values: dict[str, str]) -> str:
    delimiter = rf"\x{ord(layout.delimiter):02x}"
    bare, quoted = rf'[^{delimiter}"\r\n\x00]*', r'(?:[^"\r\n\x00]|"")*'

    def cell(name: str, is_filled: bool) -> str:
        if value := values.get(name):
            plain = in_quotes = value if is_filled else f"{value}|{_NULL_WORD}"
        else:
            plain, in_quotes = (_FILLED_START * is_filled + each for each in (bare, quoted))
        return f'(?:{plain}|"(?:{in_quotes})")' if layout.is_quoted else f"(?:{plain})"

    def filled_values(column: TextColumn) -> int:
        return sum(bool(re.match(_FILLED_START, each)) for each in column.sample)

    fullest = sorted(columns, key=filled_values, reverse=True)[:_FILLED_COLUMNS]
    return "|".join(
        delimiter.join(cell(name, name == filled.name) for name in layout.names)
        for filled in fullest
    )


def _fits(text: Text, skip: int, line: str, scratch: Scratch) -> bool:
    """Every line has to end as the first does."""
    if text.survey.not_utf8 or text.ending.endswith("\ufffd"):
        return False
    chunks = scratch.until_stopped(text.chunks())
    start = next(chunks, b"")
    first, _newline, rest = start.partition(b"\n")
    if b"\r" in first[:-1]:
        return False
    end = b"\r\n" if first.endswith(b"\r") else b"\n"
    options = re2.Options()
    options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, _AUTOMATON_BYTES
    options.log_errors = False
    lines = re2.compile(b"(?:(?:%b)%b)*" % (line.encode(), end), options)

    def fits(chunk: bytes) -> bool:
        if chunk and not chunk.endswith(b"\n"):
            chunk += end
        return len(chunk) < MAX_LINE_BYTES and bool(lines.fullmatch(chunk))

    chunks = chain([rest if skip else start], chunks)
    with ThreadPoolExecutor(2) as pool:  # RE2 lets go of Python's lock.
        while some := list(islice(chunks, _CHUNKS_AT_ONCE)):
            if not all(pool.map(fits, some)):
                return False
    return True
