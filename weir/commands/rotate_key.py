"""`weir rotate-key`: put every stored secret under a new key."""

from argparse import ArgumentParser, Namespace

from django.conf import settings

from checks.base.errors import InputError, raised_as
from projects.store.encryption import WrongKeyError, check_key, reseal_all
from weir.home import add_secret_key
from weir.startup import require_store


def configure(parser: ArgumentParser) -> None:
    parser.epilog = (
        "It makes the new key itself, unless WEIR_SECRET_KEY is set. Then give every process the "
        "new key there and the old one in WEIR_OLD_SECRET_KEY first."
    )


def run(arguments: Namespace) -> int:
    require_store()
    from projects.audit.audit import record  # These need Django to be set up.
    from projects.models import AuditEntry

    if not (settings.WEIR_KEY_FILE or settings.SECRET_KEY_FALLBACKS):
        raise InputError("Put the new key in WEIR_SECRET_KEY, and the old in WEIR_OLD_SECRET_KEY.")
    with raised_as(InputError, WrongKeyError):
        check_key()
        if settings.WEIR_KEY_FILE:
            add_secret_key()
        count = reseal_all()
    record([AuditEntry(action="changed secret key")])
    last_step = "Restart Weir" if settings.WEIR_KEY_FILE else "Unset WEIR_OLD_SECRET_KEY"
    print(f"Secrets under the new key: {count}. {last_step} to end old sessions and links.")
    return 0
