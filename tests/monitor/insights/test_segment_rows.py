"""The rows behind an explanation, and figures that would seem to disagree."""

from tests.support.alerts import BAD
from tests.support.console import work


def fetched(api, result, **asked):
    job = api.post("lookups/", result=result["id"], kind="rows", **asked)
    work()
    return api.get(f"lookups/{job['id']}/")["outcome"]


def test_one_segments_failing_rows_are_fetched(api, shop, add_rule):
    shop.execute("UPDATE orders SET email = NULL, amount = nullif(id % 2, 0) WHERE id > 5")
    result = api.run(add_rule(), BAD)

    def ids(value):
        rows = fetched(api, result, segment={"column": "amount", "value": value})["rows"]
        return sorted(row[0] for row in rows)

    assert (ids("1"), ids(None), ids("' OR 1=1")) == (["7"], ["6", "8"], [])


def test_duplicates_say_why_more_rows_are_shown_than_counted(api, shop, add_rule):
    shop.execute("UPDATE orders SET id = 5 WHERE id = 6")
    result = api.run(add_rule(template="duplicates", columns=["id"]), BAD)

    found = fetched(api, result)

    assert (result["value"], len(found["rows"])) == (1, 2)
    assert "leaves out the first" in found["note"]
