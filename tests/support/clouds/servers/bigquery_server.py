"""bqemulator, which runs GoogleSQL on DuckDB."""

import sys

from bqemulator.api.routes import jobs
from bqemulator.cli import main
from bqemulator.sql import translator
from bqemulator.storage.engine import DuckDBEngine
from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB


def download_no_extension(engine):
    engine.execute("SET autoinstall_known_extensions = false")


def with_digits(generator, node, written=DuckDB.Generator.TRANSFORMS[exp.DataType]):
    """DuckDB's DECIMAL has only three decimals."""
    if node.is_type("decimal") and not node.expressions:
        return "DECIMAL(38, 9)"
    return written(generator, node)


async def without_rows(bq_sql, dry_run=jobs._dry_run_response, **options):
    """Its dry run reads the rows, and can fail on one. BigQuery's reads none."""
    if bq_sql.startswith(("SELECT", "WITH")):
        bq_sql = f"SELECT * FROM ({bq_sql}) LIMIT 0"
    return await dry_run(bq_sql=bq_sql, **options)


jobs._dry_run_response = without_rows
DuckDB.Generator.TRANSFORMS[exp.DataType] = with_digits
DuckDBEngine._load_spatial = DuckDBEngine._load_format_extensions = download_no_extension
# It would put today in their place. A test gives its table real columns of those names.
translator.rewrite_partition_pseudo_columns = str
hosts = ["--rest-host", "127.0.0.1", "--grpc-host", "127.0.0.1"]
main(["start", *hosts, "--rest-port", sys.argv[1], "--grpc-port", "0", "--log-level", "error"])
