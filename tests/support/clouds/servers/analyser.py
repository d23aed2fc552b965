"""ZetaSQL's analyser, which is what BigQuery reads SQL with.

Each line of the input is a statement, with the fields of the tables that it names. Each line of
the output is the fault that was found in it, or null.
"""

import json
import sys

from zetasql.api import Analyzer, CatalogBuilder, TableBuilder, TypeFactory
from zetasql.core import wasm_client
from zetasql.core.exceptions import ServerError
from zetasql.types import (
    AnalyzerOptions,
    LanguageOptions,
    ProductMode,
    ResolvedNodeKind,
    SimpleCatalog,
    TypeKind,
    ZetaSQLBuiltinFunctionOptions,
)

_KINDS = {"INTEGER": "INT64", "FLOAT": "DOUBLE", "FLOAT64": "DOUBLE", "BOOLEAN": "BOOL"}


class Cached(wasm_client.Config):
    """Compiling the analyser takes half a minute."""

    def __init__(self):
        super().__init__()
        self.cache = True


def type_of(field):
    if field["type"] in ("RECORD", "STRUCT"):
        made = TypeFactory.create_struct_type([(f["name"], type_of(f)) for f in field["fields"]])
    else:
        kind = _KINDS.get(field["type"], field["type"])
        made = TypeFactory.create_simple_type(TypeKind[f"TYPE_{kind}"])
    return TypeFactory.create_array_type(made) if field.get("mode") == "REPEATED" else made


def catalog_of(tables):
    root = CatalogBuilder("root").with_builtin_functions(functions).build()
    for path, fields in tables.items():
        *folders, name = path.split(".")
        table, home = TableBuilder(name), root
        for field in fields:
            table.add_column(field["name"], type_of(field))
        for folder in folders:
            if not any(each.name == folder for each in home.catalog):
                home.catalog.append(SimpleCatalog(name=folder))
            home = next(each for each in home.catalog if each.name == folder)
        home.table.append(table.build())
    return root


wasm_client.Config = Cached
language = LanguageOptions.maximum_features()
language.product_mode = ProductMode.PRODUCT_EXTERNAL
language.supported_statement_kinds = [
    ResolvedNodeKind[f"RESOLVED_{kind}_STMT"] for kind in ("QUERY", "INSERT", "CREATE_TABLE")
]
functions = ZetaSQLBuiltinFunctionOptions(language_options=language)
options = AnalyzerOptions(language_options=language)
for line in sys.stdin:
    sql, tables = json.loads(line)
    try:
        Analyzer(options, catalog_of(tables)).analyze_statement(sql)
        print(json.dumps(None))
    except ServerError as error:
        print(json.dumps(str(error)))
