from mplproof.analysis.context.definitions import substitute_definitions
from mplproof.analysis.context.index import FormulaIndex
from mplproof.analysis.context.premises import Premise
from mplproof.analysis.context.properties import Property, find_properties, make_property_formulas
from mplproof.core.expressions import Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.types import INTEGER, REAL, SEQUENCE, FunctionType, SequenceType, VectorType

a, b, d, f, g, k, n, t, u, x, z, L = map(Variable, "abdfgkntuxzL")
eta = Variable("eta")
VECTOR = VectorType(d)
TYPES = {
    **dict.fromkeys("dknt", INTEGER),
    **dict.fromkeys("ab", SEQUENCE),
    **dict.fromkeys("xg", SequenceType(VECTOR)),
    **{"eta": REAL, "L": REAL, "u": VECTOR, "f": FunctionType((VECTOR,))},
}


def make_entry(sequence, index):
    return make_call(Operator.ENTRY, sequence, index)


def apply_f(point):
    return make_call(Operator.APPLY, f, point)


def make_norm(vector):
    return make_call(Operator.NORM, vector)


def make_update(index):
    return make_relation(make_entry(x, index + 1), "=", make_entry(x, index) - eta * make_entry(g, index))


def make_index(*formulas, **options):
    index = FormulaIndex()
    for position, formula in enumerate(formulas):
        index.add(Premise(formula, TYPES, position, **options))
    return index


def find_formulas(index, link, **options):
    return [instance.formula for instance in index.find_instances(link, TYPES, **options)]


def test_update_rule_matches_another_index_once():
    link = make_relation(make_norm(make_entry(x, k + 1)), "<=", make_norm(make_entry(x, k)))
    assert find_formulas(make_index(make_update(t), is_definition=True), link) == [make_update(k)]


def test_invisible_premise_is_used_only_if_cited():
    index = make_index(make_update(t), is_definition=True, labels=frozenset({"step"}))
    link = make_relation(make_entry(x, k + 1), "=", make_entry(x, k))
    assert find_formulas(index, link, is_visible=lambda _: False) == []
    assert find_formulas(index, link, is_visible=lambda _: False, cited_labels=["step"]) == [make_update(k)]


def test_step_is_not_shifted_but_assumption_is():
    bound = make_relation(make_entry(a, t), "<=", make_entry(b, t))
    shifted = make_relation(make_entry(a, t + 1), "<=", make_entry(b, t + 1))
    assert find_formulas(make_index(bound), shifted) == []
    assert find_formulas(make_index(bound, is_general=True), shifted) == [shifted]


def test_step_under_a_sum_is_quantified_over_its_range():
    bound = make_relation(make_entry(a, t), "<=", make_entry(b, t))
    left, right = (make_call(Operator.SUM, side, t, 1, n) for side in bound.args)
    expected = make_call(Operator.FORALL, bound, t, make_call(Operator.RANGE, 1, n))
    assert find_formulas(make_index(bound), make_relation(left, "<=", right)) == [expected]


def test_conditions_are_instantiated():
    index = make_index(
        make_relation(make_entry(a, t), ">", 0), conditions=(make_relation(t, ">=", 2),), is_general=True
    )
    link = make_relation(make_entry(a, k), ">", 0)
    assert find_formulas(index, link) == [make_call(Operator.IMPLIES, make_relation(k, ">=", 2), link)]


def test_smoothness_is_instantiated_at_the_points_of_the_link():
    index = make_index(*make_property_formulas(Property.SMOOTH, f, TYPES, L))
    current, following = make_entry(x, t), make_entry(x, t + 1)
    gradient = make_call(Operator.GRADIENT, apply_f(z), z, current)
    link = make_relation(apply_f(following), "<=", apply_f(current) - eta * make_norm(gradient) ** 2)
    best = find_formulas(index, link)[0]
    assert best.args[0] == apply_f(following)
    assert best.args[1].args[0].args[0] == apply_f(current)


def test_function_definition_is_substituted_under_a_gradient():
    index = make_index(make_relation(apply_f(u), "=", make_norm(u) ** 2), is_definition=True)
    point = make_entry(x, t)
    link = make_relation(make_call(Operator.GRADIENT, apply_f(z), z, point), "=", 2 * point)
    expanded, used = substitute_definitions(link, index.find_instances(link, TYPES))
    assert expanded.args[0] == make_call(Operator.GRADIENT, make_norm(z) ** 2, z, point)
    assert [instance.source for instance in used] == [0]


def test_values_give_an_instance_that_no_term_suggests():
    index = make_index(make_relation(make_entry(a, t), ">", 0), is_general=True, labels=frozenset({"sign"}))
    link = make_relation(eta, ">", 0)
    assert find_formulas(index, link, values={"sign": {"t": n}}) == [make_relation(make_entry(a, n), ">", 0)]


def test_properties_are_found_in_a_description():
    convex = make_property_formulas(Property.CONVEX, f, TYPES)
    smooth = make_property_formulas(Property.SMOOTH, f, TYPES, L)
    assert find_properties(("convex", "and", L, "-smooth"), f, TYPES) == convex + smooth
    assert find_properties(("has", L, "lipschitz", "gradients"), f, TYPES) == smooth
    assert find_properties(("non-convex",), f, TYPES) == []
    assert find_properties((L, "smooth", "with", "respect", "to"), f, TYPES) == []
