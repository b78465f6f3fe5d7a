"""Finds the parts of a formula that differ from another, so that a correction can be shown in colour."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from mplproof.core.expressions import Expr, Relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.syntax.printers.base import Mark

_VARIADIC_OPERATORS = (Operator.ADD, Operator.MUL)


def mark_differences(formula: Expr, other: Expr) -> tuple[Mark, ...]:
    """Mark the smallest parts of `formula` that `other` lacks: none, if it only adds terms or factors."""
    return tuple(_find_differences(formula, other))


def mark_occurrences(formula: Expr, part: Expr) -> tuple[Mark, ...]:
    return tuple((node, None) for node in walk(formula) if node == part)


def _find_differences(formula: Expr, other: Expr) -> Iterator[Mark]:
    if formula == other:
        return
    if formula.operator is Operator.NEG and formula.args[0] == other:
        yield formula, 0
    elif formula in other.args:
        if other.operator not in _VARIADIC_OPERATORS:
            yield formula, None
    elif other in formula.args and formula.operator in _VARIADIC_OPERATORS:
        yield from ((arg, None) for arg in formula.args if arg != other)
    elif formula.operator is other.operator and formula.args:
        if (
            isinstance(formula, Relation)
            and isinstance(other, Relation)
            and len(formula.args) == len(other.args)
        ):
            pairs = enumerate(zip(formula.comparators, other.comparators, strict=True))
            yield from ((formula, index) for index, (old, new) in pairs if old != new)
        yield from _find_argument_differences(formula, other)
    else:
        yield formula, None


def _find_argument_differences(formula: Expr, other: Expr) -> Iterator[Mark]:
    alignments = [(range(len(formula.args)), other.args)]
    if len(formula.args) != len(other.args):
        opcodes = SequenceMatcher(None, formula.args, other.args, autojunk=False).get_opcodes()
        alignments = [
            (range(start, end), other.args[other_start:other_end])
            for _, start, end, other_start, other_end in opcodes
        ]
    for indices, other_args in alignments:
        if len(indices) != len(other_args):
            yield from ((formula.args[index], None) for index in indices)
            continue
        for index, other_arg in zip(indices, other_args, strict=True):
            if formula.operator is Operator.ADD and index > 0 and other_arg == -formula.args[index]:
                yield formula, index - 1
            else:
                yield from _find_differences(formula.args[index], other_arg)
