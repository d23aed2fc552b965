"""A backup is a store of its own, in one SQLite file. So migrations bring an old one up to date."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, router, transaction
from django.db.models import AutoField, Model
from django.utils.translation import gettext_noop

from checks.base.errors import InputError
from checks.base.scratch import scratch_folder
from projects.audit import audit
from projects.models import AuditEntry, FilePart, User
from weir.startup import migrate

_BACKUP = "backup"
# Never back: a worker or a pipeline may still hold an id from before the restore.
_PAST_ALL_IDS = """
    SELECT setval(ids, greatest(nextval(ids), (SELECT max(id) FROM {table})))
    FROM pg_get_serial_sequence(%s, 'id') AS ids
"""


def back_up(file: Path) -> None:
    """The store as it is at one moment, while it goes on being written. Whole or not at all."""
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        if connection.vendor == "sqlite":
            connection.cursor().execute("VACUUM INTO %s", [str(draft)])
        else:
            with _opened(draft), transaction.atomic():
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                migrate(_BACKUP)
                _copy(DEFAULT_DB_ALIAS, _BACKUP)
        draft.replace(file)


def restore(file: Path, *, replace: bool) -> None:
    """In one transaction, so a restore that fails leaves the store as it was."""
    if User.objects.exists() and not replace:
        raise InputError("The store is in use. Add --replace to lose what it holds.")
    with (
        scratch_folder() as folder,
        _opened(Path(shutil.copyfile(file, f"{folder}/copy"))),
    ):
        if User._meta.db_table not in connections[_BACKUP].introspection.table_names():
            raise InputError(f"{file} is not a backup of Weir.")
        with _routed_to_backup():
            migrate(_BACKUP)
        with _attached(), transaction.atomic():
            _copy(_BACKUP, DEFAULT_DB_ALIAS)
            audit.record([AuditEntry(action=gettext_noop("restored the backup"), name=file.name)])


@contextmanager
def _opened(file: Path) -> Iterator[None]:
    described = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": file}}
    connections.settings[_BACKUP] = connections.configure_settings(described)["default"]
    try:
        yield
    finally:
        connections[_BACKUP].close()
        del connections[_BACKUP], connections.settings[_BACKUP]


class _BackupRouter:
    def db_for_read(self, model: type[Model], **hints: object) -> str:
        return _BACKUP

    db_for_write = db_for_read


@contextmanager
def _routed_to_backup() -> Iterator[None]:
    """Or a migration that names no database would read and change the live store."""
    router.routers.append(_BackupRouter())
    try:
        yield
    finally:
        router.routers.pop()


@contextmanager
def _attached() -> Iterator[None]:
    """Let a SQLite store read the backup itself, so that no row has to pass through Python."""
    if connection.vendor != "sqlite":
        yield
        return
    file = str(connections[_BACKUP].settings_dict["NAME"])
    connection.cursor().execute(f"ATTACH %s AS {_BACKUP}", [file])
    try:
        yield
    finally:
        connection.cursor().execute(f"DETACH {_BACKUP}")


def _copy(origin: str, destination: str) -> None:
    models, store = apps.get_models(include_auto_created=True), connections[destination]
    with transaction.atomic(destination), store.cursor() as cursor:
        for statement in store.ops.sql_flush(
            no_style(), [model._meta.db_table for model in models]
        ):
            cursor.execute(statement)
        for model in models:
            _copy_rows(model, origin, destination)
            if store.vendor == "postgresql" and isinstance(model._meta.pk, AutoField):
                table = store.ops.quote_name(model._meta.db_table)
                cursor.execute(_PAST_ALL_IDS.format(table=table), [table])


def _copy_rows(model: type[Model], origin: str, destination: str) -> None:
    if connections[origin].vendor == connections[destination].vendor:
        quote = connection.ops.quote_name
        table = quote(model._meta.db_table)
        # Qualified, as SQLite would take the quoted name of an absent column for text.
        names = [quote(str(field.column)) for field in model._meta.concrete_fields]
        values = ", ".join(f"{table}.{name}" for name in names)
        connections[destination].cursor().execute(
            f"INSERT INTO main.{table} ({', '.join(names)}) SELECT {values} FROM {origin}.{table}"
        )
        return
    at_once = 4 if model is FilePart else 500
    rows = model._base_manager.using(origin).order_by("pk").iterator(at_once)
    while batch := list(islice(rows, at_once)):
        model._base_manager.using(destination).bulk_create(batch)
