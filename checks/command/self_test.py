"""`weir test-source`: ask a source questions whose answers are known, and print a report."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from checks.command.arguments import add_timeout_argument, read_sources
from checks.command.session import open_session
from checks.engines.self_test_report import self_test_report
from checks.tables.workspace import LocalWorkspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("source", nargs=1, metavar="URL", help="such as mssql://user@host/db")
    add_timeout_argument(parser)
    parser.set_defaults(allow_function=[], allow_parameter=[])
    parser.epilog = (
        "It reads no table, and the report names no host or account. Exits with 1 if an answer "
        "is wrong, and with 2 if it cannot connect."
    )


def run(arguments: Namespace) -> int:
    sources = read_sources(arguments)
    with open_session(sources, LocalWorkspace(Path())) as session:
        report = self_test_report(session.engine(*sources))
    print(report.text)
    return 1 if report.failed else 0
