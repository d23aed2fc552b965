"""Asking a server the probes' questions, and refusing what relies on an answer that was wrong."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from sqlglot import exp

from checks.base.errors import CheckError, SourceError
from checks.base.language import _
from checks.engines.connection import Connection
from checks.engines.dialect import Dialect
from checks.engines.probes import CONSTANTS, PROBES, ROWS, Probe
from checks.sql import build


@dataclass(frozen=True)
class Outcome:
    probe: Probe
    sql: str
    # What was wrong, in English. Empty if all was right.
    fault: str = ""


class SelfTest:
    """Each probe runs once, when it is first asked for."""

    def __init__(self, connection: Connection, dialect: Dialect) -> None:
        # Its own copy stays free of what `guard` adds.
        self._connection, self._dialect = connection, copy(dialect)
        self.probes = [probe for probe in PROBES if probe.applies_to(dialect)]
        self._outcomes: dict[Probe, Outcome] = {}

    def outcome(self, probe: Probe) -> Outcome:
        """Raises SourceError. The probes that can share its statement run with it."""
        if probe not in self._outcomes:
            is_alone = probe.extend or probe.may_fail
            shared = [each for each in self.probes if not (each.extend or each.may_fail)]
            for found in self.run([probe] if is_alone else shared):
                self._outcomes[found.probe] = found
        return self._outcomes[probe]

    def run(self, probes: Sequence[Probe]) -> list[Outcome]:
        """In one statement. If anything is wrong in that, its halves are tried apart."""
        sql = ""
        try:
            query, right = self._query(probes)
            sql = self._dialect.render(query)
            rows = self._connection.execute(sql)
        except SourceError:
            raise
        except CheckError as error:  # The server has read no table, so its text quotes no row.
            said = getattr(error, "withheld", "") or error
            fault = "" if len(probes) == 1 and probes[0].may_fail else f"Refused: {said}"
        else:
            found = [cell for row in rows for cell in row]
            is_right = len(found) == len(right) and all(map(_is_right, found, right))
            fault = "" if is_right else f"Expected {_listed(right)}, but got {_listed(found)}."
        if fault and len(probes) > 1:
            middle = len(probes) // 2
            return [*self.run(probes[:middle]), *self.run(probes[middle:])]
        return [Outcome(probe, sql, fault) for probe in probes]

    def guard(self, dialect: Dialect) -> None:
        """Make the dialect raise CheckError where it would write SQL that the server gets wrong.

        All SQL comes from its methods, so no template or feature can go around this.
        """
        for name in {name for probe in self.probes for name in probe.needs}:
            setattr(dialect, name, self._guarded(name, getattr(dialect, name)))

    def _guarded(self, name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        probes = [probe for probe in self.probes if name in probe.needs]

        def guarded(*arguments: Any, **options: Any) -> Any:
            for probe in probes:
                known = self._outcomes.get(probe)
                is_in_doubt = known is None or known.fault
                if is_in_doubt and probe.needs[name](*arguments) and self.outcome(probe).fault:
                    raise CheckError(
                        _(
                            "The server failed Weir's self-test on {topic}, so this could give a "
                            "wrong answer. For the report, run: weir test-source URL"
                        ).format(topic=_(probe.topic))
                    )
            return method(*arguments, **options)

        return guarded

    def _query(self, probes: Sequence[Probe]) -> tuple[exp.Select, list[float | None]]:
        """On a table of constants that has a column for each probe. And the right answers."""
        dialect = self._dialect
        named = {f"p{n}": (probe, probe.column(dialect)) for n, probe in enumerate(probes)}
        rows = [
            dialect.one_row(
                build.alias(dialect.constant(probe.values[row], column), name)
                for name, (probe, column) in named.items()
            )
            for row in range(ROWS)
        ]
        questions = [
            question
            for name, (probe, column) in named.items()
            for question in probe.ask(dialect, build.column(CONSTANTS, name), column)
        ]
        constants = build.subquery(exp.union(*rows, distinct=False, copy=False), CONSTANTS)
        items = [build.alias(sql, f"a{n}") for n, (sql, _right) in enumerate(questions)]
        query = build.select(items, constants)
        if extend := probes[0].extend:
            query = extend(dialect, query, build.column(CONSTANTS, "p0"))
        return query, [right for _sql, right in questions]


def _is_right(cell: object, right: float | None) -> bool:
    if right is None or not isinstance(cell, int | float | Decimal):
        return cell is right
    return math.isnan(cell) if math.isnan(right) else cell == right


def _listed(cells: Sequence[object]) -> str:
    return ", ".join("NULL" if cell is None else str(cell) for cell in cells) or "no row"
