from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator

from checks.base.errors import CheckError
from checks.base.fields import Name, ValueList, parameter
from checks.base.language import _, gettext_noop, ngettext
from checks.base.names import refuse_namesakes
from checks.measure.antijoin import AntiJoin, Unmatched
from checks.measure.metrics import Computed, Metric, Reading, Segment, Trace
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.against import Against
from checks.tables.column import Column
from checks.tables.rows import Rows
from checks.templates.base import Template, share_of_rows


def _as_mapping(columns: Any) -> Any:
    """Names alone stand for the same names in the other table."""
    names = [columns] if isinstance(columns, str) else columns
    is_names = isinstance(names, list) and all(isinstance(name, str) for name in names)
    return {name: name for name in names} if is_names else columns


class Reference(Template):
    label = gettext_noop("Reference")
    summary = gettext_noop("Rows that have no partner in another table, such as a code table.")
    default_dimension = "consistency"
    counts_rows = True
    can_be_grouped = True
    column_keys = ("columns",)

    columns: Annotated[dict[Name, Name], BeforeValidator(_as_mapping)] = parameter(
        "pairs",
        gettext_noop("Columns"),
        gettext_noop("Each with its column in the other table."),
        min_length=1,
        max_length=32,
    )
    against: Against = parameter("selection", gettext_noop("Other table"))
    null_values: ValueList = parameter(
        "values", gettext_noop("Leave out rows that hold"), default=[None]
    )

    def metric(self, rows: Rows) -> Metric:
        join = self._join(rows)
        start = partial(self._start, join)
        return Computed(lambda trace: start(trace)(), partial(_read_segments, join), start)

    def failing_rows(self, rows: Rows) -> Sql | None:
        join = self._join(rows)
        return join.unmatched_rows() if join.is_in_one_source else None

    def _join(self, rows: Rows) -> AntiJoin:
        others = self.against.open(rows)
        for theirs in self.columns.values() if others.selection.dialect else ():
            refuse_namesakes(theirs, others.table.spelt_like(theirs))
        pairs = [(rows[mine], others[theirs]) for mine, theirs in self.columns.items()]
        left_out = build.any_of(
            *(column.is_one_of(self.null_values, skip_impossible=True) for column, _other in pairs)
        )
        return AntiJoin(rows, others, pairs, left_out)

    def _start(self, join: AntiJoin, trace: Trace) -> Callable[[], Reading]:
        if join.is_in_one_source:
            count = join.start_counting(trace)
        else:
            from checks.compare.reference import unmatched_across  # It imports Arrow and DuckDB.

            count = partial(unmatched_across, join, trace)
        return lambda: self._read(count())

    def _read(self, found: Unmatched) -> Reading:
        listed = [
            {"values": dict(zip(self.columns, key, strict=True)), "rows": count}
            for key, count in found.commonest
        ]
        details = {"unmatched_keys": found.keys, "unmatched": listed}
        return Reading(Fraction(found.rows), found.judged, details, nulls=found.left_out)

    def describe(self, reading: Reading) -> str:
        other = self.against.table or _("the query")
        found = _("{columns} is not in {other} in {share}").format(
            columns=", ".join(self.columns), other=other, share=share_of_rows(reading)
        )
        keys = reading.details.get("unmatched_keys", 0)
        distinct = {
            1: ngettext("{count:,} distinct value", "{count:,} distinct values", keys),
            2: ngettext("{count:,} distinct pair", "{count:,} distinct pairs", keys),
            3: ngettext("{count:,} distinct key", "{count:,} distinct keys", keys),
        }[min(len(self.columns), 3)].format(count=keys)
        return (
            _("{found}, with {distinct}").format(found=found, distinct=distinct) if keys else found
        )

    def suggested_name(self) -> str:
        table = self.against.table or _("query")
        return _("{columns} in {table}").format(columns=", ".join(self.columns), table=table)


def _read_segments(
    join: AntiJoin, trace: Trace, group_by: Sequence[Column]
) -> dict[Segment, Reading]:
    if not join.is_in_one_source:
        raise CheckError(_("To be judged by segment, both tables must be in one source."))
    return join.count_by_segment(trace, group_by)
