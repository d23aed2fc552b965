"""Giving a table's columns new names before any filter or rule sees them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from checks.base.errors import CheckError
from checks.base.language import _
from checks.base.names import match_name
from checks.sql import build
from checks.tables.rename import as_rename
from checks.tables.table import Table
from checks.tables.workspace import MAX_MAPPING_BYTES

Renames = Mapping[str, str] | Sequence[str]

_SPACE = re.compile(r"\s*")
_ENTRY = '{"prevcolumn": "old", "newcolumn": "new"}'


def new_names(names: Sequence[str], renames: Renames) -> dict[str, str]:
    """The name that each column ends with, in order. Entries for absent columns are passed over."""
    if isinstance(renames, Mapping):
        given = _by_column(names, renames)
    else:
        given = dict(zip(names, renames, strict=False))
    final = {name: given.get(name, name) for name in names}
    # Most engines take two names that differ only in letter case for one.
    holders: dict[str, str] = {}
    for old, new in final.items():
        other = holders.setdefault(new.casefold(), old)
        if other != old and (new != old or final[other] != other):
            raise CheckError(
                _("After renaming, {other} and {old} would both be called '{new}'.").format(
                    other=other, old=old, new=new
                )
            )
    return final


def renamed(table: Table, renames: Renames) -> Table:
    """A bare projection, through which every engine pushes conditions and so skips partitions."""
    names = new_names(list(table.columns), renames)
    if all(old == new for old, new in names.items()):
        return table
    items = [build.alias(build.column(table.alias, old), new) for old, new in names.items()]
    return replace(
        table,
        relation=build.subquery(build.select(items, table.relation), table.alias),
        columns={new: replace(table.columns[old], name=new) for old, new in names.items()},
        hidden={},
    )


def read_mapping(content: bytes, file: str) -> dict[str, str]:
    """A mapping file's entries, whether they stand in a JSON list or one after another."""
    mapping: dict[str, str] = {}
    for number, entry in enumerate(_entries(content, file), 1):
        try:
            old, new = as_rename([entry["prevcolumn"], entry["newcolumn"]])  # type: ignore[str-unpack]
        except (ValueError, LookupError, TypeError):
            raise CheckError(
                _("{file}: Entry {number} is not like {entry}.").format(
                    file=file, number=number, entry=_ENTRY
                )
            ) from None
        if mapping.setdefault(old, new) != new:
            raise CheckError(
                _("{file}: Entry {number} gives '{old}' a second new name.").format(
                    file=file, number=number, old=old
                )
            )
    return mapping


def _by_column(names: Sequence[str], renames: Mapping[str, str]) -> dict[str, str]:
    present = {name.casefold() for name in names}
    given = {name: renames[name] for name in names if name in renames}
    for typed, new in renames.items():
        if typed not in given and typed.casefold() in present:
            name = match_name(typed, names, what="column", where=_("the table"))
            if name not in renames and given.setdefault(name, new) != new:
                raise CheckError(
                    _("The mapping gives the column {name} two new names.").format(name=name)
                )
    return given


def _entries(content: bytes, file: str) -> list[Any]:
    if len(content) > MAX_MAPPING_BYTES:
        raise CheckError(
            _("{file}: A mapping file may hold {most} MB at most.").format(
                file=file, most=MAX_MAPPING_BYTES // 2**20
            )
        )
    try:
        values = list(_json_values(content.decode(json.detect_encoding(content))))
    except UnicodeDecodeError:
        raise CheckError(
            _("{file}: This is not UTF-8 text. Save it as UTF-8.").format(file=file)
        ) from None
    except json.JSONDecodeError as error:
        raise CheckError(
            _("{file}:{line}: This is not valid JSON: {problem}.").format(
                file=file, line=error.lineno, problem=error.msg
            )
        ) from None
    except (RecursionError, ValueError):
        raise CheckError(
            _("{file}: This is not a list of entries like {entry}.").format(file=file, entry=_ENTRY)
        ) from None
    if not values:
        raise CheckError(
            _("{file}: The file is empty. It should list entries like {entry}.").format(
                file=file, entry=_ENTRY
            )
        )
    return [entry for value in values for entry in (value if isinstance(value, list) else [value])]


def _json_values(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        value, end = decoder.raw_decode(text, space.end())
        yield value
