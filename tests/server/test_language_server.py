import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mplproof.documents.files import FileLoader
from mplproof.runner.stages import ClaimStages
from mplproof.server.main_files import find_main_file
from mplproof.server.sessions import CancelledCheckError, DocumentSession

MAIN = r"\documentclass{article}\newcommand{\sq}{^2}\begin{document}\input{parts/one}\end{document}"
CHAPTER = r"""\begin{lemma}
😀 For all real $a, b$ we have $(a + b)(a - b) = a\sq + b\sq$. \end{lemma}

Note that $\ln(1 + y) \le y^2$.
More text.
"""


@pytest.fixture
def chapter(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "main.tex").write_text(MAIN)
    (tmp_path / "parts" / "one.tex").write_text(CHAPTER, encoding="utf-8")
    return (tmp_path / "parts" / "one.tex").resolve()


@pytest.mark.skipif(not shutil.which("nvim"), reason="needs Neovim")
def test_neovim_shows_and_fixes_a_typo_in_an_unsaved_chapter(chapter):
    script = Path(__file__).with_name("neovim_client.lua")
    completed = subprocess.run(
        ["nvim", "--headless", "--clean", "-n", chapter, "-S", script, "-c", "qall!"],
        env=os.environ | {"MPLPROOF_PYTHON": sys.executable},
        capture_output=True,
        check=True,
        stdin=subprocess.DEVNULL,
    )
    assert completed.stdout, completed.stderr
    transcript = json.loads(completed.stdout)
    ((opened,), (edited,)) = transcript["opened"], transcript["edited"]
    assert (opened["line"], edited["line"]) == (2, 5)
    assert opened["message"].startswith("refuted: ") and "counterexample: at a = " in opened["message"]
    assert "types: a: real; b: real" in transcript["hover"] and "read as: " in transcript["hover"]
    assert transcript["annotation"].startswith("add `% mplproof: for ")
    assert not transcript["fixed"]
    assert transcript["fixed_line"] == CHAPTER.splitlines()[1].replace(r"+ b\sq", r"- b\sq")
    assert chapter.read_text(encoding="utf-8") == CHAPTER


def test_main_file_of_a_chapter_a_side_file_and_an_unused_file(chapter):
    main_file, unused = chapter.parents[1] / "main.tex", chapter.with_name("two.tex")
    unused.write_text("")
    assert find_main_file(chapter, FileLoader()) == main_file
    assert find_main_file(main_file.with_suffix(".mplproof"), FileLoader()) == main_file
    assert find_main_file(unused, FileLoader()) == unused
    assert find_main_file(unused, FileLoader({unused: "% !TeX root = ../main.tex\n"})) == main_file
    assert find_main_file(chapter.with_suffix(".py"), FileLoader()) is None


def find_problems(session, path, text):
    results = session.find_problems(FileLoader({path: text}), lambda: False)
    return [(result.claim.line, result.verdict) for result in results]


def test_recheck_equals_a_fresh_check_and_skips_unchanged_links(tmp_path, monkeypatch):
    path = tmp_path / "notes.md"
    lemma = "Lemma 1. Let $x > 1$. Then $x^2 > x$."
    versions = [
        f"{lemma}\n\nWe have $1 + 1 = 2$.",
        f"A new paragraph.\n\n{lemma}\n\nWe have $1 + 1 = 3$.",
        f"{lemma.replace('x > 1', 'x > 0')}\n\nWe have $1 + 1 = 2$.",  # only the hypothesis changes
    ]
    expected = [find_problems(DocumentSession(path), path, text) for text in versions]
    assert expected == [[], [(5, "refuted")], [(1, "refuted")]]
    decided_lines, decide_claim = [], ClaimStages.decide_claim

    def record_line(self, claim, get_lemmas):
        decided_lines.append(claim.line)
        return decide_claim(self, claim, get_lemmas)

    session = DocumentSession(path)
    assert find_problems(session, path, versions[0]) == expected[0]
    monkeypatch.setattr(ClaimStages, "decide_claim", record_line)
    assert (find_problems(session, path, versions[1]), decided_lines) == (expected[1], [5])
    assert find_problems(session, path, versions[2]) == expected[2]


def test_stale_check_is_cancelled(chapter):
    with pytest.raises(CancelledCheckError):
        DocumentSession(chapter).find_problems(FileLoader(), lambda: True)
