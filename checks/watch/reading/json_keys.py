"""The keys of JSON documents. The source blanks out their values, so that alike ones group."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from checks.sql import build
from checks.watch.reading.totals import Grid
from checks.watch.reading.values import Family, Watched

_LIST = r'\[[^\[\]"]*("[^"]*"[^\[\]"]*)*\]'
_BLANKED = (
    (r"\\.", ""),
    (r':\s*"[^"]*"', ':""'),
    (_LIST, "(list)"),
    (_LIST, "(list)"),
    (r":\s*-?[0-9][-+.0-9eE]*", ":0"),
)
_LONGEST_OUTLINE, _DEEPEST, _MOST_KEYS = 20_000, 4, 400
_TYPES = {str: "string", int: "number", bool: "boolean", list: "array", dict: "object"}


def outlined(column: Watched) -> Watched:
    text, dialect = column.column.text, column.column.dialect
    for pattern, replacement in _BLANKED:
        text = dialect.replace_all(text, pattern, replacement)
    return replace(column, family=Family.JSON, value=build.substring(text, 1, _LONGEST_OUTLINE))


def keys_of(outlines: Grid) -> tuple[Grid, Grid]:
    """By day, the rows with each key, as `a.b`, and with each typed key, as `a.b (string)`."""
    found: tuple[dict[str, Any], dict[str, Any]] = {}, {}
    for outline, counts in zip(*outlines, strict=True):
        try:
            document = json.loads(outline.replace("(list)", "[]"))
        except (ValueError, RecursionError):
            continue
        for path, kind in _paths(document, "", _DEEPEST):
            for named, label in zip(found, (path, kind and f"{path} ({kind})"), strict=True):
                if label:
                    named[label] = named.get(label, 0) + counts
    keys, typed = (
        Grid(list(each), np.array(list(each.values())).reshape(-1, outlines.cells.shape[1]))
        for each in found
    )
    return keys.commonest(_MOST_KEYS), typed.commonest(_MOST_KEYS)


def _paths(document: Any, prefix: str, depth: int) -> Iterator[tuple[str, str | None]]:
    if isinstance(document, dict) and depth:
        for key, value in document.items():
            yield prefix + key, _TYPES.get(type(value))
            yield from _paths(value, f"{prefix}{key}.", depth - 1)
