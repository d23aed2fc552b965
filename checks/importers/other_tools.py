"""Telling which tool a document was written for. A tool's reader is imported only for its files."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from pydantic import ValidationError

from checks.base.errors import InputError
from checks.base.fields import mistake_at
from checks.base.language import _, gettext_noop
from checks.importers.imported import Collector, ImportedFile
from checks.rules.documents import Document, decode

_SODA_SECTION = re.compile(r"checks$|checks for |for each (dataset|table|column) ")
_REFUSALS = {
    "dbt project": gettext_noop(
        "This is a file of a dbt project. Run dbt compile, and give target/manifest.json."
    ),
    "soda contract": gettext_noop("This is a Soda contract. Weir reads SodaCL, from Soda 3."),
    "older contract": gettext_noop(
        "This is the older Data Contract Specification. Convert it to ODCS version 3 first."
    ),
}


def format_of(data: object) -> str | None:
    """None for Weir's own and for a Dataplex spec."""
    if not isinstance(data, dict) or data.keys() & {"objects", "watch", "rules"}:
        return None
    signs = {
        "expectations": "expectations" in data,
        "older contract": "dataContractSpecification" in data,
        "odcs": data.get("kind") == "DataContract" or {"apiVersion", "schema"} <= data.keys(),
        "soda contract": "dataset" in data and data.keys() & {"columns", "checks"},
        "soda": any(map(_SODA_SECTION.match, data)),
        "dbt project": data.keys() & {"models", "sources", "profile"},
    }
    return next((name for name, is_shown in signs.items() if is_shown), None)


def read(
    documents: Sequence[Document], content: bytes, table: str | None, source: str | None
) -> ImportedFile:
    collector = Collector(source)
    for document in documents:
        try:
            _add(collector, document, content, table)
        except ValidationError as error:
            raise document.refusal(error) from None
    file = ImportedFile.model_construct(**collector.parts())
    if not file.objects:
        raise InputError(
            _("{place}: The file holds no checks.").format(place=documents[0].place(()))
        )
    return file


def _add(collector: Collector, document: Document, content: bytes, table: str | None) -> None:
    match format_of(document.data):
        case "soda":
            from checks.importers.soda.sections import add_checks

            add_checks(collector, document.data, table)
        case "odcs":
            from checks.importers.odcs.contract import add_contract

            add_contract(collector, document.data, table)
        case "expectations":
            from checks.importers.expectations.suite import add_expectations

            add_expectations(collector, _as_json(content, document.file), table)
        case None:
            raise mistake_at((), _("Another tool's checks must have a file to themselves."))
        case other:
            raise mistake_at((), _(_REFUSALS[other]))


def _as_json(content: bytes, file: str) -> Any:
    """A document keeps numbers as text, but in a suite 1 and "1" differ."""
    try:
        return json.loads(decode(content, file), parse_float=Decimal, parse_constant=str)
    except ValueError as error:
        raise InputError(
            _("{file}:{line}: A suite of Great Expectations must be valid JSON.").format(
                file=file, line=getattr(error, "lineno", 1)
            )
        ) from None
