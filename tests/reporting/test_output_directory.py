"""A report replaces or deletes only what an earlier report wrote."""

import json
from pathlib import Path

import pytest

from mplproof.analysis import lemma_claims

TRUE_CLAIM = "claim a: 1 < 2\n"
PLOTTED_CLAIM = "claim a: for x > 0: x^2 >= x\n"


def read_tree(directory):
    return {path.as_posix(): path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


def write_file(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.parametrize("name", ["report.md", "report.pdf", "report.json", "figures/report-1.svg"])
def test_users_file_is_not_replaced(cli, name):
    write_file("a.lemma", PLOTTED_CLAIM)
    write_file(f"reports/{name}", "mine")
    completed = cli("report", "a.lemma")
    assert (completed.status, read_tree("reports")) == (2, {f"reports/{name}": b"mine"})
    assert "was not written by mplproof" in completed.err


def test_input_or_edited_report_is_not_replaced(cli):
    write_file("a.lemma", TRUE_CLAIM)
    assert cli("report", "a.lemma").status == cli("report", "a.lemma").status == 0
    assert "would replace its input" in cli("report", "reports/report.md").err
    write_file("reports/report.md", Path("reports/report.md").read_text() + "A note of mine.\n")
    before = read_tree("reports")
    assert (cli("report", "a.lemma").status, read_tree("reports")) == (2, before)


def test_only_generated_figures_are_deleted(cli):
    write_file("a.lemma", PLOTTED_CLAIM)
    cli("report", "a.lemma")
    assert list(read_tree("reports/figures")) == ["reports/figures/report-1.svg"]
    write_file("reports/figures/report-2024.svg", "mine")
    write_file("a.lemma", TRUE_CLAIM)
    assert cli("report", "a.lemma").status == 0
    assert list(read_tree("reports/figures")) == ["reports/figures/report-2024.svg"]


def test_report_without_checksums_is_replaced(cli):
    write_file("a.lemma", PLOTTED_CLAIM)
    cli("report", "a.lemma")
    before = read_tree("reports")
    manifest = json.loads(before["reports/report.json"])
    write_file("reports/report.json", json.dumps({"schema": 1, "claims": manifest["claims"]}))
    assert (cli("report", "a.lemma").status, read_tree("reports")) == (1, before)


def test_unreadable_file_or_reader_exception_costs_only_that_file(cli, monkeypatch):
    write_file("in/a.lemma", TRUE_CLAIM)
    write_file("in/c.lemma", "claim crash: 1 < 2")
    Path("in/b.lemma").write_bytes(b"claim b: \xff < 2")
    read = lemma_claims.read_claims
    monkeypatch.setattr(
        lemma_claims, "read_claims", lambda text, file: 1 / 0 if "crash" in text else read(text, file)
    )
    assert cli("report", "in").status == 4
    claims = json.loads(Path("reports/report.json").read_text())["claims"]
    assert [(claim["verdict"], claim.get("code")) for claim in claims] == [
        ("proved", None),
        ("error", "not-text"),
        ("error", "internal-error"),
    ]
