"""Putting a run in the queue, whatever asked for it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from checks.base.errors import CheckError
from checks.rules.scope import Scope
from checks.time.periods import BusinessTime, parse_business_time
from monitor.models import MonitoredObject, Rule, Run
from projects.web.validation import refusing


def queue_run(rules: Sequence[Rule], trigger: Run.Trigger, now: datetime, **fields: Any) -> Run:
    """The rules are of one object."""
    monitored = rules[0].object
    usual: dict[str, Any] = {"queue": "checks", "as_of": now}
    return Run.enqueue(
        now,
        project=monitored.project,
        object=monitored,
        rule_ids=[rule.pk for rule in rules],
        trigger=trigger,
        **usual | fields,
    )


def runnable(
    monitored: MonitoredObject, rules: Sequence[Rule] | None, *, is_trial: bool
) -> list[Rule]:
    """These rules, or all that are not suspended."""
    rules = list(monitored.rules.with_specs().filter(suspended=False) if rules is None else rules)
    if not rules:
        raise ValidationError(_("{object} has no rule to run.").format(object=monitored))
    if not is_trial and (paused := [rule for rule in rules if rule.suspended]):
        raise ValidationError(
            _("'{rule}' is suspended, so it can only have a trial run.").format(rule=paused[0])
        )
    return rules


def parse_date(text: str, field: str = "date") -> BusinessTime:
    with refusing(ValueError, on=field):
        return parse_business_time(text)


def read_date(text: str, scopes: Sequence[Scope], now: datetime) -> BusinessTime | None:
    """The business time that was typed, provided that each rule can tell its period from it."""
    with refusing(ValueError, CheckError, on="date"):
        at = parse_business_time(text) if text else None
        for scope in scopes:
            scope.business_period(at, now)
    return at
