"""Checking and fixing a paper through the command line."""


def test_fix_edits_the_source_and_keeps_its_macros(cli, tmp_path):
    text = "\\def\\eps{\\varepsilon}\r\n\\begin{align}\r\n"
    text += "(1+\\eps)^3 &= 1 + 3\\eps + SIGN\\eps^2 + \\eps^3\r\n\\end{align}\r\n"
    paper = tmp_path / "p.tex"
    paper.write_bytes(text.replace("SIGN", "2").encode())
    assert cli("check", "p.tex", "--quick").status == 1
    cli("check", "p.tex", "--quick", "--fix")
    assert paper.read_bytes().decode() == text.replace("SIGN", "3")
    assert cli("check", "p.tex", "--quick").status == 0


def test_explain_takes_a_position_as_diagnostics_print_it(cli, tmp_path):
    (tmp_path / "sec").mkdir()
    (tmp_path / "sec" / "a.tex").write_text("So $2 + 2 = 4$.\nAlso $3 + 3 = 6$.")
    (tmp_path / "p.tex").write_text("\\input{sec/a}\nThus $1 + 1 = 2$.")
    assert list(cli("explain", "p.tex", "sec/a.tex:2:13", "--json").claims) == ["a.tex:2"]
    assert list(cli("explain", "p.tex:2", "--json").claims) == ["p.tex:2"]


def test_fix_says_what_it_leaves(cli, tmp_path):
    text = r"For $x > 0$, $(1 + x)^2 = 1 - 2x + x^2$."
    (tmp_path / "p.tex").write_text(text)
    run = cli("check", "p.tex", "--quick", "--fix")
    assert ("Left as it is" in run.err, (tmp_path / "p.tex").read_text()) == (True, text)


def test_an_open_conditional_is_a_warning(cli, tmp_path):
    (tmp_path / "p.tex").write_text("So $1 + 1 = 2$.\n\\iffalse\nSo $1 + 1 = 3$.")
    assert "p.tex:2:1" in cli("check", "p.tex", "--quick").out


def test_only_the_digits_of_a_decimal_are_repaired(cli, tmp_path):
    (tmp_path / "p.tex").write_text(r"Numerically, $e - 1 = 1.71825\ldots$.")
    repairs = cli("check", "p.tex", "--quick", "--json").claims["p.tex:1"]["repairs"]
    assert repairs
    assert all(repair["claim"].startswith("e - 1 ") for repair in repairs)


def test_a_stated_base_does_not_hinder_the_repair_of_a_formula_with_no_log(cli, tmp_path):
    (tmp_path / "p.tex").write_text("% mplproof: log base 2\nSo $(x + 1)^2 = x^2 + 3x + 1$.")
    cli("check", "p.tex", "--quick", "--fix")
    assert "x^2 + 2x + 1" in (tmp_path / "p.tex").read_text()


def test_no_repair_turns_a_link_against_its_chain(cli, tmp_path):
    (tmp_path / "p.tex").write_text(r"For $0 < x < 1$, \[ x^2 + x^3 \le x^2 + x^2 \le x^2. \]")
    repairs = cli("check", "p.tex", "--quick", "--json").claims["p.tex:1.2"]["repairs"]
    assert repairs
    assert not [repair for repair in repairs if ">" in repair["claim"]]


def test_one_edit_fixes_two_links(cli, tmp_path):
    (tmp_path / "p.tex").write_text(r"So \[ (x + 1)^2 - 1 = x^2 + 3x = x (x + 2). \]")
    run = cli("check", "p.tex", "--quick", "--fix")
    assert (run.status, "x^2 + 2x =" in (tmp_path / "p.tex").read_text()) == (0, True)


def test_an_unchecked_link_is_cached_until_its_context_changes(cli, tmp_path):
    paper = tmp_path / "p.tex"

    def link(text):
        paper.write_text(text)
        *_, entry = cli("check", "p.tex", "--quick", "--json").claims.values()
        return entry["verdict"], [each["line"] for each in entry["assumed"]], entry["seconds"] > 0

    assert link(r"Let $w > 0$. Then $w^7 \le w$.") == ("needs", [1], True)
    assert link("Now.\n" + r"Let $w > 0$. Then $w^7 \le w$.") == ("needs", [2], False)
    assert link(r"Let $0 < w < 1$. Then $w^7 \le w$.") == ("proved", [1], True)


def test_a_runaway_macro_from_an_annotation_is_an_error_in_the_input(cli, tmp_path):
    (tmp_path / "p.tex").write_text("% mplproof: macro \\a = \\a\\a\nSo $\\a \\le 1$ and $1 + 1 = 2$.")
    run = cli("check", "p.tex", "--quick")
    assert (run.status, "does not stop expanding" in run.out, "1 proved" in run.out) == (2, True, True)
