"""ZetaSQL, which is what BigQuery reads SQL with. Its first use takes half a minute."""

from decimal import Decimal

from google.protobuf.message import DecodeError
from zetasql.api import Analyzer, CatalogBuilder, TableBuilder, TypeFactory
from zetasql.core import wasm_client
from zetasql.core.exceptions import ServerError
from zetasql.core.local_service import ZetaSqlLocalService
from zetasql.types import (
    AnalyzerOptions,
    LanguageFeature,
    LanguageOptions,
    ProductMode,
    ResolvedNodeKind,
    SimpleCatalog,
    TypeKind,
    ZetaSQLBuiltinFunctionOptions,
)

_KINDS = {"INTEGER": "INT64", "FLOAT": "DOUBLE", "FLOAT64": "DOUBLE", "BOOLEAN": "BOOL"}


class Cached(wasm_client.Config):
    """It keeps the compiled WebAssembly for the next run."""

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
    root = CatalogBuilder("root").with_builtin_functions(_FUNCTIONS).build()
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
_LANGUAGE = LanguageOptions.maximum_features()
_LANGUAGE.product_mode = ProductMode.PRODUCT_EXTERNAL
_LANGUAGE.enabled_language_features += [
    each
    for each in LanguageFeature
    if each.name.endswith(("ANNOTATION_FRAMEWORK", "COLLATION_SUPPORT"))
]
_LANGUAGE.supported_statement_kinds = [
    ResolvedNodeKind[f"RESOLVED_{kind}_STMT"] for kind in ("QUERY", "INSERT", "CREATE_TABLE")
]
_FUNCTIONS = ZetaSQLBuiltinFunctionOptions(language_options=_LANGUAGE)
_OPTIONS = AnalyzerOptions(language_options=_LANGUAGE, default_timezone="UTC")


def fault(sql, tables):
    """What the analyser finds wrong, if anything. Tables' fields are as in BigQuery's API."""
    try:
        Analyzer(_OPTIONS, catalog_of(tables)).analyze_statement(sql)
    except ServerError as error:
        return str(error)
    except DecodeError:  # It took the statement, whose tree is too deep for protobuf to send back.
        pass
    return None


def evaluated(sql):
    """The rows of a query that reads no table."""
    answer = ZetaSqlLocalService.get_instance().evaluate_query(
        sql=sql, options=_OPTIONS, simple_catalog=catalog_of({})
    )
    return [list(map(_value, row.cell)) for row in answer.content.table_data.row]


def _value(cell):
    if cell.timestamp_value:
        return cell.timestamp_value
    fields = cell.to_proto().ListFields()
    if fields and fields[0][0].name == "numeric_value":
        return Decimal(int.from_bytes(fields[0][1], "little", signed=True)) / 10**9
    return fields[0][1] if fields else None
