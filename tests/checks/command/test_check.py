"""`weir check`, as a pipeline sees it."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from weir.cli import main

PASSES = "{name: arrived, template: row_count}"
ALARMS = "{name: filled, template: nulls, columns: [städt]}"
FAILS = "{name: broken, template: nulls, columns: [gone]}"
IS_EMPTY = "{name: none, template: nulls, columns: [id], filter: id > 9}"


def weak(rule):
    return rule.replace("{", "{strength: weak, ", 1)


@pytest.fixture
def command(folder, monkeypatch):
    """Writes the rules, and gives the arguments that run them."""
    folder.write("t.csv", "id,städt\n1,\n2,Köln\n")
    monkeypatch.chdir(folder.path)

    def write(*rules):
        listed = "".join(f"      - {rule}\n" for rule in rules)
        folder.write("rules.yaml", f"objects:\n  - table: t.csv\n    rules:\n{listed}")
        return ["check", "rules.yaml", "--source", "."]

    return write


@pytest.mark.parametrize(
    ("rules", "code"),
    [
        ([PASSES], 0),
        ([PASSES, weak(ALARMS), weak(FAILS)], 0),
        ([PASSES, ALARMS], 1),
        ([IS_EMPTY], 1),
        ([ALARMS, FAILS], 2),
    ],
)
def test_the_exit_code_follows_the_strong_rules(command, rules, code):
    assert main(command(*rules)) == code


def test_people_see_each_rule_and_the_score(command, capsys):
    main(command(PASSES, weak(ALARMS)))
    printed = capsys.readouterr().out
    assert "filled (weak)" in printed
    assert printed.endswith("1 alarm, 1 pass. Score 50%.\n")


def test_json_keeps_the_order_and_errors_also_reach_the_log(command, capsys):
    infinite = "{name: inf, template: sql_metric, sql: SELECT 1/0.0::double, alarm: value < 0}"
    main([*command(ALARMS, PASSES, FAILS, infinite), "--json"])
    printed = capsys.readouterr()
    report = json.loads(printed.out, parse_constant=pytest.fail)
    assert (report["status"], report["score"]) == ("error", 25)
    assert [(each["rule"], each["status"], each["value"]) for each in report["results"]][:3] == [
        ("filled", "alarm", 1),
        ("arrived", "pass", 2),
        ("broken", "error", None),
    ]
    assert report["results"][3]["value"] is None
    assert "broken: There is no column 'gone'" in printed.err


@pytest.mark.parametrize(
    ("rules", "arguments", "says"),
    [
        ([PASSES, "{name: b, template: nul}"], [], "rules.yaml:5: template: "),
        ([PASSES.replace("{", "{suspended: true, ")], [], "no active rules"),
        ([PASSES], ["--source", "."], "Two sources are called 'default'"),
        ([PASSES], ["--source", "b=t.csv"], "give its folder"),
        ([PASSES], ["--source", "b=postgre://me:hunter2@127.0.0.1/db"], "Did you mean"),
    ],
)
def test_wrong_input_runs_nothing(command, capsys, rules, arguments, says):
    assert main([*command(*rules), *arguments, "--json"]) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert says in printed.err
    assert "hunter2" not in printed.err


def test_a_missing_file_or_source_is_named(command, capsys):
    command(PASSES)
    assert main(["check", "gone.yaml", "--source", "."]) == 2
    assert main(["check", "rules.yaml", "--source", "lake=."]) == 2
    missing_file, missing_source = capsys.readouterr().err.splitlines()
    assert missing_file.startswith("gone.yaml: ")
    assert "--source default=URL" in missing_source


def test_the_process_loads_no_django_and_prints_on_an_ascii_terminal(command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "weir", *command(ALARMS)],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "st\\xe4dt" in done.stdout) == (1, True)
    assert "django" not in done.stderr


def test_only_a_source_that_is_given_can_be_made_writable(command, capsys):
    assert main([*command(PASSES), "--writable", "defualt"]) == 2
    assert "no source 'defualt'. Did you mean" in capsys.readouterr().err


def test_junit_has_a_test_for_each_rule_and_fails_as_the_command_does(command, folder):
    odd = '{name: "<a> & \\x01", template: nulls, columns: [städt], strength: weak}'
    assert main([*command(PASSES, ALARMS, FAILS, odd), "--junit", "reports/weir.xml"]) == 2

    (suite,) = ElementTree.parse(folder.path / "reports/weir.xml").getroot()
    counts = {"tests": "4", "failures": "1", "errors": "1", "skipped": "1"}
    assert suite.attrib == {"name": "t.csv", **counts}
    assert [(case.get("name"), case[0].tag) for case in suite] == [
        ("arrived", "system-out"),
        ("filled", "failure"),
        ("broken", "error"),
        ("<a> & \\u0001", "skipped"),
    ]
    assert "städt is missing in 1 of 2" in suite[1][0].get("message")
    assert "Failing rows: " in suite[1][0].text

    assert main([*command("{name: typo}"), "--junit", "reports/weir.xml"]) == 2
    ((case,),) = ElementTree.parse(folder.path / "reports/weir.xml").getroot()
    assert (case[0].tag, "rules.yaml:" in case[0].get("message")) == ("error", True)


@pytest.mark.parametrize("path", ["rules.yaml", "t.csv/weir.xml"])
def test_junit_is_refused_where_it_cannot_go(command, folder, capsys, path):
    assert main([*command(PASSES), "--junit", path]) == 2
    assert "--junit" in capsys.readouterr().err
    assert "arrived" in (folder.path / "rules.yaml").read_text()
