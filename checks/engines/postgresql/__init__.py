"""PostgreSQL, through psycopg."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from checks.base.errors import SourceError
from checks.base.language import _
from checks.engines.catalogue import Catalogue
from checks.engines.engine import Engine
from checks.engines.postgresql.settings import PostgreSQLSettings

if TYPE_CHECKING:
    from checks.engines.transfer import BulkTransfer


class PostgreSQL(Engine):
    kind = "postgresql"
    other_schemes = ("postgres", "redshift", "greenplum", "cockroachdb")
    label = "PostgreSQL"
    drivers = (("psycopg", "psycopg[binary]"),)
    is_tested = True
    settings_model = PostgreSQLSettings
    transfer_class = "checks.engines.postgresql.transfer:PostgreSQLTransfer"
    element_types = {
        "other": r"money|\w*range|point|line|lseg|box|path|polygon|circle|xml|tsvector|tsquery"
        r"|macaddr8?",
        "inet": r"cidr",
        "hex": r"bytea",
        "padded": r"bpchar(\(.*)?",
        "text": r"citext",
    }
    default_parameters = frozenset(
        """effective_cache_size enable_* hash_mem_multiplier jit max_parallel_workers_per_gather
        random_page_cost work_mem""".split()
    )
    fixed_parameters = frozenset(
        """client_encoding default_transaction_read_only row_security standard_conforming_strings
        statement_timeout transaction_read_only""".split()
    )

    def open(self, settings: PostgreSQLSettings) -> Catalogue:
        from checks.engines.postgresql.catalogue import PostgreSQLCatalogue
        from checks.engines.postgresql.connection import PostgreSQLConnection
        from checks.engines.postgresql.dialect import PostgreSQLDialect

        return PostgreSQLCatalogue(PostgreSQLConnection(self.source, settings), PostgreSQLDialect())

    def bulk_transfer(self) -> "BulkTransfer":
        if not find_spec("adbc_driver_postgresql"):
            raise SourceError(_("A driver is missing. Run: pip install adbc-driver-postgresql"))
        return super().bulk_transfer()
