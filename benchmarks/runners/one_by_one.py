"""What a person would write for Trino or ClickHouse: one plain statement for each rule."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from benchmarks.runners.protocol import Job, Values, serve


def _listed(values: list[str]) -> str:
    return ", ".join(f"'{value}'" for value in values)


def _statement(rule: dict[str, Any], table: str, matches: str) -> str:
    count = f"SELECT count(*) FROM {table}"
    match rule:
        case {"template": "row_count"}:
            return count
        case {"template": "nulls", "columns": [column], "null_values": [None, *blanks]}:
            listed = f" OR {column} IN ({_listed(blanks)})" if blanks else ""
            return f"{count} WHERE {column} IS NULL{listed}"
        case {"template": "duplicates", "columns": [column]}:
            return f"SELECT count({column}) - count(DISTINCT {column}) FROM {table}"
        case {"template": "duplicates", "columns": columns}:
            groups = f"SELECT count(*) AS n FROM {table} GROUP BY {', '.join(columns)}"
            return f"SELECT sum(n - 1) FROM ({groups}) AS groups"
        case {"allowed": values, "column": column}:
            return f"{count} WHERE {column} NOT IN ({_listed(values)})"
        case {"allowed_regex": pattern, "column": column}:
            return f"{count} WHERE NOT {matches}({column}, '{pattern}')"
        case {"min": low, "max": high, "column": column}:
            return f"{count} WHERE {column} NOT BETWEEN {low} AND {high}"
        case {"function": "count_distinct", "column": column}:
            return f"SELECT count(DISTINCT {column}) FROM {table}"
        case {"function": "avg", "column": column}:
            return f"SELECT avg({column} * 1e0) FROM {table}"
    return f"SELECT {rule['function']}({rule['column']}) FROM {table}"


def _connect(job: Job) -> Any:
    if job.is_on_trino:
        from trino import dbapi

        return dbapi.connect(**job.trino_login("user"))
    from clickhouse_connect import dbapi as clickhouse

    return clickhouse.connect(**job.login("username"), autogenerate_session_id=False)


def prepare(job: Job) -> Callable[[], Values]:
    matches = "regexp_like" if job.is_on_trino else "match"
    statements = {rule["name"]: _statement(rule, job.table, matches) for rule in job.rules}

    def run() -> Values:
        values = {}
        with closing(_connect(job)) as connection:
            cursor = connection.cursor()
            for name, sql in statements.items():
                cursor.execute(sql)
                values[name] = cursor.fetchall()[0][0]
        return values

    return run


if __name__ == "__main__":
    serve(prepare)
