"""The pipeline with its jobs run in this process, so that faults can be planted in them."""

import os
from pathlib import Path

import pytest

from mplproof import crosscheck, repair
from mplproof.core.evidence import Outcome
from mplproof.core.expressions import Number
from mplproof.core.results import Opinion
from mplproof.engine import decision
from mplproof.runner import WorkerError, jobs
from mplproof.runner.cache import Cache
from mplproof.runner.inputs import make_statement_claim
from mplproof.runner.pool import WorkerPool

TRUE = "for x > -1: ln(1 + x) <= x"
FALSE = "for x > 0: x^2 >= x"


@pytest.fixture
def check(cli, monkeypatch, tmp_path):
    def call(self, seconds, function, *arguments):
        return function(*arguments)

    monkeypatch.setattr(WorkerPool, "call", call)
    monkeypatch.setenv("MPLPROOF_CACHE", str(tmp_path / "cache"))

    def run(text, *options):
        Path("a.lemma").write_text(text)
        return cli("check", "a.lemma", "--json", "--jobs", "1", *options)

    return run


def decide_text(text):
    return decision.decide(make_statement_claim(text, "e").readings[0])


def raise_worker_error(*arguments, **options):
    raise WorkerError("planted")


def list_cache_entries():
    return [file for file in Path("cache").rglob("*") if file.is_file()]


def test_a_second_run_searches_for_nothing(check, monkeypatch):
    text = f"claim t: {TRUE}\nclaim f: {FALSE}\nclaim u: for x >= 0: x/x = 1\n"
    first = check(text).claims
    for module, name in [(jobs, "decide"), (repair, "find_repairs"), (crosscheck, "opinions")]:
        monkeypatch.setattr(module, name, raise_worker_error)
    second = check(text).claims
    assert [entry | {"seconds": 0} for entry in first.values()] == [
        e | {"seconds": 0} for e in second.values()
    ]


def test_a_cached_repair_moves_with_its_claim(check, monkeypatch):
    text = "claim f: for 0 < p < 1: diff(p*(1 - p), p) = 1 + 2*p"
    check(f"# one\n{text}", "--quick")
    monkeypatch.setattr(repair, "find_repairs", raise_worker_error)
    (edit,) = check(f"# one\n# two\n{text}", "--quick").claims["f"]["repairs"][0]["edits"]
    assert (edit["line"], edit["column"], edit["old"]) == (3, text.index("+") + 1, "+")


def test_a_damaged_cache_is_a_miss(check):
    check(f"claim t: {TRUE}", "--quick")
    (file,) = list_cache_entries()
    content = file.read_bytes()
    for damaged in (b"", content[:-9], content.replace(b"proved", b"tested")):
        file.write_bytes(damaged)
        assert check(f"claim t: {TRUE}", "--quick").claims["t"]["verdict"] == "proved"


def test_a_forged_cache_is_rejected(check, monkeypatch):
    forged = {"f": decide_text(TRUE), "t": decide_text(FALSE)}
    for name, statement, expected in [("f", FALSE, "refuted"), ("t", TRUE, "proved")]:
        monkeypatch.setattr(
            Cache, "get", lambda self, key, name=name: forged[name] if key[0] == "verdict" else None
        )
        assert check(f"claim c: {statement}", "--quick").claims["c"]["verdict"] == expected


def test_a_cache_file_runs_no_code(tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    cache = Cache(str(tmp_path))
    cache.put("key", Call())
    assert cache.get("key") is None
    assert not (tmp_path / "made").exists()


def test_an_outcome_that_timed_out_is_not_cached(check, monkeypatch):
    monkeypatch.setattr(jobs, "decide", lambda *_: Outcome("tested", cut_short=True))
    assert check(f"claim t: {TRUE}", "--quick").claims["t"]["verdict"] == "tested"
    assert list_cache_entries() == []


def test_no_cache_writes_nothing(check):
    assert check(f"claim t: {TRUE}", "--quick", "--no-cache").status == 0
    assert not Path("cache").exists()


def test_a_stopped_repair_or_opinion_never_costs_the_verdict(check, monkeypatch):
    monkeypatch.setattr(jobs, "find_repairs", raise_worker_error)
    monkeypatch.setattr(jobs, "collect_opinions", raise_worker_error)
    entry = check(f"claim f: {FALSE}").claims["f"]
    assert (entry["verdict"], set(entry["engines"].values())) == ("refuted", {"inconclusive"})


def test_a_stopped_claim_is_unknown_and_says_why(check, monkeypatch):
    monkeypatch.setattr(jobs, "decide_claim", raise_worker_error)
    entry = check(f"claim t: {TRUE}").claims["t"]
    assert (entry["verdict"], entry["message"]) == ("unknown", "planted")


@pytest.mark.parametrize(("bug", "standing", "status"), [(False, "undecided", 0), (True, "bug", 4)])
def test_a_bug_fails_the_run_and_a_limit_does_not(check, monkeypatch, bug, standing, status):
    def fail(*_):
        raise WorkerError("planted", bug)

    monkeypatch.setattr(jobs, "decide_claim", fail)
    completed = check(f"claim t: {TRUE}\n  erratum: no excuse")
    assert (completed.claims["t"]["standing"], completed.status) == (standing, status)


@pytest.mark.parametrize(
    ("statement", "planted", "stance", "point", "expected", "status"),
    [
        (TRUE, "proved", "disagrees", None, "conflict", 4),  # a residue
        (TRUE, "proved", "disagrees", 1, "proved", 0),  # the kernel shows that the engine is wrong there
        (FALSE, "proved", "disagrees", 1, "proved", 0),
        ("for x > 0: x^2 > x", "proved", "disagrees", 1, "conflict", 4),
        ("for x > 0: x^2 > x", "tested", "inconclusive", 1, "refuted", 1),
        (TRUE, "tested", "inconclusive", 1, "tested", 0),
    ],
)
def test_the_kernel_evaluates_the_point_of_a_second_opinion(
    check, monkeypatch, statement, planted, stance, point, expected, status
):
    opinion = Opinion("mpmath", stance, "Planted.", point and {"x": Number(point)})
    monkeypatch.setattr(jobs, "decide", lambda *_, **__: Outcome(planted))
    monkeypatch.setattr(crosscheck, "opinions", lambda *_: (opinion,))
    monkeypatch.setattr(repair, "find_repairs", lambda *_: ())
    completed = check(f"claim c: {statement}")
    assert (completed.claims["c"]["verdict"], completed.status) == (expected, status)


@pytest.mark.parametrize("workers", ["1", "3"])
def test_an_undecided_claim_is_retried_with_the_proved_claims_above_it(check, monkeypatch, workers):
    proved, offered = decide_text(TRUE), []

    def decide_claim(claim, lemmas, timeout, cache, effort):
        offered.append((claim.id, [lemma.name for lemma in lemmas]))
        outcome = (
            proved if claim.id.startswith("easy") or (lemmas and claim.id != "never") else Outcome("tested")
        )
        return jobs.Result(claim, outcome.verdict, claim.readings[0], outcome)

    monkeypatch.setattr(jobs, "decide_claim", decide_claim)
    text = "".join(f"claim {name}: {TRUE}\n" for name in ["easy", "never", "hard", "harder", "easy2"])
    completed = check(text + f"claim hinted: {TRUE}\n  use: hard\n", "--quick", "--jobs", workers)
    assert completed.claims["harder"]["verdict"] == "proved"
    assert sorted(pair for pair in offered if pair[1]) == [
        ("hard", ["easy"]),
        ("harder", ["easy", "hard"]),
        ("hinted", ["easy", "hard", "harder", "easy2"]),
        ("never", ["easy"]),
    ]
