"""Where Hive and Spark read SQL differently from how sqlglot writes it."""

from sqlglot import Dialect, exp
from sqlglot.dialects.hive import Hive
from sqlglot.generators.hive import HiveGenerator

# sqlglot's are octal, so that a NUL before 12 reads as a line break. Hive also puts a statement
# into XML, which has no place for control characters.
_ESCAPES = {chr(code): rf"\u{code:04x}" for code in range(32)}
_ESCAPES |= {"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}


class ApacheHive(Hive):
    class Generator(HiveGenerator):
        IS_BOOL_ALLOWED = False  # IS TRUE came with Hive 3.

        def nullsafeeq_sql(self, expression: exp.NullSafeEQ) -> str:
            """IS NOT DISTINCT FROM came with Hive 3."""
            return self.binary(expression, "<=>")

        def nullif_sql(self, expression: exp.Nullif) -> str:
            """Hive 2's own fails on tables that are stored as text."""
            value, other = (self.sql(expression, part) for part in ("this", "expression"))
            return f"IF(({value}) = ({other}), NULL, {value})"


def with_known_escapes(dialect: Dialect) -> Dialect:
    dialect.ESCAPED_SEQUENCES = _ESCAPES
    return dialect


def escaped(sql: str) -> str:
    """Servers fill in ${...} even inside a string, from their settings and environment."""
    return sql.replace("${", r"\u0024{")
