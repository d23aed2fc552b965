"""What a run is to measure: its rules as checks, and the period of each."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import groupby
from operator import itemgetter

from checks.base.errors import CheckError
from checks.base.grouping import grouped
from checks.judge import results
from checks.rules.model import Check
from checks.time.periods import parse_business_time
from monitor.models import Rule, Run
from monitor.rules.rules import checks_of
from monitor.runs import watermarks
from monitor.watches.memory import remembering

Outcomes = dict[Check, results.Result]
# Checks with their periods. Those of one period are next to each other.
Dated = list[tuple[datetime, Check]]


def rules_of(runs: Sequence[Run]) -> dict[Run, list[Rule]]:
    """Those that are still there. The runs are of different objects."""
    stored = Rule.objects.filter(object__in=[run.object_id for run in runs])
    whole = stored.select_related("partition").prefetch_related("channels")
    by_object, found = grouped(whole, lambda rule: rule.object_id), {}
    for run in runs:
        wanted = set(run.rule_ids)
        found[run] = [rule for rule in by_object.get(run.object_id, ()) if rule.pk in wanted]
        for rule in found[run]:
            rule.object = run.object
    return found


def as_checks(run: Run, rules: Sequence[Rule]) -> dict[Check, Rule]:
    checks = list(map(partial(remembering, run), rules, checks_of(run.object, rules)))
    if run.rename is not None:
        checks = [check.renamed(run.rename) for check in checks]
    return watermarks.with_spans(run, dict(zip(checks, rules, strict=True)))


def periods(run: Run, rules: Mapping[Check, Rule]) -> tuple[Dated, Outcomes]:
    """Each rule reads the period that it had when the run was asked for, however late it starts.

    Also returns an error for each rule that has no period to read.
    """
    asked = parse_business_time(run.date) if run.date else None
    errors: Outcomes = {}
    readable: dict[datetime, list[Check]] = {}
    for check in rules:
        try:
            at = check.business_period(asked, run.as_of)
        except CheckError as error:
            errors |= as_errors([(None, check)], str(error))
            continue
        if problem := watermarks.why_unread(check, at):
            errors |= as_errors([(at, check)], problem)
        else:
            readable.setdefault(at, []).append(check)
    return [(at, check) for at in readable for check in readable[at]], errors


def by_period(dated: Dated) -> dict[datetime, list[Check]]:
    return {at: [check for _at, check in some] for at, some in groupby(dated, itemgetter(0))}


def as_errors(batch: Iterable[tuple[datetime | None, Check]], message: str) -> Outcomes:
    return {
        check: results.Result(
            table=check.selection.label,
            rule=check.rule.name,
            strong=check.rule.is_strong,
            dimension=check.rule.scored_dimension,
            columns=check.rule.scored_columns,
            status=results.Status.ERROR,
            message=message,
            at=at,
            partition=check.describe(at) if at else "",
            span=check.span,
        )
        for at, check in batch
    }
