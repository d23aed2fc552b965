"""Reading a rule file for one project, whose sources, channels, members and uploads it names."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from checks.base.fields import Location
from checks.importers.mistakes import Mistake
from checks.importers.reader import read_rules
from checks.rules.documents import Document
from checks.rules.rule_file import RuleFile
from monitor.alerting.audience import channel_ids, require_members
from monitor.sources.sources import require_granted
from monitor.uploads.uploads import SOURCE_NAME
from projects.models import Project

Json = dict[str, Any]

_REQUIRES: dict[str, Callable[[Project, str], object]] = {
    "source": require_granted,
    "notify": lambda project, name: channel_ids(project, [name]),
    "recipients": lambda project, name: require_members(project, [name]),
}


@dataclass
class FileNotes:
    """What reading a file found out, beside its objects."""

    # `file:line` of each rule, in the order of the file's checks. Empty for another tool's file.
    places: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # The table and name of each rule that was left out, and so must not be pruned.
    left_out: set[tuple[str, str]] = field(default_factory=set)


def read_for(
    project: Project, content: bytes, name: str, *, skip_missing_uploads: bool, **about: str | None
) -> tuple[RuleFile, FileNotes]:
    """Raises InputError, with a line for each mistake. `about` is as in `read_rules`."""
    reading = _Reading(project, skip_missing_uploads)
    file = read_rules(content, name, also_check=reading.mistakes, **about)
    notes, kept = FileNotes(), []
    if len(reading.objects) != len(file.objects) or not file.objects:
        return file, notes
    for entry, (document, path, written) in zip(file.objects, reading.objects, strict=True):
        if skip_missing_uploads and (upload := reading.missing_upload(written, entry.source)):
            notes.warnings.append(_left_out(document.place(path), entry.label, upload))
            continue
        rules = []
        for number, rule in enumerate(entry.rules):
            place = document.place((*path, "rules", number))
            against = written["rules"][number].get("against")
            if skip_missing_uploads and (upload := reading.missing_upload(against, entry.source)):
                notes.warnings.append(_left_out(place, rule.name, upload))
                notes.left_out.add((entry.label, rule.name))
            else:
                rules.append(rule)
                notes.places.append(place)
        kept.append(entry.model_copy(update={"rules": rules}))
    return file.model_copy(update={"objects": kept}), notes


def _left_out(place: str, name: str, upload: str) -> str:
    said = _("{place}: '{name}' is left out, as {upload} has not been uploaded.")
    return said.format(place=place, name=name, upload=upload)


class _Reading:
    """It looks at documents as they are written, as they may be wrong in other ways too."""

    def __init__(self, project: Project, skips: bool) -> None:
        self._project, self._skips = project, skips
        self._has_uploads = project.grants.filter(name=SOURCE_NAME).exists()
        self._is_own = not project.grants.filter(name=SOURCE_NAME, source__uploads_of=None).exists()
        names = [name.casefold() for name in project.uploads.values_list("name", flat=True)]
        self._uploads = {*names, *(PurePosixPath(name).stem for name in names)}
        self._refusal = cache(self._find_refusal)
        self.objects: list[tuple[Document, Location, Json]] = []

    def mistakes(self, document: Document) -> Iterator[Mistake]:
        for path, entry in _entries(document.data, (), "objects"):
            self.objects.append((document, path, entry))
            upload = self.missing_upload(entry, "default")
            if upload and self._skips:
                continue
            if upload and entry.get("source") == SOURCE_NAME and not self._has_uploads:
                problem = _(
                    "{upload} has not been uploaded. Upload it, or leave out what needs a missing "
                    "upload."
                )
                yield (*path, "source"), problem.format(upload=upload)
            else:
                yield from self._unknown(path, {"source": "default"} | entry, "source")
            for place, each in [(path, entry), *_entries(entry, path, "rules")]:
                yield from self._unknown(place, each, "notify", "recipients")
        for path, entry in _entries(document.data, (), "watch"):
            yield from self._unknown(path, entry, "source", "notify")
        for path, entry in _entries(document.data, (), "tasks"):
            yield from self._unknown(path, entry, "notify")

    def missing_upload(self, selection: Any, usual_source: str) -> str | None:
        """The file that an object or an `against` needs, as its table or its `rename`."""
        if not isinstance(selection, dict):
            return None
        table, rename = selection.get("table"), selection.get("rename")
        if self._is_own and (selection.get("source") or usual_source) == SOURCE_NAME:
            if not self._has_uploads:
                return str(table or _("a file"))
            is_one_file = isinstance(table, str) and not set(table) & set("*?{")
            if is_one_file and str(table).casefold() not in self._uploads:
                return table
        is_upload = isinstance(rename, str) and ":" not in rename
        return rename if is_upload and str(rename).casefold() not in self._uploads else None

    def _unknown(self, path: Location, entry: Json, *keys: str) -> Iterator[Mistake]:
        for key in keys:
            given = entry.get(key)
            for number, name in enumerate(given if isinstance(given, list) else [given]):
                if isinstance(name, str) and (refusal := self._refusal(key, name.strip())):
                    yield (*path, key, number), refusal

    def _find_refusal(self, key: str, name: str) -> str:
        try:
            _REQUIRES[key](self._project, name)
        except ValidationError as error:
            return " ".join(error.messages)
        return ""


def _entries(holder: Any, path: Location, key: str) -> list[tuple[Location, Json]]:
    listed = holder.get(key) if isinstance(holder, dict) else None
    numbered = enumerate(listed if isinstance(listed, list) else [])
    return [((*path, key, number), each) for number, each in numbered if isinstance(each, dict)]
