"""Wrong turns on the screens that set up a watch and correct a table."""

import pytest

from tests.support.console import work
from tests.support.forms import errors, shown, submit

pytestmark = pytest.mark.usefixtures("detector")
NEW = "/p/shop/watch/new/"


def test_a_wrong_watch_is_refused_with_the_cause(api, pages, schema):
    wrong = [
        ({}, "Tick a schema"),
        ({"tables": "mian"}, "Did you mean 'main'?"),
        ({"tables": "main", "time": ""}, "required"),
        ({"tables": "main", "schedule": "every day"}, "every day"),
        ({"tables": '"main'}, "No table matches"),
        ({"tables": "main", "exclude": "ma\0in"}, "Null characters"),
    ]

    assert [said for form, said in wrong if said not in errors(submit(pages, NEW, **form))] == []
    assert api.list("watches/") == []


def test_the_form_keeps_what_it_does_not_show(api, pages, start_watch):
    watch = start_watch(name="core", strength="strong", schedule="30 6 * * 1-5")

    submit(pages, f"/p/shop/watch/{watch['id']}/edit/", exclude="t1\uff0ct2, ")
    work()

    (saved,) = api.list("watches/")
    assert (saved["name"], saved["strength"]) == ("core", "strong")
    assert (saved["schedule"], saved["exclude"]) == ("30 6 * * 1-5", ["t1", "t2"])


def test_a_form_that_was_open_does_not_bring_back_a_deleted_table(api, pages, start_watch):
    path = f"/p/shop/watch/{start_watch()['id']}/edit/"
    opened = shown(pages.get(path))
    api.delete(f"watched-tables/{api.list('watched-tables/')[0]['id']}/")

    pages.post(path, opened | {"time": "08:00"})

    assert api.list("watches/")[0]["exclude"] == ["main.t1"]


def test_a_wrong_correction_is_refused(api, pages, start_watch):
    start_watch(tables=["main.t1"])
    table = api.list("watched-tables/")[0]["id"]

    assert "60" in errors(submit(pages, f"/p/shop/watch/tables/{table}/correct/", delay_days="61"))
    misspelt = {"corrections": {"time_column": "dya"}}
    assert "Did you mean 'day'?" in api.refusal(f"watched-tables/{table}/", "patch", **misspelt)
