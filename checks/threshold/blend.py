"""Simple forecasters, blended by how well each has done lately. It takes one series or many."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from checks.threshold.arrays import (
    Flags,
    Floats,
    fading_mean,
    fading_sum,
    lagged,
    lagged_median,
    last_in_slot,
    latest,
    middle,
)

# How long the blend remembers a forecaster's misses, in periods and in cycles.
_MEMORY, _MEMORY_OF_SLOT = 0.86, 0.8
# The share of the last miss that is expected again.
_CARRY = 0.15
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
    has_guess = ~np.isnan(guesses)
    # One that has no guess is charged the miss of the others' mean.
    with np.errstate(invalid="ignore"):
        mean = np.nansum(guesses, axis=0) / has_guess.sum(axis=0, dtype=guesses.dtype)
    np.copyto(guesses, mean, where=~has_guess)
    # The root keeps one wild value from deciding the weights. A gap is no miss for any of them.
    misses = np.sqrt(np.fmax(np.abs(guesses - values), 0))
    loss = fading_sum(misses, _MEMORY)
    if len(seasons) > 1:  # Some forecasters do better at night, and others in the rush hour.
        loss += 1.5 * fading_sum(misses, _MEMORY_OF_SLOT, every=seasons[0])
    loss += 0.15 * loss.mean(axis=0) + 1e-35
    weights = loss.min(axis=0) / loss
    for _ in range(3):
        weights *= weights
    weights *= has_guess
    weights /= weights.sum(axis=0) + 1e-30
    expected = (weights * guesses).sum(axis=0)
    doubt = (weights * np.abs(guesses - expected)).sum(axis=0)
    return expected + _CARRY * np.nan_to_num(lagged(values - expected, [1])[0]), doubt


def _guesses(values: Floats, seasons: tuple[int, ...]) -> Floats:
    """A row for each forecaster, NaN where it has nothing to go by."""
    # What is usual for each period's place in a cycle, going by few cycles and by many.
    profiles = [last_in_slot(values, season) for season in seasons[:1]]
    profiles += [lagged_median(values, lags) for lags in _like_periods(seasons)]
    usual = np.array([np.zeros_like(values), *profiles])
    away = values - usual
    first, second, third = _last_three(away, np.isnan(values))
    lately = np.array([middle(first, second, third), fading_mean(away, 0.7), first])
    flat = np.concatenate([lately[:, 0], fading_mean(values, 0.95)[None]])
    # Each profile as it is, and moved to where the latest values have been.
    found = [flat, usual[1:], *(usual[1:] + lately[:2, 1:]), usual[1:] + first[1:] / 2]
    if len(seasons) > 1:
        day, week = seasons
        last = lagged(values, [1])
        # The last hour says much about the next, and nothing once it is some hours old.
        found.append(usual[1:] + first[1:])
        flat[:, np.isnan(lagged(values, [1, 2])).all(axis=0) & ~np.isnan(usual[1])] = np.nan
        # The last value, moved as this part of the day usually moves.
        for lags in (range(day, 15 * day, day), _like_days(day, week)):
            found.append(last + lagged_median(values - last[0], lags))
    return np.concatenate(found)


def _last_three(rows: Floats, is_gap: Flags) -> list[Floats]:
    """The three latest values of each row before each period, stepping over gaps."""
    before = latest(~is_gap)
    cells = np.maximum(before, 0) + np.arange(len(before))[:, None] * before.shape[1]
    found = [np.where(before < 0, np.nan, rows.reshape(len(rows), -1).take(cells, axis=1))]
    for _ in range(2):
        found.append(found[-1].reshape(len(rows), -1).take(cells, axis=1))
    return found


def _like_periods(seasons: tuple[int, ...]) -> list[Sequence[int]]:
    """Sets of distances at which a period is likely to have had the value that this one will."""
    found: list[Sequence[int]] = [
        range(n, n * cycles + 1, n) for n in seasons[:1] for cycles in (3, 8)
    ]
    if len(seasons) > 1:
        day, week = seasons
        found += [[week, 2 * week, 3 * week], _like_days(day, week)]
        found += [[day * n + beside for n in range(1, 8) for beside in (-1, 0, 1)]]
    return found


def _like_days(day: int, week: int) -> list[int]:
    """Yesterday, and the days around this one in earlier weeks."""
    return [day, week - day, week, week + day, 2 * week]
