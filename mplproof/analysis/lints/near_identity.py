"""Equations that fail at random points, and that one likely edit turns into an identity."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from mplproof.analysis.lints.equations import EquationTable, expand_signatures, get_signatures
from mplproof.analysis.lints.mutations import Mutation, MutationKind, generate_mutations
from mplproof.analysis.lints.occurrences import has_operator, list_free_occurrences, walk_with_scope
from mplproof.analysis.lints.plausibility import (
    MIN_CALCULATION_SIZE,
    is_degenerate,
    is_evidence,
    is_plausible,
)
from mplproof.analysis.lints.splices import make_diagnostic
from mplproof.analysis.lints.steps import Step
from mplproof.analysis.lints.substance import count_nodes, measure_calculation
from mplproof.analysis.lints.untyped.binders import ANONYMOUS, DEFAULT_DOMAIN, IRREGULAR
from mplproof.analysis.lints.untyped.evaluation import Budget, BudgetError
from mplproof.analysis.lints.untyped.lookups import is_readable
from mplproof.analysis.lints.untyped.sampling import APPROXIMATE_TOLERANCE, Model, make_model
from mplproof.core.claims import Diagnostic
from mplproof.core.expressions import Binder, Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk

MAX_LINK_SIZE = 250
MAX_EDIT_SIZE = 2  # the nodes that one mutation adds
MAX_ONE_SIDED_NAMES = 2
MAX_DEFINITION_DEPTH = 3
NODE_BUDGET = 15_000
ANALYTIC_NODE_BUDGET = 60_000
SAMPLE_COUNT = 4

_ANALYTIC_OPERATORS = (Operator.INTEGRAL, Operator.LIMIT, Operator.INFINITY)
_FORMAL_OPERATORS = (Operator.INTEGRAL, Operator.INTEGRAL_OVER, Operator.LIMIT, Operator.INFINITY)
_RANDOM_LETTERS = frozenset("UVWXYZ")
_DOMAIN_OPERATORS = (Operator.SUM_OVER, Operator.PRODUCT_OVER, Operator.INTEGRAL_OVER)
_BASE_DEPENDENT_OPERATORS = (Operator.POW, Operator.LOG2, Operator.LN, Operator.DIV)


def find_near_identity(step: Step, equations: EquationTable) -> Iterator[Diagnostic]:
    """Report `step` if it fails in every reading, and one edit makes it a calculation that holds."""
    if step.comparator != "=" or step.is_condition or step.chain.has_other_algebra:
        return
    if step.position == 0 and (previous := equations.find_previous_value(step.chain)):
        step = step.continue_from(previous)
    if r"\(" in step.chain.clause.tree.text:  # a redefined bracket, which the parser drops
        return
    link = step.link
    hypotheses = (
        equations.find_solved_equations(step) if step.is_solution_like else equations.find_hypotheses(step)
    )
    if step.is_solution_like and not hypotheses:
        return
    if not is_readable(link) or not MIN_CALCULATION_SIZE <= count_nodes(link) <= MAX_LINK_SIZE:
        return
    has_variable = any(isinstance(node, Variable) for node in walk(link))
    if has_variable and measure_calculation(*link.args) >= MIN_CALCULATION_SIZE - MAX_EDIT_SIZE:
        with suppress(BudgetError):
            yield from _EditSearch(step, hypotheses, equations).find_diagnostics()


class _EditSearch:
    def __init__(self, step: Step, hypotheses: Sequence[Step], equations: EquationTable) -> None:
        self.step, self.link, self.equations = step, step.link, equations
        self.budget = Budget(ANALYTIC_NODE_BUDGET if _has_explicit_integral(step.link) else NODE_BUDGET)
        self.hypothesis_lines: dict[Expr | None, int] = {each.link: each.line for each in hypotheses}

    def find_diagnostics(self) -> Iterator[Diagnostic]:
        models, repairable_models = [], []
        for model in self._generate_models():
            models.append(model)
            if _can_repair(self.link, model):
                if self._holds(self.link, model):
                    return
                repairable_models.append(model)
        for model in repairable_models:
            if mutation := self._find_mutation(model):
                self.budget = Budget(ANALYTIC_NODE_BUDGET)
                if not any(self._holds(link, each) for link in self.step.list_readings() for each in models):
                    yield self._make_diagnostic(model, mutation)
                return

    def _generate_models(self) -> Iterator[Model]:
        link = self.link
        if self.step.is_solution_like:
            yield from (
                make_model(link, {}, each)._replace(is_solution=True) for each in self.hypothesis_lines
            )
            return
        yield from _vary_model(make_model(link, {}), link)
        for definitions in islice(self.equations.generate_definition_sets(self.step), MAX_DEFINITION_DEPTH):
            yield from _vary_model(make_model(link, definitions), link)
        for hypothesis in self.hypothesis_lines:
            yield make_model(link, {}, hypothesis)

    def _holds(self, link: Expr, model: Model) -> bool:
        sample = next(model.generate_samples(link, self.budget), None)
        return sample is not None and model.is_satisfied(link, sample)

    def _find_mutation(self, model: Model) -> Mutation | None:
        """Return the first mutation that holds on the samples of `model`, if it is evidence."""
        link = self.link
        samples = list(islice(model.generate_samples(link, self.budget), SAMPLE_COUNT))
        if not samples and model.hypothesis is None:  # the typo may leave the right side without a value
            left_only = link.with_args(link.args[0], link.args[0])
            samples = list(islice(model.generate_samples(left_only, self.budget), SAMPLE_COUNT))
        if len(samples) < SAMPLE_COUNT or sum(model.is_satisfied(link, each) for each in samples) > 1:
            return None
        context = [each.right for each in model.interpretation.definitions.values()]
        context += [] if model.hypothesis is None else model.hypothesis.args
        for mutation in generate_mutations(link, self._get_editable_sides(model), context):
            if not is_plausible(mutation, link, model, self.equations.name_counts):
                continue
            edited = mutation.apply_to(link)
            is_identity = all(model.is_satisfied(edited, each) for each in samples)
            if is_identity and not is_degenerate(mutation, link, edited, samples):
                is_typo = is_evidence(mutation, self.step, edited, model, samples)
                return mutation if is_typo and not self._is_substitution(mutation, model) else None
        return None

    def _get_editable_sides(self, model: Model) -> Sequence[int]:
        """Return the right side, and also the left one unless an earlier step accounts for it."""
        step = self.step
        if step.previous or model.is_solution:
            return (1,)
        if step.position == 0:
            return (1, 0)
        return (
            (1,) if model.has_context or self._is_confirmed(step.chain.steps[step.position - 1]) else (1, 0)
        )

    def _is_confirmed(self, step: Step) -> bool:
        definition_sets = islice(self.equations.generate_definition_sets(step), MAX_DEFINITION_DEPTH)
        return any(self._holds(step.link, make_model(step.link, each)) for each in ({}, *definition_sets))

    def _is_substitution(self, mutation: Mutation, model: Model) -> bool:
        """Return whether a definition that `model` lacks relates the two symbols of `mutation`."""
        if mutation.kind is not MutationKind.SYMBOL or model.interpretation.definitions:
            return False
        names = mutation.old.free_variables | mutation.new.free_variables
        signatures = [each for each in get_signatures(self.link) if each.name in names]
        definitions = filter(
            None, [self.equations.find_definition(each, self.step.chain) for each in signatures]
        )
        return any(names <= each.left.free_variables | each.right.free_variables for each in definitions)

    def _make_diagnostic(self, model: Model, mutation: Mutation) -> Diagnostic:
        """Locate the diagnostic at the comparator before the edited side, unless that side is the first."""
        step = self.step
        lines = {each.line for each in model.interpretation.definitions.values()}
        lines |= {(step.previous and step.previous.line) or 0, self.hypothesis_lines.get(model.hypothesis, 0)}
        numbers = [str(line) for line in sorted(lines) if line]
        given = f", given line{'s' * (len(numbers) > 1)} {', '.join(numbers)}" if numbers else ""
        message = f"the two sides differ at random values{given}; they are equal if you {mutation.summary}"
        is_left_edited = mutation.paths[0][0] == 0 and step.position > 0
        if is_left_edited:
            message = message.replace("the two sides", "this side and the next", 1)
        location = step.chain.steps[step.position - is_left_edited].location
        return make_diagnostic("near-identity", message, location, mutation.summary, mutation.splices)


def _vary_model(model: Model, link: Expr) -> Iterator[Model]:
    """Yield `model`, and its variants for each notation of `link` that it may misread."""
    interpretation = model.interpretation
    formulas = [link, *[each.right for each in interpretation.definitions.values()]]
    operators = {node.operator for formula in formulas for node in walk(formula)}
    yield model
    if Operator.LOG in operators and not operators.isdisjoint(_BASE_DEPENDENT_OPERATORS):
        yield model._replace(interpretation=replace(interpretation, log_base=2.0))
    if not operators.isdisjoint(_ANALYTIC_OPERATORS) and _is_concrete(link, model):
        yield Model(replace(interpretation, is_analytic=True), APPROXIMATE_TOLERANCE)
    if random_names := _find_random_names(link):
        yield model._replace(interpretation=replace(interpretation, random_names=random_names))
    domains = {node.args[2] for node in walk(link) if node.operator in _DOMAIN_OPERATORS}
    if len(domains) > 1 and (DEFAULT_DOMAIN in domains or Operator.INTEGRAL_OVER in operators):
        yield model._replace(interpretation=replace(interpretation, has_one_domain=True))
    if not operators.isdisjoint((Operator.SUM, Operator.SUM_OVER)) and _has_vector_and_entries(link):
        yield model._replace(interpretation=replace(interpretation, has_single_entries=True))


def _find_random_names(link: Expr) -> frozenset[str]:
    """Return the capitals in the (co)variances of `link`, unless an expectation is conditional."""
    if any(node.operator is Operator.EXPECTATION and node.args[1].args for node in walk(link)):
        return frozenset()
    moments = [node for node in walk(link) if node.operator in (Operator.VARIANCE, Operator.COVARIANCE)]
    return frozenset(name for moment in moments for name in moment.free_variables if name in _RANDOM_LETTERS)


def _has_vector_and_entries(link: Expr) -> bool:
    """Return whether `link` has a name with indices, and the same name without them outside every binder."""
    indexed_names = {each.name for each in get_signatures(link) if each.index_count}
    bare_ids = {id(each) for each in list_free_occurrences(link) if each.name in indexed_names}
    return any(id(node) in bare_ids and not scope for node, scope in walk_with_scope(link))


def _can_repair(link: Expr, model: Model) -> bool:
    """Return whether `model` is faithful to `link`, and one edit could give its sides the same names."""
    interpretation = model.interpretation
    left, right = (Counter(node.operator for node in walk(side)) for side in link.args)
    has_formal_hypothesis = model.hypothesis is not None and has_operator(
        model.hypothesis, *_FORMAL_OPERATORS
    )
    if not interpretation.is_analytic and not has_formal_hypothesis:
        has_formal_mismatch = not (left.keys() ^ right.keys()).isdisjoint(_FORMAL_OPERATORS)
        if has_formal_mismatch or left[Operator.LIMIT] != right[Operator.LIMIT]:
            return False
    if bool(left[Operator.EXPECTATION]) != bool(right[Operator.EXPECTATION]) and has_operator(
        link, *_FORMAL_OPERATORS
    ):
        return False
    if interpretation.has_one_domain and any(left[each] != right[each] for each in _DOMAIN_OPERATORS):
        return False
    if any(
        node.text == IRREGULAR and node.operator is Operator.INTEGRAL and node.args[1] != ANONYMOUS
        for node in walk(link)
    ):
        return False  # an integral against a measure or a process
    if interpretation.has_single_entries and any(node.text == IRREGULAR for node in walk(link)):
        return False
    if model.hypothesis is not None:
        one_sided_names = link.args[0].free_variables ^ link.args[1].free_variables
        return len(one_sided_names - model.hypothesis.free_variables) <= 1
    left_names, right_names = (
        {each.name for each in expand_signatures(side, interpretation.definitions)} for side in link.args
    )
    return len(left_names ^ right_names) <= MAX_ONE_SIDED_NAMES


def _has_explicit_integral(link: Expr) -> bool:
    has_integral = any(node.operator is Operator.INTEGRAL for node in walk(link))
    return has_integral and not any(each.argument_count for each in get_signatures(link))


def _is_concrete(link: Expr, model: Model) -> bool:
    """Return whether `link` calls no unknown function, and has at most two binders on a side."""
    binder_count = max(sum(isinstance(node, Binder) for node in walk(side)) for side in link.args)
    signatures = expand_signatures(link, model.interpretation.definitions)
    return binder_count <= 2 and not any(each.argument_count for each in signatures)
