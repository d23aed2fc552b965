"""Running failed rules again on the same rows, when the alerts ask for it."""

from collections.abc import Sequence
from datetime import datetime

from alerts.incidents.rechecks import Recheck
from monitor.models import Rule, Run
from monitor.runs.queueing import queue_run


def start(rechecks: Sequence[Recheck], now: datetime) -> list[Run]:
    """Re-checks of one object and date share a run. One that is under way is not queued again."""
    ids = {int(each.subject.removeprefix("rule:")) for each in rechecks}
    found = Rule.objects.filter(pk__in=ids, suspended=False).select_related("object__project")
    rules = {rule.subject: rule for rule in found}
    unfinished = Run.objects.filter(dispatch_at__isnull=False, trigger=Run.Trigger.RECHECK)
    going = {
        (pk, date)
        for rule_ids, date in unfinished.order_by().values_list("rule_ids", "date")
        for pk in rule_ids
    }
    together: dict[tuple[int, str], list[Rule]] = {}
    for each in rechecks:
        if (rule := rules.get(each.subject)) and (rule.pk, each.date) not in going:
            together.setdefault((rule.object_id, each.date), []).append(rule)
    return [
        queue_run(some, Run.Trigger.RECHECK, now, date=date) for (_, date), some in together.items()
    ]
