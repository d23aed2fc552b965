import io

import pytest
import xlsxwriter
from django.core.files.uploadedfile import SimpleUploadedFile

from monitor.models import MonitoredObject
from tests.support.console import work
from tests.support.forms import errors, submit
from weir.cli import main

SHEETS = {"Sales": ["id", "price"], "Costs Q1, #2": ["id", "cost"], "Notes": ["text"]}


def workbook():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for title, header in SHEETS.items():
            sheet = book.add_worksheet(title)
            sheet.write_row(0, 0, header)
            sheet.write_row(1, 0, [1] * len(header))
    return content.getvalue()


def upload(pages, name, content, **more):
    file = SimpleUploadedFile(name, content)
    return pages.post("/p/shop/objects/uploads/", {"file": file, **more})


def columns():
    work()
    return {o.name: [c["name"] for c in o.columns] for o in MonitoredObject.objects.all()}


def test_two_sheets_of_a_workbook_are_two_objects(api, pages):
    url = upload(pages, "book.xlsx", workbook()).url
    assert "Tick at least one" in errors(submit(pages, url))

    submit(pages, url, sheets=["Sales", "Costs Q1, #2"])
    upload(pages, "book.xlsx", workbook(), replace="on")

    both = {"book.xlsx [Costs Q1, #2]": ["id", "cost"], "book.xlsx [Sales]": ["id", "price"]}
    assert columns() == both
    sales = MonitoredObject.objects.get(name="book.xlsx [Sales]").pk
    submit(pages, f"/p/shop/objects/{sales}/edit/")
    assert api.post("apply/", content=api.get("export/")["content"])["changes"] == []
    assert "Did you mean 'Notes'" in api.refusal(f"objects/{sales}/sheets/", sheets=["Note"])
    api.post(f"objects/{sales}/sheets/", sheets=["Notes", "Sales"])
    assert columns() == both | {"book.xlsx [Notes]": ["text"]}


def test_a_file_that_names_another_sheet_does_not_take_over_the_first(api, pages):
    upload(pages, "book.xlsx", workbook())
    entry = {"source": "uploads", "table": "book.xlsx"}
    entry["rules"] = [{"name": "count", "template": "row_count"}]

    for sheet in ("Sales", "Notes"):
        api.post("apply/", content=str({"objects": [entry | {"format": {"sheet": sheet}}]}))

    assert list(columns()) == ["book.xlsx [Notes]", "book.xlsx [Sales]"]


@pytest.mark.parametrize("cut", [lambda text: text, lambda text: text[text.rindex("format: ") :]])
def test_advice_can_be_pasted_into_the_format_box(api, pages, cut):
    rows = "".join(f"{n};01/02/2026;{n}\n" for n in range(40))
    content = f"id;day;net: a, b\n{rows}99;03/04/2026;12 kg\n".encode()
    sent = {"file": SimpleUploadedFile("a.csv", content)}
    uploaded = api.client.post("/api/v1/projects/shop/uploads/", sent).json()
    pasted = "\r\n".join(["types: {id: text}", *map(cut, uploaded["notes"])])

    submit(pages, f"/p/shop/objects/{uploaded['object']}/edit/", format=pasted)

    assert api.get(f"objects/{uploaded['object']}/")["format"] == {
        "date_order": "dmy",
        "types": {"id": "text", "net: a, b": "number"},
    }


def test_advice_can_be_pasted_into_a_command(tmp_path, capsys):
    (tmp_path / "book.xlsx").write_bytes(workbook())
    command = ["profile", "book.xlsx", "--source", str(tmp_path)]
    assert main(command) == 2
    advice = capsys.readouterr().err.partition("as in ")[2]

    assert main([*command, "--file-format", advice]) == 0
    assert "| price" in capsys.readouterr().out
