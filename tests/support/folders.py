"""A scratch folder as a source."""

import os
from contextlib import closing
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from checks.engines.file_format import FileFormat
from checks.engines.files import Folder
from checks.engines.files.catalogue import FileTable
from checks.sql import build
from tests.support.warehouses import DuckDBWarehouse, Warehouse


def folders_listed(monkeypatch):
    """A list that gains each folder which is listed from now on."""
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listed.append(Path(path)) or listdir(path))
    return listed


class FolderWarehouse(Warehouse):
    kind = "folder"

    def __init__(self, path):
        path.mkdir(exist_ok=True)
        super().__init__(f"folder://{path}")
        self.path = path

    def connect(self):
        return duckdb.connect()

    def place(self, name):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        return self.path / name

    def write(self, name, content):
        self.place(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def write_parquet(self, name, query):
        self.execute(f"COPY ({query}) TO '{self.place(name)}' (FORMAT parquet)")

    def write_arrow(self, name, **columns):
        """A Parquet file as pandas and Spark write it, whose statistics differ from DuckDB's."""
        pq.write_table(pa.table(columns), self.place(name))

    def write_workbook(self, name, **sheets):
        with xlsxwriter.Workbook(self.place(name), {"default_date_format": "d-m-yy"}) as workbook:
            for title, rows in sheets.items():
                sheet = workbook.add_worksheet(title)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)

    def create(self, columns, rows=(), table="t"):
        """As a Parquet file, which rules can name without its extension."""
        staging = DuckDBWarehouse(f"duckdb:///{self.path.parent}/staging.duckdb")
        staging.create(columns, rows, table)
        staging.execute(f"COPY {table} TO '{self.place(table)}.parquet'")

    def read(self, name, **options):
        """The names of the columns, then the rows."""
        with closing(Folder(self.source())) as engine:
            table = FileTable("main", name, FileFormat(**options))
            names = [column.name for column in engine.catalogue.columns(table)]
            items = [build.column(name, each) for each in names]
            return [
                tuple(names),
                *engine.fetch(build.select(items, engine.catalogue.relation(table))),
            ]


@pytest.fixture
def folder(tmp_path):
    return FolderWarehouse(tmp_path / "lake")
