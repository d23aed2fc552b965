"""Which files of a folder make which table. Nothing outside the folder is ever listed."""

import gzip
import os
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from checks.base.errors import CheckError
from checks.base.language import _
from checks.base.names import match_name
from checks.engines.files.table_formats import DELTA, ICEBERG, format_around, table_format

TOP_SCHEMA = "main"
MAX_DEPTH = 20
# Asking a disk for a longer one is an error.
_MAX_NAME_BYTES = 255

KINDS = {
    **dict.fromkeys(["csv", "tsv", "txt"], "csv"),
    **dict.fromkeys(["parquet", "parq"], "parquet"),
    **dict.fromkeys(["jsonl", "ndjson", "json"], "json"),
    "xlsx": "xlsx",
}
_EXTENSION = re.compile(
    r"\.(?:(parquet|parq|xlsx)|(csv|tsv|txt|jsonl|ndjson|json)(?:\.gz)?)$", re.I
)
# Hive, Spark, Trino and Redshift write such names as 000000_0 and part-00000.c000.
_NO_EXTENSION = re.compile(r"[^.]+(\.c\d{3})?(\.gz)?")
_PARTITION = re.compile(r"([^=]+)=(.*)", re.DOTALL)
# Markers, checksums and work in progress of Spark, Hive and S3, and the lock files of Excel.
_NOT_DATA = re.compile(r"\.|~\$|_(?!.*=)|.*_\$folder\$$")
_NOTES = re.compile(r"(readme|license)(\.(txt|rst|html|pdf))?$|.*\.(md|crc)$", re.I)
_OTHER_KINDS = {
    rb"ORC[^\w,;|]": "ORC",
    rb"Obj\x01": "Avro",
    rb"SEQ\x06": "SequenceFile",
    rb"RCF\x01": "RCFile",
}
_NULL_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL")


@dataclass(frozen=True)
class DataFile:
    path: Path
    # Its path within the source, for messages.
    label: str
    # The keys and values of the partition folders that it is in.
    partition: tuple[tuple[str, str | None], ...] = ()
    # One of KINDS, or `text` for delimited text with no extension. None if it has no bytes.
    kind: str | None = None

    @property
    def is_gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    def version(self) -> tuple[int, int] | None:
        """Changes when the file does. None if it is gone."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_size, status.st_mtime_ns

    @property
    def pattern(self) -> str:
        """The glob that matches this file alone, since DuckDB takes every path for one."""
        return re.sub(r"[*?\[]", r"[\g<0>]", self.path.as_posix())


def kind_of(name: str) -> str | None:
    found = _EXTENSION.search(name)
    return found and KINDS[(found[1] or found[2]).lower()]


def is_hidden(name: str) -> bool:
    return bool(_NOT_DATA.match(name))


def stem_of(name: str) -> str:
    return _EXTENSION.sub("", name)


class Lake:
    """A table's name is its path. Each sub-folder at the top is a schema, unless partitioned."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def schemas(self) -> list[str]:
        if table_format(self.root):
            return [TOP_SCHEMA]
        folders = [each.name for each in self._entries(self.root) if self._is_plain_folder(each)]
        return list(dict.fromkeys([TOP_SCHEMA, *folders]))

    def find(self, typed: str, is_granted: Callable[[str], bool]) -> tuple[str, str]:
        """The schema and the path of a table. A file's extension may be left out."""
        path, schema, steps = self.root, TOP_SCHEMA, PurePosixPath(typed).parts
        is_qualified = len(steps) > 1 and not any(map(_PARTITION.fullmatch, steps[:2]))

        def schema_of(top: Path) -> str:
            """In `sales/orders`, a granted `sales` is the schema, so it need not be listed."""
            is_schema = (is_qualified and is_granted(top.name)) or self._is_plain_folder(top)
            return top.name if is_schema else TOP_SCHEMA

        def is_offered(entry: Path) -> bool:
            return entry.parent != self.root or is_granted(schema_of(entry))

        for step in steps:
            if not path.is_dir():
                raise CheckError(
                    _("There is no table '{typed}': {path} is a file.").format(
                        typed=typed, path=self._label(path)
                    )
                )
            entry = self._entry(step, path, is_offered)
            schema = schema_of(entry) if path == self.root else schema
            path = entry
        if path == self.root and not (is_granted(TOP_SCHEMA) and self._is_one_table(path)):
            raise CheckError(_("Name a file or a sub-folder of this source as the table."))
        return schema, self._label(path)

    def tables(self, schema: str) -> list[str]:
        if table_format(self.root):
            return [self._label(self.root)]
        found = []
        if schema == TOP_SCHEMA:
            entries = self._entries(self.root)
            found += [self.root] if self.is_partitioned(self.root) else []
            found += [each for each in entries if self._is_table(each)]
        if self._is_plain_folder(self.root / schema):
            found += self._tables_under(self.root / schema)
        return sorted(map(self._label, found))

    def files(self, table: str) -> list[DataFile]:
        """Every file of the table. One that cannot be read as part of it is an error."""
        path = self.root / table
        if not path.is_dir():
            return [self._data_file(path, ())]
        for inner in takewhile(lambda each: each != self.root, (path, *path.parents)):
            self._refuse_table_format(format_around(inner), inner.parent, table)
        files = list(self._files_under(path, (), table, path != self.root))
        if not files:
            raise CheckError(_("The folder {table} holds no data files.").format(table=table))
        first = next((file for file in files if file.kind), files[0])
        for file in files:
            _check_alike(file, first)
        return files

    def is_partitioned(self, folder: Path) -> bool:
        try:
            return any(_PARTITION.fullmatch(e.name) and e.is_dir() for e in folder.iterdir())
        except OSError:  # One closed folder must not hide the tables beside it.
            return False

    def _entry(self, typed: str, folder: Path, is_offered: Callable[[Path], bool]) -> Path:
        """The folder is listed only for a name that is not spelt exactly."""
        exact, fits = folder / typed, len(typed.encode(errors="replace")) <= _MAX_NAME_BYTES
        is_a_name = fits and exact.name == typed and not is_hidden(typed)
        if is_a_name and self._is_inside(exact) and is_offered(exact):
            return exact
        entries = list(filter(is_offered, self._entries(folder)))
        where = _("this source") if folder == self.root else folder.name
        by_name = {each.name: each for each in entries}
        by_stem = [each for each in entries if stem_of(each.name).casefold() == typed.casefold()]
        if typed not in by_name and len(by_stem) == 1:
            return by_stem[0]
        return by_name[match_name(typed, by_name, what="table", where=where)]

    def _tables_under(self, folder: Path) -> Iterator[Path]:
        if table_format(folder):
            yield folder
            return
        entries = self._entries(folder)
        names = [each.name for each in entries if not _NOTES.match(each.name)]
        kinds = set(map(kind_of, names)) - {None}
        is_of_one_kind = len(kinds) == 1 if kinds else any(map(_NO_EXTENSION.fullmatch, names))
        if is_of_one_kind and not any(each.is_dir() for each in entries):
            yield folder
        for entry in entries:
            if self._is_table(entry):
                yield entry
            elif self._is_plain_folder(entry):
                yield from self._tables_under(entry)

    def _files_under(
        self,
        folder: Path,
        partition: tuple[tuple[str, str | None], ...],
        table: str,
        takes_all: bool = True,
    ) -> Iterator[DataFile]:
        self._refuse_table_format(table_format(folder), folder, table)
        for entry in self._entries(folder, strictly=takes_all):
            step = _PARTITION.fullmatch(entry.name) if entry.is_dir() else None
            if step:
                value = None if step[2] in _NULL_PARTITIONS else unquote(step[2])
                yield from self._files_under(entry, (*partition, (step[1], value)), table)
            elif takes_all and entry.is_dir():
                yield from self._files_under(entry, partition, table)
            elif takes_all and not _NOTES.match(entry.name):
                yield self._data_file(entry, partition)

    def _data_file(self, path: Path, partition: tuple[tuple[str, str | None], ...]) -> DataFile:
        label = self._label(path)
        if "\\" in label:
            raise CheckError(_("{file} has a backslash in its name. Rename it.").format(file=label))
        if not (kind_of(label) or _NO_EXTENSION.fullmatch(path.name)):
            raise CheckError(
                _(
                    "{file} is not a CSV, Parquet, JSON or xlsx file by its name, so its rows "
                    "would be missed. Rename it, or start its name with _ to leave it out."
                ).format(file=label)
            )
        kind = kind_of(label) or _kind_by_content(path, label)
        return DataFile(path, label, partition, kind if path.stat().st_size else None)

    def _refuse_table_format(self, name: str | None, folder: Path, table: str) -> None:
        if not name:
            return
        if name in (DELTA, ICEBERG):
            message = _(
                "{folder} is a table of the format {name}, whose log says which of its files "
                "count. Name it as the table, and not {table}."
            )
        else:
            message = _(
                "{folder} is a table of the format {name}, which Weir cannot read yet. Its files "
                "may hold rows that were deleted. Check it through Hive or Spark instead."
            )
        raise CheckError(message.format(folder=self._label(folder), name=name, table=table))

    def _is_one_table(self, folder: Path) -> bool:
        return self.is_partitioned(folder) or table_format(folder) is not None

    def _is_table(self, entry: Path) -> bool:
        if entry.is_dir():
            return not _PARTITION.fullmatch(entry.name) and self.is_partitioned(entry)
        return kind_of(entry.name) is not None

    def _is_plain_folder(self, entry: Path) -> bool:
        is_named_plainly = not _PARTITION.fullmatch(entry.name)
        is_folder = entry.is_dir() and self._is_inside(entry)
        return is_named_plainly and is_folder and not self.is_partitioned(entry)

    def _entries(self, folder: Path, *, strictly: bool = False) -> list[Path]:
        """Within a table, a link that is not followed would lose rows, so there it is an error."""
        if len(folder.relative_to(self.root).parts) > MAX_DEPTH:
            raise CheckError(
                _("{folder} is more than {most} folders deep.").format(
                    folder=self._label(folder), most=MAX_DEPTH
                )
            )
        entries = sorted(each for each in folder.iterdir() if not is_hidden(each.name))
        inside = list(filter(self._is_inside, entries))
        if strictly and len(inside) < len(entries):
            label = self._label(min(set(entries) - set(inside)))
            raise CheckError(
                _("{file} is a link or a device that this source does not follow.").format(
                    file=label
                )
            )
        return inside

    def _is_inside(self, entry: Path) -> bool:
        """A link is followed only to a file in the same schema, so grants hold and loops end."""
        if not entry.is_symlink():
            return entry.is_file() or entry.is_dir()
        target = Path(os.path.realpath(entry))
        if not (target.is_relative_to(self.root) and target.is_file()):
            return False
        home, away = (path.relative_to(self.root).parts[:-1][:1] for path in (entry, target))
        return home == away

    def _label(self, path: Path) -> str:
        return str(PurePosixPath(path.relative_to(self.root)))


def _kind_by_content(path: Path, label: str) -> str | None:
    try:
        with path.open("rb") as stream:
            start = (gzip.GzipFile(fileobj=stream) if path.suffix == ".gz" else stream).read(4)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        return "text"  # Its reader reports the damage.
    if name := next((name for magic, name in _OTHER_KINDS.items() if re.match(magic, start)), None):
        raise CheckError(
            _("{file} is a file of the format {name}, which Weir cannot read.").format(
                file=label, name=name
            )
        )
    if start == b"PAR1":
        return "parquet"
    return "json" if start.startswith(b"{") else "text" if start else None


def _check_alike(file: DataFile, first: DataFile) -> None:
    if file.kind not in (first.kind, None):
        raise CheckError(
            _("{first} and {file} are of different kinds, in one table.").format(
                first=first.label, file=file.label
            )
        )
    if [key for key, _value in file.partition] != [key for key, _value in first.partition]:
        raise CheckError(
            _("{first} and {file} are not partitioned by the same keys.").format(
                first=first.label, file=file.label
            )
        )
