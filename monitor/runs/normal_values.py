"""Marking a value that alarmed as normal, so that a dynamic threshold learns from it."""

from dataclasses import replace
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from alerts.incidents import incidents
from checks.judge.results import Status
from monitor.alerting import findings
from monitor.models import Result, Rule
from monitor.rules.rules import check_of
from monitor.runs import recent
from projects.audit import audit
from projects.models import User
from projects.web.languages import use_language


@transaction.atomic
def mark_normal(result: Result, user: User, now: datetime, *, is_normal: bool = True) -> None:
    """The threshold learns from the value at once, and its period stops failing."""
    rule = Rule.objects.select_for_update().filter(pk=result.rule_id or 0).first()
    result.refresh_from_db()
    is_marked = result.in_history and result.marked_normal_by
    if rule is None or not (result.can_be_marked_normal or is_marked):
        raise ValidationError(
            _(
                "Only a period's latest result can be marked, and only if a dynamic threshold "
                "alarmed."
            )
        )
    result.marked_normal_by = user.username if is_normal else ""
    result.save(update_fields=["marked_normal_by"])
    action = gettext_noop("marked a value as normal for")
    if not is_normal:
        action = gettext_noop("took back a value's mark as normal for")
    date = result.at and result.at.isoformat()
    audit.note(action, result.project, rule.full_name, rule.subject, date=date)
    _show(rule, result)
    passed = findings.completed(findings.draft(rule, result, check_of(rule)), result)
    # A whole table has one entry in its incident, which may end only if its newest result passes.
    if is_normal and (passed.partition or rule.status == Status.PASS):
        with use_language(result.run.project.language):
            news = _("{message} {username} marked the value as normal.").format(
                message=result.message, username=user.username
            )
            incidents.report(result.run.project, [replace(passed, message=news)], now)


def _show(rule: Rule, result: Result) -> None:
    """On the rule's badge and among its last periods."""
    status = Status.PASS.value if result.marked_normal_by else result.status
    if rule.latest_id == result.pk:
        rule.status = status
    rule.recent = recent.with_status(rule, result, status)
    rule.save(update_fields=["status", "recent"])
