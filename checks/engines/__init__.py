"""The engines, by URL scheme. An engine is a package here, and a line in `ENGINES`."""

from importlib.util import find_spec
from pathlib import PurePath
from pkgutil import resolve_name

from checks.base.errors import SourceError, suggestion
from checks.base.language import _
from checks.engines.connection import OtherProductError
from checks.engines.engine import Engine
from checks.engines.sources import Address, Source

ENGINES = {
    "postgresql": "checks.engines.postgresql:PostgreSQL",
    "mysql": "checks.engines.mysql:MySQL",
    "bigquery": "checks.engines.bigquery:BigQuery",
    "snowflake": "checks.engines.snowflake:Snowflake",
    "databricks": "checks.engines.databricks:Databricks",
    "trino": "checks.engines.trino:Trino",
    "clickhouse": "checks.engines.clickhouse:ClickHouse",
    "hive": "checks.engines.hive:Hive",
    "duckdb": "checks.engines.duckdb:DuckDB",
    "sqlite": "checks.engines.sqlite:SQLite",
    "folder": "checks.engines.files:Folder",
    "s3": "checks.engines.files.remote.engines:S3",
    "gs": "checks.engines.files.remote.engines:Gcs",
    "abfss": "checks.engines.files.remote.engines:Azure",
    "iceberg": "checks.engines.files.iceberg:IcebergCatalog",
    # The last, since it takes any scheme that SQLAlchemy has a dialect for.
    "sqlalchemy": "checks.engines.generic:Generic",
}
# The engine that reads files on this machine: uploads, and a path that is given for a URL.
LOCAL_FILES = "folder"
# Frames that a program hands over. No URL can name this scheme, and no form offers it.
FRAMES = "<frames>"
_UNLISTED = {FRAMES: "checks.engines.frames:Frames"}


def local_files(path: PurePath | str) -> Address:
    return Address(LOCAL_FILES, database=str(path))


def open_engine(source: Source) -> Engine:
    """Connect. A server that has only the protocol which its URL names gets the generic engine."""
    try:
        return engine_class(source.address.scheme)(source)
    except OtherProductError as other:
        generic: Engine = resolve_name(ENGINES["sqlalchemy"])(source, other.protocol)
        return generic


def engine_class(scheme: str) -> type[Engine]:
    """It loads no driver. Raises SourceError if there is no such engine, or it lacks its driver."""
    known = ENGINES | _UNLISTED
    paths = [known[scheme]] if scheme in known else ENGINES.values()
    for path in paths:
        engine: type[Engine] = resolve_name(path)
        if not engine.takes(scheme):
            continue
        if missing := [package for module, package in engine.drivers if not _has(module)]:
            raise SourceError(
                _("The {name} driver is not installed. Run: pip install '{drivers}'").format(
                    name=engine.kind, drivers="' '".join(dict.fromkeys(missing))
                )
            )
        return engine
    hint = suggestion(scheme, ENGINES) or _(" Use one of {names}.").format(names=", ".join(ENGINES))
    raise SourceError(_("There is no engine '{scheme}'.{hint}").format(scheme=scheme, hint=hint))


def _has(module: str) -> bool:
    """`find_spec` raises if it is the module's package that is missing."""
    package = module.rpartition(".")[0]
    return (not package or _has(package)) and find_spec(module) is not None
