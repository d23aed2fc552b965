"""Streaming the rows of queries into staging."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import ExitStack, closing
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlglot import exp

from checks.base.columns import TEMPORAL, ColumnInfo, Kind
from checks.base.language import _
from checks.engines.staging.database import Held, Loaded, Staging
from checks.engines.staging.kinds import (
    LENGTHS,
    MAX_DIGITS,
    TYPE_NAMES,
    declared_digits,
    staged_kind,
)
from checks.engines.transfer import BulkTransfer, ReadAgainError
from checks.measure.metrics import Trace
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.column import Column
from checks.tables.rows import Rows
from checks.tables.session import Session
from checks.transfer.spool import Spool

_QUICK_DIGITS = 18
_TO_MICROSECONDS = len("2026-01-31 00:00:00.000000")


@dataclass(frozen=True, eq=False)
class Shipment:
    transfer: BulkTransfer
    # It selects the columns' outgoing forms, as c0, c1 and so on.
    query: exp.Select
    columns: Sequence[ColumnInfo]
    zone: ZoneInfo
    # For reports of progress.
    label: str

    @classmethod
    def of(
        cls,
        transfer: BulkTransfer,
        rows: Rows,
        columns: Sequence[Column],
        only: Sql | None = None,
    ) -> "Shipment":
        items = numbered([transfer.outgoing(column) for column in columns])
        query = build.select(items, rows.table.relation, build.all_of(rows.where, only))
        return cls(transfer, query, [column.info for column in columns], rows.zone, label_of(rows))

    @property
    def as_sent(self) -> Sql:
        query = self.query.copy()
        for item, column in zip(query.expressions, self.columns, strict=True):
            item.set("this", self.transfer.sent(item.this, column))
        return query


def open_staging(
    session: Session, columns: int, folders: Sequence[Path] = (), *, keeps_order: bool = False
) -> closing[Staging]:
    """It stops when the session is cancelled."""
    staging = Staging(session.workspace.report, columns, folders, keeps_order=keeps_order)
    session.adopt(staging)
    return closing(staging)


def numbered(items: Sequence[Sql]) -> list[Sql]:
    return [build.alias(item, f"c{n}") for n, item in enumerate(items)]


def label_of(rows: Rows) -> str:
    name = rows.selection.table or _("the query")
    return _("{name} in {source}").format(name=name, source=rows.selection.source)


def load(staging: Staging, shipments: Sequence[Shipment], trace: Trace) -> list[Loaded]:
    statements = {each: trace.note(each.transfer.engine, each.as_sent) for each in shipments}
    shared = {each: each.transfer.shared_query(each.query, staging) for each in shipments}
    paths = {each: staging.scratch / staging.new_name() for each in shipments if not shared[each]}
    spools: dict[Shipment, Spool] = {}

    def fill(shipment: Shipment) -> None:
        try:
            read(shipment)
        except ReadAgainError:
            read(shipment)

    def read(shipment: Shipment) -> None:
        spool = spools[shipment] = Spool(paths[shipment])
        transfer = shipment.transfer
        with closing(spool), closing(transfer.batches(statements[shipment])) as batches:
            for batch in batches:
                transfer.engine.connection.watchdog.refuse_if_cancelled()
                spool.add(batch)
                staging.report(_("Reading {rows}").format(rows=shipment.label), spool.rows)

    _for_all(fill, list(paths))
    return [
        _typed(staging, each, relation)
        if (relation := shared[each])
        else _typed(staging, each, _arrived(staging, each, spools[each]), spools[each].rows)
        for each in shipments
    ]


def _for_all(fill: Callable[[Shipment], None], shipments: list[Shipment]) -> None:
    """At once, if they come from different engines. When one fails, the others stop."""
    engines = {shipment.transfer.engine for shipment in shipments}
    if len(engines) < 2:
        for shipment in shipments:
            fill(shipment)
        return
    with ThreadPoolExecutor(len(shipments)) as pool:
        running = [pool.submit(copy_context().run, fill, shipment) for shipment in shipments]
        try:
            for done in as_completed(running):
                done.result()
        except BaseException:
            with ExitStack() as stack:
                for engine in engines:
                    stack.enter_context(engine.connection.watchdog.stopping())
                wait(running)
            raise


def _arrived(staging: Staging, shipment: Shipment, spool: Spool) -> str:
    transfer, name = shipment.transfer, staging.new_name()
    columns = list(enumerate(shipment.columns))
    if spool.is_started:
        staging.driver.register(name, spool)
    else:
        name = f"(SELECT {', '.join(f'NULL::VARCHAR AS c{n}' for n, _info in columns)} LIMIT 0)"
    items = [f"{transfer.incoming(f'c{n}', each, shipment.zone)} AS c{n}" for n, each in columns]
    return f"(SELECT {', '.join(items)} FROM {name})"


def _typed(staging: Staging, shipment: Shipment, relation: str, size: int | None = None) -> Loaded:
    arrived = enumerate(zip(shipment.columns, staging.types(relation), strict=True))
    texts = {f"c{n}": column for n, (column, type_name) in arrived if type_name == "VARCHAR"}
    casts = _declared_decimals(staging, relation, texts)
    for name in texts.keys() - casts.keys():
        casts[name] = _typed_text(staging, relation, name, texts[name])
    items = [f"{casts.get(f'c{n}', f'c{n}')} AS c{n}" for n in range(len(shipment.columns))]
    view = staging.keep(f"SELECT {', '.join(items)} FROM {relation}", "TEMP VIEW")
    typed = enumerate(zip(shipment.columns, staging.types(view), strict=True))
    return Loaded(staging, view, [_held(f"c{n}", *each) for n, each in typed], size=size)


def _held(sql: str, column: ColumnInfo, type_name: str) -> Held:
    kind = Kind(type_name.lower()) if type_name in ("TIME", "INTERVAL") else staged_kind(column)
    return Held(column.name, sql, kind, type_name)


def _declared_decimals(
    staging: Staging, relation: str, texts: Mapping[str, ColumnInfo]
) -> dict[str, str]:
    """Casts for the columns whose declared type holds every value. They share one pass."""
    casts, misfits = {}, []
    for name, column in texts.items():
        whole, scale = declared_digits(column.type_name) or (0, 0)
        if staged_kind(column) is Kind.DECIMAL and 0 < whole <= MAX_DIGITS - scale:
            casts[name] = f"CAST({name} AS DECIMAL({whole + scale}, {scale}))"
            fitting = f"-?[0-9]{{1,{whole}}}(?:[.][0-9]{{0,{scale}}})?"
            misfits.append(f"count_if(NOT regexp_full_match({name}, '{fitting}'))")
    found = staging.one(f"SELECT {', '.join(misfits)} FROM {relation}") if casts else ()
    return {name: casts[name] for name, count in zip(casts, found, strict=True) if not count}


def _typed_text(staging: Staging, relation: str, value: str, column: ColumnInfo) -> str:
    """For what arrives as text, because its type depends on its values."""

    def all_are(test: str) -> bool:
        return not staging.execute(f"SELECT 1 FROM {relation} WHERE NOT ({test}) LIMIT 1")

    kind = staged_kind(column)
    if kind is Kind.DECIMAL:
        return _typed_number(staging, relation, value, column)
    if kind in LENGTHS:  # In some engines, a TIME can also be a length of time.
        is_of_day = column.type_name.startswith("time") and all_are(
            f"regexp_matches({value}, '^([01][0-9]|2[0-3]):')"
        )
        return f"CAST({value} AS {'TIME' if is_of_day else 'INTERVAL'})"
    if kind in TEMPORAL:
        is_fine = kind is Kind.TIMESTAMP and not all_are(f"strlen({value}) <= {_TO_MICROSECONDS}")
        for type_name in [*["TIMESTAMP_NS"] * is_fine, TYPE_NAMES[kind]]:
            if all_are(f"{value} IS NULL OR TRY_CAST({value} AS {type_name}) IS NOT NULL"):
                return f"CAST({value} AS {type_name})"
    return value


def _typed_number(staging: Staging, relation: str, value: str, column: ColumnInfo) -> str:
    """A type that holds every value, else text."""
    point = f"strpos({value} || '.', '.')"
    is_odd, whole, scale, is_bigint = staging.one(
        f"""SELECT count(*) FILTER (NOT regexp_full_match({value}, '-?[0-9]+([.][0-9]*)?')),
            coalesce(max({point} - 1 - starts_with({value}, '-')::INT), 1),
            coalesce(max(greatest(strlen({value}) - {point}, 0)), 0),
            count({value}) = count(TRY_CAST({value} AS BIGINT))
        FROM {relation}"""
    )
    if not is_odd and not scale and is_bigint:
        return f"CAST({value} AS BIGINT)"
    # Room to spare, so that an export's types seldom change from day to day.
    whole = max(whole, _QUICK_DIGITS - scale)
    if is_odd or whole + scale > MAX_DIGITS:
        return value
    return f"CAST({value} AS DECIMAL({whole + scale}, {scale}))"


def whole_number(name: str) -> ColumnInfo:
    """For a count or a mark that travels beside the columns."""
    return ColumnInfo(name, Kind.INTEGER, "bigint")
