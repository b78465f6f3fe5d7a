"""Terms and formulas that differ by one edit from what they copy."""

from collections.abc import Iterator
from itertools import pairwise

from mplproof.analysis.context.canonical import get_comparison_key
from mplproof.analysis.lints.differences import Difference, find_differences
from mplproof.analysis.lints.equations import EquationTable
from mplproof.analysis.lints.splices import make_diagnostic, make_replacement, quote_source
from mplproof.analysis.lints.steps import ReadChain, Step
from mplproof.analysis.lints.substance import count_nodes, get_skeleton
from mplproof.analysis.lints.untyped.lookups import is_readable, is_symbol, split_lookup
from mplproof.core.claims import Diagnostic
from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import CaptureError, substitute, walk

MIN_CARRIED_SIZE = 6
MIN_RESTATED_SIZE = 9
MAX_SIDE_SIZE = 250


def _is_renaming(difference: Difference, *expressions: Expr) -> bool:
    bound = {node.variable for each in expressions for node in walk(each) if isinstance(node, Binder)}
    return bound.issuperset(difference)


def find_interrupted_copies(chain: ReadChain) -> Iterator[Diagnostic]:
    """Report a term that the sides before and after have alike, and the side between has with one edit."""
    for first, second in pairwise(chain.steps):
        (before, side), after = first.link.args, second.link.args[1]
        if "=" not in (first.comparator, second.comparator) or count_nodes(side) > MAX_SIDE_SIZE:
            continue
        earlier, own, later = set(walk(before)), set(walk(side)), set(walk(after))
        carried = [term for term in walk(before) if term in later and term not in own]
        carried = [term for term in carried if count_nodes(term) >= MIN_CARRIED_SIZE and is_readable(term)]
        changed = [term for term in walk(side) if term not in earlier and term not in later]
        for term, original in ((term, original) for original in carried for term in changed):
            match find_differences(term, original):
                case [difference] if _is_inner_difference(difference, term, original) and term.location:
                    message = f"the sides before and after this one both have {quote_source(original)}"
                    yield make_replacement("miscopied-term", message, difference[:1], difference[1])
                    break


def _is_inner_difference(difference: Difference, term: Expr, original: Expr) -> bool:
    """Return whether `difference` is inside `term`: a factor or a sign may move out of a term on purpose."""
    is_whole = (
        difference[0] is term and term.operator is not Operator.POW and original.operator is not Operator.POW
    )
    return (
        not is_whole
        and get_skeleton(term) != get_skeleton(original)
        and not _is_renaming(difference, term, original)
    )


def find_misstated_result(step: Step, equations: EquationTable) -> Iterator[Diagnostic]:
    """Report a formula of a theorem that is one edit from the last one with its left side in the proof."""
    chain = step.chain
    if chain.sentence.block.kind != "theorem" or len(chain.steps) != 1 or step.is_condition:
        return
    stated = step.link.args[1]
    conclusions = [
        each for each in equations.get_proof_chains(chain.sentence.block) if each.sides[0] == chain.sides[0]
    ]
    if not conclusions or count_nodes(stated) < MIN_RESTATED_SIZE:
        return
    if any(get_skeleton(side) == get_skeleton(stated) for each in conclusions for side in each.sides):
        return
    conclusion = conclusions[-1]
    if (
        not conclusion.steps
        or conclusion.is_condition
        or any(each.comparator != "=" for each in (step, *conclusion.steps))
    ):
        return
    match find_differences(stated, conclusion.sides[-1]):
        case [difference] if not _is_renaming(difference, stated, conclusion.sides[-1]):
            message = (
                f"the proof derives {quote_source(conclusion.sides[-1])} on line {conclusion.steps[-1].line}"
            )
            yield make_replacement("misstated-result", message, difference[:1], difference[1])


def find_negated_restatement(step: Step, equations: EquationTable) -> Iterator[Diagnostic]:
    """Report a name that is given the negative of a long value that another sentence just gave it."""
    previous = equations.find_previous_value(step.chain) if step.is_first and step.comparator == "=" else None
    value = step.link.args[1]
    if (
        previous is None
        or step.is_condition
        or previous.chain.is_condition
        or previous.chain.sentence is step.chain.sentence
    ):
        return
    if value.operator is not Operator.ADD or count_nodes(value) < MIN_RESTATED_SIZE:
        return
    negated_terms = [term.args[0] if term.operator is Operator.NEG else -term for term in value.args]
    if get_comparison_key(make_call(Operator.ADD, *negated_terms)) in map(
        get_comparison_key, previous.chain.sides
    ):
        message = (
            f"line {previous.chain.steps[0].line} gives {quote_source(step.link.args[0])} the opposite sign"
        )
        yield make_diagnostic("miscopied-term", message, step.location)


def find_miscopied_instance(step: Step, equations: EquationTable) -> Iterator[Diagnostic]:
    """Report `f(a) = ...` if its right side is the definition of `f` at `a`, except for a leaf or two."""
    left, right = step.link.args
    lookup = split_lookup(left)
    if step.comparator != "=" or step.is_condition or step.is_definition_like or lookup is None:
        return
    definition = equations.find_definition(lookup.signature, step.chain)
    if definition is None or count_nodes(right) < MIN_RESTATED_SIZE:
        return
    pairs = list(zip(definition.parameters, lookup.operands, strict=True))
    if any(name is None or offset for (name, offset), _ in pairs):
        return
    try:
        expected = substitute(definition.right, {name: operand for (name, _), operand in pairs if name})
    except CaptureError:
        return
    differences = find_differences(right, expected) or []
    if 0 < len(differences) <= 2 and all(isinstance(each, Number) for pair in differences for each in pair):
        message = f"the definition on line {definition.line} gives {quote_source(differences[0][1])} here"
        yield make_replacement("miscopied-term", message, differences[0][:1], differences[0][1])


def find_unknown_symbols(chain: ReadChain, equations: EquationTable) -> Iterator[Diagnostic]:
    """Report a name that occurs once in the document, where nearby formulas have another name."""
    if len(chain.sides) < 2:
        return
    for side in filter(is_readable, chain.sides):
        for total in (node for node in walk(side) if node.operator is Operator.ADD):
            for term in _list_terms(total):
                if (
                    isinstance(term, Variable)
                    and is_symbol(term.name)
                    and equations.name_counts[term.name] == 1
                ):
                    yield from _find_intended_symbol(term, total, chain)


def _find_intended_symbol(unknown: Variable, total: Expr, chain: ReadChain) -> Iterator[Diagnostic]:
    """Report `unknown` if at least two nearby sums are `total` with one and the same similar name instead."""
    candidates = []
    for node in (*walk(side) for other in (chain, *chain.earlier_chains) for side in other.sides):
        match find_differences(total, node):
            case [(actual, Variable() as known)] if actual is unknown and _is_similar(unknown, known):
                candidates.append(known)
    if len(candidates) > 1 and len(set(candidates)) == 1:
        message = f"{quote_source(unknown)} occurs nowhere else in the document"
        yield make_replacement("unknown-symbol", message, [unknown], candidates[0])


def _list_terms(total: Expr) -> list[Expr]:
    return [term.args[0] if term.operator is Operator.NEG else term for term in total.args]


def _is_similar(first: Variable, second: Variable) -> bool:
    """Return whether the two names have the same accents and marks, and differ in their letter."""
    first_parts, second_parts = set(first.name.split()), set(second.name.split())
    return (
        len(first_parts ^ second_parts) == 2
        and any(len(part) > 1 for part in first_parts & second_parts)
        and len(first_parts) > 1
    )
