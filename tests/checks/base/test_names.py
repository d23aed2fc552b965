import pytest

from checks.base.errors import CheckError
from checks.base.names import match_name

COLUMNS = ["id", "name", "account", "customer_name", "updated_at", "address1", "order_dt"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *{"idd": "id", "nmae": "name", "custmer_name": "customer_name"}.items(),
        ("customerName", "customer_name"),
        *dict.fromkeys(["amount", "customer_id", "created_at", "address2", "order_id"]).items(),
    ],
)
def test_a_column_is_hinted_at_only_for_a_slip_of_the_hand(typed, meant):
    with pytest.raises(CheckError) as refusal:
        match_name(typed, COLUMNS, what="column", where="t")

    assert str(refusal.value).partition("in t.")[2] == (
        f" Did you mean '{meant}'?" if meant else ""
    )
