"""Columns that were added, dropped or given another type since an earlier run."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date

from checks.base.language import _, first_few
from checks.watch.finding import Finding
from checks.watch.remembering.trust import Trust

_MOST_NAMED = 10


def changes(
    trust: Trust, types: dict[str, str], is_skipped: Callable[[str], bool], day: date
) -> list[Finding]:
    notes = trust.notes
    accepted = notes.accepted_types or types
    if trust.is_accepted(("dropped", "retyped"), day):
        accepted = notes.seen_types
    accepted = {name: each for name, each in accepted.items() if not is_skipped(name)}
    # A new column does no harm, and is reported once, unless it may be another's new name.
    is_told = trust.is_accepted(("added",), day) or day > max(notes.reported, default=day)
    if is_told and accepted.keys() <= types.keys():
        accepted = {n: each for n, each in notes.seen_types.items() if n in types} | accepted
    accepted |= {name: each for name, each in types.items() if is_skipped(name)}
    notes.accepted_types, notes.seen_types = accepted, types
    return list(_findings(accepted, types))


def _findings(accepted: Mapping[str, str], types: Mapping[str, str]) -> Iterator[Finding]:
    added = [name for name in types if name not in accepted]
    dropped = [name for name in accepted if name not in types]
    retyped = [name for name in types if accepted.get(name, types[name]) != types[name]]
    if dropped:
        message = _listing(_("These columns are gone: {columns}."), dropped)
        if added:
            message += _listing(_(" These are new, and may be their new names: {columns}."), added)
        yield _finding("dropped", dropped + added, message)
    if retyped:
        sentence = _("{column} is now {now}. It was {before}.")
        each = (
            sentence.format(column=n, now=types[n], before=accepted[n])
            for n in retyped[:_MOST_NAMED]
        )
        yield _finding("retyped", retyped, " ".join(each))
    if added and not dropped:
        yield _finding("added", added, _listing(_("These columns are new: {columns}."), added))


def _listing(sentence: str, names: list[str]) -> str:
    return sentence.format(columns=first_few(names, _MOST_NAMED))


def _finding(signal: str, names: list[str], message: str) -> Finding:
    return Finding(
        signal=signal,
        column=names[0],
        others=names[1:],
        message=message,
        is_invariant=signal != "added",
        rule={"template": "schema"},
    )
