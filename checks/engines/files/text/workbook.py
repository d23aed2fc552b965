"""Excel workbooks. A sheet's cells are written as text, and then read as a CSV file's are."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial, reduce
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from checks.base.errors import CheckError, SeveralSheetsError, as_yaml
from checks.base.language import _
from checks.base.names import match_name
from checks.engines.file_format import FileFormat
from checks.engines.files.paths import DataFile
from checks.engines.files.text.grid import Grid
from checks.engines.files.text.lines import EmptyFileError, Record, Scratch
from checks.engines.files.text.parts import Part

# A sheet is held whole while it is read, empty cells between used ones included.
MAX_UNPACKED_BYTES = 1 << 30
MAX_CELLS = 30_000_000

_USED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>""")


def read(file: DataFile, options: FileFormat, scratch: Scratch) -> Part:
    try:
        _refuse_oversize(file)
        with CalamineWorkbook.from_path(file.path) as workbook:
            sheet = _choose_sheet(workbook, options.sheet, file.label)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise CheckError(
            _("{file} is damaged, has a password, or is not an xlsx workbook: {error}").format(
                file=file.label, error=error
            )
        ) from None
    return Grid(file, options, partial(_records, sheet, options.decimal or ".")).copy(scratch)


def _refuse_oversize(file: DataFile) -> None:
    with zipfile.ZipFile(file.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise CheckError(
                _("{file} unpacks to more than 1 GB. Save it as CSV.").format(file=file.label)
            )
        for name in archive.namelist():
            if name.endswith(".xml") and _cells_spanned(archive, name) > MAX_CELLS:
                raise CheckError(
                    _(
                        "A sheet of {file} spans more than {most:,} cells. Delete stray cells far "
                        "from the table, or save it as CSV."
                    ).format(file=file.label, most=MAX_CELLS)
                )


def _cells_spanned(archive: zipfile.ZipFile, name: str) -> int:
    rows = columns = 0
    chunk = b""
    with archive.open(name) as member:
        while more := member.read(1 << 20):
            chunk = chunk[-200:] + more
            if cells := _USED_CELL.findall(chunk):
                letters, numbers = map(set, zip(*cells, strict=True))
                rows = max(rows, *map(int, numbers))
                columns = max(columns, *map(_column_number, letters))
    return rows * columns


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters, 0)


def _choose_sheet(workbook: CalamineWorkbook, wanted: str | None, label: str) -> CalamineSheet:
    if wanted is not None:
        name = match_name(wanted, workbook.sheet_names, what="sheet", where=label)
        return workbook.get_sheet_by_name(name, load_merged_cells=False)
    used = [
        sheet
        for each in workbook.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
        if (sheet := workbook.get_sheet_by_name(each.name, load_merged_cells=False)).height
    ]
    if len(used) > 1:
        names = [sheet.name for sheet in used]
        raise SeveralSheetsError(
            _(
                "{file} has several sheets: {names}. Choose one, as in format: {{sheet: {first}}}."
            ).format(file=label, names=", ".join(names), first=as_yaml(names[0])),
            names,
        )
    if not used:
        raise EmptyFileError(label)
    return used[0]


def _records(sheet: CalamineSheet, decimal: str) -> Iterator[Record]:
    """Rows start at the sheet's first, and cells at the first column that is used."""
    if sheet.height:
        rows: Any = sheet.iter_rows(preserve_errors=True)
        for number, cells in enumerate(rows, 1):
            # A lone empty cell is like a blank line, and not like "".
            yield number, [] if cells == [""] else [_written(cell, decimal) for cell in cells]


def _written(cell: Any, decimal: str) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        # Excel keeps 15 digits; any more are the residue of binary arithmetic.
        digits = f"{cell:.0f}" if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15g}"
        return (f"{Decimal(digits):f}" if "e-0" in digits else digits).replace(".", decimal)
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:02g}"
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell)
