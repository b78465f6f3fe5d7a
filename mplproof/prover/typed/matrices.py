"""Tactics for inverses, determinants, eigenvalues and the semidefinite order."""

from collections.abc import Iterator

from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr, Number, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.types import MatrixType
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.normalizer import get_normalizer
from mplproof.kernel.typed.polynomials import Polynomial, make_comparison_key, make_matrix_product, subtract
from mplproof.kernel.typed.positivity import is_semidefinite, is_symmetric
from mplproof.kernel.typed.propositions import orient_link
from mplproof.kernel.typed.rules.algebra import get_claim_sides
from mplproof.kernel.typed.rules.theorems import instantiate_theorem
from mplproof.prover.typed.arithmetic import get_difference
from mplproof.prover.typed.atoms import find_subterms
from mplproof.prover.typed.search import Continuation, Level, TypedSearch, commit_to_proof, tactic

_EIGENVALUES = (Operator.MAX_EIGENVALUE, Operator.MIN_EIGENVALUE)


@tactic(12)
def identify_inverse(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Prove that a side is the inverse of a matrix, which is then invertible, by multiplying them."""
    left, _, right = get_claim_sides(goal, "=")
    for inverse, candidate in ((left, right), (right, left)):
        if (
            inverse.operator is Operator.INVERSE
            and inverse != candidate
            and identify_inverse not in search.path
        ):
            with search.push_choices(identify_inverse):
                if proof := search.apply_theorem(goal, "right_inverse", inverse.args[0], candidate):
                    return proof
    return None


@tactic(43)
def clear_inverses(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Multiply an equation between arrays by the sums whose inverses begin and end its words."""
    difference, _ = get_difference(goal, "=")
    words = [term.word for term in get_normalizer(goal.context).normalize(difference).terms if term.word]
    factors = []
    for end, size in zip((0, -1), goal.context.infer_shape(difference), strict=True):
        sums = [
            word[end].args[0]
            for word in words
            if word[end].operator is Operator.INVERSE and word[end].args[0].operator is Operator.ADD
        ]
        factors.append(sums[0] if sums else make_call(Operator.IDENTITY, size))
    if all(each.operator is Operator.IDENTITY for each in factors) or clear_inverses in search.path:
        return None
    with search.push_choices(clear_inverses):
        return search.apply_theorem(goal, "cancel_inverses", factors[0], difference, factors[1])


@tactic(87, Level.STRUCTURAL)
def prove_zero_norm(search: TypedSearch, goal: TypedGoal) -> Step | None:
    difference, _ = get_difference(goal, "=")
    has_norm = find_subterms(goal.given, Operator.NORM, Operator.INNER) and not goal.context.is_scalar(
        difference
    )
    return search.apply_theorem(goal, "zero_norm", difference) if has_norm else None


@tactic(46)
def compare_quadratic_forms(search: TypedSearch, goal: TypedGoal) -> Step | None:
    difference, _ = get_difference(goal, "prec", "preceq")
    simplified = get_normalizer(goal.context).simplify(difference)
    if is_semidefinite(goal.context, simplified) and (proof := search.apply_decomposition(goal, simplified)):
        return proof
    return search.apply(goal, "quadratic_form")


def _substitute_equation(
    search: TypedSearch, goal: TypedGoal, equation: Expr, prove: Continuation
) -> Step | None:
    """Prove `equation` with `prove`, and then the goal in which its right side has replaced its left."""
    with search.push_choices(("equation", make_comparison_key(equation))):
        return (
            search.apply(
                goal,
                "substitute",
                equation,
                False,
                then=lambda each: search.apply(each, "weaken", (equation,)),
            )
            if search.ensure_proof(goal.with_claim(equation), prove)
            else None
        )


def _iterate_updates(goal: TypedGoal, matrix: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
    """Yield A, U and V such that `matrix` is A + U V, with U a column if possible."""
    normalizer, shape = get_normalizer(goal.context), goal.context.infer_shape(matrix)
    value = normalizer.normalize(matrix)
    for term, coefficient in value.list_terms() if len(value.terms) > 1 else ():
        rest = normalizer.format(value - Polynomial([(term, coefficient)]), shape)
        splits = sorted(
            range(1, len(term.word)),
            key=lambda index: goal.context.infer_shape(term.word[index])[0] != Number(1),
        )
        for index in splits[:1]:
            left = Polynomial.from_term(term.monomial, term.word[:index], coefficient).to_expression()
            yield rest, left, make_matrix_product(term.word[index:])


@tactic(41, Level.STRUCTURAL)
def expand_update(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Rewrite the determinant of A + U V, or the inverse of A + u v^T, in terms of an invertible A."""
    for node in find_subterms([goal.claim], Operator.DETERMINANT, Operator.INVERSE):
        if ("update", node.operator) in search.path and node.operator is Operator.DETERMINANT:
            continue
        for base, left, right in _iterate_updates(goal, node.args[0]):
            if not search.can_prove(
                goal, make_relation(make_call(Operator.DETERMINANT, base), "!=", 0), Level.DIRECT
            ):
                continue
            with search.push_choices(("update", node.operator)):
                if node.operator is Operator.DETERMINANT:
                    return commit_to_proof(_expand_determinant(search, goal, node, base, left, right))
                if goal.context.infer_shape(left)[1] == Number(1):
                    inverse = make_call(Operator.INVERSE, base)
                    correction = make_matrix_product([inverse, left, right, inverse]) / (
                        1 + make_matrix_product([right, inverse, left])
                    )
                    return commit_to_proof(
                        _substitute_equation(
                            search, goal, make_relation(node, "=", inverse - correction), search.prove
                        )
                    )
    return None


def _expand_determinant(
    search: TypedSearch, goal: TypedGoal, determinant: Expr, *update: Expr
) -> Step | None:
    (conclusion,) = instantiate_theorem(goal.context, "determinant_update", *update).conclusions

    def prove(subgoal: TypedGoal) -> Step | None:
        difference = subtract(*reversed(conclusion.args))
        return search.apply(
            subgoal,
            "determinant_update",
            *update,
            then=lambda each: search.apply_decomposition(each, difference),
        )

    value = get_normalizer(goal.context).simplify(conclusion.args[1])
    return _substitute_equation(search, goal, make_relation(determinant, "=", value), prove)


def _list_matrix_atoms(goal: TypedGoal) -> list[Expr]:
    """Return the square matrices in the claim that are variables, entries or values of functions."""
    context = goal.context
    atoms = find_subterms([goal.claim], Operator.VARIABLE, Operator.ENTRY, Operator.APPLY, Operator.HESSIAN)
    return [
        atom
        for atom in atoms
        if isinstance(context.infer_type(atom), MatrixType) and len(set(context.infer_shape(atom))) == 1
    ]


@tactic(55, Level.STRUCTURAL)
def introduce_square_roots(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Write a semidefinite matrix as a square, so that its quadratic forms and traces are squared norms."""
    context = goal.context
    matrices = [atom for atom in _list_matrix_atoms(goal) if is_semidefinite(context, atom)]
    matrices.sort(key=lambda atom: not is_semidefinite(context, atom, is_transitive=False))
    for link in filter(None, map(orient_link, goal.given)):
        if link[1] in ("prec", "preceq") and link[2] in _list_matrix_atoms(goal) and link[2] not in matrices:
            matrices.append(subtract(link[2], link[0]))
    for matrix in matrices:
        if matrix not in search.path:
            root = goal.with_variable("S", context.infer_type(matrix))[1]
            with search.push_choices(matrix, root):
                return search.apply(
                    goal, "square_root", matrix, then=lambda extended: _substitute_root(search, extended)
                )
    return None


def _substitute_root(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Replace the root and then the matrix, by the equations that the rule `square_root` has just added."""
    root_equation, square_equation, _ = goal.given[-3:]
    if square_equation.args[0].operator is Operator.ADD:
        return search.apply(goal, "weaken", (root_equation,))

    def substitute_square(rewritten: TypedGoal) -> Step | None:
        def drop_equations(result: TypedGoal) -> Step | None:
            equations = [
                each
                for each in result.given
                if each == square_equation or each.args[0].operator is Operator.MATRIX_SQRT
            ]
            return search.apply(result, "weaken", tuple(equations))

        return search.apply(rewritten, "substitute", square_equation, False, then=drop_equations)

    return search.apply(goal, "substitute", root_equation, False, then=substitute_square)


@tactic(53, Level.STRUCTURAL)
def bound_by_eigenvalues(search: TypedSearch, goal: TypedGoal) -> Step | None:
    for eigenvalue in find_subterms([goal.claim], *_EIGENVALUES):
        if ("eigenvalues", matrix := eigenvalue.args[0]) not in search.path:
            with search.push_choices(("eigenvalues", matrix)):
                return commit_to_proof(search.apply(goal, "eigenvalue_bounds", matrix))
    return None


@tactic(47, Level.FULL)
def diagonalize(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Write the determinant and the traces of the one symmetric matrix of the claim by its eigenvalues."""
    invariants = find_subterms([goal.claim], Operator.DETERMINANT, Operator.TRACE, *_EIGENVALUES)
    matrices = _list_matrix_atoms(goal)
    if (
        invariants
        and len(matrices) == 1
        and diagonalize not in search.path
        and is_symmetric(goal.context, matrices[0])
    ):
        with search.push_choices(diagonalize, matrices[0]):
            return search.apply(goal, "diagonalize", matrices[0])
    return None
