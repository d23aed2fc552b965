"""Rows of a folder in an object store. A new table is a file, which is uploaded once whole."""

from pathlib import Path

from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.files.remote.catalogue import RemoteCatalogue
from checks.engines.files.transfer import FolderTransfer
from checks.engines.staging.database import Loaded
from checks.engines.staging.files import already_there, write_file


class RemoteTransfer(FolderTransfer):
    catalogue: RemoteCatalogue

    @property
    def folders(self) -> list[Path]:
        return []

    def _write(self, rows: Loaded, path: Path, name: str, *, replace: bool) -> None:
        draft = rows.staging.scratch / f"{rows.staging.new_name()}{path.suffix}"
        write_file(rows, draft, name, replace=True)
        try:
            if path.is_dir() or (path.is_file() and not replace):
                raise already_there(name)
            self.catalogue.store.upload(draft, "/".join(path.parts[1:]))
        except OSError as error:
            raise CheckError(
                _("Cannot write {file}: {cause}.").format(file=name, cause=error.strerror)
            ) from None
        finally:
            draft.unlink()
