"""Email, through the site's SMTP server."""

import smtplib
from collections.abc import Sequence

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import EmailStr

from alerts.channels.errors import DeliveryError
from alerts.channels.kinds.base import Transport, setting
from alerts.delivery.notices import Message, shortened

_NOTICES_LISTED = 100


class MembersEmail(Transport):
    """A project has one, made when it is first needed."""

    label = gettext_noop("Email")
    reaches = "email"

    @property
    def destination(self) -> str:
        return _("each rule's recipients")

    @classmethod
    def obstacle(cls) -> str:
        if settings.EMAIL_HOST:
            return ""
        return _("No mail server is set. The operator can set WEIR_EMAIL_URL.")

    def send(self, message: Message) -> str:
        if obstacle := self.obstacle():
            raise DeliveryError(obstacle)
        if not message.recipient.rpartition("@")[0].isascii():
            # Django would encode it into the name of some other mailbox.
            problem = _("Mail cannot go to an address that is not ASCII before its @.")
            raise DeliveryError(problem, is_permanent=True)
        try:
            _mail(message).send()
        except smtplib.SMTPRecipientsRefused as error:
            raise _refusal(*next(iter(error.recipients.values()))) from None
        except smtplib.SMTPResponseException as error:
            raise _refusal(error.smtp_code, error.smtp_error) from None
        except OSError as error:
            raise DeliveryError(
                _("The mail was not sent: {cause}.").format(cause=error.strerror or error)
            ) from None
        return _("Accepted by the mail server.")


class Email(MembersEmail):
    to: list[EmailStr] = setting("words", gettext_noop("Addresses"), min_length=1, max_length=50)

    @property
    def destination(self) -> str:
        return ", ".join(self.to)

    @property
    def addresses(self) -> Sequence[str]:
        return self.to


def _mail(message: Message) -> EmailMultiAlternatives:
    listed = message.notices[:_NOTICES_LISTED]
    context = {"message": message, "notices": listed, "more": len(message.notices) - len(listed)}
    mail = EmailMultiAlternatives(
        # A mail reader would decode a name that looks like =?utf-8?b?...?=.
        shortened(message.headline, 300).replace("=?", "= ?"),
        render_to_string("alerts/email.txt", context),
        to=[message.recipient],
        headers={"Message-ID": f"<{message.id}@weir>", "Auto-Submitted": "auto-generated"},
    )
    mail.attach_alternative(render_to_string("alerts/email.html", context), "text/html")
    return mail


def _refusal(code: int, words: bytes | str) -> DeliveryError:
    said = words.decode(errors="replace") if isinstance(words, bytes) else words
    problem = _("The mail server answered {code}.").format(code=code)
    return DeliveryError(problem, is_permanent=code >= 500, answer=f"{code} {said}")
