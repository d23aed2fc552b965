"""MySQL's SQL, as a server in a given `sql_mode` reads it and as MariaDB also accepts it."""

from functools import cache

from sqlglot import Dialect, TokenType, exp
from sqlglot.dialects.mysql import MySQL
from sqlglot.generators.mysql import MySQLGenerator
from sqlglot.parsers.mysql import MySQLParser

# The modes that change what a user's text means. Weir follows these, and turns the others off.
READING_MODES = frozenset({"ANSI_QUOTES", "NO_BACKSLASH_ESCAPES", "PIPES_AS_CONCAT"})


class _Generator(MySQLGenerator):
    def regexplike_sql(self, expression: exp.RegexpLike) -> str:
        """MariaDB has only the operator."""
        if expression.args.get("flag"):
            return self.function_fallback_sql(expression)
        return f"(({self.sql(expression, 'this')}) REGEXP ({self.sql(expression, 'expression')}))"


class _ConcatenatingParser(MySQLParser):
    DISJUNCTION = {TokenType.OR: exp.Or}
    EXPONENT = {**MySQLParser.EXPONENT, TokenType.DPIPE: exp.DPipe}


def exact_collation(is_mariadb: bool) -> str:
    """The one in which letter case and trailing spaces count."""
    return "utf8mb4_nopad_bin" if is_mariadb else "utf8mb4_0900_bin"


@cache
def dialect_for(modes: frozenset[str]) -> Dialect:
    quotes = ["'"] if "ANSI_QUOTES" in modes else ["'", '"']

    class WeirMySQL(MySQL):
        Parser = _ConcatenatingParser if "PIPES_AS_CONCAT" in modes else MySQLParser
        Generator = _Generator

        class Tokenizer(MySQL.Tokenizer):
            QUOTES = [*quotes]
            IDENTIFIERS = ["`", '"'] if "ANSI_QUOTES" in modes else ["`"]
            STRING_ESCAPES = quotes if "NO_BACKSLASH_ESCAPES" in modes else [*quotes, "\\"]

    return WeirMySQL()
