"""All that one rule file holds."""

from typing import Self

from pydantic import (
    model_validator,
)

from checks.base.fields import (
    Model,
    invalid,
)
from checks.base.language import _
from checks.rules.model import Check, DataObject
from checks.rules.tasks import Task
from checks.rules.watches import Watch
from checks.time.calendars import NO_CALENDAR, Calendar


class RuleFile(Model):
    watch: list[Watch] = []
    objects: list[DataObject] = []
    tasks: list[Task] = []
    calendar: Calendar | None = None

    @model_validator(mode="after")
    def _is_not_empty(self) -> Self:
        if not (self.objects or self.watch):
            is_given = "objects" in self.model_fields_set
            problem = _("This cannot be empty.") if is_given else _("This is required.")
            raise invalid("objects", problem)
        return self

    def checks(self, default_zone: str = "UTC") -> list[Check]:
        calendar = self.calendar or NO_CALENDAR
        return [check for each in self.objects for check in each.checks(default_zone, calendar)]
