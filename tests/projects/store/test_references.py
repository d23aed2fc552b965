"""Secrets that name a variable or a file."""

import os
from dataclasses import replace

import pytest

from alerts.channels.kinds import KINDS
from alerts.models import Channel
from checks.engines import ENGINES, engine_class
from checks.engines.sources import Address
from monitor.models import Source
from monitor.models.sources import with_secrets_read
from projects.models import AuditEntry
from projects.store.encryption import unseal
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


def test_every_engines_secrets_can_be_references_and_nothing_else(vault):
    for kind in ENGINES:
        model = engine_class(kind).settings_model
        address = Address(kind, password="env:DQ_ONE", database="env:DQ_ONE")
        options = dict.fromkeys(model.options(), "env:DQ_ONE")

        read = with_secrets_read(replace(address, options=options))

        assert (read.password, read.database) == ("hush", "env:DQ_ONE")
        assert {name for name in options if read.options[name] == "hush"} == set(
            filter(model.is_secret, options)
        )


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
    assert 'placeholder="file:password"' in pages.get(f"{path}edit/").text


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


def test_only_a_site_admin_names_a_secret_of_any_kind_of_channel(project, vault):
    api = Api(member(project, "admin"))

    for kind, transport in KINDS.items():
        for name in transport.secret_names():
            refusal = api.refusal("channels/", name="a", kind=kind, **{name: "env:DQ_ONE"})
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
