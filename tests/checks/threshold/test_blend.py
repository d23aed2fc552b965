"""The forecaster that dynamic thresholds and watch share."""

import subprocess
import sys

import numpy as np
import pytest

from checks.threshold.blend import blend

WEEK = np.array([5, 5.2, 5.1, 5, 4.7, 2, 1.8])


@pytest.fixture
def many():
    random = np.random.default_rng(1)
    values = np.tile(WEEK, 9) * random.random((250, 1)) + random.normal(0, 0.05, (250, 63))
    return np.where(random.random(values.shape) < 0.05, np.nan, values)


def test_it_follows_each_series_week(many):
    misses = np.abs(blend(many).expected - many)[:, 28:]
    assert np.nanmedian(misses) < 0.05


def test_many_series_get_what_each_gets_alone(many):
    together = blend(many).expected
    for row in (0, 120, 249):
        assert blend(many[row]).expected == pytest.approx(together[row], abs=1e-3, nan_ok=True)


def test_no_later_period_bears_on_a_forecast(many):
    changed = np.where(np.arange(63) < 40, many, 99)
    assert np.array_equal(blend(changed).expected[:, :41], blend(many).expected[:, :41], True)


@pytest.mark.filterwarnings("error")
def test_it_says_nothing_before_the_first_value_and_keeps_large_ones_exact():
    values = np.array([[np.nan] * 5, [np.nan, 1e12 + 1, np.nan, 1e12 + 1, np.nan]])
    expected = [[np.nan] * 5, [np.nan] * 2 + [1e12 + 1] * 3]
    assert np.array_equal(blend(values).expected, expected, equal_nan=True)


def test_importing_it_loads_no_slow_library():
    slow = "{'scipy', 'statsmodels', 'pandas', 'holidays'}"
    code = f"import sys, checks.threshold; sys.exit(bool({slow} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
