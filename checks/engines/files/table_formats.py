"""Folders in which a log or a naming scheme says which files hold the table's rows today."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from checks.engines.files.remote.object_path import ObjectPath

DELTA, ICEBERG = "Delta", "Iceberg"
DELTA_LOG, _ICEBERG_LOG = "_delta_log", "metadata"
LOG_FOLDERS = {
    DELTA_LOG: DELTA,
    ".hoodie": "Hudi",
    "_spark_metadata": "Spark Structured Streaming",
    _ICEBERG_LOG: ICEBERG,
}

ICEBERG_METADATA = re.compile(r"v?(?P<version>\d+).*\.metadata\.json(\.gz)?")
_HIVE_TRANSACTION = re.compile(r"(base|(delete_)?delta_\d{7,})_\d{7,}(_\d+)?(_v\d+)?")
_REMOVED = re.compile(r'"removed"\s*:\s*\[[^]]*')


def table_format(folder: Path) -> str | None:
    """The name of the folder's table format, or None if every file in it counts."""
    names = _names_in(folder)
    if name := _format_by_log(folder, names.__contains__):
        return name
    if _has_uncommitted_files(folder, names):
        return "Databricks DBIO"
    return "Hive ACID" if any(map(_HIVE_TRANSACTION.fullmatch, names)) else None


def format_around(inner: Path) -> str | None:
    """That of the folder which holds this one, as far as shows without listing a large schema."""
    if _HIVE_TRANSACTION.fullmatch(inner.name):
        return "Hive ACID"
    return _format_by_log(inner.parent, lambda name: (inner.parent / name).is_dir())


def _format_by_log(folder: Path, holds: Callable[[str], bool]) -> str | None:
    for log in filter(holds, LOG_FOLDERS):
        if log != _ICEBERG_LOG or any(map(ICEBERG_METADATA.fullmatch, _names_in(folder / log))):
            return LOG_FOLDERS[log]
    return None


def _has_uncommitted_files(folder: Path, names: list[str]) -> bool:
    """Databricks leaves the files that a job replaced, or did not commit, until a VACUUM."""
    started, committed = (
        {name.removeprefix(mark) for name in names if name.startswith(mark)}
        for mark in ("_started_", "_committed_")
    )
    removed: set[str] = set()
    for log in (folder / f"_committed_{job}" for job in committed):
        if log.is_file() and not log.is_symlink():
            listed = _REMOVED.search(log.read_text("utf-8", "replace"))
            removed.update(listed[0].split('"') if listed else ())
    is_unfinished = any(f"-tid-{job}-" in name for job in started - committed for name in names)
    return is_unfinished or not removed.isdisjoint(names)


def _names_in(folder: Path) -> list[str]:
    try:
        if isinstance(folder, ObjectPath):
            return list(folder.store.entries(folder.key))
        return os.listdir(folder)  # noqa: PTH208 (making a Path of each name takes longer)
    except OSError:  # One closed folder must not hide the tables beside it.
        return []
