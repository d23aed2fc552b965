"""`weir watch`: look for breaks in whole schemas, with no rules, no file and no server."""

from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from checks.base.errors import InputError
from checks.base.fields import problems
from checks.command import display
from checks.command.arguments import (
    add_calendar_argument,
    add_date_argument,
    add_list_argument,
    add_source_arguments,
    read_sources,
)
from checks.command.check import print_json
from checks.command.rule_file import watched_checks
from checks.command.session import open_session
from checks.judge.results import exit_code
from checks.rules.rule_file import RuleFile
from checks.rules.watches import Watch
from checks.run.watching import run_each
from checks.tables.workspace import LocalWorkspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "tables",
        nargs="+",
        metavar="SCHEMA_OR_PATTERN",
        help="a schema such as shop, or a pattern such as 'stage_*' or 'shop.order*'",
    )
    add_list_argument(
        parser,
        "--exclude",
        "PATTERN",
        "schemas or tables to leave out, such as '*_tmp'; repeat it for several",
    )
    add_source_arguments(parser)
    add_date_argument(parser)
    add_calendar_argument(parser)
    parser.add_argument("--timezone", help="the zone in which days begin (default: UTC)")
    parser.add_argument(
        "--strong", action="store_true", help="let findings and errors decide the exit code"
    )
    parser.add_argument(
        "--verbose", action="store_true", help="show every table, and what Weir chose for it"
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    parser.epilog = (
        "Exits with 2 if the input is wrong or the tables cannot be listed, and otherwise with 0. "
        "With --strong, also with 2 if a table could not be watched, and with 1 on a finding."
    )


def run(arguments: Namespace) -> int:
    sources = read_sources(arguments)
    if len(sources) > 1:
        raise InputError("Give one --source. To watch several, list them in a rule file.")
    given = {key: getattr(arguments, key) for key in ("tables", "exclude", "timezone")}
    strength = "strong" if arguments.strong else "weak"
    try:
        watch = Watch.model_validate({**given, "source": next(iter(sources)), "strength": strength})
    except ValidationError as error:
        raise InputError("\n".join(f"{at[0]}: {said}" for at, said in problems(error))) from None
    with open_session(sources, LocalWorkspace(Path.cwd())) as session:
        checks = watched_checks(session, RuleFile(watch=[watch], calendar=arguments.calendar))
        with display.progress(len(checks), "tables") as progress:
            results = run_each(
                session,
                checks,
                at=arguments.date,
                now=datetime.now(UTC),
                on_measured=progress.advance,
            )
    if arguments.json:
        print_json(results)
    else:
        display.print_watched(results, is_verbose=arguments.verbose)
    return exit_code(results)
