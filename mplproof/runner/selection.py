"""Selects part of the input: a range of lines, one proof, or one claim."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
lazy from difflib import get_close_matches

from mplproof.core.claims import Claim, same_file
from mplproof.runner import UsageError
from mplproof.runner.inputs import Inputs, is_lemma_file
lazy from mplproof.documents.loading import load_document
lazy from mplproof.documents.model import Block, Sentence


class LineRange(NamedTuple):
    """The lines `first` to `last` of every file whose path ends in `file`, or of all if that is None."""

    file: str | None
    first: int
    last: int

    def contains(self, file: str, line: int) -> bool:
        return self.first <= line <= self.last and (self.file is None or same_file(file, self.file))


def parse_line_range(text: str) -> LineRange | None:
    """Parse `[FILE:]FIRST[-LAST]`. A diagnostic's `FILE:LINE:COLUMN` is accepted too."""
    match = re.fullmatch(r"(?:(.+?):)?([0-9]{1,9})(?:-([0-9]{1,9})|(?<=[0-9]):[0-9]+)?", text)
    return match and LineRange(match[1], int(match[2]), int(match[3] or match[2]))


def select_line_ranges(inputs: Inputs, lines: Sequence[str], proofs: Sequence[str]) -> list[LineRange]:
    """Return the ranges that the arguments of `--lines` and of `--proof` name."""
    ranges = []
    for text in lines:
        line_range = parse_line_range(text)
        if line_range is None or line_range.last < line_range.first:
            raise UsageError(f"expected a range of lines such as 96-120 or appendix.tex:96-120, not `{text}`")
        ranges.append(line_range)
    lines_by_proof = find_proof_lines(inputs) if proofs else {}
    for name in proofs:
        ranges += _select_proof(lines_by_proof, name)
    return ranges


def _find_enclosing_proof(block: Block | None) -> Block | None:
    while block is not None and block.kind != "proof" and block.proves is None:
        block = block.parent
    return block


def _get_line_ranges(sentence: Sentence) -> list[LineRange]:
    tokens = [*sentence.part_tokens, *[*formula.tokens for formula in sentence.formulas]]
    lines_by_file: dict[str, list[int]] = {}
    for token in tokens:
        lines_by_file.setdefault(token.file, []).append(token.line)
    return [LineRange(file, min(lines), max(lines)) for file, lines in lines_by_file.items()]


def find_proof_lines(inputs: Inputs) -> dict[Block, list[LineRange]]:
    """Return the lines of the sentences of each proof in the papers of `inputs`."""
    lines_by_proof: dict[Block, list[LineRange]] = {}
    for path in inputs.files:
        with suppress(OSError):  # reading the claims reports it
            for sentence in [] if is_lemma_file(path) else load_document(path, inputs.load_options).sentences:
                if proof := _find_enclosing_proof(sentence.block):
                    lines_by_proof.setdefault(proof, []).extend(_get_line_ranges(sentence))
    return lines_by_proof


def _select_proof(lines_by_proof: Mapping[Block, list[LineRange]], name: str) -> list[LineRange]:
    """Return the lines of the proof that `name` identifies: a line in it, or its theorem's label."""
    position = parse_line_range(name)
    selected = []
    for proof, ranges in lines_by_proof.items():
        has_label = name in proof.labels or (proof.proves is not None and name in proof.proves.labels)
        if has_label or (position is not None and _spans_position(ranges, position)):
            selected += ranges
    if not selected:
        raise UsageError(f"no proof is at the line `{name}`, or proves a result with that label")
    return selected


def _spans_position(ranges: list[LineRange], position: LineRange) -> bool:
    in_file = [each for each in ranges if position.file is None or same_file(each.file or "", position.file)]
    return any(each.first <= position.first for each in in_file) and any(
        position.first <= each.last for each in in_file
    )


def is_in_ranges(ranges: Sequence[LineRange], claim: Claim) -> bool:
    """Return whether `claim` is in one of `ranges`. A file that could not be read always is."""
    is_file_error = claim.problem is not None and not claim.excerpt.text
    return not ranges or is_file_error or any(each.contains(claim.file, claim.line) for each in ranges)


def find_claim_indices(path: Path, claims: Sequence[Claim], name: str | None) -> list[int]:
    """Return the indices of the `claims` of `path` whose id or line is `name`, or of all if it is None."""
    if name is None:
        indices = [index for index, claim in enumerate(claims) if claim.role == "claim"]
    else:
        indices = [index for index, claim in enumerate(claims) if claim.id == name]
        if not indices and (position := parse_line_range(name)):
            indices = [
                index for index, claim in enumerate(claims) if position.contains(claim.file, claim.line)
            ]
    if indices:
        return indices
    if len(claims) == 1 and claims[0].problem:
        return [0]
    description = "no claim" if name is None else f"no claim with the id or line `{name}`"
    close_matches = get_close_matches(name or "", [claim.id for claim in claims], 1)
    raise UsageError(
        f"{path} has {description}" + "".join(f"; did you mean `{each}`?" for each in close_matches)
    )
