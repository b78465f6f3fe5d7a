"""The equations of a document that a step may depend on."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from mplproof.analysis.context.canonical import get_linear_form
from mplproof.analysis.lints.occurrences import has_operator
from mplproof.analysis.lints.steps import ReadChain, Step
from mplproof.analysis.lints.untyped.building import replace_subterm
from mplproof.analysis.lints.untyped.lookups import (
    PARTIAL_DERIVATIVE,
    Definition,
    Definitions,
    Signature,
    is_readable,
    is_symbol,
    split_lookup,
)
from mplproof.analysis.lints.untyped.sampling import collect_free_lookups
from mplproof.analysis.lints.untyped.standard_functions import STANDARD_DEFINITIONS
from mplproof.core.expressions import Binder, Expr, Number, Variable
from mplproof.core.traversal import walk
from mplproof.documents.model import Block

MAX_DEFINITIONS = 8
MAX_DEFINITION_DISTANCE = 250  # in chains
MAX_REDEFINITION_DISTANCE = 40  # for a name with several definitions
MAX_LOOKAHEAD = 6  # in chains, for "where ..."
MAX_INITIAL_VALUES = 2  # such as `x_0 = 0`, after the recurrence
MAX_HYPOTHESIS_DISTANCE = 8
MAX_HYPOTHESES = 2
MAX_CITATIONS = 4

EQUALITY_COMPARATORS = ("=", ":=", "=:", "equiv")
_CASE_WORDS = frozenset(("if", "when", "case", "example", "either", "or"))


@lru_cache(4096)
def get_signatures(expression: Expr) -> frozenset[Signature]:
    """Return the signatures of the author's names that are free in `expression`."""
    if lookup := split_lookup(expression):
        own = {lookup.signature} if is_symbol(lookup.signature.name) else set()
        return frozenset(own).union(*map(get_signatures, lookup.operands))
    signatures = frozenset().union(*map(get_signatures, expression.args))
    if isinstance(expression, Binder):
        return frozenset(each for each in signatures if each.name in expression.free_variables)
    return signatures


def make_definition(left: Expr, right: Expr, line: int) -> Definition | None:
    """Return `left = right` as a definition, if each operand of `left` is a number or a parameter."""
    lookup = split_lookup(left)
    if lookup is None or not is_symbol(lookup.signature.name) or not is_readable(right):
        return None
    parameters: list[tuple[str | None, float]] = []
    for operand in lookup.operands:
        form = get_linear_form(operand)
        offset = float(form.pop(Number(1), 0))
        match list(form.items()):
            case []:
                parameters.append((None, offset))
            case [(Variable(name), 1)] if all(name != other for other, _ in parameters):
                parameters.append((name, offset))
            case _ if operand.args and not lookup.signature.index_count:
                parameter = Variable(f"#parameter{len(parameters)}")
                right = replace_subterm(right, operand, parameter)
                if (
                    parameter.name not in right.free_variables
                    or right.free_variables & operand.free_variables
                ):
                    return None
                parameters.append((parameter.name, 0.0))
            case _:
                return None
    if any(name is not None and name not in right.free_variables for name, _ in parameters):
        return None
    is_circular = lookup.signature in get_signatures(right) and not lookup.signature.index_count
    return None if is_circular else Definition(left, right, tuple(parameters), line)


class EquationTable:
    """The definitions, labelled formulas, proofs and name counts of `chains`, each indexed once."""

    def __init__(self, chains: Sequence[ReadChain]) -> None:
        self.chains = chains
        self._definitions: defaultdict[Signature, list[tuple[int, Definition]]] = defaultdict(list)
        self._proof_chains: defaultdict[Block, list[ReadChain]] = defaultdict(list)
        self._labelled_chains: defaultdict[str, list[ReadChain]] = defaultdict(list)
        self.name_counts = Counter(
            node.name
            for chain in chains
            for side in chain.sides
            for node in walk(side)
            if isinstance(node, Variable)
        )
        for chain in chains:
            if theorem := chain.sentence.block.proves:
                self._proof_chains[theorem].append(chain)
            for label, _ in chain.formula.labels:
                self._labelled_chains[label].append(chain)
            for definition in _generate_definitions(chain):
                if lookup := split_lookup(definition.left):
                    self._definitions[lookup.signature].append((chain.number, definition))

    def get_proof_chains(self, theorem: Block) -> Sequence[ReadChain]:
        return self._proof_chains.get(theorem, ())

    def find_definition(self, signature: Signature, chain: ReadChain) -> Definition | None:
        """Return the definition later in the sentence of `chain`, or else the last one before `chain`."""
        entries = self._definitions.get(signature, [])
        position = bisect_left(entries, chain.number, key=lambda entry: entry[0])
        for number, definition in entries[position : position + 2]:
            other = self.chains[number]
            is_near = chain.number < number <= chain.number + MAX_LOOKAHEAD
            is_announced = not {"where", "defined"}.isdisjoint((*other.preceding_words, other.clause.words))
            if is_near and is_announced and (other.sentence is chain.sentence or len(entries) == 1):
                return definition
        for number, definition in reversed(entries[max(0, position - MAX_INITIAL_VALUES - 1) : position]):
            is_initial_value = bool(definition.parameters) and all(
                name is None for name, _ in definition.parameters
            )
            if position == 1 or not is_initial_value:
                is_in_scope = self._is_in_scope(definition, self.chains[number], chain, len(entries))
                return definition if is_in_scope else None
        return None

    def _is_in_scope(
        self, definition: Definition, source: ReadChain, chain: ReadChain, definition_count: int
    ) -> bool:
        """`definition_count` is how many definitions the name has in the whole document."""
        is_case = (
            not _CASE_WORDS.isdisjoint(source.preceding_words[-6:]) and source.steps[0].comparator != ":="
        )
        if is_case or not definition.right.free_variables:
            return source.sentence is chain.sentence and source.formula is not chain.formula
        is_local = source.sentence.block.kind in ("proof", "other") or source.sentence.container == "exercise"
        if is_local and source.sentence.block is not chain.sentence.block:
            return False
        distance = chain.number - source.number
        return distance <= (MAX_DEFINITION_DISTANCE if definition_count == 1 else MAX_REDEFINITION_DISTANCE)

    def find_previous_value(self, chain: ReadChain) -> Step | None:
        """Return the last step of a recent display that `chain` continues, by repeating its left side."""
        if not chain.formula.display or chain.is_continuation:
            return None
        for earlier in reversed(self.chains[max(0, chain.number - MAX_HYPOTHESIS_DISTANCE) : chain.number]):
            if earlier.sides[0] == chain.sides[0] and earlier.formula.display and earlier.steps:
                is_equation = all(step.comparator in EQUALITY_COMPARATORS for step in earlier.steps)
                return earlier.steps[-1] if is_equation and earlier.sides[0].free_variables else None
        return None

    def generate_definition_sets(self, step: Step) -> Iterator[dict[Signature, Definition]]:
        """Yield growing sets of definitions, each for the names that only one side of `step` still has."""
        selected: dict[Signature, Definition] = {}
        left, right = map(get_signatures, step.link.args)
        while len(selected) < MAX_DEFINITIONS:
            added = self._find_definitions(sorted((left ^ right) - selected.keys()), step, selected)
            added = added or self._find_definitions(sorted((left & right) - selected.keys()), step, selected)
            if not added:
                return
            selected |= added
            left, right = (
                side.union(*[_get_used_signatures(added[each]) for each in side & added.keys()])
                for side in (left, right)
            )
            yield dict(selected)

    def _find_definitions(
        self, signatures: Sequence[Signature], step: Step, selected: dict[Signature, Definition]
    ) -> dict[Signature, Definition]:
        added: dict[Signature, Definition] = {}
        for signature in signatures:
            definition = self.find_definition(signature, step.chain) or STANDARD_DEFINITIONS.get(signature)
            if definition and not _is_cyclic(signature, definition, selected | added):
                added[signature] = definition
        return added

    def find_solved_equations(self, step: Step) -> list[Step]:
        """Return the equation just before `step`, if `step` may be its solution."""
        unknown, value = step.link.args
        for chain in reversed(step.chain.earlier_chains[-2:]):
            for earlier in chain.steps[-1:]:
                link = earlier.link
                is_implicit = unknown not in link.args and unknown in collect_free_lookups(link)
                has_same_names = link.free_variables == unknown.free_variables | value.free_variables
                is_explicit = is_readable(link) and not has_operator(link, PARTIAL_DERIVATIVE)
                if earlier.comparator == "=" and is_implicit and has_same_names and is_explicit:
                    return [earlier]
        return []

    def find_hypotheses(self, step: Step) -> list[Step]:
        """Return the last few equations before `step` that share names with it, latest first."""
        number, names = step.chain.number, step.link.free_variables
        hypotheses = []
        cited = [
            *self._labelled_chains.get(label, ())[:MAX_HYPOTHESES]
            for label in step.chain.sentence.references[:MAX_CITATIONS]
        ]
        for chain in dict.fromkeys(
            [*cited, *reversed(self.chains[max(0, number - MAX_HYPOTHESIS_DISTANCE) : number])]
        ):
            if chain.number >= number or (step.previous and chain is step.previous.chain):
                continue
            for earlier in chain.steps[-1:]:
                own_names = earlier.link.free_variables
                is_related = len(own_names & names) >= max(2, len(own_names) - 1)
                if earlier.comparator == "=" and is_related and is_readable(earlier.link):
                    hypotheses.append(earlier)
        return hypotheses[:MAX_HYPOTHESES]


def expand_signatures(expression: Expr, definitions: Definitions) -> set[Signature]:
    """Return the signatures that `expression` has after `definitions` are substituted."""
    pending, seen = set(get_signatures(expression)), set()
    while pending:
        seen.add(signature := pending.pop())
        if signature in definitions:
            pending |= _get_used_signatures(definitions[signature]) - seen
    return {
        each for each in seen if each not in definitions or each in _get_used_signatures(definitions[each])
    }


def _get_used_signatures(definition: Definition) -> frozenset[Signature]:
    parameter_names = {name for name, _ in definition.parameters}
    return frozenset(each for each in get_signatures(definition.right) if each.name not in parameter_names)


def _is_cyclic(signature: Signature, definition: Definition, others: dict[Signature, Definition]) -> bool:
    """Return whether `definition` depends on `signature` through `others`. A sequence may."""
    pending, seen = set(_get_used_signatures(definition)), set()
    while pending:
        seen.add(current := pending.pop())
        if current in others:
            pending |= _get_used_signatures(others[current]) - seen
    return signature in seen and not signature.index_count


def _generate_definitions(chain: ReadChain) -> Iterator[Definition]:
    """Yield the definition of the first side of `chain` as its first other side, and those written `=:`."""
    definition = None
    for step in chain.steps:
        if step.comparator not in EQUALITY_COMPARATORS:
            break
        definition = definition or make_definition(chain.sides[0], step.link.args[1], step.line)
    if definition:
        yield definition
    for step in chain.steps:
        if step.comparator == "=:" and (
            definition := make_definition(step.link.args[1], step.link.args[0], step.line)
        ):
            yield definition
