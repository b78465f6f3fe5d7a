"""Substitution for one variable of a cell, and derivatives along its fibre."""

from typing import NamedTuple

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.context import Context, Parameter, format_abstraction
from mplproof.certificates.rocq.equalities import cast_equation, prove_equal, prove_reflexivity
from mplproof.certificates.rocq.formulas import name_hypothesis, name_real
from mplproof.certificates.rocq.functions import normalize_call, rewrite_call
from mplproof.certificates.rocq.signs import prove_nonzero
from mplproof.certificates.rocq.signs import prove_sign as prove_sign_in_context
from mplproof.certificates.rocq.terms import ONE, TWO, ZERO, Equation, Term, make_number, make_term
from mplproof.kernel.algebra.cells import Cell
from mplproof.kernel.algebra.functions import PI
from mplproof.kernel.algebra.rational_functions import Atom, RationalFunction, make_generator


class FibreContext(NamedTuple):
    """A `context` in which the variable `name` varies and the others are fixed."""

    context: Context
    name: str

    @property
    def ends(self) -> tuple[RationalFunction | None, RationalFunction | None]:
        _, low, high = self.context.cell.get_fibre(self.name)
        return low, high

    def format_ends(self) -> str:
        return " ".join("None" if end is None else f"(Some {make_term(end)})" for end in self.ends)

    def format_approach(self, from_low: bool) -> str:
        """Return the filter of the points near the lower or the upper end."""
        return f"(Approach {format_boolean(from_low)} {self.format_ends()})"

    def format_function(self, term: Term | str) -> str:
        return f"(fun {name_real(self.name)} : R => {term})"

    def list_parameters(self) -> list[Parameter]:
        variable, (low, high) = name_real(self.name), self.ends
        return [
            (variable, "R"),
            (name_hypothesis("lo", self.name), "True" if low is None else f"{make_term(low)} < {variable}"),
            (name_hypothesis("hi", self.name), "True" if high is None else f"{variable} < {make_term(high)}"),
        ]

    def format_arguments(self) -> str:
        """Return the arguments that apply a proposition about the whole fibre to the current point."""
        return " ".join("I" if kind == "True" else identifier for identifier, kind in self.list_parameters())

    def generalize(self, proof: str) -> str:
        """Return `proof`, about the current point, as a proof about each point of the fibre."""
        return format_abstraction(self.list_parameters(), proof)

    def prove_sign(self, term: Term, strict: bool = True) -> str:
        return self.generalize(prove_sign_in_context(self.context, term, strict))

    def prove_derivative(self, term: Term, derivative: Term) -> str:
        """Return a proof that `term` has `derivative` at each point of the fibre."""
        context = self.context.restrict_to(term.free_variables | derivative.free_variables | {self.name})

        def build_script() -> str:
            computed = self._differentiate(term)
            return f"exact (d_cast {computed.proof} {prove_equal(context, computed.term, derivative)})."

        statement = f"has_derivative {self.format_function(term)} {name_real(self.name)} {derivative}"
        return self.generalize(context.add_lemma(statement, build_script))

    def _differentiate(self, term: Term) -> Equation:
        variable = name_real(self.name)
        if self.name not in term.free_variables:
            return Equation(ZERO, f"(d_const {term} {variable})")
        if term.operation == "var":
            return Equation(ONE, f"(d_var {variable})")
        f, g = term.args[0], term.args[-1]
        derivatives = [self._differentiate(arg) for arg in term.args]
        (a, p), (b, q) = derivatives[0], derivatives[-1]
        match term.operation:
            case "add" | "sub":
                return Equation(a.combine(term.operation, b), f"(d_{term.operation} {p} {q})")
            case "mul":
                return Equation(a * g + f * b, f"(d_mul {p} {q})")
            case "div":
                return Equation(
                    (a * g - b * f) / (g * g), f"(d_div {p} {q} {prove_nonzero(self.context, g)})"
                )
            case "neg":
                return Equation(-a, f"(d_neg {p})")
            case "pow":
                derivative = make_number(term.index) * f ** (term.index - 1) * a
                return Equation(derivative, f"(d_pow {term.index - 1} {p})")
            case "exp":
                return Equation(term * a, f"(d_exp {p})")
            case "ln":
                return Equation(a / f, f"(d_ln {p} {prove_sign_in_context(self.context, f)})")
            case "root":
                proof = f"(d_root {term.index} {p} {prove_sign_in_context(self.context, f)})"
                return Equation(term / f / make_number(term.index) * a, proof)
            case "sin":
                return Equation(make_term(make_generator(Atom("cos", f.form))) * a, f"(d_sin {p})")
            case "cos":
                return Equation(-make_term(make_generator(Atom("sin", f.form))) * a, f"(d_cos {p})")
            case "lgamma":
                raise ExportError(
                    "the proof differentiates the gamma function, which the Rocq library cannot"
                )
        outer = differentiate_sigmoid(self.context, term.operation, f)
        return Equation(outer.term * a, f"(d_{term.operation} {p} {outer.proof})")


def differentiate_sigmoid(context: Context, function: str, argument: Term) -> Equation:
    """Return the derivative of atan or erfc at `argument`, and the premise of their derivative lemmas."""
    if function == "atan":
        denominator = ONE + argument * argument
        canonical = make_term(denominator.form)
        return Equation(ONE / canonical, prove_equal(context, denominator, canonical))
    gaussian = normalize_call(context, "exp", -(argument * argument))
    root_pi = make_term(make_generator(PI.ring.atoms[0], 2))
    return Equation(-TWO * gaussian.term / root_pi, gaussian.proof)


def format_boolean(flag: bool) -> str:
    return "true" if flag else "false"


def substitute_pin(face: Context, term: Term, name: str, position: Term) -> Equation:
    """Return `term` with `position` for the variable `name`, which the hypothesis `pin_NAME` equates."""
    if name not in term.free_variables:
        return Equation(term, prove_reflexivity(term))
    if term.operation == "var":
        return Equation(position, name_hypothesis("pin", name))
    args = [substitute_pin(face, arg, name, position) for arg in term.args]
    if term.operation in ("add", "sub", "mul", "div"):
        left, right = args[0], cast_equation(face, "eq", args[1]) if term.operation == "div" else args[1]
        if term.operation == "div" and right.term.form.is_zero:
            raise ExportError("the proof substitutes a zero of a denominator")
        return Equation(
            left.term.combine(term.operation, right.term), f"(eq_{term.operation} {left.proof} {right.proof})"
        )
    if term.operation == "neg":
        return Equation(-args[0].term, f"(eq_neg {args[0].proof})")
    if term.operation == "pow":
        return Equation(args[0].term ** term.index, f"(eq_pow {term.index} {args[0].proof})")
    argument = cast_equation(face, "eq", args[0])
    function = f"(root {term.index})" if term.operation == "root" else term.operation
    normal_form = normalize_call(face, term.operation, argument.term, term.index)
    return rewrite_call("eq", f"(eq_call {function} {argument.proof})", normal_form)


def restate_bounds(context: Context, face_cell: Cell, name: str, position: Term) -> str:
    """Return `let`s that turn the bounds of the cell of `context` into those of its face `face_cell`."""
    face, bindings = context.on_cell(face_cell), []
    for fibre in context.cell.fibres[context.cell.names.index(name) + 1 :]:
        face_ends = face_cell.get_fibre(fibre.name)[1:]
        for end, face_end, kind, side in zip(
            fibre[1:], face_ends, ("lo", "hi"), ("left", "right"), strict=True
        ):
            if end is not None and face_end is not None and name in end.free_variables:
                substituted = substitute_pin(face, make_term(end), name, position)
                _, equality = cast_equation(face, "eq", substituted, make_term(face_end))
                hypothesis = name_hypothesis(kind, fibre.name)
                bindings.append(f"let {hypothesis} := lt_cast_{side} {equality} {hypothesis} in ")
    return "".join(bindings)


def format_trichotomy(proposition: str, name: str, position: Term, proofs: tuple[str, str, str]) -> str:
    """Return a proof of `proposition` from `proofs` of it for `name` below, at and above `position`."""
    cases = [
        f"(fun {name_hypothesis(kind, name)} => {proof})"
        for kind, proof in zip(("hi", "pin", "lo"), proofs, strict=True)
    ]
    return f"(trichotomy {proposition} {name_real(name)} {position}\n  " + "\n  ".join(cases) + ")"
