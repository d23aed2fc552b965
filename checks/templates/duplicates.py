from sqlglot import exp

from checks.base.fields import Names, parameter
from checks.base.language import _, gettext_noop
from checks.measure.metrics import Metric, Reading, Surplus
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.rows import Rows
from checks.templates.base import Template, share_of_rows

_COPIES = "weir_copies"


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

    def metric(self, rows: Rows) -> Metric:
        return Surplus(tuple(rows[name] for name in self.columns), self.ignore_nulls)

    def failing_rows(self, rows: Rows) -> Sql:
        """Every row of a repeated key."""
        key = [rows[name] for name in self.columns]
        is_filled = build.negate(build.any_of(*(column.is_null() for column in key)))
        parts = [column.dialect.window_key(column.sql, column.info) for column in key]
        copies = build.alias(exp.Window(this=build.count(), partition_by=parts), _COPIES)
        columns, alias = rows.table.all_columns(), rows.table.alias
        counted = rows.select(*columns, copies, where=is_filled if self.ignore_nulls else None)
        is_repeated = build.compare(build.column(alias, _COPIES), ">", build.number(1))
        return build.select(columns, build.subquery(counted, alias), is_repeated)

    def describe(self, reading: Reading) -> str:
        return _("{columns} is a repeat in {share}").format(
            columns=", ".join(self.columns), share=share_of_rows(reading)
        )

    def suggested_name(self) -> str:
        return _("{columns} unique").format(columns=", ".join(self.columns))
