import json
from pathlib import Path

import pytest

import mplproof
from mplproof.certificates import files
from mplproof.certificates.codec import (
    decode_statement,
    encode_value,
)
from mplproof.core.evidence import Step
from mplproof.elaboration.reader import read_statement
from mplproof.syntax.printers.plain import format_plain

TRUE = "for x > -1: ln(1 + x) <= x"


@pytest.fixture(scope="module")
def genuine():
    result = mplproof.prove(TRUE)
    return files.format_certificate("tangent", result.statement, result.outcome.proof)


def test_each_kind_of_certificate_is_written_and_verified(cli):
    Path("a.lemma").write_text(
        f"claim true: {TRUE}\nclaim edge: for x >= 0: x/x = 1\n"
        "claim empty: for x > 1, x < 0: x = 5\nclaim no: 2 < 1"
    )
    cli("check", "a.lemma", "--quick", "--certificates", "out")
    done = cli("verify", "out", "--json")
    proved = {Path(each["file"]).name: each["statement"] for each in json.loads(done.out)["certificates"]}
    assert done.status == 0
    assert proved.keys() == {"a-true.json", "a-edge.elsewhere.json", "a-empty.vacuous.json"}
    assert proved["a-true.json"] == TRUE
    assert proved["a-edge.elsewhere.json"] != "for x >= 0: x/x = 1"
    assert "0 < 0" in proved["a-empty.vacuous.json"]


def test_no_id_steers_or_shares_a_file(cli, tmp_path):
    names = ["../../x", "/x", "..\\x", "A", "a", "α", "β", "y" * 400]
    Path("a.lemma").write_text("".join(f"claim {name}: 1 < 2\n" for name in names), encoding="utf-8")
    assert cli("check", "a.lemma", "--quick", "--certificates", "deep/out").status == 0
    written = list(tmp_path.rglob("*.json"))
    assert {file.parent for file in written} == {tmp_path / "deep" / "out"}
    assert len({file.name.lower() for file in written}) == len(names)


def changed(text, **fields):
    return json.dumps(json.loads(text) | fields)


DAMAGE = {
    "text": (lambda t: t.replace("<= x", "< x"), "not the one that its proof is about"),
    "text and tree": (lambda t: t.replace("<= x", "< x").replace('["<="]', '["<"]', 1), "kernel refuses"),
    "rule": (lambda t: changed(t, proof=["trust me", []]), "kernel refuses"),
    "steps dropped": (lambda t: changed(t, proof=json.loads(t)["proof"][:2]), "kernel refuses"),
    "no proof": (lambda t: changed(t, proof=None), "a step needs"),
    "cut off": (lambda t: t[: len(t) // 2], "cut off"),
    "oversized": (lambda t: t + " " * files.MAX_FILE_BYTES, "larger than the limit"),
    "deep": (lambda t: "[" * 100_000, "nested too deeply"),
    "long integer": (lambda t: changed(t, proof=["x", [10**2000]]), "digits"),
    "version": (lambda t: changed(t, version=3), "version"),
    "key twice": (lambda t: t.replace("{", '{"statement": "1 < 0",', 1), "twice"),
    "other JSON": (lambda t: "[]", "not an mplproof certificate"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_rejected_with_a_reason(cli, genuine, kind):
    damage, reason = DAMAGE[kind]
    Path("bad.json").write_text(damage(genuine))
    Path("good.json").write_text(genuine)
    done = cli("verify", ".")
    assert done.status == 1
    assert reason in done.out.splitlines()[0]
    assert done.out.endswith("1 verified, 1 rejected\n")


@pytest.mark.parametrize(
    "text",
    ["for x > 0.50: sum(x^k, k, 1, 3) >= max(x, 0, 1/2)", "for A, B, C random: I(A; B | C) <= H(A | C)"],
)
def test_the_codec_keeps_a_statement_as_written(text):
    statement = read_statement(text)[0]
    decoded = decode_statement(json.loads(json.dumps(encode_value(statement))))
    assert (decoded, format_plain(decoded)) == (statement, text)


@pytest.mark.parametrize(("text", "status"), [("x^2 + y^2 >= 2*x*y", 0), ("x^2 + y^2 >= 3*x*y", 1)])
def test_a_step_left_to_z3_is_run_again(cli, text, status):
    Path("a.json").write_text(files.format_certificate("a", read_statement(text)[0], Step("smt")))
    done = cli("verify", "a.json")
    assert done.status == status
    assert ("Z3 does not prove" if status else "rests on: Z3") in done.out


def test_a_certificate_holds_the_facts_that_it_uses(cli):
    Path("a.lemma").write_text(
        "claim own: for x in R: cosh(x) <= exp(x^2/2)\n"
        "claim next: for x, y in R: cosh(x*y + sin(y)) <= exp((x*y + sin(y))^2/2) + y^2\n  use: own\n"
    )
    assert cli("check", "a.lemma", "--quick", "--strict", "--certificates", ".").status == 0
    done = cli("verify", "a-next.json")
    assert done.status == 0
    assert "fact: own" in done.out


def test_stored_certificates_of_version_1_still_verify():
    verified = mplproof.verify(Path(__file__).with_name("stored"))
    assert [(each.reason, each.statement) for each in verified] == [
        ("", "for 0 <= p <= 1: H(p) <= 1  (log base 2)"),
        ("", "for A, B random: H(A, B) <= H(A) + H(B)  (log base 2)"),
        ("", TRUE),
    ]
