"""Objects, rules and saved templates, less the fields that are marked `Confidential`."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from checks.base.fields import Confidential
from checks.rules.model import Check, Rule
from checks.tables.selection import Selection
from checks.templates import template_classes

HIDDEN = "(hidden)"


def hide(spec: Mapping[str, Any], model: type[BaseModel]) -> dict[str, Any]:
    """`spec` is in a rule file's terms. It need not be whole, or valid."""
    hidden, nested = _confidential_keys(model)
    shown = dict(spec)
    for key, value in spec.items():
        if key in hidden and value is not None:
            shown[key] = HIDDEN
        elif key in nested:
            shown[key] = _hide_within(value, *nested[key])
    return shown


def hides_something(check: Check) -> bool:
    """Whether an error could quote what is hidden. A reason never reaches the source."""
    rule = check.rule.flat() | {"reason": None}
    selection = check.selection.model_dump(exclude_defaults=True)
    return hide(rule, Rule) != rule or hide(selection, Selection) != selection


def _hide_within(value: Any, model: type[BaseModel], is_by_name: bool) -> Any:
    if isinstance(value, list):
        return [_hide_within(each, model, is_by_name) for each in value]
    if not isinstance(value, dict):
        return value
    if is_by_name:
        return {name: _hide_within(each, model, False) for name, each in value.items()}
    return hide(value, model)


@cache
def _confidential_keys(
    model: type[BaseModel],
) -> tuple[set[str], dict[str, tuple[type[BaseModel], bool]]]:
    """The keys to hide; and those that hold models, with whether they hold them by name.

    A rule has the keys of every template, since a list of its changes need not name its own.
    """
    hidden, nested = set(), {}
    models: list[type[BaseModel]] = (
        [*template_classes().values(), Rule] if model is Rule else [model]
    )
    for each in models:
        for name, field in each.model_fields.items():
            key = field.alias or name
            for part in [*_parts(field.annotation), *field.metadata]:
                if isinstance(part, Confidential) and part.as_in:
                    nested[key] = part.as_in, False
                elif isinstance(part, Confidential):
                    hidden.add(key)
                elif isinstance(part, type) and issubclass(part, BaseModel):
                    nested[key] = part, get_origin(field.annotation) is dict
    return hidden, nested


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _parts(argument)
