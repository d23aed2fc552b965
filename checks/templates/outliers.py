from typing import Annotated, Self

from pydantic import Field, model_validator

from checks.base.fields import Name, Regex, ValueList, Written, invalid, parameter
from checks.base.language import _, gettext_noop
from checks.measure.bounds import Bounds, beyond
from checks.measure.metrics import Reading, Unreadable
from checks.sql import build
from checks.sql.build import Sql
from checks.sql.formats import Format, pattern_of
from checks.tables.column import Column
from checks.tables.rows import Rows
from checks.templates.base import RowTemplate, share_of_rows

_SEARCHES = gettext_noop("A regular expression. It searches: use ^ and $ to match whole values.")
_Length = Annotated[int, Field(ge=0, le=2**31 - 1)]


class Outliers(RowTemplate):
    label = gettext_noop("Invalid values")
    summary = gettext_noop("Rows whose value is outside a list, a pattern, a format or a range.")
    alternatives = {
        gettext_noop("One of a list"): ("allowed",),
        gettext_noop("None of a list"): ("forbidden",),
        gettext_noop("Matches a pattern"): ("allowed_regex",),
        gettext_noop("Does not match a pattern"): ("forbidden_regex",),
        gettext_noop("Within a range"): ("min", "max", "strict_min", "strict_max"),
        gettext_noop("In a well-known format"): ("format",),
        gettext_noop("Of a certain length"): ("min_length", "max_length"),
    }
    column_keys = ("column",)

    column: Name = parameter("column", gettext_noop("Column"))
    allowed: ValueList | None = parameter("values", gettext_noop("Allowed values"), default=None)
    forbidden: ValueList | None = parameter(
        "values", gettext_noop("Forbidden values"), default=None
    )
    allowed_regex: Regex | None = parameter(
        "code", gettext_noop("Pattern to match"), _SEARCHES, default=None
    )
    forbidden_regex: Regex | None = parameter(
        "code", gettext_noop("Pattern to avoid"), _SEARCHES, default=None
    )
    min: Written | None = parameter("text", gettext_noop("Lowest"), default=None)
    max: Written | None = parameter("text", gettext_noop("Highest"), default=None)
    strict_min: bool = parameter(
        "switch", gettext_noop("The lowest value itself is invalid"), default=False
    )
    strict_max: bool = parameter(
        "switch", gettext_noop("The highest value itself is invalid"), default=False
    )
    format: Format | None = parameter("choice", gettext_noop("Format"), default=None)
    min_length: _Length | None = parameter("text", gettext_noop("Fewest characters"), default=None)
    max_length: _Length | None = parameter("text", gettext_noop("Most characters"), default=None)
    ignore_nulls: bool = parameter(
        "switch", gettext_noop("Leave out rows where it is NULL"), default=False
    )

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        written = self.model_dump(exclude_defaults=True)
        given = [keys[0] for keys in self.alternatives.values() if written.keys() & keys]
        if len(given) != 1:
            raise invalid(
                given[-1] if given else "template",
                _(
                    "Give exactly one of allowed, forbidden, allowed_regex, forbidden_regex, "
                    "min/max, format or min_length/max_length."
                ),
            )
        for bound in ("min", "max"):
            if getattr(self, f"strict_{bound}") and getattr(self, bound) is None:
                raise invalid(bound, _("strict_{bound} needs a {bound}.").format(bound=bound))
        if self.max_length is not None and self.max_length < (self.min_length or 0):
            raise invalid("max_length", _("This is less than min_length, so no value is valid."))
        return self

    def judged(self, rows: Rows) -> Sql | None:
        return build.negate(rows[self.column].is_null()) if self.ignore_nulls else None

    def breaks(self, rows: Rows) -> Sql:
        column = rows[self.column]
        if self.forbidden is not None:
            return column.is_one_of(self.forbidden)
        if self.forbidden_regex is not None:
            return column.matches(self.forbidden_regex)
        null_breaks = not self.ignore_nulls and None not in (self.allowed or [])
        return build.any_of(column.is_null() if null_breaks else None, self._is_outside(column))

    def _is_outside(self, column: Column) -> Sql:
        if self.allowed is not None:
            return build.negate(column.is_one_of(self.allowed))
        if self.allowed_regex is not None:
            return build.negate(column.matches(self.allowed_regex))
        if self.format is not None:
            return build.negate(column.matches(pattern_of(self.format)))
        if self._bounds:
            return beyond(column, self._bounds).test
        limits = {"<": self.min_length, ">": self.max_length}
        return build.any_of(
            *(
                build.compare(column.length.sql, operator, build.number(limit))
                for operator, limit in limits.items()
                if limit is not None
            )
        )

    def unreadable(self, rows: Rows) -> Unreadable | None:
        return beyond(rows[self.column], self._bounds).unreadable if self._bounds else None

    @property
    def _bounds(self) -> Bounds:
        bounds = {
            "<=" if self.strict_min else "<": self.min,
            ">=" if self.strict_max else ">": self.max,
        }
        return {operator: bound for operator, bound in bounds.items() if bound is not None}

    def describe(self, reading: Reading) -> str:
        return self._sentence().format(
            column=self.column, format=self.format, share=share_of_rows(reading)
        )

    def _sentence(self) -> str:
        if self.allowed is not None:
            return _("{column} is not an allowed value in {share}")
        if self.forbidden is not None:
            return _("{column} is a forbidden value in {share}")
        if self.allowed_regex is not None:
            return _("{column} does not match the pattern in {share}")
        if self.forbidden_regex is not None:
            return _("{column} matches the pattern in {share}")
        if self.format is not None:
            return _("{column} is not in the {format} format in {share}")
        if self._bounds:
            return _("{column} is out of range in {share}")
        return _("{column} has the wrong length in {share}")

    def suggested_name(self) -> str:
        if self.min is None and self.max is None:
            return _("{column} valid").format(column=self.column)
        return _("{column} in range").format(column=self.column)
