"""Every operator of the statement language, declared once with its signature.

A value is the operator's name in certificates. `core.typecheck` gives the types of operands and results.
"""

from enum import Enum, StrEnum, auto
from typing import Literal, Self


class Category(Enum):
    """The group of operators that a back end implements or rejects together."""

    LEAF = auto()
    ARITHMETIC = auto()
    FUNCTION = auto()
    CALCULUS = auto()
    AGGREGATE = auto()
    LINEAR_ALGEBRA = auto()
    PROBABILITY = auto()
    TABLE = auto()
    LOGIC = auto()
    DOMAIN = auto()
    CONTAINER = auto()


class Operator(StrEnum):
    """An operator with its category and the range of its argument count (`max_arity` None is unbounded).

    The arguments of a binder are its body, its variable, and then operands outside the variable's scope.
    """

    category: Category
    min_arity: int
    max_arity: int | None
    is_binder: bool

    def __new__(
        cls,
        name: str,
        category: Category = Category.LEAF,
        min_arity: int = 0,
        max_arity: int | None = 0,
        is_binder: bool = False,
    ) -> Self:
        member = str.__new__(cls, name)
        member._value_ = name
        member.category, member.is_binder = category, is_binder
        member.min_arity, member.max_arity = min_arity, max_arity
        return member

    def accepts_arity(self, argument_count: int) -> bool:
        return self.min_arity <= argument_count and (
            self.max_arity is None or argument_count <= self.max_arity
        )

    NUMBER = "num"
    VARIABLE = "var"
    PI = "pi"
    E = "e"
    INFINITY = "infinity"  # only as a bound of an integral or an interval, or as a limit's target or value

    ADD = "add", Category.ARITHMETIC, 2, None  # operands of one shape; `a - b` is `add(a, neg(b))`
    NEG = "neg", Category.ARITHMETIC, 1, 1
    MUL = "mul", Category.ARITHMETIC, 2, None  # commutative: at most one factor is not a scalar
    DIV = "div", Category.ARITHMETIC, 2, 2  # by a scalar
    POW = "pow", Category.ARITHMETIC, 2, 2  # of scalars

    LN = "ln", Category.FUNCTION, 1, 1
    LOG = "log", Category.FUNCTION, 1, 1
    LOG2 = "log2", Category.FUNCTION, 1, 1
    EXP = "exp", Category.FUNCTION, 1, 1
    SQRT = "sqrt", Category.FUNCTION, 1, 1
    ABS = "abs", Category.FUNCTION, 1, 1
    FLOOR = "floor", Category.FUNCTION, 1, 1
    CEIL = "ceil", Category.FUNCTION, 1, 1
    ERF = "erf", Category.FUNCTION, 1, 1
    ERFC = "erfc", Category.FUNCTION, 1, 1
    GAMMA = "gamma", Category.FUNCTION, 1, 1
    FACTORIAL = "factorial", Category.FUNCTION, 1, 1
    BINARY_ENTROPY = "H", Category.FUNCTION, 1, 1
    SIN = "sin", Category.FUNCTION, 1, 1
    COS = "cos", Category.FUNCTION, 1, 1
    TAN = "tan", Category.FUNCTION, 1, 1
    ASIN = "asin", Category.FUNCTION, 1, 1
    ACOS = "acos", Category.FUNCTION, 1, 1
    ATAN = "atan", Category.FUNCTION, 1, 1
    SINH = "sinh", Category.FUNCTION, 1, 1
    COSH = "cosh", Category.FUNCTION, 1, 1
    TANH = "tanh", Category.FUNCTION, 1, 1
    ASINH = "asinh", Category.FUNCTION, 1, 1
    ACOSH = "acosh", Category.FUNCTION, 1, 1
    ATANH = "atanh", Category.FUNCTION, 1, 1
    BINOMIAL = "binomial", Category.FUNCTION, 2, 2
    KL = "KL", Category.FUNCTION, 2, 2  # between two Bernoulli distributions
    MIN = "min", Category.FUNCTION, 2, None
    MAX = "max", Category.FUNCTION, 2, None

    POLYGAMMA = "polygamma", Category.CALCULUS, 1, 1  # its order is `Apply.order`
    X_LN_X = "xlnx", Category.CALCULUS, 1, 1  # x ln x, and 0 at 0: only inside `kernel.intervals`
    DIFF = "diff", Category.CALCULUS, 2, 2  # (body, x): the partial derivative in x, which stays free
    INTEGRAL = "integral", Category.CALCULUS, 4, 4, True  # (body, x, low, high): improper, and oriented
    INTEGRAL_OVER = "integral_over", Category.CALCULUS, 3, 3, True  # (body, x, domain)
    SERIES = "series", Category.CALCULUS, 3, 3, True  # (body, k, low): the limit of the partial sums
    LIMIT = "limit", Category.CALCULUS, 4, 4, True  # (body, x, domain, target): x tends to target in domain
    GRADIENT = "gradient", Category.CALCULUS, 3, 3, True  # (scalar body, x, point): has the shape of point
    JACOBIAN = "jacobian", Category.CALCULUS, 3, 3, True  # (vector body, x, point): a row for each output
    HESSIAN = "hessian", Category.CALCULUS, 3, 3, True  # (scalar body, x, point)

    SUM = "sum", Category.AGGREGATE, 4, 4, True  # (body, k, low, high): 0 if high < low
    PRODUCT = "prod", Category.AGGREGATE, 4, 4, True  # (body, k, low, high): 1 if high < low
    SUM_OVER = "sum_over", Category.AGGREGATE, 3, 3, True  # (body, x, finite domain)
    PRODUCT_OVER = "prod_over", Category.AGGREGATE, 3, 3, True
    MAX_OVER = "max_over", Category.AGGREGATE, 3, 3, True  # (body, x, domain): undefined unless attained
    MIN_OVER = "min_over", Category.AGGREGATE, 3, 3, True
    SUPREMUM = "sup", Category.AGGREGATE, 3, 3, True  # (body, x, domain): undefined unless finite
    INFIMUM = "inf", Category.AGGREGATE, 3, 3, True
    ARGMAX = "argmax", Category.AGGREGATE, 3, 3, True  # (body, x, domain): one unspecified maximizer
    ARGMIN = "argmin", Category.AGGREGATE, 3, 3, True
    CARDINALITY = "card", Category.AGGREGATE, 1, 1  # of a finite domain

    MATMUL = "matmul", Category.LINEAR_ALGEBRA, 2, None  # a vector is a column; a 1 by 1 result is a scalar
    TRANSPOSE = "transpose", Category.LINEAR_ALGEBRA, 1, 1
    INVERSE = "inverse", Category.LINEAR_ALGEBRA, 1, 1
    MATRIX_POWER = "matpow", Category.LINEAR_ALGEBRA, 2, 2  # (square matrix, integer)
    MATRIX_SQRT = "matsqrt", Category.LINEAR_ALGEBRA, 1, 1  # the semidefinite root of a semidefinite matrix
    TRACE = "trace", Category.LINEAR_ALGEBRA, 1, 1
    DETERMINANT = "det", Category.LINEAR_ALGEBRA, 1, 1
    MAX_EIGENVALUE = "lambda_max", Category.LINEAR_ALGEBRA, 1, 1  # of a symmetric matrix
    MIN_EIGENVALUE = "lambda_min", Category.LINEAR_ALGEBRA, 1, 1
    INNER = "inner", Category.LINEAR_ALGEBRA, 2, 2  # the sum of the products of corresponding entries
    NORM = "norm", Category.LINEAR_ALGEBRA, 1, 1  # Euclidean for a vector, Frobenius for a matrix
    P_NORM = "pnorm", Category.LINEAR_ALGEBRA, 2, 2  # (vector, p), with p >= 1 or infinity
    SPECTRAL_NORM = "opnorm", Category.LINEAR_ALGEBRA, 1, 1  # the largest singular value
    HADAMARD = "hadamard", Category.LINEAR_ALGEBRA, 2, 2
    DIAGONAL = "diag", Category.LINEAR_ALGEBRA, 1, 1  # the diagonal matrix with this vector's entries
    IDENTITY = "identity", Category.LINEAR_ALGEBRA, 1, 1  # (size)
    ZEROS = "zeros", Category.LINEAR_ALGEBRA, 1, 2  # (size) for a vector, (rows, columns) for a matrix
    ONES = "ones", Category.LINEAR_ALGEBRA, 1, 2
    VECTOR = "vector", Category.LINEAR_ALGEBRA, 1, None  # its scalar entries, or vectors to concatenate
    MATRIX = "matrix", Category.LINEAR_ALGEBRA, 1, None  # a `list` for each row, of scalars or of blocks

    JOINT = "joint", Category.PROBABILITY, 0, None  # random variables, or entries of random sequences
    EXPECTATION = "expect", Category.PROBABILITY, 2, 3  # (body, joint[, indicator]), given both
    VARIANCE = "variance", Category.PROBABILITY, 2, 2  # (body, joint); a matrix if body is a vector
    COVARIANCE = "covariance", Category.PROBABILITY, 3, 3  # (first, second, joint)
    INDICATOR = "indicator", Category.PROBABILITY, 1, None  # 1 where all of its propositions hold, else 0
    ENTROPY = "entropy", Category.PROBABILITY, 2, 2  # of joints: H(first | second)
    INFORMATION = "information", Category.PROBABILITY, 3, 3  # of joints: I(first; second | third)
    TOTAL_VARIATION = "distance", Category.PROBABILITY, 2, 2  # between the distributions of two joints
    MASS = "mass", Category.PROBABILITY, 2, 2  # of joints: P(first | second) at the values that they take
    WEIGHT = "weight", Category.PROBABILITY, 3, 3  # (distribution q, joint, joint): q(first | second)
    RELATIVE_ENTROPY = "relent", Category.PROBABILITY, 2, 2  # a log(a/b), and 0 if a = 0

    ENTRY = "entry", Category.TABLE, 2, None  # (sequence, vector or matrix, *indices); vectors start at 1
    APPLY = "apply", Category.TABLE, 2, None  # (function, *arguments)
    LAMBDA = "lambda", Category.TABLE, 3, 3, True  # (body, x, domain); nested for several parameters

    RELATION = "chain", Category.LOGIC, 2, None
    FORALL = "forall", Category.LOGIC, 3, 3, True  # (proposition, x, domain)
    IMPLIES = "implies", Category.LOGIC, 2, None  # (*conditions, conclusion)
    OR = "or", Category.LOGIC, 2, None
    MEMBER = "member", Category.LOGIC, 2, 2  # (element, domain)
    CASES = "cases", Category.LOGIC, 2, None  # (condition, value, ...[, default]): the first that holds

    REALS = "reals", Category.DOMAIN, 0, 2  # (), (size) for vectors, or (rows, columns) for matrices
    INTEGERS = "integers", Category.DOMAIN
    RANGE = "range", Category.DOMAIN, 2, 2  # the integers from low to high, which may be infinite
    INTERVAL = "interval", Category.DOMAIN, 2, 2  # closed at each finite end
    FINITE_SET = "set", Category.DOMAIN, 1, None  # its elements
    FILTER = "filter", Category.DOMAIN, 3, 3, True  # (proposition, x, domain): the elements that satisfy it

    LIST = "list", Category.CONTAINER, 0, None
    TABLE = "table", Category.CONTAINER, 0, None  # in a model only: see `kernel.instantiation`
    STATEMENT = "statement", Category.CONTAINER, 1, None  # a claim and its hypotheses as one tree


FUNCTIONS: dict[str, int | None] = {
    operator: operator.max_arity for operator in Operator if operator.category is Category.FUNCTION
}
UNARY_FUNCTIONS = tuple(operator for operator, arity in FUNCTIONS.items() if arity == 1)
RANGE_OPERATORS = (Operator.SUM, Operator.PRODUCT)

# `=` and `!=` compare values of any one shape. An order between vectors holds in every entry.
# `succeq` and its kin are the semidefinite order: both sides are symmetric, and their difference is
# (semi)definite. `approx` says that the decimal on one side is the other side, rounded or truncated.
# `O`, `o`, `Omega` and `Theta` compare the absolute values of two `lambda`s as their variable grows.
type Comparator = Literal[
    "<", "<=", ">", ">=", "=", "!=", "prec", "preceq", "succ", "succeq", "approx", "O", "o", "Omega", "Theta"
]
SCALAR_COMPARATORS: tuple[Comparator, ...] = ("<", "<=", ">", ">=", "=", "!=")
SEMIDEFINITE_COMPARATORS: tuple[Comparator, ...] = ("prec", "preceq", "succ", "succeq")
ASYMPTOTIC_COMPARATORS: tuple[Comparator, ...] = ("O", "o", "Omega", "Theta")
# The comparator that states the same with the operands swapped.
MIRRORED_COMPARATORS: dict[str, Comparator] = {
    **{"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!=", "approx": "approx"},
    **{"prec": "succ", "preceq": "succeq", "succ": "prec", "succeq": "preceq"},
}
