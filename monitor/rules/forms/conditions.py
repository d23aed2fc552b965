"""An alarm as rows of drop-downs, or as the choice of a dynamic threshold."""

import re
from collections.abc import Iterable
from itertools import product
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from checks.judge.alarms import CHANGES, DIFFERENCES, MEASURES, Alarm, Condition, parse_alarm
from checks.templates.base import Template
from projects.web.forms import plain_number
from projects.web.languages import translated
from projects.web.validation import refusing

_OPERATORS = {
    ">": gettext_lazy("is above"),
    ">=": gettext_lazy("is at least"),
    "<": gettext_lazy("is below"),
    "<=": gettext_lazy("is at most"),
    "=": pgettext_lazy("operator", "is"),
    "!=": gettext_lazy("is not"),
}
_ROW_KEYS = ("measure", "operator", "number")
_NUMBER = re.compile(r"[-+.\deE]+ ?%?")


def in_words(alarm: Alarm) -> str:
    """As in 'the value is 0 or the share of rows is above 5%'."""
    if alarm.is_dynamic:
        return _("the value leaves the range that its history predicts")
    joiner = _("and") if alarm.joiner == "and" else _("or")
    return f" {joiner} ".join(map(_condition_in_words, alarm.conditions))


def _condition_in_words(condition: Condition) -> str:
    words = (
        _("the {measure}, up or down, {compares} {number}")
        if condition.absolute
        else _("the {measure} {compares} {number}")
    )
    return words.format(
        measure=translated(MEASURES[condition.measure]),
        compares=_OPERATORS[condition.operator],
        number=f"{condition.number}{condition.unit}",
    )


def _row(condition: Condition) -> dict[str, Any]:
    measure = _term(condition.measure, condition.absolute)
    return {"measure": measure, "operator": condition.operator, "number": condition.number}


def _label(measure: str, absolute: bool) -> str:
    words = _("the {measure}, up or down") if absolute else _("the {measure}")
    return words.format(measure=translated(MEASURES[measure]))


def _term(measure: str, absolute: bool) -> str:
    return f"abs({measure})" if absolute else measure


class ConditionsInput(forms.Widget):
    template_name = "forms/conditions.html"
    use_fieldset = True

    def __init__(self, measures: dict[str, str], **offers: bool) -> None:
        super().__init__()
        self._offered = {"measures": measures, **offers}

    def value_from_datadict(self, data: Any, files: Any, name: str) -> dict[str, Any]:
        cells = zip(*(data.getlist(f"{name}_{key}") for key in _ROW_KEYS), strict=False)
        rows = [dict(zip(_ROW_KEYS, row, strict=True)) for row in cells]
        kind = data.get(f"{name}_kind", "never" if self._offered["offers_never"] else "fixed")
        return {"joiner": data.get(f"{name}_joiner", "or"), "rows": rows, "kind": kind}

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        rows = value["rows"] or [{"measure": "value", "operator": "<", "number": ""}]
        shown = {**value, **self._offered, "rows": rows, "operators": _OPERATORS}
        return super().get_context(name, None, attrs) | shown


class ConditionsField(forms.Field):
    """Cleans to the alarm's text. It offers only the measures that fit the template.

    One that is not required can be turned off, and then cleans to no text.
    """

    def __init__(
        self, template: type[Template], alarm: str, *, required: bool = True, **options: Any
    ) -> None:
        is_dynamic = bool(alarm) and parse_alarm(alarm).is_dynamic
        fixed = template.default_alarm if is_dynamic else alarm
        parsed = parse_alarm(fixed) if fixed else Alarm(())
        in_use = [(each.measure, each.absolute) for each in parsed.conditions]
        measures = {_term(*each): _label(*each) for each in [*_fitting(template), *in_use]}
        offers = {
            "offers_dynamic": template.has_a_trend or is_dynamic,
            "offers_never": not required,
        }
        widget = ConditionsInput(measures, **offers)
        rows = [_row(each) for each in parsed.conditions]
        if template.counts_rows and not rows:
            rows = [_row(Condition("percent", absolute=False, operator=">", number=""))]
        kind = "dynamic" if is_dynamic else "fixed" if alarm or required else "never"
        initial = {"joiner": parsed.joiner, "rows": rows, "kind": kind}
        super().__init__(widget=widget, initial=initial, required=required, **options)

    def clean(self, value: dict[str, Any]) -> str:
        if value["kind"] == "dynamic":
            return "dynamic"
        if value["kind"] == "never" and not self.required:
            return ""
        if not value["rows"] or not all(row["number"].strip() for row in value["rows"]):
            raise forms.ValidationError(_("Give each condition a number."))
        rows = [row | {"number": plain_number(row["number"])} for row in value["rows"]]
        if wrong := [row["number"] for row in rows if not _NUMBER.fullmatch(row["number"])]:
            problem = _("'{text}' is not a number. Write it like 50000, 50,000 or 0.5.")
            raise forms.ValidationError(problem.format(text=wrong[0]))
        text = f" {value['joiner']} ".join(" ".join(row.values()) for row in rows)
        with refusing(ValueError):
            return str(parse_alarm(text))


def _fitting(template: type[Template]) -> Iterable[tuple[str, bool]]:
    yield "value", False
    if template.counts_rows:
        yield "percent", False
    if template.has_a_trend:
        yield from product([*CHANGES, *DIFFERENCES], (True, False))
