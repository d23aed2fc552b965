"""Between two servers of one kind: keys and rows' hashes travel, then the rows that differ."""

from collections.abc import Sequence

from checks.base.columns import ColumnInfo, Kind
from checks.base.language import _
from checks.compare.pairs import Pair, Plan
from checks.compare.sides import Sides, equal
from checks.engines.staging.database import Loaded, Staging
from checks.engines.transfer import BulkTransfer
from checks.measure.metrics import Trace
from checks.sql import build
from checks.transfer.loading import Shipment, label_of, load, numbered

# Beyond this share of the rows, reading them all is as quick as picking them out.
_MOST_PICKED = 0.5
_PICKED_KINDS = {Kind.DECIMAL, Kind.TEXT, Kind.UUID, Kind.DATE}


def can_use_digests(plan: Plan, transfers: Sequence[BulkTransfer]) -> bool:
    """Where types differ, so would every hash. In two encodings, two texts may hash alike."""
    return (
        transfers[0].engine.kind == transfers[1].engine.kind
        and transfers[0].digest_type is not None
        and transfers[0].digest_encoding() == transfers[1].digest_encoding()
        and bool(plan.values)
        and all(
            side.engine.dialect.has_text(side.info) for pair in plan.values for side in pair.sides
        )
        and all(len(pair.kinds) == 1 and pair.is_printed_alike for pair in plan.values)
    )


def suspects(
    plan: Plan,
    transfers: Sequence[BulkTransfer],
    staging: Staging,
    trace: Trace,
    *,
    every_column: bool,
) -> tuple[int, list[Loaded]] | None:
    """The object's number of rows, and each side's rows of at least the keys that may differ.

    There are no sides if all match. None if the rows cannot be picked out, so all must be read.
    """
    own, other = load(staging, [_digests(plan, side, transfers[side]) for side in (0, 1)], trace)
    sides = Sides(plan.keys, own, other)
    odd, total = _odd_keys(sides), own.count()
    odd_keys = sides.count(odd)
    if not odd_keys:
        return total, []
    pickers = list(filter(_can_pick, plan.keys))
    if not pickers or odd_keys > min(transfers[0].max_listed, max(100, _MOST_PICKED * total)):
        return None
    # One key column picks the rows. It may bring some that match, on both sides alike.
    picks = {pair: _picks(sides, pair, odd) for pair in pickers}
    pair = min(picks, key=lambda each: sum(picks[each][1]))
    picked_by, expected = picks[pair]
    if expected[0] > max(1000, _MOST_PICKED * total):
        return None
    (listed,) = staging.one(f"SELECT list(CAST(meant AS VARCHAR)) FROM {picked_by}")
    values = [each for each in listed if each is not None]
    columns = [plan.own_columns(every=every_column), plan.other_columns]
    shipments = []
    for transfer, rows, key, carried in zip(
        transfers, (plan.own, plan.other), pair.sides, columns, strict=True
    ):
        is_picked = build.any_of(
            transfer.among(key, values) if values else None,
            key.is_null() if None in listed else None,
        )
        shipments.append(Shipment.of(transfer, rows, carried, is_picked))
    picked = load(staging, shipments, trace)
    if [rows.count() for rows in picked] != expected:  # A table changed between the two passes.
        return None
    return total, picked


def _digests(plan: Plan, side: int, transfer: BulkTransfer) -> Shipment:
    rows, keys = (plan.own, plan.other)[side], [pair.sides[side] for pair in plan.keys]
    digest = transfer.digest([pair.sides[side] for pair in plan.values])
    query = rows.select(*numbered([*map(transfer.outgoing, keys), digest]))
    infos = [*(key.info for key in keys), ColumnInfo("", transfer.digest_type or Kind.TEXT, "")]
    return Shipment(
        transfer, query, infos, rows.zone, _("the hashes of {rows}").format(rows=label_of(rows))
    )


def _odd_keys(sides: Sides) -> str:
    """A table of the keys that may differ, with each side's number of rows."""
    digest, names = sides.own.columns[-1].sql, ", ".join(sides.key_names)
    own, other = (
        sides.keys(side, sides.single(side), f"{digest} AS digest", "1 AS n") for side in "oa"
    )
    parts = [[f"{side}.{name}" for name in sides.key_names] for side in "oa"]
    either = map("coalesce({}, {}) AS {}".format, *parts, sides.key_names)
    query = f"""SELECT {", ".join(either)}, coalesce(o.n, 0) AS own, coalesce(a.n, 0) AS other
        FROM {sides.joined(own, other, equal(*parts), "FULL")}
        WHERE (o.digest = a.digest) IS NOT TRUE"""
    if sides.repeated:
        own, other = (
            sides.keys(side, sides.with_keys(side, sides.repeated), f"{int(side == 'o')} AS n")
            for side in "oa"
        )
        query += f""" UNION ALL SELECT {names}, sum(n), sum(1 - n)
            FROM ({own} UNION ALL {other}) GROUP BY {names}"""
    return sides.staging.keep(query)


def _can_pick(pair: Pair) -> bool:
    """Whether a value's text, as staging writes it, finds the same rows on both sides."""
    is_plain = pair.own.info.kind is pair.other.info.kind and pair.kinds <= _PICKED_KINDS
    is_padded_alike = not pair.is_padded or pair.own.info.type_name == pair.other.info.type_name
    return is_plain and is_padded_alike and not pair.cast


def _picks(sides: Sides, pair: Pair, odd: str) -> tuple[str, list[int]]:
    """The column's values in the odd keys, and how many rows of each side hold one of them."""
    name = sides.key_names[sides.key_starts[pair]]
    if len(sides.key_names) == 1:
        expected = sides.numbers(f"SELECT sum(own), sum(other) FROM {odd}")
        return f"(SELECT {name} AS meant FROM {odd})", expected
    values = sides.staging.keep(f"SELECT DISTINCT {name} AS meant FROM {odd}")
    picked = f"SEMI JOIN {values} ON {name} IS NOT DISTINCT FROM meant"
    return values, [sides.count(f"{sides.keys(side)} {picked}") for side in "oa"]
