import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from monitor.models import Rule
from tests.support.forms import errors, submit

WRONG = """\
objects:
  - table: orders
    fliter: id > 0
    shedule: 0 6 * * *
    notify: [nobody]
    rules:
      - {name: a, template: nulls, colums: [email]}
      - {name: a, template: row_count, alarm: value >> 1}
      - name: c
        template: row_count
        recipients:
          - root
          - stranger
  - {source: lake, table: t}
---
objects:
  - {source: uploads, table: codes.csv}
  - {tabel: orders}
"""
WITH_UPLOADS = """\
objects:
  - {source: uploads, table: codes.csv, rules: [{name: count, template: row_count}]}
  - {table: orders, name: renamed, rename: names.json}
  - table: orders
    rules:
      - {name: known, template: reference, columns: id, against: {source: uploads, table: b.csv}}
      - {name: filled, template: nulls, columns: [emial]}
"""


def test_all_of_a_files_problems_are_listed_at_once_each_at_its_line(api, shop):
    lines = api.refusal("apply/", content=WRONG, file="f").splitlines()

    places = [": ".join(line.split(": ")[:2]) for line in lines]
    assert places == [
        *["f:3: fliter", "f:4: shedule", "f:5: notify", "f:6: rules", "f:7: colums", "f:8: alarm"],
        *["f:13: recipients", "f:14: source", "f:17: source", "f:18: tabel"],
    ]
    assert "codes.csv has not been uploaded" in lines[-2]


@pytest.mark.parametrize("has_other_upload", [False, True])
def test_what_needs_a_missing_upload_can_be_left_out(api, pages, add_rule, has_other_upload):
    kept = add_rule("known")
    if has_other_upload:
        pages.post("/p/shop/objects/uploads/", {"file": SimpleUploadedFile("a.csv", b"id\n1\n")})

    plan = api.post("apply/", content=WITH_UPLOADS, skip_missing_uploads=True, prune=True)

    assert [(each["action"], each["rule"]) for each in plan["changes"]] == [("create", "filled")]
    assert [each.split(": ")[0] for each in plan["warnings"]] == [f"rules:{n}" for n in "2367"]
    assert api.get(f"rules/{kept['id']}/") == kept


def test_the_console_offers_to_leave_it_out(pages, shop):
    url = "/p/shop/rules/import/"
    assert "text:2: source: codes.csv" in errors(submit(pages, url, content=WITH_UPLOADS))

    page = submit(pages, url, content=WITH_UPLOADS, skip_missing_uploads="on")

    assert "left out, as names.json has not been uploaded" in page.text
    assert not Rule.objects.exists()
