"""Explaining a result and fetching its failing rows, in a worker."""

from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import get_language, gettext_noop
from django.utils.translation import gettext as _
from pydantic import BaseModel

from checks.base.spreadsheet import as_csv
from checks.explain.causes import can_explain, explain
from checks.explain.failing_rows import failing_rows, rows_where
from checks.explain.segments import Named
from checks.judge.results import Status
from checks.rules.model import Check, DataObject
from checks.time.spans import Span
from monitor.jobs.warehouse import Reader
from monitor.models import Lookup, Result
from projects.audit import audit
from projects.jobs.jobs import State
from projects.web.validation import validated

KEPT_FOR = timedelta(hours=1)


def offered(result: Result, zone: str) -> list[Lookup.Kind]:
    has_rows = bool(result.failing_rows_sql and result.value)
    kinds = [Lookup.Kind.ROWS] if has_rows else []
    if result.status != Status.ALARM or not can_explain(check := _check(result, zone)):
        return kinds
    is_across_sources = check.rule.template.counts_rows and not has_rows
    return kinds if is_across_sources else [Lookup.Kind.EXPLANATION, *kinds]


def request(result: Result, kind: str, now: datetime, segment: Any = None) -> Lookup:
    """Queue the job, or return the same one if it is already under way.

    Whatever can be explained can also have one segment's rows fetched.
    """
    segment = (
        validated(Named, segment).model_dump() if segment and kind == Lookup.Kind.ROWS else None
    )
    needed = Lookup.Kind.EXPLANATION if segment else kind
    if needed not in offered(result, result.run.project.timezone):
        raise ValidationError(
            _("This result has no failing rows to fetch.")
            if needed == Lookup.Kind.ROWS
            else _(
                "Only an alarm can be explained: of failing rows, or of a period's count or sum."
            )
        )
    action = gettext_noop("asked for an explanation of")
    if kind == Lookup.Kind.ROWS:
        action = gettext_noop("fetched the failing rows of")
    audit.note(action, result.run.project, f"{result.run.object} / {result}", f"result:{result.pk}")
    asked = {"result": result, "kind": kind, "language": get_language()}
    under_way = Lookup.objects.filter(**asked).exclude(state=State.DONE)
    same = next((job for job in under_way if job.segment == segment), None)
    return same or Lookup.enqueue(now, queue="checks", segment=segment, **asked)


def execute(job: Lookup, reader: Reader) -> None:
    check, at = _check(job.result, reader.project.timezone), job.result.at or timezone.now()
    outcome: BaseModel
    if job.finding:
        outcome = reader.read(rows_where, check, at, job.finding.contents["where"])
    elif job.kind == Lookup.Kind.ROWS:
        outcome = reader.read(failing_rows, check, at, job.segment and Named(**job.segment))
    else:
        outcome = reader.read(explain, check, at)
    job.finish(timezone.now(), outcome=outcome.model_dump(mode="json"))


def rows_as_csv(job: Lookup) -> str:
    if job.kind != Lookup.Kind.ROWS or job.outcome is None:
        raise ValidationError(job.problem or _("No rows have been fetched."))
    return as_csv([job.outcome["columns"], *job.outcome["rows"]])


def forget_old(now: datetime) -> None:
    old = Lookup.objects.filter(finished_at__lt=now - KEPT_FOR)
    if old.exists():
        old.delete()


def _check(result: Result, zone: str) -> Check:
    """The rule as it was when it ran, with the span that it read if it is incremental."""
    check = validated(DataObject, result.as_object).checks(zone)[0]
    return check.over(Span.from_json(result.span)) if result.span else check
