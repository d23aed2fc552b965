"""Secrets that are kept elsewhere. `env:NAME` names a variable, and `file:PATH` a file.

Only the reference is stored. It is read at each use, so the secret can be rotated under Weir.
A source or a channel lists its references when it is saved. Stored text that only looks like one
is never read as one.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

_REFERENCE = re.compile(r"env:|file:(?!//)")
_MAX_BYTES = 64 * 1024
# A shorter text can be part of an unrelated secret by chance.
_UNIQUE_LENGTH = 12
_OWN_VARIABLES = """WEIR_OLD_SECRET_KEY WEIR_DATABASE_URL WEIR_BROKER_URL WEIR_EMAIL_URL
    WEIR_OIDC_CLIENT_SECRET WEIR_WEBHOOK_PROXY WEIR_HEARTBEAT_URL WEIR_TOKEN""".split()


class SecretReferenceError(Exception):
    """It does not repeat the reference, which may be a password that only looks like one."""


class SecretUnavailableError(SecretReferenceError):
    """The reference is allowed, and may be readable later, as in the middle of a rotation."""


def among(entered: Mapping[str, object]) -> dict[str, str]:
    """The references, without the spaces that come with pasting one."""
    texts = {name: text.strip() for name, text in entered.items() if isinstance(text, str)}
    return {name: text for name, text in texts.items() if _REFERENCE.match(text)}


def resolve(reference: str) -> str:
    """The secret that it names now."""
    kind, _colon, name = reference.partition(":")
    secret = (_variable(name) if kind == "env" else _file(name)).rstrip("\r\n")
    if not secret:
        raise SecretUnavailableError(_("The secret's variable or file is empty."))
    if any(_holds(secret, own) for own in _own_secrets()):
        raise SecretReferenceError(_("A reference cannot name one of Weir's own secrets."))
    return secret


def hint() -> str:
    """For a secret's box in a form. Empty unless the operator allows references."""
    prefix, folder = settings.WEIR_SECRETS_PREFIX, settings.WEIR_SECRETS_DIR
    examples = [prefix and f"env:{prefix}NAME", folder and f"file:{Path(folder, 'NAME')}"]
    if not any(examples):
        return ""
    return _("A site admin can instead name where it is kept: {examples}").format(
        examples=", ".join(filter(None, examples))
    )


def _variable(name: str) -> str:
    if not (prefix := settings.WEIR_SECRETS_PREFIX):
        raise SecretReferenceError(
            _("A secret can name a variable only once the operator sets WEIR_SECRETS_PREFIX.")
        )
    if not (name.startswith(prefix) and name.isidentifier()):
        raise SecretReferenceError(
            _("A secret can name only a variable that starts with {prefix}.").format(prefix=prefix)
        )
    if name not in os.environ:
        raise SecretUnavailableError(_("The variable {name} is not set.").format(name=name))
    return os.environ[name]


def _file(name: str) -> str:
    if not (folder := settings.WEIR_SECRETS_DIR):
        raise SecretReferenceError(
            _("A secret can name a file only once the operator sets WEIR_SECRETS_DIR.")
        )
    # Links are followed first. Kubernetes rotates a secret through links within the folder.
    path = Path(os.path.realpath(Path(folder, name))) if name.isprintable() else None
    if not (path and path.is_relative_to(os.path.realpath(folder))):
        raise SecretReferenceError(
            _("A secret can name only a file in {folder}.").format(folder=folder)
        )
    try:
        if not path.is_file():  # Reading a pipe would never end.
            raise SecretUnavailableError(_("There is no file {name}.").format(name=name))
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise SecretUnavailableError(
            _("The file {name} cannot be read: {cause}.").format(name=name, cause=error.strerror)
        ) from None
    text = content.decode("utf-8-sig", errors="replace")
    if len(content) > _MAX_BYTES or {"\0", "\N{REPLACEMENT CHARACTER}"} & set(text):
        raise SecretReferenceError(_("A secret's file must hold UTF-8 text of at most 64 KB."))
    return text


def _holds(text: str, secret: str) -> bool:
    """As a file of settings does, among other things."""
    return secret in (text if len(secret) >= _UNIQUE_LENGTH else [text, *text.split()])


def _own_secrets() -> set[str]:
    """By value, since the operator may have mounted one in the folder, under any name."""
    keys = settings.WEIR_KEY_FILE.read_text().split() if settings.WEIR_KEY_FILE else []
    given = (os.getenv(name, "") for name in _OWN_VARIABLES)
    return {each.strip() for each in (settings.SECRET_KEY, *keys, *given)}
