"""What ClickHouse adds to the check on users' SQL."""

import re

from sqlglot import exp

from checks.base.errors import CheckError
from checks.base.language import _
from checks.sql.build import Sql

# In lower case. Its functions come in families, and an aggregate can take any of these endings.
_AGGREGATES = """any any(last|heavy) arg(min|max) avg avgweighted corr count covar(pop|samp) entropy
    group(uniq)?array groupbit(and|or|xor) kurt(pop|samp) max median.* min quantiles?.*
    skew(pop|samp) stddev(pop|samp) sum sumkahan topk uniq.* var(pop|samp)"""
_FUNCTIONS = r"""accuratecast.* (add|subtract)(nano|micro|milli)?(second|minute|hour|day|week)s
    (add|subtract)(month|quarter|year)s age array[a-z]* assumenotnull base(58|64)(en|de)code
    bit(and|or|xor|not|count|test|shift(left|right)) char_?length countequal countmatches
    countsubstrings cutquerystring date_?(diff|trunc|name) divide domain domainwithoutwww empty
    (ends|starts)with(utf8)? equals extractall format(datetime|readablesize) fromunixtimestamp.*
    greater(orequals)? has(all|any|token)? ifnotfinite indexof intdiv(orzero)? is(not)?null
    is(finite|infinite|nan|validjson|validutf8|zeroornull) isipv[46]string isipaddressinrange
    json(extract.*|has|length|type) (left|right)(pad)?(utf8)? less(orequals)?
    (length|lower|upper|reverse|substring)(utf8)? makedate.* map(contains|keys|values) match minus
    modulo(orzero)? multiif multi(match|search).* multiply negate not(empty|equals) now now64
    parsedatetime.* path plus position(caseinsensitive)?(utf8)? protocol range regexpquotemeta
    replace(all|one|regexpall|regexpone) round(bankers|down) simplejson.* (sip|xx|city)hash\d+
    splitby[a-z]+ timezoneoffset to(u?int|float|decimal)\d+.* to(bool|string|fixedstring|nullable)
    to(date|dayof|interval|ipv|iso|lastdayof|relative|startof|unixtimestamp|uuid|yyyy).*
    to(year|quarter|month|week|monday|hour|minute|second|millisecond|time|timezone|jsonstring|day)
    toyearweek trim(both|left|right) tuple tupleelement yesterday numbers"""
_PURE = re.compile(
    f"({'|'.join(_AGGREGATES.split())})(if|array|distinct|merge|ornull|ordefault)*"
    f"|{'|'.join(_FUNCTIONS.split())}"
)
# The key in a node's `meta` that says that a user wrote it, and so means ClickHouse's own function.
AS_TYPED = "as_typed"


def is_pure(function: str) -> bool:
    return bool(_PURE.fullmatch(function))


def check(tree: Sql) -> None:
    """Refuse the ways in which it changes settings, or reads a table that is not named as one."""
    scalars = {cte.alias for cte in tree.find_all(exp.CTE) if cte.args.get("scalar")}
    for node in tree.walk():
        node.meta[AS_TYPED] = True
        if isinstance(node, exp.Query) and (node.args.get("settings") or node.args.get("format")):
            raise CheckError(_("A rule's SQL may not have SETTINGS or FORMAT. Use run parameters."))
        if isinstance(node, exp.In) and len(node.expressions) == 1:
            only = node.expressions[0].unnest().unalias().unnest()
            if isinstance(only, exp.Column | exp.Dot | exp.Identifier):
                raise CheckError(
                    _("ClickHouse would take the name after IN for a table. Use = or a query.")
                )
        if isinstance(node, exp.Table) and not node.db and node.name in scalars:
            raise CheckError(_("A rule's SQL can read only tables, views and subqueries."))
