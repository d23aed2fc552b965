"""Fills an empty store with 1,000 objects, 10,000 rules and their results, for `pages`.

One object's rules are really run for each day, and what that stored is copied to the others.
Run as a program, on the store that the WEIR_* variables name.
"""

import json
import sqlite3
import sys
from contextlib import closing
from datetime import date, timedelta

import weir.wsgi  # isort: skip  # noqa: F401  Sets Django up, before any model is imported.
from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Field, Model
from django.utils import timezone

from checks.importers.reader import read_rules
from monitor.gates import gates
from monitor.models import Inspection, Rule, Task
from monitor.rule_files import applying
from projects.models import Project, User
from tests.support.console import connect, signed_in, work
from tests.support.urls import path_of, patterns

OBJECTS, RULES_EACH = 1000, 10
# How far apart the ids are of what each object has from the start.
_STEPS = {"MonitoredObject": 1, "Task": 1, "Rule": RULES_EACH}
_COPIED = [
    "monitor.TaskInstance",
    "monitor.RuleState",
    "monitor.Run",
    "monitor.Result",
    "monitor.ObjectDay",
    "alerts.Incident",
    "alerts.Failure",
]
_ID_OFFSET = 100_000


def fill(warehouse: str, days: int) -> None:
    dates = [str(date.today() - timedelta(back)) for back in range(days, 0, -1)]
    _make_warehouse(warehouse, dates)
    user, project = User.objects.create_superuser("root"), Project.objects.create(name="shop")
    connect(project, f"sqlite:///{warehouse}")
    rules = [
        {"name": f"r{n}", "template": "nulls", "columns": [f"c{n}"]} for n in range(RULES_EACH)
    ]
    shared = {"partition": "dt=${yyyy-MM-dd}", "rules": rules}
    entries = [{"table": f"t{n}", "task": f"load{n or ''}", **shared} for n in range(OBJECTS)]
    for name in (entry["task"] for entry in entries):
        project.tasks.create(name=name)
    content = json.dumps({"objects": entries}).encode()
    applying.apply_file(project, read_rules(content, "rules"), user, timezone.now())
    Inspection.objects.filter(object__gt=1).delete()
    for day in dates:
        gates.call(Task.objects.get(name="load"), day, "1", user, timezone.now())
        work()
    if connection.vendor == "sqlite":  # Or every page would be written twice.
        connection.cursor().execute("PRAGMA journal_mode=OFF")
        connection.cursor().execute("PRAGMA cache_size=-2000000")
    else:  # Or each copy's foreign keys would be looked up, one by one.
        connection.cursor().execute("SET session_replication_role = replica")
    with transaction.atomic():
        for label in _COPIED:
            _copy(apps.get_model(label))
        _copy_statuses()
    connection.cursor().execute(
        "VACUUM ANALYZE" if connection.vendor == "postgresql" else "SELECT 1"
    )


def _make_warehouse(file: str, dates: list[str]) -> None:
    """The first column is missing on the last day, and on one in thirty before it."""
    columns = ", ".join(f"c{n} integer" for n in range(RULES_EACH))
    rows = [
        (day, back % 30 or None, *[1] * (RULES_EACH - 1)) for back, day in enumerate(dates[::-1])
    ]
    with closing(sqlite3.connect(file)) as warehouse, warehouse:
        for number in range(OBJECTS):
            warehouse.execute(f"CREATE TABLE t{number} (dt text, {columns})")
        warehouse.executemany(f"INSERT INTO t0 VALUES (?{', ?' * RULES_EACH})", rows)


def _copy(model: type[Model]) -> None:
    """The copies of one row get neighbouring ids, as runs of the same day would."""
    fields, table = model._meta.concrete_fields, model._meta.db_table
    columns = ", ".join(f'"{field.column}"' for field in fields)
    statements = [
        f"WITH RECURSIVE copies (k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM copies "
        f"WHERE k < {OBJECTS - 1}) INSERT INTO {table} ({columns}) "
        f"SELECT {', '.join(map(_in_copy, fields))} FROM {table} CROSS JOIN copies",
        *connection.ops.sequence_reset_sql(no_style(), [model]),
    ]
    for statement in statements:
        connection.cursor().execute(statement)


def _in_copy(field: Field) -> str:
    column, target = f'"{field.column}"', field.model if field.primary_key else field.related_model
    if target and target._meta.label in _COPIED:
        return f"{column} * {OBJECTS} + k + {_ID_OFFSET}"
    if target and target.__name__ in _STEPS:
        return f"{column} + k * {_STEPS[target.__name__]}"
    return f"'rule:' || (1 + k * {RULES_EACH})" if field.name == "subject" else column


def _copy_statuses() -> None:
    real = list(Rule.objects.all()[:RULES_EACH])
    for position, rule in enumerate(Rule.objects.all()[RULES_EACH:], RULES_EACH):
        copy, original = position // RULES_EACH, real[position % RULES_EACH]
        latest = original.latest_id * OBJECTS + copy + _ID_OFFSET
        Rule.objects.filter(pk=rule.pk).update(
            latest=latest, status=original.status, recent=original.recent
        )


if __name__ == "__main__":
    fill(sys.argv[1], int(sys.argv[2]))
    paths = [
        path_of(name, arguments) for name, arguments, _ in patterns() if "not-found" not in name
    ]
    session = signed_in(User.objects.get()).session.session_key
    print(json.dumps({"session": session, "paths": paths}))
