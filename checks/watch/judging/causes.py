"""Folding the alarms of one cause into one, and ordering the causes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from checks.base.grouping import grouped
from checks.watch.judging.alarms import Alarm
from checks.watch.series.measures import MEASURES

_ORDER = {name: place for place, name in enumerate(MEASURES)}
# Where these alarm, rows are missing or doubled, which moves every column a little.
_OF_THE_ROWS = ("repeats", "hours", "rows")
# The measure of segments that can account for each measure of all rows.
_IN_SEGMENTS = {
    "nulls": ("segment nulls",),
    "lone nulls": ("segment nulls",),
    "zero": ("segment zero",),
    "negative": ("segment negative",),
    "coarse": ("segment coarse",),
    "coarse values": ("segment coarse",),
    "top": ("segment stuck", "segment size"),
}


@dataclass
class Cause:
    alarm: Alarm
    # Its column's alarms, and those that nearly are.
    related: Sequence[Alarm]
    segment: tuple[str, str] | None = None
    others: list[str] = field(default_factory=list)

    @property
    def signal(self) -> str:
        has_vanished = self.alarm.subject.measure == "share" and self.alarm.shown == 0
        return "vanished" if has_vanished else self.alarm.measure.signal

    @property
    def is_invariant(self) -> bool:
        return self.signal != "added" and any(each.is_invariant for each in self.related)

    @property
    def lacks_a_kind_of_row(self) -> bool:
        """Whether there were always two kinds of row, and one is gone, as a lost segment may be."""
        alarm = self.alarm
        is_at_an_end = alarm.shown in (0, 1) and not alarm.was_mostly(1 - alarm.shown)
        return is_at_an_end and self.signal in ("case", "format", "sign", "precision", "defaults")

    @property
    def strength(self) -> float:
        return max(each.score for each in self.related)


def causes(alarms: Sequence[Alarm]) -> list[Cause]:
    """The most telling first."""
    fewer_rows = any(each.subject.measure == "rows" and each.miss < 0 for each in alarms)
    found = [
        _of_column(related, fewer_rows)
        for related in grouped(alarms, _place).values()
        if any(each.holds for each in related)
    ]
    kept: list[Cause] = []
    for cause in sorted(found, key=_precedence):
        lead = next((each for each in kept if _explains(each, cause)), None)
        if lead is None:
            kept.append(cause)
        elif (column := cause.alarm.subject.column) and lead.signal not in _OF_THE_ROWS:
            lead.others.append(column)
    return kept


def _place(alarm: Alarm) -> tuple[str, str | None]:
    signal = alarm.measure.signal
    is_of_the_table = signal == "hours" or alarm.subject.column is None
    return (signal, None) if is_of_the_table else ("", alarm.subject.column)


def _of_column(related: list[Alarm], fewer_rows: bool) -> Cause:
    holding = [each for each in related if each.holds]
    most = max(each.score for each in holding)
    # A measure that barely alarms is a side effect of the one that is far out.
    leading = [each for each in holding if each.is_invariant or each.score > min(most / 3, 2)]
    lead = min(leading, key=lambda each: (_ORDER[each.subject.measure], -each.score))
    mixed = [each for each in related if each.subject.measure == "share"]
    is_only_a_mix = all(each.measure.moves_by_itself for each in leading) and lead.shown != 1
    is_rescaled = any(
        each.subject.measure in ("size", "size of values", "segment size") for each in leading
    )
    if mixed and is_only_a_mix and (not is_rescaled or max(m.score for m in mixed) > most / 2):
        # With rows missing it is the value that fell, and otherwise the one that rose.
        lead = max(mixed, key=lambda e: abs(e.miss) * (1.25 if (e.miss < 0) == fewer_rows else 1))
    if lead.subject.measure == "share":
        return Cause(lead, related, (str(lead.subject.column), str(lead.subject.value)))
    if lead.subject.segment:
        same = [each for each in holding if each.subject.measure == lead.subject.measure]
        lead = max(same, key=_weight)
    return Cause(lead, related, lead.subject.segment or _segment_behind(lead, related))


def _segment_behind(lead: Alarm, related: Sequence[Alarm]) -> tuple[str, str] | None:
    """The segment in which the figure moved the same way, and further than in all rows."""
    if lead.subject.measure == "top" and lead.shown > 0.9:
        return None
    measures = _IN_SEGMENTS.get(lead.subject.measure, ("segment size",))
    inside = [
        each
        for each in related
        if each.subject.measure in measures
        and (each.holds or each.score > 0.7)
        and (each.subject.measure != f"segment {lead.subject.measure}" or each.miss / lead.miss > 1)
    ]
    return max(inside, key=_weight).subject.segment if inside else None


def _weight(alarm: Alarm) -> float:
    """Of segments that overlap, the broken one is furthest from chance."""
    day = len(alarm.misses) - 1
    if alarm.subject.measure == "segment stuck":
        return 1e6 * float(alarm.series.scaled[day])
    return abs(alarm.miss) / float(alarm.series.noise[day])


def _precedence(cause: Cause) -> tuple[float, float]:
    measure = cause.alarm.measure
    if cause.signal == "repeats" and cause.alarm.subject.column is None:
        return 0, 0
    if cause.is_invariant and cause.signal == "vanished":  # Its rows take others' values along.
        return 2, -abs(cause.alarm.miss)
    if cause.is_invariant or not measure.moves_by_itself:
        return 1 if cause.is_invariant and not cause.lacks_a_kind_of_row else 2.5, -cause.strength
    if cause.signal == "hours":
        return 3, 0
    if cause.alarm.subject.measure == "share":
        return 4, -abs(cause.alarm.miss) * (1 + cause.is_invariant) * min(cause.strength, 2)
    return (5, 0) if cause.signal == "rows" else (4, -0.1 * min(cause.strength, 4))


def _explains(lead: Cause, other: Cause) -> bool:
    if lead.signal == "repeats" and lead.alarm.subject.column is None:
        is_doubling = other.signal == "rows" and other.alarm.miss > 0
        return is_doubling or other.signal in ("repeats", "stuck")
    if lead.signal == other.signal and lead.segment == other.segment:
        # As when a join fails, and all its columns are NULL in the same rows.
        return abs(lead.alarm.miss - other.alarm.miss) <= 0.1 * abs(lead.alarm.miss)
    is_a_side_effect = other.alarm.measure.moves_by_itself
    if other.signal == "rows":
        return lead.signal == "hours" or (
            lead.signal in ("vanished", "mix") and lead.alarm.miss < 0
        )
    if lead.signal in ("vanished", "mix", "hours", "rows"):
        return is_a_side_effect or other.lacks_a_kind_of_row or not other.is_invariant
    return is_a_side_effect and not other.is_invariant and other.strength < 2
