import pytest

from mplproof import repair
from mplproof.engine.decision import decide
from mplproof.runner.inputs import Inputs


@pytest.fixture
def find_repairs(tmp_path):
    """Return a function from a statement, and the `.lemma` lines before and after it, to its repairs."""

    def find_statement_repairs(statement, before="", after="", deadline=None):
        path = tmp_path / "a.lemma"
        path.write_text(f"log base e\n{before}\nclaim it: {statement}\n{after}\n", encoding="utf-8")
        claims = list(Inputs([path]).read_claims())
        claim = next(claim for claim in claims if claim.id == "it")
        outcome = decide(claim.readings[0], effort=0.1)
        assert outcome.verdict in ("refuted", "undefined")
        return repair.find_repairs(claim, claim.readings[0], outcome, claims, deadline)

    return find_statement_repairs


@pytest.fixture
def apply_edits():
    """Return a function from a statement and the edits of a repair to the edited statement."""

    def apply_statement_edits(statement, edits):
        line = f"claim it: {statement}"
        for edit in reversed(edits):
            start = edit.column - 1
            assert line.startswith(edit.old, start)
            line = line[:start] + edit.new + line[start + len(edit.old) :]
        return line.removeprefix("claim it: ")

    return apply_statement_edits
