"""Reading a rule file."""

from collections.abc import Callable, Iterable
from pathlib import Path

from pydantic import ValidationError

from checks.base.errors import InputError
from checks.base.fields import problems
from checks.base.language import _
from checks.importers import other_tools
from checks.importers.mistakes import Mistake, all_mistakes
from checks.rules.documents import MAX_BYTES, Document, decode, read_documents, refusal_of
from checks.rules.rule_file import RuleFile

MAX_MANIFEST_BYTES = 200 * 2**20

# In JSON, no text value can hold this with its quotes as they are.
_DBT_KEY = '"dbt_schema_version"'


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_MANIFEST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def is_manifest(content: bytes) -> bool:
    """Whether dbt wrote it."""
    is_json = content[:1000].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] == b"{"
    return is_json and any(_DBT_KEY.encode(each) in content for each in ("utf-8", "utf-16-le"))


def text_of_file(content: bytes, file: str) -> str:
    """Raises InputError if it is too large for its kind."""
    return decode(content, file, MAX_MANIFEST_BYTES if is_manifest(content) else MAX_BYTES)


def read_rules(
    content: bytes,
    file: str,
    *,
    table: str | None = None,
    source: str | None = None,
    also_check: Callable[[Document], Iterable[Mistake]] = lambda document: (),
) -> RuleFile:
    """The objects of all the file's documents. Each mistake is named with its file and line.

    The format is told from the content. `table` and `source` say what another tool's is about.
    `also_check` finds further mistakes in a document of Weir's own format.
    """
    if is_manifest(content):
        from checks.importers.dbt.project import read_project

        _refuse_table(table, file)
        return read_project(text_of_file(content, file), file, source)
    documents = read_documents(content, file)
    if not documents:
        raise InputError(
            _("{file}:1: The file is empty. It should start with 'objects:'.").format(file=file)
        )
    if any(other_tools.format_of(document.data) for document in documents):
        return other_tools.read(documents, content, table, source)
    parts, refusals = [], []
    for document in documents:
        is_spec = _is_dataplex(document.data)
        mistakes = [] if is_spec else list(also_check(document))
        try:
            parts.append(_validate(document, table, source))
        except ValidationError as error:
            mistakes += problems(error) if is_spec else all_mistakes(document.data, error)
        refusals += document.placed(mistakes)
    if refusals:
        raise refusal_of(refusals)
    calendars = [part.calendar for part in parts if part.calendar is not None]
    for document, part in zip(documents, parts, strict=True):
        if part.calendar is not None and part.calendar != calendars[0]:
            raise InputError(
                _("{place}: An earlier document of the file gives another calendar.").format(
                    place=document.place(("calendar",))
                )
            )
    return RuleFile.model_construct(
        calendar=calendars[0] if calendars else None,
        objects=[each for part in parts for each in part.objects],
        watch=[each for part in parts for each in part.watch],
        tasks=[each for part in parts for each in part.tasks],
    )


def _is_dataplex(data: object) -> bool:
    if isinstance(data, dict) and "objects" in data:
        return False  # Weir's own files need not wait for that reader to load.
    from checks.importers import dataplex

    return dataplex.is_spec(data)


def _validate(document: Document, table: str | None, source: str | None) -> RuleFile:
    if _is_dataplex(document.data):
        from checks.importers import dataplex

        document.lines = {dataplex.as_named(path): n for path, n in document.lines.items()}
        return RuleFile.model_construct(objects=[dataplex.as_object(document.data, table, source)])
    own = RuleFile.model_validate(document.data)
    _refuse_table(table, document.place(()))
    return own


def _refuse_table(table: str | None, place: str) -> None:
    if table is not None:
        raise InputError(
            _("{place}: This file names its own tables, so it takes no other.").format(place=place)
        )
