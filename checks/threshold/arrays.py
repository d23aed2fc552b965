"""Arithmetic that looks only backwards in time, which is the last axis. NaN is a missing value."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


def lagged(values: Floats, lags: Sequence[int]) -> Floats:
    """Row k holds the values delayed by `lags[k]`, with NaN before the start."""
    rows = np.full((len(lags), *values.shape), np.nan, dtype=values.dtype)
    for row, lag in zip(rows, lags, strict=True):
        row[..., lag:] = values[..., :-lag]
    return rows


def latest(is_present: Flags) -> NDArray[np.intp]:
    """For each cell, the position of the last one before it that is present, or -1."""
    positions = np.where(is_present, np.arange(is_present.shape[-1]), -1)
    found = np.full(is_present.shape, -1)
    np.maximum.accumulate(positions[..., :-1], axis=-1, out=found[..., 1:])
    return found


def windows(values: Floats, length: int, before_start: float = np.nan) -> Floats:
    """For each period of one series, a row of the values in those before it."""
    return sliding_window_view(np.concatenate([np.full(length, before_start), values[:-1]]), length)


def last_in_slot(values: Floats, season: int) -> Floats:
    """The latest value a whole number of seasons before each period."""
    found = lagged(values, [season])[0]
    for start in range(season, values.shape[-1], season):
        cycle = found[..., start : start + season]
        np.copyto(
            cycle, found[..., start - season :][..., : cycle.shape[-1]], where=np.isnan(cycle)
        )
    return np.asarray(found)


def lagged_median(values: Floats, lags: Sequence[int]) -> Floats:
    """The median of the values at these distances. Many times faster than numpy's `nanmedian`."""
    rows = lagged(values, lags)
    if len(rows) == 1:
        return np.asarray(rows[0])
    if len(rows) == 3:
        return middle(*rows)
    count = (rows == rows).sum(axis=0, dtype=np.int8).ravel()
    ordered = np.sort(rows.reshape(len(rows), -1).T).ravel()
    starts = np.arange(0, len(ordered), len(rows))
    found = ordered[starts + np.maximum(count - 1, 0) // 2] + ordered[starts + count // 2]
    return np.asarray(found.reshape(values.shape) / 2)


def middle(first: Floats, second: Floats, third: Floats) -> Floats:
    """The median of three, which is the mean of two where one is missing."""
    least, most = np.fmin(np.fmin(first, second), third), np.fmax(np.fmax(first, second), third)
    found = np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), third))
    return np.where(np.isnan(found), (least + most) / 2, found)


def fading_sum(values: Floats | Flags, keep: float, every: int = 1) -> Floats:
    """Of the values before each period, `every` apart, each counting `keep` times the next.

    It is a running sum of ever larger weights, which 1,300 periods at 0.6 take to a float's limit.
    """
    *rows, periods = values.shape
    cycles = -(-periods // every)
    growth = keep ** -(np.arange(cycles * every) // every)
    sums = np.zeros((*rows, cycles * every))
    np.multiply(values[..., :-every], growth[every:periods], out=sums[..., every:periods])
    by_cycle = sums.reshape(*rows, cycles, every)
    np.cumsum(by_cycle, axis=-2, out=by_cycle)
    return np.asarray(sums[..., :periods] / growth[:periods], np.result_type(values, np.float32))


def fading_mean(
    values: Floats, keep: float, *, every: int = 1, prior: Floats | float = 0, weight: float = 0
) -> Floats:
    """The prior counts as much as `weight` values."""
    is_missing = np.isnan(values)
    total = fading_sum(np.where(is_missing, 0, values), keep, every) + weight * prior
    with np.errstate(invalid="ignore"):
        return np.asarray(total / (fading_sum(~is_missing, keep, every) + weight))
