"""Which day a run judges, and how many rows each day has."""

from dataclasses import dataclass
from datetime import date

from checks.watch.reading import arrival, budget, clock
from checks.watch.reading.days import DAY, days_until, open_days
from checks.watch.reading.source import Source
from checks.watch.reading.totals import Totals
from checks.watch.run import Run


@dataclass(frozen=True)
class Timeline:
    source: Source
    counts: dict[date, int]
    # The run's own, or an earlier one if the table is usually late.
    day: date
    # The rows that belong to no day, as their time is NULL.
    undated: int

    @property
    def is_whole(self) -> bool:
        return self.source.days.is_whole


def open_timeline(run: Run) -> Timeline:
    """The choice of a time column stands while its settings and its columns do."""
    notes, settings, given = run.notes, run.settings, _given_time_column(run)
    under, before = repr((given, settings.whole_table)), notes.time_column
    if before is None:
        is_settled = len(run.state.totals.days) > 1
    else:
        is_settled = set(clock.columns_of(before)) <= set(run.rows.table.nameable)
    is_open = notes.settings != under or not is_settled
    is_chosen = is_open and not (given or settings.whole_table)
    if is_open:
        found = clock.choose(run.rows, run.date, run.trace) if is_chosen else clock.Clock(given)
        notes.settings, (notes.time_column, notes.delay_days) = under, found
    source, counts, undated = _counted(run)
    if is_chosen and notes.time_column and not clock.is_a_feed(counts, run.date):
        notes.time_column = None
        source, counts, undated = _counted(run)
    if notes.time_column != before:
        run.state.totals, notes.shape = Totals(), None
        notes.counts, notes.gaps, notes.unfinished, notes.undated = {}, {}, {}, {}
    return Timeline(source, counts, _judged_day(run, counts), undated)


def _judged_day(run: Run, counts: dict[date, int]) -> date:
    notes, gap = run.notes, arrival.gap(counts, run.date)
    last_run = max(notes.gaps, default=run.date)
    if run.is_newest:
        notes.gaps[run.date] = gap or 0
    if notes.time_column is None:
        return run.date
    if run.settings.delay_days is None and (period := arrival.last_whole_period(counts, run.date)):
        return period
    if last_run < run.date and not (notes.is_settling or run.delay_days):
        age = arrival.lateness(notes.seen_counts, counts, run.date, last_run)
        if age is not None:
            notes.settling = [*notes.settling, age] if age else []
    if gap is not None and not arrival.is_sparse(counts, run.date):
        learned = arrival.learned_delay(notes.delay_days, notes.gaps)
        notes.delay_days = max(learned, min(run.trust.normal_gap(), arrival.LONGEST_DELAY))
    delay = run.delay_days * DAY
    has_moved_on = delay and counts.get(run.date + delay)
    return run.date if has_moved_on else run.date - delay


def _given_time_column(run: Run) -> str | None:
    selection, settings = run.rows.selection, run.settings
    if settings.whole_table or settings.time_column:
        return settings.time_column
    if selection.window:
        return selection.window.column
    if selection.period is None:
        return None
    return clock.as_time_column({"partition": selection.partition}, run.rows)


def _counted(run: Run) -> tuple[Source, dict[date, int], int]:
    source = Source(run.rows, open_days(run.rows, run.notes.time_column, run.date), run.trace)
    if source.days.is_whole:
        return source, *source.count([run.date])
    known, delay = run.notes.counts, run.delay_days
    length = arrival.window(run.date, run.memory.open_since) + 2 * delay
    if known and arrival.is_sparse(known, max(known)):
        length = budget.DAYS_OF_A_SPARSE_TABLE
    # Rows of later days show that a table which is usually late has got past this one.
    last = run.date + delay * DAY
    counts, undated = source.count(days_until(last, length))
    if not known and arrival.is_sparse(counts, run.date):
        counts, undated = source.count(days_until(last, budget.DAYS_OF_A_SPARSE_TABLE))
    return source, counts, undated
