"""Moving files of rows into the storage, and out of it again."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max, QuerySet
from django.db.models.signals import post_delete, pre_delete
from django.dispatch import receiver
from django.http import FileResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from checks.base.errors import CheckError
from checks.base.scratch import scratch_folder
from monitor.models import KeptFile, Rule
from projects.models import Project
from projects.store.pruning import delete_gradually, pruning

MAX_KEPT_BYTES = 500 * 2**20
# For the files of all its results together.
MAX_PROJECT_BYTES = 2_000 * 2**20
# By then, the worker that was storing it has died.
_ABANDONED_AFTER = timedelta(days=1)


class PendingFiles:
    """Newly stored files. Those that nothing has claimed when the block ends are deleted."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._kept: list[int] = []

    def __enter__(self) -> "PendingFiles":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._kept:
            KeptFile.objects.filter(KeptFile.UNCLAIMED, pk__in=self._kept).delete()
            _drop_oldest(self._project)

    def keep(self, path: Path, kind: KeptFile.Kind) -> KeptFile:
        """The row comes first, so that no bytes are ever stored without one. Raises CheckError."""
        if (size := path.stat().st_size) > MAX_KEPT_BYTES:
            problem = _("{name} is larger than {most} MB. Write the rows to a table instead.")
            raise CheckError(problem.format(name=path.name, most=MAX_KEPT_BYTES // 2**20))
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        kept = KeptFile(
            project=self._project,
            kind=kind,
            name=path.name,
            sha256=sha256,
            size_bytes=size,
            created_at=timezone.now(),
        )
        with transaction.atomic():  # The lock keeps the content from being deleted meanwhile.
            alike = whole_files().filter(project=self._project, sha256=sha256)
            if same := alike.select_for_update().last():
                kept.stored_name = same.stored_name
            kept.save()
        self._kept.append(kept.pk)
        if same:
            return kept
        try:
            with path.open("rb") as file:
                default_storage.save(kept.stored_name, File(file))
        except OSError as error:
            problem = _("Cannot store {name}: {reason}.")
            raise CheckError(problem.format(name=path.name, reason=error.strerror)) from None
        return kept


def _drop_oldest(project: Project) -> None:
    """Delete files beyond the project's limit, but no export's and none of a latest result."""
    files = whole_files().filter(project=project, export=None)
    latest = Rule.objects.filter(object__project=project, latest__isnull=False).values("latest")
    contents = files.values("stored_name").annotate(size=Max("size_bytes"), last=Max("pk"))
    total = 0
    for name, size in contents.order_by("-last").values_list("stored_name", "size"):
        total += size
        if total > MAX_PROJECT_BYTES:
            delete_gradually(files.filter(stored_name=name).exclude(result__in=latest))


def whole_files() -> QuerySet[KeptFile]:
    return KeptFile.objects.exclude(KeptFile.UNCLAIMED)


@contextmanager
def on_disk(kept: KeptFile) -> Iterator[Path]:
    with scratch_folder() as folder:
        path = Path(folder, kept.name)
        with default_storage.open(kept.stored_name) as stored, path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        yield path


def as_download(kept: KeptFile) -> FileResponse:
    stored = default_storage.open(kept.stored_name)
    return FileResponse(stored, as_attachment=True, filename=kept.name)


@receiver(pre_delete, sender=KeptFile)
def load_stored_name(instance: KeptFile, **signal: Any) -> None:
    """Before the row goes, as pruning loads only its key."""
    if "stored_name" in instance.get_deferred_fields():
        instance.refresh_from_db(fields=["stored_name"])


@receiver(post_delete, sender=KeptFile)
def delete_content(instance: KeptFile, **signal: Any) -> None:
    if not KeptFile.objects.filter(stored_name=instance.stored_name).exists():
        default_storage.delete(instance.stored_name)


@receiver(pruning)
def prune_abandoned(before: datetime, **signal: Any) -> None:
    since = timezone.now() - _ABANDONED_AFTER
    delete_gradually(KeptFile.objects.filter(KeptFile.UNCLAIMED, created_at__lt=since))
