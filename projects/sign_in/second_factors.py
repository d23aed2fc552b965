"""One-time codes from an authenticator app (TOTP, RFC 6238), and recovery codes for a lost one.

Its libraries are imported late, as most processes never need them.
"""

import hashlib
import math
import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timedelta
from textwrap import wrap
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.crypto import constant_time_compare, get_random_string
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from projects.models import SecondFactor, User
from projects.people import accounts
from projects.store.encryption import WrongKeyError, seal, unseal

_RECOVERY_CODES = 10
_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"
# Each run of this many wrong codes locks the factor, for twice as long as the run before.
_TRIES = 5
_FIRST_LOCK, _LONGEST_LOCK = timedelta(minutes=15), timedelta(hours=16)


def new_secret() -> str:
    import pyotp

    return pyotp.random_base32()


def qr_code(user: User, secret: str) -> str:
    """As a data: URL."""
    import pyotp
    import segno

    name = f"{user.username} ({urlsplit(settings.WEIR_PUBLIC_URL).hostname})".replace(":", ".")
    uri = pyotp.TOTP(secret).provisioning_uri(name, issuer_name="Weir")
    return segno.make(uri).svg_data_uri(scale=4, light="white")


@transaction.atomic
def add(user: User, secret: str, code: str, now: datetime) -> list[str]:
    """The code shows that the app has the secret. It gives the recovery codes."""
    if not (step := _step_of(_plain(code), secret, now)):
        raise ValidationError({"code": _("The code is wrong, or has been used.")})
    codes = _new_recovery_codes()
    SecondFactor.objects.create(
        user=user, sealed_secret=seal(secret), last_step=step, recovery_digests=_digests(codes)
    )
    user.end_sessions()
    user.save(update_fields=["session_version"])
    accounts.note(gettext_noop("added a second factor for"), user)
    return codes


def renew_recovery_codes(user: User) -> list[str]:
    codes = _new_recovery_codes()
    SecondFactor.objects.filter(user=user).update(recovery_digests=_digests(codes))
    accounts.note(gettext_noop("made recovery codes for"), user)
    return codes


@transaction.atomic
def remove(user: User) -> None:
    """Their sessions end, since one may be open on the phone that was lost."""
    if not SecondFactor.objects.filter(user=user).delete()[0]:
        raise ValidationError(_("{user} has no second factor.").format(user=user))
    user.end_sessions()
    user.save(update_fields=["session_version"])
    accounts.note(gettext_noop("removed the second factor of"), user)


def verify(user: User, code: str, now: datetime) -> None:
    """Use up a code of either kind, or raise ValidationError."""
    with transaction.atomic():  # The refusal is raised outside it, so that the count is kept.
        factor = SecondFactor.objects.select_for_update().get(user=user)
        if not _is_locked(factor, now):
            is_right = _use(factor, _plain(code), now)
            _count(factor, is_right, now)
            factor.save()
            if is_right:
                return
    problem = _("The code is wrong, or has been used.")
    if factor.locked_until and _is_locked(factor, now):
        minutes = math.ceil((factor.locked_until - now) / timedelta(minutes=1))
        problem = _("Too many wrong codes. Try again in {minutes} min.").format(minutes=minutes)
    raise ValidationError({"code": problem})


def _is_locked(factor: SecondFactor, now: datetime) -> bool:
    return factor.locked_until is not None and now < factor.locked_until


def _use(factor: SecondFactor, code: str, now: datetime) -> bool:
    (digest,) = _digests([code])
    if digest in factor.recovery_digests:
        factor.recovery_digests.remove(digest)
        accounts.note(gettext_noop("used a recovery code of"), factor.user)
        return True
    with suppress(WrongKeyError):  # Recovery codes still work if Weir's key is lost.
        if (step := _step_of(code, unseal(factor.sealed_secret), now)) > factor.last_step:
            factor.last_step = step
            return True
    return False


def _count(factor: SecondFactor, is_right: bool, now: datetime) -> None:
    """By user and not by address: whoever gets this far has the password or a session."""
    factor.failures = 0 if is_right else factor.failures + 1
    if not is_right:
        accounts.note(gettext_noop("entered a wrong code for"), factor.user, actor=str(factor))
        runs, rest = divmod(factor.failures, _TRIES)
        if not rest:
            factor.locked_until = now + _FIRST_LOCK * min(
                2 ** (runs - 1), _LONGEST_LOCK // _FIRST_LOCK
            )


def _step_of(code: str, secret: str, now: datetime) -> int:
    """0 if the code is wrong. The app's clock may be one step off."""
    import pyotp

    totp = pyotp.TOTP(secret)
    steps = [totp.timecode(now) + drift for drift in (-1, 0, 1)]
    return max((n for n in steps if constant_time_compare(totp.generate_otp(n), code)), default=0)


def _new_recovery_codes() -> list[str]:
    return [
        "-".join(wrap(get_random_string(16, _UNMISTAKABLE), 4)) for _n in range(_RECOVERY_CODES)
    ]


def _digests(codes: list[str]) -> list[str]:
    """A code has 79 random bits, so a fast hash is enough."""
    return [hashlib.sha256(_plain(code).encode()).hexdigest() for code in codes]


def _plain(typed: str) -> str:
    return re.sub(r"[\s-]", "", unicodedata.normalize("NFKC", typed)).lower()
