"""Emailing the link with which someone new, or someone who forgot, sets their password."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from projects.models import PasswordEmail
from projects.people.accounts import password_link

logger = logging.getLogger(__name__)

_PAUSE = timedelta(minutes=5)
_MAX_ATTEMPTS = 5


def send(email_id: int, now: datetime) -> None:
    email = PasswordEmail.claim(email_id, now)
    if email is None:
        return
    user = email.user
    context = {"user": user, "link": password_link(user), "has_passwords": settings.WEIR_PASSWORDS}
    try:
        with email.holding():
            subject = (
                _("Choose your password for Weir") if settings.WEIR_PASSWORDS else _("Join Weir")
            )
            body = render_to_string("projects/password_email.txt", context)
            send_mail(subject, body, None, [user.email])
    except OSError as error:
        logger.warning("Could not send %s to %s (%s)", email, user, type(error).__name__)
        if email.attempt < _MAX_ATTEMPTS:
            email.defer(now + _PAUSE)
            return
    email.finish(now)
