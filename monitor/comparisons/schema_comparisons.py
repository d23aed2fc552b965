"""Comparing every table of a schema with its namesake, in a worker."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import Field

from checks.base.errors import CheckError, without_rows
from checks.base.fields import Model, Name, Names
from checks.base.spreadsheet import as_csv
from checks.compare.counts import OUTCOMES
from checks.isolation.calls import Callback
from checks.judge.results import Status
from monitor.comparisons.kept_files import PendingFiles
from monitor.jobs import reads
from monitor.jobs.output_files import OutputFiles
from monitor.jobs.warehouse import Reader
from monitor.models import KeptFile, SchemaComparison
from monitor.sources.sources import require_granted
from projects.models import Project, User
from projects.web.validation import validated

REPORTS = ("txt", "csv")
_KEPT = ("table", "against", "keys", "status", "details")
_COUNTS = ("object_rows", "against_rows", *OUTCOMES)


class _Options(Model):
    ignore: Names
    by_table: dict[Name, Names] = Field(alias="keys")


def request(project: Project, asked: dict[str, Any], user: User, now: datetime) -> SchemaComparison:
    own, other = ((asked[f"{side}source"], asked[f"{side}schema"]) for side in ("", "against_"))
    require_granted(project, own[0])
    require_granted(project, other[0])
    if own == other:
        raise ValidationError({"against_schema": _("Choose another schema or another source.")})
    options = validated(
        _Options, {"ignore": asked.get("ignore") or [], "keys": asked.get("keys") or {}}
    )
    fields: dict[str, Any] = asked | {"ignore": options.ignore, "keys": options.by_table}
    return SchemaComparison.enqueue(now, queue="checks", project=project, started_by=user, **fields)


def execute(job: SchemaComparison, reader: Reader) -> None:
    with OutputFiles() as written, PendingFiles(reader.project) as pending:
        reader.allow_writing(written, tables=False)
        found, paths = _compare(job, reader, written)
        kept = {}
        for each, path in zip(found["outcome"]["results"], paths, strict=False):
            if each["status"] == Status.ALARM and path and path.exists():
                with suppress(CheckError):  # The counts stand without the rows.
                    kept[each["table"]] = pending.keep(path, KeptFile.Kind.DIFFERENCES)
        with transaction.atomic():
            if job.finish(timezone.now(), **found):
                for table, file in kept.items():
                    KeptFile.objects.filter(pk=file.pk).update(comparison=job, table=table)


def _compare(
    job: SchemaComparison, reader: Reader, written: OutputFiles
) -> tuple[dict[str, Any], list[Path | None]]:
    """The job's fields, and each table's file of differing rows."""
    paths: list[Path | None] = []

    def take_file() -> None:
        paths.append(written.differences.popitem()[1] if written.differences else None)

    def count(done: int, paired: int) -> None:
        if done:
            take_file()
        job.update(tables_done=done, tables_paired=paired)

    zone = reader.project.zone
    outcome, text, verdict = reader.read(
        reads.compared_schemas,
        (job.source, job.schema),
        (job.against_source, job.against_schema),
        now=timezone.now().astimezone(zone),
        zone=zone,
        ignore=job.ignore,
        keys=job.keys,
        on_compared=Callback(count),
    )
    outcome["results"] = [_for_viewers(each) for each in outcome["results"]]
    found = {"outcome": outcome, "verdict": verdict, "summary": without_rows(text)}
    take_file()
    return found | {"tables_done": len(outcome["results"])}, paths


def _for_viewers(result: dict[str, Any]) -> dict[str, Any]:
    return {key: result[key] for key in _KEPT} | {"message": without_rows(result["message"])}


def report(job: SchemaComparison, suffix: str) -> str:
    if job.outcome is None:
        raise ValidationError(job.problem or _("The comparison has not finished."))
    if suffix == "txt":
        return f"{job.summary}\n"
    compared = [
        [each["table"], each["against"], each["status"], ", ".join(each["keys"]), each["message"]]
        + [each["details"].get(name) for name in _COUNTS]
        for each in job.outcome["results"]
    ]
    blank = [None] * (len(_COUNTS) + 2)
    missing = [[name, None, "missing", *blank] for name in job.outcome["only_in_object"]]
    extra = [[None, name, "extra", *blank] for name in job.outcome["only_in_against"]]
    header: list[Any] = ["table", "against", "status", "keys", "message", *_COUNTS]
    return as_csv([header, *compared, *missing, *extra])
