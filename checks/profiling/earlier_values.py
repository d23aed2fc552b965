"""How a list or a range would have done in each period, had it been made from earlier rows only.

Made from the whole table, it holds every value of the periods that it is tested on.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from statistics import median

from checks.base.errors import CheckError, SourceError
from checks.measure.concurrency import Batch
from checks.measure.execute import start_measuring
from checks.measure.metrics import Aggregate, Planned, Reading, Share
from checks.measure.scan import Request, Scan
from checks.profiling.candidates import Candidate, bounds
from checks.profiling.trial import Trial
from checks.sql.build import Sql
from checks.tables.chronology import chronology
from checks.tables.rows import Rows

# Fewer rows share a value by chance.
_ROWS_OF_A_LOAD = 5
# A value with this share of a table's rows fills whole periods by chance.
_SHARE_OF_A_USUAL_VALUE = 0.9


@dataclass(frozen=True)
class Surprises:
    # For each period with rows before it: how many of its own those would not have allowed for.
    # Of a range, only whether there are any.
    rows: dict[datetime, int]
    # Whether the values go with the time, as batch names do, so that no list of them can last.
    go_with_time: bool = False


def surprises(trial: Trial, candidates: Sequence[Candidate]) -> list[Surprises | None]:
    """None for a candidate that was not made from the table's values. It takes one pass."""
    if not trial.periods:
        return [None] * len(candidates)
    rows = trial.rows_at(trial.periods[0])
    requests = [list(map(Request, _metrics(each, rows))) for each in candidates]
    past = _past(trial, rows)
    periods = [*past, *(trial.rows_at(start).timed for start in trial.periods)]
    if wanted := [request for own in requests for request in own]:
        start_measuring(Scan(rows.table, rows.fixed, periods), wanted, Batch())(lambda count: None)
    for request in wanted:
        if isinstance(request.error, SourceError):
            raise request.error
    starts = [*[datetime.min] * len(past), *trial.periods]
    return [
        _judged(each, starts, own) if own else None
        for each, own in zip(candidates, requests, strict=True)
    ]


def _metrics(candidate: Candidate, rows: Rows) -> list[Planned]:
    keys = candidate.keys
    if "allowed" in keys:
        column = rows[keys["column"]]
        return [Share(column.is_one_of([value]), column=column) for value in keys["allowed"]]
    if "max" in keys:
        return [Aggregate("min", [rows[keys["column"]]]), Aggregate("max", [rows[keys["column"]]])]
    return []


def _past(trial: Trial, first: Rows) -> list[Sql]:
    """A condition for all that came before the trial's periods, where that can be read."""
    with suppress(CheckError):
        return [] if trial.is_costly else [chronology(first).is_earlier]
    return []


def _judged(candidate: Candidate, starts: list[datetime], requests: list[Request]) -> Surprises:
    if any(request.error for request in requests):
        return Surprises({})
    readings = dict(zip(starts, zip(*(r.readings for r in requests), strict=True), strict=True))
    return _of_list(readings) if "allowed" in candidate.keys else _of_range(readings)


def _of_list(readings: dict[datetime, tuple[Reading, ...]]) -> Surprises:
    """Each period has a reading for each listed value."""
    seen, new, values_held, is_replaced = Counter[int](), {}, [], False
    for start, of_values in readings.items():
        held = +Counter({n: int(each.value or 0) for n, each in enumerate(of_values)})
        if seen:
            new[start] = sum(rows for n, rows in held.items() if n not in seen)
        if seen and held.total() >= _ROWS_OF_A_LOAD:
            is_replaced |= 2 * new[start] > held.total()
            values_held.append(len(held))
        seen += held
    has_a_usual_value = max(seen.values(), default=0) >= _SHARE_OF_A_USUAL_VALUE * seen.total()
    has_one_at_a_time = bool(values_held) and median(values_held) == 1 and not has_a_usual_value
    return Surprises(new, is_replaced or has_one_at_a_time)


def _of_range(readings: dict[datetime, tuple[Reading, ...]]) -> Surprises:
    """Each period has its minimum and its maximum."""
    seen: list[float] = []
    outside = {}
    for start, ends in readings.items():
        own = [float(each.value) for each in ends if each.value is not None]
        if seen and (allowed := bounds(min(seen), max(seen))):
            outside[start] = int(any(not allowed[0] <= value <= allowed[1] for value in own))
        seen += own
    return Surprises(outside)
