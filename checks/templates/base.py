"""What a template promises. It holds its parameters and says what to measure, for every engine."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

from checks.base.fields import Model
from checks.base.language import _, gettext_noop, ngettext
from checks.base.numbers import show
from checks.measure.metrics import Metric, Reading, Share, Unreadable
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.rows import Rows
from checks.time.calendars import Calendar
from checks.watch.settings import Memory

DIMENSIONS = [
    gettext_noop("completeness"),
    gettext_noop("uniqueness"),
    gettext_noop("validity"),
    gettext_noop("accuracy"),
    gettext_noop("consistency"),
    gettext_noop("freshness"),
    gettext_noop("volume"),
]


@dataclass(frozen=True)
class Context:
    """What a template may need to know beyond what the source holds."""

    rows: Rows
    now: datetime
    # Types by column name, as an editor last accepted them.
    accepted_columns: Mapping[str, str] | None
    group_by: Sequence[str] = field(default=(), kw_only=True)
    calendar: Calendar = field(default_factory=Calendar.model_construct, kw_only=True)
    memory: Memory | None = field(default=None, kw_only=True)


class Template(Model):
    label: ClassVar[str]
    summary: ClassVar[str]
    default_dimension: ClassVar[str] = "validity"
    # Empty when a rule has to bring its own.
    default_alarm: ClassVar[str] = "value > 0"
    # Whether the value is a part of the rows, and so has a percent.
    counts_rows: ClassVar[bool] = False
    # Whether comparing the value with its past means something, so that a form offers it.
    has_a_trend: ClassVar[bool] = True
    # Whether `rows` counts rows of the table, and not days or keys.
    judges_table_rows: ClassVar[bool] = True
    # The parameters that name the columns which a rule is about.
    column_keys: ClassVar[tuple[str, ...]] = ()
    # Parameters of which a rule gives one group; a form offers them as a choice.
    alternatives: ClassVar[dict[str, tuple[str, ...]]] = {}
    # Parameters that mean something only while another has one of some values: key, then values.
    conditional: ClassVar[dict[str, tuple[str, ...]]] = {}
    # Whether a rule can judge each of its segments, with `group_by`.
    can_be_grouped: ClassVar[bool] = False
    # Parameters that are no part of a rule's fingerprint.
    not_measured: ClassVar[frozenset[str]] = frozenset({"output"})
    # Whether it judges a day by itself, whatever the schedule. Its value counts what it has found.
    finds_breaks: ClassVar[bool] = False

    template: str

    @classmethod
    def alarm_by_default(cls, *, has_warn: bool) -> str:
        """Beside a `warn`, the usual `value > 0` would turn every warning into an alarm."""
        return "" if has_warn and cls.default_alarm == Template.default_alarm else cls.default_alarm

    @property
    def is_judged_on_no_rows(self) -> bool:
        """Whether its value means something when there are no rows, as a count does."""
        return False

    @property
    def is_count(self) -> bool:
        """Whether the value counts things, and so varies by chance when it is small."""
        return self.counts_rows

    @property
    def adds_up(self) -> bool:
        """Whether the value is a count or a sum, and so the total of its segments' values."""
        return False

    @property
    def about(self) -> Sequence[str]:
        """The columns whose scores the rule counts towards."""
        given = (getattr(self, key) for key in self.column_keys)
        return [name for each in given for name in ([each] if isinstance(each, str) else each)]

    @property
    def can_measure_the_past(self) -> bool:
        """Whether reading a past period today gives the value that it had."""
        return True

    @property
    def moves_with_time(self) -> bool:
        """Whether the metric's own SQL differs by period, so that one pass cannot serve several."""
        return False

    @abstractmethod
    def metric(self, rows: Rows) -> Metric:
        """What to measure. Raises CheckError if the parameters do not fit the table."""

    def why_no_value(self) -> str:
        """For a reading that has rows and no value."""
        return _("There are only NULLs to measure.")

    def metric_in(self, context: Context) -> Metric:
        """The same, for a computed metric that needs more than the rows."""
        return self.metric(context.rows)

    def interpret(self, reading: Reading, context: Context) -> Reading:
        """The reading to judge, from the one that was measured for the current period."""
        return reading

    def is_learning(self, context: Context) -> bool:
        """Whether the template lacks what it compares with."""
        return False

    def failing_rows(self, rows: Rows) -> Sql | None:
        """A query for exactly the rows that were counted, where one can be written."""
        return None

    @abstractmethod
    def describe(self, reading: Reading) -> str:
        """What was found, as a sentence without its full stop."""

    @abstractmethod
    def suggested_name(self) -> str: ...


class RowTemplate(Template):
    """Counts the rows that break a condition.

    The count and the failing-rows query both come from that condition, so they cannot disagree.
    Where `about` names columns, the condition must depend on their values alone.
    """

    counts_rows = True
    can_be_grouped = True

    @abstractmethod
    def breaks(self, rows: Rows) -> Sql:
        """True for a row that breaks the rule; false or NULL for any other."""

    def judged(self, rows: Rows) -> Sql | None:
        """True for a row that the rule is about; None if it is about all."""
        return None

    def is_null(self, rows: Rows) -> Sql:
        """True for a row that counts as a NULL in the result."""
        return build.any_of(*(rows[name].is_null() for name in self.about))

    def unreadable(self, rows: Rows) -> Unreadable | None:
        """Rows that cannot be judged either way."""
        return None

    def metric(self, rows: Rows) -> Metric:
        column = rows[self.about[0]] if len(self.about) == 1 else None
        tests = self.breaks(rows), self.judged(rows), self.is_null(rows)
        return Share(*tests, column, self.unreadable(rows))

    def failing_rows(self, rows: Rows) -> Sql:
        return rows.select(where=build.all_of(self.judged(rows), self.breaks(rows)))


def share_of_rows(reading: Reading) -> str:
    """As in '7 of 100 rows (7%)'."""
    share = ngettext(
        "{value} of {rows:,} row ({percent}%)",
        "{value} of {rows:,} rows ({percent}%)",
        reading.rows,
    )
    return share.format(value=show(reading.value), rows=reading.rows, percent=show(reading.percent))
