"""Secrets that name a variable or a file."""

import os
from dataclasses import replace

import pytest
from django.core.exceptions import ValidationError

from alerts.channels.kinds import KINDS
from alerts.channels.kinds.base import Hook
from alerts.models import Channel
from checks.engines import engine_class
from checks.engines.sources import Address
from monitor.models import Source
from monitor.sources.sources import set_url
from projects.models import AuditEntry
from projects.store.encryption import seal, unseal
from projects.store.references import SecretReferenceError, resolve
from tests.support.console import Api, member, signed_in, work

TWILIO = {"kind": "twilio", "account_sid": "AC" + "0" * 32, "sender": "+15550100000"}


@pytest.fixture
def vault(settings, tmp_path, monkeypatch):
    folder = tmp_path / "secrets"
    folder.mkdir()
    settings.WEIR_SECRETS_PREFIX, settings.WEIR_SECRETS_DIR = "DQ_", str(folder)
    monkeypatch.setenv("DQ_ONE", "hush")
    return folder


@pytest.mark.parametrize("content", ["p ä ", "p ä \n", "p ä \r\n", "\ufeffp ä \n\n"])
def test_a_file_is_read_without_its_last_line_end(vault, content):
    (vault / "one").write_bytes(content.encode())

    assert resolve("file:one") == resolve(f"file:{vault}/one") == "p ä "


def test_a_rotation_through_links_is_followed(vault):
    (vault / "one").symlink_to("..data/one")
    for version in ("first", "second"):
        (vault / version).mkdir()
        (vault / version / "one").write_text(version)
        (vault / "..data").unlink(missing_ok=True)
        (vault / "..data").symlink_to(version)

        assert resolve("file:one") == version


@pytest.mark.parametrize(
    ("reference", "said"),
    [
        ("env:OTHER", "starts with DQ_"),
        ("env:DQ_\0", "starts with DQ_"),
        ("env:DQ_ABSENT", "DQ_ABSENT is not set"),
        ("file:../secrets-too", "only a file in"),
        ("file:{vault}-too", "only a file in"),
        ("file:link", "only a file in"),
        ("file:a\0", "only a file in"),
        ("file:absent", "no file absent"),
        ("file:pipe", "no file pipe"),
        ("file:", "no file"),
        ("file:" + "a" * 300, "cannot be read"),
        ("file:empty", "is empty"),
        ("file:long", "64 KB"),
        ("file:wide", "UTF-8"),
        ("file:key", "Weir's own"),
        ("file:settings", "Weir's own"),
    ],
)
def test_a_reference_that_is_not_allowed_or_not_usable_is_refused(
    vault, settings, monkeypatch, reference, said
):
    monkeypatch.setenv("OTHER", "hush")
    (vault.parent / "secrets-too").write_text("hush")
    (vault / "link").symlink_to("../secrets-too")
    os.mkfifo(vault / "pipe")
    (vault / "empty").write_text("\n")
    (vault / "long").write_text("hush" * 20_000)
    (vault / "wide").write_text("hush", "utf-16")
    (vault / "key").write_text(f"{settings.SECRET_KEY}\n")
    (vault / "settings").write_text(f'A=1\nWEIR_SECRET_KEY="{settings.SECRET_KEY}"\n')

    with pytest.raises(SecretReferenceError, match=said) as refusal:
        resolve(reference.format(vault=vault))
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize("name", ["WEIR_SECRET_KEY", "WEIR_DATABASE_URL", "WEIR_OLD_SECRET_KEY"])
def test_a_prefix_that_covers_weirs_own_secrets_does_not_open_them(settings, monkeypatch, name):
    settings.WEIR_SECRETS_PREFIX = "WEIR_"
    monkeypatch.setenv(name, settings.SECRET_KEY if name == "WEIR_SECRET_KEY" else "hush")

    with pytest.raises(SecretReferenceError, match="Weir's own"):
        resolve(f"env:{name}")


def test_nothing_can_be_named_until_the_operator_allows_it(api):
    url = "postgresql://weir:env:DQ_ONE@127.0.0.1/shop"

    assert "WEIR_SECRETS_PREFIX" in api.refusal("/sources/", name="db", url=url)
    assert "WEIR_SECRETS_DIR" in api.refusal("channels/", name="a", kind="slack", url="file:one")


def read_by_source(url):
    source = Source()
    set_url(source, url)
    assert "hush" not in f"{source.location} {source.references} {unseal(source.sealed_url)}"
    address = source.opened_to(None).address
    return engine_class(source.kind).settings_model.values_in(address)


@pytest.mark.parametrize(
    ("url", "names"),
    [
        (
            "postgresql://{0}:{0}@db/{0}?sslpassword={0}&sslmode={0}",
            "username password sslpassword",
        ),
        ("mysql://weir:{0}@db/shop?ssl_key_password={0}", "password ssl_key_password"),
        ("hive://weir:{0}@db/shop", "password"),
        ("clickhouse://weir:{0}@db/shop", "password"),
        ("trino://weir@db/hive?access_token={0}", "access_token"),
        ("sqlalchemy+mssql://weir:{0}@db/shop?odbc_connect={0}", "password odbc_connect"),
        ("bigquery://project/shop?service_account_key={0}", "service_account_key"),
        (
            "snowflake://{0}:{0}@account/shop?private_key={0}&oauth_token={0}",
            "username password private_key oauth_token",
        ),
        (
            "databricks://token:{0}@db?http_path=/sql&client_id={0}&client_secret={0}",
            "access_token client_id client_secret",
        ),
        (
            "s3://lake?access_key_id={0}&secret_access_key={0}&session_token={0}",
            "access_key_id secret_access_key session_token",
        ),
        ("gs://lake?service_account_key={0}", "service_account_key"),
        ("abfss://lake@account?account_key={0}", "account_key"),
        ("abfss://lake@account?sas_token={0}", "sas_token"),
        (
            "abfss://lake@account?tenant_id=a&client_id={0}&client_secret={0}",
            "client_id client_secret",
        ),
        (
            "iceberg://?catalog_type=sql&database_url={0}&access_token={0}",
            "database_url access_token",
        ),
    ],
)
def test_every_engines_login_can_be_references_and_nothing_else(vault, url, names):
    read = read_by_source(url.format("env%3ADQ_ONE"))

    assert {name for name, value in read.items() if value == "hush"} == set(names.split())


def test_a_container_is_no_username_and_so_shows_no_secret(vault):
    with pytest.raises(ValidationError, match="bucket is missing or not valid"):
        read_by_source("abfss://env%3ADQ_ONE@account")


def test_stored_text_that_looks_like_a_reference_stays_a_secret(api, pages, vault, receiver):
    """As in a store of 0.1.0, where a project's admin could enter any text."""
    source = Source(sealed_url=seal("postgresql://weir:env:DQ_ONE@db/shop"))
    made = api.post("channels/", name="bot", kind="dingtalk", url=receiver.url)
    stored = seal({"url": receiver.url, "secret": "env:DQ_ONE"})
    Channel.objects.filter(name="bot").update(sealed_settings=stored)

    api.patch(f"channels/{made['id']}/", name="new")

    assert source.opened_to(None).address.password == "env:DQ_ONE"
    assert Channel.objects.get(name="new").transport().secret == "env:DQ_ONE"
    assert "DQ_ONE" not in pages.get(f"/p/shop/channels/{made['id']}/edit/").text


def test_a_source_reads_its_login_at_each_use(api, pages, vault, postgres, monkeypatch):
    real = Address.parse(postgres.url())
    monkeypatch.setenv("DQ_USER", real.username)
    (vault / "password").write_text(real.password)
    url = replace(real, username="env:DQ_USER", password="file:password").as_url()
    path = f"/sources/{api.post('/sources/', name='db', url=url)['id']}/"
    api.post(f"{path}test/")

    (vault / "password").write_text("rotated")
    assert "password authentication failed" in api.refusal(f"{path}test/")
    (vault / "password").unlink()
    assert "no file password" in api.refusal(f"{path}test/")
    assert unseal(Source.objects.get().sealed_url) == url
    named = {"username": "env:DQ_USER", "password": "file:password"}
    assert api.get(path)["references"] == named
    assert AuditEntry.objects.get(action="created source").differences["references"][1] == named
    assert 'placeholder="file:password"' in pages.get(f"{path}edit/").text


@pytest.mark.parametrize("kind", [kind for kind, each in KINDS.items() if issubclass(each, Hook)])
def test_every_kind_of_hook_follows_its_url(api, vault, receiver, kind):
    (vault / "url").write_text(receiver.url)
    channel = api.post("channels/", name="hook", kind=kind, url="file:url")

    (vault / "url").write_text(f"{receiver.url}/rotated\n")
    api.post(f"channels/{channel['id']}/test/")
    work()

    assert receiver.requests[-1].path == "/hook/rotated"


def test_a_channel_follows_its_secret_and_says_when_it_is_unusable(api, vault, receiver):
    (vault / "url").write_text(f"{receiver.url}/first")
    channel = api.post("channels/", name="hook", kind="webhook", url="file:url")

    for content in (f"{receiver.url}/second\n", "hush", ""):
        (vault / "url").write_text(content)
        api.post(f"channels/{channel['id']}/test/")
        work()

    assert [each.path for each in receiver.requests] == ["/hook/first", "/hook/second"]
    problems = " ".join(each["problem"] for each in api.list("deliveries/"))
    assert ("cannot use" in problems, "is empty" in problems) == (True, True)
    assert "hush" not in problems + str(list(AuditEntry.objects.values()))
    assert unseal(Channel.objects.get(name="hook").sealed_settings)["url"] == "file:url"


@pytest.mark.parametrize("reference", ["env:DQ_ONE", " env:DQ_ONE", "\u3000file:one\n"])
def test_only_a_site_admin_names_a_secret_of_any_kind_of_channel(project, vault, reference):
    api = Api(member(project, "admin"))

    for kind, transport in KINDS.items():
        for name in [*transport.secret_names(), *transport.login_names]:
            refusal = api.refusal("channels/", name="a", kind=kind, **{name: reference})
            assert "Only a site admin" in refusal


def test_a_projects_admin_cannot_send_a_named_secret_elsewhere(api, project, vault, receiver):
    made = api.post("channels/", name="bot", kind="dingtalk", url=receiver.url, secret="env:DQ_ONE")
    admin, path = member(project, "admin"), f"channels/{made['id']}/"

    assert "Only a site admin" in Api(admin).refusal(path, "patch", url=f"{receiver.url}/mine")
    assert signed_in(admin).post(f"/p/shop/{path}edit/", {"name": "new"}).status_code == 302
    Api(admin).patch(path, url=f"{receiver.url}/mine", secret="their own")


def test_a_named_secret_is_sent_and_kept_out_of_the_log(api, vault, receiver):
    settings = TWILIO | {"base_url": receiver.url, "to": ["+15550100001"]}
    made = api.post("channels/", name="sms", auth_token="env:DQ_ONE", **settings)
    receiver.respond_with((401, "hush is wrong"))

    api.post(f"channels/{made['id']}/test/")
    work()

    assert "*** is wrong" in str(api.list("deliveries/"))


def test_a_pagers_key_is_rotated_and_goes_only_where_a_site_admin_says(
    api, project, vault, receiver
):
    (vault / "key").write_text("a" * 32)
    pager = {"kind": "pagerduty", "base_url": receiver.url, "routing_key": "file:key"}
    path = f"channels/{api.post('channels/', name='pager', **pager)['id']}/"
    receiver.respond_with((202, '{"status": "success"}'))
    elsewhere = {"base_url": f"{receiver.url}/mine", "routing_key": "file:key"}
    assert "Only a site admin" in Api(member(project, "admin")).refusal(path, "patch", **elsewhere)

    (vault / "key").write_text("b" * 32 + "\n")
    api.post(f"{path}test/")
    work()

    assert [each.json["routing_key"] for each in receiver.requests] == ["b" * 32]


def test_a_key_and_its_id_are_rotated_together(api, pages, vault):
    pair = {"access_key_id": "file:id", "access_key_secret": "file:key"}
    for name in ("id", "key"):
        (vault / name).write_text("first")
    made = api.post(
        "channels/", name="sms", kind="aliyun", sign_name="Shop", template_code="SMS_1", **pair
    )
    form = pages.get(f"/p/shop/channels/{made['id']}/edit/").text

    for name in ("id", "key"):
        (vault / name).write_text("second")

    transport = Channel.objects.get(name="sms").transport()
    assert (transport.access_key_id, transport.access_key_secret) == ("second", "second")
    assert ('value="file:id"' in form, 'placeholder="file:key"' in form) == (True, True)
