"""Offers the hypotheses of a document to the formula index, and decides which of them a link may use."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from mplproof.analysis.bounds import collect_free_variables
from mplproof.analysis.context.canonical import get_comparison_key
from mplproof.analysis.context.index import FormulaIndex
from mplproof.analysis.context.instances import Instance
from mplproof.analysis.context.premises import Premise
from mplproof.analysis.context.properties import derive_optimality
from mplproof.analysis.joint_typing import erase_sizes, erase_types
from mplproof.analysis.scope.hypotheses import Hypothesis
from mplproof.analysis.scope.table import ScopeTable, overrides
from mplproof.core.claims import Assumption, AssumptionKind
from mplproof.core.expressions import Expr
from mplproof.core.operators import Operator
from mplproof.core.types import Type
from mplproof.documents.model import Block, Sentence
from mplproof.elaboration.base import UNKNOWN_DIMENSION

MAX_RECENT_STEPS = 4


@dataclass(frozen=True, slots=True)
class Citations:
    labels: tuple[str, ...] = ()
    values: Mapping[str, Mapping[str, Expr]] = field(default_factory=dict)  # by label, from a `by` annotation


class PremiseStore:
    def __init__(self, scope: ScopeTable) -> None:
        self._scope, self._index = scope, FormulaIndex[Hypothesis]()
        self._conclusions: defaultdict[Block | None, set[Expr]] = defaultdict(set)
        self._recent_steps: deque[Hypothesis] = deque(maxlen=MAX_RECENT_STEPS)
        self.labels: set[str] = set()

    def add(self, hypothesis: Hypothesis, labels: Iterable[str] = ()) -> None:
        block = hypothesis.block
        labels = frozenset([*labels, *(block.labels[:1] if block.kind in ("theorem", "definition") else ())])
        self.labels |= labels
        if hypothesis.kind is AssumptionKind.RESULT:
            self._conclusions[block].update(map(get_comparison_key, hypothesis.formulas))
        if hypothesis.kind is AssumptionKind.STEP and hypothesis.formulas and hypothesis.defined is None:
            self._recent_steps.append(hypothesis)
        # What a proof supposes or derives may be an induction hypothesis, which is not for every index.
        is_general = block.kind != "proof" and not (hypothesis.is_case and block.kind != "theorem")
        for formula in hypothesis.formulas:
            is_definition = hypothesis.defined is not None and _uses_arguments(formula)
            for proposition in (formula, *derive_optimality(formula)):
                self._index.add(
                    Premise(
                        erase_sizes(proposition),
                        erase_types(hypothesis.types),
                        hypothesis,
                        hypothesis.parameters,
                        tuple(map(erase_sizes, hypothesis.conditions)),
                        labels,
                        is_definition=is_definition and proposition is formula,
                        is_general=is_general or is_definition or hypothesis.is_annotation,
                    )
                )

    def find_recent_steps(
        self, names: frozenset[str], sentence: Sentence, local: Sequence[Hypothesis]
    ) -> list[Hypothesis]:
        """Return the last steps of the passage that are about `names` alone, which need no matching."""
        return [
            step
            for step in self._recent_steps
            if step.names <= names
            and step.is_near(sentence)
            and self._scope.is_in_scope(step, sentence, local)
        ]

    def find_candidates(
        self,
        link: Expr,
        types: Mapping[str, Type],
        sentence: Sentence,
        local: Sequence[Hypothesis],
        citations: Citations,
    ) -> list[tuple[Hypothesis, Assumption]]:
        """Return instances of the premises that `link` may use. `local` are those of `sentence`."""
        visibility: dict[Hypothesis, bool] = {}

        def is_visible(source: Hypothesis) -> bool:
            if source not in visibility:
                is_available = source in local or not (
                    source.is_annotation or source.kind is AssumptionKind.RESULT
                )
                is_redefined = any(each.is_annotation and overrides(each, source) for each in local)
                is_in_scope = (
                    is_available and not is_redefined and self._scope.is_in_scope(source, sentence, local)
                )
                visibility[source] = is_in_scope and not self._is_circular(source, sentence)
            return visibility[source]

        instances = self._index.find_instances(
            erase_sizes(link), erase_types(types), citations.labels, is_visible, citations.values
        )
        return [
            (instance.source, _make_assumption(instance, sentence, is_visible(instance.source)))
            for instance in instances
            if not self._is_circular(instance.source, sentence)
            and (instance.source.sentence is not sentence or is_visible(instance.source))
        ]

    def _is_circular(self, source: Hypothesis, sentence: Sentence) -> bool:
        """Return whether `source` is a conclusion of the theorem that `sentence` states or proves."""
        theorems = _get_enclosing_theorems(sentence.block)
        if not source.is_asserted or not theorems:
            return False
        if source.block in theorems:
            return True
        is_own_step = source.block is sentence.block
        keys = set(map(get_comparison_key, source.formulas))
        return not is_own_step and any(
            not keys.isdisjoint(self._conclusions[theorem]) for theorem in theorems
        )


def _uses_arguments(definition: Expr) -> bool:
    """`H(X) = h(p)` says nothing of `H(Y)`, so a function is defined only by a formula in its arguments."""
    left, right = definition.args
    return left.operator is not Operator.APPLY or not right.free_variables.isdisjoint(
        collect_free_variables(left.args[1:])
    )


def _get_enclosing_theorems(block: Block | None) -> list[Block]:
    theorems = []
    while block:
        theorems += [each for each in (block, block.proves) if each and each.kind == "theorem"]
        block = block.parent
    return theorems


def _make_assumption(instance: Instance[Hypothesis], sentence: Sentence, is_in_scope: bool) -> Assumption:
    """A condition that is cited from outside its scope is no hypothesis of this link, only a cited result."""
    assumption = instance.source.make_assumption(sentence)
    is_foreign_condition = not is_in_scope and assumption.kind is AssumptionKind.HYPOTHESIS
    return assumption._replace(
        formulas=(instance.formula,),
        variables=tuple(
            (name, instance.source.types.get(name, each))
            for name, each in instance.types.items()
            if name != UNKNOWN_DIMENSION.name
        ),
        kind=AssumptionKind.RESULT if is_foreign_condition else assumption.kind,
        is_substitutable=instance.is_definition,
    )
