from dataclasses import replace

from sqlglot import exp

from checks.base.fields import Names, parameter
from checks.base.language import _, gettext_noop
from checks.measure.metrics import Metric, Reading, Repeats, Surplus
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.chronology import chronology
from checks.tables.rows import Rows
from checks.templates.base import Template, share_of_rows

_COPIES, _IN_PERIOD = "weir_copies", "weir_in_period"


class Duplicates(Template):
    label = gettext_noop("Duplicates")
    summary = gettext_noop("Rows that repeat a key which another row already has.")
    default_dimension = "uniqueness"
    counts_rows = True
    can_be_grouped = True
    column_keys = ("columns",)

    columns: Names = parameter("columns", gettext_noop("Key columns"), min_length=1)
    ignore_nulls: bool = parameter(
        "switch", gettext_noop("Leave out rows with a NULL in the key"), default=False
    )
    against_earlier: bool = parameter(
        "switch",
        gettext_noop("Also count keys that an earlier period has"),
        gettext_noop("Each run then reads the key of every row in the table."),
        default=False,
    )

    def metric(self, rows: Rows) -> Metric:
        key = tuple(rows[name] for name in self.columns)
        if self._looks_back(rows):
            return Repeats(key, self.ignore_nulls, chronology(rows).order)
        return Surplus(key, self.ignore_nulls)

    def failing_rows(self, rows: Rows) -> Sql:
        """Every row of a repeated key, in the period."""
        key = [rows[name] for name in self.columns]
        is_filled = build.negate(build.any_of(*(column.is_null() for column in key)))
        parts = [column.dialect.window_key(column.sql, column.info) for column in key]
        added = [build.alias(exp.Window(this=build.count(), partition_by=parts), _COPIES)]
        columns, alias, one = rows.table.all_columns(), rows.table.alias, build.number(1)
        fails = build.compare(build.column(alias, _COPIES), ">", one)
        if self._looks_back(rows):
            added.append(build.alias(build.only(one, rows.timed), _IN_PERIOD))
            fails = build.both(fails, build.compare(build.column(alias, _IN_PERIOD), "=", one))
            rows = replace(rows, timed=build.any_of(rows.timed, chronology(rows).is_earlier))
        counted = rows.select(*columns, *added, where=is_filled if self.ignore_nulls else None)
        return build.select(columns, build.subquery(counted, alias), fails)

    def _looks_back(self, rows: Rows) -> bool:
        """Nothing is earlier than the whole table."""
        return self.against_earlier and rows.timed is not None

    def describe(self, reading: Reading) -> str:
        sentence = (
            _("{columns} is a repeat, of this or an earlier period, in {share}")
            if self.against_earlier
            else _("{columns} is a repeat in {share}")
        )
        return sentence.format(columns=", ".join(self.columns), share=share_of_rows(reading))

    def suggested_name(self) -> str:
        return _("{columns} unique").format(columns=", ".join(self.columns))
