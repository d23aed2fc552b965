"""Arguments that the serverless commands share."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from checks.base.errors import InputError, SourceError, raised_as
from checks.base.fields import problems
from checks.engines import engine_class, local_files
from checks.engines.sources import DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS, Address, Source
from checks.rules.documents import read_documents
from checks.tables.rename import Rename, as_rename
from checks.time.calendars import Calendar
from checks.time.periods import BusinessTime, parse_business_time

_NAMED = re.compile(r"(?:(?P<name>[\w.-]+)=)?(?P<url>.*)", re.DOTALL)


def add_source_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--source",
        action="append",
        metavar="[NAME=]URL",
        help="where the tables are: a folder, a URL such as postgresql://user@host/db, or "
        "env:VARIABLE for a variable that holds one; repeat it for several "
        "(default: env:WEIR_SOURCE)",
    )
    add_list_argument(
        parser,
        "--allow-function",
        "NAME",
        "a function that SQL may call, beyond those known to be pure",
    )
    add_list_argument(
        parser,
        "--allow-parameter",
        "NAME",
        "a run parameter that rules may set, beyond the engine's default list",
    )
    add_timeout_argument(parser)


def add_list_argument(parser: ArgumentParser, flag: str, metavar: str, summary: str) -> None:
    """An option that may be repeated."""
    parser.add_argument(flag, action="append", default=[], metavar=metavar, help=summary)


def add_timeout_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--timeout",
        type=_seconds,
        default=DEFAULT_TIMEOUT_SECONDS,
        metavar="SECONDS",
        help="stop any query that runs longer than this (default: %(default)s)",
    )


def add_date_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--date",
        type=business_time,
        help="the business time, as 2026-01-31 or 2026-01-31T13:00 "
        "(default: the last complete period)",
    )


def add_calendar_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--calendar",
        type=_calendar,
        metavar="DAYS",
        help="the holidays that forecasts allow for: a country or region, dates, or both, "
        "as in US-IL,12-24,2026-11-27",
    )


def add_rename_argument(parser: ArgumentParser, flag: str, for_what: str) -> None:
    parser.add_argument(
        flag,
        type=_rename,
        metavar="MAPPING",
        help=f"new names for columns, {for_what}: '{{old: new}}', '[a, b]' or a mapping file",
    )


def given_sources(arguments: Namespace) -> list[str]:
    if not (arguments.source or os.getenv("WEIR_SOURCE")):
        raise InputError("Give --source, or put the source's URL in the variable WEIR_SOURCE.")
    return list(arguments.source or ["env:WEIR_SOURCE"])


def read_sources(arguments: Namespace) -> dict[str, Source]:
    functions = frozenset(name.lower() for name in arguments.allow_function)
    sources = {}
    for argument in given_sources(arguments):
        given_name, url = _NAMED.findall(argument)[0]
        name = given_name or "default"
        if name in sources:
            raise InputError(f"Two sources are called '{name}'. Name each, as in NAME=URL.")
        source = source_at(url, f"--source {name}", arguments.timeout)
        usual = engine_class(source.address.scheme).default_parameters
        allowed = usual.union(arguments.allow_parameter)
        sources[name] = replace(source, functions=functions, allowed_parameters=allowed)
    return sources


def source_at(url: str, label: str, timeout_seconds: float) -> Source:
    """The label stands in an error for the URL, which may hold a password."""
    with raised_as(InputError, ValueError, SourceError, start=f"{label}: "):
        address = _address_in(url[4:]) if url.startswith("env:") else _address(url)
        engine_class(address.scheme).settings_model.location(address)  # It refuses a malformed one.
    return Source(address, timeout_seconds=timeout_seconds)


def _address_in(variable: str) -> Address:
    """Other users of the machine can read a process's arguments, but not its environment."""
    if not variable.isidentifier():
        raise ValueError("After env:, give a variable's name, with no $.")
    if not (given := os.getenv(variable, "").strip()):
        raise ValueError(f"The variable {variable} is empty or not set.")
    # A mistaken value may be a password, and Address.parse does not repeat it.
    return _address(given) if os.path.isdir(given) else Address.parse(given)  # noqa: PTH112


def _address(given: str) -> Address:
    """Anything with a colon or an @ that is no folder may hold a password, and is not repeated."""
    if "://" in given or not given:
        return Address.parse(given)
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (pathlib raises on an unknown user)
    if os.path.isdir(path):  # noqa: PTH112 (pathlib raises on a name that is too long)
        return local_files(path.resolve())
    if re.search("[:@=]", given):
        return Address.parse(given)
    raise ValueError(
        f"There is no folder {given}. A source is a folder or a URL like "
        "postgresql://user@host/db. For one file, give its folder and name the file as the table."
    )


def _rename(text: str) -> Rename:
    with raised_as(ArgumentTypeError, ValueError, InputError):
        if text.lstrip().startswith(("{", "[")):
            return as_rename(read_documents(os.fsencode(text), "the mapping")[0].data)
        return as_rename(str(Path(text).absolute()))


def _calendar(text: str) -> Calendar:
    try:
        return Calendar.parse(text)
    except ValidationError as error:
        raise ArgumentTypeError(problems(error)[0][1]) from None


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 0 < float(text) <= MAX_TIMEOUT_SECONDS:
        raise ArgumentTypeError(f"Give a number of seconds above 0, up to {MAX_TIMEOUT_SECONDS}.")
    return float(text)


def business_time(text: str) -> BusinessTime:
    with raised_as(ArgumentTypeError, ValueError):
        return parse_business_time(text)
