"""The check on a file that somebody uploads, before it is kept in a folder source."""

import gzip
import unicodedata
import zlib
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from checks.base.columns import ColumnInfo
from checks.base.errors import CheckError, FormatError, InputError, SeveralSheetsError
from checks.base.language import _
from checks.base.scratch import scratch_folder
from checks.engines.file_format import FileFormat
from checks.engines.files import Folder
from checks.engines.files.catalogue import FileTable
from checks.engines.files.paths import TOP_SCHEMA, is_hidden, kind_of
from checks.engines.sources import Address, Source
from checks.sql import build

MAX_UPLOAD_BYTES = 200 * 2**20
MAX_UNPACKED_BYTES = 2**30
MAX_NAME_BYTES = 200
_TIMEOUT_SECONDS = 120
_CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class Upload:
    # The name to keep it under, which is also its table's.
    name: str
    size_bytes: int
    columns: list[ColumnInfo] = field(default_factory=list)
    # None until a format answers the question in `notes`.
    rows: int | None = None
    # What an object's `format` has to settle.
    notes: list[str] = field(default_factory=list)
    # Of a workbook in which several hold data.
    sheets: list[str] = field(default_factory=list)


def check_upload(name: str, content: IO[bytes], options: FileFormat | None = None) -> Upload:
    """Read the whole file as a rule would. Raises InputError if it is not worth keeping."""
    name = checked_name(name)
    with scratch_folder() as folder:
        size = _save(content, Path(folder, name))
        source = Source(Address("folder", database=folder), timeout_seconds=_TIMEOUT_SECONDS)
        try:
            with closing(Folder(source)) as engine:
                table = FileTable(TOP_SCHEMA, name, options)
                columns = engine.catalogue.columns(table)
                # Counting each column's values reads every page of a Parquet file.
                clear = [build.column(name, each.name) for each in columns if not each.doubt]
                items = [build.count(), *(build.call("max", each) for each in clear)]
                counted = [build.cast(item, "VARCHAR") for item in items]
                rows = int(
                    engine.fetch(build.select(counted, engine.catalogue.relation(table)))[0][0]
                )
        except SeveralSheetsError as question:
            return Upload(name, size, notes=[str(question)], sheets=question.sheets)
        except FormatError as question:
            return Upload(name, size, notes=[str(question)])
        except CheckError as error:
            raise InputError(str(error)) from None
    return Upload(name, size, columns, rows, [each.doubt for each in columns if each.doubt])


def checked_name(given: str) -> str:
    name = unicodedata.normalize("NFC", given).strip()
    if not name.isprintable() or set(name) & set('/\\:*?"<>|') or is_hidden(name):
        raise InputError(
            _("A file's name cannot hold / \\ : * ? \" < > or |, or start with a dot, _ or ~$.")
        )
    if len(name.encode()) > MAX_NAME_BYTES:
        raise InputError(
            _("A file's name can be {most} bytes long at most.").format(most=MAX_NAME_BYTES)
        )
    if not kind_of(name):
        raise InputError(
            _("{name} is not a .csv, .tsv, .parquet, .jsonl, .json or .xlsx file.").format(
                name=name
            )
        )
    return name


def _save(content: IO[bytes], path: Path) -> int:
    with path.open("wb") as out:
        while chunk := content.read(_CHUNK_BYTES):
            if out.tell() + len(chunk) > MAX_UPLOAD_BYTES:
                raise InputError(
                    _("{file} is larger than {most} MB.").format(
                        file=path.name, most=MAX_UPLOAD_BYTES // 2**20
                    )
                )
            out.write(chunk)
    if path.suffix.lower() == ".gz":
        # The reader reports a damaged one.
        with suppress(EOFError, zlib.error, gzip.BadGzipFile), gzip.open(path) as unpacked:
            if unpacked.seek(MAX_UNPACKED_BYTES + 1) > MAX_UNPACKED_BYTES:
                raise InputError(_("{file} unpacks to more than 1 GB.").format(file=path.name))
    return path.stat().st_size
