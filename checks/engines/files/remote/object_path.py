"""A path in an object store, with as much of `pathlib.Path` as the readers of folders use."""

import io
import os
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, TYPE_CHECKING, ClassVar, NoReturn, Self
from urllib.parse import quote

if TYPE_CHECKING:
    from checks.engines.files.remote.store import Store


class ObjectPath(PurePosixPath):
    """Each store has a subclass, whose `/` is the store's folder."""

    store: ClassVar["Store"]

    def __fspath__(self) -> NoReturn:
        raise TypeError("It would be taken for a path on this machine.")

    @property
    def key(self) -> str:
        return "/".join(self.parts[1:])

    def as_posix(self) -> str:
        """What DuckDB calls it."""
        return f"{self.store.uri}/{self.key}".rstrip("/")

    def as_uri(self) -> str:
        return quote(self.as_posix(), safe="/:@=")

    def resolve(self) -> Self:
        return self

    def is_symlink(self) -> bool:
        return False

    def is_dir(self) -> bool:
        return self.store.is_folder(self.key)

    def is_file(self) -> bool:
        return self.store.size(self.key) is not None

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def mkdir(self, parents: bool, exist_ok: bool) -> None:
        """A folder is there once a file is in it."""

    def iterdir(self) -> Iterator[Self]:
        return (self / name for name in self.store.entries(self.key))

    def stat(self) -> os.stat_result:
        return os.stat_result((0,) * 6 + (self.store.size(self.key) or 0,) + (0,) * 3)

    def open(self, mode: str) -> IO[bytes]:
        return io.BufferedReader(self.store.open(self.key))

    def read_text(self, encoding: str, errors: str) -> str:
        with self.open("rb") as file:
            return file.read().decode(encoding, errors)
