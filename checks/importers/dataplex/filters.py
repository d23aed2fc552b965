"""A spec's `filter`, which picks the rules to run. Its syntax is Google's AIP-160."""

import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation

from checks.base.errors import CheckError, raised_as, suggestion
from checks.base.language import _
from checks.importers.dataplex.spec import SpecRule, snake_case
from checks.judge.alarms import OPERATORS
from checks.sql.regex import compile_re2

Test = Callable[[SpecRule], bool]

_FIELDS = ["name", "dimension", "column", "threshold", "ignore_null", "attributes"]
_TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w.*][\w.*-]*|=~|[<>!]=|\S""", re.DOTALL
)
_MAX_DEPTH = 32


def parse_filter(text: str) -> Test:
    """Raises ValueError with a message for the user."""
    parser = _Parser(_TOKEN.findall(text))
    test = parser.all_of(depth=0)
    parser.expect("")
    return test


class _Parser:
    """As AIP-160 has it, OR binds more tightly than AND, and a space alone also means AND."""

    def __init__(self, tokens: list[str]) -> None:
        self._left = ["", *reversed(tokens)]

    def all_of(self, depth: int) -> Test:
        tests = [self._any_of(depth)]
        while self._take("AND") or self._left[-1] not in ("", ")"):
            tests.append(self._any_of(depth))
        return lambda rule: all(test(rule) for test in tests)

    def expect(self, token: str) -> None:
        if self._left[-1] != token:
            raise self._stuck()
        self._left.pop()

    def _any_of(self, depth: int) -> Test:
        tests = [self._term(depth)]
        while self._take("OR"):
            tests.append(self._term(depth))
        return lambda rule: any(test(rule) for test in tests)

    def _term(self, depth: int) -> Test:
        is_negated = self._take("NOT", "-")
        if depth < _MAX_DEPTH and self._take("("):
            test = self.all_of(depth + 1)
            self.expect(")")
        else:
            test = self._comparison()
        return (lambda rule: not test(rule)) if is_negated else test

    def _comparison(self) -> Test:
        field = self._word()
        if field.endswith("."):  # A key in quotes follows.
            field += self._word()
        if not (comparator := self._take(*OPERATORS, "=~", ":")):
            raise self._stuck()
        return _compared(field, comparator, self._word())

    def _word(self) -> str:
        if not re.match(r"""[\w.*]|["'].""", self._left[-1], re.DOTALL):
            raise self._stuck()
        word = self._left.pop()
        return re.sub(r"""\\(["'\\])""", r"\1", word[1:-1]) if word[0] in "\"'" else word

    def _take(self, *tokens: str) -> str:
        return self._left.pop() if self._left[-1] in tokens else ""

    def _stuck(self) -> ValueError:
        if not self._left[-1]:
            return ValueError(_("This filter of rules ends too soon."))
        return ValueError(
            _(
                "This filter of rules cannot be read at '{token}'. To pick rows, use rowFilter."
            ).format(token=self._left[-1])
        )


def _compared(field: str, comparator: str, written: str) -> Test:
    name, _dot, key = field.partition(".")
    if (name := snake_case(name)) not in _FIELDS or (key and name != "attributes"):
        hint = suggestion(field, _FIELDS) or _(" To pick rows, use rowFilter.")
        raise ValueError(
            _("Rules cannot be filtered by '{field}'.{hint}").format(field=field, hint=hint)
        )
    if name == "attributes" and not key and comparator == ":":
        return lambda rule: written in rule.attributes
    if name == "threshold":
        return _by_threshold(comparator, written)
    holds = _on_text(comparator, written)
    if name == "attributes":
        # As AIP-160 has it, a rule that lacks the key meets no comparison, not even `!=`.
        return lambda rule: key in rule.attributes and holds(rule.attributes[key])
    if name == "ignore_null":
        return lambda rule: holds(str(rule.ignore_null).lower())
    return lambda rule: holds(getattr(rule, name) or "")


def _by_threshold(comparator: str, written: str) -> Test:
    try:
        number = Decimal(written)
    except InvalidOperation:
        number = Decimal("NaN")
    if comparator not in OPERATORS or number.is_nan():
        raise ValueError(_("Compare threshold with a number, as in threshold > 0.9."))
    return lambda rule: OPERATORS[comparator](rule.threshold or 1, number)


def _on_text(comparator: str, written: str) -> Callable[[str], bool]:
    if comparator not in ("=", "!=", ":", "=~"):
        return lambda text: OPERATORS[comparator](text, written)
    wildcards = ".*".join(map(re.escape, written.split("*")))
    with raised_as(ValueError, CheckError):
        pattern = compile_re2(written if comparator == "=~" else f"^{wildcards}$")
    return lambda text: (pattern.search(text) is None) == (comparator == "!=")
