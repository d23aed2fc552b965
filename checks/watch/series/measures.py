"""What watch follows from day to day, and how much of a change in each is an alarm."""

import math
from dataclasses import dataclass
from enum import Flag, auto


class Invariant(Flag):
    """What is expected to go on holding, if it held on earlier days."""

    # No row is so.
    NONE = auto()
    # Every row is so.
    ALL = auto()
    # No row brings something new. Few days say little about that, however many rows they have.
    NOTHING_NEW = auto()
    # Some rows are so.
    SOME = auto()
    # Some rows are not so.
    NOT_ALL = auto()
    # Not all the rows of a segment are so, unless most other rows are too.
    NOT_A_WHOLE_SEGMENT = auto()
    # The rows of a segment differ.
    VARIES = auto()
    ANY = NONE | ALL | SOME | NOT_ALL


@dataclass(frozen=True)
class Measure:
    # A key of `SIGNALS`.
    signal: str
    # In standard deviations. A measure that has many series for a table needs more.
    limit: float
    # 1 if only a rise matters, and -1 if only a fall does.
    side: int = 0
    invariant: Invariant | None = None
    # Whether a holiday or a busy customer moves it, as well as a broken pipeline.
    moves_by_itself: bool = False
    # A table can be steadier than chance by this factor, as when it has a row for each shop.
    steadiest: float = 0.4


# Of several alarms in one column, the one that comes first here best names the cause.
MEASURES = {
    "repeats": Measure("repeats", 4, 1, Invariant.NONE),
    "nulls": Measure("nulls", 6.5, 1, Invariant.NONE),
    "lone nulls": Measure("nulls", 6, 1),
    "segment nulls": Measure("nulls", 9, 1, Invariant.NOT_A_WHOLE_SEGMENT),
    "default": Measure("defaults", 6, 1, Invariant.NONE),
    "key": Measure("dropped", 8, 0, Invariant.SOME),
    "new type": Measure("retyped", 8, 1, Invariant.NONE),
    "new key": Measure("added", 8, 1, Invariant.NOTHING_NEW),
    "garbled": Measure("format", 6, 1, Invariant.NONE),
    "padded": Measure("format", 6, 1, Invariant.NONE),
    "zero": Measure("defaults", 6, 0, Invariant.NONE | Invariant.SOME),
    "segment zero": Measure("defaults", 9, 1),
    "top": Measure("stuck", 6, 1, moves_by_itself=True),
    "segment stuck": Measure("stuck", math.inf, 1, Invariant.VARIES),
    "negative": Measure("sign", 5, 0, Invariant.ANY),
    "segment negative": Measure("sign", 6.5),
    "lower": Measure("case", 6.5, 0, Invariant.ANY),
    "upper": Measure("case", 6.5, 0, Invariant.ANY),
    "size": Measure("scale", 7.5, moves_by_itself=True, steadiest=0.03),
    "size of values": Measure("scale", 3.8, moves_by_itself=True),
    "segment size": Measure("scale", 11, moves_by_itself=True),
    "coarse values": Measure("precision", 5.5, 0, Invariant.ANY),
    "coarse": Measure("precision", 7),
    "segment coarse": Measure("precision", 10, 0, Invariant.NOT_A_WHOLE_SEGMENT),
    "punctuation": Measure("format", 6.5, 0, Invariant.ANY),
    "digits": Measure("format", 6.5, 0, Invariant.ANY),
    "lookalikes": Measure("new_values", 5, 1, Invariant.NONE),
    "outside": Measure("distribution", 6.5, 1, Invariant.NOTHING_NEW),
    "new values": Measure("new_values", 7, 1, Invariant.NOTHING_NEW),
    "new length": Measure("format", 6.5, 1, Invariant.NOTHING_NEW),
    "repeated values": Measure("repeats", 6.5, 1, Invariant.NONE),
    "share": Measure("mix", 5.5, 0, Invariant.SOME, moves_by_itself=True),
    "longer": Measure("format", 6.5, 0, Invariant.SOME, moves_by_itself=True),
    "last minute": Measure("hours", 4.5, moves_by_itself=True),
    "first minute": Measure("hours", 6.5, moves_by_itself=True),
    "before hour": Measure("hours", 5, moves_by_itself=True),
    "rows": Measure("rows", 3.5, moves_by_itself=True),
    "above": Measure("distribution", 10, moves_by_itself=True),
    "rank": Measure("distribution", 9, moves_by_itself=True),
}
