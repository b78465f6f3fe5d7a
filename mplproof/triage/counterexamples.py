"""Classifies a link that has a counterexample: an error, a link that needs a hypothesis, or neither."""

from collections.abc import Callable, Sequence
from itertools import islice

from mplproof.analysis.bounds import (
    collect_free_variables,
    get_comparator,
    has_conflicting_bounds,
    replace_hypotheses,
    simplify_hypotheses,
)
from mplproof.core.caveats import Caveat
from mplproof.core.claims import Claim, Diagnostic, LinkContext
from mplproof.core.evidence import Outcome
from mplproof.core.expressions import Expr, Variable, make_relation, split_links
from mplproof.core.operators import Operator
from mplproof.core.results import Result
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.traversal import walk
from mplproof.core.types import REAL, ScalarType
from mplproof.syntax.printers.plain import format_plain
from mplproof.triage import conventional_ranges
from mplproof.triage.attempts import BRIEF_SEARCH, Attempt, LinkEngine
from mplproof.triage.missing_hypotheses import find_missing_hypothesis, may_be_constraint
from mplproof.triage.policy import Severity, find_caveat
from mplproof.triage.relaxations import generate_relaxations
from mplproof.triage.results import make_needs_result, make_result, make_skipped_result, make_suspect_result
lazy from mplproof.triage.evidence import find_evidence

MAX_GUESSES = 5
# The caveats under which a counterexample and an edit that removes it are evidence of a typo.
_TYPO_TOLERANT_CODES = ("no-stated-range", "described-symbol", "hypothesis-in-words", "guessed-shape")

# Whether a likely edit makes a refuted equation an identity.
type IsLikelyTypo = Callable[[Statement, Outcome], bool]


class CounterexampleTriage:
    """Triage of one reading of a link, given `refutation`, its attempt under all premises."""

    def __init__(
        self,
        claim: Claim,
        reading: Statement,
        refutation: Attempt,
        engine: LinkEngine,
        is_likely_typo: IsLikelyTypo,
    ) -> None:
        self.claim, self.context = claim, claim.link or LinkContext()
        self.reading, self.refutation = reading, refutation
        self.engine, self.is_likely_typo = engine, is_likely_typo
        statement = refutation.statement
        nodes = [node for formula in (statement.claim, *statement.given) for node in walk(formula)]
        indices = collect_free_variables(*node.args[1:] for node in nodes if node.operator is Operator.ENTRY)
        given = [*split_links(each) for each in statement.given if each not in refutation.added_conditions]
        self.statement = statement._replace(given=tuple(given))
        self.default_names = [
            name
            for name, declared_type in statement.variables
            if isinstance(declared_type, ScalarType) and name not in self.context.real | indices
        ]
        self.signs = [
            make_relation(Variable(name), ">", 0)
            for name in self.default_names
            if conventional_ranges.has_unknown_sign(self.statement, name)
        ]
        self.positive = self.statement._replace(given=(*given, *self.signs))

    def classify_link(self) -> Result:
        """A counterexample counts only if it meets the conventions: positive variables, integer counters."""
        caveat = find_caveat(self.context.caveats, Severity.UNASSERTED)
        if caveat and not is_scalar(self.statement):
            return self._explain_failure(self.refutation, caveat)
        attempt = self.engine.search_counterexample(self.positive) if self.signs else self.refutation
        # Few models make an inequality premise tight, so they can miss a miscopied one.
        may_be_miscopied = self.refutation.premises and not (attempt.is_refuted or is_scalar(self.positive))
        if (
            may_be_miscopied
            and self._admits_suspicion()
            and (diagnostic := find_evidence(self.refutation.statement))
        ):
            return make_suspect_result(make_result(self.claim, self.refutation), diagnostic)
        if attempt.holds:
            own_signs = [
                sign for sign in self.signs if sign.free_variables <= self.statement.claim.free_variables
            ]
            if suggestion := self._check_conditions(own_signs) or self._check_conditions(self.signs):
                return self._make_suggestion(suggestion)
        if not attempt.is_refuted:
            return self._explain_failure(
                attempt, Caveat("negative-values", "it fails at no positive point that was tried")
            )
        caveat = find_missing_hypothesis(self.positive, self.reading, self.context, self.engine)
        if caveat and not self._admits_suspicion():
            return self._explain_failure(attempt, caveat)
        counters, tolerances = self._find_counters(), self._find_tolerances()
        conventional = replace_hypotheses(self.positive, [*self.positive.given, *tolerances], counters)
        if not caveat:
            attempt = self.engine.decide_variant(conventional, options=BRIEF_SEARCH._replace(simplest=True))
        elif counters or tolerances:
            attempt = self.engine.search_counterexample(conventional)
        if attempt.holds and (suggestion := self._check_conditions([*self.signs, *tolerances], counters)):
            return self._make_suggestion(suggestion)
        if not attempt.is_refuted:
            return self._explain_failure(
                attempt, Caveat("unusual-values", "it fails at no usual values that were tried")
            )
        given = tuple(each for each in attempt.statement.given if each not in tolerances)
        attempt = attempt._replace(
            statement=attempt.statement._replace(given=given), premises=self.refutation.premises
        )
        relaxation = None if caveat else self._find_relaxation(conventional)
        caveat = caveat or relaxation or self._find_constraint(conventional, attempt)
        if caveat is None:
            return make_result(self.claim, attempt)
        suspicion = None if relaxation else self._find_suspicion(conventional, attempt, caveat)
        return self._explain_failure(attempt, caveat) if suspicion is None else suspicion

    def _find_counters(self) -> list[str]:
        return [
            name
            for name, declared_type in self.positive.variables
            if declared_type is REAL
            and name in self.default_names
            and conventional_ranges.may_be_integer(self.positive, name)
        ]

    def _find_tolerances(self) -> list[Expr]:
        names = self.statement.claim.free_variables.intersection(self.default_names) - self.context.quantified
        return [
            make_relation(Variable(name), "<", 1)
            for name in sorted(names)
            if conventional_ranges.may_be_small(self.positive, name)
        ]

    def _find_relaxation(self, statement: Statement) -> Caveat | None:
        binary_names = self.context.binary.intersection(self.default_names)
        for caveat, relaxed in generate_relaxations(statement, self.context.has_stated_base, binary_names):
            if relaxed != statement and not self.engine.search_counterexample(relaxed).is_refuted:
                return caveat
        return None

    def _find_constraint(self, statement: Statement, attempt: Attempt) -> Caveat | None:
        """An equation that some values may meet is an error only if a likely typo explains it."""
        if not is_scalar(statement) or not may_be_constraint(
            statement, self.signs, self.context, self.engine
        ):
            return None
        bases = dict.fromkeys([statement.base, *[reading.base for reading in self.claim.readings]])
        if any(self.is_likely_typo(attempt.statement._replace(base=base), attempt.outcome) for base in bases):
            return None
        caveat = find_caveat(self.context.caveats, Severity.CONDITIONAL)
        caveat = caveat or Caveat("related-equation", "it may follow from another equation")
        return caveat._replace(message=f"{caveat.message}, and no typo explains it")

    def _admits_suspicion(self) -> bool:
        return find_caveat(self.context.caveats, Severity.UNASSERTED) is None

    def _find_suspicion(self, statement: Statement, attempt: Attempt, caveat: Caveat) -> Result | None:
        if not self._admits_suspicion():
            return None
        result = make_result(self.claim, attempt)
        diagnostic: Diagnostic | None
        if caveat.code == "approximation":
            diagnostic = Diagnostic(
                "inaccurate-approximation", "the two sides are not close", self.reading.claim.location
            )
        else:
            diagnostic = find_evidence(attempt.statement) or self._find_typo(attempt, caveat)
        if diagnostic is None or self._find_relaxation(statement):
            return None
        return make_suspect_result(result, diagnostic)

    def _find_typo(self, attempt: Attempt, caveat: Caveat) -> Diagnostic | None:
        """Report an equation that one likely edit makes follow from a definition or an assumed equation."""
        equations = [each for each in self.reading.given if get_comparator(each) == "="]
        has_premise = equations or any(premise.is_substitutable for premise in attempt.premises)
        is_reliable = caveat.code in _TYPO_TOLERANT_CODES and not find_caveat(
            self.context.caveats, Severity.SPECIALIZED
        )
        if not (has_premise and is_reliable and get_comparator(attempt.statement.claim) == "="):
            return None
        if not self.is_likely_typo(attempt.statement, attempt.outcome):
            return None
        message = "it does not follow from the definitions, but does after one small edit"
        return Diagnostic("near-consequence", message, self.reading.claim.location)

    def _check_conditions(self, conditions: Sequence[Expr], integers: Sequence[str] = ()) -> str | None:
        """Return the text of a `for` annotation with `conditions`, if the link holds under exactly that."""
        statement = replace_hypotheses(self.statement, [*self.statement.given, *conditions], integers)
        attempt = self.engine.search_counterexample(statement)
        if not attempt.holds or not (conditions or integers):
            return None
        hypotheses = simplify_hypotheses([*conditions, *attempt.added_conditions])
        return ", ".join([*[f"{name} in Z" for name in integers], *map(format_plain, hypotheses)])

    def _make_suggestion(self, text: str) -> Result:
        return make_needs_result(
            self.claim, self.reading, "missing-hypothesis", f"it holds if {text}:", f"for {text}"
        )

    def _explain_failure(self, attempt: Attempt, caveat: Caveat) -> Result:
        """Return `needs` with a condition that makes the link true, or else with the reason `caveat`."""
        names = self.statement.claim.free_variables
        is_certain = find_caveat(self.context.caveats, Severity.APPROXIMATED, Severity.APPROXIMATED) is None
        if not (names and is_certain and is_scalar(self.statement)):
            message = "it does not follow from what was found" if names else "it is false as read"
            return make_skipped_result(
                self.claim, self.reading, caveat.code, f"{message}, but {caveat.message}"
            )
        point = (
            attempt.outcome.point
            if attempt.is_refuted and get_comparator(self.statement.claim) != "="
            else None
        )
        own_signs = [sign for sign in self.signs if sign.free_variables <= names]
        for guess in islice(conventional_ranges.guess_conditions(self.positive, point or {}), MAX_GUESSES):
            strict_guess = make_relation(guess.args[0], get_comparator(guess)[0], guess.args[1])
            is_possible = not has_conflicting_bounds([*self.positive.given, strict_guess])
            if is_possible and (suggestion := self._check_conditions([*own_signs, guess])):
                return self._make_suggestion(suggestion)
        signs = own_signs if attempt.is_refuted else []
        stated = [
            each
            for each in simplify_hypotheses([*signs, *self.reading.given])
            if each.free_variables <= names
        ]
        hypotheses = list(map(format_plain, stated)) or [f"{name} in R" for name in sorted(names)]
        finding = f"it is false somewhere, but {caveat.message}; to report it as an error,"
        return make_needs_result(
            self.claim, self.reading, caveat.code, finding, f"for {', '.join(hypotheses)}"
        )
