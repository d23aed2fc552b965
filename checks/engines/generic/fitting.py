"""Choosing, by the self-test, the ways of writing SQL that a server gets right."""

import math
from dataclasses import replace
from typing import Any

from checks.engines import probes
from checks.engines.generic.connection import GenericConnection
from checks.engines.generic.dialect import GenericDialect, Style
from checks.engines.self_test import SelfTest
from checks.sql import build


def fitted_dialect(connection: GenericConnection) -> GenericDialect:
    """Where no way is right, it has the least wrong, and the self-test then guards its use."""
    # Constants do not show how columns compare, so any collation is better than none.
    collations = [*connection.family.collations, ""]
    choices: dict[str, tuple[list[Any], list[probes.Probe]]] = {
        "collation": (collations, [probes.LETTER_CASE, probes.TRAILING_SPACES]),
        "patterns": (["pcre", "posix", "operator"], [probes.PATTERNS]),
        "times": (["typed", "cast", "text"], [probes.TIMES]),
        "sums_as_decimal": ([True, False], [probes.LARGE_SUMS]),
    }
    if _has_nan(connection):
        choices["nan"] = (["largest", "unordered"], [probes.NAN])
    style = Style()
    for name, (ways, asked) in choices.items():
        faults = {}
        for each in (replace(style, **{name: way}) for way in ways):
            test = SelfTest(connection, GenericDialect(connection.sqlglot, each))
            faults[each] = ways[1:] and [found for found in test.run(asked) if found.fault]
            if not faults[each]:
                break
        style = min(faults, key=lambda each: len(faults[each]))
    return GenericDialect(connection.sqlglot, style)


def _has_nan(connection: GenericConnection) -> bool:
    dialect = GenericDialect(connection.sqlglot, Style())
    cell = connection.ask(dialect.render(dialect.one_row([dialect.as_double(build.text("NaN"))])))
    return isinstance(cell, float) and math.isnan(cell)
