"""Delimited files that DuckDB can read as they are, and one reader for all that are alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from checks.base.errors import FormatError
from checks.base.language import _
from checks.engines.files import sql
from checks.engines.files.paths import DataFile
from checks.engines.files.text.lines import NULL_MARK, Locate, Text, TextTable
from checks.sql import build
from checks.sql.build import Sql


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    delimiter: str = ","
    skip: int = 0
    is_quoted: bool = True
    # NULL unless they are quoted.
    null_words: tuple[str, ...] = ()
    is_gzipped: bool = False
    is_copy: bool = False

    def reader(self, files: Iterable[DataFile]) -> Sql:
        """Nothing is left to DuckDB's sniffer, which drops and changes rows."""
        quote = '"' if self.is_quoted else ""
        options: dict[str, Sql | str | int] = {
            "columns": sql.all_text(self.names),
            "delim": self.delimiter,
            "quote": quote,
            "escape": quote,
            "nullstr": sql.texts(["", NULL_MARK, *self.null_words]),
            "skip": self.skip,
            "header": False,
            "auto_detect": False,
            "hive_partitioning": False,
            "compression": "gzip" if self.is_gzipped else "none",
        }
        if self.null_words:
            options["allow_quoted_nulls"] = False
        if self.is_copy:
            options["new_line"] = r"\r\n"
        return sql.reader("read_csv", sql.texts(file.pattern for file in files), options)

    def cell(self, name: str) -> Sql:
        value = sql.column(name)
        for word in ("", NULL_MARK) if self.null_words else ():  # They are NULL in quotes too.
            value = exp.Nullif(this=value, expression=build.text(word))
        return value


@dataclass(frozen=True)
class Part:
    file: DataFile
    # What DuckDB reads: the file, or a cleaned copy.
    source: DataFile
    layout: Layout
    locate: Locate
    # As the file itself has it.
    delimiter: str
    empty_rows: int = 0
    # If DuckDB reads the file itself.
    text: Text | None = None


def as_tables(parts: Sequence[Part]) -> list[TextTable]:
    groups: dict[object, list[Part]] = {}
    _refuse_strangers(parts)
    for part in parts:
        hides_index = sql.FILE_INDEX in map(str.lower, part.layout.names)
        key = part.layout, part.delimiter, hides_index and part.file.partition
        groups.setdefault(key, []).append(part)
    return [
        TextTable(
            {part.file: part.locate for part in group},
            {name: first.layout.cell(name) for name in first.layout.names},
            first.layout.reader(part.source for part in group),
            first.layout.is_copy,
            first.delimiter,
            sum(part.empty_rows for part in group),
        )
        for group in groups.values()
        for first in group[:1]
    ]


def _refuse_strangers(parts: Sequence[Part]) -> None:
    """If no name is shared, a first row of data has most likely been taken for the header."""
    seen: set[str] = set()
    for part in parts:
        names = set(map(str.lower, part.layout.names))
        if seen and seen.isdisjoint(names):
            raise FormatError(
                _(
                    "{first} and {file} have no column in common. If the files have no header, "
                    "write format: {{header_row: 0}}."
                ).format(first=parts[0].file.label, file=part.file.label)
            )
        seen |= names
