"""How a file is to be read, where the file itself leaves that open."""

import codecs
from collections.abc import Set
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from checks.base.errors import CheckError
from checks.base.fields import Model, Name, Written, parsed_by
from checks.base.language import _

TypeName = Literal["text", "number", "boolean", "date", "time", "timestamp", "instant"]
DateOrder = Literal["dmy", "mdy", "ymd"]

MAX_HEADER_ROW = 500
# The options for rows of cells, which objects with keys have no use for.
GRID_OPTIONS = frozenset({"header_row", "footer_rows", "short_rows", "empty_rows"})


def _one_character(written: str) -> str:
    delimiter = "\t" if written in ("tab", "\\t") else written
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise ValueError(_("A delimiter is one ASCII character, such as ';', or the word tab."))
    return delimiter


def _find_encoding(name: str) -> None:
    try:
        "a".encode(codecs.lookup(name).name)
    except (LookupError, UnicodeError):
        raise ValueError(
            _("'{name}' is not an encoding like utf-8, cp1252 or gbk.").format(name=name)
        ) from None


class FileFormat(Model):
    """What is left out is worked out from the file."""

    delimiter: Annotated[Name, AfterValidator(_one_character)] | None = None
    encoding: Annotated[Name, parsed_by(_find_encoding)] | None = None
    # With none, a quote is a character like any other.
    quoting: Literal["standard", "none"] | None = None
    # For a dump of MySQL or PostgreSQL.
    escape: Literal["backslash"] | None = None
    # Where a JSON object holds its list of rows, such as result.items.
    rows_key: Name | None = None
    sheet: Written | None = None
    # The line that names the columns; 0 if none does.
    header_row: int | None = Field(default=None, ge=0, le=MAX_HEADER_ROW)
    # Last rows that are not data.
    footer_rows: int | None = Field(default=None, ge=0, le=1000)
    # Rows with too few values. `pad` fills them with NULL.
    short_rows: Literal["error", "pad"] = "error"
    # Rows of only delimiters. `keep` counts them as rows of NULLs.
    empty_rows: Literal["skip", "keep"] = "skip"
    decimal: Literal[".", ","] | None = None
    # How to read 01/02/03.
    date_order: DateOrder | None = None
    # They count in every column, text included.
    null_values: list[Written] = Field(default=[], max_length=100)
    # For columns that their values leave open.
    types: dict[Name, TypeName] = {}

    def refuse(self, options: Set[str], label: str) -> None:
        """An option that would do nothing shows that the file is not what the user thinks."""
        if idle := sorted(self.model_dump(exclude_defaults=True).keys() & options):
            raise CheckError(
                _("The format option {option} does not apply to {file}.").format(
                    option=idle[0], file=label
                )
            )

    def __hash__(self) -> int:
        return hash(self.model_dump_json())
