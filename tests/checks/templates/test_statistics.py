"""Medians, quantiles and standard deviations, against Python's exact ones."""

import math
import random
import statistics
from decimal import Decimal
from fractions import Fraction

import pytest

from checks.base.errors import InputError
from tests.support.rules import metric
from tests.support.warehouses import checks_of

SHARES = ["0", "0.07", "0.25", "0.5", "0.999999", "1"]


def between(values, share):
    place = Fraction(share) * (len(values) - 1)
    below, above = values[math.floor(place)], values[math.ceil(place)]
    return below + (above - below) * (place % 1)


@pytest.mark.core
def test_they_are_exact_with_ties_and_nulls_and_share_one_statement(warehouse):
    draw = random.Random(1)
    cents = [Decimal(draw.randrange(-30, 30) * 7) / 100 for _ in range(100)]
    warehouse.create({"x": "decimal(10,2)"}, [*cents, None, None])
    values = sorted(map(Fraction, cents))

    results = warehouse.run(
        *(metric("quantile", "x", quantile=share) for share in SHARES),
        *(metric("quantile", "x", quantile=share, interpolate=False) for share in SHARES),
        *(metric(name, "x") for name in ("median", "variance", "variance_pop", "stddev")),
    )

    *quantiles, median, variance, of_all, stddev = (each.value for each in results)
    assert quantiles[:6] == [between(values, share) for share in SHARES]
    assert quantiles[6:] == [values[max(math.ceil(Fraction(s) * 100) - 1, 0)] for s in SHARES]
    assert median == statistics.median(values)
    expected = statistics.variance(values), statistics.pvariance(values), statistics.stdev(values)
    assert (variance, of_all, stddev) == pytest.approx(expected, rel=1e-12)
    assert {each.rows for each in results} == {102}
    assert len({sql for each in results for sql in each.statements}) == 1


@pytest.mark.core
def test_large_numbers_lose_no_digits_and_a_limit_is_met_exactly(warehouse):
    big = 9 * 10**18
    rows = [[big + n, Decimal(n) / 10, 1e9 + n, (n - 2) * big] for n in (1, 2, 3)]
    warehouse.create({"n": "bigint", "d": "decimal(10,2)", "f": "double", "far": "bigint"}, rows)
    rules = [metric("median", "n"), *(metric("stddev", name) for name in ("n", "d", "f", "far"))]
    assert warehouse.values(*rules) == [big + 2, 1, Fraction(1, 10), 1, big]


@pytest.mark.engines("duckdb", "mysql", "clickhouse")
def test_unsigned_numbers_may_be_far_apart(warehouse):
    unsigned = {"duckdb": "ubigint", "mysql": "bigint unsigned", "clickhouse": "UInt64"}
    warehouse.create({"n": unsigned[warehouse.kind]}, [0, 9 * 10**18, 18 * 10**18])
    assert warehouse.values(metric("stddev", "n"), metric("median", "n")) == [9 * 10**18] * 2


@pytest.mark.engines("duckdb", "postgresql", "hive", "clickhouse", "trino")
def test_nan_is_the_highest_value(warehouse):
    warehouse.create({"x": "double"}, ["NaN", 1.0, 2.0])
    median, highest, stddev = warehouse.values(
        metric("median", "x"), metric("quantile", "x", quantile=1), metric("stddev", "x")
    )
    assert (median, math.isnan(highest), math.isnan(stddev)) == (2, True, True)


def test_text_is_ranked_as_numbers_or_refused(warehouse):
    rows = [["9", "1"], ["10", "2"], [" 1e2", "x"], [None, "4"]]
    warehouse.create({"good": "text", "bad": "text"}, rows)
    median, *refused = warehouse.values(
        metric("median", "good"), metric("median", "bad"), metric("stddev", "bad")
    )
    assert median == 10
    assert all("not numbers" in message for message in refused)


@pytest.mark.engines("sqlite")
def test_text_in_a_column_of_numbers_is_refused(warehouse):
    warehouse.create({"x": "bigint"}, [1, 2, 3, "x"])
    found = warehouse.values(metric("median", "x"), metric("stddev", "x"))
    assert all("not numbers" in message for message in found)


def test_too_few_values_are_no_data(warehouse):
    warehouse.create({"one": "bigint", "none": "bigint"}, [[5, None], [None, None]])
    results = warehouse.run(
        metric("stddev", "one"),
        metric("stddev_pop", "one"),
        metric("median", "none"),
        metric("median", "one", filter="one > 5"),
    )
    assert [each.status for each in results] == ["no_data", "pass", "no_data", "no_data"]
    assert results[0].message == "There are fewer than two values to measure."


def test_each_earlier_period_is_ranked_by_itself(warehouse):
    days = {"2026-01-29": [1, 2, 30], "2026-01-30": [3, 4, 50], "2026-01-31": [6, 7, 8, 9]}
    warehouse.create({"dt": "date", "x": "bigint"}, [[day, x] for day in days for x in days[day]])
    result = warehouse.one(
        metric("median", "x", "diff_avg_7d > 4"), partition="dt=${yyyy-MM-dd}", date="2026-01-31"
    )
    assert (result.status, result.measures) == ("alarm", {"diff_avg_7d": 4.5})


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        (metric("quantile", "x"), "Give the quantile"),
        (metric("quantile", "x", quantile=95), "less than or equal to 1"),
        (metric("quantile", "x", quantile="nan"), "finite"),
        (metric("median", "x", quantile=0.9), "median takes no quantile"),
        (metric("sum", "x", interpolate=False), "sum takes no interpolate"),
        (metric("sum", "x", "diff_1d > 5%"), "use 'change_1d'"),
    ],
)
def test_parameters_that_do_not_fit_are_refused(rule, problem):
    with pytest.raises(InputError, match=problem):
        checks_of(rule)
