import pytest

from mplproof.analysis import lemma_claims
from mplproof.runner.inputs import Inputs
from mplproof.syntax.printers.plain import format_plain

CLEAN = """\
# a comment
log base 2
define f(x) = x - 1
given x > 0
claim a: log(x)
    <= 2*f(x)  # why
  title: First
  note: one
    two
claim b: x - 1 < x
"""


def read(text):
    return list(lemma_claims.read_claims(text, "a.lemma"))


def from_bytes(tmp_path, data, name="a.lemma"):
    (tmp_path / name).write_bytes(data)
    return list(Inputs([tmp_path / name]).read_claims())


def meaning(claims):
    return [(c.id, c.readings, c.title, c.note, c.problem) for c in claims]


def problems(text):
    return {claim.id: claim.problem.message for claim in read(text) if claim.problem}


def test_entries_and_fields():
    a, b = read(CLEAN)
    assert (a.id, a.line, a.title, a.note) == ("a", 5, "First", "one two")
    assert format_plain(a.readings[0].claim) == "log(x) <= 2*(x - 1)"
    assert [format_plain(given) for given in b.readings[0].given] == ["x > 0"]
    assert a.readings[0].base == "2"


def test_places_run_over_lines():
    place = read(CLEAN)[0].readings[0].claim.location
    assert place.excerpt.locate(place.signs[0][0]) == (6, 5)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("  ", "\t").encode(),
        CLEAN.replace(" ", "\u00a0").replace("-", "−").replace("one\n", "one\n\n").encode(),
        CLEAN.replace("claim", "Claim").replace("log base", "LOG BASE").replace("title", "Title").encode(),
        CLEAN.replace("\n", "  \n\n").rstrip().encode(),
        "".join(f"    {line}" for line in CLEAN.splitlines(keepends=True)).encode(),
    ],
)
def test_a_file_as_people_save_it(tmp_path, data):
    assert meaning(from_bytes(tmp_path, data, "A.LEMMA")) == meaning(read(CLEAN))


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_is_named(tmp_path, encoding):
    (claim,) = from_bytes(tmp_path, "claim a: 1 < 2\n  note: Grünwald\n".encode(encoding))
    assert "not UTF-8" in claim.problem.message


def test_a_missing_file_is_a_problem(tmp_path):
    (claim,) = Inputs([tmp_path / "none.lemma"]).read_claims()
    assert "cannot read" in claim.problem.message


def test_an_id_ends_at_the_first_colon_with_a_space():
    assert [c.id for c in read("claim eq:1 #2: for x > 0: x >= 0\nclaim ../x:\n  1 < 2")] == [
        "eq:1 #2",
        "../x",
    ]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("claim a: 1 < 3", "already used on line 1"),
        ("claim b: (1 < 2", ""),
        ("claim b:", "empty"),
        ("claim b:1<2", "starts no entry"),
        ("cliam b: 1 < 2\n  note: x", "starts no entry"),
        ("claim b: 1 < 2\n  eratum: x", "no such field"),
        ("claim b: 1 < 2\n  note: x\n  eratum: y", "no such field"),
        ("claim b: 1 < 2\n  cite: x", "takes no `cite:`"),
        ("claim b: for x > 0: x > 0\n  induct: x", "integer variable"),
        ("claim b: for x > 0: x > 0\n  have: x", "takes a relation"),
        ("claim b: for x > 0: x > 0\n  use: a with x", "write `use:"),
        ("paper B\n  show: figures", "can be shown"),
        ("infer b: 1 < 2", "needs `from:`"),
        ("infer b: 1 < 2\n  from: z", "no claim above"),
    ],
)
def test_a_bad_entry_stops_no_other(bad, message):
    first, middle, last = read(f"claim a: 1 < 2\n{bad}\nclaim z: 2 < 3\n")
    assert first.readings and last.readings and not middle.readings
    assert message in middle.problem.message
    assert middle.problem.location.excerpt.locate(middle.problem.location.span[0])[0] >= 2


@pytest.mark.parametrize(
    ("setting", "spoilt"),
    [("given x >", {"a", "b", "c"}), ("define f(x) = (", {"a"}), ("log base 10", {"b"})],
)
def test_no_claim_is_read_without_a_setting_that_it_needs(setting, spoilt):
    claims = "claim a: f(x) > 0\nclaim b: log(3) > 1\nclaim c: 1 < 2\nsection Next\nclaim d: 1 < 2"
    found = problems(f"section One\n{setting}\n{claims}")
    assert {name for name, message in found.items() if "relies on line 2" in message} == spoilt
    assert "line 2" in found and "d" not in found


def test_a_section_ends_its_settings():
    text = "given x > 0\nsection A\ngiven x < 1\nclaim a: x > 0\nsection B\nclaim b: x > 0"
    a, b = read(text)
    assert [len(claim.readings[0].given) for claim in (a, b)] == [2, 1]
    assert (a.where, b.where) == ("A", "B")


def test_words_stay_as_typed():
    (claim,) = read("assume a: The #1 step,\n    given that $x$ | y\n  title: <b> # c")
    assert (claim.role, claim.excerpt.text, claim.title) == (
        "assumed",
        "The #1 step, given that $x$ | y",
        "<b> # c",
    )


def test_hints():
    text = "claim a: for n in N, x > 0: x^n > 0\n  have: x >= 0\n  split: x < 1\n  induct: n\n"
    text += "  use: b with y = x + 1; z = 2"
    have, split, induct, use = read(text)[0].hints
    assert (format_plain(have.formula), format_plain(split.formula), induct.name) == ("x >= 0", "x < 1", "n")
    assert (use.name, [(name, format_plain(value)) for name, value in use.values]) == (
        "b",
        [("y", "x + 1"), ("z", "2")],
    )


def test_a_correction_keeps_the_hypotheses_unless_it_has_its_own():
    (claim,) = read(
        "claim a: for n in Z, n > 0: n < 0\n  erratum:\n  correction: n >= 1\n  correction: for n < -1: n < 0"
    )
    kept, own = claim.corrections
    assert kept.readings[0][:2] == claim.readings[0][:2]
    assert (own.id, format_plain(own.readings[0])) == ("a/corrected-2", "for n < -1: n < 0")
    assert claim.erratum is not None and kept.erratum is None


def test_an_inference_knows_only_its_premises_and_owes_their_hypotheses():
    text = "claim a: for x > 0: exp(x) >= 1\ninfer b: for x > 1: exp(x) > 0\n  from: a\n  unknown: exp(x)"
    _, step, owed = read(text)
    assert format_plain(step.readings[0]) == "for x > 1, U >= 1: U > 0"
    assert format_plain(owed.readings[0]) == "for x > 1: x > 0"
    assert step.uses == (owed.id,)


def test_a_premise_on_integers_says_nothing_of_reals():
    text = "claim a: for n in Z: n^2 >= n\ninfer b: for n in R: n^2 >= n\n  from: a"
    assert "integer variable `n`" in problems(text)["b"]


def test_claims_come_before_the_rest_is_read(monkeypatch):
    seen = []
    reader = lemma_claims.read_statement
    monkeypatch.setattr(lemma_claims, "read_statement", lambda *args: seen.append(1) or reader(*args))
    next(lemma_claims.read_claims("".join(f"claim c{i}: {i} >= 0\n" for i in range(2000)), "a.lemma"))
    assert len(seen) == 1


@pytest.mark.parametrize(
    ("hint", "message"),
    [
        ("have: y > 0", "the claim has no variable `y`"),
        ("split: y > x", "the claim has no variable `y`"),
        ("use: a with t = y", "the claim has no variable `y`"),
        ("use: a with s = x", "`a` has no variable `s`"),
    ],
)
def test_a_hint_that_could_never_apply_is_an_error(hint, message):
    assert problems(f"claim a: t^2 >= 0\nclaim b: x^4 >= 0\n  {hint}") == {"b": message}


def test_a_chain_is_split_at_each_link():
    (claim,) = read("claim a: x^2 >= 0\n  split: 0 <= x <= 1")
    assert [format_plain(hint.formula) for hint in claim.hints] == ["0 <= x", "x <= 1"]


def test_a_definition_that_needs_an_unread_one_names_it():
    found = problems("define f(x) = (x\ndefine g(x) = f(x)\nclaim a: g(1) > 0")
    assert ("line 1" in found["line 2"], "line 2" in found["a"]) == (True, True)


@pytest.mark.parametrize("start", ["claim c:for x > 0", "claim for x > 0", r"lemma \forall x \in [0, 1]"])
def test_hypotheses_are_never_taken_for_an_id(start):
    assert list(problems(f"{start}: x >= 0").values()) == ["the hypotheses stand where the id belongs"]


def test_an_id_may_have_a_colon_or_the_word_for():
    claims = read("claim eq:for: 1 < 2\nclaim for small x: 1 < 2\nclaim bound for n > 0: 1 < 2")
    assert [claim.problem for claim in claims] == [None] * 3


def test_invisible_characters_before_an_entry_make_no_difference():
    assert meaning(read(f"\u200b\n{CLEAN}".replace("\nclaim", "\n\ufeffclaim"))) == meaning(read(CLEAN))


def test_a_hint_may_name_several_claims():
    *_, claim = read("claim a: 1 < 2\nclaim b: 2 < 3\nclaim c: 1 < 3\n  use: a, b")
    assert [hint.name for hint in claim.hints] == ["a", "b"]
