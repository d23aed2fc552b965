"""The rules that are timed, as they stand in a rule file. The peers' runners translate them."""

import json
from typing import Any

from benchmarks import datasets

Rule = dict[str, Any]

_EMAIL = "^[A-Za-z0-9._+-]+@[A-Za-z0-9.-]+[.][A-Za-z]{2,}$"
_ROWS = {"name": "rows", "template": "row_count"}


def rule_file(table: str, rules: list[Rule], **on_object: str) -> str:
    return json.dumps({"objects": [{"table": table, **on_object, "rules": rules}]})


def filled(column: str, *blanks: str) -> Rule:
    rule = {"template": "nulls", "columns": [column], "null_values": [None, *blanks]}
    return {"name": f"filled_{column}", **rule}


def unique(*columns: str) -> Rule:
    """NULL is left out of a lone column, as the peers leave it out."""
    rule = {"template": "duplicates", "columns": columns, "ignore_nulls": len(columns) == 1}
    return {"name": f"unique_{'_'.join(columns)}", **rule}


def valid(column: str, **test: object) -> Rule:
    """NULL is left out, as the peers leave it out."""
    rule = {"template": "outliers", "column": column, "ignore_nulls": True}
    return {"name": f"valid_{column}", **rule, **test}


def metrics(column: str, *functions: str) -> list[Rule]:
    rule = {"template": "field_metric", "column": column, "alarm": "value < 0"}
    return [{"name": f"{each}_{column}", "function": each, **rule} for each in functions]


ORDERS_WITHOUT_KEYS = [
    _ROWS,
    *map(filled, ["order_id", "phone", "currency", "total", "placed_at"]),
    filled("customer", ""),
    filled("email", "", "none"),
    filled("note", ""),
    valid("currency", allowed=datasets.CURRENCIES),
    valid("state", allowed=datasets.STATES),
    valid("channel", allowed=datasets.CHANNELS),
    valid("country", allowed=datasets.COUNTRIES),
    valid("email", allowed_regex=_EMAIL),
    valid("phone", allowed_regex="^[+][0-9]{11}$"),
    valid("total", min=0, max=50000),
    valid("rebate", min=0, max=1),
    valid("items", min=1, max=200),
    valid("order_id", min=5000000, max=90000000),
    *metrics("total", "sum", "avg", "max"),
    *metrics("items", "min", "sum"),
    *metrics("rebate", "avg", "max"),
]
ORDERS = [
    *ORDERS_WITHOUT_KEYS,
    unique("order_id"),
    unique("customer", "dt"),
    *metrics("customer", "count_distinct"),
    *metrics("state", "count_distinct"),
]
EVENTS = [
    _ROWS,
    *map(filled, ["event_id", "user_id", "seen_at", "action", "path", "millis", "price"]),
    filled("session_id", ""),
    valid("action", allowed=datasets.ACTIONS),
    valid("device", allowed=datasets.DEVICES),
    valid("version", allowed_regex="^[0-9]+[.][0-9]+[.][0-9]+$"),
    valid("path", allowed_regex="^/[a-z0-9/]*$"),
    valid("millis", min=0, max=60000),
    valid("price", min=0, max=1000),
    *metrics("price", "sum", "avg", "max"),
    *metrics("millis", "avg", "max"),
    unique("event_id"),
    unique("user_id", "seen_at"),
    *metrics("user_id", "count_distinct"),
    *metrics("session_id", "count_distinct"),
    *metrics("action", "count_distinct"),
]
ACCOUNTS = [
    _ROWS,
    *(filled(f"{family}_{n}") for family in ("label", "visits") for n in range(0, 14, 2)),
    *(valid(f"grade_{n}", allowed=datasets.GRADES) for n in range(0, 14, 2)),
    *(valid(f"balance_{n}", min=0, max=10000) for n in range(0, 14, 3)),
    *(rule for n in range(0, 14, 4) for rule in metrics(f"balance_{n}", "sum", "max")),
    valid("email", allowed_regex=_EMAIL),
    unique("account_id"),
    unique("email"),
    *metrics("branch", "count_distinct"),
    *metrics("grade_0", "count_distinct"),
]
SALES = [
    *map(filled, ["sale_id", "customer_id", "product", "state", "total", "sold_at"]),
    unique("sale_id"),
    valid("state", allowed=datasets.STATES),
    valid("product", allowed_regex="^SKU-[0-9]{6}$"),
    valid("total", min=0, max=50000),
]
