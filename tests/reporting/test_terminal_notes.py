from dataclasses import replace
from pathlib import Path

from fake_results import make_results

from mplproof.core.results import Opinion
from mplproof.reporting.notes import list_notes


def check_text(cli, text):
    Path("a.lemma").write_text(text)
    return cli("check", "a.lemma", "--quick", "--no-cache").out


def test_a_claim_that_holds_in_every_reading_says_so(cli):
    first, second = check_text(
        cli, "claim a: for x > 1: log(x) > 0\nclaim b: for x > 1: x > 0\n"
    ).splitlines()[:2]
    assert first.endswith("(and in its other reading)")
    assert "reading" not in second


def test_a_tested_claim_is_never_called_confirmed():
    (result,) = make_results("claim a: for x > 0: x > 0", a="tested")
    notes_by_label = dict(
        list_notes(replace(result, opinions=(Opinion("mpmath", "agrees", "It fails at none."),)))
    )
    assert notes_by_label["no counterexample from"] == "mpmath"
    assert "confirmed by" not in notes_by_label
