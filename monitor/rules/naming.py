"""Telling a name that Weir gave a rule from one that somebody chose."""

import re

from django.conf import settings
from django.db.models import QuerySet

from checks.rules import model
from monitor.models import Rule
from projects.web.languages import use_language

# It leaves room for a number.
LONGEST_SUGGESTION = 190


def free_name(name: str, others: QuerySet[Rule]) -> str:
    """The name, with a number after it if one of the other rules has it."""
    name = name[:LONGEST_SUGGESTION]
    taken = set(others.filter(name__startswith=name).values_list("name", flat=True))
    names = [name, *(f"{name} {number}" for number in range(2, len(taken) + 2))]
    return next(each for each in names if each not in taken)


def _is_numbered(name: str, suggestion: str) -> bool:
    """Whether it is the suggestion, with or without the number that a taken name gets."""
    return bool(re.fullmatch(rf"{re.escape(suggestion[:LONGEST_SUGGESTION])}( \d+)?", name))


def has_suggested_name(rule: Rule) -> bool:
    """In any language, as the one who made it may read another."""
    template = model.Rule.model_validate(rule.spec).template
    for code, _name in settings.LANGUAGES:
        with use_language(code):
            if _is_numbered(rule.name, template.suggested_name()):
                return True
    return False
