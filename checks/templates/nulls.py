from checks.base.fields import Names, ValueList, parameter
from checks.base.language import _, either, gettext_noop
from checks.measure.metrics import Reading
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.column import WHITE_SPACE
from checks.tables.rows import Rows
from checks.templates.base import RowTemplate, share_of_rows


class Nulls(RowTemplate):
    label = gettext_noop("Missing values")
    summary = gettext_noop("Rows in which any of the columns is missing.")
    default_dimension = "completeness"
    column_keys = ("columns",)

    columns: Names = parameter("columns", gettext_noop("Columns"), min_length=1)
    null_values: ValueList = parameter(
        "values", gettext_noop("What counts as missing"), default=[None]
    )
    trim: bool = parameter(
        "switch",
        gettext_noop("Ignore white space around a value"),
        gettext_noop("Text that is only spaces then counts as empty text."),
        default=False,
    )

    def breaks(self, rows: Rows) -> Sql:
        columns, listed = [rows[name] for name in self.columns], self.null_values
        if self.trim:
            columns = [column.trimmed for column in columns]
            listed = [written and written.strip(WHITE_SPACE) for written in listed]
        return build.any_of(*(each.is_one_of(listed, skip_impossible=True) for each in columns))

    def describe(self, reading: Reading) -> str:
        return _("{columns} is missing in {share}").format(
            columns=either(self.columns), share=share_of_rows(reading)
        )

    def suggested_name(self) -> str:
        return _("{columns} filled").format(columns=", ".join(self.columns))
