"""`weir check`: run a rule file once, with no server."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, time
from pathlib import Path

from checks.base.errors import CheckError, InputError, suggestion
from checks.base.grouping import grouped
from checks.command import display
from checks.command.arguments import business_time, read_sources
from checks.command.rule_file import add_file_arguments, read_checks_and_file, watched_checks
from checks.command.session import open_session
from checks.command.state import State
from checks.judge.results import Result, Status
from checks.judge.scores import scores
from checks.rules.model import Check
from checks.run.runner import run_checks
from checks.run.watching import run_each
from checks.tables.workspace import LocalWorkspace
from checks.time.spans import Span


def configure(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument(
        "--writable",
        action="append",
        default=[],
        metavar="NAME",
        help="a source in which a comparison's output may make its table",
    )
    parser.add_argument(
        "--since",
        type=business_time,
        metavar="DATE",
        help="where incremental objects start to read (default: at their first row)",
    )
    parser.add_argument(
        "--state",
        type=Path,
        metavar="FILE",
        help="where incremental objects keep what they have read, to go on and to find late rows",
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    parser.epilog = (
        "Exits with 2 if a strong rule could not be measured or the input is wrong, "
        "with 1 if a strong rule alarmed or had no data, and otherwise with 0."
    )


def run(arguments: Namespace) -> int:
    sources = {
        name: replace(source, is_writable=name in arguments.writable)
        for name, source in read_sources(arguments).items()
    }
    for name in arguments.writable:
        if name not in sources:
            raise InputError(f"--writable: There is no source '{name}'.{suggestion(name, sources)}")
    checks, file = read_checks_and_file(arguments, sources)
    now = datetime.now(UTC)
    state = State(arguments.state) if arguments.state else None
    checks = [
        _onwards(each, arguments, state, now) if each.incremental else each for each in checks
    ]
    with (
        display.progress(len(checks)) as progress,
        open_session(sources, LocalWorkspace(arguments.file.parent, progress.report)) as session,
    ):
        results = run_checks(
            session, checks, at=arguments.date, now=now, on_measured=progress.advance
        )
        try:
            tables = watched_checks(session, file)
        except (InputError, CheckError) as error:
            print(error, file=sys.stderr)  # The objects' results are still worth printing.
            tables = []
        progress.expect(len(checks) + len(tables))
        watched = run_each(
            session, tables, at=arguments.date, now=now, on_measured=progress.advance
        )
    if arguments.json:
        print_json([*results, *watched])
    else:
        if results:
            display.print_results(results)
        if watched:
            display.print_watched(watched)
    if state:
        state.save(zip(checks, results, strict=True))
    return 2 if file.watch and not watched else exit_code([*results, *watched])


def _onwards(check: Check, arguments: Namespace, state: State | None, now: datetime) -> Check:
    """The check with its span. What the state holds comes before `--since`."""
    last = check.business_period(arguments.date, now)
    alone = Span(last, check.period.shift(last, 1))
    if last > check.period.last_complete(now, check.zone):
        return check.over(alone)  # Its result will say that this has not ended.
    seen = state.before(check, alone.end) if state else None
    since = seen.end if seen else arguments.since
    if since is not None and not isinstance(since, datetime):
        since = datetime.combine(since, time())
    watermark = since and check.period.holding(since, check.zone)
    found = check.after(watermark, now=now, at=arguments.date)
    if found is None:
        raise InputError(f"--since {arguments.since}: No period has closed since, up to the date.")
    return replace(found, seen=seen if seen and seen.rows else None)


def exit_code(results: Sequence[Result]) -> int:
    strong = {result.status for result in results if result.strong}
    return 2 if Status.ERROR in strong else int(any(status.fails for status in strong))


def print_json(results: Sequence[Result]) -> None:
    by_table = grouped(results, lambda result: result.table)
    report = scores(results).as_json() | {
        "tables": {table: scores(each).as_json() for table, each in by_table.items()},
        "results": [result.as_json() for result in results],
    }
    del report["columns"]  # Two tables may share a column's name.
    print(json.dumps(report, allow_nan=False, indent=2))
    # The JSON usually goes to a program; the person reading the job's log needs the cause too.
    for result in results:
        if result.status is Status.ERROR:
            print(f"{result.table}: {result.rule}: {result.message}", file=sys.stderr)
