"""`weir check`: run a rule file once, with no server."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, time
from pathlib import Path

from checks.base.errors import CheckError, InputError, suggestion
from checks.command import display
from checks.command.arguments import add_list_argument, business_time, read_sources
from checks.command.rule_file import add_file_arguments, read_checks_and_file, watched_checks
from checks.command.session import open_session
from checks.command.state import State
from checks.judge.results import Result, Status, exit_code
from checks.judge.scores import report_of
from checks.rules.model import Check
from checks.run.runner import run_checks
from checks.run.watching import run_each
from checks.tables.workspace import LocalWorkspace
from checks.time.periods import BusinessTime
from checks.time.spans import Span


def configure(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    add_list_argument(
        parser, "--writable", "NAME", "a source in which a comparison's output may make its table"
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
    parser.add_argument(
        "--junit", type=Path, metavar="FILE", help="also write them as JUnit XML, for a CI system"
    )
    parser.epilog = (
        "Exits with 2 if a strong rule could not be measured or the input is wrong, "
        "with 1 if a strong rule alarmed or had no data, and otherwise with 0."
    )


def run(arguments: Namespace) -> int:
    # So that a run which is killed leaves neither an earlier report, nor one with no failure.
    _write_junit(arguments, [], "The run did not finish.")
    try:
        return _run(arguments)
    except (InputError, CheckError) as error:
        _write_junit(arguments, [], str(error))
        raise


def _run(arguments: Namespace) -> int:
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
    checks = [with_span(each, arguments.date, arguments.since, now, state) for each in checks]
    with (
        display.progress(len(checks)) as progress,
        open_session(sources, LocalWorkspace(arguments.file.parent, progress.report)) as session,
    ):
        results = run_checks(
            session, checks, at=arguments.date, now=now, on_measured=progress.advance
        )
        try:
            tables, problem = watched_checks(session, file), ""
        except (InputError, CheckError) as error:
            print(error, file=sys.stderr)  # The objects' results are still worth printing.
            tables, problem = [], str(error)
        progress.expect(len(checks) + len(tables))
        watched = run_each(
            session, tables, at=arguments.date, now=now, on_measured=progress.advance
        )
        scanned = session.scanned_bytes()
    _print_scanned(scanned)
    if arguments.json:
        print_json([*results, *watched])
    else:
        if results:
            display.print_results(results)
        if watched:
            display.print_watched(watched)
    _write_junit(arguments, [*results, *watched], problem)
    if state:
        state.save(zip(checks, results, strict=True))
    return 2 if file.watch and not watched else exit_code([*results, *watched])


def _print_scanned(scanned_bytes: int | None) -> None:
    if scanned_bytes is not None:
        from rich.filesize import decimal

        print(f"Scanned {decimal(scanned_bytes)}.", file=sys.stderr)


def _write_junit(arguments: Namespace, results: Sequence[Result], problem: str) -> None:
    if not (path := arguments.junit):
        return
    from checks.command.junit import as_junit

    if path.resolve() in [each.resolve() for each in (arguments.file, arguments.state) if each]:
        raise InputError(f"--junit {path}: The command reads this file. Name another.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(as_junit(results, problem), "utf-8")
    except OSError as error:
        raise InputError(f"--junit {path}: {error.strerror}.") from None


def with_span(
    check: Check,
    at: BusinessTime | None,
    since: BusinessTime | None,
    now: datetime,
    state: State | None = None,
) -> Check:
    """An incremental check with its span. What the state holds comes before `since`."""
    if not check.incremental:
        return check
    last = check.business_period(at, now)
    alone = Span(last, check.period.shift(last, 1))
    if last > check.period.last_complete(now, check.zone):
        return check.over(alone)  # Its result will say that this has not ended.
    seen = state.before(check, alone.end) if state else None
    start = seen.end if seen else since
    if start is not None and not isinstance(start, datetime):
        start = datetime.combine(start, time())
    watermark = start and check.period.holding(start, check.zone)
    found = check.after(watermark, now=now, at=at)
    if found is None:
        raise InputError(f"--since {since}: No period has closed since, up to the date.")
    return replace(found, seen=seen if seen and seen.rows else None)


def print_json(results: Sequence[Result]) -> None:
    print(json.dumps(report_of(results), allow_nan=False, indent=2))
    # The JSON usually goes to a program; the person reading the job's log needs the cause too.
    for result in results:
        if result.status is Status.ERROR:
            print(f"{result.table}: {result.rule}: {result.message}", file=sys.stderr)
