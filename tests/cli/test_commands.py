import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

TRUE = "for x > -1: ln(1 + x) <= x"
TYPO = "for 0 < p < 1: diff(p*(1 - p), p) = 1 + 2*p"
BOUNDARY = "for x >= 0: x/x = 1"
# Zhang and Yeung (1998): true, but not implied by Shannon's inequalities.
UNDECIDED = "2*I(C; D) <= I(A; B) + I(A; C, D) + 3*I(C; D | A) + I(C; D | B)"
SLOW = "for a, b, c, n in Z, a >= 1, b >= 1, c >= 1, n >= 3: a^n + b^n != c^n"  # Fermat


def write_file(text, name="a.lemma"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")
    return name


@pytest.mark.parametrize(
    ("statement", "verdict", "prove_status", "check_status"),
    [
        (TRUE, "proved", 0, 0),
        ("-1 < 0", "proved", 0, 0),
        (TYPO, "refuted", 1, 1),
        ("for x > -1: sqrt(x) >= 0", "undefined", 1, 1),
        (BOUNDARY, "undefined", 3, 0),
        ("for x > 1, x < 0: x = 5", "vacuous", 1, 1),
        (UNDECIDED, "tested", 3, 0),
        ("for x > 0: ln(x <= x", "error", 2, 2),
    ],
)
def test_verdicts_and_exit_statuses(cli, statement, verdict, prove_status, check_status):
    completed = cli("prove", statement, "--json")
    assert (completed.claims["statement"]["verdict"], completed.status) == (verdict, prove_status)
    file = write_file(f"claim c: {statement}")
    assert cli("check", file, "--quick").status == check_status
    assert cli("check", file, "--quick", "--strict").status == prove_status


def test_the_diagnostic_of_a_typo(cli):
    lines = cli("check", write_file(f"# notes\n\nclaim typo: {TYPO}\n"), "--quick").out.splitlines()
    assert lines[:4] == [
        "refuted: typo: the claim is false",
        " --> a.lemma:3:51",
        f"3 | claim typo: {TYPO}",
        "  | " + " " * 50 + "^ likely typo",
    ]
    assert "  = counterexample: at p = 1/2, the left side is 0 and the right side is 2" in lines
    assert "      for 0 < p < 1: diff(p*(1 - p), p) = 1 - 2*p" in lines
    assert lines[-1] == "0 proved, 0 tested, 1 refuted"


def test_the_json_of_a_typo(cli):
    completed = cli("check", write_file(f"\n#\n\nclaim typo: {TYPO}\n"), "--json")
    entry = completed.claims["typo"]
    assert json.loads(completed.out)["schema"] == 1
    assert (entry["file"], entry["line"], entry["counterexample"]) == ("a.lemma", 3, {"p": "1/2"})
    assert entry["read_as"]["variables"] == {"p": "real"}
    assert entry["read_as"]["given"] == ["0 < p < 1"]
    assert set(entry["engines"]) == {"sympy", "mpmath", "z3"}
    best = entry["repairs"][0]
    assert (best["claim"], best["verdict"]) == ("diff(p*(1 - p), p) = 1 - 2*p", "proved")
    assert best["edits"] == [{"file": "a.lemma", "line": 3, "column": 51, "old": "+", "new": "-"}]


def test_readings_must_agree(cli):
    agreed = cli("prove", "log(2) > 0", "--json").claims["statement"]
    assert [reading["verdict"] for reading in agreed["readings"]] == ["proved", "proved"]
    completed = cli("prove", "log(2) < 1")
    assert completed.status == 2
    assert "refuted, log(2) < 1  (log base 2)" in completed.out
    assert "proved, log(2) < 1  (log base e)" in completed.out
    assert cli("prove", "log(2) < 1", "--log-base", "e").status == 0


def test_a_known_erratum_changes_the_status_and_never_the_verdict(cli):
    completed = cli("check", write_file("claim c: ln(2) < 0\n  erratum: 0 for 1\n"), "--quick", "--json")
    assert (completed.status, completed.claims["c"]["verdict"]) == (0, "refuted")
    completed = cli("check", write_file("claim c: ln(2) < 1\n  erratum: 0 for 1\n"), "--quick")
    assert completed.status == 1
    assert "marked as a known erratum, but it holds" in completed.out


def test_a_supplied_correction_is_checked_like_any_claim(cli):
    text = "claim c: ln(2) < 0\n  erratum: 0 for 1\n  correction: ln(2) < {}\n"
    completed = cli("check", write_file(text.format(1)), "--quick", "--json")
    supplied = completed.claims["c"]["repairs"][-1]
    assert (completed.status, supplied["origin"], supplied["verdict"]) == (0, "supplied", "proved")
    assert cli("check", write_file(text.format("1/2")), "--quick").status == 1


def test_a_hint_that_names_no_proved_claim_is_pointed_out(cli):
    write_file(f"claim false: 2 < 1\nclaim c: {UNDECIDED}\n  use: false\n")
    assert "`use: false` was of no use" in cli("explain", "a.lemma", "c").out


def test_one_bad_claim_or_file_never_stops_the_others(cli):
    write_file(f"claim bad: 1 <\nclaim false: 2 < 1\nclaim good: {TRUE}\n")
    completed = cli("check", "absent.lemma", "a.lemma", "./a.lemma", "--quick", "--json")
    verdicts = [entry["verdict"] for entry in json.loads(completed.out)["claims"]]
    assert (completed.status, verdicts) == (2, ["error", "error", "refuted", "proved"])


@pytest.mark.parametrize(
    "call",
    [
        ["prove"],
        ["prove", TRUE, "--timeout", "nan"],
        ["prove", TRUE, "--timeout", "0"],
        ["prove", "--jsno"],
        ["prove", "a.lemma"],
        ["check", "--jobs", "0"],
        ["check", "--diff", "--json"],
        ["verify", "absent"],
        ["verify", "."],
    ],
)
def test_invalid_arguments_give_status_2(cli, call):
    completed = cli(*call)
    assert (completed.status, completed.out) == (2, "")
    assert completed.err


def test_help_and_a_statement_that_begins_like_it(cli):
    assert cli("prove", "-h").out.startswith("Usage:")
    assert cli("prove", "-h^2 <= 0", "--timeout=9").status == 0


def test_a_run_that_finds_no_claim_says_so(cli):
    file = write_file("# nothing yet")
    completed = cli("check", file)
    assert (completed.status, completed.err) == (0, "warning: no claim was found\n")
    assert cli("check", file, "--strict").status == 3


def test_a_directory_run_names_what_it_did_not_check(cli):
    assert cli("check", ".").status == 2
    write_file(r"\documentclass{article}\input{macros}\begin{document}$1 + 1 = 2$\end{document}", "main.tex")
    write_file(r"\newcommand{\two}{2}", "macros.tex")
    write_file("We have $1 + 1 = 3$.", "draft.tex")
    completed = cli("check", ".", "--quick")
    assert (completed.status, completed.err) == (
        0,
        "Not checked, since no main file includes it: draft.tex\n",
    )


def test_a_missing_directory_is_called_missing(cli):
    assert "No such file" in cli("check", "lemas").out


def test_a_report_with_nowhere_to_go_fails_before_the_work(cli):
    completed = cli("report", write_file(f"claim c: {TRUE}"), "--out", "a.lemma/out")
    assert (completed.status, completed.out) == (2, "")


def test_github_annotations(cli):
    write_file(f"claim ok: 1 < 2\nclaim a,b%: {TYPO}\n")
    first, count = cli("check", "a.lemma", "--quick", "--github").out.splitlines()
    assert first.startswith(
        "::error file=a.lemma,line=2,col=51,title=refuted%3A a%2Cb%25::the claim is false%0A"
    )
    assert count == "1 proved, 0 tested, 1 refuted"


def test_github_annotations_past_the_limit_are_listed_in_the_last(cli):
    write_file("".join(f"claim c{number}: 1 <\n" for number in range(12)))
    *annotations, _ = cli("check", "a.lemma", "--quick", "--github").out.splitlines()
    assert len(annotations) == 10
    assert annotations[-1].startswith("::error title=3 more from mplproof::a.lemma:10: ")
    assert "%0Aa.lemma:12: " in annotations[-1]


def test_users_text_stays_text(cli):
    write_file("claim c\x1b[2J: 2 < 1\n  title: \x1b]0;x\x07 <b>\u202e\nclaim d: 1 < \x1b[31m2\n")
    out = cli("check", "a.lemma", "--quick").out
    assert out.replace("\n", "").isprintable()
    assert r"c\x1b[2J (\x1b]0;x\x07 <b>\u202e)" in out


def test_colour_needs_a_terminal_and_no_no_color(cli, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b" not in cli("prove", "1 < 2").out
    monkeypatch.setattr("mplproof.reporting.terminal.output.is_terminal", lambda stream: True)
    assert cli("prove", "1 < 2").out.startswith("\x1b[32mproved")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in cli("prove", "1 < 2").out


def test_explain_takes_a_statement_or_a_claim_of_a_file(cli):
    outline = cli("explain", TRUE, "--json").claims["statement"]["outline"]
    write_file(f"claim other: 2 < 1\nclaim tangent: {TRUE}\n")
    completed = cli("explain", "a.lemma", "tangent")
    assert completed.status == 0
    assert outline[0]["text"] in completed.out
    assert "other" not in completed.out
    assert "did you mean `tangent`?" in cli("explain", "a.lemma", "tangnt").err


def test_with_no_path_check_takes_all_lemmas_and_report_leaves_out_the_classics(cli):
    write_file("claim paper-one: 1 < 2", "lemmas/a.lemma")
    write_file("claim classic: 2 < 3", "lemmas/classics/b.lemma")
    completed = cli("check", "--quick", "--json")
    assert (list(completed.claims), completed.err) == (["paper-one", "classic"], "Reading lemmas/\n")
    assert cli("report").status == 0
    (written,) = Path("reports").glob("*.json")
    (entry,) = json.loads(written.read_text())["claims"]
    assert (entry["id"], entry["file"]) == ("paper-one", "a.lemma")
    assert "seconds" not in entry

    before = written.read_bytes()
    assert cli("report", "lemmas", "absent.lemma").status == 2
    assert written.read_bytes() == before


def test_a_claim_out_of_time_says_so(cli):
    entry = cli("prove", SLOW, "--timeout", "0.0001", "--json").claims["statement"]
    assert entry["verdict"] in ("tested", "unknown")
    assert entry.get("cut_short") or "time limit" in entry["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process(tmp_path, number):
    claims = ["claim first: 1 < 2", *[f"claim c{i}: {SLOW}" for i in range(500)]]
    (tmp_path / "a.lemma").write_text("\n".join(claims))
    with subprocess.Popen(
        [sys.executable, "-m", "mplproof", "check", tmp_path, "--no-cache", "--quick"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        assert run.stdout.readline().startswith(b"proved")
        run.send_signal(number)
        _, err = run.communicate(timeout=60)
    assert run.returncode == 128 + number
    assert b"Traceback" not in err
    with pytest.raises(ProcessLookupError):
        os.killpg(run.pid, 0)


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe raises another error there")
def test_a_closed_pipe_is_not_a_finding(tmp_path):
    (tmp_path / "a.lemma").write_text("claim a: 1 < 2")
    command = [sys.executable, "-m", "mplproof", "check", tmp_path, "--quick"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 141)


def test_a_paper_shows_only_what_needs_attention_unless_asked(cli):
    write_file(
        r"""
        \documentclass{article}\begin{document}
        \begin{lemma} Let $0 < p < 1$. Then \[ p(1-p) \le \frac14. \] \end{lemma}

        Note that $\ln(1+y) \le y^2$.
        \end{document}
        """,
        "paper.tex",
    )
    completed = cli("check", ".", "--quick")
    assert completed.status == 0
    assert (
        completed.out.splitlines()[-1]
        == "1 proved, 0 tested, 0 refuted, 1 needs, 0 definitions, 0 not checked"
    )
    assert "paper.tex:" not in completed.out
    everything = cli("check", "paper.tex", "--quick", "--all", "--strict")
    assert everything.status == 3
    assert "= assumed: 0 < p < 1 (line 2)" in everything.out
    assert "% mplproof: for " in everything.out


def test_a_distribution_is_shown_as_a_table(cli):
    out = cli("prove", "for A, B random: H(A, B) <= H(A)", "--log-base", "2").out
    rows = [line.split() for line in out.splitlines() if line.split()[0] in ("A", "B", "Pr")]
    assert [row[0] for row in rows] == ["A", "B", "Pr"]
    assert len({len(row) for row in rows}) == 1
