"""Comparing every table of a schema with its namesake in another, for whoever signs off."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from checks.base.errors import CancelledError, CheckError
from checks.base.language import _
from checks.compare.suggesting.suggestions import suggest_keys
from checks.judge.results import Result, Status
from checks.rules.model import Check, Rule
from checks.run.runner import run_checks
from checks.tables.rows import Rows
from checks.tables.selection import Selection
from checks.tables.session import Session


@dataclass(frozen=True)
class Schema:
    source: str
    name: str

    def __str__(self) -> str:
        return _("{name} in {source}").format(name=self.name, source=self.source)


@dataclass(frozen=True)
class Compared:
    against: str
    keys: list[str]
    result: Result


@dataclass(frozen=True)
class SchemaReport:
    own: Schema
    other: Schema
    at: datetime
    ignored: Sequence[str]
    tables: list[Compared]
    only_in_object: list[str]
    only_in_against: list[str]

    @property
    def status(self) -> Status:
        """A table that the other side lacks fails it. One that only the other has does not."""
        statuses = {each.result.status for each in self.tables}
        if Status.ERROR in statuses:
            return Status.ERROR
        if self.only_in_object or Status.ALARM in statuses:
            return Status.ALARM
        return Status.PASS if statuses else Status.NO_DATA

    @property
    def summary(self) -> str:
        matching = sum(each.result.status is Status.PASS for each in self.tables)
        total = len(self.tables) + len(self.only_in_object)
        return _("{matching:,} of {total:,} tables of {own} match {other}.").format(
            matching=matching, total=total, own=self.own, other=self.other
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "status": self.status.value,
            "summary": self.summary,
            "at": self.at.isoformat(timespec="seconds"),
            "ignored": list(self.ignored),
            "only_in_object": self.only_in_object,
            "only_in_against": self.only_in_against,
            "results": [
                {**each.result.as_json(), "against": each.against, "keys": each.keys}
                for each in self.tables
            ],
        }

    def as_text(self) -> str:
        lines = [self.summary, _("Compared at {time}.").format(time=f"{self.at:%Y-%m-%d %H:%M %Z}")]
        if self.ignored:
            lines.append(_("Columns ignored: {names}.").format(names=", ".join(self.ignored)))
        lines.append("")
        for each in self.tables:
            keys = ", ".join(each.keys)
            by = _("by {keys}").format(keys=keys) if keys else _("by whole rows")
            lines.append(
                f"{each.result.status:<8}{each.result.table} ({by}): {each.result.message}"
            )
        for outcome, names, sentence in [
            ("missing", self.only_in_object, _("{name} has no table in {other}.")),
            ("extra", self.only_in_against, _("{name} is only in {other}.")),
        ]:
            lines += [f"{outcome:<8}{sentence.format(name=n, other=self.other)}" for n in names]
        return "\n".join(lines)


def compare_schemas(
    session: Session,
    own: Schema,
    other: Schema,
    *,
    now: datetime,
    zone: ZoneInfo = ZoneInfo("UTC"),  # noqa: B008
    ignore: Sequence[str] = (),
    keys: Mapping[str, Sequence[str]] = {},
    on_compared: Callable[[int, int], None] = lambda done, total: None,
) -> SchemaReport:
    """`keys` go by table. Others are guessed, and a guess that is not unique gives way to none."""
    own_tables, other_tables = _tables(session, own), _tables(session, other)
    given = {
        session.engine(side.source).bare_name(table).casefold(): list(names)
        for table, names in keys.items()
        for side in (own, other)
    }
    paired = [name for name in own_tables if name in other_tables]
    compared: list[Compared] = []
    for name in paired:
        on_compared(len(compared), len(paired))
        against = {"source": other.source, "table": other_tables[name]}
        selection = Selection(source=own.source, table=own_tables[name])
        compared.append(_compare(session, selection, against, given.get(name), ignore, now, zone))
        if session.is_cancelled:
            raise CancelledError
    missing = [table for name, table in own_tables.items() if name not in other_tables]
    extra = [table for name, table in other_tables.items() if name not in own_tables]
    return SchemaReport(own, other, now, ignore, compared, missing, extra)


def _compare(
    session: Session,
    selection: Selection,
    against: dict[str, str],
    keys: list[str] | None,
    ignore: Sequence[str],
    now: datetime,
    zone: ZoneInfo,
) -> Compared:
    ignored: list[str] = []
    guess: list[str] = []
    with suppress(CheckError):  # The comparison will report it.
        rows = Rows.open(session, selection, now.replace(tzinfo=None), zone)
        folded = {name.casefold() for name in ignore}
        ignored = [name for name in rows.table.columns if name.casefold() in folded]
        if keys is None:
            guess = next(iter(suggest_keys(rows, set(rows.table.columns) - set(ignored))), [])

    def by(keys: list[str]) -> Compared:
        match = {"against": against, "keys": keys, "ignore": ignored}
        named = {"name": "matches", "template": "dataset_match", "allow_empty": True}
        check = Check(selection=selection, rule=Rule.model_validate(named | match), zone=zone)
        (result,) = run_checks(session, [check], at=None, now=now)
        return Compared(against["table"], keys, result)

    if keys is not None:
        return by(keys)
    found = by(guess)
    return by([]) if found.result.details.get("duplicated") else found


def _tables(session: Session, schema: Schema) -> dict[str, str]:
    """As rules name them, by the name that pairs them."""
    names = session.engine(schema.source).bare_names(schema.name)
    folded = Counter(name.casefold() for name in names.values())
    # Namesakes within one schema keep their full spelling, so that none is passed over.
    return {
        n.casefold() if folded[n.casefold()] == 1 else table: table for table, n in names.items()
    }
