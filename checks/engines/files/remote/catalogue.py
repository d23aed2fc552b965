"""The tables of a folder in an object store."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Self, cast

from checks.base.columns import ColumnInfo
from checks.engines.catalogue import TableName
from checks.engines.file_format import FileFormat
from checks.engines.files.catalogue import FileTable, FolderCatalogue
from checks.engines.files.listing import Listing
from checks.engines.files.paths import DataFile
from checks.engines.files.remote.connection import RemoteConnection
from checks.engines.files.remote.object_path import ObjectPath
from checks.engines.files.remote.settings import StoreSettings
from checks.engines.files.remote.store import Store
from checks.engines.files.table_formats import LOG_FOLDERS
from checks.engines.files.views import View
from checks.engines.sources import Source


class RemoteCatalogue(FolderCatalogue):
    store: Store

    @classmethod
    def of(cls, source: Source, settings: StoreSettings) -> Self:
        connection = RemoteConnection(source, f"{settings.uri}/")
        store = Store(settings, connection.watchdog)
        connection.stores.append(store)
        try:
            store.connect()
        except BaseException:
            connection.close()
            raise
        catalogue = cls(connection, store.root)
        catalogue.store = store
        return catalogue

    def _schema_for_new(self, name: str) -> str:
        """A store has no empty folders, so a granted schema begins with its first file."""
        granted, taken = self.source.schemas, {*self.all_schemas(), *self.store.entries("")}
        is_new = name.casefold() not in map(str.casefold, taken)
        if is_new and (granted is None or name in granted):
            return name
        return super()._schema_for_new(name)

    def _found(self, typed: str) -> FileTable:
        self.store.look_up(cast("ObjectPath", self.root / typed).key)
        return super()._found(typed)

    def _list(self, table: TableName) -> Listing:
        path = cast("ObjectPath", self.root / table.name)
        if path.is_dir():
            with ThreadPoolExecutor() as pool:  # Each is a request, whose answer the store keeps.
                logs = [above / name for above in path.parents for name in LOG_FOLDERS]
                answers = pool.map(ObjectPath.is_dir, logs)
                self.store.list_all_under(path.key)
                list(answers)
        return super()._list(table)

    def _files_view(
        self, files: list[DataFile], keys: list[ColumnInfo], options: FileFormat
    ) -> View:
        """Text is read several times over, so it is fetched first."""
        if files[0].kind == "parquet":
            return super()._files_view(files, keys, options)
        scratch = self.connection.scratch
        with self.connection.reading(), self.connection.watchdog.watching(scratch.stop):
            copies = list(map(self._downloaded, scratch.until_stopped(files)))
        return replace(super()._files_view(copies, keys, options), standalone=None)

    def _downloaded(self, file: DataFile) -> DataFile:
        folder = self.connection.scratch.new_file().path
        folder.mkdir()
        self.store.download(cast("ObjectPath", file.path).key, folder / file.path.name)
        return replace(file, path=folder / file.path.name)
