"""Results and progress on a terminal. rich is slow to import, so it loads only when it draws."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any

from checks.base.grouping import grouped
from checks.base.language import first_few
from checks.base.numbers import floored_percent
from checks.judge.results import Result, Status, score
from checks.judge.scores import scores

if TYPE_CHECKING:
    from rich.console import Console

    from checks.compare.differences import Difference, Page
    from checks.rules.model import Check
    from checks.run.backtest import Backtest

_STYLES = {
    Status.ERROR: "bold magenta",
    Status.ALARM: "bold red",
    Status.NO_DATA: "bold yellow",
    Status.LEARNING: "cyan",
    Status.PASS: "green",
}
_FIELDS = ("description", "completed:,.0f")
_WIDTH_IN_A_LOG = 200
_PLAIN = re.compile(r"(?!NULL$)[\w.:+-]{1,200}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TABLES_NAMED = 10
_BARS = "▁▂▃▄▅▆▇█"


@dataclass(frozen=True)
class Listeners:
    # Is told how many more rules are done.
    advance: Callable[[int], None] = lambda rules: None
    # Is told how many rows a long step has come to.
    report: Callable[[str, int], None] = lambda step, rows: None
    # Is told how many rules there are in all, once that is known.
    expect: Callable[[int], None] = lambda rules: None


@contextmanager
def progress(rules: int = 0, noun: str = "rules") -> Iterator[Listeners]:
    if not sys.stderr.isatty():
        yield Listeners()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    name, done = (TextColumn(f"{{task.{field}}}", markup=False) for field in _FIELDS)
    columns = (name, BarColumn(), done, TextColumn("{task.fields[unit]}"), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        measuring = bar.add_task("Measuring", unit="", visible=False)

        def expect(total: int) -> None:
            bar.update(measuring, total=total, unit=f"of {total} {noun}", visible=total > 0)

        expect(rules)
        steps = cache(lambda step: bar.add_task(step, total=None, unit="rows"))
        yield Listeners(
            lambda more: bar.advance(measuring, more),
            lambda step, rows: bar.update(steps(step), completed=rows),
            expect,
        )


def print_results(results: Sequence[Result]) -> None:
    """A log gets one plain line for each result, which is fast and can be searched."""
    show = _draw_results if sys.stdout.isatty() else _list_results
    for (table, partition), group in groupby(results, lambda r: (r.table, r.partition)):
        show(table, f"  {partition}".rstrip(), list(group))
    dimensions = scores(results).dimensions
    if len(dimensions) > 1:
        scored = {name: each.percent for name, each in dimensions.items()}
        shown = (
            f"{name} {floored_percent(each)}" for name, each in scored.items() if each is not None
        )
        print(", ".join(shown))
    print(_summary([result.status for result in results]))


def _draw_results(table: str, partition: str, results: Sequence[Result]) -> None:
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(min_width=8), Column(overflow="fold"), Column(overflow="fold"))
    grid = Table(*columns, box=None, show_header=False, padding=(0, 0, 0, 2))
    for result in results:
        name = Text.assemble(result.rule, ("" if result.strong else " (weak)", "dim"))
        grid.add_row(Text(result.status, _STYLES[result.status]), name, Text(result.message))
    _console().print(Text.assemble((table, "bold"), (partition, "dim")), grid, "", sep="\n")


def _list_results(table: str, partition: str, results: Sequence[Result]) -> None:
    names = [result.rule + ("" if result.strong else " (weak)") for result in results]
    width = max(map(len, names))
    lines = (
        f"  {result.status:<8}  {name:<{width}}  {result.message}"
        for result, name in zip(results, names, strict=True)
    )
    print(*(_CONTROL.sub(" ", line) for line in (table + partition, *lines, "")), sep="\n")


def print_watched(results: Sequence[Result], *, is_verbose: bool = False) -> None:
    """The tables that need a look, worst last so that they stay on the screen."""
    from rich.table import Column, Table
    from rich.text import Text

    console, order = _console(), list(reversed(Status))
    shown = [each for each in results if is_verbose or each.status is not Status.PASS]
    shown.sort(key=lambda each: order.index(each.status))
    # Tables of which the same is said, as after a holiday or an outage, share an entry.
    for alike in grouped(shown, lambda each: id(each) if is_verbose else _said(each)).values():
        result = alike[0]
        grid = Table(
            Column(min_width=8), Column(overflow="fold"), box=None, show_header=False, padding=0
        )
        findings = result.details.get("findings", [])
        for finding in findings:
            kind = ("broken", "red") if finding["invariant"] else ("unusual", "yellow")
            grid.add_row(Text.assemble("  ", kind, "  "), Text(finding["message"]))
        if not findings:
            grid.add_row("  " + " " * 9, Text(result.message))
        if is_verbose or (result.status.fails and len(alike) == 1):
            for note in _choices(result.details):
                grid.add_row("", Text(note, "dim"))
        status = f"{result.status:<11}", _STYLES[result.status]
        names = first_few([each.table for each in alike], _TABLES_NAMED)
        console.print(Text.assemble(status, (names, "bold")), grid, "", sep="\n")
    days = ", ".join(sorted({f"{result.at:%Y-%m-%d}" for result in results if result.at}))
    counts = Counter(result.status for result in results)
    tally = ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])
    tables = "1 table" if len(results) == 1 else f"{len(results):,} tables"
    console.print(f"Watched {tables}{days and f' for {days}'}: {tally}.")


def _said(result: Result) -> str:
    return repr([result.message, *(each["message"] for each in result.details.get("findings", []))])


def _choices(details: dict[str, Any]) -> list[str]:
    if not (chosen := details.get("chosen")):
        return []
    facts = {
        "time column": chosen["time_column"] or "none",
        "delay in days": chosen["delay_days"],
        "key": ", ".join(map(str, chosen["key"])),
        "segments": ", ".join(chosen["segments"]),
    }
    said = "; ".join(f"{name}: {value}" for name, value in facts.items() if value)
    return [f"({said})", *details.get("left_out", [])]


def print_backtest(check: "Check", found: "Backtest") -> None:
    """The values as a strip of bars, then each period that would have alerted."""
    from rich.text import Text

    console = _console()
    console.print(Text.assemble((check.selection.label, "bold"), f"  {check.rule.name}"))
    values = [point.value if isinstance(point.value, Fraction) else 0 for point in found.points]
    if values:
        low, high = min(0, *values), max(0, *values)
        bars = [_BARS[(len(_BARS) - 1) * (value - low) // (high - low or 1)] for value in values]
        styles = [_STYLES[point.status] for point in found.points]
        console.print(Text.assemble("  ", *zip(bars, styles, strict=True)))
    console.print(f"  {found.summary}" + (f" The value {found.shape}." if found.shape else ""))
    for point in found.points:
        if point.status.fails:
            status = (point.status, _STYLES[point.status])
            when = check.period.label(point.at)
            console.print(Text.assemble(f"  {when}  ", status, f"  {point.message}"))
    console.print()


def print_comparison(result: Result, page: "Page | None") -> None:
    """The counts, how the columns differ, and the first rows that do."""
    from rich.text import Text

    console, details = _console(), result.details
    console.print(Text.assemble((result.status, _STYLES[result.status]), f"  {result.message}"))
    ratio = details["match_ratio"]
    matched = "" if ratio is None else f"; {floored_percent(ratio * 100, 4)} of the first match"
    console.print(f"Rows: {details['object_rows']:,} and {details['against_rows']:,}{matched}.")
    schema = details["schema"]
    is_cut = ", ".join(details["not_compared"]) not in result.message
    notes = {
        "Read from the second": list(filter(None, [details["against_partition"]])),
        "Not compared": details["not_compared"] if is_cut else [],
        "Only in the first": schema["only_in_object"],
        "Only in the second": schema["only_in_against"],
        "Types": [f"{n} ({t['object']}, {t['against']})" for n, t in schema["retyped"].items()],
    }
    for title, names in notes.items():
        if names:
            console.print(f"{title}: {', '.join(names)}.")
    if page:
        console.print()
        for row in page.rows:
            console.print(f"{row.outcome:<12}{_described(row, page.keys or page.columns)}")
        if more := page.total + details["differences_left_out"] - len(page.rows):
            console.print(f"and {more:,} more")


def _described(row: "Difference", keys: list[str]) -> str:
    def spelt(value: str | None) -> str:
        return "NULL" if value is None else value if _PLAIN.fullmatch(value) else repr(value[:200])

    key = ", ".join(
        f"{cell.column}={spelt(cell.other if row.side == 'against' else cell.own)}"
        for cell in row.cells
        if cell.column in keys
    )
    changes = [f"{c.column}: {spelt(c.own)} -> {spelt(c.other)}" for c in row.cells if c.is_changed]
    return "  ".join([key, *changes])


def _console() -> "Console":
    from rich.console import Console

    width = None if sys.stdout.isatty() else _WIDTH_IN_A_LOG
    return Console(width=width, markup=False, emoji=False, highlight=False)


def _summary(statuses: list[Status]) -> str:
    counts = Counter(statuses)
    summary = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    percent = score(statuses)
    return summary if percent is None else f"{summary}. Score {floored_percent(percent)}."
