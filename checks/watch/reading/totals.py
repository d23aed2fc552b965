"""A table's totals by day: all that watch measures, and most of what a server keeps for it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Figure(NamedTuple):
    name: str
    column: str = ""
    # For a figure of segments: the column whose values they are.
    by: str = ""


class Grid(NamedTuple):
    """A row for each label, and a column for each day."""

    labels: list[str]
    cells: Floats

    def rows(self, labels: Sequence[str]) -> Floats:
        """Zeros for a label that it lacks."""
        if labels == self.labels:
            return self.cells
        places = {label: place for place, label in enumerate(self.labels)}
        padded = np.concatenate([self.cells, np.zeros((1, self.cells.shape[1]))])
        return padded[[places.get(label, -1) for label in labels]]

    def row(self, label: str) -> Floats:
        if label not in self.labels:
            return np.zeros(self.cells.shape[1])
        return np.asarray(self.cells[self.labels.index(label)])

    def commonest(self, most: int) -> "Grid":
        return self.where(np.argsort(-self.cells.sum(axis=1), kind="stable").argsort() < most)

    def where(self, kept: Iterable[bool]) -> "Grid":
        places = [place for place, is_kept in enumerate(kept) if is_kept]
        return Grid([self.labels[place] for place in places], self.cells[places])


@dataclass
class Totals:
    """Each day's figures depend on its own rows alone, so days can be measured apart."""

    days: list[date] = field(default_factory=list)
    grids: dict[Figure, Grid] = field(default_factory=dict)

    def get(self, name: str, column: str = "", by: str = "") -> Grid:
        return self.grids.get(Figure(name, column, by)) or Grid([], np.zeros((0, len(self.days))))

    @property
    def rows(self) -> Floats:
        return self.get("table").row("rows")

    def of_days(self, days: Sequence[date]) -> Self:
        """Zeros for a day that it lacks. Labels that are left with no count are dropped."""
        if days == self.days:
            return self
        known = {day: place for place, day in enumerate(self.days)}
        places = [known.get(day, -1) for day in days]
        grids = {}
        for figure, (labels, cells) in self.grids.items():
            picked = np.hstack([cells, np.zeros((len(labels), 1))])[:, places]
            grids[figure] = Grid(labels, picked).where(np.count_nonzero(picked, axis=1) > 0)
        return type(self)(list(days), grids)

    def of_figures(self, is_kept: Callable[[Figure], bool]) -> Self:
        return type(self)(self.days, {key: self.grids[key] for key in filter(is_kept, self.grids)})

    def without_keys(self) -> Self:
        table = self.get("table")
        kept = table.where(label not in ("keyed", "repeats") for label in table.labels)
        return type(self)(self.days, self.grids | {Figure("table"): kept})

    def updated(self, newer: Self) -> Self:
        """With the newer days added, in place of any that it has already."""
        if not self.days:
            return newer
        days = sorted({*self.days, *newer.days})
        places = {day: place for place, day in enumerate(days)}
        own, new = (np.array([places[day] for day in each.days], int) for each in (self, newer))
        grids = {}
        for figure in self.grids | newer.grids:
            labels = list(dict.fromkeys(self.get(*figure).labels + newer.get(*figure).labels))
            cells = np.zeros((len(labels), len(days)))
            cells[:, own] = self.get(*figure).rows(labels)
            cells[:, new] = newer.get(*figure).rows(labels)
            grids[figure] = Grid(labels, cells)
        return type(self)(days, grids)


def tabulate(
    labels: Sequence[str], places: Sequence[int], amounts: Floats, days: int
) -> list[Grid]:
    """Add up rows of amounts by label and day. There is a grid for each column of the amounts."""
    rows = {label: row for row, label in enumerate(sorted(set(labels)))}
    cell = np.array([rows[label] for label in labels], dtype=int) * days + np.array(places, int)
    return [
        Grid(list(rows), np.bincount(cell, each, len(rows) * days).reshape(-1, days).astype(float))
        for each in amounts.T
    ]
