"""The rule form's suggestion of keys and column pairs for a comparison."""

import json
from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone

from monitor.mappings import mappings
from monitor.rules.forms.rule import RuleForm
from projects.people.access import ProjectRequest
from projects.web.pages import problem_shown
from projects.web.parameters import YamlField

# Beyond this many choices in all, the columns with no partner are only listed.
_MOST_CHOICES = 2_500


def suggest(request: ProjectRequest, form: RuleForm) -> HttpResponse:
    """The form again, with the suggestions filled in around what was chosen already."""
    rule, data = form.rule, request.POST.copy()
    # A pair that is half chosen is what the suggestion may well complete.
    picked = zip(data.getlist("against_ours"), data.getlist("against_theirs"), strict=False)
    whole = [pair for pair in picked if all(pair)]
    data.setlist("against_ours", [ours for ours, _theirs in whole])
    data.setlist("against_theirs", [theirs for _ours, theirs in whole])
    form = RuleForm(data, rule, request.user)
    against = form.sql_spec().get("against") or {}
    chosen = zip(data.getlist("partner"), data.getlist("unpaired"), strict=False)
    against = _renamed(data, against, {theirs: ours for theirs, ours in chosen if theirs})
    with problem_shown() as shown:
        found = mappings.suggest_match(rule.object, against, timezone.now())
        against = _renamed(data, against, found["rename"])
        filled_in = _fill(data, against, found)
        form = RuleForm(data, rule, request.user)
        choices = len(found["ignore"]) * len(found["only_in_against"])
        shown |= {
            "pairing": found,
            "filled_in": json.dumps(filled_in),
            "can_pair": _by_name(against) is not None and 0 < choices <= _MOST_CHOICES,
        }
    shown["pairing_problem"] = shown.pop("problem", "")
    context = {"form": form, "rule": rule, "object": rule.object}
    return render(request, "monitor/rule_form.html", context | shown)


def list_other_columns(request: ProjectRequest, form: RuleForm) -> HttpResponse:
    """For the pickers, under the names that they have before they are paired."""
    typed = form["against"].data if "against" in form.fields else {}
    with problem_shown() as context:
        if typed.get("table") or typed.get("query"):
            against = form.fields["against"].clean(typed | {"pairs": []})
            if form.fields["against"].widget.offers_pairs:
                against.pop("rename", None)
            context["columns"] = mappings.other_columns(form.rule.object, against, timezone.now())
    return render(request, "monitor/parts/other_columns.html", context)


def _by_name(against: dict[str, Any]) -> dict[str, str] | None:
    """Pairs cannot be added to names by position or to a mapping file."""
    rename = against.get("rename") or {}
    return rename if isinstance(rename, dict) else None


def _renamed(data: QueryDict, against: dict[str, Any], pairs: dict[str, str]) -> dict[str, Any]:
    """Gives the other table's columns these names too, in the form and in what is returned."""
    if not (pairs and against) or (before := _by_name(against)) is None:
        return against
    stored = {str(new): old for old, new in before.items()}
    # A column that gets a new partner has lost the one that it had.
    rename = {old: new for old, new in before.items() if new not in pairs.values()}
    rename |= {stored.get(name, name): new for name, new in pairs.items()}
    more = YamlField(required=False).clean(data.get("against_more", "")) or {}
    if more.pop("rename", None):
        data["against_more"] = YamlField().prepare_value(more)
    data.setlist("against_ours", list(rename.values()))
    data.setlist("against_theirs", list(rename))
    return against | {"rename": rename}


def _fill(data: QueryDict, against: dict[str, Any], found: dict[str, Any]) -> list[list[str]]:
    """Replaces what the last suggestion filled in, and returns what this one did.

    A person's own choices stay, except that a column which has been paired is not ignored.
    """
    try:
        earlier = list(json.loads(data.get("filled_in", "")))
    except (ValueError, TypeError):
        earlier = []
    if found["keys"] and not any(data.getlist("keys")):
        data.setlist("keys", found["keys"][0])
    paired = {str(name).casefold() for name in (_by_name(against) or {}).values()}
    ignore = [
        name
        for name in data.getlist("ignore")
        if ["ignore", name] not in earlier and name.casefold() not in paired
    ]
    typed = zip(data.getlist("cast_key"), data.getlist("cast_value"), strict=False)
    casts = {name: cast for name, cast in typed if name and ["cast", name, cast] not in earlier}
    more_ignored = [name for name in found["ignore"] if name not in ignore]
    more_casts = {n: cast for n, cast in found["cast"].items() if n not in [*casts, *ignore]}
    data.setlist("ignore", [*ignore, *more_ignored])
    data.setlist("cast_key", [*casts, *more_casts])
    data.setlist("cast_value", [*casts.values(), *more_casts.values()])
    return [*(["ignore", n] for n in more_ignored), *(["cast", *c] for c in more_casts.items())]
