"""The translation of `sum_of_squares`, for polynomial hypotheses and a claim with polynomial divisors."""

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.cell_rules import RelationDerivation
from mplproof.certificates.rocq.context import Context, Witness, format_application
from mplproof.certificates.rocq.evaluation import Evaluator, Value
from mplproof.certificates.rocq.formulas import (
    Formula,
    Operation,
    expand_formula,
    get_ordered_sides,
    get_relation_name,
    name_real,
)
from mplproof.certificates.rocq.links import get_slack_witness
from mplproof.certificates.rocq.side_conditions import SideConditions
from mplproof.certificates.rocq.signs import get_witness
from mplproof.certificates.rocq.terms import Equation, Term
from mplproof.certificates.rocq.witnesses import (
    ZERO_WITNESS,
    add_witnesses,
    divide_witnesses,
    get_sign_prefix,
    multiply_witnesses,
    square_term,
    weaken_proof,
)
from mplproof.core.expressions import Expr, make_relation
from mplproof.kernel.algebra.cells import make_cell
from mplproof.kernel.algebra.trivial_signs import Fibre

# Replaces each hypothesis that a product or a power is nonzero by those on its factors, as `field` needs.
SPLIT_DIVISORS = (
    "repeat match goal with | H : _ * _ <> 0 |- _ => apply Rmult_neq_0_reg in H; destruct H"
    " | H : ?a ^ S ?n <> 0 |- _ => change (a * a ^ n <> 0) in H end."
)


class _QuotientEvaluator(Evaluator):
    """Evaluates on the whole space, and takes the proof that a divisor is nonzero from `conditions`."""

    def __init__(self, conditions: SideConditions) -> None:
        cell = make_cell(tuple(Fibre(name, None, None) for name, _ in conditions.goal.variables))
        super().__init__(Context(conditions.derivation.store, cell), {}, frozenset())
        self.conditions = conditions
        self.nonzero_proofs: dict[str, str] = {}  # by the text of the divisor

    def evaluate(self, formula: Formula) -> Value:
        match expand_formula(formula):
            case Operation("div", (dividend, divisor)) if (
                not isinstance(divisor, Operation) and divisor.free_variables
            ):
                (a, p), (b, q) = self.evaluate_finite(dividend), self.evaluate_finite(divisor)
                if not b.is_polynomial:
                    raise ExportError("a sum of squares for a nested quotient has no translation to Rocq")
                condition = self.conditions.prove_link(make_relation(divisor, "!=", 0))
                equality = f"(intro_eq {q} (val_leaf 0) (Rminus_diag_eq _ _ (eq_sym zero)))"
                nonzero = f"(fun zero : {b} = 0 => exclusive_ne {condition} {equality})"
                self.nonzero_proofs[b.text] = nonzero
                return Equation(a / b, f"(val_div {p} {q} {nonzero})")
        return super().evaluate(formula)

    def prove_equal(self, left: Term, right: Term) -> str:
        """Return a proof of an identity of rational functions whose divisors are in `nonzero_proofs`."""
        if not (left.form - right.form).is_zero:
            raise ExportError("a sum of squares for a hypothesis with a quotient has no translation to Rocq")
        variables = [name_real(name) for name in self.context.cell.names]
        parameters = [(variable, "R") for variable in variables] + [
            (f"divisor{index}", f"{text} <> 0") for index, text in enumerate(self.nonzero_proofs)
        ]
        lemma = self.context.store.add_lemma(
            parameters, f"{left} = {right}", lambda: f"{SPLIT_DIVISORS} field; solve_nonzero."
        )
        return format_application(lemma, *variables, *self.nonzero_proofs.values())


def translate_sum_of_squares(
    derivation: RelationDerivation,
    multipliers: tuple[Expr, ...],
    weights: tuple[Expr, ...],
    products: tuple[tuple[int, ...], ...],
    bases: tuple[Expr, ...],
    equation_indices: tuple[int, ...],
    cofactors: tuple[Expr, ...],
) -> str:
    goal, conditions = derivation.goal, SideConditions(derivation, derivation.goal)
    evaluator, relation = _QuotientEvaluator(conditions), get_relation_name(goal.claim)
    left, right = map(evaluator.evaluate_finite, get_ordered_sides(goal.claim))

    def get_term(expression: Expr) -> Term:
        return evaluator.evaluate_finite(expression).term

    def use_hypothesis(index: int) -> Witness:
        return get_slack_witness(
            evaluator, goal.given[index], derivation.store.get_hypothesis_name(goal.given[index])
        )

    squares = []
    for weight, product, base in zip(weights, products, bases, strict=True):
        if any(get_relation_name(goal.given[index]) == "eq" for index in product):
            raise ExportError("a sum of squares that multiplies by an equation has no translation to Rocq")
        term = get_term(base)
        is_positive = not term.free_variables and not term.form.is_zero
        square = get_witness(evaluator.context, term * term) if is_positive else square_term(term)
        squares.append(
            multiply_witnesses(
                get_witness(evaluator.context, get_term(weight)), square, *map(use_hypothesis, product)
            )
        )
    divisors = []
    for multiplier in multipliers:
        link = make_relation(multiplier, ">", 0)
        divisors.append(get_slack_witness(evaluator, link, conditions.prove_link(link)))
        evaluator.nonzero_proofs[divisors[-1].term.text] = f"(pos_nonzero {divisors[-1].proof})"

    def prove_slack_sign(slack: Term, is_negated: bool) -> str:
        """The kernel's slack of an equation is the negation of that of `get_slack_witness`."""
        summands = list(squares)
        for index, cofactor in zip(equation_indices, cofactors, strict=True):
            equation, factor = use_hypothesis(index), get_term(cofactor if is_negated else -cofactor)
            summands.append(
                Witness(factor * equation.term, f"(nonneg_null {factor} {equation.proof})", False)
            )
        total = add_witnesses(*summands or [ZERO_WITNESS])
        total = divide_witnesses(total, multiply_witnesses(*divisors)) if divisors else total
        proof = total.proof if relation == "lt" else weaken_proof(total)
        return (
            f"({get_sign_prefix(relation == 'lt')}_cast {evaluator.prove_equal(slack, total.term)} {proof})"
        )

    slack = right.term - left.term
    sign = prove_slack_sign(slack, relation == "eq")
    if relation == "eq":
        sign = f"(zero_by_signs {sign} {prove_slack_sign(-slack, False)})"
    return f"(intro_{relation} {left.proof} {right.proof} {sign})"
