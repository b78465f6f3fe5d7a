import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

PAPER = r"""\documentclass{article}\newcommand{\half}{\frac12}\begin{document}
\begin{lemma}\label{lem:square} Let $0 < x < 1$. Then $(1 + x)^2 \le 1 + 3x$. \end{lemma}
\begin{proof}
\begin{align} (1 + x)^2 &= 1 - 2x + x^2 \\
  &\le 1 + 3x. \end{align}
\end{proof}
<script>window.wasInjected = 1</script> <img src="x" onerror="window.wasInjected = 1">
We have $\text{<img src=x onerror="window.wasInjected=1">} + 1 > \half$ and $1 - \half = \half$.
\end{document}
"""


def test_file_that_mplproof_did_not_write_is_not_replaced(cli):
    Path("paper.tex").write_text(r"\documentclass{article}\begin{document}$1 + 1 = 2$\end{document}")
    before = Path("paper.tex").read_text()
    completed = cli("check", "paper.tex", "--quick", "--html", "paper.tex")
    assert (completed.status, Path("paper.tex").read_text()) == (2, before)
    assert [cli("check", "paper.tex", "--quick", "--html", "out/view.html").status for _ in range(2)] == [
        0,
        0,
    ]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_page_works_offline_and_by_keyboard(cli):
    Path("paper.tex").write_text(PAPER)
    assert cli("check", "paper.tex", "--quick", "--html", "view.html").status == 1
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("view.html").absolute().as_uri())
        page.keyboard.press("n")
        details = page.locator("#details")
        assert page.locator("button:focus").inner_text() == "✗"
        assert "counterexample" in details.inner_text()
        assert "fix (proved)" in details.inner_text() and details.locator("math msup").count() >= 2
        assert page.locator("#findings li").count() == 1
        assert page.locator("tr", has_text="lem:square").locator("td").nth(1).inner_text() == "2"
        for badge in page.locator("button.badge").all():
            badge.press("Enter")
        assert details.locator("h2").inner_text() == "proved"
        assert page.locator("mark.proved").last.inner_text() == r"1 - \half = \half"
        assert (page.evaluate("window.wasInjected"), page.locator("img").count(), len(requests)) == (
            None,
            0,
            1,
        )
        page.evaluate("document.querySelectorAll('button').forEach((button) => button.remove())")
        assert page.locator(".source > div").all_text_contents() == PAPER.splitlines()
