"""Deleting old history. Each app says what of its own can go."""

import math
from collections.abc import Container, Iterator
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection, models, transaction
from django.db.models import QuerySet
from django.db.models.deletion import Collector
from django.db.models.expressions import RawSQL
from django.db.models.signals import post_delete, pre_delete
from django.dispatch import Signal

from projects.models import PasswordEmail

_ROWS_AT_ONCE = 5_000

# Sent once a day with `now`, and `before`, which is where history ends.
pruning = Signal()


def prune(now: datetime) -> None:
    delete_gradually(Session.objects.filter(expire_date__lt=now))
    delete_gradually(PasswordEmail.objects.filter(finished_at__lt=now - timedelta(days=1)))
    pruning.send(None, now=now, before=now - timedelta(days=settings.WEIR_HISTORY_DAYS))


def delete_gradually(
    rows: QuerySet[Any], *, sparing: Container[Any] = (), dependents_each: int = 0
) -> None:
    """In short transactions, so that other writers get their turn. `sparing` holds keys."""
    at_once = math.ceil(_ROWS_AT_ONCE / (1 + dependents_each))
    keys = [key for key in _keys(rows) if key not in sparing]
    for some in _split(keys, at_once):
        with transaction.atomic():
            _delete(rows.model, some, origin=rows)


def _delete(model: type[models.Model], keys: list[Any], origin: QuerySet[Any]) -> None:
    """As `delete()` does, but loading only rows that a listener or a constraint has to see.

    Loading rows to find what refers to them takes several times as long as deleting them.
    """
    # Django would prepare each key anew for each statement.
    listed = RawSQL(", ".join(["%s"] * len(keys)), keys)
    meta = model._meta
    fields = meta.get_fields(include_hidden=True)
    relations = [each for each in fields if isinstance(each, models.ManyToOneRel)]
    is_plain = all(each.on_delete in (models.CASCADE, models.SET_NULL) for each in relations)
    if not is_plain or pre_delete.has_listeners(model) or post_delete.has_listeners(model):
        collector = Collector(origin.db, origin=origin)
        collector.collect(model._base_manager.filter(pk__in=listed).only("pk"))
        collector.delete()
        return
    for each in relations:
        name, others = each.field.name, each.field.model._base_manager
        # Few rows refer to old ones, and one look at the index tells so.
        if not others.filter(**{f"{name}__gte": min(keys), f"{name}__lte": max(keys)}).exists():
            continue
        referring = others.filter(**{f"{name}__in": listed})
        if each.on_delete is models.SET_NULL:
            referring.update(**{name: None})
            continue
        for some in _split(_keys(referring), _ROWS_AT_ONCE):
            _delete(referring.model, some, origin)
    table, key = (connection.ops.quote_name(str(each)) for each in (meta.db_table, meta.pk.column))
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table} WHERE {key} IN ({listed.sql})", keys)


def _keys(rows: QuerySet[Any]) -> list[Any]:
    """In the order in which the rows lie, so that each page of the store is written once."""
    return sorted(rows.order_by().values_list("pk", flat=True))


def _split(keys: list[Any], size: int) -> Iterator[list[Any]]:
    return (keys[start : start + size] for start in range(0, len(keys), size))
