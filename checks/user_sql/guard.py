"""The check on users' SQL: one expression or query that only reads what the source grants.

What runs is the checked tree, rendered again, and never the text that was typed.
"""

import re
from contextlib import suppress
from datetime import datetime
from functools import reduce
from pathlib import Path

from sqlglot import Dialect, exp, parse
from sqlglot.errors import ParseError, SqlglotError

from checks.base.errors import CheckError, QuotingError
from checks.base.language import _, gettext_noop
from checks.engines.engine import Engine
from checks.sql import build
from checks.sql.build import Sql
from checks.time import patterns

_DATA = re.compile(r"\$\{\s*data\(\)\s*\}")
_FIRST_WORD = re.compile(r"(?:\s|--[^\n]*|/\*.*?\*/)*+(\w+)", re.DOTALL)
# What an importer writes for a check that it cannot translate.
_STATED_ERROR = re.compile(r"SELECT ERROR\('([^'\\]*)'\)")
DATA_MARK = "weir_selected_rows"

_WRITES = (exp.DML, exp.DDL, exp.Command, exp.Copy, exp.Drop, exp.Alter, exp.Set, exp.Into)
_REFUSED: dict[type[exp.Expr] | tuple[type[exp.Expr], ...], str] = {
    _WRITES: gettext_noop("write or change anything"),
    exp.Lock: gettext_noop("lock rows"),
    (exp.Placeholder, exp.Parameter, exp.SessionParameter): gettext_noop(
        "use parameters or variables"
    ),
    (exp.Describe, exp.Summarize, exp.Show, exp.Pragma): gettext_noop("inspect the database"),
    (exp.Hint, exp.Operator, exp.QueryTransform): gettext_noop(
        "use hints, scripts or named operators"
    ),
    (exp.ReadCSV, exp.ReadParquet, exp.ToFile, exp.Secret): gettext_noop("read files or secrets"),
    (exp.NextValueFor, exp.DynamicIdentifier): gettext_noop("use sequences or computed names"),
}
_LISTED = Path(__file__).with_name("pure_functions.txt").read_text(encoding="utf-8")
PURE_FUNCTIONS = frozenset(re.sub("#.*", "", _LISTED).split())
_ROW_GENERATORS = (exp.GenerateSeries, exp.Unnest, exp.Explode, exp.Anonymous)


def checked_condition(sql: str, engine: Engine, at: datetime, data: Sql | None = None) -> Sql:
    """One expression, in parentheses. `data` is the query that `${data()}` stands for."""
    tree = parsed(sql, engine.dialect.sqlglot, at)
    if isinstance(tree, exp.Alias) or not isinstance(tree, exp.Condition | exp.Subquery):
        _refuse_constructs(tree)
        raise CheckError(_("This must be one expression, such as amount > 0."))
    return _checked(exp.Paren(this=tree), engine, data)


def checked_query(sql: str, engine: Engine, at: datetime, data: Sql | None = None) -> Sql:
    """One read-only query. `data` is the query that `${data()}` stands for."""
    tree = parsed(sql, engine.dialect.sqlglot, at)
    if not isinstance(tree, exp.Query):
        raise CheckError(_("This must be one query that only reads, such as SELECT ..."))
    return _checked(tree, engine, data)


def moves_with_time(sql: str | None) -> bool:
    """Whether the SQL reads differently from one business period to the next."""
    return patterns.has_time(sql) or bool(_DATA.search(sql or ""))


def parsed(sql: str, dialect: Dialect, at: datetime) -> Sql:
    """One statement, not yet checked, with a table called `DATA_MARK` for `${data()}`."""
    if stated := _STATED_ERROR.fullmatch(sql):
        raise QuotingError(stated[1])
    try:
        trees = _trees(_DATA.sub(DATA_MARK, patterns.fill(sql, at)), dialect)
    except ParseError as error:
        raise QuotingError(_unreadable(error)) from None
    except SqlglotError:
        raise CheckError(_("The SQL cannot be read. Is a quote or a comment left open?")) from None
    except RecursionError:
        raise CheckError(_("The SQL is nested too deeply.")) from None
    except ValueError as error:
        raise QuotingError(str(error)) from None
    except (LookupError, TypeError, AttributeError):  # sqlglot trips over some malformed calls.
        raise CheckError(_("The SQL cannot be read. Does a function lack an argument?")) from None
    statements = [tree for tree in trees if tree and not isinstance(tree, exp.Semicolon)]
    if len(statements) != 1:
        raise CheckError(
            _("The SQL must be one statement, but there are {count}.").format(count=len(statements))
        )
    return statements[0]


def _trees(sql: str, dialect: Dialect) -> list[Sql | None]:
    """A condition may begin with a word that also begins a statement, as `comment <> ''` does."""
    word = _FIRST_WORD.match(sql)
    token = word and dialect.tokenizer_class.KEYWORDS.get(word[1].upper())
    if token in {*dialect.parser_class.STATEMENT_PARSERS, *dialect.tokenizer_class.COMMANDS}:
        with suppress(SqlglotError):
            query, *rest = parse(f"SELECT {sql}", dialect=dialect)
            parts = list(query.iter_expressions()) if query else []
            if len(parts) == 1 and isinstance(parts[0], exp.Condition):
                return [parts[0].pop(), *rest]
    return list(parse(sql, dialect=dialect))


def _unreadable(error: ParseError) -> str:
    if not error.errors:
        return _("The SQL cannot be read.")
    first = error.errors[0]
    return _("The SQL cannot be read near '{text}' (line {line}, column {column}).").format(
        text=first["highlight"], line=first["line"], column=first["col"]
    )


def _checked(tree: Sql, engine: Engine, data: Sql | None) -> Sql:
    _refuse_constructs(tree)
    _refuse_unwritable(tree, engine)
    for call in tree.find_all(exp.Func):
        _check_call(call, engine)
    engine.catalogue.check_user_sql(tree)
    for table in list(tree.find_all(exp.Table)):
        if table.name == DATA_MARK and not table.db:
            table.replace(_selected_rows(table, data))
        else:
            _pin_table(table, engine)
    if any(literal.name == DATA_MARK for literal in tree.find_all(exp.Identifier, exp.Literal)):
        raise CheckError(_("${data()} can stand only where a table can."))
    return tree


def _refuse_constructs(tree: Sql) -> None:
    for node in tree.walk():
        for kinds, deed in _REFUSED.items():
            if isinstance(node, kinds):
                raise CheckError(_("A rule's SQL may not {deed}.").format(deed=_(deed)))
        if isinstance(node, exp.In) and node.args.get("field"):
            raise CheckError(_("IN must be followed by a list or a query in parentheses."))


def _refuse_unwritable(tree: Sql, engine: Engine) -> None:
    """sqlglot reads some SQL that it then fails to write, which would end the whole run."""
    try:
        # The margin is for the statement that this SQL will stand in.
        engine.dialect.render(
            reduce(lambda inner, _depth: exp.Paren(this=inner), range(30), tree.copy())
        )
    except RecursionError:
        raise CheckError(_("The SQL is nested too deeply.")) from None
    except (LookupError, TypeError, AttributeError, ValueError):
        raise CheckError(_("The SQL cannot be read. Has a function the wrong arguments?")) from None


def _check_call(call: exp.Func, engine: Engine) -> None:
    is_unknown = isinstance(call, exp.Anonymous | exp.AnonymousAggFunc)
    function = (call.name if is_unknown else call.sql_name()).lower()
    if qualifier := _qualifier(call):
        function = f"{qualifier}.{function}"
    elif type(call).__name__ in PURE_FUNCTIONS:
        return
    if not engine.catalogue.allows_function(function):
        raise CheckError(
            _(
                "The function {function}() is not known to be free of side effects. An admin can "
                "allow it for this source."
            ).format(function=function)
        )


def _qualifier(call: exp.Func) -> str:
    """The schema before a call, which could make a harmless name mean anything."""
    parent = call.parent
    if isinstance(parent, exp.Dot) and call is parent.expression:
        return str(parent.this.sql()).lower()
    if isinstance(parent, exp.Table) and call is parent.this:
        return parent.db.lower()
    return ""


def _selected_rows(table: exp.Table, data: Sql | None) -> Sql:
    if data is None:
        raise CheckError(_("${data()} cannot be used here, since this SQL selects those rows."))
    alias = table.args.get("alias") or exp.TableAlias(this=build.name("data"))
    return exp.Subquery(this=data.copy(), alias=alias, joins=table.args.get("joins"))


def _pin_table(table: exp.Table, engine: Engine) -> None:
    """Name the granted table in full, so that the engine cannot take it for anything else."""
    if isinstance(table.this, _ROW_GENERATORS):
        return
    if not isinstance(table.this, exp.Identifier):
        raise CheckError(_("A rule's SQL can read only tables, views and subqueries."))
    if not table.db and names_a_cte(table, engine):
        return
    found = engine.catalogue.find_table(*(engine.dialect.fold(part) for part in table.parts))
    if not table.alias:
        table.set("alias", exp.TableAlias(this=table.this.copy()))
        _drop_schema_from_columns(table, engine)
    for part in ("catalog", "db", "this"):
        table.set(part, engine.catalogue.relation(found).args.get(part))


def _drop_schema_from_columns(table: exp.Table, engine: Engine) -> None:
    """Once a table has an alias, `sales.orders.id` must become `orders.id`."""
    for column in (table.parent_select or table).find_all(exp.Column):
        if column.db and engine.dialect.fold(column.args["table"]) == engine.dialect.fold(
            table.this
        ):
            column.set("db", None)
            column.set("catalog", None)


def names_a_cte(table: exp.Table, engine: Engine) -> bool:
    """A CTE is visible to its query and to later CTEs, and to itself only when recursive."""
    wanted = engine.dialect.fold(table.this)
    child: Sql = table
    while (node := child.parent) is not None:
        visible: list[Sql] = []
        if isinstance(node, exp.With) and child.arg_key == "expressions":
            visible = node.expressions[: (child.index or 0) + node.recursive]
        elif isinstance(node, exp.Query) and not isinstance(child, exp.With):
            visible = list(node.ctes)
        if any(engine.dialect.fold(cte.args["alias"].this) == wanted for cte in visible):
            return True
        child = node
    return False
