"""Rules by segment and exact statistics, against what a user would write in their place."""

from functools import partial

from benchmarks.datasets import COUNTRIES, Dataset
from benchmarks.race import WEIR, Contender, Outcome, Run, race, timed
from benchmarks.runners.weir import check
from benchmarks.workloads import Rule, filled, metrics, rule_file
from benchmarks.workspace import Workspace

_OWN_FUNCTIONS = {
    "median": "percentile_cont(0.5) WITHIN GROUP (ORDER BY {})",
    "stddev": "stddev_samp({})",
}


def by_segment(orders: Dataset, workspace: Workspace) -> Outcome:
    rules = [filled("email"), filled("phone"), *metrics("total", "sum", "max")]
    grouped = [rule | {"group_by": ["country"]} for rule in rules]
    filtered = [
        rule | {"name": f"{rule['name']} {country}", "filter": f"country = '{country}'"}
        for rule in rules
        for country in COUNTRIES
    ]
    return _race(orders, workspace, {WEIR: grouped, "a rule for each": [*rules, *filtered]})


def statistics(orders: Dataset, column: str, workspace: Workspace) -> Outcome:
    ours = metrics(column, *_OWN_FUNCTIONS)
    theirs = [
        {"name": rule["name"], "template": "sql_metric", "alarm": rule["alarm"]}
        | {"sql": f"SELECT {function.format(column)} FROM {orders.table}"}
        for rule, function in zip(ours, _OWN_FUNCTIONS.values(), strict=True)
    ]
    return _race(orders, workspace, {WEIR: ours, "PostgreSQL's own functions": theirs})


def _race(dataset: Dataset, workspace: Workspace, rules: dict[str, list[Rule]]) -> Outcome:
    url = workspace.postgresql(dataset)

    def run(name: str) -> Run:
        return timed(partial(check, rule_file(dataset.table, rules[name]).encode(), url))

    return race({name: Contender(partial(run, name)) for name in rules}, workspace.rounds)
