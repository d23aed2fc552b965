"""`weir.check`: what the command `weir check` does, as a function."""

import datetime
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from checks.base.errors import CheckError, InputError, raised_as
from checks.command.arguments import source_at
from checks.command.check import with_span
from checks.command.rule_file import active_checks, watched_checks
from checks.engines.sources import DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS, Source
from checks.importers.reader import read_file, read_rules
from checks.run.runner import run_checks
from checks.run.watching import run_each
from checks.tables.session import Session
from checks.tables.workspace import LocalWorkspace
from checks.time.periods import BusinessTime, parse_business_time
from weir.library.frames import source_of
from weir.library.report import Report

Location = str | os.PathLike[str]

_UNNAMED = "rules"


def check(
    rules: Location | Mapping[str, Any],
    source: Location | Mapping[str, Any],
    date: str | datetime.date | None = None,
    *,
    since: str | datetime.date | None = None,
    table: str | None = None,
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
) -> Report:
    """Run rules once. A rule that fails, or cannot be measured, is a result and no exception.

    `rules` is a rule file's path, its text, or the mapping that it would hold. `source` is a URL or
    a folder, or a mapping of names. There, a pandas, Polars or Arrow frame is a table of the source
    `default`, and a URL, a folder or a mapping of frames is a source of that name. The others are
    as the options of `weir check`. Raises InputError if the rules or an argument are wrong.
    """
    at, since = _business_time(date), _business_time(since)
    if not 0 < timeout_seconds <= MAX_TIMEOUT_SECONDS:
        raise InputError(f"timeout_seconds must be above 0, and at most {MAX_TIMEOUT_SECONDS}.")
    sources = _sources(source, timeout_seconds)
    content, path = _content(rules)
    only_source = next(iter(sources)) if len(sources) == 1 else None
    file = read_rules(content, str(path), table=table, source=only_source)
    now = datetime.datetime.now(datetime.UTC)
    with raised_as(InputError, CheckError):
        active = active_checks(file, path, sources, how="source={{'{name}': ...}}")
        checks = [with_span(each, at, since, now) for each in active]
        with Session(sources, LocalWorkspace(path.parent)) as session:
            watched = watched_checks(session, file)
            found = run_checks(session, checks, at=at, now=now)
            return Report([*found, *run_each(session, watched, at=at, now=now)])


def _business_time(given: str | datetime.date | None) -> BusinessTime | None:
    with raised_as(InputError, ValueError):
        return None if given is None else parse_business_time(str(given))


def _content(rules: Location | Mapping[str, Any]) -> tuple[bytes, Path]:
    """With the path that its mistakes are named by, and that its own paths start from."""
    if not isinstance(rules, str | os.PathLike):
        return json.dumps(rules, indent=1, default=_as_written).encode(), Path(_UNNAMED)
    if isinstance(rules, str) and any(mark in rules for mark in ("\n", "{", ": ")):
        return rules.encode(), Path(_UNNAMED)
    return read_file(Path(rules)), Path(rules)


def _as_written(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset | range):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _sources(given: Location | Mapping[str, Any], timeout_seconds: float) -> dict[str, Source]:
    if isinstance(given, str | os.PathLike):
        given = {"default": given}
    if not isinstance(given, Mapping):
        raise InputError("Give a frame the name that the rules know it by, as in {'orders': df}.")
    sources, frames = {}, {}
    for name, each in given.items():
        if isinstance(each, str | os.PathLike):
            sources[name] = source_at(os.fspath(each), f"The source '{name}'", timeout_seconds)
        elif isinstance(each, Mapping):
            sources[name] = source_of(each, timeout_seconds)
        else:
            frames[name] = each
    if not frames:
        return sources
    if "default" in sources:
        raise InputError("The frames are the source 'default'. Give the other one another name.")
    return sources | {"default": source_of(frames, timeout_seconds)}
