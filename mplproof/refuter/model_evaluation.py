"""Evaluates a claim in the model for some parameters, and changes the parameters to lower its margin."""

import math
import time
from random import Random
from typing import NamedTuple

from mplproof.core.evidence import Point
from mplproof.core.statements import Statement
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import PointResult, Undecided
from mplproof.kernel.instantiation.certification import certify_model
from mplproof.numeric.evaluation import call_guarded, compute_margin
from mplproof.numeric.evaluation.margins import TIE_MARGIN
from mplproof.numeric.generation.builder import ModelBuilder, ModelFactory
from mplproof.numeric.generation.exact import make_point
from mplproof.numeric.generation.parameters import INTEGER, WEIGHT, ParameterKey, Parameters

CERTIFICATION_STEPS = 1_500  # the nominal cost of a call to the kernel
CLEAR_FAILURE = -1e-3  # a margin at which minimization stops
MAX_STALLED_EVALUATIONS = 40


class Evaluation(NamedTuple):
    builder: ModelBuilder
    margin: float  # of the claim: negative if it appears to fail, and nan if it appears to be undefined


class ModelEvaluator:
    """Evaluates models of one statement, and counts their work in `step_count`."""

    def __init__(self, statement: Statement, deadline: float | None) -> None:
        self.statement, self.deadline = statement, deadline
        self.factory = ModelFactory(statement)
        self._accepted_step_count = 0
        self._random = Random(1)

    @property
    def step_count(self) -> int:
        return self._accepted_step_count + self.factory.step_count

    def is_expired(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline

    def evaluate_parameters(self, parameters: Parameters) -> Evaluation | None:
        """Return the evaluation for `parameters`, or None if their model fails a hypothesis."""
        builder = self.factory.build_model(parameters)
        if builder is None:
            return None
        margin = compute_margin(self.statement.claim, builder.model)
        self._accepted_step_count += builder.model.step_count
        return Evaluation(builder, margin)

    def certify_evaluation(
        self, evaluation: Evaluation, statement: Statement | None = None
    ) -> tuple[Point, PointResult]:
        """Return the exact model of `evaluation` and the kernel's result for it, by default on the claim."""
        self._accepted_step_count += CERTIFICATION_STEPS
        point = call_guarded(lambda: make_point(evaluation.builder), evaluation.builder.model)
        if not isinstance(point, dict):
            return {}, Undecided("a value is not finite")
        try:
            return point, certify_model(statement or self.statement, point)
        except KernelError as error:
            return point, Undecided(str(error))

    def minimize_margin(self, start: Evaluation, step_budget: float, may_freeze: bool = False) -> Evaluation:
        """Return the best evaluation that a (1+1) evolution strategy reaches from `start`."""
        best, step_size, stalled_count = start, 0.3, 0
        step_limit = self.step_count + step_budget
        frozen_names = self._choose_frozen_names(start) if may_freeze else set()
        while best.margin > CLEAR_FAILURE and self.step_count < step_limit and not self.is_expired():
            parameters = best.builder.parameters
            keys = [key for key in parameters.used_keys if key[0] != INTEGER and key[1] not in frozen_names]
            if not keys or stalled_count > MAX_STALLED_EVALUATIONS + 2 * len(keys) or 0 < best.margin < 1e-6:
                break
            evaluation = self.evaluate_parameters(
                parameters.replace_values(self._perturb_parameters(parameters, keys, step_size))
            )
            if evaluation and evaluation.margin < best.margin and evaluation.margin not in (0.0, TIE_MARGIN):
                best, step_size, stalled_count = evaluation, min(1.5 * step_size, 2.0), 0
            else:
                step_size, stalled_count = max(0.92 * step_size, 0.002), stalled_count + 1
        return best

    def _choose_frozen_names(self, evaluation: Evaluation) -> set[str]:
        """Return variables to keep fixed, so that not every search ends where both sides vanish."""
        names = list(evaluation.builder.plan.types)
        if self._random.random() < 0.4:
            return set()
        return set(self._random.sample(names, self._random.randrange(len(names)))) if names else set()

    def _perturb_parameters(
        self, parameters: Parameters, keys: list[ParameterKey], step_size: float
    ) -> dict[ParameterKey, float]:
        """Change all of `keys`, one of them, or those of one variable by a common factor."""
        random, values = self._random, parameters.values
        chosen, mode = random.choice(keys), random.random()
        if mode < 0.15:
            factor = math.exp(random.gauss(0, 3 * step_size))
            return {key: values[key] * factor for key in keys if key[:2] == chosen[:2]}
        magnitude = max(abs(values[key]) for key in keys if key[:2] == chosen[:2]) or 1.0
        changes = {}
        for key in keys if mode < 0.6 else (chosen,):
            noise = random.gauss(0, step_size if mode < 0.6 else 3 * step_size)
            if key[0] == WEIGHT:
                changes[key] = min(max(values[key] * math.exp(2 * noise), 1.0), 1e4)
            elif mode > 0.8 or (mode < 0.35 and key[:2] == chosen[:2]):
                changes[key] = values[key] + noise * magnitude / 2
            else:
                changes[key] = values[key] * math.exp(noise)
        return changes
