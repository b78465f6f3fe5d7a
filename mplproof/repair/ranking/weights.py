"""The weight of each feature in the score of a candidate. A lower score is a likelier repair.

The score is the cost of the candidate's mutations plus the weighted sum of its features. The weights of
form and slack, and `KIND_COSTS`, are fitted by `tests/repair/fit_repair_weights.py`.
"""

type Features = dict[str, float]

WEIGHTS = {
    # The form of the edit, and of the edited claim relative to the original.
    "extra_cost": 0.5,  # the part of the cost that is specific to the site
    "site_count": 0.1,  # the logarithm of the number of sites at which this kind of typo can be made
    "degenerate_operations": 2.3,
    "unsimplified_operations": 2.0,
    "novel_subexpressions": 0.3,  # that no hypothesis or neighbour has
    "numeral_magnitude": 0.1,
    "lost_variables": 1.6,
    "parallel_operands": -1.0,  # adjacent terms or factors that differ only in their variables
    "scaling_symmetries": -2.0,  # of a typed statement: a lost square usually destroys one
    "explained_brackets": -3.0,  # the edit gives a purpose to redundant brackets
    "alternative_form": 1.0,  # it has the values of a likelier candidate, by another kind of edit
    "left_side": 1.8,  # of an equation: that side is usually copied, and the other derived
    "differentiated": 2.0,  # the edit is to the function, and not to its derivative
    # How closely it holds. Each slack is a logarithm, from 0 down to that of `MIN_SLACK`.
    "identity": -9.5,  # an equation in variables holds, which seldom happens by chance
    "mean_slack": 1.0,
    "least_slack": 0.2,
    "greatest_slack": 0.5,
    "overshoot": 0.2,  # the least fraction of the edit's effect that was not needed
    "no_slack": -5.5,  # an inequality whose sides are equal everywhere
    "fitted": 1.0,  # it is tight only because a constant was solved for
    "trivial": 2.9,  # it holds by signs alone, or is a reversed comparison of numbers
    "unused_hypotheses": 0.2,  # it also holds where the hypotheses do not
    "same_growth": -5.0,  # the sides of an asymptotic claim grow alike
    # The extent of the failure, if the hypotheses have changed.
    "restricted": -4.4,
    "failing_share": 0.6,  # of the original domain
    "excluded_share": 3.0,  # of the samples at which the claim held
    # The neighbouring claims.
    "breaks_neighbour": 2.5,
    "leaves_copy": 1.5,  # a neighbour repeats the edited side as it was, or uses the edited definition
    "corrects_neighbour": -3.0,  # that has the edited side
    "shared_typo": -1.0,  # the same edit corrects a false neighbour
    "implies_neighbour": -1.0,  # a true neighbour follows from it by algebra
    "equivalent_neighbour": -6.5,
}


def compute_score(features: Features) -> float:
    return sum(WEIGHTS[name] * value for name, value in features.items())
