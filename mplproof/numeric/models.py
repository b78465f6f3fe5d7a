"""Varied models of a statement's hypotheses, on which many expressions can be evaluated cheaply."""

import itertools

from mplproof.core.statements import Statement
from mplproof.numeric.generation.builder import ModelFactory
from mplproof.numeric.generation.parameters import Parameters, Style
from mplproof.numeric.model import Model

MAX_ATTEMPTS_PER_MODEL = 8
MAX_REJECTED_STEPS_PER_MODEL = 3_000
_SIZES = (2, 3, 2, 3, 1, 4, 3)
_STYLES = (Style.GENERIC, Style.GENERIC, Style.POSITIVE, Style.GENERIC, Style.FRACTIONS, Style.SMALL_INTEGERS)


def generate_models(statement: Statement, count: int = 24, seed: int = 0) -> list[Model]:
    """Return up to `count` models that meet the hypotheses, of sizes 1 to 4, the same ones on every run.

    The first ones have generic values, so that they tell most pairs of different expressions apart.
    """
    factory, models = ModelFactory(statement), []
    attempts = zip(range(MAX_ATTEMPTS_PER_MODEL * count), itertools.cycle(_SIZES), itertools.cycle(_STYLES))
    for attempt, size, style in attempts:
        if builder := factory.build_model(Parameters(1_000_003 * seed + 1_009 * attempt, size, style)):
            models.append(builder.model)
        if len(models) == count or factory.step_count > MAX_REJECTED_STEPS_PER_MODEL * count:
            break
    return models
