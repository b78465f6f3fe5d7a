import pytest

from mplproof.analysis.paper_claims import read_paper
from mplproof.documents.loading import load_document
from mplproof.engine.decision import decide
from mplproof.repair import is_likely_typo
from mplproof.triage.premises import resolve_premises
from mplproof.triage.results import triage_unread_link
from mplproof.triage.verdicts import triage_link


def decide_statement(statement, effort, options):
    return decide(statement, effort=effort, options=options)


@pytest.fixture
def check_paper(tmp_path):
    """Return a function from the text of a document, and of its side file, to the result of each link."""

    def check(text, name="p.tex", side_file=""):
        (tmp_path / name).write_text(text, encoding="utf-8")
        (tmp_path / "p.mplproof").write_text(side_file, encoding="utf-8")
        results = {
            claim.id: triage_unread_link(claim)
            if claim.problem
            else triage_link(claim, decide_statement, is_likely_typo)
            for claim in read_paper(load_document(tmp_path / name))
            if claim.role != "lint"
        }

        def is_proved(link_id):
            return resolve_premises(results[link_id], is_proved).proved

        return [resolve_premises(result, is_proved) for result in results.values()]

    return check
