"""Deleting old history. Each app says what of its own can go."""

import math
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import models, transaction
from django.db.models import QuerySet
from django.db.models.deletion import Collector, get_candidate_relations_to_delete
from django.db.models.expressions import RawSQL
from django.db.models.signals import post_delete, pre_delete
from django.dispatch import Signal

from projects.models import PasswordEmail

_ROWS_AT_ONCE = 2_000

# Sent once a day with `now`, and `before`, which is where history ends.
pruning = Signal()


def prune(now: datetime) -> None:
    delete_gradually(Session.objects.filter(expire_date__lt=now))
    delete_gradually(PasswordEmail.objects.filter(finished_at__lt=now - timedelta(days=1)))
    pruning.send(None, now=now, before=now - timedelta(days=settings.WEIR_HISTORY_DAYS))


def delete_gradually(rows: QuerySet[Any], *, dependents_each: int = 0) -> None:
    """In short transactions, so that other writers get their turn."""
    at_once = math.ceil(_ROWS_AT_ONCE / (1 + dependents_each))
    while keys := list(rows.order_by().values_list("pk", flat=True)[:at_once]):
        # Django would prepare each key anew for each statement.
        listed = RawSQL(", ".join(["%s"] * len(keys)), keys)
        with transaction.atomic():
            _delete(rows.model._base_manager.filter(pk__in=listed), origin=rows)


def _delete(rows: QuerySet[Any], origin: QuerySet[Any]) -> None:
    """As `delete()` does, but loading only rows that a listener or a constraint has to see.

    Loading rows to find what refers to them takes several times as long as deleting them.
    """
    model = rows.model
    relations: list[Any] = list(get_candidate_relations_to_delete(model._meta))
    is_plain = all(each.on_delete in (models.CASCADE, models.SET_NULL) for each in relations)
    if not is_plain or pre_delete.has_listeners(model) or post_delete.has_listeners(model):
        collector = Collector(rows.db, origin=origin)
        collector.collect(rows.only("pk"))
        collector.delete()
        return
    for each in relations:
        referring = each.related_model._base_manager.filter(**{f"{each.field.name}__in": rows})
        if each.on_delete is models.SET_NULL:
            referring.update(**{each.field.name: None})
        elif referring.exists():
            _delete(referring, origin)
    rows._raw_delete(rows.db)
