"""The rule file that a serverless command is given."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path

from checks.base.errors import InputError, suggestion
from checks.command.arguments import (
    add_calendar_argument,
    add_date_argument,
    add_rename_argument,
    add_source_arguments,
)
from checks.engines.sources import Source
from checks.importers.reader import read_file, read_rules
from checks.rules.model import Check
from checks.rules.rule_file import RuleFile
from checks.run.watching import tables_of
from checks.tables.session import Session
from checks.time.calendars import NO_CALENDAR


def add_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a rule file, or another tool's checks")
    parser.add_argument("--table", help="the table, for a file that names none")
    add_rename_argument(parser, "--rename", "in place of every object's own")
    add_source_arguments(parser)
    add_date_argument(parser)
    add_calendar_argument(parser)


def read_checks(arguments: Namespace, sources: Mapping[str, Source]) -> list[Check]:
    """The active rules of the file's objects."""
    checks, _file = read_checks_and_file(arguments, sources)
    if not checks:
        raise InputError(f"{arguments.file}:1: The file has no objects. Run it with weir check.")
    return checks


def read_checks_and_file(
    arguments: Namespace, sources: Mapping[str, Source]
) -> tuple[list[Check], RuleFile]:
    content, file = read_file(arguments.file), arguments.file
    only_source = next(iter(sources)) if len(sources) == 1 else None
    rules = read_rules(content, str(file), table=arguments.table, source=only_source)
    if arguments.calendar is not None:
        rules = rules.model_copy(update={"calendar": arguments.calendar})
    checks = active_checks(rules, file, sources)
    if arguments.rename is not None:
        checks = [check.renamed(arguments.rename) for check in checks]
    return checks, rules


def active_checks(
    rules: RuleFile, file: Path, sources: Mapping[str, Source], how: str = "--source {name}=URL"
) -> list[Check]:
    """Refuses a file that would check nothing, or that needs another source. `how` gives one."""
    checks = [check for check in rules.checks() if not check.rule.suspended]
    if not (checks or rules.watch):
        raise InputError(f"{file}:1: The file holds no active rules, so nothing would be checked.")
    needed = [*(check.selection.source for check in checks), *(w.source for w in rules.watch)]
    for name in dict.fromkeys(needed):
        if name not in sources:
            raise InputError(
                f"{file}: The rules need a source called '{name}'. "
                f"Give it as {how.format(name=name)}.{suggestion(name, sources)}"
            )
    return checks


def watched_checks(session: Session, file: RuleFile) -> list[Check]:
    """A table that several watches match belongs to the first. Raises CheckError."""
    checks: dict[tuple[str, str], Check] = {}
    for watch in file.watch:
        found = tables_of(session, watch)
        if found.problems:
            raise InputError("\n".join(found.problems))
        if not found.tables:
            raise InputError(f"Every table of '{watch.title}' is excluded.")
        for table in watch.corrections.keys() - found.tables:
            hint = suggestion(table, found.tables)
            print(f"warning: '{table}' has corrections, but is not watched.{hint}", file=sys.stderr)
        for table in found.tables:
            (check,) = watch.object_for(table).checks(calendar=file.calendar or NO_CALENDAR)
            checks.setdefault((watch.source, table), check)
    return list(checks.values())
