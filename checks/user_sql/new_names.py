"""A user's SQL with new names for a table and its columns. The rest stays as it was typed."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sqlglot import Dialect, exp, parse_one
from sqlglot.errors import SqlglotError

from checks.sql.build import Sql
from checks.time.patterns import PLACEHOLDER

_PLAIN = re.compile(r"[a-z_][a-z0-9_]*")
# What stands in for `${data()}` while the text is read. Each stand-in keeps its text's length.
_FILLER = "z"


@dataclass(frozen=True)
class NewNames:
    dialect: Dialect
    # The table's name without its schema, as it was and as it is.
    table: str
    new_table: str
    # By their former names, in lower case.
    columns: Mapping[str, str]

    def in_sql(self, sql: str) -> str:
        """SQL that cannot be read is left as it is."""
        readable = PLACEHOLDER.sub(lambda found: _FILLER * len(found[0]), sql)
        try:
            tree = parse_one(readable, dialect=self.dialect)
        except (SqlglotError, RecursionError):
            return sql
        places = {(n.meta["start"], n.meta["end"]): new for n, new in self._found(tree) if n.meta}
        for (start, end), new in sorted(places.items(), reverse=True):
            sql = sql[:start] + self._written(new) + sql[end + 1 :]
        return sql

    def _found(self, tree: Sql) -> Iterator[tuple[Sql, str]]:
        ctes = {cte.alias.casefold() for cte in tree.find_all(exp.CTE)}
        others = [table for table in tree.find_all(exp.Table) if self._is_another(table, ctes)]
        aliases = {table.alias_or_name.casefold() for table in others}
        for column in tree.find_all(exp.Column):
            # In `buyer.email`, the column is the first part unless that names a table.
            first, *rest = column.parts
            if first.name.casefold() in aliases or (not rest and _reads_only(column, others)):
                continue
            own = first if first.name.casefold() in self.columns or not rest else rest[0]
            if new := self.columns.get(own.name.casefold()):
                yield own, new
            if rest and self._has_moved(first.name):
                yield first, self.new_table
        for table in tree.find_all(exp.Table):
            if self._has_moved(table.name):
                yield table.this, self.new_table

    def _has_moved(self, name: str) -> bool:
        return self.new_table != self.table and name.casefold() == self.table.casefold()

    def _is_another(self, table: exp.Table, ctes: set[str]) -> bool:
        name = table.name.casefold()
        return bool(name.strip(_FILLER)) and name not in {*ctes, self.table.casefold()}

    def _written(self, name: str) -> str:
        is_keyword = name.upper() in self.dialect.tokenizer_class.KEYWORDS
        needs_quotes = is_keyword or not _PLAIN.fullmatch(name)
        return exp.to_identifier(name, quoted=needs_quotes).sql(self.dialect)


def _reads_only(column: exp.Column, tables: list[exp.Table]) -> bool:
    """Whether the SELECT that it stands in reads some of these tables, and nothing else."""
    select = column.find_ancestor(exp.Select)
    clauses = [select.args.get("from_"), *select.args.get("joins", [])] if select else []
    read = [clause.this for clause in clauses if clause]
    return bool(read) and all(any(each is table for table in tables) for each in read)
