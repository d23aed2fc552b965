"""The connections of one run. Each opens on first use, and all close when the run ends."""

from collections.abc import Callable, Hashable, Mapping
from datetime import datetime
from functools import partial
from typing import Any, Self, TypeVar, cast

from checks.base.errors import CancelledError, CheckError, SourceError, suggestion
from checks.base.language import _
from checks.engines import open_engine
from checks.engines.catalogue import TableName
from checks.engines.connection import Connection
from checks.engines.engine import Engine
from checks.engines.sources import Source
from checks.tables import renaming
from checks.tables.selection import Selection
from checks.tables.table import Table
from checks.tables.workspace import Workspace
from checks.time import patterns
from checks.time.partitions import parse_partition
from checks.user_sql import googlesql
from checks.user_sql.guard import checked_query

T = TypeVar("T")

# Each set of run parameters holds a connection until the run ends.
MAX_PARAMETER_SETS = 20


class Session:
    def __init__(self, sources: Mapping[str, Source], workspace: Workspace | None = None) -> None:
        self._sources = sources
        self.workspace = workspace or Workspace()
        self._outcomes: dict[Hashable, Any] = {}
        self._connections: list[Connection] = []
        self._parameters: Mapping[str, Mapping[str, str]] = {}
        self._root = self
        self._branches: dict[Hashable, Session] = {}
        self._is_cancelled = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for connection in self._connections:
            connection.close()

    @property
    def is_cancelled(self) -> bool:
        return self._root._is_cancelled

    def cancel(self) -> None:
        """Stop the running query on its server, and run no other. Any thread may call this.

        It returns at once. Rules that were not yet measured end in a `CancelledError`.
        """
        self._root._is_cancelled = True
        for connection in list(self._root._connections):
            connection.watchdog.cancel()

    def scanned_bytes(self) -> int | None:
        """What the run has read of sources that bill by use. None if none of them tells."""
        told = [each.scanned_bytes() for each in self._root._connections]
        return None if set(told) <= {None} else sum(filter(None, told))

    def with_parameters(self, source: str, parameters: Mapping[str, str]) -> "Session":
        """This run, over a connection to the source that has these parameters and no others."""
        root, key = self._root, (source, frozenset(parameters.items()))
        if not parameters:
            return root if self._parameters else self
        if key not in root._branches:
            if len(root._branches) == MAX_PARAMETER_SETS:
                raise CheckError(
                    _("A run can use {most} sets of parameters at most.").format(
                        most=MAX_PARAMETER_SETS
                    )
                )
            branch = root._branches[key] = Session(self._sources, self.workspace)
            branch._root, branch._parameters = root, {source: parameters}
        return root._branches[key]

    def twin(self) -> "Session":
        """This run over connections of its own, for another thread."""
        twin = Session(self._sources, self.workspace)
        twin._root = self._root
        return twin

    def engine(self, source: str) -> Engine:
        try:
            return self.once(source, lambda: self._connect(source))
        except SourceError as error:
            error.unreachable = "" if self.is_cancelled else source
            raise

    def table(self, selection: Selection, at: datetime) -> Table:
        if not (rename := selection.rename):
            return self._table_as_stored(selection, at)
        renames = self._mapping_file(rename) if isinstance(rename, str) else rename
        table = self._table_as_stored(selection.model_copy(update={"rename": renames}), at)
        return self.once((table, repr(rename)), lambda: renaming.renamed(table, renames))

    def _mapping_file(self, path: str) -> dict[str, str]:
        read = self.workspace.read_mapping
        return self.once((read, path), lambda: renaming.read_mapping(read(path), path))

    def _table_as_stored(self, selection: Selection, at: datetime) -> Table:
        engine = self.engine(selection.source)
        if (name := selection.table) is not None:
            in_googlesql = partial(googlesql.find_table, engine)
            find = in_googlesql if selection.dialect else engine.catalogue.find_typed
            found = self.once((engine, selection.dialect, name), lambda: find(name))
            selected = _as_selected(engine, found, selection, at)
            return self.once((engine, selected), lambda: Table.of_name(engine, selected))
        query = selection.query or ""
        query = googlesql.translated(query, engine, at) if selection.dialect else query
        return self.once(
            (engine, query, at if patterns.has_time(query) else None),
            lambda: Table.of_query(engine, checked_query(query, engine, at)),
        )

    def adopt(self, connection: Connection) -> None:
        """Cancel and close it with the run."""
        self._root._connections.append(connection)
        self._refuse_if_cancelled()  # A cancel that came while it connected could not reach it.

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Remembers a failure too, so that a thousand rules wait for a dead server only once."""
        if key not in self._outcomes:
            try:
                self._outcomes[key] = make()
            except CheckError as error:
                self._outcomes[key] = error
        outcome = self._outcomes[key]
        if isinstance(outcome, CheckError):
            raise outcome.with_traceback(None)
        return cast("T", outcome)

    def _connect(self, name: str) -> Engine:
        if name not in self._sources:
            raise SourceError(
                _("There is no source '{name}'.{hint}").format(
                    name=name, hint=suggestion(name, self._sources)
                )
            )
        source = self._sources[name]
        self._refuse_if_cancelled()
        engine = open_engine(source)
        self.adopt(engine.connection)
        engine.set_parameters(self._parameters.get(name, {}))
        return engine

    def _refuse_if_cancelled(self) -> None:
        if self.is_cancelled:
            raise CancelledError


def _as_selected(engine: Engine, table: TableName, selection: Selection, at: datetime) -> TableName:
    if selection.format and not engine.names_are_paths:
        raise CheckError(
            _("A format is for files in a folder, but this source is {engine}.").format(
                engine=_(engine.label)
            )
        )
    renames, partition = selection.rename or {}, None
    # Names by position cannot be told before the files are read, so then all are.
    if selection.partition and isinstance(renames, dict):
        partition = parse_partition(selection.partition)
    rename = partial(renaming.new_names, renames=renames)
    return engine.catalogue.as_selected(table, selection.format, partition, at, rename)
