"""Judging one day of many series at once, by their distance from the forecast."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from checks.threshold.arrays import Flags, latest
from checks.threshold.blend import blend
from checks.watch.reading.totals import Floats
from checks.watch.series.measures import MEASURES
from checks.watch.series.series import Scale, Series, mean, median

# Real tails are long and lopsided. The second worst earlier day on the same side is taken to be
# at most this many deviations out, and so is the worst, unless it is far worse.
_TAIL, _FAR_WORSE = 2.0, 1.4
# Of a column's series of one measure, today's worst must beat the second worst day by so much.
_SIBLINGS = 1.5
# What moves from day to day by much more than chance has longer tails.
_RESTLESS = 0.12
# The measures' limits hold for a full history, and grow as it gets shorter.
_FEW_DAYS, _USUAL_DAYS = 5, 59


@dataclass(frozen=True)
class Distances:
    """For each series."""

    # Above 1 is an alarm.
    scores: Floats
    # By day, the figure less its forecast, and how far from the forecast an alarm begins.
    misses: Floats
    room: Floats


def distances(
    series: Sequence[Series], scaled: Floats, noise: Floats, *, is_daily: bool, persists: bool
) -> Distances:
    """The last day is judged. An earlier one that is not to be learned from is NaN in `scaled`.

    With `persists` each day holds the rows of the one before, as when a table is read whole.
    """
    measures = [MEASURES[each.subject.measure] for each in series]
    least, side, limit, steadiest = np.array(
        [(s.least, m.side, m.limit, m.steadiest) for s, m in zip(series, measures, strict=True)]
    ).T[..., None]
    if persists:  # Mostly the same rows are counted each day, so chance moves them less.
        noise = noise / 2
    # Days with few rows are noisier, though not all the noise is chance.
    thin = np.sqrt(np.fmax(1, 0.3 + 0.7 * (noise / median(noise[:, :-1])[:, None]) ** 2))
    misses = _misses(scaled, noise, thin, least, (7,) if is_daily else (), persists)
    is_a_share = np.array([each.scale is Scale.ANGLE for each in series])
    deviation = _deviations(misses / thin, noise / thin, scaled, steadiest, is_a_share) * thin
    far = np.abs(misses) / deviation
    far[~((np.abs(misses) >= least) & (misses * side >= 0))] = 0
    days = np.maximum(np.isfinite(scaled[:, :-1]).sum(axis=1, keepdims=True), 1)
    restlessness = np.clip(deviation[:, -1:] / noise[:, -1:], 1, 10) ** _RESTLESS
    limit = limit * restlessness * (1 + _FEW_DAYS / days) / (1 + _FEW_DAYS / _USUAL_DAYS)
    limit = np.maximum(limit, _SIBLINGS * _second_worst_of_siblings(series, far))
    scores = np.nan_to_num(far[:, -1] / limit[:, 0], posinf=0)
    return Distances(scores, misses, np.maximum(limit * deviation, least))


def _misses(
    scaled: Floats,
    noise: Floats,
    thin: Floats,
    least: Floats,
    seasons: tuple[int, ...],
    persists: bool,
) -> Floats:
    """From a constant level, unless the forecaster has done better for that series."""
    past = scaled.copy()
    past[:, -1] = np.nan
    if persists:
        before = latest(np.isfinite(past))
        level = np.where(before < 0, np.nan, np.take_along_axis(past, before, axis=1))
    else:
        level = median(past)[:, None]
    misses = scaled - level
    away = np.nan_to_num(np.abs(misses) / thin)
    second, worst = np.sort(away[:, :-1].repeat(2, axis=1) if past.shape[1] < 3 else away[:, :-1])[
        :, -2:
    ].T
    # A series that is near its level today, and has no pattern beyond chance, needs no forecast.
    has_pattern = (median(away[:, :-1]) > 0.9 * median(noise)) & (worst > least[:, 0] / 2)
    wanted = has_pattern | (away[:, -1] > np.maximum(second, 0.7 * least[:, 0]))
    if past.shape[1] <= 8 or not wanted.any():
        return misses
    # The worst day may have been broken, and is not forecast from.
    past[(away == worst[:, None]) & (worst > 1.5 * second)[:, None]] = np.nan
    forecast = scaled[wanted] - blend(past[wanted], seasons).expected
    forecast[:, :7] = np.nan
    sizes = (np.abs([misses[wanted] + 0 * forecast, forecast]) / thin[wanted])[..., :-1]
    of_level, of_forecast = mean(np.minimum(sizes, 4 * mean(sizes[0])[:, None]))
    is_better: Flags = 1.05 * of_forecast < of_level
    misses[np.flatnonzero(wanted)[is_better]] = forecast[is_better]
    return misses


def _deviations(
    misses: Floats, noise: Floats, scaled: Floats, steadiest: Floats, is_a_share: Flags
) -> Floats:
    """By day, the standard deviation on the side of its miss, going by the other earlier days."""
    ordered = np.sort(np.nan_to_num(np.pad(misses[:, :-1], ((0, 0), (0, 3)))))
    tails = []
    for sign, ends in ((1, ordered[:, -3:]), (-1, -ordered[:, 2::-1])):
        third, second, worst = ends.T[..., None]
        tail = np.where(sign * misses >= second, third, second)
        tail[:, -1:] = np.minimum(worst, _FAR_WORSE * second)
        tails.append(tail / _TAIL)
    spread = 1.48 * np.nan_to_num(median(np.abs(misses[:, :-1])))[:, None]
    observed = np.maximum(spread, np.where(misses > 0, *tails))
    third_worst = np.maximum(ordered[:, -3], -ordered[:, 2])[:, None]
    steadiness = np.clip(third_worst / noise / 1.2, steadiest, 1)
    # A share that is mostly none or all has had no chance to show how steady it is.
    is_at_an_end = np.abs(np.abs(median(scaled[:, :-1]) - np.pi / 4) - np.pi / 4) < 1.5 * median(
        noise
    )
    is_unproven = (is_at_an_end & is_a_share) | (np.isfinite(misses).sum(axis=1) < 14)
    return np.asarray(np.maximum(observed, noise * np.where(is_unproven[:, None], 1, steadiness)))


def _second_worst_of_siblings(series: Sequence[Series], far: Floats) -> Floats:
    """0 for a series that is alone in its column and measure."""
    groups: dict[tuple[str, str | None], int] = {}
    group = np.array([groups.setdefault(each.subject[:2], len(groups)) for each in series])
    order, sizes = np.argsort(group, kind="stable"), np.bincount(group)
    worst = np.maximum.reduceat(np.nan_to_num(far[order, :-1]), sizes.cumsum() - sizes)
    second = np.sort(np.pad(worst, ((0, 0), (0, 1))))[:, -2]
    return np.asarray((second * (sizes > 1))[group, None])
