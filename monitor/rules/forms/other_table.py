"""Form fields for a second table, and for a setting on each of several columns."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from monitor.models import MonitoredObject
from projects.web.parameters import YamlField, as_meant

_TYPED = ("source", "table", "query", "partition", "filter")
_ADVICE = re.compile(r"\b(?:cast|tolerance): *(\{.*\})")


class MappingInput(forms.Widget):
    """Rows of a column and its value, which can be added and removed."""

    template_name = "forms/mapping.html"

    def __init__(self, columns: list[str], placeholder: str, pairs_names: bool) -> None:
        super().__init__()
        self.columns, self.placeholder, self.pairs_names = columns, placeholder, pairs_names

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[tuple[str, str]]:
        rows = zip(data.getlist(f"{name}_key"), data.getlist(f"{name}_value"), strict=False)
        return [row for row in rows if any(row)]

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        rows = list(value.items()) if isinstance(value, dict) else value
        shown = {"rows": rows or [("", "")], "columns": self.columns, "hint": self.placeholder}
        shown["pairs_names"] = self.pairs_names
        return (
            super().get_context(name, None, attrs) | shown | {"when": self.attrs.get("data-when")}
        )


class MappingField(forms.Field):
    """With `pairs_names`, a column that is given no value stands for the same name."""

    def __init__(self, monitored: MonitoredObject, *, pairs_names: bool, **options: Any) -> None:
        columns = [column["name"] for column in monitored.columns]
        hint = _("The same name") if pairs_names else _("Value")
        super().__init__(widget=MappingInput(columns, hint, pairs_names), **options)
        self.widget.use_fieldset, self._pairs_names = True, pairs_names

    def clean(self, value: list[tuple[str, str]]) -> dict[str, str] | None:
        mapping: dict[str, str] = {}
        for column, given in (pair for row in value for pair in _as_pasted(row)):
            if not column:
                raise forms.ValidationError(
                    _("Name the column that '{given}' is for.").format(given=given)
                )
            if column in mapping:
                raise forms.ValidationError(_("{column} is there twice.").format(column=column))
            if not (given or self._pairs_names):
                raise forms.ValidationError(_("Give {column} a value.").format(column=column))
            mapping[column] = given or column
        self.validate(mapping)
        return mapping or None


def _as_pasted(row: tuple[str, str]) -> list[tuple[str, str]]:
    """A message's advice, such as `cast: {zip: text}`, may stand in either box."""
    if not (advice := next(filter(None, map(_ADVICE.search, row)), None)):
        return [row]
    return [(key, str(value or "")) for key, value in YamlField().clean(advice[1]).items()]


class AgainstInput(forms.Widget):
    template_name = "forms/against.html"
    use_fieldset = True

    def __init__(self, sources: list[str], tables: list[str], columns: list[str]) -> None:
        super().__init__()
        self.sources, self.tables, self.columns = sources, tables, columns
        # Whether a `rename` by name is shown as pairs of pickers, and not among the other keys.
        self.offers_pairs = False

    def value_from_datadict(self, data: Any, files: Any, name: str) -> dict[str, Any]:
        typed = {key: data.get(f"{name}_{key}", "").strip() for key in (*_TYPED, "more")}
        pairs = zip(data.getlist(f"{name}_ours"), data.getlist(f"{name}_theirs"), strict=False)
        return typed | {"pairs": [pair for pair in pairs if any(pair)]}

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        value = value or {}
        others = {k: each for k, each in value.items() if k not in (*_TYPED, "more", "pairs")}
        pairs = value.get("pairs", [])
        if self.offers_pairs and isinstance(others.get("rename"), dict):
            pairs = [(ours, theirs) for theirs, ours in others.pop("rename").items()]
        sources = filter(None, dict.fromkeys([*self.sources, value.get("source")]))
        return super().get_context(name, None, attrs) | {
            "typed": {"more": YamlField().prepare_value(others), **value},
            "sources": list(sources),
            "tables": self.tables,
            "pairs": (pairs or [("", "")]) if self.offers_pairs else None,
            "own_columns": list(dict.fromkeys([*self.columns, *(a for a, _b in pairs if a)])),
            "other_columns": list(dict.fromkeys(b for _a, b in pairs if b)),
        }


class AgainstField(forms.Field):
    """The usual keys of a selection have boxes. The rest are typed as in a rule file."""

    def __init__(self, monitored: MonitoredObject, **options: Any) -> None:
        project = monitored.project
        sources = list(project.grants.values_list("name", flat=True))
        names = project.monitored.exclude(full_name="").values_list("full_name", flat=True)
        tables = list(names.order_by("full_name").distinct()[:2000])
        columns = [column["name"] for column in monitored.columns]
        super().__init__(widget=AgainstInput(sources, tables, columns), **options)

    def clean(self, value: dict[str, Any]) -> dict[str, Any]:
        more = YamlField(required=False).clean(value["more"]) or {}
        if not isinstance(more, dict):
            raise forms.ValidationError(_("Write the other keys as in a rule file: key: value."))
        if bool(value["table"]) == bool(value["query"]):
            raise forms.ValidationError(_("Give either a table or a query."))
        if value["pairs"]:
            more["rename"] = _with_pairs(more.get("rename") or {}, value["pairs"])
        stored = self.initial or {}
        return more | {key: as_meant(value[key], stored.get(key)) for key in _TYPED if value[key]}


def _with_pairs(typed: Any, pairs: list[tuple[str, str]]) -> dict[str, str]:
    """The other table's `rename`, which gives its columns the names of their partners."""
    if not isinstance(typed, dict):
        raise forms.ValidationError(
            _("Its other keys rename its columns by position or by a file, so it takes no pairs.")
        )
    for ours, theirs in pairs:
        if not (ours and theirs):
            problem = _("Choose the column that goes with {column}, or remove the pair.")
            raise forms.ValidationError(problem.format(column=ours or theirs))
    for side in zip(*pairs, strict=True):
        if twice := [name for name in side if side.count(name) > 1]:
            raise forms.ValidationError(_("{column} is there twice.").format(column=twice[0]))
    return typed | {theirs: ours for ours, theirs in pairs}
