"""Certificates written by the release that used version 1 verify, whatever the order of subgoals."""

import json
from pathlib import Path

import pytest

from mplproof.certificates import matching
from mplproof.certificates.files import check_certificate, format_certificate, read_certificate
from mplproof.core.evidence import Step
from mplproof.kernel import replay
from mplproof.kernel.algebra import cells, functions
from mplproof.verifier import InvalidProofError, check_proof

DIRECTORY = Path(__file__).with_name("version_1")
PATHS = sorted(DIRECTORY.glob("*.json"))
VERSION_1_RULE_NAMES = (
    *("order", "cut", "exclude", "conclude", "combine", "restate", "each_link", "assumption", "forget"),
    *("have", "cases", "branch", "contrapose", "use", "let", "tighten", "induct", "no_integer", "rewrite"),
    *("split_range", "termwise", "logarithms", "estimate", "factor", "split", "last", "add", "sides"),
    *("monotone", "hump", "shift", "bound", "boxes", "axiom", "smt", "shannon"),
)


def collect_rule_names(step):
    return {step.rule}.union(*map(collect_rule_names, step.then))


def reverse_subproofs(step):
    return step._replace(then=tuple(map(reverse_subproofs, reversed(step.then))))


def upgrade_certificate(path, output_directory):
    statement, proof, _ = read_certificate(path)
    output_path = output_directory / path.name
    output_path.write_text(format_certificate("upgraded", statement, proof), encoding="utf-8")
    assert json.loads(output_path.read_bytes())["version"] == 2
    return read_certificate(output_path)


@pytest.fixture
def rotate_factor_order(monkeypatch):
    """Return a function that makes the kernel see the factors of each polynomial in another order."""
    factorize = cells.factorize

    def factorize_rotated(function):
        constant, factors = factorize(function)
        return constant, factors[1:] + factors[:1]

    def install_patch():
        for module in (cells, functions):
            monkeypatch.setattr(module, "factorize", factorize_rotated)
        replay._run_rule_cached.cache_clear()

    yield install_patch
    replay._run_rule_cached.cache_clear()


def test_the_stored_certificates_use_every_rule_of_version_1():
    used_names = set().union(*[collect_rule_names(read_certificate(path).proof) for path in PATHS])
    assert used_names == set(VERSION_1_RULE_NAMES)


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_a_certificate_verifies_in_both_versions_and_in_any_order(path, tmp_path):
    certificate = read_certificate(path)
    assert check_certificate(certificate).proof == certificate.proof
    assert check_certificate(upgrade_certificate(path, tmp_path)).proof == certificate.proof
    reordered = certificate._replace(proof=reverse_subproofs(certificate.proof))
    assert check_certificate(reordered).verdict == "proved"


@pytest.mark.parametrize("version", [1, 2])
def test_another_factor_order_rejects_nothing(version, tmp_path, rotate_factor_order):
    path = DIRECTORY / "factors.json"
    certificate = read_certificate(path) if version == 1 else upgrade_certificate(path, tmp_path)
    rotate_factor_order()
    with pytest.raises(InvalidProofError):
        check_proof(certificate.statement, certificate.proof)
    assert check_certificate(certificate).verdict == "proved"


def test_version_2_finds_each_subproof_at_the_first_attempt(tmp_path, monkeypatch, rotate_factor_order):
    certificate = upgrade_certificate(DIRECTORY / "factors.json", tmp_path)
    rotate_factor_order()
    applied_names = []

    def record_application(goal, name, arguments):
        applied_names.append(name)
        return replay.apply_rule_to_any_goal(goal, name, arguments)

    monkeypatch.setattr(matching, "apply_rule_to_any_goal", record_application)
    check_certificate(certificate)
    assert len(applied_names) == len(certificate.goal_digests)


def test_a_subproof_of_a_sign_that_is_now_trivial_is_dropped():
    certificate = read_certificate(DIRECTORY / "combine.json")
    (leaf,) = certificate.proof.then
    extended_proof = certificate.proof._replace(then=(leaf._replace(then=(Step("factor"),)),))
    assert check_certificate(certificate._replace(proof=extended_proof)).proof == certificate.proof


def test_a_subgoal_with_no_subproof_is_rejected():
    certificate = read_certificate(DIRECTORY / "factors.json")

    def drop_one_factor(step):
        if step.rule == "factor":
            return step._replace(then=step.then[1:2])
        return step._replace(then=tuple(map(drop_one_factor, step.then)))

    with pytest.raises(InvalidProofError, match="factor leaves 3 subgoals, but has 1 proofs"):
        check_certificate(certificate._replace(proof=drop_one_factor(certificate.proof)))
