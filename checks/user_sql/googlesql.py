"""GoogleSQL, as Dataplex specs hold it, put into a source's own dialect.

What comes out is text, which is then checked like any that a user typed.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import CheckError, SourceError
from checks.base.language import _, gettext_noop
from checks.base.names import refuse_namesakes
from checks.engines.catalogue import TableName
from checks.engines.engine import Engine
from checks.sql import build
from checks.sql.build import Sql
from checks.user_sql import guard, meanings, time_meanings, time_zones

_TEXT_OR_COMMENT = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(?:--|#).*""")
_ONLY_IN_BIGQUERY = {
    r"\bLANGUAGE\s+js\b": gettext_noop("A JavaScript function"),
    r"\bCREATE\s+(?:OR\s+REPLACE\s+)?(?:TEMP(?:ORARY)?\s+)?FUNCTION\b": "CREATE FUNCTION",
    r"\b(?:ML|AI)\.\w+(?=\s*\()": "BigQuery ML ({})",
    r"\b(?:SAFE|NET|AEAD|KEYS|HLL_COUNT)\.\w+(?=\s*\()": gettext_noop("The function {}"),
    r"\bFOR\s+SYSTEM_TIME\b": gettext_noop("Time travel ({})"),
    r"\b_(?:PARTITIONTIME|PARTITIONDATE|TABLE_SUFFIX)\b": gettext_noop("The pseudo-column {}"),
}
# Weir's addition for imported checks: REGEXP_CONTAINS, with the pattern in the source's syntax.
_SOURCE_REGEXP = "SOURCE_REGEXP"
# Another: a column as a driver returns it, a CHAR(n) with its spaces and an enum as text.
_AS_FETCHED = "AS_FETCHED"
_TYPES = {
    Kind.INTEGER: "bigint",
    Kind.DECIMAL: "decimal",
    Kind.FLOAT: "double",
    Kind.DATE: "date",
    Kind.TIMESTAMP: "timestamp",
    Kind.INSTANT: "timestamptz",
    Kind.TEXT: "text",
    Kind.BOOLEAN: "boolean",
}
_ANY_TEXT = ColumnInfo("", Kind.TEXT, "text", loose=True)
_SECONDS_IN = {"SECOND": 1, "MINUTE": 60, "HOUR": 3600, "DAY": 86400, "WEEK": 7 * 86400}
_MONTHS_IN = {"MONTH": 1, "QUARTER": 3, "YEAR": 12}
_LATER = (exp.DateAdd, exp.DatetimeAdd, exp.TimestampAdd)
_EARLIER = (exp.DateSub, exp.DatetimeSub, exp.TimestampSub)
# Rewriting a call may repeat its arguments, which multiplies where calls are nested.
_MAX_NODES_IN_A_CALL = 20_000

_Columns = Mapping[str, list[ColumnInfo]]


def translated(sql: str, engine: Engine, at: datetime, columns: _Columns | None = None) -> str:
    """`columns` are those of the rule's rows, by their case-folded names."""
    if engine.dialect.reads_googlesql:
        own = {_SOURCE_REGEXP: "REGEXP_CONTAINS", _AS_FETCHED: ""}
        call = rf"({_TEXT_OR_COMMENT.pattern})|\b({'|'.join(own)})(?=\()"
        return re.sub(call, lambda found: found[1] or own[found[2]], sql)
    code = _TEXT_OR_COMMENT.sub("''", sql)
    for pattern, construct in _ONLY_IN_BIGQUERY.items():
        if found := re.search(pattern, code, re.IGNORECASE):
            feature = _(construct).format(found[0])
            raise CheckError(_("{feature} runs only in BigQuery.").format(feature=feature))
    tree = exp.Paren(this=guard.parsed(sql, Dialect.get_or_raise("bigquery"), at))
    try:
        named = _respell_names(tree, engine, columns or {})
        has_instants = any(each.kind is Kind.INSTANT for each in named)
        _spell_out_groups(tree)
        _rewrite(tree, _as_fetched)
        _note_types(tree)
        _rewrite(tree, lambda node: time_zones.plain_literal(node, beside_instants=has_instants))
        _rewrite(tree, time_zones.without_zone)
        _rewrite(tree, lambda node: time_meanings.plainer(meanings.plainer(node)))
        _rewrite(tree, lambda node: _portable(node, engine))
        _rewrite(tree, engine.dialect.from_googlesql)
        for node in tree.walk():
            if not isinstance(node, exp.Cast | exp.DataType):
                node.type = None  # Or SQLite's division, trusting them, would drop the fraction.
        return engine.dialect.render(tree.this).replace(guard.DATA_MARK, "${data()}")
    except (RecursionError, SqlglotError, LookupError, TypeError, AttributeError, ValueError):
        raise CheckError(
            _("This GoogleSQL cannot be translated for {engine}.").format(engine=_(engine.label))
        ) from None


def find_table(engine: Engine, typed: str) -> TableName:
    """The source's table for `project.dataset.table`.

    Outside BigQuery, the project is passed over. The dataset is a schema, where the source has
    one of that name.
    """
    if engine.dialect.reads_googlesql:
        return engine.catalogue.find_typed(typed)
    with suppress(CheckError):
        return engine.catalogue.find_typed(typed)
    *qualifiers, name = typed.split(".")
    schemas = {schema.lower() for schema in engine.catalogue.all_schemas()}
    if qualifiers and qualifiers[-1].lower() in schemas:
        return engine.catalogue.find_table(qualifiers[-1], name)
    try:
        return engine.catalogue.find_table(name)
    except SourceError:
        raise
    except CheckError as error:
        if not qualifiers:
            raise
        raise CheckError(
            _("The source has no table for {typed}. {error}").format(typed=typed, error=error)
        ) from None


def _respell_names(tree: Sql, engine: Engine, columns: _Columns) -> list[ColumnInfo]:
    """Returns the columns that the tree names."""
    named: list[ColumnInfo] = []
    typed_as: dict[TableName, str] = {}
    ctes = {cte.alias.lower() for cte in tree.find_all(exp.CTE)} | {guard.DATA_MARK}
    # By query, the columns of the tables that it reads. The rule's own come last.
    known: dict[int, list[ColumnInfo]] = {}
    spelt = {name.name.casefold() for name in tree.find_all(exp.Identifier)}
    tables = [[each for name in spelt for each in columns.get(name, ())]]
    for table in list(tree.find_all(exp.Table)):
        if isinstance(table.this, exp.Identifier) and (table.db or table.name.lower() not in ctes):
            found = find_table(engine, ".".join(part.name for part in table.parts))
            typed = ".".join(part.name.lower() for part in table.parts[-2:])
            if table.db and typed_as.setdefault(found, typed) != typed:
                raise CheckError(
                    _("{one} and {other} would both be the table {table} in this source.").format(
                        one=typed_as[found], other=typed, table=found.name
                    )
                )
            tables.append(list(engine.catalogue.columns(found)))
            known.setdefault(id(table.parent_select), []).extend(tables[-1])
            alias = table.args.get("alias") or exp.TableAlias(this=table.this)
            table.set("alias", alias)
            table.set("catalog", None)
            table.set("db", build.name(found.schema))
            table.set("this", build.name(found.name))
            table.meta["is_found"] = True
    elsewhere = [column for each in known.values() for column in each]
    for name in tree.find_all(exp.Identifier):
        if isinstance(name.parent, exp.Table) and name.parent.meta.get("is_found"):
            continue
        if name.name != guard.DATA_MARK and not isinstance(name.parent, exp.Dot | exp.Func):
            candidates = [*known.get(id(name.parent_select), []), *tables[0], *elsewhere]
            matches = [each for each in candidates if each.name.lower() == name.name.lower()]
            name.set("this", matches[0].name if matches else name.name.lower())
            name.set("quoted", True)
            if matches and isinstance(name.parent, exp.Column) and name.arg_key == "this":
                own = next(each for each in tables if matches[0] in each)
                refuse_namesakes(name.name, [each.name for each in own])
                name.parent.meta["type"] = _TYPES.get(matches[0].kind)
                name.parent.meta["column"] = matches[0]
                name.parent.meta["loose"] = matches[0] if matches[0].loose else None
                named.append(matches[0])
    return named


def _spell_out_groups(tree: Sql) -> None:
    """Hive takes the 1 in GROUP BY 1 for a constant, and knows no aliases there."""
    for group in list(tree.find_all(exp.Group)):
        items = group.parent_select.expressions if group.parent_select else []
        if any(item.is_star for item in items):
            continue
        meant = {exp.column(item.args["alias"]): item for item in items if item.alias}
        meant |= {build.number(n): item for n, item in enumerate(items, 1)}  # type: ignore[misc]
        for key in list(group.expressions):
            if key in meant and meant[key].find(exp.Column):
                key.replace(meant[key].unalias().copy())


def _note_types(tree: Sql) -> None:
    from sqlglot.optimizer.annotate_types import annotate_types  # Slow to import.

    for column in tree.find_all(exp.Column):
        if type_name := column.meta.get("type"):
            column.type = exp.DataType.build(type_name)
    # A cast has its type already, so sqlglot would not look inside it.
    for root in [tree, *(cast.this for cast in tree.find_all(exp.Cast))]:
        annotate_types(root, dialect="bigquery", overwrite_types=False)


def _rewrite(tree: Sql, change: Callable[[Sql], Sql]) -> None:
    """From the leaves up."""
    for node in reversed(list(tree.walk())):
        if (changed := change(node)) is not node:
            if sum(1 for _part in changed.walk()) > _MAX_NODES_IN_A_CALL:
                raise CheckError(_("The SQL is nested too deeply."))
            changed.type = node.type
            node.replace(changed)


def _portable(node: Sql, engine: Engine) -> Sql:
    """What some engine lacks or reads differently, in terms that all share."""
    if isinstance(node, exp.CountIf) and not isinstance(node.this, exp.Distinct):
        return build.count(node.this)
    if isinstance(node, exp.Anonymous) and node.name.upper() == _SOURCE_REGEXP:
        return _source_regexp(node, engine)
    if isinstance(node, exp.RegexpLike) and node.expression.is_string:
        column = node.this.unnest().meta.get("loose") or _ANY_TEXT
        text = engine.dialect.exact_text(node.this, column)
        return exp.Paren(this=engine.dialect.matches(text, node.expression.name))
    if isinstance(node, exp.EQ | exp.NEQ | exp.In) and (exact := _exactly(node, engine)):
        return exact
    if isinstance(node, exp.Length):  # Of text, in characters.
        return exp.Length(this=node.this)
    if isinstance(node, exp.ByteLength) and node.this.is_type(*exp.DataType.TEXT_TYPES):
        return engine.dialect.utf8_length(node.this)
    if isinstance(node, exp.Trim) and len(node.text("expression")) > 1:
        return engine.dialect.trim_any(node)
    is_read_from = isinstance(node.parent, exp.From | exp.Join) and node.arg_key == "this"
    if is_read_from and isinstance(node, exp.Subquery) and not node.alias:
        place = f"{node.depth}_{node.parent and node.parent.index}"
        return (
            build.subquery(node.this, f"weir_{place}") if isinstance(node.this, exp.Query) else node
        )
    return _portable_time(node, engine)


def _as_fetched(call: Sql) -> Sql:
    if not (isinstance(call, exp.Anonymous) and call.name.upper() == _AS_FETCHED):
        return call
    value: Sql = call.expressions[0]
    column = value.meta.get("column")
    if column and column.padded_to:
        width = build.number(column.padded_to)
        return exp.Pad(this=value, expression=width, fill_pattern=build.text(" "), is_left=False)
    return build.cast(value, exp.DType.TEXT) if column and column.kind is Kind.ENUM else value


def _source_regexp(call: Sql, engine: Engine) -> Sql:
    value, pattern = call.expressions
    if not pattern.is_string:
        raise ValueError
    text = value if value.is_type(*exp.DataType.TEXT_TYPES) else engine.dialect.as_text(value)
    if found := engine.dialect.matches_natively(text, pattern.name):
        return exp.Paren(this=found)
    return _portable(exp.RegexpLike(this=value, expression=pattern), engine)


def _exactly(test: Sql, engine: Engine) -> Sql | None:
    """A test of text in which letter case and spaces count, where the engine overlooks them."""
    sides = [side for side in test.iter_expressions() if not isinstance(side, exp.Null)]
    loose = (each.meta.get("loose") for side in sides for each in side.find_all(exp.Column))
    column = next(filter(None, loose), None)
    if not (column and all(side.is_type(*exp.DataType.TEXT_TYPES) for side in sides)):
        return None
    test = test.copy()
    if column.padded_to and any(isinstance(_uncast(side), exp.Column) for side in sides):
        for text in (side for side in test.iter_expressions() if side.is_string):
            text.set("this", text.name.rstrip(" "))
    exact = test.copy()
    for side in list(exact.iter_expressions()):
        if not isinstance(side, exp.Literal | exp.Null | exp.Subquery):
            side.replace(engine.dialect.exact_text(side.copy(), column))
    # The engine's own test stays, so that it can use an index or skip partitions.
    is_negated = isinstance(test, exp.NEQ) or test.find(exp.Query)
    return exact if is_negated else exp.Paren(this=build.both(test, exact))


def _uncast(node: Sql) -> Sql:
    return node.this if isinstance(node, exp.Cast) else node


def _portable_time(node: Sql, engine: Engine) -> Sql:
    if seconds := _SECONDS_IN.get(node.text("unit").upper()):
        if isinstance(node, exp.TimestampDiff):
            return engine.dialect.timestamp_diff(node, seconds)
        if isinstance(node, _LATER + _EARLIER):
            return engine.dialect.moved(node, seconds if isinstance(node, _LATER) else -seconds)
    months = _MONTHS_IN.get(node.text("unit").upper())
    if months and isinstance(node, _LATER + _EARLIER):
        return engine.dialect.moved_by_months(node, months if isinstance(node, _LATER) else -months)
    if isinstance(node, exp.Extract):
        return engine.dialect.date_part(node)
    is_cast = type(node) is exp.Cast and node.to.is_type("timestamp")
    if isinstance(node, exp.Timestamp | exp.TsOrDsToDatetime) or is_cast:
        return engine.dialect.as_timestamp(node.this)
    return node
