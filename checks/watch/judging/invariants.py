"""Judging one day of a series by what has always held for it."""

import numpy as np

from checks.threshold.arrays import Flags
from checks.watch.reading.arrival import FEWEST_DAYS
from checks.watch.reading.totals import Floats
from checks.watch.series.measures import MEASURES, Invariant
from checks.watch.series.series import Series, median, quantile

# The least that breaks an invariant. A smaller share does where very many earlier rows kept it.
_FEWEST_ROWS, _LEAST_SHARE = 3, 0.01
_ROWS_OF_EVIDENCE, _KEYS_OF_EVIDENCE = 600, 100
# A table that never has more rows a day holds totals, of which one is enough to break these.
_ROWS_OF_TOTALS, _NEVER_IN_TOTALS = 60, ("nulls", "repeats", "zero", "negative")
# A chance of less than e to the power of minus these is no chance.
_ABSENT, _ALIKE = 9, 12
_FEWEST_IN_A_SEGMENT = 20
# A run of broken days up to the judged one is one break, if it is no longer than this.
_LONGEST_RUN = 7


def is_broken(series: Series, shown: Floats, miss: float) -> bool:
    """`shown` ends with the judged day, and is NaN on days that are not to be learned from."""
    invariant, day = MEASURES[series.subject.measure].invariant, len(shown) - 1
    if invariant is None or series.whole is None:
        return False
    share, whole, earlier = shown[day], series.whole[day], shown[:day][~np.isnan(shown[:day])]
    if invariant is Invariant.VARIES:
        return bool(series.scaled[day] > _ALIKE) and _was_never(earlier > 0, fewest_days=7)
    if invariant is Invariant.NOT_A_WHOLE_SEGMENT:
        is_telling = whole >= _FEWEST_IN_A_SEGMENT and miss > 0.8
        return bool(share == 1 and is_telling) and _was_never(earlier == 1, fewest_days=7)
    if invariant is Invariant.NOTHING_NEW:
        comes_in_runs = whole > 16 * _independent_rows(series.noise[day])
        least = max(_LEAST_SHARE, 0.3 / max(len(earlier), 1), _FEWEST_ROWS / whole)
        return not comes_in_runs and _has_appeared(share, earlier, least)
    least = _least_share(series.subject.measure, series.whole[: day + 1], earlier)
    noise = series.noise[: day + 1]
    return (
        (Invariant.NONE in invariant and _has_appeared(share, earlier, least))
        or (Invariant.ALL in invariant and _has_appeared(1 - share, 1 - earlier, least))
        or (Invariant.SOME in invariant and _has_vanished(shown, noise, miss))
        or (Invariant.NOT_ALL in invariant and _has_vanished(1 - shown, noise, miss))
    )


def _independent_rows(noise: float) -> float:
    """As many independent rows would have this noise."""
    return 1 / (2 * noise) ** 2


def _least_share(measure: str, wholes: Floats, earlier: Floats) -> float:
    """The least share of the last day's rows that counts as having appeared."""
    is_of_keys = measure == "repeats"
    evidence = _KEYS_OF_EVIDENCE if is_of_keys else _ROWS_OF_EVIDENCE
    least = min(_LEAST_SHARE, evidence / max(np.nansum(wholes[:-1]), 1))
    # So few days have had little chance to show an exception.
    if len(earlier) < FEWEST_DAYS and not is_of_keys:
        least = 0.15 / max(len(earlier), 1)
    is_a_total = np.nanmax(wholes[:-1]) <= _ROWS_OF_TOTALS and not earlier.any()
    is_telling = is_a_total and measure in _NEVER_IN_TOTALS
    return float(max(least, (1 if is_telling else _FEWEST_ROWS) / wholes[-1]))


def _has_appeared(share: float, earlier: Floats, least: float) -> bool:
    return bool(share >= least * (1 - 1e-6)) and _was_never(earlier > 0)


def _has_vanished(shown: Floats, noise: Floats, miss: float) -> bool:
    independent_rows, is_known = _independent_rows(noise[-1]), ~np.isnan(shown[:-1])
    # A day of far fewer rows may have lacked a kind of row by chance.
    is_as_large = is_known & (noise[:-1] < 1.5 * noise[-1])
    earlier = shown[:-1][is_as_large if is_as_large.sum() >= FEWEST_DAYS else is_known]
    # What was fading out anyway has not vanished.
    expected = 1.5 * np.sin(min(abs(miss) + 1.2 * noise[-1], np.pi / 2)) ** 2
    can_vanish = expected * independent_rows > _ABSENT / 2
    if shown[-1] > 0 or not (can_vanish and _was_never(earlier == 0)):
        return False
    usual = float(np.sqrt(quantile(earlier[earlier > 0], 0.1) * median(earlier[earlier > 0])))
    return bool(-np.log1p(-min(usual, 0.9)) * independent_rows > _ABSENT)


def may_be_broken(shown: Floats) -> Flags:
    """By series: a quick test that spares most of them `is_broken`."""
    earlier, today = shown[:, :-1], shown[:, -1]
    pairs = [(each > 0, each < 1, each == 0, each == 1) for each in (earlier, today)]
    found = [
        now & (before.sum(axis=1) <= 1 + _LONGEST_RUN) for before, now in zip(*pairs, strict=True)
    ]
    return np.asarray(np.any(found, axis=0))


def _was_never(was_so: Flags, fewest_days: int = 1) -> bool:
    """One earlier day is forgiven among enough, as it may have been broken too."""
    kept = np.flatnonzero(np.logical_not(was_so))
    if len(kept) < fewest_days:
        return False
    run = len(was_so) - 1 - kept[-1]
    exceptions = len(was_so) - len(kept) - run
    return bool(run <= min(_LONGEST_RUN, len(kept) // 5) and exceptions <= (len(kept) >= 7))
