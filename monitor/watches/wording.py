"""The words of a message about several tables."""

from collections.abc import Mapping, Sequence

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from checks.base.grouping import grouped
from checks.base.language import first_lines, full_stop
from monitor.models import WatchedTable, WatchFinding

# A table with no finding could not be watched.
ByTable = Mapping[WatchedTable, Sequence[WatchFinding]]

# More tables than this with the same signal are taken for one event, and share a line.
_MOST_APART = 5
_MOST_LINES = 25
_FINDINGS_NAMED = 3


def target(found: ByTable) -> str:
    many = ngettext("{count:,} table", "{count:,} tables", len(found)).format(count=len(found))
    return many if len(found) > 1 else next(iter(found)).name


def content(found: ByTable, *, with_rows: bool) -> str:
    """A line for each table or each event, the widest first."""
    by_signal = grouped(found, lambda table: next((each.signal for each in found[table]), ""))
    lines = []
    for tables in sorted(by_signal.values(), key=len, reverse=True):
        if len(tables) <= _MOST_APART:
            lines += [_line(table, found[table], with_rows) for table in tables]
            continue
        first = found[tables[0]]
        line = _("{signal} in {count:,} tables, such as {tables}.").format(
            signal=first[0].signal_label if first else _("Errors"),
            count=len(tables),
            tables=", ".join(table.name for table in tables[:_MOST_APART]),
        )
        lines.append(f"{line} {_line(tables[0], first[:1], with_rows)}")
    return "\n".join(first_lines(lines, _MOST_LINES))


def joined(sentences: Sequence[str]) -> str:
    return " ".join(first_lines(list(map(_sentence, sentences)), _FINDINGS_NAMED))


def _sentence(text: str) -> str:
    return full_stop(text.rstrip(".\u3002"))


def _line(table: WatchedTable, findings: Sequence[WatchFinding], with_rows: bool) -> str:
    said = [each.message if with_rows else each.summary for each in findings]
    latest = None if said else table.rule.latest
    return f"{table}: {latest.message if latest else joined(list(dict.fromkeys(said)))}"
