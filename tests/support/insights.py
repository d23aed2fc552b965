"""Explaining a rule and profiling a table, on a test warehouse."""

from datetime import datetime
from zoneinfo import ZoneInfo

from checks.explain.causes import explain
from checks.profiling import scans
from checks.profiling.suggestions import suggest
from checks.rules.model import DataObject
from checks.tables.rows import Rows
from checks.tables.session import Session
from tests.support.warehouses import NOW, checks_of

DAILY = {"partition": "dt=${yyyy-MM-dd}"}


def read(warehouse, rule, how=explain, **on_object):
    (check,) = checks_of(rule, **DAILY | on_object)
    with Session({"default": warehouse.source()}) as session:
        return how(session, check, datetime(2026, 1, 31))


def examine(warehouse, *, suggests=False, at=None, scopes=(), **keys):
    described = DataObject.model_validate({"table": "t"} | keys)
    zone = ZoneInfo(described.timezone or "UTC")
    with Session({"default": warehouse.source()}) as session:
        rows = Rows.open(session, described, NOW.replace(tzinfo=None), zone)
        found = scans.profile(rows)
        if not suggests:
            return found
        offered = suggest(rows, described, found, now=NOW, at=at, scopes=scopes)
        return {each.rule["name"]: each for each in offered}
