"""Patterns that accept the same texts as Soda's named formats, which are looser than Weir's own.

They hold no backslash, so that they mean the same inside a string of any dialect.
"""

_DIGITS, _HEX = "[0-9]+", "[0-9a-fA-F]"
_MARKS = {"": "[.,]", " point": "[.]", " comma": ","}
_DAY, _MONTH, _YEAR = "(0?[1-9]|[12][0-9]|3[01])", "(1[0-2]|0?[1-9])", "([12][0-9])?[0-9]{2}"
_HOURS = {"24h": "(2[0-3]|[01]?[0-9])", "12h": "(1[0-2]|0?[0-9])"}
_SIXTY, _FRACTION = "[0-5]?[0-9]", "([.,][0-9]+)?"
_LETTERS = "A-Za-z\u00c0-\u0233"
_CURRENCY = " *([a-z]{3}|[A-Z]{3})"


def _amount(digits: str, mark: str | None) -> str:
    return digits if mark is None else f"({digits}|({digits})?{mark}{digits})"


def _signed(name: str, mark: str | None, unit: str = "") -> dict[str, str]:
    amount = _amount(_DIGITS, mark)
    return {
        name: f"[+-]? *{amount}{unit}",
        f"positive {name}": f"[+]? *{amount}{unit}",
        f"negative {name}": f"(- *{amount}|{_amount('0+', mark)}){unit}",
    }


NUMBERS = _signed("integer", None) | {
    name: pattern
    for suffix, mark in _MARKS.items()
    for kind, unit in {"decimal": "", "percentage": " *%"}.items()
    for name, pattern in _signed(kind + suffix, mark, unit).items()
}
MONEY = {
    "money": f"[+-]? *{_amount(_DIGITS, '[.,]')}{_CURRENCY}",
    "money point": f"[+-]? *[0-9]{{1,3}}(,[0-9]{{3}})*(.{_DIGITS})?{_CURRENCY}",
    "money comma": f"[+-]? *[0-9]{{1,3}}([.][0-9]{{3}})*(,{_DIGITS})?{_CURRENCY}",
}
_ISO_DAY = "(1[0-2]|0[1-9])-?(3[01]|[12][0-9]|0[1-9])|W[0-5][0-9](-?[1-7])?|[0-3][0-9]{2}"
_ISO_TIME = f"{_HOURS['24h']}(:?[0-5][0-9](:?[0-5][0-9]{_FRACTION})?)?"
_TIMES = {
    "date us": "[./-]".join([_MONTH, _DAY, _YEAR]),
    "date eu": "[./-]".join([_DAY, _MONTH, _YEAR]),
    "date inverse": "[./-]".join([_YEAR, _MONTH, _DAY]),
    "date iso 8601": (
        f"[12][0-9]{{3}}-?({_ISO_DAY})([T ]{_ISO_TIME}(Z|[+-]{_HOURS['24h']}:?[0-5][0-9])?)?"
    ),
} | {
    name.format(clock): f"{hour}:{_SIXTY}{seconds}"
    for clock, hour in _HOURS.items()
    for name, seconds in {
        "time {}": f"(:{_SIXTY}{_FRACTION})?",
        "time {} nosec": "",
        "timestamp {}": f":{_SIXTY}{_FRACTION}",
    }.items()
}
_ADDRESS = "^([0-9]{1,3}[.]){3}[0-9]{1,3}$"
_GAP = "[[:space:].-]"

FORMATS = {name: f"^ *{each} *$" for name, each in (NUMBERS | MONEY | _TIMES).items()} | {
    "uuid": f"^{_HEX}{{8}}(-{_HEX}{{4}}){{3}}-{_HEX}{{12}}$",
    "ip address": _ADDRESS,
    "ipv4 address": _ADDRESS,
    "email": f"^[{_LETTERS}0-9_%+.-]+@[{_LETTERS}0-9_%.-]+[.][a-zA-Z]{{2,4}}$",
    "phone number": (
        f"^(([+][0-9][0-9]?[[:space:]])?[(]?[0-9]{{3}}[)]?{_GAP})?[0-9]{{3}}{_GAP}[0-9]{{4}}$"
    ),
    # Soda anchors only the first and the last of these.
    "credit card number": "^[0-9]{14}|[0-9]{15}|([0-9]{4}-){3}[0-9]{4}|([0-9]{4} ){3}[0-9]{4}$",
}
