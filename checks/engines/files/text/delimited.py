"""CSV and TSV files. DuckDB reads a tidy one where it lies, and a cleaned copy of any other."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from checks.base.errors import FormatError
from checks.base.language import _
from checks.engines.file_format import FileFormat
from checks.engines.files.paths import DataFile
from checks.engines.files.text.dialects import USUALLY_QUOTED, Dialect
from checks.engines.files.text.grid import HEAD_ROWS, Grid
from checks.engines.files.text.header import filled, holds_figures
from checks.engines.files.text.lines import Record, RowError, Scratch, Text
from checks.engines.files.text.parts import Layout, Part
from checks.engines.files.text.spellings import NULL_WORDS

_HIVE_DELIMITER = "\x01"
# In a tie the first wins: a comma is the likeliest to stand inside a value.
_DELIMITERS = f"{_HIVE_DELIMITER}\t;|,"
_SEP_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?((\d[\d. ]*)?(,\d+)?|\d{1,3}(,\d{3})+(\.\d+)?)")
_NEEDS_NO_QUOTES = re.compile(r"[-+\d\s.,:/TZE]*|true|false|nan|-?inf", re.IGNORECASE)


def read(file: DataFile, options: FileFormat, scratch: Scratch, *, copy: bool) -> Part:
    text = Text(file, options.encoding)
    head = list(islice(text.lines(), HEAD_ROWS))
    announced = _SEP_LINE.fullmatch(head[0]) if head else None
    delimiter = options.delimiter or (
        announced[1] if announced else _find_delimiter(head, file, options)
    )
    if file.kind == "text" and delimiter == _HIVE_DELIMITER:
        as_hive = {"header_row": options.header_row or 0, "quoting": options.quoting or "none"}
        options = options.model_copy(update=as_hive)
    dialect = Dialect(
        delimiter,
        skip=1 if announced else 0,
        is_quoted=options.quoting != "none",
        is_stated=options.quoting is not None,
        escapes="everywhere" if options.escape else "nowhere",
    )
    try:
        return _read(text, head, dialect, options, scratch, copy=copy)
    except RowError as error:
        fault = error
    has_backslash = not options.escape and any("\\" in line for line in text.lines())
    for other in _other_dialects(dialect, text, has_backslash):
        with suppress(FormatError):
            return _read(text, head, other, options, scratch, copy=True)
    if has_backslash:
        advice = _(
            "If a backslash escapes the next character, as in a database's dump, write format: "
            "{escape: backslash}."
        )
        fault.args = (f"{fault} {advice}",)
    raise fault


def _other_dialects(dialect: Dialect, text: Text, has_backslash: bool) -> Iterator[Dialect]:
    """For a file that standard quoting cannot read. One of these has to fit every line."""
    if has_backslash and dialect.is_quoted:
        yield replace(dialect, escapes="in_quotes")
    if dialect.is_stated or dialect.delimiter in USUALLY_QUOTED:
        return
    # A file that stops within a quoted value is cut short.
    if text.ending.endswith(("\n", "\r")) or f'{dialect.delimiter}"' not in text.last_line:
        yield replace(dialect, is_quoted=False)


def _read(
    text: Text,
    head: list[str],
    dialect: Dialect,
    options: FileFormat,
    scratch: Scratch,
    *,
    copy: bool,
) -> Part:
    grid = Grid(text.file, options, partial(dialect.records, text))
    line, header = grid.header
    is_spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    null_words = _null_words(text, grid, head, dialect, scratch)
    if is_spaced or null_words:
        dialect = replace(dialect, is_spaced=is_spaced, null_words=null_words, header_line=line)
        grid = Grid(text.file, options, partial(dialect.records, text))
    # DuckDB miscounts the lines to skip when quotes or line ends in them are at all unusual.
    is_plain = grid.head[0][0] == 1 >= line and not re.search("[\r\n]", "".join(header))
    is_plain = (
        is_plain and text.is_utf8 and not (is_spaced or options.footer_rows or options.escape)
    )
    if copy or not is_plain:
        return grid.copy(scratch, dialect.delimiter)
    if _may_hide_rows(text, dialect):
        for _record in scratch.until_stopped(grid.records()):
            pass
    if len(grid.head) > 1:
        grid.refuse_total([cell.strip('"') for cell in text.last_line.split(dialect.delimiter)])
    layout = Layout(
        tuple(grid.names),
        dialect.delimiter,
        skip=line,
        is_quoted=dialect.is_quoted,
        null_words=null_words,
        is_gzipped=text.file.is_gzipped,
    )
    return Part(text.file, text.file, layout, grid.locator(), dialect.delimiter, text=text)


def _may_hide_rows(text: Text, dialect: Dialect) -> bool:
    """Whether a quoted value runs over a line's end, which `Dialect.records` has to judge."""
    if dialect.is_stated or dialect.delimiter in USUALLY_QUOTED or not text.survey.has_quotes:
        return False
    return text.holds(rf'(?:^|[\n\x{ord(dialect.delimiter):02x}])"(?:[^"\n]|"")*\n')


def _null_words(
    text: Text, grid: Grid, head: list[str], dialect: Dialect, scratch: Scratch
) -> tuple[str, ...]:
    """The words that the file shows to be its writer's NULL, and so no text."""
    line = grid.header[0]
    body = "".join(head[line:])
    if dialect.is_quoted and '"' in body and _quotes_all_text(body, dialect.delimiter):
        return "NULL", "null", "NA"
    if not text.may_hold_null:
        return ()

    def is_among_figures(records: Callable[[], Iterable[Record]]) -> bool:
        def rows() -> Iterator[list[str]]:
            return (cells for n, cells in scratch.until_stopped(records()) if n > line)

        held = {n for row in rows() if "NULL" in row for n, v in enumerate(row) if v == "NULL"}
        return bool(held) and any(holds_figures(row[n : n + 1]) for row in rows() for n in held)

    ends = re.escape(dialect.delimiter) + r"\r\n"
    needless_quotes = re.compile(f'(?<![^{ends}])"[^"{ends}]+"(?![^{ends}])')
    lines = scratch.until_stopped(islice(text.lines(), max(line - 1, 0), None))
    is_null = (
        is_among_figures(lambda: grid.head)
        or (dialect.is_quoted and any(needless_quotes.search(x) for x in lines if '"' in x))
        or is_among_figures(grid.records)
    )
    return ("NULL",) if is_null else ()


def _quotes_all_text(body: str, delimiter: str) -> bool:
    has_needless_quotes = False
    for found in re.finditer(rf'"((?:[^"]|"")*+)"?|[^"\r\n{re.escape(delimiter)}]+', body):
        if (inner := found[1]) is not None:
            has_needless_quotes |= bool(inner) and set(inner).isdisjoint(f'"\r\n{delimiter}')
        elif found[0] not in NULL_WORDS and not _NEEDS_NO_QUOTES.fullmatch(found[0]):
            return False
    return has_needless_quotes


def _find_delimiter(head: list[str], file: DataFile, options: FileFormat) -> str:
    """The one that splits the most rows into the same number of values."""
    start = "".join(head)
    widths = {each: list(_widths(head, each)) for each in _DELIMITERS if each in start}

    def evenness(delimiter: str) -> tuple[int, bool]:
        counts = Counter(widths[delimiter])
        split_alike = max((rows for width, rows in counts.items() if width > 1), default=0)
        splits_first = widths[delimiter][:1] > [1]
        is_rare = split_alike < counts[1] and not splits_first
        return 0 if is_rare and counts[1] > 10 else split_alike, splits_first

    if widths.keys() == {","} and options.header_row != 0 and _is_one_column_of_numbers(head):
        return ";"
    best = max(widths, key=evenness, default=None)
    if best and evenness(best)[0]:
        return best
    return "\t" if ".tsv" in file.path.suffixes else ","


def _is_one_column_of_numbers(head: list[str]) -> bool:
    """One name above such lines as 1,5, where the comma is then no delimiter."""
    name, *values = (line.strip() for line in head)
    fits = all(value in NULL_WORDS or _NUMBER.fullmatch(value) for value in values)
    is_name = "," not in name or re.fullmatch('"[^"]*"', name)
    return bool(fits and name and is_name and any("," in value for value in values))


def _widths(lines: Iterable[str], delimiter: str) -> Iterator[int]:
    with suppress(csv.Error):
        yield from (len(row) for row in csv.reader(lines, delimiter=delimiter) if filled(row))
