"""What a check of Manoj and Srebro must show, from the files in lemmas/ to the report."""

import json
from pathlib import Path

import pytest

from mplproof.core.claims import IN_WORDS
from mplproof.core.results import Result, exit_status
from mplproof.reporting.report.contents import Contents
from mplproof.reporting.report.files import write_report_files
from mplproof.reporting.report.markdown import MAX_PAGE_COST, compute_math_cost
from mplproof.runner.inputs import Inputs
from mplproof.runner.pipeline import Run, RunOptions
from mplproof.syntax.printers.plain import format_plain

LEMMAS = Path(__file__).parents[2] / "lemmas"
FOUR = ("lemma-A.4", "lemma-A.5", "lemma-A.6", "eq-3.1")
VERDICTS = {
    "proved": "lemma-A.4 eq-A.8 eq-A.9 eq-A.11 eq-A.12 eq-A.17 eq-A.18 eq-A.19 eq-3.1 "
    "gap-derivative gap-bound gap-closed A.6-corrected lemma-A.1 lemma-A.3",
    "refuted": "A.4-ln2 eq-A.10 eq-A.13 eq-A.14 eq-A.15 A.15-sign eq-A.16 3.3-no-seed 3.3-conclusion",
    "undefined": "lemma-A.5 lemma-A.6",
}
FOUND = {
    "A.4-ln2": "ln(2) < 1",
    "eq-A.10": " - (beta - alpha)/beta + ",
    "eq-A.13": "<= alpha + sqrt(2*alpha*KL(alpha, beta)) + 2*KL(alpha, beta)",
    "eq-A.14": "(alpha - beta)^2/(2*alpha) >= 0",
    "eq-A.15": "/(2*ln(2)*alpha*(1 - alpha)), beta)",
    "lemma-A.6": "H((k - k_plus)/",
    "3.3-no-seed": "2^(-m*H(alpha))",
    "3.1-length": "= m*H(k/m) + 3*log(m)",
    "tightness-length": "= -m*log(1 - alpha)",
    "tightness-bound": "<= -log(1 - alpha)",
    "4.2-noise": "(1 - 2*L_star)*abs(L_tilde - L_star) <= abs(L_tilde - L_star)",
    "tempered": "for 0 < L_star < 0.5:",
}


@pytest.fixture(scope="module")
def run():
    """The claims above. The rest would take a minute, and `mplproof check` covers them."""
    claims = [claim for path in sorted(LEMMAS.glob("*.lemma")) for claim in Inputs([path]).read_claims()]
    named = {*" ".join(VERDICTS.values()).split(), *FOUND}
    selected_indices = [i for i, claim in enumerate(claims) if claim.id in named or claim.role in IN_WORDS]
    with Run(RunOptions(timeout=120, outlines=True)) as checking:
        checked = dict(zip(selected_indices, checking.check_claims(claims, selected_indices), strict=True))
    return [checked.get(i, Result(claim, "unknown")) for i, claim in enumerate(claims)]


@pytest.fixture(scope="module")
def found(run):
    return {result.claim.id: result for result in run}


def test_every_entry_has_one_reading_and_names_only_what_exists():
    claims = [claim for path in LEMMAS.glob("*.lemma") for claim in Inputs([path]).read_claims()]
    ids = [claim.id for claim in claims]
    assert len(set(ids)) == len(ids)
    for claim in claims:
        assert claim.problem is None and len(claim.readings) == (claim.role not in IN_WORDS), claim.id
        assert {*claim.uses, *claim.listed("affects"), *claim.listed("first")} <= {*ids}, claim.id
        assert not (claim.id in FOUR and claim.hints)


def test_the_only_findings_are_the_known_errata(run):
    assert exit_status(standing for result in run for standing in result.standings) == 0
    assert all(result.standing == "known" for result in run if result.claim.erratum and result.outcome)
    assert all(correction.proved for result in run for correction in result.corrections)


def test_the_verdicts_of_the_four_lemmas_and_their_steps(found):
    for verdict, names in VERDICTS.items():
        assert {name: found[name].verdict for name in names.split()} == dict.fromkeys(names.split(), verdict)
    assert [link.verdict for link in found["eq-A.16"].outcome.links] == ["refuted", "proved"]
    assert found["lemma-A.6"].outcome.extent == "region"
    assert found["3.3-probabilistic"].claim.role == "assumed"


def test_lemma_a5_is_undefined_at_one_corner_and_proved_elsewhere(found):
    result = found["lemma-A.5"]
    assert result.counterexample == {"alpha": "0", "beta": "1"}
    assert (result.outcome.extent, result.outcome.elsewhere[1].verdict) == ("boundary", "proved")


@pytest.mark.parametrize(("name", "mended"), FOUND.items())
def test_the_search_finds_the_correction(found, name, mended):
    first = found[name].repairs[0]
    assert not found[name].claim.corrections
    assert (first.origin, first.verdict) == ("found", "proved")
    assert mended in format_plain(first.statement).replace("abs(L_star - L_tilde)", "abs(L_tilde - L_star)")


def test_each_engine_works_on_the_four_lemmas(found):
    steps = [*FOUR, "eq-A.18", "eq-A.19"]
    agreeing = {each.engine for name in steps for each in found[name].opinions if each.stance == "agrees"}
    assert agreeing == {"sympy", "mpmath", "z3"}


def test_the_theorems_survive_and_are_not_called_proved(run):
    contents = Contents(list(run))
    states = {contents.results[i].claim.id: status.state for i, status in contents.statuses.items()}
    assert [states[name] for name in FOUR] == ["holds", "corrected", "corrected", "holds"]
    assert states["theorem-2.2"] == states["theorem-2.3"] == "unchecked"
    assert "fails" not in states.values()


def test_the_summary_stands_alone_and_every_page_renders(run, tmp_path):
    markdown, _, data = write_report_files(run, [], tmp_path)
    summary = markdown.read_text(encoding="utf-8")
    names = ["[Lemma A.4]", "[Lemma A.5]", "[Lemma A.6]", "(3.1)]", "Do the theorems stand?", "## Errata"]
    offsets = [summary.index(name) for name in (*names, "### Gaps", "### Typos", "### Boundary cases")]
    assert offsets == sorted(offsets)
    expected = [
        "not of the paper's authors",
        "model-labelled",
        "conversion from the PDF",
        "cannot hold as printed",
    ]
    assert [phrase for phrase in expected if phrase not in summary] == []
    assert "Not all of them as printed" in summary
    pages = [path.read_text(encoding="utf-8") for path in tmp_path.glob("*.md")]
    assert max(map(compute_math_cost, pages)) <= MAX_PAGE_COST
    assert not any("not covered" in page for page in pages)
    assert not any("seconds" in claim for claim in json.loads(data.read_text(encoding="utf-8"))["claims"])
