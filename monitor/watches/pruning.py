"""Old findings go, and so do the rules of tables that were dropped long ago."""

from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.dispatch import receiver

from monitor.models import WatchedTable, WatchFinding
from monitor.watches import tables
from projects.store.pruning import delete_gradually, pruning

DAYS_SHOWN = 30
# A mark as normal counts for as long as its period can be part of a baseline.
_MARKS_KEPT = timedelta(days=400)


@receiver(pruning)
def prune_watches(before: datetime, now: datetime, **signal: Any) -> None:
    oldest = min(before, now - timedelta(days=DAYS_SHOWN + 2)).date()
    old = WatchFinding.objects.filter(period__lt=oldest, is_current=False)
    marks = {"state": WatchFinding.State.NORMAL, "period__gte": (now - _MARKS_KEPT).date()}
    delete_gradually(old.exclude(**marks))
    with transaction.atomic():
        dropped = WatchedTable.objects.filter(dropped_at__lt=now - timedelta(days=DAYS_SHOWN))
        emptied = tables.remove(list(dropped), now)
    tables.delete_objects(emptied)
