"""Scores over time. Each run adds to small sums by day, so no trend reads any results."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.db.models import Q, QuerySet

from checks.base.grouping import grouped
from checks.judge.results import Status, score
from checks.judge.scores import Score, scores
from checks.templates.base import DIMENSIONS
from monitor.models import MonitoredObject, ObjectDay, ProjectDay, Result, Rule
from projects.store import bulk

TREND_DAYS = 90

# By dimension: [rules passed, rules judged].
Counts = dict[str, list[int]]

_SCORE_TERM = re.compile(r"\bscore\s*(<=|>=|<|>|=)\s*(\d{1,3}(?:\.\d{1,9})?)%?", re.I | re.A)
_LOOKUPS = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte", "=": "exact"}


@dataclass(frozen=True)
class Grid:
    """An object's latest scores. A cell is None where no rule has its column and dimension."""

    overall: Score
    dimensions: dict[str, Score]
    # Each column's own score, and its cells in the order of the dimensions.
    columns: dict[str, tuple[Score, list[Score | None]]]

    def as_json(self) -> dict[str, Any]:
        def by_dimension(cells: Iterable[Score | None]) -> dict[str, Any]:
            pairs = zip(self.dimensions, cells, strict=True)
            return {"dimensions": {name: cell.as_json() for name, cell in pairs if cell}}

        columns = {
            name: own.as_json() | by_dimension(cells) for name, (own, cells) in self.columns.items()
        }
        whole = self.overall.as_json() | by_dimension(self.dimensions.values())
        return whole | {"columns": columns}


def add(rows: Sequence[tuple[MonitoredObject, Result]], today: date) -> None:
    """Call it last in the transaction that stores a project's rows, with their rules locked."""
    if not rows:
        return
    objects = {monitored.pk: monitored for monitored, _row in rows}
    _note_latest(objects.values())
    by_day = grouped(rows, lambda each: (each[0].pk, each[1].at.date() if each[1].at else today))
    stored = ObjectDay.objects.filter(object__in=objects, day__in={day for _pk, day in by_day})
    known = {(own.object_id, own.day): own for own in stored}
    days = []
    for (pk, day), some in by_day.items():
        own = known.get((pk, day)) or ObjectDay(day=day)
        own.object = objects[pk]
        for _monitored, row in some:
            time, key = f"{row.at:%H:%M}" if row.at else "", str(row.rule_id)
            if key not in own.rules or own.rules[key][0] <= time:
                own.rules[key] = [time, row.dimension, row.status]
        days.append(own)
    _count_again(days)


def leave_out(rules: Iterable[Rule], *, of_all_days: bool) -> None:
    """Take deleted rules out of every day's score, or suspended ones out of their last day's."""
    by_object, changed = grouped(rules, lambda rule: rule.object), []
    _note_latest(by_object)
    for monitored, some in by_object.items():
        keys = {str(rule.pk) for rule in some}
        for own in monitored.days.select_for_update().order_by("-day"):
            if found := keys & own.rules.keys():
                own.rules = {key: each for key, each in own.rules.items() if key not in found}
                changed.append(own)
                keys -= set() if of_all_days else found
    by_project = grouped(changed, lambda own: own.object.project_id)
    for project_id in sorted(by_project):
        _count_again(by_project[project_id])


def count_latest(rules: Sequence[Rule], today: date) -> None:
    """For rules that are resumed."""
    latest = Result.objects.filter(pk__in=[rule.latest_id for rule in rules if rule.latest_id])
    objects = {rule.pk: rule.object for rule in rules}
    add([(objects[row.rule_id or 0], row) for row in latest], today)


def trend(
    days: QuerySet[ObjectDay] | QuerySet[ProjectDay], today: date, length: int = TREND_DAYS
) -> list[dict[str, Any]]:
    """The `length` days up to the last one with a score, oldest first, less those with none."""
    # An object's zone can be a day ahead.
    past = days.filter(day__lte=today + timedelta(1)).order_by("-day")
    found = [(day, counts) for day, counts in past.values_list("day", "counts")[:length] if counts]
    return [
        {
            "date": day,
            "score": _percent(counts.values()),
            "dimensions": {name: _percent([counts[name]]) for name in in_order(counts)},
        }
        for day, counts in reversed(found)
        if (found[0][0] - day).days < length
    ]


def score_lines(objects: Iterable[MonitoredObject], today: date) -> dict[int, list[float]]:
    """Each object's daily scores of the last weeks, oldest first, in one query."""
    span = (today - timedelta(TREND_DAYS), today + timedelta(1))
    days = ObjectDay.objects.filter(object__in=[each.pk for each in objects], day__range=span)
    lines: dict[int, list[float]] = {}
    for key, counts in days.order_by("day").values_list("object", "counts"):
        if counts:
            lines.setdefault(key, []).append(_percent(counts.values()))
    return lines


def grid(monitored: MonitoredObject) -> Grid | None:
    """From each rule's latest result; None until there is one."""
    if not (rows := list(_latest(monitored).only("status", "dimension", "columns"))):
        return None
    whole = scores(rows)
    dimensions = {name: whole.dimensions[name] for name in in_order(whole.dimensions)}
    cells = [scores([row for row in rows if row.dimension == name]).columns for name in dimensions]
    worst_first = sorted(whole.columns.items(), key=lambda each: (each[1].percent or 0, each[0]))
    columns = {name: (own, [each.get(name) for each in cells]) for name, own in worst_first}
    return Grid(whole.overall, dimensions, columns)


def in_order(dimensions: Iterable[str]) -> list[str]:
    """The usual ones first, then users' own."""
    present = set(dimensions)
    return [*(name for name in DIMENSIONS if name in present), *sorted(present - set(DIMENSIONS))]


def split_search(search: str) -> tuple[str, Q]:
    """A search such as `orders score<90`, as its other words and a test of published scores."""
    found = Q()
    for sign, number in _SCORE_TERM.findall(search):
        found &= Q(definition__after_run__publish=True, **{f"score__{_LOOKUPS[sign]}": number})
    return _SCORE_TERM.sub(" ", search), found


def _latest(monitored: MonitoredObject) -> QuerySet[Result]:
    return Result.objects.filter(pk__in=monitored.rules.filter(suspended=False).values("latest"))


def _note_latest(objects: Iterable[MonitoredObject]) -> None:
    ordered = sorted(objects, key=lambda each: each.pk)
    judged = Rule.objects.filter(object__in=ordered, suspended=False, latest__isnull=False)
    found = grouped(judged.values_list("object", "latest__status"), operator.itemgetter(0))
    for each in ordered:
        each.score = score(status for _pk, status in found.get(each.pk, ()))
    bulk.save(ordered, only=["score"])


def _count_again(days: Sequence[ObjectDay]) -> None:
    """Store the days of a project's objects, and pass what has changed on to the project's."""
    changed = []
    for own in days:
        before, own.counts = own.counts, {}
        for _time, dimension, status in own.rules.values():
            if status != Status.LEARNING:
                passed, judged = own.counts.get(dimension, (0, 0))
                own.counts[dimension] = [passed + (status == Status.PASS), judged + 1]
        if own.counts != before and "one_time" not in own.object.definition:
            changed.append((own, before))
    bulk.save(days)
    if not changed:
        return
    project_id, dates = days[0].object.project_id, sorted({own.day for own, _before in changed})
    missing = [ProjectDay(project_id=project_id, day=day) for day in dates]
    ProjectDay.objects.bulk_create(missing, ignore_conflicts=True)
    locked = ProjectDay.objects.select_for_update().filter(project=project_id, day__in=dates)
    totals = {total.day: total for total in locked.order_by("day")}
    for own, before in changed:
        rest = _combined(totals[own.day].counts, before, operator.sub)
        totals[own.day].counts = _combined(rest, own.counts, operator.add)
    bulk.save(list(totals.values()), only=["counts"])


def _combined(first: Counts, second: Counts, combine: Callable[[int, int], int]) -> Counts:
    pairs = {
        name: list(map(combine, first.get(name, (0, 0)), second.get(name, (0, 0))))
        for name in first | second
    }
    return {name: pair for name, pair in pairs.items() if pair[1]}


def _percent(pairs: Iterable[list[int]]) -> float:
    passed, judged = map(sum, zip(*pairs, strict=True))
    return float(100 * passed / judged)
