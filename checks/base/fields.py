"""The base of every part of the rule model, and the kinds of field that they share."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Final
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from checks.base.errors import suggestion
from checks.base.language import _, gettext_noop

MAX_SQL_LENGTH = 100_000
MAX_TEXT_LENGTH = 2_000
MAX_LIST_LENGTH = 20_000

Location = tuple[str | int, ...]

_NULL_WORDS = {"hive_none": None, "hive_empty": ""}
_PLAIN_MESSAGES = {
    "missing": gettext_noop("This is required."),
    "model_type": gettext_noop("This must be a set of keys and values."),
    "list_type": gettext_noop("This must be a list, such as [a, b]."),
    "string_type": gettext_noop("This must be text."),
    "string_too_short": gettext_noop("This cannot be empty."),
    "too_short": gettext_noop("This cannot be empty."),
    "bool_parsing": gettext_noop("This must be true or false."),
    # In the words of pydantic, which has no translations.
    "greater_than": gettext_noop("Input should be greater than {gt}"),
    "greater_than_equal": gettext_noop("Input should be greater than or equal to {ge}"),
    "less_than_equal": gettext_noop("Input should be less than or equal to {le}"),
    "string_too_long": gettext_noop("String should have at most {max_length} characters"),
    "string_pattern_mismatch": gettext_noop("String should match pattern '{pattern}'"),
    "literal_error": gettext_noop("Input should be {expected}"),
    "int_parsing": gettext_noop(
        "Input should be a valid integer, unable to parse string as an integer"
    ),
    "decimal_max_places": gettext_noop(
        "Decimal input should have no more than {decimal_places} decimal places"
    ),
    "decimal_parsing": gettext_noop("Input should be a valid decimal"),
}


@dataclass(frozen=True)
class Confidential:
    """Marks a field that holds SQL or what a column can hold, which only data viewers may see."""

    # For a plain dict: the model whose marks say which of its keys are.
    as_in: type[BaseModel] | None = None


class Model(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, serialize_by_alias=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            refuse_unknown_keys(data, cls.keys())
        return data

    @classmethod
    def keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


def invalid(key: str, message: str) -> PydanticCustomError:
    """An error about one key of the model that is being validated."""
    return PydanticCustomError("invalid", "{message}", {"key": key, "message": message})


def mistake_at(path: Location, message: str) -> ValidationError:
    """An error about a place in a document that no model is validating."""
    return ValidationError.from_exception_data(
        "document", [{"type": "value_error", "loc": path, "input": None, "ctx": {"error": message}}]
    )


def shaped(value: Any, kind: type, at: Location) -> Any:
    """The value, if it is of that kind: `list` or `dict`. Raises ValidationError."""
    if isinstance(value, kind):
        return value
    if kind is list:
        raise mistake_at(at, _("This must be a list, such as [a, b]."))
    raise mistake_at(at, _("This must be a set of keys and values."))


UNKNOWN_KEY: Final = "unknown_key"


def refuse_unknown_keys(data: dict[str, Any], known: list[str]) -> None:
    for key in data:
        if key not in known:
            hint = suggestion(str(key), known) or _(" The keys here are {known}.").format(
                known=", ".join(known)
            )
            message = _("Unknown key '{key}'.{hint}").format(key=key, hint=hint)
            raise PydanticCustomError(UNKNOWN_KEY, "{message}", {"key": key, "message": message})


def problems(error: ValidationError) -> list[tuple[Location, str]]:
    """Each mistake, as the path to its key and a sentence."""
    found = []
    for each in error.errors():
        path, context = each["loc"], each.get("ctx", {})
        # A rule's parameters stand beside `template`, not inside it.
        path = (*path, context["key"]) if "key" in context else path
        path = (*(step for step in path[:-1] if step != "template"), *path[-1:])
        plain = _(_PLAIN_MESSAGES.get(each["type"], "")).format_map(context)
        message = plain or str(context.get("error", each["msg"]))
        found.append((path, message))
    return found


def parsed_by(parse: Callable[[str], object]) -> AfterValidator:
    """Keeps the text as it was written, once the parser has accepted it."""

    def validate(text: str) -> str:
        parse(text)
        return text

    return AfterValidator(validate)


def _as_written(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | Decimal | date) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _refuse_nul(text: str) -> None:
    if "\0" in text:
        raise ValueError(_("This cannot hold a NUL character."))


def find_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(
            _("'{name}' is not a time zone like UTC or Asia/Shanghai.").format(name=name)
        ) from None


_NO_NUL = parsed_by(_refuse_nul)

Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT_LENGTH), _NO_NUL]
Name = Annotated[str, Field(min_length=1, max_length=200), _NO_NUL]
Names = Annotated[list[Name], Field(max_length=2_000), BeforeValidator(_as_list)]
SqlText = Annotated[str, Field(min_length=1, max_length=MAX_SQL_LENGTH), _NO_NUL, Confidential()]
Regex = Annotated[Text, Confidential()]
Reason = Annotated[Text, Confidential()]
Labels = Annotated[dict[Name, Annotated[str, Field(max_length=200), _NO_NUL]], Field(max_length=64)]
ZoneName = Annotated[Name, parsed_by(find_zone)]
# A value stays as it was written until the column that it is meant for is known.
Written = Annotated[
    str, Field(max_length=MAX_TEXT_LENGTH), _NO_NUL, BeforeValidator(_as_written), Confidential()
]
Listed = Annotated[Written | None, AfterValidator(lambda word: _NULL_WORDS.get(word, word))]
ValueList = Annotated[list[Listed], Field(min_length=1, max_length=MAX_LIST_LENGTH)]


def parameter(widget: str, title: str, description: str = "", **options: Any) -> Any:
    """A template's parameter, with what a form needs to show it."""
    return Field(
        title=title, description=description, json_schema_extra={"widget": widget}, **options
    )
