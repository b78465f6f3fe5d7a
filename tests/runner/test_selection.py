import json
from pathlib import Path

import pytest

PAPER = r"""\documentclass{article}\begin{document}
\begin{lemma}\label{lem:one} We have $1 + 1 = 2$. \end{lemma}
\begin{proof}
We have $2 + 2 = 4$.

We have $3 + 3 = 6$.
\end{proof}
We have $4 + 4 = 8$.
\end{document}
"""


@pytest.mark.parametrize(
    ("arguments", "expected_lines"),
    [
        (["--lines", "4-8"], [4, 6, 8]),
        (["--lines", "paper.tex:2", "--lines", "8"], [2, 8]),
        (["--lines", "other.tex:1-9"], []),
        (["--proof", "lem:one"], [4, 6]),
        (["--proof", "paper.tex:5"], [4, 6]),
    ],
)
def test_only_the_selected_links_are_checked(cli, arguments, expected_lines):
    Path("paper.tex").write_text(PAPER)
    claims = json.loads(cli("check", "paper.tex", "--quick", "--json", *arguments).out)["claims"]
    assert [claim["line"] for claim in claims] == expected_lines


@pytest.mark.parametrize(
    "arguments", [["--lines", "8-4"], ["--lines", "x"], ["--proof", "lem:two"], ["--proof", "8"]]
)
def test_invalid_selection_is_a_usage_error(cli, arguments):
    Path("paper.tex").write_text(PAPER)
    completed = cli("check", "paper.tex", *arguments)
    assert (completed.status, completed.out) == (2, "")
    assert arguments[1] in completed.err
