"""Constructors for typed statements and their models."""

from fractions import Fraction

from mplproof.core.expressions import INFINITY, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator


def make_number(value):
    return value if isinstance(value, Expr) else Number(Fraction(value))


def make_list(*values):
    return make_call(Operator.LIST, *map(make_number, values))


def make_vector(*entries):
    return make_call(Operator.VECTOR, *map(make_number, entries))


def make_matrix(*rows):
    return make_call(Operator.MATRIX, *[make_list(*row) for row in rows])


def make_table(*rows):
    """Each row is a triple of arguments, conditions and a value."""
    return make_call(
        Operator.TABLE,
        *[
            make_list(make_list(*arguments), make_list(*given), make_list(value))
            for arguments, given, value in rows
        ],
    )


def make_sequence(*entries, first_index=0):
    return make_table(*[([index], [], entry) for index, entry in enumerate(entries, first_index)])


def make_entry(name, *indices):
    return make_call(Operator.ENTRY, Variable(name), *indices)


def make_forall_index(proposition, index, low=0):
    return make_call(Operator.FORALL, proposition, index, make_call(Operator.RANGE, low, INFINITY))
