"""Getting Django ready, for the commands that need the store."""

import os
import sys
from functools import partial

import django
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, connections
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from checks.base.errors import InputError, raised_as
from weir.home import add_secret_key, home, stored_secret_keys

_opening_store = partial(raised_as, InputError, DatabaseError, start="Weir cannot open its store: ")


def load_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "weir.settings"
    with raised_as(InputError, ImproperlyConfigured, OSError, start="Weir cannot start: "):
        with _home_lock():
            if not (os.environ.get("WEIR_SECRET_KEY") or stored_secret_keys()):
                add_secret_key()
        django.setup()


def open_store() -> None:
    """Load Django and bring the store up to date."""
    load_django()
    with _opening_store(), _home_lock():
        migrate(DEFAULT_DB_ALIAS)
    connection.close()


def require_store() -> None:
    """Load Django, for a command that has no business making or upgrading a store."""
    load_django()
    with _opening_store():
        lacking = _lacking_migrations(DEFAULT_DB_ALIAS)
    if lacking:
        raise InputError(
            "The store is empty or of an older version. Check WEIR_HOME and WEIR_DATABASE_URL, "
            "or run `weir migrate`."
        )


def warn_of_wrong_key() -> None:
    from projects.store.encryption import key_problem  # It needs Django to be set up.

    if problem := key_problem():
        print(f"warning: {problem}", file=sys.stderr)


def migrate(store: str) -> None:
    if not connections[store].introspection.table_names():
        _create(store)
    elif _lacking_migrations(store):
        call_command("migrate", database=store, verbosity=0)


def _create(store: str) -> None:
    """Make the tables as they are today, which is far quicker than replaying migrations."""
    recorder = MigrationRecorder(connections[store])
    with connections[store].schema_editor() as editor:
        editor.create_model(recorder.Migration)
        for model in apps.get_models():
            editor.create_model(model)
        known = MigrationLoader(None, replace_migrations=False).disk_migrations
        recorder.migration_qs.bulk_create(
            recorder.Migration(app=a, name=n) for a, n in sorted(known)
        )


def _lacking_migrations(store: str) -> bool:
    loader = MigrationLoader(connections[store])
    applied, known = set(loader.applied_migrations), set(loader.disk_migrations)
    squashed = {old for each in loader.disk_migrations.values() for old in each.replaces}
    if any(app in ("projects", "alerts", "monitor") for app, _ in applied - known - squashed):
        raise InputError("A newer version of Weir wrote this store. Upgrade Weir to open it.")
    return bool(known - applied)


def _home_lock() -> FileLock:
    """Two commands started together must not both make a key, or both migrate."""
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(home() / "startup.lock")
