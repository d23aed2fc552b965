from tests.support.forms import submit


def test_alerts_hold_no_row_contents_until_an_admin_allows_it(api, pages):
    assert api.get("")["row_contents_in_alerts"] is False

    submit(pages, "/p/shop/settings/", row_contents_in_alerts="on")

    assert api.get("")["row_contents_in_alerts"] is True
    assert api.list("audit/")[0]["differences"] == {"row_contents_in_alerts": [False, True]}
    assert api.patch("", row_contents_in_alerts=False)["row_contents_in_alerts"] is False
