"""Specific evidence of typos in the formulas of a document. docs/findings.md describes each code."""

from collections.abc import Iterator, Sequence

from mplproof.analysis.lints.arithmetic import find_false_arithmetic
from mplproof.analysis.lints.closed_forms import find_wrong_closed_form
from mplproof.analysis.lints.convexity import find_wrong_linearization
from mplproof.analysis.lints.copies import (
    find_interrupted_copies,
    find_miscopied_instance,
    find_misstated_result,
    find_negated_restatement,
    find_unknown_symbols,
)
from mplproof.analysis.lints.directions import find_mixed_directions, find_reversed_rearrangement
from mplproof.analysis.lints.equations import EquationTable
from mplproof.analysis.lints.indices import (
    find_captured_variable,
    find_foreign_counter,
    find_stray_index,
    find_unbound_indices,
    find_unused_indices,
    find_unused_parameter,
)
from mplproof.analysis.lints.near_identity import find_near_identity
from mplproof.analysis.lints.probability import find_lost_condition, find_mismatched_values
from mplproof.analysis.lints.repetition import find_repetitions
from mplproof.analysis.lints.scripts import find_lost_script_signs, find_unbraced_superscripts
from mplproof.analysis.lints.steps import ReadChain, read_chains
from mplproof.analysis.lints.tail_bounds import find_reversed_tail_bound
from mplproof.core.claims import Diagnostic
from mplproof.documents.model import Sentence


def find_suspicions(sentences: Sequence[Sentence]) -> list[Diagnostic]:
    """Return the diagnostics of the formulas in `sentences`, chain by chain."""
    chains = read_chains(sentences)
    equations = EquationTable(chains)
    return [*check_chain(chain, equations) for chain in chains]


def check_chain(chain: ReadChain, equations: EquationTable) -> Iterator[Diagnostic]:
    """Yield the first diagnostic for each line and each edit, since one typo often violates several lints."""
    seen: set[object] = set()
    for diagnostic in _run_lints(chain, equations):
        location = diagnostic.location or chain.clause.tree.location
        keys = {location.excerpt.locate(location.span[0])[0], *diagnostic.edits}
        if seen.isdisjoint(keys):
            yield diagnostic._replace(location=location)
        seen |= keys


def _run_lints(chain: ReadChain, equations: EquationTable) -> Iterator[Diagnostic]:
    """Yield the diagnostics of `chain`, those with the more specific evidence first."""
    yield from find_unbraced_superscripts(chain)
    yield from find_lost_script_signs(chain)
    yield from find_unused_indices(chain)
    yield from find_unbound_indices(chain)
    yield from find_mismatched_values(chain)
    for step in chain.steps:
        yield from find_false_arithmetic(step)
        yield from find_near_identity(step, equations)
        yield from find_wrong_closed_form(step)
        yield from find_wrong_linearization(step)
        yield from find_reversed_tail_bound(step)
        yield from find_unused_parameter(step)
        yield from find_captured_variable(step)
        yield from find_foreign_counter(step)
        yield from find_misstated_result(step, equations)
        yield from find_miscopied_instance(step, equations)
        yield from find_negated_restatement(step, equations)
        yield from find_lost_condition(step)
    yield from find_stray_index(chain)
    yield from find_repetitions(chain)
    yield from find_mixed_directions(chain)
    yield from find_reversed_rearrangement(chain)
    yield from find_interrupted_copies(chain)
    yield from find_unknown_symbols(chain, equations)
