"""Arguments that name a set of rows, or a place to write rows to."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import ValidationError

from checks.base.errors import InputError, raised_as
from checks.base.fields import Model, problems
from checks.command.arguments import (
    add_date_argument,
    add_rename_argument,
    given_sources,
    read_sources,
)
from checks.engines.sources import Source
from checks.rules.documents import read_documents

M = TypeVar("M", bound=Model)

_QUERY = re.compile(r"\s*(\(|--|/\*|(select|with|from|values)[\s(*])", re.IGNORECASE)


def add_selection_arguments(parser: ArgumentParser, prefix: str = "", of: str = "") -> None:
    parser.add_argument(f"--{prefix}filter", metavar="SQL", help=f"only these rows{of}")
    parser.add_argument(
        f"--{prefix}partition", metavar="PATH", help=f"a partition{of}, as dt=${{yyyy-MM-dd}}"
    )
    parser.add_argument(
        f"--{prefix}window", metavar="COLUMN", help=f"only the day's rows{of}, by this column"
    )
    parser.add_argument(
        f"--{prefix}file-format",
        metavar="OPTIONS",
        type=_file_format,
        help=f"how to read a file{of}, as a message advises: 'format: {{sheet: Costs}}'",
    )
    add_rename_argument(parser, f"--{prefix}rename", f"applied first{of}")


def _file_format(text: str) -> Any:
    with raised_as(ArgumentTypeError, InputError):
        documents = read_documents(
            text.strip().removeprefix("format:").rstrip(".").encode(), "line"
        )
    return documents[0].data if documents else None


def add_time_arguments(parser: ArgumentParser) -> None:
    add_date_argument(parser)
    parser.add_argument(
        "--timezone", default="UTC", help="that of times without one (default: %(default)s)"
    )


def add_destination_arguments(parser: ArgumentParser, *, required: bool) -> None:
    place = parser.add_mutually_exclusive_group(required=required)
    place.add_argument("--to", metavar="FILE", help="write the rows to a .parquet or .csv file")
    place.add_argument("--to-table", metavar="TABLE", help="write the rows to a new table")
    parser.add_argument("--to-source", metavar="URL", help="where it is (default: the source)")
    parser.add_argument("--overwrite", action="store_true", help="replace what is there")
    parser.add_argument(
        "--verbatim", action="store_true", help="in CSV, keep text that looks like a formula"
    )


def read_all_sources(arguments: Namespace, **others: str | None) -> dict[str, Source]:
    """`default`, the others that are given, and `to`, which can be written to."""
    if len(given := given_sources(arguments)) > 1:
        raise InputError("Give one --source.")
    urls = others | {"to": arguments.to_source}
    named = [f"{name}={url}" for name, url in urls.items() if url]
    sources = read_sources(Namespace(**vars(arguments) | {"source": [*given, *named]}))
    if "default" not in sources:
        raise InputError("Give the --source with no name.")
    if arguments.to_source and not arguments.to_table:
        raise InputError("--to-source needs --to-table.")
    if arguments.to_table:
        written = same_source(sources, "to")
        sources[written] = replace(sources[written], is_writable=True)
    return sources


def same_source(sources: dict[str, Source], name: str) -> str:
    """The first name of that source, so that one connection serves it."""
    address = sources.get(name, sources["default"]).address
    return next(each for each, source in sources.items() if source.address == address)


def read_selection(arguments: Namespace, given: str, prefix: str = "") -> dict[str, Any]:
    keys = {key: getattr(arguments, prefix + key) for key in ("filter", "partition", "rename")}
    keys["format"] = getattr(arguments, f"{prefix}file_format")
    column = getattr(arguments, f"{prefix}window")
    origin = "query" if _QUERY.match(given) else "table"
    return {origin: given, "window": column and {"column": column}, **keys}


def read_destination(arguments: Namespace, sources: dict[str, Source]) -> dict[str, Any] | None:
    if arguments.to is None and arguments.to_table is None:
        return None
    return {
        "file": arguments.to,
        "source": same_source(sources, "to"),
        "table": arguments.to_table,
        "overwrite": arguments.overwrite,
        "verbatim": arguments.verbatim,
    }


def validated(model: type[M], data: Any) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        path, message = problems(error)[0]
        keys = [step for step in path if isinstance(step, str) and step != "rules"]
        raise InputError(f"{' '.join(keys)}: {message}") from None
