"""What a user can tell watch about a table, and what a server remembers for it."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Self

from pydantic import Field, model_validator

from checks.base.errors import suggestion_or_all
from checks.base.fields import Confidential, Model, Name, Names, Written, invalid, parameter
from checks.base.language import _, gettext_noop

MOST_SEGMENTS = 6

SIGNALS = {
    "late": gettext_noop("Late or missing day"),
    "rows": gettext_noop("Number of rows"),
    "hours": gettext_noop("Hours of the day"),
    "repeats": gettext_noop("Repeated keys"),
    "unchanged": gettext_noop("No refresh"),
    "rewritten": gettext_noop("Earlier days rewritten"),
    "added": gettext_noop("Added column or key"),
    "dropped": gettext_noop("Dropped column or key"),
    "retyped": gettext_noop("Changed type"),
    "nulls": gettext_noop("Nulls"),
    "defaults": gettext_noop("Default values"),
    "stuck": gettext_noop("One value repeated"),
    "sign": gettext_noop("Sign"),
    "scale": gettext_noop("Unit or size"),
    "precision": gettext_noop("Rounding"),
    "case": gettext_noop("Letter case"),
    "format": gettext_noop("Format"),
    "new_values": gettext_noop("New values"),
    "vanished": gettext_noop("Vanished value"),
    "mix": gettext_noop("Mix of values"),
    "distribution": gettext_noop("Distribution"),
}


class Ignored(Model):
    """Findings to leave out. A key that is not given matches any."""

    signal: Name | None = None
    column: Name | None = None
    segment: Annotated[dict[Name, Written] | None, Confidential()] = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.signal or self.column or self.segment):
            raise invalid("signal", _("Name a signal, a column or a segment to ignore."))
        if self.signal and self.signal not in SIGNALS:
            hint = suggestion_or_all(self.signal, SIGNALS)
            raise invalid(
                "signal", _("There is no signal '{name}'.").format(name=self.signal) + hint
            )
        return self


class WatchSettings(Model):
    time_column: Name | None = parameter(
        "column",
        gettext_noop("Time column"),
        gettext_noop("It says which day a row belongs to. Leave it empty for Weir to choose."),
        default=None,
    )
    whole_table: bool = parameter(
        "switch",
        gettext_noop("Watch the whole table"),
        gettext_noop("For a table that is replaced or updated, and not added to day by day."),
        default=False,
    )
    delay_days: Annotated[int, Field(ge=0, le=60)] | None = parameter(
        "text",
        gettext_noop("Usual delay in days"),
        gettext_noop("With 0, yesterday's rows are due today. Leave it empty for Weir to learn."),
        default=None,
    )
    key: Names = parameter(
        "columns",
        gettext_noop("Key"),
        gettext_noop("The columns that together tell a day's rows apart."),
        default=[],
    )
    segments: Annotated[Names, Field(max_length=MOST_SEGMENTS)] = parameter(
        "columns",
        gettext_noop("Segments"),
        gettext_noop("Columns of few values. The rows of each value are also judged apart."),
        default=[],
    )
    skip_columns: Names = parameter("columns", gettext_noop("Columns to skip"), default=[])
    ignore: Annotated[list[Ignored], Field(max_length=500)] = parameter(
        "yaml", gettext_noop("Ignored findings"), default=[]
    )

    @model_validator(mode="after")
    def _has_one_scope(self) -> Self:
        if self.whole_table and self.time_column:
            raise invalid("time_column", _("A table that is watched whole has no time column."))
        return self


@dataclass(frozen=True)
class Memory:
    """What a server knows from a table's earlier runs."""

    # The last result's `totals`. None before the first run.
    totals: bytes | None = None
    # The findings that a user has marked as normal, each as its period and its id.
    normal: frozenset[tuple[date, str]] = frozenset()
    # The first period of the open incident. What has alarmed since is not learned.
    open_since: date | None = None
    # Whether to tell what the periods before this one would have shown.
    replay: bool = False
