"""An open source, and the parts that every engine has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

from sqlglot import exp

from checks.base.errors import CheckError, suggestion, unless_refused
from checks.base.language import _
from checks.engines.catalogue import Catalogue, TableName
from checks.engines.connection import Row
from checks.engines.settings import Settings
from checks.engines.sources import Source
from checks.sql.build import Sql

if TYPE_CHECKING:
    from checks.engines.self_test import SelfTest
    from checks.engines.transfer import BulkTransfer


class Engine(ABC):
    """Making one connects. Its class alone tells what a form needs, and loads no driver."""

    # Its URL's scheme, and others that mean the same.
    kind: ClassVar[str]
    other_schemes: ClassVar[tuple[str, ...]] = ()
    label: ClassVar[str]
    settings_model: ClassVar[type[Settings]]
    # Each module that it needs beyond Weir's own, with the package that installs it.
    drivers: ClassVar[tuple[tuple[str, str], ...]] = ()
    # Whether its driver is light enough to load before any job needs it, and survives a fork.
    is_preloaded: ClassVar[bool] = True
    # Its bulk transfer, by name because it loads Arrow and DuckDB.
    transfer_class: ClassVar[str] = "checks.engines.transfer:BulkTransfer"
    # Whether a table is named by its path, in which a dot separates nothing.
    names_are_paths: ClassVar[bool] = False
    # Whether each connection reads rows into a database of its own, in this process's memory.
    loads_rows: ClassVar[bool] = False
    # Whether each query costs money.
    bills_by_use: ClassVar[bool] = False
    # Patterns for its own names of arrays' element types, by the keys that compare/nested.py uses.
    element_types: ClassVar[Mapping[str, str]] = {}
    # Run parameters that tune speed and cannot change a value, and those no admin can allow.
    default_parameters: ClassVar[frozenset[str]] = frozenset()
    fixed_parameters: ClassVar[frozenset[str]] = frozenset()
    # Whether Weir's tests run on the real engine. If not, each connection takes the self-test.
    is_tested: bool = False

    def __init__(self, source: Source) -> None:
        self.source = source
        self.catalogue = self.open(self.settings_model.read(source.address))
        self.connection, self.dialect = self.catalogue.connection, self.catalogue.dialect
        if source.is_suspect or not self.is_tested:
            self.self_test.guard(self.dialect)

    @classmethod
    def takes(cls, scheme: str) -> bool:
        return scheme in (cls.kind, *cls.other_schemes)

    @abstractmethod
    def open(self, settings: Any) -> Catalogue:
        """Import the parts, connect, and return the catalogue, which holds the other two."""

    @cached_property
    def self_test(self) -> "SelfTest":
        from checks.engines.self_test import SelfTest

        return SelfTest(self.connection, self.dialect)

    @property
    def description(self) -> str:
        """For a bug report."""
        return self.label

    def server_version(self) -> str:
        """Empty if the server does not tell."""
        with unless_refused():
            return str(self.fetch(self.dialect.one_row([exp.CurrentVersion()]))[0][0])
        return ""

    def bulk_transfer(self) -> "BulkTransfer":
        """For comparisons and exports; the caller closes it. The default needs only `execute`."""
        transfer: BulkTransfer = resolve_name(self.transfer_class)(self)
        return transfer

    def bare_names(self, schema: str) -> dict[str, str]:
        """The schema's tables as rules name them, each with its `bare_name`."""
        return {str(TableName(schema, table)): table for table in self.catalogue.tables(schema)}

    def bare_name(self, table: str) -> str:
        """The name by which a table is paired with its namesake in another source."""
        return table

    def fetch(self, query: Sql) -> list[Row]:
        return self.catalogue.fetch(query)

    def close(self) -> None:
        self.connection.close()

    def set_parameters(self, parameters: Mapping[str, str]) -> None:
        """Apply a rule's run parameters, for as long as this connection lasts."""
        allowed = self.source.allowed_parameters
        allowed = self.default_parameters if allowed is None else allowed
        if parameters and not self.default_parameters:
            raise CheckError(_("{engine} takes no run parameters.").format(engine=_(self.label)))
        for name, value in parameters.items():
            if name.lower() in self.fixed_parameters:
                raise CheckError(
                    _("The run parameter {name} cannot be changed: Weir relies on it.").format(
                        name=name
                    )
                )
            if not any(fnmatchcase(name.lower(), pattern.lower()) for pattern in allowed):
                hint = suggestion(name, allowed) or _(" An admin can allow it.")
                raise CheckError(
                    _("This source does not allow the run parameter {name}.{hint}").format(
                        name=name, hint=hint
                    )
                )
            self.connection.set_parameter(name, value)
