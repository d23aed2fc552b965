"""The one way from a project to its data, so that grants and limits bind everything that reads.

All reading is done in a child process, by a function that needs no Django.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from django.conf import settings
from django.utils.translation import gettext as _

from checks.base.errors import CheckError, SourceUnavailableError
from checks.base.memory import capacity_mb
from checks.engines import sources
from checks.isolation import calls
from checks.isolation.calls import Callback, MemoryLimits
from checks.tables.session import Session
from checks.tables.workspace import MAX_MAPPING_BYTES
from monitor.jobs.child_session import Parent, in_session
from monitor.jobs.output_files import OutputFiles
from monitor.models import Grant, Source
from projects.models import Project

P = ParamSpec("P")
T = TypeVar("T")

# How long a statement may run while a request waits: for an answer, or for a check on a save,
# which goes through without it.
REQUEST_SECONDS, SAVE_SECONDS = 30, 5
# How many of a process's web threads may be reading: in all, and any one source.
_REQUESTS_AT_ONCE, _REQUESTS_PER_SOURCE = 6, 3
# A request waits its turn only behind reads that are younger than this.
_SLOW_SECONDS = 2

# Set when the process is told to exit. It cancels what requests are reading.
stopping = threading.Event()
_capacity_mb = cache(capacity_mb)


def memory_limits() -> MemoryLimits:
    each_mb = settings.WEIR_JOB_MEMORY_MB or _capacity_mb() // 2
    return MemoryLimits(each_mb, together_mb=max(each_mb, _capacity_mb() * 2 // 3))


class Reader:
    """Reads a project's sources. It can write to none before `allow_writing`."""

    # For work that is no run, and may name many tables.
    shares_lists = False

    def __init__(self, project: Project, cancelled: threading.Event | None = None) -> None:
        self.project, self.cancelled = project, cancelled or stopping
        # A job's fields, written with each renewal of its lease.
        self.progress: dict[str, Any] = {}
        self._may_write = False
        self._files: OutputFiles | None = None

    @cached_property
    def grants(self) -> dict[str, Grant]:
        return {grant.name: grant for grant in self.project.grants.select_related("source")}

    def allow_writing(self, files: OutputFiles | None = None, *, tables: bool = True) -> None:
        self._files, self._may_write = files, tables

    def source(self, name: str) -> sources.Source:
        """Its secret is opened only when it is used."""
        grant = self.grants[name]
        is_writable = grant.writable and self._may_write
        source = grant.source.opened_to(grant.schemas, is_writable=is_writable)
        return replace(source, shares_lists=self.shares_lists)

    def read(
        self, read: Callable[Concatenate[Session, P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        """Call it with a session. Raises CheckError."""
        return self.call(partial(in_session, self._parent(), read, *arguments, **keywords))

    def call(self, function: Callable[[], T]) -> T:
        return calls.call(function, memory_limits(), self.cancelled)

    def _parent(self) -> Parent:
        files = self._files
        return Parent(
            source_names=list(self.grants),
            open_source=Callback(self.source),
            find_mapping=Callback(self._find_mapping),
            report=Callback(self._report, waits=False),
            differences_path=Callback(files.differences_path) if files else None,
            output_path=Callback(files.output_path) if files else None,
        )

    def _report(self, step: str, rows: int) -> None:
        self.progress |= {"step": step, "step_rows": rows}

    def _find_mapping(self, path: str) -> bytes | tuple[sources.Source, str]:
        """`names.json` is an upload, and `lake:maps/names.json` is in the folder source `lake`."""
        name, colon, inside = path.partition(":")
        if colon:
            if name not in self.grants or not self.grants[name].source.holds_files:
                problem = _(
                    "The project has no folder source '{name}' to read a mapping file from."
                )
                raise CheckError(problem.format(name=name))
            return self.source(name), inside
        upload = self.project.uploads.filter(name=name).first()
        if upload is None:
            problem = _(
                "No mapping file called {name} has been uploaded. "
                "For one in a folder source, write source:path."
            )
            raise CheckError(problem.format(name=name))
        with upload.file.open("rb") as file:
            return bytes(file.read(MAX_MAPPING_BYTES + 1))


class ImpatientReader(Reader):
    """No statement runs for long, and after one has timed out no other is tried."""

    shares_lists = True

    def __init__(
        self, project: Project, most_seconds: int, cancelled: threading.Event | None = None
    ) -> None:
        super().__init__(project, cancelled)
        self._most_seconds = most_seconds

    def source(self, name: str) -> sources.Source:
        source = super().source(name)
        return replace(source, timeout_seconds=min(source.timeout_seconds, self._most_seconds))

    def _parent(self) -> Parent:
        return replace(super()._parent(), is_impatient=True)


class RequestReader(ImpatientReader):
    """Reads for a web request, with limits that keep a hung source from tying up its threads."""

    def __init__(self, project: Project, *about: str, is_for_save: bool = False) -> None:
        """`about` names the sources that it is likely to read."""
        super().__init__(project, SAVE_SECONDS if is_for_save else REQUEST_SECONDS)
        self._about = project.pk, frozenset(about)

    def call(self, function: Callable[[], T]) -> T:
        with _request_slots.taken(self._about):
            return super().call(function)


def site_reader(source: Source) -> Reader:
    """For a site admin: all of one source, which need be neither saved nor granted."""
    reader = RequestReader(Project(), source.name)
    reader.grants = {source.name: Grant(source=source, name=source.name)}
    return reader


class _RequestSlots:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        # What each read is about, and when it began.
        self._reads: list[tuple[Hashable, float]] = []

    @contextmanager
    def taken(self, about: Hashable) -> Iterator[None]:
        with self._changed:
            while ahead := self._in_the_way(about):
                if (seconds := max(ahead) + _SLOW_SECONDS - time.monotonic()) <= 0:
                    raise SourceUnavailableError(
                        _("Other requests are still waiting for a slow source. Try again soon.")
                    )
                self._changed.wait(seconds)
            self._reads.append(own := (about, time.monotonic()))
        try:
            yield
        finally:
            with self._changed:
                self._reads.remove(own)
                self._changed.notify_all()

    def _in_the_way(self, about: Hashable) -> list[float]:
        same = [began for each, began in self._reads if each == about]
        if len(same) >= _REQUESTS_PER_SOURCE:
            return same
        return [began for _each, began in self._reads] * (len(self._reads) >= _REQUESTS_AT_ONCE)


_request_slots = _RequestSlots()
