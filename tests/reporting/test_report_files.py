import html
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import typst
from fake_results import make_results
from markdown_it import MarkdownIt

from mplproof.elaboration.reader import read_formula
from mplproof.reporting.report import files, fonts, graph, markdown
from mplproof.reporting.report.marks import mark_differences
from mplproof.syntax.printers.latex import format_latex

NOTES = """
paper Notes
  author: A. Author
  numbered: Lemma 1, (1), (2)
lemma peak: for 0 <= p <= 1: p*(1 - p) <= 1/4
  title: Lemma 1
  uses: slope
claim slope: for 0 < p <= 1: diff(p*(1 - p), p) = 1 + 2*p
  where: (1)
assume coin: A coin has this variance.
result variance: No coin varies more.
  uses: peak, coin
"""
SIGN_TYPO = ("refuted", "for 0 < p <= 1: diff(p*(1 - p), p) = 1 - 2*p")
MARKUP = "- #panic() $x$ a|b <script>c</script> `d` *e* [f](g) &amp; \\ @h :smile: \x1b[31m"


def write_report(output_directory, text, **verdicts):
    """Write the report on the `.lemma` source `text`, and return its first Markdown page."""
    paths = files.write_report_files(make_results(text, **verdicts), [Path("a.lemma")], output_directory)
    return paths[0].read_text(encoding="utf-8")


def read_tree(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_report_states_the_findings(tmp_path):
    summary, _, appendices = write_report(tmp_path, NOTES, slope=SIGN_TYPO).partition("\n---\n")
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    claims = json.loads((tmp_path / "report.json").read_text())["claims"]
    assert [claim["id"] for claim in claims if claim["verdict"] == "refuted"] == ["slope"]
    assert "1 proved, 0 tested, 1 refuted, 1 assumed" in summary
    assert "The paper is by A. Author" in summary and "computed by mplproof" in summary
    assert "### Typos" in summary and r"<i>Correction:</i> $`\frac" in summary and r"\color" in summary
    assert "Found by search" in appendices and "| (2) | <b>not covered</b>" in appendices
    (step_row,) = [line for line in appendices.splitlines() if line.startswith("| [E1]")]
    assert r" for $`0 \lt p \le 1`$" in step_row
    assert len(list(tmp_path.glob("figures/*.svg"))) == 2


def test_remark_that_affects_a_result_qualifies_the_answer(tmp_path):
    text = "claim a: 1 < 2\nresult theorem: In words.\n  uses: a\n"
    assert "<b>Yes.</b>" in write_report(tmp_path, text)
    remark = "remark gap: The constant is too small.\n  affects: theorem\n"
    summary = write_report(tmp_path, text + remark).partition("\n---\n")[0]
    assert "<b>Not all of them as printed.</b>" in summary and "The constant is too small." in summary


def test_formalisation_is_not_shown_as_printed(tmp_path):
    text = "claim a: 1 > 2\n  formalizes: one is large\n  severity: gap\n  consequence: Lemma 9 fails."
    page = write_report(tmp_path, text, a="refuted")
    assert "“one is large”" in page and "Our formula" in page and "Lemma 9 fails." in page
    assert "### Gaps" in page and "As printed" not in page and r"\color" not in page


def test_long_report_is_split_into_pages_whose_links_resolve(tmp_path, monkeypatch):
    monkeypatch.setattr(markdown, "MAX_PAGE_COST", 25)
    write_report(tmp_path, NOTES, slope=SIGN_TYPO)
    pages = {path.name: path.read_text(encoding="utf-8") for path in tmp_path.glob("*.md")}
    links = {
        (target or name, anchor)
        for name, text in pages.items()
        for target, anchor in re.findall(r"\]\(([\w.-]*)#([\w-]+)\)", text)
    }
    assert len({page for page, _ in links}) > 1
    assert [link for link in links if f'name="{link[1]}"' not in pages[link[0]]] == []


def test_output_is_reproducible(tmp_path):
    for name in "ab":
        write_report(tmp_path / name, NOTES, slope=SIGN_TYPO)
    assert read_tree(tmp_path / "a") == read_tree(tmp_path / "b")


def test_failed_run_leaves_the_previous_report(tmp_path, monkeypatch):
    write_report(tmp_path, NOTES, slope=SIGN_TYPO)
    before = read_tree(tmp_path)

    def raise_interrupt(document):
        raise KeyboardInterrupt

    monkeypatch.setattr(files, "render_pdf", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_report(tmp_path, "claim a: 1 < 2")
    assert read_tree(tmp_path) == before


def test_markup_in_user_text_is_escaped(tmp_path, monkeypatch):
    names = ("title", "where", "note", "erratum", "formalizes", "consequence")
    fields = "".join(f"  {name}: {MARKUP}\n" for name in names)
    text = f"paper {MARKUP}\nlemma a: 1 > 2\n{fields}result b: {MARKUP}\n  uses: a\nclaim c: {MARKUP}"
    calls, compile_pdf = [], typst.compile

    def record_call(source, **options):
        calls.append((source, options))
        return compile_pdf(source, **options)

    monkeypatch.setattr(typst, "compile", record_call)
    page = MarkdownIt().enable("table").render(write_report(tmp_path, text, a="refuted"))
    ((source, options),) = calls
    assert b"panic" not in source and "#panic()" in options["sys_inputs"]["report"]
    visible_text = html.unescape(re.sub(r"<[^>]*>", "", page))
    assert visible_text.count(MARKUP.replace("\x1b", r"\x1b")) == visible_text.count("panic") > 8
    assert "<script" not in page and "$x$" not in page
    for figure in tmp_path.glob("figures/*.svg"):
        assert not list(ElementTree.parse(figure).iterfind(".//{*}script"))


def test_character_that_no_font_has_is_written_as_its_code_point(monkeypatch):
    assert fonts.find_fallback_fonts("β ≤ 1, café, “да”") == ([], set())
    monkeypatch.setattr(fonts, "findSystemFonts", list)
    assert fonts.find_fallback_fonts("引理 1").replace_missing_characters("引理 1") == "⟨U+5F15⟩⟨U+7406⟩ 1"


def test_paper_report_is_titled_by_its_main_file_and_counts_as_the_terminal_does(cli):
    Path("main.tex").write_text(
        r"\documentclass{article}\begin{document}$1 + 1 = 2$ \input{part}\end{document}"
    )
    Path("part.tex").write_text(r"Let $a := 2$. We have $2 + 2 = 4$.")
    counts = cli("report", "main.tex").out.splitlines()[0]
    page = Path("reports/report.md").read_text(encoding="utf-8")
    assert page.startswith("# A check of main.tex\n") and f"<b>{counts}.</b>" in page


@pytest.mark.parametrize(
    ("printed", "corrected", "expected_marks"),
    [
        ("a + b = c", "a - b = c", ["+"]),
        ("a - b = c", "a + b = c", ["-"]),
        ("a < b", "a <= b", [r"\lt"]),
        ("a*b*c = 1", "a*c = 1", ["b"]),
        ("a + b*c = 1", "b*c = 1", ["a"]),
        ("b*c = 1", "a + b*c = 1", []),
        ("m/k = 2", "k/m = 2", ["m", "k"]),
    ],
)
def test_faulty_symbol_is_marked(printed, corrected, expected_marks):
    (formula,), (other,) = read_formula(printed), read_formula(corrected)
    latex = format_latex(formula, mark_differences(formula, other))
    assert [part.partition("}")[0] for part in latex.split(r"\color{red}{")[1:]] == expected_marks


def test_result_is_drawn_below_what_it_uses():
    nodes = {key: graph.Node(f"n{key}", "", "good") for key in range(3)}
    drawing = ElementTree.fromstring(graph.draw_graph(nodes, {0: [1, 2], 1: [2], 2: []}))
    y_positions = {text.text: float(text.get("y")) for text in drawing.iterfind("{*}text")}
    assert y_positions["n2"] < y_positions["n1"] < y_positions["n0"]
    assert graph.draw_graph(nodes, {0: [1], 1: [0], 2: []}) is None
