"""Gathers the sources and the proofs of a run, and writes its HTML view."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mplproof.core.results import Result
from mplproof.documents.model import Block
from mplproof.reporting.html_view.page import ProofResults, check_output_file, render_page
from mplproof.runner.inputs import Inputs
from mplproof.runner.selection import LineRange, find_proof_lines


def _format_proof_title(proof: Block, first_lines: LineRange) -> str:
    theorem = proof.proves
    subject = (
        f"{theorem.name} {theorem.title or next(iter(theorem.labels), '')}".strip() if theorem else "Proof"
    )
    return f"{subject} ({Path(first_lines.file or '').name}:{first_lines.first})"


def _group_results_by_proof(inputs: Inputs, results: Sequence[Result]) -> list[ProofResults]:
    proofs = []
    proofs_by_line: dict[tuple[str | None, int], ProofResults] = {}
    for block, ranges in find_proof_lines(inputs).items():
        if ranges:
            proofs.append(proof := ProofResults(_format_proof_title(block, ranges[0]), []))
            proofs_by_line |= {
                (file, line): proof for file, first, last in ranges for line in range(first, last + 1)
            }
    for index, result in enumerate(results):
        if enclosing_proof := proofs_by_line.get((result.claim.file, result.claim.line)):
            enclosing_proof.indices.append(index)
    return proofs


def write_html_view(inputs: Inputs, results: Sequence[Result], output_file: Path) -> None:
    sources = {}
    for file in {result.claim.file for result in results}:
        with suppress(OSError):  # the file's result says why it is unreadable
            sources[file] = inputs.loader.read_source(Path(file)).text
    title = f"A check of {', '.join(path.absolute().name for path in inputs.paths)}"
    page = render_page(title, results, sources, _group_results_by_proof(inputs, results))
    check_output_file(output_file)
    output_file.write_text(page, encoding="utf-8", errors="replace")
