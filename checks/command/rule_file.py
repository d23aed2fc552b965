"""The rule file that a serverless command is given."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from dataclasses import replace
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


def add_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="the rules or a Dataplex spec, in YAML or JSON")
    parser.add_argument("--table", help="the table that a Dataplex spec is about")
    add_rename_argument(parser, "--rename", "in place of every object's own")
    add_source_arguments(parser)
    add_date_argument(parser)
    add_calendar_argument(parser)


def read_checks(arguments: Namespace, sources: Mapping[str, Source]) -> list[Check]:
    """The file's active rules."""
    content, file = read_file(arguments.file), arguments.file
    only_source = next(iter(sources)) if len(sources) == 1 else None
    checks = read_rules(content, str(file), table=arguments.table, source=only_source).checks()
    checks = [check for check in checks if not check.rule.suspended]
    if arguments.rename is not None:
        checks = [check.renamed(arguments.rename) for check in checks]
    if arguments.calendar is not None:
        checks = [replace(check, calendar=arguments.calendar) for check in checks]
    if not checks:
        raise InputError(f"{file}:1: The file holds no active rules, so nothing would be checked.")
    for name in dict.fromkeys(check.selection.source for check in checks):
        if name not in sources:
            raise InputError(
                f"{file}: The rules need a source called '{name}'. "
                f"Give it as --source {name}=URL.{suggestion(name, sources)}"
            )
    return checks
