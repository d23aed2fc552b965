"""From surveyed text columns to typed values, or to a message that says what is in the way."""

import re
from collections.abc import Sequence

from sqlglot import exp

from checks.base.errors import as_yaml, quoted
from checks.base.language import _, either
from checks.engines.files import sql
from checks.engines.files.text.column_types import TextColumn
from checks.engines.files.text.lines import TextTable
from checks.engines.files.text.spellings import Spelling
from checks.sql import build
from checks.sql.build import Sql

_DOTTED_DATE = re.compile(r"\s*\d+\.\d+\.\d")


class Conversions:
    """A column that is ambiguous, or is not of its stated type, fails only the rules that use it.

    One that merely holds a stray word is text, with a doubt for rules that need a number or a date.
    """

    def __init__(self, columns: Sequence[TextColumn], tables: Sequence[TextTable]) -> None:
        self._columns, self._tables = columns, tables
        self._delimiters = {table.delimiter for table in tables}
        # What columns with only one reading show. Between semicolons, 1.5 may be a version.
        self._shown = {c.contenders[0].assumes for c in columns if len(c.contenders) == 1}
        if ";" in self._delimiters:
            self._shown.discard(("decimal", "."))
        self._chosen = {column: self._choose(column) for column in columns}
        self.doubts: dict[str, str] = {}
        faults = {c: fault for c in columns if not self._typed(c) and (fault := self._fault(c))}
        places = self._places([(column.name, value) for column, (value, _cause) in faults.items()])
        for column, (value, cause) in faults.items():
            place = places.get((column.name, value), tables[0].label)
            self.doubts[column.name] = _("In {place}, {column} holds {value}, {cause}").format(
                place=place, column=column.name, value=quoted(value), cause=cause
            )

    def items(self, *, strictly: bool) -> list[Sql]:
        items = []
        for column in self._columns:
            value = self._typed(column) or sql.column(column.name)
            is_blocked = column.name in self.doubts and (column.declared or column.candidates)
            if strictly and is_blocked and not self._chosen[column]:
                value = self._blocked(column)
            items.append(build.alias(value, column.name))
        return items

    def _blocked(self, column: TextColumn) -> Sql:
        """Typed as it would be, so that the user hears this message and not one about text."""
        rival = column.contenders[0] if column.candidates else None
        type_name = (rival.type_name or "DOUBLE") if rival else "VARCHAR"
        failure = sql.unreadable(sql.column(column.name), self.doubts[column.name])
        return build.cast(failure, type_name)

    def _typed(self, column: TextColumn) -> Sql | None:
        if column.is_blank and not column.declared:
            return exp.Null()
        spelling = self._chosen[column]
        if spelling is None or not (column.sample or column.declared):
            return None
        type_name = spelling.type_name or column.proven[spelling].type_name
        if type_name is None:
            return None
        # Every value is known to fit, or to be a word for NULL.
        value = spelling.value(sql.column(column.name))
        # DuckDB reads "-" as 0, and moves a bare TRY_CAST into its CSV reader, where it can fail.
        if spelling.type == "number" or isinstance(value, exp.Column):
            value = exp.Nullif(this=value, expression=build.text("-"))
        return sql.try_cast(value, type_name)

    def _choose(self, column: TextColumn) -> Spelling | None:
        """Between two readings, a file's other columns decide, and then firm custom."""
        rivals = column.contenders
        if len(rivals) < 2 or not column.sample:
            return rivals[0] if rivals else None
        readings = {(rival.type_name, column.proven[rival].scale) for rival in rivals}
        if readings in ({("DOUBLE", 0)}, {("", 0)}):  # Then no number holds either mark.
            return rivals[0]
        backed = [rival for rival in rivals if rival.assumes in self._shown]
        first = rivals[0]
        is_point = first.assumes == ("decimal", ".") and not first.is_padded
        if (mark := _thousands_mark(column.sample)) and not (
            is_point and self._delimiters == {","}
        ):
            others = [rival for rival in backed if rival.assumes != ("decimal", mark)]
            return others[0] if len(backed) == len(others) == 1 else None
        if is_point and ";" not in self._delimiters:
            return first if backed in ([], [first]) else None
        if len(backed) == 1:
            return backed[0]
        is_dotted = first.assumes == ("date_order", "dmy") and _DOTTED_DATE.match(column.sample[0])
        return first if is_dotted else None

    def _fault(self, column: TextColumn) -> tuple[str, str] | None:
        if not column.sample or column.declared == "text":
            return None
        if self._chosen[column]:
            longest = max(column.sample, key=len)
            return longest, _(
                "and numbers too long to keep exactly. Write format: {{types: {{{column}: text}}}}."
            ).format(column=as_yaml(column.name))
        if choices := [rival.assumes for rival in column.contenders if rival.assumes]:
            value = next((each for each in column.sample if re.search("[.,/-].", each[1:])), None)
            first, *others = (f"{option}: '{choice}'" for option, choice in choices)
            return value or column.sample[0], _(
                "which can be read in more than one way. Write format: {{{first}}}, or {others}."
            ).format(first=first, others=either(others))
        if column.declared:
            return column.misfit or "", _(
                "which is no {declared} as the column writes them. Mend it, or list it in "
                "format's null_values."
            ).format(declared=column.declared)
        if not column.is_mostly_figures:
            return None
        return column.misfit or "", _(
            "so the column is text. Mend it, list it in format's null_values, or state the type, "
            "as in format: {{types: {{{column}: number}}}}."
        ).format(column=as_yaml(column.name))

    def _places(self, wanted: list[tuple[str, str]]) -> dict[tuple[str, str], str]:
        places: dict[tuple[str, str], str] = {}
        for file, locate in (each for table in self._tables for each in table.files.items()):
            if left := [pair for pair in wanted if pair not in places]:
                lines = locate(left)
                places |= {
                    pair: _("line {line} of {file}").format(line=n, file=file.label)
                    for pair, n in lines.items()
                }
        return places


def _thousands_mark(values: Sequence[str]) -> str | None:
    """As in 12.500 beside 900. Fractions would be written 900.000, or else 12.5."""
    if not any(re.fullmatch(r"-?[1-9]\d*", value) for value in values):
        return None
    padded = (re.fullmatch(r"-?\d+([.,])\d\d0", value) for value in values)
    return next((found[1] for found in padded if found), None)
