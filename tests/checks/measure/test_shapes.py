"""Whatever the statistics say, and so whatever shape is chosen, the values are Python's."""

import random
import re
from datetime import date, timedelta

import pytest

from checks.engines.statistics import Spread, Statistics
from checks.tables.session import Session
from tests.support.rules import duplicates, metric, nulls, outliers

DAY = date(2026, 3, 31)
# Values on both sides of zero, of a bitmap word's edge, and of a type's range.
POOLS = {
    "a": ("bigint", [0, 1, -1, 63, 64, -64, -65, 127, 2**63 - 1, -(2**63) + 1]),
    "b": ("int", list(range(60, 70))),
    "d": ("date", [date(1999, 12, 31) + timedelta(days=n) for n in (-64, 0, 1, 2, 64, 65, 9000)]),
    "s": ("text", ["", "a", "A", "a ", "é", "ab", "b|c"]),
    "x": ("double", ["0.0", "1.5", "-2.25"]),
}
TESTS = {
    "allowed": (["a", "é"], lambda value: value not in ("a", "é")),
    "allowed_regex": ("^a", lambda value: not re.search("^a", value)),
}


def random_table(draw):
    """Rows of two days, and now and then a day or a column that is empty."""
    pools = {
        name: [None] * draw.choice([0, 1, 3]) + draw.sample(values, draw.randint(1, len(values)))
        for name, (_, values) in POOLS.items()
    } | {draw.choice([*POOLS]): [None] for _ in range(draw.random() < 0.3)}
    return [
        {"dt": day, **{name: draw.choice(pool) for name, pool in pools.items()}}
        for day in (DAY, DAY - timedelta(days=1))
        for _ in range(draw.choice([0, 1, 30, 90, 90, 90]))
    ]


def random_rule(draw):
    """A rule, and the function that gives its value, rows and NULL rows."""
    key = draw.sample([*POOLS], draw.choice([1, 1, 2, 2, 3]))
    ignore, (test, (setting, breaks)) = draw.random() < 0.5, draw.choice([*TESTS.items()])

    def keys(rows):
        return [tuple(row[name] for name in key) for row in rows]

    def unfilled(rows):
        return sum(None in each for each in keys(rows))

    def surplus(rows):
        judged = [each for each in keys(rows) if not (ignore and None in each)]
        return len(judged) - len(set(judged)), len(judged), unfilled(rows)

    def distinct(rows):
        values = [row[key[0]] for row in rows]
        return len(set(values) - {None}), len(rows), values.count(None)

    def invalid(rows):
        values = [row["s"] for row in rows]
        judged = [value for value in values if not (ignore and value is None)]
        return sum(v is None or breaks(v) for v in judged), len(judged), values.count(None)

    rule, reference = draw.choice(
        [
            *[(duplicates(*key, ignore_nulls=ignore), surplus)] * 3,
            (metric("count_distinct", key[0]), distinct),
            (nulls(*key), lambda rows: (unfilled(rows), len(rows), unfilled(rows))),
            (outliers("s", **{test: setting}, ignore_nulls=ignore), invalid),
        ]
    )
    if draw.random() < 0.8:
        return rule, reference
    return rule | {"filter": "b > 62"}, lambda rows: reference(
        [r for r in rows if (r["b"] or 0) > 62]
    )


WITH_BITMAPS = ("postgresql", "duckdb", "trino", "clickhouse")


def random_statistics(draw, has_bitmaps):
    """Unrelated to the table, as stale statistics may be."""
    spreads = {}
    for name, (kind, values) in POOLS.items():
        has_ends = has_bitmaps and kind in ("bigint", "int", "date") and draw.random() < 0.7
        ends = [draw.choice(values)] * 2 if has_ends else []
        spreads[name] = Spread(draw.choice([3, 10**6, 10**6]), *ends)
    return Statistics(draw.choice([None, 50, 10**7, 10**7]), spreads, draw.random() < 0.3)


def test_no_shape_changes_a_value(warehouse, monkeypatch):
    sent = []
    for seed in range(25 if warehouse.patience_seconds == 1 else 1):
        draw = random.Random(seed)
        rows = random_table(draw)
        types = {"dt": "date"} | {name: kind for name, (kind, _) in POOLS.items()}
        warehouse.create(types, [list(row.values()) for row in rows])
        rules, references = zip(*(random_rule(draw) for _ in range(14)), strict=True)
        statistics = random_statistics(draw, warehouse.kind in WITH_BITMAPS)
        with Session({"default": warehouse.source()}) as session:
            engine = session.engine("default")
            monkeypatch.setattr(
                engine.catalogue, "statistics", lambda *asked, told=statistics: told
            )
            # A shape that fails would be hidden by the simpler one that follows it.
            monkeypatch.setattr("checks.measure.execute.simplest", None)
            results = warehouse.run(
                *(rule | {"alarm": "change_avg_7d > 0"} for rule in rules),
                partition="dt=${yyyy-MM-dd}",
                date=str(DAY),
                session=session,
            )
        for rule, reference, result in zip(rules, references, results, strict=True):
            today = reference([row for row in rows if row["dt"] == DAY])
            assert (result.value, result.rows, result.null_rows) == today, (seed, rule)
            base, base_rows, _ = reference([row for row in rows if row["dt"] != DAY])
            if base and base_rows and today[1]:
                change = pytest.approx(100 * (today[0] - base) / base)
                assert result.measures["change_avg_7d"] == change, (seed, rule)
            sent += result.statements
    if warehouse.kind in ("postgresql", "duckdb"):
        for mark in ("BIT_COUNT", "COUNT(DISTINCT", '"t"."s" AS "s"'):
            assert any(mark in sql for sql in sent), mark


@pytest.mark.engines(*WITH_BITMAPS)
def test_keys_counted_as_bits_are_exact_either_side_of_the_first(warehouse, monkeypatch):
    days = [DAY + timedelta(days=n) for n in (-65, -64, -1, 0, 0, 63, 64)]
    warehouse.create({"d": "date", "n": "int"}, [[day, (day - DAY).days] for day in days])
    told = Statistics(10**7, {"d": Spread(10**6, DAY, DAY), "n": Spread(10**6, 0, 0)})
    with Session({"default": warehouse.source()}) as session:
        monkeypatch.setattr(session.engine("default").catalogue, "statistics", lambda *asked: told)
        monkeypatch.setattr("checks.measure.execute.simplest", None)
        rules = [{"template": "duplicates", "columns": key} for key in (["d", "n"], ["d"])]
        assert warehouse.values(*rules, session=session) == [1, 1]
