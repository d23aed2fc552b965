"""Where the SQL of Databricks differs from that of Spark behind HiveServer2."""

from collections.abc import Sequence

from sqlglot import exp
from sqlglot.dialects.databricks import Databricks
from sqlglot.generators.databricks import DatabricksGenerator
from sqlglot.generators.spark import SparkGenerator
from sqlglot.parsers.databricks import DatabricksParser
from sqlglot.parsers.spark import SparkParser

from checks.base.columns import ColumnInfo, Kind
from checks.engines.hive import syntax
from checks.engines.hive.dialect import HiveDialect
from checks.sql import build
from checks.sql.build import Sql


class DatabricksSql(Databricks):
    """With two arguments DATEDIFF counts midnights. sqlglot would count spans of 24 hours."""

    class Parser(DatabricksParser):
        FUNCTIONS = DatabricksParser.FUNCTIONS | {
            name: SparkParser.FUNCTIONS[name] for name in ("DATEDIFF", "DATE_DIFF")
        }

    class Generator(DatabricksGenerator):
        TRANSFORMS = DatabricksGenerator.TRANSFORMS | {exp.DateDiff: SparkGenerator.datediff_sql}


class DatabricksDialect(HiveDialect):
    label = "Databricks"
    # A table is a Delta table unless it says otherwise.
    table_options = ""
    is_columnar = True
    has_instants = True

    def __init__(self) -> None:
        super().__init__(self.label, is_spark=True)
        self.sqlglot = syntax.with_known_escapes(DatabricksSql())

    def exact_text(self, value: Sql, column: ColumnInfo) -> Sql:
        """A result takes its argument's collation. Only runtimes that have those know COLLATE."""
        text = super().exact_text(value, column)
        if "collate" not in column.type_name:
            return text
        return exp.Paren(this=exp.Collate(this=text, expression=exp.var("UTF8_BINARY")))

    def json_field(self, value: Sql, column: ColumnInfo, path: Sequence[str]) -> Sql:
        text = build.call("to_json", value) if column.kind is Kind.JSON else value
        return super().json_field(text, column, path)
