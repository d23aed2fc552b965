"""Parts of a GoogleSQL tree that more than one engine must rewrite in the same way."""

from sqlglot import exp

from checks.sql import build
from checks.sql.build import Sql

MICROSECONDS_IN = {
    "MICROSECOND": 1,
    "MILLISECOND": 10**3,
    "SECOND": 10**6,
    "MINUTE": 60 * 10**6,
    "HOUR": 3600 * 10**6,
    "DAY": 86400 * 10**6,
    "WEEK": 7 * 86400 * 10**6,
}
# The microseconds in what each of these counts since 1970.
UNIX_UNITS: dict[type[Sql], int] = {
    exp.UnixSeconds: 10**6,
    exp.UnixMillis: 10**3,
    exp.UnixMicros: 1,
}


def cast_written_times(node: Sql) -> None:
    """Where the node compares text with a date or a time, give the text that type."""
    sides = list(node.iter_expressions()) if isinstance(node, exp.Predicate) else []
    is_timestamp = any(side.is_type("timestamp", "timestamptz", "datetime") for side in sides)
    if is_timestamp or any(side.is_type("date") for side in sides):
        to = exp.DataType.build("TIMESTAMP(6)" if is_timestamp else "DATE")
        for side in sides:
            if side.is_string:
                side.replace(exp.Cast(this=build.text(side.name), to=to.copy()))


def is_read_in_its_zone(node: Sql) -> bool:
    """Whether it is a column of instants in a call, which GoogleSQL reads in UTC."""
    if not (isinstance(node, exp.Column) and node.is_type("timestamptz")):
        return False
    return isinstance(node.find_ancestor(exp.Func, exp.Select), exp.Func)
