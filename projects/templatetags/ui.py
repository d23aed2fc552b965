"""Tags that every template has."""

import json
import re
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from django import template
from django.conf import settings
from django.core.paginator import Page
from django.forms import BoundField
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from checks.base.numbers import floored_percent, show
from projects.web.languages import translated

register = template.Library()

_SPACES = {"\t": "⇥", "\n": "↵", "\r": "␍", "\xa0": "⍽"}
# A status always has a word and a shape as well as a colour.
_BADGES = {
    "unresolved": ("bad", "bell", pgettext_lazy("status", "Unresolved")),
    "pass": ("good", "circle-check", pgettext_lazy("status", "Pass")),
    "alarm": ("bad", "alert-triangle", pgettext_lazy("status", "Alarm")),
    "warning": ("doubtful", "alert-triangle", pgettext_lazy("status", "Warning")),
    "error": ("broken", "alert-octagon", pgettext_lazy("status", "Error")),
    "no_data": ("doubtful", "circle-dashed", pgettext_lazy("status", "No data")),
    "learning": ("busy", "hourglass", pgettext_lazy("status", "Learning")),
    "queued": ("quiet", "clock", pgettext_lazy("status", "Queued")),
    "running": ("busy", "player-play", pgettext_lazy("status", "Running")),
    "opened": ("good", "circle-check", pgettext_lazy("status", "Opened")),
    "blocked": ("bad", "x", pgettext_lazy("status", "Blocked")),
    "waived": ("doubtful", "circle-check", pgettext_lazy("status", "Waived")),
    "down": ("broken", "plug", pgettext_lazy("priority", "Source down")),
    "blocking": ("bad", "x", pgettext_lazy("priority", "Blocks a task")),
    "strong": ("bad", "alert-triangle", pgettext_lazy("priority", "Strong")),
    "weak": ("doubtful", "bell", pgettext_lazy("priority", "Weak")),
    "released": ("doubtful", "hourglass", pgettext_lazy("status", "Released")),
    "unchecked": ("doubtful", "hourglass", pgettext_lazy("status", "Unchecked")),
    "sent": ("good", "circle-check", pgettext_lazy("status", "Sent")),
    "failed": ("bad", "alert-triangle", pgettext_lazy("status", "Failed")),
    "open": ("bad", "bell", pgettext_lazy("status", "Open")),
    "acknowledged": ("doubtful", "bell-check", pgettext_lazy("status", "Acknowledged")),
    "silenced": ("quiet", "bell-off", pgettext_lazy("status", "Silenced")),
    "resolved": ("good", "circle-check", pgettext_lazy("status", "Resolved")),
    "failing": ("bad", "alert-triangle", pgettext_lazy("status", "Failing")),
    "passed": ("good", "circle-check", pgettext_lazy("status", "Passed")),
    "checked": ("good", "circle-check", pgettext_lazy("status", "Checked")),
    "dismissed": ("quiet", "x", pgettext_lazy("status", "Dismissed")),
    "held": ("quiet", "clock", pgettext_lazy("status", "Held")),
    "retrying": ("doubtful", "hourglass", pgettext_lazy("status", "Retrying")),
    "withheld": ("quiet", "bell-off", pgettext_lazy("status", "Withheld")),
    "planned": ("quiet", "clock", pgettext_lazy("status", "Planned")),
    "in_force": ("busy", "bell-off", pgettext_lazy("status", "In force")),
}


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    file = Path(settings.STATICFILES_DIRS[0], "vendor", "tabler-icons", f"{name}.svg")
    return mark_safe(re.sub(r'class="[^"]*"', 'class="icon" aria-hidden="true"', file.read_text()))


@register.simple_tag
def badge(status: str | None, label: str = "") -> SafeString:
    tone, shape = _BADGES.get(status or "", ("quiet", "circle-dashed"))[:2]
    words = label or status_label(status)
    return format_html('<span class="verdict is-{}">{}{}</span>', tone, icon(shape), words)


@register.filter
def status_label(status: str | None) -> str:
    if status in _BADGES:
        return str(_BADGES[status][2])
    return translated(status.replace("_", " ").capitalize()) if status else _("Not run")


register.filter(translated)


@register.filter("tone")
def tone_of(status: str) -> str:
    return _BADGES[status][0]


@register.filter
def period_mark(label: str) -> str:
    """The shortest part of a period's label that tells it from its neighbours."""
    return label[-5:].removesuffix(":00") if ":" in label else label[-2:]


@register.inclusion_tag("parts/sortable.html", takes_context=True)
def sortable(context: template.Context, key: str, label: str, end: bool = False) -> dict[str, Any]:
    """A column's heading, which sorts by it and then the other way."""
    query = context["request"].GET.copy()
    direction = {key: "ascending", f"-{key}": "descending"}.get(query.get("sort"), "")
    query["sort"] = f"-{key}" if direction == "ascending" else key
    query.pop("page", None)
    return {"url": f"?{query.urlencode()}", "label": label, "direction": direction, "end": end}


@register.simple_tag(takes_context=True)
def turn_to(context: template.Context, page: Page[Any], number: int) -> str:
    query = context["request"].GET.copy()
    query[getattr(page.paginator, "key", "page")] = number
    return f"?{query.urlencode()}"


@register.simple_tag
def filter_select(field: BoundField) -> SafeString:
    """It has no visible label: its empty choice says what it is."""
    return field.as_widget(attrs={"aria-label": str(field.label)})


@register.simple_tag(takes_context=True)
def page(context: template.Context, name: str, *arguments: Any) -> str:
    """Like `url`, for a page of the current project."""
    return str(context["project"].url_of(name, *arguments))


@register.simple_tag(takes_context=True)
def tab(context: template.Context, name: str, label: str, *arguments: Any) -> SafeString:
    url = page(context, name, *arguments)
    current = "page" if url == context["request"].path else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, current, label)


@register.inclusion_tag("parts/nav_item.html", takes_context=True)
def nav_item(context: template.Context, url: str, shape: str, label: str) -> dict[str, Any]:
    path, project = context["request"].path, context.get("project")
    is_front_page = project and url == project.get_absolute_url()
    active = path == url if is_front_page else path.startswith(url)
    return {"url": url, "shape": shape, "label": label, "active": active}


@register.filter
def when(moment: datetime | None) -> str:
    if not moment:
        return ""
    local = timezone.localtime(moment)
    return format_html(
        '<time datetime="{}" title="{}">{}</time>',
        local.isoformat(timespec="seconds"),
        f"{local:%Y-%m-%d %H:%M:%S %Z}",
        f"{local:%Y-%m-%d %H:%M}",
    )


@register.filter
def percentage(share: float | None) -> str:
    return "" if share is None else floored_percent(share)


@register.filter
def as_yaml(spec: dict[str, Any]) -> str:
    return yaml.dump(spec, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False).strip()


@register.filter
def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@register.filter
def with_spaces_shown(text: str) -> str:
    """Text that is empty, or has white space at an end, gets quotes and a sign for each space."""
    inner = text.strip()
    if inner == text and text:
        return text
    before, after = text.split(inner, 1) if inner else (text, "")
    start, end = ("".join(_SPACES.get(each, "␣") for each in ends) for ends in (before, after))
    return f'"{start}{inner}{end}"'


@register.filter
def number(value: float | str | None) -> str:
    return "" if value is None or isinstance(value, str) else show(value)
