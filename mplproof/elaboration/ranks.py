"""Which names are numbers, vectors and matrices, from their use in untyped expressions and their spelling."""

from collections.abc import Mapping, Sequence, Set
from enum import Enum, auto
from functools import reduce

from mplproof.core.expressions import Binder, Expr, Number, Relation, Variable
from mplproof.core.operators import SEMIDEFINITE_COMPARATORS, Category, Operator
from mplproof.core.traversal import walk
from mplproof.core.typecheck import ONE
from mplproof.core.types import FunctionType, MatrixType, RandomType, SequenceType, SetType, Type, VectorType
from mplproof.elaboration.calculus import NABLA
from mplproof.elaboration.distributions import NORMAL_DENSITY
from mplproof.syntax.names import is_letter
from mplproof.syntax.notation import make_word_set


class Rank(Enum):
    SCALAR = auto()
    VECTOR = auto()
    ROW = auto()
    MATRIX = auto()
    ARRAY = auto()  # only as an expectation: a vector or a matrix, as the spelling suggests


SCALAR, VECTOR, ROW, MATRIX, ARRAY = Rank
_ARRAYS = (VECTOR, ROW, MATRIX)
_TRANSPOSED = {VECTOR: ROW, ROW: VECTOR}
_PRODUCT_RANKS = {(ROW, VECTOR): SCALAR, (VECTOR, ROW): MATRIX, (MATRIX, VECTOR): VECTOR, (ROW, MATRIX): ROW}
TRANSPOSE_LETTER = Variable("T")

# How plausible it is that a factor is an array.
_NEVER, _UNLIKELY, _POSSIBLE, _LIKELY, _CERTAIN = range(5)
SCALAR_LETTERS = make_word_set("eta gamma lambda sigma rho tau kappa i j k m n t K L N T")
_NEUTRAL_LETTERS = make_word_set("alpha beta delta epsilon mu nu omega pi c d p C D R")

_SHAPE_PRESERVING = frozenset(
    {Operator.NEG, Operator.DIV, Operator.SQRT, Operator.DIFF, Operator.EXPECTATION, Operator.LIMIT}
    | {Operator.SUM, Operator.SUM_OVER, Operator.SERIES, Operator.INTEGRAL, Operator.INTEGRAL_OVER}
)
_MATRIX_VALUED = frozenset(
    {Operator.IDENTITY, Operator.MATRIX, Operator.INVERSE, Operator.MATRIX_POWER, Operator.MATRIX_SQRT}
    | {Operator.DIAGONAL, Operator.JACOBIAN}
)
_OPERAND_RANKS = {
    **dict.fromkeys((Operator.TRANSPOSE, Operator.NORM, Operator.P_NORM, Operator.INNER), ARRAY),
    **dict.fromkeys((Operator.HADAMARD, Operator.DIAGONAL), ARRAY),
    **dict.fromkeys((Operator.TRACE, Operator.DETERMINANT, Operator.INVERSE, Operator.SPECTRAL_NORM), MATRIX),
    **dict.fromkeys((Operator.MAX_EIGENVALUE, Operator.MIN_EIGENVALUE), MATRIX),
    **dict.fromkeys((Operator.MATRIX_POWER, Operator.MATRIX_SQRT), MATRIX),
}
_MAX_ROUNDS = 6


def get_value_type(declared: Type) -> Type:
    """Return the type of the values of a variable of type `declared`: its entries, results or members."""
    while isinstance(declared, (SequenceType, RandomType, SetType, FunctionType)):
        declared = declared.result if isinstance(declared, FunctionType) else declared.element
    return declared


def get_type_rank(declared: Type) -> Rank:
    value_type = get_value_type(declared)
    if isinstance(value_type, MatrixType):
        return ROW if value_type.rows == ONE else VECTOR if value_type.columns == ONE else MATRIX
    return VECTOR if isinstance(value_type, VectorType) else SCALAR


def get_parameter_ranks(declared: Mapping[str, Type]) -> dict[str, Rank]:
    """Return the rank of each parameter `f/k` of the functions in `declared`."""
    return {
        f"{name}/{position}": get_type_rank(parameter)
        for name, each in declared.items()
        if isinstance(each, FunctionType)
        for position, parameter in enumerate(each.parameters or ())
    }


def is_bold(name: str) -> bool:
    return is_letter(name) and not {"bf", "vec"}.isdisjoint(name.split("_")[1:3])


def get_spelled_rank(name: str) -> Rank:
    """Return the rank of the array `name`: a capital is a matrix."""
    return MATRIX if name[0].isupper() else VECTOR


def _multiply_ranks(left: Rank, right: Rank) -> Rank:
    if SCALAR in (left, right):
        return right if left is SCALAR else left
    return _PRODUCT_RANKS.get((left, right), SCALAR if left is right is VECTOR else MATRIX)


class RankInference:
    """`ranks` maps a name to the rank of its values. Parameter k of the function f has the name `f/k`."""

    def __init__(self, ranks: Mapping[str, Rank], families: Set[str], hints: Mapping[str, Rank]) -> None:
        self.ranks = dict(ranks)
        self.families = families  # the sequences, besides names that end in `_`
        self.hints = hints  # ranks that a name has elsewhere

    def infer(self, formulas: Sequence[Expr]) -> None:
        """Extend `ranks` by what `formulas` show."""
        nodes = [node for formula in formulas for node in walk(formula) if node.args]
        for node in nodes:
            self._constrain_scalars(node)
        self.propagate(nodes)

    def propagate(self, nodes: Sequence[Expr]) -> None:
        for _ in range(_MAX_ROUNDS):
            known_count = len(self.ranks)
            for node in reversed(nodes):
                self._constrain(node)
            if len(self.ranks) == known_count:
                return

    def _get_symbol(self, node: Expr) -> str | None:
        """Return the name whose rank `node` has: that of a variable, of a sequence or of a function."""
        if isinstance(node, Variable):
            return node.name
        head = node.args[0] if node.operator in (Operator.ENTRY, Operator.APPLY) else None
        if not isinstance(head, Variable) or head.name[0] == "?":
            return None
        is_family = node.operator is Operator.APPLY or head.name.endswith("_") or head.name in self.families
        return head.name if is_family else None

    def get_rank(self, node: Expr) -> Rank | None:
        """Return the rank of `node`, or None if it is not yet known."""
        if name := self._get_symbol(node):
            return self.ranks.get(name)
        operator = node.operator
        if isinstance(node, Number):
            return SCALAR if node.value else None
        if operator in _SHAPE_PRESERVING:
            variable_rank = self.get_rank(node.args[1]) if operator is Operator.DIFF else None
            return variable_rank if variable_rank in _ARRAYS else self.get_rank(node.args[0])
        if operator in (Operator.ADD, Operator.HADAMARD, Operator.CASES):
            ranks = [self.get_rank(arg) for arg in _get_summands(node)]
            return next((rank for rank in ranks if rank in _ARRAYS), SCALAR if SCALAR in ranks else None)
        if operator in (Operator.MUL, Operator.MATMUL):
            ranks = [self.get_rank(arg) for arg in node.args]
            product = reduce(_multiply_ranks, filter(None, ranks), SCALAR)
            return None if product is SCALAR and None in ranks else product
        if operator in (Operator.POW, Operator.TRANSPOSE):
            rank = self.get_rank(node.args[0])
            is_transposed = operator is Operator.TRANSPOSE or node.args[1] == TRANSPOSE_LETTER
            return rank and _TRANSPOSED.get(rank, rank) if is_transposed else rank
        if operator in (Operator.GRADIENT, Operator.ARGMAX, Operator.ARGMIN):
            is_jacobian = operator is Operator.GRADIENT and self.get_rank(node.args[0]) is VECTOR
            return (
                MATRIX if is_jacobian else self.get_rank(node.args[2 if operator is Operator.GRADIENT else 1])
            )
        if operator in (Operator.HESSIAN, Operator.VARIANCE, Operator.COVARIANCE):
            rank = self.get_rank(node.args[2 if operator is Operator.HESSIAN else 0])
            return MATRIX if rank in _ARRAYS else rank
        if operator in (Operator.VECTOR, Operator.ZEROS, Operator.ONES):
            return VECTOR if operator is Operator.VECTOR or len(node.args) == 1 else MATRIX
        return MATRIX if operator in _MATRIX_VALUED else SCALAR

    def expect(self, node: Expr, rank: Rank) -> None:
        """Give the unknown names in `node` ranks under which it has `rank`."""
        operator = node.operator
        if name := self._get_symbol(node):
            if name not in self.ranks and name[0] != "?":
                hint = self.hints.get(name)
                self.ranks[name] = (
                    rank if rank is not ARRAY else hint if hint in _ARRAYS else get_spelled_rank(name)
                )
        elif operator in _SHAPE_PRESERVING:
            if operator is not Operator.SQRT or rank in (SCALAR, MATRIX):
                self.expect(node.args[0], rank)
        elif operator in (Operator.ADD, Operator.HADAMARD, Operator.CASES):
            for summand in sorted(_get_summands(node), key=lambda each: self._score(each)[1] is not VECTOR):
                known = self.get_rank(node)
                self.expect(summand, known if rank is ARRAY and known in _ARRAYS else rank)
        elif operator is Operator.TRANSPOSE:
            self.expect(node.args[0], _TRANSPOSED.get(rank, rank))
        elif operator is Operator.POW and rank is not VECTOR and rank is not ROW:
            if rank is SCALAR or self._score(node)[0]:
                self.expect(node.args[0], SCALAR if rank is SCALAR else MATRIX)
        elif operator in (Operator.MUL, Operator.MATMUL) and rank is not SCALAR:
            self._expect_product(node.args, rank)
        elif operator in (Operator.GRADIENT, Operator.ARGMAX, Operator.ARGMIN):
            if operator is not Operator.GRADIENT or rank is not MATRIX:
                self.expect(node.args[2 if operator is Operator.GRADIENT else 1], rank)
        elif operator in (Operator.VARIANCE, Operator.COVARIANCE) and rank is not SCALAR:
            for value in node.args[:-1]:
                self.expect(value, VECTOR)

    def _score(self, node: Expr) -> tuple[int, Rank]:
        """Return how plausible it is that `node`, of unknown rank, is an array, and its rank if it is."""
        if (rank := self.get_rank(node)) is not None:
            return (_NEVER if rank is SCALAR else _CERTAIN), rank
        if name := self._get_symbol(node):
            stem, hint = name.partition("_")[0], self.hints.get(name)
            if hint in _ARRAYS or is_bold(name):
                return _CERTAIN, hint if hint in _ARRAYS else get_spelled_rank(name)
            is_scalar_letter = stem in SCALAR_LETTERS or hint is SCALAR
            return (
                _UNLIKELY if is_scalar_letter else _POSSIBLE if stem in _NEUTRAL_LETTERS else _LIKELY
            ), get_spelled_rank(name)
        if node.operator is Operator.POW:
            score, rank = self._score(node.args[0])
            return (score if rank is MATRIX else _NEVER), MATRIX
        if not node.args:
            return _NEVER, SCALAR
        operands = node.args if node.operator in (Operator.ADD, Operator.MUL) else node.args[:1]
        scores = [self._score(operand) for operand in reversed(operands)]
        if node.operator is Operator.MUL and scores[0][0] >= _POSSIBLE and scores[0][1] is VECTOR:
            return max(score for score, _ in scores), VECTOR
        return max(scores, key=lambda score: (min(score[0], _LIKELY), score[1] is VECTOR, score[0]))

    def _expect_product(self, factors: Sequence[Expr], rank: Rank) -> None:
        ranks = [self.get_rank(factor) for factor in factors]
        known = reduce(_multiply_ranks, filter(None, ranks), SCALAR)
        scores = {index: self._score(factors[index]) for index, each in enumerate(ranks) if each is None}
        candidates = [index for index, (score, _) in scores.items() if score]
        if known is MATRIX and rank is VECTOR:
            candidates = [index for index in candidates if MATRIX not in ranks[index:]]
        elif known is ROW and rank is MATRIX:
            candidates, rank = [index for index in candidates if ROW not in ranks[:index]], VECTOR
        elif known is not SCALAR:
            return
        if (
            rank is ARRAY
            and candidates
            and scores[candidates[-1]][0] >= _POSSIBLE
            and scores[candidates[-1]][1] is VECTOR
            and any(scores[index] == (_LIKELY, MATRIX) for index in candidates)
        ):
            self.expect(factors[candidates[-1]], VECTOR)
        elif candidates:
            best = max(candidates, key=lambda index: (scores[index][0], scores[index][1] is rank, index))
            is_left_matrix = rank is VECTOR and best < candidates[-1] and scores[best][1] is MATRIX
            self.expect(factors[best], scores[best][1] if rank is ARRAY or is_left_matrix else rank)

    def _constrain_scalars(self, node: Expr) -> None:
        """Record the names that stand where only a number can."""
        operator = node.operator
        scalars: Sequence[Expr] = ()
        if operator is Operator.DIV or (operator is Operator.POW and node.args[1] != TRANSPOSE_LETTER):
            scalars = node.args[1:]
        elif operator.category is Category.FUNCTION and operator not in (Operator.SQRT, Operator.ABS):
            scalars = node.args
        elif operator in (Operator.SUM, Operator.PRODUCT, Operator.SERIES, Operator.INTEGRAL, Operator.ENTRY):
            scalars = node.args[1:]
        elif isinstance(node, Relation) and all(comparator[0] in "<>" for comparator in node.comparators):
            scalars = node.args if any(isinstance(side, Number) for side in node.args) else ()
        elif isinstance(node, Binder) and operator not in (
            Operator.GRADIENT,
            Operator.JACOBIAN,
            Operator.HESSIAN,
        ):
            self._constrain_binding(node.variable, node.operands[0])
        for scalar in scalars:
            self.expect(scalar, SCALAR)

    def _constrain_binding(self, variable: Expr, domain: Expr) -> None:
        if domain.operator in (Operator.REALS, Operator.INTEGERS, Operator.RANGE, Operator.INTERVAL):
            self.expect(
                variable,
                (SCALAR, VECTOR, MATRIX)[len(domain.args) if domain.operator is Operator.REALS else 0],
            )
        elif domain.operator is Operator.FILTER:
            self._constrain_binding(variable, domain.args[2])
        else:
            self._equate((variable, domain))

    def _equate(self, nodes: Sequence[Expr]) -> None:
        ranks = [self.get_rank(node) for node in nodes]
        rank = next((each for each in ranks if each in _ARRAYS), SCALAR if SCALAR in ranks else None)
        if rank is not None and ranks.count(rank) < len(ranks):
            for node in nodes:
                self.expect(node, rank)

    def _constrain(self, node: Expr) -> None:
        operator = node.operator
        if isinstance(node, Relation):
            if any(comparator in SEMIDEFINITE_COMPARATORS for comparator in node.comparators):
                for side in node.args:
                    self.expect(side, MATRIX)
            self._equate(node.args)
        elif operator in (Operator.ADD, Operator.CASES):
            self._equate(_get_summands(node))
        elif operator in (Operator.MUL, Operator.MATMUL):
            self._constrain_product(node.args)
        elif operator in _OPERAND_RANKS:
            operands = node.args if operator in (Operator.INNER, Operator.HADAMARD) else node.args[:1]
            for operand in operands:
                self._equate(operands)
                self.expect(operand, _OPERAND_RANKS[operator])
        elif operator is Operator.ENTRY and not self._get_symbol(node):
            self.expect(node.args[0], VECTOR if len(node.args) == 2 else MATRIX)
        elif operator is Operator.APPLY:
            self._constrain_call(node)
        elif operator is Operator.MEMBER:
            self._constrain_binding(*node.args)
        elif isinstance(node, Binder):
            self._constrain_binder(node)

    def _constrain_binder(self, binder: Binder) -> None:
        if binder.operator not in (Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN):
            if isinstance(binder.operands[0], Variable) and len(binder.operands) == 1:
                self._constrain_binding(binder.variable, binder.operands[0])
            return
        point = binder.operands[0]
        if binder.text == NABLA or binder.operator is Operator.JACOBIAN:
            self.expect(point, ARRAY if binder.operator is Operator.GRADIENT else VECTOR)
        if binder.body.operator is Operator.APPLY and binder.body.args[-1] == binder.variable:
            self._constrain_call(binder.body.with_args(*binder.body.args[:-1], point))
        else:
            self._equate((binder.variable, point))

    def _constrain_call(self, call: Expr) -> None:
        head, *arguments = call.args
        if head == NORMAL_DENSITY:
            self._equate(arguments[:2])
            if self.get_rank(arguments[0]) is VECTOR or self.get_rank(arguments[2]) is MATRIX:
                for argument, rank in zip(arguments, (VECTOR, VECTOR, MATRIX), strict=True):
                    self.expect(argument, rank)
        elif isinstance(head, Variable) and head.name[0] != "?":
            for position, argument in enumerate(arguments):
                parameter = f"{head.name}/{position}"
                if parameter in self.ranks:
                    self.expect(argument, self.ranks[parameter])
                elif (argument_rank := self.get_rank(argument)) and argument_rank is not SCALAR:
                    self.ranks[parameter] = argument_rank

    def _constrain_product(self, factors: Sequence[Expr]) -> None:
        """A factor next to an array is one too, if its spelling allows and the shapes then agree."""
        ranks = [self.get_rank(factor) for factor in factors]
        if None not in ranks or not any(rank in _ARRAYS for rank in ranks):
            return
        running = SCALAR  # the rank of the factors so far
        for index, factor in enumerate(factors):
            rank = ranks[index]
            if rank is None:
                score, spelled = self._score(factor)
                following = next((each for each in ranks[index + 1 :] if each in _ARRAYS), None)
                is_adjacent = index + 1 < len(ranks) and ranks[index + 1] is following
                if running in (ROW, MATRIX) and (
                    score >= _POSSIBLE or (score and running is ROW and factor is factors[-1])
                ):
                    closes = following is not VECTOR and following is not MATRIX and spelled is VECTOR
                    if closes or spelled is MATRIX:
                        self.expect(factor, VECTOR if closes else MATRIX)
                elif running is SCALAR and is_adjacent and following in (VECTOR, MATRIX):
                    if spelled is MATRIX and score >= _LIKELY:
                        self.expect(factor, MATRIX)
                elif (
                    running is SCALAR
                    and following is ROW
                    and index + 2 == len(factors)
                    and score >= _POSSIBLE
                ):
                    self.expect(factor, VECTOR)
                rank = self.get_rank(factor)
            running = _multiply_ranks(running, rank or SCALAR)


def _get_summands(node: Expr) -> Sequence[Expr]:
    """Return the arguments of `node` that have its own shape: all but the conditions of `cases`."""
    if node.operator is not Operator.CASES:
        return node.args
    return (*node.args[1::2], *node.args[len(node.args) // 2 * 2 :])
