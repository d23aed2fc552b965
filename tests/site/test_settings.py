"""What an operator writes must reach Weir as it was meant."""

import json
import re
import socket
import subprocess
import sys

import psycopg
import pytest
import yaml

from tests.support.sites import ROOT, Site

COMPOSE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]


def read(folder, expression, **variables):
    """The expression's value among the settings, or the last line of their refusal."""
    script = f"import json; from weir.settings import *; print(json.dumps({expression}))"
    environment = Site(folder, **variables).environment
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    return done.stderr.splitlines()[-1] if done.returncode else json.loads(done.stdout)


def test_a_key_may_start_with_a_dollar_sign(tmp_path):
    keys = {"WEIR_SECRET_KEY": "$new", "WEIR_OLD_SECRET_KEY": "$old"}

    assert read(tmp_path, "[SECRET_KEY, *SECRET_KEY_FALLBACKS]", **keys) == ["$new", "$old"]


@pytest.mark.parametrize(
    ("url", "meant"),
    [
        ("smtp://mail", [25, False, False, ""]),
        ("smtp+tls://ann@example.com:a+b%2F@mail", [587, True, False, "a+b/"]),
        ("smtp+ssl://mail", [465, False, True, ""]),
        ("smtp+ssl://[::1]:994/", [994, False, True, ""]),
    ],
)
def test_a_mail_url_has_its_schemes_port(tmp_path, url, meant):
    asked = "[EMAIL_PORT, EMAIL_USE_TLS, EMAIL_USE_SSL, EMAIL_HOST_PASSWORD]"

    assert read(tmp_path, asked, WEIR_EMAIL_URL=url) == meant


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("EMAIL", "smtps://mail"),
        ("EMAIL", "consolemail://"),
        ("EMAIL", "smtp://ann:hush/hush@mail"),
        ("EMAIL", "smtp://ann:[hush]@mail"),
        ("EMAIL", "smtp://mail:99999"),
        ("EMAIL", "smtp://ann:hush@mail?tls=true"),
        ("EMAIL", "smtp://mail/inbox"),
        ("EMAIL", "smtp://ann:123?hush@mail"),
        ("DATABASE", "postgresql://weir:hush/x@host/weir"),
        ("DATABASE", "postgresql://weir:12/hush@host/weir"),
        ("DATABASE", "postgresql://weir:hush@host/"),
        ("BROKER", "redis://:hush#x@host/0"),
        ("BROKER", "reds://host/0"),
        ("PUBLIC", "http://[x"),
    ],
)
def test_a_url_that_would_be_misread_is_refused_and_not_repeated(tmp_path, name, url):
    refusal = read(tmp_path, "1", **{f"WEIR_{name}_URL": url})

    assert (f"WEIR_{name}_URL must look like" in refusal, "hush" in refusal) == (True, False)


def test_the_stores_socket_gives_up_on_a_silent_host_unless_the_url_says_otherwise(
    tmp_path, postgres
):
    options = read(
        tmp_path,
        "DATABASES['default']['OPTIONS']",
        WEIR_DATABASE_URL=f"{postgres.url()}?keepalives_idle=7",
    )

    with (
        psycopg.connect(postgres.url(), **options) as connection,
        socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as wire,
    ):
        asked = socket.TCP_KEEPIDLE, socket.TCP_USER_TIMEOUT
        assert [wire.getsockopt(socket.IPPROTO_TCP, each) for each in asked] == [7, 30_000]


def test_the_compose_file_repeats_no_key():
    """PyYAML lets the last one win, but Compose refuses the file."""

    def repeats(node):
        if not isinstance(node, yaml.MappingNode):
            return []
        keys = [key.value for key, _ in node.value]
        below = [key for _, value in node.value for key in repeats(value)]
        return [key for key in keys if keys.count(key) > 1] + below

    assert repeats(yaml.compose(COMPOSE)) == []


def test_no_two_services_build_one_tag():
    assert [name for name, each in SERVICES.items() if {"build", "image"} <= set(each)] == []


def test_compose_passes_on_every_setting_of_a_cluster():
    known = set(re.findall(r'"(WEIR_\w+)"', (ROOT / "weir/settings.py").read_text()))

    missing = known - set(SERVICES["web"]["environment"])

    assert {name for name in missing if not name.endswith("_THREADS")} == set()


def test_a_store_can_have_several_servers(tmp_path):
    url = "postgresql://weir:x@one:5432,two:5433/weir?target_session_attrs=read-write"

    assert read(tmp_path, "DATABASES['default']['HOST']", WEIR_DATABASE_URL=url) == "one,two"


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"WEIR_PASSWORDS": "off"}, "take all of WEIR_OIDC_ISSUER"),
        ({"WEIR_OIDC_ISSUER": "https://login.example.com"}, "take all of WEIR_OIDC_ISSUER"),
        ({"WEIR_OIDC_ISSUER": "http://login.example.com"}, "must start with https://"),
        ({"WEIR_PASSWORDS": "of"}, "must be on or off"),
    ],
)
def test_sign_on_that_is_half_set_up_or_unsafe_is_refused(tmp_path, variables, said):
    assert said in read(tmp_path, "1", **variables)
