"""A figure by day, on a scale where its noise is even."""

import math
from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from checks.watch.reading.totals import Floats

# The least change of a share that is worth telling, as an angle: 50% to 58%, or 0% to 0.6%.
LEAST_ANGLE = 0.08


class Subject(NamedTuple):
    """What a series is about."""

    # A key of `MEASURES`.
    measure: str
    column: str | None = None
    # The value, bound or other column that the measure speaks of.
    value: str | None = None
    # A column and one of its values.
    segment: tuple[str, str] | None = None


class Scale(Enum):
    PLAIN = "plain"
    LOGARITHM = "logarithm"
    ANGLE = "angle"

    def to(self, shown: Any) -> Any:
        if self is Scale.PLAIN:
            return shown
        return np.log(shown) if self is Scale.LOGARITHM else angle(shown)

    def back(self, scaled: Any) -> Any:
        if self is Scale.PLAIN:
            return scaled
        if self is Scale.LOGARITHM:
            return np.exp(np.minimum(scaled, 80))
        return np.sin(np.clip(scaled, 0, np.pi / 2)) ** 2


class Series(NamedTuple):
    subject: Subject
    scale: Scale
    # The figure in the user's terms. NaN on a day that has none.
    shown: Floats
    # On the scale. That of a segment is less that of the other rows.
    scaled: Floats
    # The standard deviation of `scaled` that chance alone would give.
    noise: Floats
    # The least change of `scaled` that is worth telling.
    least: float
    # If it is a share: of how many rows or values.
    whole: Floats | None = None
    counts_values: bool = False


def shares(
    subjects: Sequence[Subject], parts: Floats, whole: Floats, clumping: float = 1
) -> list[Series]:
    """A series for each row of the parts. `clumping` widens the noise of independent rows."""
    parts = parts.reshape(len(subjects), len(whole))
    # Anscombe's correction, without which a count of 0 would seem further out than it is.
    scaled = angle((parts + 0.375) / (whole + 0.75))
    noise = clumping / 2 / np.sqrt(whole)
    return [
        Series(subject, Scale.ANGLE, shown, each, noise, LEAST_ANGLE, whole)
        for subject, shown, each in zip(subjects, parts / whole, scaled, strict=True)
    ]


def angle(share: Any) -> Floats:
    """On this scale a share of n rows has a noise of 1 / 2√n, whatever its size."""
    return np.asarray(np.arcsin(np.sqrt(np.minimum(np.maximum(share, 0), 1))))


def at_least(counts: Floats, fewest: float = 1) -> Floats:
    """NaN where there are fewer."""
    return np.where(counts >= fewest, counts, np.nan)


def mean(values: Floats) -> Floats:
    """Along the last axis, leaving out NaN."""
    is_known = values == values
    return np.asarray(np.where(is_known, values, 0).sum(axis=-1) / is_known.sum(axis=-1))


def median(values: Floats) -> Floats:
    return quantile(values, 0.5)


def quantile(values: Floats, share: float) -> Floats:
    """Along the last axis, leaving out NaN. Many times faster than numpy's `nanquantile`."""
    if values.ndim == 1:
        known = np.sort(values[values == values]).tolist() or [np.nan]
        at = (len(known) - 1) * share
        return np.asarray((known[int(at)] + known[math.ceil(at)]) / 2)
    rows = np.sort(values).reshape(-1, values.shape[-1])
    place = np.maximum((rows == rows).sum(axis=1) - 1, 0) * share
    each = np.arange(len(rows))
    found = (rows[each, place.astype(int)] + rows[each, np.ceil(place).astype(int)]) / 2
    return np.asarray(found.reshape(values.shape[:-1]))
