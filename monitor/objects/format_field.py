"""The box for a file's format, which takes a message's advice just as it is written."""

import re
from typing import Any

from projects.web.parameters import YamlField

# As in "format: {sheet: Sales}.", perhaps with the rest of its sentence around it.
_ADVICE = re.compile(r"^.*?\bformat: *(\{.*\})[^\n}]*$", re.MULTILINE)


class FormatField(YamlField):
    def clean(self, value: Any) -> Any:
        """Advice is added to the options that are there already."""
        text = (value or "").replace("\r\n", "\n")
        options = super().clean(_ADVICE.sub("", text)) or {}
        if not isinstance(options, dict):
            return options
        if isinstance(options.get("format"), dict):
            options |= options.pop("format")
        for advice in _ADVICE.findall(text):
            for key, new in super().clean(advice).items():
                old = options.get(key)
                if isinstance(old, dict) and isinstance(new, dict):
                    options[key] = old | new
                else:
                    are_lists = isinstance(old, list) and isinstance(new, list)
                    options[key] = [*(old or []), *new] if are_lists else new
        return options or None
