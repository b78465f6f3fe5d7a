"""The search for a model in which a typed claim fails. Floats suggest, and the kernel certifies."""

import math
from collections import Counter
from enum import Enum, auto
from random import Random

from mplproof.core.evidence import Point, Sampling
from mplproof.core.expressions import Relation, split_links
from mplproof.core.statements import Statement
from mplproof.kernel.evaluation.points import Fails, Holds, Undecided, Undefined
from mplproof.numeric.generation.parameters import Parameters, Style
from mplproof.numeric.model import EXACT_TOLERANCE
from mplproof.numeric.sampling import make_domain_statement
from mplproof.refuter.model_evaluation import Evaluation, ModelEvaluator
from mplproof.refuter.model_shrinking import Counterexample, certify_rounded, shrink_model

MAX_STEPS = 400_000  # at an effort of 1
MIN_STEPS = 6_000  # whatever the effort
MAX_IDENTITY_MODELS = 400  # a false identity fails in almost every model of the right size
MIN_TESTED_MODELS = 5
# The share of the work that goes to models of each size.
SIZE_WEIGHTS = {1: 1, 2: 8, 3: 8, 4: 4, 5: 2, 6: 2, 8: 1, 12: 1, 20: 1, 32: 1}
INITIAL_SIZES = (1, 1, 2, 2, 1, 2, 2, 2, 3, 2, 3, 3)  # with small integer entries
OPTIMIZATION_INTERVAL = 40  # models between two local searches, which get at most half of the work
MIN_LARGE_SIZE = 8
# Independent signed entries average out in a large model, so it mostly gets regular ones.
_LARGE_STYLES = (*[Style.POWER_LAW] * 4, *[Style.CONSTANT] * 2, Style.POSITIVE, Style.SPARSE, Style.GENERIC)
_STYLES = (*Style, Style.GENERIC, Style.SMALL_INTEGERS, Style.SCALED)


class _Symptom(Enum):
    UNDEFINED = auto()
    NEAR_TIE = auto()
    CLEAR_FAILURE = auto()


MAX_FALSE_ALARMS = {_Symptom.UNDEFINED: 10, _Symptom.NEAR_TIE: 10, _Symptom.CLEAR_FAILURE: 30}


class ModelSearch:
    """Tries models from small to large, and minimizes the claim's margin locally. `run` can be resumed."""

    def __init__(self, statement: Statement, deadline: float | None = None) -> None:
        self.statement = statement
        self.evaluator = ModelEvaluator(statement, deadline)
        self._random = Random(0)
        self._attempt_count = 0
        self._steps_by_size = {size: 10 * size**2 for size in SIZE_WEIGHTS}  # large models start later
        self._initial_step_count = sum(self._steps_by_size.values())
        self._optimization_count = 0
        self._failing: Counterexample | None = None
        self._undefined: Counterexample | None = None
        self._false_alarms: Counter[_Symptom] = Counter()
        self._unresolved_reason = ""  # why a model in which the claim clearly appears to fail is uncertified
        self._undecided_reason = ""  # the same for any other suspect model
        self._undefined_count = 0
        self._passed: set[int] = set()  # the hashes of the distinct models in which the claim holds
        self._passed_sizes: set[int] = set()
        self._least_margin = math.inf
        self._tolerance = EXACT_TOLERANCE
        self._first_evaluations: list[Evaluation] = []
        self._best_by_size: dict[int, Evaluation] = {}
        links = split_links(statement.claim)
        self._is_identity = all(isinstance(link, Relation) and link.comparators == ("=",) for link in links)

    @property
    def failure_reason(self) -> str:
        """Why the claim is neither refuted nor tested."""
        if self._unresolved_reason:
            return (
                f"the claim appears to fail in a model that could not be certified: {self._unresolved_reason}"
            )
        if self._undecided_reason and not self._passed:
            return f"the claim could not be evaluated in any model: {self._undecided_reason}"
        if self._passed:
            return "too few models that meet the hypotheses were found"
        return "no model that meets the hypotheses was found"

    @property
    def is_mostly_undefined(self) -> bool:
        """Whether the claim is undefined in so many models that they are unlikely to be degenerate."""
        return self._undefined_count > len(self._passed) / 2

    def run(self, effort: float, deadline: float | None = None) -> None:
        """Search until the claim fails, or until the total work reaches the bound for `effort`."""
        self.evaluator.deadline = deadline
        step_limit = max(MIN_STEPS, MAX_STEPS * effort)
        while self._failing is None and self.evaluator.step_count < step_limit:
            if self._attempt_count >= len(INITIAL_SIZES) and self.evaluator.is_expired():
                return
            if self._is_identity and len(self._passed) >= MAX_IDENTITY_MODELS:
                return
            if self._undefined and self.evaluator.step_count > step_limit / 4:
                return
            self._try_next_model()
            sampling_step_count = sum(self._steps_by_size.values()) - self._initial_step_count
            is_due = (
                self._attempt_count % OPTIMIZATION_INTERVAL == 0
                and self.evaluator.step_count < 2 * sampling_step_count
            )
            if is_due and not self._is_identity and self._failing is None:
                self._optimize_best(step_limit)

    def get_counterexample(self, simplest: bool = True) -> Point | None:
        """Return a certified model in which the claim fails, or else one in which it is undefined."""
        counterexample = self._failing or self._undefined
        if counterexample is None:
            return None
        return shrink_model(self.evaluator, counterexample).point if simplest else counterexample.point

    def get_sampling(self) -> Sampling | None:
        """Return what the claim was tested on, if that is enough distinct models of several sizes."""
        if self._unresolved_reason:
            return None
        if len(self._passed) < MIN_TESTED_MODELS or len(self._passed_sizes) < 2:
            is_exhausted = self._passed and not any(
                evaluation.builder.parameters.used_keys for evaluation in self._first_evaluations
            )
            if not is_exhausted:
                return None
        return Sampling(len(self._passed), round(-math.log10(self._tolerance)), f"{self._least_margin:.3g}")

    def find_domain_model(self, effort: float) -> Point | None:
        """Return a model that certainly meets the hypotheses."""
        if not self._first_evaluations:
            self.run(effort, self.evaluator.deadline)
        domain_statement = make_domain_statement(self.statement)
        for evaluation in self._first_evaluations:
            point, result = self.evaluator.certify_evaluation(evaluation, domain_statement)
            if isinstance(result, Holds):
                return point
        return None

    def _try_next_model(self) -> None:
        attempt = self._attempt_count
        self._attempt_count += 1
        if attempt < len(INITIAL_SIZES):
            size, style = INITIAL_SIZES[attempt], Style.SMALL_INTEGERS
        else:
            size = min(SIZE_WEIGHTS, key=lambda each: self._steps_by_size[each] / SIZE_WEIGHTS[each])
            style = self._random.choice(_STYLES if size < MIN_LARGE_SIZE else _LARGE_STYLES)
        initial_step_count = self.evaluator.step_count
        evaluation = self.evaluator.evaluate_parameters(Parameters(self._random.getrandbits(32), size, style))
        self._steps_by_size[size] += self.evaluator.step_count - initial_step_count
        if evaluation:
            self._record_evaluation(evaluation)

    def _record_evaluation(self, evaluation: Evaluation) -> None:
        parameters = evaluation.builder.parameters
        if len(self._first_evaluations) < 6:
            self._first_evaluations.append(evaluation)
        if not evaluation.margin >= 0:
            self._check_suspect(evaluation)
            return
        self._count_as_passed(evaluation)
        self._least_margin = min(self._least_margin, evaluation.margin)
        best = self._best_by_size.get(parameters.size)
        if evaluation.margin > 0 and (best is None or evaluation.margin < best.margin):
            self._best_by_size[parameters.size] = evaluation

    def _count_as_passed(self, evaluation: Evaluation) -> None:
        parameters = evaluation.builder.parameters
        self._passed.add(hash((*parameters.values.items(), *evaluation.builder.model.probabilities)))
        self._passed_sizes.add(parameters.size)
        self._tolerance = max(self._tolerance, evaluation.builder.model.tolerance)

    def _check_suspect(self, evaluation: Evaluation) -> None:
        """Certify a model in which the claim appears to fail or to be undefined."""
        if math.isnan(evaluation.margin):
            symptom = _Symptom.UNDEFINED
            self._undefined_count += 1
        else:
            symptom = _Symptom.CLEAR_FAILURE if evaluation.margin < -1e-4 else _Symptom.NEAR_TIE
        if symptom is _Symptom.UNDEFINED and self._undefined:
            return
        if self._false_alarms[symptom] >= MAX_FALSE_ALARMS[symptom]:
            if symptom is _Symptom.CLEAR_FAILURE:
                self._unresolved_reason = self._unresolved_reason or "it is not exact enough"
            return
        counterexample, result = certify_rounded(self.evaluator, evaluation)
        if isinstance(result, Fails):
            self._failing = counterexample
        elif isinstance(result, Undefined):
            self._undefined = self._undefined or counterexample
        else:
            self._false_alarms[symptom] += 1
        if isinstance(result, Holds):
            self._count_as_passed(evaluation)
        elif isinstance(result, Undecided) and symptom is _Symptom.CLEAR_FAILURE:
            self._unresolved_reason = result.reason
        elif isinstance(result, Undecided):
            self._undecided_reason = result.reason

    def _optimize_best(self, step_limit: float) -> None:
        """Minimize the margin from the best model of one size: in turn the best size and a random one."""
        if not self._best_by_size:
            return
        sizes = sorted(self._best_by_size, key=lambda size: self._best_by_size[size].margin)
        self._optimization_count += 1
        is_greedy = self._optimization_count % 2
        start = self._best_by_size.pop(sizes[0] if is_greedy else self._random.choice(sizes))
        step_budget = min(step_limit - self.evaluator.step_count, MAX_STEPS / 15)
        optimized = self.evaluator.minimize_margin(start, step_budget, may_freeze=True)
        if optimized.margin < 0:
            self._check_suspect(optimized)
