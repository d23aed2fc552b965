"""`weir convert`: print another tool's checks as a rule file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from checks.base.errors import InputError
from checks.importers.reader import read_file, read_rules
from checks.rules.writer import write_rules


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        help="checks for dbt, Soda, Great Expectations or Dataplex, or an ODCS contract",
    )
    parser.add_argument("--table", help="the table, for a file that names none")
    parser.add_argument("--source", help="the name to give the source (default: default)")


def run(arguments: Namespace) -> int:
    content, name = read_file(arguments.file), str(arguments.file)
    file = read_rules(content, name, table=arguments.table, source=arguments.source)
    if file.tasks or file.watch or file.calendar:
        raise InputError(f"{name}: This is a rule file already.")
    if not file.objects:
        raise InputError(f"{name}: The file holds no checks.")
    print(write_rules(file.objects), end="")
    return 0
