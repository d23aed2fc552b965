"""Rows of a folder in an object store. A new table is a file, which is uploaded once whole."""

from pathlib import Path

from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.catalogue import TableName
from checks.engines.files.remote.catalogue import RemoteCatalogue
from checks.engines.files.transfer import FolderTransfer
from checks.engines.staging.database import Loaded
from checks.engines.staging.files import already_there, write_file


class RemoteTransfer(FolderTransfer):
    catalogue: RemoteCatalogue

    @property
    def folders(self) -> list[Path]:
        return []

    def write(self, rows: Loaded, table: TableName, *, replace: bool) -> None:
        path = self._path(table.name)
        draft = rows.staging.scratch / f"{rows.staging.new_name()}{path.suffix}"
        write_file(rows, draft, table.name, replace=True)
        try:
            if path.is_dir() or (path.is_file() and not replace):
                raise already_there(table.name)
            self.catalogue.store.upload(draft, "/".join(path.parts[1:]))
        except OSError as error:
            raise CheckError(
                _("Cannot write {file}: {cause}.").format(file=table.name, cause=error.strerror)
            ) from None
        finally:
            draft.unlink()
