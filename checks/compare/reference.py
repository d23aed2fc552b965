"""Rows with no partner in another source. Only each side's distinct keys travel."""

from collections.abc import Sequence
from contextlib import closing

from checks.base.columns import Kind
from checks.compare.pairs import Pair
from checks.compare.sides import Sides, equal
from checks.engines.staging.kinds import NUMBERS
from checks.engines.transfer import BulkTransfer
from checks.measure.antijoin import KEYS_LISTED, AntiJoin, Unmatched, incomparable
from checks.measure.metrics import Trace
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.cells import shown
from checks.tables.column import Column
from checks.tables.rows import Rows
from checks.transfer.loading import Shipment, label_of, load, numbered, open_staging, whole_number


def unmatched_across(join: AntiJoin, trace: Trace) -> Unmatched:
    rows, others, pairs = join.rows, join.others, [_pair(*each) for each in join.pairs]
    own_columns = [pair.own for pair in pairs]
    is_left_out = build.when(join.left_out, build.number(1), build.number(0))
    with (
        closing(rows.table.engine.bulk_transfer()) as own_transfer,
        closing(others.table.engine.bulk_transfer()) as other_transfer,
        open_staging(rows.session, len(pairs)) as staging,
    ):
        shipments = [
            _distinct(own_transfer, rows, own_columns, is_left_out),
            _distinct(other_transfer, others, [pair.other for pair in pairs], build.number(0)),
        ]
        own, other = load(staging, shipments, trace)
        sides = Sides(pairs, own, other)
        *keys, mark, weight = own.columns
        total, skipped = staging.one(
            f"SELECT sum({weight.sql}), sum({weight.sql} * {mark.sql}) FROM {own.relation}"
        )
        # A NULL has no partner, though a part of a key's form may be NULL.
        filled = [f"{held.sql} IS NOT NULL" for pair in pairs for held in sides.held(pair)]
        on = " AND ".join([equal(sides.own_key, sides.other_key), *filled])
        spelt = [f"min({key.sql if key.kind in NUMBERS else key.as_text})" for key in keys]
        found = staging.execute(
            f"""SELECT sum({weight.sql}) AS n, sum(n) OVER (), count(*) OVER (), {", ".join(spelt)}
            FROM {own.where(f"{mark.sql} = 0").relation} o
            ANTI JOIN {other.relation} a ON {on}
            GROUP BY {", ".join(sides.own_key)}
            ORDER BY n DESC, {", ".join(spelt)} LIMIT {KEYS_LISTED}"""
        )
    return Unmatched(
        rows=int(found[0][1]) if found else 0,
        keys=found[0][2] if found else 0,
        commonest=[(list(map(shown, row[3:], own_columns)), int(row[0])) for row in found],
        judged=int(total or 0) - int(skipped or 0),
        left_out=int(skipped or 0),
    )


def _pair(own: Column, other: Column) -> Pair:
    """As within one source, a date is equal to its text."""
    is_date_and_text = {own.info.kind, other.info.kind} == {Kind.DATE, Kind.TEXT}
    pair = Pair(own, other)
    if not (is_date_and_text or pair.is_comparable):
        raise incomparable(own, other)
    return pair


def _distinct(transfer: BulkTransfer, rows: Rows, keys: Sequence[Column], mark: Sql) -> Shipment:
    items = numbered([*map(transfer.outgoing, keys), mark])
    inner = build.subquery(rows.select(*items), "weir_keys")
    group = [build.column("weir_keys", item.alias) for item in items]
    query = build.select(numbered([*group, build.count()]), inner, None, group)
    infos = [*(key.info for key in keys), whole_number(""), whole_number("")]
    return Shipment(transfer, query, infos, rows.zone, label_of(rows))
