"""Selects the repairs that `--fix` and `--diff` apply, and verifies them by checking the edited text."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from mplproof.core.claims import Claim
from mplproof.core.results import FINDINGS, Edit, Result
from mplproof.documents.files import FileLoader
from mplproof.runner.patches import Patch, apply_edits, make_patch

# A claim's file and id, and the number of earlier claims with both. An edit changes none of them.
type ClaimKey = tuple[str, str, int]
type Recheck = Callable[[Mapping[Path, str]], Iterable[Result]]

# A verdict that is not listed ranks with `needs`.
_VERDICT_RANKS = {"proved": 3, "follows": 2, "tested": 1, "suspect": -1, "error": -3, "conflict": -3}
_VERDICT_RANKS |= dict.fromkeys(FINDINGS, -2)


class FixPlan(NamedTuple):
    patches: list[Patch]
    fixed: list[Result]  # the findings that are proved after the patches
    unfixed: list[Result]  # the other findings, without known errata
    results_after: Sequence[Result]  # of the whole input, with the patches applied


def plan_fixes(results: Sequence[Result], loader: FileLoader, recheck: Recheck) -> FixPlan:
    """Return the patches for the repairs in `results` that are safe to apply.

    `loader` read the input, and `recheck` checks it again with the given texts in place of files. An edit
    is safe if its claim is then proved, and no other claim has disappeared or has a worse verdict.
    """
    before = _index_results(results)

    def try_edits(candidates: Mapping[ClaimKey, tuple[Edit, ...]]) -> list[Result] | None:
        buffers = {
            Path(file): apply_edits(loader.read_source(Path(file)), edits)
            for file, edits in _group_edits(candidates).items()
        }
        rechecked = list(recheck(buffers))
        return rechecked if _is_improvement(before, _index_results(rechecked), candidates) else None

    accepted = candidates = _select_candidates(before, loader)
    results_after = try_edits(candidates) if candidates else results
    if results_after is None:
        accepted, results_after = {}, results
        for key, edits in candidates.items() if len(candidates) > 1 else ():
            if rechecked := try_edits(accepted | {key: edits}):
                accepted[key], results_after = edits, rechecked
    patches = [
        make_patch(file, loader.read_source(Path(file)), edits)
        for file, edits in _group_edits(accepted).items()
    ]
    after = _index_results(results_after)
    findings = {key: result for key, result in before.items() if result.verdict in FINDINGS}
    fixed = [result for key, result in findings.items() if after[key].proved]
    unfixed = [
        result for key, result in findings.items() if not after[key].proved and result.standing == "finding"
    ]
    return FixPlan(patches, fixed, unfixed, results_after)


def _index_results(results: Iterable[Result]) -> dict[ClaimKey, Result]:
    counts: Counter[tuple[str, str]] = Counter()
    indexed = {}
    for result in results:
        name = result.claim.file, result.claim.id
        indexed[*name, counts[name]] = result
        counts[name] += 1
    return indexed


def _select_candidates(
    results: Mapping[ClaimKey, Result], loader: FileLoader
) -> dict[ClaimKey, tuple[Edit, ...]]:
    """Return the edits of each finding whose best repair is proved and clearly first.

    The lines of a known erratum are never edited. Of two findings that share a line, the first is taken.
    """
    reserved_lines = {
        *_get_lines(result.claim) for result in results.values() if result.claim.erratum is not None
    }
    candidates = {}
    for key, result in results.items():
        best = next((repair for repair in result.repairs if repair.origin == "found"), None)
        if best is None or not (best.clear and best.verdict == "proved" and best.edits):
            continue
        verdicts = [result.verdict, *[outcome.verdict for _, outcome in result.readings]]
        is_false_in_every_reading = all(verdict in FINDINGS for verdict in verdicts)
        is_writable = all(loader.read_source(Path(edit.file)).is_writable for edit in best.edits)
        if is_false_in_every_reading and is_writable and reserved_lines.isdisjoint(_get_lines(result.claim)):
            reserved_lines |= _get_lines(result.claim)
            candidates[key] = best.edits
    return candidates


def _get_lines(claim: Claim) -> set[tuple[str, int]]:
    return {(claim.excerpt.file, segment.line) for segment in claim.excerpt.runs}


def _group_edits(candidates: Mapping[ClaimKey, tuple[Edit, ...]]) -> dict[str, list[Edit]]:
    edits = sorted({*claim_edits for claim_edits in candidates.values()})
    return {file: list(file_edits) for file, file_edits in groupby(edits, lambda edit: edit.file)}


def _is_improvement(
    before: Mapping[ClaimKey, Result], after: Mapping[ClaimKey, Result], edited: Iterable[ClaimKey]
) -> bool:
    has_lost_claim = any(key not in after for key, result in before.items() if result.claim.role != "lint")
    if has_lost_claim or not all(after[key].proved for key in edited):
        return False
    return all(_is_no_worse(before.get(key), result) for key, result in after.items())


def _is_no_worse(old_result: Result | None, new_result: Result) -> bool:
    """Return whether an edit did no harm to a claim. A macro argument can feed several formulas."""
    if old_result is None:
        return _rank_result(new_result) >= 0
    if _get_conclusions(old_result.claim) != _get_conclusions(new_result.claim):
        return new_result.verdict in ("proved", "follows")  # an unchecked formula may have become false
    return _rank_result(new_result) >= _rank_result(old_result)


def _get_conclusions(claim: Claim) -> object:
    """Return what `claim` asserts: its parsed relations, or its text if it has none."""
    return [reading.claim for reading in claim.readings] or claim.excerpt.text


def _rank_result(result: Result) -> int:
    return _VERDICT_RANKS.get(result.verdict, 0)
