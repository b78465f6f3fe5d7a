import pytest
from fake_results import make_results

from mplproof.reporting.report.status import DependencyGraph

PROOF = """
result theorem: In words.
  uses: middle
result middle: In words too.
  uses: step, formula
claim step: 1 < 2
lemma formula: 2 < 3
  uses: inner
claim inner: 3 < 4
"""


def compute_state(text, index=0, **verdicts):
    return DependencyGraph(make_results(text, **verdicts)).compute_status(index).state


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        ("proved", "holds"),
        *[(verdict, "unchecked") for verdict in ("tested", "unknown", "conflict", "needs")],
        *[(verdict, "fails") for verdict in ("refuted", "undefined", "vacuous")],
    ],
)
def test_a_result_takes_the_worst_of_its_steps(verdict, expected):
    assert compute_state(PROOF, step=verdict) == expected


def test_a_proved_lemma_isolates_its_users_from_its_printed_proof():
    assert compute_state(PROOF, inner="refuted") == "holds"


def test_a_supplied_correction_corrects_a_result():
    assert compute_state(PROOF.replace("1 < 2", "1 < 2\n  correction: 1 < 3"), step="refuted") == "corrected"


def test_a_found_correction_corrects_its_claim_but_may_not_serve_a_proof():
    assert compute_state(PROOF, 3, formula=("refuted", "2 < 4")) == "corrected"
    assert compute_state(PROOF, formula=("refuted", "2 < 4")) == "unchecked"


@pytest.mark.parametrize(
    "step",
    [
        "assume step: Trust me.",
        "claim step: (1 <",
        "claim other: 1 < 2",
        "result step: With no proof.",
        "result step: In a cycle.\n  uses: theorem",
        "remark step: Only a note.",
    ],
)
def test_an_unchecked_step_never_lets_a_theorem_stand(step):
    assert compute_state(PROOF.replace("claim step: 1 < 2", step)) == "unchecked"


def test_an_inference_rests_on_its_premises():
    text = "result theorem: Words.\n  uses: b\nclaim a: 1 > 2\ninfer b: 2 > 3\n  from: a"
    assert compute_state(text, a="refuted") == "fails"


def test_an_id_means_its_own_file_first():
    other = make_results("claim step: 1 > 2", "b.lemma", step="refuted")
    assert DependencyGraph(other + make_results(PROOF)).compute_status(1).state == "holds"
