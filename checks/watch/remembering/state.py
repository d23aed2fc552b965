"""What a server keeps for a table from one run to the next."""

import json
import zlib
from dataclasses import dataclass, field
from datetime import date
from typing import Self

import numpy as np
from pydantic import BaseModel

from checks.watch.reading.shape import Shape
from checks.watch.reading.totals import Figure, Grid, Totals

# Raise it when totals come to mean something else. They are then measured again.
_TOTALS_VERSION = 1


class Reported(BaseModel):
    """A finding of an earlier day."""

    id: str
    signal: str
    # Its own and the others with the same cause. Empty for a finding about all the rows.
    columns: list[str]
    is_invariant: bool
    # For how many days up to the run's own the table had no rows.
    gap: int = 0


class Notes(BaseModel):
    # The user's settings that the choices were made under.
    settings: str = ""
    # A column's name or a partition's path. None where the table is watched whole.
    time_column: str | None = None
    delay_days: int = 0
    # By run, for how many days up to its own the table had no rows.
    gaps: dict[date, int] = {}
    shape: Shape | None = None
    # The key and the segments that the totals were measured with.
    measured_as: str = ""
    # Columns' types: those last measured, those last seen, and those that are taken to be right.
    types: dict[str, str] = {}
    seen_types: dict[str, str] = {}
    accepted_types: dict[str, str] = {}
    # Each day's rows: those last seen, and those that are taken to be right.
    seen_counts: dict[date, int] = {}
    counts: dict[date, int] = {}
    # By run, the largest share by which an earlier day's rows had changed.
    changes: dict[date, float] = {}
    reported: dict[date, list[Reported]] = {}
    # The day that was judged when all its earlier ones were read.
    first_day: date = date.min
    # Days that had no run, or no rows then, and the later day whose run judged them.
    caught_up: dict[date, date] = {}
    # The columns that rows get later, each with the first day that was read while it was new.
    unfinished: dict[str, date] = {}
    # For the last runs in a row that found late rows: how many days late they were.
    settling: list[int] = []
    # By run, the rows whose time was NULL.
    undated: dict[date, int] = {}

    @property
    def is_settling(self) -> bool:
        """Whether rows come late as a matter of course."""
        return len(self.settling) >= 3

    def forget_before(self, first: date) -> None:
        for name in ("gaps", "changes", "reported", "undated", "caught_up"):
            setattr(self, name, {d: each for d, each in getattr(self, name).items() if d >= first})


@dataclass
class State:
    notes: Notes = field(default_factory=Notes)
    totals: Totals = field(default_factory=Totals)

    def as_bytes(self) -> bytes:
        """A line of JSON and then the cells, compressed."""
        grids = self.totals.grids
        head = {
            "version": _TOTALS_VERSION,
            "notes": self.notes.model_dump(mode="json"),
            "days": [day.toordinal() for day in self.totals.days],
            "grids": [[figure, grid.labels] for figure, grid in grids.items()],
        }
        cells = b"".join(grid.cells.astype("<f4").tobytes() for grid in grids.values())
        return zlib.compress(json.dumps(head).encode() + b"\n" + cells, 3)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        line, _newline, rest = zlib.decompress(content).partition(b"\n")
        head = json.loads(line)
        state = cls(Notes.model_validate(head["notes"]))
        if head["version"] == _TOTALS_VERSION and head["days"]:
            state.totals.days = list(map(date.fromordinal, head["days"]))
            cells = np.frombuffer(rest, "<f4").astype(float).reshape(-1, len(head["days"]))
            for figure, labels in head["grids"]:
                state.totals.grids[Figure(*figure)] = Grid(labels, cells[: len(labels)])
                cells = cells[len(labels) :]
        return state
