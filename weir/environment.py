"""Reading an operator's variables. A refusal never repeats a value, which may hold a password."""

import os
from collections.abc import Collection
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_network
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

_REDIS_TLS_OPTIONS = """ssl_ca_certs ssl_ca_data ssl_ca_path ssl_cert_reqs ssl_check_hostname
    ssl_certfile ssl_keyfile ssl_password ssl_ciphers""".split()
# kombu takes any other word for `none`.
_CERTIFICATE_CHECKS = (
    "required",
    "optional",
    "none",
    "CERT_REQUIRED",
    "CERT_OPTIONAL",
    "CERT_NONE",
)


def count(name: str, default: int, least: int = 1) -> int:
    text = os.getenv(name, "").strip() or str(default)
    if not (text.isdecimal() and least <= int(text) <= 500_000):
        raise ImproperlyConfigured(f"{name} must be a whole number from {least} to 500000.")
    return int(text)


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    """Addresses and CIDRs, with commas between."""
    listed = filter(None, map(str.strip, os.getenv(name, "").split(",")))
    try:
        return [ip_network(each, strict=False) for each in listed]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name}: {error}.") from None


def url(
    name: str,
    schemes: Collection[str],
    like: str,
    needs: Collection[str] = ("hostname",),
    lacks: Collection[str] = (),
) -> str:
    """Empty if it is not set. `needs` and `lacks` name parts that it must and must not have."""
    if not (text := os.getenv(name, "").strip()):
        return ""
    with suppress(ValueError):
        parts = urlsplit(text)
        # PostgreSQL takes several servers.
        ports = [urlsplit(f"//{each}").port for each in parts.netloc.rpartition("@")[2].split(",")]
        # A /, ? or # in a password moves the rest of it out of its place.
        is_whole = 0 not in ports and "@" not in (parts.path or parts.query) and not parts.fragment
        given = {each for each in (*needs, *lacks) if getattr(parts, each) not in (None, "", "/")}
        if is_whole and given == set(needs) and parts.scheme in schemes:
            return text
    hint = " In a password, write / as %2F, ? as %3F, # as %23 and [ as %5B." * ("@" in text)
    raise ImproperlyConfigured(f"{name} must look like {like}.{hint}")


def verifying_redis(broker_url: str) -> str:
    """With `rediss://`, kombu checks neither certificate nor name unless the URL says so."""
    parts = urlsplit(broker_url)
    if parts.scheme != "rediss":
        return broker_url
    options = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
    options.update(parse_qsl(parts.query))
    if any(name.startswith("ssl") and name not in _REDIS_TLS_OPTIONS for name in options):
        known = ", ".join(_REDIS_TLS_OPTIONS)
        raise ImproperlyConfigured(f"WEIR_BROKER_URL has an unknown TLS option. It takes {known}.")
    if options["ssl_cert_reqs"] not in _CERTIFICATE_CHECKS:
        raise ImproperlyConfigured("In WEIR_BROKER_URL, ssl_cert_reqs must be required or none.")
    return parts._replace(query=urlencode(options)).geturl()


def switch(name: str, *, default: bool) -> bool:
    """A word that is not known is refused, so that a typing mistake leaves nothing on."""
    text = os.getenv(name, "").strip().lower()
    if text not in ("", "on", "true", "1", "off", "false", "0"):
        raise ImproperlyConfigured(f"{name} must be on or off.")
    return text in ("on", "true", "1") if text else default


def issuer(name: str) -> str:
    """Its keys decide who gets in, so only on this machine may they come without TLS."""
    text = url(name, ("http", "https"), "https://login.example.com", lacks=["query"])
    parts = urlsplit(text)
    if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise ImproperlyConfigured(f"{name} must start with https://.")
    return text.removesuffix("/.well-known/openid-configuration")
