"""Simple forecasters, blended by how well each has done lately. It takes one series or many."""

from typing import NamedTuple

import numpy as np

from checks.threshold.arrays import (
    Flags,
    Floats,
    fading_mean,
    fading_sum,
    lagged,
    lagged_median,
    latest,
    middle,
)

# How long the blend remembers a forecaster's misses.
_MEMORY = 0.92
# The share of the last miss that is expected again.
_CARRY = 0.2
# So many cells are worked on at once, which keeps the arrays in the processor's cache.
_CELLS_AT_ONCE = 6_000


class Blend(NamedTuple):
    """Both have the shape of the values, and are NaN until after a series' first value."""

    expected: Floats
    # How far the forecasters are from the expected value, on average.
    doubt: Floats


def blend(values: Floats, seasons: tuple[int, ...] = (7,)) -> Blend:
    """Each period's forecast from the periods before it.

    `values` is one series, or an array of series by periods. They have NaN for gaps, and are on a
    scale of even noise. `seasons` holds the lengths of the cycles that they may follow.
    """
    rows = np.atleast_2d(values)
    found = np.empty((2, *rows.shape))
    size = max(_CELLS_AT_ONCE // rows.shape[1], 1)
    for start in range(0, len(rows), size):
        part = rows[start : start + size]
        # Single precision is twice as fast, and enough for distances from the first value.
        origin = np.take_along_axis(part, np.isnan(part).argmin(axis=1)[:, None], axis=1)
        expected, doubt = _blend((part - origin).astype(np.float32), seasons)
        found[:, start : start + size] = expected + origin, doubt
    return Blend(*found.reshape(2, *values.shape))


def _blend(values: Floats, seasons: tuple[int, ...]) -> tuple[Floats, Floats]:
    guesses = _guesses(values, seasons)
    # The root keeps one wild value from deciding the weights. A gap is no miss for any of them.
    misses = np.sqrt(np.fmax(np.abs(guesses - values), 0))
    loss = fading_sum(misses, _MEMORY)
    loss += 0.15 * loss.mean(axis=0) + 1e-9
    weights = loss.min(axis=0) / loss
    for _ in range(3):
        weights *= weights
    weights /= weights.sum(axis=0)
    expected = (weights * guesses).sum(axis=0)
    doubt = (weights * np.abs(guesses - expected)).sum(axis=0)
    return expected + _CARRY * np.nan_to_num(lagged(values - expected, [1])[0]), doubt


def _guesses(values: Floats, seasons: tuple[int, ...]) -> Floats:
    """A row for each forecaster. One that has nothing to go by takes the recent level."""
    level = fading_mean(values, 0.8)
    spans = [(season, cycles) for season in seasons[:1] for cycles in (1, 3, 8)]
    spans += [(season, 3) for season in seasons[1:]]
    # What is usual for each period's place in a cycle, going by few cycles and by many.
    profiles = [lagged_median(values, range(n, n * cycles + 1, n)) for n, cycles in spans]
    usual = np.array([np.zeros_like(values), *profiles])
    away = values - usual
    first, second, third = _last_three(away, np.isnan(values))
    found = [usual + first, usual + middle(first, second, third), usual + fading_mean(away, 0.8)]
    found += [usual[1:], (usual + first / 2)[1:]]
    # The last value, moved as this part of the cycle usually moves.
    last = lagged(values, [1])
    found += [last + lagged_median(values - last[0], lags) for lags in _like_periods(seasons)]
    guesses = np.concatenate(found)
    for fallback in (*profiles[-1:], level, first[0]):
        np.copyto(guesses, fallback, where=np.isnan(guesses))
    return guesses


def _last_three(rows: Floats, is_gap: Flags) -> list[Floats]:
    """The three latest values of each row before each period, stepping over gaps."""
    before = latest(~is_gap)
    cells = np.maximum(before, 0) + np.arange(len(before))[:, None] * before.shape[1]
    found = [np.where(before < 0, np.nan, rows.reshape(len(rows), -1).take(cells, axis=1))]
    for _ in range(2):
        found.append(found[-1].reshape(len(rows), -1).take(cells, axis=1))
    return found


def _like_periods(seasons: tuple[int, ...]) -> list[list[int]]:
    """Sets of distances at which a period is likely to have moved as this one will."""
    if len(seasons) < 2:
        return [[season * n for n in range(1, 9)] for season in seasons]
    day, week = seasons
    return [
        [day * n for n in range(1, 15)],
        [day, week - day, week, week + day, 2 * week],
        [day, week, 2 * week, 3 * week],
    ]
