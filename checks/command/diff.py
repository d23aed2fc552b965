"""`weir diff`: compare two tables, queries or schemas, with no rule file and no server."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

from checks.base.errors import InputError
from checks.base.scratch import scratch_folder
from checks.command import datasets, display
from checks.command.arguments import add_source_arguments
from checks.command.session import open_session
from checks.compare.differences import page_differences
from checks.engines.sources import Source
from checks.judge.results import Status, exit_code
from checks.rules.model import Check, DataObject
from checks.run.runner import run_checks
from checks.run.schema_comparison import Schema, compare_schemas
from checks.tables.session import Session
from checks.tables.workspace import LocalWorkspace, Progress
from checks.transfer.destination import Which

_FOR_ONE_TABLE = """key column cast tolerance alarm to to_table filter partition window rename
    against_filter against_partition against_window against_rename
    file_format against_file_format""".split()


class _Showing(LocalWorkspace):
    def __init__(self, differences: Path | None, on_progress: Progress) -> None:
        super().__init__(Path(), on_progress)
        self._differences = differences

    def differences_path(self, rule: str) -> Path | None:
        return self._differences


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("table", help="a table, or a query")
    parser.add_argument("other", nargs="?", help="what to compare it with (default: the same)")
    add_source_arguments(parser)
    parser.add_argument("--against", metavar="URL", help="the other's source (default: the same)")
    parser.add_argument("--schema", action="store_true", help="compare two schemas' tables by name")
    names: dict[str, Any] = {"action": "extend", "type": _names, "default": [], "metavar": "A,B"}
    parser.add_argument("--key", **names, help="what pairs the rows (default: whole rows)")
    parser.add_argument("--column", **names, help="compare only these")
    parser.add_argument("--ignore", **names, help="leave these out")
    settings: dict[str, Any] = {"action": "append", "type": _setting, "default": []}
    parser.add_argument("--cast", **settings, metavar="COLUMN=TYPE", help="convert both sides")
    parser.add_argument("--tolerance", **settings, metavar="COLUMN=N", help="allow this difference")
    parser.add_argument("--alarm", help="when to fail, as 'percent > 1' (default: any difference)")
    datasets.add_selection_arguments(parser)
    datasets.add_selection_arguments(parser, "against-", " of the other")
    datasets.add_time_arguments(parser)
    datasets.add_destination_arguments(parser, required=False)
    parser.add_argument(
        "--rows",
        choices=get_args(Which),
        default="failing",
        help="which to write (default: failing)",
    )
    parser.add_argument(
        "--show", type=int, default=10, metavar="N", help="differing rows to print (default: 10)"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.epilog = "Exits with 0 if they match, 1 if not, and 2 if they could not be compared."


def run(arguments: Namespace) -> int:
    other_rows = arguments.against_filter or arguments.against_partition or arguments.against_window
    if not (arguments.other or arguments.against or other_rows):
        raise InputError("Name another table, or give another source with --against.")
    sources = datasets.read_all_sources(arguments, against=arguments.against)
    check = _check(arguments, sources)
    if arguments.schema:
        return _compare_schemas(arguments, sources, check)
    with scratch_folder() as folder:
        kept = Path(folder, "rows.parquet")
        is_shown = arguments.show > 0 and not arguments.json
        with _session(sources, kept if is_shown else None) as session:
            (result,) = run_checks(session, [check], at=arguments.date, now=datetime.now(UTC))
        if arguments.json:
            print(json.dumps(result.as_json(), allow_nan=False, indent=2))
        if result.status is Status.ERROR:
            raise InputError(result.message)
        if not arguments.json:
            page = page_differences(kept, limit=arguments.show) if kept.exists() else None
            display.print_comparison(result, page)
    return exit_code([result])


def _check(arguments: Namespace, sources: dict[str, Source]) -> Check:
    against = datasets.read_selection(arguments, arguments.other or arguments.table, "against_")
    destination = datasets.read_destination(arguments, sources)
    rule = {
        "name": "diff",
        "template": "dataset_match",
        "against": against | {"source": datasets.same_source(sources, "against")},
        "keys": arguments.key,
        "columns": arguments.column,
        "ignore": arguments.ignore,
        "cast": dict(arguments.cast),
        "tolerance": dict(arguments.tolerance),
        "alarm": arguments.alarm,
        "output": destination and destination | {"rows": arguments.rows},
    }
    selection = datasets.read_selection(arguments, arguments.table)
    data = selection | {"timezone": arguments.timezone, "rules": [rule]}
    return datasets.validated(DataObject, data).checks()[0]


def _compare_schemas(arguments: Namespace, sources: dict[str, Source], check: Check) -> int:
    if given := [name for name in _FOR_ONE_TABLE if getattr(arguments, name)]:
        raise InputError(f"--{given[0].replace('_', '-')} is for one table, not for --schema.")
    own = Schema("default", arguments.table)
    other = Schema(datasets.same_source(sources, "against"), arguments.other or arguments.table)
    if own == other:
        raise InputError("Name another schema, or give another source with --against.")
    with _session(sources, None) as session:
        report = compare_schemas(
            session, own, other, now=datetime.now(UTC), zone=check.zone, ignore=arguments.ignore
        )
    print(json.dumps(report.as_json(), indent=2) if arguments.json else report.as_text())
    return 2 if report.status is Status.ERROR else int(report.status.fails)


@contextmanager
def _session(sources: dict[str, Source], differences: Path | None) -> Iterator[Session]:
    with (
        display.progress() as progress,
        open_session(sources, _Showing(differences, progress.report)) as session,
    ):
        yield session


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals:
        raise ArgumentTypeError("Write it as COLUMN=VALUE.")
    return name, value
