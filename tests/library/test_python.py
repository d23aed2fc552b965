"""`weir.check`, as a script sees it."""

import json
import math
import re
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from random import Random

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import weir
from tests.support.rules import custom, duplicates, metric, nulls, outliers, reference, row_count
from tests.support.sites import ROOT
from weir.cli import main

ORDERS = {"id": [1, 2, 2], "email": ["a@b.example", None, "x"], "dt": [date(2026, 1, 31)] * 3}
MAKERS = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "stream": lambda columns: pa.table(columns).to_reader(),
}


def on_orders(*rules, **keys):
    named = [{"name": f"r{number}", **rule} for number, rule in enumerate(rules)]
    return {"objects": [{"table": "orders", "rules": named, **keys}]}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_frames_of_every_kind_give_the_same_results(make):
    rules = on_orders(
        row_count(),
        duplicates("id"),
        nulls("email"),
        outliers("email", allowed={"x"}, filter="email > 'a'"),
        metric("median", "id"),
        reference(["id"], "known"),
        {"template": "dataset_match", "against": {"table": "known"}, "columns": ["id"]},
        partition="dt=${yyyy-MM-dd}",
    )
    frames = {"orders": make(ORDERS), "known": make({"id": [1, 2]})}
    report = weir.check(rules, frames, date(2026, 1, 31))
    assert [each.value for each in report] == [3, 1, 1, 1, 2, 0, 1], report
    assert (report.status, report.exit_code, bool(report)) == (weir.Status.ALARM, 1, False)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_is_not_copied(make, monkeypatch):
    """A change to its memory after it was handed over shows in the result."""
    from weir.library import checking

    amounts, run = np.zeros(1000), checking.run_checks

    def run_after_a_change(session, *arguments, **options):
        session.engine("default")
        amounts[0] = 7
        return run(session, *arguments, **options)

    monkeypatch.setattr(checking, "run_checks", run_after_a_change)
    frame = make({"x": amounts}, **({"copy": False} if make is pd.DataFrame else {}))
    assert weir.check(on_orders(metric("sum", "x")), {"orders": frame})[0].value == 7


def test_python_objects_are_converted_once_however_many_statements_read_them():
    class Counted(Decimal):
        reads = 0

        def as_tuple(self):
            Counted.reads += 1
            return super().as_tuple()

    def reads(*rules):
        Counted.reads = 0
        assert weir.check(on_orders(*rules), {"orders": pd.DataFrame({"x": [Counted("1E+3")]})})
        return Counted.reads

    queries = [{"template": "sql_assertion", "sql": f"FROM orders WHERE x = {n}"} for n in (2, 3)]
    assert 0 < reads(nulls("x")) == reads(nulls("x"), *queries)


def test_a_decimal_nan_is_null_and_rounds_no_other_value():
    frame = pd.DataFrame({"x": list(map(Decimal, ["NaN", "0.1", "0.1000000000000000001"]))})

    report = weir.check(on_orders(nulls("x"), duplicates("x")), {"orders": frame})

    assert [result.value for result in report] == [1, 0]
    assert frame["x"][0].is_nan()


@pytest.mark.parametrize("odd", ["1.55", "1E+30", "-0.000"])
def test_decimals_and_dates_stay_exact_and_in_their_rows_and_order(odd):
    amounts = [Decimal("1.5"), Decimal(odd), None, *[Decimal(1)] * 3000]
    days = [date(2026, 1, 1 + n % 28) for n in range(len(amounts))]
    frame = pd.DataFrame({"x": amounts, "n": range(len(days)), "day": days, "at": days})
    frame.loc[1, "at"], frame["arrow"] = (
        datetime(2026, 1, 2, 5),
        frame["n"].astype("int64[pyarrow]"),
    )
    rules = on_orders(
        custom("sql_metric", f"SELECT max(n) FROM orders WHERE x = {Decimal(odd):f}"),
        custom("sql_metric", 'SELECT max(hour("at")) FROM orders'),
        custom("row_condition", "day(day) = 1 + n % 28 AND n = arrow"),
        {"template": "schema", "columns": list(frame), "ordered": True},
        nulls("x"),
        row_count(),
    )
    assert [each.value for each in weir.check(rules, {"orders": frame})] == [1, 5, 0, 0, 1, 3003]


@pytest.mark.parametrize("seed", range(12))
def test_decimals_have_the_type_and_the_sum_that_duckdb_gives_them(seed):
    draw = Random(seed)
    amounts = [Decimal(draw.randint(-(10**9), 10**9) // 10 ** draw.randint(0, 9)) for _ in range(5)]
    amounts = [each.scaleb(-draw.randint(0, 6)) for each in amounts] * 400
    amounts[1] = draw.choice([None, Decimal(draw.uniform(1, 2000)), Decimal(10**25)])
    frame = pd.DataFrame({"x": amounts})
    with duckdb.connect(config={"pandas_analyze_sample": len(frame)}) as plain:
        ((type_name, total),) = plain.from_df(frame).aggregate("min(typeof(x)), sum(x)").fetchall()
    rules = on_orders({"template": "schema", "types": {"x": type_name}}, metric("sum", "x"))
    values = [each.value for each in weir.check(rules, {"orders": frame})]
    assert values == [0, pytest.approx(float(total), rel=1e-12)]


def test_categories_of_dates_and_decimals_are_not_text():
    frame = pd.DataFrame({"day": [date(2026, 1, 2), None], "x": [Decimal("1.5"), None]})
    rules = on_orders(custom("sql_metric", "SELECT max(day(day)) FROM orders"), metric("sum", "x"))
    report = weir.check(rules, {"orders": frame.astype("category")})
    assert [each.value for each in report] == [2, 1.5]


def test_pandas_keeps_its_own_meanings():
    late = pd.Series([1] * 4999 + [1.5, 1], dtype=object)
    frame = pd.DataFrame({"x": late, "f": [math.nan] + [1.0] * 5000}).rename_axis("id")
    rules = on_orders(metric("sum", "x"), nulls("f"), metric("max", "id"))
    assert [each.value for each in weir.check(rules, {"orders": frame})] == [5001.5, 1, 5000]


def test_a_pandas_frame_is_read_whatever_its_index_and_types_and_is_left_as_it_was():
    frame = pd.DataFrame({"id": [1, 2], "shop": ["a", "a"], "band": pd.cut([1, 9], [0, 5])})
    frame["month"] = pd.PeriodIndex(["2026-01", None], freq="M")
    frame["rare"] = pd.arrays.SparseArray([1.0, math.nan])
    frame = frame.set_index("id", drop=False).set_index(["shop", pd.RangeIndex(2)], append=True)
    before = frame.copy()
    rules = on_orders(
        duplicates("shop"),
        nulls("band"),
        nulls("rare"),
        nulls("month", null_values=[None, "2026-01"]),
    )

    assert [each.value for each in weir.check(rules, {"orders": frame})] == [1, 1, 1, 2]
    pd.testing.assert_frame_equal(frame, before)


def test_frames_stand_in_for_a_warehouses_schemas_and_sources():
    sales = {"sales.orders": pa.table(ORDERS), "orders": pd.DataFrame({"id": [1]})}
    rules = on_orders(row_count(), reference(["id"], "orders"), table="sales.orders", source="dwh")
    assert [each.value for each in weir.check(rules, {"dwh": sales})] == [3, 2]


def test_junit_tells_apart_the_rules_of_one_name_on_one_table():
    twice = {"objects": [*on_orders(row_count())["objects"], *on_orders(nulls("email"))["objects"]]}
    written = weir.check(twice, {"orders": pa.table(ORDERS)}).as_junit()
    assert re.findall('testcase classname="orders" name="(.*)"', written) == ["r0", "r0 (2)"]


def test_sql_on_frames_reaches_no_file(tmp_path):
    (tmp_path / "secret.csv").write_text("a\n1\n")
    rule = custom("sql_metric", f"SELECT count(*) FROM '{tmp_path}/secret.csv'")
    assert weir.check(on_orders(rule), {"orders": pa.table(ORDERS)})[0].status == "error"


@pytest.mark.engines("sqlite")
def test_a_file_on_a_url_gives_what_the_command_gives(warehouse, tmp_path, capsys):
    warehouse.create({"id": "bigint"}, [1, None], "orders")
    file = tmp_path / "rules.json"
    file.write_text(json.dumps(on_orders(row_count(), nulls("id"), nulls("gone", strength="weak"))))

    report = weir.check(file, warehouse.url)

    assert main(["check", str(file), "--source", warehouse.url, "--json"]) == report.exit_code
    assert json.loads(capsys.readouterr().out) == report.as_json()
    assert [each.blocks for each in report] == [False, True, False]
    assert report["r1"].percent == 50
    with pytest.raises(weir.ChecksFailedError, match="alarm: r1 on orders: id is missing"):
        report.raise_for_failures()
    across = reference(["id"]) | {"against": {"source": "lake", "table": "orders"}}
    both = {"orders": pl.DataFrame(ORDERS), "lake": warehouse.url}
    assert weir.check(on_orders(across), both)[0].value == 2


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"rules": "gone.yaml"}, "No such file"),
        ({"rules": on_orders({"template": "nuls"})}, "Did you mean 'nulls'"),
        ({"rules": on_orders(row_count(), source="lake")}, "as source={'lake': "),
        ({"source": {1: pa.table(ORDERS)}}, "1 is no table's name"),
        ({"source": {"orders": pa.table({"ID": [1], "id": [None]})}}, "two columns called 'id'"),
        ({"source": {"orders": pd.DataFrame([[1, 2]], columns=["a", "a"])}}, "two columns"),
        ({"source": pd.DataFrame(ORDERS)}, "Give a frame the name"),
        ({"source": {"orders": [1, 2]}}, "is not a pandas"),
        ({"source": {"orders": pl.LazyFrame(ORDERS)}}, "collect"),
        ({"source": "postgres:secret@host"}, "A source is a URL"),
        ({"date": "31/01/2026"}, "not a date"),
    ],
)
def test_wrong_input_raises(changes, problem):
    arguments = {"rules": on_orders(row_count()), "source": {"orders": pa.table(ORDERS)}}
    with pytest.raises(weir.InputError, match=problem):
        weir.check(**arguments | changes)


def test_the_manuals_example_runs_and_loads_no_django():
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
    ending = "import sys; assert 'django' not in sys.modules"
    subprocess.run([sys.executable, "-c", example + ending], check=True, cwd=ROOT)
