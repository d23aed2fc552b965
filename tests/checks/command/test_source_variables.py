"""A source's URL comes from the environment, so that its password is in no process list."""

import pytest

from weir.cli import main


@pytest.fixture
def rules(folder, monkeypatch):
    monkeypatch.delenv("WEIR_SOURCE", raising=False)
    monkeypatch.chdir(folder.path)
    folder.write("t.csv", "id\n1\n")
    folder.write("rules.yaml", "objects: [{table: t.csv, rules: [{name: n, template: row_count}]}]")
    return ["check", "rules.yaml"]


def test_with_no_source_the_usual_variable_is_read(rules, folder, monkeypatch, capsys):
    assert main(rules) == 2
    assert "WEIR_SOURCE" in capsys.readouterr().err

    monkeypatch.setenv("WEIR_SOURCE", f"folder:///{folder.path}")
    assert main(rules) == 0
    assert main(["export", "t.csv", "--to", "copy.csv"]) == 0


def test_a_source_names_its_variable(rules, folder, monkeypatch):
    monkeypatch.setenv("WEIR_SOURCE", "not read")
    monkeypatch.setenv("SHOP", str(folder.path))

    assert main([*rules, "--source", "default=env:SHOP"]) == 0


@pytest.mark.parametrize(
    ("given", "said"),
    [("env:ABSENT", "ABSENT is empty"), ("env:SHOP", "is a URL"), ("env:a://hush@b", "no $")],
)
def test_a_wrong_variable_is_refused_without_its_value(rules, monkeypatch, capsys, given, said):
    monkeypatch.setenv("SHOP", "hush")

    assert main([*rules, "--source", given]) == 2
    error = capsys.readouterr().err
    assert (said in error, "hush" in error) == (True, False)
