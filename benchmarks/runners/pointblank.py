"""pointblank on Polars, keeping no failed rows, which is its fastest setting."""

from collections.abc import Callable

import pointblank as pb

from benchmarks.runners.frames import column_of, read
from benchmarks.runners.protocol import Job, Values, serve


def prepare(job: Job) -> Callable[[], Values]:
    def run() -> Values:
        plan = pb.Validate(read(job))
        for rule in job.rules:
            column = column_of(rule)
            match rule:
                case {"template": "nulls"}:
                    plan = plan.col_vals_not_null(column)
                case {"template": "duplicates"}:
                    plan = plan.rows_distinct([column])
                case {"allowed": allowed}:
                    plan = plan.col_vals_in_set(column, [*allowed, None])
                case {"allowed_regex": pattern}:
                    plan = plan.col_vals_regex(column, pattern, na_pass=True)
                case _:
                    plan = plan.col_vals_between(column, rule["min"], rule["max"], na_pass=True)
        failed = plan.interrogate(collect_extracts=False, collect_tbl_checked=False).n_failed()
        return {rule["name"]: failed[step] for step, rule in enumerate(job.rules, 1)}

    return run


if __name__ == "__main__":
    serve(prepare)
