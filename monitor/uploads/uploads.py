"""Keeping and deleting uploaded files."""

import shutil
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils.translation import gettext as _

from checks.base.errors import CheckError, InputError
from checks.base.scratch import scratch_folder
from checks.engines import LOCAL_FILES
from monitor.jobs import reads
from monitor.jobs.warehouse import RequestReader
from monitor.models import MonitoredObject, Source, Upload
from monitor.objects import inspection
from monitor.objects.objects import note_shared_names
from monitor.sources.sources import save_source
from projects.models import Project
from projects.web.validation import refusing

SOURCE_NAME = "uploads"


def upload_file(
    project: Project, file: File[Any], now: datetime, *, replace: bool = False
) -> tuple[MonitoredObject, list[str], list[str]]:
    """Keep the file and monitor it. Also gives what its `format` has to settle, and its sheets."""
    with refusing(InputError, CheckError, on="file"), scratch_folder() as folder:
        with (copy := Path(folder, "upload")).open("wb") as out:
            shutil.copyfileobj(file, out)
        reader = RequestReader(project, SOURCE_NAME)
        name, notes, sheets = reader.call(partial(reads.checked_upload, file.name or "", copy))
    keep(project, name, file, now, replace=replace)
    with transaction.atomic():
        return _monitor(project, name, now), notes, sheets


def keep(project: Project, name: str, file: File[Any], now: datetime, *, replace: bool) -> None:
    upload = project.uploads.filter(name=name).first()
    if upload and not replace:
        problem = _("{upload} is there already. Say if it is to be replaced.")
        raise ValidationError({"replace": problem.format(upload=upload)})
    if project.grants.filter(name=SOURCE_NAME, source__uploads_of=None).exists():
        raise ValidationError(
            _("Uploads need the name '{name}', which another source has.").format(name=SOURCE_NAME)
        )
    former = upload and upload.file.name
    upload = upload or Upload(project=project, name=name)
    upload.size_bytes, upload.uploaded_at = file.size, now
    upload.file.save(name, file, save=False)
    with transaction.atomic():
        upload.save()
        if former:
            default_storage.delete(former)


@transaction.atomic
def delete_upload(upload: Upload) -> None:
    upload.file.delete(save=False)
    upload.delete()


def _monitor(project: Project, name: str, now: datetime) -> MonitoredObject:
    if not project.grants.filter(name=SOURCE_NAME).exists():
        save_source(Source(name=SOURCE_NAME, kind=LOCAL_FILES, uploads_of=project), [project], None)
    known = list(project.monitored.filter(source=SOURCE_NAME, definition__table=name))
    objects = known or [
        project.monitored.create(
            source=SOURCE_NAME, name=name, full_name=name, definition={"table": name}
        )
    ]
    note_shared_names(project)
    for monitored in objects:
        inspection.request(monitored, now, finds_partitions=not known)
    return objects[0]
