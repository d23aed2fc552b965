"""fakesnow, which runs Snowflake's SQL on DuckDB."""

import sys
from importlib import import_module

import duckdb
import pyarrow as pa
import uvicorn
from fakesnow import arrow, transforms
from fakesnow.cursor import FakeSnowflakeCursor
from snowflake.connector import ProgrammingError
from sqlglot import exp

server = import_module("fakesnow.server")


class Answer(server.JSONResponse):
    def render(self, content):
        """The connector's version 5 needs more of a login's answer than fakesnow gives."""
        if token := (content.get("data") or {}).get("token"):
            lasting = dict.fromkeys(["validityInSeconds", "masterValidityInSeconds"], 86400)
            content["data"] |= {"masterToken": token, "sessionId": 1, **lasting}
        return super().render(content)


def with_nulls(times, as_struct=arrow.timestamp_to_sf_struct):
    parts = as_struct(times)
    mask = pa.array(times.is_null().to_pylist(), pa.bool_())
    return pa.StructArray.from_arrays(parts.flatten(), fields=list(parts.type), mask=mask)


def failing_on_data(cursor, *arguments, execute=FakeSnowflakeCursor.execute, **options):
    try:
        return execute(cursor, *arguments, **options)
    except (duckdb.InvalidInputException, duckdb.OutOfRangeException) as error:
        raise ProgrammingError(str(error), errno=100069, sqlstate="22P02") from None


def field_as_text(node, otherwise=transforms.json_extract_cast_as_varchar):
    if isinstance(node, exp.Cast) and isinstance(node.this, exp.GetExtract):
        return exp.Anonymous(this="json_extract_string", expressions=[node.this, exp.convert("$")])
    return otherwise(node)


def replacing_all(node):
    if isinstance(node, exp.RegexpReplace):
        node.set("modifiers", exp.convert("g"))
    return node


# As it comes, it adds whole numbers as floats, trims only spaces, leaves the quotes on text from
# GET, reads a pattern's escapes twice, and sends a NULL time as one with NULL parts. Snowflake's
# documentation says otherwise.
transforms.regex_replace = replacing_all
transforms.json_extract_cast_as_varchar = field_as_text
transforms.numeric_agg_implicit_cast = transforms.trim_cast_varchar = lambda node: node
arrow.timestamp_to_sf_struct = with_nulls
FakeSnowflakeCursor.execute = failing_on_data
server.JSONResponse = Answer
server.logger.disabled = True
uvicorn.run(server.app, host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
