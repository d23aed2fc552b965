"""Searching, filtering and sorting lists. Objects and rules take the same query in the API."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from django.db.models import Case, Count, Exists, F, Max, Min, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django.utils.functional import lazy
from django.utils.translation import gettext_lazy
from django_filters import rest_framework as filters

from checks.judge.results import Status
from checks.templates import TEMPLATES, template_classes
from monitor.models import MonitoredObject, Result, Rule, Run, TaskInstance
from monitor.models.rules import STATUSES
from monitor.scores.scoring import split_search
from projects.templatetags.ui import status_label
from projects.web.languages import translated

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

FAILING = [status.value for status in Status if status.fails]
_BLOCKS_SHOWN_FOR = timedelta(days=7)

_RULE_STATES = {
    "failing": Q(suspended=False, status__in=FAILING),
    **{value: Q(suspended=False, status=value) for value, _label in STATUSES},
    "not_run": Q(suspended=False, status=""),
    "suspended": Q(suspended=True),
}
_TRIGGERS = {
    "task": Q(task__isnull=False),
    "schedule": Q(schedule__isnull=False),
    "manual": Q(task=None, schedule=None),
}
_OBJECT_STATES = {
    "failing": Q(failing__gt=0) | ~Q(problem=""),
    "passing": Q(failing=0, judged__gt=0, problem=""),
    "no_rules": Q(rule_count=0),
}
_RUN_STATES = {
    **{value: Q(verdict=value) for value, _label in STATUSES},
    **{state: Q(state=state) for state in ("queued", "running")},
}
_SEVERITY = Case(
    *(When(suspended=False, status=status.value, then=rank) for rank, status in enumerate(Status)),
    default=len(Status),
)


def _choice_label(key: str, label: "StrOrPromise") -> str:
    return translated(str(label)) or status_label(key)


class _OneOf(filters.ChoiceFilter):  # type: ignore[misc]
    """Each choice stands for a condition."""

    def __init__(
        self,
        conditions: dict[str, Q],
        label: "StrOrPromise",
        empty_label: "StrOrPromise",
        **labels: "StrOrPromise",
    ) -> None:
        self._conditions = conditions
        choices = [(key, lazy(_choice_label, str)(key, labels.get(key, ""))) for key in conditions]
        super().__init__(choices=choices, label=label, empty_label=empty_label)

    def filter(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        return rows.filter(self._conditions[value]) if value else rows


class _Sorted(filters.ChoiceFilter):  # type: ignore[misc]
    """A key, or -key for the reverse. The first is the default, and ties keep one order."""

    def __init__(self, **keys: Any) -> None:
        self._keys = keys
        super().__init__(choices=[(sign + key, sign + key) for key in keys for sign in ("", "-")])

    def filter(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        key = self._keys[value.removeprefix("-") or next(iter(self._keys))]
        rows = rows.order_by(key, "id")
        return rows.reverse() if value.startswith("-") else rows


class RuleFilter(filters.FilterSet):  # type: ignore[misc]
    q = filters.CharFilter(method="search", max_length=200)
    status = _OneOf(
        _RULE_STATES,
        gettext_lazy("Status"),
        gettext_lazy("Any status"),
        suspended=gettext_lazy("Suspended"),
    )
    template = _OneOf(
        {key: Q(definition__template=key) for key in TEMPLATES},
        gettext_lazy("Template"),
        gettext_lazy("Any template"),
        **{key: each.label for key, each in template_classes().items()},
    )
    strength = _OneOf(
        {key: Q(definition__strength=key) for key in ("strong", "weak")},
        gettext_lazy("Strength"),
        gettext_lazy("Any strength"),
        strong=gettext_lazy("Strong"),
        weak=gettext_lazy("Weak"),
    )
    trigger = _OneOf(
        _TRIGGERS,
        gettext_lazy("Trigger"),
        gettext_lazy("Any trigger"),
        task=gettext_lazy("With a task"),
        schedule=gettext_lazy("On a schedule"),
        manual=gettext_lazy("By hand only"),
    )
    sort = _Sorted(id="id", name="name", object="object__name", status=_SEVERITY)

    class Meta:
        model = Rule
        fields = ["object", "name", "suspended"]

    def search(self, rows: QuerySet[Rule], name: str, text: str) -> QuerySet[Rule]:
        for word in text.split():
            rows = rows.filter(Q(name__icontains=word) | Q(object__name__icontains=word))
        return rows


def with_counts(objects: QuerySet[MonitoredObject]) -> QuerySet[MonitoredObject]:
    """Adds how many rules each has, how many of them have a verdict, and how many fail."""

    def count(condition: Q) -> Coalesce:
        rules = Rule.objects.filter(condition, object=OuterRef("pk")).order_by().values("object")
        return Coalesce(Subquery(rules.annotate(count=Count("pk")).values("count")), 0)

    return objects.annotate(
        rule_count=count(Q()),
        judged=count(Q(suspended=False, status__in=[*FAILING, Status.PASS.value])),
        failing=count(_RULE_STATES["failing"]),
    )


class ObjectFilter(filters.FilterSet):  # type: ignore[misc]
    """For objects that come from `with_counts`."""

    q = filters.CharFilter(method="search", max_length=200)
    status = _OneOf(
        _OBJECT_STATES,
        gettext_lazy("Status"),
        gettext_lazy("Any status"),
        passing=gettext_lazy("Passing"),
        no_rules=gettext_lazy("No rules"),
    )
    sort = _Sorted(name="name", source="source", rules="rule_count", status="-failing")

    class Meta:
        model = MonitoredObject
        fields = ["name", "source"]

    def search(self, rows: QuerySet[Any], name: str, text: str) -> QuerySet[Any]:
        words, by_score = split_search(text)
        for word in words.split():
            rows = rows.filter(name__icontains=word)
        return rows.filter(by_score)


def with_periods(runs: QuerySet[Run]) -> QuerySet[Run]:
    """Adds the first and the last period that each has measured, for its `date_label`."""
    results = Result.objects.filter(run=OuterRef("pk")).order_by().values("run")
    return runs.annotate(
        first_period=Subquery(results.annotate(first=Min("period")).values("first")),
        last_period=Subquery(results.annotate(last=Max("period")).values("last")),
    )


def still_blocked(instances: QuerySet[TaskInstance], now: datetime) -> QuerySet[TaskInstance]:
    """Recent blocks that no later attempt for the same date has followed. The waived come last."""
    later = TaskInstance.objects.filter(
        task=OuterRef("task"), date=OuterRef("date"), pk__gt=OuterRef("pk")
    )
    blocked = instances.filter(
        status=TaskInstance.Status.BLOCKED, created_at__gt=now - _BLOCKS_SHOWN_FOR
    )
    return blocked.exclude(Exists(later)).order_by(F("waived_at").desc(nulls_first=True), "-id")


class RunFilter(filters.FilterSet):  # type: ignore[misc]
    status = _OneOf(_RUN_STATES, gettext_lazy("Status"), gettext_lazy("Any status"))
