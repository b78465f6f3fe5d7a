import pytest

from mplproof.elaboration.reader import read_statement
from mplproof.triage.evidence import find_evidence

MATRICES = r"\text{ for } A, B \in \mathbb{R}^{d \times d}"
PREMISE = r"\text{ for } h > 0, L > 0, v \le u - h g^2 + \frac{L}{2} (h g)^2"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            rf"(AB)^\top = A^\top B^\top {MATRICES}",
            ("wrong-order", r"write `B^\top A^\top` for `A^\top B^\top`"),
        ),
        (rf"(AB)^\top = B^\top A^\top {MATRICES}", None),
        (rf"AB = BA {MATRICES}", None),
        (rf"v \le u - h g^2 + \frac{{L h^3}}{{2}} g^2 {PREMISE}", ("miscopied-premise", "write `2` for `3`")),
        (rf"v \le u - h g^2 + \frac{{L h^2}}{{4}} g^2 {PREMISE}", None),
        (rf"v \le u - \frac{{h}}{{2}} g^2 {PREMISE}", None),
    ],
)
def test_evidence_has_its_code_and_repair(text, expected):
    diagnostic = find_evidence(read_statement(text)[0])
    assert (diagnostic and (diagnostic.code, diagnostic.summary)) == expected
