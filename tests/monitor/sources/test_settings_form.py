"""The source form follows each engine's settings model."""

import pytest

from checks.base.fields import parameter
from checks.engines import ENGINES
from checks.engines.engine import Engine
from checks.engines.settings import SecretText, ServerSettings
from monitor.models import Source
from monitor.sources.forms import SourceForm
from monitor.sources.sources import set_url


class ToySettings(ServerSettings):
    default_port = 7
    region: str = parameter("text", "Region")
    pin: SecretText = parameter("password", "PIN", default="")
    phrase: SecretText = ""
    mode: str = ""


class Toy(Engine):
    kind = "toy"
    label = "Toy"
    settings_model = ToySettings


@pytest.fixture
def source(db, monkeypatch):
    monkeypatch.setitem(ENGINES, "toy", f"{__name__}:Toy")
    source = Source(name="toy")
    set_url(source, "toy://ann:hunter1@db.test/shop?region=eu&pin=hunter2&phrase=hunter3&mode=a")
    source.save()
    return source


def edited(source, **changes):
    shown = {field.name: field.value() or "" for field in SourceForm(None, source)}
    return SourceForm(shown | changes, source)


def secrets_of(source):
    settings = ToySettings.read(source.address())
    return settings.password, settings.pin, settings.phrase


def test_an_engines_own_settings_get_boxes_and_its_secrets_are_not_shown(source):
    form = SourceForm(None, source)

    assert (form["region"].value(), form["options"].value()) == ("eu", "mode=a")
    assert 'data-when="kind=toy"' in str(form["pin"])
    assert 'placeholder="Unchanged"' in str(form["pin"])
    assert "hunter" not in "".join(map(str, form))


def test_a_setting_is_required_if_its_model_says_so(source):
    assert edited(source, region="").errors == {"region": ["This field is required."]}


def test_secrets_are_kept_while_the_server_stays(source):
    assert edited(source, database="other", pin="new").is_valid()
    assert secrets_of(source) == ("hunter1", "new", "hunter3")


@pytest.mark.parametrize(
    "change", [{"host": "other.test"}, {"port": 8}, {"region": "us"}, {"options": "mode=b"}]
)
def test_no_stored_secret_goes_to_another_server(source, change):
    assert "password again" in str(edited(source, **change, password="new").errors)
    assert edited(source, **change, password="new", pin="newer").is_valid()
    assert secrets_of(source) == ("new", "newer", "")


def stored(url):
    source = Source(name="cloud")
    set_url(source, url)
    source.save()
    return source


@pytest.mark.parametrize(
    ("url", "change", "then"),
    [
        ("s3://lake?access_key_id=a&secret_access_key=b", {"access_key_id": ""}, "s3://lake/"),
        ("snowflake://u@acme/db?private_key=k", {"password": "p"}, "snowflake://u:p@acme/db"),
        ("abfss://c@acme?account_key=k", {"sas_token": "s"}, "abfss://c@acme/?sas_token=s"),
        (
            "databricks://token:t@a.test?http_path=p",
            {"client_id": "i", "client_secret": "s"},
            "databricks://a.test/?http_path=p&client_id=i&client_secret=s",
        ),
    ],
)
def test_a_source_can_change_to_another_kind_of_login(db, url, change, then):
    source = stored(url)
    assert edited(source, **change, removes_secrets="on").errors == {}
    assert source.address().as_url() == then


def test_a_default_that_the_form_fills_in_is_no_change_of_server(db):
    source = stored("iceberg://?catalog_url=https://a.test&access_token=t")
    assert edited(source).errors == {}
    assert source.address().options["access_token"] == "t"


def test_a_whole_url_in_the_box_for_one_part_is_refused_there(db):
    source = stored("s3://lake")
    assert list(edited(source, bucket="s3://lake/orders").errors) == ["bucket"]
    assert edited(source, prefix="/orders/").errors == {}


def test_an_engine_whose_driver_is_missing_is_offered_and_says_what_to_install(source, monkeypatch):
    monkeypatch.setattr(Toy, "drivers", [("no_such_module", "toy-driver")])
    form = SourceForm({"name": "new", "kind": "toy", "timeout_seconds": 60}, Source())
    assert "pip install 'toy-driver'" in form.errors["kind"][0]
