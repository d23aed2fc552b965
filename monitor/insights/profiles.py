"""Profiling an object in a worker, and adding the rules that its profile suggests."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from checks.isolation.calls import Callback
from checks.profiling import model, reports
from checks.profiling.suggestions import Suggestion, as_rule_file, purpose
from checks.rules import columns
from checks.rules.model import DataObject
from checks.rules.model import Rule as DescribedRule
from monitor.jobs import reads
from monitor.jobs.warehouse import Reader
from monitor.models import MonitoredObject, Partition, Profile, Rule
from monitor.rules import rules
from projects.audit import audit
from projects.jobs.jobs import State
from projects.models import Project, User
from projects.web.validation import validated

# Adding more tables than this at once profiles none of them.
MAX_AT_ONCE = 20
REPORTS = {"md": reports.markdown_report, "csv": reports.csv_report}

# A profile, and the name of one of its suggestions.
Choice = tuple[Profile, str]


def request(monitored: MonitoredObject, now: datetime) -> Profile:
    """Queue the job, or return the same one if it is already under way."""
    under_way = monitored.profiles.exclude(state=State.DONE).first()
    if not under_way:
        audit.note(gettext_noop("profiled"), monitored.project, monitored, monitored.subject)
    step = gettext_noop("Waiting for a worker")
    return under_way or Profile.enqueue(now, queue="checks", object=monitored, step=step)


def execute(job: Profile, reader: Reader) -> None:
    described = DataObject.model_validate(job.object.spec)
    now = timezone.now().astimezone(ZoneInfo(described.timezone or reader.project.timezone))
    # Those that rules use already come first.
    partitions = sorted(job.object.partitions.all(), key=lambda each: not each.rules.exists())
    chosen = [p for p in partitions if p.origin == Partition.Origin.ADDED or p.rules.exists()]
    scopes = [each.definition for each in chosen]
    guesses = [each.definition for each in partitions if each not in chosen] if partitions else None
    if job.object.is_upload:
        guesses = []

    def keep(outcome: dict[str, Any]) -> None:
        """So that it stands even if trying rules then fails."""
        job.outcome = outcome

    found = reader.read(reads.profiled, described, scopes, guesses, now, Callback(keep))
    _store(job, suggestions=found)


def fail(job: Profile, problem: str) -> None:
    _store(job, problem=problem)


@transaction.atomic
def _store(job: Profile, **fields: Any) -> None:
    made = {"outcome": job.outcome} if job.outcome else {}
    if job.finish(timezone.now(), **made, **fields):
        older = job.object.profiles.filter(pk__lt=job.pk)
        (older if made else older.filter(outcome__isnull=True)).delete()


def last_made(monitored: MonitoredObject) -> Profile | None:
    """A profile that fails leaves the one before it standing."""
    return monitored.profiles.filter(outcome__isnull=False).first()


def report(job: Profile, suffix: str) -> str:
    if job.outcome is None:
        raise ValidationError(job.problem or _("The profile is not ready yet."))
    return REPORTS[suffix](model.Profile.model_validate(job.outcome))


def rule_file(choices: Iterable[Choice], shared: rules.Spec) -> str:
    """`shared` holds the keys that all the rules get, such as `schedule` and `notify`."""
    by_profile: dict[Profile, list[Suggestion]] = {}
    for job, name in choices:
        chosen = _suggestion(job, name).model_copy(update={"is_recommended": True})
        by_profile.setdefault(job, []).append(chosen)
    return as_rule_file(
        [
            (validated(DataObject, job.object.spec | shared), each)
            for job, each in by_profile.items()
        ]
    )


@transaction.atomic
def add_rules(
    project: Project, choices: Sequence[Choice], shared: rules.Spec, user: User, now: datetime
) -> list[Rule]:
    """All or none. A rule that its object has already is passed over, so twice does no harm."""
    objects = {job.object_id for job, _name in choices}
    list(project.monitored.filter(pk__in=objects).select_for_update().values_list("pk"))
    added = {job: already_added(job) for job in {job for job, _name in choices}}
    changes = []
    for job, name in dict.fromkeys(choices):
        suggestion = _suggestion(job, name)
        if name not in added[job]:
            spec = suggestion.rule | {"reason": suggestion.reason} | shared
            if gone := sorted(columns.Sought(job.object.lost_columns).used(spec)):
                problem = _("{object} no longer has the column {column}. Suggest its rules again.")
                raise ValidationError(problem.format(object=job.object, column=gone[0]))
            check = rules.draft_check(job.object, spec)
            changes.append(
                (Rule(object=job.object), rules.spec_of(check.rule, user.default_owners))
            )
    rules.store(project, changes, now)
    return [rule for rule, _spec in changes]


def already_added(job: Profile) -> dict[str, str]:
    """For each suggestion whose name or job one of the object's rules has: that rule's name."""
    stored = [DescribedRule.model_validate(rule.spec) for rule in job.object.rules.with_specs()]
    names, by_purpose = {rule.name for rule in stored}, {purpose(r): r.name for r in stored}
    offered = [DescribedRule.model_validate(each["rule"]) for each in job.suggestions]
    found = {r.name: r.name if r.name in names else by_purpose.get(purpose(r)) for r in offered}
    return {name: taken for name, taken in found.items() if taken}


def _suggestion(job: Profile, name: str) -> Suggestion:
    for each in job.suggestions:
        if each["rule"]["name"] == name:
            return Suggestion.model_validate(each)
    raise ValidationError(
        _("No rule called '{name}' is suggested for {object}.").format(name=name, object=job.object)
    )
