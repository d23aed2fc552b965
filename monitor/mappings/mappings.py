"""An object's new names for its columns, and a first guess at how two tables' columns pair."""

from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.utils.translation import gettext as _

from checks.base.errors import CheckError, InputError
from checks.tables import renaming
from checks.tables.against import Against
from checks.tables.rename import Rename, as_rename
from checks.tables.workspace import MAX_MAPPING_BYTES
from monitor.jobs import reads
from monitor.jobs.warehouse import RequestReader
from monitor.models import MonitoredObject
from monitor.repairs import damage
from monitor.uploads import uploads
from projects.models import Project
from projects.web.validation import refusing, validated


def read_rename(value: object) -> Rename | None:
    with refusing(ValueError, on="rename"):
        return None if value is None else as_rename(value)


def read_file(file: File[Any]) -> dict[str, str]:
    with refusing(CheckError, on="file"):
        file.seek(0)
        return renaming.read_mapping(file.read(MAX_MAPPING_BYTES + 1), file.name or "")


def upload(project: Project, file: File[Any], now: datetime, *, replace: bool = False) -> str:
    """Keeps it among the project's uploads, and gives what `rename` calls it."""
    read_file(file)
    with refusing(InputError, on="file"):
        name = reads.upload_name(file.name or "")
    uploads.keep(project, name, file, now, replace=replace)
    return name


def preview(monitored: MonitoredObject, rename: Rename | None, now: datetime) -> dict[str, Any]:
    """Each column's two names, the unused entries, the first rows, and the rules it would break."""
    selection = monitored.selection().model_copy(update={"rename": rename})
    reader = RequestReader(monitored.project, monitored.source)
    found = reader.read(reads.renamed_rows, selection, now.astimezone(monitored.project.zone))
    kept = {column["new_name"].casefold() for column in found["columns"]}
    lost = [each["name"] for each in monitored.columns if each["name"].casefold() not in kept]
    # A rule on another table reads this one under the table's own names.
    broken = [
        {"column": name, "rules": own}
        for name, rules in damage.rules_using(monitored, lost).items()
        if (own := [rule.name for rule in rules if rule.object_id == monitored.pk])
    ]
    return found | {"breaks": broken}


def suggest_match(monitored: MonitoredObject, against: Any, now: datetime) -> dict[str, Any]:
    """Keys, likeliest first, and the pairs, with the `rename`, `cast` and `ignore` they need."""
    if not against:
        raise ValidationError({"against": _("Name the other table first.")})
    other, at = validated(Against, against), now.astimezone(monitored.project.zone)
    reader = RequestReader(monitored.project, monitored.source)
    return reader.read(reads.suggested_match, monitored.selection(), other, at)


def other_columns(monitored: MonitoredObject, against: dict[str, Any], now: datetime) -> list[str]:
    """The other table's columns."""
    other = validated(Against, {"source": monitored.source} | against)
    at = now.astimezone(monitored.project.zone).replace(tzinfo=None)
    reader = RequestReader(monitored.project, other.source or monitored.source)
    return reader.read(reads.column_names, other, at)
