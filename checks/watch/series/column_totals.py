"""One column's totals, and what follows from them."""

import re
from functools import cached_property

import numpy as np

from checks.watch.reading.totals import Floats, Totals
from checks.watch.reading.values import AN_IDENTIFIER, TRAIT_ROOM, Family, Precision
from checks.watch.series.series import (
    Series,
    Subject,
    angle,
    at_least,
    mean,
    median,
    quantile,
    shares,
)

# A mean of fewer numbers says little, unless a usual day has no more.
_FEWEST_FOR_A_MEAN = 8
_OF_THE_CALENDAR = re.compile(r"(?i)(^|_)(year|quarter|month|week|weekday|day|dow|date|id)$")


class ColumnTotals:
    """What it calls usual comes from the days before the last."""

    def __init__(self, totals: Totals, name: str, family: Family) -> None:
        self.name, self.family = name, family
        self.sample = totals.get("sample", name)
        self.filled = at_least(self.sample.row("filled"))
        self.distinct = at_least(self.sample.row("distinct"))
        self.values = totals.get("values", name)
        self.is_listed = bool(self.values.cells[:, :-1].any())
        classes = totals.get("classes", name)
        # By class and day.
        self.rows = classes.cells
        self.distinct_values = totals.get("distinct", name).rows(classes.labels)
        codes = np.array(classes.labels, dtype=int)
        # By class. A text's size is its length, and a number's traits are its `Precision`.
        self.sizes, self.traits = codes // TRAIT_ROOM, codes % TRAIT_ROOM

    @cached_property
    def usual_distinct(self) -> float:
        return float(median(self.distinct[:-1]))

    @cached_property
    def has_one_value_a_day(self) -> bool:
        """Such a column, as a month or a batch number, comes from the calendar or the load."""
        if median(self.filled[:-1]) < 3:  # The table may well hold a total for each day.
            return bool(_OF_THE_CALENDAR.search(self.name))
        alone = self.values.cells[:, :-1][:, self.distinct[:-1] == 1]
        changes = np.count_nonzero(alone.any(axis=1)) > 1
        return bool(changes and quantile(self.distinct[:-1], 0.9) == 1)

    @cached_property
    def clumping(self) -> float:
        """How much more its shares vary than if its rows were independent."""
        cells = self.values.cells if self.is_listed else self.by_size(self.rows)[1]
        is_known = self.filled[:-1] > 0
        cells, filled = cells[:, :-1][:, is_known], self.filled[:-1][is_known]
        if len(filled) < 8 or len(cells) < 2:
            return 1
        common = cells[np.argsort(-cells.sum(axis=1))[:5]]
        steps = np.diff(angle(common / filled)) ** 2 / (0.25 / filled[1:] + 0.25 / filled[:-1])
        # Without the largest, which may be into and out of a broken day.
        usual = np.sort(steps)[:, : -max(len(filled) // 15, 2)].mean(axis=1) / 0.7
        return max(1, float(np.sqrt(median(usual))))

    @property
    def comes_in_runs(self) -> bool:
        """Whether a few values, such as one user's age, can fill a day by chance."""
        return self.clumping > 3

    @property
    def is_identifier(self) -> bool:
        return bool(AN_IDENTIFIER.search(self.name))

    @property
    def has_telling_digits(self) -> bool:
        """Whether the share of its rows with a round number says anything."""
        return not (self.comes_in_runs or self.is_identifier)

    @cached_property
    def nonzero(self) -> Floats:
        count = (self.sizes != 0) @ self.rows
        return at_least(count, min(_FEWEST_FOR_A_MEAN, max(float(median(self.filled)) / 2, 1)))

    @cached_property
    def mean_log(self) -> Floats:
        return self.sample.row("logs") / self.nonzero

    @cached_property
    def log_spread(self) -> float:
        variance = self.sample.row("squared logs") / self.nonzero - self.mean_log**2
        return float(np.sqrt(mean(np.maximum(variance[:-1], 0))))

    def as_coarse_as(self, precision: Precision) -> Floats:
        """By class. Zero has no precision."""
        traits = np.where(self.traits == Precision.DEFAULT, Precision.WHOLE, self.traits)
        return np.asarray((traits <= precision) & (self.sizes != 0), dtype=float)

    def by_size(self, counts: Floats) -> tuple[Floats, Floats]:
        """The sizes in order, and the counts of each by day."""
        sizes = np.unique(self.sizes)
        return sizes, (sizes[:, None] == self.sizes) @ counts

    def subject(self, measure: str, value: object = None) -> Subject:
        return Subject(measure, self.name, None if value is None else str(value))

    def share(self, measure: str, part: Floats) -> list[Series]:
        return shares([self.subject(measure)], part, self.filled, self.clumping)
