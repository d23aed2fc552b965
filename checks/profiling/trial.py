"""The periods on which suggested rules are tried, and measuring rules in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from checks.base.errors import SourceError
from checks.profiling.newest import newest_period
from checks.profiling.recent import recent
from checks.rules.model import Check, DataObject
from checks.rules.scope import Scope
from checks.run.evaluation import Evaluation, Readings, alive, measure_periods
from checks.tables.rows import Rows
from checks.time.periods import BusinessTime

# So many periods are tested. A few more are measured, for the first of them to be tested against.
PERIODS, _PERIODS_BEFORE = 30, 7

Keys = dict[str, Any]

COUNT = {"template": "row_count"}
# A column divides a table in time only if loads arrive in most periods, as on weekdays.
_FEWEST_PERIODS, _SHARE_WITH_ROWS = 2, 0.6
# Loads have stopped once the newest is older than both of these.
_LONGEST_PAUSE, _PERIODS_OF_A_PAUSE = timedelta(days=7), 2


@dataclass(frozen=True)
class Trial:
    """Rules on one scope of an object, and the periods that they are measured in."""

    rows: Rows
    described: DataObject
    scope: Keys
    now: datetime
    # Empty for the whole table as it is now.
    periods: Sequence[datetime] = ()

    @property
    def tested(self) -> Sequence[datetime]:
        """The periods that have enough others before them."""
        return self.periods[min(_PERIODS_BEFORE, (len(self.periods) + 1) // 2) :]

    @property
    def is_costly(self) -> bool:
        """Whether to avoid rules that read the whole table."""
        return recent(self.rows).ends is not None

    @cached_property
    def scoped(self) -> Scope:
        return self._object(self.scope).scope(self.rows.zone.key)

    def rows_at(self, start: datetime) -> Rows:
        return self.scoped.open_rows(self.rows.session, start)

    def check(self, keys: Keys) -> Check:
        rules = [{"name": "trial", **keys, **self.scope}]
        return self._object({"rules": rules}).checks(self.rows.zone.key)[0]

    def _object(self, keys: Keys) -> DataObject:
        own = self.described.model_dump(mode="json", exclude_defaults=True, exclude={"rules"})
        return DataObject.model_validate(own | keys)

    def accepts(self, keys: Keys) -> bool:
        """A name may be too long for a rule, and a value may hold NUL."""
        try:
            return bool(self.check(keys))
        except ValidationError:
            return False

    def divided(self, scope: Keys, at: BusinessTime | None, *, is_guess: bool) -> "Trial | None":
        """The trial on this scope's last periods, if loads arrive in most of them.

        A scope that somebody chose may end long ago. A guess counts only while loads still come.
        """
        scoped = replace(self, scope=scope).scoped
        if not scoped.keeps_its_past:
            return None
        period, zone = scoped.period, scoped.zone
        last = scoped.business_period(at, self.now)
        if self.is_costly or not is_guess:
            last = min(last, newest_period(recent(self.rows).rows, scoped) or last)
        periods = period.before(period.shift(last, 1), PERIODS + _PERIODS_BEFORE, zone)
        (counts,) = replace(self, scope=scope, periods=periods).measure([COUNT])
        loaded = [start for start, reading in counts.items() if reading.rows]
        too_old = min(last - _LONGEST_PAUSE, period.shift(last, -_PERIODS_OF_A_PAUSE))
        if not loaded or (is_guess and loaded[-1] < too_old):
            return None
        periods = [start for start in periods if loaded[0] <= start <= loaded[-1]]
        enough = 1 if self.is_costly else max(_FEWEST_PERIODS, _SHARE_WITH_ROWS * len(periods))
        return replace(self, scope=scope, periods=periods) if len(loaded) >= enough else None

    def measure(self, rules: Sequence[Keys]) -> list[Readings]:
        """In shared scans. A rule that cannot run gets no readings, unless none could."""
        group = [Evaluation(self.check(keys), self.now) for keys in rules]
        for each in group:
            with each.keeping_errors():
                each.open(self.rows.session, self.periods[-1] if self.periods else None)
        ready = alive(group)
        found = measure_periods(ready, list(self.periods or [ready[0].at])) if ready else {}
        for each, keys in zip(group, rules, strict=True):
            is_unreadable = keys is COUNT and not self.periods
            if each.error and (is_unreadable or isinstance(each.error, SourceError)):
                raise each.error
        for each in alive(group):
            with each.keeping_errors():
                found[each] = {at: each.interpret(r) for at, r in found[each].items()}
        return [{} if each.error else found[each] for each in group]
