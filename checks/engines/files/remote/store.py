"""A folder in an object store. What it lists is remembered, so one run sees one state of it."""

import errno
import io
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import Any, cast

from pyarrow import fs

from checks.base.errors import CheckError, SourceError, SourceUnavailableError
from checks.base.language import _
from checks.engines.files.remote.object_path import ObjectPath
from checks.engines.files.remote.settings import StoreSettings
from checks.engines.files.table_formats import DELTA_LOG
from checks.engines.watchdog import Watchdog

# Arrow and `deltalake` give the cause only in words, which are each cloud's own.
_TEMPORARY = re.compile(
    r"NETWORK_CONNECTION|SLOW_DOWN|THROTTLING|SERVICE_UNAVAILABLE|INTERNAL_FAILURE|REQUEST_TIMEOUT"
    r"|\b(UNAVAILABLE|DEADLINE_EXCEEDED|RESOURCE_EXHAUSTED|ServerBusy|OperationTimedOut)\b"
    r"|Fail to get a new connection|error sending request|Max retries exceeded|timed out"
    r"|(?i:status(?: code)?:? (?:429|50[0234]))\b"
)
_FORBIDDEN = re.compile(r"ACCESS_DENIED|PERMISSION_DENIED|AuthorizationPermissionMismatch")
_LOGIN = re.compile(r"(?i)(aws|azure|google)_\w*(key|token|secret|signature|account$|credentials)")
# Google's tokens last an hour.
_LOGIN_SECONDS = 45 * 60
_CHUNK_BYTES = 8 * 2**20

# The size of each file, and None for a folder.
Entries = dict[str, int | None]


class Store:
    """Its keys are paths within the folder, which is the empty key."""

    def __init__(self, settings: StoreSettings, watchdog: Watchdog, uri: str = "") -> None:
        self.uri, self.redacted = uri or settings.uri, settings.redacted
        self.root = cast("Path", type("StorePath", (ObjectPath,), {"store": self})("/"))
        self._settings, self._watchdog = settings, watchdog
        self._base = f"{settings.bucket}/{settings.prefix}".rstrip("/")
        self._folders: dict[str, Entries] = {}
        # By key, what was found without listing the folder that it is in.
        self._looked_up: Entries = {"": None}
        self._login: tuple[float, fs.FileSystem] | None = None
        # DuckDB opens a file for each statement, and each opening would be a request.
        self._opened: dict[str, Any] = {}
        self.bytes_read = 0
        # The last one, which DuckDB would turn into an error of its own.
        self.failure: CheckError | None = None

    def connect(self) -> None:
        """Tries the login on a folder that is seldom there, since the whole may be long to list."""
        try:
            self.entries(DELTA_LOG)
        except OSError:
            self.entries("")

    @contextmanager
    def delta_login(self) -> Iterator[dict[str, str]]:
        """The options with which to open a Delta table in the block.

        `deltalake` adds this machine's variables to them, so it would send the machine's session
        token along with a source's own keys. Those variables are hidden meanwhile.
        """
        with self.request(""):
            options = self._settings.delta_options()
        names = filter(_LOGIN.match, list(os.environ)) if any(map(_LOGIN.match, options)) else ()
        hidden = {name: os.environ.pop(name) for name in names}
        try:
            yield options
        finally:
            os.environ.update(hidden)

    def look_up(self, key: str) -> None:
        """If it is found, no folder above it need be listed to reach it."""
        if key in self._looked_up or key.rpartition("/")[0] in self._folders:
            return
        with self.request(key) as files:
            try:
                found = files.get_file_info(self._path(key))
            except Exception as error:  # A login that is held to a prefix may still list it.
                self.refuse_if_down(error)
                return
        # An empty file can stand for a folder of the same name.
        if found.type == fs.FileType.Directory or found.size:
            self._looked_up[key] = found.size if found.is_file else None
            while key := key.rpartition("/")[0]:
                self._looked_up[key] = None

    def entries(self, key: str) -> Entries:
        if self._looked_up.get(key):
            return {}
        if key not in self._folders:
            self._list(key, recursive=False)
        return self._folders[key]

    def list_all_under(self, key: str) -> None:
        """One request lists a thousand files, however many folders they are in."""
        self._list(key, recursive=True)

    def is_folder(self, key: str) -> bool:
        parent, _slash, name = key.rpartition("/")
        if key in self._looked_up:
            return self._looked_up[key] is None
        if parent not in self._folders:
            with suppress(PermissionError):  # A login can be held to the folders that are there.
                return bool(self.entries(key))
        return self.entries(parent).get(name, 0) is None

    def size(self, key: str) -> int | None:
        """None if there is no such file."""
        parent, _slash, name = key.rpartition("/")
        return self._looked_up[key] if key in self._looked_up else self.entries(parent).get(name)

    def open(self, key: str) -> io.RawIOBase:
        with self.request(key) as files:
            file = self._opened.get(key) or files.open_input_file(self._path(key))
            return _Ranges(self, key, self._opened.setdefault(key, file))

    def download(self, key: str, to: Path) -> None:
        with self.open(key) as file, to.open("wb") as copy:
            while chunk := file.read(_CHUNK_BYTES):
                copy.write(chunk)

    def upload(self, file: Path, key: str) -> None:
        """It appears whole, or not at all."""
        path = self._path(key)
        draft = f"{path.rpartition('/')[0]}/.weir-{token_hex(8)}"
        with self.request(key) as files:
            first = path if self._settings.uploads_whole else draft
            fs.copy_files(str(file), first, fs.LocalFileSystem(), files, chunk_size=_CHUNK_BYTES)
            if first is draft:
                try:
                    files.copy_file(draft, path)
                finally:
                    files.delete_file(draft)
        self._folders, self._looked_up, self._opened = {}, {"": None}, {}

    @contextmanager
    def request(self, key: str) -> Iterator[fs.FileSystem]:
        """A file that is missing or forbidden is an OSError, as it is on a disk."""
        try:
            self._watchdog.refuse_if_cancelled()
            with self._sorting_errors(key):
                if not self._login or time.monotonic() > self._login[0]:
                    self._login = time.monotonic() + _LOGIN_SECONDS, self._settings.file_system()
                    self._opened = {}
                yield self._login[1]
        except CheckError as error:
            self.failure = error
            raise

    def refuse_if_down(self, error: Exception) -> None:
        if _TEMPORARY.search(str(error)):
            raise SourceUnavailableError(
                _("Cannot connect: {reason}").format(reason=self.redacted(error))
            ) from None

    @contextmanager
    def _sorting_errors(self, key: str) -> Iterator[None]:
        try:
            yield
        except CheckError:
            raise
        except FileNotFoundError:
            raise FileNotFoundError(errno.ENOENT, _("It is not there"), key) from None
        except Exception as error:  # Arrow's, and those of Google's login.
            self.refuse_if_down(error)
            reason = self.redacted(error)
            if "NO_SUCH_BUCKET" in reason:
                raise FileNotFoundError(errno.ENOENT, reason, key) from None
            if _FORBIDDEN.search(reason):
                raise PermissionError(errno.EACCES, reason, key) from None
            raise SourceError(_("Cannot connect: {reason}").format(reason=reason)) from None

    def _list(self, key: str, *, recursive: bool) -> None:
        wanted = fs.FileSelector(self._path(key), allow_not_found=bool(key), recursive=recursive)
        try:
            with self.request(key) as files:
                self._note(key, files.get_file_info(wanted))
        except OSError as error:
            if key:
                raise
            raise SourceError(
                _("Cannot connect: {reason}").format(reason=error.strerror)
                if isinstance(error, PermissionError)
                else _("There is no folder {path}.").format(path=self.uri)
            ) from None

    def _note(self, key: str, listed: list[fs.FileInfo]) -> None:
        folders: dict[str, Entries] = {key: {}}
        for each in listed:
            parent, _slash, name = each.path[len(self._base) :].strip("/").rpartition("/")
            folders.setdefault(parent, {})[name] = each.size if each.is_file else None
        # Google's listing leaves out folders that only the names of files imply.
        for folder in list(folders):
            while len(folder) > len(key):
                folder, _slash, name = folder.rpartition("/")
                folders.setdefault(folder, {})[name] = None
        for folder, entries in folders.items():
            self._folders.setdefault(folder, entries)

    def _path(self, key: str) -> str:
        if ".." in key.split("/"):
            raise FileNotFoundError(key)
        return f"{self._base}/{key}".rstrip("/")


class _Ranges(io.RawIOBase):
    """A file of which each read is one request."""

    def __init__(self, store: Store, key: str, file: Any) -> None:
        self._store, self._key, self._file = store, key, file
        self._position, self._size = 0, int(file.size())

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = max(self._size - self._position, 0)
        if not (size := left if size < 0 else min(size, left)):
            return b""
        with self._store.request(self._key):
            chunk: bytes = self._file.read_at(size, self._position)
        self._position += len(chunk)
        self._store.bytes_read += len(chunk)
        return chunk

    def readall(self) -> bytes:
        return self.read()

    def readinto(self, buffer: Any) -> int:
        chunk = self.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)
