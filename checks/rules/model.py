"""Rules and the objects they are on. The file, the API and the console all use this one model."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    Field,
    SerializeAsAny,
    field_validator,
    model_validator,
)
from sqlglot import exp

from checks.base.errors import CheckError
from checks.base.fields import (
    Labels,
    Model,
    Name,
    Names,
    Reason,
    SqlText,
    Text,
    ZoneName,
    invalid,
    parsed_by,
    refuse_unknown_keys,
)
from checks.base.language import _
from checks.judge import volatility
from checks.judge.alarms import Alarm, Sensitivity, parse_alarm
from checks.rules.actions import AfterRun, OneTime
from checks.rules.hours import parse_hours
from checks.rules.parameters import Parameters
from checks.rules.reasons import with_reason_apart
from checks.rules.scope import Scope
from checks.rules.tasks import MAX_RELEASE_MINUTES, TaskName
from checks.tables.rename import Rename
from checks.tables.rows import Rows
from checks.tables.selection import PartitionPath, Selection, Window
from checks.tables.session import Session
from checks.templates import template_class
from checks.templates.base import RowTemplate, Template
from checks.time.calendars import NO_CALENDAR, Calendar
from checks.time.partitions import parse_partition
from checks.time.patterns import has_time
from checks.time.periods import DAY, BusinessTime, Period
from checks.time.schedules import step_of
from checks.time.spans import RowCounts, Span
from checks.user_sql.naming import name_for
from checks.watch.settings import Memory


class Inherited(Model):
    """What an object sets for its rules, and a rule may set for itself."""

    partition: PartitionPath | None = None
    window: Window | None = None
    task: TaskName | None = None
    # For a strong rule: its task's gate waits for it no longer than this.
    release_after_minutes: Annotated[int, Field(ge=0, le=MAX_RELEASE_MINUTES)] | None = None
    schedule: Annotated[Name, parsed_by(step_of)] | None = None
    # For a run that failed for a temporary cause.
    retries: int = Field(default=2, ge=0, le=20)
    retry_seconds: int = Field(default=30, ge=1, le=3600)
    notify: Names = []
    recipients: Names = []
    alert_mode: Literal["single", "repeat"] = "single"
    repeat_minutes: int = Field(10, ge=1, le=720)
    alert_hours: Annotated[Name, parsed_by(parse_hours)] | None = None
    escalate_to: Annotated[Names, AfterValidator(lambda names: sorted(set(names)))] = []
    escalate_after_minutes: int = Field(30, ge=1, le=1440)
    owners: Names = []
    strength: Literal["strong", "weak"] | None = None
    allow_empty: bool = False
    parameters: Parameters = {}

    @model_validator(mode="after")
    def _has_one_trigger(self) -> Self:
        if self.task and self.schedule:
            raise invalid("schedule", _("A rule runs with a task or on a schedule, not both."))
        return self


class Rule(Inherited):
    """Written flat: the template's parameters stand beside the rule's own keys."""

    name: Name
    template: SerializeAsAny[Template]
    alarm: Annotated[Text, parsed_by(parse_alarm)] | None = None
    # A second alarm, whose result is weak.
    warn: Annotated[Text, parsed_by(parse_alarm)] | None = None
    sensitivity: Sensitivity = "medium"
    group_by: Annotated[Names, Field(max_length=10)] = []
    filter: SqlText | None = None
    description: Text | None = None
    # Why it was suggested, which can quote the table's values.
    reason: Reason | None = None
    labels: Labels = {}
    suspended: bool = False
    # These two default to what the template says.
    dimension: Annotated[Name, AfterValidator(str.lower)] | None = None
    about: Names = []

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        """Also gathers the template's parameters, which depend on its name."""
        if not isinstance(data, dict):
            return data
        if "template" not in data:
            refuse_unknown_keys({key: None for key in data if key.startswith("t")}, cls.keys())
        parameters = template_class(data.get("template")).keys()
        refuse_unknown_keys(data, [*cls.keys(), *parameters])
        own = with_reason_apart({key: data[key] for key in data if key not in parameters})
        return own | {"template": {key: data[key] for key in parameters if key in data}}

    @field_validator("template", mode="before")
    @classmethod
    def _build_template(cls, parameters: dict[str, Any]) -> Template:
        return template_class(parameters["template"]).model_validate(parameters)

    @model_validator(mode="after")
    def _alarm_fits_template(self) -> Self:
        kind = self.template.template
        if not (self.alarm_text or self.warn):
            raise invalid(
                "alarm", _("A {kind} rule needs an alarm, such as 'value < 0'.").format(kind=kind)
            )
        for key, alarm in self.alarms.items():
            if "percent" in alarm.measures and not self.template.counts_rows:
                problem = _("A {kind} rule has no percent. Use value or a change.")
                raise invalid(key, problem.format(kind=kind))
        if self.sensitivity != "medium" and not any(a.is_dynamic for a in self.alarms.values()):
            raise invalid("sensitivity", _("A sensitivity is for 'alarm: dynamic'."))
        if self.group_by and not self.template.can_be_grouped:
            problem = _("A {kind} rule cannot be judged by segment. Use a rule with a filter.")
            raise invalid("group_by", problem.format(kind=kind))
        return self

    @property
    def alarm_text(self) -> str:
        """Empty where `warn` stands alone."""
        return self.alarm or self.template.alarm_by_default(has_warn=bool(self.warn))

    @property
    def alarms(self) -> dict[str, Alarm]:
        """Its `alarm`, its `warn`, or both, by key."""
        texts = {"alarm": self.alarm_text, "warn": self.warn}
        return {key: parse_alarm(text) for key, text in texts.items() if text}

    @property
    def parsed_alarm(self) -> Alarm:
        """Its `alarm`, or else its `warn`."""
        return parse_alarm(self.alarm_text or self.warn or "")

    @property
    def alarms_on_vanished(self) -> bool:
        """Whether a segment fails by having no rows, so that only the past can name it."""
        template = self.template
        is_total = template.adds_up or (template.is_judged_on_no_rows and template.has_a_trend)
        if not (self.group_by and is_total):
            return False
        return any(each.holds({"value": Fraction(0)}) for each in self.alarms.values())

    @property
    def looks_back(self) -> bool:
        """Whether earlier periods bear on its verdict."""
        return self.alarms_on_vanished or any(each.looks_back for each in self.alarms.values())

    @property
    def is_strong(self) -> bool:
        return self.strength == "strong" if self.strength else not self.parsed_alarm.is_dynamic

    @property
    def scored_dimension(self) -> str:
        return self.dimension or self.template.default_dimension

    @property
    def scored_columns(self) -> Sequence[str]:
        return self.about or self.template.about

    def flat(self) -> dict[str, Any]:
        """The rule as a file would hold it, without what is default."""
        own = self.model_dump(mode="json", exclude_defaults=True)
        return {"name": own.pop("name"), **own.pop("template"), **own}


@dataclass(frozen=True, eq=False, kw_only=True)
class Check(Scope):
    """A rule with everything it inherits filled in: all that is needed to run it."""

    rule: Rule
    calendar: Calendar = NO_CALENDAR
    # For a `schema` rule: types by column name, from the `columns` in an earlier result's details.
    accepted_columns: Mapping[str, str] | None = None
    # The percentage of rows that the object's share-of-rows rules are judged by.
    object_sample: Decimal | None = None
    # The row counts from the previous run, by which late rows are found.
    seen: RowCounts | None = None
    # Whether it stands for the `warn` of a rule, among that rule's `levels`.
    is_warning: bool = False
    # For a `watch` rule on a server.
    memory: Memory | None = None

    @cached_property
    def period(self) -> Period:
        return DAY if self.rule.template.finds_breaks else super().period

    @property
    def levels(self) -> list["Check"]:
        """A check with one alarm for the rule's `alarm`, and another for its `warn`."""
        if not (rule := self.rule).warn:
            return [self]
        keys = {"alarm": {}, "warn": {"strength": "weak"}}
        return [
            replace(
                self,
                rule=rule.model_copy(update={"alarm": str(alarm), "warn": None, **keys[key]}),
                is_warning=key == "warn",
            )
            for key, alarm in rule.alarms.items()
        ]

    @property
    def can_measure_the_past(self) -> bool:
        """Whether a base can be read from the table, and not only from stored results."""
        return self.keeps_its_past and self.rule.template.can_measure_the_past

    @property
    def sample(self) -> Decimal | None:
        """None unless the verdict is on a share of rows alone, which a sample can stand for."""
        rule = self.rule
        is_share = isinstance(rule.template, RowTemplate) and not rule.group_by
        is_share = is_share and all(each.measures == {"percent"} for each in rule.alarms.values())
        return self.object_sample if is_share and self.object_sample != 100 else None

    @property
    def has_time_in_text(self) -> bool:
        """Whether a pattern in its SQL or its file's name picks other rows for each period."""
        texts = [self.selection.table, self.selection.query, self.selection.filter]
        texts += [self.rule.filter, getattr(self.rule.template, "sql", None)]
        return any(map(has_time, texts))

    @property
    def fingerprint(self) -> str:
        """Changes when the rule comes to measure something else, which starts a new history."""
        template = self.rule.template
        measured = [
            # A rename is there to keep a rule, and so its history, through a change upstream.
            self.selection.model_dump(mode="json", exclude_defaults=True, exclude={"rename"}),
            template.model_dump(
                mode="json", exclude_defaults=True, exclude={*template.not_measured}
            ),
            self.rule.filter,
            self.zone.key,
            [self.period.unit.name, self.period.count],
            *([self.incremental.column] if self.incremental else []),
            *([float(self.sample)] if self.sample else []),
            *([self.rule.group_by] if self.rule.group_by else []),
        ]
        return hashlib.sha256(json.dumps(measured, sort_keys=True).encode()).hexdigest()[:32]

    @property
    def watermark_basis(self) -> str:
        """A watermark outlives an edit of its rule, so a fix is tried on the rows that failed."""
        rows, step = self.selection, self.incremental and self.incremental.model_dump()
        basis = [rows.source, rows.table, rows.query, step, self.zone.key]
        return hashlib.sha256(json.dumps(basis).encode()).hexdigest()[:32]

    def after(
        self, watermark: datetime | None, *, now: datetime, at: BusinessTime | None = None
    ) -> "Check | None":
        """An incremental check with the span from its watermark on, or None if that is empty.

        The span ends with the last closed period, or that of `at` if it is earlier. An open period
        is never read, so its late rows are not skipped. A rule that compares periods reads one.
        """
        last = self.period.last_complete(now, self.zone)
        if at is not None:
            last = min(last, self.period.holding(at, self.zone))
        end = self.period.shift(last, 1)
        if watermark is not None and watermark >= end:
            return None
        return self.over(Span(last if self.rule.looks_back else watermark, end))

    def over(self, span: Span, seen: RowCounts | None = None) -> "Check":
        """The check with the span that an earlier run stored, for a retry or a re-check."""
        return replace(self, span=span, seen=seen)

    def open_rows(self, session: Session, at: datetime) -> Rows:
        for change in (each for alarm in self.rule.alarms.values() for each in alarm.changes):
            if not volatility.fits(change, self.period):
                raise CheckError(
                    _("This rule reads a {unit} at a time. Use change_prev, not {change}.").format(
                        unit=self.period.unit.noun, change=change
                    )
                )
        rows = super().open_rows(session, at)
        return rows.filtered(self.rule.filter) if self.rule.filter else rows

    def renamed(self, rename: Rename) -> "Check":
        """The check with a run's own mapping in place of its object's."""
        return replace(self, selection=self.selection.model_copy(update={"rename": rename}))


class DataObject(Selection, Inherited):
    name: Name | None = None
    description: Text | None = None
    labels: Labels = {}
    timezone: ZoneName | None = None
    incremental: Window | None = None
    sample: Annotated[Decimal, Field(gt=0, le=100, decimal_places=3)] | None = None
    after_run: AfterRun = AfterRun.model_construct()
    one_time: OneTime | None = None
    rules: list[Rule] = []

    @model_validator(mode="after")
    def _has_one_scope(self) -> Self:
        settings: list[Inherited] = [self, *self.rules]
        for each in settings:
            is_timed = each.window or (each.partition and parse_partition(each.partition).units)
            if self.incremental and is_timed:
                raise invalid(
                    "incremental", _("This takes the place of a time partition or window.")
                )
            if self.one_time and (each.task or each.schedule):
                raise invalid("one_time", _("A one-time scan can have no task or schedule."))
        return self

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        for name, times in Counter(rule.name for rule in self.rules).items():
            if times > 1:
                raise invalid(
                    "rules",
                    _("{count} rules of this object are called '{name}'.").format(
                        count=times, name=name
                    ),
                )
        return self

    def suggested_name(self) -> str:
        return self.table or name_for(_("Query"), self.query or "", exp.Table)

    def scope(self, default_zone: str = "UTC") -> Scope:
        """The rows that a rule with no settings of its own would read."""
        return Scope(**self._scope_fields(self, default_zone))

    def checks(self, default_zone: str = "UTC", calendar: Calendar = NO_CALENDAR) -> list[Check]:
        return [
            Check(
                rule=rule,
                calendar=calendar,
                object_sample=self.sample,
                **self._scope_fields(rule, default_zone),
            )
            for rule in map(self._completed, self.rules)
        ]

    def _scope_fields(self, settings: Inherited, default_zone: str) -> dict[str, Any]:
        keys = {key: getattr(self, key) for key in Selection.model_fields}
        keys |= {"partition": settings.partition, "window": settings.window}
        return {
            "selection": Selection.model_construct(**keys),
            "zone": ZoneInfo(self.timezone or default_zone),
            "incremental": self.incremental,
            "schedule": settings.schedule,
            "parameters": settings.parameters,
        }

    def _completed(self, rule: Rule) -> Rule:
        inherited = set(Inherited.model_fields) - rule.model_fields_set
        if rule.task or rule.schedule:
            inherited -= {"task", "schedule"}
        return rule.model_copy(update={key: getattr(self, key) for key in inherited})
