"""SMS through Aliyun's SendSms, which fills in a template that Aliyun has approved."""

import hmac
import json
from collections.abc import Mapping
from datetime import UTC
from hashlib import sha256
from urllib.parse import quote, urlencode, urlsplit
from uuid import uuid4

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import HttpUrl

from alerts.channels import outbound
from alerts.channels.errors import DeliveryError
from alerts.channels.kinds.base import Sms, setting
from alerts.delivery.notices import KIND_NAMES, Message, one_line

_ALGORITHM = "ACS3-HMAC-SHA256"
_VARIABLE_LENGTH = 35
# Parts of the codes that fault the message or the settings. A limit or an empty balance can pass.
_FINAL = "ILLEGAL INVALID MISSING DENY NOT_SUPPORT NOT_EXISTS LENGTH_LIMIT BLACK_KEY".split()


class Aliyun(Sms):
    label = gettext_noop("SMS by Aliyun")
    login_names = ["access_key_id"]

    access_key_id: str = setting("text", "AccessKey ID", pattern=r"^[A-Za-z0-9.]+$")
    access_key_secret: str = setting("secret", gettext_noop("AccessKey secret"), min_length=1)
    sign_name: str = setting("text", gettext_noop("Signature name"), min_length=1)
    template_code: str = setting(
        "text",
        gettext_noop("Template code"),
        gettext_noop(
            "Its text may use ${project}, ${status}, ${rule}, ${target}, ${partition}, ${value}, "
            "${limit} and ${blocks}. For a link, write Weir's address and then /m/${code}."
        ),
        min_length=1,
    )
    base_url: HttpUrl = setting(
        "text", gettext_noop("Base URL"), default=HttpUrl("https://dysmsapi.aliyuncs.com")
    )

    def send(self, message: Message) -> str:
        parameters = {
            "OutId": message.id,
            "PhoneNumbers": message.recipient.removeprefix("+"),
            "SignName": self.sign_name,
            "TemplateCode": self.template_code,
            "TemplateParam": json.dumps(_variables(message), ensure_ascii=False),
        }
        url = f"{self.base_url}?{urlencode(sorted(parameters.items()), quote_via=quote)}"
        headers = {
            "x-acs-action": "SendSms",
            "x-acs-version": "2017-05-25",
            "x-acs-date": f"{timezone.now().astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "x-acs-signature-nonce": uuid4().hex,
        }
        headers = signed(url, headers, self.access_key_id, self.access_key_secret)
        try:
            answer = outbound.post(url, b"", headers)
        except DeliveryError as error:
            error.is_permanent &= "Throttling" not in error.answer  # It comes with HTTP 400.
            raise
        code = (answer.json() or {}).get("Code")
        if not isinstance(code, str):
            raise self.unexpected(answer)
        if code != "OK":
            raise DeliveryError(
                _("Aliyun refused the message with the code {code}.").format(
                    code=one_line(code)[:60]
                ),
                is_permanent=any(part in code for part in _FINAL),
                answer=str(answer),
            )
        return str(answer)


def signed(url: str, headers: Mapping[str, str], key_id: str, secret: str) -> dict[str, str]:
    """The headers of a POST with no body, under signature V3. The URL's query must be sorted."""
    parts, empty = urlsplit(url), sha256().hexdigest()
    headers = {**headers, "x-acs-content-sha256": empty}
    covered = sorted({**headers, "host": outbound.host_of(url)}.items())
    names = ";".join(name for name, _value in covered)
    lines = "".join(f"{name}:{value}\n" for name, value in covered)
    request = "\n".join(["POST", parts.path, parts.query, lines, names, empty])
    text = f"{_ALGORITHM}\n{sha256(request.encode()).hexdigest()}"
    signature = hmac.digest(secret.encode(), text.encode(), "sha256").hex()
    credentials = f"Credential={key_id},SignedHeaders={names},Signature={signature}"
    return {**headers, "Authorization": f"{_ALGORITHM} {credentials}"}


def _variables(message: Message) -> dict[str, str]:
    """Of the notice that matters most. Aliyun refuses a variable that is empty, long or a link."""
    first = max(message.notices, key=lambda notice: bool(notice.facts and notice.facts.blocked))
    others = f" +{len(message.notices) - 1}" if len(message.notices) > 1 else ""
    facts = first.facts
    variables = {
        "project": message.project,
        "status": str(KIND_NAMES[message.kind]),
        "rule": _cut(first.name, _VARIABLE_LENGTH - len(others)) + others,
        "target": first.target,
        "partition": (facts.partition or _("The whole table")) if facts else "",
        "value": facts.value if facts else first.content,
        "limit": facts.alarms_when if facts else "",
        "blocks": (facts.blocked or _("no task")) if facts else "",
        "code": message.code,
    }
    return {name: _cut(text, _VARIABLE_LENGTH) or "-" for name, text in variables.items()}


def _cut(text: str, length: int) -> str:
    text = one_line(text)
    return text if len(text) <= length else f"{text[: length - 3]}..."
