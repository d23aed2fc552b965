"""What the console has child processes read. They have no Django, and so no store."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from sqlglot import Dialect

from checks.base.errors import (
    CheckError,
    FormatError,
    SeveralSheetsError,
    TimedOutError,
    unless_refused,
)
from checks.base.language import gettext_noop
from checks.engines import local_files
from checks.engines.catalogue import TableName, split_name
from checks.engines.sources import Source
from checks.explain.failing_rows import first_rows
from checks.judge.results import Result
from checks.profiling.scans import profile
from checks.profiling.suggestions import suggest
from checks.profiling.trial import Trial
from checks.rules import columns
from checks.rules.model import Check, DataObject
from checks.rules.saved import SavedTemplate
from checks.rules.scope import Scope
from checks.run import ahead
from checks.run.evaluation import Readings
from checks.run.history import History
from checks.run.rendering import rendered_sql
from checks.run.runner import run_checks
from checks.tables import renaming
from checks.tables.against import Against
from checks.tables.recognition import recognise
from checks.tables.rows import Rows
from checks.tables.selection import Selection, Window
from checks.tables.session import Session
from checks.tables.workspace import LocalWorkspace
from checks.templates.custom import SqlTemplate
from checks.time.spans import Span
from checks.transfer.destination import Destination
from checks.user_sql import lineage
from checks.user_sql.new_names import NewNames

if TYPE_CHECKING:
    from checks.compare.differences import Page
    from checks.engines.self_test_report import Report

ROWS_PREVIEWED = 10
# Schemas looked into for one that has tables, when none is chosen.
_SCHEMAS_TRIED = 5
# Tables whose columns are read, to find one that was renamed.
_TABLES_TRIED = 20

Json = dict[str, Any]


# For jobs


def measure(
    session: Session,
    by_period: Mapping[datetime, Sequence[Check]],
    now: datetime,
    history: History,
    on_start: Callable[[], None],
    on_measured: Callable[[int], None],
    on_scanned: Callable[[int], None],
    awaited: Sequence[str] = (),
    measured: Mapping[str, Readings] | None = None,
) -> list[Result]:
    """`on_start` is called once the `awaited` sources are reached, and not if one cannot be."""
    try:
        for name in awaited:
            session.engine(name)
    except CheckError:
        pass  # The session remembers the error, and gives it to the rules.
    else:
        on_start()
    results = judged(session, by_period, now, history, measured, on_measured)
    if (scanned := session.scanned_bytes()) is not None:
        on_scanned(scanned)
    return results


def judged(
    session: Session,
    by_period: Mapping[datetime, Sequence[Check]],
    now: datetime,
    history: History,
    measured: Mapping[str, Readings] | None,
    on_measured: Callable[[int], None] = lambda rules: None,
) -> list[Result]:
    run = partial(run_checks, now=now, history=history, on_measured=on_measured, ahead=measured)
    return [result for at, checks in by_period.items() for result in run(session, checks, at=at)]


def measure_ahead(
    session: Session,
    checks: Sequence[Check],
    periods: list[datetime],
    now: datetime,
    history: History,
    on_scanned: Callable[[int], None],
) -> dict[str, ahead.Ahead]:
    found = ahead.measure_ahead(session, checks, periods, now, history)
    if (scanned := session.scanned_bytes()) is not None:
        on_scanned(scanned)
    return found


def inspected(
    session: Session, selection: Selection, at: datetime, *, finds_partitions: bool
) -> tuple[Json, list[tuple[Json, bool]]]:
    """An object's fields, and each partition's keys with whether the table declares it."""
    table = session.table(selection, at)
    columns = [
        {"name": c.name, "type": c.type_name, "kind": c.kind.value, "comment": c.comment}
        for c in table.columns.values()
    ]
    partitions = recognise(table) if finds_partitions else []
    fields = {"full_name": str(table.name or ""), "columns": columns}
    if not table.name:
        fields["parents"] = lineage.tables_read(table.relation, table.engine)
    return fields, [(each.keys, each.is_declared) for each in partitions]


def first_feed(
    session: Session, described: DataObject, guesses: Sequence[Json], now: datetime
) -> Json | None:
    """The first partition in which rows still arrive regularly. `now` is in the object's zone."""
    whole = Trial(_opened(session, described, now), described, {}, now)
    return next((each for each in guesses if whole.divided(each, None, is_guess=True)), None)


def inspected_together(
    session: Session,
    objects: Sequence[tuple[Selection, DataObject | None, bool]],
    now: datetime,
    seconds: float,
) -> list[tuple[Json, list[tuple[Json, bool]], Json | None] | None]:
    """`inspected` and `first_feed` of as many as there is time for, or None if it failed.

    Each comes with its description, if it may be a feed, and with whether to find its partitions.
    """
    found, end = [], time.monotonic() + seconds
    for selection, described, finds_partitions in objects:
        at, feed, outcome = now.replace(tzinfo=None), None, None
        with suppress(CheckError):
            fields, partitions = inspected(
                session, selection, at, finds_partitions=finds_partitions
            )
            guesses = [keys for keys, is_declared in partitions if not is_declared]
            if described and guesses:
                zone = ZoneInfo(described.timezone) if described.timezone else now.tzinfo
                feed = first_feed(session, described, guesses, now.astimezone(zone))
            outcome = fields, partitions, feed
        is_late = time.monotonic() > end
        found.append(None if is_late else outcome)
        if is_late:
            break
    return found


def views(
    session: Session, source: str, schemas: list[str] | None, seconds: float
) -> tuple[list[str], dict[str, dict[str, list[str] | None] | None], list[str]]:
    """The granted schemas, the views of those that it has time for, and the schemas that are left.

    A schema that refuses to be read has None for its views.
    """
    engine, end = session.engine(source), time.monotonic() + seconds
    granted = engine.catalogue.schemas
    found: dict[str, dict[str, list[str] | None] | None] = {}
    left = [name for name in granted if schemas is None or name in schemas]
    while left and not (found and time.monotonic() > end):
        found[schema := left.pop(0)] = None
        with unless_refused():
            found[schema] = lineage.view_parents(engine, schema)
    return granted, found, left


def profiled(
    session: Session,
    described: DataObject,
    scopes: list[Json],
    guesses: list[Json] | None,
    now: datetime,
    on_profiled: Callable[[Json], None],
) -> list[Json]:
    """The rules that the profile suggests. `now` is in the object's zone."""
    rows = _opened(session, described, now)
    made = profile(rows, lambda step: session.workspace.report(step, 0))
    on_profiled(made.model_dump(mode="json"))
    session.workspace.report(gettext_noop("Trying rules on the last periods"), 0)
    found = suggest(rows, described, made, now=now, scopes=scopes, guesses=guesses)
    return [each.model_dump() for each in found]


def exported(session: Session, scope: Scope, at: datetime, destination: Destination) -> int:
    from checks.transfer.export import export  # It loads Arrow.

    return export(scope.open_rows(session, at), destination)


def compared_schemas(
    session: Session, /, own: tuple[str, str], other: tuple[str, str], **options: Any
) -> tuple[Json, str, str]:
    """The report as JSON and as text, and its verdict. Takes the options of `compare_schemas`."""
    from checks.run.schema_comparison import Schema, compare_schemas  # It loads Arrow.

    report = compare_schemas(session, Schema(*own), Schema(*other), **options)
    return report.as_json(), report.as_text(), report.status.value


# For requests. Where these take `now` with a selection, it is in the project's zone.


def tested(session: Session, source: str) -> tuple[list[str], "Report"]:
    """Its schemas, and its self-test."""
    from checks.engines.self_test_report import Report, self_test_report

    engine = session.engine(source)
    schemas = engine.catalogue.schemas
    try:
        return schemas, self_test_report(engine)
    except TimedOutError as error:  # A request waits less long than a job does.
        return schemas, Report([], f"The self-test did not finish. {error}")


def catalogue(
    session: Session, source: str, schema: str, *, searches: bool
) -> tuple[list[str], str, list[str]]:
    """The schemas, the one to show, and the full names of its tables, or of all for a search."""
    engine = session.engine(source)
    granted = engine.catalogue.schemas
    likeliest = [name for name in [*engine.catalogue.search_path(), *granted] if name in granted]
    schema = schema or next(
        (n for n in likeliest[:_SCHEMAS_TRIED] if engine.catalogue.tables(n)), ""
    )
    tables = [
        name if engine.names_are_paths else str(TableName(each, name))
        for each in (granted if searches or not schema else [schema])
        for name in engine.catalogue.tables(each)
    ]
    return granted, schema, tables


def full_names(session: Session, source: str, typed: Sequence[str]) -> list[str]:
    engine = session.engine(source)
    return [str(engine.catalogue.find_typed(name)) for name in typed]


def sheets(session: Session, source: str, table: str, at: datetime) -> list[str]:
    """Those of a workbook in which several hold data."""
    try:
        session.table(Selection(source=source, table=table), at)
    except SeveralSheetsError as question:
        return question.sheets
    except FormatError:
        pass  # It is about the only sheet.
    return []


def filled(
    session: Session, template: SavedTemplate, targets: Sequence[tuple[Json, Mapping[str, object]]]
) -> list[Json | ValueError | CheckError]:
    """For each object's spec and the values given for it, the template as a rule in its SQL."""
    found: list[Json | ValueError | CheckError] = []
    for spec, given in targets:
        try:
            found.append(template.filled(given, _dialect_of(session, spec)).flat())
        except (ValueError, CheckError) as error:
            found.append(error)
    return found


def _dialect_of(session: Session, described: Json) -> Dialect:
    """The one in which the object's SQL is written."""
    own = session.engine(described["source"]).dialect.sqlglot
    return Dialect.get_or_raise("bigquery") if described.get("dialect") == "googlesql" else own


def misfits(session: Session, checks: Sequence[Check], now: datetime) -> list[CheckError | None]:
    """Why each rule cannot run, as far as that shows without reading any rows."""
    return [_misfit(session, check, now) for check in checks]


def _misfit(session: Session, check: Check, now: datetime) -> CheckError | None:
    try:
        if not check.rule.suspended:
            rows = check.open_rows(session, check.business_period(None, now))
            check.rule.template.metric(rows)
            if check.rule.filter or check.selection.filter:
                rows.try_filters()
            if isinstance(check.rule.template, SqlTemplate):
                rendered_sql(session, check, check.business_period(None, now))
    except CheckError as error:
        return error
    return None


def with_new_names(
    session: Session, described: Json, specs: Sequence[Json], table: str, names: Mapping[str, str]
) -> list[Json]:
    """The specs, for the object under the name `table` and with its columns under these names."""
    engine, dialect = session.engine(described["source"]), _dialect_of(session, described)
    was, now = (
        split_name(each)[-1] if each and not engine.names_are_paths else each
        for each in (described.get("table", ""), table)
    )
    new = NewNames(dialect, was, now, {old.casefold(): new for old, new in names.items()})
    return [columns.renamed(spec, new) for spec in specs]


def likely_tables(
    session: Session, source: str, former: str, had: Sequence[str], taken: Collection[str]
) -> list[str]:
    """The tables beside one that is gone which have most of its columns, the likeliest first."""
    engine, parts = session.engine(source), split_name(former)
    if engine.names_are_paths or len(parts) != 2:
        return []
    beside = [TableName(parts[0], name) for name in engine.catalogue.tables(parts[0])]
    free = {str(each): each for each in beside if str(each) not in taken}
    shared = {
        name: len({each.name for each in engine.catalogue.columns(free[name])} & set(had))
        for name in get_close_matches(former, free, _TABLES_TRIED, cutoff=0)
    }
    return sorted((n for n in shared if 2 * shared[n] >= len(had)), key=lambda n: -shared[n])


def tried_file(
    session: Session, tables: Sequence[tuple[str, str | None]], checks: list[Check], now: datetime
) -> tuple[list[str], list[CheckError | None]]:
    """The full name of each table that can be found, and the rules' misfits."""
    return [_full_name(session, *table) for table in tables], misfits(session, checks, now)


def _full_name(session: Session, source: str, table: str | None) -> str:
    with suppress(CheckError):
        return full_names(session, source, [table])[0] if table else ""
    return ""


def try_rows(
    session: Session, selection: Selection, step: Json | None, now: datetime, *, tries_filter: bool
) -> None:
    rows = _opened(session, selection, now)
    if rows.selection.filter and tries_filter:
        rows.try_filters()
    if step:
        window = Window.model_validate(step)
        rows.spanning(window.column, Span(*window.bounds(now.replace(tzinfo=None))))


def renamed_rows(session: Session, selection: Selection, now: datetime) -> Json:
    """Each column's two names, the entries that name no column, and the first rows."""
    rows, rename = _opened(session, selection, now), selection.rename
    stored = session.table(selection.model_copy(update={"rename": None}), rows.at)
    if isinstance(rename, str):
        rename = renaming.read_mapping(session.workspace.read_mapping(rename), rename)
    names = renaming.new_names(list(stored.columns), rename or {})
    present = {name.casefold() for name in names}
    return {
        "columns": [
            {"name": old, "new_name": new, "type": stored.columns[old].type_name}
            for old, new in names.items()
        ],
        "unused": [old for old in rename if old.casefold() not in present]
        if isinstance(rename, dict)
        else (rename or [])[len(names) :],
        "rows": first_rows(rows, rows.select(), ROWS_PREVIEWED).rows,
    }


def suggested_match(session: Session, selection: Selection, other: Against, now: datetime) -> Json:
    from checks.compare.suggesting.suggestions import suggest_pairs  # It loads DuckDB.

    rows = _opened(session, selection, now)
    return asdict(suggest_pairs(rows, other.open(rows)))


def column_names(session: Session, selection: Selection, at: datetime) -> list[str]:
    return list(session.table(selection, at).columns)


def upload_name(name: str) -> str:
    from checks.engines.files.uploads import checked_name  # It loads DuckDB.

    return checked_name(name)


def checked_upload(name: str, copy: Path) -> tuple[str, list[str], list[str]]:
    """The name to keep it under, what its `format` has to settle, and sheets to choose from."""
    from checks.engines.files.uploads import check_upload  # It loads DuckDB.

    with copy.open("rb") as content:
        checked = check_upload(name, content)
    return checked.name, checked.notes, checked.sheets


def differences_page(path: Path, **options: Any) -> "Page":
    from checks.compare.differences import page_differences  # It loads DuckDB.

    return page_differences(path, **options)


def as_csv(parquet: Path, now: datetime) -> Path:
    """A copy, beside it."""
    from checks.transfer.export import export  # It loads Arrow.

    copy = parquet.with_suffix(".csv")
    sources = {"default": Source(local_files(parquet.parent))}
    with Session(sources, LocalWorkspace(parquet.parent)) as session:
        rows = Rows.open(session, Selection(table=parquet.name), now, ZoneInfo("UTC"))
        export(rows, Destination(file=copy.name))
    return copy


def _opened(session: Session, selection: Selection, now: datetime) -> Rows:
    assert isinstance(now.tzinfo, ZoneInfo)
    return Rows.open(session, selection, now.replace(tzinfo=None), now.tzinfo)
