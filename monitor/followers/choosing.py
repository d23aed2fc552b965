"""Which runs may follow a run, and taking them from the queue."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import accumulate, takewhile

from django.conf import settings
from django.db import transaction
from django.db.models import Count, F, OuterRef, Subquery

from monitor.models import Rule, Run
from projects.jobs.jobs import State, limit_stall

# So many results are stored in a transaction of well under a second.
_MOST_RESULTS = 1000
_MOST_OF_A_BACKFILL, _MOST_OF_OTHER_OBJECTS = 120, 50


def can_follow(rules: Iterable[Rule]) -> bool:
    """A follower has no slot on another source, and writes no differences."""
    return not any(
        rule.definition["template"] == "dataset_match"
        or rule.definition.get("against", {}).get("source") not in (None, rule.object.source)
        for rule in rules
    )


def next_of_backfill(lead: Run, now: datetime) -> list[Run]:
    """They are not claimed: none of them is due before the lead has ended."""
    most = min(_MOST_OF_A_BACKFILL, _MOST_RESULTS // len(lead.rule_ids))
    later = Run.objects.filter(range=lead.range_id, pk__gt=lead.pk).exclude(state=State.DONE)
    runs = list(takewhile(lambda run: run.rule_ids == lead.rule_ids, later.order_by("pk")[:most]))
    for run in runs:
        run.project, run.object = lead.project, lead.object
        run.started_at, run.log = now, run.logged(now, "started")
    return runs


def claim_others(lead: Run, most: int, slow: timedelta, now: datetime) -> list[Run]:
    """Runs of other objects of its source that were never tried, and were not slow last time.

    An object with several runs to do takes no part. Its next would start on another thread while
    this one waits to be stored, and be judged without it.
    """
    unfinished = lead.project.runs.filter(dispatch_at__isnull=False, range=None)
    if unfinished.filter(object=lead.object_id).exclude(pk=lead.pk).exists():
        return []
    counted = unfinished.values("object").annotate(runs=Count("pk"))
    like = {"queue": lead.queue, "trigger": lead.trigger, "object__source": lead.object.source}
    # Only later ones, since runs are ended, and so locked, in the order of their ids.
    waiting = lead.project.runs.filter(
        state=State.QUEUED, attempt=0, dispatch_at__lte=now, range=None, pk__gt=lead.pk, **like
    ).exclude(object__in=counted.filter(runs__gt=1).values("object"))
    ended = Run.objects.filter(
        project=lead.project_id, object=OuterRef("object"), finished_at__gte=F("started_at")
    )
    took = Subquery(ended.values(took=F("finished_at") - F("started_at"))[:1])
    # Each thread takes its share, so that a few runs still go side by side.
    threads = settings.WEIR_QUEUES[lead.queue]
    first = waiting.order_by("pk").values_list("pk", flat=True)
    if not (share := len(first[: min(most, _MOST_OF_OTHER_OBJECTS) * threads]) // threads):
        return []
    with transaction.atomic():
        limit_stall()
        free = waiting.select_for_update(of=["self"], skip_locked=True).select_related("object")
        found = free.annotate(took=took).order_by("pk")[:share]
        runs = [lead, *(each for each in found if each.took is None or each.took < slow)]
        sizes = accumulate(len(run.rule_ids) for run in runs)
        runs = [run for run, size in zip(runs, sizes, strict=True) if size <= _MOST_RESULTS][1:]
        start = {"started_at": now, "log": Run().logged(now, "started")}
        Run.take_untried(runs, now, unfinished_starts=1, waits_for_id=None, **start)
    return runs
