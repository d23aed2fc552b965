from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from checks.base.fields import Name, invalid, parameter
from checks.base.language import _, gettext_noop
from checks.base.numbers import show
from checks.measure.metrics import (
    Aggregate,
    DistinctCount,
    Metric,
    Quantile,
    Reading,
    Unreadable,
    Variance,
)
from checks.tables.amounts import amounts_of, not_numbers
from checks.tables.rows import Rows
from checks.templates.base import Template

_Function = Literal[
    "sum", "count", "avg", "count_distinct", "min", "max", "median", "quantile", "stddev",
    "stddev_pop", "variance", "variance_pop", "min_length", "max_length", "avg_length",
]  # fmt: skip
# With more decimals, its products with a number of rows could overflow.
_Share = Annotated[Decimal, Field(ge=0, le=1, decimal_places=6), AfterValidator(Decimal.normalize)]

_WORDS = {
    "sum": gettext_noop("sum"),
    "count": gettext_noop("count"),
    "avg": gettext_noop("average"),
    "count_distinct": gettext_noop("distinct count"),
    "min": gettext_noop("minimum"),
    "max": gettext_noop("maximum"),
    "median": gettext_noop("median"),
    "quantile": gettext_noop("{quantile} quantile"),
    "stddev": gettext_noop("standard deviation"),
    "stddev_pop": gettext_noop("population standard deviation"),
    "variance": gettext_noop("variance"),
    "variance_pop": gettext_noop("population variance"),
    "min_length": gettext_noop("minimum length"),
    "max_length": gettext_noop("maximum length"),
    "avg_length": gettext_noop("average length"),
}
_OF_LENGTHS: dict[str, Literal["min", "max", "avg"]] = {
    "min_length": "min",
    "max_length": "max",
    "avg_length": "avg",
}
_OF_A_SAMPLE = ("stddev", "variance")


class FieldMetric(Template):
    label = gettext_noop("Column metric")
    summary = gettext_noop("A sum, count, average, median or other statistic of a column.")
    default_dimension = "accuracy"
    default_alarm = ""
    can_be_grouped = True
    column_keys = ("column",)
    conditional = {
        "quantile": ("function", "quantile"),
        "interpolate": ("function", "median", "quantile"),
    }

    column: Name = parameter("column", gettext_noop("Column"))
    function: _Function = parameter(
        "choice", gettext_noop("Metric"), gettext_noop("NULLs are left out.")
    )
    quantile: _Share | None = parameter(
        "text",
        gettext_noop("Quantile"),
        gettext_noop("From 0 to 1. For the 95th percentile, write 0.95."),
        default=None,
    )
    interpolate: bool = parameter(
        "switch", gettext_noop("It may lie between two of the column's values"), default=True
    )

    @model_validator(mode="after")
    def _parameters_fit_function(self) -> Self:
        if self.function == "quantile" and self.quantile is None:
            raise invalid("quantile", _("Give the quantile, from 0 to 1, such as 0.95."))
        for key in self.model_dump(exclude_defaults=True).keys() & self.conditional:
            if self.function not in self.conditional[key][1:]:
                problem = _("The function {function} takes no {key}.")
                raise invalid(key, problem.format(function=self.function, key=key))
        return self

    @property
    def is_judged_on_no_rows(self) -> bool:
        return self.function in ("count", "count_distinct")

    @property
    def is_count(self) -> bool:
        return self.is_judged_on_no_rows

    @property
    def adds_up(self) -> bool:
        return self.function in ("sum", "count")

    def metric(self, rows: Rows) -> Metric:
        column, function = rows[self.column], self.function
        if function == "count_distinct":
            return DistinctCount(column)
        if function == "count":
            return Aggregate("count", [column])
        if function in _OF_LENGTHS:
            return Aggregate(_OF_LENGTHS[function], [column.length])
        amounts = amounts_of(column)
        unreadable = (
            Unreadable(amounts.no_number, not_numbers(column)) if amounts.no_number else None
        )
        match function:
            case "sum" | "avg" | "min" | "max":
                return Aggregate(function, amounts.parts, unreadable)
            case "median" | "quantile":
                share = Fraction(1, 2) if self.quantile is None else Fraction(self.quantile)
                return Quantile(amounts.joined, share, self.interpolate, unreadable)
        takes_root = function.startswith("stddev")
        return Variance(amounts.joined, function in _OF_A_SAMPLE, takes_root, unreadable)

    def why_no_value(self) -> str:
        if self.function in _OF_A_SAMPLE:
            return _("There are fewer than two values to measure.")
        return super().why_no_value()

    def describe(self, reading: Reading) -> str:
        return _("The {metric} is {value}").format(
            metric=self.suggested_name(), value=show(reading.value, decimals=4)
        )

    def suggested_name(self) -> str:
        metric = _(_WORDS[self.function]).format(quantile=self.quantile)
        return _("{metric} of {column}").format(metric=metric, column=self.column)
